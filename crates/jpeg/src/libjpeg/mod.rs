//! The border with libjpeg-turbo. We link none, but use the one that the caller names.
//!
//! | Type | Is |
//! |---|---|
//! | [`Libjpeg`] | The library's functions, and which of two layouts its structs have |
//! | [`Decompressing`], [`Compressing`] | A view of one of its objects, which may be the host's |
//! | [`Decompressor`], [`Compressor`] | An object of our own |
//!
//! libjpeg's stages call each other through pointers. In our own objects we replace one: that to the stage which reads
//! or writes an MCU's bits. It is not in the public header, but has had its place since 1998.

mod compressing;
mod compressor;
mod decompressing;
mod decompressor;
pub mod layout;
mod object;

use base::error::{Reason, Result, decline_if};
pub use compressing::{Compressing, Settings};
pub use compressor::Compressor;
pub use decompressing::{Bookmark, Decompressing};
pub use decompressor::Decompressor;
pub use object::{Message, Raw};
use process::loader::Symbol;
use std::ffi::{CStr, c_int, c_long, c_uint, c_ulong};

macro_rules! functions {
    ($($name:ident($($argument:ty),*) $(-> $result:ty)?;)*) => {
        #[allow(non_snake_case, reason = "the fields have the functions' own names")]
        pub struct Functions {
            $(pub $name: unsafe extern "C" fn($($argument),*) $(-> $result)?,)*
        }

        impl Functions {
            /// # Safety
            /// As for [`Libjpeg::new`].
            unsafe fn find(symbol: &dyn Fn(&CStr) -> Option<Symbol>) -> Option<Self> {
                let find = |name: &str| symbol(CStr::from_bytes_with_nul(name.as_bytes()).ok()?);
                // SAFETY: as the caller promises, each name is a function with the signature given.
                Some(unsafe {
                    Self {
                        $($name: std::mem::transmute::<Symbol, unsafe extern "C" fn($($argument),*) $(-> $result)?>(
                            find(concat!(stringify!($name), "\0"))?,
                        ),)*
                    }
                })
            }
        }
    };
}

functions! {
    jpeg_CreateCompress(Raw, c_int, usize);
    jpeg_CreateDecompress(Raw, c_int, usize);
    jpeg_add_quant_table(Raw, c_int, *const c_uint, c_int, c_int);
    jpeg_destroy(Raw);
    jpeg_destroy_compress(Raw);
    jpeg_destroy_decompress(Raw);
    jpeg_finish_compress(Raw);
    jpeg_finish_decompress(Raw) -> c_int;
    jpeg_gen_optimal_table(Raw, *mut layout::HuffmanTable, *mut c_long);
    jpeg_has_multiple_scans(Raw) -> c_int;
    jpeg_mem_src(Raw, *const u8, c_ulong);
    jpeg_read_header(Raw, c_int) -> c_int;
    jpeg_read_scanlines(Raw, *const *mut u8, c_uint) -> c_uint;
    jpeg_set_colorspace(Raw, c_int);
    jpeg_set_defaults(Raw);
    jpeg_simple_progression(Raw);
    jpeg_start_compress(Raw, c_int);
    jpeg_start_decompress(Raw) -> c_int;
    jpeg_std_error(*mut layout::ErrorManager) -> *mut layout::ErrorManager;
    jpeg_write_scanlines(Raw, *const *mut u8, c_uint) -> c_uint;
}

pub struct Libjpeg {
    pub functions: Functions,
    /// A place in [`layout::VERSIONS`].
    abi: usize,
    /// mozjpeg decodes as libjpeg-turbo does. But its encoder weighs each block against the whole image.
    is_mozjpeg: bool,
}

impl Libjpeg {
    /// Declines any library but libjpeg-turbo, from 1.5 on, and its forks.
    ///
    /// # Safety
    /// `symbol` finds the functions of one library that offers libjpeg's interface, and that stays loaded.
    pub unsafe fn new(symbol: &dyn Fn(&CStr) -> Option<Symbol>) -> Result<Self> {
        // IJG's libjpeg lacks the first. A library that only imitates the interface, as jpegli does, lacks the second.
        decline_if(
            symbol(c"jpeg_skip_scanlines").and(symbol(c"jinit_huff_decoder")).is_none(),
            Reason::JpegLibrary,
        )?;
        // SAFETY: as the caller promises.
        let functions = unsafe { Functions::find(symbol) }.ok_or(Reason::JpegLibrary)?;
        let mut library = Self { functions, abi: 0, is_mozjpeg: symbol(c"jpeg_c_set_bool_param").is_some() };
        // The library refuses to make an object of another version or size than its own.
        for abi in 0..layout::VERSIONS.len() {
            library.abi = abi;
            if object::Owned::compressor(&library).and(object::Owned::decompressor(&library)).is_ok() {
                return Ok(library);
            }
        }
        Err(Reason::JpegLibrary.into())
    }
}
