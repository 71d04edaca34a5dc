//! A NodePool: which nodes Karpenter may launch, and when it may take them away.

use super::Flavor;
use crate::{CountOrPercent, Labels, Requirement, ResourceList, Schedule, Span, Sym, Taint, Time};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct NodePool {
    pub name: Sym,
    pub weight: u32,
    /// A static pool keeps this many nodes, whatever pods there are.
    pub replicas: Option<u32>,
    /// On the capacity of all its nodes together.
    pub limits: ResourceList,
    pub labels: Labels,
    /// Only those that Remuda acts on.
    pub annotations: Labels,
    pub taints: Vec<Taint>,
    pub startup_taints: Vec<Taint>,
    pub requirements: Vec<Requirement>,
    /// By label: among how many of its values a launch must be free to choose.
    pub min_values: Vec<(Sym, u32)>,
    pub class: Sym,
    pub flavor: Flavor,
    pub expire_after: Option<Span>,
    pub termination_grace: Option<Span>,
    /// Of the parts of its template whose every change drifts its nodes.
    pub template_hash: u64,
    /// The annotation in which Karpenter keeps its own hash of those, with that hash's version.
    pub recorded_hash: Option<(Sym, Sym)>,
    pub policy: ConsolidationPolicy,
    /// `None` turns consolidation off.
    pub consolidate_after: Option<Span>,
    pub budgets: Vec<DisruptionBudget>,
    pub exported: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ConsolidationPolicy {
    WhenEmpty,
    #[default]
    WhenEmptyOrUnderutilized,
    /// As the last, where the saving is worth the disruption.
    Balanced,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub enum BudgetReason {
    Empty,
    Underutilized,
    Drifted,
}

#[derive(Clone, Debug, PartialEq)]
pub struct DisruptionBudget {
    pub nodes: CountOrPercent,
    /// With none, it holds for all.
    pub reasons: Vec<BudgetReason>,
    /// When it begins, and how long it lasts. Without one it always holds.
    pub window: Option<(Schedule, Span)>,
}

impl DisruptionBudget {
    pub fn holds(&self, reason: BudgetReason, now: Time) -> bool {
        let is_open =
            |(schedule, length): (Schedule, Span)| schedule.next_after(now - length).is_some_and(|it| it <= now);
        (self.reasons.is_empty() || self.reasons.contains(&reason)) && self.window.is_none_or(is_open)
    }
}

impl NodePool {
    /// The name under which `limits` counts nodes.
    pub const NODES: &str = "nodes";

    /// How many of its `nodes` may be unready or on their way out at once.
    pub fn allowed_disruptions(&self, reason: BudgetReason, nodes: u32, now: Time) -> u32 {
        let holding = self.budgets.iter().filter(|budget| budget.holds(reason, now));
        holding.map(|budget| budget.nodes.rounded_up(nodes)).min().unwrap_or(u32::MAX)
    }

    /// When a scheduled budget that holds now, or the next to begin, is over.
    pub fn next_window_end(&self, now: Time) -> Option<Time> {
        let windows = self.budgets.iter().filter_map(|budget| budget.window);
        windows.filter_map(|(schedule, length)| Some(schedule.next_after(now - length)? + length)).min()
    }

    /// By its limit on their number alone.
    pub fn most_nodes(&self) -> u32 {
        let most = self.limits.get(NodePool::NODES).map_or(i64::MAX, |nodes| nodes.units());
        most.clamp(0, crate::MOST_POOL_NODES.into()) as u32
    }
}
