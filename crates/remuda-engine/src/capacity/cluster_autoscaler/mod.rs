//! Cluster Autoscaler's policy: at each scan it orders machines for pending pods, and picks unneeded nodes to remove.

mod explain;
mod scale_down;
mod scale_up;

use remuda_model::{Change, NodeChange, NodeEvent, PodEvent, Span, Time};

pub use self::explain::{Keep, NodeExplanation, PodExplanation};
pub(super) use self::explain::{explain_node, explain_scale_up};
use self::scale_down::ScaleDown;
use self::scale_up::ScaleUp;
use super::PoolReport;
use super::machine_counts::outage;
use super::node_index::{Health, NodeIndex};
use super::removal::blockers::Judge;
use crate::Turn;

#[derive(Clone, Debug, Default)]
pub(crate) struct ClusterAutoscaler {
    scale_up: ScaleUp,
    pub(crate) scale_down: ScaleDown,
    last_scan: Option<Time>,
    pub(crate) next_scan: Option<Time>,
    is_halted: bool,
}

impl ClusterAutoscaler {
    pub(crate) fn new(seed: u64) -> ClusterAutoscaler {
        ClusterAutoscaler { scale_up: ScaleUp::new(seed), ..ClusterAutoscaler::default() }
    }

    pub(crate) fn start_over(&mut self, turn: &Turn, node_index: &NodeIndex) {
        self.scale_down.reset();
        for node in turn.cluster().pools().flat_map(|pool| node_index.pool_nodes(pool.name).notable) {
            self.scale_down.note_change(Some(node));
        }
        if turn.cluster().pools().any(|pool| !pool.limits_assumed) {
            self.next_scan = Some(turn.now);
        }
    }

    pub(crate) fn note_changes(&mut self, turn: &Turn) {
        let cluster = turn.cluster();
        let is_autoscaled = cluster.pools().any(|pool| pool.is_autoscaled());
        let mut wants_scan = false;
        for change in turn.changes {
            let node = match change {
                Change::Node(NodeChange { what: NodeEvent::Heartbeat, .. }) => continue,
                Change::Node(change) => Some(change.id),
                Change::Pool(_) => {
                    // Verdicts are dropped once their pool is no longer autoscaled.
                    wants_scan |= self.scale_down.is_watching();
                    None
                }
                Change::Pod(change) if matches!(change.what, PodEvent::Unschedulable) => {
                    wants_scan = wants_scan || cluster.pools().any(|pool| !pool.limits_assumed);
                    None
                }
                Change::Pod(change)
                    if self.scale_down.is_watching() && !matches!(change.what, PodEvent::Ready | PodEvent::Status) =>
                {
                    change.node.and_then(|name| cluster.node_id(name))
                }
                _ => None,
            };
            if is_autoscaled {
                self.scale_down.note_change(node);
                wants_scan = true;
            }
        }
        if wants_scan {
            self.scan_at(turn, turn.now);
        }
    }

    /// On the first tick from then on that has had no scan.
    fn scan_at(&mut self, turn: &Turn, moment: Time) {
        let earliest = self.last_scan.map_or(turn.now, |last| turn.now.max(last + Span(1)));
        let tick = moment.max(earliest).next_tick(turn.origin, turn.settings.autoscaler.period());
        self.next_scan = Some(self.next_scan.map_or(tick, |next| next.min(tick)));
    }

    pub(crate) fn scan_if_due(&mut self, turn: &mut Turn, node_index: &NodeIndex) {
        if self.next_scan.take_if(|due| *due <= turn.now).is_none() {
            return;
        }
        self.last_scan = Some(turn.now);
        self.check_health(turn, node_index);
        let grows = self.scale_up.scan(turn, node_index);
        let shrinks = self.scale_down.scan(turn, node_index, self.is_halted);
        let backoffs = turn.cluster().pools().filter_map(|pool| Some(pool.status.backoff.as_ref()?.until()));
        if let Some(wake) = backoffs.filter(|until| turn.now < *until).chain(grows).chain(shrinks).min() {
            self.scan_at(turn, wake);
        }
    }

    fn check_health(&mut self, turn: &mut Turn, node_index: &NodeIndex) {
        let outage =
            outage(Judge { cluster: turn.cluster(), settings: &turn.settings.autoscaler, now: turn.now }, node_index);
        if std::mem::replace(&mut self.is_halted, outage.is_some()) != outage.is_some() {
            let halted = |Health { unready, nodes }| PoolReport::Halted { unready, nodes };
            turn.report(outage.map_or(PoolReport::Resumed, halted));
        }
    }
}
