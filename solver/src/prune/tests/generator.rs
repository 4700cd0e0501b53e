//! Random computations that are small enough to run on every input.

use fpverify_cfa::{FloatOp, Format, Id, IdVec, Op, Sort, Value};
use fpverify_encoder::Term;
use fpverify_encoder::random::Generator;

/// A random computation on a few inputs that have few values each.
pub(super) struct Computation {
    pub graph: Generator,
    domains: Vec<Vec<Value>>,
    pub assumption: Term,
}

impl Computation {
    pub fn new(seed: u64) -> Self {
        let tiny = [(3, 3), (4, 3), (3, 5)]
            .map(|(exponent, digits)| Format::new(exponent, digits).unwrap());
        let usual = [
            Format::BINARY32,
            Format::BINARY32,
            Format::BINARY64,
            Format::BINARY16,
        ];
        let graph = Generator::new(seed, &[&tiny[..], &usual].concat());
        let mut own = Self {
            assumption: graph.terms.truth(true),
            graph,
            domains: Vec::new(),
        };
        let inputs = own.graph.rng.usize(1..=3);
        (0..inputs).for_each(|_| own.input([200, 20, 7][inputs - 1]));
        for _ in 0..own.graph.rng.usize(2..14) {
            let term = own.graph.arithmetic();
            own.graph.made.push(term);
        }
        own
    }

    pub fn assume(&mut self, op: Op, operands: &[Term]) {
        let condition = self.graph.terms.apply(op, operands);
        self.assumption = self.graph.terms.and(self.assumption, condition);
    }

    /// Any float of a tiny format, neighbouring floats, or floats far apart made from an integer.
    fn input(&mut self, count: i128) {
        let sort = Sort::Float(self.graph.format);
        let first = self
            .graph
            .number()
            .ordinal()
            .min(Value::infinity(self.graph.format).ordinal() - count);
        let first = first.max(!Value::infinity(self.graph.format).ordinal());
        if sort.mask() < 2 * count as u128 {
            self.graph.made.push(self.graph.terms.variable(sort));
            self.domains.push(
                (0..=sort.mask())
                    .map(|bits| Value::new(sort, bits))
                    .collect(),
            );
        } else if self.graph.rng.bool() {
            let (input, at) = (self.graph.terms.variable(sort), |ordinal| {
                Value::from_ordinal(self.graph.format, ordinal)
            });
            // One more at each end, as a bound that is a zero admits both.
            let domain = (first - 1..=first + count).map(at).collect();
            let [low, high] =
                [first, first + count - 1].map(|end| self.graph.terms.constant(at(end)));
            self.assume(Op::FLe, &[low, input]);
            self.assume(Op::FLe, &[input, high]);
            self.graph.made.push(input);
            self.domains.push(domain);
        } else {
            let width = count.ilog2() as u8 + 1;
            let input = self.graph.terms.variable(Sort::Int(width));
            let conversion = FloatOp::FromInt {
                signed: self.graph.rng.bool(),
                format: self.graph.format,
            };
            let (whole, step) = (
                self.graph.float(conversion, &[input]),
                self.graph.constant(),
            );
            let scaled = self.graph.float(FloatOp::Div, &[whole, step]);
            self.graph.made.push(scaled);
            self.domains.push(
                (0..1 << width)
                    .map(|number| Value::int(width, number))
                    .collect(),
            );
        }
    }

    /// The values of all terms at each point that meets the assumption.
    pub fn runs(&self) -> Vec<IdVec<Term, Value>> {
        let points = self.domains.iter().map(Vec::len).product();
        let run = |point: usize| {
            self.graph.terms.evaluate(|variable| {
                let (before, domain) = (
                    &self.domains[..variable.index()],
                    &self.domains[variable.index()],
                );
                domain[point / before.iter().map(Vec::len).product::<usize>() % domain.len()]
            })
        };
        (0..points)
            .map(run)
            .filter(|values| values[self.assumption].is_true())
            .collect()
    }
}
