//! From control-flow automata to machine code, through Cranelift.

mod body;
mod call;
mod emitter;
mod float;
mod inline;
mod integer;
mod lanes;
mod memory;
mod nearby;
mod perturb;
mod registers;

use crate::image::calls_setjmp;
use crate::{Error, Image, OperationId, abi};
use cranelift_codegen::ir::{AbiParam, Function, Signature, types};
use cranelift_codegen::isa::CallConv;
use cranelift_codegen::settings::{self, Configurable};
use cranelift_codegen::{CodegenError, Context};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::{FuncId, Module, ModuleReloc, default_libcall_names};
use emitter::{Emitter, machine_type};
use fpverify_cfa::{FunctionId, Id, Sort};
use fpverify_interpreter::in_parallel;
use fpverify_interpreter::stochastic::Rounding;
use rustc_hash::{FxHashMap, FxHashSet};

/// How many functions for each thread are written before they are compiled.
const BATCH: usize = 32;

/// What a compilation does to a program's arithmetic.
#[derive(Clone, Debug)]
pub struct Variant {
    /// How perturbed operations round.
    pub rounding: Rounding,
    /// The operations to perturb, or none if each run brings its [`Switches`](crate::Switches).
    pub perturbed: Option<FxHashSet<OperationId>>,
    /// Whether to count operations and note [`Event`](crate::Event)s.
    pub watches: bool,
    /// Whether to follow [`Timeline::Stacks`](crate::Timeline::Stacks).
    pub follows_calls: bool,
}

impl Variant {
    /// The program as a C compiler would make it, and watched.
    pub fn reference() -> Self {
        Self {
            rounding: Rounding::NEAREST,
            perturbed: Some(FxHashSet::default()),
            watches: true,
            follows_calls: false,
        }
    }
}

/// The machine code of one [`Variant`]. It and its services stay until the process ends.
pub struct Code<'i> {
    pub(crate) image: &'i Image<'i>,
    /// Whether it needs the processor to round upward.
    pub(crate) rounds_upward: bool,
    /// By function: the code that calls it on a frame.
    pub(crate) adapters: Vec<u64>,
    pub(crate) imports: Vec<String>,
    /// By operation: the one whose counter stands for it.
    pub(crate) counters: Vec<OperationId>,
    _bodies: Vec<u64>,
}

/// What the functions of one compilation share.
struct Unit<'i> {
    image: &'i Image<'i>,
    variant: &'i Variant,
    module: JITModule,
    functions: FxHashMap<FunctionId, FuncId>,
    /// By function: its address, for calls through pointers. Code refers to this vector's heap.
    bodies: Vec<u64>,
    counters: Vec<OperationId>,
    /// The functions that are written and not yet compiled.
    written: Vec<(FunctionId, FuncId, Function)>,
    jobs: usize,
    rounds_upward: bool,
    /// Whether the program touches the rounding mode or the exception flags.
    uses_environment: bool,
    reads_errno: bool,
}

impl<'i> Code<'i> {
    /// Compiles every function that the image can reach, on up to `jobs` threads.
    pub fn new(image: &'i Image<'i>, variant: &Variant, jobs: usize) -> Result<Self, Error> {
        let program = image.program;
        let defined = image.catalog.functions.iter();
        let defined: Vec<_> = defined
            .filter_map(|&id| Some((id, program.functions[id].body.as_ref()?)))
            .collect();
        let uses_environment = image.undefined().any(is_environment_function);
        // The optimizer would move operations past a change of mode, and values past `setjmp`.
        let optimizes =
            !uses_environment && !defined.iter().any(|(_, body)| calls_setjmp(program, body));
        let mut unit = Unit {
            image,
            variant,
            module: module(optimizes)?,
            functions: FxHashMap::default(),
            bodies: vec![0; program.functions.len()],
            counters: image.catalog.operations.ids().collect(),
            written: Vec::new(),
            jobs,
            rounds_upward: variant.rounding.picks_neighbour(),
            uses_environment,
            reads_errno: image.undefined().any(|name| name == "__errno_location"),
        };
        for &(id, _) in &defined {
            let declared = unit.declare(id, &unit.signature_of(id))?;
            unit.functions.insert(id, declared);
        }
        let mut adapters = Vec::new();
        for &(id, body) in &defined {
            let (own, signature) = (unit.functions[&id], unit.signature_of(id));
            unit.define(id, own, signature, |emitter| {
                let parameters = emitter.parameters.clone();
                body::translate(emitter, id, body, &parameters, body::Exit::Return);
            })?;
            if image.catalog.escaping.contains(&id) {
                let signature = signature_on(&[types::I64], None);
                let adapter = unit.declare(id, &signature)?;
                unit.define(id, adapter, signature, |emitter| emitter.adapt(id))?;
                adapters.push((id, adapter));
            }
        }
        unit.compile_written()?;
        let finished = unit.module.finalize_definitions();
        finished.map_err(|error| unit.failure(image.entry, error))?;

        let mut table = vec![0; program.functions.len()];
        for (id, adapter) in adapters {
            let address = |function| unit.module.get_finalized_function(function) as u64;
            table[id.index()] = address(adapter);
            unit.bodies[id.index()] = address(unit.functions[&id]);
        }
        Ok(Self {
            image,
            rounds_upward: unit.rounds_upward,
            adapters: table,
            imports: image.imports(),
            counters: unit.counters,
            _bodies: unit.bodies,
        })
    }
}

