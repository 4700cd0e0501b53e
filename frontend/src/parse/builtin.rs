//! The names that gcc knows without a declaration, and whose operands no prototype can describe.

use super::{Parsed, Parser, fail};
use crate::library::{self, Intrinsic};
use crate::text::Token;
use crate::tree::{ExprId, ExprKind, Operator};
use crate::types::{Floating, Kind, Type};
use fpverify_cfa::Span;

impl<'a> Parser<'a> {
    pub(super) fn undeclared_name(&mut self) -> Parsed<ExprId> {
        let first = self.position;
        let token = self.advance();
        let (name, span) = (token.spelling(), token.span());
        match name.as_str() {
            "true" | "false" => {
                return Ok(self.integer((name == "true").into(), self.types().bool, span));
            }
            "__fpverify_disabled_assert" if self.at("(") => return self.disabled_assertion(first),
            "nullptr" => {
                let zero = self.integer(0, self.types().int, span);
                let pointer = self.tree.types.pointer_to(self.tree.types.void);
                return Ok(self.convert(zero, pointer));
            }
            "__func__" | "__FUNCTION__" | "__PRETTY_FUNCTION__" => {
                let text = self
                    .function
                    .as_ref()
                    .map_or(&[][..], |context| context.name.text);
                let units = text.iter().map(|&byte| byte.into()).collect();
                return self.string_of(units, self.plain_char(), span);
            }
            _ => {}
        }
        let is_called = self.at("(");
        let builtin = name.strip_prefix("__builtin_");
        if is_called && let Some(result) = self.special_form(builtin.unwrap_or(""), first)? {
            return Ok(result);
        }
        if is_called && let Some(result) = self.atomic_call(&name, first)? {
            return Ok(result);
        }
        let is_known = |name| library::declaration(name).is_some();
        match builtin {
            Some(_) if is_known(&name) => self.implicit_function(token, name),
            Some(plain) if is_known(plain) => self.implicit_function(token, plain.into()),
            _ if !is_called => fail(span, format!("`{name}` is not declared")),
            _ if ["__builtin_", "__atomic_", "__sync_"]
                .iter()
                .any(|own| name.starts_with(own)) =>
            {
                self.skip_operands()?;
                let ty = self.opaque_type("an unknown built-in function", 8);
                Ok(self.unsupported(
                    format!("the built-in function `{name}`"),
                    ty,
                    self.since(first),
                ))
            }
            _ => self.implicit_function(token, name),
        }
    }

    fn special_form(&mut self, name: &str, first: usize) -> Parsed<Option<ExprId>> {
        let result = match name {
            "va_arg" => self.parenthesized(|parser| parser.va_arg(first))?,
            "offsetof" => self.parenthesized(Self::offset_of)?,
            "choose_expr" => self.parenthesized(Self::choose_expr)?,
            "types_compatible_p" => self.parenthesized(Self::types_compatible)?,
            _ => {
                let Some(arity) = generic_arity(name) else {
                    return Ok(None);
                };
                let arguments = self.arguments()?;
                let span = self.since(first);
                if !arity.contains(&arguments.len()) {
                    return fail(
                        span,
                        format!("`__builtin_{name}` has the wrong number of arguments"),
                    );
                }
                match self.opaque(&arguments, span) {
                    Some(refusal) => refusal,
                    None => self.generic_call(name, arguments, span)?,
                }
            }
        };
        Ok(Some(result))
    }

