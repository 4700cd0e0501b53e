//! Which names a text defines and uses, told from its tokens alone. This decides only which files
//! are worth parsing, so it may list too much.

use crate::commands::Database;
use crate::text::{Token, TokenKind, lex};
use fpverify_cfa::FileId;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;
use std::path::Path;

type Name = Box<[u8]>;

#[derive(Default)]
pub(super) struct Outline {
    /// Each name, and whether other files can see it.
    defined: FxHashMap<Name, bool>,
    /// The words within functions and initializers.
    used: FxHashSet<Name>,
    /// Whether something in it runs before or after `main`.
    pub has_hook: bool,
    /// The C files that it includes, as they are written.
    included: Vec<String>,
}

/// The declaration that is being read, outside all braces.
#[derive(Default)]
struct Declaration<'a> {
    /// The words before a parenthesis.
    functions: Vec<&'a [u8]>,
    objects: Vec<&'a [u8]>,
    is_static: bool,
    /// Whether it is `extern` or a `typedef`.
    only_declares: bool,
    has_value: bool,
    is_alias: bool,
}

impl Outline {
    pub fn of(text: &[u8]) -> Self {
        let mut outline = Self::default();
        let mut tokens = lex(text, FileId::default());
        for directive in tokens
            .iter()
            .filter(|token| token.kind == TokenKind::Directive)
        {
            if directive.text.trim_ascii_end().ends_with(b".c\"")
                && let [word, name] = &directive.directive_words()[..]
                && word.text == b"include"
            {
                outline
                    .included
                    .push(name.spelling().trim_matches('"').into());
            }
        }
        tokens.retain(|token| token.kind != TokenKind::Directive);
        outline.has_hook = tokens.iter().any(is_hook);
        outline.read(&tokens);
        outline
    }

    fn read(&mut self, tokens: &[Token]) {
        // An old-style definition has declarations between its parameters and its body.
        let (mut current, mut last_function) = (Declaration::default(), Declaration::default());
        let (mut braces, mut parentheses, mut in_body) = (0usize, 0usize, false);
        let mut before: &[u8] = b"";
        for pair in tokens.windows(2) {
            let (token, next) = (&pair[0], pair[1].text);
            match token.text {
                b"{" => {
                    if braces == 0 && matches!(before, b")" | b";") && !current.has_value {
                        let own = if before == b";" {
                            &last_function
                        } else {
                            &current
                        };
                        self.define(&own.functions, own.is_static);
                        in_body = true;
                    }
                    braces += 1;
                }
                b"}" => {
                    braces = braces.saturating_sub(1);
                    // What looked like a body may have been a structure after its attributes.
                    if braces == 0 && std::mem::take(&mut in_body) {
                        current = Declaration::default();
                    }
                }
                word if token.kind == TokenKind::Word && (braces > 0 || current.has_value) => {
                    if !self.used.contains(word) {
                        self.used.insert(word.into());
                    }
                    let is_next_declarator =
                        braces + parentheses == 0 && matches!(before, b"," | b"*");
                    current.objects.extend(is_next_declarator.then_some(word));
                }
                _ if braces > 0 => {}
                b"(" | b"[" => parentheses += 1,
                b")" | b"]" => parentheses = parentheses.saturating_sub(1),
                b"=" => current.has_value = true,
                b"static" if parentheses == 0 => current.is_static = true,
                b"extern" | b"typedef" => current.only_declares = true,
                b"alias" | b"__alias__" => current.is_alias = true,
                b";" => {
                    let done = std::mem::take(&mut current);
                    if done.has_value || done.is_alias || !done.only_declares {
                        self.define(&done.objects, done.is_static);
                    }
                    if done.is_alias {
                        self.define(&done.functions, done.is_static);
                    } else if !done.functions.is_empty() {
                        last_function = done;
                    }
                }
                word if token.kind == TokenKind::Word => match next {
                    b"(" => current.functions.push(word),
                    // In parentheses, a name is that of a parameter, unless they only group it.
                    _ if parentheses > 0
                        && !matches!(before, b"(" | b"*" | b"const" | b"volatile") => {}
                    b")" if before == b"(" => current.functions.push(word),
                    b"=" | b"," | b";" | b"[" | b")" | [b'_', ..] => current.objects.push(word),
                    _ => {}
                },
                _ => {}
            }
            before = token.text;
        }
    }

