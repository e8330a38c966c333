//! JPEG files of every sort, made by the system's libjpeg. ImageMagick cannot write them all.

use fastrand::Rng;
use jpeg::libjpeg::{Compressor, Settings};
use jpeg::{Colours, Component, Frame, Libjpeg};
use std::ptr::NonNull;
use std::sync::LazyLock;
use xxhash_rust::xxh3::xxh3_64;

static LIBRARY: LazyLock<Libjpeg> = LazyLock::new(|| {
    // SAFETY: the library is libjpeg, and is never closed.
    unsafe {
        let open = |name: &std::ffi::CStr| NonNull::new(libc::dlopen(name.as_ptr(), libc::RTLD_NOW));
        let handle = open(c"libjpeg.so.62").or_else(|| open(c"libjpeg.so.8")).expect("libjpeg is missing");
        Libjpeg::new(&|name| NonNull::new(libc::dlsym(handle.as_ptr(), name.as_ptr()))).unwrap()
    }
});

#[derive(Clone, Copy)]
pub struct Jpeg {
    pub size: (usize, usize),
    pub colours: Colours,
    /// Of the first component. The others have one block each.
    pub sampling: (usize, usize),
    pub coarsest_step: u16,
    pub is_progressive: bool,
    pub is_optimal: bool,
    pub restart_interval: usize,
}

impl Jpeg {
    pub const PHOTO: Self = Self {
        size: (331, 277),
        colours: Colours::YCbCr,
        sampling: (2, 2),
        coarsest_step: 8,
        is_progressive: false,
        is_optimal: false,
        restart_interval: 0,
    };

    pub fn random(rng: &mut Rng) -> Self {
        use Colours::{Cmyk, Gray, Rgb, YCbCr, Ycck};
        Self {
            size: [(); 2]
                .map(|()| if rng.u8(..5) == 0 { rng.usize(1..18) } else { rng.usize(18..200) })
                .into(),
            colours: rng.choice([Gray, YCbCr, YCbCr, YCbCr, Rgb, Cmyk, Ycck]).unwrap(),
            sampling: rng.choice([(1, 1), (2, 1), (1, 2), (2, 2), (2, 2), (4, 1), (3, 2), (1, 4)]).unwrap(),
            coarsest_step: rng.choice([1, 8, 60, 400]).unwrap(),
            is_progressive: rng.u8(..5) == 0,
            is_optimal: rng.bool(),
            restart_interval: rng.choice([0, 0, 0, 1, 7, 100]).unwrap(),
        }
    }

    /// The picture is a patchwork of ramps, with more or less grain.
    pub fn bytes(&self) -> Vec<u8> {
        let Self { size: (width, height), colours, is_progressive, is_optimal, restart_interval, .. } = *self;
        let component = |i: usize| Component {
            id: 0,
            sampling: if i == 0 { self.sampling } else { (1, 1) },
            quantizer: i.min(1),
            dc_table: 0,
            ac_table: 0,
        };
        let quantizers =
            [std::array::from_fn(|i| 1 + (self.coarsest_step - 1) * (i / 8 + i % 8) as u16 / 14); 4];
        let frame = Frame {
            width,
            height,
            colours,
            components: (0..colours.bytes()).map(component).collect(),
            quantizers,
        };
        let settings =
            Settings { frame: &frame, input: colours, dct: 0, is_progressive, is_optimal, restart_interval };
        let paint = |y: usize, row: &mut [u8]| {
            for (i, sample) in row.iter_mut().enumerate() {
                let (x, channel) = (i / colours.bytes(), i % colours.bytes());
                let grain =
                    xxh3_64(bytemuck::bytes_of(&[i, y])) as usize % [1, 6, 40, 256][(x / 37 + y / 29) % 4];
                *sample = (x + y * channel + grain) as u8;
            }
        };
        Compressor::start(&LIBRARY, &settings).unwrap().write_all(&paint).unwrap()
    }
}
