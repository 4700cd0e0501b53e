//! Ctrl-C and `kill` at each stage.

use super::{
    COMPILE, EARLIER, PROGRAM, SPIN, STAY, SWELL, Site, VERIFY, commands, eventually, said,
};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::Command;

fn is_reached(site: &Site) -> bool {
    site.path("reached").exists()
}

/// Stops a command at a stage, as a terminal does and as `kill` does. Returns the last site.
fn interrupt(arguments: &str, set_up: impl Fn() -> Site, is_ready: fn(&Site) -> bool) -> Site {
    let [_, site] = [(libc::SIGINT, -1), (libc::SIGTERM, 1)].map(|(signal, group)| {
        let site = set_up();
        let child = site.command(arguments).process_group(0).spawn().unwrap();
        let was_ready = eventually(|| is_ready(&site));
        // SAFETY: sending a signal touches no memory.
        unsafe { libc::kill(group * child.id() as i32, signal) };
        let output = child.wait_with_output().unwrap();
        let story = format!("{arguments}, signal {signal}\n{}", said(&output));
        assert!(was_ready && output.stdout.is_empty(), "{story}");
        assert_eq!(output.status.signal(), Some(signal), "{story}");
        site.assert_clean(&story);
        for (_, page) in commands() {
            assert_eq!(site.0.read(page), EARLIER, "{story}");
        }
        site
    });
    site
}

fn with_tool(name: &str, script: &str) -> Site {
    let site = Site::new(PROGRAM);
    site.install(name, script);
    site
}

#[test]
fn while_preprocessing() {
    for (arguments, _) in commands() {
        interrupt(arguments, || with_tool("cc", STAY), is_reached);
    }
}

#[test]
fn while_another_solver_works() {
    let solve = format!("[ $1 = --version ] && exit; {STAY}");
    let options = "--engine sat --solver z3";
    for arguments in [format!("a.c {options}"), format!("batch a.c -- {options}")] {
        interrupt(&arguments, || with_tool("z3", &solve), is_reached);
    }
}

#[test]
fn while_localizing() {
    interrupt("a.c", || with_repairs_held_up(STAY), is_reached);
}

/// A failure that is found at once, and whose repairs are compiled by this script.
fn with_repairs_held_up(script: &str) -> Site {
    let site = Site::new(
        "int main(void) {\nfloat x = any_float();\nassume(x >= 0 && x <= 9);\n\
         float y = x - 1;\nassert(y > x); }",
    );
    // Only a repair is compiled from a copy.
    site.install(
        "cc",
        &format!("case \"$*\" in *copy.c*) {script};; esac; {COMPILE}"),
    );
    site
}

#[test]
fn a_limit_that_is_passed_while_localizing_keeps_the_verdict() {
    let site = with_repairs_held_up(SWELL);
    let why = "localizing was cut short: out of memory";
    site.expect(&mut site.command("a.c --memory 150"), 1, why);
    let site = with_repairs_held_up(SPIN);
    let why = "warning: a.c: localizing was cut short: out of time";
    site.expect(
        &mut site.command("batch a.c --localize --timeout 1.5 --wall-timeout 900"),
        1,
        why,
    );
}

#[test]
fn while_writing_reports() {
    let set_up = || {
        let site = Site::new(PROGRAM);
        let made = Command::new("mkfifo").arg(site.path("log")).status();
        assert!(made.unwrap().success());
        site
    };
    let arguments = format!("{VERIFY} --report page --sarif log");
    let site = interrupt(&arguments, set_up, |site| site.path("page").exists());
    assert!(site.0.read("page").ends_with("</html>"));
}

#[test]
fn while_confirming_natively() {
    let building = format!(": > \"$TMPDIR/object\"; {STAY}");
    let running = format!(
        "for last; do :; done; printf '#!/bin/sh\\n%s' '{STAY}' > \"$last\"; chmod +x \"$last\""
    );
    for stage in [building, running] {
        let script = format!("if [ $1 = -E ]; then {COMPILE}; fi; {stage}");
        interrupt(
            "a.c --confirm-native",
            || with_tool("cc", &script),
            is_reached,
        );
    }
}

