//! The registers of a pass, and the loop over their lanes. All raw memory access is here.

use fpverify_cfa::Sort;
use std::ops::Range;

/// Lanes are processed this many at a time.
const CHUNK: usize = 16;

/// The size of a lane. A value is zero-extended to fill it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Size {
    Bits32,
    Bits64,
    Bits128,
}

impl Size {
    pub fn of(sort: Sort) -> Self {
        match sort.width() {
            ..=32 => Self::Bits32,
            33..=64 => Self::Bits64,
            _ => Self::Bits128,
        }
    }

    /// The number of columns that a register takes. A column has 32 bits for each lane.
    pub fn columns(self) -> u32 {
        1 << self as u32
    }
}

/// Some adjacent columns, which hold the lanes of one value side by side.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Register {
    pub column: u32,
    pub size: Size,
}

/// Where a step finds an operand.
#[derive(Clone, Copy, Debug)]
pub(super) enum Source {
    Register(Register),
    Immediate(u64),
}

/// What a lane can be read as.
///
/// # Safety
/// The type is plain data, of which every bit pattern is valid, aligned to at most 16 bytes.
pub(super) unsafe trait Lane: Copy {
    fn from_immediate(bits: u64) -> Self;
}

macro_rules! lanes {
    ($($lane:ty => $read:expr,)*) => {$(
        // SAFETY: a primitive number.
        unsafe impl Lane for $lane {
            #[inline(always)]
            fn from_immediate(bits: u64) -> Self {
                $read(bits)
            }
        }
    )*};
}

lanes! {
    u32 => |bits| bits as u32,
    u64 => |bits| bits,
    u128 => u128::from,
    f32 => |bits| f32::from_bits(bits as u32),
    f64 => f64::from_bits,
}

/// One chunk of one column, on a cache line of its own.
#[derive(Clone, Copy, Default)]
#[repr(C, align(64))]
struct Line([u32; CHUNK]);

#[derive(Clone)]
pub(super) struct Registers {
    lines: Vec<Line>,
    chunks: usize,
}

impl Registers {
    pub fn new(columns: u32, lanes: usize) -> Self {
        let chunks = lanes.div_ceil(CHUNK);
        Self {
            lines: vec![Line::default(); columns as usize * chunks],
            chunks,
        }
    }

    pub fn lanes(&self) -> usize {
        self.chunks * CHUNK
    }

    #[inline(always)]
    fn lines_of<T: Lane>(&self, register: Register) -> Range<usize> {
        debug_assert_eq!(size_of::<T>(), 4 * register.size.columns() as usize);
        let start = register.column as usize * self.chunks;
        start..start + size_of::<T>() / 4 * self.chunks
    }

    #[inline(always)]
    pub fn column<T: Lane>(&self, register: Register) -> &[T] {
        let lines = &self.lines[self.lines_of::<T>(register)];
        // SAFETY: the lines are exactly as long as the lanes, aligned, and any bits are valid.
        unsafe { std::slice::from_raw_parts(lines.as_ptr().cast(), self.lanes()) }
    }

    #[inline(always)]
    fn column_mut<T: Lane>(&mut self, register: Register) -> &mut [T] {
        let (lanes, lines) = (self.lanes(), self.lines_of::<T>(register));
        // SAFETY: as in `column`.
        unsafe { std::slice::from_raw_parts_mut(self.lines[lines].as_mut_ptr().cast(), lanes) }
    }

    #[inline(always)]
    pub fn get(&self, register: Register, lane: usize) -> u128 {
        match register.size {
            Size::Bits32 => self.column::<u32>(register)[lane].into(),
            Size::Bits64 => self.column::<u64>(register)[lane].into(),
            Size::Bits128 => self.column(register)[lane],
        }
    }

    #[inline(always)]
    pub fn set(&mut self, register: Register, lane: usize, bits: u128) {
        match register.size {
            Size::Bits32 => self.column_mut(register)[lane] = bits as u32,
            Size::Bits64 => self.column_mut(register)[lane] = bits as u64,
            Size::Bits128 => self.column_mut(register)[lane] = bits,
        }
    }

    /// Writes `first`, `first + stride` and so on.
    #[inline(always)]
    pub fn fill(&mut self, register: Register, lanes: Range<usize>, first: u128, stride: u8) {
        macro_rules! count_up {
            ($lane:ty) => {{
                let mut next = first as $lane;
                for lane in &mut self.column_mut::<$lane>(register)[lanes] {
                    *lane = next;
                    next = next.wrapping_add(stride.into());
                }
            }};
        }
        match register.size {
            Size::Bits32 => count_up!(u32),
            Size::Bits64 => count_up!(u64),
            Size::Bits128 => count_up!(u128),
        }
    }

    /// The first `count` lanes, to compute in.
    pub fn frame(&mut self, count: usize) -> Frame<'_> {
        assert!(count <= self.lanes());
        Frame {
            registers: self,
            count,
        }
    }
}

