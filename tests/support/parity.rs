//! Runs command lines on each host with and without us, and compares the results.
//!
//! A fallback makes any such comparison pass, so each case also checks what the log says.

use super::drivers::driver_over;
use super::hosts::{Host, hosts, words};
use super::picture::{self, Bar, Picture};
use super::rota::{Rota, Run};
use super::ways::{LOW_BANDS, Way, builtin_ways, opencl_ways, tests_opencl};
use base::release::Quirks;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

/// Each row of these results is a column of the source, so that a band needs all of it.
pub const TRANSPOSING: [&str; 4] =
    ["-orient RightTop -auto-orient", "-transpose", "-transverse", "-rotate -90"];

const MARK: &str = "--case--";
const MISMATCH: &str = "the self-check found other results for ";

#[derive(Clone, Copy, PartialEq)]
enum Expect {
    Exact,
    WithinAStep,
    Decline,
    /// The call declines, and some of the calls that the host then makes inside it run.
    InnerCalls,
    /// Any call may decline, but so many in a hundred must run. One that ran in floats is within a step.
    Share(usize),
}

/// Cases for one operation. A case is the arguments that leave one image, such as `rgb.pam -blur 0x3`.
pub struct Suite {
    operation: &'static str,
    cases: Vec<String>,
    only: Box<dyn Fn(&Host) -> bool>,
    env: Vec<(&'static str, OsString)>,
    logged: &'static str,
    in_bands: bool,
    on_builtin: bool,
    on_opencl: bool,
    is_served: bool,
    in_full_on_opencl: bool,
    is_legacy: bool,
    fills_memory: bool,
    survives_fusing: bool,
    is_unchecked: bool,
    /// The library that prints the host's accounts, for a suite that compares those and the files.
    accounts: Option<PathBuf>,
    /// Parts of the cases that need not be identical.
    exceptions: Vec<&'static str>,
}

/// `TEST_UNUSUAL_HOST` is for a host whose formulas are patched. The self-check may then decline any case,
/// and the rest need meet only the documented floor.
fn is_unusual_host() -> bool {
    std::env::var_os("TEST_UNUSUAL_HOST").is_some()
}

/// A distribution can patch a formula at any time, and the self-check then turns the operation away. Case after case
/// fails because of that, so this says it in one line.
pub fn assert_host_is_known(host: &Host, log: &str) {
    if let Some((_, what)) =
        log.lines().filter(|line| !line.contains("the host fuses")).find_map(|line| line.split_once(MISMATCH))
    {
        panic!("{} differs from us, perhaps since an update of its package: {what}", host.name);
    }
}

/// The number of bands in the log's line about a call that ran.
pub fn bands(line: &str) -> usize {
    let number = line.split_once("bands: ").and_then(|(_, rest)| rest.split(',').next()?.parse().ok());
    number.unwrap_or_else(|| panic!("no bands in {line:?}"))
}

impl Suite {
    /// `operation` is its name in the log.
    pub fn new(operation: &'static str, cases: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let cases: Vec<String> = cases.into_iter().map(Into::into).collect();
        assert!(!cases.is_empty());
        Self {
            operation,
            cases,
            only: Box::new(|_| true),
            env: Vec::new(),
            logged: "",
            in_bands: false,
            on_builtin: true,
            on_opencl: tests_opencl(),
            is_served: true,
            in_full_on_opencl: false,
            is_legacy: false,
            fills_memory: false,
            survives_fusing: false,
            is_unchecked: false,
            accounts: None,
            exceptions: Vec::new(),
        }
    }

    /// Cases of any operations.
    pub fn mixed(cases: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self::new("", cases)
    }

    pub fn only(self, only: impl Fn(&Host) -> bool + 'static) -> Self {
        Self { only: Box::new(only), ..self }
    }

    /// For an operation that the module of a rebuilt host lacks.
    pub fn preloaded(self) -> Self {
        self.only(|host| !host.rebuilt)
    }

    /// For a host that reads memory which it never set. The allocator then fills that alike, with and without us.
    pub fn with_unset_memory_alike(self) -> Self {
        Self { fills_memory: true, ..self }
    }

    /// The cases must run in a host that fuses its arithmetic too. Other suites' cases may decline there for that reason.
    pub fn surviving_fusing(self) -> Self {
        Self { survives_fusing: true, ..self }
    }

