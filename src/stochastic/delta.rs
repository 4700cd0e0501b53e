//! Delta debugging of a test that fails only some of the time.
//!
//! Sets are of positions in a list of items, in rising order.

/// How many samples a set must pass to be cleared, unless failures prove rarer.
const USUAL_SAMPLES: usize = 5;

/// Finds the first of some trials that fails. A trial is a set to perturb, and a sample's index.
pub(super) trait Trials {
    type Error;

    fn first_failure(&mut self, trials: &[(&[usize], usize)])
    -> Result<Option<usize>, Self::Error>;
}

/// Finds a minimal failing set and takes it out, until what is left passes `samples` samples.
pub(super) fn minimal_sets<T: Trials>(
    test: &mut T,
    items: usize,
    samples: usize,
) -> Result<Vec<Vec<usize>>, T::Error> {
    let (mut left, mut found) = (Vec::from_iter(0..items), Vec::new());
    while !left.is_empty() {
        let trials: Vec<_> = (0..samples).map(|sample| (&left[..], sample)).collect();
        let Some(first) = test.first_failure(&trials)? else {
            break;
        };
        let needed = (USUAL_SAMPLES * (first + 1)).min(samples);
        let set = minimize(test, left.clone(), needed)?;
        // A member that few samples could not clear may have been kept by chance.
        let set = minimize(test, set, samples)?;
        left.retain(|item| set.binary_search(item).is_err());
        found.push(set);
    }
    Ok(found)
}

/// Shrinks a failing set until no single item can be left out.
fn minimize<T: Trials>(
    test: &mut T,
    mut set: Vec<usize>,
    samples: usize,
) -> Result<Vec<usize>, T::Error> {
    let mut count = 2;
    while set.len() > 1 {
        count = count.min(set.len());
        let bounds = |part: usize| part * set.len() / count..(part + 1) * set.len() / count;
        let parts = (0..count).map(|part| set[bounds(part)].to_vec());
        let complements = (0..if count > 2 { count } else { 0 })
            .map(|part| [&set[..bounds(part).start], &set[bounds(part).end..]].concat());
        let mut candidates: Vec<_> = parts.chain(complements).collect();
        // Every candidate gets one sample before any gets a second.
        let with_each = |sample| candidates.iter().map(move |own| (&own[..], sample));
        let trials: Vec<_> = (0..samples).flat_map(with_each).collect();
        match test
            .first_failure(&trials)?
            .map(|trial| trial % candidates.len())
        {
            Some(failing) => {
                set = candidates.swap_remove(failing);
                count = if failing < count { 2 } else { count - 1 };
            }
            None if count == set.len() => break,
            None => count *= 2,
        }
    }
    Ok(set)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Fails if a set includes one of these, on every so many samples.
    struct Causes(Vec<(Vec<usize>, usize)>);

    impl Trials for Causes {
        type Error = ();

        fn first_failure(&mut self, trials: &[(&[usize], usize)]) -> Result<Option<usize>, ()> {
            Ok(trials.iter().position(|(set, sample)| {
                self.0.iter().any(|(cause, period)| {
                    (sample + 1) % period == 0 && cause.iter().all(|item| set.contains(item))
                })
            }))
        }
    }

    #[test]
    fn finds_single_joint_and_rare_causes() {
        let causes = vec![(vec![3], 1), (vec![10, 40, 77], 2), (vec![99], 13)];
        let mut found = minimal_sets(&mut Causes(causes), 100, 20).unwrap();
        found.sort();
        assert_eq!(found, [vec![3], vec![10, 40, 77], vec![99]]);
        assert!(
            minimal_sets(&mut Causes(vec![]), 100, 20)
                .unwrap()
                .is_empty()
        );
    }
}
