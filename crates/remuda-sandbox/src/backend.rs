//! The seam between the API server and the world behind it.
//!
//! The server does what kube-apiserver, the garbage collector and the namespace controller do. A [`Backend`] is all the
//! rest: admission plugins, schedulers, controllers and kubelets. Every call is made under the server's one lock.
//!
//! A request runs as: `advance`; for a write, defaults and validation, `admit`, the store, `written`; then garbage
//! collection (more `written`) and `advance` in turn until both are quiet.

use std::time::Duration;

use remuda_model::Time;
use serde_json::Value;

use crate::clock;
use crate::resource::Resource;
use crate::status::Status;
use crate::store::{Doc, Store};

pub(crate) trait Backend: Send {
    /// The time that documents are stamped with, and that the ages in tables count to.
    ///
    /// `kubectl describe` and k9s count to their own clock instead. See [`Store::shift_times`] for jumps.
    fn now(&self) -> Time;

    /// Fills the store before the first client connects. The four usual namespaces are there already.
    fn start(&mut self, _store: &mut Store) {}

    /// Does all that is due, and says how much real time may pass before the next call. `None` waits for a request.
    ///
    /// It runs before and after every request, so it must be cheap when there is nothing to do.
    fn advance(&mut self, _store: &mut Store) -> Option<Duration> {
        None
    }

    /// Amends or refuses a document that a client creates or updates, after defaults and before the rules on what may
    /// change. It runs on dry runs too, and the write may still be refused afterwards, so it must change nothing else.
    fn admit(&self, _write: &Write<'_>, _document: &mut Value, _store: &Store) -> Result<(), Status> {
        Ok(())
    }

    /// Learns of a change that a client or the garbage collector stored. The backend's own writes are not reported.
    ///
    /// - A binding is an update that sets `spec.nodeName`.
    /// - Deleting a pod that is unbound or finished, or with no grace, removes it at once. Any other pod gets a
    ///   `deletionTimestamp` and `deletionGracePeriodSeconds`, and stays until the backend calls [`Store::release`].
    /// - Anything with finalizers lingers with a `deletionTimestamp`, and is reported again when it goes.
    fn written(&mut self, _change: &Written<'_>, _store: &mut Store) {}

    /// Whether a binding, an eviction or a deletion may go ahead. Also asked on dry runs.
    fn judge(&self, _via: Via, _doc: &Doc) -> Result<(), Status> {
        Ok(())
    }

    /// What a node uses now. `None` leaves it out of `metrics.k8s.io`.
    fn node_usage(&self, _node: &Doc) -> Option<Usage> {
        None
    }

    /// What each container of a pod uses now, by name. A pod with none is left out of `metrics.k8s.io`.
    fn pod_usage(&self, _pod: &Doc) -> Vec<(String, Usage)> {
        Vec::new()
    }

    /// Answers `/remuda/v1/ROUTE` with JSON, for a client that has the token.
    fn command(&mut self, _method: &str, _route: &str, _body: &[u8], _store: &mut Store) -> Result<Value, Status> {
        Err(Status::no_such_path())
    }
}

/// How a change came about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Via {
    /// Create, update, patch or apply, on the object itself.
    Object,
    Status,
    Scale,
    Binding,
    /// The subresource `ephemeralcontainers` of a pod.
    EphemeralContainers,
    /// The subresource `resize` of a pod.
    Resize,
    /// The subresource `finalize` of a namespace.
    Finalize,
    Eviction,
    Delete,
    /// Garbage collection, or the deletion of a namespace.
    Collector,
}

/// A write that is not stored yet.
pub(crate) struct Write<'a> {
    pub(crate) resource: Resource,
    pub(crate) via: Via,
    /// `None` on creation.
    pub(crate) old: Option<&'a Value>,
}

/// A stored change: a creation has no `old`, and a removal no `new`.
pub(crate) struct Written<'a> {
    pub(crate) resource: Resource,
    pub(crate) via: Via,
    pub(crate) old: Option<&'a Doc>,
    pub(crate) new: Option<&'a Doc>,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Usage {
    pub(crate) cpu_millis: i64,
    pub(crate) memory_bytes: i64,
}

/// No world at all: documents are stored, and nothing acts on them.
pub(crate) struct Storing;

impl Backend for Storing {
    fn now(&self) -> Time {
        clock::wall()
    }
}
