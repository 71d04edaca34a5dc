//! Takes one pool's nodes through launch, drain and removal, a few at a time.

use std::collections::{BTreeMap, VecDeque};

use remuda_engine::Report;
use remuda_engine::admission::{self, Refusal, Request};
use remuda_engine::drain::{self, DrainOptions, DrainReport};
use remuda_model::{Cluster, NodeId, NodeTemplate, Pod, PodId, Span, Sym, Time, stable_hash};
use remuda_sim::Step;
use remuda_sim::scenario::{NodeStep, Nodes};

use super::blockers::{self, Snag};
use super::groups::Group;
use super::provider::{Rules, Succession};
use super::run::Run;
use super::{Provider, State, machines};

/// Before a node is drained again of the pods that came back to it.
const RETRY: Span = Span::seconds(5);

/// An old node that is under way.
struct Slot {
    name: Sym,
    id: NodeId,
    zone: Option<Sym>,
    was_cordoned: bool,
    successor: NodeTemplate,
    stage: Stage,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Stage {
    /// Its successor is Ready then.
    Launching(Time),
    AwaitingTurn,
    Draining {
        since: Time,
        attempt: Attempt,
    },
    /// Its machine is ended then.
    Drained(Time),
    /// It is out of service, and it or its successor is back then.
    Away(Time),
    Done,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Attempt {
    Running,
    Finished,
    /// An eviction met an error.
    Failed,
    DueAt(Time),
}

struct Roll {
    rules: Rules,
    queue: VecDeque<Sym>,
    slots: Vec<Slot>,
    has_cordoned_all: bool,
}

pub(super) fn replace(run: &mut Run, group: &Group, rules: Rules) {
    let queue = order(run.world.cluster(), group, &rules, run.seed());
    let mut roll = Roll { rules, queue, slots: Vec::new(), has_cordoned_all: false };
    run.note_progress();
    while !(roll.queue.is_empty() && roll.slots.is_empty() || run.world.is_halted()) {
        let before: Vec<Stage> = roll.slots.iter().map(|slot| slot.stage).collect();
        roll.take_nodes(run);
        roll.bring_nodes_up(run);
        roll.start_drains(run);
        roll.follow_drains(run);
        roll.end_machines(run);
        let has_moved = !roll.slots.iter().map(|slot| slot.stage).eq(before);
        roll.slots.retain(|slot| slot.stage != Stage::Done);
        if !has_moved && !roll.slots.is_empty() && !run.wait(roll.next_timer()) {
            roll.leave_hanging(run);
        }
    }
}

/// EKS picks at random, once it has launched a node in each zone. The others go by name.
fn order(cluster: &Cluster, group: &Group, rules: &Rules, seed: u64) -> VecDeque<Sym> {
    let zone = |name: &Sym| cluster.node_named(*name).and_then(|node| node.zone());
    let mut nodes = group.nodes.clone();
    if rules.goes_zone_by_zone() {
        nodes.sort_by_cached_key(zone);
    } else if rules.provider == Provider::Eks {
        nodes.sort_by_cached_key(|name| stable_hash(&(seed, name)));
        let mut counts = BTreeMap::new();
        let mut turn = |name: &Sym| *counts.entry(zone(name)).and_modify(|count| *count += 1).or_insert(0_usize);
        let mut in_turn: Vec<(usize, Sym)> = nodes.iter().map(|name| (turn(name), *name)).collect();
        in_turn.sort_by_key(|(turn, _)| *turn);
        nodes = in_turn.into_iter().map(|(_, name)| name).collect();
    }
    nodes.into()
}

impl Roll {
    fn take_nodes(&mut self, run: &mut Run) {
        if self.rules.goes_in_batches() && !self.slots.is_empty() {
            return;
        }
        while self.slots.len() < self.rules.in_hand
            && let Some(name) = self.queue.pop_front()
        {
            let Some(slot) = self.slot_for(run, name) else {
                run.note_replaced();
                continue;
            };
            if self.rules.goes_zone_by_zone() && self.slots.first().is_some_and(|first| first.zone != slot.zone) {
                return self.queue.push_front(name);
            }
            self.slots.push(slot);
        }
    }

    /// `None` if something else has removed the node.
    fn slot_for(&self, run: &Run, name: Sym) -> Option<Slot> {
        let cluster = run.world.cluster();
        let id = cluster.node_id(name)?;
        let (node, successor) = (cluster.node(id)?, machines::successor(cluster, id, self.rules.provider)?);
        let stage = match self.rules.succession {
            Succession::BeforeDrain => Stage::Launching(run.once_started()),
            Succession::AfterRemoval | Succession::InPlace => Stage::AwaitingTurn,
        };
        Some(Slot { name, id, zone: node.zone(), was_cordoned: node.cordoned, successor, stage })
    }

    fn bring_nodes_up(&mut self, run: &mut Run) {
        let now = run.world.now();
        let is_due = |slot: &Slot| matches!(slot.stage, Stage::Launching(due) | Stage::Away(due) if due <= now);
        if !self.slots.iter().any(is_due) {
            return;
        }
        let cordons_all = self.rules.cordons_all() && !std::mem::replace(&mut self.has_cordoned_all, true);
        run.edit(|cluster, now| {
            for slot in self.slots.iter().filter(|slot| is_due(slot)) {
                match self.rules.succession {
                    Succession::InPlace => cluster.update_node(slot.id, |node| node.cordoned = slot.was_cordoned),
                    _ => machines::add(cluster, &slot.successor, slot.name, now),
                }
            }
            for name in self.slots.iter().map(|slot| &slot.name).chain(&self.queue).filter(|_| cordons_all) {
                cluster.node_id(*name).into_iter().for_each(|id| cluster.update_node(id, |node| node.cordoned = true));
            }
        });
        for slot in self.slots.iter_mut().filter(|slot| is_due(slot)) {
            if matches!(std::mem::replace(&mut slot.stage, Stage::AwaitingTurn), Stage::Away(_)) {
                slot.stage = Stage::Done;
                run.note_replaced();
            }
        }
    }

    fn start_drains(&mut self, run: &mut Run) {
        let (now, rules, mut steps) = (run.world.now(), self.rules, Vec::new());
        let is_busy = |slot: &&Slot| matches!(slot.stage, Stage::Draining { .. } | Stage::Drained(_));
        let mut free = rules.draining.saturating_sub(self.slots.iter().filter(is_busy).count());
        for slot in &mut self.slots {
            let since = match slot.stage {
                Stage::AwaitingTurn if free > 0 => now,
                Stage::Draining { since, attempt: Attempt::DueAt(due) } if due <= now => since,
                _ => continue,
            };
            free -= usize::from(slot.stage == Stage::AwaitingTurn);
            let timeout = rules.drain_timeout.map(|timeout| since + timeout - now);
            let heeds_annotation = rules.provider == Provider::Karpenter && timeout.is_none();
            let protected = if heeds_annotation { blockers::protections(&run.world, slot.id) } else { Vec::new() };
            if !protected.is_empty() {
                give_up(run, slot, &rules, State::Hangs, protected);
            } else if run.world.cluster().node(slot.id).is_none() {
                slot.stage = Stage::Drained(now);
            } else if timeout.is_none_or(|left| left > Span::ZERO) {
                let drain = NodeStep::Drain(DrainOptions { timeout, ..DrainOptions::default() });
                steps.push((Span::ZERO, Step::on(Nodes::Node(slot.name), drain)));
                slot.stage = Stage::Draining { since, attempt: Attempt::Running };
            }
        }
        if !steps.is_empty() {
            run.play(&steps);
        }
    }

    fn follow_drains(&mut self, run: &mut Run) {
        for event in run.take_news() {
            let (node, ended) = match event.report() {
                Some(Report::Drain(DrainReport::Finished { node, .. })) => (*node, Attempt::Finished),
                Some(Report::Drain(DrainReport::Failed { node, .. })) => (*node, Attempt::Failed),
                _ => continue,
            };
            if let Some(Slot { stage: Stage::Draining { attempt, .. }, .. }) =
                self.slots.iter_mut().find(|slot| slot.name == node)
            {
                *attempt = ended;
            }
        }
        self.slots.iter_mut().for_each(|slot| follow_drain(run, slot, &self.rules));
    }

    fn end_machines(&mut self, run: &mut Run) {
        let now = run.world.now();
        let is_due = |slot: &Slot| matches!(slot.stage, Stage::Drained(due) if due <= now);
        let due: Vec<NodeId> = self.slots.iter().filter(|slot| is_due(slot)).map(|slot| slot.id).collect();
        if !due.is_empty() && self.rules.succession != Succession::InPlace {
            // In two writes, so that the kubelet lets go of their volumes.
            run.edit(|cluster, now| due.iter().for_each(|node| machines::kill_pods(cluster, *node, now)));
            run.edit(|cluster, _| due.iter().for_each(|node| machines::remove(cluster, *node)));
        }
        for slot in self.slots.iter_mut().filter(|slot| is_due(slot)) {
            slot.stage = Stage::Away(run.once_started());
            if self.rules.succession == Succession::BeforeDrain {
                slot.stage = Stage::Done;
                run.note_replaced();
            }
        }
    }

    fn next_timer(&self) -> Option<Time> {
        let timer = |slot: &Slot| match slot.stage {
            Stage::Launching(due) | Stage::Drained(due) | Stage::Away(due) => Some(due),
            Stage::Draining { since, attempt } => {
                let retry = if let Attempt::DueAt(due) = attempt { Some(due) } else { None };
                retry.into_iter().chain(self.rules.drain_timeout.map(|timeout| since + timeout)).min()
            }
            Stage::AwaitingTurn | Stage::Done => None,
        };
        self.slots.iter().filter_map(timer).min()
    }

    fn leave_hanging(&mut self, run: &mut Run) {
        for slot in self.slots.iter_mut().filter(|slot| matches!(slot.stage, Stage::Draining { .. })) {
            let snags = blockers::on(&run.world, slot.id);
            give_up(run, slot, &self.rules, State::Hangs, snags);
        }
        self.slots.retain(|slot| slot.stage != Stage::Done);
    }
}

fn follow_drain(run: &mut Run, slot: &mut Slot, rules: &Rules) {
    let Stage::Draining { since, attempt } = slot.stage else { return };
    let (now, cluster) = (run.world.now(), run.world.cluster());
    let is_refilled = || rules.wants_empty_node() && lodgers(cluster, slot.id).next().is_some();
    let meets_error = |(pod, _): (PodId, &Pod)| {
        !matches!(admission::judge(cluster, Request::Evict(pod)), Ok(()) | Err(Refusal::Budget { .. }))
    };
    let would_fail_again = || lodgers(cluster, slot.id).map(meets_error).min() == Some(true);
    let is_late = rules.drain_timeout.is_some_and(|timeout| since + timeout <= now);
    let is_fatal = attempt == Attempt::Failed && !rules.retries_errors();
    match attempt {
        Attempt::Finished if !is_refilled() => slot.stage = Stage::Drained(now + rules.pause_after_drain()),
        _ if is_late && rules.forces => {
            let snags = blockers::on(&run.world, slot.id);
            run.note_forced(rules.provider, rules.drain_timeout, snags);
            run.edit(|cluster, now| machines::kill_pods(cluster, slot.id, now));
            slot.stage = Stage::Drained(now + rules.pause_after_drain());
        }
        _ if is_late || is_fatal => {
            let snags = blockers::on(&run.world, slot.id);
            give_up(run, slot, rules, State::Fails, snags);
        }
        Attempt::Finished => slot.stage = Stage::Draining { since, attempt: Attempt::DueAt(now + RETRY) },
        Attempt::Failed if !would_fail_again() => {
            slot.stage = Stage::Draining { since, attempt: Attempt::DueAt(now + RETRY) };
        }
        Attempt::Failed | Attempt::Running | Attempt::DueAt(_) => {}
    }
}

/// The plan ends here. The node is left as it is and the rest are played, to find the blockers that come later.
fn give_up(run: &mut Run, slot: &mut Slot, rules: &Rules, state: State, snags: Vec<Snag>) {
    run.note_stop(state, slot.name, rules.provider, rules.drain_timeout, snags);
    slot.stage = Stage::Done;
}

fn lodgers(cluster: &Cluster, node: NodeId) -> impl Iterator<Item = (PodId, &Pod)> {
    cluster.tenants(node).filter(|(_, pod)| !pod.is_finished() && drain::takes(cluster, pod))
}
