//! GNU and C23 attributes. Each is honoured, known to be harmless, or refused.

use super::{Parsed, Parser, fail};
use crate::text::{Token, TokenKind};
use crate::types::{Floating, Type};
use fpverify_cfa::{Inlining, Library};

const MAX_ALIGNMENT: i128 = 1 << 28;

/// The attributes that steer only diagnostics, linking, calling or the speed of code, or that
/// promise something of a function whose body is verified anyway.
const HARMLESS: &str = "nothrow leaf nonnull const pure malloc access format \
    format_arg warn_unused_result alloc_size alloc_align deprecated unavailable unused used retain \
    maybe_unused nodiscard fallthrough always_inline gnu_inline artificial flatten \
    noclone no_icf hot cold visibility returns_nonnull returns_twice sentinel nonstring warning error \
    simd externally_visible no_reorder common nocommon tls_model noplt designated_init \
    warn_if_not_aligned gcc_struct assume_aligned interrupt isr naked long_call short_call pcs \
    cmse_nonsecure_entry cmse_nonsecure_call regparm cdecl stdcall fastcall sysv_abi ms_abi \
    force_align_arg_pointer no_caller_saved_registers nocf_check indirect_return no_split_stack \
    no_instrument_function no_profile_instrument_function no_stack_protector stack_protect \
    no_sanitize no_sanitize_address no_sanitize_thread no_sanitize_undefined no_sanitize_coverage \
    no_address_safety_analysis patchable_function_entry zero_call_used_regs uninitialized fd_arg \
    fd_arg_read fd_arg_write null_terminated_string_arg counted_by strict_flex_array tainted_args \
    unsequenced reproducible minsize nodebug noescape annotate diagnose_if flag_enum \
    enum_extensibility min_vector_width analyzer_noreturn no_builtin musttail";

/// Whether what is put in this section is called before or after `main`.
pub(crate) fn runs_outside_main(section: &str) -> bool {
    let hooks = [
        ".init",
        ".fini",
        ".init_array",
        ".fini_array",
        ".preinit_array",
        ".ctors",
        ".dtors",
    ];
    hooks.iter().any(|hook| is_within(section, hook))
}

fn is_within(section: &str, outer: &str) -> bool {
    section
        .strip_prefix(outer)
        .is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

#[derive(Clone, Copy, Default)]
pub(super) struct Attributes<'a> {
    pub align: Option<u64>,
    pub packed: bool,
    pub weak: bool,
    pub inlining: Inlining,
    pub transparent: bool,
    /// `constructor`, `destructor`, or a section of such.
    pub runs_outside_main: bool,
    pub cleanup: bool,
    /// Whether a variable lies where only the linker script says what it holds at the start.
    pub may_start_unset: bool,
    pub may_alias: bool,
    pub never_returns: bool,
    /// The string that names the original.
    pub alias: Option<&'a Token<'a>>,
    /// The string of `asm("name")`.
    pub link_name: Option<&'a Token<'a>>,
    mode: Option<&'a Token<'a>>,
    vector_size: Option<u64>,
}

fn without_underscores(word: &[u8]) -> &[u8] {
    word.strip_prefix(b"__")
        .and_then(|word| word.strip_suffix(b"__"))
        .unwrap_or(word)
}

impl<'a> Parser<'a> {
    pub(super) fn at_attribute(&self) -> bool {
        self.at("__attribute__") || self.at("[") && self.ahead(1).text == b"["
    }

    pub(super) fn attributes(&mut self, found: &mut Attributes<'a>) -> Parsed<()> {
        while self.at_attribute() {
            let (open, close) = if self.eat("__attribute__") {
                ("(", ")")
            } else {
                ("[", "]")
            };
            self.expect(open)?;
            self.expect(open)?;
            while !self.eat(close) {
                if self.ahead(1).text == b":"
                    && (self.at("gnu") || self.at("__gnu__") || self.at("clang"))
                {
                    self.advance();
                } else if !self.eat(",") && !self.eat(":") {
                    self.attribute(found)?;
                }
            }
            self.expect(close)?;
        }
        Ok(())
    }

    pub(super) fn skip_attributes(&mut self) -> Parsed<()> {
        self.attributes(&mut Attributes::default())
    }

