//! Whether an edit leaves a program as clean as it was, and reading the same inputs.
//!
//! A proof of the edited program does not show that: `scanf("%f", &x)` gives `x` any value,
//! whatever its type. Verifying runs no compiler, so the warnings of `-Wall` that an edit can bring
//! are looked for here.

use crate::expression::Expression;
use crate::source::Source;
use fpverify_cfa::syntax::{Form, Precedence, StatementKind};
use fpverify_cfa::{Action, Program, Sort};
use std::collections::BTreeSet;

/// What an edit must keep, or must not make worse.
pub(super) struct Lint {
    /// How many warnings there are of each kind.
    warnings: [usize; 3],
    /// The type of each input that the program reads.
    inputs: Vec<Sort>,
    /// The types of the arguments that only a format describes.
    unconverted_arguments: Vec<String>,
}

impl Lint {
    pub fn of(program: &Program) -> Self {
        let source = Source::new(program);
        let statements = source.statements.ids();
        let expressions: Vec<_> = statements.flat_map(|id| source.expressions(id)).collect();
        let suspicious = expressions.iter().filter(|&&it| is_suspicious(it));
        let mut inputs = Vec::new();
        for body in program.bodies() {
            inputs.extend(body.actions().filter_map(|action| match *action {
                Action::Input { dest, .. } => Some(body.registers[dest].sort),
                _ => None,
            }));
        }
        inputs.sort_by_key(|sort| (sort.width(), sort.format().is_some()));
        Self {
            warnings: [
                program.syntax.type_warnings,
                unread_variables(&source, &expressions),
                suspicious.count(),
            ],
            inputs,
            unconverted_arguments: program.syntax.unconverted_arguments.clone(),
        }
    }

    /// With `is_retyped`, the floats that are inputs may be wider.
    pub fn admits(&self, edited: &Program, is_retyped: bool) -> bool {
        let edited = Self::of(edited);
        let kept = |inputs: &[Sort]| {
            let fixed = inputs
                .iter()
                .filter(|it| !is_retyped || it.format().is_none());
            (inputs.len(), fixed.copied().collect::<Vec<_>>())
        };
        let mut counts = edited.warnings.iter().zip(self.warnings);
        counts.all(|(&now, before)| now <= before)
            && kept(&edited.inputs) == kept(&self.inputs)
            && edited.unconverted_arguments == self.unconverted_arguments
    }
}

/// `-Wunused-variable` and `-Wunused-but-set-variable`.
fn unread_variables(source: &Source, expressions: &[Expression]) -> usize {
    let reads = expressions.iter().filter(|it| it.is_read_of_name());
    let reads: BTreeSet<_> = reads
        .map(|it| (it.operator().as_bytes(), it.span().file, it.span().start))
        .collect();
    let locals = source
        .statements
        .iter()
        .filter(|it| it.kind == StatementKind::Declaration);
    let mut count = 0;
    for declaration in locals.flat_map(|it| &it.declaration) {
        for &(name, _) in &declaration.names {
            let text = source.program.sources[name.file].bytes(name);
            let scope = (text, name.file, name.start)
                ..=(text, name.file, declaration.scope_end.max(name.start));
            count += usize::from(reads.range(scope).next().is_none());
        }
    }
    count
}

/// `-Wparentheses`, `-Wlogical-not-parentheses`, `-Wtautological-compare` and `-Wdiv-by-zero`.
fn is_suspicious(expression: Expression) -> bool {
    use Precedence::{Additive, And, Equality, ExclusiveOr, InclusiveOr};
    use Precedence::{LogicalAnd, LogicalOr, Relational, Shift};
    let Some([left, right]) = expression.sides() else {
        return false;
    };
    let own = expression.precedence();
    let is_unclear = |side: Expression| match (own, side.precedence()) {
        (LogicalOr, LogicalAnd) | (Shift, Additive) => true,
        (Equality | Relational, Equality | Relational) => true,
        (InclusiveOr | ExclusiveOr | And, inner) => {
            own < inner && inner <= Additive && inner != Shift
        }
        _ => false,
    };
    let is_negated = left.form() == Form::Prefix && left.operator() == "!";
    is_unclear(left)
        || is_unclear(right)
        || matches!(own, Equality | Relational) && (is_negated || left.text() == right.text())
        || matches!(expression.operator(), "/" | "%") && right.text() == "0"
}
