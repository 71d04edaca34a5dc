//! Keeps one pool at its target, as a cloud's group would: it follows up orders, replaces what is lost, obeys the
//! limits, rolls, and sees each removal through.

mod learning;
mod orders;
mod roll;
mod size;
mod unanswered;
mod upgrade;

use std::cell::RefCell;
use std::sync::Arc;

use imbl::{OrdMap, OrdSet, Vector};
use remuda_model::{Change, Cluster, NodeId, PodId, Pool, PoolState, RemovalReason, RemovalStage, Slot, Sym, Time};

pub use self::roll::{RollProgress, Snag, roll_progress};
pub(crate) use self::unanswered::hold_still;
use crate::capacity::machine_counts::MachineCounts;
use crate::capacity::node_index::NodeIndex;
use crate::capacity::pool_update::PoolUpdate;
use crate::capacity::removal::blockers::Judge;
use crate::capacity::removal::stages::Member;
use crate::capacity::{AutoscalerSettings, PoolAction, PoolReport, Protection};
use crate::drain::{Drain, DrainState};
use crate::{Action, Turn};

/// What is asked of the provider: a launch by its token, or a stage of a removal by its instance.
type Request = (Sym, Option<RemovalStage>);

/// Remembers only what saves work or noise. What must survive a restart is in the pool's status.
#[derive(Clone, Debug, Default)]
pub(crate) struct PoolReconciler {
    /// When each request was last made.
    asked: OrdMap<Request, Time>,
    /// When each machine was first seen without a Node.
    strays: OrdMap<Sym, Time>,
    /// By token: the nodes that have joined and are still starting.
    arrivals: OrdMap<Sym, learning::Arrival>,
    /// The slots of machines that are to be replaced by their like.
    vacancies: Vector<Slot>,
    /// By the node's name.
    pub(crate) drains: OrdMap<Sym, Drain>,
    /// The start of the running roll, and the nodes that it has yet to take.
    roll_queue: Option<(Time, Vector<NodeId>)>,
    /// The pods whose refused eviction has been reported.
    pub(crate) refused: OrdSet<PodId>,
    /// When to look again, if nothing changes before.
    wake: Option<Time>,
    pub(crate) is_stale: bool,
}

/// One look at a pool.
pub(crate) struct Reconcile<'a> {
    pub(crate) cluster: &'a Cluster,
    pub(crate) node_index: &'a NodeIndex,
    pub(crate) settings: &'a AutoscalerSettings,
    pub(crate) now: Time,
    origin: Time,
    pub(crate) update: PoolUpdate,
    pub(crate) reconciler: &'a mut PoolReconciler,
    asked_before: OrdMap<Request, Time>,
    pub(crate) to_drain: Vec<(NodeId, RemovalReason)>,
    /// The first reason found to keep a node that should go.
    waits_for: Option<(Sym, Protection)>,
    /// With the pool as it was then. Counting visits every unready node, and most stages change nothing.
    last_count: RefCell<Option<(Pool, MachineCounts<'a>)>>,
}

impl PoolReconciler {
    pub(crate) fn note_loss(&mut self, slot: Slot) {
        self.vacancies.push_back(slot);
    }

    /// At the next scan, since any change to a pod or a volume may end a wait.
    pub(crate) fn look_again(&mut self, turn: &Turn) {
        let scan = turn.now.next_tick(turn.origin, turn.settings.autoscaler.period());
        self.wake = Some(self.wake.map_or(scan, |wake| wake.min(scan)));
    }

    pub(crate) fn is_due(&self, now: Time) -> bool {
        self.is_stale || !self.drains.is_empty() || self.wake.is_some_and(|wake| wake <= now)
    }

    pub(crate) fn next_wake(&self) -> Option<Time> {
        self.drains.values().filter_map(Drain::next_wake).chain(self.wake).min()
    }

    pub(crate) fn step(&mut self, turn: &mut Turn, node_index: &NodeIndex, pool: Sym) {
        self.step_drains(turn);
        let is_stale = std::mem::take(&mut self.is_stale);
        if self.wake.take_if(|wake| is_stale || *wake <= turn.now).is_none() && !is_stale {
            return;
        }
        let cluster = turn.cluster();
        let Some(update) = cluster.pool(pool).map(PoolUpdate::of) else { return };
        let mut reconcile = Reconcile {
            cluster,
            node_index,
            settings: &turn.settings.autoscaler,
            now: turn.now,
            origin: turn.origin,
            update,
            asked_before: std::mem::take(&mut self.asked),
            reconciler: self,
            to_drain: Vec::new(),
            waits_for: None,
            last_count: RefCell::default(),
        };
        reconcile.run();
        let is_upgrading = reconcile.is_upgrading();
        let Reconcile { update, to_drain, .. } = reconcile;
        update.commit(turn);
        for (node, reason) in to_drain {
            let drain = match reason {
                // A roll stands for the provider's own upgrade, which goes on whatever is lost.
                RemovalReason::Roll if !is_upgrading => Drain::start(turn, node, Default::default()),
                _ => Drain::start_careful(turn, node),
            };
            self.drains.insert(drain.name, drain);
        }
    }

