//! What a KubeSchedulerConfiguration changes of one profile.

use std::sync::Arc;

use crate::{Cluster, Doubt, PodSpec, Scope, Severity, SpreadConstraint, Sym, When, name_a_few, names};

/// Its `Default` is kube-scheduler's.
#[derive(Clone, Debug, PartialEq)]
pub struct SchedulerProfile {
    pub name: Sym,
    pub weights: ScoreWeights,
    pub strategy: ScoringStrategy,
    /// What NodeResourcesFit scores, each with its weight.
    pub scored_resources: Vec<(Sym, i64)>,
    pub balanced_resources: Vec<Sym>,
    /// For pods with no constraints of their own, and without selectors. `None` is the system's default.
    pub default_spread: Option<Vec<SpreadConstraint>>,
    pub hard_pod_affinity_weight: i32,
    pub ignores_preferences_of_others: bool,
    /// What else it changes, by its path.
    pub unmodelled: Vec<String>,
}

/// 0 for a plugin that does not score.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ScoreWeights {
    pub taints: i64,
    pub node_affinity: i64,
    pub pod_affinity: i64,
    pub spread: i64,
    pub resources: i64,
    pub balance: i64,
    pub images: i64,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ScoringStrategy {
    LeastAllocated,
    MostAllocated,
    /// Points of rising utilization, each with its score out of 100.
    RequestedToCapacityRatio(Vec<(i64, i64)>),
}

impl ScoreWeights {
    pub const USUAL: ScoreWeights =
        ScoreWeights { taints: 3, node_affinity: 2, pod_affinity: 2, spread: 2, resources: 1, balance: 1, images: 1 };
    /// Their greatest sum, which leaves a score 20 bits.
    pub const MOST: i64 = 10_000;

    pub(crate) fn by_plugin(&mut self) -> [(&'static str, &mut i64); 7] {
        [
            ("TaintToleration", &mut self.taints),
            ("NodeAffinity", &mut self.node_affinity),
            ("InterPodAffinity", &mut self.pod_affinity),
            ("PodTopologySpread", &mut self.spread),
            ("NodeResourcesFit", &mut self.resources),
            ("NodeResourcesBalancedAllocation", &mut self.balance),
            ("ImageLocality", &mut self.images),
        ]
    }
}

impl Default for SchedulerProfile {
    fn default() -> SchedulerProfile {
        let both = [names::CPU, names::MEMORY].map(Sym::from);
        SchedulerProfile {
            name: names::DEFAULT_SCHEDULER.into(),
            weights: ScoreWeights::USUAL,
            strategy: ScoringStrategy::LeastAllocated,
            scored_resources: both.map(|name| (name, 1)).into(),
            balanced_resources: both.into(),
            default_spread: None,
            hard_pod_affinity_weight: 1,
            ignores_preferences_of_others: false,
            unmodelled: Vec::new(),
        }
    }
}

impl SchedulerProfile {
    pub fn doubt(&self) -> Option<Doubt> {
        let text = format!("the scheduler {} sets what is not modelled: {}", self.name, name_a_few(&self.unmodelled));
        let doubt = Doubt::unmodelled("scheduler", text, Scope::Cluster).once(When::Replaced, Severity::Stuck);
        (!self.unmodelled.is_empty()).then_some(doubt)
    }
}

impl Cluster {
    /// `None` is kube-scheduler's default. A scheduler that has no profile is played as `default-scheduler` is.
    pub fn scheduler_of(&self, spec: &PodSpec) -> Option<&Arc<SchedulerProfile>> {
        let named = |name: &str| self.schedulers().iter().find(|profile| profile.name == name);
        spec.scheduler.and_then(|name| named(&name)).or_else(|| named(names::DEFAULT_SCHEDULER))
    }

    pub fn has_scheduler(&self, name: Sym) -> bool {
        self.schedulers().iter().any(|profile| profile.name == name)
    }
}
