//! A run that was stopped with something still to come.

use remuda_model::{Doubt, DoubtKind, Scope};
use remuda_sim::{Ending, World};

use crate::outcome::{DrainEnd, DrainOutcome, WorkloadOutcome};

pub(crate) fn cut_short<'a>(
    world: &World,
    ending: Ending,
    mut harmed: impl Iterator<Item = &'a WorkloadOutcome>,
    drains: &[DrainOutcome],
) -> Option<Doubt> {
    let mut is_open = || {
        world.next_wake().is_some()
            && (harmed.any(|workload| workload.recovered_after.is_none() && !workload.is_tied_to_node())
                || drains.iter().any(|drain| drain.state == DrainEnd::Running))
    };
    let by = match ending {
        Ending::EventLimit => "the limit on events",
        Ending::TimeLimit => "the limit on time",
        Ending::Duration if is_open() => "--duration",
        _ => return None,
    };
    Some(Doubt::new(DoubtKind::CutShort, "cutShort", Scope::Cluster, format!("the run was cut short by {by}")))
}
