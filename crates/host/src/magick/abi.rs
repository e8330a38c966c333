//! Offsets and enum values of the hosts, which are the same on x86-64 and aarch64 Linux.
//!
//! The host has no getters for an image's size or its channels, so we read the struct. ImageMagick 7 has one layout of
//! it, and 6 has one for each size of sample.
//!
//! `tests/abi/` finds every `Field::new` and `Code::new` in the sources, and checks it against the
//! headers of each host. So write them with literal numbers, wherever they are needed.

use base::release::{Major, Version};
use plans::image::Sample;
use std::marker::PhantomData;

pub const SIGNATURE: usize = 0xabac_adab;

/// Every supported host's `Image` has at least this size, and an ImageMagick 6's signature lies within it.
pub const LEAST_IMAGE_BYTES: usize = 13_112;

/// Stands for a field or value that one major version does not have.
pub const ABSENT: usize = usize::MAX;

/// What a host says of itself. That decides the layout of its structs and the values of its enums.
#[derive(Clone, Copy, Debug)]
pub struct Build {
    pub version: Version,
    pub sample: Sample,
    /// `QuantumRange`.
    pub range: u32,
    pub openmp: bool,
}

impl Build {
    /// This is for telling the two ABIs apart. For what a release does, ask its `Quirks`.
    pub(crate) fn is7(&self) -> bool {
        self.version.major() == Major::Seven
    }
}

/// A field of `Image`, of type `T`.
#[derive(Clone, Copy)]
pub struct Field<T> {
    im6: [usize; 3],
    im7: usize,
    kind: PhantomData<T>,
}

impl<T> Field<T> {
    /// Takes the C name, ImageMagick 6's offsets for samples of 1, 2 and 4 bytes, and ImageMagick 7's.
    pub const fn new(_name: &str, im6: [usize; 3], im7: usize) -> Self {
        Self { im6, im7, kind: PhantomData }
    }

    pub fn offset(&self, host: &Build) -> usize {
        let offset = match (host.is7(), host.sample) {
            (true, _) => self.im7,
            (false, Sample::U8) => self.im6[0],
            (false, Sample::U16) => self.im6[1],
            (false, Sample::F32) => self.im6[2],
        };
        assert_ne!(offset, ABSENT, "the host has no such field");
        offset
    }

    /// The offset of a field that comes before any sample, so that only the major version counts.
    pub(super) fn early_offset(&self, is7: bool) -> usize {
        assert_eq!(self.im6[0], self.im6[2]);
        if is7 { self.im7 } else { self.im6[0] }
    }
}

/// An enum value or other constant, which may differ between the major versions.
#[derive(Clone, Copy, Debug)]
pub struct Code([usize; 2]);

impl Code {
    /// Takes a C expression, and its values in ImageMagick 6 and 7.
    pub const fn new(_name: &str, im6: usize, im7: usize) -> Self {
        Self([im6, im7])
    }

    /// The host's value. An absent one equals no value that the host uses.
    pub fn on(self, host: &Build) -> u32 {
        self.0[usize::from(host.is7())] as u32
    }

    /// A value that both major versions share.
    pub(crate) fn in_both(self) -> usize {
        assert_eq!(self.0[0], self.0[1]);
        self.0[0]
    }
}

pub const STORAGE_CLASS: Field<u32> = Field::new("storage_class", [0, 0, 0], 0);
pub const DEPTH: Field<usize> = Field::new("depth", [56, 56, 56], 48);
pub const COLORSPACE: Field<u32> = Field::new("colorspace", [4, 4, 4], 4);
pub const COLUMNS: Field<usize> = Field::new("columns", [40, 40, 40], 32);
pub const ROWS: Field<usize> = Field::new("rows", [48, 48, 48], 40);
pub const COLORS: Field<usize> = Field::new("colors", [64, 64, 64], 56);
pub const COLORMAP: Field<*mut u8> = Field::new("colormap", [72, 72, 72], 64);
pub const TYPE: Field<u32> = Field::new("type", [13176, 13184, 13216], 800);
/// Whether the pixels have been changed since they were read.
pub const TAINT: Field<u32> = Field::new("taint", [28, 28, 28], 28);
pub const GAMMA: Field<f64> = Field::new("gamma", [96, 104, 128], 424);
pub const RENDERING_INTENT: Field<u32> = Field::new("rendering_intent", [200, 208, 232], 528);
pub const INTENSITY: Field<u32> = Field::new("intensity", [13216, 13224, 13256], 676);
pub const ORIENTATION: Field<u32> = Field::new("orientation", [24, 24, 24], 24);
pub const INTERPOLATE: Field<u32> = Field::new("interpolate", [13104, 13112, 13136], 760);
pub const FILTER: Field<u32> = Field::new("filter", [392, 400, 424], 672);
/// The two strings that describe a montage's tiles: `montage`, and `directory` after it.
pub const MONTAGE: Field<[usize; 2]> = Field::new("montage", [224, 232, 256], 552);
/// These two are a width, a height, and an offset along each.
pub const PAGE: Field<[isize; 4]> = Field::new("page", [272, 280, 304], 600);
pub const TILE_OFFSET: Field<[isize; 4]> = Field::new("tile_offset", [13128, 13136, 13168], 768);
pub const PROGRESS_MONITOR: Field<usize> = Field::new("progress_monitor", [560, 568, 592], 968);
pub const CLIENT_DATA: Field<usize> = Field::new("client_data", [568, 576, 600], 976);
/// The open file, which a clone may share.
pub const BLOB: Field<usize> = Field::new("blob", [600, 608, 632], 13320);
pub const FILENAME: Field<u8> = Field::new("filename", [608, 616, 640], 1016);
pub const IMAGE_SIGNATURE: Field<usize> = Field::new("signature", [13072, 13080, 13104], 13392);

