//! Each example gives the verdicts that its first comment promises.

use crate::support::run_in;
use std::path::Path;

#[test]
fn examples_do_as_they_say() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let files = std::fs::read_dir(root.join("examples"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    for file in files.filter(|file| file.extension().is_some_and(|extension| extension == "c")) {
        let text = std::fs::read_to_string(&file).unwrap();
        let commands: Vec<_> = text
            .lines()
            .filter_map(|line| line.strip_prefix(" *   fpverify "))
            .collect();
        assert!(!commands.is_empty(), "{} shows no command", file.display());
        for command in commands {
            let (arguments, verdict) = command.rsplit_once('(').unwrap();
            let result = run_in(root, &format!("{arguments} --json")).json();
            assert_eq!(
                result["verdict"],
                verdict.trim_end_matches(')'),
                "{command}: {result}"
            );
            assert_eq!(result["warnings"], serde_json::json!([]));
        }
    }
}
