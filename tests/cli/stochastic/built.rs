//! Programs that are already built.

use super::*;

/// A sum with about four right digits, on line 2.
const SUM: &str = "float sum(int n) { float total = 0; for (int i = 0; i < n; i++)
    total += 0.1f;
  return total; }\n";
const MAIN: &str = r#"int main(int argc, char **argv) { printf("%.9g\n", sum(10000 * argc)); }"#;

fn built(source: &str, flags: &str) -> Project {
    let project = Project::new(&format!(
        "{SUM}#include <stdio.h>\n#include <stdlib.h>\n#include <unistd.h>\n{source}"
    ));
    gcc(project.folder(), &format!("a.c -o p {flags}"));
    project
}

fn sampled(project: &Project, options: &str) -> Value {
    run_in(
        project.folder(),
        &format!("stochastic --json --no-report --samples 4 {options}"),
    )
    .json()
}

/// Checks that each of so many numbers has the few digits of [`SUM`].
#[track_caller]
fn assert_perturbed(project: &Project, command: &str, count: usize) {
    let result = sampled(project, &format!("--tolerance 1e-2 -- {command}"));
    let outputs = result["outputs"].as_array().unwrap();
    let digits = outputs
        .iter()
        .map(|own| own["significant_digits"].as_f64().unwrap());
    assert!(
        result["verdict"] == "PASS"
            && digits.filter(|own| (2.0..5.5).contains(own)).count() == count,
        "{result}"
    );
}

#[test]
fn however_a_program_is_linked_it_is_perturbed() {
    for flags in [
        "-O0",
        "-O2 -s",
        "-O2 -no-pie",
        "-O2 -static -s",
        "-O2 -mavx2 -mfma -fno-plt",
        "-O2 -s -fno-asynchronous-unwind-tables",
    ] {
        assert_perturbed(&built(MAIN, flags), "./p", 1);
    }
}

#[test]
fn threads_children_scripts_signals_and_late_libraries_are_followed() {
    let project = built(
        r#"#include <dlfcn.h>
        #include <pthread.h>
        #include <signal.h>
        #include <sys/wait.h>
        static void *show(void *n) { printf("%.9g\n", sum((long)n)); fflush(stdout); return 0; }
        static void handle(int signal) { show((void *)10000); }
        int main(void) {
          if (!fork()) return show((void *)10000), 0;
          wait(0);
          pthread_t thread; pthread_create(&thread, 0, show, (void *)10000); pthread_join(thread, 0);
          signal(SIGTRAP, handle); raise(SIGTRAP);
          for (int i = 0; i < 2; i++) {
            void *library = dlopen("./libsum.so", RTLD_NOW);
            printf("%.9g\n", ((float (*)(int))dlsym(library, "sum"))(10000));
            dlclose(library); } }"#,
        "-O2 -pthread",
    );
    project.write("sum.c", SUM);
    gcc(project.folder(), "-O2 -shared -fPIC sum.c -o libsum.so");
    assert_perturbed(&project, "sh -c './p | cat; ./p'", 10);
    let result = sampled(
        &project,
        "--localize=objects --tolerance 1e-7 --exclude object:p -- ./p",
    );
    assert_eq!(result["faults"].as_array().unwrap().len(), 1, "{result}");
    assert_eq!(result["faults"][0]["members"][0], "libsum.so");
}

