//! What its owners have said of a finding: whose it is, where it is mended, and whether they accept it.

use remuda_model::{Acceptance, Doubt, Key, Time};
use remuda_sim::World;

use super::Finding;

pub(super) fn attribute(findings: &mut [Finding], world: &World) {
    for finding in findings {
        let (cluster, key) = (world.cluster(), finding.workload);
        finding.team = cluster.workload_id(&key).and_then(|id| cluster.profile_of(id).team);
        finding.source = world.context().source(key.kind, Key { namespace: key.namespace, name: key.name }).cloned();
    }
}

/// Gives a note for each acceptance that has ended, or that is of no finding in a sweep that `is_whole`.
pub(super) fn accept(findings: &mut [Finding], acceptances: &[Acceptance], now: Time, is_whole: bool) -> Vec<Doubt> {
    let mut notes = Vec::new();
    for acceptance @ Acceptance { id, reason, until } in acceptances {
        let mut named = findings.iter_mut().filter(|finding| id.matches(&finding.id)).peekable();
        match (named.peek().is_some(), until.filter(|_| acceptance.has_ended(now))) {
            (true, None) => named.for_each(|finding| _ = finding.accepted.get_or_insert_with(|| reason.clone())),
            (true, Some(until)) => notes.push(format!("{id} was accepted only until {until}")),
            (false, _) => {
                notes.extend(is_whole.then(|| format!("{id} is accepted, but this sweep has no such finding")))
            }
        }
    }
    notes.into_iter().map(Doubt::assumption).collect()
}
