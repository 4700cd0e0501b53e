//! The program under test, and what all of its runs share.

use crate::binary::{Object, Objects};
use crate::observations::SiteId;
use crate::patch::{Body, Templates, Translation, Variant, translate};
use crate::plan::{Perturbed, Plan};
use crate::request::Request;
use crate::sites::Sites;
use fpverify_interpreter::stochastic::Rounding;
use rustc_hash::FxHashMap;
use std::ffi::OsString;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Instant;

pub(super) const BREAKPOINT: u8 = 0xcc;
/// Breakpoints that are nearer than this are written together.
const PAGE_BYTES: u64 = 4096;

/// A function, by the number of its object and its position there.
type FunctionKey = (usize, usize);
/// Addresses, and the bytes to put there.
type Changes = Vec<(u64, Vec<u8>)>;

pub(crate) struct Subject<'r> {
    pub(super) request: &'r Request,
    /// The file to execute, and then its arguments, of which the first is its name.
    pub(super) command: Vec<OsString>,
    pub objects: Objects,
    pub sites: Sites,
    pub(super) started: Instant,
    made: Mutex<Made>,
}

/// The code that runs have needed so far.
pub(super) struct Made {
    pub templates: Templates,
    breakpoints: FxHashMap<usize, Arc<Changes>>,
    bodies: FxHashMap<FunctionKey, Arc<Body>>,
    translations: FxHashMap<(FunctionKey, Variant), Arc<Translation>>,
    selected: FxHashMap<SiteId, bool>,
}

impl<'r> Subject<'r> {
    pub fn new(request: &'r Request, command: Vec<OsString>) -> Self {
        let made = Made {
            templates: Templates::new(request.rounding),
            breakpoints: FxHashMap::default(),
            bodies: FxHashMap::default(),
            translations: FxHashMap::default(),
            selected: FxHashMap::default(),
        };
        Self {
            request,
            command,
            objects: Objects::default(),
            sites: Sites::default(),
            started: Instant::now(),
            made: Mutex::new(made),
        }
    }

    pub(super) fn made(&self) -> MutexGuard<'_, Made> {
        self.made.lock().expect("no panic holds the lock")
    }

    pub fn is_selected(&self, site: SiteId) -> bool {
        *self
            .made()
            .selected
            .entry(site)
            .or_insert_with(|| self.request.selection.has(&self.sites, site))
    }

    pub(super) fn perturbs(&self, plan: &Plan, site: SiteId) -> bool {
        self.request.rounding != Rounding::NEAREST
            && match &plan.perturbed {
                Perturbed::Nothing => false,
                Perturbed::Selected(_) => self.is_selected(site),
                Perturbed::Only(sites) => sites.contains(&site),
            }
    }

    /// What puts a breakpoint on each site of an object.
    pub(super) fn breakpoints(&self, object: &Object) -> Arc<Changes> {
        let make = || {
            let sites: Vec<_> = object
                .functions
                .iter()
                .flat_map(|function| &function.sites)
                .copied()
                .collect();
            let change = |near: &[u64]| {
                let mut bytes = object
                    .bytes_at(&(near[0]..near[near.len() - 1] + 1))
                    .to_vec();
                near.iter()
                    .for_each(|site| bytes[(site - near[0]) as usize] = BREAKPOINT);
                (near[0], bytes)
            };
            Arc::new(
                sites
                    .chunk_by(|a, b| b - a < PAGE_BYTES)
                    .map(change)
                    .collect(),
            )
        };
        self.made()
            .breakpoints
            .entry(object.number)
            .or_insert_with(make)
            .clone()
    }

    pub(super) fn body(&self, object: &Arc<Object>, function: usize) -> Arc<Body> {
        let make = || Arc::new(Body::new(object, function, &self.sites));
        self.made()
            .bodies
            .entry((object.number, function))
            .or_insert_with(make)
            .clone()
    }

    pub(super) fn translation(
        &self,
        key: FunctionKey,
        body: &Body,
        variant: Variant,
    ) -> Arc<Translation> {
        let Made {
            templates,
            translations,
            ..
        } = &mut *self.made();
        let make =
            |(_, variant): &(FunctionKey, Variant)| Arc::new(translate(body, variant, templates));
        translations
            .entry((key, variant))
            .or_insert_with_key(make)
            .clone()
    }
}
