//! What we ask of the kernel. None of it changes or reads memory, so any addresses will do.

use rustix::mm::Advice;
use rustix::param::page_size;
use std::ops::Range;

pub const HUGE_PAGE: usize = 2 << 20;

/// The whole pages among these addresses.
fn whole_pages(addresses: Range<usize>) -> Range<usize> {
    addresses.start.next_multiple_of(page_size())..addresses.end / page_size() * page_size()
}

/// A kernel that lacks the advice refuses it, and the memory is then faulted in as usual.
fn advise(addresses: Range<usize>, advice: Advice) {
    let pages = whole_pages(addresses);
    if !pages.is_empty() {
        // SAFETY: neither kind of advice below changes what the memory holds.
        let _ = unsafe { rustix::mm::madvise(pages.start as *mut _, pages.len(), advice) };
    }
}

/// Asks for huge pages under a block that is large enough to be sure of holding one.
pub fn prefer_huge_pages(addresses: Range<usize>) {
    if addresses.len() >= 2 * HUGE_PAGE {
        advise(addresses, Advice::LinuxHugepage);
    }
}

/// Faults pages in with one call, as if they had been written.
pub fn populate(addresses: Range<usize>) {
    advise(addresses, Advice::LinuxPopulateWrite);
}

/// Whether each whole page among these addresses is in memory. None is, if any is not mapped.
fn residence(addresses: Range<usize>) -> impl Iterator<Item = bool> {
    let pages = whole_pages(addresses);
    let mut flags = vec![0u8; pages.len() / page_size()];
    // SAFETY: the call writes one byte for each page, and fails if one is not mapped.
    let is_mapped = unsafe { libc::mincore(pages.start as *mut _, pages.len(), flags.as_mut_ptr()) } == 0;
    flags.into_iter().map(move |flag| is_mapped && flag & 1 != 0)
}

pub(crate) fn is_any_resident(addresses: Range<usize>) -> bool {
    residence(addresses).any(|is_resident| is_resident)
}

pub(crate) fn is_all_resident(addresses: Range<usize>) -> bool {
    residence(addresses).all(|is_resident| is_resident)
}
