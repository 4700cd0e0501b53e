//! An abstract trace without the repetitions of loops.

use super::Stretch;

impl Stretch {
    /// One stretch for this and the next, with the invariant of the next.
    fn followed_by(mut self, next: Self) -> Self {
        self.statements.retain(|it| !next.statements.contains(it));
        self.statements.extend(next.statements);
        Self {
            statements: self.statements,
            steps: self.steps + self.irrelevant_steps + next.steps,
            ..next
        }
    }
}

/// Leaves out a stretch that does not change the invariant, and keeps only the last of those that
/// end at one statement.
pub(crate) fn abridged(mut stretches: Vec<Stretch>) -> Vec<Stretch> {
    stretches.dedup_by(|later, earlier| {
        let is_same = later.invariant == earlier.invariant;
        if is_same {
            earlier.irrelevant_steps += later.steps + later.irrelevant_steps;
        }
        is_same
    });
    let ends: Vec<_> = stretches
        .iter()
        .map(|it| it.statements.last().copied())
        .collect();
    let (mut kept, mut open) = (Vec::new(), None::<Stretch>);
    for (at, stretch) in stretches.into_iter().enumerate() {
        let joined = match open.take() {
            Some(earlier) => earlier.followed_by(stretch),
            None => stretch,
        };
        match ends[at + 1..].contains(&ends[at]) {
            true => open = Some(joined),
            false => kept.push(joined),
        }
    }
    kept
}
