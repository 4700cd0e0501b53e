//! The addresses of a program's objects, functions and imports.
//!
//! Libraries are loaded only in the child process, since loading one runs its code.

use crate::journal::Journal;
use crate::mapping::Mapping;
use crate::{Catalog, Error, gates, runtime};
use fpverify_cfa::{
    Action, Architecture, Body, FunctionId, GlobalId, Id, IdVec, Initializer, Operand, Program,
    pass,
};
use std::ffi::{CStr, CString, c_void};
use std::sync::Mutex;
use std::time::SystemTime;

/// A program that is laid out in this process's memory, ready to be compiled.
pub struct Image<'p> {
    pub(crate) program: &'p Program,
    pub(crate) entry: FunctionId,
    /// What can be perturbed or observed.
    pub catalog: Catalog,
    libraries: Vec<CString>,
    data: Mapping,
    offsets: IdVec<GlobalId, u64>,
    pub(crate) stubs: Mapping,
    /// The names that code has asked for; the address of each goes to its word of `import_table`.
    imports: Mutex<Vec<String>>,
    import_table: Mapping,
    /// A byte for each operation, which switched code reads.
    pub(crate) switches: Mapping,
    /// Where each run's journal appears.
    pub(crate) journal: Journal,
    /// When every run is told that it started.
    pub(crate) made: SystemTime,
}

/// More than the functions of libm and libc that code calls on its own account.
const IMPLICIT_IMPORTS: usize = 256;

/// Whether a function can be returned to a second time, when registers would be stale.
pub(crate) fn calls_setjmp(program: &Program, body: &Body) -> bool {
    body.actions().any(|action| match action {
        Action::Call(call) => {
            matches!(call.callee, Operand::Function(id) if returns_twice(&program.functions[id].name))
        }
        _ => false,
    })
}

pub(crate) fn returns_twice(name: &str) -> bool {
    matches!(name, "setjmp" | "_setjmp" | "sigsetjmp" | "__sigsetjmp")
}

/// Moves variables to registers, in the functions where that is right.
pub fn simplify(program: &mut Program) {
    let keeps = |&id: &FunctionId| {
        let body = program.functions[id].body.as_ref();
        body.is_some_and(|body| calls_setjmp(program, body))
    };
    let kept: Vec<_> = program.functions.ids().filter(keeps).collect();
    let take = |id: FunctionId| (id, program.functions[id].body.take());
    let bodies: Vec<_> = kept.into_iter().map(take).collect();
    pass::simplify(program);
    for (id, body) in bodies {
        program.functions[id].body = body;
    }
}

impl<'p> Image<'p> {
    /// Lays out what can be reached from `entry`, linked with the C library and its mathematics.
    pub fn new(program: &'p Program, entry: FunctionId) -> Result<Self, Error> {
        if program.target().architecture != Architecture::X86_64 {
            return Err(Error::Target);
        }
        let libraries = vec![c"libm.so.6".into(), c"libc.so.6".into()];
        let catalog = Catalog::new(program, entry);
        let mut offsets: IdVec<GlobalId, u64> = vec![0; program.globals.len()].into();
        let mut end = 0u64;
        for &id in &catalog.globals {
            let global = &program.globals[id];
            let align = global.align.max(if global.size >= 16 { 16 } else { 1 });
            offsets[id] = end.checked_next_multiple_of(align).unwrap_or(u64::MAX);
            end = offsets[id].saturating_add(global.size);
        }
        let names = program.functions.len() + program.globals.len() + IMPLICIT_IMPORTS;
        Ok(Self {
            program,
            entry,
            libraries,
            data: Mapping::private(end)?,
            offsets,
            stubs: Mapping::executable(&gates::stubs(program.functions.len()))?,
            imports: Mutex::default(),
            import_table: Mapping::private(8 * names as u64)?,
            switches: Mapping::private(catalog.operations.len() as u64)?,
            journal: Journal::new(&catalog)?,
            made: SystemTime::now(),
            catalog,
        })
    }

