//! Makes a fix in a trial cluster.

use std::sync::Arc;

use super::{Fix, FixTarget, SHORT_TOLERATION_SECONDS};
use crate::{
    Autoscaler, Budget, BudgetLimit, Cluster, CountOrPercent, Effect, Key, Node, PodSpec, Quantity, ResourceList,
    Resources, Sym, Template, Toleration, Weighted, names, stable_hash,
};

impl Fix {
    pub fn apply(&self, cluster: &mut Cluster, target: FixTarget) {
        match (self, target) {
            (Fix::Untaint { node, taint }, _) => {
                edit_node(cluster, *node, |node| node.remove_taint(&taint.key, Some(taint.effect)))
            }
            (Fix::Uncordon { node }, _) => edit_node(cluster, *node, |node| {
                node.cordoned = false;
                node.remove_taint(names::UNSCHEDULABLE, None);
            }),
            (Fix::Label { node, key, value }, _) => {
                edit_node(cluster, *node, |node| node.labels = node.labels.with(*key, *value))
            }
            (Fix::DeletePod(pod), _) => {
                if let Some(pod) = cluster.pod_id(pod) {
                    cluster.remove_pod(pod);
                }
            }
            (Fix::AddNode { like }, _) => add_twin(cluster, *like, &[]),
            (Fix::AddBiggerNode { like, room }, _) => add_twin(cluster, *like, room),
            (Fix::AddNodes { nodes, .. }, _) => nodes.iter().for_each(|node| _ = cluster.set_node(node.clone())),
            (Fix::MaxUnavailable(budget, pods), _) => edit_budget(cluster, *budget, |budget| {
                budget.limit = Some(BudgetLimit::MaxUnavailable(CountOrPercent::Count(*pods)));
            }),
            (Fix::AlwaysAllowUnhealthy(budget), _) => {
                edit_budget(cluster, *budget, |budget| budget.always_allows_unhealthy = true)
            }
            (Fix::OutOfService { .. }, _) => {}
            (Fix::RemoveGates, FixTarget::Pod(id)) => cluster.update_pod(id, |pod| pod.gated = false),
            (Fix::Replicas { count, autoscaler, .. }, FixTarget::Workload(id)) => {
                if let Some(old) = autoscaler {
                    let new = Autoscaler { min: *count, max: old.max.max(*count), ..Autoscaler::clone(old) };
                    cluster.set_autoscaler(new.into());
                }
                cluster.update_workload(id, |workload| workload.replicas = workload.replicas.max(*count))
            }
            (_, FixTarget::Pod(id)) => {
                cluster.update_pod(id, |pod| pod.shape = pod.shape.with_spec(self.edited(&pod.shape.spec)))
            }
            (_, FixTarget::Workload(id)) => cluster.update_workload(id, |workload| {
                let spec = Arc::new(self.edited(&workload.template.spec));
                let fingerprint = stable_hash(&(workload.template.fingerprint, &spec));
                workload.template = Arc::new(Template { spec, fingerprint, ..Template::clone(&workload.template) });
            }),
        }
    }

    pub(super) fn edited(&self, spec: &PodSpec) -> PodSpec {
        let (mut spec, preferred) = (spec.clone(), |term| Weighted { weight: 100, term });
        match *self {
            Fix::Tolerate(taint) => spec.tolerations.push(Toleration {
                key: Some(taint.key),
                value: Some(taint.value),
                effect: Some(taint.effect),
                seconds: None,
            }),
            Fix::DropSelector { key } => spec.node_selector = spec.node_selector.without(&key),
            Fix::DropNodeAffinity => spec.required_nodes = None,
            Fix::DropHostPort { port } => {
                spec.containers.iter_mut().for_each(|container| container.host_ports.retain(|held| held.port != port));
            }
            Fix::LowerRequest { resource, to, .. } => {
                let total = if resource == names::CPU { Quantity(to.into()) } else { Quantity::of_units(to) };
                spec.requests.set(resource.into(), total);
                spec.overhead = spec.overhead.iter().filter(|(name, _)| *name != resource).collect::<ResourceList>();
            }
            Fix::SoftenSpread { key } => spec.spread.iter_mut().for_each(|rule| rule.hard &= rule.topology_key != key),
            Fix::RaiseMaxSkew { key, to } => {
                let rules = spec.spread.iter_mut().filter(|rule| rule.hard && rule.topology_key == key);
                rules.for_each(|rule| rule.max_skew = to);
            }
            Fix::SoftenAffinity => spec.affinity.preferred.extend(spec.affinity.required.drain(..).map(preferred)),
            Fix::SoftenAntiAffinity { key } => {
                let rules = &mut spec.anti_affinity;
                rules.preferred.extend(rules.required.extract_if(.., |term| term.topology_key == key).map(preferred));
            }
            Fix::Spread(ref new) => {
                spec.spread.retain(|rule| rule.topology_key != new.topology_key);
                spec.spread.iter_mut().for_each(|rule| rule.honors_taints |= rule.hard);
                spec.spread.push(new.clone());
            }
            Fix::SkipDeadDomains => spec.spread.iter_mut().for_each(|rule| rule.honors_taints |= rule.hard),
            Fix::ShortToleration => {
                let short = [names::UNREACHABLE, names::NOT_READY].map(|key| Toleration {
                    seconds: Some(SHORT_TOLERATION_SECONDS),
                    ..Toleration::exists(key, Effect::NoExecute)
                });
                spec.tolerations.retain(|own| short.iter().all(|new| (new.key, new.effect) != (own.key, own.effect)));
                // The first toleration that matches is the one that counts.
                spec.tolerations.splice(0..0, short);
            }
            _ => {}
        }
        spec
    }
}

/// What the DaemonSets of its model take is no room for other pods.
fn add_twin(cluster: &mut Cluster, like: Sym, room: &[(&'static str, i64)]) {
    let Some((id, model)) = cluster.node_id(like).and_then(|id| Some((id, cluster.node(id)?))) else { return };
    let mut twin = model.healthy_twin(Fix::twin_name(like));
    let daemons = cluster.tenants(id).filter(|(_, pod)| pod.is_active() && cluster.rules_of(pod).belongs_to_node());
    daemons.for_each(|(_, pod)| twin.allocatable.add(&pod.shape.demand.requests, -1));
    let Resources { cpu, memory, ephemeral_storage, other, .. } = &mut twin.allocatable;
    let others = other.iter_mut().map(|(name, amount)| (name.as_str(), amount));
    let usual = [(names::CPU, cpu), (names::MEMORY, memory), (names::EPHEMERAL_STORAGE, ephemeral_storage)];
    for (name, amount) in usual.into_iter().chain(others) {
        *amount = room.iter().find(|(resource, _)| *resource == name).map_or(*amount, |(_, wanted)| *wanted);
    }
    cluster.set_node(twin);
}

fn edit_node(cluster: &mut Cluster, name: Sym, edit: impl FnOnce(&mut Node)) {
    if let Some(id) = cluster.node_id(name) {
        cluster.update_node(id, edit);
    }
}

fn edit_budget(cluster: &mut Cluster, key: Key, edit: impl FnOnce(&mut Budget)) {
    if let Some(mut budget) = cluster.budget(key).cloned() {
        edit(&mut budget);
        cluster.set_budget(budget);
    }
}
