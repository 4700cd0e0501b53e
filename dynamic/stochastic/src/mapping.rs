//! Memory that compiled code refers to by address.

use crate::Error;
use std::io;

/// Zeroed pages, which cost nothing until they are touched.
pub(crate) struct Mapping {
    address: usize,
    bytes: usize,
}

impl Mapping {
    /// Pages of which each child process gets its own copy.
    pub fn private(bytes: u64) -> Result<Self, Error> {
        Self::new(bytes, libc::MAP_PRIVATE)
    }

    /// Pages that child processes share with this one.
    pub fn shared(bytes: u64) -> Result<Self, Error> {
        Self::new(bytes, libc::MAP_SHARED)
    }

    /// Pages that hold this machine code.
    pub fn executable(code: &[u8]) -> Result<Self, Error> {
        let mapping = Self::private(code.len() as u64)?;
        // SAFETY: the pages are new, and as long as the code.
        let result = unsafe {
            mapping.at::<u8>(0).copy_from(code.as_ptr(), code.len());
            libc::mprotect(
                mapping.at(0),
                mapping.bytes,
                libc::PROT_READ | libc::PROT_EXEC,
            )
        };
        crate::error::checked(result).map_err(Error::during("make memory executable"))?;
        Ok(mapping)
    }

    fn new(bytes: u64, sharing: i32) -> Result<Self, Error> {
        let bytes = bytes.max(1) as usize;
        let access = libc::PROT_READ | libc::PROT_WRITE;
        let flags = sharing | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
        // SAFETY: the kernel picks an address that nothing uses.
        match unsafe { libc::mmap(std::ptr::null_mut(), bytes, access, flags, -1, 0) } {
            libc::MAP_FAILED => Err(Error::System(
                "reserve the program's memory",
                io::Error::last_os_error(),
            )),
            address => Ok(Self {
                address: address as usize,
                bytes,
            }),
        }
    }

    pub fn address(&self) -> u64 {
        self.address as u64
    }

    /// A pointer this many bytes in.
    pub fn at<T>(&self, offset: u64) -> *mut T {
        (self.address + offset as usize) as *mut T
    }

    /// Makes these shared pages appear in place of `other`'s, which must be as many.
    pub fn cover(&self, other: &Self) -> io::Result<()> {
        let flags = libc::MREMAP_MAYMOVE | libc::MREMAP_FIXED;
        // SAFETY: with an old length of zero this only adds a second view, over pages that `other`
        // owns and that no reference points into.
        match unsafe { libc::mremap(self.at(0), 0, other.bytes, flags, other.at::<u8>(0)) } {
            libc::MAP_FAILED => Err(io::Error::last_os_error()),
            _ => Ok(()),
        }
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: the pages are this value's own.
        unsafe { libc::munmap(self.at(0), self.bytes) };
    }
}
