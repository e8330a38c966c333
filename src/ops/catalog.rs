//! A typical instance of every operation. Together they use each program that ordinary calls do.

use super::composite::{Composite, Operator, Parameters};
use super::contrast::Contrast;
use super::convolve::{Convolution, Matrix, Pass};
use super::despeckle::Despeckle;
use super::function::{Function, Kind};
use super::grayscale::{Grayscale, Intensity};
use super::histogram::{Levels, Tally};
use super::local_contrast::LocalContrast;
use super::modulate::{Model, Modulate};
use super::motion_blur::MotionBlur;
use super::noise::{Distribution, Noise};
use super::resize::{Filter, Resize, Tuning};
use super::rotational_blur::RotationalBlur;
use super::unsharp::UnsharpMask;
use super::wavelet::Wavelet;
use crate::engine::Operation;
use crate::error::Result;
use crate::image::{Border, Shape};
use std::sync::Arc;

type Planned = Result<Arc<dyn Operation>>;

pub struct Entry {
    /// No two entries have the same.
    pub name: &'static str,
    /// Its name in the log.
    pub operation: &'static str,
    /// The same work as options of `convert` on one image, with no spaces inside a word.
    pub options: &'static str,
    /// How many images it reads. All have the planned shape.
    pub inputs: usize,
    plan: fn(Shape) -> Planned,
}

impl Entry {
    const fn new(operation: &'static str, options: &'static str, plan: fn(Shape) -> Planned) -> Self {
        Self { name: operation, operation, options, inputs: 1, plan }
    }

    const fn named(self, name: &'static str) -> Self {
        Self { name, ..self }
    }

    pub fn plan(&self, shape: Shape) -> Planned {
        (self.plan)(shape)
    }
}

pub const CATALOG: &[Entry] = &[
    Entry::new("blur", "-blur 0x2", |shape| blur(shape, 2.0)),
    Entry::new("blur", "-blur 0x10", |shape| blur(shape, 10.0)).named("blur-wide"),
    Entry::new("gaussian-blur", "-gaussian-blur 0x2", |shape| {
        shared(Convolution::gaussian(shape, Border::EDGE, &Matrix::gaussian(0.0, 2.0, &shape.format)?, 0.0)?)
    }),
    Entry::new("sharpen", "-sharpen 0x1", |shape| {
        convolve(shape, &[Matrix::sharpen(0.0, 1.0, &shape.format)?])
    }),
    Entry::new("convolve", "-define convolve:scale=! -morphology Convolve Rectangle:7x5", |shape| {
        convolve(shape, &[Matrix::centred(7, 5, |_, _| 1.0 / 35.0)?])
    }),
    Entry::new("unsharp", "-unsharp 0x1+1+0.05", |shape| {
        shared(UnsharpMask::new(shape, Border::EDGE, 0.0, 1.0, 1.0, 0.05)?)
    }),
    Entry::new("resize", "-filter Lanczos -resize 25%", |shape| resize(shape, 0.25)),
    Entry::new("resize", "-filter Lanczos -resize 150%", |shape| resize(shape, 1.5)).named("resize-up"),
    Entry::new("motion-blur", "-motion-blur 0x5+30", |shape| {
        shared(MotionBlur::new(shape, Border::EDGE, 0.0, 5.0, 30.0)?)
    }),
    Entry::new("rotational-blur", "-rotational-blur 5", |shape| {
        shared(RotationalBlur::new(shape, Border::EDGE, 5.0)?)
    }),
    Entry::new("local-contrast", "-local-contrast 10x12.5", |shape| {
        shared(LocalContrast::new(shape, Border::EDGE, 10.0, 12.5)?)
    }),
    Entry::new("despeckle", "-despeckle", |shape| shared(Despeckle::new(shape)?)),
    Entry::new("wavelet-denoise", "-wavelet-denoise 5%", |shape| {
        shared(Wavelet::new(shape, 0.05 * f64::from(shape.format.range), 0.0)?)
    }),
    Entry::new("noise", "+noise Gaussian", |shape| {
        shared(Noise::new(shape, Distribution::Gaussian, 1.0, 1)?)
    }),
    Entry::new("contrast", "-contrast", |shape| shared(Contrast::new(shape, true))),
    Entry::new("contrast-stretch", "-normalize", |shape| {
        let [black, white] = Levels::normal_points(&shape);
        shared(Levels::stretch(shape, Tally::usual(&shape), black, white)?)
    }),
    Entry::new("equalize", "-equalize", |shape| shared(Levels::equalize(shape, Tally::usual(&shape))?)),
    Entry::new("function", "-function Polynomial 4,-4,1", |shape| {
        shared(Function::new(shape, Kind::Polynomial, &[4.0, -4.0, 1.0])?)
    }),
    Entry::new("grayscale", "-grayscale Rec709Luma", |shape| {
        shared(Grayscale::new(shape, Intensity::default(), 1)?)
    }),
    Entry::new("modulate", "-modulate 110,130,90", |shape| {
        shared(Modulate::new(shape, Model::Hsl, 110.0, 130.0, 90.0)?)
    }),
    Entry {
        inputs: 2,
        ..Entry::new("composite", "( +clone ) -compose Multiply -composite", |shape| {
            shared(Composite::new(shape, shape, Parameters::new(Operator::Multiply))?)
        })
    },
];

fn shared(operation: impl Operation) -> Planned {
    Ok(Arc::new(operation))
}

fn convolve(shape: Shape, matrices: &[Matrix]) -> Planned {
    shared(Convolution::new(shape, Border::EDGE, matrices.iter().map(Pass::from).collect())?)
}

fn blur(shape: Shape, sigma: f64) -> Planned {
    convolve(shape, &Matrix::blur(0.0, sigma, &shape.format)?)
}

fn resize(shape: Shape, factor: f64) -> Planned {
    let [width, height] =
        [shape.width, shape.height].map(|side| (side as f64 * factor).round().max(1.0) as usize);
    shared(Resize::new(shape, width, height, Some(Filter::Lanczos), &Tuning::default())?)
}
