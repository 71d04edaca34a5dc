//! Makes a cluster that holds the workloads with one node to spare. The count is an estimate, not a placement.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use remuda_document::Diagnostic;
use remuda_model::read::DEFAULT_MAX_PODS;
use remuda_model::{
    Cluster, Doubt, InstanceType, Labels, MOST_NODES, Operator, PodTerm, Resources, Rules, Shape, Sym, admit, names,
};

use super::labels::{meeting, topology_keys, wanted_by, with_topology, with_twin};
use super::stand_ins::grow;
use super::{EXPORT_NODES, MOST_ZONES, Order, USUAL_ZONES, describe, worker, zone_names};
use crate::Loaded;
use crate::doubts::assume;

const SIZES: [&str; 5] = ["m5.xlarge", "m5.2xlarge", "m5.4xlarge", "m5.8xlarge", "m5.24xlarge"];
const FEWEST_NODES: u64 = 3;
/// With more nodes than this, a larger type is tried.
const MANY_NODES: u64 = 100;

/// Like pods, and how many.
struct Need {
    shape: Arc<Shape>,
    pods: u64,
    has_volume: bool,
}

/// Nodes with the same labels but for their zone, and the pods that are meant for them.
struct Group<'a> {
    labels: Labels,
    zones: Vec<Sym>,
    needs: Vec<&'a Need>,
    /// Those of `needs` that do not run just anywhere.
    choosy: Vec<&'a Need>,
}

pub(super) fn add_nodes(loaded: &mut Loaded, order: &Order) -> Result<(), Vec<Diagnostic>> {
    let (cluster, doubts, start) = (&mut loaded.cluster, &mut loaded.doubts, loaded.start);
    let (needs, daemons) = needs(cluster);
    let wanted_zones = domains_wanted(&needs.iter().collect::<Vec<_>>(), is_zonal);
    let zones = zone_names(order.zones.unwrap_or(wanted_zones.clamp(USUAL_ZONES.into(), MOST_ZONES.into()) as u32));
    let plain = order.machine.unwrap_or(order.usual_machine).node("", "", super::REGION, 0, start).labels;
    let groups = group(&needs, &plain, &zones);
    let keys: BTreeSet<Sym> = needs.iter().flat_map(|need| topology_keys(&need.shape.spec)).collect();

    let (mut made, mut added_labels) = (Vec::new(), BTreeSet::new());
    for (index, group) in groups.iter().enumerate() {
        let overhead = group.daemon_overhead(&daemons);
        let (machine, size, count) = group.size(order, &overhead);
        // A pod whose volume is in one zone has a node to spare only in that zone.
        let in_each_zone = 1 + u64::from(group.needs.iter().any(|need| need.has_volume));
        let count =
            (count + 1).max(in_each_zone * group.zones.len() as u64).max(if index == 0 { FEWEST_NODES } else { 0 });
        if count + cluster.node_count() as u64 > MOST_NODES.into() {
            let message = format!("the workloads need more than Remuda's limit of {MOST_NODES} nodes");
            return Err(vec![Diagnostic::error(message).hint("choose the nodes with --nodes and --instance-type")]);
        }
        let own_labels: Labels = group.labels.iter().filter(|(key, value)| plain.get(*key) != Some(*value)).collect();
        added_labels.extend(own_labels.iter().map(|(key, value)| format!("{key}={value}")));
        for _ in 0..count {
            let mut node = worker(cluster, machine, &group.zones, start);
            let zone = node.zone().unwrap_or_default();
            node.labels =
                with_topology(node.labels.iter().chain(own_labels.iter()).collect(), keys.iter().copied(), zone);
            grow(&mut node.capacity, &size, 1);
            node.allocatable = size.clone();
            cluster.set_node(node);
        }
        let enlarged = if size == machine.allocatable(DEFAULT_MAX_PODS) {
            ""
        } else {
            ", with more of what the largest pod asks for"
        };
        made.push(describe(count as usize, machine, group.zones.len()) + enlarged);
    }
    let text = format!(
        "no nodes were given, so Remuda made a cluster that fits with a node to spare: {} (--nodes chooses others; {EXPORT_NODES})",
        made.join(", and ")
    );
    doubts.push(Doubt { topic: crate::MADE_NODES, ..Doubt::assumption(text) });
    assume(doubts, added_labels, "the nodes that were made carry the labels that pods select");
    Ok(())
}

