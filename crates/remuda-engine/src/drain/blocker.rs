//! Why a pod does not leave a node that is being drained, in plain words.

use std::fmt;

use remuda_model::{
    Budget, BudgetLimit, Cluster, Cohort, Key, Pod, PodId, PodKey, Rules, Status, Sym, WorkloadId, WorkloadKey,
    count_of, name_a_few,
};

use super::Loss;
use crate::admission::budget::{self, BudgetStatus};
use crate::admission::{self, Refusal, Request};
use crate::capacity::AutoscalerSettings;

/// Prints as one clause that names the pod, the budget and the reason.
#[derive(Clone, Debug, PartialEq)]
pub struct Blocker {
    pub pod: PodKey,
    /// The pod's own controller.
    pub owner: WorkloadId,
    pub budget: Option<Key>,
    pub reason: Reason,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Reason {
    ManyBudgets(Vec<Key>),
    /// The budget has neither `minAvailable` nor `maxUnavailable`.
    NoLimit,
    /// The limit needs a replica count, and this owner has none. `None` where all the pods are bare.
    NoScale {
        limit: BudgetLimit,
        owner: Option<WorkloadKey>,
    },
    /// The budget has none to spare even when all the `pods` that it can have are Ready.
    NoSlack {
        limit: BudgetLimit,
        pods: u32,
    },
    /// The budget waits for pods that fit on no node.
    Unplaced {
        status: BudgetStatus,
        pods: Vec<PodKey>,
    },
    /// The budget waits for pods that have a node, but are not Ready.
    Unready {
        status: BudgetStatus,
        pods: Vec<PodKey>,
    },
    /// The budget waits for pods that nothing has made.
    Missing {
        status: BudgetStatus,
    },
    /// A controller's drain leaves it, since nobody has agreed to this loss.
    Spared {
        loss: Loss,
        node: Sym,
    },
    /// It was evicted, and its kubelet has not said that it stopped.
    Terminating {
        node_is_silent: bool,
    },
}

impl Blocker {
    /// What keeps a pod on its node as things stand, if anything does. Visits the pods under its budget.
    pub fn of(cluster: &Cluster, id: PodId) -> Option<Blocker> {
        let pod = cluster.pod(id)?;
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
            owner => Some(Reason::NoScale { limit, owner: owner.map(|owner| owner.key) }),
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
    let pods = ailing.flat_map(|cohort| &cohort.members).filter_map(|member| cluster.pod(member.pod));
    let (unplaced, unready): (Vec<&Pod>, Vec<&Pod>) =
        pods.filter(|pod| pod.is_active() && !pod.ready).partition(|pod| pod.is_unbound());
    let names = |pods: Vec<&Pod>| {
        let mut keys: Vec<PodKey> = pods.into_iter().map(Pod::key).collect();
        keys.sort();
        keys
    };
    match (unplaced.is_empty(), unready.is_empty()) {
        (false, _) => Reason::Unplaced { status, pods: names(unplaced) },
        (true, false) => Reason::Unready { status, pods: names(unready) },
        (true, true) => Reason::Missing { status },
    }
}

impl fmt::Display for Blocker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.pod, self.predicate())
    }
}

/// Reads on from the name of the budget, or of the pod where no one budget is the reason.
impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let needs = |status: &BudgetStatus| {
            format!("has no pod to spare ({} Ready, {} needed)", status.healthy, status.desired_healthy)
        };
        let verb = |pods: &[PodKey], one, many| if pods.len() == 1 { one } else { many };
        match self {
            Reason::ManyBudgets(budgets) => {
                write!(f, "is under budgets {}, and the Eviction API accepts only one", name_a_few(budgets))
            }
            Reason::NoLimit => f.write_str("sets neither minAvailable nor maxUnavailable, and so allows no eviction"),
            Reason::NoScale { limit, owner } => {
                write!(f, "needs a replica count for {}, and ", spelt(*limit))?;
                match owner {
                    Some(owner) => write!(f, "{owner} has none"),
                    None => f.write_str("pods with no owner have none"),
                }
            }
            Reason::NoSlack { limit: limit @ BudgetLimit::MaxUnavailable(_), .. } => {
                write!(f, "allows no eviction with {}", spelt(*limit))
            }
            Reason::NoSlack { limit, pods } => {
                write!(f, "has none to spare with {} and only {}", spelt(*limit), count_of(*pods as usize, "pod"))
            }
            Reason::Unplaced { status, pods } => {
                write!(f, "{}, while {} {} on no node", needs(status), name_a_few(pods), verb(pods, "fits", "fit"))
            }
            Reason::Unready { status, pods } => {
                write!(f, "{}, while {} {} not Ready", needs(status), name_a_few(pods), verb(pods, "is", "are"))
            }
            Reason::Missing { status } => write!(f, "{}, and no more pods are being made", needs(status)),
            Reason::Spared { loss: Loss::BarePod, .. } => f.write_str("has no controller to replace it"),
            Reason::Spared { loss: Loss::EmptyDirData, .. } => f.write_str("would lose its emptyDir data"),
            Reason::Spared { loss: Loss::LocalVolume, .. } => f.write_str("has a local volume, which cannot follow it"),
            Reason::Terminating { node_is_silent: true } => f.write_str("stays Terminating, since its node is silent"),
            Reason::Terminating { node_is_silent: false } => f.write_str("is still Terminating"),
        }
    }
}

fn spelt(limit: BudgetLimit) -> String {
    match limit {
        BudgetLimit::MinAvailable(least) => format!("minAvailable {least}"),
        BudgetLimit::MaxUnavailable(most) => format!("maxUnavailable {most}"),
    }
}
