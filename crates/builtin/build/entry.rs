//! Generating a program's *entry*: the one function that the library calls, which unpacks a kernel's arguments.
//!
//! Kernels have a calling convention of their own, and take vectors by value. So each becomes a static function. For
//! `__kernel void fill(__global int *to, const int2 rows)`, the entry then has this case:
//!
//! ```c
//! case 123u: fill(*(__global void *__global const *)(slots),
//!                 *(__global const int2 *)(slots + SLOTS_OF(void *__global const))); return 1;
//! ```

use crate::convention::{SLOT_BYTES, kernel_number};

/// What goes before a program's own texts. The attribute keeps kernels apart, and marks them in the preprocessed text.
pub const PRELUDE: &[&str] = &[
    "#define __kernel static __attribute__((noinline, nothrow))",
    include_str!("../../../kernels/shared/builtins.cl"),
];
const MARK: &str = "__attribute__((noinline, nothrow)) void ";

/// Objects are compiled afresh when the way of making an entry changes.
pub const IDENTITY: &str = concat!(include_str!("entry.rs"), include_str!("../src/convention.rs"));

/// The expressions for a kernel's arguments, given the declarations of its parameters.
fn arguments(parameters: &str) -> String {
    let mut address = String::from("slots");
    let argument = |declaration: &str| {
        let (kind, _name) =
            declaration.trim().rsplit_once(char::is_whitespace).expect("a parameter has a type");
        let kind = if declaration.contains('*') { "void *__global const" } else { kind };
        let value = format!("*(__global {kind} *)({address})");
        address += &format!(" + SLOTS_OF({kind})");
        value
    };
    parameters.split(',').map(argument).collect::<Vec<_>>().join(", ")
}

/// The entry for a preprocessed program. Its name is the macro `ENTRY`.
pub fn for_kernels_in(text: &str) -> String {
    let case = |after_mark: &str| {
        let (name, rest) = after_mark.split_once('(').expect("a kernel has parameters");
        let (name, parameters) = (name.trim(), rest.split_once(')').expect("they end").0);
        format!("case {}u: {name}({}); return 1;\n", kernel_number(name.as_bytes()), arguments(parameters))
    };
    let cases: String = text.split(MARK).skip(1).map(case).collect();
    format!(
        "\n#define SLOTS_OF(type) ((sizeof(__global type) + {SLOT_BYTES} - 1) / {SLOT_BYTES} * {SLOT_BYTES})\n\
         int ENTRY(const uint kernel_number, __global const char *slots) {{\nswitch (kernel_number) {{\n{cases}}}\nreturn 0;\n}}\n"
    )
}
