//! Compiling terms to steps over as few registers as their order allows.

use super::choice::{add_constants, arithmetic, choose};
use super::demand::{Demand, Guard, demands};
use super::kernel::{Fallback, Instruction, Kernel};
use super::lanes::{Register, Size, Source};
use crate::tuning::simd::COMPILING;
use fpverify_cfa::work::charge;
use fpverify_cfa::{FloatOp, Id, Op, RoundingMode, Sort, Value};
use fpverify_encoder::{Node, Term, Terms};

/// The steps that compute some terms, its roots, from the variables.
#[derive(Debug, Default)]
pub(crate) struct Tape {
    pub(super) steps: Vec<Instruction>,
    pub(super) fallbacks: Vec<Fallback>,
    pub(super) columns: u32,
    /// The register of each variable that a root depends on.
    pub(super) inputs: Vec<Option<Register>>,
    /// For each variable, whether the roots can tell its NaNs apart, beyond quiet from signaling.
    pub(super) payloads: Vec<bool>,
    pub(super) roots: Vec<(Sort, Register)>,
    nanoseconds: f64,
    /// How many steps the processor is slow at when their operands are subnormal.
    pub(super) products: u64,
}

impl Tape {
    /// A tape whose roots have exact bits, except that one NaN may stand for another.
    pub fn new(terms: &Terms, roots: &[Term]) -> Self {
        Self::compile(terms, roots, false)
    }

    pub(super) fn compile(terms: &Terms, roots: &[Term], exact_roots: bool) -> Self {
        charge(COMPILING * terms.ids().len() as u64);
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

    fn kernel(&self, term: Term) -> Option<Kernel> {
        choose(self.terms, term, self.demands[term.index()].payload)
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
        let operand_sort = self.terms.sort(originals[usize::from(op == Op::Select)]);
        if kernel.is_some() {
            add_constants(op, operand_sort, &mut sources);
        }
        let width = operand_sort.width() as u8;
        if let (Some(Kernel::Raised(_)), Op::Raises(op, _)) = (kernel, op)
            && let Some(kernel) = arithmetic(op)
        {
            // The very next step reads this register, so it is free again at once.
            let target = self.allocate(operand_sort);
            self.push(Instruction {
                kernel,
                width,
                result_width: width,
                target,
                sources,
            });
            self.free[target.size as usize].push(target);
            sources[2] = Source::Register(target);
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

        let step = Instruction {
            kernel,
            width,
            result_width: sort.width() as u8,
            target,
            sources,
        };
        self.push(step);
        if mends {
            let sources = [sources[0], sources[1], Source::Register(target)];
            self.push(Instruction {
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
        let in_hardware = mode == RoundingMode::NearestEven
            && matches!(operands[0].sort(), Sort::F32 | Sort::F64 | Sort::Int(_));
        self.tape.nanoseconds += match op {
            Op::Float(FloatOp::Libm(_)) if in_hardware => 12.0,
            Op::Float(FloatOp::Libm(_)) => 450.0,
            Op::Float(_) | Op::Raises(..) if !in_hardware => 140.0,
            _ => 23.0,
        };
        self.tape.fallbacks.push(Fallback {
            op,
            mode,
            operands,
            guard,
        });
        Kernel::Fallback(self.tape.fallbacks.len() as u32 - 1)
    }

    fn push(&mut self, step: Instruction) {
        let per_column = match step.kernel {
            Kernel::UDiv | Kernel::URem | Kernel::SDiv | Kernel::SRem => 4.5,
            Kernel::ToSigned | Kernel::MulOverflows => 2.3,
            Kernel::FDiv | Kernel::Sqrt => 0.25,
            _ => 0.09,
        };
        self.tape.nanoseconds += per_column * f64::from(step.width.div_ceil(32));
        let is_product = matches!(
            step.kernel,
            Kernel::FMul | Kernel::MulAdd | Kernel::FDiv | Kernel::Sqrt
        );
        self.tape.products += u64::from(is_product);
        self.tape.steps.push(step);
    }

    /// The register of a root. A constant gets one, and a step that fills it.
    fn root(&mut self, term: Term) -> Register {
        if let Some(register) = self.places[term.index()] {
            return register;
        }
        let constant = self
            .terms
            .value(term)
            .expect("other roots keep their registers");
        let (target, width) = (
            self.allocate(constant.sort()),
            constant.sort().width() as u8,
        );
        let kernel = match target.size {
            Size::Bits32 | Size::Bits64 => Kernel::Extract(0),
            Size::Bits128 => {
                let operands = [self.terms.truth(true), term, term];
                self.fallback(Op::Select, RoundingMode::NearestEven, operands, None)
            }
        };
        let sources = [self.source(term); 3];
        self.push(Instruction {
            kernel,
            width,
            result_width: width,
            target,
            sources,
        });
        *self.places[term.index()].insert(target)
    }
}
