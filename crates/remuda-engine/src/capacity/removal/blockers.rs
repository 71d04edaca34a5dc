//! What keeps a node from being scaled down: how full it is, and what its pods are.

use derive_more::Display;
use remuda_model::karpenter::DO_NOT_DISRUPT;
use remuda_model::{Budget, Cluster, Key, Node, NodeId, Pod, PodId, Rules, Sym, Time, names};
use rustc_hash::FxHashMap;

use super::evictions::{self, LEAST_RESPITE};
use crate::admission::budget;
use crate::capacity::AutoscalerSettings;
use crate::drain::loss::{SAFE_TO_EVICT, SAFE_VOLUMES, data_on_node};

const EVICT_DAEMON: &str = "cluster-autoscaler.kubernetes.io/enable-ds-eviction";

/// Why one pod keeps its node. `Display` reads on from the pod's name.
#[derive(Clone, Debug, PartialEq, Display)]
pub enum Hold {
    #[display("has a controller that is gone")]
    ControllerMissing,
    #[display("is one of fewer than {_0} replicas")]
    TooFewReplicas(u32),
    #[display("has no controller to replace it")]
    NoController,
    /// With the controller's kind.
    #[display("is owned by a {_0}, which the autoscaler does not trust to replace it")]
    CustomController(Sym),
    /// With the moment at which it is old enough to go.
    #[display("is in kube-system, has no budget, and is too young to move")]
    SystemPod(Time),
    #[display("is annotated safe-to-evict: \"false\"")]
    NotSafeToEvict,
    #[display("is annotated {DO_NOT_DISRUPT}")]
    DoNotDisrupt,
    #[display("keeps data on the node, in volume {_0}, which is local storage")]
    LocalVolume(Sym),
    #[display("is under budget {_0}, which allows no disruption")]
    Budget(Key),
    #[display("is under several budgets, and the Eviction API accepts only one")]
    ManyBudgets,
    /// With the field of its spec.
    #[display("uses {_0}, which Remuda does not model")]
    Unmodelled(&'static str),
    #[display("fits on no other node")]
    NoRoom,
    /// Its workload lost a pod to a scale-down that was then abandoned.
    #[display("is of a workload that an abandoned scale-down has evicted once already")]
    EvictedInVain,
}

/// The larger of a node's requested shares of CPU and memory; on a node with GPUs, the share of those.
#[derive(Clone, Copy, Debug, PartialEq, Display)]
#[display("{:.0}% of its {resource} is requested, and the threshold is {:.0}%", share * 100.0, threshold * 100.0)]
pub struct Utilization {
    pub resource: &'static str,
    pub share: f64,
    pub threshold: f64,
}

impl Utilization {
    pub(crate) fn is_low(&self) -> bool {
        self.share <= self.threshold
    }
}

/// The disruptions that each budget has left, after the removals that are planned already.
#[derive(Clone, Debug, Default)]
pub(crate) struct Allowances(FxHashMap<Key, u32>);

impl Allowances {
    fn left(&mut self, cluster: &Cluster, budget: &Budget) -> &mut u32 {
        self.0.entry(budget.key).or_insert_with(|| budget::status(cluster, budget).allowed)
    }

    pub(crate) fn spend_on(&mut self, judge: Judge, node: NodeId) {
        for (_, pod) in judge.cluster.tenants(node).filter(|(_, pod)| judge.needs_a_home(pod)) {
            self.spend(judge.cluster, pod);
        }
    }

