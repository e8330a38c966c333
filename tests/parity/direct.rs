//! Runs an operation on plain samples, for what no installed host can show.

use magick_accel::engine::{self, HostPixels, Operation, Options, Pixels};
use magick_accel::image::Shape;
use magick_accel::opencl::env;
use std::sync::Arc;

pub fn run<T: Copy + Default>(operation: impl Operation, shape: Shape, mut input: Vec<T>) -> Vec<T> {
    let made = operation.output();
    let mut output = vec![T::default(); made.samples()];
    let [from, to] = [(&mut input, shape), (&mut output, made)].map(|(samples, shape)| {
        assert_eq!(size_of_val(&samples[..]), shape.bytes());
        // SAFETY: the vector has the shape's samples, and outlives the call.
        Pixels::Host(unsafe {
            HostPixels::new(samples.as_mut_ptr().cast(), shape.row_bytes() as isize, shape)
        })
    });
    engine::run(&env::context().unwrap(), Arc::new(operation), vec![from], to, Options::default()).unwrap();
    output
}
