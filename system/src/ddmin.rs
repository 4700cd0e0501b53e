//! Delta debugging: shrinks a list that fails a test to one from which nothing can be left out.
//!
//! This is `ddmin` of Zeller and Hildebrandt, "Simplifying and Isolating Failure-Inducing Input"
//! (IEEE TSE, 2002). It cuts the list into parts, and goes on with a part that fails alone, or
//! else with the list less one part. When neither fails, it cuts twice as finely.

/// A sublist of `items`, in their order, that still fails and passes with any one item left out.
/// The whole list is taken to fail, and the empty list to pass.
///
/// `find_failing` gets all the candidates of one round, so that it can try them in parallel, and
/// gives the position of one that fails. Its error ends the search.
pub fn ddmin<T: Clone, E>(
    mut items: Vec<T>,
    mut find_failing: impl FnMut(&[Vec<T>]) -> Result<Option<usize>, E>,
) -> Result<Vec<T>, E> {
    let mut parts = 2;
    while items.len() > 1 {
        parts = parts.min(items.len());
        let bounds = |part: usize| part * items.len() / parts..(part + 1) * items.len() / parts;
        let alone = (0..parts).map(|part| items[bounds(part)].to_vec());
        // Of two parts, each is the other's complement.
        let complements = (0..if parts > 2 { parts } else { 0 })
            .map(|part| [&items[..bounds(part).start], &items[bounds(part).end..]].concat());
        let mut candidates: Vec<_> = alone.chain(complements).collect();
        match find_failing(&candidates)? {
            Some(failing) => {
                items = candidates.swap_remove(failing);
                parts = if failing < parts { 2 } else { parts - 1 };
            }
            None if parts == items.len() => break,
            None => parts *= 2,
        }
    }
    Ok(items)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_cause_among_nine_items_is_found_exactly() {
        for members in 1..1u32 << 9 {
            let cause: Vec<_> = (0..9).filter(|item| members >> item & 1 == 1).collect();
            let fails = |list: &Vec<u32>| cause.iter().all(|item| list.contains(item));
            let found = ddmin((0..9).collect(), |lists| {
                Ok::<_, ()>(lists.iter().position(fails))
            });
            assert_eq!(found, Ok(cause));
        }
    }
}
