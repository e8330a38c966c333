//! The loaded ImageMagick: detection, struct layouts, version switches and side effects.
//! The only layer that knows what an `Image` is. `docs/hosts.md` has the facts behind it.

/// Calls a function of the host by name, or returns a decline if it has none. Argument types are
/// those of the expressions, so give integer literals a suffix. Needs an `unsafe` block.
macro_rules! call {
    ($host:expr, $name:ident($($argument:expr),* $(,)?) -> $result:ty) => {{
        let symbol = $host.require(concat!(stringify!($name), "\0"))?;
        let function: unsafe extern "C" fn($(call!(@infer $argument)),*) -> $result = std::mem::transmute(symbol);
        function($($argument),*)
    }};
    (@infer $argument:expr) => { _ };
}

pub mod abi;
mod format;
mod host;
mod image;
pub mod ops;
mod pixels;
mod request;

pub use host::{Host, Version};
pub use image::{Image, Owned};
pub use request::{Input, Policy, Request, attempt};
