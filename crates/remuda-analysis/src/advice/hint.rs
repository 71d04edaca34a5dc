//! Things to try that no run has tried.

use remuda_engine::admission::Refusal;
use remuda_engine::drain::{Blocker, Reason};
use remuda_model::{BudgetLimit, Cause, CountOrPercent, name_a_few};
use remuda_sim::Trouble;
use remuda_sim::record::{Hindrance, Obstacle};

fn out_of_service(node: &str) -> String {
    format!("once the machine is surely off, taint {node} node.kubernetes.io/out-of-service:NoExecute")
}

fn lift(finalizer: &str) -> String {
    format!("see that the controller behind {finalizer} runs, and can finish its work")
}

pub fn for_blocker(blocker: &Blocker) -> String {
    let budget = blocker.budget.unwrap_or_default();
    match &blocker.reason {
        Reason::ManyBudgets(_) => "narrow the budgets' selectors, so that each pod is under only one".into(),
        Reason::NoLimit => format!("give budget {budget} a minAvailable or a maxUnavailable"),
        Reason::NoScale { .. } => format!("give budget {budget} a whole number as minAvailable instead"),
        Reason::NoSlack { limit: BudgetLimit::MinAvailable(CountOrPercent::Count(least)), .. } => {
            format!("run at least {} replicas, or lower minAvailable in budget {budget}", u64::from(*least) + 1)
        }
        Reason::NoSlack { .. } => format!("give budget {budget} maxUnavailable: 1 instead"),
        Reason::Unplaced { pods, .. } => format!("add a node on which {} can run", name_a_few(pods)),
        Reason::Unready { pods, .. } if pods.contains(&blocker.pod) => {
            format!("set unhealthyPodEvictionPolicy: AlwaysAllow in budget {budget}")
        }
        Reason::Unready { pods, .. } => format!("get {} Ready first", name_a_few(pods)),
        Reason::Missing { .. } => format!("bring the workload under budget {budget} back to its full size first"),
        Reason::Spared { loss, node } => loss.advice(*node),
        Reason::Unanswered(refusal) => for_refusal(refusal).unwrap_or_default(),
        Reason::Finalizer(name) => lift(name),
        Reason::Terminating { .. } => out_of_service("it"),
    }
}

pub(crate) fn for_hindrance(hindrance: &Hindrance) -> Option<String> {
    Some(match hindrance.obstacle {
        Obstacle::Finalizer(name) => lift(&name),
        Obstacle::StuckTerminating => out_of_service("it"),
        Obstacle::VolumeHeld { holder, is_silent: Some(true) } => out_of_service(&holder),
        Obstacle::VolumeHeld { is_silent: Some(false), .. } => {
            "give each pod a claim of its own, or use the strategy Recreate".into()
        }
        Obstacle::NoRoom(_) => "add a node that it fits on, or let a pool grow".into(),
        Obstacle::Gated => "remove its gates".into(),
        Obstacle::TaintBraked => {
            "once the machines are surely off, taint them node.kubernetes.io/out-of-service:NoExecute".into()
        }
        Obstacle::ToleratesForever => {
            "give its toleration of node.kubernetes.io/unreachable a tolerationSeconds".into()
        }
        Obstacle::TiedToNode => format!("bring {} back, or delete its Node", hindrance.node?),
        Obstacle::BarePod => "run it from a Deployment or a Job".into(),
        Obstacle::JobFailed(Trouble::PodFailurePolicy) => {
            "begin its podFailurePolicy with a rule that ignores DisruptionTarget".into()
        }
        Obstacle::JobFailed(Trouble::FailedIndexes(_) | Trouble::MaxFailedIndexesExceeded { .. }) => {
            "raise its backoffLimitPerIndex, or begin a podFailurePolicy with a rule that ignores DisruptionTarget"
                .into()
        }
        Obstacle::JobFailed(_) => {
            "raise its backoffLimit, or give it a podFailurePolicy that ignores DisruptionTarget".into()
        }
        Obstacle::OomKilled => "raise its memory limit".into(),
        Obstacle::Refused(ref refusal) | Obstacle::NotCreated(Some(Trouble::Refused { ref refusal, .. })) => {
            return for_refusal(refusal);
        }
        Obstacle::DataLost(_) => "delete its claim and pod, so that it starts empty, and restore its data".into(),
        Obstacle::NoDriverOnNode(driver) => format!("run {driver} on that node, or keep the pod off it"),
        Obstacle::WrongSystem => "give it a nodeSelector for kubernetes.io/os, or taint the Windows nodes".into(),
        Obstacle::Dependency(_)
        | Obstacle::DriverDown(_)
        | Obstacle::NoNode
        | Obstacle::VolumeHeld { .. }
        | Obstacle::NotCreated(_)
        | Obstacle::Crashing(_)
        | Obstacle::Unfinished(_) => {
            return None;
        }
    })
}

pub(crate) fn for_loop(cause: Option<&Cause>, node: &str) -> String {
    match cause {
        Some(Cause::Taint { taint, tolerated: Some(_) }) => {
            format!("also taint the node {}:NoSchedule, or drop the toleration", taint.key)
        }
        Some(Cause::Taint { .. }) => "remove nodeName from its template, or tolerate the taint".into(),
        Some(Cause::Pressure { .. }) => "raise its requests and limits to what it uses".into(),
        Some(Cause::Preemption { .. }) => "add room, or raise its priority".into(),
        Some(Cause::Rejected { .. }) => {
            "keep its pods off that node: remove nodeName, or the toleration that lets them in".into()
        }
        Some(Cause::ScaleDown) => {
            format!("loosen its budget, or annotate {node} cluster-autoscaler.kubernetes.io/scale-down-disabled=true")
        }
        Some(Cause::NodeGone) => "remove nodeName from its template".into(),
        _ => "raise its memory limit above what it uses".into(),
    }
}

fn for_refusal(refusal: &Refusal) -> Option<String> {
    Some(match refusal {
        Refusal::Webhook { name, .. } => {
            format!("run the webhook {name} on more than one node, and leave its own namespace out of it")
        }
        Refusal::Quota(_) => "raise the quota, so that it has room for a replacement beside the pod that leaves".into(),
        Refusal::ControlPlane => "run three control-plane nodes, each in a zone of its own".into(),
        _ => return None,
    })
}
