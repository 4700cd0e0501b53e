//! `fpverify init` and `fpverify check`.

use crate::support::{Project, Run, command, run_in};
use serde_json::{Value, json};
use std::os::unix::fs::PermissionsExt;

const CODE: &str = "
float half(float x) { return x / 2; }
short pack(float x) { return (short)x; }
float root(float x) { if (x > 10) return sqrtf(-x); return x * 2; }
float sensor(void); float opaque(void) { return sensor() * 2; }";

/// `a.c` with [`CODE`], and a project's file with these checks.
fn project(checks: &str) -> Project {
    let project = Project::new(CODE);
    project.write("fpverify.toml", &format!("files = [\"a.c\"]\n{checks}\n"));
    project
}

fn check_of(function: &str) -> String {
    format!("[[check]]\nfunction = \"{function}\"\n")
}

#[track_caller]
fn expect(project: &Project, code: i32, arguments: &str) -> Run {
    let run = run_in(project.folder(), arguments);
    assert_eq!(run.code, code, "{arguments}\n{}{}", run.stdout, run.stderr);
    run
}

#[track_caller]
fn summary(project: &Project, code: i32, options: &str) -> String {
    let run = expect(project, code, &format!("check {options}"));
    run.stdout.lines().last().unwrap_or_default().into()
}

#[test]
fn only_what_the_baseline_lacks_fails_the_build() {
    let project = project(&["half", "pack", "opaque"].map(check_of).concat());
    assert_eq!(
        summary(&project, 1, ""),
        "1 proved, 0 known, 1 new, 1 unknown"
    );
    assert_eq!(
        summary(&project, 3, "--only opaque"),
        "0 proved, 0 known, 0 new, 1 unknown"
    );
    assert_eq!(
        summary(&project, 0, "--update-baseline"),
        "1 proved, 2 known, 0 new, 0 unknown"
    );

    // A reason survives, however the file is saved, and so does a finding that moves.
    let mut baseline: Value =
        serde_json::from_str(&project.read("fpverify-baseline.json")).unwrap();
    baseline["findings"][1]["reason"] = "the caller clamps".into();
    project.write("fpverify-baseline.json", &format!("\u{feff}{baseline}\r\n"));
    let moved = project
        .read("a.c")
        .replace("return (short)x;", "\n\n  return ( short ) x ;");
    project.write("a.c", &moved);
    expect(&project, 0, "check");
    expect(&project, 0, "check --update-baseline --only half");
    assert!(
        project
            .read("fpverify-baseline.json")
            .contains("the caller clamps")
    );

    // A known failure hides no other, though it be of the same code.
    project.write(
        "a.c",
        &moved.replace(
            "return ( short ) x ;",
            "if (x > 0) return (short)x; return (short)x;",
        ),
    );
    assert_eq!(
        summary(&project, 1, ""),
        "1 proved, 1 known, 1 new, 0 unknown"
    );

    project.write("a.c", &moved.replace("( short ) x", "x * 2 > 1"));
    let run = expect(&project, 0, "check");
    assert!(
        run.stdout.contains("stale") && run.stdout.contains("pack: cast at `(short)x` in a.c"),
        "{}",
        run.stdout
    );
    expect(&project, 0, "check --update-baseline");
    assert!(!project.read("fpverify-baseline.json").contains("pack"));
}

#[test]
fn a_baseline_that_cannot_be_read_is_left_alone() {
    let project = project(&check_of("pack"));
    assert!(
        expect(&project, 2, "check --baseline known.json")
            .stderr
            .contains("--update-baseline")
    );
    for text in ["my notes", r#"{"fpverify_baseline": 2, "entries": []}"#] {
        project.write("known.json", text);
        expect(&project, 2, "check --baseline known.json --update-baseline");
        assert_eq!(project.read("known.json"), text);
    }
}

