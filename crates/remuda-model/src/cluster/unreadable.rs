//! Objects that the API server stores and Remuda cannot read in full. What they may bear on is left as it is.

use super::Cluster;
use crate::{Change, Key, NodeChange, NodeEvent, NodeId, Pod, PodEvent, PodId, PodKey, Sym, WorkloadKey};

/// What an unreadable object may bear on. No node that it reaches, or that has a pod which it reaches, is removed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    /// It is this Node, which takes no pod. Its conditions and taints are not acted on.
    Node(Sym),
    /// It is this pod, which is neither bound nor deleted for a taint. Its node takes no other pod.
    Pod(Key),
    /// It is this workload, and reaches the pods below it.
    Owner(WorkloadKey),
    /// It is this claim, and reaches the pods that mount it. They are not bound.
    Claim(Key),
    /// It is this volume. It reaches what its claim would, and the one node that it may be confined to.
    Volume(Sym),
    /// It may be the budget of any pod here.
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
        for reach in old.into_iter().chain(reach) {
            self.announce(reach);
        }
    }

    /// An unreadable object that keeps a node from being removed.
    pub fn unreadable_on(&self, node: NodeId) -> Option<Sym> {
        self.find_unreadable(|reach| self.reaches_node(reach, node))
    }

    /// The nodes that may take no pod, each with the object that hides what it offers or holds.
    pub fn closed_nodes(&self) -> impl Iterator<Item = (NodeId, Sym)> {
        self.unreadable.iter().filter_map(|(object, reach)| match *reach {
            Reach::Node(name) => Some((self.node_id(name)?, *object)),
            Reach::Pod(key) => {
                let (id, _) = self.pod_keyed(key).filter(|(_, pod)| !pod.is_finished())?;
                Some((self.host(id)?, *object))
            }
            _ => None,
        })
    }

    /// An unreadable object that hides what a pod needs: the pod itself, or one of its claims or volumes.
    pub fn unreadable_need(&self, pod: &Pod) -> Option<Sym> {
        self.find_unreadable(|reach| {
            matches!(reach, Reach::Pod(_) | Reach::Claim(_) | Reach::Volume(_)) && self.reaches_pod(reach, pod)
        })
    }

    pub fn has_unreadable(&self) -> bool {
        !self.unreadable.is_empty()
    }

    pub fn is_node_unreadable(&self, name: Sym) -> bool {
        self.find_unreadable(|reach| reach == Reach::Node(name)).is_some()
    }

    pub fn is_pod_unreadable(&self, pod: &Pod) -> bool {
        self.find_unreadable(|reach| matches!(reach, Reach::Pod(_)) && self.reaches_pod(reach, pod)).is_some()
    }

    pub fn reaches_pod(&self, reach: Reach, pod: &Pod) -> bool {
        let namespace = pod.shape.namespace;
        let claims = || pod.shape.claims.iter().map(|name| Key { namespace, name: *name });
        match reach {
            Reach::Node(name) => pod.node == Some(name),
            Reach::Pod(key) => key.namespace == namespace && key.name == &*pod.name,
            Reach::Owner(key) => {
                let is_it = |id| self.workload(id).is_some_and(|owner| owner.key == key);
                is_it(pod.owner) || is_it(self.top_owner(pod.owner))
            }
            Reach::Claim(key) => claims().any(|own| own == key),
            Reach::Volume(name) => {
                claims().any(|own| self.storage().claims.get(&own).is_some_and(|claim| claim.volume == Some(name)))
            }
            Reach::Namespace(name) => name == namespace,
        }
    }

    fn reaches_node(&self, reach: Reach, id: NodeId) -> bool {
        match reach {
            Reach::Node(name) => self.node_id(name) == Some(id),
            Reach::Volume(name) if self.sole_node_of(name) == Some(id) => true,
            _ => self.tenants(id).any(|(_, pod)| !pod.is_finished() && self.reaches_pod(reach, pod)),
        }
    }

    fn sole_node_of(&self, volume: Sym) -> Option<NodeId> {
        let affinity = self.storage().volume(volume)?.affinity.as_ref()?;
        let mut nodes = self.nodes().filter(|(_, node)| affinity.matches(node.name, &node.labels));
        nodes.next().filter(|_| nodes.next().is_none()).map(|(id, _)| id)
    }

    fn find_unreadable(&self, is_wanted: impl Fn(Reach) -> bool) -> Option<Sym> {
        if self.unreadable.is_empty() {
            return None;
        }
        self.unreadable.iter().find(|(_, reach)| is_wanted(**reach)).map(|(object, _)| *object)
    }

    pub fn pod_keyed(&self, Key { namespace, name }: Key) -> Option<(PodId, &Pod)> {
        let id = self.pod_id(&PodKey { namespace, name: name.as_str().into() })?;
        Some((id, self.pod(id)?))
    }

    /// Makes the controllers look again at all that it reaches.
    fn announce(&mut self, reach: Reach) {
        let changes: Vec<Change> = (self.nodes().filter(|(id, _)| self.reaches_node(reach, *id)))
            .map(|(id, node)| {
                Change::Node(NodeChange { id, name: node.name, pool: node.pool, what: NodeEvent::Other, added: None })
            })
            .collect();
        self.changes.extend(changes);
        match reach {
            Reach::Pod(key) => {
                if let Some((id, pod)) = self.pod_keyed(key).map(|(id, pod)| (id, pod.clone())) {
                    self.note_pod(id, &pod, PodEvent::Edited(pod.owner));
                }
            }
            Reach::Claim(_) | Reach::Volume(_) => self.changes.push(Change::Storage(None)),
            _ => {}
        }
    }
}
