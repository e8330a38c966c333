//! The tone family.

mod curves;
mod function;
mod histogram;
mod stack;
