//! What the API server says to a request. Each rule is a file, and [`judge`] asks them all.

pub mod budget;
pub mod quota;

use std::fmt;
use std::sync::Arc;

use remuda_model::{Cause, Cluster, Key, PodId, ResourceList, Shape, Span, Sym, Time, name_a_few};

use self::budget::BudgetStatus;

type Rule = fn(&Cluster, Request) -> Result<(), Refusal>;

/// In the API server's order.
const RULES: &[Rule] = &[quota::judge, budget::judge];

#[derive(Clone, Copy, Debug)]
pub enum Request<'a> {
    /// A pod, with all that [`remuda_model::admit`] adds.
    Create(&'a Shape),
    /// Anything else. The cluster holds few such objects, so the caller says what this one and the others count for.
    CreateOther {
        namespace: Sym,
        charge: &'a ResourceList,
        used: &'a ResourceList,
    },
    Bind(PodId),
    Evict(PodId),
    Delete(PodId),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Refusal {
    /// A LimitRange or a RuntimeClass, in the words of [`remuda_model::admit`].
    Template(Arc<str>),
    Quota(quota::Breach),
    /// Status 429, which clients retry.
    Budget {
        budget: Key,
        status: BudgetStatus,
    },
    /// Status 500, which they do not.
    ManyBudgets(Vec<Key>),
}

/// A request about a pod that is gone needs no permission.
pub fn judge(cluster: &Cluster, request: Request) -> Result<(), Refusal> {
    RULES.iter().try_for_each(|rule| rule(cluster, request))
}

/// [`Cluster::delete_pod`], unless that is refused.
pub fn delete(cluster: &mut Cluster, pod: PodId, cause: Cause, grace: Option<Span>, now: Time) -> Result<(), Refusal> {
    judge(cluster, Request::Delete(pod)).map(|()| cluster.delete_pod(pod, cause, grace, now))
}

impl Refusal {
    /// The budget in the way, or the first of them.
    pub fn budget(&self) -> Option<Key> {
        match self {
            Refusal::Budget { budget, .. } => Some(*budget),
            Refusal::ManyBudgets(budgets) => budgets.first().copied(),
            _ => None,
        }
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Refusal::Template(why) => f.write_str(why),
            Refusal::Quota(breach) => breach.fmt(f),
            Refusal::Budget { budget, status: BudgetStatus { expected: 0, .. } } => {
                write!(f, "budget {budget} cannot work out how many pods to expect, so it allows no eviction")
            }
            Refusal::Budget { budget, status: BudgetStatus { healthy, desired_healthy, .. } } => {
                write!(f, "budget {budget} allows no eviction: it needs {desired_healthy} Ready and has {healthy}")
            }
            Refusal::ManyBudgets(budgets) => {
                write!(f, "it is under budgets {}, and the Eviction API accepts only one", name_a_few(budgets))
            }
        }
    }
}
