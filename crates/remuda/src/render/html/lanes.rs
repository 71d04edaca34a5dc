//! What became of each node, as a lane of the timeline.

use std::collections::BTreeMap;

use remuda_analysis::Outcome;
use remuda_analysis::outcome::Entry;
use remuda_model::{Cluster, NodeEvent, Status, Sym, names};
use remuda_sim::KubeletEvent;
use remuda_sim::record::{Event, PodFact};
use remuda_sim::scenario::NodeStep;
use serde::Serialize;
use serde_json::{Value, json};

use super::seconds;
use crate::render::text::timeline::sentences;

/// Like marks that are closer than this share of the run would overlap, so they become one.
const MARK_WIDTH: f64 = 0.01;
/// With more marks than this, each says only how many pods it stands for.
const MARKS_WORDED: usize = 5_000;

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
enum State {
    Ready,
    /// It has failed, and Kubernetes still takes it for Ready.
    Silent,
    Unknown,
    NotReady,
    Absent,
}

/// The page's script has their names, in this order.
#[derive(Clone, Copy, PartialEq)]
enum MarkKind {
    Step,
    PodLeaves,
    PodPlaced,
    PodReady,
}

struct Mark {
    at: f64,
    kind: MarkKind,
    /// Places in the timeline.
    events: Vec<usize>,
}

/// A taint or a drain: its name, its start, and its end if it has one.
type Spell = (String, f64, Option<f64>);

#[derive(Default)]
struct Lane {
    zone: Option<Sym>,
    states: Vec<(f64, State)>,
    spells: Vec<Spell>,
    marks: Vec<Mark>,
}

/// An outcome has only the changes and the end, so the lanes are begun from the cluster at time 0.
pub(super) struct Lanes(BTreeMap<Sym, Lane>);

impl Lanes {
    pub(super) fn starting_from(cluster: &Cluster) -> Lanes {
        let lanes = cluster.nodes().map(|(_, node)| {
            let lane = Lane {
                zone: node.zone(),
                states: vec![(0.0, State::of(node.ready()))],
                spells: node.taints().map(|taint| (taint.to_string(), 0.0, None)).collect(),
                marks: Vec::new(),
            };
            (node.name, lane)
        });
        Lanes(lanes.collect())
    }

    /// The most troubled first.
    pub(super) fn after(mut self, outcome: &Outcome) -> Value {
        let near = seconds(outcome.ended_at) * MARK_WIDTH;
        outcome.timeline.iter().enumerate().for_each(|(index, event)| self.follow(index, event, near));
        for drain in &outcome.drains {
            self.lane(drain.node).spells.push(("drain".into(), seconds(drain.started_at), drain.ended_at.map(seconds)));
        }
        for node in &outcome.nodes {
            let lane = self.lane(node.node);
            lane.zone = node.zone;
            // A node may join with taints, and no event tells of those.
            let joined = lane.states.iter().find(|(_, state)| *state != State::Absent).map_or(0.0, |(at, _)| *at);
            node.taints.iter().for_each(|taint| lane.taint(&taint.to_string(), joined));
        }
        let is_worded = self.0.values().map(|lane| lane.marks.len()).sum::<usize>() <= MARKS_WORDED;
        let mut lanes: Vec<_> = self.0.into_iter().collect();
        lanes.sort_by_cached_key(|(name, lane)| (lane.calm(), name.len()));
        lanes.iter().map(|(name, lane)| lane.show(name, is_worded.then_some(&outcome.timeline))).collect()
    }

    fn lane(&mut self, node: Sym) -> &mut Lane {
        self.0.entry(node).or_insert_with(|| Lane { states: vec![(0.0, State::Absent)], ..Lane::default() })
    }

    fn follow(&mut self, index: usize, entry: &Entry, near: f64) {
        let at = seconds(entry.at);
        match &entry.event {
            Event::Step(taken) => {
                for node in &taken.nodes {
                    self.lane(*node).undergo(taken.on_nodes(), at);
                    self.lane(*node).mark(MarkKind::Step, at, index, near);
                }
            }
            Event::Node(change) => self.lane(change.name).change(&change.what, at),
            Event::Pod(pod, fact) => {
                if let Some((kind, node)) = MarkKind::of(fact).zip(pod.node) {
                    self.lane(node).mark(kind, at, index, near);
                }
            }
            Event::Kubelet(report, _) if report.what == KubeletEvent::Booted => {
                self.lane(report.node).undergo(Some(&NodeStep::Recover), at)
            }
            Event::Engine(..) | Event::Kubelet(..) | Event::Scaled(_) => {}
        }
    }
}

