//! Expressions that are defined for all values of their variables.

use super::object::Shape;
use super::program::Generator;

const COMPARISONS: [&str; 6] = ["<", "<=", ">", ">=", "==", "!="];

impl Generator {
    /// 64 bits, often near an edge.
    pub fn bits(&mut self) -> u64 {
        let edge = 1u64 << self.pick(&[0, 7, 8, 15, 16, 24, 31, 32, 53, 63]);
        let magnitude = match self.rng.u8(..4) {
            0 => edge - self.rng.u64(..2),
            1 => self.rng.u64(..10),
            _ => self.rng.u64(..) >> self.rng.u32(..64),
        };
        if self.rng.u8(..4) == 0 {
            magnitude.wrapping_neg()
        } else {
            magnitude
        }
    }

    pub fn integer_literal(&mut self) -> String {
        let (bits, suffix) = (
            self.bits(),
            self.pick(&["", "", "u", "l", "ul", "ll", "ull"]),
        );
        if self.rng.bool() {
            format!("{bits:#x}{suffix}")
        } else {
            format!("{}{suffix}", bits >> 1)
        }
    }

    pub fn float_literal(&mut self) -> String {
        let suffix = self.pick(&["", "", "f", "f", "L", "f128"]);
        let (digits, power) = (
            self.bits(),
            self.pick(&[0, 0, 0, -1, 2, -9, -19, 20, -40, 300, -320]),
        );
        match self.rng.u8(..4) {
            0 => format!("{:#x}.{digits:x}p{power}{suffix}", self.rng.u8(..)),
            _ => format!("{}.{digits}e{power}{suffix}", self.rng.u8(..20)),
        }
    }

    fn number(&mut self, depth: u32) -> String {
        if self.rng.bool() {
            self.integer(depth)
        } else {
            self.float(depth)
        }
    }

    pub fn condition(&mut self, depth: u32) -> String {
        match self.rng.u8(..6) {
            0 if depth > 0 => {
                let operator = self.pick(&["&&", "||"]);
                format!(
                    "({} {operator} {})",
                    self.condition(depth - 1),
                    self.condition(depth - 1)
                )
            }
            // gcc 12 gives `!` the wrong type if its operand has excess precision.
            1 => format!("!(float){}", self.number(depth)),
            2 => format!("({} & 1)", self.integer(depth)),
            _ => format!(
                "({} {} {})",
                self.number(depth),
                self.pick(&COMPARISONS),
                self.number(depth)
            ),
        }
    }

    pub fn integer(&mut self, depth: u32) -> String {
        let Some(depth) = depth.checked_sub(1) else {
            return self.leaf(false, 0);
        };
        let operand = self.integer(depth);
        match self.rng.u8(..16) {
            0..=4 => format!(
                "({operand} {} {})",
                self.pick(&["+", "-", "*", "&", "|", "^"]),
                self.integer(depth)
            ),
            5 => format!(
                "({operand} {} (({} & 0xfd) + 1))",
                self.pick(&["/", "%"]),
                self.integer(depth)
            ),
            6 => format!(
                "({operand} {} -(({} & 0xfd) + 2))",
                self.pick(&["/", "%"]),
                self.integer(depth)
            ),
            7 => format!(
                "((unsigned long long){operand} << ({} & 63))",
                self.integer(depth)
            ),
            8 => format!("({operand} >> ({} & 31))", self.integer(depth)),
            9 => format!("({}{operand})", self.pick(&["-", "~", "+"])),
            10 => format!("(({}){operand})", self.integer_type()),
            11 => format!(
                "({} ? {operand} : {})",
                self.condition(depth),
                self.integer(depth)
            ),
            12 => self.condition(depth),
            13 => {
                let (ty, low, high) = self.pick(&[
                    ("int", "-2147483649.0", "2147483648.0"),
                    ("unsigned", "-1", "0x1p32"),
                    ("signed char", "-129", "128"),
                    ("long long", "-0x1p63", "0x1p63"),
                    ("unsigned long long", "-1", "0x1p64"),
                ]);
                let (float, value) = (self.float_type(), self.float(depth));
                format!("({{ {float} t = {value}; t > {low} && t < {high} ? ({ty})t : 3; }})")
            }
            14 => self.pure_call(false, depth).unwrap_or(operand),
            _ => self.leaf(false, depth + 1),
        }
    }

