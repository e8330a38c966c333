//! The host's large blocks, on their way out of `AcquireAlignedMemory` and into `RelinquishAlignedMemory`.
//!
//! Each block is the host's own allocation. So it does no harm if the host frees one without our seeing
//! it, as happens where a compiler has inlined the call, or in a forked child, which forgets them all.

use crate::advice::{HUGE_PAGE, discard, is_all_resident, is_any_resident, prefer_huge_pages};
use crate::ahead::Ahead;
use crate::block::Block;
use crate::shelf::Shelf;
use base::settings::{self, Mode};
use process::{PerProcess, threads};
use rustix::param::page_size;
use std::cell::Cell;
use std::collections::BTreeMap;
use std::ops::Range;
use std::ptr::NonNull;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicUsize, Ordering::SeqCst};

/// A smaller block is left to the host.
const LEAST_BYTES: usize = 512 << 10;

/// From this size on, clearing a used block on one thread takes longer than faulting in huge pages ahead.
/// So such a block is used again only for one of our results, which needs no clearing.
pub const LARGE_BYTES: usize = 32 << 20;

/// The bytes that stay kept when the host opens a file, whose codec is about to allocate.
const KEPT_BESIDE_A_CODEC: usize = 2 << 20;

/// The bytes that have been newly allocated without as many kept bytes being freed. Up to `MOST_UNMATCHED` are let
/// pass. Otherwise, in every call, the small image of a lookup table would evict the last result, and the next result
/// would evict that image.
static UNMATCHED: AtomicUsize = AtomicUsize::new(0);
const MOST_UNMATCHED: usize = 2 << 20;

/// The same for blocks of at least `LEAST_FRAME_BYTES` that are too small to keep. An animation's frames may be scaled down
/// to that, and the host would put them where the larger ones were.
static UNMATCHED_SMALL: AtomicUsize = AtomicUsize::new(0);
const LEAST_FRAME_BYTES: usize = 16 << 10;

static FREED: Shelf = Shelf::new(64 << 20);
static FREED_LARGE: Shelf = Shelf::new(2 << 30);

/// Freed images of our own: those between two plans, and gathered results.
pub static SPARE: Shelf = Shelf::new(512 << 20);

/// Whether we have made a large result. Until then, nothing would use a large block again.
static MAKES_LARGE_RESULTS: AtomicBool = AtomicBool::new(false);

/// The blocks that the host has, by their addresses.
static LENT: PerProcess<BTreeMap<usize, Lent>> = PerProcess::new();

/// For each hash of an address, how many blocks in [`LENT`] have it. The host frees millions of small blocks in some
/// jobs, and this tells nearly all of them apart without the lock.
static LENT_BY_HASH: [AtomicU32; 4096] = [const { AtomicU32::new(0) }; 4096];

static HAS_OWN_ALLOCATOR: AtomicBool = AtomicBool::new(false);

thread_local!(static IS_FOR_A_RESULT: Cell<bool> = const { Cell::new(false) });

struct Lent {
    bytes: usize,
    ahead: Option<Arc<Ahead>>,
    /// Whether the block may go on a shelf. That needs a thread to free it later, which the host's limit may forbid.
    may_be_kept: bool,
}

fn lent_like(address: usize) -> &'static AtomicU32 {
    &LENT_BY_HASH[address.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (usize::BITS - LENT_BY_HASH.len().ilog2())]
}

fn lend(address: usize, lent: Lent) {
    if LENT.lock().insert(address, lent).is_none() {
        lent_like(address).fetch_add(1, SeqCst);
    }
}

fn take_back(address: usize) -> Option<Lent> {
    let count = Some(lent_like(address)).filter(|count| count.load(SeqCst) != 0)?;
    LENT.lock().remove(&address).inspect(|_| _ = count.fetch_sub(1, SeqCst))
}

