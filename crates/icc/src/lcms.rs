//! The functions of the host's Little CMS, and the few of its structs that we read.

use crate::stages::{Curve, Stage};
use process::loader::{Library, Symbol};
use std::ffi::{c_int, c_void};

/// The address of one of the library's objects: a context, a profile, a transform, a pipeline, a stage or a curve.
pub(crate) type Handle = usize;

macro_rules! functions {
    ($($name:ident($($argument:ty),*) -> $result:ty;)*) => {
        #[allow(non_snake_case)]
        pub(crate) struct Lcms {
            pub library: Library,
            $(pub $name: unsafe extern "C-unwind" fn($($argument),*) -> $result,)*
        }

        impl Lcms {
            /// # Safety
            /// The library is Little CMS 2.
            pub unsafe fn new(library: Library) -> Option<Self> {
                let find = |name: &str| library.symbol(std::ffi::CStr::from_bytes_with_nul(name.as_bytes()).ok()?);
                Some(Self {
                    library,
                    // SAFETY: as the caller promises, each function has this signature.
                    $($name: unsafe {
                        std::mem::transmute::<Symbol, unsafe extern "C-unwind" fn($($argument),*) -> $result>(
                            find(concat!(stringify!($name), "\0"))?,
                        )
                    },)*
                })
            }
        }
    };
}

functions! {
    cmsCreateTransformTHR(Handle, Handle, u32, Handle, u32, u32, u32) -> Handle;
    cmsDeleteTransform(Handle) -> ();
    cmsDeleteContext(Handle) -> ();
    cmsSetLogErrorHandlerTHR(Handle, usize) -> ();
    cmsDoTransform(Handle, *const f64, *mut f64, u32) -> ();
    cmsGetEncodedCMMversion() -> c_int;
    cmsPipelineGetPtrToFirstStage(Handle) -> Handle;
    cmsStageNext(Handle) -> Handle;
    cmsStageType(Handle) -> u32;
    cmsStageInputChannels(Handle) -> u32;
    cmsStageOutputChannels(Handle) -> u32;
    cmsStageData(Handle) -> *const c_void;
    cmsGetToneCurveParametricType(Handle) -> c_int;
    cmsIsToneCurveMultisegment(Handle) -> c_int;
    cmsEvalToneCurveFloat(Handle, f32) -> f32;
}

/// The data of a stage of curves, and of a matrix, as `lcms2_plugin.h` gives them.
#[repr(C)]
struct CurvesData {
    count: u32,
    curves: *const [Handle; 3],
}

#[repr(C)]
struct MatrixData {
    rows: *const [[f64; 3]; 3],
    offsets: *const [f64; 3],
}

/// The releases that have no function for a transform's pipeline, and the byte at which they keep it.
const WITH_A_HIDDEN_PIPELINE: std::ops::Range<c_int> = 2080..2190;
const PIPELINE_OFFSET: usize = 112;

impl Lcms {
    /// # Safety
    /// The transform is live.
    unsafe fn pipeline_of(&self, transform: Handle) -> Option<Handle> {
        type Getter = unsafe extern "C" fn(Handle) -> Handle;
        // SAFETY: the function has that signature, and those releases have that layout.
        let pipeline = unsafe {
            match self.library.symbol(c"cmsGetTransformPipeline") {
                Some(getter) => std::mem::transmute::<Symbol, Getter>(getter)(transform),
                None if WITH_A_HIDDEN_PIPELINE.contains(&(self.cmsGetEncodedCMMversion)()) => {
                    ((transform + PIPELINE_OFFSET) as *const Handle).read()
                }
                None => 0,
            }
        };
        Some(pipeline).filter(|&pipeline| pipeline != 0)
    }

    /// A transform's stages, if each is three curves or a 3×3 matrix.
    ///
    /// # Safety
    /// The transform outlives the result.
    pub unsafe fn stages_of(&self, transform: Handle) -> Option<Vec<Stage>> {
        let mut stages = Vec::new();
        // SAFETY: all these objects are parts of the live transform, and a stage's data are of its type.
        unsafe {
            let mut stage = (self.cmsPipelineGetPtrToFirstStage)(self.pipeline_of(transform)?);
            while stage != 0 {
                let channels = [(self.cmsStageInputChannels)(stage), (self.cmsStageOutputChannels)(stage)];
                let data = (self.cmsStageData)(stage);
                stages.push(match (&(self.cmsStageType)(stage).to_be_bytes(), channels) {
                    (b"cvst", [3, 3]) => {
                        let data = data.cast::<CurvesData>().as_ref().filter(|data| data.count == 3)?;
                        Stage::Curves(data.curves.as_ref()?.map(|curve| self.curve(curve)))
                    }
                    (b"matf", [3, 3]) => {
                        let MatrixData { rows, offsets } = data.cast::<MatrixData>().as_ref()?;
                        Stage::Matrix(*rows.as_ref()?, offsets.as_ref().copied().unwrap_or_default())
                    }
                    _ => return None,
                });
                stage = (self.cmsStageNext)(stage);
            }
        }
        Some(stages)
    }

    /// # Safety
    /// The curve outlives the result.
    unsafe fn curve(&self, curve: Handle) -> Curve {
        let evaluate = self.cmsEvalToneCurveFloat;
        // SAFETY: as the caller promises. Any thread may evaluate a curve.
        unsafe {
            let has_formula = (self.cmsGetToneCurveParametricType)(curve) != 0
                || (self.cmsIsToneCurveMultisegment)(curve) != 0;
            Curve::new(!has_formula, Box::new(move |value| evaluate(curve, value)))
        }
    }
}