#[test]
fn a_mistake_is_an_error_with_its_line() {
    for (checks, line, words) in [
        ("[[check]]\nfunction = half", 3, ""),
        (
            "[[check]]\nfuncton = \"half\"",
            3,
            "did you mean `function`",
        ),
        ("[check]\nfunction = \"half\"", 2, "[[check]]"),
        ("[[check]]\n\nfunction = \"whole\"", 4, "`whole`"),
        (
            "[[check]]\nfunction = \"half\"\nrange.x = \"0..1\"\nrange.y = \"0..1\"",
            5,
            "applies to no input",
        ),
        (
            "[[check]]\nfunction = \"half\"\nrange.x = \"1..0\"",
            4,
            "empty",
        ),
        (
            "[[check]]\nfunction = \"half\"\nrange.x = [0, 1]",
            4,
            "a string or a number",
        ),
        (
            "[[check]]\nfunction = \"half\"\nproperty = [\"nan\",\n\"none\"]",
            5,
            "none",
        ),
        (
            "[[check]]\nfunction = \"half\"\ninitial-state = \"yes\"",
            4,
            "`true` or `false`",
        ),
        (
            "[[check]]\nfunction = \"half\"\nconfirm-native = true",
            4,
            "not a key",
        ),
        ("[[check]]\nfunction = \"half\"\njobs = 2", 4, "at the top"),
        (
            "[[check]]\nfunction = \"half\"\nfiles = [\"gone.c\"]",
            4,
            "gone.c",
        ),
        (
            "[[check]]\nfunction = \"half\"\n[[check]]\nname = \"half\"",
            5,
            "`half` too",
        ),
        (
            "range.y = \"0..1\"\n[[check]]\nfunction = \"half\"",
            2,
            "applies to no check",
        ),
        (
            "sarif = \"../log.sarif\"\n[[check]]\nfunction = \"half\"",
            2,
            "within the project",
        ),
    ] {
        let message = expect(&project(checks), 2, "check").stderr;
        assert!(
            message.contains(&format!("fpverify.toml:{line}:")) && message.contains(words),
            "{checks}\n{message}"
        );
    }
    assert!(
        expect(&project(""), 2, "check")
            .stderr
            .contains("no `[[check]]`")
    );
    expect(&project(&check_of("half")), 2, "check --only whole");
}

#[test]
fn keys_at_the_top_apply_wherever_they_can() {
    let checks = ["pack", "opaque", "pack"].map(check_of).concat();
    let project = project(&format!(
        "range = {{ x = \"0..9\" }}\nstub = [\"sensor\"]\nproperty = \"cast\"\n{checks}range.x = 1e9"
    ));
    project.write(
        "fpverify.toml",
        &format!(
            "\u{feff}{}",
            project.read("fpverify.toml").replace('\n', "\r\n")
        ),
    );
    let result = expect(&project, 1, "check --json").json();
    let standings: Vec<_> = result["checks"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| json!([it["name"], it["standing"]]))
        .collect();
    assert_eq!(
        json!(standings),
        json!([["pack", "proved"], ["opaque", "proved"], ["pack-2", "new"]])
    );
    crate::schema::check(&[result]);
}

#[test]
fn each_file_is_preprocessed_once_and_only_by_a_trusted_compiler() {
    let project = project(&format!(
        "cc = \"./gcc\"\n{}",
        ["half", "root", "half"]
            .map(|name| check_of(name) + "range.x = \"0..1\"\n")
            .concat()
    ));
    project.write("gcc", "#!/bin/sh\necho \"$@\" >> runs; exec gcc \"$@\"\n");
    std::fs::set_permissions(
        project.folder().join("gcc"),
        std::fs::Permissions::from_mode(0o755),
    )
    .unwrap();
    assert!(expect(&project, 2, "check").stderr.contains("--cc"));
    project.write(
        "fpverify.toml",
        &project.read("fpverify.toml").replace("./gcc", "gcc"),
    );
    let path = format!(".:{}", std::env::var("PATH").unwrap());
    assert_eq!(
        command(project.folder(), "check")
            .env("PATH", path)
            .output()
            .unwrap()
            .status
            .code(),
        Some(2)
    );
    assert!(!project.folder().join("runs").exists());
    expect(&project, 0, "check --cc ./gcc --jobs 3");
    assert_eq!(project.read("runs").matches(" a.c").count(), 1);
}

