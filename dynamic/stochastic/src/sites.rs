//! The instructions and calls that runs have met, each under one number in all runs.

use crate::binary::{Form, Object, Places, X87};
use crate::observations::SiteId;
use fpverify_cfa::{FloatOp, Format, IdVec};
use fpverify_report::{Place, SourceText};
use rustc_hash::FxHashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard};

pub(crate) const KINDS: [&str; 8] = ["add", "sub", "mul", "div", "fma", "sqrt", "convert", "libm"];

#[derive(Clone)]
pub(crate) struct Site {
    pub object: Arc<Object>,
    /// An address within the instruction.
    pub address: u64,
    pub what: What,
    /// The site whose count it shares, since both are always done as often. None is itself.
    pub counter: Option<SiteId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum What {
    /// An instruction that does this form so many times.
    Vector(Form, u32),
    X87(X87),
    /// A call of a function that counts as one operation, with the format of its result.
    Call {
        kind: &'static str,
        op: Option<FloatOp>,
        format: Format,
        arity: usize,
    },
    Decision {
        is_comparison: bool,
    },
    /// A place in a chain of calls.
    Frame,
}

/// Where a site is.
#[derive(Clone, Debug, Default)]
pub(crate) struct Whereabouts {
    pub place: Place,
    /// The function that it is written in, and then those into which that was inlined.
    pub functions: Vec<String>,
    /// The executable or library.
    pub object: PathBuf,
}

#[derive(Default)]
pub(crate) struct Sites {
    table: Mutex<Table>,
    places: Mutex<Places>,
}

#[derive(Default)]
struct Table {
    sites: IdVec<SiteId, Site>,
    by_address: FxHashMap<(usize, u64), Vec<SiteId>>,
}

/// The one of [`KINDS`] that an operation has.
pub(crate) fn kind(op: FloatOp) -> &'static str {
    match op {
        FloatOp::Add => "add",
        FloatOp::Sub => "sub",
        FloatOp::Mul => "mul",
        FloatOp::Div => "div",
        FloatOp::Fma => "fma",
        FloatOp::Sqrt => "sqrt",
        FloatOp::Libm(_) => "libm",
        _ => "convert",
    }
}

impl Whereabouts {
    /// An object as a whole.
    pub fn of(object: &Object) -> Self {
        Self {
            object: object.path.clone(),
            ..Self::default()
        }
    }
}

impl What {
    /// For an operation: its kind, the format of its result, and how many results it has.
    pub fn operation(self) -> Option<(&'static str, Format, u32)> {
        match self {
            Self::Vector(form, parts) => Some((kind(form.op()), form.to, form.lanes * parts)),
            Self::X87(x87) => Some((kind(x87.op), x87.format(), 1)),
            Self::Call { kind, format, .. } => Some((kind, format, 1)),
            Self::Decision { .. } | Self::Frame => None,
        }
    }
}

impl Sites {
    fn table(&self) -> MutexGuard<'_, Table> {
        self.table.lock().expect("no panic holds the lock")
    }

    fn places(&self) -> MutexGuard<'_, Places> {
        self.places.lock().expect("no panic holds the lock")
    }

    pub fn number(&self, site: Site) -> SiteId {
        let Table { sites, by_address } = &mut *self.table();
        // A call through a pointer can be of several functions.
        let known = by_address
            .entry((site.object.number, site.address))
            .or_default();
        known
            .iter()
            .copied()
            .find(|&id| sites[id].what == site.what)
            .unwrap_or_else(|| {
                known.push(sites.push(site));
                known[known.len() - 1]
            })
    }

    pub fn get(&self, id: SiteId) -> Site {
        self.table().sites[id].clone()
    }

    /// The site with a number that a run has given, which may be any.
    pub fn checked(&self, index: usize) -> Option<SiteId> {
        let ids = self.table().sites.len();
        (index < ids).then(|| fpverify_cfa::Id::new(index))
    }

    /// Each site, with what it does and the site that counts for it.
    pub fn all(&self) -> Vec<(SiteId, What, SiteId)> {
        let table = self.table();
        table
            .sites
            .entries()
            .map(|(id, site)| (id, site.what, site.counter.unwrap_or(id)))
            .collect()
    }

    pub fn locate(&self, object: &Object, address: u64) -> Whereabouts {
        let (place, functions) = self.places().find(object, address);
        Whereabouts {
            place,
            functions,
            object: object.path.clone(),
        }
    }

    pub fn whereabouts(&self, id: SiteId) -> Whereabouts {
        let site = self.get(id);
        self.locate(&site.object, site.address)
    }

    /// The files that places have referred to.
    pub fn sources(&self) -> Vec<SourceText> {
        self.places().sources()
    }
}
