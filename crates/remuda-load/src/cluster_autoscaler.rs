//! Gives pools the limits that Cluster Autoscaler has for them, and notes those that nothing is seen to scale.

use std::collections::BTreeMap;

use remuda_model::{Cluster, Doubt, GroupLimits, MOST_POOL_NODES, Pool, Sym};

use crate::doubts::assume;

/// Call it before the limits that the user gave, which win.
pub(crate) fn apply_limits(cluster: &mut Cluster, sizes: &BTreeMap<Sym, u32>, doubts: &mut Vec<Doubt>) {
    let flags = cluster.cluster_autoscaler_flags();
    let values = |name: &'static str| flags.iter().flat_map(|flags| flags.iter()).filter(move |flag| flag.0 == name);
    let status = cluster.autoscaler_status().filter(|groups| !groups.is_empty()).map(<[_]>::to_vec);
    let discovers = values("node-group-auto-discovery").next().is_some();
    let is_whole_list = status.is_some() || !discovers && values("nodes").next().is_some();
    let groups = status.unwrap_or_else(|| values("nodes").filter_map(|flag| GroupLimits::of_flag(&flag.1)).collect());

    let (mut limits, mut unmatched) = (BTreeMap::<Sym, (u32, u32)>::new(), Vec::new());
    for GroupLimits { group, min, max } in groups {
        match pool_of_group(cluster, &group) {
            // A pool of several zones may be a group for each.
            Some(pool) => {
                let (least, most) = limits.entry(pool).or_default();
                (*least, *most) = (least.saturating_add(min), most.saturating_add(max));
            }
            None => unmatched.push(group),
        }
    }
    for pool in Vec::from_iter(cluster.pools().filter(|pool| pool.learning_spec().is_none()).cloned()) {
        let is_seen = |pool: &Pool| {
            pool.group().is_none_or(|it| (flags.is_some() || it.shows_autoscaler) && (it.is_discoverable || !discovers))
        };
        let size = sizes.get(&pool.name).copied().or(pool.spec.as_ref().and_then(|spec| spec.first_size));
        cluster.update_pool(pool.name, |pool| match (limits.get(&pool.name), size) {
            (Some(&(min, max)), _) => {
                let max = max.min(MOST_POOL_NODES);
                (pool.min, pool.max, pool.limits_assumed) = (min.min(max), max, false);
            }
            (None, Some(size)) if is_whole_list && unmatched.is_empty() => (pool.min, pool.max) = (size, size),
            (None, _) => pool.autoscaler_assumed = is_whole_list || !is_seen(pool),
        });
    }
    assume(doubts, unmatched, "Cluster Autoscaler's groups that match no pool of the input are taken never to grow");
}

/// A cloud's name for a group holds its pool's: `eks-POOL-id`, `eksctl-CLUSTER-nodegroup-POOL-NodeGroup-id`,
/// `aks-POOL-id-vmss` or kops' `POOL.cluster`. GKE shortens it, but names the group's nodes after the group.
fn pool_of_group(cluster: &Cluster, group: &str) -> Option<Sym> {
    let by_node = || {
        let stem = group.strip_suffix("grp")?;
        cluster.nodes().find(|(_, node)| node.name.starts_with(stem))?.1.pool
    };
    let is_id = |text: &str, length| {
        text.split('-').next().is_some_and(|id| id.len() == length && id.bytes().all(|digit| digit.is_ascii_hexdigit()))
    };
    let is_named = |pool: &Sym| {
        let after = |prefix: &str| group.split_once(&format!("{prefix}{pool}-")).map(|(_, rest)| rest);
        group == pool.as_str()
            || group.strip_prefix(pool.as_str()).is_some_and(|rest| rest.starts_with('.'))
            || after("-nodegroup-").is_some_and(|rest| rest.starts_with("NodeGroup"))
            || ["eks-", "aks-", "-"].into_iter().any(|prefix| {
                let fits = group.starts_with(prefix) || prefix == "-" && group.starts_with("gke-");
                fits && after(prefix).is_some_and(|rest| is_id(rest, 8) || !rest.contains('-'))
            })
    };
    by_node().or_else(|| cluster.pools().map(|pool| pool.name).filter(is_named).max_by_key(|name| name.len()))
}
