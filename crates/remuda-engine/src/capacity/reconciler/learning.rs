//! Decides when a new node has started, and learns from it what the pool's next nodes will be.

use std::sync::Arc;

use remuda_model::{
    Labels, Learned, Node, NodeTemplate, Registration, Resources, Span, Sym, Taint, Time, is_agent_key, names,
};

use super::Reconcile;
use crate::capacity::node_index::{has_started, missing_resource};
use crate::capacity::removal::stages::Member;

/// How long a Ready node has to lose a taint that nothing is known of, before pods look to other pools.
const TAINT_GRACE: Span = Span::minutes(2);

/// A new node as it was first seen. After a restart, that is as it is then.
#[derive(Clone, Debug)]
pub(crate) struct Arrival {
    labels: Labels,
    taints: Vec<Taint>,
    started: Option<Time>,
}

/// What a node that has joined is still waiting for.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Awaited {
    /// To be Ready, and without its startup taints.
    Start,
    Resource(Sym),
    /// To lose a taint that may turn out to be there for good.
    Taint,
}

impl Reconcile<'_> {
    /// Starts over after an edit, and otherwise follows the node that the pool learned from.
    pub(crate) fn review_lessons(&mut self) {
        let pool = &self.update.pool;
        let Some(spec) = pool.learning_spec() else { return };
        match &pool.status.learned {
            None => self.update.pool.status.learned = Some(self.first_lessons(spec.basis().into())),
            Some(_) if pool.has_outdated_lessons() => {
                let (basis, after_token) = (spec.basis().into(), pool.status.tokens_used);
                self.update.pool.status.learned = Some(Learned { basis, after_token, ..Learned::default() });
                self.update.pool.status.purchases.clear();
            }
            Some(learned) => {
                let node = learned.node.and_then(|name| self.cluster.node_named(name));
                if let Some((held, node)) = learned.registration.as_ref().zip(node) {
                    self.store(followed(held, node, &spec.taints), node.name);
                }
            }
        }
    }

    /// From the nodes that were there before the autoscaler was.
    fn first_lessons(&self, basis: Arc<str>) -> Learned {
        let Some((node, mut registration)) = self.cluster.presumed_registration(&self.update.pool) else {
            return Learned { basis, ..Learned::default() };
        };
        let is_young = |node: &Node| self.now < node.created + self.settings.max_provision_time;
        if !self.members().any(|(_, node)| is_young(node)) {
            self.drop_unseen_resources(&mut registration);
        }
        Learned { basis, after_token: 0, registration: Some(Arc::new(registration)), node: Some(node) }
    }

    /// `None` once the node of an order has started.
    pub(crate) fn awaited(&mut self, token: Sym, node: &Node) -> Option<Awaited> {
        let first_sight =
            || Arrival { labels: node.labels.clone(), taints: node.taints().copied().collect(), started: None };
        let arrival = self.reconciler.arrivals.entry(token).or_insert_with(first_sight);
        if !has_started(node, self.settings) || node.taints().any(|taint| is_agent_key(&taint.key)) {
            return Some(Awaited::Start);
        }
        let (started, born_with) = (*arrival.started.get_or_insert(self.now), arrival.taints.clone());
        let pool = &self.update.pool;
        if let Some(resource) = missing_resource(pool, node) {
            return Some(Awaited::Resource(resource));
        }
        let predicted = &pool.template(node.slot()).filter(|_| pool.learning_spec().is_some())?.node;
        let is_unexpected = |taint: &&Taint| {
            taint.is_hard()
                && born_with.contains(taint)
                && !self.settings.is_passing_taint(taint.key)
                && predicted.taints().all(|known| known != *taint)
        };
        let was_lifted_before =
            |taint: &Taint| pool.registration().is_some_and(|held| held.startup_taints.contains(&taint.key));
        let keeps_pods_out =
            |taint: &Taint| self.cluster.unbound_pods().any(|(_, pod)| !pod.shape.spec.tolerates(taint));
        let (known, unknown): (Vec<&Taint>, Vec<&Taint>) =
            node.taints().filter(is_unexpected).partition(|taint| was_lifted_before(taint));
        let waits =
            !known.is_empty() || unknown.into_iter().any(keeps_pods_out) && !self.has_come(started + TAINT_GRACE);
        waits.then_some(Awaited::Taint)
    }

    /// `is_overdue` if the node has had all its time, so that what it lacks or keeps now is taken to be for good.
    pub(crate) fn learn(&mut self, token: Sym, member @ (_, node): Member, is_overdue: bool) {
        let pool = &self.update.pool;
        let is_current = pool.status.learned.as_ref().is_some_and(|held| token > self.update.token(held.after_token));
        let (Some(spec), Some(arrival), Some(NodeTemplate { node: predicted, .. }), true) =
            (pool.learning_spec(), self.reconciler.arrivals.get(&token), pool.template(node.slot()), is_current)
        else {
            return;
        };
        // The cloud's controller gives a node its place and type a moment after it has registered.
        let label = |(key, value): (Sym, Sym)| match arrival.labels.get(key) {
            Some(first) => Some((key, first)),
            None => (predicted.labels.get(key).is_some() || key.starts_with("topology.")).then_some((key, value)),
        };
        let is_own_name = |(key, value): &(Sym, Sym)| *key == names::HOSTNAME || *value == node.name;
        let labels = node.labels.iter().filter_map(label).filter(|label| !is_own_name(label)).collect();

        let is_passing = |taint: &&Taint| self.settings.is_passing_taint(taint.key);
        let mut startup_taints = pool.registration().map(|held| held.startup_taints.clone()).unwrap_or_default();
        let mut taints: Vec<Taint> = spec.taints.iter().filter(is_passing).copied().collect();
        for taint in arrival.taints.iter().filter(|taint| !is_passing(taint)) {
            let (is_there, was_lifted) = (node.taints().any(|held| held == taint), startup_taints.contains(&taint.key));
            if is_there && (is_overdue || !was_lifted) {
                startup_taints.retain(|key| *key != taint.key);
                taints.push(*taint);
            } else if !was_lifted {
                startup_taints.push(taint.key);
            }
        }

        let (mut capacity, mut allocatable) = (node.capacity.clone(), self.cluster.room_for_pods(member));
        // One broken machine does not speak for its pool, so what it lacks stays if another node has it.
        capacity.fill_in(&predicted.capacity);
        allocatable.fill_in(&predicted.allocatable);
        let mut registration = Registration { labels, taints, startup_taints, capacity, allocatable };
        if is_overdue {
            self.drop_unseen_resources(&mut registration);
        }
        self.store(registration, node.name);
    }

    fn drop_unseen_resources(&self, registration: &mut Registration) {
        let is_seen = |(name, _): &(Sym, i64)| self.members().any(|(_, node)| node.allocatable.get(name) > 0);
        registration.capacity.other.retain(is_seen);
        registration.allocatable.other.retain(is_seen);
    }

    fn store(&mut self, registration: Registration, node: Sym) {
        if let Some(learned) = &mut self.update.pool.status.learned {
            (learned.registration, learned.node) = (Some(Arc::new(registration)), Some(node));
        }
    }
}

/// An agent may be slow. A taint that the pool declares stays, whatever is done to one node.
fn followed(held: &Registration, node: &Node, declared: &[Taint]) -> Registration {
    let stays = |taint: &Taint| declared.contains(taint) || node.has_taint(&taint.key, Some(taint.effect));
    let (taints, lifted): (Vec<Taint>, Vec<Taint>) = held.taints.iter().copied().partition(stays);
    let with_late = |held: &Resources, shown: &Resources| {
        let mut all = held.clone();
        all.fill_in(shown);
        all
    };
    Registration {
        labels: held.labels.clone(),
        taints,
        startup_taints: held.startup_taints.iter().copied().chain(lifted.iter().map(|taint| taint.key)).collect(),
        capacity: with_late(&held.capacity, &node.capacity),
        allocatable: with_late(&held.allocatable, &node.allocatable),
    }
}
