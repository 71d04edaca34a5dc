//! Every object that Remuda acts on, with the indexes that its decisions need.

pub(crate) mod apply;
mod autoscalers;
pub(crate) mod change;
mod cohorts;
mod column;
mod dismantle;
mod fleet;
mod instances;
mod karpenter;
mod members;
mod nodes;
mod pods;
mod pool_templates;
mod rooms;
mod selector_index;
mod services;
pub(crate) mod unavailable;
mod unknown_types;
mod unreadable;
mod workloads;

use std::sync::Arc;

use imbl::{OrdMap, OrdSet};
use rustc_hash::FxHashMap;

pub use self::cohorts::{Cohort, CohortId, Tally};
pub use self::column::Column;
pub use self::fleet::PoolDoubt;
pub use self::members::{Member, MemberIter, Members};
pub use self::rooms::Room;
pub use self::unreadable::Reach;

use self::cohorts::Cohorts;
use self::nodes::{NodeIndex, Tenancy};
use self::pods::PodRow;
use self::selector_index::SelectorIndex;
use self::workloads::WorkloadRow;
use crate::collections::shared_map::SharedMap;
use crate::collections::table::Table;
use crate::{
    Budget, Change, CowMap, IdMap, Key, Labels, Node, Pod, PodId, PodKey, Policies, Pool, Shape, Stamp, Storage, Sym,
    Workload, WorkloadId, WorkloadKey, names, sym,
};

/// A clone shares its storage with the original and takes microseconds, so a trial is a clone that is thrown away.
///
/// Rows change only through its methods, which keep the indexes and note each [`Change`]. A write that changes nothing
/// notes nothing, and a write to a row that is gone does nothing.
#[derive(Clone, Debug, Default)]
pub struct Cluster {
    nodes: Table<Node, Arc<Node>>,
    node_index: NodeIndex,
    tenancies: IdMap<Node, Arc<Tenancy>>,
    rooms: Arc<rooms::Rooms>,
    pods: Table<Pod, PodRow>,
    pod_names: SharedMap<PodKey, PodId>,
    /// Pods bound to a name that no Node has.
    stranded: OrdMap<Sym, Vec<PodId>>,
    unbound: OrdSet<PodId>,
    nominated: OrdSet<PodId>,
    cohorts: Cohorts,
    workloads: Table<Workload, Arc<WorkloadRow>>,
    workload_keys: SharedMap<WorkloadKey, WorkloadId>,
    daemon_sets: OrdSet<WorkloadId>,
    /// Each namespace and kind of which a workload's own object was seen.
    kinds_seen: OrdSet<(Sym, Sym)>,
    autoscalers: autoscalers::Autoscalers,
    budgets: OrdMap<Key, Arc<Budget>>,
    /// The same. Finding a key among those compares its text a dozen times.
    budgets_by_key: SharedMap<Key, Arc<Budget>>,
    budget_index: SelectorIndex<Key>,
    services: CowMap<Key, crate::Service>,
    service_index: SelectorIndex<Key>,
    namespaces: Arc<FxHashMap<Sym, Labels>>,
    policies: Arc<Policies>,
    policies_stamp: Stamp,
    schedulers: Arc<[Arc<crate::SchedulerProfile>]>,
    storage: Storage,
    pools: OrdMap<Sym, Arc<Pool>>,
    fleet: fleet::Fleet,
    instances: instances::Instances,
    karpenter: karpenter::KarpenterState,
    unreadable: OrdMap<Sym, Reach>,
    unavailable: Arc<unavailable::Unavailable>,
    failing_webhooks: unavailable::FailingWebhooks,
    /// By namespace, the terminating pods that quotas no longer count.
    uncharged: CowMap<Sym, Vec<PodId>>,
    changes: Vec<Change>,
}

impl Cluster {
    /// The changes since they were last taken, oldest first.
    pub fn changes(&self) -> &[Change] {
        &self.changes
    }

    pub fn take_changes(&mut self) -> Vec<Change> {
        std::mem::take(&mut self.changes)
    }

    pub fn budget(&self, key: Key) -> Option<&Budget> {
        self.budgets_by_key.get(&key).map(Arc::as_ref)
    }

    pub fn budgets(&self) -> impl Iterator<Item = &Budget> {
        self.budgets.values().map(Arc::as_ref)
    }

