//! Plays random scenarios on random clusters, and holds every turn of the engine to rules that are written out again
//! here. `REMUDA_SEEDS=N` or `FROM..TO` runs other seeds, and `REMUDA_SEED=N` one.
//! `REMUDA_FAULT=NAME` runs one file of `faults/`, and prints its timeline.

mod audit;
mod budgets;
mod case;
mod cluster;
mod dice;
mod ending;
#[path = "../fault_injector/mod.rs"]
mod fault_injector;
mod karpenter;
mod placement;
mod pools;
mod protected;
mod scenario;
mod workloads;

use std::collections::BTreeSet;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use rayon::prelude::*;
use remuda_analysis::outcome::{Entry, Seconds};
use remuda_analysis::{Filter, Outcome};
use remuda_model::Span;
use remuda_sim::World;
use remuda_sim::record::{Event, PodFact};

use self::audit::Auditor;
use self::case::Case;

const SEEDS_IN_CI: u64 = 1000;
/// A test that never met one of these would prove less than it seems to.
const MUST_OCCUR: [(&str, &[&str]); 5] = [
    ("notice", &["DrainLeaves", "DrainLoses", "RemovalWaits", "RemovalCancelled", "ScaleDownFailed"]),
    ("eviction", &["taint", "api", "pressure", "preemption", "scale-down", "gc"]),
    ("ending", &["Settled", "Loop", "BlockedDrain"]),
    (
        "fault",
        &["LateWatch", "LateInstanceList", "DroppedRequest", "LostReply", "Conflict", "RefusedEviction", "Restart"],
    ),
    ("step", &scenario::STEPS),
];

/// `Err` says which rule was broken, and how.
type Verdict<T = ()> = Result<T, String>;

macro_rules! demand {
    ($holds:expr, $($complaint:tt)+) => {{
        let holds: bool = $holds;
        if !holds {
            return Err(format!($($complaint)+));
        }
    }};
}
use demand;

#[test]
fn every_rule_holds_on_random_clusters() {
    let seeds = seeds();
    let is_long = seeds.end - seeds.start >= SEEDS_IN_CI;
    let verdicts: Vec<_> = seeds.into_par_iter().map(|seed| (seed, judge(&Case::of(seed)))).collect();
    let failures: Vec<_> =
        verdicts.iter().filter_map(|(seed, verdict)| Some((*seed, verdict.as_ref().err()?))).collect();
    if let Some((first, why)) = failures.first() {
        let smallest = Case::of(*first).shrunk(|case| judge(case).is_err_and(|other| gist(&other) == gist(why)));
        let list: Vec<_> = failures.iter().map(|(seed, why)| format!("REMUDA_SEED={seed}: {why}")).collect();
        panic!("seed {first}, shrunk for faults/:\n{smallest}\n{} seeds failed:\n{}", list.len(), list.join("\n"));
    }
    if is_long {
        let met: BTreeSet<_> = verdicts.into_iter().flat_map(|(_, verdict)| verdict.unwrap()).collect();
        for (group, kinds) in MUST_OCCUR {
            kinds.iter().for_each(|kind| assert!(met.contains(&(group, kind.to_string())), "no {group} was {kind}"));
        }
    }
}

#[test]
fn every_fault_that_was_found_stays_mended() {
    let files = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/property/faults")).unwrap();
    let only = std::env::var("REMUDA_FAULT").unwrap_or_default();
    for path in files.map(|file| file.unwrap().path()).filter(|path| path.to_string_lossy().contains(&only)) {
        let case: Case = serde_json::from_str(&std::fs::read_to_string(&path).unwrap()).unwrap();
        assert_eq!(judge(&case).err(), None, "{}: {}", path.display(), case.why);
    }
}

/// A complaint without its names and figures.
fn gist(complaint: &str) -> Vec<&str> {
    complaint.split(' ').filter(|word| word.chars().all(char::is_alphabetic)).collect()
}

fn seeds() -> Range<u64> {
    let number = |text: &str| text.parse::<u64>().unwrap_or_else(|_| panic!("{text:?} is no seed or count of seeds"));
    match (std::env::var("REMUDA_SEED"), std::env::var("REMUDA_SEEDS")) {
        (Ok(seed), _) => number(&seed)..number(&seed).saturating_add(1),
        (_, Ok(seeds)) => {
            seeds.split_once("..").map_or_else(|| 0..number(&seeds), |(from, to)| number(from)..number(to))
        }
        _ => 0..SEEDS_IN_CI,
    }
}

/// Returns the kinds of thing that occurred.
fn judge(case: &Case) -> Verdict<BTreeSet<(&'static str, String)>> {
    let (mut world, outcome) = play(case, Some(Arc::default()))?;
    ending::check(&world, &outcome, !case.unreadable.is_empty())?;
    if case.seed.is_multiple_of(5) {
        let bytes = |outcome: &Outcome| serde_json::to_vec(outcome).unwrap();
        demand!(bytes(&outcome) == bytes(&play(case, None)?.1), "a second run gave other bytes");
    }
    let met = occurrences(&world, &outcome);
    if !case.unreadable.is_empty() {
        let outcome = caught(|| {
            world.edit(|cluster, _| {
                case.unreadable.iter().for_each(|it| cluster.set_unreadable(it.as_str().into(), None))
            });
            remuda_analysis::play(&mut world, &Default::default(), &Filter::default()).unwrap()
        });
        show(&world);
        ending::check(&world, &outcome?, false)?;
    }
    Ok(met)
}

fn play(case: &Case, auditor: Option<Arc<Auditor>>) -> Verdict<(World, Outcome)> {
    let (mut world, scenario) = caught(|| case.set_up())?;
    let is_first = auditor.is_some();
    let outcome = caught(|| {
        if let Some(auditor) = auditor {
            auditor.begin(&world, case, case.fault_seconds.map(|seconds| world.now() + Span::seconds(seconds)));
            world.set_witness(auditor);
        }
        remuda_analysis::play(&mut world, &scenario, &Filter::default()).unwrap()
    });
    if is_first {
        show(&world);
    }
    Ok((world, outcome?))
}

fn show(world: &World) {
    if std::env::var_os("REMUDA_FAULT").is_some() {
        for (at, event) in &world.record().timeline.entries {
            let entry = Entry { at: Seconds(*at - world.origin()), event: event.clone() };
            println!("{}", serde_json::to_string(&entry).unwrap());
        }
    }
}

fn caught<T>(work: impl FnOnce() -> T) -> Verdict<T> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|why| why.downcast().map_or_else(|_| "it panicked".into(), |why| *why))
}

fn occurrences(world: &World, outcome: &Outcome) -> BTreeSet<(&'static str, String)> {
    let events = outcome.timeline.iter().filter_map(|entry| match &entry.event {
        Event::Pod(_, PodFact::Leaving(leaving)) => Some(("eviction", leaving.cause.evictor()?.to_owned())),
        Event::Step(taken) => Some(("step", taken.step.name().to_owned())),
        Event::Engine(report, _) => Some(("notice", report.reason().to_owned())),
        Event::Kubelet(report, _) => Some(("notice", report.reason().to_owned())),
        _ => None,
    });
    let faults = fault_injector::injected_faults(world).into_iter().map(|fault| ("fault", format!("{fault:?}")));
    events.chain(faults).chain([("ending", format!("{:?}", outcome.ended_by))]).collect()
}
