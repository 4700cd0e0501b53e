//! Draws an automaton as a column of nodes. Jumps ahead pass on the right, and jumps back on the
//! left, each in a lane of its own.

use super::sources::Sources;
use crate::html::grouped;
use crate::{Automaton, Edge, Node, Place};
use askama::Template;
use askama::filters::HtmlSafe;

// In pixels.
const NODE_WIDTH: usize = 396;
const ROW: usize = 18;
const PADDING: usize = 6;
const GAP: usize = 28;
const LANE: usize = 12;
/// The room beside the nodes for the labels of edges.
const MARGIN: usize = 96;

/// Of a long node, this many rows are shown at each end.
const END_ROWS: usize = 3;
const MAX_CHARACTERS: usize = 46;

#[derive(Template)]
#[template(path = "verification/automaton.html")]
pub(super) struct Drawing<'a> {
    pub automaton: &'a Automaton,
    boxes: Vec<NodeBox>,
    arrows: Vec<Arrow>,
    /// The edges of the picture, with the nodes' left side at 0.
    left: isize,
    right: isize,
    height: usize,
}

impl HtmlSafe for Drawing<'_> {}

struct NodeBox {
    top: usize,
    bottom: usize,
    class: &'static str,
    span: Option<String>,
    rows: Vec<Row>,
}

#[derive(Default)]
struct Row {
    line: Option<u32>,
    text: String,
    fails: bool,
}

struct Arrow {
    path: String,
    is_taken: bool,
    label: String,
    label_at: (isize, usize),
    anchor: &'static str,
}

/// The stretches of nodes that the edges in each lane pass.
#[derive(Default)]
struct Lanes(Vec<Vec<(usize, usize)>>);

impl Lanes {
    /// The distance from the nodes to the nearest lane that is free between two of them.
    fn claim(&mut self, a: usize, b: usize) -> isize {
        let (low, high) = (a.min(b), a.max(b));
        let is_free =
            |lane: &Vec<(usize, usize)>| lane.iter().all(|it| it.1 <= low || high <= it.0);
        let lane = self.0.iter().position(is_free).unwrap_or_else(|| {
            self.0.push(Vec::new());
            self.0.len() - 1
        });
        self.0[lane].push((low, high));
        ((lane + 2) * LANE) as isize
    }

    fn width(&self) -> isize {
        MARGIN.max((self.0.len() + 2) * LANE) as isize
    }
}

impl<'a> Drawing<'a> {
    pub fn new(automaton: &'a Automaton, sources: &Sources) -> Self {
        let nodes = automaton.nodes.iter().enumerate();
        let mut edges: Vec<(usize, Edge)> = nodes
            .clone()
            .flat_map(|(from, node)| node.edges.iter().map(move |&edge| (from, edge)))
            .collect();
        let (mut boxes, mut top) = (Vec::new(), 1);
        for (at, node) in nodes {
            let is_reached = at == 0 || edges.iter().any(|(_, it)| it.to == at && it.taken > 0);
            let rows = rows(node, at);
            let bottom = top + rows.len() * ROW + 2 * PADDING;
            let class = match () {
                () if node.failure.is_some() => "bad",
                () if is_reached => "accent",
                () => "muted",
            };
            let span = node.places.last().map(|place| sources.at(place));
            boxes.push(NodeBox {
                top,
                bottom,
                class,
                span,
                rows,
            });
            top = bottom + GAP;
        }
        // Short jumps take the inner lanes, so that nested ones do not cross.
        edges.sort_by_key(|(from, edge)| from.abs_diff(edge.to));
        let [mut back, mut ahead] = [Lanes::default(), Lanes::default()];
        let width = NODE_WIDTH as isize;
        let arrow = |&(from, edge): &(usize, Edge)| {
            let (start, end) = (boxes[from].bottom, boxes[edge.to].top);
            let (leave, enter) = (start - PADDING, end + PADDING + 2);
            let (path, label_at, anchor) = if edge.to == from + 1 {
                let middle = width / 2;
                let path = format!("M{middle} {start}V{end}m-4-6l4 6l4-6");
                (path, (middle + 10, start + GAP / 2 + 3), "start")
            } else if edge.to > from {
                let lane = width + ahead.claim(from, edge.to);
                let path = format!("M{width} {leave}H{lane}V{enter}H{width}m6-4l-6 4l6 4");
                (path, (width + 5, leave - 4), "start")
            } else {
                let lane = -back.claim(from, edge.to);
                let path = format!("M0 {leave}H{lane}V{enter}H0m-6-4l6 4l-6 4");
                (path, (-5, leave + 13), "end")
            };
            Arrow {
                path,
                is_taken: edge.taken > 0,
                label: label(edge),
                label_at,
                anchor,
            }
        };
        let mut arrows: Vec<_> = edges.iter().map(arrow).collect();
        arrows.sort_by_key(|arrow| arrow.is_taken);
        Self {
            automaton,
            boxes,
            arrows,
            left: -back.width(),
            right: width + ahead.width(),
            height: top,
        }
    }
}

fn label(edge: Edge) -> String {
    let when = edge.when.map(|when| when.to_string());
    let times = (edge.taken > 1).then(|| format!("×{}", grouped(edge.taken)));
    Vec::from_iter(when.into_iter().chain(times)).join(" ")
}

fn rows(node: &Node, position: usize) -> Vec<Row> {
    let remark = |text: &str| Row {
        text: text.into(),
        ..Row::default()
    };
    let row = |(at, place): (usize, &Place)| {
        let fails = node.failure == Some(at);
        if !fails && at >= END_ROWS && at + END_ROWS < node.places.len() {
            return remark("…");
        }
        let mut text = Vec::from_iter(place.code().split_whitespace()).join(" ");
        if let Some((cut, _)) = text.char_indices().nth(MAX_CHARACTERS) {
            text.replace_range(cut.., "…");
        }
        Row {
            line: Some(place.line),
            text,
            fails,
        }
    };
    let mut rows: Vec<_> = node.places.iter().enumerate().map(row).collect();
    rows.dedup_by(|a, b| a.line.is_none() && b.line.is_none());
    if rows.is_empty() {
        rows.push(remark(match () {
            () if position == 0 => "(entry)",
            () if node.edges.is_empty() => "(exit)",
            () => "(join)",
        }));
    }
    rows
}
