//! Which pods must get the same answer, so that one is explained for all.

use std::hash::Hash;

use remuda_model::{Cluster, Pod, PodId, Requirement, Selector, Shape, Sym};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Scene;

/// Annotations that count a Job's indexes and failures, which no scheduler or autoscaler reads.
const OF_JOBS: &str = "batch.kubernetes.io/";

impl Scene {
    /// In the order of their first pods.
    pub fn alike(&self, pods: &[PodId]) -> Vec<Vec<PodId>> {
        let (mut groups, mut places) = (Vec::<Vec<PodId>>::new(), FxHashMap::default());
        let selected = Selected::of(&self.cluster);
        for (id, pod) in pods.iter().filter_map(|id| Some((*id, self.cluster.pod(*id)?))) {
            let with_a_past = self.context.fate(&pod.key()).map(|_| id);
            let at = *places.entry((likeness(&self.cluster, &selected, pod), with_a_past)).or_insert(groups.len());
            match groups.get_mut(at) {
                Some(group) => group.push(id),
                None => groups.push(vec![id]),
            }
        }
        groups
    }
}

/// Labels count only as far as a rule can see them, so the pods of an Indexed Job are alike.
fn likeness<'a>(cluster: &'a Cluster, selected: &Selected, pod: &'a Pod) -> impl Eq + Hash + use<'a> {
    let Shape { namespace, labels, annotations, spec, claims, .. } = &*pod.shape;
    let seen: Vec<_> = labels.iter().filter_map(|label| selected.view_of(label)).collect();
    let annotations: Vec<_> = annotations.iter().filter(|(key, _)| !key.starts_with(OF_JOBS)).collect();
    // The default spread constraints select by these two.
    let services: Vec<_> = cluster.services_over(*namespace, labels).map(|service| &service.selector).collect();
    let owner = cluster.workload(pod.owner).map(|owner| owner.key).filter(|key| !key.is_lone_pod());
    let state = (pod.node, pod.pinned_to, pod.nominated, pod.gated);
    (*namespace, owner, spec, claims, state, seen, annotations, services)
}

/// What the affinity terms and spread constraints of all pods can tell of a label.
#[derive(Default)]
struct Selected {
    pairs: FxHashSet<(Sym, Sym)>,
    presence_of: FxHashSet<Sym>,
    any_value_of: FxHashSet<Sym>,
}

impl Selected {
    fn of(cluster: &Cluster) -> Selected {
        let mut selected = Selected::default();
        // A new node would get the pods of DaemonSets that may have none yet.
        let daemons = cluster.daemon_sets().map(|(_, daemon_set)| &daemon_set.template.spec);
        for spec in cluster.cohorts().map(|cohort| &cohort.shape.spec).chain(daemons) {
            for term in spec.pod_terms() {
                selected.add(term.selector.as_ref(), &term.match_label_keys);
                selected.any_value_of.extend(&term.mismatch_label_keys);
            }
            spec.spread.iter().for_each(|spread| selected.add(spread.selector.as_ref(), &spread.match_label_keys));
        }
        selected
    }

    fn add(&mut self, selector: Option<&Selector>, label_keys: &[Sym]) {
        self.any_value_of.extend(label_keys);
        for Requirement { key, values, .. } in selector.into_iter().flat_map(|selector| &selector.0) {
            self.pairs.extend(values.iter().map(|value| (*key, *value)));
            self.presence_of.extend(values.is_empty().then_some(*key));
        }
    }

    fn view_of(&self, label @ (key, value): (Sym, Sym)) -> Option<(Sym, Option<Sym>)> {
        let value = (self.pairs.contains(&label) || self.any_value_of.contains(&key)).then_some(value);
        (value.is_some() || self.presence_of.contains(&key)).then_some((key, value))
    }
}
