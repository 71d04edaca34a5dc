//! Objects that the API server stores and Remuda cannot read. What they may bear on is left as it is.

use super::Cluster;
use crate::{Change, NodeChange, NodeEvent, NodeId, Sym};

/// The nodes that an unreadable object may bear on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    /// It is this Node, or a pod or volume on it. The node takes no pod, and is not removed.
    Node(Sym),
    /// It may be the budget, owner or claim of any pod here, so no node with such a pod is removed.
    Namespace(Sym),
}

impl Cluster {
    /// `object` is its name for people, such as `shop/Pod/web`. `None` says that it is readable again, or gone.
    pub fn set_unreadable(&mut self, object: Sym, reach: Option<Reach>) {
        let old = self.unreadable.get(&object).copied();
        if old == reach {
            return;
        }
        match reach {
            Some(reach) => self.unreadable.insert(object, reach),
            None => self.unreadable.remove(&object),
        };
        let is_reached = |id: NodeId| old.into_iter().chain(reach).any(|reach| self.reaches(reach, id));
        let changes: Vec<Change> = (self.nodes().filter(|(id, _)| is_reached(*id)))
            .map(|(id, node)| Change::Node(NodeChange { id, name: node.name, pool: node.pool, what: NodeEvent::Other }))
            .collect();
        self.changes.extend(changes);
    }

    /// An unreadable object that keeps a node from being removed.
    pub fn unreadable_on(&self, node: NodeId) -> Option<Sym> {
        self.unreadable.iter().find(|(_, reach)| self.reaches(**reach, node)).map(|(object, _)| *object)
    }

    fn reaches(&self, reach: Reach, id: NodeId) -> bool {
        match reach {
            Reach::Node(name) => self.node_id(name) == Some(id),
            Reach::Namespace(namespace) => self.tenants(id).any(|(_, pod)| pod.shape.namespace == namespace),
        }
    }
}
