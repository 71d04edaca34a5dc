//! One object of a kind, and where an API server keeps it.

use std::fmt;

use remuda_document::Value;

use super::Kind;
use crate::{Key, PodKey, Sym};

impl Kind {
    /// The path of its objects in one namespace, or with the empty one of them all.
    pub fn path(self, namespace: &str) -> String {
        let (version, plural) = (self.api_version(), self.plural());
        let root = if version.contains('/') { "apis" } else { "api" };
        match namespace {
            "" => format!("/{root}/{version}/{plural}"),
            _ => format!("/{root}/{version}/namespaces/{namespace}/{plural}"),
        }
    }

    pub fn named(self, namespace: &str, name: &str) -> Subject {
        self.of_pod(PodKey::new(namespace, name))
    }

    pub fn keyed(self, key: Key) -> Subject {
        self.named(&key.namespace, &key.name.to_string())
    }

    pub fn of_pod(self, key: PodKey) -> Subject {
        Subject { kind: self, key }
    }

    pub fn of_object(self, object: Value) -> Subject {
        let [namespace, name] = ["namespace", "name"].map(|field| object.get("metadata").get(field).text());
        self.named(namespace.unwrap_or_default(), name.unwrap_or_default())
    }
}

/// Names one object. That of a cluster-wide kind has the empty namespace.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Subject {
    pub kind: Kind,
    pub key: PodKey,
}

impl Subject {
    pub fn node(name: Sym) -> Subject {
        Kind::Node.named("", &name)
    }

    pub fn path(&self) -> String {
        format!("{}/{}", self.kind.path(&self.key.namespace), self.key.name)
    }

    pub fn interned(&self) -> Key {
        self.key.interned()
    }

    /// Interns nothing. `None` if no row can have this name.
    pub fn known(&self) -> Option<Key> {
        Some(Key { namespace: self.key.namespace, name: Sym::find(&self.key.name)? })
    }
}

/// As `shop/Pod/web` or `Node/worker-1`.
impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let slash = if self.key.namespace.is_empty() { "" } else { "/" };
        write!(f, "{}{slash}{}/{}", self.key.namespace, self.kind.name(), self.key.name)
    }
}
