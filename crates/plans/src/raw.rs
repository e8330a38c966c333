//! Serialises a table as its bytes, for `#[serde(with = "raw")]`. That is one copy, where going
//! through 65,536 entries one by one would show in a call's time. Both ends are on the same machine.

use bytemuck::Pod;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serializer};

pub fn serialize<T: Pod, S: Serializer>(values: &[T], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_bytes(bytemuck::cast_slice(values))
}

pub fn deserialize<'a, T: Pod, D: Deserializer<'a>>(deserializer: D) -> Result<Vec<T>, D::Error> {
    let bytes = <&[u8]>::deserialize(deserializer)?;
    if !bytes.len().is_multiple_of(size_of::<T>()) {
        return Err(D::Error::custom("a table ends within an entry"));
    }
    Ok(bytemuck::pod_collect_to_vec(bytes))
}
