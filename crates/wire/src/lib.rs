//! What the server and its clients say to each other, and the memory that they share.
//!
//! Each call has a [`Connection`] of its own, so a client holds no descriptor between calls. The
//! [`messages`] say how a call goes, and the pixels travel through a [`Ring`].

pub mod address;
mod connection;
mod greeting;
pub mod messages;
mod ring;

pub use connection::{Connection, Tick, decode};
pub use greeting::{Greeting, Purpose};
pub use ring::{Piece, Ring, SLOT_BYTES, pieces};