#[test]
fn exceptions_pass_through_patched_code_and_names_are_demangled() {
    let project = Project::new("");
    project.write(
        "a.cpp",
        "#include <cstdio>
         namespace model { inline float step(float total) { return total + 0.1f; }
           __attribute__((noinline)) void fail(float total) { throw total; }
           __attribute__((noinline)) void run(int n) { float total = 0; while (n--) total = step(total); fail(total * 2); } }
         int main(int argc, char **) { try { model::run(10000 * argc); } catch (float total) { std::printf(\"%.9g\\n\", total); } }",
    );
    for (flags, member) in [
        ("-g", "the function `model::step(float)`"),
        ("", "p(model::run(int))"),
    ] {
        gcc(
            project.folder(),
            &format!("-O2 {flags} a.cpp -o p -lstdc++"),
        );
        let result = sampled(&project, "--localize=functions --tolerance 1e-6 -- ./p");
        assert_eq!(
            result["faults"][0]["members"],
            serde_json::json!([member]),
            "{result}"
        );
    }
    let result = run_in(
        project.folder(),
        "stochastic a.cpp --localize --tolerance 1e-6 --samples 4",
    );
    assert!(
        result.code == 1 && result.stdout.contains("perturbing only a.cpp:2"),
        "{}{}",
        result.stdout,
        result.stderr
    );
}

#[test]
fn what_cannot_be_perturbed_is_named_and_the_result_is_unknown() {
    let generating = "#include <string.h>\n#include <sys/mman.h>\n";
    let code = r#"void *page = mmap(0, 4096, ACCESS, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        memcpy(page, "\xf2\x0f\x59\xc0\xc3", 5); PROTECT; x = ((double (*)(double))page)(x);"#;
    let cases = [
        (
            r#"__asm__("fsin" : "+t"(x));"#.to_owned(),
            "the instruction `fsin` at a.c:",
        ),
        (
            "long double j0l(long double); x = j0l(x);".into(),
            "`j0l`, called at a.c:",
        ),
        (
            code.replace("ACCESS", "7").replace("PROTECT", ""),
            "makes code as it runs",
        ),
        (
            code.replace("ACCESS", "3")
                .replace("PROTECT", "mprotect(page, 4096, 5)"),
            "makes code as it runs",
        ),
    ];
    for (work, why) in cases {
        let project = built(
            &format!(
                "{generating}int main(void) {{ double x = sum(9); {work} printf(\"%g\\n\", x); }}"
            ),
            "-g",
        );
        let result = sampled(&project, "--tolerance 1 -- ./p");
        assert!(
            result["verdict"] == "UNKNOWN" && result["doubts"].to_string().contains(why),
            "{result}"
        );
        assert_eq!(
            sampled(&project, "--tolerance 1 --include function:sum -- ./p")["verdict"],
            "PASS"
        );
    }
}

#[test]
fn a_command_that_cannot_run_is_refused() {
    let project = built(MAIN, "");
    for (options, message) in [
        ("-- ./absent", "cannot run `./absent`"),
        ("-- ./a.c", "cannot run `./a.c`"),
        ("-DX -- ./p", "need source files"),
    ] {
        let run = run_in(project.folder(), &format!("stochastic {options}"));
        assert!(
            run.code == 2 && run.stderr.contains(message),
            "{}",
            run.stderr
        );
    }
    let idle = sampled(&project, "--tolerance 1 -- echo 0.5");
    assert!(
        idle["doubts"]
            .to_string()
            .contains("no floating-point operation"),
        "{idle}"
    );
}

#[test]
fn all_of_libm_and_the_formats_without_hardware_are_single_operations() {
    let project = built(
        r#"#include <complex.h>
        #include <math.h>
        int main(void) { volatile double x = 0.7; volatile float y = 0.7f; volatile long double z = 0.7L; double s, c; float u, v;
          double (*volatile indirect)(double) = j0;
          void sincos(double, double *, double *), sincosf(float, float *, float *);
          sincos(x, &s, &c); sincosf(y, &u, &v);
          double complex a = cpow(CMPLX(x, x), CMPLX(x, 2)); float complex b = cexpf(CMPLXF(y, y));
          long double all[] = {s, c, u, v, creal(a), cimag(a), crealf(b), cimagf(b), cabs(CMPLX(x, 2)), cargf(CMPLXF(y, 2)),
            indirect(x), jn(2, x), powf(y, y), fma(x, x, x), expl(z), z / 3, (_Float128)x / 3, (_Float16)y};
          for (int i = 0; i < 18; i++) printf("%.21Lg\n", all[i]); }"#,
        "",
    );
    let [up, down] =
        ["upward", "downward"].map(|mode| sampled(&project, &format!("--rounding {mode} -- ./p")));
    assert_eq!(up["verdict"], "SAMPLED", "{up}");
    for (position, (up, down)) in up["outputs"]
        .as_array()
        .unwrap()
        .iter()
        .zip(down["outputs"].as_array().unwrap())
        .enumerate()
    {
        let [high, low, own] = [&up["samples"][0], &down["samples"][0], &up["reference"]]
            .map(|own| own.as_str().unwrap());
        let gap = high.parse::<f64>().unwrap() / low.parse::<f64>().unwrap() - 1.0;
        let epsilon = match position {
            2 | 3 | 6 | 7 | 9 | 12 => f32::EPSILON.into(),
            17 => 1e-3,
            _ => 2.0 * f64::EPSILON,
        };
        assert!(
            high > low && gap <= epsilon,
            "{position}: {low} {own} {high}"
        );
    }
}
