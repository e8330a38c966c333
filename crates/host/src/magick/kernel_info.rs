//! The host's `KernelInfo` lists: reading them, and having the host make and scale them.

use super::abi::{self, Code, SIGNATURE};
use super::host::Host;
use super::image::{Image, Owned};
use base::error::{Error, Reason, Result, decline_if};
use base::limits::{MAX_KERNEL_ENTRIES, MAX_PASSES};
use plans::ops::convolution::{Matrix, matrix};
use std::ffi::{CStr, CString, c_void};
use std::ptr::null;

/// The host's `KernelInfo`, which is the same in every host.
#[repr(C)]
struct Raw {
    kind: u32,
    width: usize,
    height: usize,
    x: isize,
    y: isize,
    values: *const f64,
    /// Minimum, maximum, the sums of the negative and positive entries, and angle.
    summary: [f64; 5],
    next: *const Raw,
    signature: usize,
}

const _: [Code; 3] = [
    Code::new("offsetof(KernelInfo, values)", 40, 40),
    Code::new("offsetof(KernelInfo, next)", 88, 88),
    Code::new("offsetof(KernelInfo, signature)", 96, 96),
];
const _: () = assert!(std::mem::offset_of!(Raw, values) == 40 && std::mem::offset_of!(Raw, signature) == 96);

/// A copy of one of the host's kernels.
///
/// Its entries are taken as they are. Debian 12 makes a `Disk` such as `Disk:2.5` one entry too wide and leaves those
/// entries unset, so our result then varies from run to run just as the host's does.
#[derive(Clone)]
pub struct KernelInfo {
    /// Its `KernelInfoType`.
    pub kind: u32,
    pub matrix: Matrix,
    summary: [f64; 5],
}

/// As the host's own effects leave their kernels: with no type, and a summary of zeros.
impl From<Matrix> for KernelInfo {
    fn from(matrix: Matrix) -> Self {
        Self { kind: 0, matrix, summary: [0.0; 5] }
    }
}

/// A list that the host made for us.
struct Made(&'static Host, *mut c_void);

impl Made {
    fn read(&self) -> Result<Vec<KernelInfo>> {
        decline_if(self.1.is_null(), Reason::HostCannotMakeKernel)?;
        // SAFETY: the host's own list.
        unsafe { KernelInfo::read(self.1) }
    }
}

impl Drop for Made {
    fn drop(&mut self) {
        if !self.1.is_null() {
            // SAFETY: the list is ours.
            unsafe { (self.0.functions.DestroyKernelInfo)(self.1) };
        }
    }
}

impl KernelInfo {
    /// # Safety
    /// `list` is null, or points to as many bytes as a `KernelInfo` has. A signed one is sound.
    pub unsafe fn read(list: *const c_void) -> Result<Vec<Self>> {
        let (mut kernels, mut next, mut total) = (Vec::new(), list.cast::<Raw>(), 0);
        while kernels.is_empty() || !next.is_null() {
            // SAFETY: as the caller promises.
            let raw = if next.is_aligned() { unsafe { next.as_ref() } } else { None };
            let raw = raw.filter(|raw| raw.signature == SIGNATURE && !raw.values.is_null());
            let raw = raw.ok_or(Error::invalid("kernel is not a KernelInfo"))?;
            let count = matrix::entries(raw.width, raw.height)?;
            total += count;
            decline_if(kernels.len() == MAX_PASSES || total > MAX_KERNEL_ENTRIES, Reason::KernelListTooLong)?;
            // SAFETY: a sound kernel has this many values.
            let values = unsafe { std::slice::from_raw_parts(raw.values, count) }.to_vec();
            let matrix = Matrix::new(raw.width, raw.height, (raw.x as usize, raw.y as usize), values)?;
            kernels.push(Self { kind: raw.kind, matrix, summary: raw.summary });
            next = raw.next;
        }
        Ok(kernels)
    }

    /// The host's own kernels for a description such as `gaussian:0x2`. We ask for them because
    /// distributions patch these formulas without changing the version.
    pub fn named(image: &Image, description: &str) -> Result<Vec<Self>> {
        let text = CString::new(description).unwrap_or_default();
        // SAFETY: the text is a C string.
        Made(image.host, unsafe {
            (image.host.functions.AcquireKernelInfo)(text.as_ptr(), image.exception())
        })
        .read()
    }

    /// What the host's own `MorphologyImage` makes of an image with the kernel of this description.
    pub(crate) fn apply_in_host(
        image: &Image,
        method: abi::Code,
        iterations: isize,
        description: &CStr,
    ) -> Result<Owned> {
        let (host, exception) = (image.host, image.exception());
        // SAFETY: the description is a C string, the kernel outlives the call, and the result is a new image.
        unsafe {
            let kernel = Made(host, (host.functions.AcquireKernelInfo)(description.as_ptr(), exception));
            decline_if(kernel.1.is_null(), Reason::HostCannotMakeKernel)?;
            image.own((host.functions.MorphologyImage)(
                image.raw(),
                method.on(host),
                iterations,
                kernel.1,
                exception,
            ))
        }
    }

    /// The kernel after the host has applied a `convolve:scale` setting.
    pub fn scaled(&self, host: &'static Host, geometry: &CStr) -> Result<Vec<Self>> {
        let Matrix { width, height, origin: (x, y), ref values } = self.matrix;
        let (kind, summary, x, y) = (self.kind, self.summary, x as isize, y as isize);
        let raw = Raw {
            kind,
            width,
            height,
            x,
            y,
            values: values.as_ptr(),
            summary,
            next: null(),
            signature: SIGNATURE,
        };
        // SAFETY: the host only reads `raw`, and scales its own copy.
        unsafe {
            let copy = Made(host, (host.functions.CloneKernelInfo)((&raw const raw).cast()));
            if !copy.1.is_null() {
                (host.functions.ScaleGeometryKernelInfo)(copy.1, geometry.as_ptr());
            }
            copy.read()
        }
    }
}
