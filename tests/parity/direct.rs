//! Runs plans on plain samples, for what no installed host can show.
//!
//! The settings choose the device. Use this in a child process, through `everywhere`. While some OpenCL loaders start, they edit the
//! environment that other tests are handing to their hosts.

use bytemuck::Pod;
use executor::{Builtin, Executor, InProcess};
use plans::{Report, Work};

/// The OpenCL device that the settings name, or else the built-in one.
pub fn executor() -> Box<dyn Executor> {
    match base::settings::get().device.names_opencl() {
        true => Box::new(InProcess::start().unwrap()),
        false => Box::new(Builtin),
    }
}

/// The result of `work` on its inputs, and how it ran.
pub fn report<T: Pod>(work: impl Into<Work>, inputs: &[&[T]]) -> (Vec<T>, Report) {
    let inputs: Vec<&[u8]> = inputs.iter().map(|samples| bytemuck::cast_slice(samples)).collect();
    let (executor, sequence) = (executor(), work.into().finish().unwrap());
    let (result, report) =
        executor::run_on_bytes(&*executor, &sequence, &inputs, Default::default()).unwrap();
    eprintln!("the plans ran {report}");
    (bytemuck::cast_slice(result.bytes()).to_vec(), report)
}

pub fn run<T: Pod>(work: impl Into<Work>, input: &[T]) -> Vec<T> {
    report(work, &[input]).0
}
