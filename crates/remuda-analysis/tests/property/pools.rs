//! Counts each pool's real machines, and judges what the autoscaler does to them.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use remuda_engine::capacity::PoolAction;
use remuda_model::{Cluster, Effect, Pod, Pool, PoolState, PoolStatus, RemovalReason, Rules, Sym, Taint, Time};

use crate::audit::LAG;
use crate::{Verdict, demand};

#[derive(Debug, Default)]
pub(crate) struct Fleet {
    /// The states on which the engine may be acting: the present one, and under a late view those before it.
    believable: VecDeque<(Time, Cluster)>,
    tokens: BTreeSet<Sym>,
    /// By pool, the launches of this turn, which the cloud has yet to hear of.
    launching: BTreeMap<Sym, u32>,
}

/// Those that cost money, with a Node or without.
fn machines(cluster: &Cluster, pool: Sym) -> BTreeSet<Sym> {
    let nodes = cluster.nodes().filter(|(_, node)| node.pool == Some(pool)).map(|(_, node)| node.machine());
    let instances = cluster.instances().filter(|instance| instance.pool == Some(pool)).map(|instance| instance.id);
    nodes.chain(instances).filter(|id| cluster.instance(*id).is_none_or(|instance| !instance.state.is_gone())).collect()
}

fn ceiling(pool: &Pool) -> u32 {
    let most = if pool.limits_assumed { pool.status.target } else { pool.max };
    most + pool.running_roll().map_or(0, |roll| roll.max_surge.rounded_up(most))
}

fn is_movable(cluster: &Cluster, pod: &Pod) -> bool {
    pod.is_active() && !matches!(cluster.rules_of(pod), Rules::DaemonSet { .. })
}

/// The pods that have no node, or are on one that is to go.
fn homeless(cluster: &Cluster) -> usize {
    let is_to_go = |node: Sym| {
        cluster.pools().flat_map(|pool| pool.status.removals.values()).any(|removal| removal.node == Some(node))
    };
    cluster.pods().filter(|(_, pod)| is_movable(cluster, pod) && pod.node.is_none_or(is_to_go)).count()
}

impl Fleet {
    pub(crate) fn observe(&mut self, cluster: &Cluster, now: Time, is_late: bool) {
        // A state lasted until the next one came.
        while self.believable.get(1).is_some_and(|(next, _)| *next + LAG < now) {
            self.believable.pop_front();
        }
        if !is_late {
            self.believable.clear();
        }
        self.believable.push_back((now, cluster.clone()));
        self.launching.clear();
    }

    pub(crate) fn check(&mut self, cluster: &Cluster, action: &PoolAction, now: Time, is_late: bool) -> Verdict {
        match *action {
            PoolAction::Record { pool, ref status } => {
                self.check_record(cluster, cluster.pool(pool).unwrap(), status, now)
            }
            PoolAction::Launch { pool, token, .. } if self.tokens.insert(token) => {
                self.check_launch(cluster, pool, token)
            }
            PoolAction::Terminate { pool, instance, .. } => check_end(cluster, pool, instance, is_late),
            PoolAction::Release { pool } => {
                let is_released = cluster.pool(pool).is_some_and(|pool| pool.deleting);
                demand!(!is_released || machines(cluster, pool).is_empty(), "{pool} goes, and leaks a machine");
                Ok(())
            }
            _ => Ok(()),
        }
    }

    fn might_believe(&self, now: &Cluster, holds: impl Fn(&Cluster) -> bool) -> bool {
        holds(now) || self.believable.iter().any(|(_, cluster)| holds(cluster))
    }

    fn check_record(&self, cluster: &Cluster, pool: &Pool, status: &PoolStatus, now: Time) -> Verdict {
        let name = pool.name;
        let scales_down = status.removals.iter().any(|(machine, removal)| {
            removal.reason == RemovalReason::Unneeded && !pool.status.removals.contains_key(machine)
        });
        let keeps_minimum = |cluster: &Cluster| {
            let nodes = cluster
                .nodes()
                .filter(|(_, node)| node.pool == Some(name) && !status.removals.contains_key(&node.machine()));
            cluster.pool(name).is_some_and(|pool| nodes.count() >= pool.min as usize)
        };
        demand!(
            !scales_down || self.might_believe(cluster, keeps_minimum),
            "scale-down takes {name} below its minimum"
        );

        // Each new machine is for a pod of its own at least, and none is for a pod that had one bought already.
        let new = status
            .orders
            .iter()
            .filter(|(token, order)| order.for_pods && !pool.status.orders.contains_key(*token))
            .count();
        let same_scan = cluster
            .pools()
            .flat_map(|pool| pool.status.orders.values())
            .filter(|order| order.for_pods && order.since == now);
        let bought = new + same_scan.count();
        demand!(
            new == 0 || self.might_believe(cluster, |cluster| bought <= homeless(cluster)),
            "{name} buys more machines than pods wait"
        );
        Ok(())
    }

