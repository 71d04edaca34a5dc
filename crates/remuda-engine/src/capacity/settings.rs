//! Cluster Autoscaler's flags.

use derive_more::Deref;
use remuda_document::{Diagnostic, Value, did_you_mean};
use remuda_model::{PoolPriorities, Span, Sym, is_agent_key, is_startup_key, is_status_key};
use serde_json::json;
use strum::{EnumString, IntoStaticStr, VariantNames};

use crate::settings::{SettingValue, refusal, settings, words};

settings! {
    /// When pools grow and shrink.
    pub struct AutoscalerSettings {
        /// Whose rules to simulate: `remuda` or `upstream`. Default: `upstream` if the input has Cluster Autoscaler.
        "autoscaler" => rules: Option<AutoscalerRules> = None,
        /// How often the autoscaler evaluates the cluster. At least 1s. Default: 10s.
        "scanInterval" => scan_interval: Span = Span::seconds(10),
        /// How to choose a pool: price, least-waste, most-pods, least-nodes, priority or random. A list breaks ties in
        /// order. Default: price.
        "expander" => expanders: Expanders = Expanders(vec![Expander::Price]),
        /// Replaces the priority expander's ConfigMap, as in `{50: ["spot-.*"]}`. Default: none.
        "expanderPriorities" => priorities: Option<PoolPriorities> = None,
        /// Split a scale-up between similar pools. Default: false.
        "balanceSimilarNodeGroups" => balance_similar: bool = false,
        /// Label keys to ignore when comparing pools. Default: none.
        "balancingIgnoreLabel" => ignored_labels: Keys = Keys::default(),
        /// Allow an empty pool to scale up. Default: true.
        "scaleUpFromZero" => from_zero: bool = true,
        /// Grow a pool that was found by node labels to its minimum size. Default: true.
        "enforceNodeGroupMinSize" => enforce_minimum: bool = true,
        /// With `autoscaler: upstream`, assume that a new node runs every suitable DaemonSet. Default: false.
        "forceDs" => force_daemons: bool = false,
        /// Pods younger than this trigger no scale-up. Default: 0s.
        "newPodScaleUpDelay" => new_pod_delay: Span = Span::ZERO,
        /// Pods of lower priority neither trigger scale-up nor block scale-down. Default: -10.
        "expendablePodsPriorityCutoff" => expendable_cutoff: i32 = -10,
        /// The most nodes in the cluster. 0 means no limit. Default: 0.
        "maxNodesTotal" => max_nodes_total: u32 = 0,
        /// MIN:MAX of the cluster's CPUs. Default: 0:320000.
        "coresTotal" => cores_total: Limits = Limits { min: 0, max: 320_000 },
        /// MIN:MAX of the cluster's memory, in GiB. Default: 0:6400000.
        "memoryTotal" => memory_total: Limits = Limits { min: 0, max: 6_400_000 },
        /// The most nodes that one scale-up adds. Default: 1000.
        "maxNodesPerScaleup" => max_nodes_per_scale_up: u32 = 1000,
        /// How long to wait for a new node to start. Default: 15m.
        "maxNodeProvisionTime" => max_provision_time: Span = Span::minutes(15),
        /// A pool's back-off after a failed launch. It doubles with each failure. Default: 5m.
        "initialNodeGroupBackoffDuration" => first_backoff: Span = Span::minutes(5),
        /// The longest back-off. Default: 30m.
        "maxNodeGroupBackoffDuration" => longest_backoff: Span = Span::minutes(30),
        /// Time without a failure after which the back-off resets. Default: 3h.
        "nodeGroupBackoffResetTimeout" => backoff_reset: Span = Span::hours(3),
        /// Taint keys that mean a node is still starting, like `startup-taint.cluster-autoscaler.kubernetes.io/*`.
        /// Default: none.
        "startupTaint" => startup_taints: Keys = Keys::default(),
        /// Taint keys that a new node would not have, like `status-taint.cluster-autoscaler.kubernetes.io/*`. Default:
        /// none.
        "statusTaint" => status_taints: Keys = Keys::default(),
        /// When a simulated node loses its startup taints, counted from joining. Default: never.
        "startupTaintTime" => startup_taint_time: Option<Span> = None,
        /// Up to this many unready nodes never halt autoscaling. Default: 3.
        "okTotalUnreadyCount" => ok_unready_count: u32 = 3,
        /// Autoscaling halts, for the cluster or one pool, while a larger percentage of its nodes is unready. Default:
        /// 45.
        "maxTotalUnreadyPercentage" => max_unready_percentage: f64 = 45.0,
        /// Remove unneeded nodes. Default: true.
        "scaleDownEnabled" => scale_down: bool = true,
        /// Remove unready nodes too. Default: true.
        "scaleDownUnreadyEnabled" => scale_down_unready: bool = true,
        /// A node stays if a larger share of its CPU or memory is requested. Default: 0.5.
        "scaleDownUtilizationThreshold" => utilization_threshold: f64 = 0.5,
        /// A GPU node stays if a larger share of its GPUs is requested. Default: 0.5.
        "scaleDownGpuUtilizationThreshold" => gpu_utilization_threshold: f64 = 0.5,
        /// How long a Ready node must be unneeded before removal. Default: 10m.
        "scaleDownUnneededTime" => unneeded_time: Span = Span::minutes(10),
        /// How long an unready node must be unneeded before removal. Default: 20m.
        "scaleDownUnreadyTime" => unready_time: Span = Span::minutes(20),
        /// How long scale-down pauses after a scale-up. Default: 10m.
        "scaleDownDelayAfterAdd" => delay_after_add: Span = Span::minutes(10),
        /// How long scale-down pauses after a node is removed. Default: 0s.
        "scaleDownDelayAfterDelete" => delay_after_delete: Span = Span::ZERO,
        /// How long scale-down pauses after a failed scale-down. Default: 3m.
        "scaleDownDelayAfterFailure" => delay_after_failure: Span = Span::minutes(3),
        /// Apply the scale-down delays to each pool separately. Default: false.
        "scaleDownDelayTypeLocal" => delays_are_local: bool = false,
        /// How long until an unremovable node is checked again. Default: 5m.
        "unremovableNodeRecheckTimeout" => recheck_timeout: Span = Span::minutes(5),
        /// Leave DaemonSet pods out of utilization. Default: false.
        "ignoreDaemonsetsUtilization" => ignore_daemon_utilization: bool = false,
        /// Leave mirror pods out of utilization. Default: false.
        "ignoreMirrorPodsUtilization" => ignore_mirror_utilization: bool = false,
        /// A kube-system pod with no PodDisruptionBudget blocks scale-down. Default: true.
        "skipNodesWithSystemPods" => skip_system_pods: bool = true,
        /// A pod with a hostPath, or an emptyDir on disk, blocks scale-down. Default: true.
        "skipNodesWithLocalStorage" => skip_local_storage: bool = true,
        /// A pod of a custom controller blocks scale-down. Default: true.
        "skipNodesWithCustomControllerPods" => skip_custom_controllers: bool = true,
        /// The age at which a kube-system pod stops blocking scale-down. The spelling is upstream's. Default: 1h.
        "blockingSystemPodDistruptionTimeout" => system_pod_timeout: Span = Span::hours(1),
        /// A pod whose ReplicaSet has fewer replicas blocks scale-down. Default: 0.
        "minReplicaCount" => min_replica_count: u32 = 0,
        /// The most nodes removed at once. Default: 10.
        "maxScaleDownParallelism" => max_parallelism: u32 = 10,
        /// The most nodes drained at once. Default: 1.
        "maxDrainParallelism" => max_drain_parallelism: u32 = 1,
        /// The longest grace period that scale-down gives a pod, in seconds. Default: 600.
        "maxGracefulTerminationSec" => max_grace_seconds: u32 = 600,
        /// A scale-down fails once evictions have been refused for this long. Default: 2m.
        "maxPodEvictionTime" => max_eviction_time: Span = Span::minutes(2),
        /// Cordon a node before removing it. Default: true.
        "cordonNodeBeforeTerminating" => cordons: bool = true,
        /// Evict DaemonSet pods from a node that has other pods. Default: true.
        "daemonsetEvictionForOccupiedNodes" => evict_daemons_if_occupied: bool = true,
        /// Evict DaemonSet pods from an empty node. Default: false.
        "daemonsetEvictionForEmptyNodes" => evict_daemons_if_empty: bool = false,
        /// The wait between tainting a node and evicting its pods. Default: 5s.
        "nodeDeleteDelayAfterTaint" => delay_after_taint: Span = Span::seconds(5),
        /// The most unneeded nodes tainted PreferNoSchedule in one scan. Default: 10.
        "maxBulkSoftTaintCount" => max_soft_taints: u32 = 10,
    }
}

