//! Meeting relational assumptions by construction.
//!
//! Random inputs almost never satisfy `y == x + 0.1` or `fabs(y - x) < 1e-6`. So where a conjunct
//! of the goal can be solved for its newest variable, that variable is replaced by the solution
//! wherever it fails the conjunct. No model is lost, since a model fails none.

use crate::Query;
use crate::assumptions::conjuncts;
use crate::tuning::search::DEEPEST_PROJECTION;
use fpverify_cfa::{FloatOp, IdVec, Op, RoundingMode, Value};
use fpverify_encoder::{Node, Term, Terms, VariableId};

/// A query over the same variables, each of which stands for a term.
pub(super) struct Projection {
    pub query: Query,
    pub variables: IdVec<VariableId, Term>,
}

/// A conjunct, and the way down from it to the variable that it can be solved for.
struct Link {
    variable: VariableId,
    truth: bool,
    /// Each operation, from the comparison down, and the position of the next among its operands.
    path: Vec<(Term, usize)>,
}

/// The first and last variables that a term depends on.
type Support = Option<(VariableId, VariableId)>;

/// The projection of a query, if it has relational assumptions.
pub(super) fn project(query: &Query) -> Option<Projection> {
    let old = &query.terms;
    if old.variables().len() < 2 {
        return None;
    }
    let mut supports = IdVec::<Term, Support>::default();
    for term in old.ids() {
        supports.push(match old.node(term) {
            Node::Variable(id) => Some((*id, *id)),
            node => (node
                .operands()
                .iter()
                .filter_map(|&operand| supports[operand]))
            .reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))),
        });
    }
    let mut links: Vec<_> = conjuncts(query)
        .into_iter()
        .filter_map(|literal| link(old, &supports, literal.term, literal.truth))
        .collect();
    if links.is_empty() {
        return None;
    }
    links.sort_by_key(|link| link.variable);

    // In this order, all that a variable is solved from comes before it.
    let mut order: Vec<_> = old.ids().collect();
    order.sort_by_key(|&term| supports[term].map(|support| support.1));
    let mut copier = Copier {
        old,
        new: Terms::default(),
        copies: vec![Term::default(); order.len()].into(),
    };
    let mut variables: IdVec<VariableId, Term> = old
        .variables()
        .iter()
        .map(|&term| copier.new.variable(old.sort(term)))
        .collect();
    let mut links = links.iter().peekable();
    for term in order {
        copier.copies[term] = match *old.node(term) {
            Node::Constant(value) => copier.new.constant(value),
            Node::Variable(id) => {
                while let Some(link) = links.next_if(|link| link.variable == id) {
                    variables[id] = copier.mended(link, variables[id]);
                }
                variables[id]
            }
            Node::Apply { .. } => copier.copy(term, None),
        };
    }
    Some(Projection {
        query: Query {
            goal: copier.copies[query.goal],
            terms: copier.new,
        },
        variables,
    })
}

fn link(terms: &Terms, supports: &IdVec<Term, Support>, atom: Term, truth: bool) -> Option<Link> {
    use FloatOp::{Add, Convert, Div, Mul, Sub};
    let (first, variable) = supports[atom]?;
    let (mut term, mut path) = (atom, Vec::new());
    while let node @ Node::Apply { op, .. } = terms.node(term) {
        let invertible = match op {
            Op::Eq | Op::FEq => term == atom && truth,
            Op::FLt | Op::FLe => term == atom,
            Op::Float(Add | Sub | Mul | Div | Convert(_)) | Op::FNeg | Op::FAbs => true,
            Op::Add | Op::Sub | Op::Xor | Op::ZeroExtend(_) | Op::SignExtend(_) => term != atom,
            _ => false,
        };
        let has_variable =
            |&at: &usize| supports[node.operands()[at]].is_some_and(|(_, last)| last == variable);
        let mut positions = (0..op.arity()).filter(has_variable);
        let position = positions.next()?;
        if !invertible
            || first == variable
            || positions.next().is_some()
            || path.len() > DEEPEST_PROJECTION
        {
            return None;
        }
        path.push((term, position));
        term = node.operands()[position];
    }
    (!path.is_empty()).then_some(Link {
        variable,
        truth,
        path,
    })
}

