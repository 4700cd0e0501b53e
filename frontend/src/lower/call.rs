//! Calls.

use super::builder::{Builder, truth};
use super::place::Place;
use super::{Yield, intrinsic_of};
use crate::library::{Intrinsic, NONDET_MEMORY, conversions};
use crate::tree::{Definition, Expr, ExprId, ExprKind};
use crate::types::{Prototype, Type};
use fpverify_cfa::{Action, CType, Call, Check, Indeterminate, Operand, Signature, Span, Transfer};

impl Builder<'_, '_> {
    /// The code units of a string literal, without the final zero.
    pub fn literal(&self, mut id: ExprId) -> Option<&[u32]> {
        loop {
            match &self.expr(id).kind {
                ExprKind::Address(inner) | ExprKind::Convert(inner) => id = *inner,
                ExprKind::String(units) => return Some(&units[..units.len() - 1]),
                _ => return None,
            }
        }
    }

    /// Whether a value of one type can arrive where the other is expected.
    fn is_passable(&self, from: Type, to: Type) -> bool {
        let types = self.types;
        let is_word = |ty| types.is_integer(ty) || types.pointee(ty).is_some();
        match (types.sort(from), types.sort(to)) {
            (None, None) => {
                types.size(from) == types.size(to) && types.floating(from) == types.floating(to)
            }
            (from_sort, to_sort) => from_sort == to_sort || is_word(from) && is_word(to),
        }
    }

    #[inline(never)]
    pub fn call(
        &mut self,
        id: ExprId,
        callee: ExprId,
        arguments: &[ExprId],
        is_wanted: bool,
    ) -> Yield {
        let Expr { ty, span, .. } = *self.expr(id);
        let ty = if is_wanted { ty } else { self.types.void };
        let symbol = self
            .linker
            .tree
            .named_function(callee)
            .map(|id| &self.linker.tree.symbols[id]);
        let name = symbol.map_or("", |symbol| &symbol.name);
        let intrinsic = symbol.and_then(intrinsic_of);
        if let Some(intrinsic) = intrinsic.filter(|intrinsic| intrinsic.takes_any_type()) {
            return self.control(intrinsic, name, id, arguments);
        }
        let is_library = symbol.is_some_and(|symbol| matches!(symbol.definition, Definition::None));
        if is_library && name == NONDET_MEMORY && self.input_memory(arguments, span) {
            return self.placeholder(ty);
        }
        if is_library
            && !self.linker.tree.real_library
            && name.ends_with("printf")
            && arguments
                .iter()
                .filter_map(|&id| self.literal(id))
                .any(|format| conversions(format.iter().copied()).any(|own| own.letter == 'n'))
        {
            return self.refuse("the conversion `%n`", arguments, ty, span);
        }

        let declared = self.pointee(callee);
        let known = symbol.and_then(|symbol| self.linker.true_type(symbol));
        let mut prototype = (*self
            .types
            .prototype(known.unwrap_or(declared))
            .expect("it is a function"))
        .clone();
        if known.is_none() && !prototype.is_stated {
            prototype.parameters = arguments.iter().map(|&id| self.expr(id).ty).collect();
        }
        if let Some(mismatch) = self.mismatch(arguments, &prototype.parameters) {
            return self.refuse(
                &format!("a call of `{name}` {mismatch}"),
                arguments,
                ty,
                span,
            );
        }
        let result = match intrinsic {
            Some(Intrinsic::Nan { is_quiet })
                if let Some(nan) = self.literal_nan(arguments[0], is_quiet, prototype.result) =>
            {
                nan
            }
            Some(intrinsic) => {
                let values = self.arguments(arguments, &prototype, span);
                let operands: Vec<_> = values
                    .iter()
                    .take(prototype.parameters.len())
                    .map(|(value, _)| value.scalar())
                    .collect();
                self.apply(intrinsic, &operands, prototype.result, span)
            }
            None => {
                let callee = match self.linker.tree.named_function(callee) {
                    Some(symbol) => self.linker.address(symbol),
                    None => self.scalar(callee),
                };
                let values = self.arguments(arguments, &prototype, span);
                self.transfer(callee, &prototype, &values, is_wanted, span)
            }
        };
        if matches!(
            intrinsic,
            None | Some(Intrinsic::Copy { .. } | Intrinsic::Fill)
        ) {
            self.note_call(id);
        }
        if is_library && symbol.is_some_and(|symbol| symbol.never_returns) {
            self.terminate(Transfer::Exit, span);
        }
        self.received(result, prototype.result, ty, span)
    }