impl AutoscalerSettings {
    pub fn is_upstream(&self) -> bool {
        self.rules == Some(AutoscalerRules::Upstream)
    }

    pub fn is_startup_taint(&self, key: Sym) -> bool {
        is_startup_key(&key) || self.startup_taints.contains(&key)
    }

    pub fn is_status_taint(&self, key: Sym) -> bool {
        is_status_key(&key) || self.status_taints.contains(&key)
    }

    /// Whether a new node would be without such a taint once it has started.
    pub(crate) fn is_passing_taint(&self, key: Sym) -> bool {
        self.is_startup_taint(key)
            || self.is_status_taint(key)
            || is_agent_key(&key)
            || super::node_index::BIRTH_TAINTS.contains(&&*key)
    }

    /// Never so short that time would stand still.
    pub(crate) fn period(&self) -> Span {
        self.scan_interval.max(Span::seconds(1))
    }

    pub(crate) fn max_grace(&self) -> Span {
        Span::seconds(self.max_grace_seconds.into())
    }

    pub(crate) fn is_too_many_unready(&self, unready: u32, nodes: u32) -> bool {
        unready > self.ok_unready_count && f64::from(unready) * 100.0 > self.max_unready_percentage * f64::from(nodes)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString, IntoStaticStr, VariantNames)]
