//! Memory that runs out. None of these programs is safe, so none may be called so.

use super::{PROGRAM, Site, commands, eventually, limit, limited, said};

const MEGABYTE: u64 = 1 << 20;
/// Holds a gigabyte before it fails.
const HOARD: &str = "float hoard(float x) {
  for (int i = 0; i < 64; i++) __builtin_memset(malloc(1 << 24), 1, 1 << 24);
  return x;
}
int main(void) { hoard(0); reach_error(); }";
/// Fails on few inputs, which a SAT solver needs long to find.
const CIRCUIT: &str = "int main(void) {
  double x = any_double(), y = x;
  for (int i = 0; i < 24; i++) y = y / (x + i) + y * y;
  assert(y != 0.7);
}";

fn status(process: u32, field: &str) -> u64 {
    let text = std::fs::read_to_string(format!("/proc/{process}/status")).unwrap();
    let value = text.lines().find_map(|line| line.strip_prefix(field));
    let kilobytes = value.and_then(|value| value.split_whitespace().next()?.parse().ok());
    kilobytes.unwrap_or(0) << 10
}

#[test]
fn too_little_for_a_stack_is_refused() {
    let site = Site::new(PROGRAM);
    for resource in [libc::RLIMIT_AS, libc::RLIMIT_DATA] {
        // Stochastic mode does not parse, and so needs no large stack.
        for (arguments, _) in commands().filter(|it| !it.0.starts_with("stochastic")) {
            let mut command = limited(site.command(arguments), resource, 400 * MEGABYTE);
            site.expect(&mut command, 2, "`ulimit -v`");
        }
    }
}

#[test]
fn the_option_stops_each_command() {
    let site = Site::new(HOARD);
    for arguments in ["a.c", "search a.c --function hoard", "batch a.c"] {
        let mut command = site.command(&format!("{arguments} --memory 60"));
        site.expect(&mut command, 3, "out of memory");
    }
}

#[test]
#[cfg(target_arch = "x86_64")]
fn a_sample_gets_all_of_its_memory_and_no_more() {
    let site = Site::new(
        "int puts(const char *);
         int main(void) { puts(malloc(20 << 20) && !malloc(20 << 20) ? \"once\" : \"\"); }",
    );
    let mut command = site.command("stochastic a.c --memory 35 --jobs 4 --rounding nearest");
    site.expect(&mut command, 0, "once");
}

#[test]
fn a_page_does_not_copy_a_long_line_for_each_check() {
    let sum = "s += a[i] * 1.0000000000000000000000000000000000000000000000000000000000000f;";
    let body = sum.repeat(3000);
    let site = Site::new(&format!(
        "int main(void) {{ reach_error(); float a[1] = {{1}}, s = 0; int i = any_int(); {body} }}"
    ));
    let command = site.command("a.c --verdict-only --report page");
    let mut command = limited(command, libc::RLIMIT_DATA, 700 * MEGABYTE);
    site.expect(&mut command, 1, "report written");
}

/// Lets a verification have no more data than it has once that many bytes are resident.
fn starve(source: &str, options: &str, resident: u64) {
    let site = Site::new(source);
    let arguments = format!("a.c --json --verdict-only {options}");
    let child = site.command(&arguments).spawn().unwrap();
    let has_grown = eventually(|| status(child.id(), "RssAnon:") > resident);
    limit(child.id(), libc::RLIMIT_DATA, status(child.id(), "VmData:"));
    let output = child.wait_with_output().unwrap();
    let story = said(&output);
    assert!(has_grown && output.status.code() == Some(3), "{story}");
    let result: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    let reason = result["reason"]["message"].as_str().unwrap();
    assert!(reason.starts_with("out of memory"), "{story}");
    site.assert_clean(&story);
}

#[test]
fn a_failed_allocation_is_unknown() {
    starve(HOARD, "--engine execute", 30 * MEGABYTE);
}

#[test]
fn a_failed_allocation_in_a_sat_solver_is_unknown() {
    starve(CIRCUIT, "--engine sat --property reach", 100 * MEGABYTE);
}

#[test]
fn threads_that_cannot_be_had_are_no_bug() {
    let site = Site::new(PROGRAM);
    for (arguments, _) in commands() {
        let command = site.command(&format!("{arguments} --json"));
        let mut command = limited(command, libc::RLIMIT_AS, 4000 * MEGABYTE);
        // No thread that takes the default size can be started.
        command.env("RUST_MIN_STACK", (8000 * MEGABYTE).to_string());
        let output = command.output().unwrap();
        let story = said(&output);
        assert!(matches!(output.status.code(), Some(2 | 3)), "{story}");
        let result: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
        assert!(result.to_string().contains("out of memory"), "{story}");
        site.assert_clean(&story);
    }
}
