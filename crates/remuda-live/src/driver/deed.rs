//! Each action in words: for the log, for a dry run and for Events.

use remuda_engine::capacity::PoolAction;
use remuda_engine::lifecycle::owns_taint;
use remuda_engine::{Action, Report};
use remuda_model::{Cause, Cluster, NodeId, PodId, PodKey, Sym, Taint, count_of, name_a_few};

use super::job::Fault;
use super::view::View;
use crate::api::{Kind, Subject};
use crate::metrics::METRICS;

#[derive(Debug, Default)]
pub(super) struct Deed {
    /// One word, for the metrics.
    pub(super) action: &'static str,
    /// The object that is written to, or that a report concerns.
    pub(super) subject: Option<Subject>,
    /// The node that it concerns or that its pod is on.
    pub(super) node: Option<Sym>,
    pub(super) what: String,
    pub(super) cause: String,
    pub(super) notices: Vec<Notice>,
}

/// An Event to write once the deed is done.
#[derive(Debug)]
pub(super) struct Notice {
    pub(super) subject: Subject,
    pub(super) reason: &'static str,
    pub(super) is_warning: bool,
    pub(super) message: String,
}

/// `before` is the view before the engine's step, which still has the pods that the step removed.
pub(super) struct Scene<'a> {
    pub(super) before: &'a Cluster,
    pub(super) view: &'a View,
    pub(super) by_autoscaler: bool,
}

impl Deed {
    fn new(action: &'static str, what: String, cause: impl Into<String>) -> Deed {
        Deed { action, what, cause: cause.into(), ..Deed::default() }
    }

    fn notice(mut self, reason: &'static str, is_warning: bool, message: String) -> Deed {
        self.notices.extend(self.subject.clone().map(|subject| Notice { subject, reason, is_warning, message }));
        self
    }

    fn object(&self) -> String {
        self.subject.as_ref().map(Subject::to_string).unwrap_or_default()
    }

    pub(super) fn log_done(&self) {
        METRICS.count_action(self.action, "done");
        tracing::info!(action = self.action, object = self.object(), cause = self.cause, "{}", self.what);
    }

    pub(super) fn log_dry_run(&self) {
        METRICS.count_action(self.action, "dry-run");
        let (action, object, cause) = (self.action, self.object(), &self.cause);
        let would = if action == REPORT { "" } else { "would " };
        tracing::info!(dry_run = true, action, object, cause, "{would}{}", self.what);
    }

    pub(super) fn log_failure(&self, fault: &Fault) {
        self.log_error(fault.is_unknown(), &fault.to_string());
    }

    pub(super) fn log_error(&self, is_unknown: bool, error: &str) {
        let outcome = if is_unknown { "unknown" } else { "refused" };
        METRICS.count_action(self.action, outcome);
        tracing::warn!(action = self.action, object = self.object(), outcome, error, "could not {}", self.what);
    }
}

pub(super) const REPORT: &str = "report";