    fn check_launch(&mut self, cluster: &Cluster, name: Sym, token: Sym) -> Verdict {
        let pool = cluster.pool(name).filter(|pool| pool.status.orders.contains_key(&token));
        let pool = pool.ok_or_else(|| format!("{name} launches a machine with no stored order"))?;
        *self.launching.entry(name).or_default() += 1;
        let machines = machines(cluster, name);
        let count = machines.len() as u32 + self.launching[&name];
        let allows = |cluster: &Cluster| cluster.pool(name).is_some_and(|pool| count <= ceiling(pool));
        demand!(self.might_believe(cluster, allows), "{name} grows to {count} machines, past its maximum");
        let staying = count - machines.iter().filter(|id| pool.status.removals.contains_key(*id)).count() as u32;
        // An order that was on its way when the pool was deleted still arrives, and its machine is then ended.
        let was_wanted = |cluster: &Cluster| cluster.pool(name).is_some_and(|pool| staying <= pool.status.target);
        demand!(
            staying <= pool.status.target || pool.deleting && self.might_believe(cluster, was_wanted),
            "{name} buys twice: it has {staying} for a target of {}",
            pool.status.target
        );
        Ok(())
    }
}

fn check_end(cluster: &Cluster, name: Sym, machine: Sym, is_late: bool) -> Verdict {
    if !machines(cluster, name).contains(&machine) {
        return Ok(());
    }
    let removal = cluster.pool(name).and_then(|pool| pool.status.removals.get(&machine));
    let removal = removal.ok_or_else(|| format!("{name} ends {machine} with no stored removal"))?;
    let Some(node) = removal.node.filter(|_| removal.reason == RemovalReason::Unneeded) else { return Ok(()) };
    // One that ignores the taint, or names the node, would come back for ever.
    let can_be_kept_off = |pod: &Pod| {
        let ignores_taint = pod.shape.spec.tolerates(&Taint::new("ToBeDeletedByClusterAutoscaler", Effect::NoSchedule));
        let names_node = cluster.workload(pod.owner).is_some_and(|owner| owner.template.node_name.is_some());
        !(ignores_taint || is_late && names_node)
    };
    for (_, pod) in cluster.pods().filter(|(_, pod)| pod.node == Some(node) && pod.leaving.is_none()) {
        demand!(!(is_movable(cluster, pod) && can_be_kept_off(pod)), "scale-down ends {node} under {}", pod.name);
    }
    Ok(())
}

/// Once nothing more can happen.
pub(crate) fn check_at_rest(cluster: &Cluster) -> Verdict {
    for instance in cluster.instances().filter(|instance| !instance.state.is_gone()) {
        let has_node = cluster.nodes().any(|(_, node)| node.machine() == instance.id);
        demand!(has_node, "the machine {} is leaked", instance.id);
    }
    let says_why =
        |pool: &Pool| matches!(pool.status.state, Some(PoolState::Error(_))) || pool.status.waits_for.is_some();
    let has_no_zone = |pool: &Pool| pool.templates.iter().all(|it| cluster.is_zone_down(it.node.zone()));
    for pool in cluster.pools().filter(|pool| !says_why(pool) && !has_no_zone(pool)) {
        let (name, count) = (pool.name, machines(cluster, pool.name).len() as u32);
        demand!(
            !pool.deleting && pool.status.removals.is_empty() && pool.status.orders.is_empty(),
            "{name} rests with work left"
        );
        demand!(
            count == pool.status.target,
            "{name} rests at {count} machines, for a target of {}",
            pool.status.target
        );
        demand!(pool.limits_assumed || (pool.min..=pool.max).contains(&count), "{name} rests outside its limits");
    }
    Ok(())
}
