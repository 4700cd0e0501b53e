//! Loads, stores and copies.

use super::emitter::{ANY_MEMORY, Emitter, integer_type, machine_type};
use cranelift_codegen::ir::{InstBuilder, Value};
use fpverify_cfa::Sort;

/// The most bytes that are copied without calling `memmove`.
const INLINE_COPY: u64 = 96;

/// The offsets and sizes of the fewest machine words that make up this many bytes.
fn chunks(bytes: u64) -> impl Iterator<Item = (i32, u32)> {
    let mut done = 0;
    std::iter::from_fn(move || {
        let size = 1 << (bytes - done).min(8).checked_ilog2()?;
        done += size;
        Some(((done - size) as i32, size as u32))
    })
}

fn width(sort: Sort) -> u32 {
    fpverify_cfa::Target::X86_64.width(sort)
}

impl Emitter<'_, '_> {
    pub fn offset(&mut self, address: Value, bytes: u64) -> Value {
        self.ins().iadd_imm_s(address, bytes as i64)
    }

    pub fn load(&mut self, sort: Sort, address: Value, bit_offset: u64) -> Value {
        let (ty, shift) = (machine_type(sort), (bit_offset % 8) as u32);
        let address = self.offset(address, bit_offset / 8);
        if ty.is_vector() {
            let lane = self.ins().load(ty.lane_type(), ANY_MEMORY, address, 0);
            return self.ins().scalar_to_vector(ty, lane);
        }
        if shift == 0 && width(sort) == ty.bits() {
            return self.ins().load(ty, ANY_MEMORY, address, 0);
        }
        let around = self.load_bytes(address, (shift + width(sort)).div_ceil(8));
        let lowered = self.ins().ushr_imm_u(around, i64::from(shift));
        let sized = self.resize_integer(lowered, ty, false);
        self.keep_low(sized, width(sort))
    }

    pub fn store(&mut self, sort: Sort, mut value: Value, address: Value, bit_offset: u64) {
        let (ty, shift) = (machine_type(sort), (bit_offset % 8) as u32);
        let address = self.offset(address, bit_offset / 8);
        if ty.is_vector() {
            value = self.ins().extractlane(value, 0);
        }
        if ty.is_vector() || shift == 0 && width(sort) == ty.bits() {
            self.ins().store(ANY_MEMORY, value, address, 0);
            return;
        }
        let bytes = (shift + width(sort)).div_ceil(8).min(16);
        let wide = integer_type(8 * bytes);
        value = self.resize_integer(value, wide, false);
        if 8 * bytes != width(sort) {
            let around = self.load_bytes(address, bytes);
            let others = self.bits(wide, !(sort.mask() << shift));
            let kept = self.ins().band(around, others);
            let raised = self.ins().ishl_imm_u(value, i64::from(shift));
            value = self.ins().bor(kept, raised);
        }
        for (offset, size) in chunks(bytes.into()) {
            let lowered = self.ins().ushr_imm_u(value, i64::from(8 * offset));
            let chunk = self.resize_integer(lowered, integer_type(8 * size), false);
            self.ins().store(ANY_MEMORY, chunk, address, offset);
        }
    }

    /// Reads exactly these bytes, since the next may belong to nothing.
    fn load_bytes(&mut self, address: Value, bytes: u32) -> Value {
        let bytes = bytes.min(16);
        let ty = integer_type(8 * bytes);
        let mut whole = self.bits(ty, 0);
        for (offset, size) in chunks(bytes.into()) {
            let chunk = self
                .ins()
                .load(integer_type(8 * size), ANY_MEMORY, address, offset);
            let widened = self.resize_integer(chunk, ty, false);
            let raised = self.ins().ishl_imm_u(widened, i64::from(8 * offset));
            whole = self.ins().bor(whole, raised);
        }
        whole
    }

    /// Copies as `memmove` does.
    pub fn copy(&mut self, to: Value, from: Value, bytes: u64) {
        if bytes > INLINE_COPY {
            let bytes = self.word(bytes);
            self.call_own(libc::memmove as _, &[to, from, bytes], None);
            return;
        }
        let load = |(offset, size)| {
            let ty = integer_type(8 * size);
            (offset, self.ins().load(ty, ANY_MEMORY, from, offset))
        };
        for (offset, chunk) in chunks(bytes).map(load).collect::<Vec<_>>() {
            self.ins().store(ANY_MEMORY, chunk, to, offset);
        }
    }
}
