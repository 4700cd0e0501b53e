//! The section `.eh_frame`, which tells where functions are even in a stripped file, and how to
//! find their callers.

use gimli::{
    BaseAddresses, CfaRule, CieOrFde, EhFrame, EhFrameOffset, LittleEndian, RegisterRule,
    UnwindContext, UnwindSection, X86_64,
};
use object::{Object, ObjectSection};
use std::ops::Range;

/// The registers by which frames are found.
#[derive(Clone, Copy)]
pub(crate) struct Registers {
    pub rsp: u64,
    pub rbp: u64,
}

#[derive(Default)]
pub(super) struct Frames {
    /// Where the section is in the file.
    section: Range<usize>,
    bases: BaseAddresses,
    /// The addresses of each function, and the offset of its description, in order.
    functions: Vec<(Range<u64>, usize)>,
}

impl Frames {
    pub fn new<'d>(file: &impl Object<'d>) -> Self {
        let Some(section) = file.section_by_name(".eh_frame") else {
            return Self::default();
        };
        let (offset, size) = section.file_range().unwrap_or_default();
        let bases = BaseAddresses::default().set_eh_frame(section.address());
        let table = EhFrame::new(section.data().unwrap_or_default(), LittleEndian);
        let (mut entries, mut functions) = (table.entries(&bases), Vec::new());
        while let Ok(Some(entry)) = entries.next() {
            if let CieOrFde::Fde(partial) = entry
                && let Ok(entry) = partial.parse(EhFrame::cie_from_offset)
            {
                functions.push((entry.initial_address()..entry.end_address(), entry.offset()));
            }
        }
        functions.sort_by_key(|(addresses, _)| addresses.start);
        Self {
            section: offset as usize..offset.saturating_add(size) as usize,
            bases,
            functions,
        }
    }

    pub fn functions(&self) -> impl Iterator<Item = Range<u64>> {
        self.functions
            .iter()
            .map(|(addresses, _)| addresses.clone())
    }

    fn around(&self, address: u64) -> Option<&(Range<u64>, usize)> {
        let after = self
            .functions
            .partition_point(|(own, _)| own.start <= address);
        self.functions[..after]
            .last()
            .filter(|(own, _)| own.contains(&address))
    }

    pub fn start_of(&self, address: u64) -> Option<u64> {
        self.around(address).map(|(addresses, _)| addresses.start)
    }

    pub fn unwind(
        &self,
        file: &[u8],
        address: u64,
        own: Registers,
        read: impl Fn(u64) -> Option<u64>,
    ) -> Option<(Registers, u64)> {
        let table = EhFrame::new(file.get(self.section.clone())?, LittleEndian);
        let offset = EhFrameOffset(self.around(address)?.1);
        let entry = table
            .fde_from_offset(&self.bases, offset, EhFrame::cie_from_offset)
            .ok()?;
        let mut context = UnwindContext::new();
        let row = entry
            .unwind_info_for_address(&table, &self.bases, &mut context, address)
            .ok()?;
        let rsp = match *row.cfa() {
            CfaRule::RegisterAndOffset {
                register: X86_64::RSP,
                offset,
            } => own.rsp.wrapping_add_signed(offset),
            CfaRule::RegisterAndOffset {
                register: X86_64::RBP,
                offset,
            } => own.rbp.wrapping_add_signed(offset),
            _ => return None,
        };
        let stored_at = |wanted| {
            row.registers().find_map(|(register, rule)| match *rule {
                RegisterRule::Offset(offset) if *register == wanted => {
                    Some(rsp.wrapping_add_signed(offset))
                }
                _ => None,
            })
        };
        let rbp = stored_at(X86_64::RBP).map_or(Some(own.rbp), read)?;
        Some((Registers { rsp, rbp }, stored_at(X86_64::RA)?))
    }
}
