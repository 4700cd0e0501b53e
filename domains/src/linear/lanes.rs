//! Arithmetic on rows of weights, in blocks that compile to vector instructions.

/// The weights in a block.
pub const LANES: usize = 8;

/// As many weights as a few vector registers hold.
pub type Block = [f64; LANES];

/// Runs inlined code with the widest vectors that are worth having. The results are the same.
#[inline(always)]
pub fn vectorized<R>(work: impl FnOnce() -> R) -> R {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") {
        #[target_feature(enable = "avx2")]
        fn wide<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        // SAFETY: the processor has AVX2.
        return unsafe { wide(work) };
    }
    work()
}

/// The sum of `term` over the entries of `b` and those of `a`, which is at least as long.
#[inline(always)]
pub fn sum_over(a: &[Block], b: &[Block], term: impl Fn(f64, f64) -> f64) -> f64 {
    let mut sums = [0.0; LANES];
    for at in 0..b.len() {
        for lane in 0..LANES {
            sums[lane] += term(a[at][lane], b[at][lane]);
        }
    }
    total(&sums)
}

#[inline(always)]
pub(super) fn total([a, b, c, d, e, f, g, h]: &Block) -> f64 {
    ((a + e) + (c + g)) + ((b + f) + (d + h))
}

/// Adds `factor` times `source` to `target`, which is at least as long.
#[inline(always)]
pub fn add_scaled(target: &mut [Block], factor: f64, source: &[Block]) {
    for at in 0..source.len() {
        let (mut sum, part) = (target[at], source[at]);
        for lane in 0..LANES {
            sum[lane] += factor * part[lane];
        }
        target[at] = sum;
    }
}