    fn generic_call(
        &mut self,
        name: &str,
        mut arguments: Vec<ExprId>,
        span: Span,
    ) -> Parsed<ExprId> {
        let first = arguments[0];
        let (int, size_t) = (self.types().int, self.types().size_t);
        match name {
            "constant_p" => {
                let is_constant = self.constant(first).is_some();
                Ok(self.integer(is_constant.into(), int, span))
            }
            "classify_type" => {
                let class = match self.types()[self.ty(first)] {
                    Kind::Pointer(_) => 5,
                    Kind::Float(_) => 8,
                    Kind::Complex(_) => 9,
                    Kind::Record(id) => 12 + i128::from(self.types().records[id].is_union),
                    _ => 1,
                };
                Ok(self.integer(class, int, span))
            }
            "object_size" | "dynamic_object_size" => {
                let is_minimum = self
                    .integer_value(arguments[1])
                    .is_some_and(|kind| kind & 2 != 0);
                Ok(self.integer(if is_minimum { 0 } else { -1 }, size_t, span))
            }
            "expect" | "expect_with_probability" => {
                let long = self.intern(Kind::Int(crate::types::Integer::long(self.types().target)));
                let value = self.assigned(first, long)?;
                Ok(self.make(ExprKind::Sequence(arguments[1], value), long, span))
            }
            "assume_aligned" => {
                let pointer = self.tree.types.pointer_to(self.tree.types.void);
                let pointer = self.assigned(first, pointer)?;
                let promised = arguments.get(1).and_then(|&id| self.integer_value(id));
                Ok(
                    match promised.filter(|align| align.count_ones() == 1 && arguments.len() == 2) {
                        Some(align) => {
                            let promise = Intrinsic::AssumeAligned(align as u64);
                            self.intrinsic(promise, &[pointer], self.ty(pointer), span)
                        }
                        None => pointer,
                    },
                )
            }
            "prefetch" | "va_end" => self.cast(first, self.types().void, span),
            "va_start" | "va_copy" => self.va_start_or_copy(name, &arguments, span),
            "complex" => match self.types()[self.ty(first)] {
                Kind::Float(part) if self.ty(first).is(self.ty(arguments[1])) => {
                    let ty = self.intern(Kind::Complex(part));
                    Ok(self.make(ExprKind::Complex(first, arguments[1]), ty, span))
                }
                _ => fail(span, "`__builtin_complex` needs two floats of one type"),
            },
            "tgmath" => self.tgmath(arguments, span),
            "add_overflow" => self.checked(Operator::Add, arguments, span),
            "sub_overflow" => self.checked(Operator::Sub, arguments, span),
            "mul_overflow" => self.checked(Operator::Mul, arguments, span),
            _ => {
                let test = library::float_test(name).expect("it has an arity");
                let results = if name == "fpclassify" { 5 } else { 0 };
                let (results, tested) = arguments.split_at_mut(results);
                let types = [tested[0], tested[tested.len() - 1]].map(|id| self.ty(id));
                let common = self.tree.types.common(types[0], types[1]);
                if !matches!(self.types()[common], Kind::Float(_)) {
                    return fail(span, format!("`{name}` needs a floating-point operand"));
                }
                let typed = results
                    .iter_mut()
                    .map(|id| (id, int))
                    .chain(tested.iter_mut().map(|id| (id, common)));
                for (argument, ty) in typed {
                    *argument = self.assigned(*argument, ty)?;
                }
                Ok(self.intrinsic(test, &arguments, int, span))
            }
        }
    }

    fn checked(
        &mut self,
        operator: Operator,
        arguments: Vec<ExprId>,
        span: Span,
    ) -> Parsed<ExprId> {
        let types = self.types();
        let result = types.pointee(self.ty(arguments[2])).unwrap_or(types.void);
        let all = [self.ty(arguments[0]), self.ty(arguments[1]), result];
        let bool = types.bool;
        if !all.iter().all(|&ty| types.is_integer(ty)) {
            fail(
                span,
                "checked arithmetic needs two integers and a pointer to an integer",
            )
        } else if all.iter().any(|&ty| types.size(ty) > Some(8)) {
            let refusal = self.unsupported("checked arithmetic on 128 bits", bool, span);
            Ok(self.leave_out(refusal, &arguments))
        } else {
            Ok(self.intrinsic(Intrinsic::Checked(operator), &arguments, bool, span))
        }
    }

    /// Picks among functions as `tgmath.h` does: by the arguments whose parameter types vary.
    fn tgmath(&mut self, mut functions: Vec<ExprId>, span: Span) -> Parsed<ExprId> {
        let types = self.types();
        let prototype = |id: &ExprId| types.prototype(types.pointee(self.ty(*id))?);
        let prototypes: Vec<_> = functions.iter().map_while(prototype).collect();
        let count = functions.len() - prototypes.len();
        if prototypes.is_empty() || prototypes.iter().any(|own| own.parameters.len() != count) {
            return fail(
                span,
                "this type-generic function has the wrong number of arguments",
            );
        }
        let arguments = functions.split_off(prototypes.len());
        let varies = |&at: &usize| {
            prototypes
                .iter()
                .any(|own| !own.parameters[at].is(prototypes[0].parameters[at]))
        };
        let generic: Vec<usize> = (0..count).filter(varies).collect();
        let given = generic.iter().map(|&at| self.ty(arguments[at]));
        let is_complex = given.clone().any(|ty| types.is_complex(ty));
        let real = given
            .map(|ty| types.floating(ty).unwrap_or(Floating::Double))
            .max();
        // The narrowest that fits, and a real one before a complex one.
        let fit = |at: usize| {
            let ty = prototypes[at].parameters[*generic.first()?];
            let key = (types.floating(ty), types.is_complex(ty));
            (key.0 >= real && key.1 >= is_complex).then_some((key, at))
        };
        match (0..prototypes.len()).filter_map(fit).min() {
            Some((_, chosen)) => self.call(functions[chosen], arguments, span),
            None => fail(
                span,
                "no version of this type-generic function takes these arguments",
            ),
        }
    }

