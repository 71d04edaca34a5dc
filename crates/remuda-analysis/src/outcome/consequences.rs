//! The budgets that broke, and the loops that never end.

use remuda_model::{Cause, Key, PodKey, Span, Sym, WorkloadKey, count_of};
use remuda_sim::View;
use remuda_sim::record::{self, Breaker};
use schemars::JsonSchema;
use serde::Serialize;

use super::values::{Seconds, unless_lone};
use crate::advice::decision;

/// A PodDisruptionBudget that was broken by something that does not ask it.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct BrokenBudget {
    pub budget: Key,
    pub at: Seconds,
    /// `failure`, `taint`, `pressure`, `shutdown`, `preemption`, `gc`, `crash` or `delete`.
    pub by: &'static str,
    /// The pod whose loss broke it.
    pub pod: PodKey,
    #[serde(serialize_with = "unless_lone")]
    #[schemars(with = "Option<String>")]
    pub workload: Option<WorkloadKey>,
    pub min_healthy: u32,
    pub desired_healthy: u32,
    pub message: String,
    /// The message without its lesson.
    #[serde(skip)]
    pub summary: String,
}

/// Something that happens again and again, and would for ever.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Loop {
    pub workload: WorkloadKey,
    /// `taint`, `pressure`, `preemption`, `refusal`, `gc`, `scale-down` or `oom`.
    pub by: &'static str,
    /// Where it last came round.
    pub node: Option<Sym>,
    pub found_at: Seconds,
    pub times: u32,
    pub message: String,
    /// What its owner must decide.
    pub hint: String,
}

impl BrokenBudget {
    pub(super) fn of(view: &View, broken: &record::BrokenBudget) -> BrokenBudget {
        let record::BrokenBudget { budget, at, by, pod, workload, healthy, min_healthy, desired_healthy } =
            broken.clone();
        let (by, words) = match by {
            Breaker::Taint => ("taint", "an eviction by taint"),
            Breaker::Pressure => ("pressure", "a kubelet's eviction"),
            Breaker::Shutdown => ("shutdown", "a node's shutdown"),
            Breaker::Preemption => ("preemption", "preemption"),
            Breaker::PodGc => ("gc", "the pod collector"),
            Breaker::Deletion => ("delete", "deleting a pod"),
            Breaker::Crash => ("crash", "a crash"),
            Breaker::NodeFailure => ("failure", "a node's failure"),
        };
        let summary = format!(
            "{words} broke the budget {budget}, leaving {healthy} healthy of the {desired_healthy} it asks for"
        );
        let message = format!("{summary}: budgets hold back only drains and scale-downs");
        let (at, workload) = (Seconds::at(view, at), Some(workload));
        BrokenBudget { budget, at, by, pod, workload, min_healthy, desired_healthy, message, summary }
    }
}

impl Loop {
    pub(super) fn of(view: &View, found: &record::Loop) -> Loop {
        let node = found.node.map_or("its node", |node| node.as_str());
        let (by, what) = match &found.cause {
            Some(Cause::Taint { taint, tolerated: Some(time) }) => {
                let tolerance = format!("its pods tolerate {taint} for {}", time.max(&Span::ZERO));
                ("taint", format!("{tolerance}, so each replacement lands on {node} and is evicted in its turn"))
            }
            Some(Cause::Taint { taint, .. }) => {
                ("taint", format!("each replacement is put on {node}, and evicted by {taint}"))
            }
            Some(Cause::Pressure { message, .. }) => {
                ("pressure", format!("each replacement is evicted by its kubelet, last on {node}: {}", message.trim()))
            }
            Some(Cause::Preemption { by }) => {
                ("preemption", format!("each replacement is preempted, last by {by} on {node}"))
            }
            Some(Cause::Rejected { message, .. }) => {
                ("refusal", format!("the kubelet of {node} refuses each replacement: {}", message.trim()))
            }
            Some(Cause::ScaleDown) => {
                let end = "giving up when a budget refuses an eviction";
                ("scale-down", format!("the autoscaler keeps starting to remove {node}, and {end}"))
            }
            Some(Cause::NodeGone) => (
                "gc",
                format!("its template names {node}, which is gone, so the pod collector deletes each replacement"),
            ),
            _ => ("oom", "its container is killed for passing its memory limit each time that it restarts".into()),
        };
        Loop {
            workload: found.key,
            by,
            node: found.node,
            found_at: Seconds::at(view, found.found_at.unwrap_or(view.now)),
            times: found.laps,
            message: format!("{} never settles: {what} ({} so far)", found.key, count_of(found.laps as usize, "time")),
            hint: decision::for_loop(found.cause.as_ref(), node),
        }
    }
}
