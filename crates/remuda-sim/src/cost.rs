//! What each pool cost over a run, and how much of that nobody asked for.

use std::collections::BTreeSet;
use std::sync::Arc;

use imbl::{OrdMap, Vector};
use remuda_engine::capacity::{RollProgress, roll_progress};
use remuda_model::{
    Change, Cluster, IdMap, InstanceTypes, Node, NodeId, Note, PodEvent, PoolState, Span, Sym, Time, count_of,
    name_a_few,
};
use schemars::JsonSchema;
use serde::Serialize;

/// Costs count from a Node's arrival to its removal, and are `None` if any node of the pool had no price.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct PoolOutcome {
    pub pool: &'static str,
    pub nodes: u32,
    /// `Resizing`, `Provisioned`, `Error` or `Deleted`.
    pub state: &'static str,
    /// Why its state is `Error`, or why it keeps a node that should go.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    pub min: u32,
    pub max: u32,
    /// At the end.
    pub usd_per_hour: Option<f64>,
    pub node_hours: f64,
    pub usd: Option<f64>,
    /// The share of its node hours that no pod requested, by whichever of CPU and memory was the fuller on each node.
    pub unrequested_share: f64,
    pub unrequested_usd: Option<f64>,
    /// Its size at the start, and each time that it changed.
    pub sizes: Vec<PoolSize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub roll: Option<RollOutcome>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct PoolSize {
    pub at: f64,
    pub nodes: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct RollOutcome {
    pub started_at: f64,
    /// In seconds. `None` if it never finished.
    pub took: Option<f64>,
    /// The old nodes that are still there.
    pub nodes_left: u32,
    pub stuck: Vec<RollSnag>,
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct RollSnag {
    pub node: &'static str,
    pub pod: Option<String>,
    pub budget: Option<String>,
    pub reason: String,
}

/// What some nodes amount to at one moment. Whole numbers, so that taking a node away leaves no residue.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Rate {
    nodes: i64,
    unpriced: i64,
    /// Millionths of a dollar an hour.
    price: i64,
    /// Millionths of a node.
    idle: i64,
    idle_price: i64,
}

const MILLION: f64 = 1e6;

impl Rate {
    fn add(&mut self, other: Rate, sign: i64) {
        self.nodes += other.nodes * sign;
        self.unpriced += other.unpriced * sign;
        self.price = self.price.saturating_add(other.price.saturating_mul(sign));
        self.idle += other.idle * sign;
        self.idle_price = self.idle_price.saturating_add(other.idle_price.saturating_mul(sign));
    }
}

#[derive(Clone, Debug, Default)]
struct Account {
    rate: Rate,
    /// The totals run up to this moment.
    settled: Time,
    node_hours: f64,
    idle_hours: f64,
    usd: f64,
    idle_usd: f64,
    had_unpriced: bool,
    sizes: Vector<(Time, u32)>,
}

impl Account {
    fn settle(&mut self, now: Time) {
        let hours = (now - self.settled).as_seconds() / Span::hours(1).as_seconds();
        self.node_hours += self.rate.nodes as f64 * hours;
        self.idle_hours += self.rate.idle as f64 / MILLION * hours;
        self.usd += self.rate.price as f64 / MILLION * hours;
        self.idle_usd += self.rate.idle_price as f64 / MILLION * hours;
        self.had_unpriced |= self.rate.unpriced > 0;
        self.settled = now;
    }

    fn change(&mut self, rate: Rate, sign: i64, now: Time) {
        self.settle(now);
        self.rate.add(rate, sign);
        if self.sizes.back().is_some_and(|(at, _)| *at == now) {
            self.sizes.pop_back();
        }
        if self.sizes.back().is_none_or(|(_, nodes)| i64::from(*nodes) != self.rate.nodes) {
            self.sizes.push_back((now, self.rate.nodes as u32));
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Reading {
    pool: Sym,
    usd_per_hour: Option<f64>,
    rate: Rate,
}

#[derive(Clone, Debug)]
pub(crate) struct CostMeter {
    start: Time,
    types: Arc<InstanceTypes>,
    readings: IdMap<Node, Reading>,
    accounts: OrdMap<Sym, Account>,
}

impl CostMeter {
    pub(crate) fn new(cluster: &Cluster, now: Time) -> CostMeter {
        let types = cluster.instance_types();
        let mut meter = CostMeter { start: now, types, readings: IdMap::default(), accounts: OrdMap::new() };
        for pool in cluster.pools() {
            meter.account(pool.name);
        }
        cluster.nodes().for_each(|(id, _)| meter.read(cluster, id, now));
        meter
    }

    pub(crate) fn observe(&mut self, cluster: &Cluster, changes: &[Change], now: Time) {
        for change in changes {
            match change {
                Change::Pool(name) if cluster.pool(*name).is_some() && !self.accounts.contains_key(name) => {
                    self.account(*name);
                    cluster.nodes().for_each(|(id, _)| self.read(cluster, id, now));
                }
                _ if self.accounts.is_empty() => {}
                Change::Node(change) => self.read(cluster, change.id, now),
                Change::Pod(change) if moves_requests(&change.what) => {
                    if let Some(node) = change.node.and_then(|name| cluster.node_id(name)) {
                        self.read(cluster, node, now);
                    }
                }
                _ => {}
            }
        }
    }

    pub(crate) fn finish(&self, cluster: &Cluster, now: Time) -> Vec<PoolOutcome> {
        self.accounts.iter().map(|(name, account)| self.outcome(cluster, *name, account.clone(), now)).collect()
    }

    fn account(&mut self, pool: Sym) -> &mut Account {
        let start = self.start;
        self.accounts.entry(pool).or_insert_with(|| Account {
            settled: start,
            sizes: Vector::unit((start, 0)),
            ..Account::default()
        })
    }

    fn read(&mut self, cluster: &Cluster, id: NodeId, now: Time) {
        let (old, new) = (self.readings.get(id).copied(), self.reading(cluster, id));
        if old == new {
            return;
        }
        if let Some(old) = old {
            self.account(old.pool).change(old.rate, -1, now);
            self.readings.remove(id);
        }
        if let Some(new) = new {
            self.account(new.pool).change(new.rate, 1, now);
            self.readings.insert(id, new);
        }
    }

    fn reading(&self, cluster: &Cluster, id: NodeId) -> Option<Reading> {
        let node = cluster.node(id)?;
        let pool = node.pool.filter(|pool| self.accounts.contains_key(pool))?;
        let usd_per_hour = match self.readings.get(id) {
            Some(known) => known.usd_per_hour,
            None => cluster.price_of(node, &self.types),
        };
        let room = cluster.rooms()[id.index()];
        let share = |requested: i64, of: i64| requested as f64 / of.max(1) as f64;
        let idle = 1.0 - share(room.requested_cpu, room.cpu).max(share(room.requested_memory, room.memory)).min(1.0);
        let price = usd_per_hour.unwrap_or(0.0) * MILLION;
        let rate = Rate {
            nodes: 1,
            unpriced: usd_per_hour.is_none().into(),
            price: price.round() as i64,
            idle: (idle * MILLION).round() as i64,
            idle_price: (idle * price).round() as i64,
        };
        Some(Reading { pool, usd_per_hour, rate })
    }

    fn outcome(&self, cluster: &Cluster, name: Sym, mut account: Account, now: Time) -> PoolOutcome {
        account.settle(now);
        let pool = cluster.pool(name);
        let state = pool.map(|pool| pool.status.state.as_ref().unwrap_or(&PoolState::Resizing));
        let total = |usd: f64| (!account.had_unpriced).then(|| rounded(usd));
        let idle_share = if account.node_hours > 0.0 {
            account.idle_hours / account.node_hours
        } else {
            account.rate.idle as f64 / MILLION / account.rate.nodes.max(1) as f64
        };
        let size = |(at, nodes): &(Time, u32)| PoolSize { at: (*at - self.start).as_seconds(), nodes: *nodes };
        PoolOutcome {
            pool: name.as_str(),
            nodes: account.rate.nodes as u32,
            state: state.map_or("Deleted", PoolState::name),
            reason: if let Some(PoolState::Error(why)) = state {
                Some(why.to_string())
            } else {
                pool.and_then(|pool| pool.status.waits_for.as_deref()).map(Into::into)
            },
            min: pool.map_or(0, |pool| pool.limits().0),
            max: pool.map_or(0, |pool| pool.limits().1),
            usd_per_hour: (account.rate.unpriced == 0).then_some(account.rate.price as f64 / MILLION),
            node_hours: rounded(account.node_hours),
            usd: total(account.usd),
            unrequested_share: rounded(idle_share),
            unrequested_usd: total(account.idle_usd),
            sizes: account.sizes.iter().map(size).collect(),
            roll: pool.and_then(|pool| roll_progress(cluster, pool)).map(|roll| self.roll_outcome(roll)),
        }
    }

    fn roll_outcome(&self, roll: RollProgress) -> RollOutcome {
        let snags = roll.snags.into_iter().map(|snag| RollSnag {
            node: snag.node.as_str(),
            pod: snag.pod.map(|pod| pod.to_string()),
            budget: snag.budget.map(|budget| budget.to_string()),
            reason: snag.reason,
        });
        RollOutcome {
            started_at: (roll.since - self.start).as_seconds(),
            took: roll.took.map(Span::as_seconds),
            nodes_left: roll.nodes_left,
            stuck: snags.collect(),
        }
    }
}

fn moves_requests(event: &PodEvent) -> bool {
    matches!(
        event,
        PodEvent::Added | PodEvent::Bound | PodEvent::Finished(_) | PodEvent::Removed(_) | PodEvent::Edited(_)
    )
}

fn rounded(amount: f64) -> f64 {
    (amount * 1e4).round() / 1e4
}

/// Names the workloads that request neither CPU nor memory, if any pool is autoscaled. It visits every cohort.
pub(crate) fn requestless_note(cluster: &Cluster) -> Option<Note> {
    cluster.pools().find(|pool| pool.is_autoscaled())?;
    let requestless = cluster.cohorts().filter(|cohort| {
        let requests = &cohort.shape.demand.requests;
        cohort.tally.active > 0 && requests.cpu == 0 && requests.memory == 0
    });
    let names: BTreeSet<String> = requestless
        .filter_map(|cohort| Some(cluster.workload(cluster.top_owner(cohort.owner))?.key.to_string()))
        .collect();
    let counted = count_of(names.len(), "workload");
    (!names.is_empty()).then(|| {
        Note::assumption(format!(
            "the autoscaler cannot see the load of {counted} with no CPU or memory requests: {}",
            name_a_few(&names)
        ))
    })
}
