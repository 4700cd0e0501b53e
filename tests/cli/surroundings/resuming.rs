//! `batch --resume` keeps a result only for the very program that was verified.

use super::{COMPILE, Site};

const BOUNDED: &str = "#include HEADER\nint main(void) { assert(LIMIT < 5); }";

fn site(header: &str) -> Site {
    let site = Site::new(&format!("#define HEADER <limit.h>\n{BOUNDED}"));
    for folder in ["near", "far"] {
        std::fs::create_dir(site.path(folder)).unwrap();
    }
    site.0.write("far/limit.h", header);
    site
}

fn resume(site: &Site, code: i32, kept: u32) {
    let mut command = site.command("batch a.c --resume");
    site.expect(
        command.env("CPATH", "near:far"),
        code,
        &format!("with {kept} of 1"),
    );
}

#[test]
fn a_header_counts_however_it_is_found() {
    let site = site("#define LIMIT 1");
    resume(&site, 0, 0);
    resume(&site, 0, 1);
    site.0.write("far/limit.h", "#define LIMIT 9");
    resume(&site, 1, 0);
    site.0.write("near/limit.h", "#define LIMIT 2");
    resume(&site, 0, 0);
}

#[test]
fn a_file_that_was_another_during_its_run_is_verified_again() {
    let site = site("#define LIMIT 9");
    site.install(
        "cc",
        &format!("echo \"#define LIMIT 1\" > far/limit.h; {COMPILE}"),
    );
    resume(&site, 0, 0);
    site.install("cc", COMPILE);
    site.0.write("far/limit.h", "#define LIMIT 9");
    resume(&site, 1, 0);
}

#[test]
fn a_folder_of_the_first_release_is_compared_and_resumed() {
    let site = Site::new("");
    site.add_released();
    let tasks = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/batch/all.set");
    let run = |part| {
        let mut command = site.command("batch --output out --resume --compare out");
        site.expect(command.arg(tasks), 0, part);
    };
    // Another binary has found those results, so they are found again.
    run("with 0 of 2");
    run("with 2 of 2");
    site.add_released();
    run("0 added, 0 removed");
}
