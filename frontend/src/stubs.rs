//! Which functions become stubs: those that are named, and those with no body that have a range
//! or that `--stub-undefined` covers.

use crate::library;
use fpverify_cfa::pass::{self, Entry, EntryError, InputSpec};
use fpverify_cfa::{Operand, Program};

/// The names of the stubs that have been made.
pub(crate) struct Stubs(pub Vec<String>);

impl Stubs {
    pub fn of_functions(
        program: &mut Program,
        named: &[String],
        spec: &mut InputSpec,
    ) -> Result<Self, EntryError> {
        let mut missing: Vec<_> = program
            .functions
            .entries()
            .filter(|(_, function)| {
                function.body.is_none()
                    && is_implied(spec, &function.name)
                    && library::declaration(&function.name).is_none()
            })
            .collect();
        if spec.stubs_undefined {
            let used = pass::in_use(program);
            missing.retain(|&(id, _)| used.contains(&Operand::Function(id)));
        }
        let implied: Vec<_> = missing
            .iter()
            .map(|(_, function)| function.name.clone())
            .collect();
        let mut made = Vec::new();
        for name in named.iter().chain(&implied) {
            if !made.contains(name) && pass::stub(program, name, spec)? {
                made.push(name.clone());
            }
        }
        Ok(Self(made))
    }

    /// Does the same for the input pointers to functions, and refuses what has applied to nothing.
    pub fn add_callbacks(
        &mut self,
        program: &mut Program,
        entry: &Entry,
        named: &[String],
        spec: &mut InputSpec,
    ) -> Result<(), EntryError> {
        for &id in &entry.callbacks {
            let name = program.functions[id].name.clone();
            if named.contains(&name) || is_implied(spec, &name) {
                pass::stub_callback(program, id, &name, spec)?;
                self.0.push(name);
            }
        }
        match named.iter().find(|name| !self.0.contains(name)) {
            Some(name) => Err(EntryError::NothingToStub(name.clone())),
            None => spec.check_stubs_have_ranges(),
        }
    }
}

fn is_implied(spec: &InputSpec, name: &str) -> bool {
    spec.stubs_undefined
        || spec
            .ranges
            .iter()
            .any(|range| range.path.function() == Some(name))
}
