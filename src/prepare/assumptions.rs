//! What a verdict takes for granted, as sentences.

use super::Prepared;
use crate::Request;
use fpverify_cfa::pass::{self, Fusion, Length, Range, Repeat, Sign};
use fpverify_cfa::{
    Action, Caveat, Check, Clause, ClauseKind, Contraction, FloatOp, Function, FunctionId, Library,
    Op, RoundingMode, Storage, Way,
};
use fpverify_report::number::show;
use fpverify_report::rounding_name;

pub(crate) const NO_LATER_CALL: &str = "there is no call after call";
const FAST_MATH: &str = "the code computes as it is written, though the build's fast-math flags let \
                         the compiler change it";

impl Prepared {
    /// Which build is meant, if the files have several.
    pub fn way_assumption(&self) -> Option<String> {
        let Way {
            count, distinction, ..
        } = &self.program.way;
        (*count > 1).then(|| format!("one of {count} ways to build it: {distinction}"))
    }

    pub(super) fn assumptions(&self, request: &Request) -> Vec<String> {
        let program = &self.program;
        let reachable = pass::reachable_functions(program, self.entry.function);
        let functions = || {
            reachable
                .iter()
                .filter(|&&id| id != self.entry.function)
                .map(|&id| &program.functions[id])
        };
        let uses =
            |test: fn(&Action) -> bool| functions().any(|function| function.actions().any(test));
        let user_uses = |test: fn(&Action) -> bool| {
            functions().any(|function| !function.is_model && function.actions().any(test))
        };
        let machine = program.target();
        let rounding = match request.modes() {
            [mode] => rounding_name(*mode),
            _ => "any",
        };
        let subnormals = if machine.flushes_subnormals {
            "flushed to zero"
        } else {
            "kept"
        };
        let fusion = match (request.fusion, machine.build.fusing()) {
            (Some(Fusion::WithinExpressions), _) => "products fused within expressions",
            (_, Contraction::Off) => "no products fused",
            (_, Contraction::On) => "any products fused within expressions",
            (_, Contraction::Fast) => "any products fused",
        };
        let mut all = vec![format!(
            "{machine}, rounding {rounding}, subnormals {subnormals}, {fusion}"
        )];
        all.extend(self.way_assumption());
        if machine.build.ignores_fast_math {
            all.push(FAST_MATH.into());
        }
        if uses(|action| {
            matches!(
                action,
                Action::Compute {
                    op: Op::Float(FloatOp::Libm(_) | FloatOp::FlushedLibm(_)),
                    ..
                }
            )
        }) {
            all.push(match request.libm_ulps {
                Some(ulps) => format!(
                    "transcendental functions are within {ulps} ULP of the true result, and are \
                     infinite or NaN where this machine's are"
                ),
                None if machine.library == Library::ThisMachine => {
                    "transcendental functions are this machine's, within their documented error"
                        .into()
                }
                None => format!(
                    "transcendental functions are within the error that the manual gives for {}, \
                     and are infinite or NaN where this machine's are",
                    machine.library
                ),
            });
        }
        let in_use = pass::in_use(program);
        let is_fenv = |(id, own): (_, &fpverify_cfa::Function)| {
            own.is_model
                && own.name.starts_with("fe")
                && own.name != "fegetround"
                && in_use.contains(&fpverify_cfa::Operand::Function(id))
        };
        let uses_environment = request.modes() != [RoundingMode::NearestEven]
            || program.functions.entries().any(is_fenv);
        if uses_environment && !machine.build.is_stated {
            all.push(
                "the program is built with -frounding-math, and the compiler moves no arithmetic \
                 across a call of <fenv.h>"
                    .into(),
            );
        }
        if !self.selection.properties.covers(Check::SignedOverflow)
            && user_uses(|action| matches!(action, Action::Compute { signed: true, .. }))
        {
            all.push("signed integer arithmetic wraps".into());
        }
        let casts = |function: &Function| function.body.iter().any(|body| !body.casts.is_empty());
        if !self.selection.properties.covers(Check::Aliasing) && functions().any(casts) {
            all.push("memory may be accessed as any type, and at any alignment".into());
        }
        all.extend(self.caveats(&reachable));
        if uses(|action| {
            matches!(
                action,
                Action::Allocate {
                    storage: Storage::Heap,
                    ..
                }
            )
        }) {
            all.push("allocation never fails".into());
        }
        if pass::assuming(program, &self.entry).any(|function| !function.is_clause()) {
            all.push("the program's own assumptions hold".into());
        }
        let callbacks = self
            .entry
            .callbacks
            .iter()
            .map(|&id| &program.functions[id]);
        let is_called = |name: &&String| {
            functions()
                .chain(callbacks.clone())
                .any(|function| function.name == **name)
        };
        all.extend(self.preparation.stubs.iter().filter(is_called).map(|name| {
            format!(
                "`{name}` returns any value, and changes nothing but what its arguments point to"
            )
        }));
        all.extend(request.inputs.ranges.iter().map(range));
        all.extend(
            request
                .inputs
                .lengths
                .iter()
                .map(|(path, length)| match length {
                    Length::Fixed(count) => format!("`{path}` has a length of {count}"),
                    Length::Parameter(name) => format!("`{path}` has a length of `{name}`"),
                }),
        );
        all.extend(
            request
                .inputs
                .clauses
                .iter()
                .filter_map(|Clause { kind, text }| match kind {
                    ClauseKind::Init => Some(format!("`{text}` runs first")),
                    ClauseKind::Assume => Some(format!("`{text}` holds before each call")),
                    ClauseKind::Ensure | ClauseKind::Invariant => None,
                }),
        );
        if let Some(Repeat::Times(times)) = request.inputs.repeat {
            all.push(format!("{NO_LATER_CALL} {times}"));
        }
        all.extend(self.entry.assumptions.iter().cloned());
        all
    }

