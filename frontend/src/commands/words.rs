//! Brings a command line to one spelling: no launcher, response file, long option or wrapping.

use fpverify_system::with_slashes;
use std::path::Path;

/// The programs that only pass a command on.
const LAUNCHERS: [&str; 6] = ["ccache", "sccache", "distcc", "icecc", "buildcache", "pump"];
/// The most response files that one command may read, so that a circle of them ends.
const MAX_RESPONSE_FILES: usize = 100;

/// gcc's long options, each with its short form and whether it takes a value.
const LONG_OPTIONS: [(&str, &str, bool); 22] = [
    ("--include", "-include", true),
    ("--imacros", "-imacros", true),
    ("--include-directory", "-I", true),
    ("--include-directory-after", "-idirafter", true),
    ("--define-macro", "-D", true),
    ("--undefine-macro", "-U", true),
    ("--output", "-o", true),
    ("--language", "-x", true),
    ("--std", "-std=", true),
    ("--specs", "-specs=", true),
    ("-specs", "-specs=", true),
    ("--sysroot", "--sysroot=", true),
    ("--param", "--param=", true),
    ("-target", "--target=", true),
    ("--optimize", "-O", false),
    ("--debug", "-g", false),
    ("--compile", "-c", false),
    ("--ansi", "-ansi", false),
    ("--pedantic", "-pedantic", false),
    ("--all-warnings", "-Wall", false),
    ("--pipe", "-pipe", false),
    ("--no-standard-includes", "-nostdinc", false),
];

/// The last part of a program's path.
pub(super) fn name_of(program: &str) -> &str {
    program.rsplit(['/', '\\']).next().unwrap_or(program)
}

/// The compiler, and its arguments as they were written.
pub(super) fn split_compiler(words: &[String]) -> (&str, &[String]) {
    let is_launcher = |word: &&String| LAUNCHERS.contains(&name_of(word));
    let launchers = words.iter().take_while(is_launcher).count();
    match &words[launchers..] {
        [compiler, arguments @ ..] if !compiler.starts_with('-') => (compiler, arguments),
        // distcc takes `cc` if it is given none.
        arguments => ("cc", arguments),
    }
}

/// The arguments of a command that ran in `directory`, in their short forms.
pub(super) fn normalize(arguments: &[String], directory: &Path) -> Result<Vec<String>, String> {
    let mut pending: Vec<String> = arguments.iter().rev().cloned().collect();
    let (mut words, mut files_read) = (Vec::new(), 0);
    while let Some(word) = pending.pop() {
        if let Some(name) = word.strip_prefix('@') {
            files_read += 1;
            if files_read > MAX_RESPONSE_FILES {
                return Err(format!(
                    "`{word}` is past the limit of {MAX_RESPONSE_FILES} response files"
                ));
            }
            let text = fpverify_system::read_text(&directory.join(with_slashes(name)))
                .map_err(|error| format!("cannot read the response file `{word}`: {error}"))?;
            pending.extend(split_response_file(&text).into_iter().rev());
        } else if let Some(list) = word.strip_prefix("-Wp,") {
            // Only here do these two take the name of a file.
            let own = |part: &str| match part {
                "-MD" | "-MMD" => "-MF".into(),
                _ => part.to_owned(),
            };
            pending.extend(list.rsplit(',').map(own));
        } else if !matches!(&*word, "-Xclang" | "-Xpreprocessor") {
            words.push(word);
        }
    }
    let mut words = words.into_iter();
    let mut short = Vec::new();
    while let Some(word) = words.next() {
        let (name, joined) = word
            .split_once('=')
            .map_or((&*word, None), |(name, value)| (name, Some(value)));
        let Some(&(_, form, takes_value)) = LONG_OPTIONS.iter().find(|(long, ..)| *long == name)
        else {
            short.push(word);
            continue;
        };
        let value = match joined {
            None if takes_value => words.next().ok_or(format!("`{word}` needs a value"))?,
            _ => joined.unwrap_or_default().into(),
        };
        match takes_value && !form.ends_with('=') {
            true => short.extend([form.into(), value]),
            false => short.push(format!("{form}{value}")),
        }
    }
    Ok(short)
}

/// Splits as gcc does, which is not quite as a shell does: there are no comments, and a backslash
/// escapes within both kinds of quotes.
fn split_response_file(text: &str) -> Vec<String> {
    let (mut words, mut word, mut quote) = (Vec::new(), None::<String>, None);
    let mut letters = text.chars();
    while let Some(letter) = letters.next() {
        match letter {
            '\\' => word.get_or_insert_default().extend(letters.next()),
            _ if quote == Some(letter) => quote = None,
            '"' | '\'' if quote.is_none() => quote = Some(letter),
            _ if quote.is_none() && letter.is_ascii_whitespace() => words.extend(word.take()),
            _ => word.get_or_insert_default().push(letter),
        }
    }
    words.extend(word);
    words
}
