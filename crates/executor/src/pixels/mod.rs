//! Where a plan's inputs and its output live.

mod copy;
mod gathered;
mod host_buffer;
mod host_pixels;
mod stream;

pub use gathered::Gathered;
pub use host_buffer::HostBuffer;
pub use host_pixels::{HostPixels, Track};

use base::error::{Reason, Result};
use driver::{Context, Pooled, env};
use plans::image::Shape;
use process::{lifecycle, watchdog};
use std::sync::Arc;

#[derive(Clone)]
pub enum Pixels {
    Host(HostPixels),
    Device(Resident),
}

impl Pixels {
    pub fn shape(&self) -> &Shape {
        match self {
            Self::Host(pixels) => pixels.shape(),
            Self::Device(image) => &image.shape,
        }
    }
}

/// A whole image on the device, with packed rows. Clones share the pixels.
#[derive(Clone)]
pub struct Resident {
    shape: Shape,
    buffer: Arc<Held>,
}

/// A device buffer that any thread may drop. Only a driver thread may release a buffer. Usually the pool takes it
/// back instead, and then no driver thread is needed.
struct Held(Option<Arc<Pooled>>);

impl Resident {
    /// Makes an image with any contents.
    pub fn new(context: &Context, shape: Shape) -> Result<Self> {
        shape.validate()?;
        if shape.bytes() > context.device.largest_buffer {
            return Err(Reason::ImageOverLargestBuffer.into());
        }
        let pool = context.pool.clone();
        let buffer = match pool.idle_buffer(shape.bytes()) {
            Some(buffer) => buffer,
            None => watchdog::call(move || pool.buffer(shape.bytes()))
                .inspect_err(|error| env::report(Some(error)))?,
        };
        Ok(Self { shape, buffer: Arc::new(Held(Some(Arc::new(buffer)))) })
    }

    pub fn shape(&self) -> &Shape {
        &self.shape
    }

    pub fn is_on(&self, context: &Context) -> bool {
        self.buffer().is_from(&context.pool)
    }

    pub fn buffer(&self) -> &Arc<Pooled> {
        self.buffer.0.as_ref().expect("taken only on drop")
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        // An abandoned call keeps its reference for ever.
        let Some(buffer) = self.0.take().and_then(Arc::into_inner) else { return };
        if lifecycle::is_forked() {
            // The pool's lock may have been held by a thread that this process does not have.
            return std::mem::forget(buffer);
        }
        // A context that is no longer in use may be released with its last buffer.
        let in_use = env::started().is_some_and(|context| buffer.is_from(&context.pool));
        if let Some(buffer) = if in_use { buffer.put_back() } else { Some(buffer) } {
            let _ = watchdog::call(move || {
                drop(buffer);
                Ok(())
            });
        }
    }
}
