//! The tone family: operations that map each sample through a curve or a table, such as `-level` and `-equalize`.

pub mod auto_level;
pub mod clut;
pub mod contrast_stretch;
pub mod depth;
pub mod equalize;
pub mod evaluate;
pub mod function;
mod histogram;
pub mod level;
pub mod negate;
pub mod stack;