    pub fn float(&mut self, depth: u32) -> String {
        let Some(depth) = depth.checked_sub(1) else {
            return self.leaf(true, 0);
        };
        let operand = self.float(depth);
        let suffix = self.pick(&["f", "", "l"]);
        match self.rng.u8(..14) {
            0..=3 => format!(
                "({operand} {} {})",
                self.pick(&["+", "-", "*", "/"]),
                self.number(depth)
            ),
            4 | 5 => format!(
                "({} {} {operand})",
                self.number(depth),
                self.pick(&["+", "-", "*", "/"])
            ),
            6 => format!("(-{operand})"),
            7 => format!("(({}){})", self.float_type(), self.number(depth)),
            8 => format!(
                "({} ? {operand} : {})",
                self.condition(depth),
                self.number(depth)
            ),
            // The variable rounds away the excess precision that i386's `sqrt` returns.
            9 => format!(
                "({{ __auto_type r = {}{suffix}({operand}); r; }})",
                self.pick(&["fabs", "sqrt", "floor", "rint", "round"])
            ),
            10 => format!("fmod{suffix}({operand}, {})", self.float(depth)),
            11 => self.pure_call(true, depth).unwrap_or(operand),
            _ => self.leaf(true, depth + 1),
        }
    }

    fn leaf(&mut self, is_float: bool, depth: u32) -> String {
        let fits =
            |shape: &Shape| shape.is_scalar() && matches!(shape, Shape::Float(_)) == is_float;
        match self.find(depth, |object| fits(&object.shape)) {
            Some(object) if self.rng.u8(..5) > 0 => object.text,
            _ if is_float => self.float_literal(),
            _ => self.integer_literal(),
        }
    }

    fn pure_call(&mut self, is_float: bool, depth: u32) -> Option<String> {
        let function = self
            .rng
            .choice(&self.functions)
            .filter(|function| function.is_pure)?
            .clone();
        let call = self.call(&function, depth);
        let scalars = function.result.scalars(&call);
        scalars
            .into_iter()
            .find(|scalar| scalar.1 == is_float)
            .map(|(text, _)| text)
    }

    /// A value that can be assigned to an object of this shape.
    pub fn value(&mut self, shape: &Shape, depth: u32) -> String {
        match shape {
            Shape::Float(_) if self.rng.u8(..4) > 0 => self.float(depth),
            Shape::Record(record) => match self.find(depth, |object| object.shape == *shape) {
                Some(object) if self.rng.bool() => object.text,
                _ => format!(
                    "({}){}",
                    record.name,
                    self.initializer(shape, Some(depth.min(1)))
                ),
            },
            _ => self.integer(depth),
        }
    }

    /// An initializer of expressions so deep, or else of constants.
    pub fn initializer(&mut self, shape: &Shape, depth: Option<u32>) -> String {
        let parts: Vec<(String, &Shape)> = match (shape, depth) {
            (Shape::Array(element, length), _) => (0..*length)
                .map(|index| (format!("[{index}]"), &**element))
                .collect(),
            (Shape::Record(record), _) => (record.members.iter().enumerate())
                .take(if record.is_union { 1 } else { usize::MAX })
                .map(|(index, member)| (format!(".m{index}"), member))
                .collect(),
            (_, Some(depth)) => return self.value(shape, depth),
            (Shape::Float(_), None) => {
                return format!(
                    "{} / {}",
                    self.float_literal(),
                    self.pick(&["1", "-3", "7.0f"])
                );
            }
            (_, None) => return self.integer_literal(),
        };
        let (mut items, mut follows) = (Vec::new(), true);
        for (designator, part) in parts {
            let is_given = items.is_empty() || self.rng.u8(..5) > 0;
            if is_given {
                let value = self.initializer(part, depth);
                items.push(if follows && self.rng.bool() {
                    value
                } else {
                    format!("{designator} = {value}")
                });
            }
            follows = is_given;
        }
        format!("{{ {} }}", items.join(", "))
    }
}
