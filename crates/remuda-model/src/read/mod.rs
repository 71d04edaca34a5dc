//! Turns documents into the model's rows, with the API server's defaults and validation.
//!
//! Only the fields that Remuda acts on are read, and only they can be at fault. A manifest is held to the API
//! server's rules. An export has passed them, so it is at fault only where it cannot be understood.

mod autoscaler;
mod autoscaler_status;
mod check;
mod container;
mod controller_flags;
pub mod defaults;
mod eksctl;
mod fault;
mod fields;
mod fingerprint;
mod hook;
mod job;
mod karpenter;
mod kinds;
mod metadata;
mod node;
mod object;
mod operators;
mod placement;
mod pod;
mod pod_spec;
mod policy;
pub mod pool;
mod pool_lessons;
mod resize;
mod rules;
mod scheduler;
mod selectors;
mod sharing;
mod storage;
mod taints;
mod webhook;
mod workload;

use remuda_document::{Diagnostic, Value};

pub use self::autoscaler_status::autoscaler_status;
pub use self::check::{KEPT_ANNOTATIONS, timestamp};
pub use self::controller_flags::controller_flags;
pub use self::fault::{Fault, FaultKind};
pub use self::fingerprint::{REDACTION, SNAPSHOT_CONTENTS, fingerprint, unredacted_fingerprint};
pub use self::hook::pre_stop;
pub use self::karpenter::class_redaction;
pub use self::node::DEFAULT_MAX_PODS;
pub use self::object::{NodeObject, Object, Plan, PodObject, UNDATED, UNSEEN, WorkloadObject, date};
pub use self::pool_lessons::lessons as pool_lessons;
pub use self::scheduler::scheduler_configuration;
pub use self::sharing::Sharing;
pub use self::storage::volume_id;

use self::check::Check;
use self::kinds::Written;
use self::metadata::{Metadata, ROOT};
use crate::{GroupLimits, Kind, PoolPriorities, Purpose, Time, WorkloadKey};

/// As much of one object as could be read, and what is wrong with it.
#[derive(Debug)]
pub struct Reading {
    /// What is at fault is left out of it, or has its default.
    pub object: Object,
    /// The newest creation or transition time in it, or [`UNDATED`].
    pub newest: Time,
    /// An API server has stored it, so that it exists whatever its faults.
    pub exported: bool,
    pub faults: Vec<Fault>,
    /// An export's misspelt or misplaced fields. In a file they come from an edit, and from a server they are new.
    pub slips: Vec<Diagnostic>,
    /// An export's faults in what only verdicts depend on.
    pub doubts: Vec<Diagnostic>,
}

/// Reads one object, unless it is at fault. With no `kind`, its shape decides.
pub fn object(kind: Option<&str>, api_version: Option<&str>, value: Value) -> Result<Object, Vec<Fault>> {
    let Reading { object, faults, slips, .. } = Sharing::default().read(kind, api_version, value);
    let all: Vec<Fault> = slips.into_iter().map(Fault::from).chain(faults).collect();
    if all.is_empty() { Ok(object) } else { Err(all) }
}

impl Sharing {
    pub fn read(&self, kind: Option<&str>, api_version: Option<&str>, value: Value) -> Reading {
        let mut check = Check { namespace: self.namespace, ..Check::new(metadata::is_exported(value)) };
        let object = match kind.or_else(|| kinds::from_shape(value)) {
            Some(written) => self.of_kind(&mut check, (written, api_version), value).unwrap_or_else(|faults| {
                check.faults = faults.into_iter().map(Fault::from).collect();
                Object::Skipped(written.into())
            }),
            None => Object::Skipped("(no kind)".into()),
        };
        let Check { newest, exported, faults, slips, doubts, .. } = check;
        Reading { object, newest, exported, faults, slips, doubts }
    }

