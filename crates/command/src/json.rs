//! What `--json` prints.

use serde::{Serialize, Serializer};
use std::path::Path;

pub fn print(value: &impl Serialize) {
    println!("{}", serde_json::to_string(value).expect("its keys are strings, and so are its paths"));
}

/// JSON has no place for a path that is not UTF-8.
pub fn path<S: Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&path.display())
}
