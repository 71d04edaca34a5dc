//! Deletes the pods that do not tolerate their node's NoExecute taints, at once or when their time runs out.

use remuda_model::{
    Cause, Change, Cluster, Deadlines, Effect, IdMap, Node, NodeEvent, NodeId, Pod, PodId, Rules, Span, Taint, Time,
};

use crate::{Action, Turn};

/// Go's durations end here, at 292 years. A longer toleration is no limit at all.
const LONGEST_SECONDS: i64 = i64::MAX / 1_000_000_000;

#[derive(Clone, Debug, Default)]
pub struct TaintEviction {
    /// Each outlasts its timer, so that a deletion that fails is tried again without a new wait.
    countdowns: IdMap<Pod, Countdown>,
    timers: Deadlines<PodId>,
    /// The pods whose time ran out, and whose deletion admission refused.
    refused: Vec<PodId>,
}

#[derive(Clone, Copy, Debug)]
struct Countdown {
    started: Time,
    taint: Taint,
    /// `None` if the pod does not tolerate the taint.
    tolerated: Option<Span>,
}

impl TaintEviction {
    pub fn step(&mut self, turn: &mut Turn) {
        if turn.resync {
            self.resync(turn.cluster(), turn.now);
        } else {
            self.follow(turn.cluster(), turn.changes, turn.now);
        }
        if !self.refused.is_empty() && turn.has_new_policies() {
            std::mem::take(&mut self.refused).into_iter().for_each(|pod| self.judge(turn.cluster(), pod, turn.now));
        }
        while let Some(pod) = self.timers.pop_due(turn.now) {
            let stays = turn.cluster().pod(pod).is_some_and(|pod| !pod.is_terminating());
            if let Some(&Countdown { taint, tolerated, .. }) = self.countdowns.get(pod).filter(|_| stays) {
                // Not an eviction: NoExecute ignores budgets.
                turn.act(Action::Delete { pod, cause: Cause::Taint { taint, tolerated } });
                self.refused.extend(turn.cluster().pod(pod).is_some_and(|pod| !pod.is_terminating()).then_some(pod));
            }
        }
    }

    /// As upstream's is after a restart, with every countdown begun anew. Remuda's own recalls them from the cluster.
    pub fn forgetful(cluster: &Cluster, now: Time) -> TaintEviction {
        let mut controller = TaintEviction::default();
        let tainted = cluster.nodes().filter(|(_, node)| evicting_taints(node).next().is_some());
        tainted.for_each(|(node, _)| controller.see_taints(cluster, node, now));
        controller
    }

    pub fn next_wake(&self) -> Option<Time> {
        self.timers.earliest()
    }

    /// When the pod's toleration runs out, if it is counting down.
    pub fn deadline(&self, pod: PodId) -> Option<Time> {
        self.timers.get(pod)
    }

    /// Starts and cancels countdowns by the taints that a node has now. Only a step evicts.
    pub fn see_taints(&mut self, cluster: &Cluster, node: NodeId, now: Time) {
        for pod in cluster.pods_on(node) {
            self.judge(cluster, *pod, now);
        }
    }

    fn follow(&mut self, cluster: &Cluster, changes: &[Change], now: Time) {
        let mut nodes: Vec<NodeId> = Vec::new();
        for change in changes {
            match change {
                Change::Pod(change) if change.node.is_some() => self.judge(cluster, change.id, now),
                Change::Node(change) => match change.what {
                    NodeEvent::TaintAdded(taint) | NodeEvent::TaintRemoved(taint) => {
                        nodes.extend((taint.effect == Effect::NoExecute).then_some(change.id));
                    }
                    NodeEvent::Added => nodes.push(change.id),
                    // It may have become unreadable, or readable again.
                    NodeEvent::Other
                        if cluster.node(change.id).is_some_and(|node| evicting_taints(node).next().is_some()) =>
                    {
                        nodes.push(change.id);
                    }
                    _ => {}
                },
                _ => {}
            }
        }
        nodes.dedup();
        nodes.into_iter().for_each(|node| self.see_taints(cluster, node, now));
    }

    fn judge(&mut self, cluster: &Cluster, id: PodId, now: Time) {
        let running = self.countdowns.get(id).copied();
        let countdown = match (cluster.pod(id), cluster.host(id).and_then(|host| cluster.node(host))) {
            (None, _) => None,
            // Upstream forgets a deleted node, but not the timers of its pods.
            (Some(_), None) => running,
            (Some(pod), Some(node)) => Countdown::afresh(cluster, pod, node, now).map(|fresh| fresh.or_keep(running)),
        };
        if countdown.is_some() || running.is_some() {
            self.set(cluster, id, countdown);
        }
    }

