//! A pool that its provider has not told of. Any count of its machines could be wrong, so it only says why.

use remuda_model::{PoolDoubt, PoolState, Sym};

use crate::capacity::machine_counts::MachineCounts;
use crate::capacity::node_index::NodeIndex;
use crate::capacity::pool_update::PoolUpdate;
use crate::capacity::{PoolAction, PoolReport};
use crate::{Action, Turn};

pub(crate) fn hold_still(turn: &mut Turn, node_index: &NodeIndex, name: Sym) {
    let cluster = turn.cluster();
    let (Some(pool), Some(PoolDoubt::Unanswered(why))) = (cluster.pool(name), cluster.pool_doubt(name)) else { return };
    let (mut update, counts) =
        (PoolUpdate::of(pool), MachineCounts::of(cluster, node_index, pool, &turn.settings.autoscaler));
    let state = PoolState::Error(why.clone());
    // One that never ordered a machine need not wait for a region that may not exist.
    if pool.deleting && pool.status.tokens_used == 0 && counts.size == 0 {
        update.then.push(Action::Pool(PoolAction::Release { pool: name }));
    } else if update.pool.status.state.replace(state.clone()).as_ref() != Some(&state) {
        update.report(PoolReport::State { pool: name, state, ready: counts.ready, target: pool.status.target });
    }
    update.commit(turn);
}
