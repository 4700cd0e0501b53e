//! Seeded, well-defined programs. An expression has no effects, so its order cannot matter, and
//! the bits of a NaN are never looked at.

mod expression;
mod object;
mod program;

use crate::native;
use crate::ours::{Given, Subject};
use std::ops::Range;

/// How many programs gcc compiles at once.
const BATCH: usize = 25;

fn compare(seeds: Range<u64>) {
    let targets = native::targets();
    let seeds: Vec<u64> = seeds.collect();
    let mut differences = Vec::new();
    for (batch, &target) in seeds.chunks(BATCH).zip(targets.iter().cycle()) {
        let texts: Vec<_> = batch
            .iter()
            .map(|&seed| program::generate(seed, target))
            .collect();
        let entries: Vec<_> = batch.iter().map(|seed| format!("p{seed}_test")).collect();
        let all = native::run(
            &(program::PRELUDE.to_owned() + &texts.concat()),
            &entries,
            target,
        );
        for ((text, entry), records) in texts.iter().zip(&entries).zip(all) {
            let text = program::PRELUDE.to_owned() + text;
            let outcome = [Given::Constants, Given::Inputs]
                .into_iter()
                .try_for_each(|given| {
                    let subject = Subject::new(&text, entry, target, given, &records)?;
                    subject
                        .interpret()
                        .and_then(|()| subject.encode())
                        .map_err(|why| format!("{given:?}: {why}"))
                });
            if let Err(why) = outcome {
                let kept = format!("{}/{entry}.c", env!("CARGO_TARGET_TMPDIR"));
                std::fs::write(&kept, text).unwrap();
                differences.push(format!("{kept}, {target:?}: {why}"));
                eprintln!("{}", differences[differences.len() - 1]);
            }
        }
    }
    assert!(
        differences.is_empty(),
        "{} programs differ",
        differences.len()
    );
}

#[test]
fn a_slice_of_programs() {
    compare(0..100);
}

#[test]
#[ignore = "long"]
fn long_5000_programs() {
    compare(0..5000);
}