/// Whether `start` is a block of `bytes` from the GNU C library's allocator, which notes each block's size
/// in the word before it. Another allocator's blocks are left alone.
///
/// # Safety
/// `start` is an allocator's block.
unsafe fn is_from_malloc(start: NonNull<u8>, bytes: usize) -> bool {
    let address = start.addr().get();
    if !address.is_multiple_of(16)
        || (address.is_multiple_of(page_size())
            && is_any_resident(address - page_size()..address) != Some(true))
    {
        return false;
    }
    // SAFETY: the word is in the block's first page, or in one that is in memory.
    let noted = unsafe { start.cast::<usize>().sub(1).read_volatile() };
    (bytes..bytes + 2 * page_size()).contains(&noted)
}

pub fn is_on() -> bool {
    settings::get().pages && settings::get().mode != Mode::Off
}

/// A kept block of `bytes`, or up to a quarter more. If there is none, as many kept bytes are freed instead, so that
/// keeping blocks does not raise the peak.
fn used_block(bytes: usize) -> Option<Block> {
    let (sizes, is_large) = (bytes..=bytes.saturating_add(bytes / 4), bytes >= LARGE_BYTES);
    MAKES_LARGE_RESULTS.fetch_or(is_large && IS_FOR_A_RESULT.get(), SeqCst);
    let found = match is_large {
        true => IS_FOR_A_RESULT.get().then(|| FREED_LARGE.take(sizes)).flatten(),
        false => FREED.take(sizes),
    };
    if found.is_none() && UNMATCHED.fetch_add(bytes, SeqCst).saturating_add(bytes) >= MOST_UNMATCHED {
        make_room(UNMATCHED.swap(0, SeqCst));
    }
    found
}

/// Frees about `bytes` of kept blocks. Call it before allocating that much.
pub fn make_room(bytes: usize) {
    [&FREED, &SPARE, &FREED_LARGE].iter().fold(bytes, |left, shelf| left.saturating_sub(shelf.free(left)));
}

/// Frees nearly all kept blocks, since a codec is about to allocate memory that we do not see.
pub fn make_room_for_a_codec() {
    [&FREED, &SPARE, &FREED_LARGE]
        .iter()
        .for_each(|shelf| _ = shelf.free(shelf.bytes().saturating_sub(KEPT_BESIDE_A_CODEC)));
}

/// Frees the kept blocks that are small, as a self-check's images are. Nothing will ask for their sizes again.
pub fn give_back_small_blocks() {
    FREED.free(usize::MAX);
}

/// A block of `bytes`: one that was freed a moment ago, or else a new one from `allocate`. `spare_threads`
/// says how many threads the host's limit leaves beside the caller's just now, and `may_start_threads` whether it
/// allows any at all.
///
/// # Safety
/// `allocate` returns null, or an allocator's block of `bytes`.
pub unsafe fn acquire(
    bytes: usize,
    allocate: impl FnOnce() -> *mut u8,
    spare_threads: impl FnOnce() -> usize,
    may_start_threads: impl FnOnce() -> bool,
) -> *mut u8 {
    if (LEAST_FRAME_BYTES..LEAST_BYTES).contains(&bytes)
        && UNMATCHED_SMALL.fetch_add(bytes, SeqCst) >= MOST_UNMATCHED
    {
        FREED.free(UNMATCHED_SMALL.swap(0, SeqCst));
    }
    if bytes < LEAST_BYTES || HAS_OWN_ALLOCATOR.load(SeqCst) || !is_on() {
        return allocate();
    }
    let may_be_kept = may_start_threads();
    if let Some(block) = used_block(bytes) {
        let block = std::mem::ManuallyDrop::new(block);
        // A few of the host's functions leave pixels unwritten, and a short command finds zeros there.
        if !IS_FOR_A_RESULT.get() {
            // SAFETY: the block is ours, and has at least this size.
            unsafe { block.start().write_bytes(0, bytes) };
        }
        lend(block.start() as usize, Lent { bytes: block.bytes(), ahead: None, may_be_kept });
        return block.start();
    }
    let start = allocate();
    // SAFETY: as the caller promises.
    if NonNull::new(start).is_some_and(|start| unsafe { is_from_malloc(start, bytes) }) {
        let addresses = start as usize..start as usize + bytes;
        prefer_huge_pages(addresses.clone());
        let ahead = Ahead::start(addresses, spare_threads);
        lend(start as usize, Lent { bytes, ahead, may_be_kept });
    }
    start
}

