//! Known remedies that span a loop, or several statements.

use super::edit::{Change, Edit};
use super::editor::Editor;
use super::layout::{after, before, completed};
use crate::algebra::is_pure;
use crate::expression::Expression;
use crate::tuning::{Prior, prior};
use fpverify_cfa::syntax::{Form, StatementId, StatementKind};
use fpverify_cfa::{Sort, Span};

/// A statement that adds a term to a float.
#[derive(Clone, Copy)]
struct Accumulation<'a> {
    statement: StatementId,
    sum: Expression<'a>,
    term: Expression<'a>,
}

/// A loop that takes a period off a float while that is beyond a bound.
struct Wrapping<'a> {
    statements: [StatementId; 2],
    span: Span,
    angle: Expression<'a>,
    bound: Expression<'a>,
    period: Expression<'a>,
    falls: bool,
}

/// The name of an expression's type, and the ending of the functions for it.
fn float_type(expression: Expression) -> Option<(&'static str, &'static str)> {
    match expression.sort()? {
        Sort::F32 => Some(("float", "f")),
        Sort::F64 => Some(("double", "")),
        sort => sort
            .format()
            .filter(|it| it.width() > 64)
            .map(|_| ("long double", "l")),
    }
}

/// The base of a square.
fn squared(expression: Expression) -> Option<Expression> {
    let [a, b] = expression.sides_of("*")?;
    (a.text() == b.text()).then_some(a)
}

/// The argument of a call of some version of a function.
fn argument<'a>(call: Expression<'a>, function: &str) -> Option<Expression<'a>> {
    let found = super::rewrites::argument(call, function);
    found.filter(|_| call.form() == Form::Call).map(|it| it.0)
}

impl<'a> Editor<'a> {
    /// Tries each recipe that the statement may be a part of.
    pub fn recipes(&mut self) {
        self.compensated_sum();
        self.running_variance();
        self.shift_by_maximum();
        self.wrap_at_once();
    }

    fn propose(&mut self, changes: Vec<Change>, prior: Prior, description: &str) {
        self.edits.push(Edit {
            statement: self.statement,
            changes: completed(&self.case.source, changes),
            prior,
            description: Some(description.into()),
            unknown: None,
        });
    }

    /// A name that the file does not have.
    fn fresh(&self, wanted: &str) -> String {
        let span = self.case.source.statements[self.statement].span;
        let tokens = fpverify_frontend::lex(&self.names.program.sources[span.file].text, span.file);
        let mut name = wanted.to_string();
        while tokens.iter().any(|it| it.text == name.as_bytes()) {
            name.push('_');
        }
        name
    }

