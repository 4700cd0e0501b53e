//! `--sarif`.

use crate::schema::{DRIFT, check_against};
use crate::support::{Project, main_with, run_in, skip};
use serde_json::{Value, json};

/// The one run of a log, which is held to the schema that `SARIF_SCHEMA` names.
pub fn read_log(project: &Project) -> Value {
    let log: Value = serde_json::from_str(&project.read("a.sarif")).unwrap();
    match std::env::var_os("SARIF_SCHEMA") {
        Some(schema) => check_against(schema.as_ref(), std::slice::from_ref(&log)),
        None => skip("SARIF_SCHEMA is not set"),
    }
    log["runs"][0].clone()
}

/// The byte at which a region starts or ends.
fn offset(text: &str, region: &Value, end: &str) -> usize {
    let number = |name: &str| region[format!("{end}{name}")].as_u64().unwrap() as usize - 1;
    let lines = text.split_inclusive('\n').take(number("Line"));
    let start: usize = lines.map(str::len).sum();
    start
        + text[start..]
            .chars()
            .take(number("Column"))
            .map(char::len_utf8)
            .sum::<usize>()
}

fn bytes(text: &str, region: &Value) -> std::ops::Range<usize> {
    offset(text, region, "start")..offset(text, region, "end")
}

#[test]
fn a_failure_has_a_flow_and_a_fix_that_works() {
    let project = Project::new(&DRIFT.replace("  assert", "  /* é😀 */ assert"));
    assert_eq!(project.run("--sarif a.sarif").code, 1);
    let (run, mut source) = (read_log(&project), project.read("a.c"));
    let result = &run["results"][0];
    let text = |location: &Value| &source[bytes(&source, &location["physicalLocation"]["region"])];
    assert_eq!(result["ruleId"], "reach");
    assert_eq!(text(&result["locations"][0]), "assert(result < 10.0000015)");
    assert_eq!(text(&result["relatedLocations"][0]), "sum += 0.1f");
    let flow = result["codeFlows"][0]["threadFlows"][0]["locations"]
        .as_array()
        .unwrap();
    let last_sum = flow
        .iter()
        .rfind(|step| text(&step["location"]) == "sum += 0.1f")
        .unwrap();
    assert_eq!(last_sum["location"]["message"]["text"], "sum = 10.000002");
    assert_eq!(last_sum["nestingLevel"], 1);

    let change = &result["fixes"][0]["artifactChanges"][0];
    assert_eq!(change["artifactLocation"]["uri"], "a.c");
    for replacement in change["replacements"].as_array().unwrap().iter().rev() {
        let new = replacement["insertedContent"]["text"].as_str().unwrap();
        source.replace_range(bytes(&source, &replacement["deletedRegion"]), new);
    }
    project.write("a.c", &source);
    assert_eq!(project.run("--sarif a.sarif").code, 0);
    assert_eq!(read_log(&project)["results"], json!([]));
}

#[test]
fn every_check_that_is_not_proved_has_a_result() {
    let project = main_with(
        "void mystery(void); int x = any_int();
        assert(x != 1);
        assert(x != 3);
        if (x == 2) mystery();
        assert(x != 1);",
    );
    project.write("b #1.c", &project.read("a.c"));
    run_in(
        project.folder(),
        "'b #1.c' --all --verdict-only --sarif a.sarif",
    );
    let describe = |result: &Value| {
        let place = &result["locations"][0]["physicalLocation"];
        let (file, line) = (
            &place["artifactLocation"]["uri"],
            &place["region"]["startLine"],
        );
        format!("{file}:{line} {}", result["level"]).replace('"', "")
    };
    let run = read_log(&project);
    let mut results: Vec<_> = run["results"]
        .as_array()
        .unwrap()
        .iter()
        .map(describe)
        .collect();
    results.sort();
    assert_eq!(
        results,
        [
            "b%20%231.c:3 error",
            "b%20%231.c:4 error",
            "b%20%231.c:6 none"
        ]
    );
}

#[test]
fn an_unknown_with_no_place_of_its_own_is_at_the_function() {
    let project = main_with(
        "unsigned n = any_int(); while (n > 1) n = n % 2 ? 3 * n + 1 : n / 2; assert(n < 2);",
    );
    assert_eq!(project.run("--sarif a.sarif --work 1e-9").code, 3);
    let run = read_log(&project);
    assert_eq!(run["automationDetails"]["id"], "fpverify/a.c/main/");
    let result = &run["results"][0];
    assert_eq!(
        result["locations"][0]["physicalLocation"]["region"]["startLine"],
        2
    );
    assert!(result["partialFingerprints"]["fpverify/v1"].is_string());
}