#[test]
fn a_known_failure_in_one_build_hides_none_in_another() {
    let project = Project::new("void f(int n) { if (n) assert(N != 1); else assert(N != 2); }");
    let commands = |values: &[u8]| {
        let entries = values.iter().map(
            |n| json!({"directory": ".", "file": "a.c", "command": format!("cc -DN={n} a.c")}),
        );
        project.write(
            "compile_commands.json",
            &Value::from_iter(entries).to_string(),
        );
    };
    project.write(
        "fpverify.toml",
        &format!(
            "compile-commands = \"compile_commands.json\"\n{}",
            check_of("f")
        ),
    );
    commands(&[1, 3]);
    assert_eq!(
        summary(&project, 0, "--update-baseline"),
        "1 proved, 1 known, 0 new, 0 unknown"
    );
    commands(&[1, 2]);
    assert_eq!(
        summary(&project, 1, ""),
        "0 proved, 1 known, 1 new, 0 unknown"
    );
}

#[test]
fn the_page_and_the_log_have_what_a_reviewer_needs() {
    let checks = ["pack", "opaque", "root"].map(check_of).concat();
    let project = project(&format!("{checks}name = \"<b>root\"\nrange.x = \"0..1\""));
    let outer = project.folder().parent().unwrap();
    let folder = project.folder().file_name().unwrap().to_str().unwrap();
    assert_eq!(
        run_in(outer, &format!("check {folder} --sarif {folder}/a.sarif")).code,
        1
    );
    let page = project.read("fpverify-out/project.html");
    let hash = std::process::Command::new("sha256sum")
        .arg(project.folder().join("prelude.h"))
        .output()
        .unwrap()
        .stdout;
    let hash = String::from_utf8_lossy(&hash[..64]);
    for wanted in [
        "never reached",
        "x86-64",
        "is from 0 to 1",
        "--sarif",
        &hash,
        "href=\"project.checks/pack.html\"",
    ] {
        assert!(page.contains(wanted), "{wanted}");
    }
    assert!(!page.contains("<b>"));
    assert!(
        project
            .read("fpverify-out/project.checks/pack.html")
            .contains("UNSAFE")
    );

    let log = crate::sarif::read_log(&project);
    assert_eq!(log["automationDetails"]["id"], "fpverify/fpverify.toml/");
    let results = log["results"].as_array().unwrap();
    assert_eq!(results.len(), 2);
    for result in results {
        assert_eq!(
            result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"],
            "a.c"
        );
        assert!(result["partialFingerprints"]["primaryLocationLineHash"].is_string());
    }

    expect(&project, 3, "check --only opaque");
    assert!(
        !project
            .folder()
            .join("fpverify-out/project.checks/pack.html")
            .exists()
    );
}

#[test]
fn a_check_that_no_run_comes_to_is_not_counted_as_proved() {
    let project = Project::new(CODE);
    let text = project
        .run("--function root --range x=0..1 --property nan --all")
        .stdout;
    assert!(text.contains("1 check proved, 1 never reached"), "{text}");
    let text = project
        .run("--function root --range x=0..20 --property overflow --all")
        .stdout;
    assert!(!text.contains("never reached"), "{text}");
}

