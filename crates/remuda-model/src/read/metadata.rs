//! What every object has.

use remuda_document::Value;

use super::UNDATED;
use super::check::Check;
use super::fields::{Fields, OF_POD_SPEC, OF_WORKLOAD_SPEC};
use crate::{Key, Sym, Time, WorkloadKey, check_name};

pub(super) static METADATA: Fields = Fields::open(
    "name namespace labels annotations ownerReferences",
    "generateName uid resourceVersion generation creationTimestamp deletionTimestamp deletionGracePeriodSeconds \
     finalizers managedFields selfLink clusterName",
)
.with_strays(&[("spec", "beside metadata"), (OF_POD_SPEC, "in the pod's spec")]);

/// The top of an object that has a `spec`.
pub(super) static ROOT: Fields = Fields::open("metadata spec status", "apiVersion kind").with_strays(&[
    ("labels annotations namespace", "under metadata"),
    (OF_POD_SPEC, "in the pod's spec"),
    (OF_WORKLOAD_SPEC, "under spec"),
    ("taints unschedulable minAvailable maxUnavailable", "under spec"),
]);

pub(super) struct Metadata<'a> {
    pub(super) value: Value<'a>,
    pub(super) name: std::borrow::Cow<'a, str>,
    pub(super) namespace: Sym,
    pub(super) created: Time,
}

impl<'a> Metadata<'a> {
    pub(super) fn read(check: &mut Check, object: Value<'a>) -> Metadata<'a> {
        let value = check.section(object, "metadata", &METADATA);
        let name = match (check.text(value.get("name")), check.text(value.get("generateName"))) {
            (Some(name), _) => name.into(),
            (None, Some(prefix)) => format!("{prefix}{:05}", value.location().line()).into(),
            (None, None) => check.required(value, "name").text().unwrap_or_default().into(),
        };
        if let Some(name) = value.get("name").text().filter(|name| !name.is_empty()) {
            // CSI drivers alone may have capitals.
            let is_driver = object.get("kind").as_str() == Some("CSIDriver");
            check.spelling(value.get("name"), &if is_driver { name.to_lowercase() } else { name.into() }, check_name);
        }
        let namespace =
            check.text(value.get("namespace")).unwrap_or(check.namespace.map_or("default", |name| name.as_str()));
        check.spelling(value.get("namespace"), namespace, check_name);
        check.created = check.time(value.get("creationTimestamp"));
        Metadata { value, name, namespace: namespace.into(), created: check.created.unwrap_or(UNDATED) }
    }

    pub(super) fn name(&self) -> Sym {
        Sym::passing(&self.name)
    }

    pub(super) fn key(&self) -> Key {
        Key { namespace: self.namespace, name: self.name() }
    }

    pub(super) fn annotation(&self, key: &str) -> Value<'a> {
        self.value.get("annotations").get(key)
    }

    /// Its controller. A manifest's only owner counts as one unless it says otherwise.
    pub(super) fn owner(&self, check: &Check) -> Option<WorkloadKey> {
        let mut owners = self.value.get("ownerReferences").items();
        let owner = owners.find(|owner| owner.get("controller").as_bool().unwrap_or(!check.exported))?;
        let (kind, name) = (owner.get("kind").text()?, owner.get("name").text()?);
        Some(WorkloadKey { namespace: self.namespace, kind: kind.into(), name: Sym::passing(name) })
    }
}

/// Whether an API server has stored the object. A redacted export may have lost its versions, but not the defaults.
pub(super) fn is_exported(object: Value) -> bool {
    let (spec, status) = (object.get("spec"), object.get("status"));
    object.get("metadata").get("resourceVersion").text().is_some_and(|version| !version.is_empty())
        || status.get("phase").exists() && spec.get("priority").exists() && spec.get("schedulerName").exists()
        || status.get("observedGeneration").as_i64().is_some_and(|generation| generation > 0)
        || status.get("nodeInfo").get("osImage").text().is_some_and(|image| !image.is_empty())
}
