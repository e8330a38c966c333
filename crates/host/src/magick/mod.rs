//! The border with ImageMagick's C: detection, struct layouts and functions. All calls into the host
//! are made here, and other code gets safe types.

pub mod abi;
mod adopt;
pub mod arrays;
mod blob;
mod colormap;
mod colour;
mod deadline;
mod defines;
mod detection;
mod failure;
mod format;
mod formulas;
pub mod functions;
mod host;
mod icc;
mod image;
mod intensity;
mod kernel_info;
mod layout;
mod likeness;
mod list;
mod probes;
mod resample_filter;
mod resize_filter;
mod resources;
mod row_loop;
mod sharing;
mod text;
mod view;

pub(crate) use adopt::Cache;
pub(crate) use colormap::Routes;
pub(crate) use colour::Colour;
pub(crate) use deadline::Deadline;
pub use host::Host;
pub(crate) use icc::{ICC_NAMES, changes_icc};
pub use image::{Image, Owned};
pub use kernel_info::KernelInfo;
pub(crate) use layout::Layout;
pub(crate) use likeness::Likeness;
pub use resize_filter::HostFilter;
pub(crate) use resources::{Room, Store, WIDTH as WIDTH_RESOURCE};
pub(crate) use row_loop::{Progress, RowLoop};
pub(crate) use view::{Access, Region, View};
