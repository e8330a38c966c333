//! Running clang on OpenCL C.

use std::io::Write;
use std::path::Path;
use std::process::Command;

/// Nothing may be fused unless a kernel asks for it, and nothing reads `errno`. No exception passes through a kernel.
const OPTIONS: &str = "-x cl -cl-std=CL1.2 -w -O2 -ffp-contract=off -fno-math-errno -fPIC -fvisibility=hidden \
                       -fno-asynchronous-unwind-tables -fno-ident";

pub struct Clang {
    pub program: String,
    /// Rust's name for the processor that the library is built for.
    pub architecture: String,
    /// All that an object depends on, beyond its own text and options.
    pub identity: String,
    options: String,
}

impl Clang {
    pub fn new() -> Self {
        let program = std::env::var("CLANG").unwrap_or("clang".into());
        let Ok(version) = Command::new(&program).arg("-dumpversion").output() else {
            eprintln!(
                "`{program}` is missing. Install clang 14 or later (Debian: apt install clang), or set CLANG."
            );
            std::process::exit(1);
        };
        let (architecture, target) = (crate::variable("CARGO_CFG_TARGET_ARCH"), crate::variable("TARGET"));
        let options =
            format!("{OPTIONS} --target={target} -DCASTS_SATURATE={}", u8::from(architecture == "aarch64"));
        let identity = format!("{} {options}", String::from_utf8_lossy(&version.stdout));
        Self { program, architecture, identity, options }
    }

    /// Runs clang on `text`, and returns what it has printed.
    fn run(
        &self,
        text: &str,
        options: &str,
        configure: impl FnOnce(&mut Command) -> &mut Command,
    ) -> Vec<u8> {
        let mut file = tempfile::tempfile().expect("a temporary file can be made");
        file.write_all(text.as_bytes())
            .and_then(|()| std::io::Seek::rewind(&mut file))
            .expect("it can be written");
        let mut command = Command::new(&self.program);
        command.args(self.options.split_whitespace()).args(options.split_whitespace()).arg("-").stdin(file);
        let output = configure(&mut command).output().expect("clang can be run");
        assert!(output.status.success(), "{command:?} failed:\n{}", String::from_utf8_lossy(&output.stderr));
        output.stdout
    }

    pub fn preprocess(&self, text: &str, options: &str) -> String {
        String::from_utf8(self.run(text, options, |clang| clang.args(["-E", "-P"])))
            .expect("kernels are UTF-8")
    }

    /// Clang gives the object its name only once it is complete.
    pub fn compile(&self, text: &str, options: &str, object: &Path) {
        self.run(text, options, |clang| clang.args(["-c", "-o"]).arg(object));
    }
}
