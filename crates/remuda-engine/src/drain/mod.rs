//! Empties a node through the Eviction API, as `kubectl drain --ignore-daemonsets` does, or more carefully.

mod blocker;
mod drains;
pub(crate) mod loss;
mod report;
mod target;

use remuda_model::{
    Cause, Change, Cluster, Key, NodeEvent, NodeId, PlayedOperator, Pod, PodId, PodKey, Rules, Span, Sym, Time,
};

pub use self::blocker::{Blocker, Reason};
pub use self::drains::Drains;
pub use self::loss::Loss;
pub use self::report::DrainReport;
use self::target::Target;
use crate::admission::{self, Refusal, Request};
use crate::{Action, Turn, sorted_keys, taint_eviction};

pub(crate) const RETRY: Span = Span::seconds(5);
/// With more changes than this it is cheaper to try again than to ask whether any of them could help.
const MANY_CHANGES: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DrainOptions {
    /// `None`, or zero, waits for ever.
    pub timeout: Option<Span>,
    pub force: bool,
    pub delete_empty_dir_data: bool,
}

impl Default for DrainOptions {
    fn default() -> DrainOptions {
        DrainOptions { timeout: None, force: true, delete_empty_dir_data: true }
    }
}

/// The node stays cordoned, however it ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DrainState {
    Running,
    /// Every pod that it set out to evict is gone.
    Done,
    TimedOut,
    /// It evicted nothing, for want of `force` or `delete_empty_dir_data`.
    Refused,
    /// A pod is under more than one budget, or its eviction met an error.
    Failed,
}

/// One node's drain. Step it on every turn while it runs. After a restart, start it again.
#[derive(Clone, Debug)]
pub struct Drain {
    pub node: NodeId,
    pub name: Sym,
    /// It leaves each pod whose eviction would lose what nobody has agreed to lose.
    is_careful: bool,
    pub state: DrainState,
    pub started: Time,
    pub ended: Option<Time>,
    pub gives_up: Option<Time>,
    last_try: Time,
    /// Set only once something has changed that could alter an answer.
    next_try: Option<Time>,
    /// Of the pods that were on the node at the start, those that still are.
    targets: Vec<Target>,
    stuck: Vec<Blocker>,
    /// What it was waiting for when it gave up.
    last_blockers: Vec<Blocker>,
}

/// Whether a drain evicts the pod. DaemonSet pods and mirror pods are left.
pub fn takes(cluster: &Cluster, pod: &Pod) -> bool {
    match cluster.rules_of(pod) {
        Rules::Static => false,
        Rules::DaemonSet { .. } => pod.is_finished(),
        _ => true,
    }
}

impl Drain {
    /// Cordons the node and asks for every eviction at once. It may have ended by the time that this returns.
    pub fn start(turn: &mut Turn, node: NodeId, options: DrainOptions) -> Drain {
        let mut drain = Drain::cordon(turn, node, options.timeout);
        if drain.accepts_losses(turn, options) {
            drain.evict(turn);
            drain.end_if_over(turn);
        } else {
            (drain.state, drain.ended) = (DrainState::Refused, Some(turn.now));
        }
        drain
    }

    /// A controller's own drain. It moves what can come back, and waits for the rest until their loss is agreed to.
    pub fn start_careful(turn: &mut Turn, node: NodeId) -> Drain {
        let mut drain = Drain { is_careful: true, ..Drain::cordon(turn, node, None) };
        drain.report_losses(turn);
        drain.evict(turn);
        drain.end_if_over(turn);
        drain
    }

    fn cordon(turn: &mut Turn, node: NodeId, timeout: Option<Span>) -> Drain {
        if turn.cluster().node(node).is_some_and(|node| !node.cordoned) {
            turn.act(Action::Cordon { node, cordoned: true });
        }
        let cluster = turn.cluster();
        let pods = cluster.tenants(node).filter(|(_, pod)| takes(cluster, pod));
        let drain = Drain {
            node,
            is_careful: false,
            name: cluster.node(node).map(|node| node.name).unwrap_or_default(),
            state: DrainState::Running,
            started: turn.now,
            ended: None,
            gives_up: timeout.filter(|timeout| *timeout > Span::ZERO).map(|timeout| turn.now + timeout),
            last_try: turn.now,
            next_try: None,
            targets: pods.map(|(pod, _)| Target::new(pod)).collect(),
            stuck: Vec::new(),
            last_blockers: Vec::new(),
        };
        turn.report(DrainReport::Started { node: drain.name, pods: drain.targets.len() });
        drain
    }

