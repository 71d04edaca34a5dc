//! Finds pools by their nodes' labels, applies the limits that were asked for, and gives empty pools their first nodes.

use std::collections::BTreeMap;
use std::sync::Arc;

use remuda_document::{Diagnostic, nearest};
use remuda_model::{
    CapacityType, Cluster, Doubt, MOST_POOL_NODES, Pool, PoolState, Sym, Time, check_pool_sizes, count_of,
    is_agent_key, is_startup_key, name_a_few,
};
use rustc_hash::FxHashSet;

use crate::Request;
use crate::doubts::assume;
use crate::oddities::Oddity;

/// Call it once every node, pool and bound pod is in the cluster.
pub(crate) fn complete(
    cluster: &mut Cluster,
    request: &Request,
    exported: &FxHashSet<Sym>,
    start: Time,
    doubts: &mut Vec<Doubt>,
) -> Result<Vec<Oddity>, Vec<Diagnostic>> {
    let mut sizes: BTreeMap<Sym, u32> = BTreeMap::new();
    for pool in
        cluster.nodes().filter(|(_, node)| cluster.claim_of_node(node.name).is_none()).filter_map(|(_, node)| node.pool)
    {
        *sizes.entry(pool).or_default() += 1;
    }
    for (&name, &size) in &sizes {
        if cluster.pool(name).is_none() {
            cluster.set_pool(Pool {
                name,
                min: size,
                max: size,
                limits_assumed: true,
                created: start,
                ..Pool::default()
            });
        }
    }
    crate::cluster_autoscaler::apply_limits(cluster, &sizes, doubts);
    let mut faults: Vec<Diagnostic> =
        request.pool_limits.iter().filter_map(|(name, min, max)| limit(cluster, *name, *min, *max).err()).collect();
    // A pool that a controller really has is in error if its type is unknown, and is played so.
    for pool in Vec::from_iter(cluster.pools().filter(|pool| !exported.contains(&pool.name)).cloned()) {
        doubts.extend(cluster.guess_instance_type(&pool));
        doubts.extend(cluster.doubt_of_mixed_types(&pool));
    }
    give_templates(cluster, &sizes);
    let mut oddities = Vec::new();
    for pool in cluster.pools().filter(|pool| pool.templates.is_empty()) {
        match cluster.check_instance_type(pool) {
            Err(fault) if exported.contains(&pool.name) => {
                let message = format!("{}; {}", fault.message(), fault.hint_text().unwrap_or_default());
                oddities.push(Oddity::of_pool(pool.name, fault.with_message(message)));
            }
            checked => faults.extend(checked.err()),
        }
    }
    if !faults.is_empty() {
        return Err(faults);
    }
    let still_to_come =
        |pool: &Pool| sizes.get(&pool.name).map_or(first_size(pool), |size| pool.min.saturating_sub(*size));
    check_pool_sizes(cluster.pools().map(still_to_come), cluster.node_count())
        .map_err(|fault| vec![Diagnostic::error(fault)])?;
    let mut filled = Vec::new();
    for name in cluster.pools().map(|pool| pool.name).collect::<Vec<_>>() {
        let size = sizes.get(&name).copied().unwrap_or_else(|| add_first_nodes(cluster, name, start));
        if size > 0 && !sizes.contains_key(&name) {
            filled.push(format!("{name} with {}", count_of(size as usize, "node")));
        }
        cluster
            .update_pool(name, |pool| (pool.status.target, pool.status.state) = (size, Some(PoolState::Provisioned)));
    }
    assume(doubts, filled, "pools that came with no nodes start Ready");
    add_assumptions(cluster, doubts);
    Ok(oddities)
}

