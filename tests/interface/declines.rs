//! The ids of the reasons for declines. An id follows from a `Reason`'s name, so a rename would change it.

use base::error::Reason;

#[test]
fn no_id_is_lost() {
    let ids: Vec<_> = Reason::ALL.iter().map(|reason| reason.id()).collect();
    let lost: Vec<_> = include_str!("declines.txt").lines().filter(|id| !ids.contains(id)).collect();
    assert!(lost.is_empty(), "{lost:?}");
}
