//! Why a pod does not leave a node that is being drained, in plain words.

use derive_more::Display;
use remuda_model::{
    Budget, BudgetLimit, Cluster, Cohort, Key, Pod, PodId, PodKey, Rules, Status, Sym, WorkloadId, WorkloadKey,
    count_of, name_a_few,
};

use super::Loss;
use crate::admission::budget::{self, BudgetStatus};
use crate::admission::{self, Refusal, Request};
use crate::capacity::AutoscalerSettings;
use crate::sorted_keys;

/// Prints as one clause that names the pod, the budget and the reason.
#[derive(Clone, Debug, PartialEq, Display)]
#[display("{pod} {}", self.predicate())]
pub struct Blocker {
    pub pod: PodKey,
    /// The pod's own controller.
    pub owner: WorkloadId,
    pub budget: Option<Key>,
    pub reason: Reason,
}

/// `Display` reads on from the name of the budget, or of the pod where no one budget is the reason.
#[derive(Clone, Debug, PartialEq, Display)]
pub enum Reason {
    #[display("is under budgets {}, and the Eviction API accepts only one", name_a_few(_0))]
    ManyBudgets(Vec<Key>),
    #[display("sets neither minAvailable nor maxUnavailable, and so allows no eviction")]
    NoLimit,
    /// The limit needs a replica count, and this owner has none. `None` where all the pods are bare.
    #[display("needs a replica count for {}, and {} none", spelt(*limit), owner_has(owner))]
    NoScale { limit: BudgetLimit, owner: Option<WorkloadKey> },
    /// The budget has none to spare even when all the `pods` that it can have are Ready.
    #[display("{}", no_slack(*limit, *pods))]
    NoSlack { limit: BudgetLimit, pods: u32 },
    /// The budget waits for pods that fit on no node.
    #[display("{}, while {} on no node", needs(status), with_verb(pods, "fits", "fit"))]
    Unplaced { status: BudgetStatus, pods: Vec<PodKey> },
    /// The budget waits for pods that have a node, but are not Ready.
    #[display("{}, while {} not Ready", needs(status), with_verb(pods, "is", "are"))]
    Unready { status: BudgetStatus, pods: Vec<PodKey> },
    /// The budget waits for pods that nothing has made.
    #[display("{}, and no more pods are being made", needs(status))]
    Missing { status: BudgetStatus },
    /// A controller's drain leaves it, since nobody has agreed to this loss.
    #[display("{}", at_stake(*loss))]
    Spared { loss: Loss, node: Sym },
    /// It was evicted, and its kubelet has not said that it stopped.
    #[display("{}", terminating(*node_is_silent))]
    Terminating { node_is_silent: bool },
    /// The Eviction API gave an error, and kubectl does not ask again.
    #[display("cannot be evicted: {_0}")]
    Unanswered(Refusal),
    /// Nothing else keeps its object.
    #[display("stays Terminating until its finalizer {_0} is lifted")]
    Finalizer(Sym),
}

impl Blocker {
    /// What keeps a pod on its node as things stand, if anything does. Visits the pods under its budget.
    pub fn of(cluster: &Cluster, id: PodId) -> Option<Blocker> {
        let pod = cluster.pod(id)?;
        if let Some(name) = pod.finalizers.first().filter(|_| pod.finalizers.are_awaited) {
            return Some(Blocker::new(pod, None, Reason::Finalizer(name)));
        }
        if pod.is_terminating() {
            let host = cluster.host(id).and_then(|host| cluster.node(host));
            let node_is_silent = host.is_some_and(|node| node.ready() == Status::Unknown);
            return Some(Blocker::new(pod, None, Reason::Terminating { node_is_silent }));
        }
        let refusal = admission::judge(cluster, Request::Evict(id)).err()?;
        Blocker::lasting(cluster, pod, &refusal).or_else(|| {
            let budget = cluster.budget(refusal.budget()?)?;
            Some(Blocker::new(pod, Some(budget.key), shortfall(cluster, budget)))
        })
    }

    /// The same for a drain that is careful.
    pub fn of_careful(cluster: &Cluster, settings: &AutoscalerSettings, id: PodId) -> Option<Blocker> {
        let pod = cluster.pod(id)?;
        match Loss::unasked(cluster, settings, id) {
            Some(loss) => Some(Blocker::new(pod, None, Reason::Spared { loss, node: pod.node? })),
            None => Blocker::of(cluster, id),
        }
    }

    /// The reason for a refusal, if it is one that no waiting can cure. Visits no pod.
    pub fn lasting(cluster: &Cluster, pod: &Pod, refusal: &Refusal) -> Option<Blocker> {
        let reason = match refusal {
            Refusal::ManyBudgets(budgets) => Reason::ManyBudgets(budgets.clone()),
            Refusal::Webhook { .. } | Refusal::ControlPlane => Reason::Unanswered(refusal.clone()),
            Refusal::Budget { budget, status } => lasting_reason(cluster, cluster.budget(*budget)?, *status)?,
            _ => return None,
        };
        Some(Blocker::new(pod, refusal.budget(), reason))
    }

