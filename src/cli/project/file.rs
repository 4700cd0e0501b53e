//! Reads `fpverify.toml` into settings, each of which is one option and knows its line.

use clap::{Arg, ArgAction, Command};
use fpverify_cfa::SourceFile;
use fpverify_report::{Diagnostic, Excerpt, Place};
use std::path::Path;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

/// A refusal, boxed because it is large.
pub type Mistake = Box<Diagnostic>;

pub fn mistake(place: Option<&Place>, message: impl Into<String>) -> Mistake {
    Box::new(Diagnostic::new(message).at(place.cloned()))
}

/// One use of an option.
#[derive(Clone)]
pub struct Setting {
    /// The option's long name, or its name in clap if it has none.
    pub key: String,
    /// What tells it from other uses of a repeatable option: the input of a range, or else the value.
    pub subject: Option<String>,
    pub value: String,
    /// The option as a command line has it. None for a flag that is `false`.
    pub word: Option<String>,
    pub place: Place,
}

impl Setting {
    /// A mistake at the place of this setting.
    pub fn mistake(&self, message: impl Into<String>) -> Mistake {
        mistake(Some(&self.place), message)
    }

    /// Whether only one of the two can hold.
    pub fn rivals(&self, other: &Self) -> bool {
        (&self.key, &self.subject) == (&other.key, &other.subject)
    }
}

/// A table of the file: its top, or a `[[check]]`.
pub struct Section {
    pub place: Place,
    pub settings: Vec<Setting>,
}

impl Section {
    /// Takes out the settings of the keys that `is_wanted` accepts.
    pub fn take(&mut self, is_wanted: impl Fn(&str) -> bool) -> Vec<Setting> {
        self.settings
            .extract_if(.., |setting| is_wanted(&setting.key))
            .collect()
    }
}

/// The key of an option.
pub fn key_of(option: &Arg) -> &str {
    option.get_long().unwrap_or(option.get_id().as_str())
}

/// The top of a file and its checks. `keys` has an option for each key that may be used.
pub fn read(path: &Path, text: &str, keys: &Command) -> Result<(Section, Vec<Section>), Mistake> {
    let reader = Reader {
        file: SourceFile::new(path.into(), text.into()),
        keys,
    };
    let mut top = DeTable::parse(text)
        .map_err(|error| {
            let place = error.span().map(|span| reader.place(span.start));
            mistake(place.as_ref(), error.message())
        })?
        .into_inner();
    let mut checks = Vec::new();
    if let Some(all) = top.remove("check") {
        let misshapen = || {
            mistake(
                Some(&reader.place(all.span().start)),
                "each check starts with a line `[[check]]`",
            )
        };
        for check in all.get_ref().as_array().ok_or_else(misshapen)?.iter() {
            let table = check.get_ref().as_table().ok_or_else(misshapen)?;
            checks.push(reader.section(table, check.span().start)?);
        }
    }
    Ok((reader.section(&top, 0)?, checks))
}

struct Reader<'a> {
    file: SourceFile,
    keys: &'a Command,
}

