//! What an outcome admits to: its assumptions, what it could not model, and its warnings.

use std::collections::{BTreeMap, BTreeSet};

use remuda_document::Diagnostic;
use remuda_engine::admission::budget;
use remuda_engine::capacity::PoolReport;
use remuda_engine::drain::DrainReport;
use remuda_engine::settings::Timings;
use remuda_engine::{Report, node_repair};
use remuda_model::{Node, Note, NoteKind, Rules, WorkloadKey, name_a_few};

use super::build::Chosen;
use super::{Delay, Ending, Happening, Outcome};
use crate::World;
use crate::cost::requestless_note;
use crate::limits::{LONGEST_WAIT, MORE_EVENTS_PER_NODE, MOST_EVENTS, MOST_ROUNDS};
use crate::record::{Entry, PodFact};

const CONTROL_PLANE_LABELS: [&str; 2] = ["node-role.kubernetes.io/control-plane", "node-role.kubernetes.io/master"];

impl World {
    /// Fills in the outcome's three lists, and returns the notes that bear on the chosen workloads.
    pub(super) fn admit_to(&self, outcome: &mut Outcome, chosen: &Chosen) -> Vec<Note> {
        let mut notes = self.notes.to_vec();
        notes.extend(budget::assumption(&self.cluster).into_iter().chain(requestless_note(&self.cluster)));
        notes.extend(self.unmodelled_since_loading());
        notes.extend(self.lost_control_plane());
        notes.extend(self.guesses_that_mattered(outcome).into_iter().flatten().map(Note::assumption));
        let is_chosen = |about: &Vec<WorkloadKey>| about.is_empty() || about.iter().any(|key| chosen.includes(*key));
        notes.retain(|note| note.about.as_ref().is_none_or(is_chosen));
        let texts =
            |kind| notes.iter().filter(|note| note.kind.listed_as() == kind).map(|note| note.text.clone()).collect();
        (outcome.assumptions, outcome.unmodelled) = (texts(NoteKind::Assumption), texts(NoteKind::Unmodelled));
        outcome.warnings = self.warnings.iter().map(in_one_line).collect();
        outcome.warnings.extend(node_repair::warnings(&self.cluster, &self.settings));
        outcome.warnings.extend(self.warnings_of_the_run(chosen));
        outcome.warnings.extend(limit_warning(outcome.ended_by));
        notes
    }

    /// The loader has spoken of all that it read, which leaves what steps applied.
    fn unmodelled_since_loading(&self) -> impl Iterator<Item = Note> {
        let unmodelled = self.notes.iter().filter(|note| note.kind == NoteKind::Unmodelled);
        let known: BTreeSet<_> = unmodelled.flat_map(|note| note.about.iter().flatten()).collect();
        let mut users: BTreeMap<&str, BTreeSet<WorkloadKey>> = BTreeMap::new();
        for cohort in self.cluster.cohorts().filter(|cohort| cohort.tally.active > 0) {
            for field in &cohort.shape.spec.unmodelled {
                users.entry(field).or_default().extend(self.top_key(cohort.owner).filter(|key| !known.contains(key)));
            }
        }
        users.into_iter().filter(|(_, keys)| !keys.is_empty()).map(|(field, keys)| {
            let text = format!("{field} is not modelled, and is set in {}", name_a_few(&keys));
            Note::unmodelled(text, Some(keys.into_iter().collect()))
        })
    }

    /// The controllers are played whatever befalls the nodes that they would run on.
    fn lost_control_plane(&self) -> Option<Note> {
        let is_control_plane = |node: &&Node| CONTROL_PLANE_LABELS.iter().any(|key| node.labels.get(*key).is_some());
        let all: Vec<&Node> = self.cluster.nodes().map(|(_, node)| node).filter(is_control_plane).collect();
        let down = all.iter().filter(|node| !node.is_ready()).count();
        (down > 0 && down * 2 >= all.len()).then(|| {
            let share = match all.len() {
                1 => "its only node down".into(),
                nodes => format!("{down} of its {nodes} nodes down"),
            };
            Note::assumption(format!("the control plane works on with {share}; a real one would stop, and move no pod"))
        })
    }

