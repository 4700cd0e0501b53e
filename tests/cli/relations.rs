//! Relations among several inputs, which ranges cannot prove and a SAT solver takes minutes for.
//! Each has a twin that is false, by as little as was easy to arrange.

use crate::support::Project;

const PRELUDE: &str = "
double fabs(double), floor(double), cos(double), fmin(double, double);
static double in(double low, double high) { double x = any_double(); assume(low <= x && x <= high); return x; }
static float inf(float low, float high) { float x = any_float(); assume(low <= x && x <= high); return x; }
";

/// `body` is safe with the first text in place of its `@`, and unsafe with the second.
#[track_caller]
fn check(body: &str, [right, wrong]: [&str; 2], options: &str) {
    let program = |text| {
        Project::new(&format!(
            "{PRELUDE} int main(void) {{ {} }}",
            body.replace('@', text)
        ))
    };
    program(right).expect("safe", &format!("--engine prune {options}"));
    program(wrong).expect("unsafe", options);
}

#[test]
fn rounding_keeps_the_order_of_numbers() {
    let ordered = "double a = in(-1e300, 1e300), b = in(-1e300, 1e300); assume(a <= b);";
    for (claim, texts) in [
        (
            "double m = (a + b) / 2; assert(a <= m && m @ b);",
            ["<=", "<"],
        ),
        (
            "assert(a * 1.8 + 32 <= b * @ + 32);",
            ["1.8", "1.8000000000000003"],
        ),
        (
            "double k = in(@, 9); assert(a * k <= b * k);",
            ["0", "-1e-320"],
        ),
        (
            "double t = in(0, @); assume(a >= 0); assert(a * t <= b);",
            ["1", "1.0000000000000002"],
        ),
        (
            "assume(a >= 0); assert(sqrt(a) / 3 @ sqrt(b) / 3);",
            ["<=", "<"],
        ),
        (
            "double w = a - floor(a); assert(0 <= w && w @ 1);",
            ["<=", "<"],
        ),
    ] {
        check(&format!("{ordered} {claim}"), texts, "--rounding any");
    }
    let halfway = "double m = a + (b - a) @; assert(a <= m && m <= b);";
    check(&format!("{ordered} {halfway}"), ["/ 2", ""], "");
}

#[test]
fn a_ratio_of_ordered_terms_is_at_most_one() {
    let bucket = "static int counts[64];
        double low = in(-1e6, 1e6), high = in(-1e6, 1e6), x = in(-1e6, 1e6);
        if (low <= x && x < high) counts[(int)((x - low) / (high - low) * @)]++;";
    check(bucket, ["63", "64"], "");
    let share = "double a = in(-1e6, 1e6), b = in(-1e6, 1e6), x = in(-1e6, 1e6);
        if (a @ b && a <= x && x <= b) { double t = (x - a) / (b - a); assert(0 <= t && t <= 1); }";
    check(share, ["<", "<="], "");
    let shares = "double w[6], sum = 0;
        for (int i = 0; i < 6; i++) sum += w[i] = in(@, 1e9);
        for (int i = 0; i < 6; i++) if (sum > 0) assert(w[i] / sum <= 1);";
    check(shares, ["0", "-1e-9"], "");
    let drawing = "double w[12], sum = 0, partial = 0;
        for (int i = 0; i < 12; i++) sum += w[i] = in(0, 1);
        double drawn = in(0, 1) * sum;
        for (int i = 0; !((partial += w[i]) @ drawn); i++) {}";
    check(drawing, [">=", ">"], "");
    let angle = "double x = in(-1e3, 1e3), y = in(-1e3, 1e3), z = in(-1e3, 1e3);
        double r = sqrt(x * x + y * y + z * z); if (r > @) acos(x / r);";
    check(angle, ["1e-100", "-1"], "--property nan");
    let percentage = "int done = any_int(), all = any_int();
        if (0 <= done && done <= all && all > 0) assert(@ * done / all <= @);";
    check(percentage, ["100.0", "0.1"], "");
    let scaled = "double a = in(-1e300, 1e300), b = in(-1e300, 1e300);
        if (fabs(a) @ fabs(b)) return a / b > 0;";
    check(scaled, ["<", "!="], "--property overflow");
}

