//! The failure to explain, and the pipeline that it came from.

use fpverify_cfa::{FileId, FunctionId, Program, Task, Value};
use fpverify_interpreter::{Script, Violation};
use fpverify_solver::{Budget, Verdict};

/// A failure to explain.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    /// What was verified.
    pub task: Task<'a>,
    /// The failing run, with its inputs.
    pub violation: &'a Violation,
    /// The inputs of the program's tests. If it has any, no other inputs are tried.
    pub tests: &'a [Script],
    /// The most threads.
    pub jobs: usize,
    /// Where all random choices come from.
    pub seed: u64,
    /// The pipeline that made the task.
    pub host: &'a dyn Host,
}

/// What localization needs from the pipeline around it.
pub trait Host {
    /// Whether a file's text can be replaced.
    fn can_edit(&self, file: FileId) -> bool;

    /// The program with one file's text replaced, prepared as the task's was, if it compiles.
    fn rebuild(&self, file: FileId, text: Vec<u8>) -> Option<Build>;

    /// The verdict on all the checks of such a program, if it compiles and `admits` it.
    fn verify(
        &self,
        file: FileId,
        text: Vec<u8>,
        admits: &dyn Fn(&Program) -> bool,
        budget: &Budget,
    ) -> Option<Verdict>;

    /// The shortest decimal that reads back as a value. `signed` matters only to an integer.
    fn decimal(&self, value: Value, signed: bool) -> String;
}

/// A program that is ready to run.
pub struct Build {
    /// The program.
    pub program: Program,
    /// The function to start in.
    pub entry: FunctionId,
}