impl Reader<'_> {
    /// The options that a key can name.
    fn options(&self) -> impl Iterator<Item = &Arg> {
        self.keys.get_arguments().filter(|it| !it.is_hide_set())
    }

    fn place(&self, byte: usize) -> Place {
        let location = self.file.locate(byte as u32);
        let mut excerpt = Excerpt::at_column(self.file.line(location.line), location.column);
        excerpt.marked.end = excerpt.marked.end.max(excerpt.text.trim_end().len());
        Place {
            file: self.file.path.display().to_string(),
            line: location.line,
            column: location.column,
            excerpt,
        }
    }

    fn section(&self, table: &DeTable, start: usize) -> Result<Section, Mistake> {
        let mut settings = Vec::new();
        for (key, value) in table.iter() {
            let place = self.place(key.span().start);
            let is_named = |option: &&Arg| {
                key_of(option) == key.get_ref()
                    || option
                        .get_short()
                        .is_some_and(|short| short.to_string() == *key.get_ref())
            };
            let Some(option) = self.options().find(is_named) else {
                return Err(self.unknown(key.get_ref(), &place));
            };
            let is_repeatable = matches!(option.get_action(), ArgAction::Append);
            match value.get_ref() {
                DeValue::Array(items) if is_repeatable => {
                    for item in items.iter() {
                        let place = self.place(item.span().start);
                        settings.push(self.setting(option, None, item, place)?);
                    }
                }
                DeValue::Table(entries) if is_repeatable => {
                    self.entries(option, "", entries, &mut settings)?
                }
                _ => settings.push(self.setting(option, None, value, place)?),
            }
        }
        // The order decides between a `-D` and a `-U`.
        settings.sort_by_key(|setting| (setting.place.line, setting.place.column));
        Ok(Section {
            place: self.place(start),
            settings,
        })
    }

    /// `range = { x = "0..1" }` is `--range x=0..1`. TOML takes the name `v.x` for a table in a table.
    fn entries(
        &self,
        option: &Arg,
        prefix: &str,
        entries: &DeTable,
        settings: &mut Vec<Setting>,
    ) -> Result<(), Mistake> {
        for (key, value) in entries.iter() {
            let name = format!("{prefix}{}", key.get_ref());
            match value.get_ref() {
                DeValue::Table(inner) => {
                    self.entries(option, &format!("{name}."), inner, settings)?
                }
                _ => {
                    let place = self.place(key.span().start);
                    settings.push(self.setting(option, Some(&name), value, place)?);
                }
            }
        }
        Ok(())
    }

    fn setting(
        &self,
        option: &Arg,
        name: Option<&str>,
        value: &Spanned<DeValue>,
        place: Place,
    ) -> Result<Setting, Mistake> {
        let key = key_of(option).to_owned();
        let refuse = |wanted| Err(mistake(Some(&place), format!("`{key}` takes {wanted}")));
        let text = match (value.get_ref(), option.get_action().takes_values()) {
            (DeValue::Boolean(is_on), false) => {
                let word = is_on.then(|| format!("--{key}"));
                return Ok(Setting {
                    key,
                    subject: None,
                    value: String::new(),
                    word,
                    place,
                });
            }
            (_, false) => return refuse("`true` or `false`"),
            (DeValue::String(text), _) if text.is_empty() || text.contains('\0') => {
                return refuse("a text that is not empty, and has no NUL");
            }
            (DeValue::String(text), _) => text.to_string(),
            (DeValue::Integer(number), _) => number.to_string(),
            (DeValue::Float(number), _) => number.to_string(),
            _ => return refuse("a string or a number here"),
        };
        let value = name.map_or(text.clone(), |name| format!("{name}={text}"));
        let word = match (option.get_long(), option.get_short()) {
            (Some(long), _) => format!("--{long}={value}"),
            (None, Some(short)) => format!("-{short}{value}"),
            (None, None) if value.starts_with('-') => format!("./{value}"),
            (None, None) => value.clone(),
        };
        // In the values of some options, such as a condition, `=` follows no name.
        let is_named = option
            .get_value_names()
            .is_some_and(|names| names.iter().any(|name| name.contains('=')));
        let subject = value
            .split_once('=')
            .filter(|_| is_named)
            .map_or(&*value, |(name, _)| name.trim())
            .to_owned();
        let subject = matches!(option.get_action(), ArgAction::Append).then_some(subject);
        Ok(Setting {
            key,
            subject,
            value,
            word: Some(word),
            place,
        })
    }

    fn unknown(&self, key: &str, place: &Place) -> Mistake {
        let known = self.options().map(key_of);
        let nearest = known
            .chain(["check"])
            .map(|known| (strsim::damerau_levenshtein(known, key), known))
            .min();
        let mut error = mistake(Some(place), format!("`{key}` is not a key of this file"));
        error.help = Some(match nearest {
            Some((..=2, known)) => format!("did you mean `{known}`?"),
            _ => {
                "the keys are the long options of `fpverify --help`, but for those that write files"
                    .into()
            }
        });
        error
    }
}
