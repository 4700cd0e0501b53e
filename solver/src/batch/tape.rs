//! Compiling terms to steps over as few registers as their order allows.

use super::demand::{Demand, Guard, demands};
use super::kernel::{Fallback, Kernel, Step};
use super::lanes::{Register, Size, Source};
use fpverify_cfa::{FloatOp, Id, Op, RoundingMode, Sort, Value};
use fpverify_encoder::{Node, Term, Terms};

/// The steps that compute some terms, its roots, from the variables.
#[derive(Debug, Default)]
pub(crate) struct Tape {
    pub(super) steps: Vec<Step>,
    pub(super) fallbacks: Vec<Fallback>,
    pub(super) columns: u32,
    /// The register of each variable that a root depends on.
    pub(super) inputs: Vec<Option<Register>>,
    /// For each variable, whether the roots can tell its NaNs apart, beyond quiet from signaling.
    pub(super) payloads: Vec<bool>,
    pub(super) roots: Vec<(Sort, Register)>,
    nanoseconds: f64,
}

impl Tape {
    /// A tape whose roots have exact bits, except that one NaN may stand for another.
    pub fn new(terms: &Terms, roots: &[Term]) -> Self {
        Self::compile(terms, roots, false)
    }

    pub(super) fn compile(terms: &Terms, roots: &[Term], exact_roots: bool) -> Self {
        let demands = demands(terms, roots, exact_roots);
        let mut compiler = Compiler {
            terms,
            places: vec![None; demands.len()],
            demands,
            free: Default::default(),
            tape: Self::default(),
        };
        compiler.place_inputs();
        let plan = compiler.plan();
        plan.into_iter().for_each(|planned| compiler.emit(planned));
        compiler.tape.roots = roots
            .iter()
            .map(|&root| (terms.sort(root), compiler.root(root)))
            .collect();
        compiler.tape
    }

    /// A rough time for one lane. It depends only on the terms, so choices made by it repeat.
    pub fn nanoseconds(&self) -> f64 {
        self.nanoseconds
    }

    /// The memory that one lane takes.
    pub fn bytes_per_lane(&self) -> usize {
        4 * self.columns as usize
    }
}

/// A step, before registers are chosen.
#[derive(Clone, Copy)]
struct Planned {
    term: Term,
    /// `None` for a fallback.
    kernel: Option<Kernel>,
    operands: [Option<Term>; 3],
    guard: Option<Guard>,
}

struct Compiler<'a> {
    terms: &'a Terms,
    /// Their counts of uses fall as the steps are emitted.
    demands: Vec<Demand>,
    places: Vec<Option<Register>>,
    free: [Vec<Register>; 3],
    tape: Tape,
}