fn is_zonal(key: Sym) -> bool {
    key == names::ZONE || key == names::BETA_ZONE
}

/// Those of DaemonSets come second.
fn needs(cluster: &Cluster) -> (Vec<Need>, Vec<Need>) {
    let (mut needs, mut daemons) = (Vec::new(), Vec::new());
    for (_, workload) in cluster.workloads() {
        let pods = workload.wanted_pods(1);
        if pods > 0
            && !cluster.is_scaled_from_above(workload)
            && let Ok(shape) = admit(cluster, workload.key.namespace, &workload.template)
        {
            let list = if matches!(workload.rules, Rules::DaemonSet { .. }) { &mut daemons } else { &mut needs };
            let has_volume = !shape.claims.is_empty() || workload.claim_templates().next().is_some();
            list.push(Need { shape, pods, has_volume });
        }
    }
    (needs, daemons)
}

/// The first group takes all whose wishes agree. A pod that names a node is left to wait for it.
fn group<'a>(needs: &'a [Need], plain: &Labels, zones: &[Sym]) -> Vec<Group<'a>> {
    let empty = |labels, zones| Group { labels, zones, needs: Vec::new(), choosy: Vec::new() };
    let mut groups = vec![empty(plain.clone(), zones.to_vec())];
    for need in needs {
        let (zonal, wanted): (Vec<_>, Vec<_>) =
            wanted_by(&need.shape.spec).into_iter().partition(|wanted| is_zonal(wanted.key));
        if wanted.iter().any(|wanted| wanted.key == names::HOSTNAME && wanted.operator == Operator::In) {
            continue;
        }
        if !groups.iter_mut().any(|group| group.take(need, meeting(&group.labels, &wanted))) {
            let named =
                zonal.iter().find(|wanted| wanted.operator == Operator::In).map_or(zones, |wanted| &wanted.values);
            let allowed: Vec<Sym> =
                named.iter().copied().filter(|zone| zonal.iter().all(|wanted| wanted.accepts(Some(*zone)))).collect();
            let labels = meeting(plain, &wanted);
            let mut own = empty(labels.clone(), allowed);
            if !own.zones.is_empty() && own.take(need, labels) {
                groups.push(own);
            }
        }
    }
    groups
}

impl<'a> Group<'a> {
    /// Takes in a need if, with labels added and none changed, it and all the others select every node.
    fn take(&mut self, need: &'a Need, labels: Labels) -> bool {
        let spec = &need.shape.spec;
        if !spec.node_selector.is_empty() || spec.required_nodes.is_some() {
            let others = if labels == self.labels { &[][..] } else { &self.choosy };
            let suits = |zone: &Sym| {
                let labels = with_twin(&labels, names::ZONE.into(), *zone).with(names::HOSTNAME, "worker");
                others.iter().chain([&need]).all(|need| need.shape.spec.selects(Sym::default(), &labels))
            };
            if !labels.includes(&self.labels) || !self.zones.iter().all(suits) {
                return false;
            }
            self.labels = labels;
            self.choosy.push(need);
        }
        self.needs.push(need);
        true
    }

    fn daemon_overhead(&self, daemons: &[Need]) -> Resources {
        let mut overhead = Resources::default();
        let labels = with_twin(&self.labels, names::ZONE.into(), self.zones[0]);
        let running = daemons.iter().filter(|daemon| daemon.shape.spec.selects(Sym::default(), &labels));
        running.for_each(|daemon| overhead.add(&daemon.shape.demand.requests, 1));
        overhead
    }

