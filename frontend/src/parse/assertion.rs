//! The assertions that `NDEBUG` takes out of a build. Their operands need not compile.

use super::{Parsed, Parser, specifier};
use crate::library::{self, Intrinsic};
use crate::text::{Token, TokenKind};
use crate::tree::{ExprId, ExprKind};

impl Parser<'_> {
    /// The parenthesis after such an `assert`. It gets its condition only if that is valid C here.
    pub(super) fn disabled_assertion(&mut self, first: usize) -> Parsed<ExprId> {
        let open = self.position;
        self.skip_group()?;
        let (end, lengths) = (self.position, self.lengths.len());
        let mut condition = None;
        if !self.tokens[open..end]
            .windows(2)
            .any(|pair| self.would_declare(pair))
        {
            self.position = open;
            let parsed = self.scoped(|parser| parser.parenthesized(Self::expression));
            condition = parsed.and_then(|parsed| self.condition(parsed)).ok();
            self.lengths.truncate(lengths);
            self.position = end;
        }
        let kind = ExprKind::Intrinsic(Intrinsic::DisabledAssert, condition.into_iter().collect());
        Ok(self.make(kind, self.types().void, self.since(first)))
    }

    /// Whether parsing these two tokens could leave something behind: a block, or a call that
    /// declares its function.
    fn would_declare(&self, pair: &[Token]) -> bool {
        let (name, next) = (&pair[0], &pair[1]);
        let is_known = || {
            specifier::is_keyword(name.text)
                || name.text.starts_with(b"__")
                || self.names.find(name.text).is_some()
                || library::declaration(&name.spelling()).is_some()
        };
        next.text == b"{" || name.kind == TokenKind::Word && next.text == b"(" && !is_known()
    }
}
