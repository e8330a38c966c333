//! Advice to the kernel about pages, and questions about them. Only [`discard`] changes the pages and nothing
//! reads them, so for the rest any addresses are safe.

use rustix::mm::Advice;
use rustix::param::page_size;
use std::fs::File;
use std::ops::Range;
use std::os::unix::fs::FileExt;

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

/// Gives the whole pages among these bytes back to the system, after which they read as zeros, and returns their addresses.
///
/// # Safety
/// The bytes are private and anonymous memory, and may be overwritten.
pub(crate) unsafe fn discard(addresses: Range<usize>) -> Option<Range<usize>> {
    let pages = whole_pages(addresses);
    // SAFETY: as the caller promises.
    unsafe { rustix::mm::madvise(pages.start as *mut _, pages.len(), Advice::LinuxDontNeed) }
        .is_ok()
        .then_some(pages)
}

// `procfs` would read `/proc/self/pagemap` through a buffer, and so have the kernel walk pages that we do not ask about.
/// Bits of a page's entry in `/proc/self/pagemap`.
const PRESENT: u64 = 1 << 63;
const MAPPED_ONCE: u64 = 1 << 56;

/// How many of the whole pages among these addresses have a `flag`, and how many there are. `None` means that the
/// system does not tell, as in a process that has changed its user. `mincore` would, but systemd's sandboxes forbid it.
fn count_pages(addresses: Range<usize>, flag: u64) -> Option<(usize, usize)> {
    const ENTRY: usize = size_of::<u64>();
    let pages = whole_pages(addresses);
    let mut entries = vec![0; pages.len() / page_size() * ENTRY];
    let first = pages.start / page_size() * ENTRY;
    File::open("/proc/self/pagemap").ok()?.read_exact_at(&mut entries, first as u64).ok()?;
    let has_flag = |entry: &&[u8; ENTRY]| u64::from_ne_bytes(**entry) & flag != 0;
    Some((entries.as_chunks().0.iter().filter(has_flag).count(), entries.len() / ENTRY))
}

pub(crate) fn is_any_resident(addresses: Range<usize>) -> Option<bool> {
    count_pages(addresses, PRESENT).map(|(resident, _)| resident > 0)
}

/// Whether any of these pages has been written. A new page that has only been read does not count: it is the system's
/// shared page of zeros, and takes no memory.
pub(crate) fn is_any_written(addresses: Range<usize>) -> Option<bool> {
    count_pages(addresses, MAPPED_ONCE).map(|(written, _)| written > 0)
}

pub(crate) fn is_all_resident(addresses: Range<usize>) -> Option<bool> {
    count_pages(addresses, PRESENT).map(|(resident, all)| resident == all)
}