struct Copier<'a> {
    old: &'a Terms,
    new: Terms,
    copies: IdVec<Term, Term>,
}

impl Copier<'_> {
    /// Copies an operation, perhaps with another operand at one position.
    fn copy(&mut self, term: Term, replaced: Option<(usize, Term)>) -> Term {
        let &Node::Apply { op, mode, operands } = self.old.node(term) else {
            return self.copies[term];
        };
        let mut operands = operands.map(|operand| self.copies[operand]);
        if let Some((position, operand)) = replaced {
            operands[position] = operand;
        }
        self.new.apply_verbatim(op, mode, &operands[..op.arity()])
    }

    fn apply(&mut self, op: Op, operands: &[Term]) -> Term {
        self.new
            .apply_verbatim(op, RoundingMode::NearestEven, operands)
    }

    fn number(&mut self, number: f64, like: Term) -> Term {
        let format = self
            .new
            .sort(like)
            .format()
            .expect("only floats are compared by order");
        self.new.constant(Value::nearest(number, format))
    }

    /// `current` where it meets the conjunct, and elsewhere a value that is likely to.
    fn mended(&mut self, link: &Link, current: Term) -> Term {
        // What each operation of the path has for its operand, as things stand.
        let mut inner = Vec::new();
        let mut conjunct = current;
        for &(term, position) in link.path.iter().rev() {
            inner.push(conjunct);
            conjunct = self.copy(term, Some((position, conjunct)));
        }
        let (mut wanted, mut bounded_above) = (conjunct, false);
        for (&(term, position), &inner) in link.path.iter().zip(inner.iter().rev()) {
            let Some((op, operands)) = self.old.operation(term) else {
                continue;
            };
            let (other, sort) = (self.copies[operands[1 - position]], self.new.sort(inner));
            wanted = match (op, position) {
                (Op::Eq | Op::FEq, _) => other,
                (Op::FLt | Op::FLe, _) => {
                    bounded_above = (position == 0) == link.truth;
                    let toward =
                        self.number(if bounded_above { f64::MIN } else { f64::MAX }, other);
                    let is_strict = (op == Op::FLt) == link.truth;
                    if is_strict {
                        self.apply(Op::Float(FloatOp::NextAfter), &[other, toward])
                    } else {
                        other
                    }
                }
                (Op::FAbs, _) => {
                    // Aiming at the very edge of a window would round to outside it half the time.
                    let margin = self.number(if bounded_above { 0.75 } else { 1.0 }, wanted);
                    let size = self.apply(Op::Float(FloatOp::Mul), &[wanted, margin]);
                    self.apply(Op::CopySign, &[size, inner])
                }
                (Op::FNeg, _) => self.apply(op, &[wanted]),
                (Op::Float(FloatOp::Convert(_)), _) => {
                    let format = sort.format().expect("floats are converted");
                    self.apply(Op::Float(FloatOp::Convert(format)), &[wanted])
                }
                (Op::ZeroExtend(_) | Op::SignExtend(_), _) => self.apply(
                    Op::Extract {
                        low: 0,
                        width: sort.width() as u8,
                    },
                    &[wanted],
                ),
                (Op::Sub | Op::Float(FloatOp::Sub | FloatOp::Div), 1) => {
                    self.apply(op, &[other, wanted])
                }
                _ => self.apply(inverse(op), &[wanted, other]),
            };
        }
        let arms = if link.truth {
            [current, wanted]
        } else {
            [wanted, current]
        };
        self.apply(Op::Select, &[conjunct, arms[0], arms[1]])
    }
}

fn inverse(op: Op) -> Op {
    match op {
        Op::Add => Op::Sub,
        Op::Sub => Op::Add,
        Op::Float(FloatOp::Add) => Op::Float(FloatOp::Sub),
        Op::Float(FloatOp::Sub) => Op::Float(FloatOp::Add),
        Op::Float(FloatOp::Mul) => Op::Float(FloatOp::Div),
        Op::Float(FloatOp::Div) => Op::Float(FloatOp::Mul),
        _ => op,
    }
}
