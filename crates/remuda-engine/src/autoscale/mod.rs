//! Node pools that scale themselves, by Cluster Autoscaler's rules.
//!
//! Scale-up and scale-down only decide: they store orders and removals in a pool's status. The pool's `Keeper` makes
//! those come true, and picks them up again after a restart.

mod action;
mod blockers;
mod census;
mod daemons;
mod doubt;
mod draft;
mod evictions;
mod explain;
mod keeper;
mod marks;
mod picture;
mod protection;
mod report;
mod roster;
mod scale_down;
mod scale_up;
mod settings;

use imbl::OrdMap;
use remuda_model::{Change, Cluster, NodeChange, NodeEvent, PodEvent, Span, Sym, Time};

pub use self::action::{PoolAction, delete_pool, start_roll};
pub use self::blockers::{Hold, Utilization};
pub use self::explain::{Keep, NodeExplanation, PodExplanation, explain_node, explain_scale_up};
use self::keeper::Keeper;
pub use self::keeper::{RollProgress, Snag, roll_progress};
pub(crate) use self::marks::REPLACE;
pub use self::protection::Protection;
pub use self::report::{Passed, PoolReport, WhyNot};
use self::roster::{Health, Roster};
use self::scale_down::ScaleDown;
use self::scale_up::ScaleUp;
pub use self::settings::{AutoscalerSettings, Expander, Expanders};
use crate::{Report, Turn};

#[derive(Clone, Debug, Default)]
pub struct Autoscaler {
    /// `None` until there is a pool.
    roster: Option<Roster>,
    keepers: OrdMap<Sym, Keeper>,
    scale_up: ScaleUp,
    scale_down: ScaleDown,
    last_scan: Option<Time>,
    next_scan: Option<Time>,
    is_halted: bool,
}

impl Autoscaler {
    pub fn new(seed: u64) -> Autoscaler {
        Autoscaler { scale_up: ScaleUp::new(seed), ..Autoscaler::default() }
    }

    pub fn step(&mut self, turn: &mut Turn) {
        let mut roster = match self.roster.take() {
            _ if turn.cluster().pools().next().is_none() => {
                (self.keepers, self.next_scan) = (OrdMap::new(), None);
                return;
            }
            Some(roster) if !turn.resync => roster,
            _ => self.start_over(turn),
        };
        self.note_changes(turn, &mut roster);
        // These come again in the next turn, but a count that lacked them now would be wrong.
        for change in turn.cluster().changes() {
            if let Change::Node(change) = change {
                self.note_node(turn, &mut roster, change);
            }
        }
        self.keep_pools(turn, &roster);
        if self.next_scan.take_if(|due| *due <= turn.now).is_some() {
            self.scan(turn, &roster);
        }
        self.roster = Some(roster);
    }

    pub fn next_wake(&self) -> Option<Time> {
        self.keepers.values().filter_map(Keeper::next_wake).chain(self.next_scan).min()
    }

    /// From now on, scale-down takes only unready nodes. It is for a sweep, which asks what one failure does: the
    /// evictions of a scale-down that was coming anyway are no part of that.
    pub fn keep_ready_nodes(&mut self) {
        self.scale_down.keep_ready_nodes();
    }

    /// Whether it has something under way, as against merely looking again after each change.
    pub fn has_plans(&self, cluster: &Cluster, now: Time) -> bool {
        let mut backoffs = cluster.pools().filter_map(|pool| pool.status.backoff.as_ref());
        self.keepers.values().any(|keeper| keeper.next_wake().is_some())
            || self.scale_down.has_unneeded()
            || backoffs.any(|backoff| now < backoff.until())
    }

    fn start_over(&mut self, turn: &Turn) -> Roster {
        let (cluster, roster) = (turn.cluster(), Roster::of(turn.cluster(), &turn.settings.autoscaler));
        self.scale_down.reset();
        for pool in cluster.pools() {
            self.stir(pool.name);
            roster.crew(pool.name).notable.into_iter().for_each(|node| self.scale_down.note_change(Some(node)));
        }
        if cluster.pools().any(|pool| !pool.limits_assumed) {
            self.next_scan = Some(turn.now);
        }
        roster
    }

