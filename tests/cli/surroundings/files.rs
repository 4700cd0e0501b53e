//! An existing file is replaced only if fpverify wrote it, and no earlier page stays.

use super::{PROGRAM, Site, commands};
use std::os::unix::fs::symlink;

const MINE: &str = "/* Mine, for fpverify. */\n";
const OUTPUTS: &str = "--harness h.c --sarif s.sarif --witness w.yml --witness w.graphml";

/// Each way to name an output, and the file.
fn outputs() -> Vec<(String, String)> {
    let pages = commands().map(|(arguments, _)| (format!("{arguments} --report p"), "p".into()));
    let named = ["h.c", "s.sarif", "w.yml", "w.graphml"];
    let named = named.map(|file| (format!("a.c {OUTPUTS}"), file.into()));
    let files = "results.json results.csv index.html journal.jsonl journal.previous.jsonl \
                 tasks/a.c.html tasks/a.c.witness.yml";
    let batch = "batch a.c --output . --witnesses";
    let batch = files.split(' ').map(|file| (batch.into(), file.into()));
    pages.chain(named).chain(batch).collect()
}

#[test]
fn no_output_replaces_a_users_file_or_follows_a_link() {
    let site = Site::new(PROGRAM);
    std::fs::create_dir(site.path("tasks")).unwrap();
    for (arguments, file) in outputs() {
        site.0.write(&file, MINE);
        site.expect(&mut site.command(&arguments), 2, "will not be overwritten");
        assert_eq!(site.0.read(&file), MINE);
        std::fs::remove_file(site.path(&file)).unwrap();
        symlink(site.path("elsewhere"), site.path(&file)).unwrap();
        site.expect(&mut site.command(&arguments), 2, "is a link");
        assert!(!site.path("elsewhere").exists());
        std::fs::remove_file(site.path(&file)).unwrap();
    }
}

#[test]
fn a_file_that_only_starts_like_one_of_ours_is_not_replaced() {
    let site = Site::new(PROGRAM);
    for text in [
        "#!/bin/sh\nexec \"$@\"\n# My wrapper.\n",
        "<!doctype html>\n<html lang=\"en\">\n<head>\n<title>fpverify</title>",
        "<?xml version=\"1.0\"?>\n  <data key=\"producer\">CPAchecker</data>",
    ] {
        site.0.write("mine", text);
        site.expect(&mut site.command("a.c --report mine"), 2, "not as fpverify");
    }
}

#[test]
fn what_is_at_the_default_path_costs_only_the_page() {
    let site = Site::new(PROGRAM);
    site.0.write("notes", MINE);
    for (arguments, page) in commands().filter(|(it, _)| !it.starts_with("batch")) {
        std::fs::remove_file(site.path(page)).unwrap();
        symlink("../notes", site.path(page)).unwrap();
        site.expect(&mut site.command(arguments), 1, "is a link");
        std::fs::remove_file(site.path(page)).unwrap();
        site.0.write(page, MINE);
        site.expect(&mut site.command(arguments), 1, "will not be overwritten");
        assert_eq!([site.0.read("notes"), site.0.read(page)], [MINE; 2]);
    }
}

#[test]
fn the_files_of_this_and_of_the_first_release_are_replaced() {
    let site = Site::new(PROGRAM);
    site.add_released();
    let arguments = format!("a.c --verdict-only {OUTPUTS} --report out/index.html");
    for _ in 0..2 {
        site.expect(&mut site.command(&arguments), 1, "SARIF written");
    }
    for file in ["h.c", "s.sarif", "w.yml", "w.graphml", "out/index.html"] {
        let text = site.0.read(file);
        assert!(text.contains("a.c") && !text.contains("absorb"), "{file}");
    }
    let edited = site
        .0
        .read("h.c")
        .replace("Build and run", "Build, and then run");
    site.0.write("h.c", &edited);
    site.expect(
        &mut site.command(&arguments),
        2,
        "h.c is not as fpverify wrote it",
    );
}

#[test]
fn no_page_stays_beside_a_newer_result() {
    for (arguments, code) in [
        ("a.c --function lose --range x=1..2 --property nan", 0),
        ("a.c --verdict-only", 1),
        ("a.c --no-report --localize-time 0.1", 1),
        ("a.c --verdict-only --report elsewhere", 1),
        ("a.c -Dfloat=syntax", 2),
        ("search a.c --function lose --range x=1..2 --effort 0.01", 0),
        ("search a.c --function lose --timeout 0.00001", 3),
        #[cfg(target_arch = "x86_64")]
        ("stochastic a.c --tolerance 1e-3 --samples 8 --no-report", 1),
    ] {
        let site = Site::new(PROGRAM);
        site.expect(&mut site.command(arguments), code, "");
        assert!(!site.path("fpverify-out/a.html").exists(), "{arguments}");
    }
}

#[test]
fn no_witness_or_log_outlasts_its_verdict_but_a_harness_does() {
    let site = Site::new("int main(void) { syntax }");
    site.add_released();
    site.expect(&mut site.command(&format!("a.c {OUTPUTS}")), 2, "");
    let stays = ["h.c", "s.sarif", "w.yml", "w.graphml"].map(|file| site.path(file).exists());
    assert_eq!(stays, [true, false, false, false]);
}