    fn resync(&mut self, cluster: &Cluster, now: Time) {
        let before = std::mem::take(self).countdowns;
        for (host, node) in cluster.nodes().filter(|(_, node)| evicting_taints(node).next().is_some()) {
            for (id, pod) in cluster.tenants(host) {
                let running = before.get(id).copied().filter(|running| !running.was_cancelled_unseen(node));
                let countdown = Countdown::afresh(cluster, pod, node, now).map(|fresh| match running {
                    None if fresh.tolerated.is_some() => Countdown::recalled(pod, node, now).unwrap_or(fresh),
                    _ => fresh.or_keep(running),
                });
                self.set(cluster, id, countdown);
            }
        }
        for id in cluster.stranded_pods().flat_map(|(_, pods)| pods) {
            self.set(cluster, *id, before.get(*id).copied());
        }
    }

    fn set(&mut self, cluster: &Cluster, id: PodId, countdown: Option<Countdown>) {
        match countdown {
            Some(countdown) => self.countdowns.insert(id, countdown),
            None => _ = self.countdowns.remove(id),
        }
        match countdown.filter(|_| cluster.pod(id).is_some_and(|pod| !pod.is_terminating())) {
            Some(countdown) => self.timers.set(id, countdown.due()),
            None => self.timers.cancel(id),
        }
    }
}

impl Countdown {
    /// The countdown of a pod that meets its node's taints now. `None` if it may stay.
    fn afresh(cluster: &Cluster, pod: &Pod, node: &Node, now: Time) -> Option<Countdown> {
        let each = evicting_taints(node).filter_map(|(taint, _)| Countdown::under(pod, *taint, now));
        let shortest = each.min_by_key(|countdown| countdown.tolerated)?;
        if cluster.is_node_unreadable(node.name) || cluster.is_pod_unreadable(pod) {
            return None;
        }
        // A kubelet makes its static pods tolerate every NoExecute taint. Where one does not, only its mirror is
        // deleted, and made again for ever while the containers run on.
        (*cluster.rules_of(pod) != Rules::Static).then_some(shortest)
    }

    /// The countdown that an earlier controller began, if the cluster records when.
    fn recalled(pod: &Pod, node: &Node, now: Time) -> Option<Countdown> {
        let timed =
            evicting_taints(node).filter_map(|(taint, added)| Some((Countdown::under(pod, *taint, now)?, added)));
        let dated = timed
            .map(|(countdown, added)| Some(Countdown { started: (*added)?.max(pod.bound?).min(now), ..countdown }));
        let dated: Vec<Countdown> = dated.collect::<Option<_>>()?;
        dated.into_iter().min_by_key(|countdown| (countdown.started, countdown.tolerated))
    }

    /// The first toleration that matches decides, however short a later one is.
    fn under(pod: &Pod, taint: Taint, started: Time) -> Option<Countdown> {
        let tolerated = match pod.shape.spec.tolerations.iter().find(|toleration| toleration.tolerates(&taint)) {
            Some(first) => Some(Span::seconds(first.seconds.filter(|seconds| *seconds <= LONGEST_SECONDS)?.max(0))),
            None => None,
        };
        Some(Countdown { started, taint, tolerated })
    }

    /// A running countdown never moves, and only a taint that is not tolerated at all cuts it short.
    fn or_keep(self, running: Option<Countdown>) -> Countdown {
        running.filter(|running| self.tolerated.is_some() && running.tolerated.is_some()).unwrap_or(self)
    }

    /// Whether its taint went and came back while the view was stale.
    fn was_cancelled_unseen(&self, node: &Node) -> bool {
        node.taints.iter().any(|(taint, added)| *taint == self.taint && added.is_some_and(|at| at > self.started))
    }

    fn due(&self) -> Time {
        self.started + self.tolerated.unwrap_or(Span::ZERO)
    }
}

/// Whether the taints that its node has now will evict a pod, sooner or later.
pub(crate) fn will_evict(cluster: &Cluster, pod: &Pod) -> bool {
    let node = pod.node.and_then(|name| cluster.node_named(name));
    node.is_some_and(|node| Countdown::afresh(cluster, pod, node, Time::default()).is_some())
}

fn evicting_taints(node: &Node) -> impl Iterator<Item = &(Taint, Option<Time>)> {
    node.taints.iter().filter(|(taint, _)| taint.effect == Effect::NoExecute)
}
