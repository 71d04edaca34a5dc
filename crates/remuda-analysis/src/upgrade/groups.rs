//! The sets of nodes that are replaced together: pools, and for nodes in none, those that are alike.

use std::collections::BTreeMap;

use remuda_document::{Diagnostic, nearest};
use remuda_model::{Cluster, Doubt, Node, Scope, Severity, Sym, Taint, When};
use remuda_model::{count_of, is_status_key, name_a_few, names};
use remuda_sim::World;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Options, Provider};

const CONTROL_PLANE_ROLES: [&str; 3] =
    ["node-role.kubernetes.io/control-plane", "node-role.kubernetes.io/master", "node-role.kubernetes.io/etcd"];

pub(super) struct Group {
    pub name: Sym,
    pub provider: Provider,
    /// Its NodePool is in the input, so Karpenter itself is played.
    pub drifts: bool,
    pub is_control_plane: bool,
    /// By name.
    pub nodes: Vec<Sym>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Likeness {
    Pool(Sym),
    Alike { instance_type: Option<Sym>, labels: Vec<(Sym, Sym)>, taints: Vec<Taint> },
}

/// In the order of their upgrade: the control plane, and then by name.
pub(super) fn choose(cluster: &Cluster, options: &Options) -> Result<Vec<Group>, Diagnostic> {
    let mut groups = all(cluster, options.provider);
    if groups.is_empty() {
        let hint = "give the nodes with -f or --live, or make some with --nodes";
        return Err(Diagnostic::error("the cluster has no node to replace").hint(hint));
    }
    if let Some(unknown) = options.only.iter().find(|name| groups.iter().all(|group| group.name != **name)) {
        let known = || groups.iter().map(|group| group.name.as_str());
        let likely = nearest(unknown, known()).map(|likely| format!("did you mean {likely:?}?"));
        let hint = likely.unwrap_or_else(|| format!("the pools are {}", name_a_few(known())));
        return Err(Diagnostic::error(format!("no pool with nodes is named {unknown:?}")).hint(hint));
    }
    groups.retain(|group| options.only.is_empty() || options.only.contains(&group.name));
    groups.sort_by_key(|group| (!group.is_control_plane, group.name));
    Ok(groups)
}

fn all(cluster: &Cluster, provider: Option<Provider>) -> Vec<Group> {
    let nodes = || cluster.nodes().map(|(_, node)| node).filter(|node| !is_virtual(node));
    let own_keys = keys_that_tell_nodes_apart(nodes().filter(|node| node.pool.is_none()));
    let mut sets: BTreeMap<_, Vec<Sym>> = BTreeMap::new();
    for node in nodes() {
        let is_control_plane = CONTROL_PLANE_ROLES.iter().any(|role| node.labels.get(*role).is_some());
        let provider = if is_control_plane { Provider::Kubectl } else { provider.unwrap_or(Provider::of(node)) };
        let drifts = provider == Provider::Karpenter && cluster.claim_of_node(node.name).is_some();
        sets.entry((likeness(node, &own_keys), provider, drifts, is_control_plane)).or_default().push(node.name);
    }
    let mut taken: FxHashSet<Sym> = nodes().filter_map(|node| node.pool).collect();
    let group = |((likeness, provider, drifts, is_control_plane), mut nodes): (_, Vec<Sym>)| {
        nodes.sort_unstable();
        let name = match likeness {
            Likeness::Pool(name) => name,
            _ if is_control_plane => free_name("control-plane", &mut taken),
            Likeness::Alike { instance_type, .. } => {
                free_name(instance_type.map_or("nodes", |it| it.as_str()), &mut taken)
            }
        };
        Group { name, provider, drifts, is_control_plane, nodes }
    };
    sets.into_iter().map(group).collect()
}

fn free_name(stem: &str, taken: &mut FxHashSet<Sym>) -> Sym {
    let numbered = (2..).map(|number: usize| Sym::from(format!("{stem}-{number}")));
    [Sym::from(stem)].into_iter().chain(numbered).find(|name| taken.insert(*name)).unwrap_or_default()
}

/// A pool spans zones, so where a node is does not count.
fn likeness(node: &Node, own_keys: &FxHashSet<Sym>) -> Likeness {
    if let Some(pool) = node.pool {
        return Likeness::Pool(pool);
    }
    let is_shared = |(key, value): &(Sym, Sym)| {
        let is_place = key.starts_with("topology.") || *key == names::BETA_ZONE || Some(*value) == node.zone();
        !is_place && *key != names::HOSTNAME && *value != node.name && !own_keys.contains(key)
    };
    let mut taints: Vec<Taint> = node.taints().filter(|taint| !is_status_key(&taint.key)).copied().collect();
    taints.sort_unstable();
    Likeness::Alike {
        instance_type: node.instance_type(),
        labels: node.labels.iter().filter(is_shared).collect(),
        taints,
    }
}

/// The labels that have another value on each of several nodes, as an address or a serial number has.
fn keys_that_tell_nodes_apart<'a>(nodes: impl Iterator<Item = &'a Node>) -> FxHashSet<Sym> {
    let mut seen: FxHashMap<Sym, (usize, FxHashSet<Sym>)> = FxHashMap::default();
    for (key, value) in nodes.flat_map(|node| node.labels.iter()) {
        let (holders, values) = seen.entry(key).or_default();
        *holders += 1;
        values.insert(value);
    }
    seen.into_iter().filter(|(_, (holders, values))| *holders > 2 && *holders == values.len()).map(|it| it.0).collect()
}

/// It stands for a pod or a service, and has no machine to replace.
fn is_virtual(node: &Node) -> bool {
    let marks = [("eks.amazonaws.com/compute-type", "fargate"), ("type", "virtual-kubelet")];
    marks.iter().any(|(key, value)| node.labels.get(*key).is_some_and(|held| held == *value))
}

pub(super) fn doubts(world: &World, groups: &[Group]) -> Vec<Doubt> {
    let names = |applies: fn(&Group) -> bool| {
        Some(name_a_few(groups.iter().filter(|it| applies(it)).map(|it| it.name))).filter(|names| !names.is_empty())
    };
    let unplayed = names(|group| group.provider == Provider::Karpenter && !group.drifts).map(|names| {
        let text = format!(
            "no NodePool is in the input for {names}, so Karpenter is taken to launch a like node for each, with its \
             default budget and no terminationGracePeriod"
        );
        Doubt::unmodelled("karpenter", text, Scope::Cluster).once(When::Always, Severity::Stuck)
    });
    let virtual_nodes = world.cluster().nodes().filter(|(_, node)| is_virtual(node)).count();
    let startup = world.view().settings.timings.node_startup;
    let assumptions = [
        Some(format!(
            "the cloud has a machine for each new node, which is Ready after {startup} and runs what the old one did"
        )),
        names(|group| group.is_control_plane).map(|names| {
            format!("control-plane nodes are upgraded in place, one by one, and their API stays up: {names}")
        }),
        names(|group| group.drifts).map(|_| "Karpenter consolidates no node during the upgrade".into()),
        (virtual_nodes > 0).then(|| format!("the upgrade leaves out {}", count_of(virtual_nodes, "virtual node"))),
    ];
    unplayed.into_iter().chain(assumptions.into_iter().flatten().map(Doubt::assumption)).collect()
}
