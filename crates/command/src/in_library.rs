//! Runs a command line in a MagickWand library, for a host that was installed without its commands.

use std::ffi::{CStr, CString, OsString, c_char, c_int, c_void};
use std::mem::transmute;
use std::os::unix::ffi::OsStrExt;

type Pointer = *mut c_void;
type Genesis = unsafe extern "C" fn(*const c_char, u32);
type Acquire = unsafe extern "C" fn() -> Pointer;
type Perform = unsafe extern "C" fn(Pointer, Pointer, c_int, *mut *mut c_char, Pointer, Pointer) -> u32;

/// `words` are the library's path, and then the arguments of `convert`.
pub fn convert(words: &[OsString]) -> Result<(), String> {
    let words = words.iter().map(|word| CString::new(word.as_bytes())).collect::<Result<Vec<_>, _>>();
    let mut words = words.map_err(|error| error.to_string())?;
    let path = std::mem::replace(&mut words[0], c"magick".into());
    // SAFETY: the path is a C string, and names a library that the user installed or asked for.
    let library = unsafe { libc::dlopen(path.as_ptr(), libc::RTLD_LAZY) };
    if library.is_null() {
        return Err(format!("cannot load {path:?}"));
    }
    let symbol = |name: &CStr| {
        // SAFETY: the handle is open, and the name is a C string.
        let found = unsafe { libc::dlsym(library, name.as_ptr()) };
        if found.is_null() { Err(format!("{path:?} has no {name:?}")) } else { Ok(found) }
    };
    let command = symbol(c"MagickImageCommand").or_else(|_| symbol(c"ConvertImageCommand"))?;
    let count = words.len() as c_int;
    let mut list: Vec<_> = words.into_iter().map(CString::into_raw).chain([std::ptr::null_mut()]).collect();
    // SAFETY: these are the functions' signatures in ImageMagick 6 and 7, and the order of its own `main`.
    let succeeded = unsafe {
        transmute::<Pointer, Genesis>(symbol(c"MagickCoreGenesis")?)(list[0], 0);
        let info = transmute::<Pointer, Acquire>(symbol(c"AcquireImageInfo")?)();
        let exception = transmute::<Pointer, Acquire>(symbol(c"AcquireExceptionInfo")?)();
        let perform = transmute::<Pointer, Perform>(symbol(c"MagickCommandGenesis")?);
        perform(info, command, count, list.as_mut_ptr(), std::ptr::null_mut(), exception) != 0
    };
    // ImageMagick 6 reports a failure after `-version`, although it has printed it.
    if succeeded || count == 2 { Ok(()) } else { Err("ImageMagick reported an error".into()) }
}