    /// The type, what each node offers, and how many the pods need.
    fn size<'t>(&self, order: &Order<'t>, overhead: &Resources) -> (&'t InstanceType, Resources, u64) {
        let (mut largest, mut total) = (Resources::default(), Resources::default());
        for need in &self.needs {
            grow(&mut largest, &need.shape.demand.requests, 1);
            total.add(&need.shape.demand.requests, need.pods as i64);
        }
        let mut roomy = overhead.clone();
        roomy.add(&largest, 2);
        let holds = |size: &Resources| size.cpu >= roomy.cpu && size.memory >= roomy.memory;
        let count_for = |size: &Resources| nodes_for(size, overhead, &largest, &total);
        let mut sizes = SIZES.iter().filter_map(|name| order.catalog.get(name));
        let largest_type = sizes.clone().next_back().unwrap_or(order.usual_machine);
        let suits = |size: Resources| holds(&size) && count_for(&size) <= MANY_NODES;
        let machine = order
            .machine
            .or_else(|| sizes.find(|machine| suits(machine.allocatable(DEFAULT_MAX_PODS))))
            .unwrap_or(largest_type);
        let mut size = machine.allocatable(DEFAULT_MAX_PODS);
        if order.machine.is_none() {
            grow(&mut size, &roomy, 1);
        }
        let apart = domains_wanted(&self.needs, |key| key == names::HOSTNAME).max(self.busiest_host_port());
        (machine, size.clone(), count_for(&size).max(apart))
    }

    fn busiest_host_port(&self) -> u64 {
        let mut users: BTreeMap<(u16, Sym), u64> = BTreeMap::new();
        for need in &self.needs {
            for port in &need.shape.demand.host_ports {
                *users.entry((port.port, port.protocol)).or_default() += need.pods;
            }
        }
        users.into_values().max().unwrap_or(0)
    }
}

/// However pods fall, a node takes one more until less than the largest is left. Pods that fit no node are not counted on.
fn nodes_for(size: &Resources, overhead: &Resources, largest: &Resources, total: &Resources) -> u64 {
    let standard = [names::CPU, names::MEMORY, names::EPHEMERAL_STORAGE, names::PODS].into_iter();
    let by_resource = standard.chain(total.other.iter().map(|(name, _)| name.as_str())).map(|name| {
        let (free, largest) = (size.get(name) - overhead.get(name), largest.get(name));
        let sure = free.saturating_sub(largest - 1).max(free / 2);
        if sure > 0 { (total.get(name).max(0) as u64).div_ceil(sure as u64) } else { 0 }
    });
    by_resource.max().unwrap_or(0)
}

/// The most domains of a topology that hard anti-affinity or `minDomains` calls for.
fn domains_wanted(needs: &[&Need], is_key: impl Fn(Sym) -> bool) -> u64 {
    let of_term = |need: &Need, term: &PodTerm| {
        let is_shunned = |other: &Need| {
            let namespace = other.shape.namespace;
            let in_scope = term.namespace_selector.is_some()
                || term.namespaces.contains(&namespace)
                || term.namespaces.is_empty() && namespace == need.shape.namespace;
            in_scope && term.selector.as_ref().is_some_and(|selector| selector.matches(&other.shape.labels))
        };
        // Spread as the scheduler spreads them, the shunned pods may each take a domain.
        needs.iter().filter(|other| is_shunned(other)).map(|other| other.pods).sum::<u64>()
            + u64::from(!is_shunned(need))
    };
    let wanted = needs.iter().flat_map(|need| {
        let spec = &need.shape.spec;
        let terms =
            spec.anti_affinity.required.iter().filter(|term| is_key(term.topology_key)).map(|term| of_term(need, term));
        let spread = spec.spread.iter().filter(|constraint| is_key(constraint.topology_key));
        terms.chain(spread.filter_map(|constraint| constraint.min_domains).map(|domains| need.pods.min(domains as u64)))
    });
    wanted.max().unwrap_or(0)
}