    /// The statements of the same function as one.
    fn beside(&self, id: StatementId) -> impl Iterator<Item = StatementId> + use<'a> {
        let case = self.case;
        case.source
            .statements
            .ids()
            .filter(move |&it| case.owners[it] == case.owners[id])
    }

    fn accumulation(&self, statement: StatementId) -> Option<Accumulation<'a>> {
        let source = &self.case.source;
        let whole = source.full_expressions(statement).next()?;
        let [sum, term] = whole.sides_of("+=").or_else(|| {
            let [sum, value] = whole.sides_of("=")?;
            let [first, term] = value.sides_of("+")?;
            (first.text() == sum.text()).then_some([sum, term])
        })?;
        let is_plain = source.statements[statement].kind == StatementKind::Expression;
        float_type(sum).filter(|_| is_plain).map(|_| Accumulation {
            statement,
            sum,
            term,
        })
    }

    /// Keeps a product from being fused, by a store that no compiler may leave out.
    pub fn barrier(&mut self, fused: Span) -> Option<()> {
        let source = &self.case.source;
        let mut all = source.expressions(self.statement).into_iter();
        let fused = all.find(|it| it.span().focus == fused.focus)?;
        let mut near = [fused]
            .into_iter()
            .chain(fused.operands())
            .map(Expression::bare);
        let product = near.find(|it| it.form() == Form::Binary && it.operator() == "*")?;
        let (ty, _) = float_type(product).filter(|_| is_pure(product))?;
        let place =
            Some(source.statements[self.statement].span).filter(|&it| source.is_in_block(it))?;
        let name = self.fresh("product");
        let declaration = format!(
            "volatile {ty} {name} = {product};{}",
            source.line_break(place)
        );
        let changes = vec![(before(place), declaration), (product.span(), name)];
        self.propose(
            changes,
            prior::BARRIER,
            "round the product before it is added",
        );
        Some(())
    }

    /// Kahan, "Further Remarks on Reducing Truncation Errors", 1965.
    fn compensated_sum(&mut self) -> Option<()> {
        let source = &self.case.source;
        let Accumulation { sum, term, .. } = self.accumulation(self.statement)?;
        let (declaration, (ty, _)) = (
            source.terminated(source.declaration_of(sum)?)?,
            float_type(sum)?,
        );
        // Any other write would leave the correction stale.
        let all = self
            .beside(self.statement)
            .flat_map(|id| source.expressions(id));
        let writes = all
            .filter(|it| it.is_written() && it.text() == sum.text())
            .count();
        let place = source.terminated(self.statement).filter(|_| writes == 1)?;
        let [lost, addend, total] =
            [&format!("{sum}_lost"), "addend", "total"].map(|it| self.fresh(it));
        let (outer, term) = (source.line_break(place), term.enclosed());
        let block = format!(
            "{{{outer}  {ty} {addend} = {term} - {lost}, {total} = {sum} + {addend};\
             {outer}  {lost} = ({total} - {sum}) - {addend};{outer}  {sum} = {total};{outer}}}"
        );
        let correction = format!("{}{ty} {lost} = 0;", source.line_break(declaration));
        let changes = vec![(after(declaration), correction), (place, block)];
        self.propose(changes, prior::COMPENSATE, "sum with Kahan's compensation");
        Some(())
    }

    /// Welford, "Note on a Method for Calculating Corrected Sums of Squares and Products", 1962. The sum
    /// of squares becomes that of the deviations, and the square of the mean is no longer taken off.
    fn running_variance(&mut self) -> Option<()> {
        let source = &self.case.source;
        let file = source.statements[self.statement].span.file;
        let everywhere = || source.between(file, 0..u32::MAX);
        let all = source.expressions(self.statement).into_iter();
        for (difference, [kept, _]) in
            all.filter_map(|it| Some((it, it.sides().filter(|_| it.operator() == "-")?)))
        {
            let name = kept
                .sides_of("/")
                .map_or(kept, |[above, _]| above)
                .bare()
                .operator();
            let mut sums = everywhere().filter_map(|id| self.accumulation(id));
            let Some((squares, x)) = sums
                .find_map(|it| Some((it, squared(it.term).filter(|_| it.sum.operator() == name)?)))
            else {
                continue;
            };
            let named = everywhere()
                .flat_map(|id| source.expressions(id))
                .filter(|it| it.operator() == name);
            let reads = named
                .filter(|it| !it.is_written() && source.at(it.span()) != Some(squares.statement));
            let mut sums = self
                .beside(squares.statement)
                .filter_map(|id| self.accumulation(id));
            let plain = sums.find(|it| {
                it.term.bare().text() == x.bare().text() && reads.clone().count() == 1 && is_pure(x)
            })?;
            let steps = self
                .beside(squares.statement)
                .flat_map(|id| source.expressions(id));
            let counters = steps
                .filter(|it| it.operator() == "++")
                .map(|it| it.operands()[0]);
            // Which of these is the number of terms so far, the runs will tell.
            let counts = counters.flat_map(|it| {
                [
                    (it.to_string(), format!("({it} - 1)")),
                    (format!("({it} + 1)"), it.to_string()),
                ]
            });
            for (now, earlier) in counts.collect::<Vec<_>>() {
                let (own, other) = match plain.statement < squares.statement {
                    true => (&now, &earlier),
                    false => (&earlier, &now),
                };
                let deviation = format!("({x} - {} / {own})", plain.sum);
                let term = format!("({now} > 1 ? {deviation} * {deviation} * {own} / {other} : 0)");
                let changes = vec![
                    (squares.term.span(), term),
                    (difference.span(), kept.to_string()),
                ];
                self.propose(
                    changes,
                    prior::RECIPE,
                    "sum the squares of the deviations, as Welford does",
                );
            }
        }
        Some(())
    }

    /// Blanchard, Higham and Higham, "Accurately Computing the Log-Sum-Exp and Softmax Functions", 2021.
    fn shift_by_maximum(&mut self) -> Option<()> {
        let source = &self.case.source;
        let power = source
            .expressions(self.statement)
            .into_iter()
            .find(|&it| argument(it, "exp").is_some())?;
        let (exponent, (ty, f)) = (
            argument(power, "exp").filter(|&it| is_pure(it))?,
            float_type(power)?,
        );
        let earlier = self
            .beside(self.statement)
            .filter(|&id| id < self.statement);
        let step = earlier
            .filter(|&id| source.statements[id].kind == StatementKind::LoopStep)
            .last()?;
        let keyword = self
            .beside(step)
            .filter(|&id| id < step)
            .last()
            .and_then(|id| source.statements[id].keyword)?;
        let head = Some(Span {
            end: source.statements[step].span.end,
            ..keyword
        })
        .filter(|&it| source.is_in_block(it))?;
        let later = || self.beside(step).filter(move |&id| id > step);
        let sum = later().find_map(|id| self.accumulation(id))?.sum;
        let (largest, line) = (self.fresh("largest"), source.line_break(head));
        let repeated = String::from_utf8_lossy(self.names.program.sources[head.file].bytes(head));
        let search = format!(
            "{ty} {largest} = -INFINITY;{line}{repeated}){line}  {largest} = fmax{f}({largest}, {exponent});{line}"
        );
        let mut changes = vec![(before(head), search)];
        for call in later().flat_map(|id| source.expressions(id)) {
            if let Some(own) = argument(call, "exp") {
                changes.push((own.span(), format!("{} - {largest}", own.enclosed())));
            } else if argument(call, "log").is_some_and(|it| it.text() == sum.text()) {
                changes.push((call.span(), format!("({largest} + {call})")));
            }
        }
        self.propose(changes, prior::RECIPE, "take the largest exponent off each");
        Some(())
    }

    fn wrapping(&self, statements: [StatementId; 2]) -> Option<Wrapping<'a>> {
        let source = &self.case.source;
        let [test, step] = statements.map(|id| source.full_expressions(id).next());
        let ([angle, bound], [changed, period]) = (test?.sides()?, step?.sides()?);
        let falls = match (test?.operator(), step?.operator()) {
            (">" | ">=", "-=") => true,
            ("<" | "<=", "+=") => false,
            _ => return None,
        };
        let (head, body) = (
            source.statements[statements[0]].span,
            source.terminated(statements[1])?,
        );
        let text = &self.names.program.sources[head.file].text;
        let start = text[..test?.span().start as usize]
            .array_windows()
            .rposition(|it| it == b"while")?;
        let opening = text[head.end as usize..body.start as usize].trim_ascii();
        let rest = &text[body.end as usize..];
        let closing = match opening.ends_with(b"{") {
            true => {
                1 + rest
                    .iter()
                    .position(|it| !it.is_ascii_whitespace())
                    .filter(|&at| rest[at] == b'}')?
            }
            false => 0,
        };
        let span = Span {
            start: start as u32,
            end: body.end + closing as u32,
            ..head
        };
        let is_loop = source.statements[statements[0]].kind == StatementKind::LoopCondition
            && source.statements[statements[0]]
                .keyword
                .is_none_or(|it| it.start == span.start);
        (is_loop && changed.text() == angle.text() && is_pure(period) && source.is_in_block(span))
            .then_some(Wrapping {
                statements,
                span,
                angle,
                bound,
                period,
                falls,
            })
    }

    /// Two loops that bring an angle into one period take for ever on a large one.
    fn wrap_at_once(&mut self) -> Option<()> {
        let all: Vec<_> = self.beside(self.statement).collect();
        let (first, second) = all.array_windows().find_map(|&[a, b, c, d]| {
            let (first, second) = (self.wrapping([a, b])?, self.wrapping([c, d])?);
            let is_pair = first.falls != second.falls
                && first.angle.text() == second.angle.text()
                && first.period.text() == second.period.text();
            let is_here = [&first, &second]
                .iter()
                .any(|it| it.statements.contains(&self.statement));
            (is_pair && is_here).then_some((first, second))
        })?;
        let (
            Wrapping {
                angle,
                period,
                span,
                ..
            },
            (_, f),
        ) = (&first, float_type(first.angle)?);
        if first.bound.text().trim_start_matches('-') == second.bound.text().trim_start_matches('-')
        {
            let both = Span {
                end: second.span.end,
                ..*span
            };
            let changes = vec![(both, format!("{angle} = remainder{f}({angle}, {period});"))];
            self.propose(
                changes,
                prior::RECIPE,
                "wrap with `remainder`, which needs no loop",
            );
        }
        let line = self.case.source.line_break(*span);
        let changes = vec![(
            before(*span),
            format!("{angle} = fmod{f}({angle}, {period});{line}"),
        )];
        self.propose(
            changes,
            prior::WHOLE_PERIODS,
            "take off the whole periods with `fmod` first",
        );
        Some(())
    }
}
