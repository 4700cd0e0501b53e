//! Narrows the inputs of an entry that has been made.

use super::spec::Values;
use crate::pass::emit::rewrite;
use crate::{Action, Body, Op, Operand, Sort, Value};

/// The values that are left to an input.
pub struct Confinement {
    /// The least and the greatest, of the input's sort.
    pub ends: [Value; 2],
    /// Whether an integer is signed.
    pub signed: bool,
    /// Whether they bound the magnitude of a float.
    pub is_magnitude: bool,
}

/// Discards the runs in which an input is outside what its name is confined to.
pub fn confine(body: &mut Body, of: impl Fn(&str) -> Option<Confinement>) {
    rewrite(body, |out, action| {
        let confined = match &action {
            Action::Input { dest, name, .. } => Some(Operand::Register(*dest)).zip(of(name)),
            _ => None,
        };
        out.push(action);
        // The views of a union can give one name to numbers of different sorts.
        let fits = |(value, to): &(Operand, Confinement)| out.sort(*value) == to.ends[0].sort();
        if let Some((
            mut value,
            Confinement {
                ends,
                signed,
                is_magnitude,
            },
        )) = confined.filter(fits)
        {
            if is_magnitude {
                value = out.compute(Op::FAbs, &[value]);
            }
            match out.sort(value) {
                Sort::Float(_) => Values::Floats(ends, None).assume(out, value),
                _ => Values::Integers { ends, signed }.assume(out, value),
            }
        }
    });
}
