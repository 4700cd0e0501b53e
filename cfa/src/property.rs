//! What can be checked, and the ways in which it can fail.

/// A class of failure that the user can ask about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Property {
    /// No assertion fails and no error is reached.
    Reach,
    /// No float is converted to an integer that cannot hold it.
    Cast,
    /// No other undefined behaviour.
    Undefined,
    /// No operation makes a NaN from numbers.
    Nan,
    /// No floating-point result is too large for its format.
    Overflow,
    /// No finite float is divided by zero.
    DivByZero,
    /// No floating-point result is both tiny and inexact.
    Underflow,
    /// Neither `abort` nor a trap is reached.
    Abort,
    /// Every loop that has an exit, and reads no input, ends.
    Termination,
}

impl Property {
    /// Every property.
    pub const ALL: [Self; 9] = [
        Self::Reach,
        Self::Cast,
        Self::Undefined,
        Self::Nan,
        Self::Overflow,
        Self::DivByZero,
        Self::Underflow,
        Self::Abort,
        Self::Termination,
    ];

    /// Its name on the command line and in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Reach => "reach",
            Self::Cast => "cast",
            Self::Undefined => "undefined",
            Self::Nan => "nan",
            Self::Overflow => "overflow",
            Self::DivByZero => "div-by-zero",
            Self::Underflow => "underflow",
            Self::Abort => "abort",
            Self::Termination => "termination",
        }
    }
}

/// One way to fail.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Check {
    /// `assert` or `__VERIFIER_assert` fails.
    Assertion,
    /// An `assert` that `NDEBUG` takes out of the build would fail. The run goes on, as the build's does.
    DisabledAssertion,
    /// `reach_error` or `__VERIFIER_error` is called.
    ErrorCall,
    /// The error label is reached.
    ErrorLabel,
    /// The output is not that of the test that is run.
    Output,
    /// A condition that must hold after a call is false.
    Ensure,
    /// A float does not fit the integer type that it is converted to.
    Cast,
    /// Signed arithmetic wraps.
    SignedOverflow,
    /// A shift's amount is out of range, or a left shift's signed operand is negative.
    Shift,
    /// An integer is divided by zero.
    IntegerDivisionByZero,
    /// The least integer is divided by -1, which traps.
    DivisionOverflow,
    /// An access lies outside its array or object.
    Bounds,
    /// A subscript is outside its array, though perhaps inside the enclosing object.
    Subscript,
    /// A null pointer is used.
    NullPointer,
    /// An object is used after it was freed or its block was left.
    DanglingPointer,
    /// A string literal or a constant is written.
    ReadOnly,
    /// What is freed is not a live allocation.
    InvalidFree,
    /// A value is read before anything was stored in it.
    Uninitialized,
    /// `__builtin_unreachable` is reached.
    Unreachable,
    /// A result is used that the function did not return.
    MissingReturn,
    /// Pointers into two objects are subtracted or ordered.
    UnrelatedPointers,
    /// `memcpy` or one of its kin copies between bytes that overlap.
    Overlap,
    /// `__builtin_clz` or `__builtin_ctz` is given zero.
    ZerosOfZero,
    /// The arguments of `printf` or one of its kin do not fit its format.
    Format,
    /// `va_arg` takes an argument as another type than it has.
    ArgumentType,
    /// A function of the library that takes no null pointer is given one, even for no bytes.
    NullArgument,
    /// The comparison that `qsort` is given is no consistent order.
    Comparison,
    /// An object is accessed through a type that may not alias it.
    Aliasing,
    /// Memory that is written is accessed both through a `restrict` parameter and otherwise.
    Restrict,
    /// An address is not a multiple of the alignment of what is accessed there.
    Misaligned,
    /// One expression writes an object and also uses it, in no defined order.
    Unsequenced,
    /// A `_Bool` holds neither 0 nor 1.
    InvalidBool,
    /// A `_Noreturn` function returns.
    NoReturn,
    /// A NaN is born.
    Nan,
    /// A float overflows.
    Overflow,
    /// A finite float is divided by zero, or a function has a pole.
    DivByZero,
    /// A float underflows.
    Underflow,
    /// `abort` is called.
    Abort,
    /// `__builtin_trap` is reached.
    Trap,
    /// A loop comes back to a state that it was in, and so never ends.
    Termination,
    /// A loop is entered. This never fails: it tells the interpreter that the loop had been left.
    LoopEntry,
    /// A repeated function is about to be called. This never fails: the interpreter counts it.
    NextCall,
    /// The user guesses that this holds in each iteration of the loop around it. It never fails.
    Suggestion,
    /// A point is reached. This is put in only to ask whether it can be.
    Probe,
}

impl Check {
    /// The property that this check belongs to.
    pub fn property(self) -> Property {
        match self {
            Self::Output
            | Self::Ensure
            | Self::Assertion
            | Self::DisabledAssertion
            | Self::ErrorCall
            | Self::ErrorLabel => Property::Reach,
            Self::Cast => Property::Cast,
            Self::Nan => Property::Nan,
            Self::Overflow => Property::Overflow,
            Self::DivByZero => Property::DivByZero,
            Self::Underflow => Property::Underflow,
            Self::Abort | Self::Trap => Property::Abort,
            Self::Termination | Self::LoopEntry => Property::Termination,
            _ => Property::Undefined,
        }
    }

