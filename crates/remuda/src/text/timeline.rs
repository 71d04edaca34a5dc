//! The timeline, folded so that each instant reads as a line or two.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap};

use remuda_model::{Span, count_of, name_a_few, names};
use remuda_sim::Outcome;
use remuda_sim::outcome::{Event, Happening, PodRef, without_preemption};

use super::echoes::Echoes;
use super::headline::troubled;
use super::words::{agree, bare_name, clock};
use super::{Page, Tone};

/// A long timeline keeps this many lines of its beginning and of its end.
const HEAD: usize = 30;
const TAIL: usize = 10;

/// The autoscaler's taint on a node that it finds unneeded.
const CANDIDATE: &str = "DeletionCandidateOfClusterAutoscaler";

/// The same thing, said of some nodes or pods.
struct Clause<'a> {
    /// For one subject and for many.
    verb: (&'static str, &'static str),
    rest: String,
    subjects: Vec<&'a str>,
    are_pods: bool,
    /// Where each pod went.
    places: Vec<&'a str>,
}

/// Unless the page is verbose, it leaves out the rounds of a loop that has been found, and trouble from before.
pub(super) fn render(page: &mut Page, outcome: &Outcome) {
    let is_encore = |event: &Event| {
        let workload = event.what.pod().and_then(|pod| pod.workload.as_ref());
        outcome.loops.iter().any(|found| Some(&found.workload) == workload && event.at > found.found_at)
    };
    let troubled = troubled(outcome);
    let is_old_news = |event: &Event| match &event.what {
        Happening::PodUnschedulable { pod, .. } => event.at.0 == Span::ZERO && troubled(&pod.pod, &pod.workload),
        _ => false,
    };
    let is_hidden = |event: &Event| !page.verbose && (is_encore(event) || is_old_news(event));
    let timeline: &[Event] = &match outcome.timeline.iter().any(is_hidden) {
        true => outcome.timeline.iter().filter(|event| !is_hidden(event)).cloned().collect(),
        false => Cow::from(&outcome.timeline),
    };
    let mut lines = lines_of(timeline, |_| true);
    let whole = lines.len();
    if !page.verbose && whole > HEAD + TAIL + 1 {
        lines = lines_of(timeline, |happening| !is_routine(happening));
        if lines.len() > HEAD + TAIL {
            let hidden = format!("... {} more lines, which --verbose shows", whole - HEAD - TAIL);
            lines.splice(HEAD..lines.len() - TAIL, [(String::new(), hidden)]);
        } else {
            lines.push((String::new(), "(--verbose also shows each pod as it comes and goes)".into()));
        }
    }
    let width = lines.iter().map(|(time, _)| time.len()).fold(5, usize::max);
    for (time, sentence) in lines {
        page.spans(&[(Tone::Quiet, &format!("{time:>width$}  ")), (Tone::Plain, &sentence)]);
    }
}

/// The first line of each instant has its time.
fn lines_of(timeline: &[Event], is_shown: fn(&Happening) -> bool) -> Vec<(String, String)> {
    let mut lines = Vec::new();
    let instants: Vec<&[Event]> = timeline.chunk_by(|a, b| a.at == b.at).collect();
    for series in instants.chunk_by(|a, b| lone_taint(a).is_some() && lone_taint(a) == lone_taint(b)) {
        if let [first, _, _, .., last] = series {
            let said = sentences(&series.concat()).concat();
            lines.push((clock(first[0].at), format!("{said}, one by one until {}", clock(last[0].at))));
            continue;
        }
        for instant in series {
            let mut time = clock(instant[0].at);
            let parts = fold(instant, is_shown).into_iter().flat_map(|sentence| split(&sentence));
            lines.extend(parts.map(|line| (std::mem::take(&mut time), line)));
        }
    }
    lines
}

/// The taint of an instant that has nothing else, as when a zone's nodes are tainted at a limited rate.
fn lone_taint(instant: &[Event]) -> Option<&str> {
    match instant {
        [Event { what: Happening::TaintAdded { taint, .. }, .. }] if !taint.starts_with(CANDIDATE) => Some(taint),
        _ => None,
    }
}

/// Why each other pool lost, and why a kubelet chose this pod, go on lines of their own.
fn split(sentence: &str) -> Vec<String> {
    if let Some((eviction, why)) = sentence.split_once(". It ").filter(|(start, _)| start.contains(" evicted: ")) {
        return vec![format!("{eviction}."), format!("  It {why}")];
    }
    let parts = match sentence.starts_with("no pool grows") {
        true => sentence.split_once(": "),
        false => sentence.split_once("; ").filter(|_| sentence.starts_with("pool ")),
    };
    let Some((first, pools)) = parts else { return vec![sentence.to_owned()] };
    [first.to_owned()].into_iter().chain(pools.split("; ").map(|pool| format!("  pool {pool}"))).collect()
}

