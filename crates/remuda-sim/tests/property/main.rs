//! Plays random scenarios on random clusters, and holds every turn of the engine to rules that are written out again
//! here. `REMUDA_SEEDS=N` or `FROM..TO` runs other seeds, and `REMUDA_SEED=N` one.

mod audit;
mod budgets;
mod cluster;
mod dice;
mod ending;
mod placement;
mod pools;
mod scenario;
mod workloads;

use std::collections::BTreeSet;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use rayon::prelude::*;
use remuda_engine::Settings;
use remuda_sim::outcome::Happening;
use remuda_sim::{Filter, Outcome, Scenario, World};

use self::audit::Auditor;
use self::scenario::Case;

const SEEDS_IN_CI: u64 = 1000;
/// Later seeds that once found a fault, which every run of that many or more also plays.
const TELLING_SEEDS: [u64; 4] = [3430, 3474, 4760, 4779];

/// A test that never met one of these would prove less than it seems to.
const MUST_OCCUR: [(&str, &[&str]); 4] = [
    ("eviction", &["taint", "api", "pressure", "preemption", "scale-down", "gc"]),
    ("ending", &["Settled", "Loop", "BlockedDrain"]),
    (
        "mishap",
        &["LateWatch", "LateInstanceList", "DroppedRequest", "LostReply", "Conflict", "RefusedEviction", "Restart"],
    ),
    ("step", &scenario::STEPS),
];

/// `Err` says which rule was broken, and how.
type Verdict<T = ()> = Result<T, String>;

macro_rules! demand {
    ($holds:expr, $($complaint:tt)+) => {
        let holds: bool = $holds;
        if !holds {
            return Err(format!($($complaint)+));
        }
    };
}
use demand;

#[test]
fn every_rule_holds_on_random_clusters() {
    let seeds = seeds();
    let is_long = seeds.end - seeds.start >= SEEDS_IN_CI;
    let all: BTreeSet<u64> = seeds.chain(TELLING_SEEDS.into_iter().filter(|_| is_long)).collect();
    let verdicts: Vec<_> = all.into_par_iter().map(|seed| (seed, try_seed(seed))).collect();
    let failures: Vec<_> =
        verdicts.iter().filter_map(|(seed, verdict)| Some((*seed, verdict.as_ref().err()?))).collect();
    if let Some((first, _)) = failures.first() {
        let list: Vec<_> = failures.iter().map(|(seed, why)| format!("REMUDA_SEED={seed}: {why}")).collect();
        panic!("seed {first}:\n{}\n{} seeds failed:\n{}", Case::of(*first), list.len(), list.join("\n"));
    }
    if is_long {
        let met: BTreeSet<_> = verdicts.into_iter().flat_map(|(_, verdict)| verdict.unwrap()).collect();
        for (group, kinds) in MUST_OCCUR {
            kinds.iter().for_each(|kind| assert!(met.contains(&(group, kind.to_string())), "no {group} was {kind}"));
        }
    }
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
fn try_seed(seed: u64) -> Verdict<BTreeSet<(&'static str, String)>> {
    let case = Case::of(seed);
    let (world, outcome) = play(&case, Some(Arc::default()))?;
    ending::check(&world, &outcome)?;
    if seed.is_multiple_of(5) {
        let bytes = |outcome: &Outcome| serde_json::to_vec(outcome).unwrap();
        demand!(bytes(&outcome) == bytes(&play(&case, None)?.1), "a second run gave other bytes");
    }
    Ok(occurrences(&world, &outcome))
}

fn play(case: &Case, auditor: Option<Arc<Auditor>>) -> Verdict<(World, Outcome)> {
    let (mut world, scenario) = caught(|| set_up(case))?;
    let unkind_until = case.unkind_for.map(|time| world.now() + time);
    unkind_until.into_iter().for_each(|until| world.be_unkind(case.seed, until));
    let is_shown = auditor.is_some() && std::env::var_os("REMUDA_SEED").is_some();
    if is_shown {
        println!("{case}");
    }
    let outcome = caught(|| {
        if let Some(auditor) = auditor {
            auditor.begin(&world, unkind_until);
            world.set_witness(auditor);
        }
        world.rehearse(&scenario, &Filter::default()).unwrap()
    });
    if is_shown {
        world.take_timeline().iter().for_each(|event| println!("{}", serde_json::to_string(event).unwrap()));
    }
    Ok((world, outcome?))
}

fn caught<T>(work: impl FnOnce() -> T) -> Verdict<T> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|why| why.downcast().map_or_else(|_| "it panicked".into(), |why| *why))
}

fn set_up(case: &Case) -> (World, Scenario) {
    let folder = tempfile::tempdir().unwrap();
    case.files.iter().for_each(|(name, text)| std::fs::write(folder.path().join(name), text).unwrap());
    let documents = remuda_document::parse("scenario.yaml", &case.spec.to_string()).unwrap();
    let scenario = Scenario::read_spec(documents[0].root(), folder.path()).unwrap();
    let mut settings = Settings::default();
    assert_eq!(scenario.apply_settings(&mut settings), []);
    let loaded = remuda_load::load_text("cluster.yaml", &case.cluster, &scenario.request()).unwrap();
    (World::new(loaded, settings, case.seed), scenario)
}

fn occurrences(world: &World, outcome: &Outcome) -> BTreeSet<(&'static str, String)> {
    let events = outcome.timeline.iter().filter_map(|event| match event.what {
        Happening::PodEvicted { by, .. } => Some(("eviction", by.to_owned())),
        Happening::Step { step, .. } => Some(("step", step.to_owned())),
        _ => None,
    });
    let mishaps = world.mishaps().iter().map(|mishap| ("mishap", format!("{mishap:?}")));
    events.chain(mishaps).chain([("ending", format!("{:?}", outcome.ended_by))]).collect()
}
