//! One stored document: compact JSON, with what lists and watches select on beside it.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, LazyLock};

use remuda_model::{Labels, PodKey, Rng, Sym, Time, stable_hash};
use serde_json::Value;

use crate::clock;
use crate::json::{self, Json};
use crate::resource::Resource;

const OPENING: &[u8] = b"{\"metadata\":";

/// Sorts as lists do. The namespace of what has none is empty.
pub(crate) type Key = PodKey;

/// A document at one resourceVersion. Clones share it.
#[derive(Clone, Debug, derive_more::Deref)]
pub(crate) struct Doc {
    pub(crate) version: u64,
    #[deref(forward)]
    pub(super) content: Arc<Content>,
}

/// A document without a resourceVersion. Making one is most of the cost of a write, and needs no store, so a bulk load
/// can do it on many threads.
#[derive(Clone, Debug)]
pub(crate) struct Content {
    pub(crate) resource: Resource,
    pub(crate) key: Key,
    pub(crate) uid: Box<str>,
    pub(crate) kind: Sym,
    pub(crate) api_version: Sym,
    pub(crate) labels: Labels,
    pub(crate) created: Time,
    /// It has a `deletionTimestamp`.
    pub(crate) deleting: bool,
    /// See [`owner_mark`].
    pub(super) owners: Box<[u64]>,
    /// The values of the resource's selectable fields, each ended by a NUL.
    fields: Box<str>,
    /// Opens with the metadata, and lacks `kind`, `apiVersion` and `resourceVersion`.
    pub(super) json: Box<[u8]>,
    metadata_end: usize,
}

impl Content {
    /// The document needs `apiVersion`, `kind` and a name. It gets a `uid` and a `creationTimestamp` if it has none.
    pub(crate) fn new(resource: Resource, mut document: Value, now: Time) -> Content {
        if document.text("metadata.uid").is_empty() {
            document.set("metadata.uid", new_uid());
        }
        let created = clock::parse(document.text("metadata.creationTimestamp")).unwrap_or_else(|| {
            document.set("metadata.creationTimestamp", clock::stamp(now));
            Time(now.0 - now.0.rem_euclid(1000))
        });
        document.unset("metadata.resourceVersion");
        // Equal documents must have equal bytes, even where serde_json is built to keep the order of keys.
        document.sort_all_objects();
        let (json, metadata_end) = encode(&document);
        let metadata = document.at("metadata");
        let owners = metadata.list("ownerReferences").iter();
        Content {
            resource,
            key: document.key(),
            uid: metadata.text("uid").into(),
            kind: document.text("kind").into(),
            api_version: document.text("apiVersion").into(),
            labels: metadata.entries("labels").map(|(key, value)| (key.as_str(), value.text(""))).collect(),
            created,
            deleting: metadata.has("deletionTimestamp"),
            owners: owners.map(|owner| owner_mark(owner.text("uid"), owner.text("name"))).collect(),
            fields: selectable_values(resource, &document),
            json,
            metadata_end,
        }
    }

    /// The value of one of [`Resource::selectable_fields`], such as a pod's `spec.nodeName`, without parsing.
    pub(crate) fn field(&self, label: &str) -> Option<&str> {
        match label {
            "metadata.name" => Some(&self.key.name),
            "metadata.namespace" => Some(&self.key.namespace),
            _ => self.fields.split('\0').nth(self.resource.selectable_fields().iter().position(|it| *it == label)?),
        }
    }

    /// Parses the metadata alone.
    pub(crate) fn metadata(&self) -> Value {
        serde_json::from_slice(&self.json[OPENING.len()..self.metadata_end]).unwrap_or_default()
    }

    pub(crate) fn has_owners(&self) -> bool {
        !self.owners.is_empty()
    }
}

