//! What Slurm's commands are told, with scripts in their place.

use super::{PROGRAM, Site};

/// Keeps its arguments, and has the first `squeue` after it show the array.
const SBATCH: &str = "echo \"$*\" >> submitted; : > queued; echo 7
    while [ \"${1#-}\" != \"$1\" ]; do shift; done; echo \"$*\" > element";
/// Shows a queued array only if it is asked rightly, and runs it before the next question.
const SQUEUE: &str = "echo CLUSTER: far; [ -z \"$SQUEUE_STATES\" ] || exit 0
    case \"$*\" in *--clusters=far*) ;; *) exit 0;; esac
    if [ -e queued ]; then rm queued; echo 7_0; SLURM_ARRAY_TASK_ID=0 sh $(cat element) >&2; fi";

#[test]
fn an_array_is_followed_on_its_cluster_with_the_users_choice_of_memory() {
    for (options, has_default) in [
        ("--sbatch=--clusters=far --sbatch=--mem-per-cpu=2G", false),
        ("--sbatch=-Mfar", true),
    ] {
        let site = Site::new(PROGRAM);
        site.install("sbatch", SBATCH);
        site.install("squeue", SQUEUE);
        let mut command = site.command(&format!("batch a.c --slurm {options}"));
        site.expect(command.env("SQUEUE_STATES", "PENDING"), 1, "unsafe: a.c");
        let submitted = site.0.read("submitted");
        assert_eq!(submitted.lines().count(), 1, "{submitted}");
        assert_eq!(submitted.contains("--mem="), has_default, "{submitted}");
    }
}
