//! Random inputs for whole runs of a program.

use fastrand::Rng;
use fpverify_cfa::range::Range;
use fpverify_cfa::{Indeterminate, RoundingMode, Sort, Span, Value, convert};
use fpverify_interpreter::Oracle;
use rustc_hash::FxHashMap;
use std::hash::BuildHasher;

/// A slow drift needs the same push again and again, so in each run every place
/// that reads an input has one habit, which it keeps or seldom breaks.
#[derive(Clone, Default)]
pub(super) struct Tester {
    /// None until testing starts: a question then pauses the run.
    seed: Option<u64>,
    pub was_asked: bool,
    random: Option<Rng>,
    likely: FxHashMap<Span, Range>,
    habits: FxHashMap<Span, Habit>,
}

#[derive(Clone)]
struct Habit {
    range: Range,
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
            let likely = self.likely.get(&span).filter(|range| range.sort() == sort);
            let range = likely.copied().unwrap_or(Range::full(sort));
            let first = draw(random, &range);
            let second = if random.u8(..4) == 0 {
                draw(random, &range)
            } else {
                first
            };
            Habit {
                range,
                values: [first, second],
                steadiness: [0, 0, 2, 5, 10, 63, 63, 63][random.usize(..8)],
            }
        });
        habit.values.swap(0, 1);
        let keeps_habit = random.u64(..).trailing_zeros() < habit.steadiness;
        Some(if keeps_habit {
            habit.values[1]
        } else {
            draw(random, &habit.range)
        })
    }

    fn choice(&mut self, sort: Sort, _: Indeterminate, _: Span) -> Option<Value> {
        // Garbage that is read twice must be the same twice, and zero always is.
        self.was_asked = true;
        self.random.is_some().then(|| Value::new(sort, 0))
    }
}

/// A member of a range: an end, a small whole number, or any, by value or by position.
fn draw(random: &mut Rng, range: &Range) -> Value {
    let sort = range.sort();
    let from_real = |real: f64| match sort {
        Sort::Float(format) => convert(real.into(), format, RoundingMode::NearestEven),
        _ => Value::new(sort, real as i128 as u128),
    };
    let (low, high) = range.finite_bounds().unwrap_or((-1000.0, 1000.0));
    let wanted = match random.u8(..8) {
        0 => Some(from_real(low)),
        1 => Some(from_real(high)),
        2 | 3 => Some(from_real(0.0)),
        4 => Some(from_real(random.i8(-2..=3).into())),
        5 => None,
        _ => {
            let share = random.f64();
            Some(from_real(low * (1.0 - share) + high * share))
        }
    };
    let member = wanted
        .filter(|&value| range.contains(value))
        .or_else(|| range.member(random.f64()));
    member.unwrap_or(Value::new(sort, 0))
}
