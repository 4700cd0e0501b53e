//! The search for a chain of steps from a claim to evident ones.
//!
//! It follows the most promising step from each claim. Any other is a detour, and a search is
//! allowed only a few. This is limited discrepancy search (Harvey and Ginsberg, 1995).

use super::claim::Claim;
use super::meaning::{Exact, Meaning, Rounded};
use super::monotone;
use super::order::Order;
use super::premises::{premises, weakened};
use super::scene::Scene;
use super::squares;
use super::step::{Step, cofunction, folded, slope, trend};
use crate::tuning::relations::{MAX_CHOICES, MAX_NESTING, WORK_PER_PRODUCT};
use fpverify_domains::polynomial::{Atom, Interval, Polynomial};
use fpverify_domains::view::{self, Signed};
use fpverify_encoder::Term;
use rustc_hash::FxHashMap;
use std::cell::OnceCell;

#[derive(Clone, Copy)]
enum Status {
    Proved,
    /// A search with this many detours has failed, or is under way.
    Tried(u32),
}

pub(super) struct Prover<'a> {
    scene: &'a Scene<'a>,
    order: &'a Order,
    live: &'a [Term],
    premises: OnceCell<Vec<Polynomial>>,
    seen: FxHashMap<Claim, Status>,
}

impl<'a> Prover<'a> {
    pub fn new(scene: &'a Scene<'a>, order: &'a Order, live: &'a [Term]) -> Self {
        Self {
            scene,
            order,
            live,
            premises: OnceCell::new(),
            seen: FxHashMap::default(),
        }
    }

    /// The work done on the scene so far, in the units of a propagator.
    pub fn work(&self) -> u64 {
        self.scene.products.get() * WORK_PER_PRODUCT
    }

    /// Whether all claims are proved before the work reaches `limit`.
    pub fn proves(&mut self, claims: &[Claim], detours: u32, limit: u64) -> bool {
        self.all(claims, detours, limit, 0)
    }

    fn all(&mut self, claims: &[Claim], detours: u32, limit: u64, nesting: u32) -> bool {
        nesting < MAX_NESTING
            && (claims.iter()).all(|claim| self.one(claim.clone(), detours, limit, nesting + 1))
    }

    fn one(&mut self, mut next: Claim, detours: u32, limit: u64, nesting: u32) -> bool {
        let mut chain = Vec::new();
        let mut is_proved = loop {
            let claim = (self.work() < limit).then(|| next.normalized(self.scene));
            let Some(claim) = claim.flatten() else {
                break false;
            };
            if let Some(truth) = self.known_truth(&claim, detours) {
                break truth;
            }
            self.seen.insert(claim.clone(), Status::Tried(detours));
            let steps = self.steps(&claim, detours > 0);
            let mut premises = steps.first().and_then(|step| step.take(self.scene, &claim));
            chain.push((claim, steps));
            match premises.as_mut().and_then(Vec::pop).zip(premises) {
                Some((last, others)) if self.all(&others, detours, limit, nesting) => next = last,
                _ => break false,
            }
        };
        if !is_proved && detours > 0 {
            let mut has_detour = |(claim, steps): &(Claim, Vec<Step>)| {
                steps.iter().skip(1).any(|step| {
                    self.work() < limit
                        && (step.take(self.scene, claim)).is_some_and(|premises| {
                            self.all(&premises, detours - 1, limit, nesting)
                        })
                })
            };
            if let Some(at) = chain.iter().position(&mut has_detour) {
                chain.truncate(at + 1);
                is_proved = true;
            }
        }
        if is_proved {
            self.seen
                .extend(chain.into_iter().map(|(claim, _)| (claim, Status::Proved)));
        }
        is_proved
    }

    /// False also stands for a claim that is not worth another try.
    fn known_truth(&self, claim: &Claim, detours: u32) -> Option<bool> {
        match self.seen.get(claim) {
            Some(Status::Proved) => Some(true),
            Some(&Status::Tried(earlier)) => (earlier >= detours).then_some(false),
            None => claim.is_evident(self.scene, self.order).then_some(true),
        }
    }

