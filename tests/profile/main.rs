//! `magick-accel profile`. No test asserts how long anything takes.

#[path = "../support/mod.rs"]
mod support;

mod advice;
mod clients;
mod ending;
mod job;
mod rows;
