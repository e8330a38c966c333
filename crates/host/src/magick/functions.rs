//! The host's functions that we call, with their C signatures. They are looked up once, when the host is
//! found. `tests/abi/` checks each signature against the headers of each host.
//!
//! Where ImageMagick 7 added a last `ExceptionInfo` argument, the signature here has it. ImageMagick 6
//! ignores the extra argument.

#![allow(non_snake_case, reason = "the fields have the functions' own names")]

use base::error::{Reason, Result};
use process::loader::{Library, Symbol};
use std::ffi::{CStr, c_char, c_void};

/// The host's structs, as far as only pointers to them are needed.
pub enum RawImage {}
pub enum RawException {}
pub enum RawView {}
pub enum RawRandom {}

/// A name, the argument types and the result type, as they are written in the table below.
pub type Declaration = (&'static str, &'static str, &'static str);

macro_rules! functions {
    (
        files { $($file:ident($($file_argument:tt)*) -> $file_result:ty;)* }
        required { $($name:ident($($argument:tt)*) -> $result:ty;)* }
        optional { $($field:ident = $symbol:ident($($its_argument:tt)*) -> $its_result:ty;)* }
    ) => {
        /// Those for an image's open file, which are also looked up alone.
        #[derive(Clone, Copy, Debug)]
        pub(super) struct FileFunctions {
            $(pub $file: unsafe extern "C" fn($($file_argument)*) -> $file_result,)*
        }

        impl FileFunctions {
            /// # Safety
            /// `library` is a MagickCore.
            pub unsafe fn resolve(library: Library) -> Result<Self> {
                // SAFETY: as the caller promises, each name is a function with the signature given.
                unsafe { Ok(Self { $($file: require(library, concat!(stringify!($file), "\0"))?,)* }) }
            }
        }

        #[derive(Debug)]
        pub(super) struct Functions {
            pub files: FileFunctions,
            $(pub $name: unsafe extern "C" fn($($argument)*) -> $result,)*
            $(pub $field: Option<unsafe extern "C" fn($($its_argument)*) -> $its_result>,)*
        }

        impl Functions {
            /// # Safety
            /// `library` is a supported release of MagickCore.
            pub unsafe fn resolve(library: Library) -> Result<Self> {
                // SAFETY: as the caller promises, each name is a function with the signature given.
                unsafe {
                    Ok(Self {
                        files: FileFunctions::resolve(library)?,
                        $($name: require(library, concat!(stringify!($name), "\0"))?,)*
                        $($field: find(library, concat!(stringify!($symbol), "\0")),)*
                    })
                }
            }
        }

        /// The functions that every host has.
        pub const REQUIRED: &[Declaration] = &[
            $((stringify!($file), stringify!($($file_argument)*), stringify!($file_result)),)*
            $((stringify!($name), stringify!($($argument)*), stringify!($result)),)*
        ];
        /// The functions that only one series is asked for, and those that older releases lack.
        pub const OPTIONAL: &[Declaration] =
            &[$((stringify!($symbol), stringify!($($its_argument)*), stringify!($its_result)),)*];
    };
}

functions! {
    files {
        GetBlobStreamData(*mut RawImage) -> *const c_void;
        GetBlobStreamHandler(*mut RawImage) -> *const c_void;
        IsBlobSeekable(*mut RawImage) -> u32;
        ReadBlob(*mut RawImage, usize, *mut c_void) -> isize;
        SeekBlob(*mut RawImage, i64, i32) -> i64;
        TellBlob(*mut RawImage) -> i64;
    }
    required {
        AcquireAuthenticCacheView(*mut RawImage, *mut RawException) -> *mut RawView;
        AcquireExceptionInfo() -> *mut RawException;
        AcquireImage(*const c_void, *mut RawException) -> *mut RawImage;
        AcquireImageColormap(*mut RawImage, usize, *mut RawException) -> u32;
        AcquireKernelInfo(*const c_char, *mut RawException) -> *mut c_void;
        AcquireMagickResource(u32, u64) -> u32;
        AcquireRandomInfo() -> *mut RawRandom;
        AcquireResampleFilter(*mut RawImage, *mut RawException) -> *mut c_void;
        AcquireVirtualCacheView(*mut RawImage, *mut RawException) -> *mut RawView;
        AppendImages(*mut RawImage, u32, *mut RawException) -> *mut RawImage;
        BlobToImage(*const c_void, *const c_void, usize, *mut RawException) -> *mut RawImage;
        BrightnessContrastImage(*mut RawImage, f64, f64, *mut RawException) -> u32;
        ClearMagickException(*mut RawException) -> ();
        CloneImage(*mut RawImage, usize, usize, u32, *mut RawException) -> *mut RawImage;
        CloneImageArtifacts(*mut RawImage, *mut RawImage) -> u32;
        CloneImageInfo(*const c_void) -> *mut c_void;
        CloneImageProfiles(*mut RawImage, *mut RawImage) -> u32;
        CloneImageProperties(*mut RawImage, *mut RawImage) -> u32;
        CloneKernelInfo(*const c_void) -> *mut c_void;
        CoalesceImages(*mut RawImage, *mut RawException) -> *mut RawImage;
        CommandOptionToMnemonic(u32, isize) -> *const c_char;
        CompareImages(*mut RawImage, *mut RawImage, u32, *mut f64, *mut RawException) -> *mut RawImage;
        CropImage(*mut RawImage, *const [isize; 4], *mut RawException) -> *mut RawImage;
        DeleteImageArtifact(*mut RawImage, *const c_char) -> u32;
        DeleteImageProfile(*mut RawImage, *const c_char) -> u32;
        DeskewImage(*mut RawImage, f64, *mut RawException) -> *mut RawImage;
        DestroyCacheView(*mut RawView) -> *mut RawView;
        DestroyExceptionInfo(*mut RawException) -> *mut RawException;
        DestroyImage(*mut RawImage) -> *mut RawImage;
        DestroyImageInfo(*mut c_void) -> *mut c_void;
        DestroyKernelInfo(*mut c_void) -> *mut c_void;
        DestroyRandomInfo(*mut RawRandom) -> *mut RawRandom;
        DestroyResampleFilter(*mut c_void) -> *mut c_void;
        DistortImage(*mut RawImage, u32, usize, *const f64, u32, *mut RawException) -> *mut RawImage;
        EncodePixelGamma(f64) -> f64;
        ExpandAffine(*const [f64; 6]) -> f64;
        FormatLocaleString(*mut c_char, usize, *const c_char, ...) -> isize;
        GetAuthenticPixels(*mut RawImage, isize, isize, usize, usize, *mut RawException) -> *mut u8;
        GetCacheViewAuthenticPixels(*mut RawView, isize, isize, usize, usize, *mut RawException) -> *mut u8;
        GetCacheViewVirtualPixels(*mut RawView, isize, isize, usize, usize, *mut RawException) -> *mut u8;
        GetImageArtifact(*mut RawImage, *const c_char) -> *const c_char;
        GetImageDistortion(*mut RawImage, *mut RawImage, u32, *mut f64, *mut RawException) -> u32;
        GetImagePixelCacheType(*mut RawImage) -> u32;
        GetImageProfile(*mut RawImage, *const c_char) -> *const c_void;
        GetImageProperty(*mut RawImage, *const c_char, *mut RawException) -> *const c_char;
        GetImageQuantizeError(*mut RawImage, *mut RawException) -> u32;
        GetImageVirtualPixelMethod(*mut RawImage) -> u32;
        GetMagickPrecision() -> u32;
        GetMagickResource(u32) -> u64;
        GetMagickResourceLimit(u32) -> u64;
        GetNextImageArtifact(*mut RawImage) -> *const c_char;
        GetNextImageProperty(*mut RawImage) -> *const c_char;
        GetPixelIntensity(*mut RawImage, *const c_void) -> f64;
        GetPolicyValue(*const c_char) -> *mut c_char;
        GetRandomSecretKey(*mut RawRandom) -> u64;
        GetStringInfoDatum(*const c_void) -> *const u8;
        GetStringInfoLength(*const c_void) -> usize;
        GravityAdjustGeometry(usize, usize, u32, *mut [isize; 4]) -> ();
        IdentifyImageGray(*mut RawImage, *mut RawException) -> u32;
        ImageToBlob(*const c_void, *mut RawImage, *mut usize, *mut RawException) -> *mut c_void;
        InheritException(*mut RawException, *const RawException) -> ();
        InterpretLocaleValue(*const c_char, *mut *const c_char) -> f64;
        InterpretSiPrefixValue(*const c_char, *mut *const c_char) -> f64;
        IsGeometry(*const c_char) -> u32;
        MorphologyImage(*mut RawImage, u32, isize, *const c_void, *mut RawException) -> *mut RawImage;
        NormalizeImage(*mut RawImage, *mut RawException) -> u32;
        ParseAbsoluteGeometry(*const c_char, *mut [isize; 4]) -> u32;
        ParseCommandOption(u32, u32, *const c_char) -> isize;
        ParseGeometry(*const c_char, *mut [f64; 5]) -> u32;
        QueryColorCompliance(*const c_char, u32, *mut c_void, *mut RawException) -> u32;
        QueueCacheViewAuthenticPixels(*mut RawView, isize, isize, usize, usize, *mut RawException) -> *mut u8;
        RelinquishMagickMemory(*mut c_void) -> *mut c_void;
        RelinquishMagickResource(u32, u64) -> ();
        ResetImageArtifactIterator(*mut RawImage) -> ();
        ResetImagePropertyIterator(*mut RawImage) -> ();
        ScaleGeometryKernelInfo(*mut c_void, *const c_char) -> ();
        SetImageAlphaChannel(*mut RawImage, u32, *mut RawException) -> u32;
        SetImageArtifact(*mut RawImage, *const c_char, *const c_char) -> u32;
        SetImageBackgroundColor(*mut RawImage, *mut RawException) -> u32;
        SetImageColorspace(*mut RawImage, u32, *mut RawException) -> u32;
        SetImageGray(*mut RawImage, *mut RawException) -> u32;
        SetImageMonochrome(*mut RawImage, *mut RawException) -> u32;
        SetImageProfile(*mut RawImage, *const c_char, *const c_void, *mut RawException) -> u32;
        SetImageProperty(*mut RawImage, *const c_char, *const c_char, *mut RawException) -> u32;
        SetImageStorageClass(*mut RawImage, u32, *mut RawException) -> u32;
        SetImageVirtualPixelMethod(*mut RawImage, u32, *mut RawException) -> u32;
        ShadowImage(*mut RawImage, f64, f64, isize, isize, *mut RawException) -> *mut RawImage;
        SyncAuthenticPixels(*mut RawImage, *mut RawException) -> u32;
        SyncCacheViewAuthenticPixels(*mut RawView, *mut RawException) -> u32;
        SyncImage(*mut RawImage, *mut RawException) -> u32;
        ThrowMagickException(*mut RawException, *const c_char, *const c_char, usize, u32, *const c_char, *const c_char, ...) -> u32;
        ThumbnailImage(*mut RawImage, usize, usize, *mut RawException) -> *mut RawImage;
        TransformImageColorspace(*mut RawImage, u32, *mut RawException) -> u32;
    }
    optional {
        GetMaxMemoryRequest = GetMaxMemoryRequest() -> usize;
        GetPixelCacheFilename = GetPixelCacheFilename(*mut RawImage) -> *const c_char;
        GetResizeFilterWeight = GetResizeFilterWeight(*const c_void, f64) -> f64;
        RotationalBlurImage = RotationalBlurImage(*mut RawImage, f64, *mut RawException) -> *mut RawImage;
        SetImageProgress = SetImageProgress(*mut RawImage, *const c_char, i64, u64) -> u32;
        // These have ImageMagick 7's signatures. A channel mask has 32 or 64 bits.
        SetImageChannelMask7 = SetImageChannelMask(*mut RawImage, u64) -> u64;
        SetPixelChannelMask7 = SetPixelChannelMask(*mut RawImage, u64) -> u64;
        ResizeImage7 = ResizeImage(*mut RawImage, usize, usize, u32, *mut RawException) -> *mut RawImage;
        GetNextImageOption7 = GetNextImageOption(*mut c_void) -> *const c_char;
        ResetImageOptionIterator7 = ResetImageOptionIterator(*mut c_void) -> ();
        CompositeImage7 = CompositeImage(*mut RawImage, *mut RawImage, u32, u32, isize, isize, *mut RawException) -> u32;
        IsFuzzyEquivalencePixel7 = IsFuzzyEquivalencePixel(*mut RawImage, *const c_void, *mut RawImage, *const c_void) -> u32;
        GetPixelInfo7 = GetPixelInfo(*mut RawImage, *mut c_void) -> ();
        IsFuzzyEquivalencePixelInfo7 = IsFuzzyEquivalencePixelInfo(*const c_void, *const c_void) -> u32;
        // The rest have ImageMagick 6's signatures. Never call them in 7.
        CompositeImage6 = CompositeImage(*mut RawImage, u32, *mut RawImage, isize, isize) -> u32;
        AcquireResizeFilter6 = AcquireResizeFilter(*mut RawImage, u32, f64, u32, *mut RawException) -> *mut c_void;
        ConvertFloatsToHSL6 = ConvertRGBToHSL(f32, f32, f32, *mut f64, *mut f64, *mut f64) -> ();
        ConvertHSLToRGB6 = ConvertHSLToRGB(f64, f64, f64, *mut u64, *mut u64, *mut u64) -> ();
        ConvertWholeNumbersToHSL6 = ConvertRGBToHSL(u32, u32, u32, *mut f64, *mut f64, *mut f64) -> ();
        DestroyResizeFilter6 = DestroyResizeFilter(*mut c_void) -> *mut c_void;
        GetCacheViewAuthenticIndexQueue6 = GetCacheViewAuthenticIndexQueue(*mut RawView) -> *mut u8;
        GetCacheViewVirtualIndexQueue6 = GetCacheViewVirtualIndexQueue(*mut RawView) -> *mut u8;
        GetImageChannelDistortion6 = GetImageChannelDistortion(*mut RawImage, *mut RawImage, u32, u32, *mut f64, *mut RawException) -> u32;
        GetMagickPixelPacket6 = GetMagickPixelPacket(*mut RawImage, *mut c_void) -> ();
        IsMagickColorSimilar6 = IsMagickColorSimilar(*const c_void, *const c_void) -> u32;
        QueryMagickColor6 = QueryMagickColor(*const c_char, *mut c_void, *mut RawException) -> u32;
        ResizeImage6 = ResizeImage(*mut RawImage, usize, usize, u32, f64, *mut RawException) -> *mut RawImage;
        SetImageExtent6 = SetImageExtent(*mut RawImage, usize, usize) -> u32;
    }
}

/// Looks a function up. `name` ends with a NUL.
///
/// # Safety
/// `F` is the type of a pointer to the library's function of that name.
pub(super) unsafe fn find<F>(library: Library, name: &str) -> Option<F> {
    const { assert!(size_of::<F>() == size_of::<Symbol>()) };
    let symbol = library.symbol(CStr::from_bytes_with_nul(name.as_bytes()).ok()?)?;
    // SAFETY: as the caller promises.
    Some(unsafe { std::mem::transmute_copy(&symbol) })
}

/// [`find`], or a decline that names the function.
///
/// # Safety
/// As for [`find`].
pub(super) unsafe fn require<F>(library: Library, name: &str) -> Result<F> {
    // SAFETY: as the caller promises.
    unsafe { find(library, name) }
        .ok_or_else(|| Reason::HostLacksSymbol.with(&[&name.trim_end_matches('\0')]))
}

/// An optional function, or a decline if this host lacks it.
pub(super) fn need<F>(function: Option<F>) -> Result<F> {
    function.ok_or(Reason::HostLacksFunction.into())
}
