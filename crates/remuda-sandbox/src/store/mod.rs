//! Whole documents by resource and name, with resourceVersions and a bounded history.
//!
//! Writes here are taken as they come: no defaults, validation, admission, `generation` or field ownership. Each that
//! changes something gets a resourceVersion, reaches the watchers and is seen by the garbage collector.

mod doc;
mod events;
mod history;
mod shift;

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;

use imbl::OrdMap;
use remuda_model::{Sym, Time};
use rustc_hash::FxHashMap;
use serde_json::Value;

pub(crate) use self::doc::{Content, Doc, Key, new_uid, random, suffix};
pub(crate) use self::events::Event;
pub(crate) use self::history::{Change, History};
use crate::clock;
use crate::json::Json;
use crate::resource::Resource;

/// The documents of one resource. A clone is a snapshot, and costs nothing.
pub(crate) type Docs = OrdMap<Key, Doc>;

#[derive(Default)]
struct Shelf {
    docs: Docs,
    history: History,
}

#[derive(Default)]
pub(crate) struct Store {
    /// What new documents and Events are stamped with. The server sets it from `Backend::now` when it takes the lock;
    /// a backend that is passing through time may move it along.
    pub(crate) now: Time,
    version: u64,
    shelves: BTreeMap<Resource, Shelf>,
    dependents: FxHashMap<u64, BTreeSet<(Resource, Key)>>,
    /// Removals, and changes to what is being deleted, that the garbage collector has not seen.
    departures: VecDeque<Change>,
    touched_namespaces: BTreeSet<Sym>,
    recorded: FxHashMap<u64, Key>,
    recorded_in_order: VecDeque<(u64, Key)>,
}

impl Store {
    pub(crate) fn get(&self, resource: Resource, key: &Key) -> Option<&Doc> {
        self.shelves.get(&resource)?.docs.get(key)
    }

    pub(crate) fn find(&self, resource: Resource, namespace: &str, name: &str) -> Option<&Doc> {
        self.get(resource, &Key::new(namespace, name))
    }

    /// In one namespace or all, by namespace and then name.
    pub(crate) fn list<'a>(&'a self, resource: Resource, namespace: Option<&'a str>) -> impl Iterator<Item = &'a Doc> {
        self.shelves.get(&resource).into_iter().flat_map(move |shelf| within(&shelf.docs, namespace, None))
    }

    /// Creates or replaces a document, which needs `apiVersion`, `kind` and a name. Without a `uid` it keeps that of the
    /// document it replaces, and its `creationTimestamp`, or gets new ones. A write that changes nothing is dropped.
    pub(crate) fn put(&mut self, resource: Resource, mut document: Value) -> Doc {
        if !document.has("metadata.uid")
            && let Some(old) = self.get(resource, &document.key())
        {
            document.set("metadata.uid", &*old.uid);
            document.fill("metadata.creationTimestamp", clock::stamp(old.created));
        }
        self.put_content(Content::new(resource, document, self.now))
    }

    /// As [`Store::put`], for a document that was encoded beforehand.
    pub(crate) fn put_content(&mut self, content: Content) -> Doc {
        let shelf = self.shelves.entry(content.resource).or_default();
        if let Some(same) = shelf.docs.get(&content.key).filter(|old| old.json == content.json) {
            return same.clone();
        }
        self.version += 1;
        let new = Doc { version: self.version, content: Arc::new(content) };
        let old = shelf.docs.insert(new.key.clone(), new.clone());
        self.announce(new.resource, Change { version: self.version, old, new: Some(new.clone()) });
        new
    }

    /// Changes a document in place, if it is there. The change must keep its name.
    pub(crate) fn edit(&mut self, resource: Resource, key: &Key, change: impl FnOnce(&mut Value)) -> Option<Doc> {
        let mut document = self.get(resource, key)?.value();
        change(&mut document);
        Some(self.put(resource, document))
    }

