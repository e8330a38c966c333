//! Every reason for a decline that the source has, against `docs/declines.md`.

use crate::support::hosts::{root, sources};

/// What a reason is the last argument of.
const CALLS: [&str; 7] = [
    "decline_if(",
    "nothing_to_do_if(",
    "Error::unsupported(",
    "Error::no_device(",
    "Error::failed(",
    "Error::new(",
    ": &str =",
];

/// The last string in the call that `rest` is the inside of, with `…` for each part that is filled in.
fn reason(rest: &str) -> Option<String> {
    let (mut depth, mut last) = (0, None);
    for (i, part) in rest.split('"').enumerate() {
        if i % 2 == 1 {
            last = Some(part);
            continue;
        }
        let ends = part.chars().any(|c| {
            depth += i32::from(c == '(') - i32::from(c == ')');
            depth < 0 || (depth == 0 && c == ';')
        });
        if ends {
            break;
        }
    }
    let text = last.filter(|text| text.contains(' '))?;
    Some(
        text.split('{')
            .map(|part| part.split_once('}').map_or(part, |split| split.1))
            .collect::<Vec<_>>()
            .join("…"),
    )
}

#[test]
fn every_reason_is_in_the_docs() {
    let docs = std::fs::read_to_string("docs/declines.md").unwrap();
    let decisions = sources(&root().join("crates/admission/src"));
    let all = sources(&root().join("crates")) + &sources(&root().join("src"));
    // Only admission keeps reasons in constants.
    let of = |call: &str| {
        if call.ends_with('=') { &decisions } else { &all }
            .split(call)
            .skip(1)
            .filter_map(reason)
            .collect::<Vec<_>>()
    };
    let mut reasons: Vec<_> = CALLS.into_iter().flat_map(of).collect();
    assert!(reasons.len() > 80, "{reasons:#?}");
    reasons.retain(|reason| !docs.contains(reason));
    assert!(reasons.is_empty(), "docs/declines.md lacks {reasons:#?}");
}
