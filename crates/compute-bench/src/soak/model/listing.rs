//! Which resources must be alive: those that something can name.

use std::collections::BTreeMap;
use std::rc::{Rc, Weak};

use anyhow::{Result, ensure};
use compute::{Buffer, ShaderRef};

use super::World;

/// A token that the model keeps beside each of its handles.
pub(super) type Lease = Rc<()>;

/// What the inventory must list of the resources that were asked for.
#[derive(Default)]
pub(super) struct Listing {
    /// The last serial of each owner and name.
    serials: BTreeMap<String, u64>,
    rows: BTreeMap<String, Row>,
}

#[derive(Default)]
struct Row {
    bytes: u64,
    lease: Weak<()>,
    is_found_by_name: bool,
    key_was_read: bool,
    /// The key of the buffer whose counter this row is.
    counts: Option<String>,
}

impl Listing {
    /// Notes a new resource of a shader, which a bare name now finds, and checks its `key`.
    pub(super) fn add(
        &mut self,
        owner: &ShaderRef,
        name: &str,
        key: &str,
        bytes: u64,
    ) -> Result<Lease> {
        let line = format!("{}::{name}", owner.guid());
        let serial = self.serials.entry(line.clone()).or_default();
        if let Some(earlier) = self.rows.get_mut(&format!("{line}#{serial}")) {
            earlier.is_found_by_name = false;
        }
        *serial += 1;
        let expected = format!("{line}#{serial}");
        ensure!(key == expected, "the key is {key}, not {expected}");
        let lease = self.add_nameless(key, bytes);
        self.row(key).is_found_by_name = true;
        Ok(lease)
    }

    /// Notes a new resource that no name finds.
    pub(super) fn add_nameless(&mut self, key: &str, bytes: u64) -> Lease {
        let lease = Lease::default();
        let row = Row {
            bytes,
            lease: Rc::downgrade(&lease),
            ..Row::default()
        };
        self.rows.insert(key.into(), row);
        lease
    }

    /// Notes the counter of `buffer` if it is new. A run gives its shader and its output's name.
    pub(super) fn add_counter(
        &mut self,
        buffer: &Buffer,
        output: Option<(&ShaderRef, &str)>,
    ) -> Result<()> {
        let is_new = |counter: &Buffer| !self.rows.contains_key(&**counter.label());
        let Some(counter) = buffer.live_count().filter(is_new) else {
            return Ok(());
        };
        let key = counter.label();
        match output {
            Some((owner, name)) => self.add(owner, &format!("{name}_count"), key, 4)?,
            None => self.add_nameless(key, 4),
        };
        self.row(key).counts = Some(buffer.label().to_string());
        Ok(())
    }

    pub(super) fn read_key(&mut self, key: &str) {
        self.row(key).key_was_read = true;
    }

    pub(super) fn key_was_read(&self, key: &str) -> bool {
        self.rows[key].key_was_read
    }

    pub(super) fn destroy(&mut self, key: &str) {
        self.rows
            .retain(|own, row| own != key && row.counts.as_deref() != Some(key));
    }

    /// Frees what nothing can name, as the end of a frame does.
    pub(super) fn end_frame(&mut self) {
        let is_named =
            |row: &Row| row.lease.strong_count() > 0 || row.is_found_by_name || row.key_was_read;
        let buffer_of = |row: &Row| self.rows.get(row.counts.as_ref()?);
        let is_free = |row| !is_named(row) && !buffer_of(row).is_some_and(is_named);
        let free = self.rows.iter().filter(|(_, row)| is_free(row));
        for key in Vec::from_iter(free.map(|(key, _)| key.clone())) {
            self.rows.remove(&key);
            // A key with no serial may be given out again.
            for row in self.rows.values_mut() {
                row.counts.take_if(|buffer| *buffer == key);
            }
        }
    }

    fn row(&mut self, key: &str) -> &mut Row {
        self.rows.get_mut(key).expect("a handle has a row")
    }
}

impl World {
    pub(super) fn check_inventory(&self) -> Result<()> {
        let client = self.gpu.client();
        let inventory = client.inventory();
        // The runtime's own shaders make their params and scratch as they see fit.
        let is_builtin = |key: &str| key.starts_with('@') && key.contains("::__");
        let rows = inventory.resources().filter(|row| !is_builtin(&row.key));
        let (own, asked): (Vec<_>, Vec<_>) = rows.partition(|row| row.owner.name.starts_with("__"));
        let mut surplus = BTreeMap::from_iter(asked.iter().map(|row| (&*row.key, row.bytes)));
        for (key, Row { bytes, .. }) in &self.listing.rows {
            let found = surplus.remove(key.as_str());
            ensure!(
                found == Some(*bytes),
                "the inventory has {found:?} bytes for {key}, not {bytes}"
            );
        }
        ensure!(surplus.is_empty(), "nothing can name {surplus:?}");

        let found = Vec::from_iter(own.iter().map(|row| &row.key));
        // The job's shader and the planner have params. A gatherer's variant has those and a count.
        let of_mixers: usize = self.mixers.iter().map(|it| it.own_rows()).sum();
        let expected = 2 + 2 * self.gatherers.len() + of_mixers;
        ensure!(
            found.len() == expected,
            "the runtime's own rows are {found:?}, not {expected}"
        );

        let bytes: u64 = inventory.resources().map(|row| row.bytes).sum();
        let sums = [inventory.totals().bytes, client.gpu_memory().compute];
        ensure!(
            sums == [bytes; 2],
            "rows of {bytes} bytes add up to {sums:?}"
        );
        Ok(())
    }
}
