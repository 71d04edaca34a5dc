//! The machines below the nodes, indexed so that a pool finds its few unsettled ones without visiting the rest.

use imbl::OrdSet;
use smallvec::SmallVec;

use super::Cluster;
use crate::{Change, CowMap, Instance, Node, Sym};

#[derive(Clone, Debug, Default)]
pub(super) struct Instances {
    by_id: CowMap<Sym, Instance>,
    /// Each with its pool, token and id.
    by_token: OrdSet<(Sym, Sym, Sym)>,
    /// By machine, the pool of each Node that names it.
    claimants: CowMap<Sym, SmallVec<[Option<Sym>; 1]>>,
    /// Each with its pool and id.
    unjoined: OrdSet<(Sym, Sym)>,
}

impl Instances {
    pub(super) fn note_node(&mut self, old: Option<&Node>, new: Option<&Node>) {
        let claim = |node: &Node| (node.machine(), node.pool);
        let (old, new) = (old.map(claim), new.map(claim));
        if old == new {
            return;
        }
        if let Some((machine, pool)) = old
            && let Some(mut pools) = self.claimants.remove(&machine)
        {
            if let Some(at) = pools.iter().position(|held| *held == pool) {
                pools.remove(at);
            }
            self.claimants.extend((!pools.is_empty()).then_some((machine, pools)));
            self.review(machine);
        }
        if let Some((machine, pool)) = new {
            self.claimants.entry(machine).or_default().push(pool);
            self.review(machine);
        }
    }

    fn review(&mut self, id: Sym) {
        let Some((instance, pool)) = self.by_id.get(&id).and_then(|it| Some((it, it.pool?))) else { return };
        match instance.state.is_gone() || self.claimants.get(&id).is_some_and(|pools| pools[..] == [Some(pool)]) {
            true => self.unjoined.remove(&(pool, id)),
            false => self.unjoined.insert((pool, id)),
        };
    }

    fn insert(&mut self, instance: Instance) {
        let id = instance.id;
        self.remove(id);
        self.by_token.extend(instance.pool.zip(instance.token).map(|(pool, token)| (pool, token, id)));
        self.by_id.insert(id, instance);
        self.review(id);
    }

    fn remove(&mut self, id: Sym) -> Option<Instance> {
        let instance = self.by_id.remove(&id)?;
        if let Some(pool) = instance.pool {
            self.unjoined.remove(&(pool, id));
            self.by_token.remove(&(pool, instance.token.unwrap_or_default(), id));
        }
        Some(instance)
    }
}

impl Cluster {
    pub fn instance(&self, id: Sym) -> Option<&Instance> {
        self.instances.by_id.get(&id)
    }

    pub fn instances(&self) -> impl Iterator<Item = &Instance> {
        self.instances.by_id.values()
    }

    /// Those of a pool that were launched with this token or a later one, in that order.
    pub fn instances_since(&self, pool: Sym, token: Sym) -> impl Iterator<Item = &Instance> {
        let later = self.instances.by_token.range((pool, token, Sym::default())..);
        later.take_while(move |(own, ..)| *own == pool).filter_map(|(.., id)| self.instance(*id))
    }

    /// The live ones of a pool, but for those that have exactly one Node, which is in that pool.
    pub fn unjoined_instances(&self, pool: Sym) -> impl Iterator<Item = &Instance> {
        let later = self.instances.unjoined.range((pool, Sym::default())..);
        later.take_while(move |(own, _)| *own == pool).filter_map(|(_, id)| self.instance(*id))
    }

    /// Comes as a change of its pool, or of the pool with the empty name if it has none.
    pub fn set_instance(&mut self, instance: Instance) {
        if self.instance(instance.id) != Some(&instance) {
            self.changes.push(Change::Pool(instance.pool.unwrap_or_default()));
            self.instances.insert(instance);
        }
    }

    pub fn remove_instance(&mut self, id: Sym) {
        if let Some(instance) = self.instances.remove(id) {
            self.changes.push(Change::Pool(instance.pool.unwrap_or_default()));
        }
    }

    /// Whether the provider says so. Silence from the node proves nothing.
    pub fn machine_is_off(&self, node: &Node) -> bool {
        self.instance(node.machine()).is_some_and(|instance| instance.state.is_off())
    }
}
