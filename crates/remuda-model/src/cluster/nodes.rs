//! The cluster's nodes, and what is on each.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{Cluster, Column, Room};
use crate::{Change, HostPort, Node, NodeChange, NodeEvent, NodeId, PodId, Resources, Shape, Sym, Taint};

#[derive(Clone, Debug, Default)]
pub(super) struct Tenancy {
    pub(super) pods: Vec<PodId>,
    requested: Resources,
    host_ports: Vec<HostPort>,
    claims: usize,
}

type ImageHolders = Vec<(NodeId, i64)>;

/// Each part is shared apart, since a trial that taints a node should not copy its labels.
#[derive(Clone, Debug, Default)]
pub(super) struct NodeIndex {
    names: Arc<FxHashMap<Sym, NodeId>>,
    labels: Arc<FxHashMap<Sym, Arc<Column<Sym>>>>,
    taints: Arc<Column<(Vec<Taint>, bool)>>,
    images: Arc<FxHashMap<Sym, Arc<ImageHolders>>>,
}

impl NodeIndex {
    fn update(&mut self, id: NodeId, old: Option<&Node>, new: Option<&Node>) {
        let blank = Node::default();
        let (before, after) = (old.unwrap_or(&blank), new.unwrap_or(&blank));
        if before.labels != after.labels {
            let columns = Arc::make_mut(&mut self.labels);
            for (key, _) in before.labels.iter().chain(after.labels.iter()) {
                if before.labels.get(key) != after.labels.get(key) {
                    Arc::make_mut(columns.entry(key).or_default()).set(id.index(), after.labels.get(key));
                }
            }
        }
        let barriers = |node: &Node| (node.taints().copied().collect::<Vec<_>>(), node.cordoned);
        if old.map(barriers) != new.map(barriers) {
            Arc::make_mut(&mut self.taints).set(id.index(), new.map(barriers));
        }
        if before.images != after.images {
            let holders = Arc::make_mut(&mut self.images);
            for (image, _) in before.images.iter() {
                let others = Arc::make_mut(holders.entry(*image).or_default());
                others.retain(|(holder, _)| *holder != id);
                if others.is_empty() {
                    holders.remove(image);
                }
            }
            for (image, size) in after.images.iter() {
                let holders = Arc::make_mut(holders.entry(*image).or_default());
                if holders.last().is_none_or(|(last, _)| *last != id) {
                    holders.push((id, *size));
                }
            }
        }
    }
}

impl Cluster {
    #[inline]
    pub fn node(&self, id: NodeId) -> Option<&Node> {
        self.nodes.rows.get(id).map(Arc::as_ref)
    }

    #[inline]
    pub fn node_id(&self, name: Sym) -> Option<NodeId> {
        self.node_index.names.get(&name).copied()
    }

    pub fn node_named(&self, name: Sym) -> Option<&Node> {
        self.node(self.node_id(name)?)
    }

    /// The node whose id has this index.
    #[inline]
    pub fn node_at(&self, index: usize) -> Option<(NodeId, &Node)> {
        self.nodes.rows.at(index).map(|(id, node)| (id, node.as_ref()))
    }

    pub fn nodes(&self) -> impl Iterator<Item = (NodeId, &Node)> {
        self.nodes.rows.iter().map(|(id, node)| (id, node.as_ref()))
    }

    pub fn node_count(&self) -> usize {
        self.nodes.len()
    }

    /// The values of one label, unless no node ever had it.
    pub fn label_column(&self, key: Sym) -> Option<&Arc<Column<Sym>>> {
        self.node_index.labels.get(&key)
    }

    /// Groups nodes by their taints and cordon. An index with no node is in domain 0.
    pub fn taint_column(&self) -> &Column<(Vec<Taint>, bool)> {
        &self.node_index.taints
    }

    /// The nodes that hold an image, with the size that each reports.
    pub fn image_holders(&self, image: Sym) -> &[(NodeId, i64)] {
        self.node_index.images.get(&image).map_or(&[], |holders| holders)
    }

    /// Every pod bound to the node, finished ones too.
    pub fn pods_on(&self, node: NodeId) -> &[PodId] {
        self.tenancies.get(node).map_or(&[], |tenancy| &tenancy.pods)
    }

    /// The sum of the requests of its unfinished pods.
    pub fn requested(&self, node: NodeId) -> Option<&Resources> {
        self.tenancies.get(node).map(|tenancy| &tenancy.requested)
    }

    pub fn host_ports(&self, node: NodeId) -> &[HostPort] {
        self.tenancies.get(node).map_or(&[], |tenancy| &tenancy.host_ports)
    }

    /// How many claims its unfinished pods mount, a shared one counted for each of them.
    pub fn claim_mounts(&self, node: NodeId) -> usize {
        self.tenancies.get(node).map_or(0, |tenancy| tenancy.claims)
    }