impl Doc {
    /// Parses the whole document.
    pub(crate) fn value(&self) -> Value {
        let mut document: Value = serde_json::from_slice(&self.json).unwrap_or_default();
        document.set("kind", self.kind.as_str());
        document.set("apiVersion", self.api_version.as_str());
        document.set("metadata.resourceVersion", self.version.to_string());
        document
    }

    /// Writes the document as JSON, with the `kind` and `apiVersion` given, if any.
    pub(crate) fn write(&self, out: &mut Vec<u8>, typed: Option<(&str, &str)>) {
        self.write_up_to(out, typed, self.json.len());
    }

    /// Writes a PartialObjectMetadata.
    pub(crate) fn write_metadata(&self, out: &mut Vec<u8>) {
        self.write_up_to(out, Some(("PartialObjectMetadata", "meta.k8s.io/v1")), self.metadata_end);
        out.push(b'}');
    }

    fn write_up_to(&self, out: &mut Vec<u8>, typed: Option<(&str, &str)>, end: usize) {
        out.push(b'{');
        if let Some((kind, api_version)) = typed {
            out.extend_from_slice(b"\"kind\":");
            json::write_text(out, kind);
            out.extend_from_slice(b",\"apiVersion\":");
            json::write_text(out, api_version);
            out.push(b',');
        }
        out.extend_from_slice(format!("\"metadata\":{{\"resourceVersion\":\"{}\",", self.version).as_bytes());
        out.extend_from_slice(&self.json[OPENING.len() + 1..end]);
    }
}

fn encode(document: &Value) -> (Box<[u8]>, usize) {
    let mut out = Vec::with_capacity(4096);
    out.extend_from_slice(OPENING);
    json::write(&mut out, document.at("metadata"));
    let metadata_end = out.len();
    for (key, value) in document.entries("") {
        if !matches!(key.as_str(), "kind" | "apiVersion" | "metadata") {
            out.push(b',');
            json::write_text(&mut out, key);
            out.push(b':');
            json::write(&mut out, value);
        }
    }
    out.push(b'}');
    (out.as_slice().into(), metadata_end)
}

fn selectable_values(resource: Resource, document: &Value) -> Box<str> {
    let value = |label: &str| match label {
        "spec.hostNetwork" | "spec.unschedulable" => document.flag(label).to_string(),
        "status.replicas" => document.int(label).to_string(),
        "status.successful" => document.int("status.succeeded").to_string(),
        "source" if document.has("source.component") => document.text("source.component").to_owned(),
        "source" => document.text("reportingComponent").to_owned(),
        _ => document.text(label).replace('\0', " "),
    };
    resource.selectable_fields().iter().map(|label| value(label) + "\0").collect()
}

/// Stands for an owner in the index of dependents. The name counts because redacted exports give everything one uid.
pub(super) fn owner_mark(uid: &str, name: &str) -> u64 {
    stable_hash(&(uid, name))
}

/// Differs from run to run, and is no secret.
pub(crate) fn random() -> Rng {
    static NEXT: LazyLock<AtomicU64> = LazyLock::new(|| AtomicU64::new(stable_hash(&clock::wall())));
    Rng::new(NEXT.fetch_add(1, Ordering::Relaxed), "uid")
}

pub(crate) fn new_uid() -> String {
    let mut rng = random();
    let (high, low) = (rng.draw(), rng.draw());
    let (variant, node) = (0x8000 | (low >> 48) & 0x3fff, low & 0xffff_ffff_ffff);
    format!("{:08x}-{:04x}-4{:03x}-{variant:04x}-{node:012x}", high >> 32, (high >> 16) & 0xffff, high & 0xfff)
}

/// The end of a generated name. It has no vowels, so that it spells nothing.
pub(crate) fn suffix(number: u64) -> String {
    const LETTERS: &[u8] = b"bcdfghjklmnpqrstvwxz2456789";
    let base = LETTERS.len() as u64;
    (0..5).map(|place| char::from(LETTERS[(number / base.pow(place) % base) as usize])).collect()
}
