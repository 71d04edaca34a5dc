//! Turns documents into the model's rows, with the API server's defaults and validation.
//!
//! Only the fields that Remuda acts on are read, and only they can be at fault.

mod check;
mod container;
mod fields;
mod fingerprint;
mod kinds;
mod metadata;
mod node;
mod object;
mod placement;
mod pod;
mod pod_spec;
mod policy;
pub mod pool;
mod pool_lessons;
mod rules;
mod selectors;
mod sharing;
mod storage;
mod taints;
mod workload;

use remuda_document::{Diagnostic, Value};

pub use self::check::{KEPT_ANNOTATIONS, timestamp};
pub use self::container::pre_stop_sleep;
pub use self::fingerprint::{REDACTION, fingerprint, unredacted_fingerprint};
pub use self::node::DEFAULT_MAX_PODS;
pub use self::object::*;
pub use self::pool_lessons::lessons as pool_lessons;
pub use self::sharing::Sharing;
pub use self::workload::MIN_SERVING;

use self::check::Check;
use self::kinds::Kind;
use self::metadata::{Metadata, ROOT};
use crate::{PoolPriorities, Time, WorkloadKey};

/// Reads one object. With no `kind`, its shape decides.
pub fn object(kind: Option<&str>, api_version: Option<&str>, value: Value) -> Result<Object, Vec<Diagnostic>> {
    Sharing::default().object(kind, api_version, value).map(|(object, _)| object)
}

impl Sharing {
    /// As [`object`], with the newest creation or transition time in it, or [`UNDATED`].
    pub fn object(
        &self,
        kind: Option<&str>,
        api_version: Option<&str>,
        value: Value,
    ) -> Result<(Object, Time), Vec<Diagnostic>> {
        let Some(written) = kind.or_else(|| kinds::from_shape(value)) else {
            return Ok((Object::Skipped("(no kind)".into()), UNDATED));
        };
        let undated = |object| (object, UNDATED);
        match kinds::classify(written, api_version) {
            Kind::Known("AWSNodePool") => pool::aws_node_pool(value).map(Object::Pools).map(undated),
            Kind::Known("ClusterConfig") => pool::eksctl_pools(value).map(Object::Pools).map(undated),
            Kind::Known(kind) => {
                let mut check = Check::new(metadata::is_exported(value));
                let object = self.known(&mut check, (kind, api_version), value);
                if check.faults.is_empty() { Ok((object, check.newest)) } else { Err(check.faults) }
            }
            Kind::Misspelt { likely } => {
                let fault = Diagnostic::error(format!("there is no kind {written:?}")).at(value.get("kind").place());
                Err(vec![match likely {
                    Some(likely) => fault.hint(format!("did you mean {likely:?}?")),
                    None => fault,
                }])
            }
            Kind::Other(kind) => other(written, &kind, value).map(undated),
        }
    }

    fn known(&self, check: &mut Check, (kind, api_version): (&str, Option<&str>), value: Value) -> Object {
        let metadata = &Metadata::read(check, value);
        if !kind.ends_with("Class") {
            check.fields(value, &ROOT);
        }
        match kind {
            "Pod" => Object::Pod(Box::new(pod::pod(check, value, metadata, self))),
            "Node" => Object::Node(Box::new(node::node(check, value, metadata))),
            "Namespace" => Object::Namespace(metadata.name(), check.labels(metadata.value.get("labels"))),
            "Service" => Object::Service(metadata.key(), check.labels(value.get("spec").get("selector"))),
            "PodDisruptionBudget" => Object::Budget(policy::budget(check, value, metadata.key(), api_version)),
            "PriorityClass" => Object::PriorityClass(metadata.name(), policy::priority_class(check, value, metadata)),
            "RuntimeClass" => Object::RuntimeClass(metadata.name(), policy::runtime_class(check, value)),
            "LimitRange" => Object::LimitRange(metadata.key(), Box::new(policy::limit_range(check, value))),
            "HorizontalPodAutoscaler" => policy::autoscaler(check, value, metadata.key()),
            "PersistentVolumeClaim" => Object::Claim(Box::new(storage::claim(check, value, metadata))),
            "PersistentVolume" => storage::volume(check, value, metadata),
            "StorageClass" => Object::StorageClass(storage::class(check, value, metadata)),
            "CSIDriver" => storage::csi_driver(check, value, metadata.name()),
            "CSINode" => storage::csi_node(check, value, metadata.name()),
            "VolumeAttachment" => storage::attachment(check, value, metadata.name()),
            "CronJob" => Object::CronJob(metadata.key()),
            "ResourceQuota" => Object::Quota(metadata.key()),
            "NodePool" | "Provisioner" => Object::KarpenterPool(metadata.name()),
            _ => Object::Workload(Box::new(workload::workload(check, value, metadata, (kind, api_version), self))),
        }
    }
}

fn other(written: &str, counted_as: &str, value: Value) -> Result<Object, Vec<Diagnostic>> {
    let [name, namespace] = ["name", "namespace"].map(|field| value.get("metadata").get(field).text());
    match name {
        Some(_) if written == UNSEEN => Ok(Object::Unseen(value.get("note").text().unwrap_or_default().into())),
        Some(PoolPriorities::CONFIG_MAP) if written == "ConfigMap" => {
            pool::pool_priorities(value).map(Object::PoolPriorities)
        }
        Some(name) if kinds::runs_pods(written, value) => {
            Ok(Object::Operated(WorkloadKey::new(namespace.unwrap_or("default"), counted_as, name)))
        }
        _ => Ok(Object::Skipped(counted_as.into())),
    }
}
