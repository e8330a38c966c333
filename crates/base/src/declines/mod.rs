//! The reasons for which a call declines. `catalogue.rs` declares each of them once, and [`page()`] lists them.

mod catalogue;
mod declare;
mod kind;
mod page;

pub use catalogue::Reason;
pub use kind::Kind;
pub use page::page;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use std::fmt;

/// What stands in a reason's text for a part that varies.
pub(crate) const HOLE: &str = "{}";

impl Reason {
    /// A name for monitoring to key on, such as `image-has-mask`. It never changes once it has been released.
    pub fn id(self) -> &'static str {
        catalogue::IDS.get(self as usize)
    }

    /// The words for people, with `{}` for each part that varies.
    pub fn text(self) -> &'static str {
        catalogue::TEXTS.get(self as usize)
    }

    /// The same as a manual shows them.
    pub fn shown(self) -> String {
        self.text().replace(HOLE, "…")
    }

    /// The kind that an error with this reason starts with.
    pub fn kind(self) -> Kind {
        catalogue::KINDS[self as usize]
    }
}

impl fmt::Debug for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.id())
    }
}

/// A reason is written as its id, so its place in the catalogue does not matter.
impl Serialize for Reason {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.id())
    }
}

impl<'de> Deserialize<'de> for Reason {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let id = String::deserialize(deserializer)?;
        let found = Self::ALL.iter().copied().find(|reason| reason.id() == id);
        found.ok_or_else(|| de::Error::custom(format_args!("no reason has the id {id}")))
    }
}
