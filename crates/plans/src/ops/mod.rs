//! The plan types, by family. A new one gets a file in the folder of its family, and a line in the list below.
//!
//! A family uses only those before it in this order: [`convolution`], [`moving`], [`morphology`], [`resample`],
//! [`colour`], [`composite`], [`animation`], [`tone`], [`noise`] and [`drawing`].
//! [`catalogue`] lists the programs of them all.

pub mod animation;
pub mod catalogue;
pub mod colour;
pub mod composite;
pub mod convolution;
pub mod drawing;
pub mod morphology;
pub mod moving;
pub mod noise;
pub mod resample;
pub mod tone;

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
    Colorspace(colour::Conversion),
    Composite(composite::Composite),
    Contrast(PerPixel<colour::contrast::Contrast>),
    Convolution(convolution::Convolution),
    Despeckle(noise::despeckle::Despeckle),
    Difference(morphology::Difference),
    Distort(resample::distort::Distort),
    Duplicate(moving::copy::Duplicate),
    Enhance(noise::enhance::Enhance),
    Extremes(morphology::Extremes),
    Function(PerPixel<tone::function::Function>),
    Grayscale(PerPixel<colour::grayscale::Grayscale>),
    Guided(noise::guided::Guided),
    Hald(colour::Hald),
    Levels(tone::histogram::Levels),
    LocalContrast(convolution::local_contrast::LocalContrast),
    LocalThreshold(morphology::LocalThreshold),
    Lookup(PerPixel<tone::lookup::Lookup>),
    Mapping(tone::Mapping),
    Mixing(colour::Mixing),
    Modulate(PerPixel<colour::modulate::Modulate>),
    Moments(morphology::Moments),
    Noise(PerPixel<noise::add::Noise>),
    Ranks(morphology::Ranks),
    Rechannel(moving::Rechannel),
    Rectangle(convolution::rectangle::Rectangle),
    Reformat(moving::reformat::Reformat),
    Reframe(moving::Reframe),
    Remap(moving::Remap),
    Resize(resample::resize::Resize),
    RotationalBlur(convolution::rotational_blur::RotationalBlur),
    Scale(resample::scale::Scale),
    Silhouette(moving::Silhouette),
    Tone(tone::Tone),
    UnsharpMask(convolution::unsharp::UnsharpMask),
    Wavelet(noise::wavelet::Wavelet),
}