    fn of_kind(
        &self,
        check: &mut Check,
        (written, api_version): (&str, Option<&str>),
        value: Value,
    ) -> Result<Object, Vec<Diagnostic>> {
        match kinds::classify(written, api_version) {
            Written::Known(Kind::AWSNodePool) if check.exported => {
                let (pool, faults) = pool::stored_pool(value);
                check.faults.extend(faults.into_iter().map(Fault::from));
                Ok(Object::Pools(vec![pool]))
            }
            Written::Known(Kind::AWSNodePool) => pool::aws_node_pool(value).map(Object::Pools),
            Written::Known(Kind::ClusterConfig) => eksctl::pools(value).map(Object::Pools),
            Written::Known(kind) => Ok(self.known(check, (kind, api_version), value)),
            Written::Misspelt(likely) => {
                let fault = Diagnostic::error(format!("there is no kind {written:?}")).at(value.get("kind").place());
                check.slips.push(match likely {
                    Some(likely) => fault.hint(format!("did you mean {likely:?}?")),
                    None => fault,
                });
                Ok(Object::Skipped(written.into()))
            }
            Written::Other(kind) => other(written, &kind, value),
        }
    }

    fn known(&self, check: &mut Check, (kind, api_version): (Kind, Option<&str>), value: Value) -> Object {
        let metadata = &Metadata::read(check, value);
        let is_webhook = matches!(kind, Kind::ValidatingWebhookConfiguration | Kind::MutatingWebhookConfiguration);
        if !is_webhook && !matches!(kind, Kind::PriorityClass | Kind::RuntimeClass | Kind::StorageClass) {
            check.fields(value, &ROOT);
        }
        match kind {
            Kind::Pod => Object::Pod(Box::new(pod::pod(check, value, metadata, self))),
            Kind::Node => Object::Node(Box::new(node::node(check, value, metadata))),
            Kind::Namespace => Object::Namespace(metadata.name(), check.labels(metadata.value.get("labels"))),
            Kind::Service => Object::Service(metadata.key(), policy::service(check, value.get("spec"))),
            Kind::PodDisruptionBudget => Object::Budget(policy::budget(check, value, metadata.key(), api_version)),
            Kind::HorizontalPodAutoscaler => Object::Autoscaler(autoscaler::horizontal(check, value, metadata).into()),
            Kind::ScaledObject => Object::Autoscaler(autoscaler::scaled_object(check, value, metadata).into()),
            Kind::PersistentVolumeClaim => Object::Claim(Box::new(storage::claim(check, value, metadata))),
            Kind::PersistentVolume => storage::volume(check, value, metadata),
            Kind::StorageClass => Object::StorageClass(storage::class(check, value, metadata)),
            Kind::CSIDriver => storage::csi_driver(check, value, metadata.name()),
            Kind::CSINode => storage::csi_node(check, value, metadata.name()),
            Kind::VolumeAttachment => storage::attachment(check, value, metadata.name()),
            Kind::CronJob => Object::CronJob(metadata.key()),

            Kind::NodePool
            | Kind::NodeClaim
            | Kind::Provisioner
            | Kind::EC2NodeClass
            | Kind::NodeClass
            | Kind::AKSNodeClass
            | Kind::GCENodeClass => karpenter::read(check, (kind, api_version), value, metadata),
            Kind::Rollout | Kind::Cluster | Kind::StrimziPodSet | Kind::KafkaNodePool => {
                Object::Plan(Box::new(operators::plan(check, kind, value, metadata, self)))
            }
            _ if is_webhook => webhook::configuration(check, (kind, api_version), value, metadata.name()),
            _ if kind.purpose() == Purpose::Workload => {
                Object::Workload(Box::new(workload::workload(check, value, metadata, (kind.name(), api_version), self)))
            }
            _ => policy::read(check, kind, value, metadata),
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
        Some(GroupLimits::CONFIG_MAP) if written == "ConfigMap" => {
            Ok(Object::AutoscalerStatus(autoscaler_status(value)))
        }
        // Had an exported one any pods, they would be in the export.
        Some(name) if kinds::runs_pods(written, value) && !metadata::is_exported(value) => {
            Ok(Object::Operated(WorkloadKey::new(namespace.unwrap_or("default"), counted_as, name)))
        }
        _ => Ok(Object::Skipped(counted_as.into())),
    }
}
