//! The designators of an initializer, which move its cursor.

use super::initializer::{Frame, Repeat};
use super::{Parsed, Parser, fail};

impl Parser<'_> {
    /// Moves the frames to the part that a designation names, if one is next.
    pub(super) fn designation(&mut self, frames: &mut Vec<Frame>) -> Parsed<Option<Vec<Repeat>>> {
        let is_old_style = self.ahead(1).text == b":" && self.at_identifier();
        if !is_old_style && !self.at(".") && !self.at("[") {
            return Ok(None);
        }
        frames.truncate(1);
        let mut repeats = Vec::new();
        loop {
            if is_old_style || self.eat(".") {
                self.member_designator(frames)?;
            } else {
                repeats.extend(self.index_designator(frames)?);
            }
            if is_old_style || !self.at(".") && !self.at("[") {
                self.eat(if is_old_style { ":" } else { "=" });
                return Ok(Some(repeats));
            }
            let whole = self
                .current(&frames[frames.len() - 1])
                .expect("the designator is in range");
            frames.push(Frame { whole, next: 0 });
        }
    }

    fn member_designator(&mut self, frames: &mut Vec<Frame>) -> Parsed<()> {
        let name = self.identifier()?;
        loop {
            let frame = frames.last_mut().expect("the outermost frame stays");
            let (record, position) = self.find_member(frame.whole.ty, name)?;
            frame.next = position as u64;
            match self.current(frame) {
                Some(whole) if record.members[position].name.is_empty() => {
                    frames.push(Frame { whole, next: 0 })
                }
                _ => return Ok(()),
            }
        }
    }

    fn index_designator(&mut self, frames: &mut [Frame]) -> Parsed<Option<Repeat>> {
        let span = self.advance().span();
        let (first, last) = self.constant_range()?;
        self.expect("]")?;
        let frame = frames.len() - 1;
        let whole = frames[frame].whole;
        let element = |index: i128| {
            self.current(&Frame {
                whole,
                next: index.try_into().ok()?,
            })
        };
        match element(first).and(element(last)) {
            _ if self.types().array(whole.ty).is_none() => fail(span, "only an array has indices"),
            Some(part) if first <= last => {
                frames[frame].next = first as u64;
                let copies = (last - first) as u64;
                Ok((copies > 0).then(|| Repeat {
                    frame,
                    copies,
                    stride: self.bits(part),
                }))
            }
            _ => fail(span, "this index is outside the array"),
        }
    }
}
