//! What C callers hold on to: devices, their names and their kernel profile records.
//!
//! ImageMagick's functions lend these without a way to give them back, so none is ever freed.
//! There is one of each per device or kernel, however often it is asked for.

use base::error::{Error, Result};
use base::lock;
use driver::{Device, KernelTime, env};
use once_cell::race::OnceBox;
use std::collections::HashMap;
use std::ffi::{CString, c_char, c_ulong, c_void};
use std::ptr::{null, null_mut};
use std::sync::atomic::AtomicPtr;
use std::sync::{Arc, Mutex};

/// cbindgen:no-export
pub type MagickCLDevice = *mut c_void;
/// cbindgen:no-export
pub type KernelProfileRecord = *mut ProfileRecord;

/// ImageMagick's `struct _KernelProfileRecord`.
/// cbindgen:no-export
#[repr(C)]
pub struct ProfileRecord {
    kernel_name: *const c_char,
    count: c_ulong,
    max: c_ulong,
    min: c_ulong,
    total: c_ulong,
}

impl From<&KernelTime> for ProfileRecord {
    fn from(record: &KernelTime) -> Self {
        let [max, min, total] = [record.max, record.min, record.total].map(|time| (time / 1000) as c_ulong);
        Self { kernel_name: record.kernel.as_ptr(), count: record.count as c_ulong, max, min, total }
    }
}

/// A C array of pointers, with a null after them. `AtomicPtr` has a pointer's layout, and can be shared.
struct List<T>(Box<[AtomicPtr<T>]>);

impl<T> List<T> {
    fn new(items: impl Iterator<Item = *mut T>) -> Self {
        Self(items.chain([null_mut()]).map(AtomicPtr::new).collect())
    }

    fn start(&self) -> *mut *mut T {
        self.0.as_ptr().cast_mut().cast()
    }
}

#[derive(Default)]
struct Published {
    records: Vec<AtomicPtr<ProfileRecord>>,
    /// For each length that has been asked for, a list of the first records.
    lists: HashMap<usize, List<ProfileRecord>>,
}

/// What a `MagickCLDevice` points to.
pub(super) struct Handle {
    pub name: CString,
    pub vendor: CString,
    pub version: CString,
    published: Mutex<Published>,
}

/// A handle for each of `env::devices()`, which finds the same ones after every restart.
static HANDLES: OnceBox<(Vec<Handle>, List<c_void>)> = OnceBox::new();

impl Handle {
    fn new(device: &Device) -> Self {
        let text = |text: &str| CString::new(text).unwrap_or_default();
        let (name, vendor, version) = (text(&device.name), text(&device.vendor), text(&device.version));
        Self { name, vendor, version, published: Mutex::default() }
    }

    fn address(&self) -> MagickCLDevice {
        (&raw const *self).cast_mut().cast()
    }

    /// Every device, and how many there are.
    pub fn list() -> Result<(*mut MagickCLDevice, usize)> {
        let devices = env::devices()?;
        let (handles, list) = HANDLES.get_or_init(|| {
            let handles: Vec<_> = devices.iter().map(|device| Self::new(device)).collect();
            let list = List::new(handles.iter().map(Self::address));
            Box::new((handles, list))
        });
        Ok((list.start(), handles.len()))
    }

    /// Goes by the address alone, so a foreign pointer is never read.
    pub fn find(address: MagickCLDevice) -> Result<(&'static Self, Arc<Device>)> {
        let unknown = || Error::invalid("device is not a device");
        let handles = &HANDLES.get().ok_or_else(unknown)?.0;
        let index = handles.iter().position(|handle| handle.address() == address).ok_or_else(unknown)?;
        Ok((&handles[index], env::devices()?.get(index).ok_or_else(unknown)?.clone()))
    }

    /// Copies the records to where C can read them, and gives their list and its length.
    pub fn publish(&self, current: &[KernelTime]) -> (*const KernelProfileRecord, usize) {
        if current.is_empty() {
            return (null(), 0);
        }
        let Published { records, lists } = &mut *lock(&self.published);
        for (i, record) in current.iter().enumerate() {
            match records.get_mut(i) {
                // SAFETY: it came from the box below, and the lock keeps other writers out.
                Some(old) => unsafe { old.get_mut().write(record.into()) },
                None => records.push(AtomicPtr::new(Box::into_raw(Box::new(record.into())))),
            }
        }
        let first = records.iter_mut().take(current.len()).map(|record| *record.get_mut());
        (lists.entry(current.len()).or_insert_with(|| List::new(first)).start(), current.len())
    }
}
