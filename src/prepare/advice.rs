//! What to try when a verdict may come from how the inputs were made up.

use super::Prepared;
use fpverify_cfa::pass::{self, Footprints, Object};
use fpverify_cfa::{Check, Span};
use fpverify_interpreter::Obstacle;
use fpverify_report::Place;
use fpverify_solver::Unknown;

/// The most pointers that are named.
const MAX_NAMED: usize = 3;

impl Prepared {
    /// Help with an unknown verdict, if the inputs explain it.
    pub fn advice(&self, why: &Unknown) -> Option<String> {
        let Unknown::Obstacle(obstacle, span) = why else {
            return None;
        };
        match obstacle {
            Obstacle::LostTrack(Check::Bounds) => self.length_advice(*span),
            Obstacle::Unsupported(what) if !what.contains("no known object") => self
                .callback_advice(what)
                .or_else(|| self.definition_advice(what)),
            Obstacle::Unsupported(_) | Obstacle::LostTrack(Check::NullPointer) => {
                if self.entry.has_arguments {
                    return Some("the program's arguments can be any text: rule them out with --range argc=1, or verify what uses them with --function".into());
                }
                let names = self.suspects(&self.entry.dead_ends, *span);
                Some(format!(
                    "nothing was put behind `{}`: give it a --length, or call this from a `main`",
                    names.first()?
                ))
            }
            _ => None,
        }
    }

    /// Help with an access that leaves its object, if that may be a single made-up element.
    pub fn length_advice(&self, span: Span) -> Option<String> {
        if self.entry.single_elements.is_empty() {
            return None;
        }
        let mut footprints = Footprints::new(&self.program);
        let mut accessed = Vec::new();
        for (id, function) in self.program.functions.entries() {
            let here = function.instructions().filter(|it| it.span == span);
            accessed.extend(here.map(|it| footprints.of_action(id, &it.action)));
        }
        let mut singles = self.entry.single_elements.clone();
        singles.retain(|&(_, address)| {
            let own = footprints.of_access(self.entry.function, address.into(), true);
            accessed.iter().any(|it| it.conflicts(&own))
        });
        let singles = Vec::from_iter(singles.into_iter().map(|(name, _)| name));
        let names = self.suspects(&singles, span);
        let options: Vec<_> = names
            .iter()
            .map(|name| format!("--length '{name}=N'"))
            .collect();
        let options = options.join(" or ");
        (!names.is_empty())
            .then(|| format!("a pointer with no length has one element: try {options}"))
    }

    /// Help with a function or an array that no file defines. It names all such functions at once.
    fn definition_advice(&self, obstacle: &str) -> Option<String> {
        let name = obstacle.split('`').nth(1)?;
        if obstacle.ends_with("gives a size") {
            return Some(format!(
                "give the file that defines it, or --length '{name}=N' if it is an array"
            ));
        }
        let reachable = pass::reachable_functions(&self.program, self.entry.function).into_iter();
        let functions = reachable
            .filter(|id| !self.entry.callbacks.contains(id))
            .map(|id| &self.program.functions[id]);
        let missing: Vec<_> = functions
            .filter(|own| own.body.is_none())
            .map(|own| own.name.as_str())
            .collect();
        missing.contains(&name).then(|| {
            format!(
                "no file defines `{}`: give their source, or the range of each result, as in --range '{name}()=LO..HI', or let all return anything with --stub-undefined",
                missing.join("`, `")
            )
        })
    }

    fn callback_advice(&self, obstacle: &str) -> Option<String> {
        let callbacks = self.entry.callbacks.iter();
        let mut names = callbacks.map(|&id| &self.program.functions[id].name);
        let name = names.find(|name| obstacle.contains(&format!("`{name}`")))?;
        let root = name.split(['.', '[', '-']).next()?;
        let is_state = |object: &Object| matches!(*object, Object::Global(id) if self.program.globals[id].variable.name == root);
        let otherwise = match self.entry.objects.iter().any(is_state) {
            true => "start from the globals' first values with --initial-state",
            false => "pass a function from a `main`",
        };
        Some(format!(
            "this pointer is an input: let it return anything with --stub '{name}', or {otherwise}"
        ))
    }

    /// The pointers most likely to be used at a place: those that its line names, or else those
    /// that lead to no further one.
    fn suspects<'a>(&self, pointers: &'a [String], span: Span) -> Vec<&'a String> {
        let line = Place::new(&self.program, span).excerpt;
        let text = line.text.get(line.marked).unwrap_or_default();
        let is_break = |character: char| !character.is_alphanumeric() && character != '_';
        let is_named = |name: &&String| {
            text.split(is_break)
                .any(|word| name.rsplit(is_break).next() == Some(word))
        };
        let leads_on = |name: &String, next: Option<&String>| {
            let rest = next.and_then(|next| next.strip_prefix(name.as_str()));
            rest.is_some_and(|rest| rest.starts_with(is_break))
        };
        let ends = pointers
            .iter()
            .zip(1..)
            .filter(|&(name, next)| !leads_on(name, pointers.get(next)));
        let ends: Vec<_> = ends.map(|(name, _)| name).collect();
        let mut suspects: Vec<_> = ends.iter().copied().filter(is_named).collect();
        if suspects.is_empty() {
            suspects = pointers.iter().filter(is_named).chain(ends).collect();
        }
        suspects.truncate(MAX_NAMED);
        suspects
    }
}
