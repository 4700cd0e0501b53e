//! The text of a new `fpverify.toml`.

use fpverify::{Candidate, InputHint, Survey};

const INTRODUCTION: &str = "\
# What `fpverify check` verifies. The keys are the long options of `fpverify --help`, and those
# before the first [[check]] apply to every check.
#
# Fill in the ranges that the callers keep to, and take away their `#`. An input with no range is any
# finite value, which often fails. A range on a struct or an array covers every number in it.

";
const LIMITS: &str = "
# The effort for each check, in roughly seconds. Unlike a timeout, it ends alike on every machine.
work = 5
# Add \"overflow\" and \"div-by-zero\" to forbid infinities too.
# property = [\"reach\", \"cast\", \"undefined\", \"nan\", \"abort\"]
";
/// The lengths that are tried for an array, until the user knows better.
const USUAL_LENGTHS: &str = "1..8";

/// The file, with the `keys` at its top.
pub fn write(keys: &str, survey: &Survey) -> String {
    let mut text = format!("{INTRODUCTION}{keys}{LIMITS}");
    for function in &survey.functions {
        let shares_name = survey
            .functions
            .iter()
            .filter(|other| other.name == function.name)
            .nth(1)
            .is_some();
        text += &format!("\n{}\n", check(function, shares_name).join("\n"));
    }
    if !survey.skipped.is_empty() {
        text += "\n# These files could not be compiled, so their functions have no checks:\n";
    }
    for (file, error) in &survey.skipped {
        text += &format!("{}\n", comment(&format!("{}: {error}", file.display())));
    }
    text
}

fn check(function: &Candidate, shares_name: bool) -> Vec<String> {
    let mut lines = vec![comment(&function.place), "[[check]]".into()];
    let file = function.file.to_string_lossy();
    lines.extend(
        shares_name.then(|| format!("name = {}", quoted(&format!("{file}:{}", function.name)))),
    );
    lines.push(format!("function = {}", quoted(&function.name)));
    lines.extend(
        (shares_name || function.is_static).then(|| format!("files = [{}]", quoted(&file))),
    );
    if let Some(init) = &function.init {
        let mark = if init.is_complete { "" } else { "# " };
        lines.extend(
            (!init.is_complete)
                .then(|| "# To start from this call, give it what its pointers need:".into()),
        );
        lines.push(format!("{mark}init = {}", quoted(&init.call)));
        lines.push(format!("{mark}repeat = \"forever\""));
        let widest = |input: &InputHint| {
            let range = if input.is_integer {
                "any"
            } else {
                "-FLT_MAX..FLT_MAX"
            };
            format!(
                "{mark}range.{} = \"{range}\"  {}",
                key(&input.name),
                comment(&format!("{}: narrow this", input.ty))
            )
        };
        lines.extend(init.inputs.iter().map(widest));
    }
    for (pointer, length) in &function.lengths {
        lines.push(format!(
            "length.{} = {}  # a guess",
            key(pointer),
            quoted(length)
        ));
    }
    for InputHint { name, ty, .. } in &function.inputs {
        lines.push(
            match function.lengths.iter().any(|(_, length)| length == name) {
                true => format!(
                    "range.{} = \"{USUAL_LENGTHS}\"  {}",
                    key(name),
                    comment(&format!("{ty}: a guess"))
                ),
                false => format!("# range.{} = \"LO..HI\"  {}", key(name), comment(ty)),
            },
        );
    }
    lines
}

fn comment(text: &str) -> String {
    format!("# {}", text.replace(char::is_control, " "))
}

/// A string of TOML. JSON's escapes are among its own.
pub fn quoted(text: &str) -> String {
    serde_json::Value::from(text)
        .to_string()
        .replace('\x7f', "\\u007f")
}

fn key(name: &str) -> String {
    let is_bare = name
        .bytes()
        .all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    if is_bare { name.into() } else { quoted(name) }
}
