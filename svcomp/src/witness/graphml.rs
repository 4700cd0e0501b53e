//! Format 1.0: an automaton.

use super::model::{Constraint, Error, InputFile, Location, PRODUCER, VERSION, Violation, Witness};
use askama::Template;
use roxmltree::{Document, Node};
use std::collections::{HashMap, VecDeque};

#[derive(Template)]
#[template(path = "witness.xml")]
struct Automaton<'a> {
    witness: &'a Witness,
    time: String,
    /// A chain from the entry to the violation.
    edges: Vec<(&'a Location, Option<&'a Constraint>)>,
}

/// The keys that are written: what each is on, its name and its type.
const KEYS: [(&str, &str, &str); 14] = [
    ("graph", "witness-type", "string"),
    ("graph", "sourcecodelang", "string"),
    ("graph", "producer", "string"),
    ("graph", "specification", "string"),
    ("graph", "programfile", "string"),
    ("graph", "programhash", "string"),
    ("graph", "architecture", "string"),
    ("graph", "creationtime", "string"),
    ("node", "entry", "boolean"),
    ("node", "violation", "boolean"),
    ("edge", "originfile", "string"),
    ("edge", "startline", "int"),
    ("edge", "assumption", "string"),
    ("edge", "assumption.resultfunction", "string"),
];

pub fn write(witness: &Witness, time: String) -> String {
    let edges = witness.violation.iter().flat_map(|violation| {
        let constraints = violation.constraints.iter();
        let constraints = constraints.map(|constraint| (&constraint.location, Some(constraint)));
        constraints.chain(violation.target.iter().map(|target| (target, None)))
    });
    let automaton = Automaton {
        witness,
        time,
        edges: edges.collect(),
    };
    automaton.to_string() + "\n"
}

fn data<'a>(element: Node<'a, '_>, key: &str) -> Option<&'a str> {
    let is_it = |child: &Node| child.has_tag_name("data") && child.attribute("key") == Some(key);
    element.children().find(is_it)?.text().map(str::trim)
}

fn invalid(why: &str) -> Error {
    Error::Invalid(why.into())
}

pub fn parse(text: &str) -> Result<Witness, Error> {
    let document = Document::parse(text)?;
    let mut elements = document.root_element().children();
    let graph = elements.find(|element| element.has_tag_name("graph"));
    let graph = graph.ok_or(invalid("it has no <graph>"))?;
    let required = |key| data(graph, key).ok_or(Error::Invalid(format!("it has no `{key}`")));
    let file = InputFile {
        name: required("programfile")?.into(),
        // Early witnesses have a SHA-1.
        hash: data(graph, "programhash")
            .filter(|hash| hash.len() == 64)
            .map(String::from),
    };
    Ok(Witness {
        files: vec![file],
        invariants: Vec::new(),
        specification: required("specification")?.into(),
        is_32_bit: match required("architecture")? {
            "32bit" => true,
            "64bit" => false,
            _ => return Err(invalid("its `architecture` is neither 32bit nor 64bit")),
        },
        violation: match required("witness-type")? {
            "violation_witness" => Some(violation(graph)?),
            _ => None,
        },
    })
}

/// The edges of a shortest path from the entry to a violation.
fn path<'a, 'input>(graph: Node<'a, 'input>) -> Option<Vec<Node<'a, 'input>>> {
    let all = |tag| {
        graph
            .children()
            .filter(move |child| child.has_tag_name(tag))
    };
    let marked = |key| {
        let nodes = all("node").filter(move |&node| data(node, key) == Some("true"));
        nodes.filter_map(|node| node.attribute("id"))
    };
    let mut incoming = HashMap::<_, Vec<_>>::new();
    for edge in all("edge") {
        let target = edge.attribute("target")?;
        incoming.entry(target).or_default().push(edge);
    }
    let mut queue: VecDeque<_> = marked("violation").collect();
    let mut onward: HashMap<_, _> = queue.iter().map(|&node| (node, None)).collect();
    while let Some(node) = queue.pop_front() {
        for edge in incoming.remove(node).unwrap_or_default() {
            let source = edge.attribute("source")?;
            onward.entry(source).or_insert_with(|| {
                queue.push_back(source);
                Some(edge)
            });
        }
    }
    let first = *onward.get(marked("entry").next()?)?;
    let next = |edge: &Node| *onward.get(edge.attribute("target")?)?;
    Some(std::iter::successors(first, next).collect())
}

fn violation(graph: Node) -> Result<Violation, Error> {
    let edges = path(graph).ok_or(invalid("no path leads from its entry to a violation"))?;
    let mut violation = Violation::default();
    for (index, &edge) in edges.iter().enumerate() {
        let line = data(edge, "startline").map(str::parse).transpose();
        let line = line.map_err(|_| invalid("a `startline` is not a number"))?;
        let location = line.map(|line| Location {
            file: data(edge, "originfile").map(String::from),
            line,
            column: None,
        });
        match (location, data(edge, "assumption")) {
            (Some(location), Some(assumptions)) => {
                let expressions = assumptions.split(';').map(str::trim);
                let expressions = expressions.filter(|expression| !expression.is_empty());
                let constraints = expressions.map(|expression| Constraint {
                    location: location.clone(),
                    expression: expression.into(),
                    callee: data(edge, "assumption.resultfunction").map(String::from),
                });
                violation.constraints.extend(constraints);
            }
            (Some(location), None)
                if index + 1 == edges.len() && data(edge, "control").is_none() =>
            {
                violation.target = Some(location)
            }
            _ => violation.other_waypoints += 1,
        }
    }
    Ok(violation)
}
