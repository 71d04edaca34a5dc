//! A pool that its provider has not told of. Any count of its machines could be wrong, so it only says why.

use remuda_model::{PoolDoubt, PoolState, Sym};

use super::census::Census;
use super::draft::Draft;
use super::roster::Roster;
use super::{PoolAction, PoolReport};
use crate::{Action, Turn};

pub(super) fn hold_still(turn: &mut Turn, roster: &Roster, name: Sym) {
    let cluster = turn.cluster();
    let (Some(pool), Some(PoolDoubt::Unanswered(why))) = (cluster.pool(name), cluster.pool_doubt(name)) else { return };
    let (mut draft, census) = (Draft::of(pool), Census::of(cluster, roster, pool, &turn.settings.autoscaler));
    let state = PoolState::Error(why.clone());
    // One that never ordered a machine need not wait for a region that may not exist.
    if pool.deleting && pool.status.tokens_used == 0 && census.size == 0 {
        draft.then.push(Action::Pool(PoolAction::Release { pool: name }));
    } else if draft.pool.status.state.replace(state.clone()).as_ref() != Some(&state) {
        draft.report(PoolReport::State { pool: name, state, ready: census.ready, target: pool.status.target });
    }
    draft.commit(turn);
}
