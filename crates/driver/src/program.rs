//! Programs, built on first use, and their pools of kernels.

use crate::api::{Argument, Event, Queue, RawContext, RawKernel, RawProgram};
use crate::device::Device;
use crate::pocl;
use base::error::{Kind, Reason, Result};
use base::{Source, lock, log, settings};
use once_cell::sync::OnceCell;
use process::{exit, rlimits};
use std::collections::{HashMap, HashSet};
use std::ffi::{CStr, CString};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex};

type Entry = Arc<OnceCell<Result<Arc<Program>>>>;

static ANNOUNCES: AtomicBool = AtomicBool::new(false);

/// From now on the log, if it is on, says when the compiler is about to run. This is for the pixel API, whose
/// calls wait for the compiler however long that takes.
pub fn announce_compiling() {
    ANNOUNCES.store(settings::get().log, SeqCst);
}

fn announce(message: std::fmt::Arguments<'_>) {
    if ANNOUNCES.load(SeqCst) {
        log::line(message);
    }
}

/// The programs of one device.
pub struct Programs {
    /// The programs, by their names and their options.
    entries: Mutex<HashMap<(&'static str, String), Entry>>,
    device: Arc<Device>,
    context: Arc<RawContext>,
}

struct Program {
    idle: Mutex<Vec<(&'static CStr, RawKernel)>>,
    raw: RawProgram,
    /// The name of its binary in the cache folder.
    file: String,
    unsaved: AtomicBool,
    /// On PoCL, the launches that it has made machine code for.
    linked: Option<Mutex<HashSet<Variant>>>,
}

/// What PoCL makes machine code for: a kernel, the size of its groups, and whether its grid is small.
type Variant = (&'static CStr, [usize; 2], bool);

/// A kernel that no other thread holds. Dropping it puts it back in its pool.
pub struct Kernel {
    name: &'static CStr,
    raw: Option<RawKernel>,
    program: Arc<Program>,
}

impl Programs {
    pub(crate) fn new(context: Arc<RawContext>, device: Arc<Device>) -> Self {
        Self { entries: Mutex::default(), device, context }
    }

    fn entry(&self, source: &Source) -> Entry {
        lock(&self.entries).entry((source.name, source.options.clone())).or_default().clone()
    }

    /// A kernel of a program, which is built if this is its first use.
    pub fn kernel(&self, source: &Source, name: &'static CStr) -> Result<Kernel> {
        let program = self.program(source)?;
        let idle = {
            let mut idle = lock(&program.idle);
            idle.iter().position(|entry| entry.0 == name).map(|i| idle.swap_remove(i).1)
        };
        let raw = idle.map_or_else(|| program.raw.kernel(name), Ok)?;
        Ok(Kernel { name, raw: Some(raw), program })
    }

    /// Whether using a program needs neither the compiler nor the disk cache.
    pub fn has_built(&self, source: &Source) -> bool {
        self.entry(source).get().is_some()
    }

    /// Writes a newly compiled program to the disk cache. Call it after the first launches: some
    /// drivers make machine code only then.
    pub fn save(&self, source: &Source) {
        if let Some(Ok(program)) = self.entry(source).get()
            && program.unsaved.swap(false, SeqCst)
        {
            process::cache::store(&program.file, || match program.linked {
                Some(_) => pocl::linking(|| Ok(program.raw.binary())).ok()?,
                None => program.raw.binary(),
            });
        }
    }

    /// Builds a program once. The compiler's refusal is remembered, but not a failure that may pass.
    fn program(&self, source: &Source) -> Result<Arc<Program>> {
        let entry = self.entry(source);
        let built = entry.get_or_try_init(|| match exit::with_our_handler_first(|| self.build(source)) {
            Err(error) if error.kind != Kind::Unsupported => Err(error),
            settled => Ok(settled.map(Arc::new)),
        });
        built?.clone()
    }

    fn build(&self, source: &Source) -> Result<Program> {
        let device = &self.device;
        if device.is_pocl() { pocl::ready_to_compile() } else { rlimits::check_call(0) }?;
        let text = source.texts.join("\n");
        let compiler = device.compiler();
        let (options, file) = (compiler.options(source), compiler.file(source));
        let options = CString::new(options).map_err(|_| Reason::NulInBuildOptions)?;
        let finish = |raw: RawProgram| raw.build(device.id, &options).map(|()| raw);
        let prepare = |binary: Option<&[u8]>| device.is_pocl().then(|| pocl::repair_folder(binary));
        let cached = process::cache::read(&file).and_then(|binary| {
            prepare(Some(&binary));
            self.context.program_from_binary(device.id, &binary).and_then(finish).ok()
        });
        let unsaved = AtomicBool::new(cached.is_none());
        let raw = match cached {
            Some(raw) => raw,
            None => {
                compiler.check_not_given_up(source)?;
                rlimits::check_build()?;
                let (name, device) = (source.name, &device.name);
                announce(format_args!("compiling the {name} program for {device}, which can take seconds"));
                prepare(None);
                finish(self.context.program_from_source(&text)?)?
            }
        };
        Ok(Program {
            idle: Mutex::default(),
            raw,
            file,
            unsaved,
            linked: device.is_pocl().then(Mutex::default),
        })
    }
}

impl Kernel {
    fn raw(&mut self) -> &mut RawKernel {
        self.raw.as_mut().expect("taken only on drop")
    }

    pub fn set(&mut self, index: u32, argument: Argument<'_>) -> Result<()> {
        self.raw().set(index, argument)
    }

    /// The most work-items that this kernel takes in a group, which can be fewer than the device's limit.
    pub fn largest_group(&mut self, device: &Device) -> Result<usize> {
        self.raw().largest_group(device.id)
    }

    /// Enqueues `items` work-items in groups of `group`, which divides it.
    pub fn launch(mut self, queue: &Queue, items: [usize; 2], group: [usize; 2]) -> Result<Event> {
        let program = self.program.clone();
        let variant = (self.name, group, items.iter().all(|&items| items < usize::from(u16::MAX)));
        let Some(linked) = program.linked.as_ref().filter(|linked| !lock(linked).contains(&variant)) else {
            return queue.launch(self.raw(), items, group);
        };
        let name = self.name.to_string_lossy();
        announce(format_args!("compiling the {name} kernel, unless PoCL has it in its cache"));
        let event = pocl::linking(|| {
            let event = queue.launch(self.raw(), items, group)?;
            // The linker must have ended before the host gets SIGCHLD back, also if this fails.
            event.wait().inspect_err(|_| drop(queue.finish())).map(|()| event)
        })?;
        lock(linked).insert(variant);
        Ok(event)
    }
}

impl Drop for Kernel {
    fn drop(&mut self) {
        lock(&self.program.idle).extend(self.raw.take().map(|raw| (self.name, raw)));
    }
}
