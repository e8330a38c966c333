//! The built-in device's kernels: the CPU schedule of `kernels/`, compiled by clang when this crate is built.
//!
//! The build script compiles every program in `plans::ops::catalogue` for up to three instruction sets, and links the
//! machine code into this crate. So running a kernel needs no driver and no compiler.
//!
//! - A [`Program`] is the machine code of one plan's kernels. [`Program::find`] takes the plan's [`Source`], and picks
//!   the best code that this processor's [`instruction_set`] can run.
//! - [`Arguments`] holds the values and pointers of one launch, in the order of the kernel's parameters.
//! - [`Program::run`] runs one worker of one kernel with those arguments, on the calling thread. A launch for four
//!   workers is four such calls.
//!
//! Bands, buffers and threads are the executor's business.

mod convention;

use base::Source;
use base::error::{Error, Reason, Result};
use base::instruction_set;
use base::settings::InstructionSet;
use convention::{SLOT_BYTES, kernel_number};
use std::ffi::{CStr, c_int};

/// Runs the kernel with this number. Returns 0 if the program has none.
type Entry = unsafe extern "C" fn(kernel: u32, arguments: *const Slot) -> c_int;

unsafe extern "C" {
    fn maccel_run_worker(
        entry: Entry,
        kernel: u32,
        arguments: *const Slot,
        worker: usize,
        workers: usize,
    ) -> c_int;
}

// This has `fn entry(key: u64, set: InstructionSet) -> Option<Entry>`. A table of addresses would have to be filled in
// by the loader, in every process, so it is a `match`.
include!(concat!(env!("OUT_DIR"), "/entries.rs"));

/// Room for one argument, or for a part of a long one. It is aligned for any of OpenCL's vectors.
#[repr(C, align(128))]
struct Slot([u8; SLOT_BYTES]);

/// A kernel's arguments, in the order of its parameters.
#[derive(Default)]
pub struct Arguments(Vec<Slot>);

impl Arguments {
    /// A scalar, a vector or a struct.
    pub fn push_value(&mut self, bytes: &[u8]) {
        for part in bytes.chunks(SLOT_BYTES) {
            let mut slot = [0; SLOT_BYTES];
            slot[..part.len()].copy_from_slice(part);
            self.0.push(Slot(slot));
        }
    }

    pub fn push_pointer(&mut self, address: *mut u8) {
        self.push_value(&address.expose_provenance().to_ne_bytes());
    }
}

/// One program's machine code, for one instruction set.
#[derive(Clone, Copy)]
pub struct Program(Entry);

impl Program {
    /// Finds the best machine code for `source` that this processor can run. `source` must be for exact precision and
    /// the CPU schedule.
    pub fn find(source: &Source) -> Result<Self> {
        let (key, sets) = (source.key(), [InstructionSet::V4, InstructionSet::V3, InstructionSet::Baseline]);
        let mut usable = sets.into_iter().filter(|&set| set <= instruction_set());
        usable.find_map(|set| entry(key, set)).map(Self).ok_or_else(|| {
            Error::from(match entry(key, InstructionSet::V3) {
                Some(_) => Reason::NeedsAvx2,
                None => Reason::NoKernelsForLayout,
            })
        })
    }

    /// Runs worker number `worker` of `workers` to its end.
    ///
    /// # Safety
    /// The arguments are those that a valid plan has recorded for this kernel and so many workers. Each pointer is to
    /// a buffer of the size that the plan asked for, and only this launch's workers use the ones that it writes.
    pub unsafe fn run(self, kernel: &CStr, arguments: &Arguments, (worker, workers): (usize, usize)) {
        // SAFETY: as the caller promises, and `find` has chosen code that the processor can run.
        let has_run = unsafe {
            maccel_run_worker(self.0, kernel_number(kernel.to_bytes()), arguments.0.as_ptr(), worker, workers)
        };
        assert!(has_run != 0, "the program lacks the kernel {kernel:?}");
    }
}