#[test]
fn init_finds_what_computes_with_floats() {
    let project = Project::new(
        "struct tank { float level, rate; int pumps; };
         static float scale(float x) { return x * 3; }
         float mean(const float *samples, int n) { float s = 0; for (int i = 0; i < n; i++) s += scale(samples[i]); return s / n; }
         void least(const float *all, int count, float *result) { if (result) *result = all[count - 1] / 2; }
         float fill(const struct tank *t) { return t->level + t->rate; }
         int count(int n) { return n / 2; }",
    );
    project.write("b.c", "struct tank; float fill(const struct tank *); void show(float); void top(void) { fill(0); }");
    project.write("broken.c", "no C");
    let entries = ["a.c", "b.c", "broken.c"]
        .map(|file| json!({"directory": "..", "file": file, "command": format!("cc -c {file}")}));
    assert!(
        expect(&project, 2, "init")
            .stderr
            .contains("compile_commands.json")
    );
    std::fs::create_dir(project.folder().join("out")).unwrap();
    project.write("out/compile_commands.json", &json!(entries).to_string());
    assert!(expect(&project, 0, "init").stderr.contains("broken.c"));
    let text = project.read("fpverify.toml");
    let functions: Vec<_> = text
        .lines()
        .filter_map(|line| line.strip_prefix("function = "))
        .collect();
    assert_eq!(
        functions,
        ["\"mean\"", "\"least\"", "\"fill\"", "\"top\""],
        "{text}"
    );
    assert!(
        text.contains("length.all = ") && !text.contains("length.result"),
        "{text}"
    );
    assert!(
        text.contains("length.samples = \"n\"") && text.contains("# range.\"t->rate\""),
        "{text}"
    );

    expect(&project, 1, "check --only mean");
    project.write(
        "fpverify.toml",
        &text.replace("# range.", "range.").replace("LO..HI", "0..9"),
    );
    assert_eq!(
        summary(&project, 1, ""),
        "3 proved, 0 known, 1 new, 0 unknown"
    );
    assert!(
        expect(&project, 2, "init")
            .stderr
            .contains("will not be overwritten")
    );
}

#[test]
fn a_check_can_limit_a_rounding_error() {
    // Doubling is exact, and the sum of two numbers below 2 is off by up to 2^-23.
    let limited = |function: &str, limit: &str| {
        format!(
            "{}name = \"{function} {limit}\"\nmax-absolute = {limit}\n",
            check_of(function)
        )
    };
    let top = "property = [\"nan\"]\nwork = 5\nrange = { x = \"1..2\", y = \"1..2\" }\n";
    let checks = [
        limited("twice", "0"),
        limited("sum", "1.2e-7"),
        limited("sum", "1e-7"),
        check_of("sum"),
    ];
    let project = project(&format!("{top}{}", checks.concat()));
    project.write(
        "a.c",
        "float twice(float x) { return 2 * x; }\nfloat sum(float x, float y) { return x + y; }",
    );
    let run = expect(&project, 1, "check --sarif a.sarif");
    assert!(
        run.stdout.contains("is exceeded")
            && run
                .stdout
                .ends_with("3 proved, 0 known, 1 new, 0 unknown\n"),
        "{}",
        run.stdout
    );
    let log: Value = serde_json::from_str(&project.read("a.sarif")).unwrap();
    let result = &log["runs"][0]["results"][0];
    let line = &result["locations"][0]["physicalLocation"]["region"]["startLine"];
    assert_eq!((&result["ruleId"], line), (&json!("accuracy"), &json!(2)));
    assert!(
        project
            .read("fpverify-out/project.checks/sum_1e-7.html")
            .contains("BEYOND")
    );
    assert_eq!(
        summary(&project, 0, "--update-baseline"),
        "3 proved, 1 known, 0 new, 0 unknown"
    );

    for (keys, complaint) in [
        (
            "[[check]]\nfunction = \"half\"\nreference = \"sqrt\"",
            "needs `max-absolute`",
        ),
        (
            "[[check]]\nfunction = \"half\"\nmax-ulps = 1\nproperty = [\"nan\"]",
            "does not apply",
        ),
        (
            "max-ulps = 1\n[[check]]\nfunction = \"half\"",
            "belongs in a `[[check]]`",
        ),
    ] {
        let stderr = expect(&self::project(keys), 2, "check").stderr;
        assert!(stderr.contains(complaint), "{stderr}");
    }
}
