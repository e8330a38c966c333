//! The plan types. A new one gets a file here, and a line in the list below.

pub mod catalogue;
pub mod colour;
pub mod composite;
pub mod contrast;
pub mod convolve;
pub mod copy;
pub mod despeckle;
pub mod distort;
pub mod function;
pub mod grayscale;
pub mod guided;
pub mod histogram;
pub mod local_contrast;
pub mod modulate;
pub mod motion_blur;
pub mod moving;
pub mod noise;
pub mod recolour;
pub mod rectangle;
pub mod reformat;
pub mod resize;
pub mod rotational_blur;
mod strips;
pub mod tone;
pub mod unsharp;
pub mod wavelet;
pub mod window;

use crate::kernelless::Local;
use crate::operation::Operation;
use crate::per_pixel::PerPixel;
use serde::{Deserialize, Serialize};

macro_rules! plan_types {
    ($($name:ident($type:ty),)*) => {
        /// A plan of any type. It may not be valid: a [`Plan`](crate::Plan) is.
        #[derive(Clone, Debug, Serialize, Deserialize)]
        pub enum AnyPlan {
            $($name(Box<$type>),)*
            #[serde(skip)]
            Local(Local),
        }

        impl AnyPlan {
            pub(crate) fn operation(&self) -> &(dyn Operation + 'static) {
                match self {
                    $(Self::$name(plan) => &**plan,)*
                    Self::Local(plan) => plan,
                }
            }
        }

        $(impl From<$type> for AnyPlan {
            fn from(plan: $type) -> Self {
                Self::$name(Box::new(plan))
            }
        })*
    };
}

plan_types! {
    Colorspace(recolour::Conversion),
    Composite(composite::Composite),
    Contrast(PerPixel<contrast::Contrast>),
    Convolution(convolve::Convolution),
    Despeckle(despeckle::Despeckle),
    Difference(window::Difference),
    Distort(distort::Distort),
    Duplicate(copy::Duplicate),
    Extremes(window::Extremes),
    Function(PerPixel<function::Function>),
    Grayscale(PerPixel<grayscale::Grayscale>),
    Guided(guided::Guided),
    Hald(recolour::Hald),
    Levels(histogram::Levels),
    LocalContrast(local_contrast::LocalContrast),
    LocalThreshold(window::LocalThreshold),
    Lookup(PerPixel<colour::lookup::Lookup>),
    Mapping(tone::Mapping),
    Mixing(recolour::Mixing),
    Modulate(PerPixel<modulate::Modulate>),
    Moments(window::Moments),
    Noise(PerPixel<noise::Noise>),
    Ranks(window::Ranks),
    Rechannel(moving::Rechannel),
    Rectangle(rectangle::Rectangle),
    Reformat(reformat::Reformat),
    Reframe(moving::Reframe),
    Remap(moving::Remap),
    Resize(resize::Resize),
    RotationalBlur(rotational_blur::RotationalBlur),
    Scale(moving::Scale),
    Silhouette(moving::Silhouette),
    Tone(tone::Tone),
    UnsharpMask(unsharp::UnsharpMask),
    Wavelet(wavelet::Wavelet),
}
