//! Runs the analyses, and then rewrites each function.

use super::calls::{self, LibraryCall, asks_if_constant};
use super::code::{Additions, Code};
use super::constants::{Candidates, Constants, equalities};
use super::environment::Environment;
use super::graph::{Graph, Nodes};
use super::literals::Literals;
use super::products::{Reach, Survey};
use super::signs::zero_sign_shows;
use super::sums::{Fusing, Site};
use crate::pass::blocks::{free_entry, is_reentered};
use crate::pass::emit::Emitter;
use crate::{
    Action, BlockId, Body, Compiler, FloatOp, Format, FunctionId, IdVec, LibmFunction, Op, Operand,
    Program, Transfer,
};
use rustc_hash::FxHashMap;

/// Adds the compiler's choices to the `functions` that can run. Returns what was added to those
/// that it changed.
pub(in crate::pass) fn cover(
    program: &mut Program,
    functions: Vec<FunctionId>,
    environment: Environment,
) -> FxHashMap<FunctionId, Additions> {
    let target = program.target();
    let only_exact = environment.is_heeded(target);
    if !functions.iter().any(|&id| has_choices(program, id)) && !environment.is_used() {
        return FxHashMap::default();
    }
    let folds = target.build.compiler == Compiler::Gcc && target.build.builtins && !only_exact;
    let find = |function: &mut crate::Function| match &mut function.body {
        Some(body) => Literals::new(body, folds && !function.is_model),
        None => Literals::default(),
    };
    let literals: IdVec<FunctionId, _> = program.functions.iter_mut().map(find).collect();
    environment.disturb(program, &functions, &literals);
    if !functions.iter().any(|&id| has_choices(program, id)) {
        return FxHashMap::default();
    }

    let graph = Graph::new(program, functions);
    let candidates = Candidates::new(program, &graph);
    let survey = Survey {
        program,
        graph: &graph,
        literals: &literals,
        constants: &candidates.nodes,
    };
    let products = survey.products();
    let mut asked = products.asked.clone();
    asked.extend(
        graph
            .operations
            .iter()
            .flat_map(|own| calls::asked(target, own, &candidates.nodes)),
    );
    for (id, _, action) in graph.actions(program) {
        asked.extend(question(program, action).map(|number| graph.operand(id, number)));
    }
    let has_extrema = graph
        .operations
        .iter()
        .any(|own| matches!(own.op, Op::Float(FloatOp::Min | FloatOp::Max)));
    let mut rewriter = Rewriter {
        graph: &graph,
        only_exact,
        zero_sign_shows: if has_extrema {
            zero_sign_shows(program, &graph)
        } else {
            graph.no_nodes()
        },
        constants: Constants::new(program, &graph, candidates, asked),
        fusing: Fusing::new(program, &graph, products),
    };
    let mut additions = FxHashMap::default();
    for &id in &graph.functions {
        // The old body stays in the program meanwhile, as a recursive call has to find it.
        if let Some(mut body) = program.functions[id].body.clone() {
            additions.insert(id, rewriter.function(program, id, &mut body));
            program.functions[id].body = Some(body);
        }
    }
    additions
}

/// Whether a function has an operation at which there can be a choice.
fn has_choices(program: &Program, id: FunctionId) -> bool {
    let function = &program.functions[id];
    let fuses = [Format::BINARY32, Format::BINARY64]
        .iter()
        .any(|&format| Reach::of(program.target(), function, format) != Reach::None);
    asks_if_constant(function)
        || function.actions().any(|action| match action {
            Action::Compute {
                op: Op::Float(op), ..
            } => match op {
                FloatOp::Add | FloatOp::Sub => fuses,
                _ => matches!(
                    op,
                    FloatOp::Libm(_) | FloatOp::Min | FloatOp::Max | FloatOp::Fma
                ),
            },
            _ => false,
        })
}

/// The number of which a model asks, with this action, whether it is constant.
fn question(program: &Program, action: &Action) -> Option<Operand> {
    match action {
        Action::Call(call) if let Operand::Function(callee) = call.callee => {
            asks_if_constant(&program.functions[callee]).then(|| call.arguments[0])
        }
        _ => None,
    }
}

struct Rewriter<'g> {
    graph: &'g Graph,
    only_exact: bool,
    zero_sign_shows: Nodes,
    constants: Constants<'g>,
    fusing: Fusing<'g>,
}

