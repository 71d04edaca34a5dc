//! What must be true once the faults have stopped and the run is over.

use remuda_analysis::Outcome;
use remuda_analysis::outcome::Share;
use remuda_model::{Cluster, Effect, Heartbeat, Span, Status, names};
use remuda_sim::{Ending, World};

use crate::{Verdict, demand, placement, pools, protected};

/// While an object `is_unreadable`, the work that it bears on is rightly left undone.
pub(crate) fn check(world: &World, outcome: &Outcome, is_unreadable: bool) -> Verdict {
    shares_sum(outcome)?;
    protected::none_is_evicted_twice_in_vain(outcome)?;
    match outcome.ended_by {
        Ending::Settled if is_unreadable => {}
        Ending::Settled => pools::check_at_rest(world.cluster())?,
        Ending::Loop => {
            demand!(!outcome.loops.is_empty(), "it ends in a loop that it does not name");
            return Ok(());
        }
        Ending::BlockedDrain => {
            let has_blocker = outcome.drains.iter().any(|drain| !drain.blockers.is_empty());
            let has_snag =
                outcome.pools.iter().filter_map(|pool| pool.roll.as_ref()).any(|roll| !roll.stuck.is_empty());
            demand!(has_blocker || has_snag, "it ends in a blocked drain that it does not name");
        }
        limit => return Err(format!("it ends at the limit {limit:?}")),
    }
    if is_unreadable {
        return Ok(());
    }
    no_pod_is_forgotten(world.cluster())?;
    no_node_is_forgotten(world.cluster())
}

fn shares_sum(outcome: &Outcome) -> Verdict {
    let sum = |shares: &[Share]| shares.iter().fold(Span::ZERO, |sum, share| sum + share.seconds.0);
    for workload in outcome.workloads.iter().chain(&outcome.lone_pods) {
        let (name, down) = (&workload.workload, workload.down_seconds.0);
        let shared = workload.harm.as_ref().map_or(Span::ZERO, |harm| sum(&harm.down));
        demand!(shared == down, "{name} is down for {down}, and its causes come to {shared}");
        if let Some(harm) = &workload.harm {
            let so_far = || outcome.ended_at.0 - outcome.first_fault_at.unwrap_or(harm.at).0;
            let (took, shared) = (workload.recovered_after.map_or_else(so_far, |after| after.0), sum(&harm.recovery));
            demand!(shared == took, "{name} takes {took} to recover, and its causes come to {shared}");
        }
    }
    Ok(())
}

/// A controller that misses a change, or never repeats a failed action, leaves one of these behind.
fn no_pod_is_forgotten(cluster: &Cluster) -> Verdict {
    for (_, pod) in cluster.pods().filter(|(_, pod)| pod.is_active()) {
        let name = &pod.name;
        let Some(node) = pod.node else {
            demand!(pod.unschedulable, "{name} waits, and is not marked unschedulable");
            let is_clearing =
                |node| cluster.pods().any(|(_, other)| other.node == Some(node) && other.is_terminating());
            demand!(pod.nominated.is_none_or(is_clearing), "{name} waits for victims that were never told to stop");
            // Room may be kept for a pod whose victims never finish stopping.
            let mut nodes = cluster
                .nodes()
                .filter(|(_, node)| cluster.nominated_pods().all(|(_, other)| other.nominated != Some(node.name)));
            let home = nodes.find(|(_, node)| placement::fits(cluster, pod, node));
            demand!(home.is_none(), "{name} waits, though it fits on {}", home.unwrap().1.name);
            continue;
        };
        let node = cluster.node_named(node).ok_or_else(|| format!("{name} stays on {node}, which is gone"))?;
        for taint in node.taints().filter(|taint| taint.effect == Effect::NoExecute) {
            let toleration = pod.shape.spec.tolerations.iter().find(|toleration| toleration.tolerates(taint));
            demand!(toleration.is_some_and(|toleration| toleration.seconds.is_none()), "{name} outstays {taint}");
        }
    }
    Ok(())
}

fn no_node_is_forgotten(cluster: &Cluster) -> Verdict {
    for (_, node) in cluster.nodes() {
        let (name, is_unknown) = (node.name, node.ready() == Status::Unknown);
        demand!(is_unknown || node.heartbeat == Heartbeat::Steady, "{name} is silent, and not Unknown");
        for (key, is_due) in [
            (names::UNREACHABLE, is_unknown),
            (names::NOT_READY, node.ready() == Status::False),
            (names::UNSCHEDULABLE, node.cordoned),
        ] {
            demand!(node.has_taint(key, Some(Effect::NoSchedule)) == is_due, "the taint {key} of {name} is wrong");
            demand!(is_due || !node.has_taint(key, None), "{name} keeps the taint {key}");
        }
    }
    Ok(())
}