    fn attribute(&mut self, found: &mut Attributes<'a>) -> Parsed<()> {
        if self.peek().kind != TokenKind::Word {
            return self.expected("an attribute");
        }
        let name = self.advance();
        let first = self.position;
        match without_underscores(name.text) {
            b"aligned" | b"vector_size" if self.eat("(") => {
                let bytes = self.alignment()?;
                match without_underscores(name.text) {
                    b"aligned" => found.align = found.align.max(bytes),
                    _ => found.vector_size = bytes,
                }
                return self.expect(")");
            }
            b"aligned" => {
                found.align = found
                    .align
                    .max(Some(self.types().target.biggest_alignment()))
            }
            b"packed" => found.packed = true,
            b"noinline" | b"optnone" => found.inlining = found.inlining.max(Inlining::Never),
            b"noipa" => found.inlining = Inlining::Isolated,
            b"weak" => found.weak = true,
            b"transparent_union" => found.transparent = true,
            b"constructor" | b"destructor" => found.runs_outside_main = true,
            b"may_alias" => found.may_alias = true,
            b"noreturn" | b"_Noreturn" => found.never_returns = true,
            b"cleanup" => found.cleanup = true,
            b"alias" => found.alias = Some(self.ahead(1)),
            b"mode" => found.mode = Some(self.ahead(1)),
            b"noinit" | b"persistent" => found.may_start_unset = true,
            b"section" | b"optimize" | b"target" | b"target_clones" => {}
            word if HARMLESS
                .split_ascii_whitespace()
                .any(|own| own.as_bytes() == word) => {}
            _ => {
                let message = format!("the attribute `{}` is not supported", name.spelling());
                return fail(name.span(), message);
            }
        }
        if self.at("(") {
            self.skip_group()?;
        }
        let arguments = &self.tokens[first..self.position];
        let arguments = arguments
            .iter()
            .filter(|token| token.kind != TokenKind::Punctuator);
        let mut arguments = arguments.map(Token::spelling);
        match without_underscores(name.text) {
            b"section" => {
                self.place_in(&arguments.collect::<String>().replace('"', ""), found);
                Ok(())
            }
            b"optimize" => arguments.try_for_each(|own| self.dialect.optimize(&own).map(drop)),
            // The headers of the intrinsics use it for functions on vectors alone.
            b"target" | b"target_clones" if !name.in_system_header => {
                arguments.try_for_each(|own| self.dialect.retarget(&own))
            }
            _ => Ok(()),
        }
        .or_else(|why| fail(name.span(), why))
    }

    /// An operating system loads every section. A board's startup code sets only those that it knows.
    fn place_in(&self, section: &str, found: &mut Attributes) {
        let library = self.types().target.library;
        let is_loaded = library.is_glibc() || library == Library::Musl;
        let is_usual = [".data", ".sdata", ".bss", ".sbss"]
            .iter()
            .any(|usual| is_within(section, usual));
        found.runs_outside_main |= runs_outside_main(section);
        found.may_start_unset |= is_within(section, ".noinit") || !is_loaded && !is_usual;
    }

    /// A constant power of two, or zero for none.
    pub(super) fn alignment(&mut self) -> Parsed<Option<u64>> {
        match self.integer_constant()? {
            (0, _) => Ok(None),
            (bytes @ 1..=MAX_ALIGNMENT, _) if bytes.count_ones() == 1 => Ok(Some(bytes as u64)),
            (_, id) => fail(
                self.expr(id).span,
                "this must be a power of two, at most 2^28",
            ),
        }
    }

    /// Applies `mode` and `vector_size`, and takes them out of `attributes`.
    pub(super) fn retype(&mut self, ty: Type, attributes: &mut Attributes) -> Parsed<Type> {
        if let Some(size) = attributes.vector_size.take() {
            // A mode beside it is that of the elements.
            attributes.mode = None;
            return Ok(self.opaque_type("a vector type", size));
        }
        let Some(mode) = attributes.mode.take() else {
            return Ok(ty);
        };
        let signed = self.types().is_signed(ty);
        let types = &mut self.tree.types;
        let changed = match without_underscores(mode.text) {
            b"QI" | b"byte" => types.integer(8, signed),
            b"HI" => types.integer(16, signed),
            b"SI" => types.integer(32, signed),
            b"DI" => types.integer(64, signed),
            b"TI" => types.integer(128, signed),
            b"word" | b"pointer" | b"unwind_word" => {
                types.integer(types.target.pointer_width(), signed)
            }
            [
                size @ (b'H' | b'S' | b'D' | b'X' | b'T'),
                class @ (b'F' | b'C'),
            ] => {
                let floating = match size {
                    b'H' => Floating::Float16,
                    b'S' => Floating::Float,
                    b'D' => Floating::Double,
                    b'X' if types.target.architecture.is_x86() => Floating::LongDouble,
                    _ => Floating::Float128,
                };
                types.floating_type(floating, *class == b'C')
            }
            _ => return fail(mode.span(), format!("unknown mode `{}`", mode.spelling())),
        };
        Ok(changed.qualified_as(ty))
    }
}
