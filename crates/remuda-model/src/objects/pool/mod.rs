//! Node pools. What the user asks for is in [`Pool`], what the autoscaler intends in [`PoolStatus`], and what the
//! provider sees in [`crate::Instance`]. Each has one writer.

pub(crate) mod autoscaler;
pub(crate) mod eksctl;
pub(crate) mod learned;
pub(crate) mod priorities;
pub(crate) mod status;
pub(crate) mod template;

use std::collections::BTreeMap;
use std::sync::Arc;

use remuda_document::Place;

use crate::{
    AutoscalingOptions, Cluster, CountOrPercent, Labels, NodeGroup, NodeTemplate, PoolStatus, Slot, Sym, Taint, Time,
    names,
};

/// The CustomResourceDefinition of AWSNodePool, in YAML.
pub const POOL_DEFINITION: &str = include_str!("definition.yaml");

/// No limit is higher, so that a slip of the finger cannot make millions of nodes.
pub const MOST_POOL_NODES: u32 = 20_000;

/// The labels that name a node's pool. Of two, the first counts.
pub const POOL_LABELS: [&str; 9] = [
    names::POOL,
    "eks.amazonaws.com/nodegroup",
    "alpha.eksctl.io/nodegroup-name",
    "cloud.google.com/gke-nodepool",
    "kubernetes.azure.com/agentpool",
    "agentpool",
    "kops.k8s.io/instancegroup",
    "karpenter.sh/nodepool",
    "karpenter.sh/provisioner-name",
];

pub fn pool_of(labels: &Labels) -> Option<Sym> {
    POOL_LABELS.iter().find_map(|key| labels.get(*key).filter(|name| !name.is_empty()))
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Pool {
    pub name: Sym,
    pub min: u32,
    pub max: u32,
    /// It was found from labels and given no limits, so both follow its size.
    pub limits_assumed: bool,
    /// Its limits differ, but nothing in the input shows that an autoscaler moves it between them.
    pub autoscaler_assumed: bool,
    pub created: Time,
    /// `None` for a pool that is known only from its nodes' labels.
    pub spec: Option<Arc<PoolSpec>>,
    /// What it can make: one for each zone and instance type. Empty if its instance type is not known.
    pub templates: Arc<[NodeTemplate]>,
    /// The latest roll that was asked for. [`PoolStatus::rolled`] says whether it is over.
    pub roll: Option<Roll>,
    /// It goes once its machines have.
    pub deleting: bool,
    /// Why its stored spec cannot be obeyed. Until that is mended it keeps its machines, and gets no new one.
    pub fault: Option<Arc<str>>,
    pub status: PoolStatus,
}

/// What an AWSNodePool or an eksctl node group declares, less its limits.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct PoolSpec {
    pub cluster_name: Option<Sym>,
    pub version: Option<Sym>,
    pub region: Sym,
    pub subnet: Option<Sym>,
    /// eksctl's `availabilityZones`.
    pub zones: Vec<Sym>,
    /// An eksctl group that names no zones spans those of its cluster.
    pub spans_zones: bool,
    pub instance_type: Sym,
    /// Where `instance_type` is written.
    pub instance_type_place: Option<Place>,
    pub max_pods: Option<u32>,
    /// `None` for an AWSNodePool.
    pub group: Option<NodeGroup>,
    /// eksctl's `desiredCapacity`: how many nodes it starts with, if not its minimum.
    pub first_size: Option<u32>,
    pub labels: Labels,
    pub taints: Vec<Taint>,
    pub key_name: Option<Sym>,
    pub iam_instance_profile: Option<Sym>,
    pub proxy_secret_name: Option<Sym>,
    pub security_groups: Vec<Sym>,
    pub root_volume: RootVolume,
    pub tags: BTreeMap<String, String>,
    /// The annotation `remuda.dev/launch-template`.
    pub launch_template: Option<Sym>,
    /// The annotation [`crate::RETRY`].
    pub retry: Option<Sym>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct RootVolume {
    pub size_gib: Option<u32>,
    pub volume_type: Option<Sym>,
    pub iops: Option<u32>,
    pub kms_key_arn: Option<Sym>,
}

/// A request to replace every node that a pool had at `since`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Roll {
    pub since: Time,
    pub max_surge: CountOrPercent,
    pub max_unavailable: CountOrPercent,
    /// For a change of version: the last launch token that was used before it.
    pub upgrades_after: Option<Sym>,
}

impl Roll {
    /// One node at a time, each once its successor is Ready.
    pub fn upgrade(since: Time, last_token: Sym) -> Roll {
        let (max_surge, max_unavailable) = (CountOrPercent::Count(1), CountOrPercent::Count(0));
        Roll { since, max_surge, max_unavailable, upgrades_after: Some(last_token) }
    }
}

