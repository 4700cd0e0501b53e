//! More accurate versions of a file, for a caller that measures them itself.

use crate::algebra::{Alternative, alternatives};
use crate::repair::{completed, edited, repair};
use crate::source::Source;
use fpverify_cfa::work::Budget;
use fpverify_cfa::{FileId, Span, Task};
use fpverify_interpreter::Script;
use fpverify_report::Repair;

/// A file with some formulas in other forms. Nothing about it has been checked.
pub struct Rewriting {
    /// The file.
    pub file: FileId,
    /// Its new text.
    pub text: Vec<u8>,
    /// The same as a diff.
    pub repair: Repair,
}

/// Rewrites the statements at some places so that they are more accurate in some runs: each
/// formula alone, and then all of one file together.
pub fn rewritings(task: Task, places: &[Span], runs: &[Script], budget: &Budget) -> Vec<Rewriting> {
    let (source, mut statements) = (Source::new(task.program), Vec::new());
    for id in places.iter().filter_map(|&span| source.at(span)) {
        if !statements.contains(&id) {
            statements.push(id);
        }
    }
    let found = alternatives(task, &source, &statements, runs, budget);
    let mut groups: Vec<Vec<_>> = found.iter().flatten().map(|it| vec![it]).collect();
    let best = found.iter().map(|it| &it[0]);
    let together: Vec<_> = best
        .filter(|it| it.span.file == found[0][0].span.file)
        .collect();
    groups.extend((together.len() > 1).then_some(together));
    let rewrite = |group: Vec<&Alternative>| {
        let changes = completed(
            &source,
            group.iter().map(|it| (it.span, it.text.clone())).collect(),
        );
        let descriptions: Vec<_> = group.iter().map(|it| it.description.as_str()).collect();
        let file = group[0].span.file;
        let stored = &task.program.sources[file];
        Rewriting {
            file,
            text: edited(stored, &changes),
            repair: repair(stored, &changes, descriptions.join(", and "), false),
        }
    };
    groups.into_iter().map(rewrite).collect()
}