#[test]
fn while_searching() {
    let script = format!("({COMPILE}); : > reached");
    let is_compiled =
        |site: &Site| is_reached(site) && site.path("tmp").read_dir().unwrap().count() == 0;
    let arguments = "search a.c --function lose --effort 1000000 --max-ulps 1e30 --jobs 2";
    interrupt(arguments, || with_tool("cc", &script), is_compiled);
}

#[test]
#[cfg(target_arch = "x86_64")]
fn while_sampling() {
    let rename =
        "int prctl(int, ...), sleep(int); int main(void) { prctl(15, \"sample\"); sleep(600); }";
    let is_running = |site: &Site| site.processes().contains(&"sample".into());
    interrupt("stochastic a.c", || Site::new(rename), is_running);
    let comparing = "stochastic a.c --samples 2 --compare stay";
    interrupt(comparing, || with_tool("stay", STAY), is_reached);
}

#[test]
fn a_batch_resumes_and_keeps_its_earlier_pages() {
    let page = "fpverify-out/batch/tasks/b.c.html";
    let set_up = || {
        let site = with_tool(
            "cc",
            &format!("case \"$*\" in *b.c*) {STAY};; esac; {COMPILE}"),
        );
        site.0.write("b.c", &site.0.read("a.c"));
        std::fs::create_dir(site.path(page).parent().unwrap()).unwrap();
        site.0.write(page, EARLIER);
        site
    };
    let site = interrupt("batch a.c b.c --jobs 1", set_up, is_reached);
    assert_eq!(site.0.read(page), EARLIER);
    site.install("cc", COMPILE);
    let mut resumed = site.command("batch a.c b.c --resume");
    site.expect(&mut resumed, 1, "resuming with 1 of 2");
    assert!(site.0.read(page).ends_with("</html>"));
}

#[test]
fn a_limit_leaves_as_little_as_a_signal() {
    let site = with_tool("cc", STAY);
    site.expect(
        &mut site.command("a.c --timeout 0.2"),
        3,
        "out of time while compiling",
    );
    site.install("cc", SPIN);
    let mut batch = site.command("batch a.c --timeout 0.1 --wall-timeout 900");
    site.expect(&mut batch, 3, "out of CPU time");
}

#[test]
fn a_crashed_task_is_an_error_and_is_run_again() {
    let site = with_tool("cc", "kill -ABRT $PPID; sleep 600");
    site.expect(&mut site.command("batch a.c"), 2, "crashed: a.c");
    site.install("cc", COMPILE);
    site.expect(&mut site.command("batch a.c --resume"), 1, "with 0 of 1");
}

#[test]
fn the_limits_of_every_command_cover_its_preprocessor() {
    for (arguments, _) in commands().filter(|(it, _)| !it.starts_with("batch")) {
        let code = if arguments.starts_with("stochastic") {
            2
        } else {
            3
        };
        for (script, limit, why) in [
            (STAY, "--timeout 0.1", "time"),
            (SWELL, "--memory 60", "memory"),
        ] {
            let site = with_tool("cc", script);
            site.expect(
                &mut site.command(&format!("{arguments} {limit}")),
                code,
                why,
            );
        }
    }
}

#[test]
fn no_process_outlives_a_kill_and_the_next_run_clears_up() {
    for (arguments, _) in commands() {
        let site = with_tool("cc", &format!("({STAY}); :"));
        site.0.write(
            "plain.i",
            "void reach_error(void); int main(void) { reach_error(); }",
        );
        std::fs::create_dir(site.path("tmp/fpverify-mine")).unwrap();
        let temporaries = || {
            let next = site.command("plain.i --verdict-only").output().unwrap();
            assert_eq!(next.status.code(), Some(1));
            site.path("tmp").read_dir().unwrap().count() - 1
        };
        let mut child = site.command(arguments).spawn().unwrap();
        assert!(
            eventually(|| is_reached(&site)) && temporaries() > 0,
            "{arguments}"
        );
        child.kill().unwrap();
        child.wait().unwrap();
        assert!(eventually(|| site.processes().is_empty()), "{arguments}");
        assert_eq!(temporaries(), 0, "{arguments}");
        assert!(site.path("tmp/fpverify-mine").is_dir());
    }
}
