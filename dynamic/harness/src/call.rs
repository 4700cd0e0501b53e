//! The part of a harness that runs first: it fills the inputs in memory and, for `--function`,
//! makes the call. It writes bits at offsets, and so needs none of the program's types.

use crate::clauses;
use crate::failure::Failure;
use crate::spelling::{bits, label, remark, spelling};
use fpverify_cfa::pass::{Content, Length, Object};
use fpverify_cfa::{CType, ClauseKind, GlobalId, Id, Program, TypeId};
use fpverify_interpreter::InputRead;
use std::collections::{HashMap, HashSet};

struct Writer<'a> {
    failure: &'a Failure<'a>,
    /// The first input of each name.
    inputs: HashMap<&'a str, &'a InputRead>,
    /// Where each input is stored: the object, the offset and the width, in bits.
    places: HashMap<String, Vec<(String, u64, u32)>>,
    declarations: String,
    statements: Vec<String>,
}

/// The declarations and the function that start the run. `setup` runs just before the program.
pub(super) fn start(failure: &Failure, setup: Vec<String>) -> String {
    let Failure { program, run, .. } = failure;
    // A volatile object is filled once, with what is first read from it.
    let inputs = run.inputs.iter().rev();
    let inputs = inputs
        .clone()
        .chain(inputs.filter(|input| failure.is_volatile(input)));
    let inputs = inputs.map(|input| (&*input.name, input)).collect();
    let mut writer = Writer {
        failure,
        inputs,
        places: HashMap::new(),
        declarations: String::new(),
        statements: Vec::new(),
    };
    writer.objects();
    writer.library();
    let call = failure
        .preparation
        .function
        .is_some()
        .then(|| writer.call());
    let Writer {
        mut declarations,
        mut statements,
        ..
    } = writer;
    statements.extend(setup);
    statements.extend(
        call.into_iter()
            .flat_map(|calls| calls.into_iter().chain(["fpverify_exit(0);".into()])),
    );
    if program
        .functions_named("main")
        .all(|id| program.functions[id].body.is_none())
    {
        declarations += "\nint main(void) { return 0; }\n";
    }
    let body: String = statements
        .iter()
        .map(|statement| format!("  {statement}\n"))
        .collect();
    format!(
        "{declarations}\n__attribute__((constructor)) static void fpverify_start(void) {{\n{body}}}\n"
    )
}

