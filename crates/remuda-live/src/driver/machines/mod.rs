//! The provider's machines in the view.

mod adoption;
mod calls;
pub(super) mod labels;
mod listing;
pub(super) mod ownership;
mod pool_facts;

use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::FutureExt;
use remuda_model::{Change, Cluster, Instance, NodeEvent, Pool, Sym, Time, names};
use rustc_hash::{FxHashMap, FxHashSet};
use tokio::task::JoinSet;

use self::listing::{ListQuery, Listing, site_of};
use self::pool_facts::KnownPools;
use super::view::View;
use super::writes::Ledger;
use crate::api::Api;
use crate::provider::{Provider, ProviderError, Site};

/// Of nodes, with each list.
const MOST_LABELLED: usize = 64;
const PATIENCE: Duration = Duration::from_secs(60);
/// A list may miss a new machine, so one is forgotten only after this long without a sign of it.
const MEMORY: Duration = Duration::from_secs(300);
/// Between lists, when something waits for the next.
const SHORT_PERIOD: Duration = Duration::from_secs(1);

pub(crate) struct Machines {
    provider: Arc<dyn Provider>,
    period: Duration,
    last_listed: FxHashMap<Sym, Instant>,
    /// Deleted pools, each waiting for a list that shows it to have no machine.
    released: FxHashMap<Sym, Site>,
    pools: KnownPools,
    /// The machines that are known to be left running, since no cluster has adopted them.
    unclaimed: FxHashSet<Sym>,
    /// When the last list that came was asked for.
    listed: Option<Instant>,
    /// Whether that one failed everywhere.
    pub(crate) is_cut_off: bool,
    list: ListState,
    is_hurried: bool,
    pub(crate) calls: JoinSet<Completed>,
}

#[derive(Clone, Copy, Default)]
enum ListState {
    #[default]
    Due,
    Running {
        asked: Time,
    },
    Resting {
        since: Instant,
    },
}

pub(crate) enum Completed {
    List(Box<Listing>),
    Call(Sym, Result<Option<Instance>, ProviderError>),
    Labelled,
}

impl Machines {
    pub(crate) fn new(provider: Arc<dyn Provider>, period: Duration) -> Machines {
        let (last_listed, released, pools, unclaimed, listed, is_cut_off, list, is_hurried, calls) = Default::default();
        Machines {
            provider,
            period,
            last_listed,
            released,
            pools,
            unclaimed,
            listed,
            is_cut_off,
            list,
            is_hurried,
            calls,
        }
    }

    pub(crate) fn is_current(&self) -> bool {
        self.listed.is_some_and(|listed| listed.elapsed() < self.period + PATIENCE)
    }

    /// The view has let go of the pool, so its site has to be remembered for the list that its release waits for.
    pub(crate) fn note_release(&mut self, pool: &Pool, view: &View) {
        if let Some(site) = site_of(pool, view) {
            self.released.insert(pool.name, site);
            self.is_hurried = true;
        }
    }

    /// Before each turn of the engine.
    pub(crate) fn show(&mut self, view: &mut View) {
        self.pools.show(view, &*self.provider);
    }

    /// Sees to the nodes that have just come.
    pub(crate) fn note_new_nodes(&mut self, changes: &[Change], view: &View, api: &Api) {
        let cluster = &view.cluster;
        for change in changes {
            if let Change::Node(change) = change
                && matches!(change.what, NodeEvent::Added)
                && let Some(node) = cluster.node(change.id)
            {
                let is_expected = node.labels.get(names::POOL).is_some() || cluster.instance(node.machine()).is_some();
                self.is_hurried |= is_expected && node.pool.is_none();
                if let Some(labelling) = labels::write_owed(view, node, api) {
                    self.calls.spawn(labelling.map(|()| Completed::Labelled));
                }
            }
        }
    }

