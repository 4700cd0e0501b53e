//! The names of inputs, as options write them.

use super::error::EntryError;
use crate::pass::parts::Part;
use rustc_hash::FxHashMap;
use std::fmt;
use std::str::FromStr;

/// A variable or a part of one, as C names it: `gain`, `state->x`, `m[1][2]`. An index that is
/// left out, or written `[]` or `[*]`, stands for all.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InputPath {
    text: String,
    /// `None` is any index.
    parts: Vec<Option<Part>>,
}

impl FromStr for InputPath {
    type Err = EntryError;

    fn from_str(text: &str) -> Result<Self, EntryError> {
        let malformed = || EntryError::MalformedPath(text.into());
        let mut parts = Vec::new();
        for part in text
            .trim()
            .trim_start_matches('*')
            .replace("->", ".")
            // What a stub writes is no member of its result.
            .replace("().argument", "()argument")
            .split('.')
        {
            let mut pieces = part.split('[');
            let is_letter = |c: char| c.is_alphanumeric() || matches!(c, '_' | '$');
            let name = pieces.next().filter(|name| {
                name.starts_with(is_letter) && name.replacen("()", "", 1).chars().all(is_letter)
            });
            parts.push(Some(Part::Name(name.ok_or_else(malformed)?.into())));
            for index in pieces {
                parts.push(match index.strip_suffix(']').ok_or_else(malformed)? {
                    "" | "*" => None,
                    index => Some(Part::Index(index.parse().map_err(|_| malformed())?)),
                });
            }
        }
        Ok(Self {
            text: text.trim().into(),
            parts,
        })
    }
}

impl fmt::Display for InputPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl InputPath {
    /// The function whose result or output this names, as `read()` and `read().argument1` do.
    pub fn function(&self) -> Option<&str> {
        Some(self.text.split_once("()")?.0.trim_start_matches('*'))
    }

    /// The parts of a name that has all its indices.
    pub(super) fn place(text: &str) -> Option<Vec<Part>> {
        text.parse::<Self>().ok()?.parts.into_iter().collect()
    }

    /// If this names `place` or something that contains it, the parts that remain.
    pub(super) fn strip<'a>(&self, place: &'a [Part]) -> Option<&'a [Part]> {
        self.follow(place)
            .filter(|&(left, _)| left == 0)
            .map(|(_, rest)| rest)
    }

    /// Whether this names something inside `place`, or behind it.
    pub(super) fn is_within(&self, place: &[Part]) -> bool {
        self.follow(place).is_some_and(|(left, _)| left > 0)
    }

    /// Goes along `place` until one of the two ends, unless they part. Gives how many of its own
    /// parts are left, and which of the other's.
    fn follow<'a>(&self, mut place: &'a [Part]) -> Option<(usize, &'a [Part])> {
        for (done, wanted) in self.parts.iter().enumerate() {
            while let (Some(Part::Name(_)), [Part::Index(_), rest @ ..]) = (wanted, place) {
                place = rest;
            }
            let Some((part, rest)) = place.split_first() else {
                return Some((self.parts.len() - done, place));
            };
            if !wanted
                .as_ref()
                .map_or(matches!(part, Part::Index(_)), |wanted| wanted == part)
            {
                return None;
            }
            place = rest;
        }
        Some((0, place))
    }

    /// Greater for a path that names less.
    pub(super) fn specificity(&self) -> usize {
        self.parts.iter().flatten().count()
    }
}

/// Many paths as a trie, so that finding those of a place does not take a look at each.
pub(super) struct PathIndex {
    nodes: Vec<Node>,
    edges: FxHashMap<(usize, Option<Part>), usize>,
}

/// The positions of the paths that start alike: those that end here, and those that go on.
#[derive(Default)]
struct Node {
    ending: Vec<usize>,
    by_name: Vec<usize>,
    by_index: Vec<usize>,
}

impl PathIndex {
    pub fn new<'a>(paths: impl Iterator<Item = &'a InputPath>) -> Self {
        let (mut nodes, mut edges) = (vec![Node::default()], FxHashMap::default());
        for (position, path) in paths.enumerate() {
            let mut at = 0;
            for part in &path.parts {
                match part {
                    Some(Part::Name(_)) => nodes[at].by_name.push(position),
                    _ => nodes[at].by_index.push(position),
                }
                at = *edges.entry((at, part.clone())).or_insert(nodes.len());
                nodes.resize_with(nodes.len().max(at + 1), Node::default);
            }
            nodes[at].ending.push(position);
        }
        Self { nodes, edges }
    }

    /// The paths that [name](InputPath::strip) `place` or what contains it, and those that are
    /// [within](InputPath::is_within) it.
    pub fn find(&self, place: &[Part]) -> (Vec<usize>, impl Iterator<Item = usize> + use<'_>) {
        // Each node comes with whether an index has been passed over, which only a name can follow.
        let (mut covering, mut open) = (Vec::new(), vec![(0, false)]);
        for part in place {
            let is_index = matches!(part, Part::Index(_));
            for (at, has_passed) in std::mem::take(&mut open) {
                let labels = [Some(Some(part.clone())), is_index.then_some(None)];
                let labels = labels
                    .into_iter()
                    .flatten()
                    .filter(|_| !(is_index && has_passed));
                for &next in labels.filter_map(|label| self.edges.get(&(at, label))) {
                    covering.extend(&self.nodes[next].ending);
                    open.push((next, false));
                }
                open.extend(is_index.then_some((at, true)));
            }
        }
        let within = open.into_iter().flat_map(|(at, has_passed)| {
            let Node {
                by_name, by_index, ..
            } = &self.nodes[at];
            by_name
                .iter()
                .chain(if has_passed { &[][..] } else { by_index })
        });
        (covering, within.copied())
    }
}

/// A name with `[]` for each index.
pub fn without_indices(name: &str) -> String {
    let pieces = name
        .split('[')
        .map(|piece| piece.trim_start_matches(|c: char| c.is_ascii_digit()));
    pieces.collect::<Vec<_>>().join("[")
}