    fn step_drains(&mut self, turn: &mut Turn) {
        if self.drains.is_empty() {
            return;
        }
        let mut budgets_changed = false;
        for change in turn.changes {
            match change {
                Change::Pod(pod) => self.is_stale |= pod.node.is_some_and(|node| self.drains.contains_key(&node)),
                Change::Budget(_) => budgets_changed = true,
                _ => {}
            }
        }
        for (name, mut drain) in std::mem::take(&mut self.drains) {
            drain.step(turn);
            if budgets_changed && drain.state == DrainState::Failed {
                self.is_stale = true;
            } else {
                self.drains.insert(name, drain);
            }
        }
    }
}

impl<'a> Reconcile<'a> {
    fn run(&mut self) {
        // What is under way is seen through, but nothing more is taken away that could not be made up for.
        if self.update.pool.fault.is_some() && !self.update.pool.deleting {
            self.follow_orders();
            self.advance_removals();
            return self.publish_state();
        }
        self.review_lessons();
        self.follow_version();
        self.follow_orders();
        self.end_strays();
        self.heed_marks();
        self.settle_target();
        self.shed_excess();
        self.feed_roll();
        self.advance_removals();
        self.fill_vacancies();
        if self.update.pool.fault.is_none() {
            self.launch_orders();
        }
        self.finish_roll();
        self.publish_wait();
        self.publish_state();
    }

    pub(crate) fn judge(&self) -> Judge<'a> {
        Judge { cluster: self.cluster, settings: self.settings, now: self.now }
    }

    fn members(&self) -> impl Iterator<Item = Member<'a>> + use<'a> {
        let (cluster, nodes) = (self.cluster, self.node_index.pool_nodes(self.update.pool.name));
        nodes.members.into_iter().filter_map(move |id| Some((id, cluster.node(id)?)))
    }

    pub(crate) fn wait_for(&mut self, node: Sym, protection: Protection) {
        self.waits_for.get_or_insert((node, protection));
    }

    fn publish_wait(&mut self) {
        let in_words =
            |(node, why): (Sym, Protection)| format!("{node} stays, since {why}; {}", why.advice(node)).into();
        let of_image = |node: Sym| {
            let advice = format!("mend the launch template's image, and annotate {node} {}=true", super::REPLACE);
            format!("{node} came with another version than the pool's, so no more are replaced; {advice}").into()
        };
        let why = self.misversioned_node().map(of_image).or(self.waits_for.take().map(in_words));
        if std::mem::replace(&mut self.update.pool.status.waits_for, why.clone()) != why
            && let Some(why) = why
        {
            self.update.report(PoolReport::Waiting { pool: self.update.pool.name, why });
        }
    }

    pub(crate) fn machine_counts(&self) -> MachineCounts<'a> {
        let (pool, mut last) = (&self.update.pool, self.last_count.borrow_mut());
        let is_current = |counted: &Pool| {
            counted.status.orders.ptr_eq(&pool.status.orders)
                && counted.status.removals.ptr_eq(&pool.status.removals)
                && Arc::ptr_eq(&counted.templates, &pool.templates)
        };
        last.take_if(|(counted, _)| !is_current(counted));
        let count = || (pool.clone(), MachineCounts::of(self.cluster, self.node_index, pool, self.settings));
        last.get_or_insert_with(count).1.clone()
    }

    /// Whether a moment has come. If it has not, the reconciler wakes then.
    pub(crate) fn has_come(&mut self, moment: Time) -> bool {
        if moment > self.now {
            self.reconciler.wake = Some(self.reconciler.wake.map_or(moment, |wake| wake.min(moment)));
        }
        moment <= self.now
    }

    pub(crate) fn next_scan(&self) -> Time {
        Time(self.now.0.saturating_add(1)).next_tick(self.origin, self.settings.period())
    }

    /// Asks at once, and again at every scan interval for as long as each round still wants it.
    pub(crate) fn ask(&mut self, request: Request, action: PoolAction) {
        let period = self.settings.period();
        let last = self.asked_before.get(&request).copied().filter(|last| self.now < *last + period);
        if last.is_none() {
            self.update.then.push(Action::Pool(action));
        }
        let last = last.unwrap_or(self.now);
        self.reconciler.asked.insert(request, last);
        self.has_come(last + period);
    }

    fn is_backed_off(&mut self) -> bool {
        let until = self.update.pool.status.backoff.as_ref().map(|backoff| backoff.until());
        until.is_some_and(|until| !self.has_come(until))
    }

    fn publish_state(&mut self) {
        let (counts, is_backed_off) = (self.machine_counts(), self.is_backed_off());
        let pool = &self.update.pool;
        let (name, target) = (pool.name, pool.status.target);
        let ready = counts.ready + counts.barred;
        let is_still = pool.status.orders.len() == counts.barred as usize
            && pool.status.removals.is_empty()
            && pool.running_roll().is_none();
        if pool.deleting && is_still && counts.size == 0 {
            return self.update.then.push(Action::Pool(PoolAction::Release { pool: name }));
        }
        let state = match (&pool.status.backoff, &pool.spec) {
            _ if let Some(fault) = &pool.fault => PoolState::Error(fault.clone()),
            (_, Some(spec)) if pool.templates.is_empty() => {
                PoolState::Error(format!("its instance type {:?} is not known", spec.instance_type).into())
            }
            (Some(backoff), _) if is_backed_off => PoolState::Error(backoff.reason.clone()),
            _ if is_still && ready == target && counts.size == target => PoolState::Provisioned,
            _ => PoolState::Resizing,
        };
        if self.update.pool.status.state.replace(state.clone()).as_ref() != Some(&state) {
            self.update.report(PoolReport::State { pool: name, state, ready, target });
        }
    }
}