pub const MATTE: Field<u32> = Field::new("matte", [32, 32, 32], ABSENT);
pub const BIAS: Field<f64> = Field::new("bias", [368, 376, 400], ABSENT);
pub const BLUR: Field<f64> = Field::new("blur", [376, 384, 408], ABSENT);
pub const CLIP_MASK: Field<usize> = Field::new("clip_mask", [416, 424, 448], ABSENT);
pub const MASK: Field<usize> = Field::new("mask", [13120, 13128, 13160], ABSENT);

pub const ALPHA_TRAIT: Field<u32> = Field::new("alpha_trait", [ABSENT, ABSENT, ABSENT], 828);
pub const NUMBER_CHANNELS: Field<usize> = Field::new("number_channels", [ABSENT, ABSENT, ABSENT], 832);
/// The low half, where the mask has 64 bits.
pub const CHANNEL_MASK: Field<u32> = Field::new("channel_mask", [ABSENT, ABSENT, ABSENT], 856);
pub const CHANNEL_MAP: Field<*const ChannelMap> = Field::new("channel_map", [ABSENT, ABSENT, ABSENT], 864);

/// ImageMagick 7's `PixelChannelMap`. Entry `i` names the channel at position `i`, and holds the
/// traits and position of channel `i`.
#[repr(C)]
#[derive(Clone, Copy, PartialEq)]
pub struct ChannelMap {
    pub channel: u32,
    pub traits: u32,
    pub offset: isize,
}

pub const DIRECT_CLASS: Code = Code::new("DirectClass", 1, 1);
pub const PSEUDO_CLASS: Code = Code::new("PseudoClass", 2, 2);

pub const RGB: Code = Code::new("RGBColorspace", 1, 21);
pub const GRAY: Code = Code::new("GRAYColorspace", 2, 3);
pub const CMYK: Code = Code::new("CMYKColorspace", 12, 2);
pub const SRGB: Code = Code::new("sRGBColorspace", 13, 23);
pub const LINEAR_GRAY: Code = Code::new("LinearGRAYColorspace", 35, 33);

pub const GRAYSCALE_TYPE: Code = Code::new("GrayscaleType", 2, 2);
pub const BILEVEL_TYPE: Code = Code::new("BilevelType", 1, 1);
/// The last is gray with alpha, which the two series name otherwise.
pub const GRAY_TYPES: [Code; 3] = [BILEVEL_TYPE, GRAYSCALE_TYPE, Code::new("GrayscaleType + 1", 3, 3)];

pub const ALPHA_CHANNEL: Code = Code::new("AlphaPixelChannel", ABSENT, 4);
pub const INDEX_CHANNEL: Code = Code::new("IndexPixelChannel", ABSENT, 5);

pub const COPY_TRAIT: Code = Code::new("CopyPixelTrait", ABSENT, 1);
pub const BLEND_TRAIT: Code = Code::new("BlendPixelTrait", ABSENT, 4);

pub const OPACITY_CHANNEL: Code = Code::new("OpacityChannel", 8, 0x10);
pub const DEFAULT_CHANNELS: Code = Code::new("DefaultChannels & 0x7ffffff", 0x7ff_fff7, 0x7ff_ffff);
pub const ALL_CHANNELS: Code = Code::new("AllChannels & 0x7ffffff", 0x7ff_ffff, 0x7ff_ffff);
pub const COMPOSITE_CHANNELS: Code = Code::new("CompositeChannels", 0x2f, 0x1f);
pub const SYNC_CHANNELS: Code = Code::new("SyncChannels", 0x100, 0x2_0000);

pub const OPAQUE_ALPHA: Code = Code::new("OpaqueAlphaChannel", 6, 11);

pub const CHANGE_MASK: Code = Code::new("ChangeMaskCompositeOp", 6, 6);
pub const DST_IN: Code = Code::new("DstInCompositeOp", 23, 30);

pub const CONVOLVE_METHOD: Code = Code::new("ConvolveMorphology", 1, 1);
pub const ERODE_METHOD: Code = Code::new("ErodeMorphology", 3, 3);
pub const DILATE_METHOD: Code = Code::new("DilateMorphology", 4, 4);

pub const GAUSSIAN_KERNEL: Code = Code::new("GaussianKernel", 2, 2);
pub const BLUR_KERNEL: Code = Code::new("BlurKernel", 5, 5);
pub const BACKGROUND_PIXELS: Code = Code::new("BackgroundVirtualPixelMethod", 1, 1);
pub const EDGE_PIXELS: Code = Code::new("EdgeVirtualPixelMethod", 4, 3);
pub const TRANSPARENT_PIXELS: Code = Code::new("TransparentVirtualPixelMethod", 8, 7);

pub const COLORSPACE_OPTIONS: Code = Code::new("MagickColorspaceOptions", 9, 9);
pub const FILTER_OPTIONS: Code = Code::new("MagickFilterOptions", 25, 27);
pub const POINT_FILTER: Code = Code::new("PointFilter", 1, 1);
pub const AVERAGE_INTERPOLATION: Code = Code::new("AverageInterpolatePixel", 1, 1);
pub const BOX_FILTER: Code = Code::new("BoxFilter", 2, 2);

pub const AFFINE_DISTORTION: Code = Code::new("AffineDistortion", 1, 1);
pub const PERSPECTIVE_DISTORTION: Code = Code::new("PerspectiveDistortion", 4, 4);
pub const RESIZE_DISTORTION: Code = Code::new("ResizeDistortion", 17, 17);
