//! Exported objects with odd values. Each exists all the same, so it is named and doubted, and the rest is judged.

use std::collections::BTreeSet;

use remuda_document::Diagnostic;
use remuda_model::read::Object;
use remuda_model::{Cluster, Note, NoteKind, PodKey, Reach, Rules, Sym, WorkloadId, WorkloadKey, count_of, name_a_few};

use crate::notes::top_keys;

/// Past these, one note speaks for all the rest.
const MOST_NOTES: usize = 20;
/// Kubernetes supports no more pods in a cluster, so a workload that lacks more will never get them.
const MOST_PODS_LACKING: u64 = 150_000;

pub(crate) struct Doubt {
    /// As `shop/Pod/web`.
    object: String,
    pub(crate) fault: Diagnostic,
    kind: NoteKind,
    scope: Scope,
}

#[derive(Clone, Copy)]
enum Scope {
    Reach(Reach),
    Pool(Sym),
    Cluster,
}

impl Doubt {
    /// `None` for an object without a name, which no API server has stored.
    pub(crate) fn of(
        found: remuda_document::Object,
        read: &Object,
        fault: &Diagnostic,
        kind: NoteKind,
    ) -> Option<Doubt> {
        let [namespace, name] = ["namespace", "name"].map(|field| found.value.get("metadata").get(field).text());
        let object_kind = found.kind.or(read.identity().map(|(kind, _)| kind));
        let parts = [namespace, object_kind, Some(name.filter(|name| !name.is_empty())?)];
        let scope = match read {
            Object::Pools(pools) => Scope::Pool(pools.first()?.name),
            _ => read.reach().map_or(Scope::Cluster, Scope::Reach),
        };
        let object = parts.into_iter().flatten().collect::<Vec<_>>().join("/");
        Some(Doubt { object, fault: fault.clone(), kind, scope })
    }

    pub(crate) fn of_pool(name: Sym, fault: Diagnostic) -> Doubt {
        Doubt { object: format!("AWSNodePool/{name}"), fault, kind: NoteKind::Unmodelled, scope: Scope::Pool(name) }
    }

    /// The topmost workloads whose results rest on it.
    fn about(&self, cluster: &Cluster) -> Option<Vec<WorkloadKey>> {
        let owners_on = |node| cluster.tenants(node).map(|(_, pod)| pod.owner);
        let ids: Vec<WorkloadId> = match self.scope {
            Scope::Cluster => return None,
            Scope::Pool(name) => {
                cluster.nodes().filter(|(_, node)| node.pool == Some(name)).flat_map(|(id, _)| owners_on(id)).collect()
            }
            Scope::Reach(Reach::Node(name)) => cluster.node_id(name).into_iter().flat_map(owners_on).collect(),
            Scope::Reach(Reach::Owner(key)) => Vec::from_iter(cluster.workload_id(&key)),
            Scope::Reach(Reach::Pod(key)) => {
                let id = cluster.pod_id(&PodKey { namespace: key.namespace, name: key.name.as_str().into() });
                Vec::from_iter(id.and_then(|id| cluster.pod(id)).map(|pod| pod.owner))
            }
            Scope::Reach(Reach::Namespace(name)) => {
                cluster.workloads().filter(|(_, it)| it.key.namespace == name).map(|(id, _)| id).collect()
            }
            Scope::Reach(reach @ (Reach::Claim(_) | Reach::Volume(_))) => {
                cluster.pods().filter(|(_, pod)| cluster.reaches_pod(reach, pod)).map(|(_, pod)| pod.owner).collect()
            }
        };
        Some(Vec::from_iter(top_keys(cluster, ids)))
    }
}

/// Call it once every pod is in the cluster.
pub(crate) fn notes(cluster: &Cluster, doubts: &[Doubt]) -> Vec<Note> {
    let (first, rest) = doubts.split_at(doubts.len().min(MOST_NOTES));
    let alone = |doubt: &Doubt| Note {
        kind: doubt.kind,
        text: format!("{} has an odd value: {}", doubt.object, doubt.fault.message()),
        about: doubt.about(cluster),
    };
    let mut notes: Vec<Note> = first.iter().map(alone).collect();
    for kind in [NoteKind::Unmodelled, NoteKind::UnclearGoal] {
        let like: Vec<&Doubt> = rest.iter().filter(|doubt| doubt.kind == kind).collect();
        if !like.is_empty() {
            let names = name_a_few(like.iter().map(|doubt| &doubt.object));
            let about = like.iter().try_fold(BTreeSet::new(), |mut all, doubt| {
                all.extend(doubt.about(cluster)?);
                Some(all)
            });
            let text = format!("odd values are also in {}: {names}", count_of(like.len(), "other object"));
            notes.push(Note { kind, text, about: about.map(Vec::from_iter) });
        }
    }
    notes
}

/// Holds the `exported` workloads that ask for more pods than can be played to those that they have.
pub(crate) fn cut_outsized(cluster: &mut Cluster, exported: impl Iterator<Item = WorkloadKey>) -> Vec<Doubt> {
    let measure = |key: WorkloadKey| {
        let id = cluster.workload_id(&key)?;
        let workload = cluster.workload(id)?;
        let has: u32 = cluster.family(id).into_iter().map(|member| cluster.tally(member).active).sum();
        let lacks = u64::from(workload.replicas).checked_sub(has.into())?;
        // Many workloads that each lack fewer may pass the limit together.
        (lacks > MOST_PODS_LACKING / 10).then(|| (lacks, id, workload.clone(), has))
    };
    let mut large: Vec<_> = exported.filter_map(measure).collect();
    large.sort_by_key(|(lacks, _, workload, _)| (std::cmp::Reverse(*lacks), workload.key));
    let mut doubts = Vec::new();
    for (lacks, id, workload, has) in large {
        if lacks <= MOST_PODS_LACKING && cluster.check_pod_limit().is_ok() {
            break;
        }
        // A Job runs no more pods than it has completions, and none once it has ended.
        let wanted = workload.wanted_pods(0);
        let is_exact = wanted <= u64::from(has) + MOST_PODS_LACKING / 10;
        let (kind, played) =
            if is_exact { (NoteKind::UnclearGoal, wanted.max(1) as u32) } else { (NoteKind::Unmodelled, has) };
        cluster.update_workload(id, |workload| workload.replicas = played);
        let field = if matches!(workload.rules, Rules::Job(_)) { "parallelism" } else { "replicas" };
        let fault =
            format!("spec.{field}: {} is more than Remuda plays, so it is taken as {played}", workload.replicas);
        let scope = Scope::Reach(Reach::Owner(workload.key));
        doubts.push(Doubt { object: workload.key.to_string(), fault: Diagnostic::error(fault), kind, scope });
    }
    doubts
}
