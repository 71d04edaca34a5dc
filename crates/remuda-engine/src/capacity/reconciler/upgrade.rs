//! Replaces an AWSNodePool's nodes when its `version` is changed.

use remuda_model::{Roll, Sym};

use super::Reconcile;
use super::roll::is_old;

impl Reconcile<'_> {
    /// The version that a pool is first seen with is taken to be that of its nodes.
    pub(crate) fn follow_version(&mut self) {
        let pool = &self.update.pool;
        let Some(wanted) = pool.learning_spec().and_then(|spec| spec.version) else { return };
        if pool.status.version.is_some_and(|held| held != wanted) {
            self.update.pool.status.upgrade = Some(Roll::upgrade(self.now, self.update.token(pool.status.tokens_used)));
        }
        self.update.pool.status.version = Some(wanted);
    }

    pub(crate) fn is_upgrading(&self) -> bool {
        self.update.pool.running_roll().is_some_and(|roll| roll.upgrades_after.is_some())
    }

    /// A new node that runs another minor version. Its image decides that, so more like it would gain nothing.
    pub(crate) fn misversioned_node(&self) -> Option<Sym> {
        let pool = &self.update.pool;
        let roll = pool.running_roll().filter(|roll| roll.upgrades_after.is_some())?;
        let wanted: u32 = pool.status.version?.split(['.', '-']).nth(1)?.parse().ok()?;
        let differs =
            self.members().map(|(_, node)| node).filter(|node| node.kubelet_minor.is_some_and(|it| it != wanted));
        let mut staying = differs.filter(|node| !pool.status.removals.contains_key(&node.machine()));
        staying.find(|node| !is_old(self.cluster, node, roll)).map(|node| node.name)
    }
}