    /// Returns whether each budget over the pod had a disruption left for it.
    pub(crate) fn spend(&mut self, cluster: &Cluster, pod: &Pod) -> bool {
        let mut is_allowed = true;
        for budget in cluster.budgets_over(&pod.shape) {
            let left = self.left(cluster, budget);
            is_allowed &= *left > 0;
            *left = left.saturating_sub(1);
        }
        is_allowed
    }
}

/// The node that its replacement would be put on, whatever the scheduler thinks.
pub(crate) fn node_in_template(cluster: &Cluster, pod: &Pod) -> Option<Sym> {
    cluster.workload(pod.owner).filter(|owner| !owner.key.is_lone_pod())?.template.node_name
}

/// DaemonSet pods, mirror pods and finished ones end with their node.
pub(crate) fn must_leave(cluster: &Cluster, pod: &Pod) -> bool {
    !pod.is_finished() && !cluster.rules_of(pod).belongs_to_node()
}

#[derive(Clone, Copy)]
pub(crate) struct Judge<'a> {
    pub(crate) cluster: &'a Cluster,
    pub(crate) settings: &'a AutoscalerSettings,
    pub(crate) now: Time,
}

impl<'a> Judge<'a> {
    pub(crate) fn is_expendable(&self, pod: &Pod) -> bool {
        pod.shape.priority() < self.settings.expendable_cutoff
    }

    /// Whether there must be room for it elsewhere before its node may go.
    pub(crate) fn needs_a_home(&self, pod: &Pod) -> bool {
        must_leave(self.cluster, pod) && pod.leaving.is_none() && !self.is_expendable(pod)
    }

    pub(crate) fn is_empty(&self, node: NodeId) -> bool {
        !self.cluster.tenants(node).any(|(_, pod)| must_leave(self.cluster, pod) && pod.leaving.is_none())
    }

    /// The DaemonSet pods that are asked to stop before their node is ended.
    pub(crate) fn daemons_to_evict(&self, node: NodeId) -> impl Iterator<Item = (PodId, &'a Pod)> + use<'a> {
        let Judge { cluster, settings, .. } = *self;
        let is_occupied = cluster.tenants(node).any(|(_, pod)| must_leave(cluster, pod));
        let by_default = if is_occupied { settings.evict_daemons_if_occupied } else { settings.evict_daemons_if_empty };
        cluster.tenants(node).filter(move |(_, pod)| {
            matches!(cluster.rules_of(pod), Rules::DaemonSet { .. })
                && pod.shape.annotations.get(EVICT_DAEMON).map_or(by_default, |wish| wish == "true")
        })
    }

    pub(crate) fn utilization(&self, id: NodeId, node: &Node) -> Utilization {
        let settings = self.settings;
        let own = node.pool.and_then(|name| self.cluster.pool(name)).map(|pool| pool.options()).unwrap_or_default();
        let ignores_daemons = own.ignore_daemon_utilization.unwrap_or(settings.ignore_daemon_utilization);
        let of = |resource: &'static str, threshold: f64| {
            let (mut requested, mut allocatable) = (0i64, node.allocatable.get(resource));
            for (_, pod) in self.cluster.tenants(id).filter(|(_, pod)| pod.is_active() && !self.is_expendable(pod)) {
                let amount = pod.shape.demand.requests.get(resource);
                match self.cluster.rules_of(pod) {
                    Rules::DaemonSet { .. } if ignores_daemons => allocatable = allocatable.saturating_sub(amount),
                    Rules::Static if settings.ignore_mirror_utilization => {
                        allocatable = allocatable.saturating_sub(amount)
                    }
                    _ => requested = requested.saturating_add(amount),
                }
            }
            Utilization { resource, share: requested as f64 / allocatable.max(1) as f64, threshold }
        };
        if node.allocatable.get(names::GPU) > 0 {
            return of(names::GPU, own.gpu_utilization_threshold.unwrap_or(settings.gpu_utilization_threshold));
        }
        let threshold = own.utilization_threshold.unwrap_or(settings.utilization_threshold);
        let [cpu, memory] = [names::CPU, names::MEMORY].map(|resource| of(resource, threshold));
        if memory.share > cpu.share { memory } else { cpu }
    }

    /// Without `allowances`, what only keeps a removal from starting is left out.
    pub(crate) fn first_blocker(
        &self,
        node: NodeId,
        mut allowances: Option<&mut Allowances>,
    ) -> Option<(&'a Pod, Hold)> {
        self.cluster.tenants(node).find_map(|(_, pod)| Some((pod, self.hold(pod, allowances.as_deref_mut())?)))
    }

