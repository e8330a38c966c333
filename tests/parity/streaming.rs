//! Images whose pixel cache is on disk go through in excerpts.

use crate::support::parity::Suite;
use crate::support::sweep::LAYOUTS;
use host::bindings::hooked;

/// These need the whole image at once, or the whole of a second one.
const NOT_STREAMED: [&str; 6] =
    ["equalize", "contrast-stretch", "normalize", "emboss", "deskew", "hald-clut"];

/// Every image of the suites goes to disk, and an excerpt may take only a part of it.
fn on_disk(suite: Suite, memory: &'static str) -> Suite {
    suite.env("MAGICK_AREA_LIMIT", "30000").env("MAGICK_MEMORY_LIMIT", memory).env("MAGICK_MAP_LIMIT", "0")
}

#[test]
fn every_operations_first_sample_is_the_same_in_excerpts() {
    for operation in
        hooked().filter(|operation| !operation.is_random && !NOT_STREAMED.contains(&operation.name))
    {
        let Some(sample) = operation.samples.first().filter(|sample| sample.name != "shadow") else {
            continue;
        };
        let suite = Suite::new(operation.name, [format!("tall.pam {}", sample.options)]);
        on_disk(suite, "600KB").only(|host| host.has(operation)).assert_streamed();
    }
}

#[test]
fn an_upload_is_the_same_in_every_layout() {
    let steps = [
        "-orient RightTop -auto-orient",
        "-orient LeftBottom -auto-orient",
        "-flip",
        "-sample 90%",
        "-scale 80%",
    ];
    let mut cases: Vec<_> =
        LAYOUTS.iter().flat_map(|layout| steps.map(|step| format!("{layout} {step}"))).collect();
    for step in ["-resize 70%", "-unsharp 0x1", "-level 5%,90%", "-colorspace Gray"] {
        cases.extend(
            ["rgb.pam", "rgba.pam", "cmyka.miff", "palette.miff"].map(|layout| format!("{layout} {step}")),
        );
    }
    on_disk(Suite::mixed(cases), "300KB").preloaded().also_on_threads().assert_streamed();
}

#[test]
fn a_sequence_and_work_without_a_kernel_are_streamed() {
    let cases =
        ["tall.pam -thumbnail 40%", "tall.pam -morphology TopHat Disk:2", "rgb.pam rgba.pam -composite"];
    on_disk(Suite::mixed(cases), "300KB").preloaded().also_on_threads().assert_streamed();
    let depth = Suite::new("depth", ["rgba.pam -depth 4 -depth 16"]).only(|host| host.hdri && !host.rebuilt);
    on_disk(depth, "300KB").without_a_device().assert_streamed();
}

/// The source is in memory, and only the result has to go to disk.
#[test]
fn a_result_alone_may_be_on_disk() {
    let cases = ["logo.pam -sample 400%", "logo.pam -resize 400%"];
    on_disk(Suite::mixed(cases), "400KB").preloaded().also_on_threads().assert_streamed();
}

#[test]
fn what_cannot_be_streamed_declines() {
    let declines =
        |name, case, reason| on_disk(Suite::new(name, [case]), "300KB").preloaded().assert_declines(reason);
    declines("equalize", "rgb.pam -equalize", "needs the whole image at once");
    declines("rotational-blur", "rgb.pam -rotational-blur 170", "no room for a band");
    declines("blur", "rgb.pam -virtual-pixel tile -blur 0x2", "no room for a band");
    declines("composite", "rgb.pam logo.pam -composite", "could fail half-way");
}
