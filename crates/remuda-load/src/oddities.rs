//! Exported objects with odd values. Each exists all the same, so it is named and doubted, and the rest is judged.

use std::collections::BTreeSet;

use remuda_document::Diagnostic;
use remuda_model::read::Object;
use remuda_model::{
    Cluster, Doubt, DoubtKind, Reach, Rules, Scope, Sym, WorkloadId, WorkloadKey, count_of, name_a_few,
};

use crate::doubts::top_keys;

/// Past these, one doubt speaks for all the rest.
const MOST_DOUBTS: usize = 20;
/// Kubernetes supports no more pods in a cluster, so a workload that lacks more will never get them.
const MOST_PODS_LACKING: u64 = 150_000;

pub(crate) struct Oddity {
    /// As `shop/Pod/web`.
    pub(crate) object: String,
    pub(crate) fault: Diagnostic,
    kind: DoubtKind,
    extent: Extent,
}

#[derive(Clone, Copy)]
enum Extent {
    Reach(Reach),
    Pool(Sym),
    Cluster,
}

impl Oddity {
    /// `None` for an object without a name, which no API server has stored.
    pub(crate) fn of(
        found: remuda_document::Object,
        read: &Object,
        fault: &Diagnostic,
        kind: DoubtKind,
    ) -> Option<Oddity> {
        let [namespace, name] = ["namespace", "name"].map(|field| found.value.get("metadata").get(field).text());
        let object_kind = found.kind.or(read.identity().map(|(kind, _)| kind));
        let parts = [namespace, object_kind, Some(name.filter(|name| !name.is_empty())?)];
        let extent = match read {
            Object::Pools(pools) => Extent::Pool(pools.first()?.name),
            _ => read.reach().map_or(Extent::Cluster, Extent::Reach),
        };
        let object = parts.into_iter().flatten().collect::<Vec<_>>().join("/");
        Some(Oddity { object, fault: fault.clone(), kind, extent })
    }

    pub(crate) fn of_pool(name: Sym, fault: Diagnostic) -> Oddity {
        Oddity { object: format!("AWSNodePool/{name}"), fault, kind: DoubtKind::Unmodelled, extent: Extent::Pool(name) }
    }

    /// The topmost workloads whose results rest on it.
    fn about(&self, cluster: &Cluster) -> Option<Vec<WorkloadKey>> {
        let owners_on = |node| cluster.tenants(node).map(|(_, pod)| pod.owner);
        let ids: Vec<WorkloadId> = match self.extent {
            Extent::Cluster => return None,
            Extent::Pool(name) => {
                cluster.nodes().filter(|(_, node)| node.pool == Some(name)).flat_map(|(id, _)| owners_on(id)).collect()
            }
            Extent::Reach(Reach::Node(name)) => cluster.node_id(name).into_iter().flat_map(owners_on).collect(),
            Extent::Reach(Reach::Owner(key)) => Vec::from_iter(cluster.workload_id(&key)),
            Extent::Reach(Reach::Pod(key)) => Vec::from_iter(cluster.pod_keyed(key).map(|(_, pod)| pod.owner)),
            Extent::Reach(Reach::Namespace(name)) => {
                cluster.workloads().filter(|(_, it)| it.key.namespace == name).map(|(id, _)| id).collect()
            }
            Extent::Reach(reach @ (Reach::Claim(_) | Reach::Volume(_))) => {
                cluster.pods().filter(|(_, pod)| cluster.reaches_pod(reach, pod)).map(|(_, pod)| pod.owner).collect()
            }
        };
        Some(Vec::from_iter(top_keys(cluster, ids)))
    }
}

/// Call it once every pod is in the cluster.
pub(crate) fn doubts(cluster: &Cluster, oddities: &[Oddity]) -> Vec<Doubt> {
    let (first, rest) = oddities.split_at(oddities.len().min(MOST_DOUBTS));
    let scope = |about: Option<Vec<WorkloadKey>>| about.map_or(Scope::Cluster, Scope::Workloads);
    let alone = |oddity: &Oddity| {
        let text = format!("{} has an odd value: {}", oddity.object, oddity.fault.message());
        Doubt::new(oddity.kind, "oddValue", scope(oddity.about(cluster)), text)
    };
    let mut doubts: Vec<Doubt> = first.iter().map(alone).collect();
    for kind in [DoubtKind::Unmodelled, DoubtKind::UnclearGoal] {
        let like: Vec<&Oddity> = rest.iter().filter(|oddity| oddity.kind == kind).collect();
        if !like.is_empty() {
            let names = name_a_few(like.iter().map(|oddity| &oddity.object));
            let about = like.iter().try_fold(BTreeSet::new(), |mut all, oddity| {
                all.extend(oddity.about(cluster)?);
                Some(all)
            });
            let text = format!("odd values are also in {}: {names}", count_of(like.len(), "other object"));
            doubts.push(Doubt::new(kind, "oddValue", scope(about.map(Vec::from_iter)), text));
        }
    }
    doubts
}

/// Holds the `exported` workloads that ask for more pods than can be played to those that they have.
pub(crate) fn cut_outsized(cluster: &mut Cluster, exported: impl Iterator<Item = WorkloadKey>) -> Vec<Oddity> {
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
    let mut oddities = Vec::new();
    for (lacks, id, workload, has) in large {
        if lacks <= MOST_PODS_LACKING && cluster.check_pod_limit().is_ok() {
            break;
        }
        // A Job runs no more pods than it has completions, and none once it has ended.
        let wanted = workload.wanted_pods(0);
        let is_exact = wanted <= u64::from(has) + MOST_PODS_LACKING / 10;
        let (kind, played) =
            if is_exact { (DoubtKind::UnclearGoal, wanted.max(1) as u32) } else { (DoubtKind::Unmodelled, has) };
        cluster.update_workload(id, |workload| workload.replicas = played);
        let field = if matches!(workload.rules, Rules::Job(_)) { "parallelism" } else { "replicas" };
        let fault =
            format!("spec.{field}: {} is more than Remuda plays, so it is taken as {played}", workload.replicas);
        let extent = Extent::Reach(Reach::Owner(workload.key));
        oddities.push(Oddity { object: workload.key.to_string(), fault: Diagnostic::error(fault), kind, extent });
    }
    oddities
}
