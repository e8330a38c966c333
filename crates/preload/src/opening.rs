//! The hook on `dlopen`, which lets the other hooks reach PHP's Imagick, and takes them out of other plug-ins' way.
//!
//! PHP 8.2 opens its extensions with `RTLD_DEEPBIND`, which binds an extension and the libraries
//! that come with it to each other, ahead of anything preloaded. So `dlopen` drops that flag for
//! this one extension, and passes every other call on as it is.

use base::panics;
use process::loader::Library;
use process::namesakes;
use std::arch::naked_asm;
use std::ffi::{CStr, c_char, c_int, c_void};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

const RTLD_NOLOAD: c_int = 4;
const RTLD_DEEPBIND: c_int = 8;

/// This is returned in two registers: `rax` and `edx`, or `x0` and `w1`.
#[repr(C)]
struct Onward {
    function: usize,
    flags: c_int,
}

/// The loader searches the paths of whoever calls `dlopen`, and knows the caller by its return
/// address. So this jumps to the real function, which Rust cannot promise to do.
#[unsafe(naked)]
#[unsafe(no_mangle)]
unsafe extern "C" fn dlopen(path: *const c_char, flags: c_int) -> *mut c_void {
    // The push also aligns the stack.
    #[cfg(target_arch = "x86_64")]
    naked_asm!("push rdi", "call {}", "pop rdi", "mov esi, edx", "jmp rax", sym onward);
    // The flags come back in the register that passes them on.
    #[cfg(target_arch = "aarch64")]
    naked_asm!("stp x0, x30, [sp, #-16]!", "bl {}", "mov x16, x0", "ldp x0, x30, [sp], #16", "br x16", sym onward);
}

fn exported(name: &CStr) -> Option<&'static CStr> {
    let operation = crate::HOOKED.binary_search(&name).ok().map(|place| crate::HOOKED[place]);
    let mut others = crate::pixel_caches::HOOKED
        .into_iter()
        .chain(crate::coders::HOOKED)
        .chain(crate::quantizer::HOOKED)
        .chain(crate::grayness::HOOKED);
    operation.or_else(|| others.find(|&hooked| hooked == name))
}

unsafe extern "C" fn onward(path: *const c_char, flags: c_int) -> Onward {
    static REAL: AtomicUsize = AtomicUsize::new(0);
    extern "C" fn no_loader() -> usize {
        0
    }
    if REAL.load(Relaxed) == 0 {
        let real = Library::NEXT.symbol(c"dlopen");
        REAL.store(real.map_or(no_loader as *const () as usize, |real| real.as_ptr() as usize), Relaxed);
    }
    if flags & RTLD_NOLOAD == 0 {
        let _ = panics::catch(|| {
            namesakes::bind_newcomers(exported);
            Ok(())
        });
    }
    // SAFETY: a path that `dlopen` is given is null or a C string.
    let name = (!path.is_null()).then(|| unsafe { CStr::from_ptr(path) }.to_bytes());
    let is_imagick = name.and_then(|name| name.rsplit(|&byte| byte == b'/').next()) == Some(b"imagick.so");
    Onward { function: REAL.load(Relaxed), flags: if is_imagick { flags & !RTLD_DEEPBIND } else { flags } }
}