    pub fn step(&mut self, turn: &mut Turn) {
        if self.state != DrainState::Running {
            return;
        }
        if self.next_try.is_none() && self.could_be_helped(turn) {
            self.next_try = Some(turn.now.max(self.last_try + Span(1)).next_tick(self.started, RETRY));
        }
        if self.next_try.take_if(|due| *due <= turn.now).is_some() && !self.is_out_of_time(turn.now) {
            self.evict(turn);
        }
        self.end_if_over(turn);
    }

    pub fn next_wake(&self) -> Option<Time> {
        [self.next_try, self.gives_up].into_iter().flatten().min().filter(|_| self.state == DrainState::Running)
    }

    pub fn has_timeout_to_come(&self) -> bool {
        self.state == DrainState::Running && self.gives_up.is_some()
    }

    /// What keeps each remaining pod on the node; for a drain that timed out or failed, what did so then.
    pub fn diagnose(&self, cluster: &Cluster) -> Vec<Blocker> {
        match self.state {
            DrainState::Running => self.targets.iter().filter_map(|target| target.blocker(cluster)).collect(),
            _ => self.last_blockers.clone(),
        }
    }

    fn accepts_losses(&self, turn: &mut Turn, options: DrainOptions) -> bool {
        let (node, cluster) = (self.name, turn.cluster());
        let (mut warnings, mut refusals) = (Vec::new(), Vec::new());
        for (loss, accepted) in [(Loss::BarePod, options.force), (Loss::EmptyDirData, options.delete_empty_dir_data)] {
            match self.names(cluster, |_, pod| loss.befalls(cluster, pod)) {
                pods if pods.is_empty() => {}
                pods if accepted => warnings.push(DrainReport::Loses { node, loss, pods }),
                pods => refusals.push(DrainReport::Refused { node, loss, pods }),
            }
        }
        let accepted = refusals.is_empty();
        if accepted { warnings } else { refusals }.into_iter().for_each(|report| turn.report(report));
        accepted
    }

    fn report_losses(&self, turn: &mut Turn) {
        let (node, cluster, mut reports) = (self.name, turn.cluster(), Vec::new());
        for loss in Loss::ALL {
            let unasked = |id| Loss::unasked(cluster, &turn.settings.autoscaler, id);
            let left = self.names(cluster, |id, _| unasked(id) == Some(loss));
            reports.extend((!left.is_empty()).then_some(DrainReport::Leaves { node, loss, pods: left }));
            let lost = self.names(cluster, |id, pod| unasked(id).is_none() && loss.befalls(cluster, pod));
            reports.extend((!lost.is_empty()).then_some(DrainReport::Loses { node, loss, pods: lost }));
        }
        reports.into_iter().for_each(|report| turn.report(report));
    }

    fn could_be_helped(&self, turn: &Turn) -> bool {
        let cluster = turn.cluster();
        let mut waiting = self.targets.iter().filter(|target| target.waits(cluster)).peekable();
        if turn.changes.is_empty() && !turn.resync || waiting.peek().is_none() {
            return false;
        }
        let mut budgets: Vec<Key> = waiting.filter_map(|target| target.blocked_by.last().copied()).collect();
        budgets.dedup();
        let helps = |change: &Change| match change {
            // An eviction that did not happen after all comes back as a change to its pod.
            Change::Pod(pod) if pod.node == Some(self.name) => true,
            Change::Pod(pod) => budgets.iter().filter(|key| key.namespace == pod.shape.namespace).any(|key| {
                let selector = cluster.budget(*key).and_then(|budget| budget.selector.as_ref());
                selector.is_some_and(|selector| selector.matches(&pod.shape.labels))
            }),
            Change::Budget(_) | Change::Workload(_) => true,
            Change::Node(node) => self.is_careful && node.id == self.node && node.what == NodeEvent::Other,
            Change::Storage(_) => self.is_careful,
            _ => false,
        };
        turn.resync || turn.changes.len() > MANY_CHANGES || turn.changes.iter().any(helps)
    }