    fn define(&mut self, names: &[&[u8]], is_static: bool) {
        for &name in names {
            *self.defined.entry(name.into()).or_default() |= !is_static;
        }
    }

    /// Whether it defines a name, for itself or for all.
    pub fn defines(&self, name: &str) -> bool {
        self.defined.contains_key(name.as_bytes())
    }

    /// Whether it defines a name for other files.
    pub fn exports(&self, name: &str) -> bool {
        self.defined.get(name.as_bytes()) == Some(&true)
    }

    pub fn uses(&self, name: &str) -> bool {
        self.used.contains(name.as_bytes())
    }

    pub fn used(&self) -> impl Iterator<Item = &[u8]> {
        self.used.iter().map(|name| &**name)
    }
}

fn is_hook(token: &Token) -> bool {
    match token.kind {
        TokenKind::String => crate::parse::runs_outside_main(token.spelling().trim_matches('"')),
        _ => matches!(
            token.text,
            b"constructor" | b"destructor" | b"__constructor__" | b"__destructor__"
        ),
    }
}

/// The outlines of a project's files as they are written, which tell where to look first.
pub(super) struct Index {
    /// For each name, the files that seem to define it.
    definers: FxHashMap<Name, Vec<usize>>,
    pub outlines: Vec<Outline>,
}

impl Index {
    pub fn new(database: &Database) -> Self {
        let read = |path: &Path| Outline::of(&fpverify_system::read(path).unwrap_or_default());
        let mut index = Self {
            definers: FxHashMap::default(),
            outlines: Vec::new(),
        };
        for (position, file) in database.files.iter().enumerate() {
            let mut outline = read(&file.path);
            for name in std::mem::take(&mut outline.included) {
                let part = read(&file.path.with_file_name("").join(name));
                outline.defined.extend(part.defined);
                outline.used.extend(part.used);
            }
            for name in outline.defined.keys() {
                index
                    .definers
                    .entry(name.clone())
                    .or_default()
                    .push(position);
            }
            index.outlines.push(outline);
        }
        index
    }

    pub fn definers(&self, name: &[u8]) -> &[usize] {
        self.definers.get(name).map_or(&[], Vec::as_slice)
    }
}

/// Which files have a name once they are preprocessed, in any of the ways that they are built. With
/// this, a search that must miss no file need not look at them all.
#[derive(Default)]
pub(super) struct Mentions {
    files: FxHashMap<Name, Vec<usize>>,
    /// The files that cannot be preprocessed, and so may have any.
    pub broken: Vec<usize>,
}

impl Mentions {
    pub fn add(&mut self, file: usize, outline: &Outline) {
        for name in outline.defined.keys().chain(&outline.used) {
            match self.files.get_mut(name) {
                Some(files) => files.push(file),
                None => drop(self.files.insert(name.clone(), vec![file])),
            }
        }
    }

    /// The files that may have a name, in order.
    pub fn files(&self, name: &str) -> Vec<usize> {
        let known = self.files.get(name.as_bytes()).into_iter().flatten();
        let all: BTreeSet<_> = known.chain(&self.broken).copied().collect();
        all.into_iter().collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn definitions_are_told_from_declarations() {
        let outline = Outline::of(
            b"int declared(int a); extern int outside, *other; typedef int number;
              static int own(void) { return outside; }
              float plain(float x) { if (x) { } return x; }
              int (*chooser(int which))(int) { return 0; }
              int old(a, b) int a; char b; { return a; }
              struct pair { int member; } first, second = {1}, third[2];
              struct __attribute__((packed)) { char c; } packed_one;
              void (*const handlers[2])(void) = {0}; extern const int stated = 1;
              int aligned_one __attribute__((aligned(8)));
              void twin(void) __attribute__((alias(\"plain\")));
              double (grouped)(double x) { return x; }",
        );
        let exported = "plain chooser old first second third packed_one handlers stated aligned_one twin grouped";
        for name in exported.split(' ') {
            assert!(outline.exports(name), "{name}");
        }
        for name in ["declared", "outside", "other", "number", "member"] {
            assert!(!outline.defines(name), "{name}");
        }
        assert!(outline.defines("own") && !outline.exports("own"));
        assert!(outline.uses("outside") && !outline.uses("other"));
    }
}
