//! One event as a clause, which can be said of many nodes or pods at once.

use std::collections::BTreeSet;

use remuda_engine::Report;
use remuda_engine::capacity::{Passed, PoolReport};
use remuda_engine::drain::DrainReport;
use remuda_model::{Cause, NodeChange, NodeEvent, Phase, PodKey, Status, Taint, count_of, name_a_few, names};
use remuda_sim::KubeletEvent;
use remuda_sim::record::{Event, PodFact, PodRef};

use super::echoes::Echoes;
use super::words::agree;

/// The autoscaler's taint on a node that it finds unneeded.
pub(super) const CANDIDATE: &str = "DeletionCandidateOfClusterAutoscaler";

#[derive(Default)]
pub(super) struct Clause<'a> {
    pub predicate: Predicate,
    /// With none, the predicate is the whole sentence.
    pub subjects: Vec<&'a str>,
    are_pods: bool,
    /// Where each pod went.
    pub places: Vec<&'a str>,
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct Predicate {
    /// For one subject and for many.
    pub verb: (&'static str, &'static str),
    pub rest: String,
    /// It ends the sentence.
    pub why: Option<String>,
    /// Each goes on a line of its own.
    pub details: Vec<String>,
}

impl<'a> Clause<'a> {
    pub(super) fn of(event: &'a Event, echoes: &Echoes) -> Option<Clause<'a>> {
        match event {
            Event::Step(taken) => Some(Clause::whole(taken.message.clone(), [])),
            Event::Scaled(scaled) => Some(Clause::whole(scaled.to_string(), [])),
            Event::Node(change) => of_node(change),
            Event::Pod(pod, fact) => of_pod(pod, fact, echoes),
            Event::Engine(report, _) => Some(of_report(report)),
            Event::Kubelet(report, Some(pod)) if let KubeletEvent::OomKilled { kill, .. } = &report.what => {
                Some(Clause::pod(&pod.key, ("is OOM-killed", "are OOM-killed")).because(kill.to_string()))
            }
            Event::Kubelet(report, _) => Some(Clause::whole(report.to_string(), [])),
        }
    }

    fn whole(rest: String, details: impl IntoIterator<Item = String>) -> Clause<'a> {
        Clause {
            predicate: Predicate { rest, details: Vec::from_iter(details), ..Predicate::default() },
            ..Clause::default()
        }
    }

    fn node(name: &'a str, verb: (&'static str, &'static str)) -> Clause<'a> {
        Clause { predicate: Predicate { verb, ..Predicate::default() }, subjects: vec![name], ..Clause::default() }
    }

    fn pod(key: &'a PodKey, verb: (&'static str, &'static str)) -> Clause<'a> {
        Clause { are_pods: true, ..Clause::node(&key.name, verb) }
    }

    fn with(mut self, rest: impl std::fmt::Display) -> Clause<'a> {
        self.predicate.rest = format!(" {rest}");
        self
    }

    fn because(mut self, why: String) -> Clause<'a> {
        self.predicate.why = Some(why);
        self
    }

    /// All but its subjects.
    pub(super) fn words(&self) -> String {
        let Predicate { verb, rest, why, .. } = &self.predicate;
        // As many places as pods read as one for each, so they keep the pods' order.
        let distinct: BTreeSet<_> = self.places.iter().collect();
        let places = if distinct.len() == self.places.len() { name_a_few(&self.places) } else { name_a_few(distinct) };
        let why = why.as_ref().map(|why| format!(": {why}")).unwrap_or_default();
        format!("{}{rest}{places}{why}", agree(self.subjects.len(), verb.0, verb.1))
    }

    pub(super) fn sentence(&self) -> String {
        match self.subjects.len() {
            0 => self.words(),
            many @ 4.. => format!("{} {}", count_of(many, if self.are_pods { "pod" } else { "node" }), self.words()),
            _ => format!("{} {}", name_a_few(&self.subjects), self.words()),
        }
    }
}

