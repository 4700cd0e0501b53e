//! Property files, which have a formula on each line.

/// What one line of a property file forbids.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Formula {
    /// A call of the error function.
    ErrorCall,
    /// Reaching this label.
    Label(String),
    /// The overflow of a signed integer.
    Overflow,
    /// Freeing what is not allocated.
    InvalidFree,
    /// An access through an invalid pointer.
    InvalidDereference,
    /// Any undefined behaviour.
    UndefinedBehaviour,
}

/// Each line that is not blank, with its formula if that can be checked. An empty file has one
/// line, which has none.
pub fn formulas(text: &str) -> impl Iterator<Item = (&str, Option<Formula>)> {
    let text = text.trim();
    let lines = text.split('\n').map(str::trim);
    let lines = lines.filter(|line| text.is_empty() || !line.is_empty());
    lines.map(|line| (line, parse(line)))
}

fn parse(line: &str) -> Option<Formula> {
    let line: String = line.split_whitespace().collect();
    let always = line.strip_prefix("CHECK(init(main()),LTL(G")?;
    Some(match always.strip_suffix("))")? {
        "!call(reach_error())" | "!call(__VERIFIER_error())" => Formula::ErrorCall,
        "!overflow" => Formula::Overflow,
        "valid-free" => Formula::InvalidFree,
        "valid-deref" => Formula::InvalidDereference,
        "def-behavior" => Formula::UndefinedBehaviour,
        other => Formula::Label(other.strip_prefix("!label(")?.strip_suffix(')')?.into()),
    })
}
