//! Where the code of an ELF file is.
//!
//! The loader reads only the segments, and an executable one can hold data too. The sections tell
//! the two apart, but a program runs even if they are wrong. So they are checked against the
//! segments, and what they leave unexplained is looked at as well.

use object::{Object, ObjectSection, SectionFlags, SectionKind, elf};
use std::ops::Range;

pub(crate) struct Segment {
    pub addresses: Range<u64>,
    pub offset: u64,
    pub is_code: bool,
    pub(super) is_writable: bool,
}

/// The contents of the executable segments.
#[derive(Default)]
pub(super) struct Layout {
    /// The sections of code.
    pub code: Vec<Range<u64>>,
    /// What is in no section of code, nor in one of data before or after all the code. In a sound
    /// file it is only padding.
    pub unexplained: Vec<Range<u64>>,
}

impl Layout {
    /// `headers` are the offsets and sizes of the file's headers, which may be loaded with the code.
    pub fn new<'d>(file: &impl Object<'d>, segments: &[Segment], headers: &[(u64, u64)]) -> Self {
        let mut layout = Self::default();
        for segment in segments.iter().filter(|own| own.is_code) {
            let mut sections = segment.sections(file);
            let headers = headers
                .iter()
                .flat_map(|&place| segment.addresses_of(place));
            sections.extend(headers.map(|addresses| (addresses, false)));
            sections.sort_by_key(|(addresses, _)| addresses.start);
            let first = sections.iter().position(|&(_, is_code)| is_code);
            let last = sections.iter().rposition(|&(_, is_code)| is_code);
            let mut next = segment.addresses.start;
            for (position, (addresses, is_code)) in sections.into_iter().enumerate() {
                if is_code {
                    layout.code.push(addresses.clone());
                } else if first < Some(position) && Some(position) < last {
                    continue;
                }
                layout.unexplained.push(next..addresses.start);
                next = next.max(addresses.end);
            }
            layout.unexplained.push(next..segment.addresses.end);
        }
        layout
    }
}

impl Segment {
    /// Where it loads so many bytes from an offset of the file, if it loads them all.
    fn addresses_of(&self, (offset, size): (u64, u64)) -> Option<Range<u64>> {
        let start = (self.addresses.start).checked_add(offset.checked_sub(self.offset)?)?;
        Some(start..start.checked_add(size)?).filter(|own| own.end <= self.addresses.end)
    }

    /// The addresses of the sections that it loads just where they claim to be, and whether each
    /// is code.
    fn sections<'d>(&self, file: &impl Object<'d>) -> Vec<(Range<u64>, bool)> {
        let sections = file.sections().filter_map(|section| {
            let addresses = self.addresses_of(section.file_range()?)?;
            let is_loaded = matches!(
                section.flags(),
                SectionFlags::Elf { sh_flags, .. } if sh_flags.contains(elf::SHF_ALLOC)
            );
            let agrees = addresses.start == section.address();
            (is_loaded && agrees).then(|| (addresses, section.kind() == SectionKind::Text))
        });
        sections.collect()
    }
}