    /// How arguments differ from the parameters of a function that the caller declares otherwise.
    fn mismatch(&self, arguments: &[ExprId], parameters: &[Type]) -> Option<String> {
        if arguments.len() < parameters.len() {
            return Some("with too few arguments".into());
        }
        let passed = arguments.iter().map(|&id| self.expr(id).ty);
        let mut pairs = passed.zip(parameters.iter().copied());
        let pair = pairs.find(|&(from, to)| !self.is_passable(from, to))?;
        let [from, to] = <[Type; 2]>::from(pair).map(|ty| self.types.describe(ty));
        Some(format!(
            "that passes `{from}` where it takes `{to}`, for want of its prototype"
        ))
    }

    /// A result as the caller's declaration has it, which may be wrong.
    fn received(&mut self, result: Yield, from: Type, to: Type, span: Span) -> Yield {
        match self.types.sort(to) {
            _ if self.types.is_void(to) => Yield::Nothing,
            _ if !self.types.is_void(from) && self.is_passable(from, to) => {
                self.convert(result, from, to, span)
            }
            Some(sort) if self.types.is_void(from) => {
                self.check(Check::MissingReturn, truth(false), span);
                Yield::Scalar(self.choose(sort, Indeterminate::MissingReturn, span))
            }
            _ => self.unsupported(
                "a call of a function that returns another type than declared",
                to,
                span,
            ),
        }
    }

    /// Evaluates from right to left, as gcc does. What has no sort becomes the address of a copy.
    fn arguments(
        &mut self,
        arguments: &[ExprId],
        prototype: &Prototype,
        span: Span,
    ) -> Vec<(Yield, Type)> {
        let evaluate = |(position, &id): (usize, &ExprId)| {
            let own = self.expr(id).ty;
            let ty = prototype.parameters.get(position).copied().unwrap_or(own);
            let value = self.value(id);
            match self.convert(value, own, ty, span) {
                value @ Yield::Scalar(_) => (value, ty),
                value => (Yield::Memory(self.spill(value, ty, span).into()), ty),
            }
        };
        let mut values: Vec<_> = arguments.iter().enumerate().rev().map(evaluate).collect();
        values.reverse();
        values
    }

    fn transfer(
        &mut self,
        callee: Operand,
        prototype: &Prototype,
        values: &[(Yield, Type)],
        is_wanted: bool,
        span: Span,
    ) -> Yield {
        let ty = prototype.result;
        let result_address = self
            .is_returned_in_memory(ty)
            .then(|| self.temporary_object(ty, span));
        let (named, rest) = values.split_at(prototype.parameters.len());
        let passed = named.iter().map(|&(value, _)| match value {
            Yield::Memory(copy) => copy.address,
            _ => value.scalar(),
        });
        let mut arguments: Vec<_> = result_address.into_iter().chain(passed).collect();
        let mut packed = Vec::new();
        if prototype.variadic {
            arguments.push(self.pack(rest, &mut packed, span));
        }
        let signature = CType::Function(Signature {
            result: self.linker.export(ty),
            parameters: prototype
                .parameters
                .iter()
                .map(|&ty| self.linker.export(ty))
                .collect(),
            reads_only: self.types.reads_only(prototype),
            variadic: prototype.variadic,
        });
        let signature = self.linker.share(signature);
        let dest = self
            .types
            .sort(ty)
            .filter(|_| is_wanted)
            .map(|sort| self.body.temporary(sort));
        self.emit(
            Action::Call(Box::new(Call {
                dest,
                callee,
                arguments,
                signature,
                packed,
            })),
            span,
        );
        match (dest, result_address) {
            (Some(dest), _) => Yield::Scalar(Operand::Register(dest)),
            (_, Some(address)) if is_wanted => self.load(Place::at(address, 0, ty), ty, span),
            _ => Yield::Nothing,
        }
    }
}
