//! Removing files that were cut short from PoCL's folder, before PoCL reads one and aborts.
//!
//! A full disk or a power cut leaves such files. PoCL makes a missing one again. It keeps no checksums, so no
//! other damage to a file can be found.

use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::path::Path;

/// The folder, within PoCL's, that a program's binary is unpacked in. Its name is near the binary's start,
/// as two capitals, a slash and many more capitals.
pub(super) fn folder_of(binary: &[u8]) -> Option<&str> {
    let head = &binary[..binary.len().min(256)];
    let is_start = |part: &[u8]| {
        (0..part.len()).all(|i| if i == 2 { part[i] == b'/' } else { part[i].is_ascii_uppercase() })
    };
    let start = head.windows(32).position(is_start)?;
    let length = 3 + head[start + 3..].iter().take_while(|byte| byte.is_ascii_uppercase()).count();
    std::str::from_utf8(&head[start..start + length]).ok()
}

/// Removes each damaged library and bitcode file under `folder`.
pub(super) fn repair(folder: &Path) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let (path, Ok(kind)) = (entry.path(), entry.file_type()) else { continue };
        // PoCL writes a file under a temporary name first, and another process may be doing so now.
        let name = entry.file_name().to_string_lossy().into_owned();
        if kind.is_dir() {
            repair(&path);
        } else if kind.is_file() && !name.contains("temp") && is_damaged(&path, &name) {
            let _ = fs::remove_file(path);
        }
    }
}

fn is_damaged(path: &Path, name: &str) -> bool {
    let is_whole = match name.rsplit('.').next() {
        Some("so") => is_whole_library,
        Some("bc") => is_whole_bitcode,
        _ => return false,
    };
    File::open(path)
        .is_ok_and(|file| file.metadata().is_ok_and(|about| is_whole(&file, about.len()) != Some(true)))
}

/// The little-endian number in `bytes` bytes of a file.
fn number(file: &File, offset: u64, bytes: usize) -> Option<u64> {
    let mut read = [0; 8];
    file.read_exact_at(&mut read[..bytes], offset).ok().map(|()| u64::from_le_bytes(read))
}

/// An ELF file ends with its table of sections, whose place and size are in its header.
fn is_whole_library(file: &File, length: u64) -> Option<bool> {
    let end = number(file, 0x28, 8)?.checked_add(number(file, 0x3a, 2)? * number(file, 0x3c, 2)?)?;
    Some(number(file, 0, 4)? == 0x464c_457f && end <= length)
}

/// LLVM's bitcode is a series of blocks, each of which starts with its length. One of the last holds the names.
fn is_whole_bitcode(file: &File, length: u64) -> Option<bool> {
    const NAMES_BLOCK: u64 = 23;
    let (mut offset, mut has_names) = (4, false);
    while offset + 8 <= length {
        let head = number(file, offset, 8)?;
        if head & 3 != 1 {
            break;
        }
        has_names |= head >> 2 & 0xff == NAMES_BLOCK;
        offset += 8 + 4 * (head >> 32);
    }
    Some(number(file, 0, 4)? == 0xdec0_4342 && has_names && offset <= length)
}
