//! Writes a trace's values into its program, as checks that gcc's build then makes.
//!
//! The program must have braces around every body, start each function's body at the end of a line
//! that is not indented, and end in `reach_error`. Each statement counts its runs, to know which
//! step it is in.

use fpverify::report::{Trace, TraceStep, TraceValue};
use std::collections::BTreeMap;

/// For each run of a statement, the checks to make in it.
type Checks = BTreeMap<usize, String>;

/// A check that some C has the value that a step shows, unless that is only a remark.
fn check(code: &str, name: &str, shown: &TraceValue, step: &TraceStep) -> String {
    let (decimal, hex) = (&shown.value.decimal, &shown.value.hex);
    let literal = match decimal.as_str() {
        _ if hex.is_empty() || decimal.starts_with("0x") => return String::new(),
        "true" | "false" => hex.clone(),
        "nan" | "-nan" => "(0.0L / 0)".into(),
        "inf" | "-inf" => decimal.replace("inf", "1.0L / 0"),
        _ if shown.float.is_some() => format!("{hex}L"),
        _ if decimal.parse::<i128>().is_ok() => format!("{decimal}.0L"),
        // Only `main` is sure to see what its pointers point to.
        _ if step.scopes.len() > 1 => return String::new(),
        _ => {
            let is_there = format!("(void *){code} == (void *){}", decimal.replace("NULL", "0"));
            return format!("check({is_there}, 1, {name:?}, {});", step.number);
        }
    };
    format!("check({code}, {literal}, {name:?}, {});", step.number)
}

fn switch(statement: usize, checks: &Checks) -> String {
    let cases = checks
        .iter()
        .map(|(run, all)| format!("case {run}: {all} break;"));
    format!(
        "switch (run[{statement}]) {{ {} }}",
        String::from_iter(cases)
    )
}

/// Whether an expression is assigned to or has its address taken, so that it cannot be wrapped.
fn is_place(before: &str, after: &str) -> bool {
    let (before, after) = (before.trim_end(), after.trim_start());
    let operator = after.split(' ').next().unwrap_or_default();
    operator.ends_with('=') && operator.len() <= 2 && !["==", "<=", ">=", "!="].contains(&operator)
        || ["++", "--"]
            .iter()
            .any(|it| after.starts_with(it) || before.ends_with(it))
        || before.ends_with('&')
            && before
                .trim_end_matches('&')
                .trim_end()
                .ends_with(['(', ',', '=', '{'])
}

pub fn with_checks(text: &str, trace: &Trace) -> String {
    let range =
        |extent: usize| trace.extents[extent].start as usize..trace.extents[extent].end as usize;
    let mut expressions = BTreeMap::<_, Checks>::new();
    let mut statements = BTreeMap::<_, Checks>::new();
    let mut state = BTreeMap::new();
    for (at, step) in trace.steps.iter().enumerate() {
        state.extend(step.changes.iter().map(|it| (it.part, it.value)));
        for &(extent, value) in &step.expressions {
            let own = expressions.entry((step.statement, extent)).or_default();
            let check = check("seen", &text[range(extent)], &trace.values[value], step);
            *own.entry(step.iteration).or_default() += &check;
        }
        let after = statements.entry(step.statement).or_default();
        let callee = trace
            .steps
            .get(at + 1)
            .and_then(|it| trace.frames[it.frame].caller);
        if callee.is_none_or(|(caller, _)| caller != step.frame) {
            let shown = state
                .iter()
                .filter_map(|(&part, &value)| Some((&trace.parts[part], value?)));
            let visible =
                shown.filter(|(part, _)| trace.scopes[step.scopes[0]].contains(&part.variable));
            let checks =
                visible.map(|(it, value)| check(&it.name, &it.name, &trace.values[value], step));
            after.insert(step.iteration, checks.collect());
        }
    }

    // What goes in at one byte is ordered so that the wrappers nest.
    let mut insertions: Vec<(usize, isize, String)> = Vec::new();
    let is_in_head = |start: usize| text[..start].rsplit('\n').next().unwrap().contains("for (");
    let is_counted = |statement| {
        let own = range(statement);
        !(is_in_head(own.start) && text[own].starts_with("int "))
    };
    for (&statement, checks) in statements.iter().filter(|it| is_counted(*it.0)) {
        let (own, count) = (
            range(statement),
            format!("run[{statement}] = ++started[{statement}]"),
        );
        let head = ["if (", "while (", "switch ("]
            .into_iter()
            .find(|it| text[own.clone()].starts_with(it));
        if head.is_some() || is_in_head(own.start) || text[..own.start].ends_with('(') {
            insertions.push((own.start + head.map_or(0, str::len), 0, count + ", "));
        } else {
            insertions.push((own.start, 0, count + "; "));
            insertions.push((own.end + 1, 0, switch(statement, checks)));
        }
    }
    for (&(statement, extent), checks) in &expressions {
        let own = range(extent);
        if is_counted(statement) && !is_place(&text[..own.start], &text[own.end..]) {
            let rank = (text.len() - own.len()) as isize;
            insertions.push((own.start, rank, "({ __auto_type seen = (0, ".into()));
            insertions.push((
                own.end,
                -rank,
                format!("); {} seen; }})", switch(statement, checks)),
            ));
        }
    }
    let mut end = 0;
    for line in text.split_inclusive('\n') {
        end += line.len();
        if !line.starts_with(' ') && line.ends_with(") {\n") {
            insertions.push((end, -1, format!("int run[{}];", trace.extents.len())));
        }
    }
    insertions.sort();
    let (mut checked, mut copied) = (String::new(), 0);
    for (at, _, insertion) in insertions {
        checked += &text[copied..at];
        checked += &insertion;
        copied = at;
    }
    checked + &text[copied..]
}
