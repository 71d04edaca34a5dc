//! What a sweep found beside its findings: workloads that survive by luck, and data that does not follow its pod.

use std::collections::BTreeSet;

use remuda_analysis::sweep::{DataAtRisk, Fault, Sweep, VolumeKind};
use remuda_model::{count_of, name_a_few};

use super::words::{agree, short_workload};

/// One line, or with `whole` one for each workload.
pub(crate) fn exposed(sweep: &Sweep, whole: bool) -> Vec<String> {
    let (each, count) = (sweep.each, sweep.exposed.len());
    let names = sweep.exposed.iter().map(|exposure| short_workload(exposure.workload));
    let (survive, their) = (agree(count, "survives", "survive"), agree(count, "its", "their"));
    let next = match sweep.is_at_worst_placement {
        true => "A required anti-affinity or a hard spread constraint rules that out",
        false => "--placement worst plays that",
    };
    let lead = format!(
        "{} {survive} only by luck: {their} rules let one {each} hold too many of {their} pods. {next}",
        name_a_few(names.clone())
    );
    (count > 0)
        .then_some(lead)
        .into_iter()
        .chain(names.filter(|_| whole && count > 3).map(|name| format!("  {name}")))
        .collect()
}

/// The volumes that look like a store's, or with `whole` all.
pub(crate) fn data_at_risk(sweep: &Sweep, whole: bool) -> Vec<String> {
    volumes(&sweep.data_at_risk, whole)
}

pub(crate) fn volumes(at_risk: &[DataAtRisk], whole: bool) -> Vec<String> {
    let line = |data: &DataAtRisk| {
        let (workload, volume) = (short_workload(data.workload), data.volume);
        let keeps = if data.looks_like_store { "seems to keep its data in" } else { "has" };
        match data.kind {
            VolumeKind::EmptyDir => {
                format!("{workload} {keeps} the emptyDir {volume}, which is deleted when its pod moves")
            }
            VolumeKind::HostPath => {
                format!("{workload} {keeps} the hostPath {volume}, which stays behind when its pod moves")
            }
            VolumeKind::Local => format!("{workload} {keeps} the local volume {volume}, which is lost with its node"),
        }
    };
    at_risk.iter().filter(|data| whole || data.looks_like_store).map(line).collect()
}

pub(crate) fn drain_refusal(sweep: &Sweep) -> Option<String> {
    refusal_by_kubectl(&sweep.data_at_risk).filter(|_| sweep.event == Fault::Drain)
}

pub(crate) fn refusal_by_kubectl(at_risk: &[DataAtRisk]) -> Option<String> {
    let refused = at_risk.iter().filter(|data| data.kind == VolumeKind::EmptyDir);
    let refused: BTreeSet<String> = refused.map(|data| short_workload(data.workload)).collect();
    let (count, names) = (count_of(refused.len(), "workload"), name_a_few(&refused));
    (!refused.is_empty()).then(|| {
        format!("without --delete-emptydir-data, kubectl drain refuses the pods of {count} with an emptyDir: {names}")
    })
}
