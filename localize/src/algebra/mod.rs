//! Forms of an expression that are equal over the reals, and more accurate in floats.
//!
//! The method is Herbie's (Panchekha, Sanchez-Stern, Wilcox and Tatlock, "Automatically Improving
//! Accuracy for Floating Point Expressions", 2015): rewrite, simplify, expand in series, and infer
//! regimes. The samples are the values that the expression's operands have in runs of the program.
//! All of it is guessing. Whoever asks must check the edited program.

mod formula;
mod improve;
mod rules;
mod samples;
mod series;
mod simplify;
mod spell;
mod term;
mod watch;

pub(crate) use formula::is_pure;

use crate::source::Source;
use crate::source::on_one_line;
use crate::tuning::{MAX_FORMULA_POINTS, MAX_FORMULAS};
use formula::Formula;
use fpverify_cfa::syntax::{StatementId, StatementKind};
use fpverify_cfa::work::Budget;
use fpverify_cfa::{Span, Task};
use fpverify_interpreter::Script;
use improve::Form;
use samples::Samples;

/// Another way to write an expression.
pub(crate) struct Alternative {
    pub statement: StatementId,
    pub span: Span,
    pub text: String,
    pub description: String,
}

/// The alternatives for each formula of some statements that loses accuracy in some runs, the best first.
pub(crate) fn alternatives(
    task: Task,
    source: &Source,
    statements: &[StatementId],
    runs: &[Script],
    budget: &Budget,
) -> Vec<Vec<Alternative>> {
    let run_time = statements
        .iter()
        .filter(|&&id| source.statements[id].kind != StatementKind::Static);
    let formulas = run_time.flat_map(|&id| Formula::all_in(source, id));
    // One operation is as accurate as can be.
    let formulas = formulas.filter(|it| it.term.operands().iter().any(|it| it.applied().is_some()));
    let formulas: Vec<_> = formulas.take(MAX_FORMULAS).collect();
    let points = watch::points(task, &formulas, runs, &budget.slice(budget.remaining() / 4));
    let improve = |(formula, mut points): (&Formula, Vec<_>)| {
        points.truncate(MAX_FORMULA_POINTS);
        let budget = budget.slice(budget.remaining() * 2 / 3);
        let sampling = budget.slice(budget.remaining() / 3);
        let samples = Samples::new(&formula.term, formula.format, &points, &sampling);
        let forms = improve::improved(&formula.term, &samples, &budget).into_iter();
        let alternative = |form: Form| {
            let (span, text) = (formula.root.span(), formula.spell(&form));
            let (old, new) = (source.quote(span), on_one_line(&text));
            let description = match new.split_once(" ? ") {
                Some((test, _)) if matches!(form, Form::Branched(..)) => {
                    let test = test.trim_start_matches('(');
                    format!("compute `{old}` in one of two ways, by whether `{test}`")
                }
                _ => format!("write `{new}` for `{old}`"),
            };
            Alternative {
                statement: formula.statement,
                span,
                text,
                description,
            }
        };
        forms.map(alternative).collect()
    };
    let all = formulas.iter().zip(points).map(improve);
    all.filter(|it: &Vec<_>| !it.is_empty()).collect()
}