    /// For cases under limits that would put a self-check's images on disk, where it takes seconds.
    pub fn unchecked(self) -> Self {
        Self { is_unchecked: true, ..self }
    }

    /// Also compares what is charged to the host's limits after each case, and the bytes of a JPEG, a PNG and a MIFF.
    pub fn down_to_the_files(self) -> Self {
        // This is the time in the files.
        Self { accounts: Some(driver_over("accounts", "")), ..self.preloaded() }
            .env("SOURCE_DATE_EPOCH", "1000000000")
    }

    /// For cases that would only make a driver compile what other suites cover.
    pub fn builtin_only(self) -> Self {
        Self { on_opencl: false, ..self }
    }

    /// The cases run on an OpenCL device whatever `TEST_WAYS` says.
    pub fn also_on_opencl(self) -> Self {
        Self { on_opencl: true, ..self }
    }

    /// For cases that are about a driver.
    pub fn opencl_only(self) -> Self {
        Self { on_builtin: false, ..self.also_on_opencl() }
    }

    /// For cases that an OpenCL device cannot do. The built-in device would take those over from a server.
    pub fn on_a_driver_in_the_process(self) -> Self {
        Self { is_served: false, ..self.opencl_only() }
    }

    /// An OpenCL device gets the CPU schedule as well as the GPU's, and makes its self-checks.
    pub fn in_full_on_opencl(self) -> Self {
        Self { in_full_on_opencl: true, ..self.also_on_opencl() }
    }

    /// Runs the cases as ImageMagick 7's `magick convert` does, which reaches other functions than `magick`.
    pub fn in_the_old_syntax(self) -> Self {
        Self { is_legacy: true, ..self.only(|host| host.is7() && !host.rebuilt) }
    }

    pub fn env(mut self, name: &'static str, value: impl Into<OsString>) -> Self {
        self.env.push((name, value.into()));
        self
    }

    /// Allows a call only so much of an OpenCL device's memory, and demands that each is cut into bands.
    pub fn in_bands(self, kibibytes: usize) -> Self {
        Self { in_bands: true, ..self.env("MAGICK_ACCEL_MEMORY", format!("{kibibytes}k")) }
    }

    /// Holds the cases that contain `part` to [`Bar::NearlyIdentical`]. Say why, beside the call.
    pub fn except(mut self, part: &'static str) -> Self {
        assert!(self.cases.iter().any(|case| case.contains(part)), "no case has {part}");
        self.exceptions.push(part);
        self
    }

    /// Each case runs, in the ways that the [`Rota`] gives each host, and every sample is the host's own.
    pub fn assert_exact(self) {
        self.check(Expect::Exact);
    }

    /// The same, and each call goes through in excerpts, since an image is on disk.
    pub fn assert_streamed(self) {
        Self { logged: ", streamed: ", ..self }.assert_exact();
    }

    /// Each case runs in fast precision, and is within one step. A Q8 host stays exact, and so does the built-in device.
    pub fn assert_close_when_fast(self) {
        Self { logged: ", fast,", ..self.env("MAGICK_ACCEL_PRECISION", "fast") }.check(Expect::WithinAStep);
    }

    /// For cases in which the host's own result is its C library's rounding error. Say why, beside the call.
    pub fn assert_within_a_step(self) {
        self.check(Expect::WithinAStep);
    }

    /// Each case declines with a reason that contains `reason`, and gives the host's own result.
    pub fn assert_declines(self, reason: &'static str) {
        assert!(!reason.is_empty());
        Self { logged: reason, ..self }.check(Expect::Decline);
    }

    /// Each call declines, one of its inner calls runs, and every sample is the host's own.
    pub fn assert_left_to_inner_calls(self) {
        self.check(Expect::InnerCalls);
    }

    /// Every result is the host's own, most calls run, and the self-check turns none away.
    pub fn assert_same_and_mostly_ran(self) {
        self.check(Expect::Share(70));
    }

    /// The same, where only an outer function may decline, and leave the work to its inner call.
    pub fn assert_same_and_all_ran(self) {
        self.check(Expect::Share(95));
    }

    /// The same for cases under limits so tight that many calls have no room.
    pub fn assert_same_and_often_ran(self) {
        self.check(Expect::Share(50));
    }

    /// For a driver that may be wrong. It must have been tried, but every call may decline.
    pub fn assert_close_or_declined(self) {
        self.check(Expect::Share(0));
    }

