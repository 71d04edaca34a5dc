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
        /// Whose rules a rehearsal plays: remuda or upstream. Default: upstream if Cluster Autoscaler is in the input.
        "autoscaler" => rules: Option<AutoscalerRules> = None,
        /// How often the autoscaler looks for pods to make room for and nodes to remove. Default: 10s.
        "scanInterval" => scan_interval: Span = Span::seconds(10),
        /// How to choose among pools: price, least-waste, most-pods, least-nodes, priority or random, or several with commas. Default: price.
        "expander" => expanders: Expanders = Expanders(vec![Expander::Price]),
        /// For the priority expander, in place of its ConfigMap: a map from priority to patterns of pool names.
        "expanderPriorities" => priorities: Option<PoolPriorities> = None,
        /// Share a scale-up among pools whose nodes are alike. Default: false.
        "balanceSimilarNodeGroups" => balance_similar: bool = false,
        /// The keys of labels in which pools may differ and still be alike.
        "balancingIgnoreLabel" => ignored_labels: Keys = Keys::default(),
        /// Whether a pool that has no machines grows for pods. Default: true.
        "scaleUpFromZero" => from_zero: bool = true,
        /// If false, a pool that was found by its nodes' labels is left below its minimum. Default: true.
        "enforceNodeGroupMinSize" => enforce_minimum: bool = true,
        /// Under upstream, count on a new node the DaemonSets that the node it copies does not run. Default: false.
        "forceDs" => force_daemons: bool = false,
        /// A pod causes no scale-up until it is this old. Default: 0s.
        "newPodScaleUpDelay" => new_pod_delay: Span = Span::ZERO,
        /// Pods of a lower priority neither cause a scale-up nor hold up a scale-down. Default: -10.
        "expendablePodsPriorityCutoff" => expendable_cutoff: i32 = -10,
        /// No scale-up takes the cluster past this many nodes. Default: 0, for no limit.
        "maxNodesTotal" => max_nodes_total: u32 = 0,
        /// MIN:MAX of the cluster's CPUs, which the autoscaler keeps within. Default: 0:320000.
        "coresTotal" => cores_total: Limits = Limits { min: 0, max: 320_000 },
        /// The same for its memory, in GiB. Default: 0:6400000.
        "memoryTotal" => memory_total: Limits = Limits { min: 0, max: 6_400_000 },
        /// The most nodes that one scale-up adds. Default: 1000.
        "maxNodesPerScaleup" => max_nodes_per_scale_up: u32 = 1000,
        /// A machine that is no started node after this long is given up on. Default: 15m.
        "maxNodeProvisionTime" => max_provision_time: Span = Span::minutes(15),
        /// How long a pool launches nothing after a failure. It doubles with each further one. Default: 5m.
        "initialNodeGroupBackoffDuration" => first_backoff: Span = Span::minutes(5),
        /// The longest back-off. Default: 30m.
        "maxNodeGroupBackoffDuration" => longest_backoff: Span = Span::minutes(30),
        /// After this long without a failure, the back-off starts small again. Default: 3h.
        "nodeGroupBackoffResetTimeout" => backoff_reset: Span = Span::hours(3),
        /// The keys of taints that a new node has until it has started, besides those under startup-taint.cluster-autoscaler.kubernetes.io/.
        "startupTaint" => startup_taints: Keys = Keys::default(),
        /// The keys of taints that a new node would not have, besides those under status-taint.cluster-autoscaler.kubernetes.io/.
        "statusTaint" => status_taints: Keys = Keys::default(),
        /// In a rehearsal, how long after a node joins its startup taints are lifted. Default: only a step lifts them.
        "startupTaintTime" => startup_taint_time: Option<Span> = None,
        /// This many unready nodes never halt the autoscaler. Default: 3.
        "okTotalUnreadyCount" => ok_unready_count: u32 = 3,
        /// The autoscaler halts while a larger percentage of nodes is unready. Default: 45.
        "maxTotalUnreadyPercentage" => max_unready_percentage: f64 = 45.0,
        /// Whether nodes that are not needed are removed. Default: true.
        "scaleDownEnabled" => scale_down: bool = true,
        /// Whether unready nodes are removed too. Default: true.
        "scaleDownUnreadyEnabled" => scale_down_unready: bool = true,
        /// A node with a larger share of its CPU or memory requested is needed. Default: 0.5.
        "scaleDownUtilizationThreshold" => utilization_threshold: f64 = 0.5,
        /// A node with a larger share of its GPUs requested is needed. Default: 0.5.
        "scaleDownGpuUtilizationThreshold" => gpu_utilization_threshold: f64 = 0.5,
        /// How long a Ready node must be unneeded before it goes. Default: 10m.
        "scaleDownUnneededTime" => unneeded_time: Span = Span::minutes(10),
        /// How long an unready node must be unneeded before it goes. Default: 20m.
        "scaleDownUnreadyTime" => unready_time: Span = Span::minutes(20),
        /// No scale-down starts for this long after a scale-up. Default: 10m.
        "scaleDownDelayAfterAdd" => delay_after_add: Span = Span::minutes(10),
        /// No scale-down starts for this long after the last. Default: 0s.
        "scaleDownDelayAfterDelete" => delay_after_delete: Span = Span::ZERO,
        /// No scale-down starts for this long after one was abandoned. Default: 3m.
        "scaleDownDelayAfterFailure" => delay_after_failure: Span = Span::minutes(3),
        /// Those three delays hold back only the pool that caused them. Default: false.
        "scaleDownDelayTypeLocal" => delays_are_local: bool = false,
        /// A node whose pods could not move is not judged again for this long. Default: 5m.
        "unremovableNodeRecheckTimeout" => recheck_timeout: Span = Span::minutes(5),
        /// Leave DaemonSet pods out of a node's utilization. Default: false.
        "ignoreDaemonsetsUtilization" => ignore_daemon_utilization: bool = false,
        /// Leave mirror pods out of a node's utilization. Default: false.
        "ignoreMirrorPodsUtilization" => ignore_mirror_utilization: bool = false,
        /// A pod in kube-system that has no budget keeps its node. Default: true.
        "skipNodesWithSystemPods" => skip_system_pods: bool = true,
        /// A pod with a hostPath, or an emptyDir on disk, keeps its node. Default: true.
        "skipNodesWithLocalStorage" => skip_local_storage: bool = true,
        /// A pod whose controller is not built into Kubernetes keeps its node. Default: true.
        "skipNodesWithCustomControllerPods" => skip_custom_controllers: bool = true,
        /// A pod in kube-system stops keeping its node at this age. The spelling is upstream's. Default: 1h.
        "blockingSystemPodDistruptionTimeout" => system_pod_timeout: Span = Span::hours(1),
        /// A pod whose ReplicaSet has fewer replicas keeps its node. Default: 0.
        "minReplicaCount" => min_replica_count: u32 = 0,
        /// The most nodes that scale-down removes at once. Default: 10.
        "maxScaleDownParallelism" => max_parallelism: u32 = 10,
        /// The most of those that have pods to evict. Default: 1.
        "maxDrainParallelism" => max_drain_parallelism: u32 = 1,
        /// The seconds that scale-down gives a pod to stop, at most. Default: 600.
        "maxGracefulTerminationSec" => max_grace_seconds: u32 = 600,
        /// A scale-down is abandoned once evictions have been refused for this long. Default: 2m.
        "maxPodEvictionTime" => max_eviction_time: Span = Span::minutes(2),
        /// Cordon a node that scale-down removes, besides tainting it. Default: true.
        "cordonNodeBeforeTerminating" => cordons: bool = true,
        /// Evict the DaemonSet pods of a node that has other pods to evict. Default: true.
        "daemonsetEvictionForOccupiedNodes" => evict_daemons_if_occupied: bool = true,
        /// Evict the DaemonSet pods of a node that has no other pods. Default: false.
        "daemonsetEvictionForEmptyNodes" => evict_daemons_if_empty: bool = false,
        /// The wait between tainting a node and evicting its pods. Default: 5s.
        "nodeDeleteDelayAfterTaint" => delay_after_taint: Span = Span::seconds(5),
        /// The most unneeded nodes that get their PreferNoSchedule taint in one scan. Default: 10.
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