fn limit(cluster: &mut Cluster, name: Sym, min: u32, max: u32) -> Result<(), Diagnostic> {
    if cluster.pool(name).is_none() && cluster.node_pool(name).is_some() {
        let fault = Diagnostic::error(format!("{name:?} is a NodePool, which has no minimum or maximum"));
        return Err(fault.hint("set its spec.limits, or its spec.replicas"));
    }
    if cluster.pool(name).is_none() {
        let known = || cluster.pools().map(|pool| pool.name.as_str());
        let hint = match (nearest(&name, known()), known().next()) {
            (Some(likely), _) => format!("did you mean {likely:?}?"),
            (None, Some(_)) => format!("the pools are {}", name_a_few(known())),
            (None, None) => format!("there are no pools: add an AWSNodePool, or label nodes remuda.dev/pool={name}"),
        };
        return Err(Diagnostic::error(format!("no pool is named {name:?}")).hint(hint));
    }
    if min > max {
        return Err(Diagnostic::error(format!("the minimum of pool {name:?}, {min}, is above its maximum, {max}")));
    }
    if max > MOST_POOL_NODES {
        return Err(Diagnostic::error(format!("pool {name:?} may have at most {MOST_POOL_NODES} nodes, not {max}")));
    }
    cluster.update_pool(name, |pool| {
        (pool.min, pool.max, pool.limits_assumed, pool.autoscaler_assumed) = (min, max, false, false)
    });
    Ok(())
}

/// Pools that have nodes go first, since they tell which zone a subnet is in.
fn give_templates(cluster: &mut Cluster, sizes: &BTreeMap<Sym, u32>) {
    let mut names: Vec<Sym> = cluster.pools().map(|pool| pool.name).collect();
    names.sort_by_key(|name| !sizes.contains_key(name));
    for name in &names {
        cluster.update_pool(*name, |pool| pool.templates = Arc::default());
    }
    names.into_iter().for_each(|name| cluster.refresh_templates(name));
}

fn first_size(pool: &Pool) -> u32 {
    if pool.fault.is_some() || pool.templates.is_empty() {
        return 0;
    }
    pool.spec.as_ref().and_then(|spec| spec.first_size).unwrap_or(pool.min).clamp(pool.min, pool.max)
}

/// They have been running for a while, and so have lost their startup taints.
fn add_first_nodes(cluster: &mut Cluster, name: Sym, start: Time) -> u32 {
    let Some(pool) = cluster.pool(name).cloned() else { return 0 };
    let size = first_size(&pool);
    let mut names = (1u64..).map(|number| Sym::from(format!("{name}-{number}")));
    for template in pool.templates.iter().cycle().take(size as usize) {
        let Some(free) = names.find(|name| cluster.node_id(*name).is_none()) else { break };
        let mut node = template.make(free, start);
        node.taints.retain(|(taint, _)| !is_startup_key(&taint.key) && !is_agent_key(&taint.key));
        cluster.add_made_node(template, node);
    }
    size
}

fn add_assumptions(cluster: &Cluster, doubts: &mut Vec<Doubt>) {
    let pools = |applies: fn(&Pool) -> bool| cluster.pools().filter(move |pool| applies(pool)).map(|pool| pool.name);
    let text = "pools found by node label keep their size, unless given limits with --pool NAME=MIN:MAX";
    let mut fixed = Vec::new();
    assume(&mut fixed, pools(|pool| pool.limits_assumed), text);
    doubts.extend(fixed.into_iter().map(|doubt| Doubt { topic: crate::FIXED_POOLS, ..doubt }));

    let text = "pools of spot nodes have no price, unless --instance-types gives their spot_usd_per_hour";
    assume(doubts, pools(|pool| lacks_price(pool, CapacityType::Spot)), text);

    let unpriced = pools(|pool| pool.is_autoscaled() && lacks_price(pool, CapacityType::OnDemand));
    let text = "Pools of an unknown instance type have no price, so the price expander compares them by least waste";
    assume(doubts, unpriced, text);

    let tainted = pools(|pool| pool.spec.iter().flat_map(|spec| &spec.taints).any(|taint| is_startup_key(&taint.key)));
    let text = "New nodes keep their startup taints until a step or the setting startupTaintTime lifts them, in";
    assume(doubts, tainted, text);
}

fn lacks_price(pool: &Pool, bought: CapacityType) -> bool {
    pool.templates.iter().any(|template| template.usd_per_hour.is_none() && template.node.capacity_type() == bought)
}
