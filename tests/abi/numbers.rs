//! Every offset and enum value in the source.

use crate::support::hosts::{Host, hosts, root, sources, succeed};
use std::fmt::Write;
use std::process::Command;

/// The name and numbers of each call of `constructor`.
fn calls<'a>(text: &'a str, constructor: &str) -> Vec<(&'a str, Vec<String>)> {
    let parse = |rest: &'a str| {
        let (name, rest) =
            rest.trim_start().strip_prefix('"').expect("a literal name").split_once('"').unwrap();
        let numbers = rest
            .split(')')
            .next()
            .unwrap()
            .split([',', '[', ']'])
            .map(|number| number.trim().replace('_', ""));
        (name, numbers.filter(|number| !number.is_empty()).collect())
    };
    text.split(constructor).skip(1).map(parse).collect()
}

#[test]
fn numbers_match_the_headers() {
    let text = ["crates", "src"].map(|folder| sources(&root().join(folder))).concat();
    let (fields, codes) = (calls(&text, "Field::new("), calls(&text, "Code::new("));
    assert!(fields.len() > 10 && codes.len() > 10);
    for host in hosts() {
        // ImageMagick 6's layout depends on the size of a sample, and its headers serve every size.
        let builds: &[_] = if host.is7() { &[(3, 16, 1)] } else { &[(0, 8, 0), (1, 16, 0), (2, 16, 1)] };
        for &(column, depth, hdri) in builds {
            let folder = if host.is7() { "MagickCore" } else { "magick" };
            let mut program = format!("#include <stddef.h>\n#include <{folder}/MagickCore.h>\n");
            let fields =
                fields.iter().map(|(name, numbers)| (format!("offsetof(Image, {name})"), &numbers[column]));
            let codes =
                codes.iter().map(|(name, numbers)| (name.to_string(), &numbers[usize::from(host.is7())]));
            for (expression, value) in fields.chain(codes).filter(|fact| fact.1 != "ABSENT") {
                writeln!(program, "_Static_assert(({expression}) == {value}, \"{}\");", host.name).unwrap();
            }
            let file = tempfile::Builder::new().suffix(".c").tempfile().unwrap();
            std::fs::write(&file, program).unwrap();
            let mut compile = Command::new("cc");
            compile.args(["-fsyntax-only", "-w"]).args(host.flags("cflags")).arg(file.path());
            if !host.is7() {
                compile.args([
                    format!("-DMAGICKCORE_QUANTUM_DEPTH={depth}"),
                    format!("-DMAGICKCORE_HDRI_ENABLE={hdri}"),
                ]);
            }
            succeed(&mut compile);
        }
    }
}

/// Each host's `jpeglib.h` lies beside its own headers.
#[test]
fn libjpegs_layout_matches_its_headers() {
    use jpeg::libjpeg::layout::{FACTS, VERSIONS};
    let mut program =
        "#include <stddef.h>\n#include <stdio.h>\n#include <jpeglib.h>\n#include <jerror.h>\n".to_owned();
    for (i, version) in VERSIONS.iter().enumerate() {
        writeln!(program, "#if JPEG_LIB_VERSION == {version}\n#pragma message(\"checked\")").unwrap();
        for (expression, values) in FACTS.concat() {
            writeln!(program, "_Static_assert({expression} == {}, \"{version}\");", values[i]).unwrap();
        }
        program += "#endif\n";
    }
    let file = tempfile::Builder::new().suffix(".c").tempfile().unwrap();
    std::fs::write(&file, program).unwrap();
    let is_checked = |host: &&Host| {
        let headers = host.path().ancestors().nth(2).unwrap().join("include");
        let said =
            succeed(Command::new("cc").args(["-fsyntax-only", "-I"]).arg(headers).arg(file.path())).stderr;
        String::from_utf8_lossy(&said).contains("checked")
    };
    // One host of `make test-hosts` has IJG's libjpeg 9.
    assert!(hosts().iter().filter(is_checked).count() + 1 >= hosts().len().max(2));
}
