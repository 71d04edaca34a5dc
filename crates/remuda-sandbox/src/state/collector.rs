//! Garbage collection by owner references, and the emptying of namespaces and of custom kinds.

use std::time::Instant;

use remuda_model::Sym;
use serde_json::Value;

use super::State;
use super::deletion::{CLEAN_UP, DeleteOptions, FOREGROUND, ORPHAN};
use crate::backend::Via;
use crate::json::Json;
use crate::resource::Resource;
use crate::store::{Change, Doc, Key};

const OWNERS: &str = "metadata.ownerReferences";

enum Owner {
    Present(Doc),
    Absent,
    /// Of a kind that is not served, so it cannot be looked for.
    Unknown,
}

fn is_held_by(doc: &Doc, finalizer: &str) -> bool {
    doc.deleting && doc.metadata().texts("finalizers").contains(&finalizer)
}

/// The resource that a definition defines.
fn defined_by(definition: &Doc) -> Resource {
    Resource(Sym::from(&*definition.key.name).as_str())
}

impl State {
    /// Says whether it wrote anything.
    pub(super) fn collect(&mut self) -> bool {
        let before = self.store.version();
        loop {
            if let Some((resource, key)) = self.suspects.pop_front() {
                self.judge(resource, &key);
            } else if let Some(change) = self.store.next_departure() {
                self.follow(&change);
            } else if let Some((_, key)) = self.reprieved.pop_front_if(|(end, _)| *end <= Instant::now()) {
                if let Some(namespace) = self.store.get(Resource::NAMESPACES, &key).filter(|doc| doc.deleting).cloned()
                {
                    self.take_apart(&namespace);
                }
            } else {
                // Only now, so that the dependents of a deleted kind could still tell that their owners are gone.
                self.catalog.refresh(&mut self.store);
                return self.store.version() != before;
            }
        }
    }

    fn follow(&mut self, change: &Change) {
        if let Some(doc) = change.new.as_ref().filter(|doc| doc.deleting) {
            self.take_apart(doc);
        }
        let Some(old) = &change.old else { return };
        let mut waiting = Vec::new();
        if change.new.is_none() {
            self.suspects.extend(self.store.dependents(old).map(|doc| (doc.resource, doc.key.clone())));
            waiting.extend(self.store.find(Resource::NAMESPACES, "", &old.key.namespace).cloned());
            waiting.extend(self.store.find(Resource::DEFINITIONS, "", old.resource.0).cloned());
        }
        for reference in old.metadata().list("ownerReferences") {
            if let Owner::Present(owner) = self.owner(old, reference) {
                waiting.push(owner);
            }
        }
        waiting.iter().filter(|doc| doc.deleting).for_each(|doc| self.try_to_finish(doc));
    }

    fn is_reprieved(&self, doc: &Doc) -> bool {
        doc.resource == Resource::NAMESPACES && self.reprieved.iter().any(|(_, key)| *key == doc.key)
    }

    fn take_apart(&mut self, doc: &Doc) {
        if self.is_reprieved(doc) {
            return;
        }
        let Some(doc) = &self.store.get(doc.resource, &doc.key).filter(|now| now.uid == doc.uid).cloned() else {
            return;
        };
        let dependents: Vec<Doc> = self.store.dependents(doc).cloned().collect();
        if is_held_by(doc, ORPHAN) {
            for dependent in &dependents {
                self.drop_from(dependent, OWNERS, |reference| reference.text("uid") == &*doc.uid);
            }
            self.drop_from(doc, "metadata.finalizers", |name| name == ORPHAN);
        } else if is_held_by(doc, FOREGROUND) {
            dependents.iter().for_each(|dependent| self.judge(dependent.resource, &dependent.key));
        }
        let contents: Vec<Doc> = self.contents(doc).filter(|doc| !doc.deleting).cloned().collect();
        contents.iter().for_each(|content| self.discard(content, "Background"));
        self.try_to_finish(doc);
    }

