//! Lists the orders of evaluation that can differ in their outcome.
//!
//! Two orders are equivalent if they agree on every pair of conflicting parts, so one of each
//! class is enough (Mazurkiewicz, "Trace theory", 1987).

use crate::tree::{ExprId, Interference};
use rustc_hash::FxHashSet;
use std::ops::Range;

/// The most orders for one expression: all those of four calls, or of one call and five reads.
const MAX_ORDERS: usize = 32;
/// The most parts that are put in order.
const MAX_UNITS: usize = 8;

/// A part of an expression that is evaluated at once.
#[derive(Clone)]
pub(super) struct Unit {
    pub id: ExprId,
    /// The positions of the events within it.
    pub events: Range<usize>,
    /// When it is done in the usual order.
    pub time: usize,
}

/// Two conflicting events, each by its position and with the unit that it is part of.
pub(super) type Race<'a> = [(usize, &'a Unit); 2];

pub(super) fn enumerate(races: &[Race], can_repeat_code: bool) -> Interference {
    let mut events: Vec<_> = races.iter().flatten().copied().collect();
    events.sort_by_key(|&(event, unit)| (unit.time, unit.id, event));
    events.dedup_by_key(|&mut (event, _)| event);
    let mut units: Vec<&Unit> = events.iter().map(|&(_, unit)| unit).collect();
    units.dedup_by_key(|unit| unit.id);
    if units.is_empty() || units.len() > MAX_UNITS || !can_repeat_code {
        return Interference {
            is_incomplete: !units.is_empty(),
            ..Interference::default()
        };
    }
    let position = |(_, unit): (usize, &Unit)| {
        units
            .iter()
            .position(|own| own.id == unit.id)
            .expect("it is listed")
    };
    let mut search = Search {
        units: &units,
        pairs: races.iter().map(|race| race.map(position)).collect(),
        seen: FxHashSet::default(),
        orders: Vec::new(),
    };
    search.extend(&mut Vec::new());
    // A call could also come between two conflicting events of one unit.
    let is_incomplete = search.orders.len() > MAX_ORDERS || units.len() < events.len();
    search.orders.truncate(MAX_ORDERS);
    Interference {
        operands: units.iter().map(|unit| unit.id).collect(),
        orders: search.orders,
        is_incomplete,
        apart: Vec::new(),
    }
}

struct Search<'a> {
    units: &'a [&'a Unit],
    pairs: Vec<[usize; 2]>,
    /// For each order so far, which of each pair comes first.
    seen: FxHashSet<Vec<bool>>,
    orders: Vec<Vec<usize>>,
}

impl Search<'_> {
    fn extend(&mut self, order: &mut Vec<usize>) {
        let count = self.units.len();
        if order.len() == count {
            let time = |unit| order.iter().position(|&own| own == unit);
            if self
                .seen
                .insert(self.pairs.iter().map(|&[a, b]| time(a) < time(b)).collect())
            {
                self.orders.push(order.clone());
            }
        }
        for next in 0..count {
            let events = &self.units[next].events;
            let is_operand = |other: usize| {
                let own = &self.units[other].events;
                own != events && events.start <= own.start && own.end <= events.end
            };
            let is_ready = (0..count).all(|other| !is_operand(other) || order.contains(&other));
            if is_ready && !order.contains(&next) && self.orders.len() <= MAX_ORDERS {
                order.push(next);
                self.extend(order);
                order.pop();
            }
        }
    }
}
