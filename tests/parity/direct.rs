//! Runs plans on plain samples, for what no installed host can show.
//!
//! Use this in a child process, through `with_settings`. While some OpenCL loaders start, they edit the
//! environment that other tests are handing to their hosts.

use bytemuck::Pod;
use executor::Report;
use plans::Work;

/// The result of `work` on its inputs, and how it ran.
pub fn report<T: Pod>(work: impl Into<Work>, inputs: &[&[T]]) -> (Vec<T>, Report) {
    let inputs: Vec<&[u8]> = inputs.iter().map(|samples| bytemuck::cast_slice(samples)).collect();
    let (executor, sequence) = (executor::start().unwrap(), work.into().finish().unwrap());
    let (result, report) = executor::run_on_bytes(&executor, &sequence, &inputs, Default::default()).unwrap();
    (bytemuck::cast_slice(result.bytes()).to_vec(), report)
}

pub fn run<T: Pod>(work: impl Into<Work>, input: &[T]) -> Vec<T> {
    report(work, &[input]).0
}
