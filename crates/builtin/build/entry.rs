//! Generating a program's *entry*: the one function that the library calls, which unpacks a kernel's arguments.
//!
//! Kernels have a calling convention of their own, and take vectors by value. So each becomes a static function. For
//! `__kernel void fill(__global int *to, const int2 rows)`, the entry then has this case:
//!
//! ```c
//! case 123u: fill(*(__global void *__global const *)(slots + 0), *(__global const int2 *)(slots + 128)); return 1;
//! ```

use crate::convention::{SLOT_BYTES, kernel_number};

/// What goes before a program's own texts. The attribute keeps kernels apart, and marks them in the preprocessed text.
pub const PRELUDE: &[&str] = &[
    "#define __kernel static __attribute__((noinline, nothrow))",
    include_str!("../../../kernels/builtins.cl"),
];
const MARK: &str = "__attribute__((noinline, nothrow)) void ";

/// Objects are compiled afresh when the way of making an entry changes.
pub const IDENTITY: &str = concat!(include_str!("entry.rs"), include_str!("../src/convention.rs"));

/// The expression for a kernel's parameter number `index`, which is declared as `declaration`.
fn argument((index, declaration): (usize, &str)) -> String {
    let (kind, _name) = declaration.trim().rsplit_once(char::is_whitespace).expect("a parameter has a type");
    let kind = if declaration.contains('*') { "void *__global const" } else { kind };
    format!("*(__global {kind} *)(slots + {})", index * SLOT_BYTES)
}

/// The entry for a preprocessed program. Its name is the macro `ENTRY`.
pub fn for_kernels_in(text: &str) -> String {
    let case = |after_mark: &str| {
        let (name, rest) = after_mark.split_once('(').expect("a kernel has parameters");
        let (name, parameters) = (name.trim(), rest.split_once(')').expect("they end").0);
        let arguments: Vec<_> = parameters.split(',').enumerate().map(argument).collect();
        format!("case {}u: {name}({}); return 1;\n", kernel_number(name.as_bytes()), arguments.join(", "))
    };
    let cases: String = text.split(MARK).skip(1).map(case).collect();
    format!(
        "\nint ENTRY(const uint kernel_number, __global const char *slots) {{\nswitch (kernel_number) {{\n{cases}}}\nreturn 0;\n}}\n"
    )
}
