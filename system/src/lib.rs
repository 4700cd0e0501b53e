//! Reads text as any editor saves it, and writes files so that an interruption leaves nothing.

mod read;
mod write;

pub use read::{MAX_FILE_BYTES, decode, is_utf16, read, read_text, with_slashes};
pub use write::{Scratch, remove_temporaries, write_whole};