impl Scene<'_> {
    /// `None` if what it concerns is not there.
    pub(super) fn describe(&self, action: &Action) -> Option<Deed> {
        match action {
            Action::Bind { pod, .. }
            | Action::MarkUnschedulable { pod, .. }
            | Action::Nominate { pod, .. }
            | Action::Delete { pod, .. }
            | Action::Evict { pod, .. }
            | Action::MarkPodNotReady { pod } => self.of_pod(*pod, action),
            Action::MarkNodeUnknown { node }
            | Action::EditTaints { node, .. }
            | Action::Cordon { node, .. }
            | Action::Annotate { node, .. } => self.of_node(*node, action),
            Action::SelectNode { claim, node } => {
                let what = format!("select {} for the volume of {claim}", node.as_deref().unwrap_or("no node"));
                let subject = Some(Kind::PersistentVolumeClaim.keyed(*claim));
                Some(Deed { subject, ..Deed::new("select-node", what, "its pod is to run there") })
            }
            Action::BindVolume { claim, volume } => {
                let what = format!("give the volume {volume} to {claim}");
                let subject = Some(Kind::PersistentVolume.named("", volume));
                Some(Deed { subject, ..Deed::new("bind-volume", what, "it suits the node where its pod is to run") })
            }
            Action::Pool(action) => self.of_pool(action),
            Action::Report(report) => Some(self.of_report(report)),
        }
    }

    fn of_pod(&self, id: PodId, action: &Action) -> Option<Deed> {
        let pod = self.before.pod(id)?;
        let key = pod.key();
        let deed = |action, what, cause: &str| Deed {
            subject: Some(Kind::Pod.of_pod(key.clone())),
            node: pod.node,
            ..Deed::new(action, what, cause)
        };
        Some(match action {
            Action::Bind { node, .. } => {
                let node = self.before.node(*node)?.name;
                let bind = deed("bind", format!("bind {key} to {node}"), "it is the best node that fits");
                Deed { node: Some(node), ..bind }.notice(
                    "Scheduled",
                    false,
                    format!("Successfully assigned {key} to {node}"),
                )
            }
            Action::MarkUnschedulable { message, .. } => deed(
                "mark-unschedulable",
                format!("mark {key} unschedulable"),
                message,
            )
            .notice("FailedScheduling", true, message.to_string()),
            Action::Nominate { node: Some(node), .. } => {
                deed("nominate", format!("nominate {key} to {node}"), "preemption makes room for it there")
            }
            Action::Nominate { node: None, .. } => {
                deed("nominate", format!("withdraw the nomination of {key}"), "the room is no longer its own")
            }
            Action::MarkPodNotReady { .. } => deed(
                "mark-not-ready",
                format!("mark {key} not Ready"),
                "its node has fallen silent",
            )
            .notice("NodeNotReady", true, "Node is not ready".into()),
            Action::Delete { cause, .. } => {
                removal(deed("delete", format!("delete {key}"), &why_removed(cause)), &key, cause)
            }
            Action::Evict { cause, .. } => {
                removal(deed("evict", format!("evict {key}"), &why_removed(cause)), &key, cause)
            }
            _ => return None,
        })
    }

    fn of_node(&self, id: NodeId, action: &Action) -> Option<Deed> {
        let name = self.before.node(id)?.name;
        let asker = if self.by_autoscaler { "the autoscaler asks for it" } else { "a condition rule asks for it" };
        let deed = |action, what, cause: &str| Deed {
            subject: Some(Subject::node(name)),
            node: Some(name),
            ..Deed::new(action, what, cause)
        };
        Some(match action {
            Action::MarkNodeUnknown { .. } => deed(
                "mark-unknown",
                format!("mark {name} Unknown"),
                "it has been silent for the grace period",
            )
            .notice("NodeNotReady", false, format!("Node {name} status is now: NodeNotReady")),
            Action::EditTaints { add, remove, .. } => {
                let edits = add.iter().map(Taint::to_string).chain(remove.iter().map(|taint| format!("{taint}-")));
                let follows_conditions = !self.by_autoscaler && add.iter().chain(remove).all(owns_taint);
                let cause = if follows_conditions { "its conditions or its cordon call for it" } else { asker };
                deed("taint", format!("taint {name} {}", edits.collect::<Vec<_>>().join(" ")), cause)
            }
            Action::Cordon { cordoned: true, .. } => deed("cordon", format!("cordon {name}"), asker),
            Action::Cordon { cordoned: false, .. } => deed("uncordon", format!("uncordon {name}"), asker),
            Action::Annotate { key, value: Some(value), .. } => {
                deed("annotate", format!("annotate {name} {key}={value}"), asker)
            }
            Action::Annotate { key, value: None, .. } => deed("annotate", format!("annotate {name} {key}-"), asker),
            _ => return None,
        })
    }

    fn of_pool(&self, action: &PoolAction) -> Option<Deed> {
        let why_leaving = |pool: &Sym, instance: &Sym| {
            let removal = self.view.cluster.pool(*pool).and_then(|pool| pool.status.removals.get(instance));
            removal
                .map_or("its pool has no use for it".into(), |removal| format!("it is leaving as {:?}", removal.reason))
        };
        let (pool, node, deed) = match action {
            PoolAction::Record { pool, status } => {
                let state = status.state.as_ref().map_or("new", |state| state.name());
                let (coming, going) = (status.orders.len(), status.removals.len());
                let target = count_of(status.target as usize, "node");
                let what = format!("record pool {pool} as {state} at {target}, {coming} coming and {going} going");
                (pool, None, Deed::new("record", what, "intent is stored before it is acted on"))
            }
            PoolAction::Launch { pool, token, .. } => {
                (pool, None, Deed::new("launch", format!("launch {token} for pool {pool}"), "the pool has ordered it"))
            }
            PoolAction::Stop { pool, instance, node } => {
                (pool, Some(*node), Deed::new("stop", format!("stop {instance}"), why_leaving(pool, instance)))
            }
            PoolAction::Terminate { pool, instance, node } => {
                (pool, *node, Deed::new("terminate", format!("terminate {instance}"), why_leaving(pool, instance)))
            }
            PoolAction::Release { pool } => {
                (pool, None, Deed::new("release", format!("let pool {pool} go"), "it is deleted and has no machines"))
            }
        };
        let node = node.and_then(|id| self.before.node(id)).map(|node| node.name);
        Some(Deed { subject: Some(self.view.pool_home(*pool)?.0.clone()), node, ..deed })
    }

    fn of_report(&self, report: &Report) -> Deed {
        let home = |pool| Some(self.view.pool_home(pool)?.0.clone());
        let (text, reason, subject) = match report {
            Report::Lifecycle(report) => (report.to_string(), "NodeLifecycle", None),
            Report::Drain(report) => (report.to_string(), "Drain", Some(Subject::node(report.node()))),
            Report::Repair(report) => (report.to_string(), report.reason(), report.node().map(Subject::node)),
            Report::Pool(report) => {
                let subject = report.node().map(Subject::node).or_else(|| home(report.pool()?));
                (report.to_string(), report.reason(), subject)
            }
        };
        let mut deed = Deed { subject, ..Deed::new(REPORT, text.clone(), reason) }.notice(reason, false, text);
        if let Report::Pool(report) = report {
            let reason = if reason == "ScaledUpGroup" { "TriggeredScaleUp" } else { reason };
            let of_pod = |pod: &PodKey| Notice {
                subject: Kind::Pod.of_pod(pod.clone()),
                reason,
                is_warning: false,
                message: report.to_string(),
            };
            deed.notices.extend(report.pods().iter().map(of_pod));
        }
        deed
    }
}

fn removal(deed: Deed, pod: &PodKey, cause: &Cause) -> Deed {
    let (reason, message) = match cause {
        Cause::Taint { .. } => ("TaintManagerEviction", format!("Marking for deletion Pod {pod}")),
        Cause::Preemption { by } => ("Preempted", format!("Preempted by pod {by} on node {}", name_a_few(deed.node))),
        Cause::ScaleDown => ("ScaleDown", "deleting pod for node scale down".into()),
        _ => ("Evicted", format!("Evicted: {}", deed.cause)),
    };
    deed.notice(reason, false, message)
}

fn why_removed(cause: &Cause) -> String {
    match cause {
        Cause::Taint { taint, tolerated: Some(time) } => format!("it has tolerated {taint} for its {time}"),
        Cause::Taint { taint, tolerated: None } => format!("it does not tolerate {taint}"),
        Cause::Preemption { by } => format!("{by} has a higher priority and needs its room"),
        Cause::ScaleDown => "the autoscaler is removing its node".into(),
        Cause::Drain => "its node is being drained".into(),
        other => format!("{other:?}"),
    }
}
