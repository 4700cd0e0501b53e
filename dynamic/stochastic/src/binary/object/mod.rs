//! An ELF file, with the functions in it that compute with floats.

mod scan;

use super::layout::{Layout, Segment};
use super::libm::{Export, Target, soft_float};
use super::role::{Role, role};
use super::unwind::{Frames, Registers};
use fpverify_cfa::{FloatOp, Format};
use iced_x86::{Decoder, DecoderOptions, Instruction};
use memmap2::Mmap;
use object::read::elf::{ElfFile64, ElfSymbol64, FileHeader, ProgramHeader};
use object::{LittleEndian, Object as _, ObjectSection, ObjectSymbol, SymbolKind, elf};
use rustc_hash::FxHashMap;
use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

type Elf<'d> = ElfFile64<'d, LittleEndian>;

/// Addresses here are the file's own. A process adds a bias to them.
pub(crate) struct Object {
    /// Its position among the objects of an experiment.
    pub number: usize,
    pub path: PathBuf,
    pub library: Library,
    pub entry: u64,
    /// All that it takes in memory.
    pub addresses: Range<u64>,
    pub segments: Vec<Segment>,
    /// Those that have an instruction with a role, in order.
    pub functions: Vec<Function>,
    pub has_marks: bool,
    /// Why some of its arithmetic may have been missed.
    pub gap: Option<&'static str>,
    /// Where code jumps from one function into another, in order.
    far_targets: Vec<u64>,
    soft_floats: FxHashMap<u64, (FloatOp, Format)>,
    frames: Frames,
    bytes: Mmap,
}

/// The parts of the GNU C library, whose own instructions are left alone.
pub(crate) enum Library {
    /// libc or the dynamic loader, with the address of its symbol `time`.
    C(Option<u64>),
    Maths(Vec<Export>),
    Other,
}

pub(crate) struct Function {
    pub addresses: Range<u64>,
    /// The addresses of its instructions that have a role, in order.
    pub sites: Vec<u64>,
}

/// The objects that runs have loaded, each read once.
#[derive(Default)]
pub(crate) struct Objects(Mutex<FxHashMap<[u64; 4], Option<Arc<Object>>>>);

impl Objects {
    /// The object behind a link in `/proc`. None if that is no x86-64 ELF file.
    pub fn read(&self, link: &Path) -> io::Result<Option<Arc<Object>>> {
        let (file, path) = (File::open(link)?, std::fs::read_link(link)?);
        let about = file.metadata()?;
        let identity = [
            about.dev(),
            about.ino(),
            about.mtime() as u64,
            about.mtime_nsec() as u64,
        ];
        let mut known = self.0.lock().expect("no panic holds the lock");
        let number = known.len();
        if let Some(object) = known.get(&identity) {
            return Ok(object.clone());
        }
        // SAFETY: a file that changes while it is mapped spoils the program that runs from it too.
        let bytes = unsafe { Mmap::map(&file) }.ok();
        let is_elf = |bytes: &Mmap| elf::FileHeader64::<LittleEndian>::parse(&bytes[..]).is_ok();
        // The loader reads less of a file than this does, so it may run one that is damaged.
        let damaged = |why| io::Error::other(format!("{} is damaged: {why}", path.display()));
        let object = match bytes.filter(is_elf) {
            Some(bytes) => Object::new(number, path.clone(), bytes)
                .map_err(damaged)?
                .map(Arc::new),
            None => None,
        };
        known.insert(identity, object.clone());
        Ok(object)
    }

    pub fn all(&self) -> Vec<Arc<Object>> {
        let known = self.0.lock().expect("no panic holds the lock");
        known.values().flatten().cloned().collect()
    }
}

fn library(name: &str, file: &Elf) -> Library {
    let is = |stem: &str| {
        [".so", "-2."]
            .iter()
            .any(|rest| name.starts_with(&format!("{stem}{rest}")))
    };
    let table = file
        .section_by_name(".dynsym")
        .map_or(0, |own| own.address());
    let place = |own: &ElfSymbol64<LittleEndian>| {
        table + (own.index().0 * size_of::<elf::Sym64<LittleEndian>>()) as u64
    };
    let functions = || {
        file.dynamic_symbols()
            .filter(|own| own.kind() == SymbolKind::Text && !own.is_undefined())
    };
    if is("libc") || is("ld") || is("ld-linux-x86-64") {
        return Library::C(
            functions()
                .find(|own| own.name() == Ok("time"))
                .as_ref()
                .map(place),
        );
    } else if !is("libm") || table == 0 {
        return Library::Other;
    }
    let target = |own: &ElfSymbol64<LittleEndian>| Target {
        address: own.address(),
        is_resolver: own.elf_symbol().st_type() == elf::STT_GNU_IFUNC,
    };
    let by_name: FxHashMap<_, _> = functions()
        .filter_map(|own| Some((own.name().ok()?, target(&own))))
        .collect();
    let export = |own| {
        Export::new(
            ObjectSymbol::name(&own).ok()?,
            place(&own),
            target(&own),
            |name| by_name.get(name).copied(),
        )
    };
    Library::Maths(functions().filter_map(export).collect())
}