impl Pool {
    /// Its minimum and maximum as they now bind.
    pub fn limits(&self) -> (u32, u32) {
        match self {
            Pool { deleting: true, .. } => (0, 0),
            Pool { limits_assumed: true, status, .. } | Pool { fault: Some(_), status, .. } => {
                (status.target, status.target)
            }
            _ => (self.min, self.max),
        }
    }

    /// Whether pods make it grow and shrink.
    pub fn is_autoscaled(&self) -> bool {
        self.min < self.max && !self.deleting && self.fault.is_none()
    }

    /// Whether it is a group for each zone, as on GKE, so that one zone does not make up for another.
    pub fn is_zonal(&self) -> bool {
        self.templates.iter().any(|template| template.node.labels.get("cloud.google.com/gke-nodepool").is_some())
    }

    /// The later of what a step and a change of version asked for.
    pub fn latest_roll(&self) -> Option<Roll> {
        self.roll.into_iter().chain(self.status.upgrade).max_by_key(|roll| roll.since)
    }

    pub fn group(&self) -> Option<&NodeGroup> {
        self.spec.as_ref()?.group.as_ref()
    }

    pub fn options(&self) -> AutoscalingOptions {
        self.group().map(|group| group.options).unwrap_or_default()
    }

    pub fn running_roll(&self) -> Option<Roll> {
        self.latest_roll()
            .filter(|roll| !self.deleting && self.status.rolled.is_none_or(|(since, _)| since != roll.since))
    }

    /// The template for a slot, or the nearest to it if the pool has been edited since.
    pub fn template(&self, slot: Slot) -> Option<&NodeTemplate> {
        let unlikeness = |template: &&NodeTemplate| (template.slot().zone != slot.zone, template.slot() != slot);
        self.templates.iter().min_by_key(unlikeness)
    }
}

impl Cluster {
    /// Creates or edits a pool, as `kubectl apply` would. It keeps the labels and taints that it was created with.
    pub fn apply_pool(&mut self, given: Pool, now: Time) {
        let mut pool = match self.pool(given.name) {
            None => Pool { created: now, ..given },
            Some(held) => {
                let mut spec = given.spec;
                // Those of a pool that was at fault from the start may be the fault.
                let old = held.spec.as_ref().filter(|_| held.fault.is_none());
                if let (Some(new), Some(old)) = (spec.as_mut().map(Arc::make_mut), old) {
                    (new.labels, new.taints) = (old.labels.clone(), old.taints.clone());
                }
                let Pool { min, max, fault, .. } = given;
                Pool { min, max, fault, limits_assumed: false, deleting: false, spec, ..held.clone() }
            }
        };
        pool.templates = self.templates_for(&pool).into();
        self.set_pool(pool);
    }

    /// Applies none of them if any has an instance type that is not known.
    pub(crate) fn apply_pools(&mut self, pools: &[Pool], now: Time) -> Result<(), String> {
        if let Some(fault) = pools.iter().find_map(|pool| self.check_instance_type(pool).err()) {
            return Err(format!("{}: {}", fault.message(), fault.hint_text().unwrap_or_default()));
        }
        let others = self.pools().filter(|held| pools.iter().all(|pool| pool.name != held.name));
        check_pool_sizes(others.chain(pools).map(|pool| pool.min), 0)?;
        pools.iter().for_each(|pool| self.apply_pool(pool.clone(), now));
        Ok(())
    }

    /// A pool's templates follow its nodes, which may have come after it.
    pub fn refresh_templates(&mut self, name: Sym) {
        let Some(templates) = self.pool(name).map(|pool| self.templates_for(pool)) else { return };
        self.update_pool(name, |pool| pool.templates = templates.into());
    }

    /// Its templates follow what it has learned.
    pub fn update_pool(&mut self, name: Sym, edit: impl FnOnce(&mut Pool)) {
        if let Some(mut pool) = self.pool(name).cloned() {
            let before = pool.registration().cloned();
            edit(&mut pool);
            if pool.registration() != before.as_ref() {
                pool.templates = self.templates_for(&pool).into();
            }
            self.set_pool(pool);
        }
    }
}

/// Refuses pools of these sizes if, beside some `other_nodes`, they pass [`MOST_NODES`](crate::MOST_NODES).
pub fn check_pool_sizes(sizes: impl Iterator<Item = u32>, other_nodes: usize) -> Result<(), String> {
    let (wanted, most) = (sizes.map(u64::from).sum::<u64>() + other_nodes as u64, crate::MOST_NODES);
    if wanted > most.into() {
        return Err(format!("the pools need {wanted} nodes in all, which is more than Remuda's limit of {most}"));
    }
    Ok(())
}