    fn stir(&mut self, pool: Sym) {
        self.keepers.entry(pool).or_default().is_stale = true;
    }

    fn note_changes(&mut self, turn: &Turn, roster: &mut Roster) {
        if turn.changes.is_empty() {
            return;
        }
        let cluster = turn.cluster();
        let has_news = turn.changes.iter().any(|change| !matches!(change, Change::Node(_) | Change::Pool(_)));
        for pool in cluster.pools().filter(|pool| has_news && pool.status.waits_for.is_some()) {
            self.keepers.entry(pool.name).or_default().look_again(turn);
        }
        let is_autoscaled = cluster.pools().any(|pool| pool.is_autoscaled());
        let mut wants_scan = false;
        for change in turn.changes {
            let node = match change {
                Change::Node(NodeChange { what: NodeEvent::Heartbeat, .. }) => continue,
                Change::Node(change) => {
                    self.note_node(turn, roster, change);
                    Some(change.id)
                }
                Change::Pool(name) => {
                    self.stir(*name);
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

    fn note_node(&mut self, turn: &Turn, roster: &mut Roster, change: &NodeChange) {
        let cluster = turn.cluster();
        let before = roster.update(cluster, change.id, &turn.settings.autoscaler);
        change.pool.into_iter().chain(before.and_then(|seat| seat.pool)).for_each(|pool| self.stir(pool));
        if let Some(seat) = before.filter(|_| cluster.node(change.id).is_none())
            && let Some(pool) = seat.pool.and_then(|pool| cluster.pool(pool))
            && !pool.status.removals.contains_key(&seat.machine)
        {
            self.keepers.entry(pool.name).or_default().note_loss(seat.slot);
        }
    }

    fn keep_pools(&mut self, turn: &mut Turn, roster: &Roster) {
        let due = self.keepers.iter().filter(|(_, keeper)| keeper.is_due(turn.now));
        for name in due.map(|(name, _)| *name).collect::<Vec<Sym>>() {
            if turn.cluster().pool(name).is_none() {
                self.keepers.remove(&name);
            } else if turn.cluster().pool_doubt(name).is_some() {
                // It starts afresh from the pool's status, as after a restart.
                self.keepers.remove(&name);
                doubt::hold_still(turn, roster, name);
            } else if let Some(keeper) = self.keepers.get_mut(&name) {
                keeper.step(turn, roster, name);
            }
        }
    }

    /// On the first tick from then on that has had no scan.
    fn scan_at(&mut self, turn: &Turn, moment: Time) {
        let earliest = self.last_scan.map_or(turn.now, |last| turn.now.max(last + Span(1)));
        let tick = moment.max(earliest).next_tick(turn.origin, turn.settings.autoscaler.period());
        self.next_scan = Some(self.next_scan.map_or(tick, |next| next.min(tick)));
    }

    fn scan(&mut self, turn: &mut Turn, roster: &Roster) {
        self.last_scan = Some(turn.now);
        self.check_health(turn, roster);
        let grows = self.scale_up.scan(turn, roster);
        let shrinks = self.scale_down.scan(turn, roster, self.is_halted);
        let backoffs = turn.cluster().pools().filter_map(|pool| Some(pool.status.backoff.as_ref()?.until()));
        if let Some(wake) = backoffs.filter(|until| turn.now < *until).chain(grows).chain(shrinks).min() {
            self.scan_at(turn, wake);
        }
    }

    fn check_health(&mut self, turn: &mut Turn, roster: &Roster) {
        let outage = census::outage(turn.cluster(), roster, &turn.settings.autoscaler);
        if std::mem::replace(&mut self.is_halted, outage.is_some()) != outage.is_some() {
            let halted = |Health { unready, nodes }| PoolReport::Halted { unready, nodes };
            turn.report(Report::Pool(outage.map_or(PoolReport::Resumed, halted)));
        }
    }
}
