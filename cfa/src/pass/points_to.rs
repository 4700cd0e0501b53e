//! Which pointers may lead to the same objects.
//!
//! This is Steensgaard's analysis ("Points-to analysis in almost linear time", POPL 1996). Objects
//! fall into classes, each pointer points into one class, and so do all the pointers that lie in
//! the objects of a class. An assignment joins two classes. Members and calling contexts are not
//! told apart, and a pointer that is copied as a number with no cast is not followed.

use crate::{Action, Body, Call, FunctionId, Id, IdVec, Operand, PointerOp, Program, Sort};
use crate::{Transfer, define_id};
use petgraph::unionfind::UnionFind;
use rustc_hash::{FxHashMap, FxHashSet};

define_id!(
    /// A set of objects that pointers do not tell apart.
    pub(super) Class
);

/// The class of every pointer that has been a number. Those of the globals follow it.
const FORGED: usize = 0;

pub(super) struct PointsTo {
    classes: UnionFind<usize>,
    /// For each class, by its representative, where the pointers that lie in it point.
    contents: FxHashMap<usize, usize>,
    /// Where each function's classes start: that of its result, then its registers' and slots'.
    starts: IdVec<FunctionId, (usize, usize)>,
    /// The functions whose address is used for more than a call.
    address_taken: Vec<FunctionId>,
}

impl PointsTo {
    /// Analyses these functions, which are all that can run.
    pub fn new(program: &Program, functions: &[FunctionId]) -> Self {
        let mut count = 1 + program.globals.len();
        let starts = program.functions.iter().map(|function| {
            let body = function.body.as_ref();
            let start = count;
            let slots = start + 1 + body.map_or(0, |body| body.registers.len());
            count = slots + body.map_or(0, |body| body.slots.len());
            (start, slots)
        });
        let starts = starts.collect();
        let mut analysis = Self {
            classes: UnionFind::new(count),
            contents: FxHashMap::default(),
            starts,
            address_taken: address_taken(program, functions),
        };
        for (id, global) in program.globals.entries() {
            for initializer in global.initializers.iter().flatten() {
                if let Operand::Global(target) = initializer.value {
                    let content = analysis.content(1 + id.index());
                    analysis.join(content, 1 + target.index());
                }
            }
        }
        for (id, body) in program.bodies_of(functions) {
            analysis.add(program, id, body);
        }
        analysis
    }

    /// One more than the greatest class.
    pub fn class_count(&self) -> usize {
        self.classes.len()
    }

    /// The class that an operand of a function points into. None for what leads to no object.
    pub fn class(&self, function: FunctionId, pointer: Operand) -> Option<Class> {
        let member = self.member(function, pointer)?;
        Some(Class::new(self.classes.find(member)))
    }

    /// The class that the pointers in a class's objects point into, if they hold any.
    pub fn behind(&self, class: Class) -> Option<Class> {
        let content = *self.contents.get(&class.index())?;
        Some(Class::new(self.classes.find(content)))
    }

    /// The defined functions that a call may enter.
    pub fn callees<'p>(&self, program: &'p Program, call: &Call) -> Vec<(FunctionId, &'p Body)> {
        let candidates = match &call.callee {
            Operand::Function(callee) => std::slice::from_ref(callee),
            _ => &self.address_taken,
        };
        let fits = |(_, body): &(_, &Body)| body.parameters.len() <= call.arguments.len();
        program.bodies_of(candidates).filter(fits).collect()
    }

    /// Records that two pointers may lead to one object for a reason that the code does not show.
    pub fn alias(&mut self, [a, b]: [(FunctionId, Operand); 2]) {
        if let Some((a, b)) = self.member(a.0, a.1).zip(self.member(b.0, b.1)) {
            self.join(a, b);
        }
    }

    fn member(&self, function: FunctionId, pointer: Operand) -> Option<usize> {
        match pointer {
            Operand::Global(id) => Some(1 + id.index()),
            Operand::Register(id) => Some(self.starts[function].0 + 1 + id.index()),
            Operand::Slot(id) => Some(self.starts[function].1 + id.index()),
            _ => None,
        }
    }

    fn content(&mut self, member: usize) -> usize {
        let class = self.classes.find_mut(member);
        *(self.contents.entry(class)).or_insert_with(|| self.classes.new_set())
    }

    fn join(&mut self, a: usize, b: usize) {
        let mut next = Some((a, b));
        while let Some((a, b)) = next {
            let roots = [a, b].map(|member| self.classes.find_mut(member));
            let [first, second] = roots.map(|root| self.contents.remove(&root));
            self.classes.union(a, b);
            if let Some(content) = first.or(second) {
                self.contents.insert(self.classes.find_mut(a), content);
            }
            next = first.zip(second);
        }
    }

    fn add(&mut self, program: &Program, id: FunctionId, body: &Body) {
        let pointer = |this: &Self, operand: Operand| {
            (this.member(id, operand)).filter(|_| body.sort(&operand) == Sort::Pointer)
        };
        let content = |this: &mut Self, address| Some(this.content(this.member(id, address)?));
        let mut pairs = Vec::new();
        for action in body.actions() {
            let dest = action
                .dest()
                .and_then(|dest| pointer(self, Operand::Register(dest)));
            match action {
                Action::Assign { value, .. } => pairs.push((dest, pointer(self, *value))),
                Action::Pointer { op, operands, .. } => pairs.push(match op {
                    PointerOp::FromInt => (dest, Some(FORGED)),
                    PointerOp::ToInt => (pointer(self, operands[0]), Some(FORGED)),
                    _ => (dest, pointer(self, operands[0])),
                }),
                Action::Load { from, .. } if dest.is_some() => {
                    pairs.push((dest, content(self, from.address)));
                }
                Action::Store { to, value } if pointer(self, *value).is_some() => {
                    pairs.push((pointer(self, *value), content(self, to.address)));
                }
                Action::Copy { to, from, .. } => {
                    pairs.push((content(self, *to), content(self, *from)));
                }
                Action::Call(call) => {
                    let callees = self.callees(program, call);
                    if callees.is_empty() {
                        // A function that is not given may return an argument, as `strchr` does.
                        pairs.extend(call.arguments.iter().map(|&own| (dest, pointer(self, own))));
                    }
                    for (callee, code) in callees {
                        pairs.push((dest, Some(self.starts[callee].0)));
                        for (&parameter, &argument) in code.parameters.iter().zip(&call.arguments) {
                            let parameter = self.member(callee, Operand::Register(parameter));
                            pairs.push((parameter, pointer(self, argument)));
                        }
                    }
                }
                _ => {}
            }
        }
        for block in body.blocks.iter() {
            if let Transfer::Return(Some(result)) = block.terminator.transfer {
                pairs.push((pointer(self, result), Some(self.starts[id].0)));
            }
        }
        for (a, b) in pairs.into_iter().filter_map(|(a, b)| a.zip(b)) {
            self.join(a, b);
        }
    }
}

pub(super) fn address_taken(program: &Program, functions: &[FunctionId]) -> Vec<FunctionId> {
    let mut taken = FxHashSet::default();
    let mut note = |operand: &Operand| taken.extend(operand.function());
    for (_, body) in program.bodies_of(functions) {
        body.last_operands().for_each(&mut note);
        for action in body.actions() {
            match action {
                Action::Call(call) => call.arguments.iter().for_each(&mut note),
                _ => action.for_each_operand(&mut note),
            }
        }
    }
    program.initializers().for_each(|it| note(&it.value));
    (functions.iter().copied())
        .filter(|id| taken.contains(id))
        .collect()
}
