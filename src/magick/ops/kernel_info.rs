//! The host's `KernelInfo` lists: reading them, and having the host make and scale them.

use crate::error::{Error, Result, decline_if};
use crate::limits::{MAX_KERNEL_ENTRIES, MAX_PASSES};
use crate::magick::abi::{Code, SIGNATURE};
use crate::magick::{Host, Image};
use crate::ops::convolve::{Matrix, matrix};
use std::ffi::{CStr, c_void};
use std::ptr::null;

/// The same in every host.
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
struct Made(&'static Host, *const Raw);

impl Made {
    fn read(&self) -> Result<Vec<KernelInfo>> {
        decline_if(self.1.is_null(), "the host cannot make the kernel")?;
        // SAFETY: the host's own list.
        unsafe { KernelInfo::read(self.1.cast()) }
    }
}

impl Drop for Made {
    fn drop(&mut self) {
        if !self.1.is_null() {
            // SAFETY: the list is ours.
            let _ = (|| unsafe { Ok::<_, Error>(call!(self.0, DestroyKernelInfo(self.1) -> usize)) })();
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
            decline_if(
                kernels.len() == MAX_PASSES || total > MAX_KERNEL_ENTRIES,
                "the kernel list is too long",
            )?;
            // SAFETY: a sound kernel has this many values.
            let values = unsafe { std::slice::from_raw_parts(raw.values, count) }.to_vec();
            let matrix = Matrix::new(raw.width, raw.height, (raw.x as usize, raw.y as usize), values)?;
            kernels.push(Self { kind: raw.kind, matrix, summary: raw.summary });
            next = raw.next;
        }
        Ok(kernels)
    }

    /// The host's own kernels for a `pattern` that takes the radius and sigma, once or twice.
    /// Distributions patch these formulas without changing the version.
    pub fn named(image: &Image, pattern: &CStr, radius: f64, sigma: f64) -> Result<Vec<Self>> {
        let host = image.host;
        // SAFETY: the signatures are the host's, and the pattern takes at most these four doubles.
        let list = unsafe {
            let text = host.format(pattern, [radius, sigma, radius, sigma])?;
            call!(host, AcquireKernelInfo(text.as_ptr(), image.exception()) -> _)
        };
        Made(host, list).read()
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
        // SAFETY: the signatures are the host's. It only reads `raw`, and scales its own copy.
        unsafe {
            let copy = Made(host, call!(host, CloneKernelInfo(&raw const raw) -> _));
            if !copy.1.is_null() {
                call!(host, ScaleGeometryKernelInfo(copy.1, geometry.as_ptr()) -> ());
            }
            copy.read()
        }
    }
}
