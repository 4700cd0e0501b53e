//! Delta debugging of a test that fails only some of the time, and may have several causes.
//!
//! This is Verrou's `rddmin` (Févotte and Lathuilière, "Debugging and Optimization of HPC Programs
//! with the Verrou Tool", 2019): find one minimal failing set with `ddmin`, take it out, and repeat
//! until the rest passes. A set fails if any of several samples does. Sets are of positions in a
//! list of items, in rising order.

use crate::tuning::CLEARING_SAMPLES;
use fpverify_system::ddmin;

pub(crate) trait Trials {
    type Error;

    /// Finds the first trial that fails. A trial is a set to perturb, and a sample's index.
    fn first_failure(&mut self, trials: &[(&[usize], usize)])
    -> Result<Option<usize>, Self::Error>;

    /// Takes note of a minimal failing set.
    fn found(&mut self, set: &[usize]) -> Result<(), Self::Error>;
}

/// Finds minimal failing sets, until what is left passes `samples` samples.
pub(crate) fn minimal_sets<T: Trials>(
    test: &mut T,
    items: usize,
    samples: usize,
) -> Result<(), T::Error> {
    let mut left = Vec::from_iter(0..items);
    while !left.is_empty() {
        let trials: Vec<_> = (0..samples).map(|sample| (&left[..], sample)).collect();
        let Some(first) = test.first_failure(&trials)? else {
            break;
        };
        let needed = (CLEARING_SAMPLES * (first + 1)).min(samples);
        let set = minimize(test, left.clone(), needed)?;
        // A member that few samples could not clear may have been kept by chance.
        let set = minimize(test, set, samples)?;
        left.retain(|item| set.binary_search(item).is_err());
        test.found(&set)?;
    }
    Ok(())
}

fn minimize<T: Trials>(
    test: &mut T,
    set: Vec<usize>,
    samples: usize,
) -> Result<Vec<usize>, T::Error> {
    ddmin(set, |candidates| {
        // Every candidate gets one sample before any gets a second.
        let with_each = |sample| candidates.iter().map(move |own| (&own[..], sample));
        let trials: Vec<_> = (0..samples).flat_map(with_each).collect();
        let failing = test.first_failure(&trials)?;
        Ok(failing.map(|trial| trial % candidates.len()))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Causes {
        /// A set fails if it includes one of these, on every so many samples.
        causes: Vec<(Vec<usize>, usize)>,
        found: Vec<Vec<usize>>,
    }

    impl Trials for Causes {
        type Error = ();

        fn first_failure(&mut self, trials: &[(&[usize], usize)]) -> Result<Option<usize>, ()> {
            Ok(trials.iter().position(|(set, sample)| {
                self.causes.iter().any(|(cause, period)| {
                    (sample + 1) % period == 0 && cause.iter().all(|item| set.contains(item))
                })
            }))
        }

        fn found(&mut self, set: &[usize]) -> Result<(), ()> {
            self.found.push(set.into());
            Ok(())
        }
    }

    #[test]
    fn finds_single_joint_and_rare_causes() {
        let all = vec![(vec![3], 1), (vec![10, 40, 77], 2), (vec![99], 13)];
        for causes in [all, Vec::new()] {
            let expected: Vec<_> = causes.iter().map(|(set, _)| set.clone()).collect();
            let found = Vec::new();
            let mut test = Causes { causes, found };
            minimal_sets(&mut test, 100, 20).unwrap();
            test.found.sort();
            assert_eq!(test.found, expected);
        }
    }
}
