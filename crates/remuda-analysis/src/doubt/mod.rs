//! The doubts that an answer carries: those of its input, and the guesses that its own run used.

mod bearing;
mod cut_short;
mod hooks;
mod operators;
mod profiles;
mod run;
mod timings;
mod volumes;
mod webhooks;

use std::collections::{BTreeMap, BTreeSet};

use remuda_engine::admission::budget;
use remuda_model::{Doubt, DoubtKind, Scope, WorkloadKey, count_of, name_a_few};
use remuda_sim::{View, World};
use schemars::JsonSchema;
use serde::Serialize;

pub(crate) use self::bearing::{Bearing, Question};
pub(crate) use self::cut_short::cut_short;
pub(crate) use self::hooks::Hooks;
pub(crate) use self::run::{Grounds, Used, as_doubts};
use self::timings::{Premises, Timing};
use crate::filter::Chosen;

#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
#[serde(into = "Lists")]
#[schemars(with = "Lists")]
pub struct Doubts(pub(crate) Vec<Doubt>);

#[derive(Serialize, JsonSchema)]
struct Lists {
    assumptions: Vec<String>,
    unmodelled: Vec<String>,
}

impl From<Doubts> for Lists {
    fn from(doubts: Doubts) -> Lists {
        Lists { assumptions: doubts.assumptions().collect(), unmodelled: doubts.unmodelled().collect() }
    }
}

impl Doubts {
    /// Those that bear on the chosen workloads. It visits every cohort.
    fn of_input(world: &World, chosen: &Chosen) -> Doubts {
        let (mut doubts, view) = (world.doubts().to_vec(), world.view());
        doubts.extend(budget::assumption(view.cluster).into_iter().chain(requestless(&view)));
        doubts.extend(unmodelled_since_loading(&view, world.doubts()));

        doubts.extend(webhooks::doubts(&view).into_iter().chain(profiles::doubts(&view, chosen)));
        doubts.retain(|doubt| match &doubt.scope {
            Scope::Workloads(keys) => keys.is_empty() || keys.iter().any(|key| chosen.includes(*key)),
            Scope::Unseen(keys) => keys.iter().any(|key| chosen.may_hold(key.namespace)),
            Scope::Cluster => true,
        });
        Doubts(doubts)
    }

    pub fn assumptions(&self) -> impl Iterator<Item = String> {
        self.texts(true)
    }

    pub fn unmodelled(&self) -> impl Iterator<Item = String> {
        self.texts(false)
    }

    fn texts(&self, are_assumed: bool) -> impl Iterator<Item = String> {
        self.0
            .iter()
            .filter(move |doubt| (doubt.kind == DoubtKind::Assumption) == are_assumed)
            .map(|doubt| doubt.text.clone())
    }
}

/// The loader has spoken of all that it read, which leaves what steps applied.
fn unmodelled_since_loading(view: &View, loaded: &[Doubt]) -> Vec<Doubt> {
    let mut known = BTreeSet::new();
    for doubt in loaded {
        if let (DoubtKind::Unmodelled, Scope::Workloads(keys)) = (doubt.kind, &doubt.scope) {
            known.extend(keys.iter().copied());
        }
    }
    let mut users: BTreeMap<&str, BTreeSet<WorkloadKey>> = BTreeMap::new();
    for cohort in view.cluster.cohorts().filter(|cohort| cohort.tally.active > 0) {
        for field in &cohort.shape.spec.unmodelled {
            users.entry(field).or_default().extend(view.top_key(cohort.owner).filter(|key| !known.contains(key)));
        }
    }
    let doubt = |(field, keys): (&str, BTreeSet<WorkloadKey>)| {
        let text = format!("{field} is not modelled, and is set in {}", name_a_few(&keys));
        Doubt::unmodelled("podField", text, Scope::Workloads(keys.into_iter().collect()))
    };
    users.into_iter().filter(|(_, keys)| !keys.is_empty()).map(doubt).collect()
}

/// Names the workloads that request neither CPU nor memory, if any pool is autoscaled.
fn requestless(view: &View) -> Option<Doubt> {
    let cluster = view.cluster;
    cluster.is_autoscaled().then_some(())?;
    let requestless = cluster.cohorts().filter(|cohort| {
        let requests = &cohort.shape.demand.requests;
        cohort.tally.active > 0 && requests.cpu == 0 && requests.memory == 0
    });
    let names: BTreeSet<String> =
        requestless.filter_map(|cohort| Some(view.top_key(cohort.owner)?.to_string())).collect();
    let counted = count_of(names.len(), "workload");
    (!names.is_empty()).then(|| {
        Doubt::assumption(format!(
            "the autoscaler cannot see the load of {counted} with no CPU or memory requests: {}",
            name_a_few(&names)
        ))
    })
}

/// For `unsure` in a result.
pub(crate) fn as_sentences<S: serde::Serializer>(doubts: &[Doubt], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(doubts.iter().map(|doubt| &doubt.text))
}
