//! The timeline, folded so that each instant reads as a line or two.

use std::collections::HashMap;

use remuda_analysis::Outcome;
use remuda_analysis::outcome::Entry;
use remuda_engine::Report;
use remuda_engine::capacity::PoolReport;
use remuda_engine::drain::DrainReport;
use remuda_model::{Cause, NodeChange, NodeEvent, PoolState, Span, Taint};
use remuda_sim::record::{Event, PodFact};

use super::clause::{CANDIDATE, Clause};
use super::echoes::Echoes;
use super::headline::troubled;
use super::words::clock;
use super::{Page, Tone};

/// A long timeline keeps this many lines of its beginning and of its end.
const HEAD: usize = 30;
const TAIL: usize = 10;

/// Unless the page is verbose, it leaves out the rounds of a loop that has been found, and trouble from before.
pub(super) fn render(page: &mut Page, outcome: &Outcome) {
    let is_encore = |Entry { at, event }: &Entry| {
        let is_of_pod = matches!(event, Event::Pod(..))
            || matches!(event.report(), Some(Report::Drain(DrainReport::EvictionBlocked { .. })));
        is_of_pod && outcome.loops.iter().any(|found| Some(found.workload) == event.workload() && *at > found.found_at)
    };
    let troubled = troubled(outcome);
    let is_old_news = |Entry { at, event }: &Entry| {
        at.0 == Span::ZERO && matches!(event, Event::Pod(pod, PodFact::Unschedulable(_)) if troubled(pod.workload))
    };
    let timeline: &[&Entry] = &Vec::from_iter(
        outcome.timeline.iter().filter(|entry| page.verbose || !is_encore(entry) && !is_old_news(entry)),
    );
    let mut lines = lines_of(timeline, |_| true);
    let whole = lines.len();
    if !page.verbose && whole > HEAD + TAIL + 1 {
        lines = lines_of(timeline, |event| !is_routine(event));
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
fn lines_of(timeline: &[&Entry], is_shown: fn(&Event) -> bool) -> Vec<(String, String)> {
    let mut lines = Vec::new();
    let instants: Vec<&[&Entry]> = timeline.chunk_by(|a, b| a.at == b.at).collect();
    for series in instants.chunk_by(|a, b| lone_taint(a).is_some() && lone_taint(a) == lone_taint(b)) {
        if let [first, _, _, .., last] = series {
            let said = fold(series.concat(), is_shown).concat();
            lines.push((clock(first[0].at), format!("{said}, one by one until {}", clock(last[0].at))));
            continue;
        }
        for instant in series {
            let mut time = clock(instant[0].at);
            lines.extend(
                fold(instant.iter().copied(), is_shown).into_iter().map(|line| (std::mem::take(&mut time), line)),
            );
        }
    }
    lines
}

/// The taint of an instant that has nothing else, as when a zone's nodes are tainted at a limited rate.
fn lone_taint(instant: &[&Entry]) -> Option<Taint> {
    match instant {
        [Entry { event: Event::Node(NodeChange { what: NodeEvent::TaintAdded(taint), .. }), .. }] => {
            Some(*taint).filter(|taint| taint.key != CANDIDATE)
        }
        _ => None,
    }
}

/// What a long timeline can best do without.
fn is_routine(event: &Event) -> bool {
    match (event, event.report()) {
        (Event::Pod(_, PodFact::Scheduled | PodFact::Ready | PodFact::Deleted), _) => true,
        (Event::Pod(_, PodFact::Leaving(leaving)), _) => matches!(leaving.cause, Cause::Owner | Cause::Deleted),
        (_, Some(Report::Pool(PoolReport::State { state, .. }))) => !matches!(state, PoolState::Error(_)),
        _ => false,
    }
}

pub(crate) fn sentences<'a>(instant: impl IntoIterator<Item = &'a Entry>) -> Vec<String> {
    fold(instant, |_| true)
}

/// Like events become one clause, and the clauses about the same subjects one sentence.
fn fold<'a>(instant: impl IntoIterator<Item = &'a Entry>, is_shown: fn(&Event) -> bool) -> Vec<String> {
    let mut events: Vec<&Event> = instant.into_iter().map(|entry| &entry.event).collect();
    let echoes = Echoes::of(&events);
    events.retain(|event| is_shown(event) && !echoes.repeats(event));
    // A refusal makes sense after the eviction that used up the budget.
    events.sort_by_key(|event| {
        matches!(event.report(), Some(Report::Drain(DrainReport::EvictionBlocked { .. } | DrainReport::Stuck { .. })))
    });
    let (mut clauses, mut places) = (Vec::<Clause>::new(), HashMap::new());
    for clause in events.into_iter().filter_map(|event| Clause::of(event, &echoes)) {
        let at = *places.entry(clause.predicate.clone()).or_insert(clauses.len());
        match clauses.get_mut(at) {
            Some(like) => {
                like.subjects.extend(clause.subjects);
                like.places.extend(clause.places);
            }
            None => clauses.push(clause),
        }
    }
    // Each with its last clause.
    let mut sentences: Vec<(&Clause, String)> = Vec::new();
    for clause in &clauses {
        let goes_on = |last: &Clause| {
            !last.subjects.is_empty() && last.subjects == clause.subjects && last.predicate.why.is_none()
        };
        let Some((last, text)) = sentences.iter_mut().rfind(|(last, _)| goes_on(last)) else {
            sentences.push((clause, clause.sentence()));
            continue;
        };
        match last.predicate.verb == clause.predicate.verb && clause.places.is_empty() {
            true => text.extend([" and", &clause.predicate.rest]),
            false => text.extend([", and ", &clause.words()]),
        }
        *last = clause;
    }
    let lines = |(last, text): (&Clause, String)| {
        [vec![text], last.predicate.details.iter().map(|detail| format!("  {detail}")).collect()].concat()
    };
    sentences.into_iter().flat_map(lines).collect()
}
