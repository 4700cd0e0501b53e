//! Takes a compiled program to the one that the engines see. This is the one place that orders
//! the passes.

use crate::library::{
    EXCEPTIONS_GLOBAL, check_output, library_state, link_models, output_may_write,
};
use crate::stubs::Stubs;
use fpverify_cfa::pass::{self, Entry, EntryError, Fusion, InputSpec, Instrumentation};
use fpverify_cfa::{Check, Global, GlobalId, Id, Program};

/// What a program is prepared for.
#[derive(Clone, Debug, Default)]
pub struct Preparation {
    /// The function to start in with inputs for parameters, instead of `main`.
    pub function: Option<String>,
    /// The ranges and lengths of those inputs.
    pub inputs: InputSpec,
    /// The functions that only return any value, and write any through their arguments.
    pub stubs: Vec<String>,
    /// Which products are fused into sums, if not those that the build allows.
    pub fusion: Option<Fusion>,
    /// Whether `main` is run on [tests](crate::Test).
    pub is_tested: bool,
    /// What to check, and in which arithmetic.
    pub instrumentation: Instrumentation,
}

/// An instrumented program with its entry.
#[derive(Clone, Debug)]
pub struct Prepared {
    /// The program.
    pub program: Program,
    /// Where a run starts.
    pub entry: Entry,
    /// The globals that no file defines.
    pub undefined: Vec<GlobalId>,
    /// The functions that became stubs.
    pub stubs: Vec<String>,
    /// How many of the checks that were asked for the passes have proved, and so left out.
    pub settled: usize,
}

/// Links the library's models into a program, instruments it, and gives it an entry.
pub fn prepare(mut program: Program, wanted: &Preparation) -> Result<Prepared, EntryError> {
    let properties = wanted.instrumentation.properties;
    if wanted.is_tested {
        crate::library::tested::add_hooks(&mut program)?;
    }
    let mut inputs = wanted.inputs.clone();
    pass::size_external_arrays(&mut program, &mut inputs);
    let mut stubs = Stubs::of_functions(&mut program, &wanted.stubs, &mut inputs)?;
    if properties.covers(Check::Bounds) || output_may_write(&program) {
        check_output(&mut program);
    }
    let is_defined = |global: &Global| global.initializers.is_some();
    let users: Vec<_> = program.globals.iter().map(is_defined).collect();
    link_models(&mut program);
    let globals = || program.globals.ids();
    let undefined = globals()
        .filter(|&id| program.globals[id].initializers.is_none())
        .collect();
    let exceptions = globals().find(|&id| program.globals[id].variable.name == EXCEPTIONS_GLOBAL);

    let initialized = pass::simplify(&mut program);
    pass::map_registers(&mut program, &mut inputs)?;
    let nans = pass::TargetNans::of(&program);
    if let Some(fusion) = wanted.fusion {
        pass::contract(&mut program, fusion);
    }
    pass::end_lifetimes(&mut program);
    let settings = Instrumentation {
        exceptions,
        ..wanted.instrumentation
    };
    let mut settled = pass::instrument(&mut program, settings);
    if let Some(nans) = nans {
        nans.apply(
            &mut program,
            properties.covers(Check::Nan) && !settings.past_failures,
        );
    }
    if properties.covers(Check::Uninitialized) {
        settled += initialized;
    }

    let is_library = |id: &GlobalId| users.get(id.index()) != Some(&true);
    inputs
        .not_inputs
        .extend(program.globals.ids().filter(is_library));
    inputs.library_state = library_state(&program);
    let entry = match &wanted.function {
        Some(name) => pass::start_in_function(&mut program, name, &inputs)?,
        None => pass::start_in_main(&mut program, &inputs)?,
    };
    stubs.add_callbacks(&mut program, &entry, &wanted.stubs, &mut inputs)?;
    if properties.covers(Check::Termination) {
        pass::watch_loops(&mut program, entry.function, properties);
    }
    pass::check_accesses(&mut program, entry.function, properties);
    debug_assert_eq!(program.validate(), Ok(()));
    Ok(Prepared {
        program,
        entry,
        undefined,
        stubs: stubs.0,
        settled,
    })
}