    fn guesses_that_mattered(&self, outcome: &Outcome) -> [Option<String>; 5] {
        let (timings, defaults) = (&self.settings.timings, Timings::default());
        let saw = |wanted: fn(&Happening) -> bool| outcome.timeline.iter().any(|event| wanted(&event.what));
        let harms = || outcome.workloads.iter().chain(&outcome.lone_pods).filter_map(|found| found.harm.as_ref());
        let waited = |delay| harms().any(|harm| harm.recovery.iter().any(|share| share.cause == delay));
        let volumes_as_default =
            (timings.volume_attach, timings.volume_detach) == (defaults.volume_attach, defaults.volume_detach);
        let drained = || saw(|what| matches!(what, Happening::PodEvicted { by: "api", .. }));
        [
            (timings.pod_startup.is_none() && self.started_a_pod_by_guess()).then(|| {
                "a pod with no recorded start takes 5s plus its probes' delays to turn Ready (podStartup)".into()
            }),
            (timings.pod_shutdown.is_none() && (waited(Delay::Stopping) || drained()))
                .then(|| "a pod takes 2s plus its preStop sleep to stop (podShutdown)".into()),
            (volumes_as_default && waited(Delay::Volume)).then(|| {
                let (attach, detach) = (defaults.volume_attach, defaults.volume_detach);
                format!("a volume takes {attach} to attach and {detach} to detach (volumeAttach, volumeDetach)")
            }),
            (timings.node_startup == defaults.node_startup
                && saw(|what| matches!(what, Happening::NodeAdded { pool: Some(_), .. })))
            .then(|| format!("a new node takes {} to turn Ready (nodeStartup)", defaults.node_startup)),
            (timings.job_run_time.is_none() && self.has_job_that_matters(outcome))
                .then(|| "the pods of Jobs run on, and never finish (jobRunTime)".into()),
        ]
    }

    fn started_a_pod_by_guess(&self) -> bool {
        let is_recorded = |key: &WorkloadKey| {
            let family = self.cluster.workload_id(key).map(|id| self.cluster.family(id)).unwrap_or_default();
            family.into_iter().any(|id| self.cluster.workload(id).is_some_and(|found| found.recorded_startup.is_some()))
        };
        self.recorder.timeline.entries.iter().any(|(_, entry)| {
            matches!(entry, Entry::Pod(subject, PodFact::Ready) if !subject.workload.as_ref().is_some_and(is_recorded))
        })
    }

    /// Whether a running Job was harmed, or holds room that other pods or the autoscaler could use.
    fn has_job_that_matters(&self, outcome: &Outcome) -> bool {
        let is_room_short = outcome.pods.iter().any(|pod| pod.message.is_some())
            || self.cluster.pools().any(|pool| pool.is_autoscaled());
        let harmed: BTreeSet<_> = self.recorder.health.harmed().collect();
        self.cluster.workloads().any(|(id, workload)| {
            matches!(workload.rules, Rules::Job(_))
                && (is_room_short && self.cluster.tally(id).active > 0 || harmed.contains(&self.cluster.top_owner(id)))
        })
    }

    fn warnings_of_the_run(&self, chosen: &Chosen) -> Vec<String> {
        use DrainReport::{Loses, LosesVolumes, Refused};
        let of_drains = self.recorder.timeline.entries.iter().filter_map(|(_, entry)| match entry {
            Entry::Engine(report, _) => match &**report {
                Report::Drain(report @ (Loses { .. } | LosesVolumes { .. } | Refused { .. })) => {
                    Some(report.to_string())
                }
                _ => None,
            },
            _ => None,
        });
        let troubles: BTreeSet<_> = (self.cluster.workloads())
            .filter_map(|(id, _)| {
                let trouble = self.workloads.trouble(id)?;
                Some(format!("{}: {trouble}", self.top_key(id).filter(|key| chosen.includes(*key))?))
            })
            .collect();
        let of_pools = self.cluster.pools().filter_map(|pool| {
            Some(PoolReport::Waiting { pool: pool.name, why: pool.status.waits_for.clone()? }.to_string())
        });
        of_drains.chain(of_pools).chain(troubles).collect()
    }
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
