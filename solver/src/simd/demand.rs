//! What the roots need of each term.

use fpverify_cfa::{FloatClass, FloatOp, Id, Op};
use fpverify_encoder::{Node, Term, Terms};

/// A term matters only where `condition` has this `truth`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Guard {
    pub condition: Term,
    pub truth: bool,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Demand {
    /// How many operands and roots the term is. At zero it is not needed.
    pub uses: u32,
    /// Whether the roots can tell one NaN from another, beyond quiet from signaling.
    pub payload: bool,
    pub guard: Option<Guard>,
}

impl Demand {
    fn add_use(&mut self, payload: bool, guard: Option<Guard>) {
        self.guard = if self.uses == 0 || self.guard == guard {
            guard
        } else {
            None
        };
        self.uses += 1;
        self.payload |= payload;
    }
}

/// The demand on each term, by index. With `exact_roots`, the payloads of the roots count.
pub(super) fn demands(terms: &Terms, roots: &[Term], exact_roots: bool) -> Vec<Demand> {
    let end = roots.iter().map(|root| root.index() + 1).max().unwrap_or(0);
    let mut demands = vec![Demand::default(); end];
    for root in roots {
        demands[root.index()].add_use(exact_roots, None);
    }
    for term in terms.ids().take(end).rev() {
        let (node, demand) = (terms.node(term), demands[term.index()]);
        let (Node::Apply { op, operands, .. }, 1..) = (node, demand.uses) else {
            continue;
        };
        let is_float = terms.sort(term).format().is_some();
        for (position, &operand) in node.operands().iter().enumerate() {
            let payload = match op {
                Op::ToBits | Op::Is(FloatClass::SignBit) => true,
                Op::CopySign if position == 1 => true,
                // The library's binary128 and x87 code is not known to ignore payloads.
                Op::Float(FloatOp::Libm(_)) if terms.sort(term).width() > 64 => true,
                _ => is_float && demand.payload,
            };
            let earlier = operands[0].min(operands[1]);
            let guard = match op {
                Op::Select if position > 0 => Some(Guard {
                    condition: operands[0],
                    truth: position == 1,
                }),
                Op::And | Op::Or if operand != earlier && terms.sort(term).width() == 1 => {
                    Some(Guard {
                        condition: earlier,
                        truth: *op == Op::And,
                    })
                }
                _ => None,
            };
            // A guard helps only the terms that come after its condition.
            let in_time = |guard: &Guard| guard.condition < operand;
            let guard = guard.filter(in_time).or(demand.guard.filter(in_time));
            demands[operand.index()].add_use(payload, guard);
        }
    }
    demands
}
