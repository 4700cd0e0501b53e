//! Random inputs for whole runs of a program.

use fastrand::Rng;
use fpverify_cfa::axis::Axis;
use fpverify_cfa::range::Range;
use fpverify_cfa::sample::{self, Style};
use fpverify_cfa::{Indeterminate, Sort, Span, Value};
use fpverify_interpreter::Oracle;
use rustc_hash::FxHashMap;
use std::hash::BuildHasher;

/// Answers the interpreter's requests with random inputs.
///
/// Independent draws average out, while a bug such as a slow drift needs the same extreme input
/// again and again. So in each run, every place that reads an input gets a [`Habit`].
#[derive(Clone, Default)]
pub(super) struct Tester {
    /// None until testing starts. Until then, a request for an input pauses the run.
    seed: Option<u64>,
    pub was_asked: bool,
    random: Option<Rng>,
    likely: FxHashMap<Span, Range>,
    habits: FxHashMap<Span, Habit>,
}

/// One value, or two that alternate, which a place gives unless it draws a fresh one.
#[derive(Clone)]
struct Habit {
    axis: Axis,
    /// The values to give in turn.
    values: [Value; 2],
    /// One value in 2^this is drawn afresh instead.
    steadiness: u32,
}

impl Tester {
    pub fn start(&mut self, seed: u64, likely: &FxHashMap<Span, Range>) {
        self.seed = Some(seed);
        self.likely.clone_from(likely);
        self.rewind();
    }

    pub fn rewind(&mut self) {
        self.random = self
            .seed
            .map(|seed| Rng::with_seed(rustc_hash::FxBuildHasher.hash_one(seed)));
        self.habits.clear();
    }
}

impl Oracle for Tester {
    fn input(&mut self, sort: Sort, span: Span) -> Option<Value> {
        self.was_asked = true;
        let random = self.random.as_mut()?;
        let habit = self.habits.entry(span).or_insert_with(|| {
            let likely = self
                .likely
                .get(&span)
                .filter(|it| it.sort() == sort && !it.is_empty());
            let axis = Axis::new(&likely.copied().unwrap_or(Range::full(sort)));
            let first = draw(random, &axis);
            let second = if random.u8(..4) == 0 {
                draw(random, &axis)
            } else {
                first
            };
            Habit {
                axis,
                values: [first, second],
                steadiness: [0, 0, 2, 5, 10, 63, 63, 63][random.usize(..8)],
            }
        });
        habit.values.swap(0, 1);
        let keeps_habit = random.u64(..).trailing_zeros() < habit.steadiness;
        Some(if keeps_habit {
            habit.values[1]
        } else {
            draw(random, &habit.axis)
        })
    }

    fn choice(&mut self, sort: Sort, _: Indeterminate, _: Span) -> Option<Value> {
        // Uninitialized memory must give the same value each time it is read. Always answering zero
        // ensures that.
        self.was_asked = true;
        self.random.is_some().then(|| Value::new(sort, 0))
    }
}

fn draw(random: &mut Rng, axis: &Axis) -> Value {
    use Style::*;
    let style = [
        Corner, Corner, Zero, Zero, Round, Special, ByOrder, ByValue, ByValue,
    ];
    axis.value(sample::draw(
        axis,
        style[random.usize(..style.len())],
        random,
    ))
}