    /// A pointer to the state of a `va_list` whose value is `list`.
    fn va_state(&mut self, list: ExprId) -> Parsed<ExprId> {
        let (span, va_list) = (self.expr(list).span, self.types().va_list);
        let has_type =
            self.adjusted(va_list).is(self.ty(list)) || self.types().array(va_list).is_none();
        match self.expr(list).kind {
            _ if has_type && self.types().array(va_list).is_some() => Ok(list),
            ExprKind::Read(object)
                if has_type
                    && (self.ty(list).is(va_list)
                        || self
                            .types()
                            .pointee(va_list)
                            .and(self.types().pointee(self.ty(list)))
                            .is_some()) =>
            {
                self.address(object, span)
            }
            _ => fail(span, "this is not a `va_list`"),
        }
    }

    fn va_start_or_copy(&mut self, name: &str, arguments: &[ExprId], span: Span) -> Parsed<ExprId> {
        let state = self.va_state(arguments[0])?;
        if name == "va_copy" {
            let source = self.va_state(arguments[1])?;
            let (to, from) = (
                self.dereference(state, span)?,
                self.dereference(source, span)?,
            );
            return self.assign(to, from, span);
        }
        if !self
            .function
            .as_ref()
            .is_some_and(|context| context.prototype.variadic)
        {
            return fail(span, "`va_start` needs a function with `...`");
        }
        Ok(self.intrinsic(Intrinsic::VaStart, &[state], self.types().void, span))
    }

    fn va_arg(&mut self, first: usize) -> Parsed<ExprId> {
        let list = self.assignment()?;
        let list = self.value(list)?;
        let state = self.va_state(list)?;
        self.expect(",")?;
        let ty: Type = self.type_name()?.unqualified();
        let span = self.since(first);
        if self.types().size(ty).is_none() || self.adjusted(ty) != ty || self.types().is_void(ty) {
            return fail(span, "no argument can have this type");
        }
        Ok(self.intrinsic(Intrinsic::VaArg, &[state], ty, span))
    }

    fn offset_of(&mut self) -> Parsed<ExprId> {
        let first = self.position;
        let (ty, span) = (self.type_name()?, self.here());
        let pointer = self.tree.types.pointer_to(ty);
        let zero = self.integer(0, self.types().int, span);
        let null = self.convert(zero, pointer);
        let record = self.dereference(null, span)?;
        self.expect(",")?;
        let name: &Token = self.identifier()?;
        let member = self.select(record, name, span)?;
        let member = self.postfixes(member, first)?;
        let address = self.address(member, span)?;
        let offset = self.convert(address, self.types().size_t);
        Ok(self
            .integer_value(offset)
            .map_or(offset, |bytes| self.integer(bytes, self.ty(offset), span)))
    }

    fn choose_expr(&mut self) -> Parsed<ExprId> {
        let (condition, _) = self.integer_constant()?;
        self.expect(",")?;
        let then = self.assignment()?;
        self.expect(",")?;
        let otherwise = self.assignment()?;
        Ok(if condition != 0 { then } else { otherwise })
    }

    fn types_compatible(&mut self) -> Parsed<ExprId> {
        let (span, first) = (self.here(), self.type_name()?);
        self.expect(",")?;
        let second = self.type_name()?;
        let alike = self
            .types()
            .compatible(first.unqualified(), second.unqualified());
        Ok(self.integer(alike.into(), self.types().int, span))
    }
}

/// How many arguments a type-generic built-in function takes.
fn generic_arity(name: &str) -> Option<std::ops::RangeInclusive<usize>> {
    Some(match name {
        "constant_p" | "classify_type" | "va_end" => 1..=1,
        "object_size" | "dynamic_object_size" | "expect" | "va_copy" | "complex" => 2..=2,
        "expect_with_probability" | "add_overflow" | "sub_overflow" | "mul_overflow" => 3..=3,
        "assume_aligned" | "prefetch" | "va_start" => 1..=3,
        "tgmath" => 3..=usize::MAX,
        "fpclassify" => 6..=6,
        _ if matches!(library::float_test(name)?, Intrinsic::Relation(_)) => 2..=2,
        _ => 1..=1,
    })
}
