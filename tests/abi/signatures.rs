//! The signatures of the functions that we call and of those that we hook.
//!
//! A signature is compared as a word with a letter for its result and then for each argument: `p` for a
//! pointer, `d` for a double, `f` for a float, `i` for an enum or another small integer, `l` for an integer
//! of 64 bits, and `v` for nothing. That is all that decides which register carries what. The one struct that is
//! passed by value, ImageMagick 6's `PixelPacket`, travels as `l`, or as `F` if it holds four floats.

use crate::support::hosts::{Host, hosts, succeed};
use host::bindings::hooked;
use host::magick::functions::{OPTIONAL, REQUIRED};
use std::collections::HashMap;
use std::process::Command;

/// Functions that hosts export, but declare only in headers that are not installed.
const PRIVATE: [&str; 7] = [
    "AcquireResizeFilter",
    "DestroyResizeFilter",
    "GetResizeFilterWeight",
    "IsBlobSeekable",
    "ReadBlob",
    "SeekBlob",
    "TellBlob",
];

const PRINTER: &str = r#"
#include <stdio.h>
#include <type_traits>
template <class T> const char *letter() {
    if constexpr (std::is_void_v<T>) return "v";
    else if constexpr (std::is_pointer_v<T>) return "p";
    else if constexpr (std::is_class_v<T>) return sizeof(T) == 16 ? "F" : "l";
    else if constexpr (std::is_floating_point_v<T>) return sizeof(T) == 8 ? "d" : "f";
    else return sizeof(T) == 8 ? "l" : "i";
}
template <class R, class... A> void print(R (*)(A...)) { for (auto c : {letter<R>(), letter<A>()...}) fputs(c, stdout); }
template <class R, class... A> void print(R (*)(A..., ...)) { print((R (*)(A...)) 0); putchar('.'); }
#define PRINT(name) printf(#name " "); print((decltype(&name)) 0); putchar('\n');
"#;

/// The word of each of these functions that the host's headers declare.
fn declared(host: &Host, names: &[&str]) -> HashMap<String, String> {
    let folder = tempfile::tempdir().unwrap();
    let (source, program) = (folder.path().join("print.cpp"), folder.path().join("print"));
    let headers = if host.is7() { "MagickCore" } else { "magick" };
    let includes = format!("#include <initializer_list>\n#include <{headers}/MagickCore.h>\n");
    let compile = |text: &str, flags: &[&str]| {
        std::fs::write(&source, text).unwrap();
        succeed(
            Command::new("cc").args(["-std=c++17", "-w"]).args(host.flags("cflags")).arg(&source).args(flags),
        )
    };
    let text = String::from_utf8(compile(&includes, &["-E"]).stdout).unwrap();
    let is_declared =
        |name: &&&str| [' ', '*'].iter().any(|before| text.contains(&format!("{before}{name}(")));
    let calls: String = names.iter().filter(is_declared).map(|name| format!("PRINT({name})\n")).collect();
    compile(&format!("{includes}{PRINTER}int main() {{\n{calls}}}\n"), &["-o", program.to_str().unwrap()]);
    let printed = String::from_utf8(succeed(&mut Command::new(program)).stdout).unwrap();
    printed.lines().map(|line| line.split_once(' ').unwrap()).map(|(a, b)| (a.into(), b.into())).collect()
}

/// The word for a list of Rust types.
fn word(types: &str) -> String {
    let letter = |text: &str| match text {
        _ if text.starts_with('*') => 'p',
        "f64" => 'd',
        "f32" => 'f',
        "[f32; 4]" => 'F',
        "u32" => 'i',
        "usize" | "isize" | "u64" | "i64" => 'l',
        "()" => 'v',
        "..." => '.',
        _ => panic!("no letter for {text:?}"),
    };
    types.split(',').map(str::trim).filter(|text| !text.is_empty()).map(letter).collect()
}

#[test]
fn the_hooks_take_what_the_headers_declare() {
    for host in hosts() {
        let hooks =
            || hooked().flat_map(|operation| operation.hooks.iter().map(move |hook| (operation, hook)));
        let names: Vec<_> = hooks().map(|(_, hook)| hook.symbol.to_str().unwrap()).collect();
        let declared = declared(host, &names);
        for ((operation, hook), name) in hooks().zip(names) {
            let result = match (operation.in_place, operation.takes_a_list) {
                (true, true) => 'v',
                (true, false) => 'i',
                (false, _) => 'p',
            };
            if hook.takes_text_on_six && !host.is7() {
                assert!(declared[name].ends_with('p'), "{}: {name}", host.name);
                continue;
            }
            let signature = hook.signature(host.version.major(), host.hdri);
            let ours = signature.map(|signature| format!("{result}p{}", word(&signature.types.join(","))));
            assert_eq!(ours.as_ref(), declared.get(name), "{}: {name}", host.name);
        }
    }
}

#[test]
fn the_functions_that_we_call_take_what_the_headers_declare() {
    for host in hosts() {
        // The optional functions have ImageMagick 6's signatures. Those that only 7 has are listed apart, but for two that take
        // a mask of either width.
        let is_sevens =
            |name| ["GetPixelInfo", "IsFuzzyEquivalencePixel", "IsFuzzyEquivalencePixelInfo"].contains(&name);
        let optional = OPTIONAL.iter().filter(|declaration| is_sevens(declaration.0) == host.is7());
        let mut table: Vec<_> = REQUIRED.iter().chain(optional).collect();
        table.retain(|declaration| !["SetPixelChannelMask", "SetImageChannelMask"].contains(&declaration.0));
        let names: Vec<_> = table.iter().map(|declaration| declaration.0).collect();
        let declared = declared(host, &names);
        for name in names {
            let Some(theirs) = declared.get(name) else {
                assert!(PRIVATE.contains(&name), "{} does not declare {name}", host.name);
                continue;
            };
            // A function whose arguments are samples is in the table once for each type of sample.
            let entries = table.iter().filter(|declaration| declaration.0 == name);
            let mut ours =
                entries.map(|(_, arguments, result)| (word(&format!("{result},{arguments}")), arguments));
            let lacks_only_the_exception = |ours: &str, arguments: &str| {
                !host.is7() && arguments.ends_with("RawException") && ours[..ours.len() - 1] == *theirs
            };
            let agrees =
                ours.any(|(ours, arguments)| ours == *theirs || lacks_only_the_exception(&ours, arguments));
            assert!(agrees, "{}: {name} is {theirs}", host.name);
        }
    }
}
