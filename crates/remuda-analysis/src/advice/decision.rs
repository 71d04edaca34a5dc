//! What an owner must decide about an obstacle. None of it is a change to paste, since none of it was tried.

use remuda_engine::admission::Refusal;
use remuda_engine::drain::{Blocker, Reason};
use remuda_model::{Cause, name_a_few};
use remuda_sim::Trouble;
use remuda_sim::record::{Hindrance, Obstacle};

const IS_IT_OFF: &str = "find out whether the machine is off: a pod that may still run there is not started twice";
const MORE_ROOM: &str = "choose between more nodes, smaller requests and looser placement rules";

fn lift(finalizer: &str) -> String {
    format!("see that the controller behind {finalizer} runs, and can finish its work")
}

pub(crate) fn for_blocker(blocker: &Blocker) -> String {
    let budget = blocker.budget.unwrap_or_default();
    match &blocker.reason {
        Reason::ManyBudgets(_) => "narrow the budgets' selectors, so that each pod is under only one".into(),
        Reason::NoLimit => format!("give budget {budget} a minAvailable or a maxUnavailable"),
        Reason::NoScale { .. } => format!("give budget {budget} a whole number as minAvailable instead"),
        Reason::NoSlack { .. } => format!("budget {budget} lets no pod go. Choose between that and a drain that ends"),
        Reason::Unplaced { pods, .. } => format!("{} must run first: {MORE_ROOM}", name_a_few(pods)),
        Reason::Unready { pods, .. } => format!("get {} Ready first", name_a_few(pods)),
        Reason::Missing { .. } => format!("bring the workload under budget {budget} back to its full size first"),
        Reason::Spared { loss, node } => loss.advice(*node),
        Reason::Unanswered(refusal) => for_refusal(refusal).unwrap_or_default(),
        Reason::Finalizer(name) => lift(name),
        Reason::Terminating { node_is_silent: true } => IS_IT_OFF.into(),
        Reason::Terminating { .. } => "it is still stopping: give the drain more time, or the pod less".into(),
    }
}

pub(crate) fn for_hindrance(hindrance: &Hindrance) -> Option<String> {
    Some(match hindrance.obstacle {
        Obstacle::Finalizer(name) => lift(&name),
        Obstacle::StuckTerminating | Obstacle::VolumeHeld { is_silent: Some(true), .. } => IS_IT_OFF.into(),
        Obstacle::VolumeHeld { is_silent: Some(false), .. } => {
            "give each pod a claim of its own, or use the strategy Recreate".into()
        }
        Obstacle::NoRoom(_) => MORE_ROOM.into(),
        Obstacle::Gated => "remove its gates".into(),
        Obstacle::TaintBraked => {
            "find out whether the machines are off: with so many silent, Kubernetes suspects the network".into()
        }
        Obstacle::ToleratesForever => {
            "choose how long it should wait for a silent node, since it now waits for ever".into()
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
        Obstacle::JobFailed(Trouble::WorkUndone) => "make sure that it exits with an error on SIGTERM".into(),
        Obstacle::JobFailed(_) => {
            "raise its backoffLimit, or give it a podFailurePolicy that ignores DisruptionTarget".into()
        }
        Obstacle::OomKilled => "raise its memory limit".into(),
        Obstacle::Refused(ref refusal) | Obstacle::NotCreated(Some(Trouble::Refused { ref refusal, .. })) => {
            return for_refusal(refusal);
        }
        Obstacle::DataLost(_) => {
            "its data went with its node. Choose between a restore from a backup and an empty start".into()
        }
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
            format!(
                "choose between letting its budget give up a pod and keeping {node}, by the annotation cluster-autoscaler.kubernetes.io/scale-down-disabled=true"
            )
        }
        Some(Cause::NodeGone) => "remove nodeName from its template".into(),
        _ => "raise its memory limit above what it uses".into(),
    }
}

pub(crate) const CONTROL_PLANE: &str = "run three control-plane nodes, each in a zone of its own";

fn for_refusal(refusal: &Refusal) -> Option<String> {
    Some(match refusal {
        Refusal::Webhook { name, .. } => {
            format!("run the webhook {name} on more than one node, and leave its own namespace out of it")
        }
        Refusal::Quota(_) => "raise the quota, so that it has room for a replacement beside the pod that leaves".into(),
        Refusal::ControlPlane => CONTROL_PLANE.into(),
        _ => return None,
    })
}