impl Compiler<'_> {
    fn allocate(&mut self, sort: Sort) -> Register {
        let size = Size::of(sort);
        self.free[size as usize].pop().unwrap_or_else(|| {
            self.tape.columns += size.columns();
            Register {
                column: self.tape.columns - size.columns(),
                size,
            }
        })
    }

    fn place_inputs(&mut self) {
        for id in self.terms.variables().ids() {
            let term = self.terms.variables()[id];
            let demand = self.demands.get(term.index()).copied().unwrap_or_default();
            let register = (demand.uses > 0).then(|| self.allocate(self.terms.sort(term)));
            if register.is_some() {
                // One use more, so that the register is never given away.
                self.demands[term.index()].uses += 1;
                self.places[term.index()] = register;
            }
            self.tape.inputs.push(register);
            self.tape.payloads.push(demand.payload);
        }
    }

    fn plan(&mut self) -> Vec<Planned> {
        let mut plan = Vec::new();
        for term in self.terms.ids().take(self.demands.len()).rev() {
            let (node, demand) = (self.terms.node(term), self.demands[term.index()]);
            if demand.uses == 0 || !matches!(node, Node::Apply { .. }) {
                continue;
            }
            let mut kernel = self.kernel(term);
            let mut operands = std::array::from_fn(|at| node.operands().get(at).copied());
            if kernel == Some(Kernel::FAdd) && !demand.payload {
                let (a, b) = (node.operands()[0], node.operands()[1]);
                let is_lone_product = |&(product, _): &(Term, Term)| {
                    self.demands[product.index()].uses == 1
                        && self.kernel(product) == Some(Kernel::FMul)
                };
                if let Some((product, addend)) = [(b, a), (a, b)].into_iter().find(is_lone_product)
                {
                    self.demands[product.index()].uses = 0;
                    let factors = self.terms.node(product).operands();
                    (kernel, operands) = (
                        Some(Kernel::MulAdd),
                        [factors[0], factors[1], addend].map(Some),
                    );
                }
            }
            let guard = demand.guard.filter(|_| kernel.is_none());
            if let Some(guard) = guard {
                self.demands[guard.condition.index()].uses += 1;
            }
            plan.push(Planned {
                term,
                kernel,
                operands,
                guard,
            });
        }
        plan.reverse();
        plan
    }

    /// The loop that computes a term, if it is an operation that has one.
    fn kernel(&self, term: Term) -> Option<Kernel> {
        let node = self.terms.node(term);
        let &Node::Apply {
            op,
            mode: RoundingMode::NearestEven,
            operands,
        } = node
        else {
            return None;
        };
        let sort = |position: usize| self.terms.sort(operands[position]);
        let result = self.terms.sort(term);
        if node
            .operands()
            .iter()
            .chain([&term])
            .any(|&term| self.terms.sort(term).width() > 64)
        {
            return None;
        }
        let native = |sort| matches!(sort, Sort::F32 | Sort::F64);
        let sizes_agree = || match self.terms.value(operands[1]) {
            Some(constant) => constant.bits() <= u128::from(u32::MAX),
            None => Size::of(sort(0)) == Size::of(sort(1)),
        };
        let any_nan = !self.demands[term.index()].payload;
        Some(match op {
            Op::Add => Kernel::Add,
            Op::Sub => Kernel::Sub,
            Op::Mul => Kernel::Mul,
            Op::UDiv => Kernel::UDiv,
            Op::URem => Kernel::URem,
            Op::And | Op::FAbs => Kernel::And,
            Op::Or => Kernel::Or,
            Op::Xor | Op::Not | Op::FNeg => Kernel::Xor,
            Op::Shl if sizes_agree() => Kernel::Shl,
            Op::LShr if sizes_agree() => Kernel::LShr,
            Op::AShr if sizes_agree() => Kernel::AShr,
            Op::Eq => Kernel::Eq,
            Op::ULt => Kernel::ULt,
            Op::SLt => Kernel::SLt,
            Op::AddOverflows => Kernel::AddOverflows,
            Op::SubOverflows => Kernel::SubOverflows,
            Op::MulOverflows => Kernel::MulOverflows,
            Op::ZeroExtend(_) | Op::ToBits | Op::FromBits(_) => Kernel::Extract(0),
            Op::Extract { low, .. } => Kernel::Extract(low),
            Op::SignExtend(_) => Kernel::SignExtend,
            Op::Concat if sizes_agree() => Kernel::Concat,
            Op::Select => Kernel::Select,
            Op::CopySign if sort(0) == sort(1) => Kernel::CopySign,
            Op::Float(FloatOp::FromInt { signed: true, .. }) if native(result) => {
                Kernel::FromSigned
            }
            _ if !native(sort(0)) => return None,
            Op::FEq => Kernel::FEq,
            Op::FLt => Kernel::FLt,
            Op::FLe => Kernel::FLe,
            Op::Is(class) => Kernel::Is(class),
            Op::Float(op) => match op {
                FloatOp::Add => Kernel::FAdd,
                FloatOp::Sub => Kernel::FSub,
                FloatOp::Mul => Kernel::FMul,
                FloatOp::Div => Kernel::FDiv,
                FloatOp::Sqrt => Kernel::Sqrt,
                FloatOp::RoundToIntegral(mode) => Kernel::RoundToIntegral(mode.unwrap_or_default()),
                FloatOp::Fma if any_nan => Kernel::Fma,
                FloatOp::Min if any_nan => Kernel::Min,
                FloatOp::Max if any_nan => Kernel::Max,
                FloatOp::Convert(_) if native(result) && result != sort(0) => Kernel::Convert,
                FloatOp::ToInt {
                    signed: true,
                    width: 32 | 64,
                } => Kernel::ToSigned,
                _ => return None,
            },
            _ => return None,
        })
    }

    fn source(&self, term: Term) -> Source {
        match self.places[term.index()] {
            Some(register) => Source::Register(register),
            None => {
                Source::Immediate(self.terms.value(term).expect("it is constant").bits() as u64)
            }
        }
    }

    fn release(&mut self, terms: impl Iterator<Item = Term>) {
        for term in terms {
            self.demands[term.index()].uses -= 1;
            if let (0, Some(register)) =
                (self.demands[term.index()].uses, self.places[term.index()])
            {
                self.free[register.size as usize].push(register);
            }
        }
    }

    fn emit(
        &mut self,
        Planned {
            term,
            kernel,
            operands,
            guard,
        }: Planned,
    ) {
        use Kernel::{FAdd, FDiv, FMul, FSub, RoundToIntegral, Sqrt};
        let &Node::Apply {
            op,
            mode,
            operands: originals,
        } = self.terms.node(term)
        else {
            return;
        };
        let sort = self.terms.sort(term);
        // Missing operands repeat the first.
        let filled = operands.map(|operand| operand.or(operands[0]).unwrap_or_default());
        let mut sources = filled.map(|operand| self.source(operand));
        match op {
            Op::Not => sources[1] = Source::Immediate(sort.mask() as u64),
            Op::FAbs => sources[1] = Source::Immediate(sort.mask() as u64 >> 1),
            Op::FNeg => sources[1] = Source::Immediate(sort.mask() as u64 / 2 + 1),
            _ => {}
        }
        let kernel = kernel.unwrap_or_else(|| self.fallback(op, mode, filled, guard));
        let mends = self.demands[term.index()].payload
            && matches!(
                kernel,
                FAdd | FSub | FMul | FDiv | Sqrt | RoundToIntegral(_)
            );

        // The result may take the register of an operand, unless mending reads that again.
        let used = || {
            operands
                .into_iter()
                .flatten()
                .chain(guard.map(|guard| guard.condition))
        };
        let early = mends.then(|| self.allocate(sort));
        self.release(used());
        let target = early.unwrap_or_else(|| self.allocate(sort));
        self.places[term.index()] = Some(target);

        let width = self
            .terms
            .sort(originals[usize::from(op == Op::Select)])
            .width() as u8;
        let step = Step {
            kernel,
            width,
            result_width: sort.width() as u8,
            target,
            sources,
        };
        self.push(step);
        if mends {
            let sources = [sources[0], sources[1], Source::Register(target)];
            self.push(Step {
                kernel: Kernel::MendNan,
                sources,
                ..step
            });
        }
    }

    fn fallback(
        &mut self,
        op: Op,
        mode: RoundingMode,
        operands: [Term; 3],
        guard: Option<Guard>,
    ) -> Kernel {
        let operands = operands.map(|term| {
            self.terms
                .value(term)
                .unwrap_or(Value::new(self.terms.sort(term), 0))
        });
        let guard = guard.map_or((Source::Immediate(1), true), |guard| {
            (self.source(guard.condition), guard.truth)
        });
        self.push_fallback(Fallback {
            op,
            mode,
            operands,
            guard,
        })
    }

    fn push_fallback(&mut self, fallback: Fallback) -> Kernel {
        let in_hardware = fallback.mode == RoundingMode::NearestEven
            && matches!(
                fallback.operands[0].sort(),
                Sort::F32 | Sort::F64 | Sort::Int(_)
            );
        self.tape.nanoseconds += match fallback.op {
            Op::Float(FloatOp::Libm(_)) if in_hardware => 5.0,
            Op::Float(FloatOp::Libm(_)) => 200.0,
            Op::Float(_) | Op::Raises(..) if !in_hardware => 60.0,
            _ => 10.0,
        };
        self.tape.fallbacks.push(fallback);
        Kernel::Fallback(self.tape.fallbacks.len() as u32 - 1)
    }

    fn push(&mut self, step: Step) {
        let per_column = match step.kernel {
            Kernel::UDiv | Kernel::URem | Kernel::ToSigned | Kernel::MulOverflows => 1.0,
            Kernel::FDiv | Kernel::Sqrt => 0.1,
            _ => 0.04,
        };
        self.tape.nanoseconds += per_column * f64::from(step.width.div_ceil(32));
        self.tape.steps.push(step);
    }

    /// The register of a root. A constant gets one, and a step that fills it.
    fn root(&mut self, term: Term) -> Register {
        let Some(constant) = self.terms.value(term) else {
            return self.places[term.index()].expect("a root keeps its register");
        };
        let (target, width) = (
            self.allocate(constant.sort()),
            constant.sort().width() as u8,
        );
        let kernel = self.push_fallback(Fallback {
            op: Op::Select,
            mode: RoundingMode::NearestEven,
            operands: [true.into(), constant, constant],
            guard: (Source::Immediate(1), true),
        });
        self.push(Step {
            kernel,
            width,
            result_width: width,
            target,
            sources: [Source::Immediate(0); 3],
        });
        target
    }
}