impl State {
    fn of(ready: Status) -> State {
        match ready {
            Status::True => State::Ready,
            Status::False => State::NotReady,
            Status::Unknown => State::Unknown,
        }
    }
}

impl MarkKind {
    fn of(fact: &PodFact) -> Option<MarkKind> {
        match fact {
            PodFact::Leaving(_) => Some(MarkKind::PodLeaves),
            PodFact::Scheduled => Some(MarkKind::PodPlaced),
            PodFact::Ready => Some(MarkKind::PodReady),
            _ => None,
        }
    }
}

impl Lane {
    fn undergo(&mut self, step: Option<&NodeStep>, at: f64) {
        match (step, self.states.last()) {
            (
                Some(NodeStep::Fail { .. } | NodeStep::Terminate | NodeStep::Shutdown | NodeStep::Reboot { .. }),
                Some((_, State::Ready)),
            ) => self.turn(State::Silent, at),
            (Some(NodeStep::Recover), Some((_, State::Silent))) => self.turn(State::Ready, at),
            _ => {}
        }
    }

    fn change(&mut self, what: &NodeEvent, at: f64) {
        match what {
            NodeEvent::Condition(kind, status) if *kind == names::READY => self.turn(State::of(*status), at),
            NodeEvent::Added => self.turn(State::Ready, at),
            NodeEvent::Removed(_) => {
                self.turn(State::Absent, at);
                self.lift(|_| true, at);
            }
            NodeEvent::TaintAdded(taint) => self.taint(&taint.to_string(), at),
            NodeEvent::TaintRemoved(taint) => self.lift(|name| name == taint.to_string(), at),
            _ => {}
        }
    }

    fn turn(&mut self, state: State, at: f64) {
        self.states.pop_if(|(since, _)| *since == at);
        if self.states.last().is_none_or(|(_, last)| *last != state) {
            self.states.push((at, state));
        }
    }

    fn taint(&mut self, taint: &str, at: f64) {
        if !self.spells.iter().any(|(name, _, end)| name == taint && end.is_none()) {
            self.spells.push((taint.to_owned(), at, None));
        }
    }

    fn lift(&mut self, is_lifted: impl Fn(&str) -> bool, at: f64) {
        for (_, _, end) in self.spells.iter_mut().filter(|(name, ..)| is_lifted(name)) {
            end.get_or_insert(at);
        }
    }

    fn mark(&mut self, kind: MarkKind, at: f64, index: usize, near: f64) {
        match self.marks.iter_mut().rev().take_while(|mark| at - mark.at <= near).find(|mark| mark.kind == kind) {
            Some(mark) => mark.events.push(index),
            None => self.marks.push(Mark { at, kind, events: vec![index] }),
        }
    }

    /// 0 if it was struck, 1 if it changed otherwise, 2 if only its pods did, and 3 if nothing happened on it.
    fn calm(&self) -> usize {
        let is_struck = self.marks.iter().any(|mark| mark.kind == MarkKind::Step);
        let has_changed = self.states.len() > 1 || self.spells.iter().any(|(_, from, to)| *from > 0.0 || to.is_some());
        [is_struck, has_changed, !self.marks.is_empty()].iter().take_while(|holds| !**holds).count()
    }

    fn show(&self, name: &str, timeline: Option<&Vec<Entry>>) -> Value {
        let marks = self.marks.iter().map(|mark| {
            let Some(timeline) = timeline else { return json!([mark.at, mark.kind as u8, mark.events.len()]) };
            let said = sentences(mark.events.iter().map(|index| &timeline[*index]));
            json!([mark.at, mark.kind as u8, mark.events.len(), said.join("; ")])
        });
        json!([name, self.zone, self.states, self.spells, marks.collect::<Value>()])
    }
}
