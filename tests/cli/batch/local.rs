//! Batches on this machine.

use super::{FAILS, HOLDS, WAITS, batch, suite, text, wait_until, write_body};
use crate::support::command;
use crate::{browser, schema};

#[test]
fn scores_each_kind_of_run() {
    let tasks = [
        ("=a", HOLDS, true),
        ("b", FAILS, false),
        ("c", HOLDS, false),
        ("d", FAILS, true),
    ];
    let project = suite(&tasks);
    project.write("t/e.yml", "input_files: [");
    let run = batch(&project, "--json");
    let (result, out) = (run.json(), project.folder().join("out"));
    let counts = ["correct", "wrong", "errors", "unsupported", "score"];
    let counts = counts.map(|name| result["total"][name].as_i64().unwrap());
    assert_eq!((run.code, counts), (1, [2, 2, 1, 4, 2 + 1 - 32 - 16]));
    schema::check(&[result]);
    assert!(
        batch(&project, "--resume")
            .stdout
            .contains("malformed: e.yml")
    );
    assert!(text(out.join("results.csv")).contains("\n'=a.yml,unreach-call,safe,safe,correct,"));
    assert!(out.join("tasks/b.yml.unreach-call.html").is_file());
    let Some(mut page) = browser::Page::open(&out.join("index.html")) else {
        return;
    };
    assert_eq!(page.text("#shown"), "5 of 9");
    page.click("#runs th button");
    assert_eq!(page.text("#runs tbody a"), "=a.ymlb.ymlc.ymld.yml");
}

#[test]
fn resumes_only_what_is_unchanged() {
    let project = suite(&[("a", HOLDS, true), ("b", FAILS, false)]);
    let kept = |options: &str, count| {
        let run = batch(&project, &format!("--resume {options}"));
        assert!(
            run.stderr.contains(&format!("with {count} of 2")),
            "{}",
            run.stderr
        );
        run
    };
    assert_eq!(kept("", 0).stdout, kept("", 2).stdout);
    kept("--timeout 50", 0);
    write_body(&project, "b", HOLDS);
    let changes = kept("--compare out", 1).stdout;
    assert!(
        changes.contains("b.yml (unreach-call): unsafe in"),
        "{changes}"
    );
    project.write(
        "prelude.h",
        &(text(project.folder().join("prelude.h")) + "\n"),
    );
    kept("", 0);
}

#[test]
fn a_killed_batch_resumes_to_the_same_table() {
    let project = suite(&[("a", HOLDS, true), ("b", WAITS, true), ("c", FAILS, false)]);
    let mut running = command(project.folder(), "batch all.set --output out --jobs 1")
        .spawn()
        .unwrap();
    wait_until(|| text(project.folder().join("out/journal.jsonl")).contains("safe"));
    assert!(batch(&project, "").stderr.contains("another batch"));
    running.kill().unwrap();
    running.wait().unwrap();
    write_body(&project, "b", HOLDS);
    let resumed = batch(&project, "--resume");
    assert!(resumed.stderr.contains("with 1 of 3"), "{}", resumed.stderr);
    assert_eq!(
        (resumed.code, resumed.stdout),
        (0, batch(&project, "").stdout)
    );
}

#[test]
fn limits_stop_a_task() {
    let project = suite(&[("a", WAITS, true)]);
    let result = batch(&project, "--json --wall-timeout 0.2").json();
    assert_eq!(result["runs"][0]["verdict"], "timeout");
    write_body(&project, "a", HOLDS);
    let result = batch(&project, "--json --timeout 0.00001").json();
    assert_eq!(result["runs"][0]["detail"], "out of CPU time");
    assert!(
        batch(&project, "-- --harness h.c")
            .stderr
            .contains("--harness cannot follow")
    );
}
