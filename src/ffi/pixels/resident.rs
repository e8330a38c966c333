//! The device's memory under an image.
//!
//! Only a driver thread may make or release a buffer. The pool usually spares a call that detour.

use crate::engine::Resident;
use crate::error::{Result, lock};
use crate::image::Shape;
use crate::opencl::{Context, env, watchdog};
use std::mem::ManuallyDrop;
use std::ops::Deref;
use std::sync::{Arc, Mutex};

/// A [`Resident`] that any thread may drop.
pub(super) struct Held(ManuallyDrop<Resident>);

/// An image's pixels, once a call has written them. A result replaces them whole.
#[derive(Default)]
pub(super) struct Contents(Mutex<Option<Arc<Held>>>);

impl Held {
    /// An image with any contents.
    pub fn new(context: &Arc<Context>, shape: Shape) -> Result<Self> {
        let resident = match context.idle_buffer(shape.bytes()) {
            Some(buffer) => Resident { shape, buffer: Arc::new(buffer) },
            None => {
                let context = context.clone();
                watchdog::call(move || Resident::new(&context, shape))
                    .inspect_err(|error| env::report(Some(error)))?
            }
        };
        Ok(Self(ManuallyDrop::new(resident)))
    }

    pub fn is_on(&self, context: &Arc<Context>) -> bool {
        Arc::ptr_eq(self.buffer.context(), context)
    }
}

impl Deref for Held {
    type Target = Resident;

    fn deref(&self) -> &Resident {
        &self.0
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        if env::is_forked() {
            return;
        }
        // A context that is no longer in use may be released with its last buffer.
        let in_use = env::started().is_some_and(|context| self.is_on(&context));
        // SAFETY: taken once, as `self` goes.
        let resident = unsafe { ManuallyDrop::take(&mut self.0) };
        // An abandoned call keeps its reference for ever.
        let buffer = Arc::into_inner(resident.buffer);
        if let Some(buffer) = if in_use { buffer.and_then(|buffer| buffer.put_back()) } else { buffer } {
            let _ = watchdog::call(move || {
                drop(buffer);
                Ok(())
            });
        }
    }
}

/// Both take a lock, so a forked child must have been turned away before.
impl Contents {
    pub fn get(&self) -> Option<Arc<Held>> {
        lock(&self.0).clone()
    }

    pub fn replace(&self, result: Held) {
        let before = lock(&self.0).replace(Arc::new(result));
        drop(before);
    }
}
