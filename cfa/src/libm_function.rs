//! The functions of `math.h` whose results IEEE 754 does not fix.

macro_rules! libm_functions {
    ($($variant:ident $name:literal $arity:literal,)*) => {
        /// A function that is only as accurate as the C library makes it.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum LibmFunction {
            $(#[doc = concat!("C's `", $name, "`.")] $variant,)*
        }

        impl LibmFunction {
            /// Every such function.
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            /// The C name of the `double` version.
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            /// The number of arguments.
            pub fn arity(self) -> usize {
                match self { $(Self::$variant => $arity,)* }
            }
        }
    };
}

libm_functions! {
    Sin "sin" 1,
    Cos "cos" 1,
    Tan "tan" 1,
    Asin "asin" 1,
    Acos "acos" 1,
    Atan "atan" 1,
    Atan2 "atan2" 2,
    Sinh "sinh" 1,
    Cosh "cosh" 1,
    Tanh "tanh" 1,
    Asinh "asinh" 1,
    Acosh "acosh" 1,
    Atanh "atanh" 1,
    Exp "exp" 1,
    Exp2 "exp2" 1,
    Exp10 "exp10" 1,
    Expm1 "expm1" 1,
    Log "log" 1,
    Log2 "log2" 1,
    Log10 "log10" 1,
    Log1p "log1p" 1,
    Pow "pow" 2,
    Cbrt "cbrt" 1,
    Hypot "hypot" 2,
    Erf "erf" 1,
    Erfc "erfc" 1,
    Lgamma "lgamma" 1,
    Tgamma "tgamma" 1,
    J0 "j0" 1,
    J1 "j1" 1,
    Y0 "y0" 1,
    Y1 "y1" 1,
}

impl LibmFunction {
    /// Whether libraries keep it within some ULPs of the true function. Beside the zeros of the
    /// Bessel functions they do not, so nothing may be concluded from the true values of those.
    pub fn has_tolerance(self) -> bool {
        !matches!(self, Self::J0 | Self::J1 | Self::Y0 | Self::Y1)
    }
}