    /// Adds a node, or replaces the one of its name. Pods that were left bound to the name are on it again.
    pub fn set_node(&mut self, node: Node) -> NodeId {
        if let Some(id) = self.node_id(node.name) {
            self.update_node(id, |held| *held = node);
            return id;
        }
        let node = Arc::new(node);
        let id = self.nodes.add(node.clone());
        Arc::make_mut(&mut self.node_index.names).insert(node.name, id);
        self.index_node(id, None, Some(&node));
        self.tenancies.insert(id, Arc::default());
        self.resize_room(id, &Resources::default(), &node.allocatable);
        self.note_node(id, &node, NodeEvent::Added);
        for pod in self.stranded.get(&node.name).cloned().unwrap_or_default() {
            self.rehouse(pod);
        }
        id
    }

    /// The name cannot be edited.
    pub fn update_node(&mut self, id: NodeId, edit: impl FnOnce(&mut Node)) {
        let Some(old) = self.nodes.rows.get(id).cloned() else { return };
        let mut new = Node::clone(&old);
        edit(&mut new);
        new.name = old.name;
        if new == *old {
            return;
        }
        self.index_node(id, Some(&old), Some(&new));
        if old.allocatable != new.allocatable {
            self.resize_room(id, &old.allocatable, &new.allocatable);
        }
        for event in differences(&old, &new) {
            self.note_node(id, &new, event);
        }
        self.nodes.rows.insert(id, Arc::new(new));
    }

    /// Its pods stay, bound to its name, until they are collected.
    pub fn remove_node(&mut self, id: NodeId) {
        let Some(node) = self.nodes.rows.get(id).cloned() else { return };
        Arc::make_mut(&mut self.node_index.names).remove(&node.name);
        for pod in self.pods_on(id).to_vec() {
            self.rehouse(pod);
        }
        self.nodes.remove(id);
        self.tenancies.remove(id);
        self.index_node(id, Some(&node), None);
        *Arc::make_mut(&mut self.rooms).edit(id.index()) = Room::default();
        self.note_node(id, &node.clone(), NodeEvent::Removed(node));
    }

    fn index_node(&mut self, id: NodeId, old: Option<&Node>, new: Option<&Node>) {
        self.node_index.update(id, old, new);
        self.instances.note_node(old, new);
    }

    /// Counts a pod's demand onto a node for a `sign` of 1, and off it for -1.
    pub(super) fn charge(&mut self, node: NodeId, shape: &Shape, sign: i64) {
        let Some(tenancy) = self.tenancies.get_mut(node).map(Arc::make_mut) else { return };
        let demand = &shape.demand;
        tenancy.claims = tenancy.claims.wrapping_add_signed(shape.claims.len() as isize * sign as isize);
        tenancy.requested.add(&demand.requests, sign);
        for port in &demand.host_ports {
            if sign > 0 {
                tenancy.host_ports.push(*port);
            } else if let Some(at) = tenancy.host_ports.iter().position(|held| held == port) {
                tenancy.host_ports.swap_remove(at);
            }
        }
        Arc::make_mut(&mut self.rooms).edit(node.index()).add(demand, sign);
    }

    fn resize_room(&mut self, id: NodeId, old: &Resources, new: &Resources) {
        let room = Arc::make_mut(&mut self.rooms).edit(id.index());
        (room.cpu, room.memory) = (new.cpu, new.memory);
        room.free_storage = room.free_storage.saturating_add(new.ephemeral_storage - old.ephemeral_storage);
        room.free_pods += new.pods - old.pods;
    }

    fn note_node(&mut self, id: NodeId, node: &Node, what: NodeEvent) {
        let added = (what == NodeEvent::Added).then(|| self.nodes.rows.get(id).cloned()).flatten();
        self.changes.push(Change::Node(NodeChange { id, name: node.name, pool: node.pool, what, added }));
    }
}

fn differences(old: &Node, new: &Node) -> Vec<NodeEvent> {
    let turned =
        new.conditions.iter().filter(|now| old.condition(&now.kind).is_none_or(|was| was.status != now.status));
    let mut events: Vec<NodeEvent> = turned.map(|now| NodeEvent::Condition(now.kind, now.status)).collect();
    let lacks = |node: &Node, taint: &Taint| !node.taints().any(|held| held == taint);
    events.extend(new.taints().filter(|taint| lacks(old, taint)).map(|taint| NodeEvent::TaintAdded(*taint)));
    events.extend(old.taints().filter(|taint| lacks(new, taint)).map(|taint| NodeEvent::TaintRemoved(*taint)));
    let other = (&old.allocatable, &old.annotations, old.pool) != (&new.allocatable, &new.annotations, new.pool)
        || old.conditions.iter().any(|was| new.condition(&was.kind).is_none());
    let rest = [
        (old.cordoned != new.cordoned, NodeEvent::Cordoned(new.cordoned)),
        (old.labels != new.labels, NodeEvent::Labels),
        (old.heartbeat != new.heartbeat, NodeEvent::Heartbeat),
        (other, NodeEvent::Other),
    ];
    events.extend(rest.into_iter().filter_map(|(happened, event)| happened.then_some(event)));
    events
}
