//! One check of a project's file, and the request that its settings come to.

use super::file::{Mistake, Setting, key_of, mistake};
use crate::cli::arguments::Verify;
use crate::cli::bound::Bound;
use clap::builder::Resettable;
use clap::{ArgMatches, Args, Command, FromArgMatches};
use fpverify::bound::Question;
use fpverify::{Error, Request, Work};
use fpverify_cfa::pass::EntryError;
use fpverify_report::project::ProjectCheck;
use fpverify_report::{Diagnostic, Place};
use std::sync::LazyLock;
use std::time::Duration;

/// The options of a check that verifies, and of one that limits a rounding error.
pub static VERIFY: LazyLock<Command> = LazyLock::new(options_of::<Verify>);
pub static BOUND: LazyLock<Command> = LazyLock::new(options_of::<Bound>);

/// A command that parses only the words of settings.
pub fn bare_command() -> Command {
    Command::new("fpverify")
        .no_binary_name(true)
        .disable_help_flag(true)
}

/// Files are optional, as the project's are not on each check's command line.
fn options_of<A: Args>() -> Command {
    let mut command = A::augment_args(bare_command()).mut_arg("files", |files| {
        files.required_unless_present(Resettable::Reset)
    });
    command.build();
    command
}

pub fn has_key(command: &Command, key: &str) -> bool {
    command.get_arguments().any(|option| key_of(option) == key)
}

/// Whether a key makes its check one of `bound`.
pub fn is_error_limit(key: &str) -> bool {
    matches!(key, "max-absolute" | "max-relative" | "max-ulps")
}

/// Reads settings as a command line. A mistake is at the first setting with which it appears.
pub fn parse(command: &Command, settings: &[Setting]) -> Result<ArgMatches, Mistake> {
    let attempt = |settings: &[Setting]| {
        let words = settings.iter().flat_map(|setting| &setting.word);
        command
            .clone()
            .try_get_matches_from(words)
            .map_err(|error| {
                let text = error.to_string();
                let first = text
                    .split("\n\n")
                    .next()
                    .unwrap_or_default()
                    .trim_start_matches("error:");
                first.split_whitespace().collect::<Vec<_>>().join(" ")
            })
    };
    attempt(settings).map_err(|message| {
        let last = (0..settings.len())
            .find(|&last| attempt(&settings[..=last]).err().as_ref() == Some(&message));
        mistake(last.map(|last| &settings[last].place), message)
    })
}

/// The most time and the most work.
pub type Allowed = (Duration, Work);

/// What a check asks.
pub enum Asked {
    Verdict(Request),
    Bounds(Question),
}

impl Asked {
    pub fn request(&mut self) -> &mut Request {
        match self {
            Self::Verdict(request) | Self::Bounds(Question { request, .. }) => request,
        }
    }
}

#[derive(Clone)]
pub struct Job {
    pub name: String,
    pub place: Place,
    /// Those from the top of the file, and then its own.
    pub settings: Vec<Setting>,
}

impl Job {
    /// What it asks, and the limits on its time and its work.
    pub fn asked(&self) -> Result<(Asked, Allowed), Mistake> {
        if self.settings.iter().any(|it| is_error_limit(&it.key)) {
            let (question, time) = Bound::of_check(&parse(&BOUND, &self.settings)?);
            return Ok((Asked::Bounds(question), (time, Work::MAX)));
        }
        let matches = parse(&VERIFY, &self.settings)?;
        let verify = Verify::from_arg_matches(&matches).expect("the matches are its own");
        let limits = verify.time_and_work(&matches);
        let request = verify
            .into_request(&matches)
            .map_err(|error| mistake(Some(&self.place), error.to_string()))?;
        Ok((Asked::Verdict(request), limits))
    }

    /// Its entry in the result, as yet with no verdict.
    pub fn not_run(&self) -> ProjectCheck {
        ProjectCheck::new(self.name.clone(), self.place.clone(), self.options())
    }

    /// Its settings, as a shell would take them.
    fn options(&self) -> String {
        let words = self.settings.iter().flat_map(|setting| &setting.word);
        let parts = words.flat_map(|word| match word.split_once('=') {
            Some((option, value)) if option.starts_with("--") && !value.starts_with('-') => {
                vec![option, value]
            }
            _ => vec![word.as_str()],
        });
        shlex::try_join(parts).expect("a setting has no NUL")
    }

    /// The position of the setting of which an error says that it applies to nothing.
    pub fn unused(&self, error: &Error) -> Option<usize> {
        let (key, name) = match error {
            Error::Entry(EntryError::UnusedRange(name, ..)) => ("range", name),
            Error::Entry(EntryError::UnusedLength(name)) => ("length", name),
            Error::Entry(EntryError::NothingToStub(name)) => ("stub", name),
            Error::NothingToTrust(name) => ("trust", name),
            _ => return None,
        };
        (self.settings.iter()).position(|it| it.key == key && it.subject.as_ref() == Some(name))
    }

    /// An error with a place in the project's file, unless it has one in the code.
    pub fn locate(&self, error: &Error) -> Diagnostic {
        let mut diagnostic = error.diagnostic();
        let in_clause = diagnostic
            .place
            .as_ref()
            .and_then(|place| place.file.strip_prefix("--"));
        let is_named = |setting: &&Setting| {
            let name = setting.subject.as_ref().unwrap_or(&setting.value);
            let says = |text: String| diagnostic.message.contains(&text);
            match (&diagnostic.place, in_clause) {
                (None, _) => {
                    says(format!("`{name}`"))
                        || says(format!("{name}:"))
                        || says(format!("--{}: ", setting.key))
                }
                (Some(place), Some(option)) => {
                    option.starts_with(&setting.key)
                        && setting.value.contains(place.excerpt.text.trim())
                }
                (Some(_), None) => false,
            }
        };
        let blamed = self
            .unused(error)
            .map(|at| &self.settings[at])
            .or(self.settings.iter().rfind(is_named));
        let place = blamed
            .map(|setting| &setting.place)
            .or(diagnostic.place.as_ref())
            .unwrap_or(&self.place);
        diagnostic.place = Some(place.clone());
        diagnostic
    }
}
