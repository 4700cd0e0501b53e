//! The last step before parsing: obeys the directives that remain, and gives each keyword and
//! punctuator its one spelling.

use super::{Token, TokenKind};
use crate::commands::Dialect;
use crate::error::Fault;
use fpverify_cfa::Clause;
use fpverify_cfa::{Compiler, Contraction};

/// A translation unit, ready to parse.
pub(crate) struct Unit<'a> {
    /// Ends with a token of kind [`TokenKind::End`].
    pub tokens: Vec<Token<'a>>,
    pub packing: Packing,
    /// The user's clauses, whose tokens end likewise.
    pub clauses: Vec<(&'a Clause, Vec<Token<'a>>)>,
}

/// Where `#pragma pack` limits the alignment of members.
#[derive(Default)]
pub(crate) struct Packing {
    /// The position of a token, and the limit from there on.
    changes: Vec<(usize, Option<u64>)>,
    pushed: Vec<Option<u64>>,
}

impl Packing {
    pub fn limit_at(&self, position: usize) -> Option<u64> {
        let before = self.changes.partition_point(|&(from, _)| from <= position);
        self.changes[..before].last()?.1
    }

    fn change(&mut self, position: usize, arguments: &[Token]) {
        let has = |word: &[u8]| arguments.iter().any(|token| token.text == word);
        let number = arguments
            .iter()
            .find_map(|token| token.spelling().parse::<u64>().ok());
        let unstated = if has(b"push") {
            self.pushed.push(self.limit_at(position));
            self.limit_at(position)
        } else if has(b"pop") {
            self.pushed.pop().flatten()
        } else {
            None
        };
        self.changes.push((
            position,
            number.or(unstated).filter(|n| n.is_power_of_two()),
        ));
    }
}

/// The pragmas, by their first words, that change no result. Those of other compilers and of
/// OpenMP mean nothing to a build whose flags are allowed.
const HARMLESS: &str = "once message push_macro pop_macro mark region endregion warning comment \
    diag_suppress diag_default diag_warning diag_error diag_remark omp acc unroll nounroll \
    GCC.diagnostic GCC.visibility GCC.system_header GCC.poison GCC.warning GCC.dependency GCC.unroll \
    GCC.novector GCC.push_options clang.diagnostic clang.system_header clang.optimize \
    clang.assume_nonnull clang.deprecated clang.final clang.loop.unroll clang.loop.unroll_count \
    STDC.FENV_ACCESS STDC.CX_LIMITED_RANGE.OFF STDC.CX_LIMITED_RANGE.DEFAULT \
    STDC.FLOAT_CONST_DECIMAL64.OFF STDC.FLOAT_CONST_DECIMAL64.DEFAULT";

/// The state of the pragmas so far.
struct Pragmas {
    packing: Packing,
    dialect: Dialect,
    /// Whether the text came preprocessed, so that no pragma can change its macros any more.
    is_final: bool,
    /// Whether a function of the user's has begun.
    has_code: bool,
    /// Whether a pragma has forbidden fusing before any function, and none has taken that back.
    forbids_fusing: bool,
}

/// The unit, and its dialect as the pragmas leave it.
pub(super) fn apply(
    mut tokens: Vec<Token>,
    dialect: Dialect,
    is_final: bool,
) -> Result<(Unit, Dialect), Fault> {
    let mut pragmas = Pragmas {
        packing: Packing::default(),
        dialect,
        is_final,
        has_code: false,
        forbids_fusing: false,
    };
    let mut kept = 0usize;
    for position in 0..tokens.len() {
        let mut token = tokens[position];
        match token.kind {
            TokenKind::Directive => {
                pragmas
                    .obey(&token, kept)
                    .map_err(|why| Fault::new(token.span(), why))?;
                continue;
            }
            TokenKind::Stray => return Err(Fault::new(token.span(), describe_stray(&token))),
            _ if token.text == b"__extension__" => continue,
            _ => token.text = standard_spelling(token.text),
        }
        let is_body =
            token.text == b"{" && kept > 0 && matches!(tokens[kept - 1].text, b")" | b";");
        pragmas.has_code |= is_body && !token.in_system_header;
        tokens[kept] = token;
        kept += 1;
    }
    tokens.truncate(kept);
    let Pragmas {
        packing,
        mut dialect,
        forbids_fusing,
        ..
    } = pragmas;
    if forbids_fusing {
        dialect.build.contraction = Contraction::Off;
    }
    Ok((
        Unit {
            tokens,
            packing,
            clauses: Vec::new(),
        },
        dialect,
    ))
}

