//! Each action in words: for the log, for a dry run and for Events.

use remuda_engine::capacity::PoolAction;
use remuda_engine::in_flight::Decision;
use remuda_engine::lifecycle::owns_taint;
use remuda_engine::{Action, Report};
use remuda_model::{Cause, PodKey, Sym, Taint, count_of, name_a_few};

use crate::api::{Kind, Subject};
use crate::driver::view::View;
use crate::driver::view::targets::subject_of;
use crate::metrics::METRICS;

#[derive(Clone, Debug, Default)]
pub(crate) struct Description {
    /// One word, for the metrics.
    pub(crate) action: &'static str,
    /// The object that is written to, or that a report concerns.
    pub(crate) subject: Option<Subject>,
    /// The node that it concerns or that its pod is on.
    pub(crate) node: Option<Sym>,
    pub(crate) what: String,
    pub(crate) cause: String,
    pub(crate) events: Vec<Event>,
}

/// An Event to write once the action is done.
#[derive(Clone, Debug)]
pub(crate) struct Event {
    pub(crate) subject: Subject,
    pub(crate) reason: &'static str,
    pub(crate) is_warning: bool,
    pub(crate) message: String,
}

impl Description {
    fn event(mut self, reason: &'static str, is_warning: bool, message: String) -> Description {
        if let Some(subject) = self.subject.clone() {
            self.events.push(Event { subject, reason, is_warning, message });
        }
        self
    }

    fn object(&self) -> String {
        self.subject.as_ref().map(Subject::to_string).unwrap_or_default()
    }

    pub(crate) fn log_done(&self) {
        METRICS.count_action(self.action, "done");
        tracing::info!(action = self.action, object = self.object(), cause = self.cause, "{}", self.what);
    }

    pub(crate) fn log_dry_run(&self) {
        METRICS.count_action(self.action, "dry-run");
        let (action, object, cause) = (self.action, self.object(), &self.cause);
        let would = if action == REPORT { "" } else { "would " };
        tracing::info!(dry_run = true, action, object, cause, "{would}{}", self.what);
    }

    pub(crate) fn log_error(&self, is_unknown: bool, error: &str) {
        let outcome = if is_unknown { "unknown" } else { "refused" };
        METRICS.count_action(self.action, outcome);
        tracing::warn!(action = self.action, object = self.object(), outcome, error, "could not {}", self.what);
    }
}

pub(crate) const REPORT: &str = "report";