impl Writer<'_> {
    /// Declares a global as bytes, or defines it if no file does. Returns its name here.
    fn global(&mut self, id: GlobalId) -> String {
        let global = &self.failure.program.globals[id];
        let name = format!("fpverify_global_{}", id.index());
        let storage = match self.failure.undefined.contains(&id) {
            true => "__attribute__((aligned(64)))",
            false => "extern",
        };
        self.declarations += &format!(
            "\n{storage} unsigned char {name}[{}] {};\n",
            global.size,
            label(&global.variable.name)
        );
        name
    }

    fn store(&mut self, object: &str, bit_offset: u64, width: u32, content: &Content) {
        if let Content::Input(name) = content {
            self.places
                .entry(name.clone())
                .or_default()
                .push((object.into(), bit_offset, width));
        }
        let (value, note) = match content {
            Content::Input(name) => match self.inputs.get(&**name) {
                Some(input) => (bits(input.value), remark(self.failure, input)),
                None => return,
            },
            Content::Address(target) => (
                format!("(__UINTPTR_TYPE__)object_{target}, 0"),
                String::new(),
            ),
            Content::Callback(id) if self.failure.program.functions[*id].body.is_some() => (
                format!("(__UINTPTR_TYPE__)fpverify_input_{}, 0", id.index()),
                String::new(),
            ),
            Content::Opaque | Content::Callback(_) => (
                format!("{}, 0", 16 * (1 + self.statements.len())),
                String::new(),
            ),
        };
        let statement = format!("fpverify_store({object}, {bit_offset}, {width}, {value}); {note}");
        self.statements.push(statement.trim_end().into());
    }

    /// Makes and fills the objects that hold inputs.
    fn objects(&mut self) {
        let (program, entry) = (self.failure.program, self.failure.entry);
        let mut sizes = Vec::new();
        for (number, object) in entry.objects.iter().enumerate() {
            let (address, size) = match object {
                Object::Global(id) => (self.global(*id), program.globals[*id].size),
                Object::Fresh {
                    element_size,
                    factors,
                    skew,
                } => {
                    let value = |factor: &Length| match factor {
                        Length::Fixed(count) => *count,
                        Length::Parameter(name) => self
                            .inputs
                            .get(&**name)
                            .map_or(0, |input| input.value.bits() as u64),
                    };
                    let size = factors
                        .iter()
                        .map(value)
                        .fold(*element_size, u64::saturating_mul);
                    let address = match skew.as_deref().and_then(|name| self.inputs.get(name)) {
                        Some(skew) => format!("fpverify_place({size}, {})", skew.value.bits()),
                        None => format!("__builtin_calloc({size}, 1)"),
                    };
                    (address, size)
                }
            };
            self.statements
                .push(format!("void *object_{number} = {address};"));
            sizes.push(size);
        }
        for write in entry
            .writes
            .iter()
            .filter(|write| write.bit_offset < 8 * sizes[write.object])
        {
            let keeps = write
                .unless
                .as_deref()
                .and_then(|name| self.inputs.get(name));
            if keeps.is_some_and(|input| input.value.is_true()) {
                continue;
            }
            self.store(
                &format!("object_{}", write.object),
                write.bit_offset,
                write.width,
                &write.content,
            );
        }
    }

    /// Sets what earlier calls have left in the C library.
    fn library(&mut self) {
        let entry = self.failure.entry.function;
        let setters = [
            ("errno", "*fpverify_errno() = "),
            ("signgam", "fpverify_signgam = "),
            ("FE_ALL_EXCEPT", "fpverify_feraiseexcept"),
        ];
        for (name, setter) in setters {
            if let Some(input) = self
                .inputs
                .get(name)
                .filter(|input| input.function == entry)
            {
                self.statements
                    .push(format!("{setter}({});", input.value.signed()));
            }
        }
    }

    /// Builds the arguments, and returns the statements that make the calls.
    fn call(&mut self) -> Vec<String> {
        let (program, entry) = (self.failure.program, self.failure.entry);
        let function = &program.functions[entry.callee];
        let CType::Function(signature) = &program.types[function.signature] else {
            return Vec::new();
        };
        let declared = function
            .body
            .iter()
            .flat_map(|body| &body.declared_parameters);
        let (mut types, mut arguments) = (Vec::new(), Vec::new());
        for (number, (parameter, content)) in declared.zip(&entry.arguments).enumerate() {
            let ty = self.type_name(parameter.ty, &format!("parameter_{number}"));
            arguments.push(match (spelling(program, parameter.ty), content) {
                (None, Content::Address(object)) => format!("*({ty} *)object_{object}"),
                _ => {
                    self.statements.push(format!("{ty} argument_{number};"));
                    let width = 8 * match ty.as_str() {
                        "void *" => u32::from(program.types.target.pointer_width() / 8),
                        _ => program.types.size(parameter.ty) as u32,
                    };
                    self.store(&format!("&argument_{number}"), 0, width, content);
                    format!("argument_{number}")
                }
            });
            types.push(ty);
        }
        let (types, arguments) = (types.join(", "), arguments.join(", "));
        let inputs = &self.failure.preparation.inputs;
        let (result, name) = match inputs.clauses.is_empty() {
            true => (self.type_name(signature.result, "result"), &*function.name),
            false => ("void".into(), clauses::CALL),
        };
        self.declarations += &format!(
            "\nextern {result} fpverify_function({types}) {};\n",
            label(name)
        );
        let mut init = None;
        if inputs.has(ClauseKind::Init) {
            self.declarations += &format!(
                "extern void fpverify_first({types}) {};\n",
                label(clauses::INIT)
            );
            init = Some(format!("fpverify_first({arguments});"));
        }
        init.into_iter()
            .chain(self.sequence(&format!("fpverify_function({arguments});")))
            .collect()
    }

    /// The calls up to the one that fails, each after its inputs. Those that are alike share a loop.
    fn sequence(&self, call: &str) -> Vec<String> {
        let Failure { run, entry, .. } = self.failure;
        let is_stored = |input: &&InputRead| {
            input.function == entry.function || self.failure.is_volatile(input)
        };
        let stored: Vec<_> = run.inputs.iter().filter(is_stored).collect();
        let (mut statements, mut rounds, mut done) =
            (Vec::new(), Vec::<(u64, Vec<String>)>::new(), 0);
        let mut add = |times: u64, stores: Vec<String>| match rounds.last_mut() {
            Some((count, last)) if *last == stores => *count += times,
            _ => rounds.extend((times > 0).then_some((times, stores))),
        };
        for inputs in stored.chunk_by(|a, b| a.call == b.call) {
            let (number, mut seen) = (inputs[0].call, HashSet::new());
            // Before the first call, an input is read again if the init has overwritten it.
            let is_due = |input: &&&InputRead| match number {
                0 => !seen.insert(input.name.clone()) && input.function == entry.function,
                _ => seen.insert(input.name.clone()),
            };
            let stores = inputs.iter().filter(is_due).flat_map(|input| {
                let places = self.places.get(&*input.name).into_iter().flatten();
                places.map(|(object, offset, width)| {
                    format!(
                        "fpverify_store({object}, {offset}, {width}, {}); {}",
                        bits(input.value),
                        remark(self.failure, input)
                    )
                })
            });
            if number == 0 {
                statements.extend(stores);
            } else {
                add(number - 1 - done, Vec::new());
                add(1, stores.collect());
                done = number;
            }
        }
        add(run.call.max(1) - done, Vec::new());
        for (times, stores) in rounds {
            let round = stores.into_iter().chain([call.into()]);
            if times == 1 {
                statements.extend(round);
            } else {
                statements.push(format!(
                    "for (unsigned long long left = {times}; left; left--) {{"
                ));
                statements.extend(
                    round
                        .map(|statement| format!("  {statement}"))
                        .chain(["}".into()]),
                );
            }
        }
        statements
    }

    /// A type that is passed as `ty` is. For a record, a new one with its scalars in their places.
    fn type_name(&mut self, ty: TypeId, tag: &str) -> String {
        let program = self.failure.program;
        match program.types[ty] {
            CType::Complex(part) => {
                format!("_Complex {}", spelling(program, part).unwrap_or_default())
            }
            CType::Record { size, align, .. } => {
                let members = register_members(program, ty, size);
                self.declarations += &format!(
                    "\nstruct __attribute__((aligned({align}))) fpverify_{tag} {{ {members}}};\n"
                );
                format!("struct fpverify_{tag}")
            }
            _ => spelling(program, ty).unwrap_or_default().into(),
        }
    }
}

