use compute_observe::{AbsentReason, Inventory, Resource, Totals};

use crate::{buffer, published};

fn keys<'a>(rows: impl Iterator<Item = &'a Resource>) -> Vec<&'a str> {
    rows.map(|row| &*row.key).collect()
}

#[test]
fn rows_sort_by_owner_name_and_numeric_serial() {
    let inventory = published(&["b::x#1", "a::y#10", "z", "a::y#9", "a::x#2", "ab::x#1"]);
    assert_eq!(
        keys(inventory.resources()),
        ["z", "a::x#2", "a::y#9", "a::y#10", "ab::x#1", "b::x#1"]
    );
    assert_eq!(
        keys(inventory.owned_by("a")),
        ["a::x#2", "a::y#9", "a::y#10"]
    );
    assert_eq!(inventory.owned_by("z").count(), 0);
}

#[test]
fn totals_follow_inserts_replacements_and_removals() {
    let mut inventory = published(&[]);
    inventory.insert(buffer("g::a#1", 100));
    inventory.insert(buffer("g::a#2", 20));
    inventory.insert(buffer("g::a#1", 3));
    let totals = inventory.totals();
    assert_eq!((totals.count, totals.bytes), (2, 23));

    assert_eq!(inventory.remove("g::a#01"), None);
    assert_eq!(inventory.remove("g::a#1"), Some(buffer("g::a#1", 3)));
    assert_eq!(inventory.remove("g::a#1"), None);
    let totals = inventory.totals();
    assert_eq!((totals.count, totals.bytes), (1, 20));
}

#[test]
fn nothing_shows_before_publication() {
    let mut inventory = Inventory::default();
    inventory.insert(buffer("g::a#1", 8));
    assert!(!inventory.is_published());
    assert_eq!(inventory.resources().len(), 0);
    assert_eq!(inventory.totals(), Totals::default());
    assert_eq!(inventory.get("g::a#1"), None);
    let diagnosis = inventory.diagnose("g::a#1");
    assert_eq!(diagnosis.reason, AbsentReason::NotPublished);
    assert!(!diagnosis.exists);

    inventory.mark_published();
    assert_eq!(inventory.get("g::a#1"), Some(&buffer("g::a#1", 8)));
}

#[test]
fn a_diagnosis_names_the_part_that_does_not_match() {
    use AbsentReason::*;
    let inventory = published(&["g::a#9", "g::a#10", "g::ab#99", "g::__params", "bare"]);
    for (key, reason, current) in [
        ("g::a#10", Resident, Some("g::a#10")),
        ("g::a#9", Resident, Some("g::a#10")),
        ("g::__params", Resident, Some("g::__params")),
        ("bare", Resident, None),
        ("g::a#1", Replaced, Some("g::a#10")),
        ("g::a#11", Replaced, Some("g::a#10")),
        ("g::a", Replaced, Some("g::a#10")),
        ("g::b#1", NameUnused, None),
        ("f::a#9", OwnerAbsent, None),
        ("bare::a#1", OwnerAbsent, None),
        ("a", Unowned, None),
        ("bare#1", Unowned, Some("bare")),
        ("", Unowned, None),
    ] {
        let diagnosis = inventory.diagnose(key);
        assert_eq!(diagnosis.reason, reason, "{key}");
        assert_eq!(diagnosis.current.as_deref(), current, "{key}");
        assert_eq!(diagnosis.exists, reason == Resident, "{key}");
        assert_eq!(diagnosis.resource, diagnosis.exists.then(|| buffer(key, 4)));
    }
}

#[test]
fn current_falls_back_when_the_newest_is_destroyed() {
    let mut inventory = published(&["g::a#1", "g::a#2"]);
    inventory.remove("g::a#2");
    assert_eq!(
        inventory.diagnose("g::a#2").current.as_deref(),
        Some("g::a#1")
    );
    inventory.remove("g::a#1");
    assert_eq!(
        inventory.diagnose("g::a#2").reason,
        AbsentReason::OwnerAbsent
    );
}

#[test]
fn a_bare_key_that_names_nothing_leads_to_the_newest_of_its_name() {
    let mut inventory = published(&["a#9", "a#10", "a b#11", "ab#12", "g::a#13"]);
    assert_eq!(inventory.diagnose("a").current.as_deref(), Some("a#10"));
    let mut again = buffer("a", 4);
    again.created_frame = 1;
    inventory.insert(again);
    assert_eq!(inventory.diagnose("a#2").current.as_deref(), Some("a"));
}
