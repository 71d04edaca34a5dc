//! Which nodes are in a pool: those whose machines the provider has listed as this cluster's and that pool's.
//!
//! A label proves nothing, and any Node can have a machine's `providerID`. So each machine has at most one Node.

use std::cmp::Reverse;
use std::time::{Duration, Instant};

use remuda_model::{Cluster, Instance, InstanceState, Node, NodeId, Sym, Time, names, pool_of};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::api::Subject;
use crate::driver::view::versions::Versions;
use crate::provider::{Listed, NodeName};

/// Says that a Node's machine was once listed, for when it no longer is. It holds the pool and the Node's UID, so a
/// copy on another Node or in a restored cluster means nothing.
pub(crate) const RECEIPT: &str = "remuda.dev/listed-in";

#[derive(Default)]
pub(crate) struct Ownership {
    /// Without a provider no machine is ever ended, and a node is in the pool that its labels name.
    pub(crate) has_provider: bool,
    /// By machine.
    proofs: FxHashMap<Sym, Proof>,
    /// By node: the machine that it wrongly claims. The view shows it with none, so that it shares no machine's fate.
    pretenders: FxHashMap<Sym, Sym>,
    /// The nodes that are known to be left alone, though they seem to be a pool's.
    reported: FxHashSet<Sym>,
}

struct Proof {
    pool: Sym,
    name: NodeName,
    /// The name of its Node. It outlasts the Node of a machine that has ended, so that no other takes that one's place.
    node: Option<Sym>,
    unlisted_since: Option<Instant>,
}

/// How much speaks for a Node that has a machine's `providerID`, least first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Evidence {
    Against,
    /// Neither the Node nor the machine is touched.
    Nothing,
    Label,
    Earlier,
    Name,
}

impl Ownership {
    /// For a node on its way into the view.
    pub(crate) fn admit(&mut self, cluster: &Cluster, node: &mut Node) {
        if !self.has_provider {
            return node.pool = pool_of(&node.labels);
        }
        // A node that is put back from an earlier view has lost its claim.
        let hidden = self.pretenders.remove(&node.name).filter(|_| cluster.node_id(node.name).is_some());
        node.provider_id = node.provider_id.or(hidden);
        if let Some((machine, proof)) = node.provider_id.and_then(|id| Some((id, self.proofs.get_mut(&id)?)))
            && proof.node.is_none()
            && proof.evidence(cluster, machine, node) > Evidence::Nothing
        {
            proof.node = Some(node.name);
        }
        self.seat(cluster, node);
    }

    pub(crate) fn is_proved(&self, machine: Sym) -> bool {
        self.proofs.contains_key(&machine)
    }

    /// The receipt that a node should have, and lacks.
    pub(crate) fn owed_receipt(&self, node: &Node, versions: &Versions) -> Option<String> {
        let pool = node.pool.filter(|pool| self.has_provider && receipt(node, versions) != Some(*pool))?;
        Some(format!("{pool}/{}", versions.uid(&Subject::node(node.name))?))
    }

    pub(crate) fn note_listed(&mut self, Listed { instance, node: name, .. }: &Listed) {
        let Some(pool) = instance.pool else { return };
        let node = self.proofs.get(&instance.id).and_then(|proof| proof.node);
        self.proofs.insert(instance.id, Proof { pool, name: name.clone(), node, unlisted_since: None });
    }

    pub(crate) fn disown(&mut self, cluster: &mut Cluster, machine: Sym) {
        self.proofs.remove(&machine);
        cluster.remove_instance(machine);
    }

    /// The provider knows nothing of these machines. A node that was shown to be a pool's stays so, lest it be bought
    /// again. Once it is silent too, and the list is past lagging, its machine has ended.
    pub(crate) fn note_unlisted(
        &mut self,
        (cluster, versions): (&mut Cluster, &Versions),
        machines: &FxHashSet<Sym>,
        lag: Duration,
        now: Time,
    ) {
        let mut ended = Vec::new();
        for (_, node) in cluster.nodes().filter(|(_, node)| machines.contains(&node.machine())) {
            let id = node.machine();
            if let Some(pool) = receipt(node, versions) {
                let name = NodeName::Exactly(node.name);
                self.proofs.entry(id).or_insert(Proof { pool, name, node: Some(node.name), unlisted_since: None });
            }
            if let Some(proof) = self.proofs.get_mut(&id).filter(|proof| proof.node == Some(node.name))
                && proof.unlisted_since.get_or_insert_with(Instant::now).elapsed() >= lag
                && !node.is_ready()
                && cluster.instance(id).is_none_or(|instance| !instance.state.is_gone())
            {
                let state = InstanceState::Terminated;
                ended.push(Instance { id, pool: Some(proof.pool), token: None, launched: now, state });
            }
        }
        ended.into_iter().for_each(|instance| cluster.set_instance(instance));
    }

