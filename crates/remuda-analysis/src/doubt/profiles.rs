//! What profiles took for granted, and those that miss their mark.

use std::collections::{BTreeMap, BTreeSet};

use remuda_model::{Doubt, Rules, Scope, Sym, WorkloadKey, name_a_few};
use remuda_sim::View;

use crate::filter::Chosen;

pub(super) fn doubts(view: &View, chosen: &Chosen) -> Vec<Doubt> {
    let cluster = view.cluster;
    let (mut built_in, mut missing) = (BTreeMap::<Sym, BTreeSet<WorkloadKey>>::new(), BTreeSet::new());
    for (_, workload) in cluster
        .workloads()
        .filter(|(_, it)| it.profile.is_some() && it.rules != Rules::Static && chosen.includes(it.key))
    {
        if let Some(name) = workload.profile().built_in {
            built_in.entry(name).or_default().insert(workload.key);
        }
        let needs = workload.profile().needs.iter().flatten().map(|name| name.key(workload.key.namespace));
        missing.extend(needs.filter(|need| cluster.workload_called(*need).is_none()).map(|need| (need, workload.key)));
    }
    let mut doubts = Vec::new();
    if !built_in.is_empty() {
        let each: Vec<String> =
            built_in.iter().map(|(name, keys)| format!("{name} for {}", name_a_few(keys))).collect();
        doubts.push(Doubt::assumption(format!("built-in profiles were used: {}", each.join("; "))));
    }
    for (need, dependent) in missing {
        let text = format!("{dependent} needs {need}, which is not in the input");
        doubts.push(Doubt::unmodelled("needs", text, Scope::Unseen(vec![dependent])));
    }
    let tops = || cluster.workloads().filter(|(id, _)| cluster.top_owner(*id) == *id);
    let idle = view.settings.profiles.rules.iter().filter(|rule| !tops().any(|(_, top)| rule.applies_to(cluster, top)));
    doubts.extend(idle.map(|rule| Doubt::assumption(format!("the profile for {} matches no workload", rule.written))));
    doubts
}
