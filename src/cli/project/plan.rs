//! From a project's file to its jobs.

use super::file::{self, Mistake, Section, Setting, key_of, mistake};
use super::job::{BOUND, Job, VERIFY, bare_command, has_key, is_error_limit, parse};
use crate::cli::report::output_path;
use clap::{Arg, Args, Command, FromArgMatches, value_parser};
use std::collections::{HashMap, HashSet};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

/// The options of a verification that make no sense for one check among many.
const BARRED: [&str; 8] = [
    "json",
    "stats",
    "emit",
    "unwind",
    "harness",
    "witness",
    "check-witness",
    "confirm-native",
];

/// The options of the whole run. They can be keys at the top of the file too.
#[derive(Args, Clone, Default)]
pub struct Running {
    /// The findings that do not fail the build [default: fpverify-baseline.json beside the project's
    /// file, if it is there]
    #[arg(long, value_name = "FILE", value_parser = output_path)]
    pub baseline: Option<PathBuf>,
    /// Look for the faults and repairs of each failure
    #[arg(long)]
    pub localize: bool,
    /// Write the project's page here [default: fpverify-out/project.html]
    #[arg(long, value_name = "FILE.html", value_parser = output_path, help_heading = "Report")]
    pub report: Option<PathBuf>,
    /// Write no pages
    #[arg(long, conflicts_with = "report", help_heading = "Report")]
    pub no_report: bool,
    /// Write the findings as SARIF 2.1.0
    #[arg(long, value_name = "FILE", value_parser = output_path, help_heading = "Report")]
    pub sarif: Option<PathBuf>,
    /// The most checks at once [default: one for each core]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=1024), help_heading = "Limits")]
    pub jobs: Option<u16>,
    /// The most memory of all checks together, in megabytes [default: three quarters of what there is]
    #[arg(long, value_name = "MB", value_parser = value_parser!(u64).range(1..), help_heading = "Limits")]
    pub memory: Option<u64>,
}

impl Running {
    /// These, and for the rest what the file says.
    pub fn or(self, file: Self) -> Self {
        Self {
            baseline: self.baseline.or(file.baseline),
            localize: self.localize || file.localize,
            no_report: self.no_report || file.no_report && self.report.is_none(),
            report: self.report.or(file.report),
            sarif: self.sarif.or(file.sarif),
            jobs: self.jobs.or(file.jobs),
            memory: self.memory.or(file.memory),
        }
    }
}

/// What a project's file asks for.
pub struct Plan {
    pub running: Running,
    /// The files from which each check takes those that it needs, if there are no compile commands.
    pub pool: Arc<[PathBuf]>,
    /// The settings that each job has from the top of the file.
    pub shared: Vec<Setting>,
    pub jobs: Vec<Job>,
}

