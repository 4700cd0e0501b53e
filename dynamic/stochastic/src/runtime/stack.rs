//! Variable-length arrays and `alloca`. They live on the heap, in a list for each call.
//!
//! Compiled code calls these directly, which is sound because they use no floats.

/// What precedes each array.
#[repr(C, align(16))]
pub(crate) struct Link(*mut Link);

/// Adds an array of `bytes` to a list.
pub(crate) unsafe extern "C" fn allocate(list: &mut Link, bytes: usize) -> *mut Link {
    // SAFETY: the block has room for a link, and `malloc` aligns it.
    unsafe {
        let link = libc::malloc(bytes.saturating_add(size_of::<Link>())).cast::<Link>();
        if link.is_null() {
            libc::abort();
        }
        link.write(Link(std::mem::replace(&mut list.0, link)));
        link.add(1)
    }
}

/// Frees one array, if it is in the list.
pub(crate) unsafe extern "C" fn free(mut list: *mut Link, array: *mut Link) {
    // SAFETY: the caller passes a list, whose links all come from `allocate`.
    unsafe {
        while let link = (*list).0
            && !link.is_null()
        {
            if link.add(1) == array {
                list.write(link.read());
                return libc::free(link.cast());
            }
            list = link;
        }
    }
}

/// Frees every array of a list.
pub(crate) unsafe extern "C" fn release(list: *mut Link) {
    // SAFETY: as in `free`.
    unsafe {
        while !(*list).0.is_null() {
            free(list, (*list).0.add(1));
        }
    }
}
