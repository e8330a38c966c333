//! The server's copies of a call's images.

use base::error::Result;
use base::settings::Schedule;
use driver::Context;
use executor::{HostBuffer, Pixels, Resident};
use plans::image::Shape;
use plans::{Options, Sequence};
use process::rlimits;

pub(crate) enum Image {
    /// Pixels go straight from the ring to the device.
    Device(Resident),
    /// This is for kernels that work in ordinary memory, and for images that the device takes in bands.
    Memory(HostBuffer),
}

/// A sequence's inputs, and then its output, with any contents.
pub(crate) struct Images {
    pub shapes: Vec<Shape>,
    pub images: Vec<Image>,
}

impl Images {
    pub fn new(context: &Context, sequence: &Sequence, options: &Options) -> Result<Self> {
        let (device, shapes) = (&context.device, [sequence.inputs(), vec![sequence.output()]].concat());
        let is_resident = executor::schedule_on(device, options) == Schedule::Gpu
            && options.memory.is_none()
            && shapes.iter().all(|shape| shape.bytes() <= device.largest_buffer);
        if !is_resident || device.shares_memory {
            rlimits::check_run(shapes.iter().map(Shape::bytes).sum())?;
        }
        let image = |&shape| match is_resident {
            true => Resident::new(context, shape).map(Image::Device),
            false => HostBuffer::new(shape, None).map(Image::Memory),
        };
        Ok(Self { images: shapes.iter().map(image).collect::<Result<_>>()?, shapes })
    }

    /// # Safety
    /// As for [`HostBuffer::pixels`].
    pub unsafe fn pixels(&self) -> executor::Images {
        let pixels = |image: &Image| match image {
            Image::Device(image) => Pixels::Device(image.clone()),
            // SAFETY: as the caller promises.
            Image::Memory(buffer) => Pixels::Host(unsafe { buffer.pixels() }),
        };
        let (output, inputs) = self.images.split_last().expect("there is an output");
        (inputs.iter().map(pixels).collect(), pixels(output))
    }
}
