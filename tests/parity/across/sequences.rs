//! Several plans in one run, against the same plans one at a time.

use crate::direct;
use crate::support::schedules::everywhere;
use base::error::Kind;
use base::release::Quirks;
use base::settings::Schedule;
use executor::{HostPixels, Pixels, UNWATCHED};
use plans::findings::Findings;
use plans::image::{Format, Sample, Shape};
use plans::ops::composite::{Composite, Operator, Parameters};
use plans::ops::resample::resize::Resize;
use plans::ops::tone::histogram::{Levels, Tally};
use plans::{Options, Report, Work};

fn shape(width: usize, height: usize) -> Shape {
    Shape::new(width, height, Format::new(Sample::U16, 65535, 3, false)).unwrap()
}

fn noise(shape: Shape, seed: u64) -> Vec<u16> {
    let mut random = fastrand::Rng::with_seed(seed);
    (0..shape.samples()).map(|_| random.u16(..)).collect()
}

fn points(report: &Report) -> Vec<Vec<[usize; 2]>> {
    let of = |findings: &Findings| match findings {
        Findings::Levels(found) => found.channels.iter().map(|channel| channel.points).collect(),
        Findings::Events(_) => panic!("these plans count no events"),
    };
    report.findings.iter().map(of).collect()
}

/// Resizes, equalizes and then composites with a second image, in one sequence and in three.
fn resize_equalize_and_composite() -> Report {
    let (large, small, quirks) = (shape(150, 400), shape(90, 310), Quirks::for_pixel_api());
    let resize = || Resize::to_size(large, small.width, small.height, None).unwrap();
    let equalize = || Levels::equalize(small, Tally::usual(&small), quirks).unwrap();
    let composite = || Composite::new(small, small, Parameters::new(Operator::Multiply), quirks).unwrap();
    let (photo, layer) = (noise(large, 1), noise(small, 2));

    let (equalized, alone) = direct::report(equalize(), &[&direct::run(resize(), &photo)]);
    let expected = direct::report(composite(), &[&equalized, &layer]).0;
    let work = Work::from(resize()).then(equalize()).then(composite());
    let (result, report) = direct::report(work, &[&photo, &layer]);
    assert!(result == expected && result != equalized);
    assert_eq!(points(&report), points(&alone));
    assert_eq!(points(&report).len(), 1);
    report
}

#[test]
fn what_lies_between_plans_stays_on_the_device() {
    everywhere(None, &[], || assert_eq!(resize_equalize_and_composite().spilled, 0));
}

#[test]
fn what_does_not_fit_the_device_goes_through_memory() {
    everywhere(None, &[("MAGICK_ACCEL_MEMORY", "200k")], || {
        let report = resize_equalize_and_composite();
        assert!(report.bands > 1);
        // The CPU schedule works in ordinary memory anyway.
        assert_eq!(report.spilled, if report.schedule == Some(Schedule::Gpu) { 2 } else { 0 });
    });
}

#[test]
fn images_other_than_the_planned_ones_are_refused() {
    everywhere(Some("gpu"), &[], || {
        let (planned, executor) = (shape(40, 30), direct::executor());
        let sequence = Work::from(Resize::to_size(planned, 20, 15, None).unwrap()).finish().unwrap();
        let outcome = |inputs: &[Shape], output: Shape| {
            let mut memory: Vec<_> =
                inputs.iter().chain([&output]).map(|&shape| (shape, noise(shape, 3))).collect();
            let lend = |(shape, samples): &mut (Shape, Vec<u16>)| {
                // SAFETY: the samples have this shape, and outlive the run.
                Pixels::Host(unsafe {
                    HostPixels::new(samples.as_mut_ptr().cast(), shape.row_bytes() as _, *shape)
                })
            };
            let mut inputs: Vec<_> = memory.iter_mut().map(lend).collect();
            let output = inputs.pop().unwrap();
            let outcome = executor.run(&sequence, (inputs, output), Options::default(), UNWATCHED);
            outcome.map(|report| eprintln!("the plan ran {report}")).map_err(|error| error.kind)
        };
        let gray = Shape { format: Format::new(Sample::U16, 65535, 1, false), ..planned };
        assert_eq!(outcome(&[planned], shape(20, 15)), Ok(()));
        for inputs in [&[][..], &[planned, planned], &[shape(40, 29)], &[shape(39, 30)], &[gray]] {
            assert_eq!(outcome(inputs, shape(20, 15)), Err(Kind::Invalid), "{inputs:?}");
        }
        assert_eq!(outcome(&[planned], shape(20, 14)), Err(Kind::Invalid));
    });
}

#[test]
fn a_plan_must_take_what_the_one_before_it_makes() {
    let halve = || Resize::to_size(shape(40, 30), 20, 15, None).unwrap();
    assert_eq!(Work::from(halve()).then(halve()).finish().unwrap_err().kind, Kind::Invalid);
}
