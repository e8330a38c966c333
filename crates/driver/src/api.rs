//! Owning handles over OpenCL's objects.
//!
//! `opencl3`'s own wrappers panic when a release fails, which a lost device makes likely. These
//! use its plain functions instead, and ignore that failure.

use base::error::{Reason, Result};
use opencl3::command_queue as queue;
use opencl3::context::context;
use opencl3::error_codes::error_text;
use opencl3::{event, kernel, memory, program};
use std::ffi::{CStr, c_void};
use std::ptr::{null, null_mut};

/// Names the call in the error for a failed one.
pub(crate) fn check<T>(call: &str, result: Result<T, i32>) -> Result<T> {
    result.map_err(|code| Reason::OpenclCallFailed.with(&[&call, &error_text(code), &code]))
}

macro_rules! handle {
    ($name:ident, $release:path) => {
        #[derive(Debug)]
        pub struct $name(*mut c_void);

        // SAFETY: OpenCL objects may be used from any thread. The one call that is not
        // thread-safe, `clSetKernelArg`, is behind `&mut self`.
        unsafe impl Send for $name {}
        // SAFETY: as for `Send`.
        unsafe impl Sync for $name {}

        impl Drop for $name {
            fn drop(&mut self) {
                if process::lifecycle::driver_is_alive() {
                    // SAFETY: the handle owns one reference.
                    let _ = unsafe { $release(self.0) };
                }
            }
        }
    };
}

handle!(RawContext, context::release_context);
handle!(RawProgram, program::release_program);
handle!(RawKernel, kernel::release_kernel);
handle!(Buffer, memory::release_mem_object);
handle!(Queue, queue::release_command_queue);
handle!(Event, event::release_event);

/// A `cl_device_id`. Root devices are never released.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DeviceId(pub(crate) usize);

impl DeviceId {
    pub(crate) fn raw(self) -> *mut c_void {
        self.0 as *mut c_void
    }
}

impl RawContext {
    pub fn new(device: DeviceId) -> Result<Self> {
        let made = context::create_context(&[device.raw()], null(), None, null_mut());
        check("clCreateContext", made).map(Self)
    }

    pub fn queue(&self, device: DeviceId, profiling: bool) -> Result<Queue> {
        let properties = if profiling { queue::CL_QUEUE_PROFILING_ENABLE } else { 0 };
        // SAFETY: the context was made for this device.
        let made = unsafe { queue::create_command_queue(self.0, device.raw(), properties) };
        check("clCreateCommandQueue", made).map(Queue)
    }

    pub fn buffer(&self, bytes: usize, pinned: bool) -> Result<Buffer> {
        let place = if pinned { memory::CL_MEM_ALLOC_HOST_PTR } else { 0 };
        let flags = memory::CL_MEM_READ_WRITE | place;
        // SAFETY: these flags take no host pointer.
        let made = unsafe { memory::create_buffer(self.0, flags, bytes, null_mut()) };
        check("clCreateBuffer", made).map(Buffer)
    }

    /// # Safety
    /// The memory must stay valid until every command that uses the buffer has finished.
    pub unsafe fn wrap(&self, start: *mut u8, bytes: usize, writable: bool) -> Result<Buffer> {
        let access = if writable { memory::CL_MEM_READ_WRITE } else { memory::CL_MEM_READ_ONLY };
        let flags = access | memory::CL_MEM_USE_HOST_PTR;
        // SAFETY: the caller vouches for the memory.
        let made = unsafe { memory::create_buffer(self.0, flags, bytes, start.cast()) };
        check("clCreateBuffer", made).map(Buffer)
    }

    pub fn program_from_source(&self, text: &str) -> Result<RawProgram> {
        let made = program::create_program_with_source(self.0, &[text]);
        check("clCreateProgramWithSource", made).map(RawProgram)
    }

    pub fn program_from_binary(&self, device: DeviceId, binary: &[u8]) -> Result<RawProgram> {
        // SAFETY: the context was made for this device, and there is one binary for it.
        let made = unsafe { program::create_program_with_binary(self.0, &[device.raw()], &[binary]) };
        check("clCreateProgramWithBinary", made).map(RawProgram)
    }
}