    fn check(&self, expect: Expect) {
        let builtin = if self.on_builtin { builtin_ways() } else { Vec::new() };
        let mut opencl =
            if self.on_opencl { opencl_ways(&self.env, self.in_full_on_opencl) } else { Vec::new() };
        opencl.retain(|way| self.is_served || !way.is_served());
        let mut faults = Vec::new();
        let chosen: Vec<_> = hosts().iter().filter(|host| (self.only)(host)).collect();
        assert!(!chosen.is_empty() || hosts().iter().all(|host| host.rebuilt), "no host suits these cases");
        let rota = Rota {
            hosts: &chosen,
            builtin: &builtin,
            opencl: &opencl,
            checks_opencl: self.in_full_on_opencl,
        };
        for &host in &chosen {
            let runs = rota.runs(host);
            if runs.is_empty() {
                continue;
            }
            let (theirs, ours) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
            let mut plain = host.plain();
            plain.envs(self.env.iter().filter(|(name, _)| !name.starts_with("MAGICK_ACCEL")).cloned());
            let their_logs = self.run(plain, theirs.path());
            for Run { way, is_checked } in runs {
                let logs = self.run(self.ours(host, way, expect, is_checked), ours.path());
                // A driver that may be wrong leaves calls to the built-in device.
                if expect != Expect::Share(0) {
                    way.assert_taken(&logs.concat());
                }
                let earlier = faults.len();
                if let Expect::Share(percent) = expect {
                    let log = logs.concat();
                    let [ran, declined, checked] =
                        [" ran on ", " declined: ", MISMATCH].map(|part| log.matches(part).count());
                    let is_enough = ran + checked > 0 && 100 * ran >= percent * (ran + declined);
                    // Many calls decline in a host that fuses, but some must still run.
                    let is_fault = if host.fuses {
                        percent > 0 && ran == 0
                    } else {
                        !is_enough || (percent > 0 && checked > 0)
                    };
                    if !is_unusual_host() && is_fault {
                        let declines: Vec<_> =
                            log.lines().filter(|line| line.contains(" declined: ")).collect();
                        faults.push(format!("{} ({way}): {ran} ran, beside {declines:#?}", host.name));
                    }
                }
                for (i, log) in logs.iter().enumerate() {
                    // The host's own result differs from run to run.
                    if Quirks::of(host.version).dissolve_is_random
                        && log.contains("Dissolve picks samples at random")
                    {
                        continue;
                    }
                    let stems = [&ours, &theirs].map(|folder| folder.path().join(i.to_string()));
                    let [ours, theirs] = stems.each_ref().map(|stem| Picture::read(host, stem));
                    let is_excepted = self.exceptions.iter().any(|part| self.cases[i].contains(part));
                    let bar = match expect {
                        Expect::Share(0) if log.contains(", fast,") => Bar::WithinAStep,
                        Expect::Exact | Expect::Share(_) if is_unusual_host() => Bar::NearlyIdentical,
                        Expect::Exact if is_excepted => Bar::NearlyIdentical,
                        Expect::Exact | Expect::Decline | Expect::InnerCalls | Expect::Share(_) => {
                            Bar::Identical
                        }
                        Expect::WithinAStep => Bar::WithinAStep,
                    };
                    let fault = self
                        .log_fault(host, way, log, &their_logs[i], expect)
                        .or_else(|| Some(format!("{}, and the log is {log:?}", ours.fault(&theirs, bar)?)));
                    if let Some(fault) = fault
                        .or_else(|| self.accounts.as_ref().and_then(|_| picture::file_fault(&stems, &theirs)))
                    {
                        faults.push(format!("{} ({way}): {}\n    {fault}", host.name, self.cases[i]));
                    }
                }
                if faults.len() > earlier {
                    let checked = || self.run(self.ours(host, way, expect, true), ours.path());
                    assert_host_is_known(host, &if is_checked { logs } else { checked() }.concat());
                }
            }
        }
        assert!(faults.is_empty(), "{} faults:\n{}", faults.len(), faults[..faults.len().min(20)].join("\n"));
    }

    fn ours(&self, host: &Host, way: &Way, expect: Expect, is_checked: bool) -> Command {
        let mut command = way.command(host);
        command.envs(self.env.clone()).envs((self.in_bands && way.is_builtin()).then_some(LOW_BANDS));
        // With a driver or a host that may be wrong, the self-check is what keeps the result right.
        let needs_checks = expect == Expect::Share(0) || is_unusual_host() || host.fuses;
        if (!is_checked || self.is_unchecked) && !needs_checks {
            command.env("MAGICK_ACCEL_TEST_UNCHECKED", "1");
        }
        command
    }

