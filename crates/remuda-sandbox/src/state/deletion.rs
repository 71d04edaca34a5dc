//! Deleting one document: preconditions, grace and finalizers.

use std::time::{Duration, Instant};

use remuda_model::Span;
use remuda_model::read::defaults::GRACE_SECONDS;
use serde_json::Value;

use super::State;
use crate::backend::Via;
use crate::clock;
use crate::json::Json;
use crate::resource::Resource;
use crate::status::Status;
use crate::store::Doc;

pub(super) const ORPHAN: &str = "orphan";
pub(super) const FOREGROUND: &str = "foregroundDeletion";
pub(super) const CLEAN_UP: &str = "customresourcecleanup.apiextensions.k8s.io";
/// A deleted namespace is emptied once no client has deleted from it for this long in real time, where upstream waits
/// 5 s. `kubectl delete -f` often names a namespace and then its contents, and fails if those are gone.
const REPRIEVE: Duration = Duration::from_millis(500);
const GRACE: &str = "metadata.deletionGracePeriodSeconds";

#[derive(Clone, Copy, Default)]
pub(crate) struct DeleteOptions<'a> {
    /// `Background`, `Foreground`, `Orphan`, or empty for the kind's own.
    pub(crate) policy: &'a str,
    pub(crate) grace: Option<i64>,
    pub(crate) dry_run: bool,
}

pub(crate) fn check_preconditions(doc: &Doc, preconditions: &Value) -> Result<(), Status> {
    let checks = [
        ("uid", "UID", doc.uid.to_string(), "deleted and then recreated"),
        ("resourceVersion", "ResourceVersion", doc.version.to_string(), "modified"),
    ];
    for (key, what, held, fate) in checks {
        if let Some(wanted) = preconditions[key].as_str().filter(|wanted| *wanted != held) {
            let why = format!(
                "the {what} in the precondition ({wanted}) does not match the {what} in record ({held}). The object \
                 might have been {fate}"
            );
            return Err(Status::conflict(doc.resource, &doc.key.name, why));
        }
    }
    Ok(())
}

/// Whether it is being deleted, and nothing holds it any longer.
pub(super) fn is_finished(resource: Resource, document: &Value) -> bool {
    document.has("metadata.deletionTimestamp")
        && document.int(GRACE) == 0
        && document.list("metadata.finalizers").is_empty()
        && (resource != Resource::NAMESPACES || document.list("spec.finalizers").is_empty())
}

impl State {
    /// Returns the document as it was last, and whether it is gone.
    pub(crate) fn delete(&mut self, doc: &Doc, options: DeleteOptions<'_>, via: Via) -> (Value, bool) {
        let mut document = doc.value();
        let grace = if doc.resource == Resource::PODS { pod_grace(&document, options.grace) } else { 0 };
        if !doc.deleting {
            set_finalizers(doc.resource, &mut document, options.policy);
            document
                .set("metadata.generation", document.at("metadata.generation").as_i64().map(|it| it.saturating_add(1)));
        }
        // Asking again can only shorten the wait.
        if !doc.deleting || (options.grace.is_some() || grace == 0) && grace < document.int(GRACE) {
            let deadline = clock::parse(document.text("metadata.deletionTimestamp"));
            let asked = deadline.map_or(self.store.now, |deadline| deadline - Span::seconds(document.int(GRACE)));
            document.set("metadata.deletionTimestamp", clock::stamp(asked + Span::seconds(grace)));
            document.set(GRACE, grace);
        }
        if doc.resource == Resource::NAMESPACES {
            document.set("status.phase", "Terminating");
        }
        let gone = is_finished(doc.resource, &document);
        if !options.dry_run {
            let end = Instant::now() + REPRIEVE;
            if !matches!(via, Via::Collector) {
                if let Some((held, _)) = self.reprieved.iter_mut().find(|(_, key)| *key.name == *doc.key.namespace) {
                    *held = end;
                }
                self.reprieved.make_contiguous().sort_by_key(|(end, _)| *end);
            }
            if doc.resource == Resource::NAMESPACES && !doc.deleting {
                self.reprieved.push_back((end, doc.key.clone()));
            }
            self.commit(doc.resource, via, document.clone());
            let version = self.store.get(doc.resource, &doc.key).unwrap_or(doc).version;
            document.set("metadata.resourceVersion", version.to_string());
        }
        (document, gone)
    }
}

fn pod_grace(pod: &Value, asked: Option<i64>) -> i64 {
    if pod.text("spec.nodeName").is_empty() || matches!(pod.text("status.phase"), "Succeeded" | "Failed") {
        return 0;
    }
    let grace = asked.or(pod.at("spec.terminationGracePeriodSeconds").as_i64()).unwrap_or(GRACE_SECONDS);
    if grace < 0 { 1 } else { grace }
}

fn set_finalizers(resource: Resource, document: &mut Value, policy: &str) {
    let mut finalizers = document.list("metadata.finalizers").to_vec();
    if !policy.is_empty() {
        finalizers.retain(|name| name != ORPHAN && name != FOREGROUND);
    }
    let wanted = match (policy, resource) {
        (_, Resource::DEFINITIONS) => Some(CLEAN_UP),
        ("Orphan", _) | ("", Resource::JOBS | Resource::REPLICATION_CONTROLLERS) => Some(ORPHAN),
        ("Foreground", _) => Some(FOREGROUND),
        _ => None,
    };
    if let Some(wanted) = wanted.filter(|wanted| finalizers.iter().all(|name| name != wanted)) {
        finalizers.push(wanted.into());
    }
    document.set_list("metadata.finalizers", finalizers);
}
