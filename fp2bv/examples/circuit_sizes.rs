//! Prints the variables and clauses of each basic operation, beside those of CBMC.
//!
//!     cargo run --release -p fp2bv --example circuit_sizes -- PATH/TO/cbmc
//!
//! Both tools get the same job: from the bits of free operands to the bits of the result, rounded
//! to nearest. fp2bv's count includes the payloads of NaNs.

use std::error::Error;
use std::process::Command;
use std::{env, fs};

use fp2bv::gates::{Cnf, Dimacs, Gates};
use fp2bv::{Float, Format, Mode, RoundingMode};

type Build = fn(&Gates, [Float<Gates>; 3], Mode<Gates>) -> Float<Gates>;

/// Each name, its expression in C with `#` for the suffix of the type, and its circuit.
const OPERATIONS: [(&str, &str, Build); 5] = [
    ("add", "x + y", |b, [x, y, _], mode| x.add(b, y, mode).0),
    ("mul", "x * y", |b, [x, y, _], mode| x.mul(b, y, mode).0),
    ("div", "x / y", |b, [x, y, _], mode| x.div(b, y, mode).0),
    ("sqrt", "sqrt#(x)", |b, [x, _, _], mode| x.sqrt(b, mode).0),
    ("fma", "fma#(x, y, z)", |b, [x, y, z], mode| {
        x.fma(b, y, z, mode).0
    }),
];

fn our_size(format: Format, build: Build) -> [usize; 2] {
    let b = &Gates::default();
    let operands = [(); 3].map(|()| Float::from_bits(b, format, b.input(format.width())));
    let result = build(b, operands, Mode::constant(b, RoundingMode::NearestEven)).to_bits(b);
    let mut dimacs = Dimacs::default();
    Cnf::default().literals(b, &b.wires(result), &mut dimacs);
    [dimacs.variables(), dimacs.clauses().count()]
}

/// Counts only the variables that occur in a clause.
fn cbmc_size(cbmc: &str, c_type: &str, expression: &str) -> Result<[usize; 2], Box<dyn Error>> {
    let folder = tempfile::tempdir()?;
    let (source, cnf) = (
        folder.path().join("operation.c"),
        folder.path().join("operation.cnf"),
    );
    let body = format!("{c_type} x, y, z, r = {expression}; __CPROVER_assert(r != 1, \"\");");
    fs::write(
        &source,
        format!("#include <math.h>\nint main(void) {{ {body} }}\n"),
    )?;
    let options = [
        "--no-standard-checks",
        "--slice-formula",
        "--dimacs",
        "--outfile",
    ];
    Command::new(cbmc)
        .args(options)
        .args([&cnf, &source])
        .output()?;
    let text = fs::read_to_string(cnf)?;
    let clauses = text.lines().filter(|line| !line.starts_with(['c', 'p']));
    let literals = clauses
        .clone()
        .flat_map(str::split_whitespace)
        .filter(|&literal| literal != "0");
    let variables: rustc_hash::FxHashSet<_> = literals
        .map(|literal| literal.trim_start_matches('-'))
        .collect();
    Ok([variables.len(), clauses.count()])
}

fn main() -> Result<(), Box<dyn Error>> {
    let cbmc = env::args()
        .nth(1)
        .ok_or("usage: circuit_sizes PATH/TO/cbmc")?;
    println!("| operation | variables | CBMC's | clauses | CBMC's |\n|---|--:|--:|--:|--:|");
    for (format, c_type, suffix) in [
        (Format::BINARY32, "float", "f"),
        (Format::BINARY64, "double", ""),
    ] {
        for (name, expression, build) in OPERATIONS {
            let (ours, theirs) = (
                our_size(format, build),
                cbmc_size(&cbmc, c_type, &expression.replace('#', suffix))?,
            );
            println!(
                "| {format} {name} | {} | {} | {} | {} |",
                ours[0], theirs[0], ours[1], theirs[1]
            );
        }
    }
    Ok(())
}
