//! SMT solvers: the script that they get, and their replies.

use std::fmt::Write;

use fp2bv::smtlib::{Script, Term, Terms};

use super::refinement::Solver;
use super::worker::Turns;
use super::{Backend, Encoding, Failure, process};

/// The commands that state a formula.
pub(super) struct Statement {
    script: Script,
    commands: String,
}

impl Statement {
    pub fn new(encoding: Encoding) -> Self {
        let logic = match encoding {
            Encoding::Fp2bv => "QF_BV",
            Encoding::Native => "QF_BVFP",
        };
        Self {
            script: Script::default(),
            commands: format!("(set-option :produce-models true)\n(set-logic {logic})\n"),
        }
    }

    /// Adds `conditions`, and returns a whole script that checks all so far and asks for `inputs`,
    /// with the names of those.
    pub fn check(
        &mut self,
        terms: &Terms,
        conditions: &[Term],
        inputs: &[Term],
    ) -> (String, Vec<String>) {
        let mut name = |list: &[Term]| {
            list.iter()
                .map(|&term| self.script.name(terms, term))
                .collect::<Vec<_>>()
        };
        let (inputs, conditions) = (name(inputs), name(conditions));
        self.commands += &self.script.take_definitions();
        for condition in conditions {
            writeln!(self.commands, "(assert {condition})")
                .expect("writing to a string cannot fail");
        }
        (format!("{}(check-sat)\n", self.commands), inputs)
    }
}

/// Runs a solver afresh for each check, since these solvers preprocess less when incremental.
pub(super) struct Smt {
    backend: Backend,
    statement: Statement,
}

impl Smt {
    pub fn new(backend: Backend, encoding: Encoding) -> Self {
        Self {
            backend,
            statement: Statement::new(encoding),
        }
    }
}

impl Solver<Terms> for Smt {
    fn solve(
        &mut self,
        terms: &Terms,
        conditions: &[Term],
        inputs: &[Term],
        turns: &Turns,
    ) -> Result<Option<Vec<u128>>, Failure> {
        let (mut script, names) = self.statement.check(terms, conditions, inputs);
        #[cfg(feature = "z3")]
        if self.backend == Backend::Z3 {
            let widths = inputs
                .iter()
                .map(|&input| fp2bv::BitVectors::width(terms, input));
            return super::z3_library::solve(
                script,
                names.into_iter().zip(widths).collect(),
                turns,
            );
        }
        if !names.is_empty() {
            script += &format!("(get-value ({}))\n", names.join(" "));
        }
        let (program, arguments) = self.backend.program().expect("an SMT solver has a program");
        let reply = process::run(program, arguments, script, turns)?;
        parse_reply(&reply, names.len()).map_err(|message| Failure::Solver {
            solver: self.backend.name(),
            message,
        })
    }
}

/// The `count` values after `sat`, or `None` after `unsat`, or else the first line.
fn parse_reply(reply: &str, count: usize) -> Result<Option<Vec<u128>>, String> {
    let (verdict, rest) = reply.split_once('\n').unwrap_or((reply, ""));
    let literal = |token: &str| match token.split_at_checked(2)? {
        ("#b", digits) => u128::from_str_radix(digits, 2).ok(),
        ("#x", digits) => u128::from_str_radix(digits, 16).ok(),
        _ => None,
    };
    let values: Vec<u128> = rest
        .split([' ', '\n', '(', ')'])
        .filter_map(literal)
        .collect();
    match verdict.trim() {
        "unsat" => Ok(None),
        "sat" if values.len() == count => Ok(Some(values)),
        "sat" => Err("its model is incomplete".into()),
        other => Err(other
            .chars()
            .filter(|character| !character.is_control())
            .take(200)
            .collect()),
    }
}

#[cfg(test)]
mod tests {
    use super::parse_reply;

    #[test]
    fn only_a_clean_reply_counts() {
        assert_eq!(
            parse_reply("sat\n((t1 #b101)\n (t2 #xff))\n", 2),
            Ok(Some(vec![5, 255]))
        );
        assert_eq!(parse_reply("unsat\n(error \"no model\")\n", 2), Ok(None));
        assert_eq!(
            parse_reply("sat\n((t1 #b101)", 2),
            Err("its model is incomplete".into())
        );
        assert_eq!(
            parse_reply("(error \"line 3\")\nunsat\n", 0),
            Err("(error \"line 3\")".into())
        );
        assert_eq!(parse_reply("unknown\n", 0), Err("unknown".into()));
    }
}
