//! The layout of libjpeg's structs on 64-bit Linux. `tests/abi/` checks [`FACTS`] against each host's headers.

use super::object::Raw;
use std::ffi::{c_int, c_uint};
use std::marker::PhantomData;
use std::mem::offset_of;

/// The values of `JPEG_LIB_VERSION` that we know. Debian builds the first, and conda-forge and Ubuntu the second.
pub const VERSIONS: [c_int; 2] = [62, 80];

/// A member of type `T`, with its offset in each of those.
pub(super) struct Member<T>(pub [usize; 2], PhantomData<T>);

/// A C expression, and its value in each version.
pub type Fact = (&'static str, [usize; 2]);

macro_rules! members {
    ($($module:ident = $c:literal, $sizes:tt { $($name:ident = $member:ident: $type:ty, $offsets:tt;)* })*) => {
        $(pub(super) mod $module {
            use super::*;
            pub const BYTES: [usize; 2] = $sizes;
            $(pub const $name: Member<$type> = Member($offsets, PhantomData);)*
        })*

        const MEMBERS: &[Fact] = &[$(
            (concat!("sizeof(", $c, ")"), $sizes),
            $((concat!("offsetof(", $c, ", ", stringify!($member), ")"), $offsets),)*
        )*];
    };
}

members! {
    decompress = "struct jpeg_decompress_struct", [632, 656] {
        // Both sorts of object begin with these two.
        ERRORS = err: *mut ErrorManager, [0, 0];
        CLIENT_DATA = client_data: *mut (), [24, 24];
        SOURCE = src: *mut SourceManager, [40, 40];
        WIDTH = image_width: c_uint, [48, 48];
        HEIGHT = image_height: c_uint, [52, 52];
        COMPONENT_COUNT = num_components: c_int, [56, 56];
        COLOURS = jpeg_color_space: c_int, [60, 60];
        OUTPUT_COLOURS = out_color_space: c_int, [64, 64];
        SCALE = scale_num: [c_uint; 2], [68, 68];
        DCT = dct_method: c_int, [96, 96];
        INTERPOLATES = do_fancy_upsampling: c_int, [100, 100];
        QUANTIZES = quantize_colors: c_int, [108, 108];
        OUTPUT_SIZE = output_width: [c_uint; 2], [136, 136];
        QUANTIZERS = quant_tbl_ptrs: [*const [u16; 64]; 4], [200, 200];
        HUFFMAN_TABLES = dc_huff_tbl_ptrs: [[*const HuffmanTable; 4]; 2], [232, 232];
        PRECISION = data_precision: c_int, [296, 296];
        COMPONENTS = comp_info: *mut ComponentInfo, [304, 304];
        IS_ARITHMETIC = arith_code: c_int, [316, 320];
        RESTART_INTERVAL = restart_interval: c_uint, [368, 372];
        SCAN_COMPONENTS = cur_comp_info: [*mut ComponentInfo; 4], [440, 448];
        SCAN_PARAMETERS = Ss: [c_int; 4], [524, 532];
        ENTROPY = entropy: *mut EntropyCoder, [592, 616];
    }
    compress = "struct jpeg_compress_struct", [520, 584] {
        DESTINATION = dest: *mut DestinationManager, [40, 40];
        SIZE = image_width: [c_uint; 2], [48, 48];
        INPUT_BYTES = input_components: c_int, [56, 56];
        INPUT_COLOURS = in_color_space: c_int, [60, 60];
        PRECISION = data_precision: c_int, [72, 88];
        COMPONENT_COUNT = num_components: c_int, [76, 92];
        COLOURS = jpeg_color_space: c_int, [80, 96];
        COMPONENTS = comp_info: *mut ComponentInfo, [88, 104];
        QUANTIZERS = quant_tbl_ptrs: [*const [u16; 64]; 4], [96, 112];
        HUFFMAN_TABLES = dc_huff_tbl_ptrs: [[*const HuffmanTable; 4]; 2], [128, 160];
        SCAN_COUNT = num_scans: c_int, [240, 272];
        SCANS = scan_info: *const ScanInfo, [248, 280];
        IS_ARITHMETIC = arith_code: c_int, [260, 292];
        IS_OPTIMAL = optimize_coding: c_int, [264, 296];
        SMOOTHING = smoothing_factor: c_int, [272, 308];
        DCT = dct_method: c_int, [276, 312];
        RESTART_INTERVAL = restart_interval: c_uint, [280, 316];
        NEXT_ROW = next_scanline: c_uint, [304, 340];
        SCAN_PARAMETERS = Ss: [c_int; 4], [412, 460];
        ENTROPY = entropy: *mut EntropyCoder, [496, 560];
    }
}

/// The number of the message for a file that cannot be written.
pub(super) const CANNOT_WRITE: [usize; 2] = [37, 38];
/// The same for a lack of memory.
pub(super) const OUT_OF_MEMORY: [usize; 2] = [54, 56];

/// The parameters of a sequential scan: its first and last coefficient, and two shifts.
pub(super) const SEQUENTIAL: [c_int; 4] = [0, 63, 0, 0];

#[repr(C)]
#[derive(Clone, Copy)]
pub struct ErrorManager {
    pub(super) error_exit: unsafe extern "C" fn(Raw),
    pub(super) emit_message: unsafe extern "C" fn(Raw, c_int),
    other_functions: [usize; 3],
    /// A message's number, and its arguments.
    pub(super) message: [c_int; 21],
    rest: [usize; 5],
}

#[repr(C)]
#[derive(Clone, Copy)]
pub(super) struct SourceManager {
    pub next: *const u8,
    pub left: usize,
    begin: usize,
    pub fill: unsafe extern "C" fn(Raw) -> c_int,
    rest: [usize; 3],
}

#[repr(C)]
pub(super) struct DestinationManager {
    pub next: *mut u8,
    pub room: usize,
    pub begin: unsafe extern "C" fn(Raw),
    pub empty: unsafe extern "C" fn(Raw) -> c_int,
    pub end: unsafe extern "C" fn(Raw),
}

#[repr(C)]
pub(super) struct ComponentInfo {
    pub id: c_int,
    index: c_int,
    pub sampling: [c_int; 2],
    pub quantizer: c_int,
    pub dc_table: c_int,
    pub ac_table: c_int,
    rest: [c_int; 17],
}

#[repr(C)]
pub struct HuffmanTable {
    /// The first of these is not used.
    pub(super) counts: [u8; 17],
    pub(super) symbols: [u8; 256],
    pub(super) is_written: c_int,
}

#[repr(C)]
pub(super) struct ScanInfo {
    pub component_count: c_int,
    pub components: [c_int; 4],
    pub parameters: [c_int; 4],
}

/// How the private struct of either entropy coder begins. `mcu` gets a pointer to each block of one MCU.
#[repr(C)]
pub(super) struct EntropyCoder {
    start_pass: usize,
    pub mcu: unsafe extern "C" fn(Raw, *const *mut crate::frame::Block) -> c_int,
}

const STRUCTS: &[Fact] = &[
    ("JERR_FILE_WRITE", CANNOT_WRITE),
    ("JERR_OUT_OF_MEMORY", OUT_OF_MEMORY),
    ("JCS_EXT_RGBX", [crate::Colours::Rgbx as usize; 2]),
    ("JCS_EXT_BGRX", [crate::Colours::Bgrx as usize; 2]),
    ("sizeof(struct jpeg_error_mgr)", [size_of::<ErrorManager>(); 2]),
    ("offsetof(struct jpeg_error_mgr, msg_code)", [offset_of!(ErrorManager, message); 2]),
    ("sizeof(struct jpeg_source_mgr)", [size_of::<SourceManager>(); 2]),
    ("offsetof(struct jpeg_source_mgr, fill_input_buffer)", [offset_of!(SourceManager, fill); 2]),
    ("sizeof(struct jpeg_destination_mgr)", [size_of::<DestinationManager>(); 2]),
    ("sizeof(jpeg_component_info)", [size_of::<ComponentInfo>(); 2]),
    ("offsetof(jpeg_component_info, ac_tbl_no)", [offset_of!(ComponentInfo, ac_table); 2]),
    ("sizeof(JHUFF_TBL)", [size_of::<HuffmanTable>(); 2]),
    ("sizeof(jpeg_scan_info)", [size_of::<ScanInfo>(); 2]),
];

pub const FACTS: [&[Fact]; 2] = [MEMBERS, STRUCTS];
