//! Patched code against the same code as it is.

use super::*;
use crate::support::corpus;

fn assert_as_gcc(file: &Path, arguments: &[&str]) {
    let project = project("");
    let native = natively(project.folder(), file, arguments);
    let expected = native.stdout;
    let found = at_nearest(project.folder(), file, arguments);
    let [text, errors] = [&found.stdout, &found.stderr].map(|own| String::from_utf8_lossy(own));
    assert_eq!(
        text,
        String::from_utf8_lossy(&expected),
        "{file:?}\n{errors}"
    );
    assert!(found.stdout == expected && !expected.is_empty());
    assert_eq!(found.status.success(), native.status.success());
}

#[test]
fn nearest_prints_what_gcc_prints() {
    assert_as_gcc(&program("calls.c"), &["one", "two words"]);
    assert_as_gcc(&program("language.c"), &[]);
    assert_as_gcc(&program("environment.c"), &[]);
    let examples = Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/stochastic");
    for example in examples.read_dir().unwrap() {
        assert_as_gcc(&example.unwrap().path(), &[]);
    }
}

/// Reads ../shared/corpus.
#[test]
fn nearest_prints_what_gcc_prints_on_the_kernels() {
    let Some(kernels) = corpus("kernels") else {
        return;
    };
    for kernel in ["heat.c", "matmul.c", "orbit.c", "rectangles.c"] {
        assert_as_gcc(&kernels.join(kernel), &["2"]);
    }
}

#[test]
fn exact_programs_do_not_change_and_the_library_rounds_to_nearest() {
    let project = project("");
    let builds = [
        ("calls.c", "-O2"),
        ("language.c", "-O2"),
        ("pressure.c", "-O0"),
        ("pressure.c", "-Os"),
        ("pressure.c", "-O3 -mavx2 -mfma"),
    ];
    for (file, flags) in builds {
        gcc(
            project.folder(),
            &format!("{:?} {flags} -o p", program(file)),
        );
        let native = Command::new(project.folder().join("p"))
            .output()
            .unwrap()
            .stdout;
        for mode in ["random", "nearness_scomdet --exclude op:mul"] {
            let options = format!(
                "stochastic --rounding {mode} --samples 2 --tolerance 0 --json --no-report -- ./p"
            );
            let result = run_in(project.folder(), &options).json();
            assert_eq!(result["failed_samples"], 0, "{file} {flags}: {result}");
            assert!(
                file != "pressure.c"
                    || result["reference"]["stdout"] == *String::from_utf8_lossy(&native)
            );
        }
    }
}

#[test]
fn fresh_draws_have_the_right_odds() {
    let project = project(
        "float sinf(float); int main(void) { int up[6] = {0}; volatile double one = 1; volatile float third = 3;
           for (int i = 0; i < 100000; i++) {
             int first = one + 0x1p-54 > 1, second = one + 0x1p-54 > 1;
             up[0] += first, up[1] += first & second, up[2] += 1 / third > 0x1.555554p-2f;
             up[3] += exp(0x1p-55 * one) > 1, up[4] += sinf(0x1p-12f * one) == 0x1p-12f;
             up[5] += 0x1p-1074 * one * 0.125 > 0; }
           for (int i = 0; i < 6; i++) printf(\"%d\\n\", up[i]); }",
    );
    let sixth = 1.0 / 6.0;
    let modes = [
        ("random", [0.5, 0.25, 0.5, 0.5, 0.5, 0.5]),
        (
            "nearness",
            [0.25, 0.0625, 4.0 * sixth, 0.125, 5.0 * sixth, 0.125],
        ),
    ];
    for (mode, odds) in modes {
        let result = json(&project, &format!("--rounding {mode} --samples 1"));
        for (output, expected) in result["outputs"].as_array().unwrap().iter().zip(odds) {
            let count: f64 = output["samples"][0].as_str().unwrap().parse().unwrap();
            assert!((count / 1e5 - expected).abs() < 0.007, "{mode}: {output}");
        }
    }
}

#[test]
fn libraries_take_and_give_records_and_call_back() {
    let shared = "typedef struct { float x, y, z; } Floats; typedef struct { char c; double d; } Mixed;
        typedef struct { long a[5]; } Large; typedef struct { long double x; } Extended;
        typedef Large Callback(Floats, Mixed, long double, Large, long, long, long, long, Mixed, short);
        Mixed drive(Callback *, Extended (*)(Extended), Floats (*)(_Complex float)); extern int calls;";
    let project = project(&format!(
        "{shared}
         static Large back(Floats f, Mixed m, long double l, Large big, long a, long b, long c, long d,
                           Mixed last, short s) {{
           return (Large){{f.x + f.z, m.c + m.d, l, big.a[4] + a + b + c + d, last.d + last.c + s}}; }}
         static Extended twice(Extended e) {{ e.x *= 2; return e; }}
         static Floats spread(_Complex float z) {{ return (Floats){{__real__ z, 0, __imag__ z}}; }}
         int main(void) {{ Mixed m = drive(back, twice, spread); printf(\"%d %g %d\\n\", m.c, m.d, calls); }}"
    ));
    project.write(
        "drive.c",
        &format!(
            "{shared} int calls = 40;
             Mixed drive(Callback *back, Extended (*twice)(Extended), Floats (*spread)(_Complex float)) {{
               Large r = back(spread(__builtin_complex(1.f, 2.f)), (Mixed){{3, 4}}, twice((Extended){{2.5}}).x,
                              (Large){{.a[4] = 6}}, 7, 8, 9, 10, (Mixed){{11, 12}}, -13);
               calls++;
               return (Mixed){{r.a[0], r.a[1] + 10 * r.a[2] + 100 * r.a[3] + 10000 * r.a[4]}}; }}"
        ),
    );
    gcc(project.folder(), "-shared -fPIC drive.c -o libdrive.so");
    for options in ["-L . -ldrive -lm", "drive.c"] {
        let result = json(&project, &format!("{options} --samples 2 --tolerance 0"));
        assert_eq!(result["reference"]["stdout"], "3 104057 41\n", "{result}");
        assert_eq!(result["failed_samples"], 0);
    }
    assert!(
        run(&project, "")
            .stderr
            .contains("is defined by no file and no library")
    );
    assert!(
        run(&project, "-lnone_such")
            .stderr
            .contains("cannot find -lnone_such")
    );
}
