//! Why a function cannot be studied as asked.

/// Why a study does not fit a function.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Misfit {
    /// There is nothing to measure.
    #[error("`{0}` returns no float, and writes none of those that it is given in memory")]
    NoFloat(String),
    /// No output has this name; those are some that there are.
    #[error("--output {0} names no float that the function leaves, such as: {1}")]
    NoSuchOutput(String, String),
    /// The reference is a function of mathematics with this many arguments.
    #[error("that --reference needs a function that returns a float and takes {0}, and no more")]
    Operands(usize),
    /// The reference is a function of another type.
    #[error(
        "the --reference must have the function's parameters and result; only floats that are \
         passed by value may differ, in their precision"
    )]
    Signature,
}
