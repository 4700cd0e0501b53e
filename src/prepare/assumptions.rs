//! What a verdict takes for granted, as sentences.

use super::{Prepared, does};
use crate::number::show;
use crate::{Request, rounding_name};
use fpverify_cfa::pass::{self, Fusion, Length};
use fpverify_cfa::{Action, Check, FloatOp, Op, Storage, Volatility};

impl Prepared {
    pub(super) fn assumptions(&self, request: &Request) -> Vec<String> {
        let program = &self.program;
        let reachable = pass::reachable_functions(program, self.entry.callee);
        let functions = || reachable.iter().map(|&id| &program.functions[id]);
        let uses = |test: fn(&Action) -> bool| functions().any(|function| does(function, test));
        let user_uses = |test: fn(&Action) -> bool| {
            functions().any(|function| !function.is_model && does(function, test))
        };
        let machine = match program.target().pointer_width() {
            64 => "x86-64 Linux (LP64)",
            _ => "i386 Linux with SSE (ILP32)",
        };
        let rounding = match request.modes() {
            [mode] => rounding_name(*mode),
            _ => "any",
        };
        let subnormals = if request.flush_subnormals {
            "flushed to zero"
        } else {
            "kept"
        };
        let fusion = match self.fusion {
            None => "no products fused",
            Some(Fusion::WithinExpressions) => "products fused within expressions",
            Some(Fusion::Any) => "any products fused, but not through memory or calls",
        };
        let mut all = vec![format!(
            "{machine}, rounding {rounding}, subnormals {subnormals}, {fusion}"
        )];
        if uses(|action| {
            matches!(
                action,
                Action::Compute {
                    op: Op::Float(FloatOp::Libm(_)),
                    ..
                }
            )
        }) {
            all.push(match request.libm_ulps {
                Some(ulps) => format!(
                    "transcendental functions are within {ulps} ULP of the true result, and are \
                     infinite or NaN where this machine's are"
                ),
                None => {
                    "transcendental functions are this machine's, within their documented error"
                        .into()
                }
            });
        }
        if !self.selection.properties.covers(Check::SignedOverflow)
            && user_uses(|action| matches!(action, Action::Compute { signed: true, .. }))
        {
            all.push("signed integer arithmetic wraps".into());
        }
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
        if user_uses(|action| matches!(action, Action::Assume(_))) {
            all.push("the program's own assumptions hold".into());
        }
        let volatile = self
            .volatile
            .iter()
            .map(|&id| &program.globals[id].variable.name);
        all.extend(
            volatile.map(|name| format!("the volatile `{name}` has any value at each read")),
        );
        let plain = program.globals.entries().filter(|(id, global)| {
            global.volatility != Volatility::None && !self.volatile.contains(id)
        });
        all.extend(plain.map(|(_, global)| {
            let name = &global.variable.name;
            format!("what is volatile in `{name}` changes only when the program writes it")
        }));
        all.extend(
            request
                .stubs
                .iter()
                .map(|name| format!("`{name}` returns any value and changes nothing")),
        );
        all.extend(request.inputs.ranges.iter().map(|range| {
            let [low, high] = [range.low, range.high].map(|end| show(end, true).decimal);
            format!("`{}` is from {low} to {high}", range.path)
        }));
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
        all.extend(self.entry.assumptions.iter().cloned());
        all
    }
}