impl RawProgram {
    /// A program that the compiler rejects is `Unsupported`, with the compiler's words.
    pub fn build(&self, device: DeviceId, options: &CStr) -> Result<()> {
        let built = program::build_program(self.0, &[device.raw()], options, None, null_mut());
        if built == Err(opencl3::error_codes::CL_BUILD_PROGRAM_FAILURE) {
            let log = program::get_program_build_info(self.0, device.raw(), program::CL_PROGRAM_BUILD_LOG);
            let log = log.map(String::from).unwrap_or_default();
            let log = log.trim().replace('\n', " | ");
            return Err(Reason::KernelsDoNotCompile.with(&[&log]));
        }
        check("clBuildProgram", built)
    }

    pub fn binary(&self) -> Option<Vec<u8>> {
        let binaries = program::get_program_info(self.0, program::CL_PROGRAM_BINARIES).ok()?;
        Vec::<Vec<u8>>::from(binaries).pop().filter(|binary| !binary.is_empty())
    }

    pub fn kernel(&self, name: &CStr) -> Result<RawKernel> {
        check("clCreateKernel", kernel::create_kernel(self.0, name)).map(RawKernel)
    }
}

/// One argument of a kernel.
pub enum Argument<'a> {
    Buffer(&'a Buffer),
    Value(&'a [u8]),
    /// So many bytes of local memory.
    Local(usize),
}

impl RawKernel {
    pub fn largest_group(&self, device: DeviceId) -> Result<usize> {
        let size =
            kernel::get_kernel_work_group_info(self.0, device.raw(), kernel::CL_KERNEL_WORK_GROUP_SIZE);
        check("clGetKernelWorkGroupInfo", size).map(usize::from)
    }

    pub fn set(&mut self, index: u32, argument: Argument<'_>) -> Result<()> {
        let (size, value): (usize, *const c_void) = match argument {
            Argument::Buffer(buffer) => (size_of::<*mut c_void>(), (&raw const buffer.0).cast()),
            Argument::Value(bytes) => (bytes.len(), bytes.as_ptr().cast()),
            Argument::Local(bytes) => (bytes, null()),
        };
        // SAFETY: `value` is null or points to `size` bytes, which the driver copies.
        check("clSetKernelArg", unsafe { kernel::set_kernel_arg(self.0, index, size, value) })
    }
}

impl Queue {
    pub(crate) fn launch(&self, kernel: &RawKernel, items: [usize; 2], group: [usize; 2]) -> Result<Event> {
        let (items, group) = (items.as_ptr(), group.as_ptr());
        // SAFETY: both arrays hold two sizes. The kernels are ours, and keep within their buffers.
        let event =
            unsafe { queue::enqueue_nd_range_kernel(self.0, kernel.0, 2, null(), items, group, 0, null()) };
        check("clEnqueueNDRangeKernel", event).map(Event)
    }

    /// # Safety
    /// `bytes` at `from` must stay valid and unchanged until the event completes.
    pub unsafe fn write(&self, to: &Buffer, offset: usize, from: *const u8, bytes: usize) -> Result<Event> {
        // SAFETY: the caller vouches for the host's side, and the driver checks the buffer's.
        let event =
            unsafe { queue::enqueue_write_buffer(self.0, to.0, 0, offset, bytes, from.cast(), 0, null()) };
        check("clEnqueueWriteBuffer", event).map(Event)
    }

    /// # Safety
    /// `bytes` at `to` must stay valid and unused until the event completes.
    pub unsafe fn read(&self, from: &Buffer, offset: usize, to: *mut u8, bytes: usize) -> Result<Event> {
        // SAFETY: the caller vouches for the host's side, and the driver checks the buffer's.
        let event =
            unsafe { queue::enqueue_read_buffer(self.0, from.0, 0, offset, bytes, to.cast(), 0, null()) };
        check("clEnqueueReadBuffer", event).map(Event)
    }

    /// Reads the start of a buffer, and waits.
    pub fn read_now(&self, from: &Buffer, to: &mut [u8]) -> Result<()> {
        // SAFETY: the call blocks, so the slice outlives it.
        let event = unsafe {
            queue::enqueue_read_buffer(self.0, from.0, 1, 0, to.len(), to.as_mut_ptr().cast(), 0, null())
        };
        check("clEnqueueReadBuffer", event).map(Event).map(drop)
    }

    /// Copies `bytes` between two buffers, each given with an offset.
    pub fn copy(&self, from: (&Buffer, usize), to: (&Buffer, usize), bytes: usize) -> Result<Event> {
        // SAFETY: the driver checks both ranges.
        let event =
            unsafe { queue::enqueue_copy_buffer(self.0, from.0.0, to.0.0, from.1, to.1, bytes, 0, null()) };
        check("clEnqueueCopyBuffer", event).map(Event)
    }

    /// Zeroes the start of a buffer.
    pub fn zero(&self, buffer: &Buffer, bytes: usize) -> Result<Event> {
        static ZEROS: [u64; 2] = [0; 2];
        // Drivers are quicker with a longer pattern, but its length must divide `bytes`.
        let (pattern, length) = (ZEROS.as_ptr().cast(), 1 << bytes.trailing_zeros().min(4));
        // SAFETY: the pattern is long enough, and the driver checks the range.
        let event =
            unsafe { queue::enqueue_fill_buffer(self.0, buffer.0, pattern, length, 0, bytes, 0, null()) };
        check("clEnqueueFillBuffer", event).map(Event)
    }

    /// Maps the start of a buffer for reading and writing, and waits.
    pub(crate) fn map(&self, buffer: &Buffer, bytes: usize) -> Result<*mut u8> {
        let (flags, mut start) = (memory::CL_MAP_READ | memory::CL_MAP_WRITE, null_mut());
        // SAFETY: the driver checks the range.
        let event =
            unsafe { queue::enqueue_map_buffer(self.0, buffer.0, 1, flags, 0, bytes, &mut start, 0, null()) };
        check("clEnqueueMapBuffer", event).map(Event).map(|_| start.cast())
    }

    /// # Safety
    /// `start` came from [`Self::map`] on this buffer, and is not used again.
    pub(crate) unsafe fn unmap(&self, buffer: &Buffer, start: *mut u8) -> Result<()> {
        // SAFETY: as the caller promises.
        let event = unsafe { queue::enqueue_unmap_mem_object(self.0, buffer.0, start.cast(), 0, null()) };
        check("clEnqueueUnmapMemObject", event).map(Event)?.wait()
    }

    /// Waits until the host memory that a buffer wraps holds what the kernels wrote.
    pub fn publish(&self, buffer: &Buffer, bytes: usize) -> Result<()> {
        let start = self.map(buffer, bytes)?;
        // SAFETY: just mapped, and never dereferenced.
        unsafe { self.unmap(buffer, start) }
    }

    /// Makes later commands wait for an event of another queue.
    pub fn after(&self, event: &Event) -> Result<()> {
        // SAFETY: the list holds one live event.
        let barrier = unsafe { queue::enqueue_barrier_with_wait_list(self.0, 1, &event.0) };
        check("clEnqueueBarrierWithWaitList", barrier).map(Event).map(drop)
    }

    /// An event that completes after everything enqueued so far.
    pub fn marker(&self) -> Result<Event> {
        // SAFETY: the list is empty.
        let marker = unsafe { queue::enqueue_marker_with_wait_list(self.0, 0, null()) };
        check("clEnqueueMarkerWithWaitList", marker).map(Event)
    }

    pub fn flush(&self) -> Result<()> {
        check("clFlush", queue::flush(self.0))
    }

    pub fn finish(&self) -> Result<()> {
        check("clFinish", queue::finish(self.0))
    }
}

impl Event {
    /// Waits for the command, and fails if it did.
    pub fn wait(&self) -> Result<()> {
        check("clWaitForEvents", event::wait_for_events(&[self.0]))
    }

    /// How long the finished command ran, if its queue was profiling.
    pub fn nanoseconds(&self) -> Option<u64> {
        let at = |moment| event::get_event_profiling_info(self.0, moment).ok().map(u64::from);
        at(event::CL_PROFILING_COMMAND_END)?.checked_sub(at(event::CL_PROFILING_COMMAND_START)?)
    }
}
