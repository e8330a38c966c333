//! Forwarding a call of any signature on aarch64.
//!
//! No Rust signature can do that. A large struct is returned through an address in `x8`, which is no argument, and no
//! type is returned in both `x0` and `v0`. So the registers are saved in a [`Frame`], and loaded from it for the call.

use crate::call::{Function, timed};
use process::loader::Symbol;
use std::arch::naked_asm;

/// The body of an export, which jumps to [`enter`] with the caller's arguments as they are. `x17` carries no argument,
/// and says which function was called.
macro_rules! entry {
    ($function:ident) => {
        std::arch::naked_asm!(
            "adrp x17, {function}",
            "add x17, x17, :lo12:{function}",
            "b {enter}",
            function = sym $function,
            enter = sym $crate::processor::enter,
        )
    };
}

/// A call's arguments, and afterwards its result.
#[repr(C)]
struct Frame {
    /// `v0` to `v7`.
    reals: [u128; 8],
    /// `x0` to `x8`.
    words: [usize; 9],
    /// The address of the arguments that no register was left for.
    stack: usize,
}

const _: () = assert!(size_of::<Frame>() == 208);

/// Opens a function that calls others, with directives that let a C++ exception pass through it.
macro_rules! prologue {
    () => {
        ".cfi_startproc
        stp x29, x30, [sp, #-16]!
        mov x29, sp
        .cfi_def_cfa w29, 16
        .cfi_offset w29, -16
        .cfi_offset w30, -8"
    };
}

macro_rules! epilogue {
    () => {
        "mov sp, x29
        ldp x29, x30, [sp], #16
        .cfi_def_cfa wsp, 0
        .cfi_restore w29
        .cfi_restore w30
        ret
        .cfi_endproc"
    };
}

/// Stores (`stp`) or loads (`ldp`) the first eight registers of both kinds, in the frame that `x9` points to.
#[rustfmt::skip]
macro_rules! registers {
    ($transfer:literal) => {
        concat!(
            $transfer, " q0, q1, [x9]\n",
            $transfer, " q2, q3, [x9, #32]\n",
            $transfer, " q4, q5, [x9, #64]\n",
            $transfer, " q6, q7, [x9, #96]\n",
            $transfer, " x0, x1, [x9, #128]\n",
            $transfer, " x2, x3, [x9, #144]\n",
            $transfer, " x4, x5, [x9, #160]\n",
            $transfer, " x6, x7, [x9, #176]",
        )
    };
}

/// Makes a frame of the call, hands it to [`forward`], and returns what is in it then.
///
/// # Safety
/// `x17` holds the address of a static [`Function`], and the arguments are that function's.
#[unsafe(naked)]
pub unsafe extern "C-unwind" fn enter() {
    naked_asm!(
        prologue!(),
        "sub sp, sp, #208",
        "mov x9, sp",
        registers!("stp"),
        "add x10, x29, #16",
        "stp x8, x10, [x9, #192]",
        "mov x0, x9",
        "mov x1, x17",
        "mov x2, x30",
        "bl {forward}",
        "mov x9, sp",
        registers!("ldp"),
        epilogue!(),
        forward = sym forward,
    )
}

/// # Safety
/// The frame holds arguments of `function`, and `caller` is the return address.
unsafe extern "C-unwind" fn forward(frame: &mut Frame, function: &Function, caller: usize) {
    // SAFETY: as the caller promises.
    if timed(function, caller, |real| unsafe { call(frame, real) }).is_none() {
        // NULL and `MagickFalse` are both 0.
        (frame.words[0], frame.reals[0]) = (0, 0);
    }
}

/// Calls a function with the frame's registers and six words of its stack, and leaves the result in the frame.
///
/// # Safety
/// The frame holds arguments of `real`.
#[unsafe(naked)]
unsafe extern "C-unwind" fn call(frame: &mut Frame, real: Symbol) {
    naked_asm!(
        prologue!(),
        "sub sp, sp, #64",
        "str x0, [sp, #48]",
        "mov x9, x0",
        "mov x16, x1",
        "ldp x8, x10, [x9, #192]",
        "ldp q0, q1, [x10]",
        "ldr q2, [x10, #32]",
        "stp q0, q1, [sp]",
        "str q2, [sp, #32]",
        registers!("ldp"),
        "blr x16",
        "ldr x9, [sp, #48]",
        registers!("stp"),
        epilogue!(),
    )
}
