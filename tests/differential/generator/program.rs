//! Statements, functions and whole programs.

use super::object::{Object, Shape};
use fpverify_cfa::Target;

pub const PRELUDE: &str = "
void out(unsigned long long); unsigned long long in(unsigned long long); int fesetround(int);
float fabsf(float), sqrtf(float), floorf(float), rintf(float), roundf(float), fmodf(float, float);
double fabs(double), sqrt(double), floor(double), rint(double), round(double), fmod(double, double);
long double fabsl(long double), sqrtl(long double), floorl(long double), rintl(long double);
long double roundl(long double), fmodl(long double, long double);
static double as_double(unsigned long long bits) { return *(double *)&bits; }
static double without_nan(double x) { return x == x ? x : 1.5; }
static void out_float(_Float128 x) {
  union { _Float128 value; unsigned long long words[2]; } u = { x == x ? x : 1.5 };
  out(u.words[0]); out(u.words[1]);
}
";

#[derive(Clone)]
pub struct Function {
    name: String,
    parameters: Vec<Shape>,
    pub result: Shape,
    pub is_pure: bool,
}

pub struct Generator {
    pub rng: fastrand::Rng,
    pub target: Target,
    pub records: Vec<Shape>,
    pub visible: Vec<Object>,
    pub functions: Vec<Function>,
    /// The global pointers, and the shape that each points to.
    pointers: Vec<(String, Shape)>,
    globals: Vec<Object>,
    /// The function being written, unless it is the entry.
    current: Option<Function>,
    loops: u32,
    prefix: String,
    names: u32,
    text: String,
}

/// A program whose names start with `pSEED_`, and whose entry is `pSEED_test`.
pub fn generate(seed: u64, target: Target) -> String {
    let mut generator = Generator {
        rng: fastrand::Rng::with_seed(seed),
        target,
        records: Vec::new(),
        visible: Vec::new(),
        functions: Vec::new(),
        pointers: Vec::new(),
        globals: Vec::new(),
        current: None,
        loops: 0,
        prefix: format!("p{seed}_"),
        names: 0,
        text: String::new(),
    };
    (0..3).for_each(|_| generator.define_record());
    (0..7).for_each(|_| generator.global());
    (0..3).for_each(|_| generator.pointer());
    (0..3).for_each(|_| generator.function());
    generator.entry();
    generator.text
}

impl Generator {
    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    pub fn fresh(&mut self, kind: &str) -> String {
        self.names += 1;
        format!("{}{kind}{}", self.prefix, self.names)
    }

    pub fn line(&mut self, line: impl AsRef<str>) {
        self.text += line.as_ref();
        self.text.push('\n');
    }

    fn global(&mut self) {
        let (name, shape) = (self.fresh("g"), self.shape());
        let initializer = self.initializer(&shape, None);
        self.line(format!("{} = {initializer};", shape.declare(&name)));
        self.globals.push(Object::new(name, shape));
        self.visible.clone_from(&self.globals);
    }

    /// A part of a global that a pointer may point to.
    fn target(&mut self, depth: u32, wanted: impl Fn(&Shape) -> bool) -> Option<Object> {
        let locals = std::mem::replace(&mut self.visible, self.globals.clone());
        let target = self.find(depth, |object| {
            object.is_addressable && wanted(&object.shape)
        });
        self.visible = locals;
        target
    }

    fn pointer(&mut self) {
        let allows_records = self.rng.bool();
        let wanted = |shape: &Shape| {
            shape.is_scalar() || allows_records && matches!(shape, Shape::Record(_))
        };
        let Some(Object { text, shape, .. }) = self.target(0, wanted) else {
            return;
        };
        let name = self.fresh("p");
        self.line(format!("{} = &{text};", shape.declare(&format!("*{name}"))));
        self.visible
            .push(Object::new(format!("(*{name})"), shape.clone()));
        self.pointers.push((name, shape));
    }

    fn function(&mut self) {
        let parameters: Vec<_> = (0..self.rng.usize(1..=3))
            .map(|_| self.value_shape())
            .collect();
        let function = Function {
            name: self.fresh("f"),
            parameters,
            result: self.value_shape(),
            is_pure: self.rng.bool(),
        };
        let outer = self.visible.clone();
        self.visible
            .iter_mut()
            .for_each(|object| object.is_writable = !function.is_pure);
        let mut declarations = Vec::new();
        for shape in &function.parameters {
            let name = self.fresh("a");
            declarations.push(shape.declare(&name));
            self.visible.push(Object::new(name, shape.clone()));
        }
        let head =
            function
                .result
                .declare(&format!("{}({})", function.name, declarations.join(", ")));
        self.line(head + " {");
        self.current = Some(function.clone());
        self.block(1);
        let result = self.value(&function.result, 2);
        self.line(format!("return {result};\n}}"));
        (self.visible, self.current) = (outer, None);
        self.functions.push(function);
    }

