//! Copies, threads, `fork` and the choice of device.

use crate::images::{Buffer, Image, PLACES, Place, Samples, defaults, message, ok};
use crate::support::drivers::driver;
use crate::support::schedules::{everywhere, on_opencl, with_settings};
use crate::sweeps;
use fastrand::Rng;
use magick_accel::pixels::*;
use std::ptr::null;

fn gray(seed: u64) -> Samples {
    Samples::random(&mut Rng::with_seed(seed), 64, 48, MACCEL_U8 | MACCEL_GRAY)
}

fn smooth(from: &Image, to: &Image) -> maccel_status {
    unsafe { maccel_convolve_rectangle(from.0, to.0, [1; 9].as_ptr(), 3, 3, 0, null()) }
}

#[test]
fn copies_keep_every_sample_in_any_number_of_bands() {
    let logs = everywhere(Some("gpu"), &[("MAGICK_ACCEL_MEMORY", "4k")], || {
        let mut random = Rng::with_seed(1);
        for sample in [MACCEL_U8, MACCEL_U16, MACCEL_S16, MACCEL_F32] {
            for (from, to) in PLACES.into_iter().flat_map(|from| PLACES.map(|to| (from, to))) {
                let format = sample | random.u32(1..=5);
                let [source, before] = [(); 2].map(|()| Samples::random(&mut random, 37, 29, format));
                let (from, to) = (Buffer::new(&source, from), Buffer::new(&before, to));
                ok(unsafe { maccel_copy(from.image.0, to.image.0) });
                assert_eq!(to.read(), source);
            }
        }
    });
    assert!(logs.iter().all(|log| log.contains("bands: 3,")));
}

#[test]
fn threads_share_a_source_and_keep_their_own_messages() {
    let (shared, expected) = (Buffer::new(&gray(1), Place::Device), Buffer::new(&gray(2), Place::Packed));
    ok(smooth(&shared.image, &expected.image));
    let expected = expected.read();
    assert_eq!(unsafe { maccel_copy(null(), shared.image.0) }, MACCEL_INVALID_ARGUMENT);
    std::thread::scope(|scope| {
        for place in PLACES.repeat(2) {
            let (shared, expected) = (&shared.image, &expected);
            scope.spawn(move || {
                assert_eq!(message(), "");
                for seed in 0..10 {
                    let own = Buffer::new(&gray(seed), place);
                    ok(smooth(shared, &own.image));
                    assert_eq!(&own.read(), expected);
                }
            });
        }
    });
    assert_eq!(message(), "source is NULL");
}

#[test]
fn a_forked_child_loses_only_the_images_on_its_parents_opencl_device() {
    on_opencl(&[], || {
        let [resident, wrapped] = [Place::Device, Place::Packed].map(|place| Buffer::new(&gray(1), place));
        // Too large for the pool of a CPU device, so that freeing it would need a driver thread.
        let large = Image::on_device(8192, 4096, MACCEL_U8 | MACCEL_GRAY);
        let (mut pixels, mut upload) = (vec![0u8; 8192 * 4096], Image(std::ptr::null_mut()));
        ok(unsafe {
            maccel_image_wrap(
                pixels.as_mut_ptr().cast(),
                8192,
                4096,
                8192,
                MACCEL_U8 | MACCEL_GRAY,
                &mut upload.0,
            )
        });
        ok(unsafe { maccel_copy(upload.0, large.0) });
        let child = unsafe { libc::fork() };
        if child == 0 {
            // The library's own patience is longer than this.
            unsafe { libc::alarm(10) };
            let right = smooth(&resident.image, &wrapped.image) == MACCEL_NO_DEVICE
                && message().contains("forked")
                && wrapped.read() == gray(1)
                && smooth(&wrapped.image, &resident.image) == MACCEL_OK
                && resident.read() != gray(1);
            drop((resident, wrapped, large));
            unsafe { libc::_exit((!right).into()) };
        }
        let mut status = -1;
        assert_eq!((unsafe { libc::waitpid(child, &mut status, 0) }, status), (child, 0));
        assert_eq!(resident.read(), gray(1));
    });
}

