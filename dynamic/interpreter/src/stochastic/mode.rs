//! The ways of rounding, and their names.

use fpverify_cfa::{Format, RoundingMode};
use std::fmt;
use std::str::FromStr;

/// How a perturbed operation gets its result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rounding {
    /// As IEEE 754 says.
    Ieee(RoundingMode),
    /// The neighbour of greater magnitude.
    AwayFromZero,
    /// The neighbour that nearest does not pick.
    Farthest,
    /// One of the two neighbours, by chance.
    Chance(Odds, Draw),
    /// To nearest, with operands and result rounded to this narrower format.
    Narrow(Format),
    /// To nearest, with subnormal numbers replaced by zeros.
    Flush {
        /// Whether operands are.
        operands: bool,
        /// Whether results are.
        results: bool,
    },
}

/// How likely each neighbour is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Odds {
    /// Equally.
    Even,
    /// The nearer, the likelier, so that the mean is the exact result.
    Nearness,
    /// The lower one has a probability that is drawn once a run.
    Biased,
}

/// Where chance comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Draw {
    /// A new random number each time.
    Fresh,
    /// A hash of the seed, the operation and its operands.
    Operands,
    /// Such a hash, which ignores the order of terms and of factors.
    Commutative,
    /// A commutative hash, and rounding that commutes with negation.
    Symmetric,
    /// A hash of the seed and of the gap that the exact result lies in.
    Gap,
    /// Such a hash, and rounding that commutes with negation.
    SymmetricGap,
}

/// A name that no [`Rounding`] has.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UnknownRounding;

impl Rounding {
    /// To nearest, ties to even: no perturbation.
    pub const NEAREST: Self = Self::Ieee(RoundingMode::NearestEven);
    /// Either neighbour, with probability one half.
    pub const RANDOM: Self = Self::Chance(Odds::Even, Draw::Fresh);
    /// Unbiased stochastic rounding.
    pub const NEARNESS: Self = Self::Chance(Odds::Nearness, Draw::Fresh);

    /// Every rounding, under its name.
    #[rustfmt::skip]
    pub const ALL: &[(&str, Self)] = &[
        ("random", Self::RANDOM),
        ("random_det", Self::Chance(Odds::Even, Draw::Operands)),
        ("random_comdet", Self::Chance(Odds::Even, Draw::Commutative)),
        ("random_scomdet", Self::Chance(Odds::Even, Draw::Symmetric)),
        ("nearness", Self::NEARNESS),
        ("nearness_det", Self::Chance(Odds::Nearness, Draw::Operands)),
        ("nearness_comdet", Self::Chance(Odds::Nearness, Draw::Commutative)),
        ("nearness_scomdet", Self::Chance(Odds::Nearness, Draw::Symmetric)),
        ("prandom", Self::Chance(Odds::Biased, Draw::Fresh)),
        ("prandom_det", Self::Chance(Odds::Biased, Draw::Operands)),
        ("prandom_comdet", Self::Chance(Odds::Biased, Draw::Commutative)),
        ("sr_monotonic", Self::Chance(Odds::Nearness, Draw::Gap)),
        ("sr_smonotonic", Self::Chance(Odds::Nearness, Draw::SymmetricGap)),
        ("nearest", Self::NEAREST),
        ("nearest_away", Self::Ieee(RoundingMode::NearestAway)),
        ("upward", Self::Ieee(RoundingMode::Upward)),
        ("downward", Self::Ieee(RoundingMode::Downward)),
        ("toward_zero", Self::Ieee(RoundingMode::TowardZero)),
        ("away_zero", Self::AwayFromZero),
        ("farthest", Self::Farthest),
        ("float", Self::Narrow(Format::BINARY32)),
        ("binary16", Self::Narrow(Format::BINARY16)),
        ("bfloat16", Self::Narrow(Format::BFLOAT16)),
        ("ftz", Self::Flush { operands: false, results: true }),
        ("daz", Self::Flush { operands: true, results: false }),
        ("dazftz", Self::Flush { operands: true, results: true }),
    ];

    /// Whether runs with different seeds can differ.
    pub fn is_random(self) -> bool {
        matches!(self, Self::Chance(..))
    }

    /// Whether it chooses between the neighbours of the exact result, rather than starting from
    /// the nearest one.
    pub fn picks_neighbour(self) -> bool {
        !matches!(self, Self::NEAREST | Self::Narrow(_) | Self::Flush { .. })
    }
}

impl FromStr for Rounding {
    type Err = UnknownRounding;

    fn from_str(name: &str) -> Result<Self, UnknownRounding> {
        let name = match name {
            "rne" => "nearest".into(),
            "rna" => "nearest_away".into(),
            "rtp" => "upward".into(),
            "rtn" => "downward".into(),
            "rtz" => "toward_zero".into(),
            _ => name.replace("average", "nearness"),
        };
        let found = Self::ALL.iter().find(|(known, _)| *known == name);
        found.map(|&(_, rounding)| rounding).ok_or(UnknownRounding)
    }
}

impl fmt::Display for Rounding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match Self::ALL.iter().find(|(_, rounding)| rounding == self) {
            Some((name, _)) => f.write_str(name),
            None => write!(f, "{self:?}"),
        }
    }
}

impl fmt::Display for UnknownRounding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: Vec<_> = Rounding::ALL.iter().map(|(name, _)| *name).collect();
        write!(f, "the rounding modes are {}", names.join(", "))
    }
}

impl std::error::Error for UnknownRounding {}
