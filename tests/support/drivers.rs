//! OpenCL libraries that stand for drivers which we do not have. Name one in `OPENCL_DYLIB_PATH`.

use super::hosts::{root, succeed, words};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

/// Builds `c-tests/drivers/NAME.c`, which changes a few functions. The real library does the rest.
pub fn driver(name: &str) -> PathBuf {
    driver_over(name, "-l:libOpenCL.so.1")
}

/// The same, with another library in place of the real one. `link` is the linker's flags for it.
pub fn driver_over(name: &str, link: &str) -> PathBuf {
    library(name, &format!("c-tests/drivers/{name}.c"), link)
}

/// Counts the calls to the real library, and makes one go wrong.
pub fn faulty_opencl() -> &'static Path {
    static LIBRARY: LazyLock<PathBuf> =
        LazyLock::new(|| library("faulty", "c-tests/safety/faulty_opencl.c", "-D_GNU_SOURCE -pthread"));
    &LIBRARY
}

fn library(name: &str, source: &str, link: &str) -> PathBuf {
    let folder = root().join("build/drivers");
    std::fs::create_dir_all(&folder).unwrap();
    // Another test may be building or using the same library.
    let (draft, library) =
        (tempfile::NamedTempFile::new_in(&folder).unwrap(), folder.join(format!("lib{name}.so")));
    let flags = format!("-Wall -Wextra -Werror -shared -fPIC -ldl -Wl,--no-as-needed {link} -o");
    succeed(Command::new("cc").arg(source).args(words(&flags)).arg(draft.path()));
    draft.persist(&library).unwrap();
    library
}
