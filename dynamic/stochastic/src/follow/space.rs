//! The memory of one process: its objects, and the code that has been added to it.

use super::subject::{BREAKPOINT, Subject};
use crate::binary::{Library, Object};
use crate::patch::runtime::{self, Routine};
use crate::patch::{Body, Code, JUMP_BYTES, Translation};
use crate::process::Tracee;
use crate::tuning::{ARENA_BYTES, ARENA_BYTES_PER_SITE};
use libc::{MAP_ANONYMOUS, MAP_NORESERVE, MAP_PRIVATE, PROT_EXEC, PROT_READ, PROT_WRITE};
use rustc_hash::FxHashMap;
use std::io;
use std::ops::Range;
use std::sync::Arc;

const PAGE_BYTES: u64 = 4096;
/// How far a jump or an operand that is relative to `rip` can reach.
const REACH: u64 = 1 << 31;
/// The parts of an entry in the table of dynamic symbols.
const SYMBOL_TYPE: usize = 4;
const SYMBOL_VALUE: usize = 8;
const SYMBOL_BYTES: u64 = 24;

#[derive(Clone, Default)]
pub(super) struct Space {
    pub loaded: Vec<Loaded>,
    /// Where the journal is.
    pub journal: u64,
    /// Whether the program has called `fpverify_perturb(0)` last.
    pub is_paused: bool,
    /// Memory in which the program may be making code of its own.
    pub writable_code: Vec<Range<u64>>,
    /// How many slots of the table of calls are taken.
    pub calls: u32,
}

#[derive(Clone)]
pub(super) struct Loaded {
    pub object: Arc<Object>,
    pub bias: u64,
    /// The room for added code, and where its unused part starts.
    pub arena: Range<u64>,
    free: u64,
    /// The copies of functions, by their positions, each with its address.
    pub installed: FxHashMap<usize, (u64, Arc<Translation>)>,
}

fn map(thread: Tracee, gate: u64, hint: u64, bytes: u64, access: i32) -> io::Result<u64> {
    let flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
    thread.system_call(
        gate,
        libc::SYS_mmap,
        [hint, bytes, access as u64, flags as u64, u64::MAX, 0],
    )
}

impl Space {
    /// Gives a process that has just started a program the runtime and the journal. `data` makes the
    /// runtime's data from the journal's address.
    pub fn start(
        thread: Tracee,
        journal_id: i32,
        data: impl FnOnce(u64) -> Vec<u8>,
    ) -> io::Result<Self> {
        let (entry, addresses) = (thread.registers()?.rip, runtime::ADDRESSES);
        let first_bytes = thread.read(entry, 2)?;
        thread.patch(&[(entry, &runtime::routines()[..2])])?;
        let address = map(
            thread,
            entry,
            addresses.start,
            addresses.end - addresses.start,
            PROT_READ | PROT_WRITE | PROT_EXEC,
        );
        thread.patch(&[(entry, &first_bytes)])?;
        if address? != addresses.start {
            return Err(io::Error::other(
                "the program takes the addresses below 2 MiB",
            ));
        }
        thread.write(addresses.start, runtime::routines())?;
        let journal = thread.system_call(
            Routine::SystemCall.address(),
            libc::SYS_shmat,
            [journal_id as u64, 0, 0, 0, 0, 0],
        )?;
        thread.write(runtime::DATA.into(), &data(journal))?;
        Ok(Self {
            journal,
            ..Self::default()
        })
    }

    /// The space of a child process. Another thread may have patched a function since the fork,
    /// so none is taken to be.
    pub fn forked(&self) -> Self {
        let mut child = self.clone();
        child
            .loaded
            .iter_mut()
            .for_each(|loaded| loaded.installed.clear());
        child
    }

    pub fn at(&mut self, address: u64) -> Option<&mut Loaded> {
        self.loaded
            .iter_mut()
            .find(|loaded| loaded.addresses().contains(&address))
    }

    pub fn libm(&mut self) -> Option<&mut Loaded> {
        self.loaded
            .iter_mut()
            .rfind(|loaded| matches!(loaded.object.library, Library::Maths(_)))
    }

    /// Forgets the objects that were where something else is now mapped.
    pub fn vacate(&mut self, addresses: &Range<u64>) {
        self.loaded.retain(|loaded| {
            loaded.addresses().end <= addresses.start || addresses.end <= loaded.addresses().start
        });
    }

