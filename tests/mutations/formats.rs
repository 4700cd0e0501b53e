//! The files and options that are not C.

use crate::campaign::Target;
use crate::mutate::Material;
use crate::programs::is_verified;
use fpverify::{Clause, ClauseKind, PropertyChoice, Request, Tests, parse_length, parse_range};
use fpverify_report::batch::{Outcome, Status};
use fpverify_svcomp::batch::{Journal, Selection, collect};
use std::path::Path;
use std::time::Duration;

const PROGRAM: (&str, &str) = (
    "a.i",
    "float __VERIFIER_nondet_float(void); int __VERIFIER_nondet_int(void); void reach_error(void);
     int main(void) { float x = __VERIFIER_nondet_float();
       int n = __VERIFIER_nondet_int(), u;
       if (x == 0.1f && n == -3 && u == 7) reach_error(); else if (x != x) ERROR: return n + 1; }",
);
const FUNCTION: (&str, &str) = (
    "f.i",
    "struct state { float history[2][3]; struct { short x; unsigned bit : 3; } rows[2];
                    union { int i; } u; double *more; } g;
     enum mode { A, B };
     double f(float x, int n, struct state *s, double *a, _Bool b, enum mode m, long double w,
              unsigned long long big, _Float16 half) { g.u.i++; return n * n + *a + s->rows[1].x; }",
);
const CALL: &str = "CHECK( init(main()), LTL(G ! call(reach_error())) )\n";
const DEFINITION: &str = "format_version: '2.0'
# a comment
input_files: 'a.i'
properties:
  - property_file: call.prp
    expected_verdict: false
  - {property_file: \"call.prp\", subproperty: valid-free}
options:
  language: C
  data_model: ILP32
";
const YAML_WORDS: &str =
    "&a *a <<: !!str !!binary !x --- ... ? | >- ~ null true no %YAML [] {} - :";
const YAML_BRACKETS: &[(&str, &str)] = &[("[", "]"), ("{a: ", "}"), ("- ", ""), ("? ", "")];
pub const JSON_BRACKETS: &[(&str, &str)] = &[("[", "]"), ("{\"a\":", "}"), ("\"a\":[", "],")];

pub fn material(
    valid: &[&str],
    words: &'static str,
    brackets: &'static [(&'static str, &'static str)],
) -> Material {
    Material {
        valid: valid.iter().map(|&text| text.into()).collect(),
        words,
        brackets,
        most_added: 1 << 20,
    }
}

/// A request for the program beside a file.
fn beside(file: &Path, (program, _): (&str, &str)) -> Request {
    Request {
        files: vec![file.with_file_name(program)],
        ..Request::default()
    }
}

/// Each line is a `--range`, or with a `#` before it a `--length`.
pub fn ranges() -> Target {
    let valid = [
        "x=-1.5..2e3\nn=1..8\n#a=n\na=-inf..0x1.8p-2\nb=0..1\nm=0..1",
        "s->history[1][]=-.5..+.5\ns->rows[*].x=-3..3\ns.rows[0].bit=1..7\n#s=2\n#s->more=3\nn=0..2\n#a=n*n",
        "g.u=0..255\n*a=0..0\nw=1e-4000..1e4000\nbig=0..18446744073709551615\nhalf = 0 .. 1e9",
    ];
    let read = |file: &Path| {
        let mut request = beside(file, FUNCTION);
        request.function = Some("f".into());
        let inputs = &mut request.inputs;
        let text = std::fs::read(file).unwrap();
        let mut take = |line: &str| match line.strip_prefix('#') {
            Some(line) => parse_length(line).map(|length| inputs.lengths.push(length)),
            None => parse_range(line).map(|range| inputs.ranges.push(range)),
        };
        let lines = String::from_utf8_lossy(&text);
        lines.lines().all(|line| take(line).is_ok()) && is_verified(request)
    };
    let brackets = &[("[", "]"), ("*", ""), ("s.", ""), ("", "[0]"), ("0", "0")];
    Target {
        name: "ranges",
        beside: &[FUNCTION],
        material: material(&valid, "inf nan e p x .. ... = -> [] [*] - + #", brackets),
        read,
    }
}

/// The lines are an `--init`, an `--assume`, an `--ensure` and an `--invariant`.
pub fn conditions() -> Target {
    let valid = [
        "g.u.i = 0, s->rows[1].x = 3\nn > 0 && n < 8 && x <= 1.5f\nresult == result || !b\ng.u.i >= 0",
        "*a = (double)sizeof(struct state)\nm == A ? w < 1e9L : big % 3u\n(long)result >> 2 != 'c'\n1",
    ];
    let read = |file: &Path| {
        use ClauseKind::{Assume, Ensure, Init, Invariant};
        let mut request = beside(file, FUNCTION);
        request.function = Some("f".into());
        request.inputs.repeat = "2".parse().ok();
        let text = std::fs::read(file).unwrap();
        let text = String::from_utf8_lossy(&text);
        let clauses = text.lines().zip([Init, Assume, Ensure, Invariant]);
        request.inputs.clauses = clauses
            .map(|(text, kind)| Clause {
                kind,
                text: text.into(),
            })
            .collect();
        is_verified(request)
    };
    let words = "f result return goto typeof _Generic void NAN ; { } ({ }) /* */ // # ++ & ,";
    Target {
        name: "conditions",
        beside: &[FUNCTION],
        material: material(
            &valid,
            words,
            &[("(", ")"), ("!", ""), ("a[", "]"), ("1 + ", "")],
        ),
        read,
    }
}

const READER: (&str, &str) = (
    "sum.i",
    r#"int scanf(const char *, ...), printf(const char *, ...); double strtod(const char *, char **);
     int main(int count, char **words) { double x, sum = count > 1 ? strtod(words[1], 0) : 0; char name[8]; int n;
       while (scanf("%7s %i %lf", name, &n, &x) == 3) printf("%-5s %x %g %.2f\n", name, n, x, sum += x); }"#,
);
const INPUT: &str = "a 12 1.5\nbb 0x1f -2e3\n";
const OUTPUT: &str = "a     c 1.5 1.50\nbb    1f -2000 -1998.50\n";
const NUMBER_WORDS: &str = "inf nan( infinity 0x e+ p- . - + % ' \\";

fn is_tested(file: &Path) -> bool {
    let tests = Tests {
        folder: file.parent().unwrap().into(),
        tolerance: 1e-9,
        absolute_tolerance: 0.0,
    };
    let mut request = Request {
        tests: Some(tests),
        verdict_only: true,
        ..beside(file, READER)
    };
    request.solver.jobs = 1;
    let monitor = fpverify::Monitor::new(Duration::MAX).with_work(fpverify::Work::millis(50));
    fpverify::verify(&request, &monitor)
        .is_ok_and(|result| result.verdict == fpverify::Verdict::Safe)
}

/// What a test's program reads. It counts as accepted if the test passes.
pub fn test_inputs() -> Target {
    Target {
        name: "one.in",
        beside: &[READER, ("one.out", OUTPUT)],
        material: material(&[INPUT], NUMBER_WORDS, &[("0", "0"), (" ", "\n")]),
        read: is_tested,
    }
}

pub fn test_outputs() -> Target {
    Target {
        name: "one.out",
        beside: &[READER, ("one.in", INPUT), ("one.args", "'0' \"b c\"")],
        material: material(&[OUTPUT], NUMBER_WORDS, &[("0", "0"), (" ", "\n")]),
        read: is_tested,
    }
}

pub fn property_files() -> Target {
    let valid = [
        CALL,
        "CHECK( init(main()), LTL(G ! label(ERROR)) )\nCHECK( init(main()), LTL(G ! overflow) )",
        "CHECK( init(main()), LTL(G valid-free) )\n\nCHECK( init(main()), LTL(G valid-deref) )\n",
    ];
    let read = |file: &Path| {
        is_verified(Request {
            properties: vec![PropertyChoice::File(file.into())],
            ..beside(file, PROGRAM)
        })
    };
    let words = "COVER F end def-behavior valid-memtrack __VERIFIER_error label";
    Target {
        name: "property.prp",
        beside: &[PROGRAM],
        material: material(&valid, words, &[("(", ")"), ("!", "")]),
        read,
    }
}

/// Whether a set or a definition gives only tasks that can be run.
fn is_collected(file: &Path) -> bool {
    // A pattern that left the folder could have the whole machine searched.
    let text = [b"\n", &std::fs::read(file).unwrap()[..]].concat();
    let leaves = |pair: &[u8]| b"/\\".contains(&pair[1]) && !pair[0].is_ascii_lowercase();
    let selection = Selection {
        properties: &[],
        data_model: None,
    };
    !text.windows(2).any(leaves)
        && collect(&[file.into()], &selection)
            .is_ok_and(|found| found.tasks.iter().all(|task| task.program.is_ok()))
}

pub fn task_definitions() -> Target {
    let flowing = "{format_version: '2.1', input_files: [&a a.i, *a, '?.i'], options: {language: C, \
                   data_model: LP64}, properties: [{property_file: call.prp}]}";
    Target {
        name: "task.yml",
        beside: &[PROGRAM, ("call.prp", CALL)],
        material: material(&[DEFINITION, flowing], YAML_WORDS, YAML_BRACKETS),
        read: is_collected,
    }
}

pub fn sets() -> Target {
    let valid = ["# all\n*.yml\n\n  a.i  \n[a-c].y?l\n[!x]*.i\n"];
    let brackets = &[("[", "]"), ("*", ""), ("*a", ""), ("a/", "")];
    Target {
        name: "all.set",
        beside: &[PROGRAM, ("call.prp", CALL), ("a.yml", DEFINITION)],
        material: material(&valid, "* ** ? [ ] [! - all.set call.prp", brackets),
        read: is_collected,
    }
}

fn is_replayed(file: &Path) -> bool {
    let monitor = fpverify::Monitor::new(Duration::from_millis(8));
    fpverify::check_witness(file, &beside(file, PROGRAM), &monitor).is_ok()
}

pub fn yaml_witnesses() -> Target {
    let valid = [include_str!("valid/witness.yml")];
    Target {
        name: "witness.yml",
        beside: &[PROGRAM],
        material: material(&valid, YAML_WORDS, YAML_BRACKETS),
        read: is_replayed,
    }
}

pub fn graphml_witnesses() -> Target {
    let valid = [include_str!("valid/witness.graphml")];
    let words =
        "&amp; &#0; &e; <![CDATA[ ]]> <!-- --> <?a?> xmlns:a=\"b\" a:b 32bit sink n0 n9 != ;";
    let brackets = &[("<a>", "</a>"), ("<data key=\"a\">", "</data>"), ("(", ")")];
    Target {
        name: "witness.graphml",
        beside: &[PROGRAM],
        material: material(&valid, words, brackets),
        read: is_replayed,
    }
}

pub fn compile_commands() -> Target {
    let valid = [
        r#"[{"directory": ".", "file": "a.i", "output": "a.o",
            "command": "ccache x86_64-linux-gnu-gcc -std=gnu11 -O2 -march=haswell -I inc '-DA=\"b c\"' -Wp,-U,B -o a.o -c a.i"}]"#,
        r#"[{"directory": "", "file": "b.cpp", "command": "c++ b.cpp"},
            {"directory": ".", "file": "./a.i", "arguments": ["clang", "--target=x86_64-linux-gnu",
             "-m32", "-msse2", "-mfpmath=sse", "-include", "a.h", "-fshort-enums", "-ffp-contract=off", "a.i"]}]"#,
    ];
    let read = |file: &Path| {
        let mut request = Request::default();
        request.compile.compile_commands = Some(file.into());
        // With the file named, no mutation can have another one preprocessed.
        request.files = beside(file, PROGRAM).files;
        is_verified(request)
    };
    let words =
        "null \\u0000 \\ud800 -D -U -I -x -target --sysroot= -ffast-math -m64 -ansi @a -Wp,";
    Target {
        name: "compile_commands.json",
        beside: &[PROGRAM],
        material: material(&valid, words, JSON_BRACKETS),
        read,
    }
}

