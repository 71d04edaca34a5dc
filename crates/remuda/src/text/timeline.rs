//! The timeline, folded so that each instant reads as a line or two.

use std::collections::{BTreeSet, HashMap};

use remuda_model::{count_of, name_a_few, names};
use remuda_sim::outcome::{Event, Happening, PodRef, without_preemption};

use super::words::{agree, bare_name, clock};
use super::{Page, Tone};

/// A long timeline keeps this many lines of its beginning and of its end.
const HEAD: usize = 28;
const TAIL: usize = 10;

/// The same thing, said of some nodes or pods.
struct Clause<'a> {
    /// For one subject and for many.
    verb: (&'static str, &'static str),
    rest: String,
    subjects: Vec<&'a str>,
    are_pods: bool,
    /// Where the pods went.
    places: BTreeSet<&'a str>,
}

pub(super) fn render(page: &mut Page, timeline: &[Event]) {
    let mut lines = Vec::new();
    for instant in timeline.chunk_by(|a, b| a.at == b.at) {
        let mut time = clock(instant[0].at);
        lines.extend(sentences(instant).into_iter().map(|sentence| (std::mem::take(&mut time), sentence)));
    }
    if !page.verbose && lines.len() > HEAD + TAIL + 1 {
        let hidden = format!("... {} more lines, which --verbose shows", lines.len() - HEAD - TAIL);
        lines.splice(HEAD..lines.len() - TAIL, [(String::new(), hidden)]);
    }
    let width = lines.iter().map(|(time, _)| time.len()).fold(5, usize::max);
    for (time, sentence) in lines {
        page.spans(&[(Tone::Quiet, &format!("{time:>width$}  ")), (Tone::Plain, &sentence)]);
    }
}

fn sentences(instant: &[Event]) -> Vec<String> {
    let (mut clauses, mut places) = (Vec::<Clause>::new(), HashMap::new());
    // That a pod which is told to stop is then no longer Ready, and gone, goes without saying.
    let leaving: BTreeSet<&str> = instant.iter().filter_map(|event| departure(&event.what)).collect();
    for clause in instant.iter().filter_map(|event| clause(&event.what, &leaving)) {
        let at = *places.entry((clause.verb, clause.rest.clone())).or_insert(clauses.len());
        match clauses.get_mut(at) {
            Some(like) => {
                like.subjects.extend(clause.subjects);
                like.places.extend(clause.places);
            }
            None => clauses.push(clause),
        }
    }
    let mut sentences: Vec<(&[&str], String)> = Vec::new();
    for clause in &clauses {
        let is_plain = |text: &str| !text.contains(": ");
        match sentences
            .iter_mut()
            .rfind(|(subjects, text)| !subjects.is_empty() && *subjects == clause.subjects && is_plain(text))
        {
            Some((_, text)) => text.push_str(&clause.continuation(text)),
            None => sentences.push((&clause.subjects, clause.sentence())),
        }
    }
    sentences.into_iter().map(|(_, text)| text).collect()
}

impl Clause<'_> {
    fn predicate(&self) -> String {
        let verb = agree(self.subjects.len(), self.verb.0, self.verb.1);
        format!("{verb}{}{}", self.rest, name_a_few(&self.places))
    }

    fn sentence(&self) -> String {
        match self.subjects.len() {
            0 => self.rest.clone(),
            many @ 4.. => {
                format!("{} {}", count_of(many, if self.are_pods { "pod" } else { "node" }), self.predicate())
            }
            _ => format!("{} {}", name_a_few(&self.subjects), self.predicate()),
        }
    }

    /// As more of a sentence about the same subjects.
    fn continuation(&self, so_far: &str) -> String {
        let verb = agree(self.subjects.len(), self.verb.0, self.verb.1);
        match so_far.rsplit(", and ").next().is_some_and(|last| last.contains(verb)) && self.places.is_empty() {
            true => format!(" and{}", self.rest),
            false => format!(", and {}", self.predicate()),
        }
    }
}

fn departure(happening: &Happening) -> Option<&str> {
    match happening {
        Happening::PodEvicted { pod, .. } | Happening::PodTerminating(pod) | Happening::PodRejected { pod, .. } => {
            Some(&pod.pod)
        }
        Happening::PodDeleted(pod) | Happening::PodFailed(pod) | Happening::PodSucceeded(pod) => Some(&pod.pod),
        _ => None,
    }
}

