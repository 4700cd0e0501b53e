//! The formats of `printf` that are known before a run.

use fpverify_cfa::{Format, Sort, Target};

/// What follows a `%`.
pub(crate) struct Conversion {
    /// The flags, the width, the precision and the length.
    modifiers: String,
    pub letter: char,
}

/// The conversions of a format, given as code units.
pub(crate) fn conversions(format: impl Iterator<Item = u32>) -> impl Iterator<Item = Conversion> {
    let mut characters = format.filter_map(char::from_u32);
    std::iter::from_fn(move || {
        characters.find(|&character| character == '%')?;
        let mut modifiers = String::new();
        loop {
            match characters.next()? {
                own if "0123456789$.*+-# 'hlLqjzt".contains(own) => modifiers.push(own),
                letter => return Some(Conversion { modifiers, letter }),
            }
        }
    })
}

impl Conversion {
    /// The sort of what `scanf` stores through its next argument; an inner none if it takes none.
    pub fn scanned(&self, target: Target) -> Option<Option<Sort>> {
        let count = |letter| self.modifiers.matches(letter).count();
        let is_float = "aAeEfFgG".contains(self.letter);
        Some(Some(match self.letter {
            _ if count('*') > 0 || self.letter == '%' => return Some(None),
            's' | 'c' | '[' if count('l') == 0 => Sort::Int(8),
            's' | 'c' | '[' | 'n' | 'm' => return None,
            _ if is_float && count('l') + count('L') + count('q') == 0 => Sort::F32,
            _ if count('h') > 0 => Sort::Int(32 >> count('h').min(2)),
            _ => *self.arguments(target)?.last()?,
        }))
    }

    /// The sorts of the next arguments that it takes, if they are known.
    pub fn arguments(&self, target: Target) -> Option<Vec<Sort>> {
        let has = |letters: &str| self.modifiers.contains(|own| letters.contains(own));
        let is_longest = self.modifiers.contains("ll") || has("Lq");
        let sort = match self.letter {
            _ if has("$") => return None,
            '%' | 'm' => return Some(Vec::new()),
            's' | 'p' | 'n' => Sort::Pointer,
            'c' => Sort::Int(32),
            'd' | 'i' | 'o' | 'u' | 'x' | 'X' if is_longest || has("j") => Sort::Int(64),
            'd' | 'i' | 'o' | 'u' | 'x' | 'X' if has("lzt") => Sort::Int(target.pointer_width()),
            'd' | 'i' | 'o' | 'u' | 'x' | 'X' => Sort::Int(32),
            letter if !"aAeEfFgG".contains(letter) => return None,
            _ if is_longest => Sort::Float(Format::X87),
            _ => Sort::F64,
        };
        let stars = self.modifiers.matches('*').map(|_| Sort::Int(32));
        Some(stars.chain([sort]).collect())
    }
}
