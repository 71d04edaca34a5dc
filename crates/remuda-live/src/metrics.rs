//! What the process counts, for Prometheus.

use std::sync::LazyLock;
use std::sync::atomic::AtomicU64;

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::{ConstGauge, Gauge};
use prometheus_client::registry::Registry;
use remuda_model::Sym;

pub(crate) static METRICS: LazyLock<Metrics> = LazyLock::new(Metrics::default);

/// Values are never free text, so they need no escaping.
type Labels<const N: usize> = [(&'static str, String); N];

#[derive(Default)]
pub(crate) struct Metrics {
    pub(crate) leader: Gauge,
    pub(crate) view_current: Gauge,
    pub(crate) nodes: Gauge,
    pub(crate) pods: Gauge,
    pub(crate) pending_writes: Gauge,
    pub(crate) unreadable_objects: Counter,
    pub(crate) dropped_events: Counter,
    pub(crate) engine_seconds: Counter<f64, AtomicU64>,
    pool_targets: Family<Labels<1>, Gauge>,
    actions: Family<Labels<2>, Counter>,
    requests: Family<Labels<2>, Counter>,
}

impl Metrics {
    pub(crate) fn count_action(&self, action: &str, outcome: &str) {
        self.actions.get_or_create(&[("action", action.into()), ("outcome", outcome.into())]).inc();
    }

    pub(crate) fn count_request(&self, method: &http::Method, status: Option<http::StatusCode>) {
        let code = status.as_ref().map_or("none", http::StatusCode::as_str);
        self.requests.get_or_create(&[("method", method.as_str().into()), ("code", code.into())]).inc();
    }

    pub(crate) fn set_pool_targets(&self, targets: impl Iterator<Item = (Sym, u32)>) {
        self.pool_targets.clear();
        for (pool, target) in targets {
            self.pool_targets.get_or_create(&[("pool", pool.to_string())]).set(target.into());
        }
    }

    /// In the OpenMetrics text format.
    pub(crate) fn text(&self) -> String {
        let mut all = Registry::with_prefix("remuda");
        all.register("leader", "Whether this replica holds the leases", self.leader.clone());
        all.register("view_current", "Whether its view is current, so that it acts", self.view_current.clone());
        all.register("nodes", "The nodes in its view", self.nodes.clone());
        all.register("pods", "The pods in its view", self.pods.clone());
        all.register("pending_writes", "The objects that have writes under way", self.pending_writes.clone());
        all.register(
            "interned_strings",
            "The names and label values that it holds",
            ConstGauge::new(Sym::count() as i64),
        );
        all.register("unreadable_objects", "Objects that it could not read", self.unreadable_objects.clone());
        all.register("dropped_events", "Events that were never written", self.dropped_events.clone());
        all.register("engine_seconds", "Time spent deciding", self.engine_seconds.clone());
        all.register("pool_target_nodes", "How many machines each pool should have", self.pool_targets.clone());
        all.register("actions", "Actions, by how they ended", self.actions.clone());
        all.register("api_requests", "Requests to API servers", self.requests.clone());
        let mut text = String::new();
        let _ = prometheus_client::encoding::text::encode(&mut text, &all);
        text
    }
}
