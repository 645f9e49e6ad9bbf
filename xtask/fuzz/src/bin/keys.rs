//! Keys, one a line: each can be spelt again from its parts, and an inventory of every other one
//! answers for all of them as a plain list does.

#![no_main]

use std::collections::BTreeSet;

use compute_observe::{AbsentReason, Inventory, Owner, Resource, ResourceKind, Usage, owned_key};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let keys = Vec::from_iter(text.split('\n').take(32));
    let live = BTreeSet::from_iter(keys.iter().copied().step_by(2));
    let mut inventory = Inventory::default();
    inventory.mark_published();
    for &key in keys.iter().step_by(2) {
        let (kind, usage) = (ResourceKind::Buffer, Usage::STORAGE);
        inventory.insert(Resource::new(key.into(), kind, 4, usage, 0));
    }
    assert_eq!(inventory.totals().bytes, 4 * live.len() as u64);

    for (serial, &key) in (u64::MAX - 31..=u64::MAX).zip(&keys) {
        assert_eq!(spell(&Owner::parse(key)), key);
        // Any text can be a name.
        let made = Owner::parse(&owned_key("guid", key, serial));
        assert_eq!(
            (made.shader.as_deref(), made.name.as_str(), made.serial),
            (Some("guid"), key, Some(serial))
        );

        let diagnosis = inventory.diagnose(key);
        let found = (diagnosis.reason, diagnosis.current.as_deref());
        assert_eq!(found, diagnose(&live, key), "{key}");
    }
    for key in live {
        assert_eq!(&*inventory.remove(key).unwrap().key, key);
    }
    assert_eq!(inventory.totals().count, 0);
});

fn spell(owner: &Owner) -> String {
    let shader = owner.shader.as_ref().map(|guid| format!("{guid}::"));
    let serial = owner.serial.map(|serial| format!("#{serial}"));
    shader.unwrap_or_default() + &owner.name + &serial.unwrap_or_default()
}

fn diagnose<'a>(live: &BTreeSet<&'a str>, key: &str) -> (AbsentReason, Option<&'a str>) {
    let asked = Owner::parse(key);
    let owners = live.iter().map(|&key| (Owner::parse(key), key));
    let siblings =
        Vec::from_iter(owners.filter(|(it, _)| it.shader.is_some() && it.shader == asked.shader));
    let namesakes = siblings.iter().filter(|(it, _)| it.name == asked.name);
    let mut current = namesakes.max_by_key(|(it, _)| it.serial).map(|it| it.1);
    if asked.shader.is_none() && !live.contains(key) {
        let is_namesake = |it: &&str| {
            Owner::parse(it).shader.is_none() && it.split('#').next() == key.split('#').next()
        };
        let namesakes = live.iter().copied().filter(is_namesake);
        current = namesakes.max_by_key(|&it| (it.len(), it));
    }
    let reason = match asked.shader {
        _ if live.contains(key) => AbsentReason::Resident,
        None => AbsentReason::Unowned,
        Some(_) if current.is_some() => AbsentReason::Replaced,
        Some(_) if siblings.is_empty() => AbsentReason::OwnerAbsent,
        Some(_) => AbsentReason::NameUnused,
    };
    (reason, current)
}
