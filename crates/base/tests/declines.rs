//! The catalogue of reasons: its ids, the errors that it makes, and the page that is generated from it.

use magick_accel_base::declines::{Reason, page};
use magick_accel_base::error::{Error, Kind, decline_if, finite};
use std::collections::HashSet;

#[test]
fn the_page_equals_what_the_catalogue_generates() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/reference/declines.md");
    if std::env::var_os("WRITE_DECLINES").is_some() {
        std::fs::write(path, page()).unwrap();
    }
    let committed = std::fs::read_to_string(path).unwrap();
    assert!(committed == page(), "docs/reference/declines.md is out of date: run `make declines`");
}

#[test]
fn ids_are_well_formed_and_no_id_or_text_is_declared_twice() {
    let is_word = |word: &str| {
        word.len() > 1 && word.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit())
    };
    let (mut ids, mut texts) = (HashSet::new(), HashSet::new());
    for reason in Reason::ALL {
        let (id, text) = (reason.id(), reason.text());
        assert!(id.len() <= 32 && id.split('-').all(is_word), "{id} is malformed");
        assert!(ids.insert(id), "two reasons have the id {id}");
        assert!(texts.insert(text), "two reasons have the text {text:?}");
    }
    assert_eq!(Reason::NeedsAvx2.id(), "needs-avx2");
}

fn parts(error: &Error) -> (Kind, &'static str, String) {
    (error.kind, error.reason().id(), error.to_string())
}

#[test]
fn an_error_has_the_kind_and_the_text_of_its_reason() {
    let error = decline_if(true, Reason::WindowEmpty).unwrap_err();
    assert_eq!(parts(&error), (Kind::NotWorthIt, "window-empty", "the window is empty".into()));
    let error = finite("sigma", f64::NAN).unwrap_err();
    assert_eq!(parts(&error), (Kind::Invalid, "invalid-argument", "sigma is not a finite number".into()));
}

#[test]
fn holes_are_filled_in_order() {
    let error = Reason::OpenclCallFailed.with(&[&"clFinish", &"{}", &-5]);
    assert_eq!(error.to_string(), "clFinish failed with {} (-5)");
}

#[test]
fn a_reason_survives_other_words_another_kind_and_serde() {
    let inner = Error::from(Reason::HostOutOfMemory);
    let outer = Reason::SelfCheckImpossible.caused_by(&inner);
    let changed = outer.reworded(format!("first: {outer}")).with_kind(Kind::Unfinished);
    let read: Error = serde_json::from_str(&serde_json::to_string(&changed).unwrap()).unwrap();
    let text = "first: the self-check cannot be made: the host is out of memory";
    assert_eq!(parts(&read), (Kind::Unfinished, "self-check-impossible", text.into()));
    assert_eq!(read.cause(), Reason::HostOutOfMemory);
    assert!(serde_json::from_str::<Reason>("\"no-such-reason\"").is_err());
}
