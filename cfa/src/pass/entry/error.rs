//! Why no entry or stub could be made.

/// The most scalars that one entry or stub supplies.
pub(super) const MAX_INPUTS: usize = 100_000;
/// The most levels of members, elements and pointers above one of them.
pub(super) const MAX_DEPTH: usize = 64;

/// Why no entry or stub could be made.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[expect(missing_docs, reason = "each variant's message says it all")]
pub enum EntryError {
    #[error("the program has no `main`; name the function to verify with --function")]
    NoMain,
    #[error("the program defines no function `{0}`")]
    NoFunction(String),
    #[error("several files define a static function `{0}`; give only the file that is meant")]
    Ambiguous(String),
    #[error("`main` has parameters other than `int argc, char **argv`; use --function main")]
    StrangeMain,
    #[error("`{0}` is not a name such as `x`, `a[2]` or `p->gain`")]
    MalformedPath(String),
    #[error("--range {0} applies to no input; the inputs are: {1}")]
    UnusedRange(String, String),
    #[error(
        "--range {0} applies to nothing: name the result of a function that has no body or a --stub, as in `f()`, or what it writes, as in `f().argument1`"
    )]
    RangeOfNoStub(String),
    #[error("--length {0} applies to no pointer among the inputs")]
    UnusedLength(String),
    #[error("{0} is given twice for one input, as `{1}` and as `{2}`; keep one")]
    Twice(&'static str, String, String),
    #[error("the range of `{0}` holds no value of its type")]
    EmptyRange(String),
    #[error(
        "the length `{0}` must be an integer parameter or an earlier field, with a --range from 0 or above"
    )]
    BadLength(String),
    #[error(
        "`{0}` takes the inputs past {MAX_INPUTS} numbers; give a shorter --length, or use \
         --initial-state if it is a global"
    )]
    TooManyInputs(String),
    #[error("the parts of `{0}` are nested deeper than the limit of {MAX_DEPTH}")]
    TooDeep(String),
    #[error(
        "--stub {0}: the program declares no such function, or it is built in, and no input has this name"
    )]
    NothingToStub(String),
    #[error("{0} needs a --function that one of the files defines")]
    NoClause(&'static str),
    #[error("--repeat takes `forever`, or a number from 1 to {}", u32::MAX)]
    BadRepeat,
    #[error(
        "this command follows each call, so --repeat must be a number, and the calls can have at most {MAX_INPUTS} inputs in all"
    )]
    TooManyCalls,
    #[error(
        "`{0}` has a range, but --init replaces a pointer on the way to it; give the range to what \
         that points to afterwards"
    )]
    CutOff(String),
    #[error(
        "--init names `{0}`, which is no global and no pointer parameter; give it a --range to make it an input"
    )]
    UnrangedSetting(String),
    #[error("--init passes the input `{0}` as two different types")]
    SettingTypes(String),
}