impl Plan {
    /// Reads the text of the file at `path`, whose folder is the current one. The `overrides` are
    /// keys with the values that the command line gives them.
    pub fn read(path: &Path, text: &str, overrides: &[(&str, String)]) -> Result<Self, Mistake> {
        let mut running = Running::augment_args(bare_command());
        running.build();
        let is_running = |key: &str| has_key(&running, key);
        let of_bounds = BOUND
            .get_arguments()
            .filter(|option| !has_key(&VERIFY, key_of(option)));
        let usable = VERIFY
            .get_arguments()
            .chain(of_bounds)
            .filter(|option| !is_running(key_of(option)) && !BARRED.contains(&key_of(option)));
        let name = Arg::new("name").long("name");
        let keys = Command::new("keys")
            .args(usable.chain(running.get_arguments()).cloned())
            .arg(name);
        let (mut top, sections) = file::read(path, text, &keys)?;
        if sections.is_empty() {
            return Err(mistake(
                None,
                format!("{} has no `[[check]]`", path.display()),
            ));
        }
        refuse(
            top.take(|key| key == "name" || is_error_limit(key)),
            "belongs in a `[[check]]`",
        )?;
        let own = top.take(is_running);
        own.iter().try_for_each(stays_inside)?;
        let has_commands = top.settings.iter().any(|it| it.key == "compile-commands");
        let pool = top.take(|key| key == "files" && !has_commands);
        pool.iter().try_for_each(exists)?;
        admit(&mut top, overrides)?;

        let (mut jobs, mut counts, mut names) = (Vec::new(), HashMap::new(), HashSet::new());
        for mut section in sections {
            refuse(
                section.take(is_running),
                "belongs at the top of the file, before the first `[[check]]`",
            )?;
            let given = section.take(|key| key == "name").pop();
            admit(&mut section, overrides)?;
            let (options, misfit) = match section.settings.iter().any(|it| is_error_limit(&it.key))
            {
                true => (
                    &*BOUND,
                    "does not apply to a check that limits a rounding error",
                ),
                false => (
                    &*VERIFY,
                    "needs `max-absolute`, `max-relative` or `max-ulps` in the same check",
                ),
            };
            refuse(section.take(|key| !has_key(options, key)), misfit)?;
            let overrides = overrides.iter().filter(|(key, _)| has_key(options, key));
            let inherited = top
                .settings
                .iter()
                .filter(|it| has_key(options, &it.key))
                .filter(|it| !section.settings.iter().any(|own| own.rivals(it)));
            let mut settings: Vec<_> = inherited.chain(&section.settings).cloned().collect();
            settings.extend(overrides.map(|(key, value)| Setting {
                key: (*key).into(),
                subject: None,
                value: value.clone(),
                word: Some(format!("--{key}={value}")),
                place: section.place.clone(),
            }));
            let value = |key| {
                settings
                    .iter()
                    .find(|it| it.key == key)
                    .map(|it| it.value.as_str())
            };
            if pool.is_empty() && value("files").or(value("compile-commands")).is_none() {
                return Err(mistake(
                    Some(&section.place),
                    "this check has no code: give `compile-commands` or `files`",
                ));
            }
            let name = given
                .as_ref()
                .map(|name| name.value.clone())
                .unwrap_or_else(|| {
                    let function = value("function").unwrap_or("main");
                    match counts
                        .entry(function.to_owned())
                        .and_modify(|count| *count += 1)
                        .or_insert(1)
                    {
                        1 => function.into(),
                        count => format!("{function}-{count}"),
                    }
                });
            if !names.insert(name.clone()) {
                let place = given.as_ref().map_or(&section.place, |name| &name.place);
                return Err(mistake(
                    Some(place),
                    format!("an earlier check is called `{name}` too"),
                ));
            }
            let job = Job {
                name,
                place: section.place,
                settings,
            };
            job.asked()?;
            jobs.push(job);
        }
        let running =
            Running::from_arg_matches(&parse(&running, &own)?).expect("the matches are its own");
        let pool = pool.into_iter().map(|file| file.value.into()).collect();
        Ok(Self {
            running,
            pool,
            shared: top.settings,
            jobs,
        })
    }
}

fn refuse(misplaced: Vec<Setting>, why: &str) -> Result<(), Mistake> {
    match misplaced.first() {
        Some(setting) => Err(setting.mistake(format!("`{}` {why}", setting.key))),
        None => Ok(()),
    }
}

fn exists(file: &Setting) -> Result<(), Mistake> {
    let unreadable = |error| file.mistake(format!("cannot read {}: {error}", file.value));
    std::fs::metadata(&file.value).map(drop).map_err(unreadable)
}

/// The file comes with the project, so it does not get to write elsewhere.
fn stays_inside(output: &Setting) -> Result<(), Mistake> {
    let is_inside = |part| matches!(part, Component::Normal(_) | Component::CurDir);
    match Path::new(&output.value).components().all(is_inside) {
        true => Ok(()),
        false => Err(output.mistake(format!(
            "`{0}` must be within the project's folder; give any other with --{0}",
            output.key
        ))),
    }
}

/// Drops what the command line overrides, and refuses missing files and a compiler of the project's.
fn admit(section: &mut Section, overrides: &[(&str, String)]) -> Result<(), Mistake> {
    section.take(|key| overrides.iter().any(|(own, _)| *own == key));
    section
        .settings
        .iter()
        .try_for_each(|setting| match setting.key.as_str() {
            "files" | "compile-commands" => exists(setting),
            "cc" => {
                let words = shlex::split(&setting.value).unwrap_or_default();
                let refused = |error: fpverify_frontend::Error| setting.mistake(error.message);
                fpverify_frontend::admit_compiler(&words, Path::new(".")).map_err(refused)
            }
            _ => Ok(()),
        })
}
