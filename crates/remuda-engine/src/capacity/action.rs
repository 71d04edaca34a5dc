//! What the autoscaler asks of a driver, and what a user asks of a pool.

use std::sync::Arc;

use remuda_model::{Cluster, CountOrPercent, NodeId, PoolStatus, Roll, Slot, Sym, Time};

/// A driver carries these out in order, and skips the rest of a pool's actions once a `Record` is refused.
#[derive(Clone, Debug, PartialEq)]
pub enum PoolAction {
    /// Stores intent. It takes effect only on the revision before its own.
    Record { pool: Sym, status: Arc<PoolStatus> },
    /// The provider makes at most one machine for a token, so this is repeated until an instance shows for it.
    Launch { pool: Sym, token: Sym, slot: Slot },
    /// Switches a machine off and leaves its Node, so that its volumes can be freed safely.
    Stop { pool: Sym, instance: Sym, node: NodeId },
    /// Ends a machine, and then deletes its Node. It is repeated until both show.
    Terminate { pool: Sym, instance: Sym, node: Option<NodeId> },
    /// Lets a deleted pool's object go, now that it has no machines.
    Release { pool: Sym },
}

impl PoolAction {
    pub fn pool(&self) -> Sym {
        use PoolAction::*;
        let (Record { pool, .. } | Launch { pool, .. } | Stop { pool, .. } | Terminate { pool, .. } | Release { pool }) =
            self;
        *pool
    }

    /// What becomes of a machine is never assumed: the provider's view has to show it.
    pub fn apply(&self, cluster: &mut Cluster) {
        match self {
            PoolAction::Record { pool, status } => cluster.update_pool(*pool, |pool| {
                if status.revision == pool.status.revision + 1 {
                    pool.status = PoolStatus::clone(status);
                }
            }),
            PoolAction::Release { pool } if cluster.pool(*pool).is_some_and(|pool| pool.deleting) => {
                cluster.remove_pool(*pool);
            }
            _ => {}
        }
    }
}

/// Asks for every node that the pool has now to be replaced. With neither surge nor unavailability, it surges by one.
/// If neither is given, an eksctl group's `updateConfig` decides.
pub fn start_roll(
    cluster: &mut Cluster,
    pool: Sym,
    max_surge: Option<CountOrPercent>,
    max_unavailable: Option<CountOrPercent>,
    now: Time,
) {
    let [none, one] = [0, 1].map(CountOrPercent::Count);
    cluster.update_pool(pool, |pool| {
        let (max_surge, max_unavailable) = match pool.group().filter(|_| max_surge.or(max_unavailable).is_none()) {
            Some(group) if group.rolls_in_place => (none, group.rolled_at_once.unwrap_or(one)),
            Some(group) => (group.rolled_at_once.unwrap_or(one), none),
            None => (max_surge.unwrap_or(one), max_unavailable.unwrap_or(none)),
        };
        pool.roll = Some(Roll { since: now, max_surge, max_unavailable, upgrades_after: None });
    });
}

/// Its nodes are drained and ended, and then the pool goes.
pub fn delete_pool(cluster: &mut Cluster, pool: Sym) {
    cluster.update_pool(pool, |pool| pool.deleting = true);
}