fn of_node(change: &NodeChange) -> Option<Clause<'_>> {
    let said = |one, many| Clause::node(&change.name, (one, many));
    let short = |taint: Taint| taint.to_string().trim_start_matches("node.kubernetes.io/").to_owned();
    Some(match change.what {
        NodeEvent::Condition(kind, status) => match (kind.as_str(), status) {
            (names::READY, Status::True) => said("is Ready", "are Ready"),
            (names::READY, Status::Unknown) => said("turns Unknown", "turn Unknown"),
            (_, Status::True) => said("reports", "report").with(kind),
            // The pressures turn Unknown with Ready, and False again with it. Their taints tell when one really clears.
            (names::MEMORY_PRESSURE | names::DISK_PRESSURE | names::PID_PRESSURE, _) => return None,
            _ => said("reports", "report").with(format!("{kind}={}", status.name())),
        },
        NodeEvent::TaintAdded(taint) if taint.key == CANDIDATE => {
            said("becomes a candidate", "become candidates").with("for scale-down")
        }
        NodeEvent::TaintRemoved(taint) if taint.key == CANDIDATE => {
            said("is no longer a candidate", "are no longer candidates").with("for scale-down")
        }
        NodeEvent::TaintAdded(taint) => said("is tainted", "are tainted").with(short(taint)),
        NodeEvent::TaintRemoved(taint) => said("loses the taint", "lose the taint").with(short(taint)),
        NodeEvent::Added => {
            said("joins", "join").with(change.pool.map_or("the cluster".into(), |pool| format!("pool {pool}")))
        }
        NodeEvent::Removed(_) => said("is removed", "are removed"),
        _ => return None,
    })
}

fn of_pod<'a>(pod: &'a PodRef, fact: &PodFact, echoes: &Echoes) -> Option<Clause<'a>> {
    let said = |one, many| Clause::pod(&pod.key, (one, many));
    let placed = |one, many| Clause { places: Vec::from_iter(pod.node.as_deref()), ..said(one, many).with("on ") };
    Some(match fact {
        PodFact::Created => return None,
        PodFact::Scheduled if echoes.is_leaving(&pod.key) => placed("is made again", "are made again"),
        PodFact::Scheduled => placed("is placed", "are placed"),
        PodFact::Unschedulable(message) => said("fits nowhere", "fit nowhere").because(message.reasons.clone()),
        PodFact::Ready => said("is Ready", "are Ready"),
        PodFact::NotReady => said("is no longer Ready", "are no longer Ready"),
        PodFact::Leaving(leaving) => match &leaving.cause {
            Cause::Owner | Cause::Deleted => said("is told to stop", "are told to stop"),
            cause @ Cause::Rejected { .. } => said("is refused", "are refused").because(cause.to_string()),
            Cause::Pressure { message, why, .. } if !why.is_empty() => {
                let mut evicted = said("is evicted", "are evicted").because(message.trim().into());
                evicted.predicate.details.push(why.to_string());
                evicted
            }
            cause => said("is evicted", "are evicted").because(cause.to_string()),
        },
        PodFact::Finished(Phase::Succeeded) => said("succeeds", "succeed"),
        PodFact::Finished(_) => said("ends as Failed", "end as Failed"),
        PodFact::Deleted => said("is gone", "are gone"),
    })
}

fn of_report(report: &Report) -> Clause<'_> {
    let passed = |pools: &[Passed]| pools.iter().map(|passed| format!("pool {passed}")).collect::<Vec<_>>();
    match report {
        Report::Drain(DrainReport::EvictionBlocked { pod, budget, .. }) => {
            Clause::pod(pod, ("is held back", "are held back")).with(format!("by budget {budget}"))
        }
        Report::Drain(DrainReport::Finished { node, took }) => {
            Clause::node(node, ("is drained", "are drained")).with(format!("after {took}"))
        }
        Report::Pool(PoolReport::NoScaleUp { pods, pools }) if !pools.is_empty() => {
            Clause::whole(format!("no pool grows for {}", name_a_few(pods)), passed(pools))
        }
        Report::Pool(PoolReport::ScaleUp { pool, from, to, pods, losers, more_losers, note })
            if !pods.is_empty() && !losers.is_empty() =>
        {
            let mut details = passed(losers);
            details.extend((*more_losers > 0).then(|| format!("{} passed over", count_of(*more_losers, "more pool"))));
            if let (Some(last), Some(note)) = (details.last_mut(), note) {
                last.push_str(&format!(" ({note})"));
            }
            Clause::whole(format!("pool {pool} grows from {from} to {to} for {}", name_a_few(pods)), details)
        }
        _ => Clause::whole(report.to_string(), []),
    }
}