    /// Mesa's compiler prints warnings that cannot be switched off.
    fn log_fault(&self, host: &Host, way: &Way, log: &str, theirs: &str, expect: Expect) -> Option<String> {
        let (ours, others): (Vec<_>, Vec<_>) = log
            .lines()
            .filter(|line| !line.starts_with("MESA: warning"))
            .partition(|line| line.starts_with("magick-accel: "));
        let is_for_fusing = log.contains("the host fuses") && !log.contains("otherwise than we do");
        let is_turned_away = match is_unusual_host() {
            true => log.contains("self-check found") || log.contains("the host fuses"),
            false => host.fuses && !self.survives_fusing && is_for_fusing,
        };
        if matches!(expect, Expect::Share(_)) || is_turned_away {
            return (!others.into_iter().eq(theirs.lines()))
                .then(|| format!("the log is {log:?}, for {theirs:?}"));
        }
        let verdict = if expect == Expect::Decline { "declined" } else { "ran" };
        if expect == Expect::InnerCalls {
            let is_right =
                log.split_once("tried next\n").is_some_and(|(_, inner)| inner.contains(" ran on "));
            return (!is_right || !others.into_iter().eq(theirs.lines()))
                .then(|| format!("the log is {log:?}"));
        }
        let named = ours.iter().filter_map(|line| line["magick-accel: ".len()..].split_once(' '));
        let is_about = |name| self.operation.is_empty() || name == host.log_name(self.operation);
        let verdicts: Vec<_> = named.filter(|line| is_about(line.0)).map(|line| line.1).collect();
        let stays_exact = host.q8 || (way.is_builtin() && !host.fuses);
        let logged = if self.logged == ", fast," && stays_exact { ", exact," } else { self.logged };
        let right = !verdicts.is_empty()
            && verdicts.iter().all(|line| line.starts_with(verdict) && line.contains(logged))
            && (!self.in_bands || verdicts.iter().all(|line| bands(line) > 1));
        (!right || !others.into_iter().eq(theirs.lines())).then(|| format!("the log is {log:?}"))
    }

    /// Runs all cases in one process, and returns what each printed.
    fn run(&self, host: Command, folder: &Path) -> Vec<String> {
        // Unbuffered, so that the marks on standard output fall between the right log lines.
        let mut command = Command::new("stdbuf");
        command.current_dir(host.get_current_dir().unwrap());
        command.envs(host.get_envs().filter_map(|(name, value)| Some((name, value?))));
        // ImageMagick 6 scales an unset opacity where none is in use.
        if self.fills_memory || self.cases.iter().any(|case| case.contains("-scale")) {
            command.env("GLIBC_TUNABLES", "glibc.malloc.perturb=255:glibc.malloc.tcache_count=0");
        }
        if let Some(accounts) = &self.accounts {
            let ours = host.get_envs().find(|(name, _)| *name == "LD_PRELOAD").and_then(|(_, list)| list);
            let libraries = ours.into_iter().flat_map(std::env::split_paths).chain([accounts.clone()]);
            command.env("LD_PRELOAD", std::env::join_paths(libraries).unwrap());
        }
        command.arg("-o0").arg(host.get_program());
        command.args(self.is_legacy.then_some("convert")).arg("-respect-parenthesis");
        for (i, case) in self.cases.iter().enumerate() {
            let stem = folder.join(i.to_string());
            command.arg("(").args(words(case));
            command.args(self.accounts.iter().flat_map(|_| picture::files(&stem))).args(picture::dump(&stem));
            command.args(["-format", MARK, "-write", "info:", ")", "+delete"]);
        }
        let file = std::fs::File::create(folder.join("log")).unwrap();
        let status =
            command.args(["xc:", "null:"]).stdout(file.try_clone().unwrap()).stderr(file).status().unwrap();
        let log = std::fs::read_to_string(folder.join("log")).unwrap();
        let mut logs: Vec<String> = log.split(MARK).map(String::from).collect();
        let rest = logs.pop().unwrap_or_default();
        let finished = status.success() && logs.len() == self.cases.len();
        assert!(
            finished,
            "{:?} ended with {} at {:?}: {rest}",
            host.get_program(),
            status,
            self.cases.get(logs.len())
        );
        logs
    }
}