/// Members that make the calling convention treat a record as it treats `ty`: what matters is
/// only, in one of at most 16 bytes, which words hold nothing but floats.
fn register_members(program: &Program, ty: TypeId, size: u64) -> String {
    if size > 16 {
        return format!("char bytes[{size}]; ");
    }
    let mut has_integer = [false; 2];
    let mut pending = vec![(ty, 0)];
    while let Some((ty, offset)) = pending.pop() {
        match &program.types[ty] {
            CType::Record { fields, .. } => pending.extend(
                fields
                    .iter()
                    .map(|field| (field.ty, offset + field.bit_offset / 8)),
            ),
            CType::Array { element, .. } | CType::Complex(element) => {
                let step = program.types.size(*element).max(1) as usize;
                pending.extend(
                    (0..program.types.size(ty))
                        .step_by(step)
                        .map(|at| (*element, offset + at)),
                );
            }
            CType::Float { name, .. } if program.types.size(ty) > 8 => {
                return format!("{name} whole; ");
            }
            CType::Float { .. } => {}
            _ => {
                let words = offset / 8..(offset + program.types.size(ty)).div_ceil(8).min(2);
                words.for_each(|word| has_integer[word as usize] = true);
            }
        }
    }
    let member = |(word, has_integer): (u64, bool)| match (
        size.saturating_sub(8 * word).min(8),
        has_integer,
    ) {
        (0, _) => String::new(),
        (bytes, true) => format!("char word_{word}[{bytes}]; "),
        (bytes, false) => format!("float word_{word}[{}]; ", bytes.div_ceil(4)),
    };
    (0..).zip(has_integer).map(member).collect()
}
