//! When and where the report is written.

use crate::support::{Project, main_with};
use std::os::unix::fs::symlink;

const FAILS: &str = "assert(any_int());";

fn files(project: &Project) -> Vec<String> {
    let entries = std::fs::read_dir(project.folder()).unwrap();
    let mut names: Vec<_> = entries
        .map(|it| it.unwrap().file_name().into_string().unwrap())
        .collect();
    names.retain(|name| name != "a.c" && name != "prelude.h");
    names.sort();
    names
}

#[test]
fn only_a_failure_leaves_a_report_unasked() {
    let (failing, safe) = (
        main_with(FAILS),
        main_with("int x = any_int(); assert(x == x);"),
    );
    assert_eq!(safe.run("").code, 0);
    assert_eq!(failing.run("--no-report").code, 1);
    assert_eq!(failing.run("--verdict-only").code, 1);
    assert!(files(&safe).is_empty() && files(&failing).is_empty());

    assert!(
        failing
            .run("")
            .stdout
            .ends_with("report written to fpverify-out/a.html\n")
    );
    assert!(failing.read("fpverify-out/a.html").ends_with("</html>"));
    assert_eq!(
        safe.json("--verdict-only --report r.html")["report"],
        "r.html"
    );
    assert_eq!(files(&safe), ["r.html"]);
}

#[test]
fn no_input_is_overwritten_under_any_name() {
    let project = Project::new("#include \"body.inc\"");
    project.write("body.inc", "int main(void) { assert(any_int()); }");
    symlink("a.c", project.folder().join("link.html")).unwrap();
    let before = ["a.c", "prelude.h", "body.inc"].map(|name| project.read(name));
    for option in ["--report", "--sarif"] {
        for name in ["a.c", "prelude.h", "link.html", "body.inc"] {
            let message = project.refusal(&format!("{option} {name}"));
            assert!(message.contains("will not be overwritten"), "{message}");
        }
    }
    assert_eq!(
        before,
        ["a.c", "prelude.h", "body.inc"].map(|name| project.read(name))
    );
}

#[test]
fn an_unwritable_path_costs_only_the_report() {
    let project = main_with(FAILS);
    project.write("fpverify-out", "a file, where a folder is wanted");
    std::fs::create_dir(project.folder().join("folder")).unwrap();
    for (options, path) in [
        ("", "fpverify-out/a.html"),
        ("--report folder", "folder"),
        ("--no-report --sarif a.c/s", "a.c/s"),
    ] {
        let run = project.run(options);
        assert_eq!(run.code, 1);
        assert!(run.stdout.starts_with("UNSAFE") && !run.stdout.contains("written to"));
        assert!(
            run.stdout.contains(&format!("cannot write {path}: ")),
            "{}",
            run.stdout
        );
    }
    assert_eq!(files(&project), ["folder", "fpverify-out"]);
}

#[test]
fn a_missing_folder_is_made() {
    let project = main_with(FAILS);
    project.expect("unsafe", "--sarif new/folder/log");
    assert!(project.read("new/folder/log").contains("2.1.0"));
}

#[test]
fn a_safe_verdict_without_its_files_is_no_success() {
    let project = main_with("int x = any_int(); assert(x == x);");
    for output in ["--report a.c/r", "--sarif a.c/s", "--witness a.c/w.yml"] {
        let run = project.run(output);
        assert!(
            run.code == 2 && run.stdout.contains("cannot write a.c/"),
            "{output}"
        );
    }
    let message = project.refusal("--sarif w.yml --witness ./w.yml");
    assert!(message.contains("name the same file"), "{message}");
}

#[test]
fn a_descriptor_or_an_empty_file_takes_an_output() {
    let project = main_with(FAILS);
    project.write("made-by-mktemp", "");
    let run = project.run("--verdict-only --sarif /dev/stderr --report made-by-mktemp");
    assert!(run.stderr.contains("2.1.0") && project.read("made-by-mktemp").ends_with("</html>"));
}