    /// Prepares an object whose code has just been mapped, before it is relocated or run. False if
    /// there is no room near it.
    pub fn load(
        &mut self,
        thread: Tracee,
        subject: &Subject,
        object: Arc<Object>,
        bias: u64,
    ) -> io::Result<bool> {
        let mut loaded = Loaded {
            object: object.clone(),
            bias,
            arena: 0..0,
            free: 0,
            installed: FxHashMap::default(),
        };
        self.vacate(&loaded.addresses());
        let sites = object
            .functions
            .iter()
            .map(|function| function.sites.len() as u64)
            .sum::<u64>();
        let wants_room = sites > 0 || matches!(object.library, Library::Maths(_));
        if wants_room
            && !loaded.reserve(
                thread,
                (ARENA_BYTES.start + ARENA_BYTES_PER_SITE * sites).min(ARENA_BYTES.end),
            )?
        {
            return Ok(false);
        }
        match &object.library {
            Library::C(time) => loaded.redirect(
                thread,
                Vec::from_iter(time.map(|symbol| (symbol, Routine::Time.address()))),
            )?,
            Library::Maths(exports) => {
                let thunks = (u64::from(runtime::THUNKS)..)
                    .step_by(16)
                    .take(runtime::MAX_THUNKS);
                thread.write(
                    runtime::THUNKS.into(),
                    &runtime::thunks(exports.len().min(runtime::MAX_THUNKS)),
                )?;
                loaded.redirect(
                    thread,
                    exports
                        .iter()
                        .map(|export| export.symbol)
                        .zip(thunks)
                        .collect(),
                )?;
            }
            Library::Other => {
                let changes = subject.breakpoints(&object);
                thread.patch(&Vec::from_iter(
                    changes
                        .iter()
                        .map(|(address, bytes)| (bias.wrapping_add(*address), &bytes[..])),
                ))?;
            }
        }
        self.loaded.push(loaded);
        Ok(true)
    }
}

impl Loaded {
    pub fn addresses(&self) -> Range<u64> {
        self.bias.wrapping_add(self.object.addresses.start)
            ..self.bias.wrapping_add(self.object.addresses.end)
    }

    /// Maps an arena within reach of all of the object.
    fn reserve(&mut self, thread: Tracee, bytes: u64) -> io::Result<bool> {
        let (gate, own, bytes) = (
            Routine::SystemCall.address(),
            self.addresses(),
            bytes.next_multiple_of(PAGE_BYTES),
        );
        // Above a program at a fixed address is its heap, which is left as much room as can be.
        let top = if own.start < REACH {
            REACH - 16 * PAGE_BYTES
        } else {
            own.start - own.start % PAGE_BYTES
        };
        for step in 0..16 {
            let start = map(
                thread,
                gate,
                top.saturating_sub(bytes + step * (REACH / 16)),
                bytes,
                PROT_READ | PROT_EXEC,
            )?;
            if own.end.max(start + bytes) - own.start.min(start) < REACH {
                (self.arena, self.free) = (start..start + bytes, start);
                return Ok(true);
            }
            thread.system_call(gate, libc::SYS_munmap, [start, bytes, 0, 0, 0, 0])?;
        }
        Ok(false)
    }

    /// Makes dynamic symbols lead to other addresses, for whatever is bound to them from now on.
    fn redirect(&self, thread: Tracee, symbols: Vec<(u64, u64)>) -> io::Result<()> {
        let places = || symbols.iter().map(|&(symbol, _)| symbol);
        let Some((first, last)) = places().min().zip(places().max()) else {
            return Ok(());
        };
        let mut table = self.object.bytes_at(&(first..last + SYMBOL_BYTES)).to_vec();
        for &(symbol, address) in &symbols {
            let entry = &mut table[(symbol - first) as usize..];
            entry[SYMBOL_TYPE] = entry[SYMBOL_TYPE] & 0xf0 | 2;
            entry[SYMBOL_VALUE..][..8]
                .copy_from_slice(&address.wrapping_sub(self.bias).to_le_bytes());
        }
        thread.patch(&[(self.bias.wrapping_add(first), &table)])
    }

    /// Adds code, and gives its address.
    pub fn add(&mut self, thread: Tracee, subject: &Subject, code: &Code) -> io::Result<u64> {
        let address = self.free;
        self.free = (address + code.len()).next_multiple_of(64);
        if self.free > self.arena.end {
            return Err(io::Error::other(format!(
                "it uses too much of the code of {}",
                self.object.path.display()
            )));
        }
        thread.write(
            runtime::CONSTANTS.into(),
            &subject.made().templates.constant_bytes(),
        )?;
        thread.patch(&[(address, &code.placed(address, self.bias))])?;
        Ok(address)
    }

    /// Has a function jump to its copy at an address.
    ///
    /// Other threads may be running it. So each place first gets a breakpoint, then the rest of
    /// its jump, and then the first byte of that, as Linux changes its own code.
    pub fn link(
        &self,
        thread: Tracee,
        function: usize,
        body: &Body,
        copy: u64,
        translation: &Translation,
    ) -> io::Result<()> {
        let function = &self.object.functions[function];
        let offset = |address: u64| (address - function.addresses.start) as usize;
        let of_line = |&line: &usize| offset(body.lines[line].instruction.ip());
        let start = self.bias.wrapping_add(function.addresses.start);
        let mut last = self.object.bytes_at(&function.addresses).to_vec();
        let mut first = last.clone();
        let stops = function.sites.iter().map(|&site| offset(site));
        stops
            .chain(translation.jumps.iter().map(of_line))
            .for_each(|at| first[at] = BREAKPOINT);
        translation
            .traps
            .iter()
            .map(of_line)
            .for_each(|at| last[at] = BREAKPOINT);
        let mut second = first.clone();
        for line in &translation.jumps {
            let (at, end) = (of_line(line), of_line(line) + JUMP_BYTES);
            let distance =
                (copy + translation.entries[line] as u64).wrapping_sub(start + end as u64) as u32;
            second[at + 1..end].copy_from_slice(&distance.to_le_bytes());
            last[at + 1..end].copy_from_slice(&distance.to_le_bytes());
            last[at] = 0xe9;
        }
        thread.patch(&[(start, &first), (start, &second), (start, &last)])
    }
}