/// `None` if what it concerns is not there.
pub(crate) fn describe(action: &Action, step: &Decision<View>) -> Option<Description> {
    if let Action::Report(report) = action {
        return Some(of_report(report, step.view));
    }
    let (subject, node) = (subject_of(&step.target(action)?), step.node(action));
    let (key, name) = (&subject.key, &subject.key.name);
    let new = |action, what, cause: &str| Description {
        action,
        subject: Some(subject.clone()),
        node,
        what,
        cause: cause.into(),
        events: Vec::new(),
    };
    let asker = if step.by_autoscaler { "the autoscaler asks for it" } else { "a condition rule asks for it" };
    let why_leaving = |pool: &Sym, instance: &Sym| {
        let removal = step.view.cluster.pool(*pool).and_then(|pool| pool.status.removals.get(instance));
        removal.map_or("its pool has no use for it".into(), |removal| format!("it is leaving as {:?}", removal.reason))
    };
    Some(match action {
        Action::Bind { .. } => {
            let bind = new("bind", format!("bind {key} to {}", node?), "it is the best node that fits");
            bind.event("Scheduled", false, format!("Successfully assigned {key} to {}", node?))
        }
        Action::MarkUnschedulable { message, .. } => {
            let mark = new("mark-unschedulable", format!("mark {key} unschedulable"), &message.to_string());
            mark.event("FailedScheduling", true, message.to_string())
        }
        Action::Nominate { node: Some(node), .. } => {
            new("nominate", format!("nominate {key} to {node}"), "preemption makes room for it there")
        }
        Action::Nominate { node: None, .. } => {
            new("nominate", format!("withdraw the nomination of {key}"), "the room is no longer its own")
        }
        Action::MarkPodNotReady { .. } => {
            let mark = new("mark-not-ready", format!("mark {key} not Ready"), "its node has fallen silent");
            mark.event("NodeNotReady", true, "Node is not ready".into())
        }
        Action::Delete { cause, .. } => removal(new("delete", format!("delete {key}"), &cause.to_string()), key, cause),
        Action::Evict { cause, .. } => removal(new("evict", format!("evict {key}"), &cause.to_string()), key, cause),
        Action::MarkNodeUnknown { .. } => {
            let mark = new("mark-unknown", format!("mark {name} Unknown"), "it has been silent for the grace period");
            mark.event("NodeNotReady", false, format!("Node {name} status is now: NodeNotReady"))
        }
        Action::EditTaints { add, remove, .. } => {
            let edits = add.iter().map(Taint::to_string).chain(remove.iter().map(|taint| format!("{taint}-")));
            let follows_conditions = !step.by_autoscaler && add.iter().chain(remove).all(owns_taint);
            let cause = if follows_conditions { "its conditions or its cordon call for it" } else { asker };
            new("taint", format!("taint {name} {}", edits.collect::<Vec<_>>().join(" ")), cause)
        }
        Action::Cordon { cordoned: true, .. } => new("cordon", format!("cordon {name}"), asker),
        Action::Cordon { cordoned: false, .. } => new("uncordon", format!("uncordon {name}"), asker),
        Action::Annotate { key, value: Some(value), .. } => {
            new("annotate", format!("annotate {name} {key}={value}"), asker)
        }
        Action::Annotate { key, value: None, .. } => new("annotate", format!("annotate {name} {key}-"), asker),
        Action::SelectNode { claim, node } => {
            let what = format!("select {} for the volume of {claim}", node.as_deref().unwrap_or("no node"));
            new("select-node", what, "its pod is to run there")
        }
        Action::BindVolume { claim, volume } => new(
            "bind-volume",
            format!("give the volume {volume} to {claim}"),
            "it suits the node where its pod is to run",
        ),
        Action::Pool(PoolAction::Record { pool, status }) => {
            let state = status.state.as_ref().map_or("new", |state| state.name());
            let (coming, going) = (status.orders.len(), status.removals.len());
            let target = count_of(status.target as usize, "node");
            let what = format!("record pool {pool} as {state} at {target}, {coming} coming and {going} going");
            new("record", what, "intent is stored before it is acted on")
        }
        Action::Pool(PoolAction::Launch { pool, token, .. }) => {
            new("launch", format!("launch {token} for pool {pool}"), "the pool has ordered it")
        }
        Action::Pool(PoolAction::Stop { pool, instance, .. }) => {
            new("stop", format!("stop {instance}"), &why_leaving(pool, instance))
        }
        Action::Pool(PoolAction::Terminate { pool, instance, .. }) => {
            new("terminate", format!("terminate {instance}"), &why_leaving(pool, instance))
        }
        Action::Pool(PoolAction::Release { pool }) => {
            new("release", format!("let pool {pool} go"), "it is deleted and has no machines")
        }
        Action::Report(_) | Action::NodeClaim(_) => return None,
    })
}

fn of_report(report: &Report, view: &View) -> Description {
    let reason = match report {
        Report::Lifecycle(_) => "NodeLifecycle",
        Report::Drain(_) => "Drain",
        _ => report.reason(),
    };
    let home = || Some(view.pool_home(report.pool()?)?.0.clone());
    let (what, subject) = (report.to_string(), report.node().map(Subject::node).or_else(home));
    let plain =
        Description { action: REPORT, subject, what: what.clone(), cause: reason.into(), ..Description::default() };
    let mut description = plain.event(reason, false, what.clone());
    if let Report::Pool(report) = report {
        let reason = report.reason_for_pods();
        for subject in report.pods().iter().map(|pod| Kind::Pod.of_pod(pod.clone())) {
            description.events.push(Event { subject, reason, is_warning: false, message: what.clone() });
        }
    }
    description
}

fn removal(description: Description, pod: &PodKey, cause: &Cause) -> Description {
    let (reason, message) = match cause {
        Cause::Taint { .. } => ("TaintManagerEviction", format!("Marking for deletion Pod {pod}")),
        Cause::Preemption { by } => {
            ("Preempted", format!("Preempted by pod {by} on node {}", name_a_few(description.node)))
        }
        Cause::ScaleDown => ("ScaleDown", "deleting pod for node scale down".into()),
        _ => ("Evicted", format!("Evicted: {}", description.cause)),
    };
    description.event(reason, false, message)
}