    /// Gives each machine the Node that most speaks for, and returns the nodes that have so joined a pool.
    pub(crate) fn review(&mut self, cluster: &mut Cluster, versions: &Versions) -> Vec<NodeId> {
        self.pretenders.retain(|name, _| cluster.node_id(*name).is_some());
        self.reported.retain(|name| cluster.node_id(*name).is_some());
        let mut claimants: FxHashMap<Sym, Vec<&Node>> = FxHashMap::default();
        for (_, node) in cluster.nodes() {
            if let Some(machine) = self.claim(node) {
                claimants.entry(machine).or_default().push(node);
            }
        }
        self.proofs.retain(|machine, _| cluster.instance(*machine).is_some() || claimants.contains_key(machine));
        for (machine, proof) in &mut self.proofs {
            let weigh = |node: &&Node| {
                let evidence = match proof.evidence(cluster, *machine, node) {
                    Evidence::Nothing | Evidence::Label if receipt(node, versions) == Some(proof.pool) => {
                        Evidence::Earlier
                    }
                    evidence => evidence,
                };
                (evidence, Reverse(node.created), node.name)
            };
            let best = claimants.get(machine).and_then(|nodes| nodes.iter().map(weigh).max());
            let best = best.filter(|(evidence, ..)| *evidence > Evidence::Nothing).map(|(.., name)| name);
            proof.node = best.or(proof.node.filter(|_| has_ended(cluster, *machine)));
        }
        let (before, mut joined) = (cluster.clone(), Vec::new());
        for (id, held) in before.nodes() {
            cluster.update_node(id, |node| {
                node.provider_id = self.claim(held);
                self.seat(&before, node);
                if node.pool.is_some() && node.pool != held.pool {
                    joined.push(id);
                }
            });
        }
        joined
    }

    /// Says once of each node that seems to be a pool's that it is not.
    pub(crate) fn report(&mut self, cluster: &Cluster) {
        for (_, node) in cluster.nodes().filter(|(_, node)| node.pool.is_none()) {
            let pool = self.claim(node).and_then(|machine| self.proofs.get(&machine)).map(|proof| proof.pool);
            let why = match pool {
                Some(_) if node.provider_id.is_none() => "its providerID is that of another node's machine",
                Some(_) => "it has the providerID of a pool's machine, but neither its name nor the pool's label",
                None => "it has a pool's label, but the provider does not list its machine as this cluster's",
            };
            if let Some(pool) = pool.or_else(|| pool_of(&node.labels)).and_then(|pool| cluster.pool(pool))
                && cluster.pool_doubt(pool.name).is_none()
                && self.reported.insert(node.name)
            {
                tracing::warn!(object = %Subject::node(node.name), pool = %pool.name, "a node is left alone: {why}");
            }
        }
    }

    fn claim(&self, node: &Node) -> Option<Sym> {
        node.provider_id.or_else(|| self.pretenders.get(&node.name).copied())
    }

    fn seat(&mut self, cluster: &Cluster, node: &mut Node) {
        self.pretenders.remove(&node.name);
        node.pool = None;
        let Some((machine, proof)) = node.provider_id.and_then(|id| Some((id, self.proofs.get(&id)?))) else { return };
        if proof.node == Some(node.name) {
            node.pool = Some(proof.pool);
        } else if proof.node.is_some() || proof.evidence(cluster, machine, node) == Evidence::Against {
            node.provider_id = None;
            self.pretenders.insert(node.name, machine);
        }
    }
}

impl Proof {
    fn evidence(&self, cluster: &Cluster, machine: Sym, node: &Node) -> Evidence {
        let leaving = cluster.pool(self.pool).and_then(|pool| pool.status.removals.get(&machine)?.node);
        let has_ended = has_ended(cluster, machine);
        match &self.name {
            NodeName::Exactly(name) if *name == node.name => Evidence::Name,
            NodeName::Exactly(_) => Evidence::Against,
            NodeName::Likely(names) if names.contains(&node.name) => Evidence::Name,
            _ if self.node == Some(node.name) => Evidence::Earlier,
            _ if leaving.is_some_and(|leaving| leaving != node.name) => Evidence::Against,
            _ if has_ended && (self.node.is_some() || node.is_ready()) => Evidence::Against,
            _ if node.labels.get(names::POOL) == Some(self.pool) => Evidence::Label,
            _ => Evidence::Nothing,
        }
    }
}

fn has_ended(cluster: &Cluster, machine: Sym) -> bool {
    cluster.instance(machine).is_some_and(|instance| instance.state.is_gone())
}

/// The pool that a node's own receipt names.
pub(crate) fn receipt(node: &Node, versions: &Versions) -> Option<Sym> {
    let (pool, uid) = node.annotations.get(RECEIPT)?.as_str().split_once('/')?;
    (**versions.uid(&Subject::node(node.name))? == *uid).then(|| pool.into())
}
