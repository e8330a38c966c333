//! The morphology family: the least, greatest, middle or mean sample of a window, as in `-morphology`, `-statistic`
//! and `-lat`.

pub mod adaptive_threshold;
pub mod erode_dilate;
pub mod statistic;