impl Rewriter<'_> {
    fn function(&mut self, program: &Program, id: FunctionId, body: &mut Body) -> Additions {
        let mut additions = Additions::new(body);
        let entry = body.entry();
        if is_reentered(body) {
            free_entry(body);
        }
        let (learnt, is_in_loop) = (
            FxHashMap::from_iter(equalities(body)),
            blocks_in_loops(body),
        );
        for block in body.blocks.ids() {
            let terminator = body.blocks[block].terminator.clone();
            let instructions = std::mem::take(&mut body.blocks[block].instructions);
            let out = Emitter {
                registers: &mut body.registers,
                instructions: Vec::with_capacity(instructions.len()),
                span: instructions
                    .first()
                    .map_or(terminator.span, |first| first.span),
            };
            let mut out = Code::new(out, program.target(), &mut additions);
            if block == entry {
                self.fusing.enter(&mut out, body.inlining);
                self.fusing.shadows.enter(&mut out, id, &body.parameters);
                self.constants.shadows.enter(&mut out, id, &body.parameters);
            }
            if let Some(&register) = learnt.get(&block) {
                self.constants.learn(&mut out, register);
            }
            for instruction in instructions {
                out.span = instruction.span;
                self.action(
                    &mut out,
                    program,
                    (id, is_in_loop[block]),
                    instruction.action,
                );
            }
            if let Transfer::Return(result) = terminator.transfer {
                out.span = terminator.span;
                if let Some(result) = result {
                    self.fusing.shadows.before_return(&mut out, result);
                    self.constants.shadows.before_return(&mut out, result);
                }
                self.fusing.leave(&mut out);
            }
            let mut pieces = out.into_blocks(body.blocks.len(), terminator).into_iter();
            body.blocks[block] = pieces.next().expect("the old block has a successor");
            pieces.for_each(|piece| _ = body.blocks.push(piece));
        }
        additions
    }

    fn action(
        &mut self,
        out: &mut Code,
        program: &Program,
        place: (FunctionId, bool),
        action: Action,
    ) {
        let mut callees = Vec::new();
        if let Action::Call(call) = &action {
            if let Some((number, dest)) = question(program, &action).zip(call.dest) {
                let is_known = self.constants.is_known(out, &[number]);
                let value = out.compute(Op::ZeroExtend(32), &[is_known]);
                out.assign(dest, value);
                return self.constants.shadows.set(out, dest, None);
            }
            let found = self.graph.points_to.callees(program, call);
            callees.extend(found.into_iter().map(|(id, _)| id));
            self.fusing
                .shadows
                .before_call(out, &call.arguments, &callees);
            self.constants
                .shadows
                .before_call(out, &call.arguments, &callees);
        }
        match &action {
            Action::Compute {
                dest, op, operands, ..
            } if let Some(format) = out.registers[*dest].sort.format() => {
                let site = Site {
                    function: place.0,
                    reach: Reach::of(out.target, &program.functions[place.0], format),
                    op: *op,
                    call: LibraryCall {
                        dest: *dest,
                        format,
                        operands,
                    },
                };
                self.fusing
                    .compute(out, &mut self.constants, &site, action.clone());
                self.library_call(out, &site, program.functions[place.0].is_model);
                self.fusing.after(out, &mut self.constants, &site);
            }
            _ => {
                out.push(action.clone());
                let fact = self.fusing.shadows.after(out, &action, &callees);
                if let Some(dest) = action.dest() {
                    self.fusing.shadows.set(out, dest, fact);
                }
            }
        }
        self.constants.after(out, place, &action, &callees);
    }

    fn library_call(&mut self, out: &mut Code, site: &Site, is_model: bool) {
        let call = &site.call;
        match site.op {
            Op::Float(FloatOp::Libm(function)) => {
                if function == LibmFunction::Pow {
                    call.rewrite_power(out, &mut self.constants);
                }
                // The complex functions have their own way to be folded, and alone use this format.
                if !(is_model && call.format == Format::BINARY128) {
                    call.fold(out, &mut self.constants, function, self.only_exact);
                }
            }
            Op::Float(FloatOp::Min | FloatOp::Max) => {
                let node = self.graph.register(site.function, call.dest);
                call.choose_extremum(out, self.zero_sign_shows[node]);
            }
            Op::Float(FloatOp::Fma) => call.unfuse(out),
            _ => {}
        }
    }
}

fn blocks_in_loops(body: &Body) -> IdVec<BlockId, bool> {
    let graph = body.graph();
    let mut is_in_loop: IdVec<BlockId, bool> = vec![false; body.blocks.len()].into();
    for component in petgraph::algo::kosaraju_scc(&graph) {
        if component.len() > 1 || graph.contains_edge(component[0], component[0]) {
            component
                .iter()
                .for_each(|&node| is_in_loop[graph[node]] = true);
        }
    }
    is_in_loop
}
