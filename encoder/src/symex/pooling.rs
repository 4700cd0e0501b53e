//! Writes to large arrays in a summary, which keeps only the values that such an array can hold.

use super::Encoder;
use super::access::Target;
use super::path::Path;
use crate::memory::{Cell, Content, ObjectId};

impl Encoder<'_> {
    /// Writes a cell at one of too many places to spell out.
    pub(super) fn write_to_pool(&mut self, path: &mut Path, to: Target, cell: Cell) {
        let ((object, at), guard) = (to.place, self.out.guards.term(path.guard));
        let is_element = self
            .objects
            .deposit(&mut self.out.terms, to.place, guard, cell);
        let Some(mut content) = is_element.then(|| self.pooled(path, object)).flatten() else {
            return self.forget(path, object, false);
        };
        let terms = &mut self.out.terms;
        let loses_pointer =
            self.objects
                .write_over_kept(terms, &mut content, at, to.condition, cell);
        if let Some(part) = self.part_where(path, loses_pointer) {
            self.refuse(&part, "a number written over a pointer".into());
        }
        self.replace_content(path, object, content);
    }

    /// Makes an object hold any values of its pool, if it may and can, or else anything at all.
    pub(super) fn forget(&mut self, path: &mut Path, object: ObjectId, may_pool: bool) {
        let pooled = may_pool.then(|| self.pooled(path, object)).flatten();
        let content = pooled.unwrap_or_else(|| self.objects.uninitialized(&self.out.terms));
        self.replace_content(path, object, content);
    }

    /// Adds what an object holds on a path to its pool, and gives content that is drawn from that.
    pub(super) fn pooled(&mut self, path: &Path, object: ObjectId) -> Option<Content> {
        let content = self.objects.content(&path.memory, object).clone();
        self.objects.pooled(
            &mut self.out.terms,
            object,
            &content,
            self.out.guards.term(path.guard),
        )
    }
}
