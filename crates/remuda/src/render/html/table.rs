//! Thousands of rows name the same few things, so each is written once and then known by its place.

use std::collections::HashMap;
use std::hash::Hash;

use serde_json::Value;

pub(super) struct Table<T> {
    places: HashMap<T, usize>,
    pub(super) rows: Vec<Value>,
}

impl<T: Eq + Hash> Table<T> {
    pub(super) fn new() -> Table<T> {
        Table { places: HashMap::new(), rows: Vec::new() }
    }

    pub(super) fn place(&mut self, key: T, row: impl FnOnce(&T) -> Value) -> usize {
        *self.places.entry(key).or_insert_with_key(|key| {
            self.rows.push(row(key));
            self.rows.len() - 1
        })
    }
}
