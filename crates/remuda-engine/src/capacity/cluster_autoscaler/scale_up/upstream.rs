//! What Cluster Autoscaler takes a group's next node to be, which is not always what the cloud launches.

use std::collections::BTreeMap;

use remuda_model::{Cluster, Labels, Node, NodeGroup, NodeTemplate, Pool, Resources, Slot, Sym, names};

use crate::capacity::machine_counts::ZoneCounts;
use crate::capacity::node_index::{NodeIndex, has_started};
use crate::capacity::removal::blockers::Judge;

/// The cluster with those beliefs for its templates.
pub(super) fn as_believed(judge: Judge, node_index: &NodeIndex) -> Cluster {
    let mut cluster = judge.cluster.clone();
    for pool in judge.cluster.pools().filter(|pool| pool.is_autoscaled()) {
        cluster.set_pool(Pool { templates: believed(judge, node_index, pool).into(), ..pool.clone() });
    }
    cluster.take_changes();
    cluster
}

/// One for each of the cloud's groups: a copy of a node, labels and all, or else what the group's tags say.
fn believed(judge: Judge, node_index: &NodeIndex, pool: &Pool) -> Vec<NodeTemplate> {
    let (cluster, is_zonal) = (judge.cluster, pool.is_zonal());
    let group_of = |node: &Node| node.zone().filter(|_| is_zonal);
    let members = node_index.pool_nodes(pool.name).members;
    let is_sample = |node: &Node| {
        has_started(node, judge.settings) && !node.cordoned && !pool.status.removals.contains_key(&node.machine())
    };
    let mut by_group: BTreeMap<Option<Sym>, NodeTemplate> = BTreeMap::new();
    for member in members.iter().filter_map(|id| Some((*id, cluster.node(*id).filter(|node| is_sample(node))?))) {
        by_group.entry(group_of(member.1)).or_insert_with(|| cluster.copied_template(member));
    }
    // It remembers the last node that it copied.
    let has_had_nodes = !members.is_empty()
        || pool.status.last_scale_down.is_some()
        || pool.spec.as_ref().is_some_and(|spec| spec.first_size.is_some_and(|size| size > 0));
    let first_zone = pool.spec.as_ref().and_then(|spec| spec.zones.first().copied());
    let mut templates = Vec::from_iter(pool.templates.iter());
    templates.sort_by_key(|it| (cluster.is_zone_down(it.node.zone()), it.node.zone() != first_zone));
    for template in templates {
        by_group.entry(group_of(&template.node)).or_insert_with(|| match pool.group().filter(|_| !has_had_nodes) {
            Some(group) => from_tags(cluster, group, template),
            None => template.clone(),
        });
    }
    by_group.into_values().collect()
}

/// The whole machine with 110 pods and no disk, and only the labels that every node has.
fn from_tags(cluster: &Cluster, group: &NodeGroup, template: &NodeTemplate) -> NodeTemplate {
    let (real, types) = (&template.node, cluster.instance_types());
    let nominal = real.instance_type().and_then(|name| types.get(&name)).map(|it| i64::from(it.memory_mib) << 20);
    let whole = Resources {
        memory: nominal.unwrap_or(real.capacity.memory),
        ephemeral_storage: 0,
        pods: 110,
        ..real.capacity.clone()
    };
    let mut amounts: remuda_model::ResourceList =
        whole.quantities().filter_map(|(name, amount)| Some((Sym::from(name), amount.parse().ok()?))).collect();
    amounts.merge(&group.tagged_resources, |_, tagged| tagged);
    let is_generic = |key: Sym| {
        key == names::HOSTNAME || key.starts_with("topology.") || names::TWINS.as_flattened().contains(&key.as_str())
    };
    let generic = real.labels.iter().filter(|(key, _)| is_generic(*key));
    let labels: Labels = generic.chain(group.tagged_labels.iter()).collect();
    let (size, taints) = (Resources::from(&amounts), group.tagged_taints.iter().map(|taint| (*taint, None)).collect());
    NodeTemplate {
        node: Node { labels, taints, capacity: size.clone(), allocatable: size, ..real.clone() },
        ..template.clone()
    }
}

/// Where the cloud puts the machines that were asked for: a group of several zones evens them out, whatever pods need.
pub(super) fn as_launched(cluster: &Cluster, node_index: &NodeIndex, pool: Sym, asked: &mut [Slot]) {
    let Some(pool) = cluster.pool(pool).filter(|pool| !pool.is_zonal()) else { return };
    let mut zones = ZoneCounts::of(node_index, pool);
    for slot in asked {
        if let Some(best) = zones.rank(cluster, node_index, &pool.templates).first() {
            *slot = pool.templates[*best].slot();
            zones.add(slot.zone);
        }
    }
}
