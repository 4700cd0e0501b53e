//! The sentences that pages and SARIF logs share.

use crate::counterexample::Row;
use crate::html::count;
use crate::{Cause, Counterexample, Fault, Input};

/// The characters that a sentence has for inputs.
const ROOM_FOR_INPUTS: usize = 72;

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
        "abort" => "The program never aborts",
        "termination" => "Every loop that has an exit, and reads no input, ends",
        "nan" => "No operation makes a NaN",
        "overflow" => "No floating-point result is too large for its format",
        "div-by-zero" => "No float is divided by zero, and no function meets a pole",
        "underflow" => "No floating-point result is tiny and inexact",
        _ => "What the property file asks for holds",
    }
}

impl Counterexample {
    /// What fails and on which inputs, such as ``an assertion fails when `x = 1` and `y = 2` ``.
    pub(crate) fn outline(&self) -> String {
        let mut length = 0;
        let rows = self.rows();
        let equation = |row: &Row| {
            let Input { name, value, .. } = row.input;
            format!("`{name} = {}`{}", value.decimal, &row.label()[name.len()..])
        };
        let fits = |(at, text): &(usize, String)| {
            length += text.len();
            *at == 0 || length <= ROOM_FOR_INPUTS
        };
        let named = rows.iter().map(equation).enumerate().take_while(fits);
        let named: Vec<_> = named.map(|(_, text)| text).collect();
        let (message, all) = (&self.violation.message, named.join(", "));
        match (rows.len() - named.len(), &named[..]) {
            (0, []) => message.into(),
            (0, [_]) => format!("{message} when {all}"),
            (0, [others @ .., last]) => format!("{message} when {} and {last}", others.join(", ")),
            (rest, _) => format!("{message} when {all} (and {})", count(rest, "more input")),
        }
    }
}

impl Fault {
    /// The most telling thing that is known of it.
    pub(crate) fn gist(&self) -> &str {
        let gist = self.story.first().or(self.reasons.first());
        gist.map_or("the failure depends on this", String::as_str)
    }

    pub(crate) fn is_mended(&self) -> bool {
        self.repair.as_ref().is_some_and(|repair| repair.verified)
    }

    /// What to try where no repair is proved.
    pub(crate) fn hint(&self) -> &'static str {
        match self.cause {
            Cause::Rounding => {
                "Exact arithmetic would not fail. Rearrange the expression so that close values \
                 are not subtracted and small terms are added first, use a wider type, or give \
                 the check a tolerance."
            }
            Cause::Range => {
                "A value leaves the range or domain that its use allows. Scale or clamp the \
                 operands, test them first, use a wider type, or rule these inputs out with an \
                 assumption."
            }
            Cause::Logic => {
                "More precision is unlikely to help. Check the operator, the constants and the \
                 condition here, or whether these inputs should be ruled out."
            }
        }
    }
}