    /// What is in a namespace, or of a definition's kind.
    fn contents<'a>(&'a self, doc: &'a Doc) -> impl Iterator<Item = &'a Doc> {
        let (resources, namespace): (Vec<Resource>, _) = match doc.resource {
            Resource::NAMESPACES => (self.store.resources().collect(), Some(&*doc.key.name)),
            Resource::DEFINITIONS => (vec![defined_by(doc)], None),
            _ => (Vec::new(), None),
        };
        resources.into_iter().flat_map(move |resource| self.store.list(resource, namespace))
    }

    fn try_to_finish(&mut self, doc: &Doc) {
        if self.is_reprieved(doc) {
            return;
        }
        let blocks = |dependent: &Doc| {
            let blocking = |it: &Value| it.text("uid") == &*doc.uid && it.flag("blockOwnerDeletion");
            dependent.metadata().list("ownerReferences").iter().any(blocking)
        };
        if is_held_by(doc, FOREGROUND) && !self.store.dependents(doc).any(blocks) {
            self.drop_from(doc, "metadata.finalizers", |name| name == FOREGROUND);
        }
        let first = self.contents(doc).next().cloned();
        match (first, doc.resource) {
            (Some(latecomer), _) if !latecomer.deleting => self.discard(&latecomer, "Background"),
            (None, Resource::NAMESPACES) => self.drop_from(doc, "spec.finalizers", |name| name == "kubernetes"),
            (None, Resource::DEFINITIONS) => self.drop_from(doc, "metadata.finalizers", |name| name == CLEAN_UP),
            _ => {}
        }
    }

    /// Deletes a document that has owners, none of which still wants it.
    fn judge(&mut self, resource: Resource, key: &Key) {
        let Some(doc) = self.store.get(resource, key).filter(|doc| doc.has_owners() && !doc.deleting).cloned() else {
            return;
        };
        let (mut leaving, mut wanted, mut awaited) = (Vec::new(), false, false);
        for reference in doc.metadata().list("ownerReferences") {
            match self.owner(&doc, reference) {
                Owner::Absent => leaving.push(reference.clone()),
                Owner::Present(owner) if is_held_by(&owner, FOREGROUND) => {
                    awaited = true;
                    leaving.push(reference.clone());
                }
                Owner::Present(_) | Owner::Unknown => wanted = true,
            }
        }
        if wanted {
            return self.drop_from(&doc, OWNERS, |reference| leaving.contains(reference));
        }
        // Where owners form a ring, waiting for the dependents would never end.
        let dependents = || self.store.dependents(&doc);
        let waits = awaited && dependents().next().is_some() && !dependents().any(|it| is_held_by(it, FOREGROUND));
        self.discard(&doc, if waits { "Foreground" } else { "Background" });
    }

    fn owner(&self, dependent: &Doc, reference: &Value) -> Owner {
        let api = self.catalog.of_kind(reference.text("apiVersion"), reference.text("kind"));
        let (resource, namespace) = match api {
            Some(api) if !api.namespaced => (api.resource, ""),
            Some(api) if !dependent.key.namespace.is_empty() => (api.resource, dependent.key.namespace.as_str()),
            _ => return Owner::Unknown,
        };
        let owner = self.store.find(resource, namespace, reference.text("name"));
        owner.filter(|owner| &*owner.uid == reference.text("uid")).cloned().map_or(Owner::Absent, Owner::Present)
    }

    fn discard(&mut self, doc: &Doc, policy: &str) {
        // The backend may have changed it on hearing of an earlier deletion.
        if let Some(doc) = self.store.get(doc.resource, &doc.key).cloned()
            && self.backend.judge(Via::Collector, &doc).is_ok()
        {
            self.delete(&doc, DeleteOptions { policy, ..DeleteOptions::default() }, Via::Collector);
        }
    }

    /// Removes items from a list in a document.
    fn drop_from(&mut self, doc: &Doc, path: &str, unwanted: impl Fn(&Value) -> bool) {
        let Some(mut document) = self.store.get(doc.resource, &doc.key).map(Doc::value) else { return };
        let kept: Vec<Value> = document.list(path).iter().filter(|item| !unwanted(item)).cloned().collect();
        if kept.len() < document.list(path).len() {
            document.set_list(path, kept);
            self.commit(doc.resource, Via::Collector, document);
        }
    }
}
