//! What may not be advised however well it plays, since a simulation sees no split brain and no lost file.

use derive_more::Display;
use remuda_model::{Cluster, Fix, Key, Kind, MinServing, PlayedOperator, Rules, Sym, WorkloadId, WorkloadKey};

use super::bench::Search;
use super::data;

/// Why a likely cure is not offered. It displays as what the owner must decide. The gravest is first.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Display)]
pub(super) enum Withheld {
    #[display(
        "{} keeps data on its node, which is lost if its pod is moved. Copy that elsewhere first, or decide that it may go",
        _0.name
    )]
    DataOnNode(WorkloadKey),
    #[display(
        "no drain can move it without downtime. Choose between that downtime and a drain that waits for a person"
    )]
    Downtime,
    #[display(
        "it must not run twice. Accept the downtime, with maxDown in its profile, or give it a standby of its own"
    )]
    Singleton,
    #[display(
        "it keeps data, so a second pod would be an unrelated server. Set up its own replication and say so with \
         replicates in its profile, or accept the downtime with maxDown. If the data is only a cache, set store: false"
    )]
    Store,
    #[display("its operator would undo a change. Choose its replicas and their spread in its custom resource")]
    Operated,
    #[display("its autoscaler would undo a change of its replicas. Choose the minimum that it should hold to")]
    Autoscaled,
    #[display("what would help it makes things worse for {}. Choose which matters more, or add nodes", _0.name)]
    Harms(WorkloadKey),
    #[display("what would help it alone does not work beside the other fixes. Make those first, and ask again")]
    Clashes,
}

/// For a change that would let a pod in.
pub(super) fn allows_for_pod(cluster: &Cluster, fix: &Fix) -> bool {
    match fix {
        Fix::LowerRequest { from, to, .. } => to.saturating_mul(2) >= *from,
        Fix::DeletePod(key) => cluster.pod_id(key).and_then(|id| cluster.pod(id)).is_some_and(|pod| {
            *cluster.rules_of(pod) != Rules::Bare && !data::is_in_pod(cluster, cluster.top_owner(pod.owner))
        }),
        _ => true,
    }
}

impl Search<'_> {
    /// `Err(None)` for what no patch can bring about, which leaves nothing to decide.
    pub(super) fn allows(&self, fixes: &[Fix]) -> Result<(), Option<Withheld>> {
        let cluster = self.bench.placement.world.cluster();
        let raised =
            fixes.iter().find_map(|fix| if let Fix::Replicas { count, .. } = fix { Some(*count) } else { None });
        fixes.iter().try_for_each(|fix| match fix {
            Fix::Replicas { .. } => self.may_grow(cluster),
            Fix::MaxUnavailable(budget, pods) => {
                self.may_loosen(cluster, *budget)?;
                let replicas = raised.unwrap_or_else(|| self.bench.placement.world.view().desired(self.id));
                let needed = self.workload.profile().quorum(replicas).unwrap_or(1).max(1);
                let is_service = !matches!(&*self.workload.key.kind, "Pod" | "Job" | "CronJob");
                refuse_if(is_service && pods.saturating_add(needed) > replicas, Withheld::Downtime)
            }
            Fix::AlwaysAllowUnhealthy(budget) => self.may_loosen(cluster, *budget),
            Fix::OutOfService { .. } => {
                self.named().flat_map(|it| &it.nodes).try_for_each(|it| may_force(cluster, *it))
            }
            _ if fix.restarts_pods() => self.may_restart(cluster),
            _ => Ok(()),
        })
    }

    fn may_grow(&self, cluster: &Cluster) -> Result<(), Option<Withheld>> {
        let (workload, profile) = (self.workload, self.workload.profile());
        refuse_if(profile.singleton == Some(true), Withheld::Singleton)?;
        refuse_if(
            self.is_operated() && workload.operator() != Some(PlayedOperator::CloudNativePg),
            Withheld::Operated,
        )?;
        let scales = matches!(workload.rules, Rules::Deployment { .. } | Rules::StatefulSet(_) | Rules::ReplicaSet);
        if workload.implied || !scales {
            return Err(None);
        }
        let replicates = profile.replicates.unwrap_or(profile.min_serving == Some(MinServing::Majority));
        refuse_if(!replicates && data::keeps_data(cluster, self.id), Withheld::Store)?;
        // KEDA would undo a change to the HorizontalPodAutoscaler that it made.
        let is_beyond_reach = cluster.autoscaler_of(workload.key).is_some_and(|it| {
            it.is_paused || it.is_kedas && it.kind != Kind::ScaledObject || cluster.has_rival_autoscalers(it.target)
        });
        refuse_if(is_beyond_reach, Withheld::Autoscaled)
    }

    fn may_restart(&self, cluster: &Cluster) -> Result<(), Option<Withheld>> {
        refuse_if(self.is_operated(), Withheld::Operated)?;
        let rolls = matches!(&*self.workload.key.kind, "Deployment" | "StatefulSet");
        if self.workload.implied || !rolls {
            return Err(None);
        }
        refuse_if(data::is_in_pod(cluster, self.id), Withheld::DataOnNode(self.workload.key))
    }

    fn may_loosen(&self, cluster: &Cluster, budget: Key) -> Result<(), Option<Withheld>> {
        let Some(selector) = cluster.budget(budget).and_then(|budget| budget.selector.as_ref()) else {
            return Err(None);
        };
        let under =
            cluster.cohorts().filter(|it| it.shape.namespace == budget.namespace && selector.matches(&it.shape.labels));
        under
            .map(|cohort| cluster.top_owner(cohort.owner))
            .try_for_each(|id| spare_data(cluster, id, data::is_on_node))?;
        // It makes the budgets too.
        refuse_if(self.is_operated(), Withheld::Operated)
    }

    fn is_operated(&self) -> bool {
        self.workload.is_controlled || self.workload.operator().is_some_and(|it| it != PlayedOperator::ArgoRollouts)
    }
}

/// The taint has every pod of the node made anew. Those that keep their names would else wait for the machine.
fn may_force(cluster: &Cluster, node: Sym) -> Result<(), Option<Withheld>> {
    let owners = cluster.node_id(node).into_iter().flat_map(|id| cluster.tenants(id)).map(|(_, pod)| pod.owner);
    let mut waiting = owners.filter(|id| cluster.workload(*id).is_some_and(data::keeps_names));
    waiting.try_for_each(|id| spare_data(cluster, cluster.top_owner(id), data::is_in_pod))
}

fn spare_data(
    cluster: &Cluster,
    id: WorkloadId,
    is_at_risk: fn(&Cluster, WorkloadId) -> bool,
) -> Result<(), Option<Withheld>> {
    match cluster.workload(id).filter(|_| is_at_risk(cluster, id)) {
        Some(workload) => Err(Some(Withheld::DataOnNode(workload.key))),
        None => Ok(()),
    }
}

fn refuse_if(applies: bool, why: Withheld) -> Result<(), Option<Withheld>> {
    if applies { Err(Some(why)) } else { Ok(()) }
}