impl Pragmas {
    fn obey(&mut self, directive: &Token, position: usize) -> Result<(), String> {
        let words = directive.directive_words();
        match words.first().map(|word| word.text) {
            Some(b"pragma") => self.pragma(&words[1..], position, directive.in_system_header),
            None | Some(b"line" | b"ident" | b"define" | b"undef" | [b'0'..=b'9', ..]) => Ok(()),
            _ => Err("a preprocessed file cannot hold this directive; name it `.c`".into()),
        }
    }

    fn pragma(
        &mut self,
        tokens: &[Token],
        position: usize,
        in_system_header: bool,
    ) -> Result<(), String> {
        let words: Vec<_> = tokens
            .iter()
            .filter(|token| token.kind != TokenKind::Punctuator)
            .map(Token::spelling)
            .collect();
        let words: Vec<_> = words.iter().map(String::as_str).collect();
        let is_harmless = |count| {
            HARMLESS
                .split_whitespace()
                .any(|name| name == words[..count].join("."))
        };
        let is_clang = self.dialect.build.compiler == Compiler::Clang;
        match words[..] {
            ["pack", ..] => self.packing.change(position, &tokens[1..]),
            ["GCC", "optimize", ref arguments @ ..] => {
                for argument in arguments {
                    let asked = self.dialect.optimize(argument)?;
                    self.forbids_fusing &= !self.dialect.optimize_forgets_flags;
                    asked.into_iter().for_each(|asked| self.contract(asked));
                }
            }
            ["GCC", "pop_options" | "reset_options"] => self.forbids_fusing &= is_clang,
            // The headers of the intrinsics use it for functions on vectors alone.
            ["GCC", "target", ..] if in_system_header => {}
            // Elsewhere it also changes macros, but not when gcc only preprocesses.
            ["GCC", "target", ref arguments @ ..] if self.is_final => {
                arguments
                    .iter()
                    .try_for_each(|argument| self.dialect.retarget(argument))?;
            }
            // gcc has never obeyed these.
            ["STDC", "FP_CONTRACT", _] | ["clang", "fp", "contract", _] if !is_clang => {}
            ["STDC", "FP_CONTRACT", "OFF"] | ["clang", "fp", "contract", "off"] => {
                // With `fast`, clang's back end fuses whatever the pragmas say.
                if self.dialect.build.contraction != Contraction::Fast {
                    self.contract(Contraction::Off);
                }
            }
            ["STDC", "FP_CONTRACT", _] | ["clang", "fp", "contract", "on"] => {
                self.contract(Contraction::On)
            }
            ["clang", "fp", "contract", "fast"] => self.contract(Contraction::Fast),
            _ if words.is_empty() || (1..=words.len().min(3)).any(is_harmless) => {}
            _ => {
                let is_scoped = matches!(words[0], "GCC" | "clang" | "STDC");
                let name = words[..words.len().min(1 + usize::from(is_scoped))].join(" ");
                return Err(format!("`#pragma {name}` is not supported"));
            }
        }
        Ok(())
    }

    fn contract(&mut self, asked: Contraction) {
        let build = &mut self.dialect.build;
        build.contraction = build.contraction.max(asked);
        self.forbids_fusing = asked == Contraction::Off && (self.forbids_fusing || !self.has_code);
    }
}

fn describe_stray(token: &Token) -> String {
    match token.text {
        [b'/', b'*', ..] => "this comment is never closed".into(),
        [byte] if !b"\"'".contains(byte) => format!("stray `{}`", byte.escape_ascii()),
        _ => "this quote is never closed".into(),
    }
}

fn standard_spelling(text: &[u8]) -> &[u8] {
    match text {
        b"<:" => b"[",
        b":>" => b"]",
        b"<%" => b"{",
        b"%>" => b"}",
        [b'_', b'_', ..] => match text {
            b"__const" | b"__const__" => b"const",
            b"__volatile" | b"__volatile__" => b"volatile",
            b"__restrict" | b"__restrict__" => b"restrict",
            b"__inline" | b"__inline__" => b"inline",
            b"__signed" | b"__signed__" => b"signed",
            b"__complex" | b"__complex__" => b"_Complex",
            b"__thread" => b"_Thread_local",
            b"__float128" => b"_Float128",
            b"__int128__" => b"__int128",
            b"__attribute" => b"__attribute__",
            b"__asm" => b"__asm__",
            b"__typeof" => b"__typeof__",
            b"__alignof" => b"__alignof__",
            b"__real" => b"__real__",
            b"__imag" => b"__imag__",
            _ => text,
        },
        _ => text,
    }
}
