//! Where every hook begins: finding out whose function the caller meant, before any argument is looked at.
//!
//! A call of someone else's function must arrive as if we were not there, whatever its signature. So an export saves
//! the argument registers, asks [`route`] where to go, restores them and jumps. It leaves no frame behind.

use base::panics;
use host::magick::Host;
use process::forwarding::{Interposed, Target};
use std::arch::naked_asm;
use std::cell::Cell;

pub struct Export {
    pub function: Interposed,
    /// Our function for calls that are meant for ImageMagick. It has their signature, and starts with [`arrival`].
    pub ours: fn() -> usize,
    /// For an operation, the hooks of this name: each is a place in `OPERATIONS`, and one in that operation's hooks.
    pub hooks: &'static [(usize, usize)],
    /// Which argument is an image, if any: the first or the second.
    pub image: Option<usize>,
}

thread_local!(static ARRIVING: Cell<Option<(&'static Export, Target)>> = const { Cell::new(None) });

/// The export through which this thread has just come, and the host's function that the caller meant.
pub fn arrival() -> (&'static Export, Target) {
    ARRIVING.get().expect("only `route` leads here")
}

/// A hooked function that is no operation takes at most four words, and returns at most one.
type Function = unsafe extern "C-unwind" fn(usize, usize, usize, usize) -> *mut u8;

/// The host's own function for the call that has just arrived.
pub fn real() -> Function {
    // SAFETY: the address is that of such a function, in a library of the family.
    unsafe { std::mem::transmute::<usize, Function>(arrival().1.address) }
}

/// Exports `$symbol`, whose calls for ImageMagick go to `$ours`.
macro_rules! export {
    ($symbol:ident, $ours:path, $hooks:expr, $image:expr) => {
        const _: () = {
            const NAME: &[u8] = concat!(stringify!($symbol), "\0").as_bytes();
            static EXPORT: $crate::entry::Export = $crate::entry::Export {
                function: process::forwarding::Interposed::new(
                    match std::ffi::CStr::from_bytes_with_nul(NAME) {
                        Ok(name) => name,
                        Err(_) => unreachable!(),
                    },
                ),
                ours: || $ours as *const () as usize,
                hooks: &$hooks,
                image: $image,
            };

            // Neither register carries an argument.
            #[unsafe(naked)]
            #[unsafe(no_mangle)]
            unsafe extern "C" fn $symbol() {
                #[cfg(target_arch = "x86_64")]
        std::arch::naked_asm!("lea r11, [rip + {}]", "jmp {}", sym EXPORT, sym $crate::entry::enter);
                #[cfg(target_arch = "aarch64")]
                std::arch::naked_asm!(
                    "adrp x17, {0}",
                    "add x17, x17, :lo12:{0}",
                    "b {1}",
                    sym EXPORT,
                    sym $crate::entry::enter
                );
            }
        };
    };
}

/// # Safety
/// `r11` holds the address of a static [`Export`].
#[cfg(target_arch = "x86_64")]
#[unsafe(naked)]
pub unsafe extern "C" fn enter() {
    // `rax` counts the floating arguments of a function like `printf`.
    naked_asm!(
        "push rdi; push rsi; push rdx; push rcx; push r8; push r9; push rax",
        "sub rsp, 128",
        ".irp i, 0, 1, 2, 3, 4, 5, 6, 7; movaps [rsp + 16 * \\i], xmm\\i; .endr",
        "mov rdx, r11",
        "mov rcx, [rsp + 184]",
        "call {route}",
        "mov r11, rax",
        ".irp i, 0, 1, 2, 3, 4, 5, 6, 7; movaps xmm\\i, [rsp + 16 * \\i]; .endr",
        "add rsp, 128",
        "pop rax; pop r9; pop r8; pop rcx; pop rdx; pop rsi; pop rdi",
        "jmp r11",
        route = sym route,
    )
}

/// # Safety
/// `x17` holds the address of a static [`Export`].
#[cfg(target_arch = "aarch64")]
#[unsafe(naked)]
pub unsafe extern "C" fn enter() {
    // `x8` says where a large result goes.
    naked_asm!(
        "stp x8, x30, [sp, #-208]!",
        "stp x0, x1, [sp, #16]; stp x2, x3, [sp, #32]; stp x4, x5, [sp, #48]; stp x6, x7, [sp, #64]",
        "stp q0, q1, [sp, #80]; stp q2, q3, [sp, #112]; stp q4, q5, [sp, #144]; stp q6, q7, [sp, #176]",
        "mov x2, x17",
        "mov x3, x30",
        "bl {route}",
        "mov x16, x0",
        "ldp q0, q1, [sp, #80]; ldp q2, q3, [sp, #112]; ldp q4, q5, [sp, #144]; ldp q6, q7, [sp, #176]",
        "ldp x0, x1, [sp, #16]; ldp x2, x3, [sp, #32]; ldp x4, x5, [sp, #48]; ldp x6, x7, [sp, #64]",
        "ldp x8, x30, [sp], #208",
        "br x16",
        route = sym route,
    )
}

/// The function that gets a call which returns to `caller`, and begins with these arguments.
extern "C" fn route(first: usize, second: usize, export: &'static Export, caller: usize) -> usize {
    /// A program can reach a hook by `dlsym` where no library has the function. NULL and `MagickFalse` are both 0.
    extern "C" fn nobody() -> usize {
        0
    }
    // Several libraries may have a function of this name. An ImageMagick ranks highest if it made the call's image, and
    // lowest if it did not. Any other library lies between. A hook with no image to go by prefers ImageMagick.
    let rank = |target: &Target| match (target.magick, export.image.map(|argument| [first, second][argument]))
    {
        (None, _) => 1,
        (Some(_), None) => 2,
        (Some(library), Some(image)) => {
            2 * u8::from(panics::catch(|| Ok(Host::has_made(library, image))).unwrap_or(false))
        }
    };
    match export.function.target(caller, rank) {
        Some(target) if target.magick.is_some() => {
            ARRIVING.set(Some((export, target)));
            (export.ours)()
        }
        Some(target) => target.address,
        None => nobody as *const () as usize,
    }
}
