//! Every operation's kernels on images that are already on the device, and the engine's own overhead.
//! A call that does not run on the device is an error here: the engine has no fallback.

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use magick_accel::engine::{self, HostPixels, Options, Pixels, Resident};
use magick_accel::image::{Format, Sample, Shape};
use magick_accel::opencl::{Context, DeviceKind, env};
use magick_accel::ops::catalog::CATALOG;
use std::sync::Arc;
use std::time::Duration;

/// An image of seeded noise on the device.
fn upload(context: &Arc<Context>, shape: Shape) -> Pixels {
    let mut random = fastrand::Rng::with_seed(1);
    let mut samples: Vec<f32> = (0..shape.samples()).map(|_| f32::from(random.u16(..))).collect();
    // SAFETY: the samples have this shape, and outlive the run below.
    let host = unsafe { HostPixels::new(samples.as_mut_ptr().cast(), shape.row_bytes() as isize, shape) };
    let resident = Pixels::Device(Resident::new(context, shape).unwrap());
    let blur = CATALOG[0].plan(shape).unwrap();
    engine::run(context, blur, vec![Pixels::Host(host)], resident.clone(), Options::default()).unwrap();
    resident
}

fn operations(criterion: &mut Criterion) {
    let context = env::context().expect("an OpenCL device");
    println!("on {}", context.device.name);
    let gpu = context.device.kind == DeviceKind::Gpu;
    let (width, height, channels) = if gpu { (4000, 3000, 4) } else { (2048, 1536, 3) };
    let format = Format::new(Sample::F32, 65535, channels, gpu);
    for (group, size, entries) in
        [("resident", (width, height), CATALOG), ("overhead", (8, 8), &CATALOG[..1])]
    {
        let shape = Shape::new(size.0, size.1, format).unwrap();
        let source = upload(&context, shape);
        let mut group = criterion.benchmark_group(group);
        group.throughput(Throughput::Elements(shape.pixels() as u64));
        for entry in entries {
            let target =
                Pixels::Device(Resident::new(&context, entry.plan(shape).unwrap().output()).unwrap());
            group.bench_function(entry.name, |bencher| {
                bencher.iter(|| {
                    let (operation, inputs) =
                        (entry.plan(shape).unwrap(), vec![source.clone(); entry.inputs]);
                    engine::run(&context, operation, inputs, target.clone(), Options::default()).unwrap()
                });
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