/// The lanes that one run computes.
pub(super) struct Frame<'a> {
    pub registers: &'a mut Registers,
    pub count: usize,
}

impl Frame<'_> {
    #[inline(always)]
    pub fn get(&self, source: Source, lane: usize) -> u128 {
        match source {
            Source::Register(register) => self.registers.get(register, lane),
            Source::Immediate(bits) => bits.into(),
        }
    }

    /// The first chunk of a register, checked to lie within `base`, the start of all lines.
    #[inline(always)]
    fn first_chunk<T: Lane>(&self, base: *mut Line, register: Register) -> *mut [T; CHUNK] {
        let lines = self.registers.lines_of::<T>(register);
        assert!(lines.end <= self.registers.lines.len());
        base.wrapping_add(lines.start).cast()
    }

    /// The first chunk of an operand and the step to the next. An immediate repeats `spare`.
    #[inline(always)]
    fn cursor<T: Lane>(
        &self,
        base: *mut Line,
        source: Source,
        spare: &mut Option<[T; CHUNK]>,
    ) -> (*const [T; CHUNK], usize) {
        match source {
            Source::Register(register) => (self.first_chunk(base, register), 1),
            Source::Immediate(bits) => (spare.insert([T::from_immediate(bits); CHUNK]), 0),
        }
    }

    /// Sets each lane of `target`, which may be one of the operands, to `function` of theirs.
    #[inline(always)]
    pub fn map3<A: Lane, B: Lane, C: Lane, R: Lane>(
        &mut self,
        target: Register,
        sources: &[Source; 3],
        function: impl Fn(A, B, C) -> R,
    ) {
        let base = self.registers.lines.as_mut_ptr();
        let mut spares = (None, None, None);
        let a = self.cursor::<A>(base, sources[0], &mut spares.0);
        let b = self.cursor::<B>(base, sources[1], &mut spares.1);
        let c = self.cursor::<C>(base, sources[2], &mut spares.2);
        let out = self.first_chunk::<R>(base, target);
        for chunk in 0..self.count.div_ceil(CHUNK) {
            // SAFETY: each pointer is to a spare chunk that lives on, or stays within a register
            // whose bounds were checked. A chunk is copied whole before any is written.
            let (a, b, c) = unsafe {
                (
                    *a.0.add(chunk * a.1),
                    *b.0.add(chunk * b.1),
                    *c.0.add(chunk * c.1),
                )
            };
            let mut results = [R::from_immediate(0); CHUNK];
            for lane in 0..CHUNK {
                results[lane] = function(a[lane], b[lane], c[lane]);
            }
            // SAFETY: as above.
            unsafe { *out.add(chunk) = results };
        }
    }

    #[inline(always)]
    pub fn map2<A: Lane, B: Lane, R: Lane>(
        &mut self,
        target: Register,
        sources: &[Source; 3],
        function: impl Fn(A, B) -> R,
    ) {
        let sources = [sources[0], sources[1], Source::Immediate(0)];
        self.map3(
            target,
            &sources,
            #[inline(always)]
            |a, b, _: u32| function(a, b),
        );
    }

    #[inline(always)]
    pub fn map1<A: Lane, R: Lane>(
        &mut self,
        target: Register,
        sources: &[Source; 3],
        function: impl Fn(A) -> R,
    ) {
        let sources = [sources[0], Source::Immediate(0), Source::Immediate(0)];
        self.map3(
            target,
            &sources,
            #[inline(always)]
            |a, _: u32, _: u32| function(a),
        );
    }

    /// Like `map2`, one lane at a time, for a costly function. It skips the lanes in which the
    /// guard has not its wanted truth, and those that repeat the operands of the lane before.
    pub fn map_sparsely<T: Lane + Eq>(
        &mut self,
        target: Register,
        sources: &[Source; 3],
        guard: (Source, bool),
        function: impl Fn(T, T) -> T,
    ) {
        let base = self.registers.lines.as_mut_ptr();
        let mut spares = (None, None, None);
        let a = self.cursor::<T>(base, sources[0], &mut spares.0);
        let b = self.cursor::<T>(base, sources[1], &mut spares.1);
        let truths = self.cursor::<u32>(base, guard.0, &mut spares.2);
        let out = self.first_chunk::<T>(base, target);
        let mut last = None;
        for chunk in 0..self.count.div_ceil(CHUNK) {
            // SAFETY: as in `map3`.
            let (a, b, truths) = unsafe {
                (
                    *a.0.add(chunk * a.1),
                    *b.0.add(chunk * b.1),
                    *truths.0.add(chunk * truths.1),
                )
            };
            for lane in (0..CHUNK).filter(|&lane| (truths[lane] != 0) == guard.1) {
                let result = match last {
                    Some((operands, result)) if operands == (a[lane], b[lane]) => result,
                    _ => function(a[lane], b[lane]),
                };
                last = Some(((a[lane], b[lane]), result));
                // SAFETY: as in `map3`.
                unsafe { (*out.add(chunk))[lane] = result };
            }
        }
    }
}
