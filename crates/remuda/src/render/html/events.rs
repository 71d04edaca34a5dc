//! What happened, as the lines that the terminal prints, and one by one for a search.

use std::collections::HashMap;

use remuda_analysis::Outcome;
use remuda_analysis::outcome::Entry;
use remuda_engine::Report;
use remuda_engine::capacity::PoolReport;
use remuda_engine::drain::DrainReport;
use remuda_model::{PodKey, Sym, WorkloadKey};
use remuda_sim::record::Event;
use serde_json::{Value, json};

use super::table::Table;
use super::{listing, seconds};
use crate::render::text::timeline::sentences;
use crate::render::text::words::short_workload;

const LINES_KEPT: usize = 2_000;
/// At about 40 bytes each.
const EVENTS_KEPT: usize = 500_000;

#[derive(PartialEq, Eq, Hash)]
enum Subject<'a> {
    Workload(WorkloadKey),
    Pod(&'a PodKey),
    /// A node or a pool.
    Place(Sym),
}

pub(super) fn lines(outcome: &Outcome) -> Value {
    let instants = outcome.timeline.chunk_by(|a, b| a.at == b.at);
    let lines = instants.flat_map(|instant| sentences(instant).into_iter().map(|said| (instant[0].at, said)));
    listing(lines, LINES_KEPT, |line| json!(line))
}

/// Each event is its time, its words in two pieces, and its subjects. Most pieces repeat, so each is written once.
pub(super) fn one_by_one(outcome: &Outcome) -> Value {
    let owners = outcome.timeline.iter().filter_map(|entry| match &entry.event {
        Event::Pod(pod, _) => Some((&pod.key, pod.workload?)),
        _ => None,
    });
    let owners: HashMap<&PodKey, WorkloadKey> = owners.collect();
    let (mut pieces, mut names) = (Table::new(), Table::new());
    let said = outcome.timeline.iter().map(|entry| (entry, sentences([entry]))).filter(|(_, said)| !said.is_empty());
    let events = listing(said, EVENTS_KEPT, |(entry, said)| {
        let words = said.iter().map(|line| line.trim()).collect::<Vec<_>>().join("; ");
        let (start, rest) = words.split_at(words.find(' ').unwrap_or(0));
        let words = [start, rest].map(|piece| pieces.place(piece.to_owned(), |piece| json!(piece)));
        let subjects = subjects(entry, &owners).into_iter().map(|subject| names.place(subject, Subject::name));
        [json!(seconds(entry.at))].into_iter().chain(words.into_iter().chain(subjects).map(Value::from)).collect()
    });
    json!({"events": events, "pieces": pieces.rows, "names": names.rows})
}

fn subjects<'a>(entry: &'a Entry, owners: &HashMap<&PodKey, WorkloadKey>) -> Vec<Subject<'a>> {
    let (pods, places): (Vec<&PodKey>, Vec<Option<Sym>>) = match &entry.event {
        Event::Step(taken) => (Vec::from_iter(&taken.pod), taken.nodes.iter().copied().map(Some).collect()),
        Event::Node(change) => (Vec::new(), vec![Some(change.name), change.pool]),
        Event::Pod(pod, _) => (vec![&pod.key], vec![pod.node]),
        Event::Kubelet(report, pod) => (pod.iter().map(|pod| &pod.key).collect(), vec![Some(report.node)]),
        Event::Engine(report, _) => (pods_of(report).iter().collect(), vec![report.node(), report.pool()]),
        Event::Scaled(_) => (Vec::new(), Vec::new()),
    };
    let mut workloads = Vec::from_iter(entry.event.workload());
    workloads.extend(pods.iter().filter_map(|pod| owners.get(pod)));
    workloads.dedup();
    let (pods, places) = (pods.into_iter().map(Subject::Pod), places.into_iter().flatten().map(Subject::Place));
    workloads.into_iter().map(Subject::Workload).chain(pods).chain(places).collect()
}

fn pods_of(report: &Report) -> &[PodKey] {
    match report {
        Report::Pool(PoolReport::ScaleUp { pods, .. } | PoolReport::NoScaleUp { pods, .. }) => pods,
        Report::Drain(DrainReport::EvictionBlocked { pod, .. }) => std::slice::from_ref(pod),
        _ => &[],
    }
}

impl Subject<'_> {
    fn name(&self) -> Value {
        match self {
            Subject::Workload(key) => short_workload(*key).into(),
            Subject::Pod(key) => format!("{}/pod/{}", key.namespace, key.name).into(),
            Subject::Place(name) => json!(name),
        }
    }
}