#[test]
fn equal_formulas_differ_only_by_their_rounding_errors() {
    for (body, texts) in [
        (
            "double x = in(-2, 2), y = in(-2, 2); assert(fabs((x + y) * (x - y) - (x * x - y * y)) < @);",
            ["1e-13", "1e-16"],
        ),
        (
            "float sum = 0; double wide = 0;
            for (int i = 0; i < 300; i++) { float x = inf(-1, 1), y = inf(-1, 1); sum += x * y; wide += (double)x * y; }
            assert(fabs(sum - wide) < @);",
            ["4e-3", "2e-7"],
        ),
        (
            "double x = in(1e-100, 1e100), r = sqrt(x); assert(fabs(r * r - x) <= @ * x);",
            ["4e-16", "1e-16"],
        ),
        (
            "double t = in(-10, 10); assert(fabs(sin(t) * sin(t) + cos(t) * cos(t) - 1) < @);",
            ["1e-14", "1e-16"],
        ),
        (
            "float x = inf(-10, 10), y = inf(-10, 10), n = sqrtf(x * x + y * y);
            if (n > @) { x /= n; y /= n; assert(fabs(x * x + y * y - 1) < 1e-5); }",
            ["1e-3", "0"],
        ),
        (
            "double x = in(-1e3, 1e3), y = in(-1e3, 1e3), z = in(-1e3, 1e3), mean = (x + y + z) / 3;
            assert((x * x + y * y + z * z) / 3 - mean * mean >= @);",
            ["-1e-8", "0"],
        ),
        (
            "float w = inf(-1, 1), x = inf(-1, 1), y = inf(-1, 1), z = inf(-1, 1);
            float n = sqrtf(w * w + x * x + y * y + z * z);
            if (n > 0.1f) assert(2 * (w / n * (y / n) - z / n * (x / n)) <= @);",
            ["1.00001f", "1"],
        ),
        (
            "double x = in(1, 1e9), y = in(1, 1e9); assume(y / 2 <= x && x <= @ * y); assert(x - y + y == x);",
            ["2", "8"],
        ),
    ] {
        check(body, texts, "");
    }
}

#[test]
fn order_is_followed_through_choices() {
    let bisection = "double low = 0, high = in(1, 100), square = high;
        for (int i = 0; i < 30; i++) { double m = (low + high) / 2; if (m * m > square) high = m; else low = m; }
        assert(low + @ <= high);";
    check(bisection, ["0", "1e-8"], "");
    let mean = "double sum = 0, least = __builtin_inf();
        for (int i = 0; i < 6; i++) { double x = in(-1e3, 1e3); sum += x; least = fmin(least, x); }
        assert(sum / 6 >= least - @);";
    check(mean, ["1e-9", "0"], "");
    let log_sum = "double a = in(-1e3, 1e3), b = in(-1e3, 1e3), top = -fmin(-a, -b);
        assert(log(exp(a - top) + exp(b - top)) @ 0);";
    check(log_sum, [">=", ">"], "");
    let sorting = "double v[5]; for (int i = 0; i < 5; i++) v[i] = in(-1e9, 1e9);
        for (int i = 1; i < 5; i++) for (int j = i; j > @; j--)
          if (v[j - 1] > v[j]) { double t = v[j]; v[j] = v[j - 1]; v[j - 1] = t; }
        for (int i = 1; i < 5; i++) assert(v[i - 1] <= v[i]);";
    check(sorting, ["0", "1"], "");
}

#[test]
fn a_quotient_stays_close_to_its_wider_twin() {
    let formula = "#define SPEED(T) ((T)343.2 + (T)0.7 * t)
        #define SHIFT(T) (f * SPEED(T) / ((SPEED(T) - v) * sqrtl((T)v * v + SPEED(T))))\n";
    let body = "double v = in(-90, 90), f = in(1, 9000), t = in(-20, 40);
        long double d = SHIFT(double) - SHIFT(long double); assert(d < @ && -d < @);";
    let body = format!("long double sqrtl(long double);\n{formula}{body}");
    check(&body, ["1e-12", "2e-14"], "");
}
