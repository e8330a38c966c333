//! What the host's `MorphologyImage` does whatever its method, and so both in a convolution and in an erosion.

use crate::magick::{Image, abi};
use base::error::{Reason, Result, decline_if};
use std::ffi::{CStr, CString};

/// Declines the settings with which `MorphologyImage` prints, or merges its kernels' results.
pub(super) fn check_settings(image: &Image) -> Result<()> {
    for name in [c"morphology:showKernel", c"convolve:showKernel", c"showKernel", c"debug"] {
        decline_if(image.artifact_is_true(name), Reason::HostPrintsKernel)?;
    }
    let composed = image.artifact(c"morphology:compose");
    decline_if(
        composed.is_some_and(|how| !how.as_bytes().eq_ignore_ascii_case(b"none")),
        Reason::MorphologyComposeSet,
    )
}

/// Reads a setting that holds numbers. A malformed one declines, since the host would warn about it.
pub(super) fn geometry(image: &Image, name: &CStr) -> Result<Option<CString>> {
    let Some(text) = image.artifact(name) else { return Ok(None) };
    if !image.host.is_geometry(&text) {
        return Err(Reason::SettingMalformed.with(&[&name.to_string_lossy()]));
    }
    Ok(Some(text))
}

/// Gives `result` the type that the host's passes would leave. They write to two clones of the source in turn, and a
/// pass whose kernel is one column wide hands its input's type on. `columns` says for each pass whether it is one of
/// those.
pub(super) fn settle_type(source: &Image, result: &Image, columns: &[bool]) -> Result<()> {
    let (mut before_last, mut last) = (0, source.get(abi::TYPE));
    for (pass, &column) in columns.iter().enumerate() {
        let kind = match pass {
            _ if column => last,
            0 | 1 => source.type_after_writing()?,
            _ => {
                result.set(abi::TYPE, before_last);
                result.type_after_writing()?
            }
        };
        (before_last, last) = (last, kind);
    }
    result.set(abi::TYPE, last);
    Ok(())
}
