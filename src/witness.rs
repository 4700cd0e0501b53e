//! SV-COMP witnesses of a verdict: writing one, and replaying another's.

use crate::files::read_text;
use crate::prepare::Prepared;
use crate::{Error, Limit, Monitor, PropertyChoice, Request, describe};
use fpverify_cfa::{Check, Property, Sites, SourceFile, Target};
use fpverify_report::{Conclusion, Engine, Place, Verdict, Verification};
use fpverify_svcomp::witness::{
    Format, InputFile, Location, Replay, Witness, changed_files, record, replay,
};
use std::path::Path;
use std::sync::Arc;

/// The witness of the monitor's verification. An unknown verdict has none.
pub fn witness(request: &Request, monitor: &Monitor) -> Result<Option<Witness>, Error> {
    let state = monitor.state();
    let is_decided = (state.settled.as_ref()).is_some_and(|it| it.verdict != Verdict::Unknown);
    let (Some(prepared), true) = (state.prepared.clone(), is_decided) else {
        return Ok(None);
    };
    let failure = state.failure.clone();
    let invariants = state.settled.iter().flat_map(|it| &it.invariants);
    let located = |(place, text): (Place, _)| {
        let location = Location {
            file: Some(place.file),
            line: place.line,
            column: Some(place.column),
        };
        (location, text)
    };
    let invariants = invariants
        .filter_map(|it| it.at_keyword.clone())
        .map(located)
        .collect();
    drop(state);
    let is_compiled = |source: &&SourceFile| match &request.files[..] {
        // The compile commands have named them.
        [] => (source.path.extension()).is_some_and(|ending| ending == "c" || ending == "i"),
        named => named.contains(&source.path),
    };
    let files = prepared.program.sources.iter().filter(is_compiled);
    let files = files.map(|source| InputFile::new(&source.path, &source.text));
    // The property is in SV-COMP's terms, or else has our names.
    let formula = |formula| format!("CHECK( init(main()), LTL(G ! {formula}) )");
    let check = failure.as_ref().map(|(run, _)| run.site.check);
    let specification = match (&request.properties[..], check) {
        ([PropertyChoice::File(path)], _) => read_text(path)?.trim().into(),
        (_, Some(Check::ErrorCall)) => formula("call(reach_error())"),
        (_, Some(Check::SignedOverflow | Check::DivisionOverflow)) => formula("overflow"),
        _ => prepared.selection.names.join(", "),
    };
    Ok(Some(Witness {
        files: files.collect(),
        specification,
        invariants,
        is_32_bit: prepared.program.target().pointer_width() == 32,
        violation: failure
            .map(|(run, mode)| record(prepared.task(mode, Sites::ALL), &run, &request.files)),
    }))
}

/// UNSAFE if the witness leads to its violation, and else UNKNOWN.
pub fn check_witness(
    path: &Path,
    request: &Request,
    monitor: &Monitor,
) -> Result<Verification, Error> {
    let refuse = |why: String| Error::Witness(path.into(), why);
    let format = Format::of(path);
    let format =
        format.ok_or_else(|| refuse("its name ends in neither .yml nor .graphml".into()))?;
    let witness = Witness::parse(&read_text(path)?, format);
    let witness = witness.map_err(|error| refuse(error.to_string()))?;
    let Some(claim) = &witness.violation else {
        return Err(refuse("only a violation witness can be replayed".into()));
    };
    let request = adapt(request, &witness);
    let prepared = Arc::new(Prepared::new(&request, monitor)?);
    monitor.state().prepared = Some(prepared.clone());
    let mut result = Verification {
        engine: Engine::Witness,
        warnings: changed_files(&prepared.program, &witness),
        ..prepared.summary.clone()
    };
    let budget = monitor.budget();
    for &rounding in request.modes() {
        let task = prepared.task(rounding, Sites::ALL);
        match replay(task, &witness, claim, &budget) {
            None if budget.is_overdue() => return Ok(monitor.give_up(Limit::Time)),
            None => return Ok(monitor.give_up(Limit::Work)),
            Some(Replay::Unconfirmed(reason)) => result.verdict = Conclusion::Unknown { reason },
            Some(Replay::Confirmed(run, note)) => {
                let mut failure = describe::counterexample(&prepared, &run, rounding);
                failure.notes.push(note);
                result.verdict = Conclusion::failure(failure);
                break;
            }
        }
    }
    Ok(result)
}

/// The request with the witness's data model, and with its property if the request names none.
fn adapt(request: &Request, witness: &Witness) -> Request {
    let mut request = request.clone();
    let compile = &mut request.compile;
    let is_x86 = compile
        .target
        .is_none_or(|named| named.architecture.is_x86());
    if is_x86 && compile.cc.is_empty() && compile.compile_commands.is_none() {
        compile.target = Some(match witness.is_32_bit {
            true => Target::I386,
            false => Target::X86_64,
        });
    }
    if request.properties.is_empty() {
        let names = witness.specification.split(", ");
        let names = names.map(|name| {
            if name.contains("call(") {
                "reach"
            } else {
                name
            }
        });
        let named = |name| Property::ALL.into_iter().find(|known| known.name() == name);
        request.properties = names.filter_map(named).map(PropertyChoice::Named).collect();
    }
    request
}
