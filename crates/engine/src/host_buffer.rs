//! Memory for gathered results. Fresh pages cost a fifth of an in-place call, so a process that
//! makes such calls one after another keeps the last one's memory for a moment.

use base::lock;
use process::{rlimits, signals};
use std::alloc::{self, Layout};
use std::ops::RangeInclusive;
use std::ptr::NonNull;
use std::sync::Mutex;
use std::time::{Duration, Instant};

/// The allocator itself reuses smaller buffers, and larger ones are too much to hold on to.
const KEPT_BYTES: RangeInclusive<usize> = 4 << 20..=512 << 20;

/// Calls that end this close together count as a series.
const PAUSE: Duration = Duration::from_secs(1);

/// Ordinary memory of our own, with any contents.
pub(crate) struct HostBuffer {
    start: NonNull<u8>,
    layout: Layout,
}

// SAFETY: a buffer owns its memory.
unsafe impl Send for HostBuffer {}

/// The buffer that is kept for the next call.
struct Spare {
    buffer: Option<HostBuffer>,
    last_call: Option<Instant>,
    /// Whether a thread is waiting to free the buffer.
    watched: bool,
}

static SPARE: Mutex<Spare> = Mutex::new(Spare { buffer: None, last_call: None, watched: false });

impl Spare {
    fn is_in_a_series(&self) -> bool {
        self.last_call.is_some_and(|then| then.elapsed() < PAUSE)
    }
}

impl HostBuffer {
    /// A buffer of at least `bytes`, or `None` if there is no memory.
    pub fn new(bytes: usize) -> Option<Self> {
        let spare = KEPT_BYTES.contains(&bytes).then(|| lock(&SPARE).buffer.take()).flatten();
        spare.filter(|buffer| (bytes..=2 * bytes).contains(&buffer.layout.size())).or_else(|| {
            let layout = Layout::from_size_align(bytes.max(1), 128).ok()?;
            // SAFETY: the size is not zero.
            Some(Self { start: NonNull::new(unsafe { alloc::alloc(layout) })?, layout })
        })
    }

    pub fn start(&self) -> *mut u8 {
        self.start.as_ptr()
    }

    /// Frees the buffer, unless the next call is likely to want it.
    pub fn recycle(self) {
        if !KEPT_BYTES.contains(&self.layout.size()) {
            return;
        }
        let mut spare = lock(&SPARE);
        if spare.is_in_a_series() && rlimits::check_call(self.layout.size()).is_ok() {
            let thread =
                || std::thread::Builder::new().name("magick-accel-io".into()).spawn(free_after_a_pause);
            spare.watched = spare.watched || signals::blocked(thread).is_ok();
            spare.buffer = spare.watched.then_some(self);
        }
        spare.last_call = Some(Instant::now());
    }
}

fn free_after_a_pause() {
    loop {
        std::thread::sleep(PAUSE);
        let mut spare = lock(&SPARE);
        if !spare.is_in_a_series() {
            (spare.buffer, spare.watched) = (None, false);
            return;
        }
    }
}

impl Drop for HostBuffer {
    fn drop(&mut self) {
        // SAFETY: allocated in `new` with this layout.
        unsafe { alloc::dealloc(self.start.as_ptr(), self.layout) }
    }
}
