//! Remembers whom scale-down has evicted in vain, so that it does not do the same to them again.
//!
//! A removal can be abandoned for reasons that cannot be foreseen, such as a replacement that starts slowly or an
//! admission policy. Trying again on the same cluster would end the same way.

use remuda_model::{Cluster, Eviction, Pod, PodKey, PoolStatus, Span, Sym, Time, stable_hash};

use crate::capacity::pool_update::PoolUpdate;

/// A busy cluster changes all the time, so a change alone is no reason to try again.
pub(crate) const LEAST_RESPITE: Span = Span::hours(1);

/// Returns when the pod's eviction was first asked for.
pub(crate) fn note(status: &mut PoolStatus, cluster: &Cluster, pod: &Pod, machine: Sym, now: Time) -> Time {
    let Some(workload) = cluster.workload(cluster.top_owner(pod.owner)).map(|top| top.key) else { return now };
    // The record may outlast the workload.
    workload.name.keep();
    let asked = Eviction { machine, workload, created: pod.created, since: now, abandoned_with: None };
    let known = status.evictions.get(&pod.key()).filter(|known| Eviction { since: now, ..**known } == asked);
    let eviction = known.copied().unwrap_or(asked);
    status.evictions.insert(pod.key(), eviction);
    eviction.since
}

pub(crate) fn have_begun(status: &PoolStatus, machine: Sym) -> bool {
    status.evictions.values().any(|eviction| is_under_way(eviction, machine))
}

pub(crate) fn abandon(status: &mut PoolStatus, cluster: &Cluster, machine: Sym, now: Time) {
    for (pod, eviction) in status.evictions.clone().into_iter().filter(|(_, it)| is_under_way(it, machine)) {
        status.evictions.insert(pod, Eviction { since: now, abandoned_with: Some(fingerprint(cluster)), ..eviction });
    }
}

/// The machine is gone, so they were not in vain.
pub(crate) fn finish(status: &mut PoolStatus, machine: Sym) {
    retain(status, |_, eviction| eviction.machine != machine);
}

/// Whether a pod of the same workload really left for a removal that was abandoned.
pub(crate) fn was_in_vain(cluster: &Cluster, pod: &Pod) -> bool {
    let workload = || cluster.workload(cluster.top_owner(pod.owner)).map(|top| top.key);
    cluster.pools().flat_map(|pool| &pool.status.evictions).any(|(evicted, eviction)| {
        eviction.abandoned_with.is_some()
            && Some(eviction.workload) == workload()
            && !stayed(cluster, evicted, eviction)
    })
}

/// Edits that forget what has had its respite and may now go otherwise, and when the next respite ends.
pub(crate) fn review(cluster: &Cluster, now: Time) -> (Vec<PoolUpdate>, Option<Time>) {
    let (mut updates, mut wake) = (Vec::new(), None::<Time>);
    let current = std::cell::LazyCell::new(|| fingerprint(cluster));
    for pool in cluster.pools().filter(|pool| !pool.status.evictions.is_empty()) {
        let mut update = PoolUpdate::of(pool);
        retain(&mut update.pool.status, |pod, eviction| {
            let Some(then) = eviction.abandoned_with else { return true };
            let end = eviction.since + LEAST_RESPITE;
            // The server refused it, and may not do so next time.
            let is_harmless = eviction.since + Span::minutes(1) < now && stayed(cluster, pod, eviction);
            if !is_harmless && then != *current && now < end {
                wake = Some(wake.map_or(end, |wake| wake.min(end)));
            }
            !is_harmless && (then == *current || now < end)
        });
        updates.push(update);
    }
    (updates, wake)
}

fn is_under_way(eviction: &Eviction, machine: Sym) -> bool {
    eviction.machine == machine && eviction.abandoned_with.is_none()
}

fn stayed(cluster: &Cluster, pod: &PodKey, eviction: &Eviction) -> bool {
    let pod = cluster.pod_id(pod).and_then(|id| cluster.pod(id));
    pod.is_some_and(|pod| pod.created == eviction.created && pod.leaving.is_none())
}

fn retain(status: &mut PoolStatus, mut keeps: impl FnMut(&PodKey, &Eviction) -> bool) {
    status.evictions = std::mem::take(&mut status.evictions).into_iter().filter(|(pod, it)| keeps(pod, it)).collect();
}

/// Of what people ask for, and so not of anything that the autoscaler itself brings about. Order does not count.
fn fingerprint(cluster: &Cluster) -> u64 {
    let declared = cluster.workloads().filter(|(_, workload)| workload.owner.is_none() && !workload.implied);
    let workloads = declared.map(|(_, it)| stable_hash(&(it.key, it.replicas, it.template.fingerprint)));
    let budgets = cluster.budgets().map(|budget| stable_hash(&(budget.key, budget.limit)));
    workloads.chain(budgets).fold(0, u64::wrapping_add)
}