    /// What its sentence says after the name of the pod.
    pub fn predicate(&self) -> String {
        match (self.budget, &self.reason) {
            (None, reason) | (_, reason @ Reason::ManyBudgets(_)) => reason.to_string(),
            (Some(budget), reason) => format!("is held by budget {budget}, which {reason}"),
        }
    }

    fn new(pod: &Pod, budget: Option<Key>, reason: Reason) -> Blocker {
        Blocker { pod: pod.key(), owner: pod.owner, budget, reason }
    }
}

fn lasting_reason(cluster: &Cluster, budget: &Budget, status: BudgetStatus) -> Option<Reason> {
    let Some(limit) = budget.limit else { return Some(Reason::NoLimit) };
    let cohorts = budget::cohorts_under(cluster, budget);
    let owners = budget::scale_owners(cluster, &cohorts);
    if budget::needs_scale(budget) && status.expected == 0 {
        let mut owners = owners.iter().filter_map(|id| cluster.workload(*id)).filter(|own| own.rules != Rules::Bare);
        return match owners.clone().find(|owner| !budget::has_scale(owner)) {
            // Owners that are scaled to zero are about to remove the pods themselves.
            None if owners.next().is_some() => None,
            // A drain remembers this, perhaps for longer than the owner lasts.
            owner => Some(Reason::NoScale { limit, owner: owner.map(|it| it.key).inspect(|key| _ = key.name.keep()) }),
        };
    }
    let pods = most_pods(cluster, &cohorts, &owners);
    (pods <= status.desired_healthy).then_some(Reason::NoSlack { limit, pods })
}

/// How many pods there can be under a budget: all that their owners want, and any more that they have in a rollout.
fn most_pods(cluster: &Cluster, cohorts: &[&Cohort], owners: &[WorkloadId]) -> u32 {
    let lacking = owners.iter().filter_map(|id| {
        let owner = cluster.workload(*id).filter(|owner| budget::has_scale(owner) || owner.key.kind == "Job")?;
        let has: u32 = cluster.family(*id).into_iter().map(|member| cluster.tally(member).active).sum();
        Some(owner.replicas.saturating_sub(has))
    });
    lacking.fold(cohorts.iter().map(|cohort| cohort.tally.active).sum(), u32::saturating_add)
}

fn shortfall(cluster: &Cluster, budget: &Budget) -> Reason {
    let status = budget::status(cluster, budget);
    let cohorts = budget::cohorts_under(cluster, budget);
    let ailing = cohorts.iter().filter(|cohort| cohort.tally.healthy < cohort.tally.active);
    let members = ailing.flat_map(|cohort| &cohort.members).map(|member| member.pod);
    let (unplaced, unready): (Vec<PodId>, Vec<PodId>) = members
        .filter(|id| cluster.pod(*id).is_some_and(|pod| pod.is_active() && !pod.ready))
        .partition(|id| cluster.pod(*id).is_some_and(Pod::is_unbound));
    match (unplaced.is_empty(), unready.is_empty()) {
        (false, _) => Reason::Unplaced { status, pods: sorted_keys(cluster, &unplaced) },
        (true, false) => Reason::Unready { status, pods: sorted_keys(cluster, &unready) },
        (true, true) => Reason::Missing { status },
    }
}

fn needs(status: &BudgetStatus) -> String {
    format!("has no pod to spare ({} Ready, {} needed)", status.healthy, status.desired_healthy)
}

fn with_verb(pods: &[PodKey], one: &str, many: &str) -> String {
    format!("{} {}", name_a_few(pods), if pods.len() == 1 { one } else { many })
}

fn owner_has(owner: &Option<WorkloadKey>) -> String {
    owner.map_or("pods with no owner have".into(), |owner| format!("{owner} has"))
}

fn no_slack(limit: BudgetLimit, pods: u32) -> String {
    match limit {
        BudgetLimit::MaxUnavailable(_) => format!("allows no eviction with {}", spelt(limit)),
        _ => format!("has none to spare with {} and only {}", spelt(limit), count_of(pods as usize, "pod")),
    }
}

fn at_stake(loss: Loss) -> &'static str {
    match loss {
        Loss::BarePod => "has no controller to replace it",
        Loss::EmptyDirData => "would lose its emptyDir data",
        Loss::LocalVolume => "has a local volume, which cannot follow it",
    }
}

fn terminating(node_is_silent: bool) -> &'static str {
    if node_is_silent { "stays Terminating, since its node is silent" } else { "is still Terminating" }
}

fn spelt(limit: BudgetLimit) -> String {
    match limit {
        BudgetLimit::MinAvailable(least) => format!("minAvailable {least}"),
        BudgetLimit::MaxUnavailable(most) => format!("maxUnavailable {most}"),
    }
}
