//! Each operation as the host defines it: its settings, version switches and side effects.

pub mod convolve;
pub mod kernel_info;