    /// The budgets that select pods of this shape, by name.
    pub fn budgets_over(&self, shape: &Shape) -> Vec<&Budget> {
        let candidates = self.budget_index.candidates(shape.namespace, &shape.labels);
        let selects = |budget: &&Budget| budget.selector.as_ref().is_some_and(|wanted| wanted.matches(&shape.labels));
        candidates.into_iter().filter_map(|key| self.budget(key)).filter(selects).collect()
    }

    pub fn set_budget(&mut self, budget: Budget) {
        let key = budget.key;
        if self.budget(key) != Some(&budget) {
            self.remove_budget(key);
            if let Some(selector) = &budget.selector {
                self.budget_index.insert(Some(key.namespace), selector, key);
            }
            let budget = Arc::new(budget);
            self.budgets.insert(key, budget.clone());
            self.budgets_by_key.insert(key, budget);
            self.changes.push(Change::Budget(key));
        }
    }

    pub fn remove_budget(&mut self, key: Key) {
        if let Some(old) = self.budgets_by_key.remove(&key) {
            self.budgets.remove(&key);
            if let Some(selector) = &old.selector {
                self.budget_index.remove(Some(key.namespace), selector, key);
            }
            self.changes.push(Change::Budget(key));
        }
    }

    /// A namespace that was not given has only the label with its name.
    pub fn namespace_labels(&self, namespace: Sym) -> Labels {
        let given = self.namespaces.get(&namespace).cloned();
        given.unwrap_or_else(|| [(sym!(names::NAMESPACE_NAME), namespace)].into_iter().collect())
    }

    pub fn selects_namespace(&self, selector: &crate::Selector, namespace: Sym) -> bool {
        let value_of = |key: Sym| match key == sym!(names::NAMESPACE_NAME) {
            true => Some(namespace),
            false => self.namespaces.get(&namespace)?.get(key),
        };
        selector.0.iter().all(|wanted| wanted.accepts(value_of(wanted.key)))
    }

    pub fn set_namespace(&mut self, namespace: Sym, labels: &Labels) {
        let labels = labels.with(names::NAMESPACE_NAME, namespace);
        if self.namespaces.get(&namespace) != Some(&labels) {
            Arc::make_mut(&mut self.namespaces).insert(namespace, labels);
            self.changes.push(Change::Policies);
        }
    }

    fn remove_namespace(&mut self, namespace: Sym) {
        self.set_namespace(namespace, &Labels::default());
        Arc::make_mut(&mut self.namespaces).remove(&namespace);
        let seen = self.kinds_seen.range((namespace, Sym::default())..).take_while(|seen| seen.0 == namespace);
        for seen in seen.copied().collect::<Vec<_>>() {
            self.kinds_seen.remove(&seen);
        }
    }

    pub fn policies(&self) -> &Policies {
        &self.policies
    }

    pub fn policies_stamp(&self) -> Stamp {
        self.policies_stamp
    }

    pub fn update_policies(&mut self, edit: impl FnOnce(&mut Policies)) {
        edit(Arc::make_mut(&mut self.policies));
        (self.failing_webhooks, self.policies_stamp) = (Default::default(), Stamp::fresh());
        self.changes.push(Change::Policies);
    }

    pub(crate) fn schedulers(&self) -> &[Arc<crate::SchedulerProfile>] {
        &self.schedulers
    }

    /// Before any pod is scheduled.
    pub fn set_schedulers(&mut self, profiles: &[Arc<crate::SchedulerProfile>]) {
        self.schedulers = profiles.into();
    }

    pub fn storage(&self) -> &Storage {
        &self.storage
    }

    /// Name the `claim` if the edit concerns only it and its volume, so that only its pods are looked at again.
    pub fn update_storage(&mut self, claim: Option<Key>, edit: impl FnOnce(&mut Storage)) {
        edit(&mut self.storage);
        self.changes.push(Change::Storage(claim));
    }

    pub fn pool(&self, name: Sym) -> Option<&Pool> {
        self.pools.get(&name).map(Arc::as_ref)
    }

    /// By name.
    pub fn pools(&self) -> impl Iterator<Item = &Pool> {
        self.pools.values().map(Arc::as_ref)
    }

    pub fn set_pool(&mut self, pool: Pool) {
        if self.pool(pool.name) != Some(&pool) {
            self.changes.push(Change::Pool(pool.name));
            self.pools.insert(pool.name, Arc::new(pool));
        }
    }

    pub fn remove_pool(&mut self, name: Sym) {
        if self.pools.remove(&name).is_some() {
            self.changes.push(Change::Pool(name));
        }
    }
}
