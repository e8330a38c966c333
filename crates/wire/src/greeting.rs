//! The first message in each direction. Its form never changes, so that any two builds notice that they
//! differ, and so that a new command can still stop an old server.

use serde::{Deserialize, Serialize};

const MAGIC: [u8; 6] = *b"maccel";

/// The name of this build: a hash of its sources.
pub const BUILD: &str = env!("MAGICK_ACCEL_BUILD");

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Purpose {
    /// The [messages](crate::messages) follow, if both sides are of one build.
    Call,
    /// The server answers with a text. If both sides are of one build, its figures follow.
    Status,
    /// The server closes the connection once it has ended.
    Stop,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Greeting {
    magic: [u8; 6],
    pub purpose: Purpose,
    pub build: String,
}

impl Greeting {
    pub fn new(purpose: Purpose) -> Self {
        Self { magic: MAGIC, purpose, build: BUILD.into() }
    }

    /// Whether it comes from any build of magick-accel.
    pub fn is_ours(&self) -> bool {
        self.magic == MAGIC
    }

    pub fn is_this_build(&self) -> bool {
        self.is_ours() && self.build == BUILD
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn its_form_is_fixed() {
        for (purpose, number) in [(Purpose::Call, 0), (Purpose::Status, 1), (Purpose::Stop, 2)] {
            let expected = [b"maccel".as_slice(), &[number, 16], BUILD.as_bytes()].concat();
            assert_eq!(postcard::to_stdvec(&Greeting::new(purpose)).unwrap(), expected);
        }
    }
}
