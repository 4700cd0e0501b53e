//! The lengths of arrays of inputs, which other inputs can give.

use super::state::{Builder, Count};
use crate::pass::entry::error::EntryError;
use crate::pass::entry::path::InputPath;
use crate::pass::entry::spec::Length;
use crate::{Op, Operand};

/// A number of elements.
pub(super) struct Extent {
    /// Its value, as wide as a pointer.
    pub count: Operand,
    pub most: u64,
    /// The numbers and the inputs whose product it is.
    pub factors: Vec<Length>,
}

impl Builder<'_> {
    /// The product of some lengths.
    pub(super) fn extent(&mut self, lengths: &[Length]) -> Result<Extent, EntryError> {
        let mut extent = Extent {
            count: self.word(1),
            most: 1,
            factors: Vec::new(),
        };
        for factor in lengths.iter().flat_map(Length::factors) {
            let (value, most, factor) = match factor {
                Length::Fixed(count) => (self.word(count), count, factor),
                Length::Parameter(text) => {
                    let count = self.count(&text).ok_or(EntryError::BadLength(text))?;
                    (
                        count.value,
                        count.most,
                        Length::Parameter(count.name.clone()),
                    )
                }
            };
            let value = self.widen(value);
            extent.count = match extent.count == self.word(1) {
                true => value,
                false => self.out.compute(Op::Mul, &[extent.count, value]),
            };
            extent.most = extent.most.saturating_mul(most);
            extent.factors.push(factor);
        }
        Ok(extent)
    }

    /// The latest input that a text names: within an array of records, that of the same element.
    fn count(&self, text: &str) -> Option<&Count> {
        let path: InputPath = text.parse().ok()?;
        self.counts
            .iter()
            .rfind(|count| path.strip(&count.path) == Some(&[]))
    }

    fn widen(&mut self, count: Operand) -> Operand {
        let width = self.program.types.target.pointer_width();
        match self.out.sort(count).width().cmp(&width.into()) {
            std::cmp::Ordering::Less => self.out.compute(Op::ZeroExtend(width), &[count]),
            std::cmp::Ordering::Equal => count,
            std::cmp::Ordering::Greater => {
                self.out.compute(Op::Extract { low: 0, width }, &[count])
            }
        }
    }
}
