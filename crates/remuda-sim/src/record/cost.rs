//! What each pool cost over a run, and how much of that nobody asked for.

use std::sync::Arc;

use imbl::{OrdMap, Vector};
use remuda_model::{Change, Cluster, IdMap, InstanceTypes, Node, NodeId, PodEvent, Span, Sym, Time};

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

/// Costs count from a Node's arrival to its removal.
#[derive(Clone, Debug, Default)]
pub struct Account {
    rate: Rate,
    /// The totals run up to this moment.
    settled: Time,
    pub node_hours: f64,
    idle_hours: f64,
    pub usd: f64,
    pub idle_usd: f64,
    pub had_unpriced: bool,
    pub sizes: Vector<(Time, u32)>,
}

impl Account {
    pub fn nodes(&self) -> u32 {
        self.rate.nodes as u32
    }

    pub fn usd_per_hour(&self) -> Option<f64> {
        (self.rate.unpriced == 0).then_some(self.rate.price as f64 / MILLION)
    }

    /// Of its node hours or, if no time has passed, of its nodes.
    pub fn idle_share(&self) -> f64 {
        if self.node_hours > 0.0 {
            self.idle_hours / self.node_hours
        } else {
            self.rate.idle as f64 / MILLION / self.rate.nodes.max(1) as f64
        }
    }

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
        for pool in cluster.pool_names() {
            meter.account(pool);
        }
        cluster.nodes().for_each(|(id, _)| meter.read(cluster, id, now));
        meter
    }

    pub(crate) fn observe(&mut self, cluster: &Cluster, changes: &[Change], now: Time) {
        for change in changes {
            match change {
                Change::Pool(name)
                    if !self.accounts.contains_key(name) && cluster.pool_names().any(|pool| pool == *name) =>
                {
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

    /// By pool, up to `now`.
    pub(crate) fn accounts(&self, now: Time) -> impl Iterator<Item = (Sym, Account)> {
        self.accounts.iter().map(move |(pool, account)| {
            let mut account = account.clone();
            account.settle(now);
            (*pool, account)
        })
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
}

fn moves_requests(event: &PodEvent) -> bool {
    matches!(
        event,
        PodEvent::Added | PodEvent::Bound | PodEvent::Finished(_) | PodEvent::Removed(_) | PodEvent::Edited(_)
    )
}