    /// The functions and objects that the program uses and does not define.
    pub fn undefined(&self) -> impl Iterator<Item = &'p str> {
        let functions = self.catalog.functions.iter().map(|&f| Operand::Function(f));
        let globals = self.catalog.globals.iter().map(|&g| Operand::Global(g));
        functions
            .chain(globals)
            .filter_map(|address| self.locate(address).err())
    }

    /// Links with one more shared object, which is searched first.
    pub fn link(&mut self, library: CString) {
        self.libraries.insert(0, library);
    }

    /// The address of a static object or function, or else the name to import it by.
    pub(crate) fn locate(&self, address: Operand) -> Result<u64, &'p str> {
        match address {
            Operand::Global(id) => match &self.program.globals[id] {
                global if global.initializers.is_none() => Err(&global.variable.name),
                _ => Ok(self.data.address() + self.offsets[id]),
            },
            Operand::Function(id) => match &self.program.functions[id] {
                function if function.body.is_none() => Err(&function.name),
                _ => Ok(self.stubs.address() + gates::STUB_BYTES * id.index() as u64),
            },
            _ => Ok(0),
        }
    }

    /// The address of the word that will hold the address of an import.
    pub(crate) fn import(&self, name: &str) -> u64 {
        let mut imports = self.imports.lock().expect("no panic holds the lock");
        let position = imports.iter().position(|known| known == name);
        let position = position.unwrap_or_else(|| {
            imports.push(name.into());
            imports.len() - 1
        });
        self.import_table.address() + 8 * position as u64
    }

    pub(crate) fn imports(&self) -> Vec<String> {
        self.imports
            .lock()
            .expect("no panic holds the lock")
            .clone()
    }

    /// In a child process: loads the libraries, binds `imports` and initializes the objects.
    pub(crate) fn load(&self, imports: &[String]) -> Result<(), String> {
        let handles = self.libraries.iter().map(|library| open(library));
        let handles: Vec<_> = handles.collect::<Result<_, _>>()?;
        let resolve = |name: &str| {
            let symbol = CString::new(name).unwrap_or_default();
            // SAFETY: the handle is open, and the name is a C string.
            let find = |&handle| unsafe { libc::dlsym(handle, symbol.as_ptr()) } as u64;
            runtime::provided(name)
                .or_else(|| handles.iter().map(find).find(|&address| address != 0))
                .ok_or_else(|| format!("`{name}` is defined by no file and no library; give its file, or its library with -l"))
        };
        for (name, offset) in imports.iter().zip((0..).step_by(8)) {
            // SAFETY: the table has a word for every name that can be imported.
            unsafe { self.import_table.at::<u64>(offset).write(resolve(name)?) };
        }
        for &id in &self.catalog.globals {
            for initializer in self.program.globals[id].initializers.iter().flatten() {
                let (bits, width) = match initializer.value {
                    Operand::Constant(value) => (value.bits(), value.sort().width()),
                    address => {
                        let base = self.locate(address).or_else(resolve)?;
                        (base.wrapping_add_signed(initializer.addend).into(), 64)
                    }
                };
                self.initialize(id, initializer, bits, width);
            }
        }
        Ok(())
    }

    fn initialize(&self, global: GlobalId, initializer: &Initializer, bits: u128, width: u32) {
        let shift = (initializer.bit_offset % 8) as u32;
        let first = self.offsets[global] + initializer.bit_offset / 8;
        for index in 0..(shift + width).div_ceil(8) {
            let byte = match index {
                0 => bits << shift,
                _ => bits >> (8 * index - shift),
            };
            // SAFETY: an initializer lies within its object, and nothing else runs yet.
            unsafe { *self.data.at::<u8>(first + u64::from(index)) |= byte as u8 };
        }
    }
}

fn open(library: &CStr) -> Result<*mut c_void, String> {
    // SAFETY: the name is a C string, and so is the message after a failure.
    unsafe {
        let handle = libc::dlopen(library.as_ptr(), libc::RTLD_NOW | libc::RTLD_GLOBAL);
        if handle.is_null() {
            return Err(CStr::from_ptr(libc::dlerror()).to_string_lossy().into());
        }
        Ok(handle)
    }
}