#[test]
fn calls_run_on_the_chosen_device() {
    // PoCL then offers two devices.
    let log = with_settings(&[("POCL_DEVICES", "basic pthread")], || {
        let (mut count, mut current) = (0, usize::MAX);
        ok(unsafe { maccel_device_count(&mut count) });
        ok(unsafe { maccel_device_current(&mut current) });
        assert_eq!((count, current), (3, 2));
        assert_eq!(
            (maccel_device_choose(count), message()),
            (MACCEL_INVALID_ARGUMENT, "index names no device".into())
        );
        for index in (0..count).chain([0, 0]) {
            ok(unsafe { maccel_device_current(&mut current) });
            let [old, wrapped] = [Place::Device, Place::Packed].map(|place| Buffer::new(&gray(1), place));
            ok(maccel_device_choose(index));
            let status = unsafe { maccel_copy(old.image.0, wrapped.image.0) };
            // The built-in device is the last. Its images are in ordinary memory, which every device can read.
            assert_eq!(
                status,
                if [index, count - 1].contains(&current) { MACCEL_OK } else { MACCEL_INVALID_ARGUMENT }
            );
            ok(unsafe { maccel_device_current(&mut current) });
            assert_eq!(current, index);

            let mut info =
                maccel_device_info { size: size_of::<maccel_device_info>(), ..unsafe { std::mem::zeroed() } };
            ok(unsafe { maccel_device_describe(index, &mut info) });
            eprintln!("expect {}", unsafe { std::ffi::CStr::from_ptr(info.name.as_ptr()) }.to_str().unwrap());
            ok(unsafe { maccel_copy(wrapped.image.0, old.image.0) });
            assert_eq!(old.read(), gray(1));
        }
    });
    for part in log.iter().flat_map(|log| log.split("expect ").skip(1)) {
        let (name, next) = part.split_once('\n').unwrap();
        let name = if name == "builtin" { "the built-in device" } else { name };
        assert!(next.starts_with(&format!("magick-accel: copy ran on {name} (")), "{part}");
    }
}

#[test]
#[ignore = "slow: it tests a driver"]
fn what_needs_doubles_goes_to_the_builtin_device_if_the_chosen_one_has_none() {
    let library = driver("no_doubles");
    let log = on_opencl(&[("OPENCL_DYLIB_PATH", library.to_str().unwrap())], || {
        let [exact, fast] = [MACCEL_PRECISION_EXACT, MACCEL_PRECISION_FAST]
            .map(|precision| maccel_options { precision, ..defaults() });
        let buffers = [Place::Packed, Place::Device].map(|place| Buffer::new(&gray(1), place));
        for image in buffers.each_ref().map(|buffer| buffer.image.0) {
            ok(unsafe { maccel_blur(image, image, 0.0, 1.0, &exact) });
            ok(unsafe { maccel_blur(image, image, 0.0, 1.0, &fast) });
            ok(unsafe { maccel_convolve_rectangle(image, image, [1; 9].as_ptr(), 3, 3, 0, &exact) });
            ok(unsafe { maccel_blur(image, image, 0.0, 1.0, &defaults()) });
            ok(unsafe { maccel_orient(image, image, MACCEL_ORIENTATION_TOP_RIGHT, &exact) });
        }
        assert!(buffers[0].read() == buffers[1].read() && buffers[0].read() != gray(1));
        sweeps::geometry(12, 9);
        sweeps::conversions(5, 9);
    });
    if let Some(log) = log {
        let builtin: Vec<_> = log.lines().filter(|line| line.contains(" ran on the built-in")).collect();
        assert!(builtin.len() == 4 && builtin.iter().all(|line| line.contains(": blur ran")), "{log}");
    }
}
