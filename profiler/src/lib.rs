//! Notes when ImageMagick's functions are entered and left, for `magick-accel profile`.
//!
//! Only that command loads this library, and puts it ahead of the preload library. So a call comes here first, then to
//! our hook if it has one, and then to the host. No argument is ever looked at.

#![cfg(target_arch = "x86_64")]
#![allow(non_snake_case)]

mod call;
mod disk_cache;
mod lookup;

use call::Function;
use trace::Role;

/// Exports a function that jumps to [`call::timed`] with the caller's arguments as they are. Two registers that none of
/// these functions uses say which one was called, and from where.
macro_rules! export {
    ($symbol:ident, $name:literal, $role:ident) => {
        const _: () = {
            static FUNCTION: Function = Function { name: $name, role: Role::$role };

            #[unsafe(naked)]
            #[unsafe(no_mangle)]
            unsafe extern "C" fn $symbol() {
                std::arch::naked_asm!(
                    "lea r11, [rip + {function}]",
                    "movq xmm6, r11",
                    "movq xmm7, qword ptr [rsp]",
                    "jmp {timed}",
                    function = sym FUNCTION,
                    timed = sym call::timed,
                )
            }
        };
    };
}

include!(concat!(env!("OUT_DIR"), "/exports.rs"));