#[strum(serialize_all = "kebab-case")]
pub enum Expander {
    Price,
    LeastWaste,
    MostPods,
    LeastNodes,
    Priority,
    Random,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString, VariantNames)]
#[strum(serialize_all = "lowercase")]
pub enum AutoscalerRules {
    Remuda,
    /// Cluster Autoscaler's own, with none of the deliberate differences.
    Upstream,
}

impl SettingValue for AutoscalerRules {
    fn read(value: Value) -> Result<AutoscalerRules, Diagnostic> {
        value.text().and_then(|text| text.parse().ok()).ok_or_else(|| refusal(value, "remuda or upstream"))
    }

    fn schema() -> serde_json::Value {
        json!({"enum": AutoscalerRules::VARIANTS})
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    pub min: u32,
    pub max: u32,
}

impl SettingValue for Limits {
    fn read(value: Value) -> Result<Limits, Diagnostic> {
        let read = |(min, max): (&str, &str)| Some(Limits { min: min.parse().ok()?, max: max.parse().ok()? });
        let limits = value.text().and_then(|text| read(text.split_once(':')?)).filter(|it| it.min <= it.max);
        limits.ok_or_else(|| refusal(value, "a minimum and a maximum, such as 0:64"))
    }

    fn schema() -> serde_json::Value {
        json!({"type": "string", "pattern": "^[0-9]+:[0-9]+$"})
    }
}

/// Each breaks the ties of the one before.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Expanders(pub Vec<Expander>);

impl SettingValue for Expanders {
    fn read(value: Value) -> Result<Expanders, Diagnostic> {
        let given = words(value).filter(|words| !words.is_empty());
        let given = given.ok_or_else(|| refusal(value, "an expander such as price or priority,least-waste"))?;
        let names = Expander::VARIANTS;
        let named = |name: &str| {
            name.parse::<Expander>().map_err(|_| {
                let hint = did_you_mean(name, names.iter().copied())
                    .unwrap_or_else(|| format!("the expanders are {}", names.join(", ")));
                Diagnostic::error(format!("no expander is named {name:?}")).at(value.place()).hint(hint)
            })
        };
        given.into_iter().map(named).collect::<Result<_, _>>().map(Expanders)
    }

    fn schema() -> serde_json::Value {
        let one = Expander::VARIANTS.join("|");
        let pattern = format!("^({one})(, *({one}))*$");
        json!({"type": ["string", "array"], "pattern": pattern, "items": {"enum": Expander::VARIANTS}})
    }
}

/// Of labels or taints.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deref)]
pub struct Keys(Vec<Sym>);

impl SettingValue for Keys {
    fn read(value: Value) -> Result<Keys, Diagnostic> {
        let keys = words(value).ok_or_else(|| refusal(value, "a key, or a list of keys"))?;
        Ok(Keys(keys.into_iter().map(Sym::from).collect()))
    }

    fn schema() -> serde_json::Value {
        json!({"type": ["array", "string"], "items": {"type": "string"}})
    }
}

impl SettingValue for PoolPriorities {
    fn read(value: Value) -> Result<PoolPriorities, Diagnostic> {
        PoolPriorities::read(value)
    }

    fn schema() -> serde_json::Value {
        json!({"type": "object", "additionalProperties": {"type": "array", "items": {"type": "string"}}})
    }
}