    /// Removes a document whatever its finalizers say, and returns it.
    pub(crate) fn remove(&mut self, resource: Resource, key: &Key) -> Option<Doc> {
        let old = self.shelves.get_mut(&resource)?.docs.remove(key)?;
        self.version += 1;
        self.announce(resource, Change { version: self.version, old: Some(old.clone()), new: None });
        Some(old)
    }

    /// Deletes with no grace, as a kubelet does once a pod has stopped: the document goes, unless finalizers hold it.
    pub(crate) fn release(&mut self, resource: Resource, key: &Key) {
        if self.get(resource, key).is_some_and(|doc| doc.metadata().list("finalizers").is_empty()) {
            self.remove(resource, key);
            return;
        }
        let now = clock::stamp(self.now);
        self.edit(resource, key, |document| {
            document.fill("metadata.deletionTimestamp", now);
            document.set("metadata.deletionGracePeriodSeconds", 0);
        });
    }

    /// The documents whose `ownerReferences` name this one.
    pub(crate) fn dependents(&self, owner: &Doc) -> impl Iterator<Item = &Doc> {
        let keys = self.dependents.get(&doc::owner_mark(&owner.uid, &owner.key.name));
        keys.into_iter().flatten().filter_map(|(resource, key)| self.get(*resource, key))
    }

    /// The newest resourceVersion.
    pub(crate) fn version(&self) -> u64 {
        self.version
    }

    pub(crate) fn resources(&self) -> impl Iterator<Item = Resource> {
        self.shelves.keys().copied()
    }

    pub(crate) fn snapshot(&self, resource: Resource) -> Docs {
        self.shelves.get(&resource).map(|shelf| shelf.docs.clone()).unwrap_or_default()
    }

    pub(crate) fn history(&mut self, resource: Resource) -> &History {
        &self.shelves.entry(resource).or_default().history
    }

    pub(crate) fn next_departure(&mut self) -> Option<Change> {
        self.departures.pop_front()
    }

    /// Those in which anything but Events has changed since the last call.
    pub(crate) fn take_touched_namespaces(&mut self) -> BTreeSet<Sym> {
        std::mem::take(&mut self.touched_namespaces)
    }

    fn announce(&mut self, resource: Resource, change: Change) {
        let doc = change.new.as_ref().or(change.old.as_ref()).filter(|_| resource != Resource::EVENTS);
        self.touched_namespaces.extend(doc.map(|doc| doc.key.namespace));
        let disowned = self.index_owners(resource, &change);
        if disowned || change.new.as_ref().is_none_or(|new| new.deleting) {
            self.departures.push_back(change.clone());
        }
        self.shelves.entry(resource).or_default().history.record(change);
    }

    /// Says whether the document had owners, and has others now.
    fn index_owners(&mut self, resource: Resource, change: &Change) -> bool {
        let [before, after] = [&change.old, &change.new].map(|doc| doc.as_ref().map_or(&[][..], |doc| &doc.owners));
        let Some(doc) = change.new.as_ref().or(change.old.as_ref()).filter(|_| before != after) else { return false };
        let entry = (resource, doc.key.clone());
        for mark in before {
            if self.dependents.get_mut(mark).is_some_and(|keys| keys.remove(&entry) && keys.is_empty()) {
                self.dependents.remove(mark);
            }
        }
        for mark in after {
            self.dependents.entry(*mark).or_default().insert(entry.clone());
        }
        !before.is_empty()
    }
}

/// The documents of one namespace or all, from the start or from a key on.
pub(crate) fn within<'a>(docs: &'a Docs, namespace: Option<&str>, from: Option<Key>) -> impl Iterator<Item = &'a Doc> {
    let from = from.unwrap_or_else(|| Key::new(namespace.unwrap_or_default(), ""));
    let docs = docs.range(from..).map(|(_, doc)| doc);
    docs.take_while(move |doc| namespace.is_none_or(|namespace| doc.key.namespace == namespace))
}
