//! The sentences that pages and SARIF logs share.

use crate::{Counterexample, Fault};

/// The most inputs that a sentence lists.
const NAMED_INPUTS: usize = 6;

/// The text with a capital letter.
pub(crate) fn sentence(text: &str) -> String {
    let (first, rest) = text.split_at(text.ceil_char_boundary(1));
    first.to_uppercase() + rest
}

/// What it means that a property holds.
pub(crate) fn promise(property: &str) -> &'static str {
    match property {
        "reach" => "No assertion fails, and no error function or label is reached",
        "cast" => "Every float fits the integer type that it is converted to",
        "undefined" => "No access, free, shift or integer operation is undefined",
        "nan" => "No operation makes a NaN",
        "overflow" => "No floating-point result is too large for its format",
        "div-by-zero" => "No float is divided by zero, and no function meets a pole",
        "underflow" => "No floating-point result is tiny and inexact",
        _ => "What the property file asks for holds",
    }
}

impl Counterexample {
    /// The inputs as the end of a sentence, such as `` for `x = 1` and `y = 2` ``.
    pub(crate) fn circumstances(&self) -> String {
        let named = self.inputs.iter().take(NAMED_INPUTS);
        let mut parts: Vec<_> = named
            .map(|input| format!("`{} = {}`", input.name, input.value.decimal))
            .collect();
        if self.inputs.len() > parts.len() {
            parts.push(crate::html::count(
                self.inputs.len() - parts.len(),
                "other input",
            ));
        }
        match &parts[..] {
            [] => String::new(),
            [only] => format!(" for {only}"),
            [others @ .., last] => format!(" for {} and {last}", others.join(", ")),
        }
    }
}

impl Fault {
    /// The most telling thing that is known of it.
    pub(crate) fn gist(&self) -> &str {
        let gist = self.story.first().or(self.reasons.first());
        gist.map_or("the failure depends on this", String::as_str)
    }

    /// What to try where no repair is proved.
    pub(crate) fn hint(&self) -> &'static str {
        match self.cause {
            "rounding" => {
                "Exact arithmetic would not fail. Rearrange the expression so that close values \
                 are not subtracted and small terms are added first, use a wider type, or give \
                 the check a tolerance."
            }
            "range" => {
                "A value leaves the range or domain that its use allows. Scale or clamp the \
                 operands, test them first, use a wider type, or rule these inputs out with an \
                 assumption."
            }
            _ => {
                "More precision is unlikely to help. Check the operator, the constants and the \
                 condition here, or whether these inputs should be ruled out."
            }
        }
    }
}
