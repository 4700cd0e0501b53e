//! `fpverify init`.

use super::file::key_of;
use super::{PREPROCESSING, USUAL_FILE, draft};
use crate::cli::arguments::Source;
use crate::cli::output::Output;
use clap::builder::Resettable;
use clap::{ArgAction, ArgMatches, Args, Command};
use fpverify::Error;
use fpverify_report::html::count;
use fpverify_report::render_warning;
use fpverify_system::{Limits, watchdog};
use std::convert::Infallible;
use std::io::Write;
use std::path::{Path, PathBuf};

const DATABASE: &str = "compile_commands.json";

#[derive(Args)]
#[command(mut_arg("files", |files| files.required_unless_present(Resettable::Reset)))]
pub struct Init {
    #[command(flatten)]
    source: Source,
}

impl Init {
    pub fn run(self, matches: &ArgMatches) -> ! {
        let output = Output::untimed(false);
        let Err(error) = self.answer(matches, &output);
        output.refuse(error.diagnostic())
    }

    fn answer(self, matches: &ArgMatches, output: &Output) -> Result<Infallible, Error> {
        let path = Path::new(USUAL_FILE);
        if path.symlink_metadata().is_ok() {
            return Err(Error::Conflict(
                "fpverify.toml is there already, and will not be overwritten: move it away first",
            ));
        }
        fpverify_system::set_default_limits(Limits {
            wall: PREPROCESSING,
            ..Limits::NONE
        });
        watchdog::answer_signals();
        let (files, mut options) = self.source.into_options(matches);
        let mut keys = keys(matches);
        if files.is_empty() && options.compile_commands.is_none() {
            let found = find_database()?;
            keys.insert_str(
                0,
                &format!(
                    "compile-commands = {}\n",
                    draft::quoted(&found.to_string_lossy())
                ),
            );
            options.compile_commands = Some(found);
        } else if options.compile_commands.is_some() && !files.is_empty() {
            return Err(Error::Conflict("give either files or --compile-commands"));
        }
        options.pool = files.into();
        options.jobs = fpverify_cfa::work::cores();
        let survey = fpverify::survey(&options)?;
        let mut skipped: Vec<_> = survey
            .skipped
            .iter()
            .map(|(_, error)| error.diagnostic())
            .collect();
        skipped.dedup();
        if survey.functions.is_empty() {
            return Err(match survey.skipped.into_iter().next() {
                Some((_, error)) => error,
                None => Error::Conflict("no function of these files computes with floats"),
            });
        }
        for warning in &skipped {
            let _ = writeln!(anstream::stderr(), "{}", render_warning(warning));
        }
        fpverify_system::output::write(path, draft::write(&keys, &survey).as_bytes(), &[])?;
        let steps = survey
            .functions
            .iter()
            .filter(|it| it.init.is_some())
            .count();
        let mut text = format!(
            "{USUAL_FILE} written: {}, {steps} of them with an init\n",
            count(survey.functions.len(), "check")
        );
        if !survey.skipped.is_empty() {
            text += &format!(
                "{} could not be compiled, and are listed at its end\n",
                count(survey.skipped.len(), "file")
            );
        }
        output.conclude_with(
            &(text + "fill in its ranges, and run `fpverify check`\n"),
            0,
        )
    }
}

/// The options that were given, as the lines of a project's file.
fn keys(matches: &ArgMatches) -> String {
    let mut options = Source::augment_args(Command::new("fpverify").disable_help_flag(true));
    options.build();
    let line = |option: &clap::Arg| {
        let (id, key) = (option.get_id().as_str(), key_of(option));
        let values: Vec<_> = matches
            .get_raw(id)?
            .map(|value| draft::quoted(&value.to_string_lossy()))
            .collect();
        match option.get_action() {
            ArgAction::SetTrue => matches.get_flag(id).then(|| format!("{key} = true\n")),
            ArgAction::Append if values.len() > 3 => {
                Some(format!("{key} = [\n  {},\n]\n", values.join(",\n  ")))
            }
            ArgAction::Append => Some(format!("{key} = [{}]\n", values.join(", "))),
            _ => Some(format!("{key} = {}\n", values.first()?)),
        }
    };
    options.get_arguments().filter_map(line).collect()
}

/// The compile commands in this folder, in `build`, or else in the only folder that has some.
fn find_database() -> Result<PathBuf, Error> {
    let usual = ["", "build"].map(|folder| Path::new(folder).join(DATABASE));
    let folders = std::fs::read_dir(".").into_iter().flatten().flatten();
    let mut others = folders
        .map(|folder| Path::new(&folder.file_name()).join(DATABASE))
        .filter(|path| path.is_file());
    match (
        usual.into_iter().find(|path| path.is_file()),
        others.next(),
        others.next(),
    ) {
        (Some(path), ..) | (None, Some(path), None) => Ok(path),
        (None, Some(_), Some(_)) => Err(Error::Conflict(
            "several folders have a compile_commands.json: name one with --compile-commands",
        )),
        (None, None, _) => Err(Error::Conflict(
            "there is no compile_commands.json here or one folder down: name it with --compile-commands, or name the C files",
        )),
    }
}