    fn evict(&mut self, turn: &mut Turn) {
        self.last_try = turn.now;
        let mut refused = Vec::new();
        for target in &mut self.targets {
            let is_spared =
                self.is_careful && Loss::unasked(turn.cluster(), &turn.settings.autoscaler, target.pod).is_some();
            if is_spared || !target.look_up(turn.cluster()) {
                continue;
            }
            match admission::judge(turn.cluster(), Request::Evict(target.pod)) {
                Ok(()) => {
                    target.name = None;
                    turn.act(Action::Evict { pod: target.pod, cause: Cause::Drain, grace: None });
                }
                Err(refusal) => {
                    target.note_refusal(turn, self.name, &refusal);
                    if target.failed || !leaves_anyway(turn, target.pod) {
                        refused.push((target.pod, refusal));
                    }
                }
            }
        }
        refused.dedup_by(|(_, one), (_, other)| one == other);
        for (pod, refusal) in refused {
            self.report_if_stuck(turn, pod, &refusal);
        }
    }

    /// Of the pods that are refused for one reason, the first speaks for all.
    fn report_if_stuck(&mut self, turn: &mut Turn, pod: PodId, refusal: &Refusal) {
        let Some(blocker) = turn.cluster().pod(pod).and_then(|pod| Blocker::lasting(turn.cluster(), pod, refusal))
        else {
            return;
        };
        if !self.stuck.iter().any(|told| (told.budget, &told.reason) == (blocker.budget, &blocker.reason)) {
            self.stuck.push(blocker.clone());
            turn.report(DrainReport::Stuck { node: self.name, blocker });
        }
    }

    fn end_if_over(&mut self, turn: &mut Turn) {
        let (node, cluster, took) = (self.name, turn.cluster(), turn.now - self.started);
        self.targets.retain(|target| !target.is_done(cluster));
        let (state, report) = if self.targets.is_empty() {
            (DrainState::Done, DrainReport::Finished { node, took })
        } else if self.targets.iter().all(|target| target.failed) {
            (DrainState::Failed, DrainReport::Failed { node, pods: self.names(cluster, |_, _| true) })
        } else if self.is_out_of_time(turn.now) {
            (DrainState::TimedOut, DrainReport::TimedOut { node, after: took, pods: self.names(cluster, |_, _| true) })
        } else {
            return;
        };
        self.last_blockers = self.diagnose(cluster);
        (self.state, self.ended) = (state, Some(turn.now));
        turn.report(report);
    }

    fn is_out_of_time(&self, now: Time) -> bool {
        self.gives_up.is_some_and(|end| end <= now)
    }

    fn names(&self, cluster: &Cluster, wanted: impl Fn(PodId, &Pod) -> bool) -> Vec<PodKey> {
        let pods = self.targets.iter().map(|target| &target.pod);
        sorted_keys(cluster, pods.filter(|id| cluster.pod(**id).is_some_and(|pod| wanted(**id, pod))))
    }
}

/// Whether something that asks no budget is going to take the pod away.
fn leaves_anyway(turn: &Turn, pod: PodId) -> bool {
    let (cluster, jobs_end) = (turn.cluster(), turn.settings.timings.job_run_time.is_some());
    let is_job = |pod| matches!(cluster.rules_of(pod), Rules::Job(_));
    cluster.pod(pod).is_some_and(|pod| {
        taint_eviction::will_evict(cluster, pod) || jobs_end && is_job(pod) || will_step_down(cluster, pod)
    })
}

/// CloudNativePG moves a primary out from under its budget, if there is a replica to take over.
fn will_step_down(cluster: &Cluster, pod: &Pod) -> bool {
    cluster.workload(pod.owner).is_some_and(|owner| owner.operator() == Some(PlayedOperator::CloudNativePg))
        && pod.shape.labels.is_primary()
        && cluster.tally(pod.owner).healthy > 1
}