    fn entry(&mut self) {
        self.line(format!("void {}test(void) {{", self.prefix));
        let scalars = self
            .globals
            .iter()
            .flat_map(|global| global.shape.scalars(&global.text));
        let scalars: Vec<_> = scalars.collect();
        for (text, is_float) in &scalars {
            let bits = self.bits();
            let ordinary = (bits as i64 as f64 / 7.0).to_bits();
            let special = self.pick(&[0, 1 << 63, 1, 0x7ff << 52, 0x7ff8 << 48, bits]);
            match (self.rng.u8(..8), is_float) {
                (0..=2, _) => {}
                (_, false) => self.line(format!("{text} = in({bits:#x}ull);")),
                (3, true) => self.line(format!("{text} = as_double(in({special:#x}ull));")),
                (_, true) => self.line(format!("{text} = as_double(in({ordinary:#x}ull));")),
            }
        }
        (0..3).for_each(|_| self.block(2));
        for (text, is_float) in scalars {
            self.line(format!(
                "{}({text});",
                if is_float { "out_float" } else { "out" }
            ));
        }
        self.line("}");
    }

    pub fn call(&mut self, function: &Function, depth: u32) -> String {
        let arguments: Vec<_> = function
            .parameters
            .iter()
            .map(|shape| self.value(shape, depth))
            .collect();
        format!("{}({})", function.name, arguments.join(", "))
    }

    fn block(&mut self, depth: u32) {
        let outer = self.visible.len();
        self.line("{");
        (0..self.rng.u8(1..=3)).for_each(|_| self.statement(depth));
        self.line("}");
        self.visible.truncate(outer);
    }

    fn statement(&mut self, depth: u32) {
        let condition = self.condition(1);
        let may_write_globals = self
            .current
            .as_ref()
            .is_none_or(|function| !function.is_pure);
        match self.rng.u8(..20) {
            0..=2 if depth > 0 => {
                self.line(format!("if ({condition})"));
                self.block(depth - 1);
                self.line("else");
                self.block(depth - 1);
            }
            3 | 4 if depth > 0 => self.repetition(depth - 1),
            5 if depth > 0 => {
                let value = self.integer(1);
                self.line(format!("switch ({value} % 7) {{"));
                for label in [
                    "case -1:",
                    "case 0:",
                    "case 3: default:",
                    "case 1 ... 2:",
                    "case 5: case 6:",
                ] {
                    self.line(label);
                    self.assignment();
                    let end = self.pick(&["break;", ""]);
                    self.line(end);
                }
                self.line("}");
            }
            6 if depth > 0 => {
                let label = self.fresh("l");
                self.line(format!("if ({condition}) goto {label};"));
                self.block(depth - 1);
                self.line(format!("{label}:;"));
            }
            7 if self.loops > 0 => {
                let jump = self.pick(&["break", "continue"]);
                self.line(format!("if ({condition}) {jump};"));
            }
            8 if let Some(function) = self.current.clone() => {
                let result = self.value(&function.result, 1);
                self.line(format!("if ({condition}) return {result};"));
            }
            9 | 10 => {
                let (name, shape) = (self.fresh("v"), self.shape());
                let initializer = self.initializer(&shape, Some(1));
                self.line(format!("{} = {initializer};", shape.declare(&name)));
                self.visible.push(Object::new(name, shape));
                self.assignment();
            }
            11 | 12 if may_write_globals && !self.pointers.is_empty() => {
                let (name, shape) = self.pick(&self.pointers.clone());
                if let Some(target) = self.target(1, |own| *own == shape) {
                    self.line(format!("if ({condition}) {name} = &{};", target.text));
                }
            }
            13 | 14 if may_write_globals && !self.functions.is_empty() => {
                let function = self.pick(&self.functions.clone());
                let (name, call) = (self.fresh("v"), self.call(&function, 1));
                self.line(format!("{} = {call};", function.result.declare(&name)));
                self.visible.push(Object::new(name, function.result));
                self.assignment();
            }
            _ => self.assignment(),
        }
    }

    fn repetition(&mut self, depth: u32) {
        let (counter, count) = (self.fresh("i"), self.rng.u8(1..=3));
        let (head, tail) = match self.rng.u8(..3) {
            0 => (
                format!("for (; {counter} < {count}; ++{counter})"),
                String::new(),
            ),
            1 => (format!("while ({counter}++ < {count})"), String::new()),
            _ => ("do".into(), format!("while (++{counter} < {count});")),
        };
        self.line(format!("int {counter} = 0; {head}"));
        self.visible.push(Object {
            is_writable: false,
            ..Object::new(counter, Shape::Integer("int"))
        });
        self.loops += 1;
        self.block(depth);
        self.loops -= 1;
        self.line(tail);
    }

    fn assignment(&mut self) {
        let allows_records = self.rng.u8(..4) == 0;
        let is_assignable = |object: &Object| {
            object.is_writable
                && (object.shape.is_scalar()
                    || allows_records && matches!(object.shape, Shape::Record(_)))
        };
        let Some(Object {
            text,
            shape,
            is_punned,
            ..
        }) = self.find(1, is_assignable)
        else {
            return self.line(";");
        };
        let value = self.value(&shape, 3);
        let operator = match shape {
            Shape::Record(_) => "=",
            Shape::Float(_) if is_punned => {
                return self.line(format!("{text} = without_nan({value});"));
            }
            Shape::Float(_) => self.pick(&["=", "=", "+=", "-=", "*=", "/=", "++"]),
            _ => self.pick(&["=", "=", "+=", "-=", "*=", "^=", "|=", "&=", "++", "--"]),
        };
        let operand = if matches!(operator, "++" | "--") {
            ""
        } else {
            &value
        };
        self.line(format!("{text} {operator} {operand};"));
    }
}
