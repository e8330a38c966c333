//! What the server and its clients say to each other, and the memory that they share. Nothing here loads OpenCL.
//!
//! A client finds the socket through [`address`], which also checks that no other user could have put it there. Each
//! call has a [`Connection`] of its own, so a client holds no descriptor between calls.
//!
//! Both sides first send a [`Greeting`], whose form is the same in every build. It names the sender's build and the
//! connection's [`Purpose`]. If both are of one build, the [`messages`] follow. Read that module first: it has a
//! table of how a call goes.
//!
//! Pixels do not go through the socket. Images are cut into [`Piece`]s of up to a MiB, which travel through the slots
//! of a [`Ring`] of shared memory. The messages only count the pieces that each side has moved.

pub mod address;
mod connection;
mod greeting;
pub mod messages;
mod ring;

pub use connection::{Connection, Tick, decode};
pub use greeting::{BUILD, Greeting, Purpose};
pub use ring::{Piece, Ring, SLOT_BYTES, pieces};