/// Runs `allocate`, whose caller will write every pixel of the images that it makes. So their blocks need no clearing.
pub fn for_a_result<T>(allocate: impl FnOnce() -> T) -> T {
    struct Reset;
    impl Drop for Reset {
        fn drop(&mut self) {
            IS_FOR_A_RESULT.set(false);
        }
    }
    IS_FOR_A_RESULT.set(true);
    let _reset = Reset;
    allocate()
}

/// Sets all of a large block to zero sooner than `memset` does, or returns false if it is none of ours. Debian's hosts
/// clear each pixel cache before they free it.
///
/// # Safety
/// The caller may write so many bytes there.
pub unsafe fn clear(start: NonNull<u8>, bytes: usize, spare_threads: impl FnOnce() -> usize) -> bool {
    let (address, end) = (start.addr().get(), start.addr().get() + bytes);
    let known = LENT.lock().get(&address).map(|lent| (lent.bytes, lent.may_be_kept));
    // SAFETY: the host had this address from its allocator.
    let Some((_, may_be_kept)) =
        known.filter(|&(all, _)| bytes <= all && unsafe { is_from_malloc(start, all) })
    else {
        return false;
    };
    // SAFETY: these bytes are among the caller's.
    let zero = |part: Range<usize>| unsafe { (part.start as *mut u8).write_bytes(0, part.len()) };
    if may_be_kept && MAKES_LARGE_RESULTS.load(SeqCst) {
        let parts = Vec::from_iter(threads::runs(address..end, HUGE_PAGE));
        threads::share_out(0..parts.len(), 1 + spare_threads(), |part| zero(parts[part].clone()));
    } else {
        // Freeing the block would give its pages back anyway.
        // SAFETY: the C library's blocks are private and anonymous.
        let discarded = unsafe { discard(address..end) }.unwrap_or(end..end);
        [address..discarded.start, discarded.end..end].into_iter().for_each(zero);
    }
    true
}

/// Takes a block that the host is done with. Returns false if the host should free it after all.
///
/// # Safety
/// `start` is an allocator's block, which its owner will not use again.
pub unsafe fn relinquish(start: NonNull<u8>) -> bool {
    let address = start.addr().get();
    let Some(Lent { bytes, ahead, may_be_kept }) = take_back(address) else { return false };
    ahead.inspect(|ahead| ahead.stop());
    // If our block was freed unseen, this is another at the same address, and may be smaller.
    // SAFETY: as the caller promises.
    let is_kept = may_be_kept
        && (bytes < LARGE_BYTES || MAKES_LARGE_RESULTS.load(SeqCst))
        && !HAS_OWN_ALLOCATOR.load(SeqCst)
        && unsafe { is_from_malloc(start, bytes) }
        && is_all_resident(address..address + bytes) != Some(false);
    if is_kept {
        // SAFETY: it is the C library's, has this size, and is ours now.
        if bytes < LARGE_BYTES { &FREED } else { &FREED_LARGE }
            .keep(unsafe { Block::from_raw(start, bytes) });
    }
    is_kept
}

/// Leaves every later block alone, since the program has given the host an allocator of its own.
pub fn leave_blocks_alone() {
    HAS_OWN_ALLOCATOR.store(true, SeqCst);
    [&FREED, &FREED_LARGE].iter().for_each(|shelf| _ = shelf.free(usize::MAX));
}
