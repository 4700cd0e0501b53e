//! Loops that embedded code runs for ever, which need more than a range for each variable.

use crate::kinds::check;

pub const QUATERNION: &str = "
    float w = 1, x = 0, y = 0, z = 0;
    for (;;) {
      float p = input(-0.02f, 0.02f), q = input(-0.02f, 0.02f), r = input(-0.02f, 0.02f);
      float a = w - x * p - y * q - z * r, b = x + w * p + y * r - z * q;
      float c = y + w * q - x * r + z * p, d = z + w * r + x * q - y * p;
      float length = __builtin_sqrtf(a * a + b * b + c * c + d * d);
      check(length > 0.1f);
      float scale = 1 / length;
      w = a * scale; x = b * scale; y = c * scale; z = d * scale;
    }";

pub const KALMAN: &str = "
    float angle = 0, bias = 0, p00 = 1, p01 = 0, p11 = 1;
    for (;;) {
      angle += 0.1f * (input(-4, 4) - bias);
      p00 += 0.1f * (0.1f * p11 - 2 * p01 + 0.01f); p01 -= 0.1f * p11; p11 += 0.003f;
      float k0 = p00 / (p00 + 0.03f), k1 = p01 / (p00 + 0.03f), error = input(-3, 3) - angle;
      angle += k0 * error; bias += k1 * error;
      p11 -= k1 * p01; p01 -= k0 * p01; p00 -= k0 * p00;
      check(angle < 1e30f && p00 > 0);
    }";

pub const TUNED: &str = "
    double c = input(0.2f, 1.2f), a = 0, b = 0;
    for (;;) { double y = c * a - 0.7 * b + input(-1, 1); b = a; a = y; check(y < 100); }";

pub const SWEPT: &str = "
    float low = 0, band = 0;
    for (;;) {
      float f = input(0.3f, 0.6f);
      low += f * band; band += f * (input(-1, 1) - low - band);
      check(low < 1000);
    }";

pub const WALK: &str = "
    static float taps[400];
    for (;;) {
      float *p = taps;
      for (unsigned left = 400; left > 0; left--) if (coin()) *p++ = input(-1, 1); else check(*p++ <= 1);
    }";

#[test]
fn renormalized_quaternion() {
    check(
        QUATERNION,
        &[
            ("1 / length", "0.01f / length"),
            ("w - x * p", "w * 50 * p"),
        ],
    );
}

#[test]
fn kalman_filter_whose_covariance_settles() {
    check(
        KALMAN,
        &[("bias += k1", "bias -= k1"), ("p00 > 0", "p00 > 0.05f")],
    );
}

#[test]
fn filter_that_is_stable_for_each_cutoff() {
    check(
        TUNED,
        &[
            ("1.2f", "1.71f"),
            ("y = c * a", "y = (c > 1.1 && c < 1.1001 ? 2 : c) * a"),
        ],
    );
}

#[test]
fn filter_whose_cutoff_changes_all_the_time() {
    check(SWEPT, &[("low - band", "low"), ("0.6f", "1.3f")]);
}

#[test]
fn pointer_that_walks_an_array() {
    check(
        WALK,
        &[("left = 400", "left = 401"), ("(-1, 1)", "(-1, 1.01f)")],
    );
}
