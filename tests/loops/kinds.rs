//! One safe program of each kind, and small changes that make it unsafe.

use crate::{PRELUDE, fail_to_prove, prove};

/// The body of `main` must be proved, and must not be after any one of the replacements.
pub fn check(body: &str, bugs: &[(&str, &str)]) {
    let program = |body: &str| format!("{PRELUDE}int main(void) {{ {body} }}\n");
    let work = prove(&program(body));
    for (old, new) in bugs {
        assert!(body.contains(old));
        fail_to_prove(&program(&body.replace(old, new)), work);
    }
}

#[test]
fn first_order_filter() {
    check(
        "double y = 0;
         for (;;) { y = 0.995 * y + input(-1, 1); check(y <= 200.001); }",
        &[
            ("200.001", "199.999"),
            ("0.995", "1.0"),
            ("y = 0;", "y = 1000;"),
        ],
    );
}

#[test]
fn resonant_filter() {
    // The impulse response sums to 23.61 in magnitude.
    check(
        "float a = 0, b = 0;
         for (;;) {
           float y = 1.6f * a - 0.9f * b + input(-1, 1);
           b = a; a = y;
           check(y >= -23.7f && y <= 23.7f);
         }",
        &[
            ("23.7f", "23.5f"),
            ("0.9f *", "1.001f *"),
            ("b = a;", "b = coin() ? a : -a;"),
        ],
    );
}

#[test]
fn filter_that_rests_and_restarts() {
    check(
        "double in[2] = {0}, out[2] = {0}, y = 0;
         while (coin()) {
           double x = input(-5, 5);
           if (coin()) continue;
           y = coin() ? out[0] = in[0] = x : 0.4 * x - 0.5 * in[0] + 0.2 * in[1] + 1.3 * out[0] - 0.6 * out[1];
           in[1] = in[0]; in[0] = x; out[1] = out[0]; out[0] = y;
         }
         check(__builtin_fabs(y) <= 5.01);",
        &[("<= 5.01", "< 5"), ("= in[0] = x :", "= in[0] = 3 * x :")],
    );
}

#[test]
fn filter_of_high_order_in_arrays() {
    check(
        "static const double feedback[4] = {2.3695, -2.3140, 1.0547, -0.1874};
         static double past[4];
         for (;;) {
           double y = 0.0772 * input(-1, 1);
           for (int k = 0; k < 4; k++) y += feedback[k] * past[k];
           for (int k = 3; k > 0; k--) past[k] = past[k - 1];
           past[0] = y;
           check(y < 1.5);
         }",
        &[("y < 1.5", "y < 1.2"), ("2.3695", "2.45")],
    );
}

#[test]
fn filter_with_uncertain_coefficients() {
    check(
        "double p = input(1.19, 1.21), q = input(-0.61, -0.59), a = 0, b = 0;
         for (;;) { double y = p * a + q * b + input(0, 1); b = a; a = y; check(y > -3 && y < 5); }",
        &[("y < 5", "y < 3.5"), ("-0.61", "-1.01")],
    );
}

#[test]
fn rate_limiter() {
    check(
        "float y = 0;
         while (coin()) {
           float x = input(-50, 50), most = input(0, 3), change = x - y;
           y = change > most ? y + most : change < -most ? y - most : x;
         }
         check(y >= -50.01f && y <= 50.01f);",
        &[("50.01f", "49.99f"), ("change > most ?", "change > 0 ?")],
    );
}

#[test]
fn drift_that_only_a_counter_bounds() {
    check(
        "double x = 1, y = 1;
         for (int i = 0; i < 5000000; i++) {
           double mean = 0.5000001 * x + 0.5 * y;
           y = x; x = coin() ? mean : input(-1, 1);
         }
         check(x < 2);",
        &[
            ("x < 2", "x < 1.39"),
            ("i < 5000000", "i < 11000000"),
            ("i++", "i += coin() != 0"),
        ],
    );
}

#[test]
fn sum_of_a_million_inputs() {
    check(
        "double sum = 0;
         for (int i = 1000000; i > 0; i--) sum += input(0, 1);
         check(sum <= 1100000);",
        &[("<= 1100000", "<= 999999.5"), ("i > 0", "i != 2000000")],
    );
}

#[test]
fn counter_that_wraps() {
    check(
        "unsigned n = 2; float term = 1;
         while (coin()) { term = term / n; if (n < 4000000000u) n += 2; }
         check(term <= 1);",
        &[("if (n < 4000000000u)", "")],
    );
}

#[test]
fn clamp_that_a_nan_would_pass() {
    check(
        "float y = 0;
         for (;;) {
           y = 2 * y + __VERIFIER_nondet_float();
           if (!(y < 9)) y = 9;
           if (y < -9) y = -9;
           check(y <= 9);
         }",
        &[("!(y < 9)", "y > 9")],
    );
}

#[test]
fn values_that_a_flag_guards() {
    check(
        "int ready = 0; float scale = 0;
         for (;;) {
           if (coin()) { scale = input(1, 2); ready = 1; }
           else if (coin()) { ready = 0; scale = 0; }
           else if (ready) check(1 / scale <= 1);
         }",
        &[("{ ready = 0;", "{")],
    );
}

#[test]
fn relation_left_by_the_last_iteration() {
    check(
        "float u = 4, v = 0;
         for (int i = 0; i < 70000; i++) { float x = input(0, 8); u = 4 - 3 * x; v = x; }
         check(u + 3 * v > 3.99f);",
        &[("v = x;", "if (i != 69999) v = x;")],
    );
}

#[test]
fn assertion_that_is_its_own_invariant() {
    check(
        "float low = input(0, 1), high = low;
         while (coin()) { float x = input(-9, 9); if (x < low) low = x; if (x > high) high = x; }
         check(low <= high);",
        &[("high = x;", "high = -x;")],
    );
}