fn is_environment_function(name: &str) -> bool {
    name.starts_with("fe")
        && ["round", "env", "except", "mode"]
            .iter()
            .any(|part| name.contains(part))
}

fn module(optimizes: bool) -> Result<JITModule, Error> {
    let failure = |why: String| Error::Generate("this processor".into(), why);
    let mut flags = settings::builder();
    for (name, value) in [
        ("opt_level", if optimizes { "speed" } else { "none" }),
        ("enable_pinned_reg", "true"),
        ("enable_llvm_abi_extensions", "true"),
        ("enable_probestack", "true"),
        ("probestack_strategy", "inline"),
        ("unwind_info", "false"),
        (
            "enable_verifier",
            if cfg!(debug_assertions) {
                "true"
            } else {
                "false"
            },
        ),
    ] {
        flags.set(name, value).expect("Cranelift has this setting");
    }
    let isa = cranelift_native::builder().map_err(|why| failure(why.into()))?;
    let isa = isa.finish(settings::Flags::new(flags));
    let isa = isa.map_err(|why| failure(why.to_string()))?;
    let builder = JITBuilder::with_isa(isa, default_libcall_names());
    Ok(JITModule::new(builder))
}

fn signature_on(parameters: &[types::Type], result: Option<types::Type>) -> Signature {
    Signature {
        params: parameters.iter().copied().map(AbiParam::new).collect(),
        returns: result.into_iter().map(AbiParam::new).collect(),
        call_conv: CallConv::SystemV,
    }
}

impl Unit<'_> {
    fn result_sort(&self, id: FunctionId) -> Option<Sort> {
        let program = self.image.program;
        let signature = abi::signature(&program.types, program.functions[id].signature);
        program.types.sort(signature.result)
    }

    /// How compiled code calls a function of the program: with the automaton's own parameters.
    fn signature_of(&self, id: FunctionId) -> Signature {
        let body = self.image.program.functions[id].body.iter();
        let sorts = body.flat_map(|body| body.parameters.iter().map(|&p| body.registers[p].sort));
        let parameters: Vec<_> = sorts.map(machine_type).collect();
        signature_on(&parameters, self.result_sort(id).map(machine_type))
    }

    fn failure(&self, id: FunctionId, error: impl std::fmt::Debug) -> Error {
        let name = self.image.program.functions[id].name.clone();
        Error::Generate(name, format!("{error:?}"))
    }

    fn declare(&mut self, id: FunctionId, signature: &Signature) -> Result<FuncId, Error> {
        let declared = self.module.declare_anonymous_function(signature);
        declared.map_err(|error| self.failure(id, error))
    }

    fn define(
        &mut self,
        id: FunctionId,
        function: FuncId,
        signature: Signature,
        emit: impl FnOnce(&mut Emitter),
    ) -> Result<(), Error> {
        let mut code = Function::new();
        code.signature = signature;
        let mut scratch = FunctionBuilderContext::new();
        let target = self.module.target_config();
        let builder = FunctionBuilder::new(&mut code, &mut scratch);
        let mut emitter = Emitter::new(builder, self);
        emit(&mut emitter);
        emitter.builder.seal_all_blocks();
        emitter.builder.finalize(target);
        self.written.push((id, function, code));
        match self.written.len() < BATCH * self.jobs {
            true => Ok(()),
            false => self.compile_written(),
        }
    }

    fn compile_written(&mut self) -> Result<(), Error> {
        let (written, isa) = (std::mem::take(&mut self.written), self.module.isa());
        let compiled = in_parallel(written.len(), self.jobs, |position| {
            let (_, function, code) = &written[position];
            let mut context = Context::for_function(code.clone());
            let compiled = context.compile(isa, &mut Default::default());
            let buffer = compiled.map_err(|error| error.inner)?.buffer.clone();
            let relocate = |place| ModuleReloc::from_mach_reloc(place, &context.func, *function);
            let relocations: Vec<_> = buffer.relocs().iter().map(relocate).collect();
            Ok::<_, CodegenError>((buffer, relocations))
        });
        for (&(id, function, _), compiled) in written.iter().zip(compiled) {
            let (buffer, relocations) = compiled.map_err(|error| self.failure(id, error))?;
            let (alignment, bytes) = (buffer.alignment.into(), buffer.data());
            let defined =
                self.module
                    .define_function_bytes(function, alignment, bytes, &relocations);
            defined.map_err(|error| self.failure(id, error))?;
        }
        Ok(())
    }
}