pub fn journals() -> Target {
    let folder = tempfile::tempdir().unwrap();
    let mut journal = Journal::open(folder.path(), false).unwrap();
    for (key, status) in [("a", Status::Safe), ("b", Status::Timeout)] {
        journal
            .record(key, Outcome::new(status, "why"), Some("digest".into()))
            .unwrap();
    }
    let valid = std::fs::read_to_string(folder.path().join("journal.jsonl")).unwrap();
    let read = |file: &Path| {
        // A `cc` that another test is starting shares the lock for a moment.
        let resume = || loop {
            match Journal::open(file.parent().unwrap(), true) {
                Err(fpverify_svcomp::batch::Error::Busy(_)) => std::thread::yield_now(),
                opened => break opened,
            }
        };
        let Ok(mut journal) = resume() else {
            return false;
        };
        let mut expected: Vec<_> = journal.results.keys().cloned().collect();
        journal
            .record("new", Outcome::new(Status::Safe, ""), None)
            .unwrap();
        drop(journal);
        expected.push("new".into());
        // Whatever the damage, nothing that was read, or is added after it, is lost.
        let kept = resume().unwrap().results;
        assert!(expected.iter().all(|key| kept.contains_key(key)));
        true
    };
    Target {
        name: "journal.jsonl",
        beside: &[],
        material: material(
            &[&valid],
            "null true crashed unsafe \\u0000 \\ud800",
            JSON_BRACKETS,
        ),
        read,
    }
}
