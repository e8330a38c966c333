//! Every operation's kernels on images that are already on the device, and the executor's own overhead.
//! A call that does not run on the device is an error here: the executor has no fallback.

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use driver::DeviceKind;
use executor::{Executor, HostPixels, InProcess, Pixels, Resident, UNWATCHED};
use host::SampleCall;
use host::bindings::OPERATIONS;
use host::bindings::convolution::blur::BLUR;
use plans::Options;
use plans::image::{Format, Sample, Shape};
use std::time::Duration;

/// Plans the call, and runs it with `source` for each of its inputs.
fn run(executor: &InProcess, sample: &SampleCall, source: &Pixels, target: &Pixels) {
    let sequence = sample.work(*source.shape()).unwrap().finish().unwrap();
    let images = (vec![source.clone(); sequence.inputs().len()], target.clone());
    executor.run(&sequence, images, Options::default(), UNWATCHED).unwrap();
}

/// An image of seeded, blurred noise on the device.
fn upload(executor: &InProcess, shape: Shape) -> Pixels {
    let mut random = fastrand::Rng::with_seed(1);
    // Read as 8-bit samples, these are noise too.
    let mut samples: Vec<f32> = (0..shape.samples()).map(|_| f32::from(random.u16(..))).collect();
    // SAFETY: the samples are enough for this shape, and outlive the run below.
    let host = unsafe { HostPixels::new(samples.as_mut_ptr().cast(), shape.row_bytes() as isize, shape) };
    let resident = Pixels::Device(Resident::new(&executor.0, shape).unwrap());
    run(executor, &BLUR.samples[0], &Pixels::Host(host), &resident);
    resident
}

fn operations(criterion: &mut Criterion) {
    let executor = InProcess::start().expect("a GPU, or an OpenCL device that MAGICK_ACCEL_DEVICE names");
    println!("on {}", executor.0.device.name);
    let gpu = executor.0.device.kind == DeviceKind::Gpu;
    let (width, height, channels) = if gpu { (4000, 3000, 4) } else { (2048, 1536, 3) };
    // Each sample runs on the first of these that it takes.
    let formats = [Format::new(Sample::F32, 65535, channels, gpu), Format::new(Sample::U8, 255, 1, false)];
    let every: Vec<_> = OPERATIONS.iter().flat_map(|operation| operation.samples).collect();
    for (group, size, samples) in
        [("resident", (width, height), every), ("overhead", (8, 8), vec![&BLUR.samples[0]])]
    {
        let sources = formats.map(|format| upload(&executor, Shape::new(size.0, size.1, format).unwrap()));
        let mut group = criterion.benchmark_group(group);
        group.throughput(Throughput::Elements((size.0 * size.1) as u64));
        for sample in samples {
            let planned =
                |source: &Pixels| Some((source.clone(), sample.work(*source.shape()).ok()?.output()));
            let (source, made) = sources.iter().find_map(planned).expect("a format that the sample takes");
            let target = Pixels::Device(Resident::new(&executor.0, made).unwrap());
            group.bench_function(sample.name, |bencher| {
                bencher.iter(|| run(&executor, sample, &source, &target))
            });
        }
    }
}

fn brief() -> Criterion {
    let (warming, measuring) = (Duration::from_millis(100), Duration::from_millis(400));
    Criterion::default().sample_size(10).nresamples(2000).warm_up_time(warming).measurement_time(measuring)
}

criterion_group!(name = benches; config = brief(); targets = operations);
criterion_main!(benches);
