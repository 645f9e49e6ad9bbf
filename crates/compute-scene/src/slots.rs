//! A list whose items keep their places.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// A list in which a new item takes the lowest free place, so the tables that mirror it stay short.
pub(crate) struct Slots<T> {
    items: Vec<Option<T>>,
    free: BinaryHeap<Reverse<u32>>,
}

impl<T> Default for Slots<T> {
    fn default() -> Self {
        Self {
            items: Vec::new(),
            free: BinaryHeap::new(),
        }
    }
}

impl<T> Slots<T> {
    pub(crate) fn insert(&mut self, item: T) -> u32 {
        let slot = self.free.pop().map_or(self.end(), |Reverse(slot)| slot);
        if slot == self.end() {
            self.items.push(None);
        }
        self.items[slot as usize] = Some(item);
        slot
    }

    pub(crate) fn remove(&mut self, slot: u32) -> Option<T> {
        let item = self.items.get_mut(slot as usize)?.take()?;
        self.free.push(Reverse(slot));
        Some(item)
    }

    pub(crate) fn get(&self, slot: u32) -> Option<&T> {
        self.items.get(slot as usize)?.as_ref()
    }

    pub(crate) fn get_mut(&mut self, slot: u32) -> Option<&mut T> {
        self.items.get_mut(slot as usize)?.as_mut()
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (u32, &T)> {
        let items = (0..).zip(&self.items);
        items.filter_map(|(slot, item)| Some((slot, item.as_ref()?)))
    }

    pub(crate) fn len(&self) -> u32 {
        self.end() - self.free.len() as u32
    }

    /// One past the highest place that was ever taken.
    pub(crate) fn end(&self) -> u32 {
        self.items.len() as u32
    }
}
