//! Damages a text by bytes, tokens and lines, and splices it with others.

use fastrand::Rng;
use std::ops::Range;

const NUMBERS: &str = "0 1 -1 2 7 8 31 32 33 63 64 65 127 128 129 255 256 65535 65536 16777216 \
    2147483647 2147483648 -2147483648 4294967295 4294967296 9223372036854775807 \
    9223372036854775808 18446744073709551615 18446744073709551616 0x7fffffffffffffff \
    340282366920938463463374607431768211456 0x1p-1074 0x1p99999999999 1e308 1e309 1e-400 1e4933 \
    1e2147483648 1e-9223372036854775809 0.0 -0.0 .5 1. 1e 0x 0xp 08 1.0f 1.0L 1u 1ull 1.0i inf nan";

const BYTES: [&[u8]; 14] = [
    b"\0",
    b"\r",
    b"\r\n",
    b"\n",
    b"\t",
    b"\\",
    b"\\\n",
    b"\"",
    b"'",
    b"\xe9",
    b"\xff\xfe",
    "\u{feff}".as_bytes(),
    "é".as_bytes(),
    "\u{1f600}".as_bytes(),
];

/// What a kind of input is made of.
pub struct Material {
    /// Inputs that are accepted.
    pub valid: Vec<Vec<u8>>,
    /// Words of the language that they may lack, between spaces.
    pub words: &'static str,
    /// What opens and closes a level of nesting.
    pub brackets: &'static [(&'static str, &'static str)],
    /// The most bytes that one repetition adds.
    pub most_added: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Word,
    Number,
    Other,
}

fn class(first: u8) -> Class {
    match first {
        b'0'..=b'9' => Class::Number,
        b'a'..=b'z' | b'A'..=b'Z' | b'_' => Class::Word,
        _ => Class::Other,
    }
}

/// The stretches into which `is_joined` groups the bytes, but for blank ones.
fn pieces(text: &[u8], is_joined: fn(&u8, &u8) -> bool) -> Vec<Range<usize>> {
    let mut end = 0;
    let all = text.chunk_by(is_joined).map(|piece| {
        end += piece.len();
        end - piece.len()..end
    });
    all.filter(|piece| !text[piece.clone()].trim_ascii().is_empty())
        .collect()
}

fn tokens(text: &[u8]) -> Vec<Range<usize>> {
    pieces(text, |&a, &b| {
        class(a) != Class::Other && class(b) != Class::Other
    })
}

fn lines(text: &[u8]) -> Vec<Range<usize>> {
    pieces(text, |&a, _| a != b'\n')
}

/// A byte, a token, a few tokens or a line.
fn stretch(text: &[u8], rng: &mut Rng) -> Option<Range<usize>> {
    match rng.u8(..8) {
        0 => rng.choice(0..text.len()).map(|at| at..at + 1),
        1 | 2 => rng.choice(lines(text)),
        3 => {
            let tokens = tokens(text);
            let first = rng.choice(0..tokens.len())?;
            let last = (first + rng.usize(..12)).min(tokens.len() - 1);
            Some(tokens[first].start..tokens[last].end)
        }
        _ => rng.choice(tokens(text)),
    }
}

fn token_of(wanted: Class, text: &[u8], rng: &mut Rng) -> Option<Range<usize>> {
    let mut tokens = tokens(text);
    tokens.retain(|token| class(text[token.start]) == wanted);
    rng.choice(tokens)
}

fn word_of(list: &str, rng: &mut Rng) -> Option<Vec<u8>> {
    let words: Vec<_> = list.split_whitespace().collect();
    rng.choice(words).map(Vec::from)
}

impl Material {
    /// Usually a few, and now and then enough to pass any limit of depth.
    fn times(&self, length: usize, rng: &mut Rng) -> usize {
        let most_bits = if rng.u8(..8) == 0 { 18 } else { 7 };
        let bits = rng.u32(1..=most_bits);
        rng.usize(2..=1 << bits)
            .min(self.most_added / length.max(1))
    }

    /// The same input for the same seed.
    pub fn case(&self, seed: u64) -> Vec<u8> {
        let rng = &mut Rng::with_seed(seed).fork();
        let mut text = self.valid[rng.usize(..self.valid.len())].clone();
        for _ in 0..[1, 1, 1, 1, 1, 2, 3, 8][rng.usize(..8)] {
            if let Some((old, new)) = self.edit(&text, rng) {
                text.splice(old, new);
            }
        }
        text
    }

    /// A stretch of the text, and what replaces it.
    fn edit(&self, text: &[u8], rng: &mut Rng) -> Option<(Range<usize>, Vec<u8>)> {
        let other = rng.choice(&self.valid)?;
        let here = stretch(text, rng)?;
        let (before, own) = (here.start..here.start, &text[here.clone()]);
        Some(match rng.u8(..24) {
            0 | 1 => (here, Vec::new()),
            2 => (here, vec![rng.u8(..)]),
            3 => (before, rng.choice(BYTES)?.into()),
            4 => (
                here.start..text.len(),
                other[rng.usize(..=other.len())..].into(),
            ),
            5 => (before, other[stretch(other, rng)?].into()),
            6 => (here, other[stretch(other, rng)?].into()),
            7 => (before, own.repeat(self.times(own.len(), rng))),
            8 => {
                let (open, close) = rng.choice(self.brackets)?;
                let depth = self.times(open.len() + close.len(), rng);
                let (open, close) = (open.repeat(depth), close.repeat(depth));
                (here, [open.as_bytes(), own, close.as_bytes()].concat())
            }
            9 => (before, [word_of(self.words, rng)?, b" ".into()].concat()),
            10..=12 => {
                let word = word_of(self.words, rng)?;
                (token_of(class(word[0]), text, rng)?, word)
            }
            13..=15 => (token_of(Class::Number, text, rng)?, word_of(NUMBERS, rng)?),
            16 => {
                let [line, new] = [text, other].map(|text| rng.choice(lines(text)));
                (line?, other[new?].into())
            }
            // A token of the same class often leaves the syntax whole, and so gets further.
            _ => {
                let old = rng.choice(tokens(text))?;
                let new = token_of(class(text[old.start]), text, rng)?;
                (old, text[new].into())
            }
        })
    }
}
