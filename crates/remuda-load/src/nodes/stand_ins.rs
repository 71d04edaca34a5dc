//! Nodes for the pods that are bound to nodes which are not in the input.

use std::collections::{BTreeMap, BTreeSet};

use remuda_document::Diagnostic;
use remuda_model::read::DEFAULT_MAX_PODS;
use remuda_model::{Cluster, Key, Labels, MOST_NODES, Pod, Requirement, Resources, Sym, names};

use super::labels::{first_term, meeting, topology_keys, wanted_by, with_topology, with_twin};
use super::{EXPORT_NODES, Order, USUAL_ZONES, zone_names};
use crate::assemble::Input;
use crate::{Loaded, Request};
use remuda_model::{Doubt, Scope, Severity, When, name_a_few};

pub(crate) fn add_stand_ins(loaded: &mut Loaded, input: &Input, request: &Request) -> Result<(), Vec<Diagnostic>> {
    let (cluster, doubts, start) = (&mut loaded.cluster, &mut loaded.doubts, loaded.start);
    let mut tenants: BTreeMap<Sym, Vec<&Pod>> = BTreeMap::new();
    for pod in input.pods().map(|given| &given.pod).filter(|pod| !pod.is_finished()) {
        if let Some(name) = pod.node.filter(|name| cluster.node_id(*name).is_none()) {
            tenants.entry(name).or_default().push(pod);
        }
    }
    if tenants.len() + cluster.node_count() > MOST_NODES as usize {
        return Err(vec![Diagnostic::error(format!("the pods name more than Remuda's limit of {MOST_NODES} nodes"))]);
    }
    let order = Order::of(request)?;
    let machine = order.machine.unwrap_or(order.usual_machine);
    let mut size = machine.allocatable(DEFAULT_MAX_PODS);
    // Twice the fullest leaves each room for the pods of any other.
    let headroom = if order.machine.is_some() { 1 } else { 2 };
    tenants.values().for_each(|pods| grow(&mut size, &requested(pods), headroom));
    let keys: BTreeSet<Sym> = tenants.values().flatten().flat_map(|pod| topology_keys(&pod.shape.spec)).collect();
    let zones = zone_names(order.zones.unwrap_or(USUAL_ZONES));

    for ((name, pods), zone) in tenants.iter().zip(zones.iter().cycle()) {
        let mut node = machine.node(*name, "", "", DEFAULT_MAX_PODS, start);
        let mut labels = if order.machine.is_some() { node.labels } else { untyped(&node.labels) };
        if order.zones.is_some() {
            labels = with_twin(&labels, names::ZONE.into(), *zone);
        }
        let labels = pods.iter().fold(labels, |labels, pod| meeting(&labels, &shown_by(cluster, pod, *name, &labels)));
        node.labels = with_topology(labels, keys.iter().copied(), *zone);
        grow(&mut node.capacity, &size, 1);
        node.allocatable = size.clone();
        cluster.set_node(node);
    }
    let text = "nodes that pods name but the input lacks have stand-ins, with room for those pods and no taints";
    let text = format!("{text} ({EXPORT_NODES}): {}", name_a_few(tenants.keys()));
    // Nodes that were asked for, or that pods written by hand name, are the question's own premise.
    let is_real = order.is_empty() && input.pods().any(|given| given.exported);
    doubts.extend((!tenants.is_empty()).then(|| match is_real {
        true => Doubt::unmodelled("nodes", text, Scope::Cluster).once(When::Replaced, Severity::Stuck),
        false => Doubt::assumption(text),
    }));
    Ok(())
}

/// An instance type that was not asked for would put a price on the node.
fn untyped(labels: &Labels) -> Labels {
    labels.without(names::INSTANCE_TYPE).without(names::BETA_INSTANCE_TYPE)
}

/// What a pod's being there shows of a node's labels. A DaemonSet's affinity is only in its template.
fn shown_by(cluster: &Cluster, pod: &Pod, node: Sym, labels: &Labels) -> Vec<Requirement> {
    let template = cluster.workload(pod.owner).filter(|_| pod.pinned_to.is_some()).map(|owner| &owner.template.spec);
    let specs = [&pod.shape.spec].into_iter().chain(template).filter(|spec| !spec.selects(node, labels));
    let claims = pod.shape.claims.iter().map(|name| Key { namespace: pod.shape.namespace, name: *name });
    let volumes = claims.filter_map(|claim| cluster.storage().bound_volume(claim));
    specs
        .flat_map(|spec| wanted_by(spec))
        .chain(volumes.flat_map(|volume| first_term(volume.affinity.as_ref())))
        .collect()
}

fn requested(pods: &[&Pod]) -> Resources {
    let mut sum = Resources::default();
    pods.iter().for_each(|pod| sum.add(&pod.shape.demand.requests, 1));
    sum
}

/// Raises each amount to at least `times` that of `least`.
pub(super) fn grow(size: &mut Resources, least: &Resources, times: i64) {
    let raised = |held: i64, wanted: i64| held.max(wanted.saturating_mul(times).min(Resources::MOST));
    size.cpu = raised(size.cpu, least.cpu);
    size.memory = raised(size.memory, least.memory);
    size.ephemeral_storage = raised(size.ephemeral_storage, least.ephemeral_storage);
    size.pods = raised(size.pods, least.pods);
    for &(name, wanted) in &least.other {
        match size.other.iter_mut().find(|(held, _)| *held == name) {
            Some((_, held)) => *held = raised(*held, wanted),
            None => size.other.push((name, raised(0, wanted))),
        }
    }
}
