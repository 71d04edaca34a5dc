//! An action on its way out, and the object that it writes to.

use remuda_model::{Claim, Cluster, Key, Pod, PodKey, Sym, Time};

use super::order::WriteId;
use crate::Action;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Target {
    Pod(PodKey),
    Node(Sym),
    Claim(Key),
    Volume(Sym),
    Pool(Key),
}

/// One version of an object, in the driver's own form.
pub trait Object: Clone {
    fn pod(&self) -> Option<&Pod>;
    fn claim(&self) -> Option<&Claim>;
}

/// A driver's view, with the engine's actions applied.
pub trait View {
    type Object;
    fn cluster(&self) -> &Cluster;
    /// The object as an earlier state of the view had it.
    fn recall(&self, before: &Cluster, target: &Target) -> Option<Self::Object>;
    /// The engine knows a pool by its name alone.
    fn pool_key(&self, name: Sym) -> Key {
        Key { name, ..Key::default() }
    }
}

/// The step of the engine that an action came from.
pub struct Decision<'a, V> {
    /// The view before the step, which still has the pods that the step removed.
    pub before: &'a Cluster,
    pub view: &'a V,
    pub now: Time,
    pub by_autoscaler: bool,
}

#[derive(Clone, Debug)]
pub struct Write<N> {
    pub action: Action,
    /// Whatever the driver wants back with it.
    pub note: N,
    pub(super) id: WriteId,
    pub(super) decided: Time,
}

impl<V: View> Decision<'_, V> {
    /// A call to the provider counts as its pool's.
    pub fn target(&self, action: &Action) -> Option<Target> {
        Some(match action {
            Action::SelectNode { claim, .. } => Target::Claim(*claim),
            Action::BindVolume { volume, .. } => Target::Volume(*volume),
            Action::Pool(action) => Target::Pool(self.view.pool_key(action.pool())),
            _ => match action.pod() {
                Some(pod) => Target::Pod(self.before.pod(pod)?.key()),
                None => Target::Node(self.node(action)?),
            },
        })
    }

    /// The node that an action names, or else that its pod is on.
    pub fn node(&self, action: &Action) -> Option<Sym> {
        match action.node() {
            Some(node) => Some(self.before.node(node)?.name),
            None => self.before.pod(action.pod()?)?.node,
        }
    }
}
