//! Which operations are perturbed.

use super::{Request, refusal};
use crate::Error;
use fpverify_cfa::{FloatOp, Format, Program};
use fpverify_stochastic::{Catalog, OperationId, Site};
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::str::FromStr;

const KINDS: [&str; 8] = ["add", "sub", "mul", "div", "fma", "sqrt", "convert", "libm"];

/// The name of an operation's kind.
pub(super) fn kind(op: FloatOp) -> &'static str {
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

/// Some operations: `file:NAME`, `function:NAME`, `line:[FILE:]N[-M]` or `op:KIND`.
#[derive(Clone, Debug)]
pub struct Selector {
    text: String,
    criterion: Criterion,
}

#[derive(Clone, Debug)]
enum Criterion {
    /// In a file whose path ends so, which an empty path always does.
    Lines(PathBuf, RangeInclusive<u32>),
    Function(String),
    Kind(String),
}

impl FromStr for Selector {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let path = |file: &str| PathBuf::from(file.trim_start_matches("./"));
        let criterion = match text.split_once(':') {
            Some(("file", file)) => Criterion::Lines(path(file), 0..=u32::MAX),
            Some(("function", name)) => Criterion::Function(name.into()),
            Some(("op", kind)) if KINDS.contains(&kind) => Criterion::Kind(kind.into()),
            Some(("op", _)) => return Err(format!("the kinds are {}", KINDS.join(", "))),
            Some(("line", place)) => {
                let (file, lines) = place.rsplit_once(':').unwrap_or(("", place));
                let (first, last) = lines.split_once('-').unwrap_or((lines, lines));
                let line = |text: &str| text.parse().map_err(|_| format!("`{text}` is no line"));
                Criterion::Lines(path(file), line(first)?..=line(last)?)
            }
            _ => {
                return Err(
                    "expected file:NAME, function:NAME, line:[FILE:]N[-M] or op:KIND".into(),
                );
            }
        };
        let text = text.into();
        Ok(Self { text, criterion })
    }
}

impl Selector {
    fn matches(&self, program: &Program, site: &Site<(FloatOp, Format)>) -> bool {
        match &self.criterion {
            Criterion::Lines(path, lines) => {
                let file = &program.sources[site.span.file];
                file.path.ends_with(path) && lines.contains(&file.locate(site.span.focus).line)
            }
            Criterion::Function(name) => program.functions[site.function].name == *name,
            Criterion::Kind(name) => kind(site.what.0) == name,
        }
    }
}

/// The operations in an included place and of an included kind, less those that are excluded.
pub(super) fn select(
    program: &Program,
    catalog: &Catalog,
    request: &Request,
) -> Result<Vec<OperationId>, Error> {
    for selector in request.include.iter().chain(&request.exclude) {
        if !catalog
            .operations
            .iter()
            .any(|site| selector.matches(program, site))
        {
            let text = &selector.text;
            return Err(refusal(format!(
                "`{text}` matches no operation that rounds"
            )));
        }
    }
    let is_kind = |selector: &&Selector| matches!(selector.criterion, Criterion::Kind(_));
    let (kinds, places): (Vec<_>, Vec<_>) = request.include.iter().partition(is_kind);
    let is_selected = |&id: &OperationId| {
        let matches = |selector: &Selector| selector.matches(program, &catalog.operations[id]);
        let admits = |list: &[&Selector]| list.is_empty() || list.iter().copied().any(matches);
        admits(&kinds) && admits(&places) && !request.exclude.iter().any(matches)
    };
    Ok(catalog.operations.ids().filter(is_selected).collect())
}