impl Object {
    fn new(number: usize, path: PathBuf, bytes: Mmap) -> object::Result<Option<Self>> {
        let file = Elf::parse(&bytes[..])?;
        let headers = file.elf_program_headers().iter();
        let loaded = headers
            .clone()
            .filter(|own| own.p_type(LittleEndian) == elf::PT_LOAD);
        let start = loaded.clone().map(|own| own.p_vaddr(LittleEndian)).min();
        let end = loaded
            .clone()
            .map(|own| {
                own.p_vaddr(LittleEndian)
                    .saturating_add(own.p_memsz(LittleEndian))
            })
            .max();
        let (Some(start), Some(end), Some(name), object::Architecture::X86_64) =
            (start, end, path.file_name(), file.architecture())
        else {
            return Ok(None);
        };
        let segments = loaded.map(|own| {
            let (start, flags) = (own.p_vaddr(LittleEndian), own.p_flags(LittleEndian));
            Segment {
                addresses: start..start.saturating_add(own.p_filesz(LittleEndian)),
                offset: own.p_offset(LittleEndian),
                is_code: flags.contains(elf::PF_X),
                is_writable: flags.contains(elf::PF_W),
            }
        });
        let symbols = || {
            file.symbols()
                .chain(file.dynamic_symbols())
                .filter(|own| own.kind() == SymbolKind::Text && own.size() > 0)
        };
        let frames = Frames::new(&file);
        let mut known: Vec<_> = frames.functions().collect();
        known.extend(symbols().map(|own| own.address()..own.address().saturating_add(own.size())));
        let segments = Vec::from_iter(segments);
        let (header, table) = (file.elf_header(), file.elf_program_headers());
        let own_headers = [
            (0, size_of_val(header) as u64),
            (header.e_phoff(LittleEndian), size_of_val(table) as u64),
        ];
        let layout = Layout::new(&file, &segments, &own_headers);
        let loader = headers
            .clone()
            .find_map(|own| own.interpreter(LittleEndian, &bytes[..]).ok()?);
        let gap = match loader {
            _ if file.sections().next().is_none() => Some("it has no table of sections"),
            Some(name) if String::from_utf8_lossy(name).contains("musl") => {
                Some("it uses musl's C library")
            }
            _ => None,
        };
        let mut object = Self {
            number,
            library: library(&name.to_string_lossy(), &file),
            path,
            entry: file.entry(),
            addresses: start..end,
            segments,
            functions: Vec::new(),
            has_marks: false,
            gap,
            far_targets: Vec::new(),
            soft_floats: symbols()
                .filter_map(|own| Some((own.address(), soft_float(own.name().ok()?)?)))
                .collect(),
            frames,
            bytes,
        };
        if let Library::Other = object.library {
            object.scan_all(&layout, known);
        }
        Ok(Some(object))
    }

    /// The file's bytes at some addresses, or none if it has not all of them.
    pub fn bytes_at(&self, addresses: &Range<u64>) -> &[u8] {
        let bytes = self.segment_of(addresses.start).and_then(|segment| {
            let start = segment
                .offset
                .checked_add(addresses.start - segment.addresses.start)?
                as usize;
            self.bytes
                .get(start..)?
                .get(..addresses.end.checked_sub(addresses.start)? as usize)
        });
        bytes.unwrap_or_default()
    }

    fn segment_of(&self, address: u64) -> Option<&Segment> {
        self.segments
            .iter()
            .find(|own| own.addresses.contains(&address))
    }

    pub fn decoder(&self, addresses: &Range<u64>) -> Decoder<'_> {
        Decoder::with_ip(
            64,
            self.bytes_at(addresses),
            addresses.start,
            DecoderOptions::NONE,
        )
    }

    /// The role of one of a function's [sites](Function::sites).
    pub fn role_of(&self, instruction: &Instruction) -> Option<Role> {
        match self.soft_floats.get(&instruction.ip()) {
            Some(&(op, from)) => Some(Role::SoftFloat { op, from }),
            None => role(instruction),
        }
    }

    /// The position in [`Self::functions`] of the one around an address.
    pub fn function_at(&self, address: u64) -> Option<usize> {
        let position = self
            .functions
            .partition_point(|own| own.addresses.end <= address);
        self.functions
            .get(position)?
            .addresses
            .contains(&address)
            .then_some(position)
    }

    /// Where the function around an address starts, whether it computes with floats or not.
    pub fn start_of_function(&self, address: u64) -> Option<u64> {
        self.frames.start_of(address)
    }

    pub fn is_far_target(&self, address: u64) -> bool {
        self.far_targets.binary_search(&address).is_ok()
    }

    /// The registers of the caller, and where its return address is stored.
    pub fn unwind(
        &self,
        address: u64,
        registers: Registers,
        read: impl Fn(u64) -> Option<u64>,
    ) -> Option<(Registers, u64)> {
        self.frames.unwind(&self.bytes, address, registers, read)
    }
}