    /// A sentence for each kind of caveat in these functions, with its first place.
    fn caveats(&self, functions: &[FunctionId]) -> Vec<String> {
        let sentence = |kind: Caveat| {
            let applies =
                |&&(id, _, own): &&(_, _, _)| own == kind && functions.binary_search(&id).is_ok();
            let mut found = self.program.caveats.iter().filter(applies);
            let span = found.next()?.1;
            let file = &self.program.sources[span.file];
            let mut places = format!("{}:{}", file.path.display(), file.locate(span.focus).line);
            if let more @ 1.. = found.count() {
                places += &format!(" and {more} more");
            }
            let what = match kind {
                Caveat::UncheckedAssertion
                    if !self.selection.properties.covers(Check::DisabledAssertion) =>
                {
                    return None;
                }
                Caveat::UncheckedAssertion => {
                    "an assertion that NDEBUG removes is not checked if it has effects or needs a debug build"
                }
                Caveat::Assembly => {
                    "inline assembly, and any interrupt that it lets in, changes only its outputs and what is volatile"
                }
                Caveat::Register => {
                    "a volatile access at an address with no object is of a register: a read is an input, and a write changes no variable"
                }
            };
            Some(format!("{what} ({places})"))
        };
        [
            Caveat::UncheckedAssertion,
            Caveat::Assembly,
            Caveat::Register,
        ]
        .into_iter()
        .filter_map(sentence)
        .collect()
    }
}

fn range(range: &Range) -> String {
    let [mut low, high] = [range.low, range.high].map(|end| show(end, true).decimal);
    if range.sign == Some(Sign::Positive) && low == "0" {
        low.insert(0, '+');
    }
    match (&range.path, range.is_any) {
        (path, true) => format!("`{path}` is any value, NaN too"),
        (path, false) if range.low == range.high => format!("`{path}` is {low}"),
        (path, false) => format!("`{path}` is from {low} to {high}"),
    }
}