    pub(crate) fn poll(&mut self, ledger: &Ledger, view: &View, api: &Api, now: Time) {
        let rest = if self.is_hurried || self.pools.awaits_any(&view.cluster) { SHORT_PERIOD } else { self.period };
        match self.list {
            ListState::Running { .. } => return,
            ListState::Resting { since } if since.elapsed() < rest => return,
            _ => (self.list, self.is_hurried) = (ListState::Running { asked: now }, false),
        }
        self.released.retain(|pool, _| ledger.pools_to_list().any(|awaited| awaited == *pool));
        let mut query = ListQuery::of(view, &*self.provider, |pool| self.pools.wants_zones(pool));
        self.released.iter().for_each(|(pool, site)| query.add(*site, *pool));
        let listing = query.run(self.provider.clone(), api.may_write());
        self.calls.spawn(listing.map(|listing| Completed::List(Box::new(listing))));
        let owed = view.cluster.nodes().filter_map(|(_, node)| labels::write_owed(view, node, api));
        for labelling in owed.take(MOST_LABELLED) {
            self.calls.spawn(labelling.map(|()| Completed::Labelled));
        }
    }

    pub(crate) fn conclude(&mut self, completed: Completed, ledger: &mut Ledger, view: &mut View, now: Time) {
        match completed {
            Completed::List(listing) => {
                self.confirm_releases(&listing, ledger);
                self.take_listing(&listing, view, now);
            }
            Completed::Labelled => {}
            Completed::Call(machine, answer) => self.conclude_call(machine, answer, ledger, &mut view.cluster, now),
        }
    }

    /// One region that does not answer, or is misspelt, must not hold up the pools of the others.
    fn take_listing(&mut self, listing: &Listing, view: &mut View, now: Time) {
        let Listing { asked, found, answered, failed, .. } = listing;
        self.list = ListState::Resting { since: Instant::now() };
        for (site, error) in failed {
            tracing::warn!(region = %site.region, %error, "could not list the machines");
        }
        (self.listed, self.is_cut_off) = (Some(*asked), answered.is_empty() && !failed.is_empty());
        for machine in &found.machines {
            view.ownership.note_listed(machine);
            self.note_instance(machine.instance.clone(), &mut view.cluster);
        }
        found.strangers.iter().for_each(|machine| view.ownership.disown(&mut view.cluster, *machine));
        for machine in found.unclaimed.iter().filter(|machine| self.unclaimed.insert(**machine)) {
            tracing::warn!(%machine, "a machine is left running: it names no cluster's UID, and nothing here names it");
        }
        if failed.is_empty() {
            self.unclaimed = found.unclaimed.iter().copied().collect();
            for (id, _) in self.last_listed.extract_if(|_, last| last.elapsed() > MEMORY) {
                view.cluster.remove_instance(id);
            }
        }
        view.ownership.note_unlisted((&mut view.cluster, &view.versions), &found.unlisted, self.provider.lag(), now);
        for machine in &found.unlisted {
            self.last_listed.entry(*machine).or_insert_with(Instant::now);
        }
        let joined = view.ownership.review(&mut view.cluster, &view.versions);
        view.owed_labels.review(&mut view.cluster);
        let grown: FxHashSet<Sym> = joined.iter().filter_map(|id| view.cluster.node(*id)?.pool).collect();
        grown.into_iter().for_each(|pool| view.cluster.refresh_templates(pool));
        // The next list also writes what the new nodes are owed.
        self.is_hurried |= !joined.is_empty();
        self.pools.note(listing, &view.cluster);
        self.show(view);
        view.ownership.report(&view.cluster);
    }

    fn confirm_releases(&self, Listing { found, answered, .. }: &Listing, ledger: &mut Ledger) {
        let ListState::Running { asked } = self.list else { return };
        for (pool, _) in self.released.iter().filter(|(_, site)| answered.contains(site)) {
            let mut instances = found.machines.iter().map(|machine| &machine.instance);
            let has_any = instances.any(|instance| instance.pool == Some(*pool) && !instance.state.is_gone());
            ledger.observe_machines(*pool, has_any, asked);
        }
    }

    fn note_instance(&mut self, instance: Instance, cluster: &mut Cluster) {
        self.last_listed.insert(instance.id, Instant::now());
        // Answers may overtake each other, and nothing comes back from the dead.
        if !cluster.instance(instance.id).is_some_and(|held| held.state.is_gone()) {
            cluster.set_instance(instance);
        }
    }
}