fn clause<'a>(happening: &'a Happening, leaving: &BTreeSet<&str>) -> Option<Clause<'a>> {
    let said =
        |verb, rest: String, subjects, are_pods| Clause { verb, rest, subjects, are_pods, places: BTreeSet::new() };
    let of_node = |node: &'a str, verb, rest: String| Some(said(verb, rest, vec![node], false));
    let of_pod = |pod: &'a PodRef, verb, rest: String| Some(said(verb, rest, vec![bare_name(&pod.pod)], true));
    let whole = |sentence: &str| Some(said(("", ""), sentence.to_owned(), Vec::new(), false));
    let short = |taint: &str| format!(" {}", taint.trim_start_matches("node.kubernetes.io/"));
    match happening {
        Happening::NodeCondition { node, kind: names::READY, status } => match *status {
            "True" => of_node(node, ("is Ready", "are Ready"), String::new()),
            "False" => of_node(node, ("reports Ready=False", "report Ready=False"), String::new()),
            _ => of_node(node, ("turns Unknown", "turn Unknown"), String::new()),
        },
        Happening::NodeCondition { status: "True", node, kind } => {
            of_node(node, ("reports", "report"), format!(" {kind}"))
        }
        // The pressures turn Unknown with Ready, and False again with it. Their taints tell when one really clears.
        Happening::NodeCondition {
            kind: names::MEMORY_PRESSURE | names::DISK_PRESSURE | names::PID_PRESSURE, ..
        } => None,
        Happening::NodeCondition { node, kind, status } => {
            of_node(node, ("reports", "report"), format!(" {kind}={status}"))
        }
        Happening::TaintAdded { node, taint } => of_node(node, ("is tainted", "are tainted"), short(taint)),
        Happening::TaintRemoved { node, taint } => of_node(node, ("loses the taint", "lose the taint"), short(taint)),
        Happening::NodeAdded { node, pool } => {
            of_node(node, ("joins", "join"), pool.map_or(" the cluster".into(), |pool| format!(" pool {pool}")))
        }
        Happening::NodeRemoved { node, .. } => of_node(node, ("is removed", "are removed"), String::new()),
        Happening::PodCreated(_) => None,
        Happening::PodScheduled(pod) => {
            let placed = of_pod(pod, ("is placed", "are placed"), " on ".into())?;
            Some(Clause { places: pod.node.into_iter().collect(), ..placed })
        }
        Happening::PodReady(pod) => of_pod(pod, ("is Ready", "are Ready"), String::new()),
        Happening::PodNotReady(pod) if leaving.contains(&*pod.pod) => None,
        Happening::PodNotReady(pod) => of_pod(pod, ("is no longer Ready", "are no longer Ready"), String::new()),
        Happening::PodTerminating(pod) => of_pod(pod, ("is told to stop", "are told to stop"), String::new()),
        Happening::PodDeleted(pod) => of_pod(pod, ("is gone", "are gone"), String::new()),
        Happening::PodSucceeded(pod) => of_pod(pod, ("succeeds", "succeed"), String::new()),
        Happening::PodFailed(pod) => of_pod(pod, ("ends as Failed", "end as Failed"), String::new()),
        Happening::PodUnschedulable { pod, message } => {
            of_pod(pod, ("fits nowhere", "fit nowhere"), format!(": {}", without_preemption(message)))
        }
        Happening::PodEvicted { pod, message, .. } => {
            of_pod(pod, ("is evicted", "are evicted"), format!(": {message}"))
        }
        Happening::PodRejected { pod, message } => of_pod(pod, ("is refused", "are refused"), format!(": {message}")),
        Happening::EvictionBlocked { pod, message, .. } => {
            of_pod(pod, ("may not go", "may not go"), format!(": {message}"))
        }
        Happening::Step { message, .. }
        | Happening::ScaleUp { message, .. }
        | Happening::NoScaleUp { message, .. }
        | Happening::ScaleDown { message, .. }
        | Happening::PoolState { message, .. }
        | Happening::Notice { message, .. } => whole(message),
    }
}
