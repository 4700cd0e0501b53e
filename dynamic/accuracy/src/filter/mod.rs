//! Quick bounds on the error at a point.
//!
//! The interpreter runs each path through the function once, and [`record`] keeps what depends on
//! the inputs: straight-line code with a guard wherever the path could have gone another way.
//! Calls, memory and loop counters are gone from it. Further points replay that code, rounded and
//! in balls at once, until a guard fails and another path is needed.

mod memory;
mod node;
mod operation;
mod record;

use crate::ball::Ball;
use crate::tuning::Work;
use crate::{Metric, Skip, Subject};
use fpverify_cfa::axis::Key;
use fpverify_cfa::{FloatOp, Op, Value};
use node::Node;
pub(crate) use operation::Grade;
use operation::Slot;

/// The most nodes that are kept of earlier paths.
const MAX_NODES: usize = 1 << 18;
const NODE_WORK: Work = 8;

/// Bounds on the score at a point.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Reading {
    pub low: f64,
    pub high: f64,
    /// Whether the exact run may take another path, which makes the bounds a guess.
    pub may_diverge: bool,
}

/// Something whose zeros are worth finding.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Target {
    /// The output at this position among those of the path.
    Output(usize),
    /// The signal at this position along the path.
    Slot(usize),
}

/// Where a replay left the known paths: the node, and its position.
type Miss = (usize, usize);
type Replayed = Result<Result<Reading, Skip>, Miss>;

/// The paths that have been seen, as a tree, and what the last point did on one.
#[derive(Clone)]
pub(crate) struct Filter<'s> {
    subject: &'s Subject,
    metric: Metric,
    nodes: Vec<Node>,
    slots: Vec<Slot>,
    /// The slots that the last point filled.
    length: usize,
    /// Its outputs with their slots, and the function's own if those are a reference's.
    outputs: Vec<(usize, u32)>,
    own_outputs: Vec<(usize, u32)>,
    /// How many comparisons it made, and the operands of the last.
    comparisons: (u32, [u32; 2]),
    /// Whether it called a transcendental function, so that a finer grade may know more.
    pub has_called: bool,
    /// Whether its exact run may take another path.
    pub may_diverge: bool,
    pub work: Work,
}

impl<'s> Filter<'s> {
    pub fn new(subject: &'s Subject, metric: Metric) -> Self {
        Self {
            subject,
            metric,
            nodes: Vec::new(),
            slots: Vec::new(),
            length: 0,
            outputs: Vec::new(),
            own_outputs: Vec::new(),
            comparisons: (0, [0; 2]),
            has_called: false,
            may_diverge: true,
            work: 0,
        }
    }

    pub fn read(&mut self, point: &[Key], grade: Grade) -> Result<Reading, Skip> {
        let miss = match self.nodes.is_empty() {
            true => None,
            false => match self.replay(point, grade) {
                Ok(result) => return result,
                Err(miss) => Some(miss),
            },
        };
        self.may_diverge = true;
        let path = record::record(self.subject, point, &mut self.work)?;
        let blank = Slot {
            value: false.into(),
            twin: false.into(),
            exact: Ball::UNKNOWN,
            signal: f64::NAN,
        };
        self.slots.resize(self.slots.len().max(path.len()), blank);
        match miss.filter(|_| self.nodes.len() < MAX_NODES) {
            Some((guard, position)) => {
                let next = self.nodes.len() as u32;
                if let Node::Guard { otherwise, .. } = &mut self.nodes[guard] {
                    *otherwise = Some(next);
                }
                self.nodes.extend(path.into_iter().skip(position));
            }
            None => self.nodes = path,
        }
        let result = self.replay(point, grade);
        if result.is_err() {
            self.nodes.clear();
        }
        // A NaN's bits, which a guard may see, are not the same on every machine.
        result.unwrap_or(Ok(Reading {
            low: 0.0,
            high: f64::INFINITY,
            may_diverge: true,
        }))
    }

    fn replay(&mut self, point: &[Key], grade: Grade) -> Replayed {
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("fma") {
            // Without this, each residual is a call into the C library.
            #[target_feature(enable = "fma")]
            fn with_fma(filter: &mut Filter, point: &[Key], grade: Grade) -> Replayed {
                filter.follow_nodes(point, grade)
            }
            // SAFETY: the processor has the instructions.
            return unsafe { with_fma(self, point, grade) };
        }
        self.follow_nodes(point, grade)
    }

    #[inline(always)]
    fn follow_nodes(&mut self, point: &[Key], grade: Grade) -> Replayed {
        let (mut at, mut position, mut may_diverge) = (0, 0, false);
        self.outputs.clear();
        (self.comparisons.0, self.has_called) = (0, false);
        let end = loop {
            let (earlier, rest) = self.slots.split_at_mut(position);
            let slot = &mut rest[0];
            slot.signal = f64::NAN;
            match self.nodes[at] {
                Node::Input(input) => slot.set(self.subject.inputs[input].axis.value(point[input])),
                Node::Constant(value, exact) => {
                    (slot.value, slot.twin, slot.exact) = (value, value, exact)
                }
                Node::Compute(op, mode, operands) => {
                    match op {
                        _ if op.is_comparison() => {
                            self.comparisons = (self.comparisons.0 + 1, [operands[0], operands[1]]);
                        }
                        Op::Float(FloatOp::Libm(_)) => {
                            self.has_called = true;
                            self.work += grade.work();
                        }
                        _ => {}
                    }
                    let slot_of = |operand: usize| &earlier[operands[operand] as usize];
                    let operands = [slot_of(0), slot_of(1), slot_of(2)];
                    may_diverge |= !slot.compute(op, mode, operands, grade);
                }
                Node::Guard {
                    slot,
                    expected,
                    otherwise,
                } => {
                    let Slot { value, twin, .. } = earlier[slot as usize];
                    if value != expected {
                        self.work += NODE_WORK;
                        match otherwise {
                            Some(next) => at = next as usize,
                            None => break Err((at, position)),
                        }
                        continue;
                    }
                    may_diverge |= twin != value;
                }
                Node::Output(output, slot) => self.outputs.push((output, slot)),
                Node::Reference => {
                    std::mem::swap(&mut self.outputs, &mut self.own_outputs);
                    self.outputs.clear();
                    may_diverge = false;
                }
                Node::End(ref skip) => break Ok(skip.as_deref().cloned()),
            }
            (at, position) = (at + 1, position + 1);
        };
        (self.length, self.may_diverge) = (position, may_diverge);
        self.work += NODE_WORK * position as Work;
        Ok(end?.map_or_else(|| self.conclude(may_diverge), Err))
    }

