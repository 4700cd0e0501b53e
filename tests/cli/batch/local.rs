//! Batches on this machine.

use super::{FAILS, HOLDS, WAITS, batch, suite, text, wait_until, write_body};
use crate::support::{Project, command, pseudo_terminal, run_in};
use crate::{browser, schema};
use std::io::Read;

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
}

#[test]
fn the_page_keeps_its_filter_and_leads_to_each_run_and_back() {
    let project = suite(&[("a", HOLDS, true), ("b", FAILS, false), ("c", FAILS, true)]);
    assert_eq!(batch(&project, "--witnesses").code, 1);
    let out = project.folder().join("out");
    for mut page in browser::Page::in_each_browser(&out.join("index.html")) {
        let tasks = |page: &mut browser::Page| page.text("#runs tbody td:first-child");
        assert_eq!(
            [page.text("#shown"), tasks(&mut page)],
            ["3 of 6", "c.ymla.ymlb.yml"]
        );
        page.assert_shows("#runs tbody", &["YAML GraphML"]);
        assert_eq!(page.text(".plot text[text-anchor=middle]"), "12");
        page.assert_legible();
        page.click("#runs th button");
        page.click("#runs th button");
        for (word, expected) in [("safe", "a.yml"), ("unsafe", "c.ymlb.yml")] {
            page.filter(word);
            page.reload();
            assert_eq!(tasks(&mut page), expected);
            assert_eq!(
                page.evaluate("document.getElementById('search').value"),
                word
            );
        }
        page.visit(&out.join("tasks/c.yml.unreach-call.html"));
        page.assert_shows("#task .bad", &["safe is expected"]);
        let back = page.evaluate("document.querySelector('#task a').href");
        assert!(
            back.as_str().unwrap().ends_with("/out/index.html"),
            "{back}"
        );
    }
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
fn localizing_adds_faults_to_a_page() {
    let body = "float x = any_float(); assume(x > 0 && x < 9); if (x - 1 < 0) reach_error();";
    let project = suite(&[("a", body, false)]);
    let has_faults = |options| {
        assert_eq!(batch(&project, options).code, 0);
        project
            .read("out/tasks/a.yml.unreach-call.html")
            .contains("id=\"faults\"")
    };
    assert_eq!(["", "--localize --resume"].map(has_faults), [false, true]);
}

#[test]
fn the_page_can_go_elsewhere_but_not_over_a_task() {
    let project = suite(&[("a", FAILS, false)]);
    for (page, way) in [("all.html", "out"), ("new/all.html", "../out")] {
        assert_eq!(batch(&project, &format!("--report {page}")).code, 0);
        let link = format!("\"{way}/tasks/a.yml.unreach-call.html\"");
        assert!(project.read(page).contains(&link), "{link}");
    }
    for input in ["all.set", "t/a.yml", "call.prp"] {
        let run = batch(&project, &format!("--report {input}"));
        assert!(run.code == 2 && run.stderr.contains("is an input"));
    }
}

#[test]
fn a_terminal_shows_a_bar() {
    let project = suite(&[("a", HOLDS, true), ("b", WAITS, true)]);
    let [mut screen, terminal] = pseudo_terminal();
    let mut running = command(project.folder(), "batch all.set --jobs 1")
        .env("TERM", "xterm")
        .stderr(terminal)
        .spawn()
        .unwrap();
    let mut shown = Vec::new();
    while !String::from_utf8_lossy(&shown).contains("1/2 runs") {
        let mut byte = [0];
        screen.read_exact(&mut byte).unwrap();
        shown.extend(byte);
    }
    // SAFETY: sending a signal touches no memory.
    unsafe { libc::kill(running.id() as i32, libc::SIGINT) };
    // A terminal that nobody has open ends with an error.
    let _ = screen.read_to_end(&mut shown);
    running.wait().unwrap();
    let shown = String::from_utf8_lossy(&shown);
    assert!(
        shown.contains("\x1b[2Kinterrupted: add --resume"),
        "{shown:?}"
    );
}

#[test]
fn names_stay_text_in_a_spreadsheet() {
    let project = Project::new("");
    let names = [
        "+1.c",
        "-1.c",
        "1e5.c",
        "=A1.c",
        "@A1.c",
        "\t=A1.c",
        "a\",=A1.c",
    ];
    for name in names {
        project.write(name, "");
    }
    run_in(project.folder(), "batch . --no-report --output out");
    let table = project.read("out/results.csv");
    for name in &names[..6] {
        assert!(table.contains(&format!("\n'{name},")), "{name}\n{table}");
    }
    assert!(table.contains("\n\"a\"\",=A1.c\","), "{table}");
}

#[test]
fn limits_stop_a_task() {
    let project = suite(&[("a", WAITS, true)]);
    let result = batch(&project, "--json --wall-timeout 0.2").json();
    assert_eq!(result["runs"][0]["verdict"], "timeout");
    write_body(&project, "a", HOLDS);
    let result = batch(&project, "--json --timeout 0.00001 --wall-timeout 900").json();
    assert_eq!(result["runs"][0]["detail"], "out of CPU time");
    assert!(
        project
            .read("out/index.html")
            .contains("\"badge warn\">1 UNDECIDED")
    );
    assert!(
        batch(&project, "-- --harness h.c")
            .stderr
            .contains("--harness cannot follow")
    );
}

#[test]
fn only_a_batch_that_decides_every_task_succeeds() {
    let project = suite(&[
        ("a", HOLDS, true),
        ("b", "void f(void); f(); reach_error();", true),
    ]);
    let run = batch(&project, "");
    assert!(
        run.code == 3 && run.stdout.contains("unknown: b.yml"),
        "{}",
        run.stdout
    );
    for mut page in browser::Page::in_each_browser(&project.folder().join("out/index.html")) {
        assert_eq!(page.text(".badge.warn"), "1 UNDECIDED");
        page.assert_shows("#runs td:last-child code", &["f"]);
        page.assert_legible();
    }
    write_body(&project, "b", HOLDS);
    for (options, code) in [
        ("", 0),
        ("--timeout 0.00001", 3),
        ("--property end.prp", 3),
        ("--property end.prp --property call.prp", 3),
        ("--property unreach-call --property no-overflw", 2),
    ] {
        assert_eq!(batch(&project, options).code, code, "{options}");
    }
}

#[test]
fn the_warnings_of_a_run_are_in_every_form_of_the_results() {
    let project = suite(&[("a", "assume(any_float() > 1 / 0.0); reach_error();", true)]);
    let shown = batch(&project, "").stdout;
    assert!(
        shown.starts_with("warning: a.yml (unreach-call): "),
        "{shown}"
    );
    let resumed = batch(&project, "--resume --json").json();
    let warning = resumed["runs"][0]["warnings"][0].as_str().unwrap();
    for file in ["out/results.csv", "out/index.html"] {
        assert!(project.read(file).contains(warning), "{file}");
    }
}

#[test]
fn a_folder_gives_the_tasks_behind_a_link_and_beside_earlier_results() {
    let project = suite(&[("a", HOLDS, false)]);
    std::fs::create_dir(project.folder().join("links")).unwrap();
    std::os::unix::fs::symlink("../t", project.folder().join("links/t")).unwrap();
    for _ in 0..2 {
        let run = run_in(
            project.folder(),
            "batch links --output t --witnesses --json",
        );
        let total = &run.json()["total"];
        assert!(total["wrong"] == 1 && total["errors"] == 0, "{total}");
    }
}

#[test]
fn no_file_of_an_earlier_batch_stays_beside_newer_results() {
    let project = suite(&[("a", FAILS, false), ("b", FAILS, false)]);
    assert_eq!(batch(&project, "--witnesses").code, 0);
    let files = || {
        project
            .folder()
            .join("out/tasks")
            .read_dir()
            .unwrap()
            .count()
    };
    assert_eq!(files(), 6);
    project.write("out/tasks/notes.html", "mine");
    let fewer = run_in(project.folder(), "batch t/a.yml --output out --no-report");
    assert_eq!((fewer.code, files()), (0, 1));
}

#[test]
fn a_page_that_is_missing_is_an_error_or_is_written_again() {
    let project = suite(&[("a", HOLDS, true)]);
    let page = project.folder().join("out/tasks/a.yml.unreach-call.html");
    std::fs::create_dir_all(&page).unwrap();
    let run = batch(&project, "--json");
    assert!(
        run.code == 2 && run.json()["total"]["correct"] == 1,
        "{}",
        run.stderr
    );
    std::fs::remove_dir(&page).unwrap();
    for _ in 0..2 {
        assert_eq!(batch(&project, "--resume").code, 0);
        std::fs::remove_file(&page).unwrap();
    }
}

#[test]
fn a_comparison_names_the_runs_that_became_wrong_or_are_gone() {
    let project = suite(&[("a", HOLDS, true), ("b", HOLDS, true)]);
    assert_eq!(batch(&project, "--property reach").code, 0);
    project.write("t/a.yml", &project.read("t/a.yml").replace("true", "false"));
    std::fs::remove_file(project.folder().join("t/b.yml")).unwrap();
    let shown = batch(&project, "--property reach --compare out").stdout;
    for part in [
        "s (correct) -> safe in",
        "s (wrong)",
        "b.yml (unreach-call): removed",
    ] {
        assert!(shown.contains(part), "{shown}");
    }
    for mut page in browser::Page::in_each_browser(&project.folder().join("out/index.html")) {
        page.assert_shows("#changes tbody", &["(wrong)", "b.yml", "removed"]);
        page.assert_legible();
    }
    schema::check(&[batch(&project, "--compare out --json").json()]);
}

#[test]
fn options_of_the_program_and_the_engines_are_passed_on_and_no_others() {
    let project = suite(&[("a", "if (any_float() * 0 == LIMIT) reach_error();", true)]);
    let options = "-- -DLIMIT=1 --rounding rtz --engine sat --seed 3";
    assert_eq!(batch(&project, options).code, 0);
    for option in [
        "--emit dimacs",
        "--data-model ILP32",
        "--verdict-only",
        "--timeout 1",
    ] {
        let run = batch(&project, &format!("-- {option}"));
        assert!(
            run.code == 2 && run.stderr.contains("cannot follow"),
            "{option}: {}",
            run.stderr
        );
    }
}

#[test]
fn a_c_file_takes_the_target_that_follows_the_tasks() {
    let project = Project::new("int main(void) { assert(sizeof(long) == 8); }");
    for (options, code) in [
        ("", 0),
        ("-- --target cortex-m0", 1),
        ("--data-model ILP32", 1),
    ] {
        let run = run_in(project.folder(), &format!("batch a.c {options}"));
        assert_eq!(run.code, code, "{options}: {}", run.stdout);
    }
}