/// What a long timeline can best do without.
fn is_routine(happening: &Happening) -> bool {
    matches!(
        happening,
        Happening::PodScheduled(_)
            | Happening::PodReady(_)
            | Happening::PodTerminating(_)
            | Happening::PodDeleted(_)
            | Happening::PoolState { state: "Resizing" | "Provisioned", .. }
    )
}

pub(crate) fn sentences(instant: &[Event]) -> Vec<String> {
    fold(instant, |_| true)
}

fn fold(instant: &[Event], is_shown: fn(&Happening) -> bool) -> Vec<String> {
    let mut happenings: Vec<&Happening> = instant.iter().map(|event| &event.what).collect();
    let echoes = Echoes::of(&happenings);
    happenings.retain(|happening| is_shown(happening) && !echoes.repeats(happening));
    // A refusal makes sense after the eviction that used up the budget.
    happenings.sort_by_key(|happening| {
        matches!(happening, Happening::EvictionBlocked { .. } | Happening::Notice { reason: "DrainStuck", .. })
    });
    let (mut clauses, mut places) = (Vec::<Clause>::new(), HashMap::new());
    for clause in happenings.into_iter().filter_map(|happening| clause(happening, &echoes)) {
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
        // As many places as pods read as one for each, so they keep the pods' order.
        let distinct: BTreeSet<_> = self.places.iter().collect();
        let places = if distinct.len() == self.places.len() { name_a_few(&self.places) } else { name_a_few(distinct) };
        format!("{verb}{}{places}", self.rest)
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

fn clause<'a>(happening: &'a Happening, echoes: &Echoes) -> Option<Clause<'a>> {
    let said = |verb, rest: String, subjects, are_pods| Clause { verb, rest, subjects, are_pods, places: Vec::new() };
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
        Happening::TaintAdded { node, taint } if taint.starts_with(CANDIDATE) => {
            of_node(node, ("becomes a candidate", "become candidates"), " for scale-down".into())
        }
        Happening::TaintRemoved { node, taint } if taint.starts_with(CANDIDATE) => {
            of_node(node, ("is no longer a candidate", "are no longer candidates"), " for scale-down".into())
        }
        Happening::TaintAdded { node, taint } => of_node(node, ("is tainted", "are tainted"), short(taint)),
        Happening::TaintRemoved { node, taint } => of_node(node, ("loses the taint", "lose the taint"), short(taint)),
        Happening::NodeAdded { node, pool } => {
            of_node(node, ("joins", "join"), pool.map_or(" the cluster".into(), |pool| format!(" pool {pool}")))
        }
        Happening::NodeRemoved { node, .. } => of_node(node, ("is removed", "are removed"), String::new()),
        Happening::PodCreated(_) => None,
        Happening::PodScheduled(pod) => {
            let again = echoes.is_leaving(&pod.pod);
            let verb = if again { ("is made again", "are made again") } else { ("is placed", "are placed") };
            let placed = of_pod(pod, verb, " on ".into())?;
            Some(Clause { places: pod.node.into_iter().collect(), ..placed })
        }
        Happening::PodReady(pod) => of_pod(pod, ("is Ready", "are Ready"), String::new()),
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
        Happening::EvictionBlocked { pod, budget, .. } => {
            of_pod(pod, ("is held back", "are held back"), format!(" by budget {budget}"))
        }
        Happening::Notice { reason: "DrainFinished", node: Some(node), message, .. } => {
            let took = message.rfind(" after ").map_or("", |at| &message[at..]);
            of_node(node, ("is drained", "are drained"), took.into())
        }
        Happening::Notice { reason: "OOMKilled", pod: Some(pod), message, .. } => {
            Some(said(("is OOM-killed", "are OOM-killed"), format!(": {message}"), vec![bare_name(pod)], true))
        }
        Happening::Notice { node: Some(node), message, .. } if message.starts_with("its kubelet ") => {
            whole(&message.replacen("its kubelet", &format!("the kubelet of {node}"), 1))
        }
        Happening::Step { message, .. }
        | Happening::ScaleUp { message, .. }
        | Happening::NoScaleUp { message, .. }
        | Happening::ScaleDown { message, .. }
        | Happening::PoolState { message, .. }
        | Happening::Notice { message, .. } => whole(message),
    }
}
