//! Cuts a file into statements. It reads macros as identifiers, so it accepts anything.

use super::{Kind, Statement, Tokens};
use std::ops::Range;

/// The statements of a file. One part of each `for` comes with the position of that keyword.
pub(super) fn statements(tokens: &Tokens) -> Vec<(Statement, Option<usize>)> {
    let mut splitter = Splitter {
        tokens,
        found: Vec::new(),
        function: 0..0,
        scope_ends: Vec::new(),
    };
    let (mut start, mut is_initialized) = (0, false);
    for at in tokens.outermost(0..tokens.list.len()) {
        match tokens.at(at) {
            "=" => is_initialized = true,
            ";" => {
                splitter.add(Kind::Static, start..at, None);
                (start, is_initialized) = (at + 1, false);
            }
            "{" if !is_initialized && matches!(tokens.before(at), ")" | ";") => {
                splitter.function = start..tokens.after(at);
                splitter.body(at);
                start = std::mem::take(&mut splitter.function).end;
            }
            _ => {}
        }
    }
    splitter.found
}

struct Splitter<'a, 'p> {
    tokens: &'a Tokens<'p>,
    found: Vec<(Statement, Option<usize>)>,
    function: Range<usize>,
    /// The position after each open block.
    scope_ends: Vec<usize>,
}

impl Splitter<'_, '_> {
    fn body(&mut self, mut at: usize) {
        let tokens = self.tokens;
        while at < self.function.end {
            at = match (tokens.at(at), tokens.at(at + 1)) {
                ("{", _) => {
                    self.scope_ends.push(tokens.after(at));
                    at + 1
                }
                ("}", _) => {
                    self.scope_ends.pop();
                    at + 1
                }
                ("else" | "do" | ";", _) => at + 1,
                ("if" | "switch", "(") => self.head(Kind::Condition, at),
                ("while", "(") => self.head(Kind::LoopCondition, at),
                ("for", "(") => self.for_head(at),
                ("case", _) | (_, ":") => self.find(at, |at| tokens.at(at) == ":") + 1,
                _ => self.simple(at),
            };
        }
        self.scope_ends.clear();
    }

    fn find(&self, start: usize, is_end: impl Fn(usize) -> bool) -> usize {
        let mut positions = self.tokens.outermost(start..self.function.end);
        positions
            .find(|&at| is_end(at))
            .unwrap_or(self.function.end)
    }

    fn head(&mut self, kind: Kind, keyword: usize) -> usize {
        let end = self.tokens.after(keyword + 1);
        self.add(kind, keyword..end, None);
        end
    }

    fn for_head(&mut self, keyword: usize) -> usize {
        let end = self.tokens.after(keyword + 1);
        let last = match self.tokens.at(end) {
            "{" => self.tokens.after(end),
            _ => self.find(end, |at| matches!(self.tokens.at(at), ";" | "{")),
        };
        self.scope_ends.push(last + 1);
        let parts = self.tokens.split(keyword + 2..end - 1, ";");
        let kinds = [Kind::LoopStart, Kind::LoopCondition, Kind::LoopStep];
        for (kind, part) in kinds.into_iter().zip(parts) {
            self.add(kind, part, (kind == Kind::LoopCondition).then_some(keyword));
        }
        self.scope_ends.pop();
        end
    }

    fn simple(&mut self, start: usize) -> usize {
        let tokens = self.tokens;
        // A macro that stands for the head of a loop is followed by a block.
        let is_block = |at| tokens.at(start + 1) == "(" && at == tokens.after(start + 1);
        let end = self.find(start, |at| match tokens.at(at) {
            "{" => tokens.at(start) != "return" && is_block(at),
            token => matches!(token, ";" | "}"),
        });
        let kind = match tokens.at(start) {
            "return" => Kind::Return,
            "static" => Kind::Static,
            _ if self.declares(start) => Kind::Declaration,
            _ => Kind::Expression,
        };
        if !matches!(tokens.at(start), "break" | "continue" | "goto") {
            self.add(kind, start..end, None);
        }
        end.max(start + 1)
    }

    fn declares(&self, start: usize) -> bool {
        let tokens = self.tokens;
        let name = (start + 1..).find(|&at| tokens.at(at) != "*");
        tokens.is_word(start) && name.is_some_and(|name| tokens.is_word(name))
            || tokens.is_type_word(start) && tokens.at(start + 1) == "("
    }

    fn add(&mut self, kind: Kind, range: Range<usize>, keyword: Option<usize>) {
        if range.is_empty() || range.end > self.tokens.list.len() {
            return;
        }
        let Range { start, end } = range;
        let mut expressions = Vec::new();
        match self.tokens.at(start) {
            "return" => expressions.push(start + 1..end),
            "if" | "switch" | "while" => expressions.push(start + 2..end - 1),
            _ if kind == Kind::Static || self.declares(start) => {
                expressions = self.initializers(range.clone());
            }
            _ => expressions.push(range.clone()),
        }
        expressions.retain(|expression| !expression.is_empty());
        let scope = self.scope_ends.last().map(|&end| end - 1);
        let scope = scope.and_then(|last| self.tokens.list.get(last));
        let statement = Statement {
            span: self.tokens.span(range.clone()),
            kind,
            tokens: range,
            expressions,
            function: self.function.clone(),
            scope_end: scope.map_or(u32::MAX, |token| token.end),
        };
        self.found.push((statement, keyword));
    }

    /// The expressions that a declaration gives its scalars, in order.
    fn initializers(&self, declaration: Range<usize>) -> Vec<Range<usize>> {
        let tokens = self.tokens;
        let value = |part: Range<usize>| {
            let equals = tokens
                .outermost(part.clone())
                .find(|&at| tokens.at(at) == "=");
            equals.map(|equals| equals + 1..part.end)
        };
        let declarators = tokens.split(declaration, ",").into_iter();
        let mut pending: Vec<_> = declarators.rev().filter_map(value).collect();
        let mut scalars = Vec::new();
        while let Some(next) = pending.pop() {
            if tokens.at(next.start) == "{" && next.len() >= 2 {
                let elements = tokens.split(next.start + 1..next.end - 1, ",");
                let undesignated =
                    |element: Range<usize>| value(element.clone()).unwrap_or(element);
                pending.extend(elements.into_iter().rev().map(undesignated));
            } else {
                scalars.push(next);
            }
        }
        scalars
    }
}