    /// What has happened when this check fails.
    pub fn failure(self) -> &'static str {
        match self {
            Self::Assertion => "an assertion fails",
            Self::DisabledAssertion => "an assertion fails, which NDEBUG hides",
            Self::ErrorCall => "the error function is called",
            Self::ErrorLabel => "the error label is reached",
            Self::Output => "the output differs from the expected one",
            Self::Cast => "a float does not fit the integer type that it is converted to",
            Self::SignedOverflow => "signed integer arithmetic overflows",
            Self::Shift => "a shift is by too much, or of a negative value to the left",
            Self::IntegerDivisionByZero => "an integer is divided by zero",
            Self::DivisionOverflow => "the least integer is divided by -1",
            Self::Bounds => "an access lies outside its object",
            Self::Subscript => "a subscript lies outside its array",
            Self::NullPointer => "a null pointer is used",
            Self::DanglingPointer => "a dangling or uninitialized pointer is used",
            Self::ReadOnly => "a constant is written to",
            Self::InvalidFree => "what is freed is not a live allocation",
            Self::Uninitialized => "an uninitialized value is read",
            Self::Unreachable => "code marked unreachable is reached",
            Self::MissingReturn => "a result is used that the function did not return",
            Self::UnrelatedPointers => "pointers into different objects are subtracted or ordered",
            Self::Overlap => "the source and the destination of a copy overlap",
            Self::ZerosOfZero => "the leading or trailing zeros of zero are counted",
            Self::Format => "an argument is missing or has another type than the format says",
            Self::ArgumentType => "`va_arg` takes an argument as another type than it has",
            Self::NullArgument => "a null pointer is passed to a function that takes none",
            Self::Comparison => "the comparison given to `qsort` is no consistent order",
            Self::Aliasing => {
                "an object is accessed as another type, which breaks strict aliasing (copy its bytes with `memcpy` instead)"
            }
            Self::Restrict => {
                "memory that is written is accessed both through a `restrict` pointer and otherwise"
            }
            Self::Misaligned => "an access is misaligned (copy the bytes with `memcpy` instead)",
            Self::Unsequenced => {
                "an expression writes an object and also uses it, in no defined order"
            }
            Self::InvalidBool => "a `_Bool` is neither 0 nor 1",
            Self::NoReturn => "a function returns that is declared never to",
            Self::Nan => "a NaN is born",
            Self::Overflow => "a floating-point result overflows",
            Self::DivByZero => "a float is divided by zero, or a function meets a pole",
            Self::Underflow => "a floating-point result underflows",
            Self::Abort => "the program aborts",
            Self::Trap => "a trap is reached",
            Self::Termination | Self::LoopEntry => "this loop never ends",
            Self::Ensure => "this does not hold after the call",
            Self::Probe | Self::NextCall | Self::Suggestion => "a point of interest is reached",
        }
    }

    /// Whether nothing can be said of a run after this fails. Reaching such a failure when it is
    /// not asked about makes the verdict unknown.
    pub fn loses_track(self) -> bool {
        matches!(
            self,
            Self::IntegerDivisionByZero
                | Self::DivisionOverflow
                | Self::Bounds
                | Self::NullPointer
                | Self::DanglingPointer
                | Self::ReadOnly
                | Self::InvalidFree
                | Self::Unreachable
                | Self::ArgumentType
                | Self::Comparison
                | Self::Unsequenced
                | Self::NoReturn
        )
    }

    /// Whether a run cannot go on after this fails.
    pub fn ends_run(self) -> bool {
        self.loses_track()
            || self.is_assertion() && self != Self::DisabledAssertion
            || self == Self::Termination
    }

    /// Whether the program itself states this check, rather than an operation implying it.
    pub fn is_assertion(self) -> bool {
        matches!(self.property(), Property::Reach | Property::Abort)
    }
}

/// The checks that a verdict is about.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Properties {
    properties: u16,
    checks: u64,
    assumes_termination: bool,
}

impl Properties {
    /// These checks and all those of a property.
    #[must_use]
    pub fn with(self, property: Property) -> Self {
        Self {
            properties: self.properties | 1 << property as u8,
            ..self
        }
    }

    /// These checks and one more, as a property file may ask.
    #[must_use]
    pub fn with_check(self, check: Check) -> Self {
        Self {
            checks: self.checks | 1 << check as u8,
            ..self
        }
    }

    /// These checks, where a proof may take for granted that loops end. A run that is seen never
    /// to end still fails.
    #[must_use]
    pub fn assuming_termination(self, assumes_termination: bool) -> Self {
        Self {
            assumes_termination,
            ..self
        }
    }

    /// Whether a proof may pass over this check, although runs are watched for it.
    #[inline]
    pub fn is_assumed(self, check: Check) -> bool {
        self.assumes_termination && check == Check::Termination
    }

    /// Whether failing this check violates the verdict.
    #[inline]
    pub fn covers(self, check: Check) -> bool {
        self.properties >> check.property() as u8 & 1 == 1 || self.checks >> check as u8 & 1 == 1
    }
}

impl FromIterator<Property> for Properties {
    fn from_iter<I: IntoIterator<Item = Property>>(properties: I) -> Self {
        properties.into_iter().fold(Self::default(), Self::with)
    }
}

/// Why a value is arbitrary although it is no input.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Indeterminate {
    /// It was read before anything was stored.
    Uninitialized,
    /// It comes from a float that does not fit.
    BadCast,
    /// It comes from a shift by too much.
    BadShift,
    /// A function ended without returning it.
    MissingReturn,
    /// The C library decides it: the result of `printf`, the error of a libm function.
    Library,
    /// It is part of a text that `sprintf` makes. No real run need have this value.
    Text,
    /// The processor or the compiler decides it: the sign or payload of a NaN.
    Nan,
    /// The build decides it.
    Build(crate::BuildChoice),
    /// The compiler decides it: in which order to evaluate operands. Zero is the usual one.
    Order,
}
