//! Finds the parked cohorts that the coming or going of some pods could help, without asking them all.

use imbl::OrdSet;
use remuda_model::{Cluster, CohortId, CowMap, Operator, Selector, Shape, Sym, stable_hash};

use super::news::News;
use super::plugins::inter_pod_affinity::required_terms;

/// What a cohort is filed under. A label is given by its hash, since a live controller frees the text with its pods.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Watch {
    /// Pods with this label, which one of its rules demands.
    PodsWith(u64),
    /// Pods that shun this label of its own.
    PodsShunning(u64),
    Everything,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Watchers(CowMap<Watch, OrdSet<CohortId>>);

impl Watchers {
    /// Gives what to pass to [`Watchers::remove`].
    pub(super) fn add(&mut self, cluster: &Cluster, id: CohortId, shape: &Shape) -> Vec<Watch> {
        let spec = &shape.spec;
        let spreads = || spec.spread.iter().filter(|constraint| constraint.hard);
        let selectors = spreads().map(|it| &it.selector).chain(required_terms(spec).map(|it| &it.selector)).flatten();
        let demanded: Option<Vec<_>> = selectors.map(demanded_labels).collect();
        let is_plain = shape.claims.is_empty()
            && spreads().all(|constraint| !constraint.honors_taints)
            && cluster.scheduler_of(spec).is_none_or(|profile| profile.default_spread.is_none());
        let watches: Vec<Watch> = match demanded.filter(|_| is_plain) {
            Some(labels) => (labels.into_iter().flatten().map(|label| Watch::PodsWith(stable_hash(&label))))
                .chain(shape.labels.iter().map(|label| Watch::PodsShunning(stable_hash(&label))))
                .collect(),
            None => vec![Watch::Everything],
        };
        watches.iter().for_each(|watch| _ = self.0.entry(*watch).or_default().insert(id));
        watches
    }

    pub(super) fn remove(&mut self, id: CohortId, watches: &[Watch]) {
        for watch in watches {
            let rest = self.0.remove(watch).map(|cohorts| cohorts.without(&id));
            self.0.extend(rest.filter(|rest| !rest.is_empty()).map(|rest| (*watch, rest)));
        }
    }

    /// In order, all that the news could help. `None` if it could help any.
    pub(super) fn of(&self, news: &News) -> Option<Vec<CohortId>> {
        if news.anything || news.domains_changed || !news.opened.is_empty() {
            return None;
        }
        let mut watches = vec![Watch::Everything];
        for moved in &news.moved {
            watches.extend(moved.labels.iter().map(|label| Watch::PodsWith(stable_hash(&label))));
            for selector in moved.spec.anti_affinity.required.iter().filter_map(|term| term.selector.as_ref()) {
                watches.extend(demanded_labels(selector)?.map(|label| Watch::PodsShunning(stable_hash(&label))));
            }
        }
        let mut cohorts: Vec<CohortId> = watches.iter().filter_map(|it| self.0.get(it)).flatten().copied().collect();
        cohorts.sort_unstable();
        cohorts.dedup();
        Some(cohorts)
    }
}

/// Every pod that matches has one of these.
fn demanded_labels(selector: &Selector) -> Option<impl Iterator<Item = (Sym, Sym)>> {
    let demand = selector.0.iter().find(|requirement| requirement.operator == Operator::In)?;
    Some(demand.values.iter().map(|value| (demand.key, *value)))
}