    /// The steps from a claim, the most promising first. Without `with_detours`, some are left out.
    fn steps(&self, claim: &Claim, with_detours: bool) -> Vec<Step> {
        let atoms = claim.polynomial.atoms();
        let mut steps = monotone::steps(self.scene, claim);
        let mut by_meaning = atoms
            .iter()
            .map(|&atom| (atom, self.by_meaning(claim, atom)));
        let mut uses = Vec::new();
        let choices = match by_meaning.find(|(_, steps)| !steps.is_empty()) {
            Some((atom, own)) => {
                let at = if matches!(own[0], Step::Branch(_)) {
                    0
                } else {
                    steps.len()
                };
                steps.splice(at..at, own);
                vec![atom]
            }
            // Until now the ranges may have been those that the claim is to refute.
            None if claim.is_against_ranges(self.scene) => return Vec::new(),
            None => {
                let rest = squares::completed(self.scene, &claim.polynomial);
                steps.extend(rest.map(Step::TakeAway));
                if with_detours {
                    let premises = self
                        .premises
                        .get_or_init(|| premises(self.scene, self.live));
                    uses.extend(
                        premises
                            .iter()
                            .filter_map(|it| weakened(&claim.polynomial, it))
                            .map(Step::TakeAway),
                    );
                    uses.extend(
                        self.weight_of_interpolation(claim, &atoms)
                            .map(Step::Corners),
                    );
                }
                atoms.iter().copied().take(MAX_CHOICES).collect()
            }
        };
        steps.extend(choices.iter().map(|&atom| Step::Forget(atom)));
        let second = steps.len().min(1);
        steps.splice(second..second, uses);
        if with_detours {
            for atom in choices {
                steps.extend(self.by_slope(claim, atom));
            }
        }
        steps
    }

    /// The steps that put its operands in place of an atom. There is none while it is better kept.
    fn by_meaning(&self, claim: &Claim, atom: Atom) -> Vec<Step> {
        let (Atom::Value(term) | Atom::Exact(term)) = atom;
        let slope = || slope(self.scene, &claim.polynomial, atom).and_then(Interval::sign);
        match (atom, &*self.scene.meaning(term)) {
            (Atom::Exact(_), Meaning::Rounded(Rounded { exact, .. })) => {
                let is_due = match *exact {
                    Exact::Wave(angle) => cofunction(self.scene, claim, term, angle).is_some(),
                    _ => true,
                };
                let fold = folded(&claim.polynomial, term, exact).map(Step::Fold);
                fold.into_iter()
                    .chain(is_due.then_some(Step::Expand(term)))
                    .collect()
            }
            (_, Meaning::Rounded(Rounded { errors, .. })) if errors.is_empty() => {
                vec![Step::Unround(term, None)]
            }
            (_, Meaning::Rounded(rounded)) => {
                let is_sum = matches!(rounded.operation, view::Exact::Sum(_));
                let perturbations = rounded
                    .errors
                    .iter()
                    .map(|&error| Step::Perturb(term, error));
                perturbations
                    .chain(is_sum.then_some(Step::Cancel(term)))
                    .collect()
            }
            // A maximum that counts in the claim's favour is at least either arm, as the order knows.
            (_, Meaning::Either(choice))
                if choice.extreme.is_none() || choice.extreme != slope() =>
            {
                vec![Step::Branch(term)]
            }
            _ => Vec::new(),
        }
    }

    /// Of the atoms in which a claim is linear, the one that multiplies the most others.
    fn weight_of_interpolation(&self, claim: &Claim, atoms: &[Atom]) -> Option<Atom> {
        let uses = |atom: &Atom| {
            let summands = claim.polynomial.summands().iter();
            summands
                .filter(|it| it.0.len() > 1 && it.0.contains(atom))
                .count()
        };
        let most = atoms
            .iter()
            .copied()
            .max_by_key(uses)
            .filter(|it| uses(it) > 1)?;
        slope(self.scene, &claim.polynomial, most).map(|_| most)
    }

    /// The steps for an atom in which a claim is linear or monotone.
    fn by_slope(&self, claim: &Claim, atom: Atom) -> Vec<Step> {
        let (scene, polynomial) = (self.scene, &claim.polynomial);
        let (Atom::Value(term), slope) = (atom, slope(scene, polynomial, atom)) else {
            return Vec::new();
        };
        let Some(sign) = trend(scene, polynomial, atom, scene.bounds(atom)) else {
            return Vec::from_iter(slope.map(|_| Step::Corners(atom)));
        };
        let from = Signed { term, sign };
        let descend = |&(to, is_strict): &(Signed, bool)| {
            let way = scene
                .bounds(atom)
                .hull(scene.evaluate(&scene.polynomial(to * sign)));
            (trend(scene, polynomial, atom, way) == Some(sign)).then_some(Step::Descend {
                from,
                to,
                is_strict: is_strict && slope.is_some_and(Interval::excludes_zero),
            })
        };
        self.order
            .below(from)
            .iter()
            .take(MAX_CHOICES)
            .filter_map(descend)
            .collect()
    }
}