    /// The score is that of the worst output that has one.
    #[inline(always)]
    fn conclude(&self, may_diverge: bool) -> Result<Reading, Skip> {
        let (mut bounds, mut skip) = (None::<[f64; 2]>, None);
        for &(output, exact) in &self.outputs {
            let mut computed = exact;
            if self.subject.has_reference() {
                let own = &self.own_outputs;
                let Ok(at) = own.binary_search_by_key(&output, |own| own.0) else {
                    continue;
                };
                computed = own[at].1;
            }
            let [computed, exact] = [computed, exact].map(|slot| &self.slots[slot as usize]);
            match (self.metric.bounds(computed.value, exact.exact), bounds) {
                (Ok(new), None) => bounds = Some(new),
                (Ok([low, high]), Some([a, b])) => bounds = Some([low.max(a), high.max(b)]),
                (Err(reason), _) => skip = Some(reason),
            }
        }
        let [low, high] = match (bounds, skip) {
            (None, Some(skip)) if !may_diverge => return Err(skip),
            _ => bounds.unwrap_or_default(),
        };
        Ok(Reading {
            low,
            high: if may_diverge { f64::INFINITY } else { high },
            may_diverge,
        })
    }

    /// Each output at the last point, rounded and exact. There must be no reference.
    pub fn results(&self) -> impl Iterator<Item = (usize, Value, Ball)> {
        let slots = self
            .outputs
            .iter()
            .map(|&(output, at)| (output, &self.slots[at as usize]));
        slots.map(|(output, slot)| (output, slot.value, slot.exact))
    }

    /// Whether the function left a NaN or an infinity at the last point.
    pub fn has_special_output(&self) -> bool {
        let outputs = match self.subject.has_reference() {
            true => &self.own_outputs,
            false => &self.outputs,
        };
        let mut slots = outputs
            .iter()
            .filter_map(|it| self.slots.get(it.1 as usize));
        slots.any(|slot| slot.value.sort().format().is_some() && Ball::of(slot.value).is_special())
    }

    /// How far the last point got towards meeting the assumptions: more with each comparison
    /// made, and the closer the last one was.
    pub fn progress(&self) -> f64 {
        let (count @ 1.., operands) = self.comparisons else {
            return 0.0;
        };
        let [a, b] = operands.map(|operand| match self.slots[operand as usize].value {
            float if float.sort().format().is_some() => float.ordinal(),
            integer => integer.signed(),
        });
        f64::from(count) + 1.0 / (2.0 + (a.abs_diff(b) as f64).ln_1p())
    }

    /// A target on the last point's path.
    pub fn pick_target(&self, rng: &mut fastrand::Rng) -> Target {
        let tries = if self.outputs.is_empty() || rng.bool() {
            16
        } else {
            0
        };
        let mut slots = (0..tries).map(|_| Target::Slot(rng.usize(..=self.length)));
        let slot = slots.find(|&target| !self.signal(target).is_nan());
        slot.unwrap_or_else(|| Target::Output(rng.usize(..self.outputs.len().max(1))))
    }

    /// The value of a target at the last point, or NaN.
    pub fn signal(&self, target: Target) -> f64 {
        let slots = &self.slots[..self.length];
        match target {
            Target::Output(output) => self
                .outputs
                .get(output)
                .and_then(|&(_, at)| Some(slots.get(at as usize)?.exact.high)),
            Target::Slot(at) => slots.get(at).map(|slot| slot.signal),
        }
        .unwrap_or(f64::NAN)
    }

    pub fn size(&self) -> usize {
        self.nodes.len().max(self.slots.len())
    }

    /// The inputs that the known paths use, and their constants. Both may repeat.
    pub fn ingredients(&self) -> (Vec<usize>, Vec<Value>) {
        let (mut inputs, mut constants) = (Vec::new(), Vec::new());
        for node in &self.nodes {
            match *node {
                Node::Input(input) => inputs.push(input),
                Node::Constant(value, _) => constants.push(value),
                _ => {}
            }
        }
        (inputs, constants)
    }
}

/// The inputs that the path at a point computes with, if it has one.
pub(crate) fn used_inputs(subject: &Subject, point: &[Key]) -> Option<Vec<usize>> {
    let path = record::record(subject, point, &mut 0).ok()?;
    let inputs = path.iter().filter_map(|node| match *node {
        Node::Input(input) => Some(input),
        _ => None,
    });
    Some(inputs.collect())
}
