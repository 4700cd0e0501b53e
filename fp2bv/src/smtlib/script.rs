//! Terms as text.

use std::collections::BTreeSet;
use std::fmt::{self, Write};

use rustc_hash::FxHashSet;

use super::{Node, Sort, Term, Terms};

/// Writes the definitions of the terms that are asked for, each once.
#[derive(Default)]
pub struct Script {
    defined: FxHashSet<usize>,
    definitions: String,
}

impl Script {
    /// How to refer to `term` after [`take_definitions`](Self::take_definitions).
    pub fn name(&mut self, terms: &Terms, term: Term) -> String {
        let nodes = terms.nodes.borrow();
        let mut needed = BTreeSet::new();
        let mut pending = vec![term];
        while let Some(Term { index, .. }) = pending.pop() {
            if self.defined.insert(index) {
                needed.insert(index);
                if let Node::Apply(_, operands) = &nodes[index].1 {
                    pending.extend(operands);
                }
            }
        }
        for index in needed {
            define(&mut self.definitions, &nodes, index).expect("writing to a string cannot fail");
        }
        Reference(&nodes, term).to_string()
    }

    /// The commands that define everything named since the last call.
    pub fn take_definitions(&mut self) -> String {
        std::mem::take(&mut self.definitions)
    }
}

fn define(text: &mut String, nodes: &[(Sort, Node)], index: usize) -> fmt::Result {
    match &nodes[index] {
        (_, Node::Constant(_)) => Ok(()),
        (sort, Node::Input(_)) => writeln!(text, "(declare-fun t{index} () {sort})"),
        (sort, Node::Apply(name, operands)) if operands.is_empty() => {
            writeln!(text, "(define-fun t{index} () {sort} {name})")
        }
        (sort, Node::Apply(function, operands)) => {
            write!(text, "(define-fun t{index} () {sort} ({function}")?;
            operands
                .iter()
                .try_for_each(|&operand| write!(text, " {}", Reference(nodes, operand)))?;
            writeln!(text, "))")
        }
    }
}

struct Reference<'a>(&'a [(Sort, Node)], Term);

impl fmt::Display for Reference<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self(nodes, Term { index, negated }) = *self;
        match nodes[index] {
            (Sort::Bits(width), Node::Constant(value)) => write!(f, "(_ bv{value} {width})"),
            (_, Node::Constant(_)) => write!(f, "{negated}"),
            _ if negated => write!(f, "(not t{index})"),
            _ => write!(f, "t{index}"),
        }
    }
}
