//! What two unperturbed runs agree on, which is what a sample is compared with.

use super::distance::{Distance, is_whole};
use super::outputs::{Content, Outputs};
use super::printed::Printed;
use super::scope::Scope;
use crate::tuning::OWN_NOISE;
use fpverify_report::stochastic::{OutputText, PrintedNumber, STDERR, STDOUT, line_phrase};
use rustc_hash::FxHashMap;

pub(crate) struct Baseline<'r> {
    scope: &'r Scope,
    texts: Vec<Expected<'r>>,
    opaque: Vec<(&'r str, &'r Content)>,
    /// The numbers that are compared, of all outputs.
    pub numbers: Vec<PrintedNumber>,
    /// The numbers that vary by themselves.
    pub left_out: Vec<PrintedNumber>,
    /// The files that only one of the two runs wrote.
    pub stray_files: Vec<&'r str>,
}

/// A text that both runs wrote.
struct Expected<'r> {
    name: &'r str,
    text: &'r str,
    printed: Printed<'r>,
    /// For each line, whether both wrote it in one shape.
    is_steady: Vec<bool>,
    /// Whether both wrote as many lines.
    has_steady_length: bool,
    /// For each number, its position in [`Baseline::numbers`] if it is compared.
    positions: Vec<Option<usize>>,
}

/// How a sample's outputs differ, other than in their numbers.
pub(crate) struct Mismatch {
    pub what: String,
    /// The first line that the sample has in place of the reference's.
    pub stray: Option<String>,
}

pub(crate) struct Comparison<'s> {
    pub mismatch: Option<Mismatch>,
    /// The sample's numbers, each with the position of the one that it stands for.
    pub numbers: Vec<(usize, &'s str)>,
    /// The files that changed, and whose numbers cannot be read.
    pub unreadable: Vec<String>,
}

fn by_name(outputs: &Outputs) -> FxHashMap<&str, &Content> {
    let entries = outputs.0.iter();
    entries.map(|(name, own)| (name.as_str(), own)).collect()
}

/// Whether two unperturbed runs that print these show the number to be no result, but a time, say.
fn varies_by_itself(first: &str, second: &str) -> bool {
    let distance = Distance::between(first, second).relative;
    distance > if is_whole(first) { 0.0 } else { OWN_NOISE }
}

impl<'r> Baseline<'r> {
    pub fn new(first: &'r Outputs, second: &'r Outputs, scope: &'r Scope) -> Self {
        let mut baseline = Self {
            scope,
            texts: Vec::new(),
            opaque: Vec::new(),
            numbers: Vec::new(),
            left_out: Vec::new(),
            stray_files: Vec::new(),
        };
        let mut seconds = by_name(second);
        for (name, content) in &first.0 {
            match (content, seconds.remove(name.as_str())) {
                (Content::Text(text), Some(Content::Text(again))) => {
                    baseline.add_text(name, text, again);
                }
                (_, Some(_)) => baseline.opaque.push((name, content)),
                (_, None) => baseline.stray_files.push(name),
            }
        }
        let only_second = second.names().filter(|name| seconds.contains_key(name));
        baseline.stray_files.extend(only_second);
        baseline
    }

    fn add_text(&mut self, name: &'r str, text: &'r str, again: &str) {
        let (printed, again) = (
            Printed::new(text, self.scope),
            Printed::new(again, self.scope),
        );
        let (partners, output) = (printed.align(&again), std::sync::Arc::<str>::from(name));
        let mut positions = Vec::new();
        for (line, partner) in printed.lines.iter().zip(&partners) {
            for (nth, number) in printed.numbers[line.numbers.clone()].iter().enumerate() {
                let second = partner.map(|line| again.numbers[line.numbers.start + nth].text);
                let varies = second.is_none_or(|second| varies_by_itself(number.text, second));
                positions.push((!varies).then_some(self.numbers.len()));
                let list = if varies {
                    &mut self.left_out
                } else {
                    &mut self.numbers
                };
                list.push(PrintedNumber {
                    output: output.clone(),
                    line: line.position,
                    bytes: number.start..number.start + number.text.len(),
                    reference: number.text.into(),
                    is_left_out: varies,
                    ..PrintedNumber::default()
                });
            }
        }
        self.texts.push(Expected {
            name,
            text,
            is_steady: partners.iter().map(Option::is_some).collect(),
            has_steady_length: printed.lines.len() == again.lines.len(),
            printed,
            positions,
        });
    }

    pub fn texts(&self) -> Vec<OutputText> {
        let text = |own: &Expected| OutputText {
            name: own.name.into(),
            text: own.text.into(),
        };
        self.texts.iter().map(text).collect()
    }

    pub fn compare<'s>(&self, sample: &'s Outputs) -> Comparison<'s> {
        let (mut mismatches, mut numbers, mut unreadable) = (Vec::new(), Vec::new(), Vec::new());
        let mut found = by_name(sample);
        let plainly = |what| Mismatch { what, stray: None };
        for expected in &self.texts {
            match found.remove(expected.name) {
                Some(Content::Text(text)) => {
                    mismatches.extend(expected.compare(text, self.scope, &mut numbers));
                }
                _ => mismatches.push(plainly(format!("wrote no text to {}", expected.name))),
            }
        }
        for &(name, content) in &self.opaque {
            match found.remove(name) {
                Some(own) if own == content => {}
                Some(_) => unreadable.push(name.into()),
                None => mismatches.push(plainly(format!("did not write {name}"))),
            }
        }
        if self.stray_files.is_empty()
            && let Some(name) = found.keys().min()
        {
            mismatches.push(plainly(format!("also wrote {name}")));
        }
        Comparison {
            mismatch: mismatches.into_iter().next(),
            numbers,
            unreadable,
        }
    }
}

impl Expected<'_> {
    fn compare<'s>(
        &self,
        text: &'s str,
        scope: &Scope,
        numbers: &mut Vec<(usize, &'s str)>,
    ) -> Option<Mismatch> {
        let (lines, found) = (&self.printed.lines, Printed::new(text, scope));
        let partners = self.printed.align(&found);
        for (line, partner) in lines.iter().zip(&partners) {
            let theirs = partner
                .iter()
                .flat_map(|own| &found.numbers[own.numbers.clone()]);
            let pairs = self.positions[line.numbers.clone()].iter().zip(theirs);
            numbers.extend(pairs.filter_map(|(position, own)| Some(((*position)?, own.text))));
        }
        let is_amiss = |&index: &usize| match partners.get(index) {
            Some(None) => self.is_steady[index],
            _ if !self.has_steady_length => false,
            Some(Some(line)) => found
                .lines
                .get(index)
                .is_none_or(|own| !std::ptr::eq(*line, own)),
            None => index < found.lines.len(),
        };
        let index = (0..=lines.len()).find(is_amiss)?;
        let stray = found.lines.get(index);
        let verb = if [STDOUT, STDERR].contains(&self.name) {
            "printed"
        } else {
            "wrote"
        };
        let at = |position| line_phrase(self.name, position);
        let what = match (lines.get(index), stray) {
            (Some(own), Some(_)) => format!(
                "{verb} another shape of {}, where the reference has `{}`",
                at(own.position),
                own.quoted()
            ),
            (Some(own), None) => format!("{verb} nothing from {} on", at(own.position)),
            (None, _) => format!(
                "{verb} more than the reference, from {} on",
                at(stray?.position)
            ),
        };
        let stray = stray.map(|line| line.quoted());
        Some(Mismatch { what, stray })
    }
}