    /// The first of Cluster Autoscaler's rules that speaks of a pod decides.
    pub(crate) fn hold(&self, pod: &Pod, allowances: Option<&mut Allowances>) -> Option<Hold> {
        let would_be_evicted = must_leave(self.cluster, pod) && pod.leaving.is_none();
        if allowances.is_some()
            && would_be_evicted
            && !self.settings.is_upstream()
            && evictions::was_in_vain(self.cluster, pod)
        {
            return Some(Hold::EvictedInVain);
        }
        if !self.needs_a_home(pod) {
            return None;
        }
        let (settings, shape) = (self.settings, &pod.shape);
        let Some(owner) = self.cluster.workload(pod.owner).filter(|_| !self.cluster.is_missing(pod.owner)) else {
            return Some(Hold::ControllerMissing);
        };
        let is_replica = matches!(owner.key.kind.as_str(), "ReplicaSet" | "ReplicationController");
        if is_replica && owner.replicas < settings.min_replica_count {
            return Some(Hold::TooFewReplicas(settings.min_replica_count));
        }
        if let Some(field) = shape.spec.unmodelled.first() {
            return Some(Hold::Unmodelled(field));
        }
        let safe_to_evict = shape.annotations.get(SAFE_TO_EVICT).map(|value| value.as_str());
        match owner.key.kind.as_str() {
            _ if safe_to_evict == Some("true") => return None,
            "ReplicaSet" | "ReplicationController" | "StatefulSet" | "Job" => {}
            "Pod" => return Some(Hold::NoController),
            _ if settings.skip_custom_controllers => return Some(Hold::CustomController(owner.key.kind)),
            _ => {}
        }
        let budgets = self.cluster.budgets_over(shape);
        if settings.skip_system_pods && shape.namespace == "kube-system" && budgets.is_empty() {
            let until = pod.created + settings.system_pod_timeout;
            return (self.now < until).then_some(Hold::SystemPod(until));
        }
        if safe_to_evict == Some("false") {
            return Some(Hold::NotSafeToEvict);
        }
        if let Some(volume) = data_on_node(pod).next().filter(|_| settings.skip_local_storage) {
            return Some(Hold::LocalVolume(volume.name));
        }
        match (&budgets[..], allowances?) {
            ([], _) => None,
            ([budget], allowances) => (*allowances.left(self.cluster, budget) == 0).then_some(Hold::Budget(budget.key)),
            _ => Some(Hold::ManyBudgets),
        }
    }
}

impl Hold {
    /// Whether a change elsewhere in the cluster could lift it.
    pub(crate) fn rests_on_others(&self) -> bool {
        use Hold::*;
        !matches!(self, NoController | CustomController(_) | NotSafeToEvict | LocalVolume(_) | Unmodelled(_))
    }

    /// Something to try.
    pub fn advice(&self) -> String {
        let annotate = format!("annotate it {SAFE_TO_EVICT}: \"true\"");
        match self {
            Hold::ControllerMissing | Hold::Unmodelled(_) => "move the pod by hand".into(),
            Hold::TooFewReplicas(_) => "run more replicas, or lower minReplicaCount".into(),
            Hold::NoController => format!("run it under a Deployment or a Job, or {annotate}"),
            Hold::CustomController(_) => annotate,
            Hold::SystemPod(_) => "give it a PodDisruptionBudget".into(),
            Hold::NotSafeToEvict | Hold::DoNotDisrupt => {
                "remove that annotation, or gather such pods in a pool of their own".into()
            }
            Hold::LocalVolume(volume) => format!("if the data may be lost, annotate it {SAFE_VOLUMES}: {volume}"),
            Hold::Budget(budget) => format!("run more replicas, or loosen budget {budget}"),
            Hold::ManyBudgets => "narrow the budgets' selectors, so that each pod is under only one".into(),
            Hold::EvictedInVain => {
                format!("drain the node by hand, or wait {LEAST_RESPITE} and until any workload or budget changes")
            }
            Hold::NoRoom => "lower its requests, or loosen its placement rules".into(),
        }
    }
}
