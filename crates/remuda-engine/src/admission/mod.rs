//! What the API server says to a request. Each rule is a file, and [`judge`] asks them all.

pub mod budget;
mod control_plane;
pub mod quota;
pub mod webhook;

use std::sync::Arc;

use derive_more::Display;
use remuda_model::{Cause, Cluster, Key, PodId, ResourceList, Shape, Span, Sym, Time, name_a_few};

use self::budget::BudgetStatus;

type Rule = fn(&Cluster, Request) -> Result<(), Refusal>;

/// In the API server's order.
const RULES: &[Rule] = &[control_plane::judge, webhook::judge, quota::judge, budget::judge];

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
    /// The node controller taints a node.
    UpdateNode,
    /// It marks one Unknown.
    UpdateNodeStatus,
}

#[derive(Clone, Debug, PartialEq, Eq, Display)]
pub enum Refusal {
    /// A LimitRange or a RuntimeClass, in the words of [`remuda_model::admit`].
    Template(Arc<str>),
    /// Status 403.
    Quota(quota::Breach),
    /// Status 429, which clients retry.
    #[display("budget {budget} {}", shortfall(status))]
    Budget { budget: Key, status: BudgetStatus },
    /// Status 500, which they do not.
    #[display("it is under budgets {}, and the Eviction API accepts only one", name_a_few(_0))]
    ManyBudgets(Vec<Key>),
    /// Status 500.
    #[display("failed calling webhook {:?}: no endpoints available for service {:?}", name.as_str(), service.name.as_str())]
    Webhook { name: Sym, service: Key },
    #[display("the control plane is down")]
    ControlPlane,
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

fn shortfall(BudgetStatus { expected, healthy, desired_healthy, .. }: &BudgetStatus) -> String {
    match expected {
        0 => "cannot work out how many pods to expect, so it allows no eviction".into(),
        _ => format!("allows no eviction: it needs {desired_healthy} Ready and has {healthy}"),
    }
}