#[test]
fn nested_loops_and_one_never_entered() {
    check(
        "float level = 0;
         for (;;) {
           if (level > 40) while (coin()) level *= 2;
           while (coin()) level = 0.5f * level + input(0, 10);
           check(level <= 20);
           level -= input(0, 1);
         }",
        &[("level > 40", "level > 19"), ("level -=", "level +=")],
    );
}

#[test]
fn iteration_that_is_not_linear() {
    check(
        "double a = input(3, 4), x = 0.4;
         while (coin()) x = x * (2 - a * x);
         check(x > 0.1 && x < 0.41);",
        &[("x > 0.1", "x > 0.17"), ("(3, 4)", "(3, 5.1)")],
    );
}

#[test]
fn sum_that_a_timer_resets() {
    check(
        "float sum = 0; int ticks = 0;
         for (;;) { sum += input(0, 1); if (++ticks == 50) ticks = sum = 0; check(sum <= 49); }",
        &[("== 50", "== 51")],
    );
}

#[test]
fn bound_that_only_the_check_suggests() {
    check(
        "float y = 0;
         while (coin()) { float t = input(0, 1); y = t * input(0, 1) + (1 - t) * y; }
         check(y <= 2);",
        &[("(1 - t)", "(1.0001f - t)")],
    );
}

#[test]
fn large_ring_buffer() {
    check(
        "static float ring[600]; int head = 0;
         for (;;) {
           if (coin()) ring[head] = input(-1, 1) + 0.5f * ring[(head + 7) % 600];
           head = (head + 1) % 600;
           check(ring[(head + 300) % 600] <= 2);
         }",
        &[
            ("<= 2", "< 1.99"),
            ("0.5f *", "0.6f *"),
            ("ring[600];", "ring[600] = {[550] = 3};"),
            ("static float", "float"),
            ("% 600;", "% 600; if (head == 500) ring[9] = 3;"),
            (
                "% 600;",
                "% 600; if (head == 500) ((char *)ring)[head + 3] = 0x7f;",
            ),
            (
                "% 600;",
                "% 600; int k = 0x7f; if (head == 500) __builtin_memcpy((char *)ring + head + 3, &k, 4);",
            ),
        ],
    );
}

#[test]
fn large_array_without_zeros() {
    check(
        "double gain[400];
         for (int i = 0; i < 400; i++) gain[i] = 1;
         while (coin()) if (coin()) gain[(unsigned)coin() % 400] = input(1, 2);
         check(1 / gain[(unsigned)coin() % 400] <= 1);",
        &[
            ("i < 400", "i < 399"),
            ("(1, 2)", "(0.5, 2)"),
            (
                "gain[400];\n         for (int i = 0;",
                "gain[400] = {0}; for (int i = 1;",
            ),
        ],
    );
}

#[test]
fn mean_of_a_large_ring_buffer() {
    check(
        "static float ring[300]; int head = 0;
         for (;;) {
           ring[head] = input(-1, 1);
           if (++head == 300) head = 0;
           float sum = 0;
           for (int k = 0; k < 300; k++) sum += ring[(head + k) % 300];
           check(sum <= 300);
         }",
        &[("k < 300", "k <= 300"), ("== 300", "== 301")],
    );
}

#[test]
fn two_switches_that_each_add_their_load() {
    check(
        "int a = 0, b = 0;
         float load = 0;
         for (;;) {
           if (coin()) { load += a ? -1 : 1; a = !a; } else { load += b ? -2 : 2; b = !b; }
           check(load >= 0 && load <= 3);
         }",
        &[("<= 3", "<= 2"), ("b = !b;", "b = !a;")],
    );
}

#[test]
fn long_delay_lines_that_mirror_each_other() {
    check(
        "float a[10] = {0}, b[10] = {0};
         for (;;) {
           for (int i = 9; i > 0; i--) a[i] = a[i - 1], b[i] = b[i - 1];
           a[0] = input(0, 1);
           b[0] = -a[0];
           check(a[9] + b[9] == 0);
         }",
        &[("b[9] ==", "b[8] ==")],
    );
}

#[test]
fn filters_that_are_checked_after_warming_up() {
    check(
        "float first = 100, second = 0;
         for (int n = 0;;) {
           first = 0.8f * first + input(0, 1);
           second = 0.5f * second + first;
           if (n < 60) n++;
           if (n == 60) check(second <= 10.5f);
         }",
        &[("60", "20"), ("10.5f", "9.9f")],
    );
}

#[test]
fn automatic_gain_control() {
    check(
        "float gain = 1;
         for (;;) {
           float level = input(0.5f, 2) * gain;
           gain = gain + 0.05f * gain * (1 - level * level);
           check(gain >= 0.4f && gain <= 2.2f);
         }",
        &[("2.2f", "1.9f"), ("0.4f", "0.55f")],
    );
}

#[test]
fn cascade_with_a_check_in_each_stage() {
    check(
        "float z[20][2] = {0};
         for (;;) {
           float x = input(-1, 1);
           for (int i = 0; i < 20; i++) {
             x = 0.05f * x + 1.5f * z[i][0] - 0.7f * z[i][1];
             z[i][1] = z[i][0];
             z[i][0] = x;
             check(x <= 3);
           }
         }",
        &[("0.05f", "0.5f")],
    );
}

#[test]
fn totals_of_several_channels() {
    check(
        "float total[6] = {0};
         for (int n = 0; n < 100000; n++)
           for (int i = 0; i < 6; i++) { total[i] += input(0, 1); check(total[i] <= 101000); }",
        &[("101000", "99999")],
    );
}
