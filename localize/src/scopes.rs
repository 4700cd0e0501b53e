//! Where in the text a declared name can be used.

use fpverify_cfa::{FileId, Program, Span};
use rustc_hash::FxHashMap;

type Name<'p> = (FileId, &'p [u8]);

/// The declarations within functions.
pub(crate) struct Scopes<'p> {
    program: &'p Program,
    /// For each name in a file, where its declarations start and where their scopes end.
    by_name: FxHashMap<Name<'p>, Vec<(u32, u32)>>,
}

impl<'p> Scopes<'p> {
    pub fn new(program: &'p Program) -> Self {
        let mut by_name = FxHashMap::<_, Vec<_>>::default();
        let declarations = program
            .syntax
            .statements
            .iter()
            .flat_map(|it| &it.declaration);
        for declaration in declarations.filter(|it| it.scope_end < u32::MAX) {
            for &(name, _) in &declaration.names {
                let all = by_name.entry((name.file, program.sources[name.file].bytes(name)));
                all.or_default().push((name.start, declaration.scope_end));
            }
        }
        Self { program, by_name }
    }

    /// Where the declaration starts that a name refers to at the end of a span, if that is in a
    /// function's body.
    pub fn resolve(&self, name: &'p [u8], at: Span) -> Option<u32> {
        let all = self.by_name.get(&(at.file, name))?.iter();
        let open = all.filter(|&&(start, end)| start < at.end && at.start < end);
        open.map(|&(start, _)| start).max()
    }

    /// Whether the name that is declared at one place still means that at another. None if no
    /// function's body declares it, nor one that hides it there.
    pub fn reaches(&self, declared: Span, at: Span) -> Option<bool> {
        let name = self.program.sources[declared.file].bytes(declared);
        match self.resolve(name, at) {
            Some(start) => Some((at.file, start) == (declared.file, declared.start)),
            None => {
                let mut all = self.by_name.get(&(declared.file, name))?.iter();
                all.any(|&(start, _)| start == declared.start)
                    .then_some(false)
            }
        }
    }
}
