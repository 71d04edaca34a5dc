//! What a reader should know of a run, though it changes no answer.

use std::collections::BTreeSet;

use remuda_document::Diagnostic;
use remuda_engine::capacity::PoolReport;
use remuda_engine::capacity::karpenter::node_pool_state;
use remuda_engine::drain::DrainReport::{Loses, LosesVolumes, Refused};
use remuda_engine::{Report, node_repair};
use remuda_sim::limits::{LONGEST_WAIT, MORE_EVENTS_PER_NODE, MOST_EVENTS, MOST_ROUNDS};
use remuda_sim::{Ending, World};

use crate::filter::Chosen;

pub(super) fn of(world: &World, ended_by: Ending, chosen: &Chosen) -> Vec<String> {
    let view = world.view();
    let mut warnings: Vec<_> = world.warnings().iter().map(in_one_line).collect();
    warnings.extend(node_repair::warnings(view.cluster, view.settings));
    let reports = world.record().timeline.entries.iter().filter_map(|(_, event)| event.report());
    let losses =
        reports.filter(|report| matches!(report, Report::Drain(Loses { .. } | LosesVolumes { .. } | Refused { .. })));
    warnings.extend(losses.map(Report::to_string));
    let waits = view
        .cluster
        .pools()
        .filter_map(|pool| Some(PoolReport::Waiting { pool: pool.name, why: pool.status.waits_for.clone()? }));
    let of_node_pools = view.cluster.node_pools().filter_map(|pool| {
        Some(PoolReport::Waiting { pool: pool.name, why: node_pool_state(view.cluster, pool, view.now).1?.into() })
    });
    warnings.extend(waits.chain(of_node_pools).map(|report| report.to_string()));
    warnings.extend(BTreeSet::from_iter(view.cluster.workloads().filter_map(|(id, _)| {
        let trouble = view.trouble(id)?;
        Some(format!("{}: {trouble}", view.top_key(id).filter(|key| chosen.includes(*key))?))
    })));
    warnings.extend(limit_warning(ended_by));
    warnings
}

fn in_one_line(warning: &Diagnostic) -> String {
    let place = warning.place().map(|place| format!("{place}: ")).unwrap_or_default();
    let hint = warning.hint_text().map(|hint| format!(" ({hint})")).unwrap_or_default();
    format!("{place}{}{hint}", warning.message())
}

fn limit_warning(ended_by: Ending) -> Option<String> {
    match ended_by {
        Ending::TimeLimit => Some(format!(
            "the run had not settled {LONGEST_WAIT} after its last step, and was stopped; a duration sets another end"
        )),
        Ending::EventLimit => Some(format!(
            "the run was stopped before its end: a rehearsal has at most {MOST_ROUNDS} rounds, and \
             {MOST_EVENTS} events with {MORE_EVENTS_PER_NODE} more for each node"
        )),
        _ => None,
    }
}
