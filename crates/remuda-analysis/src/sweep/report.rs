//! What a sweep found. It serialises as `sweep -o json`.

use crate::doubt::as_sentences;
use crate::outcome::ClusterOutage;
use remuda_model::ClusterService;
use std::sync::Arc;

use remuda_model::{Doubt, Key, Patch, Severity, Source, Sym, WorkloadKey, count_of, name_a_few};
use schemars::JsonSchema;
use serde::Serialize;

use crate::Doubts;
use crate::outcome::{Obstacle, Seconds, Share, TroubleBefore};

/// `Display` is the noun for one target.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, strum::Display)]
#[serde(into = "String")]
#[strum(serialize_all = "lowercase")]
pub enum Each {
    #[default]
    Node,
    Zone,
    Pool,
    #[strum(to_string = "capacity type")]
    CapacityType,
    /// With its key.
    #[strum(to_string = "label value")]
    Label(Sym),
}

impl From<Each> for String {
    fn from(each: Each) -> String {
        match each {
            Each::CapacityType => "capacity-type".into(),
            Each::Label(_) => "label".into(),
            _ => each.to_string(),
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Fault {
    #[default]
    Fail,
    Terminate,
    Drain,
    Interrupt,
    Shutdown,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Sweep {
    pub each: Each,
    pub event: Fault,
    /// How many placements were tried.
    pub seeds: u32,
    /// How many workloads there are to judge.
    pub workloads_judged: usize,
    /// What `-n` and `-l` narrowed it to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub narrowed_to: Option<String>,
    /// One for each target, the worst first.
    pub cases: Vec<Case>,
    /// The same, grouped by what went wrong, and ordered by what that hurts.
    pub findings: Vec<Finding>,
    /// The findings of the baseline that are gone. There are none without one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fixed: Option<Vec<Fixed>>,
    #[serde(skip)]
    pub group_by: Option<GroupBy>,
    /// The workloads that survive where their pods are, and might not elsewhere. By name.
    pub exposed: Vec<super::Exposure>,
    /// Those were judged there, too.
    #[serde(skip)]
    pub is_at_worst_placement: bool,
    pub data_at_risk: Vec<super::DataAtRisk>,
    /// What was short of pods already, and is not the doing of any failure.
    pub trouble_before: Vec<TroubleBefore>,
    /// Those of every case, and of the sweep itself.
    #[serde(flatten)]
    pub doubts: Doubts,
    /// What a gate cannot pass, by id.
    #[serde(rename = "doubts")]
    pub open_doubts: Vec<OpenDoubt>,
}

/// What gives a report its sections.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GroupBy {
    Team,
    Namespace,
}

#[derive(Clone, Debug, Serialize)]
pub struct Fixed {
    pub id: String,
}

/// How a finding differs from the baseline.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, strum::Display)]
#[serde(rename_all = "camelCase")]
#[strum(serialize_all = "camelCase")]
pub enum Change {
    New,
    Worse,
    Better,
    /// Only in a diff. A sweep has no finding to say it of.
    Fixed,
}

/// One doubt about one workload, or about the whole cluster.
#[derive(Clone, Debug, Serialize)]
pub struct OpenDoubt {
    /// Its topic and its subject. `--baseline` compares these.
    pub id: String,
    /// The worst verdict that the truth could deserve.
    pub worst: Severity,
    pub message: Arc<str>,
    /// It is about workloads that are not in the input, and so about no case.
    #[serde(skip)]
    pub is_unseen: bool,
    /// `None` is the whole cluster.
    #[serde(skip)]
    pub subject: Option<WorkloadKey>,
    /// The baseline has it too.
    pub known: bool,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Case {
    /// The name of the node, zone or pool.
    pub target: Sym,
    pub verdict: Severity,
    /// Where the target is, if all in one zone.
    pub zone: Option<Sym>,
    /// How many nodes it is.
    pub nodes: usize,
    /// The seed with which `simulate` gives this case: of several, the one that did the most harm.
    pub seed: u64,
    /// Exposed workloads were first crowded onto the target, so `simulate` does not give this case.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub at_worst_placement: bool,
    /// Those that were harmed or held up a drain, the worst first. DaemonSets go with their nodes, and are left out.
    pub workloads: Vec<Casualty>,
    /// The cluster's own services that it takes down, the most vital first.
    pub cluster_outages: Vec<ClusterOutage>,
    /// The budgets that the failure broke.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub broken_budgets: Vec<Key>,
    /// How long the drain took, if it completed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub drained_after: Option<Seconds>,
    /// The drain never ends, whatever else it does.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub drain_hangs: bool,
    /// Pods that were left with nowhere to go.
    pub homeless_pods: usize,
    /// The nodes that would have given them room, where that was tried and worked.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub spare_nodes: Option<SpareNodes>,
    /// The doubts that its verdict rests on.
    #[serde(skip_serializing_if = "Vec::is_empty", serialize_with = "as_sentences")]
    pub unsure: Vec<Doubt>,
    #[serde(skip)]
    pub is_cut_short: bool,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Casualty {
    /// A lone pod is `namespace/Pod/name`.
    pub workload: WorkloadKey,
    pub verdict: Severity,
    #[serde(flatten)]
    pub figures: Figures,
    pub cause: Arc<str>,
    /// The summary of its worst finding's remedy.
    pub remedy: Option<Arc<str>>,
    /// The id of that finding.
    #[serde(skip)]
    pub finding: Arc<str>,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct SpareNodes {
    pub count: u32,
    /// How many like each existing node.
    pub like: Vec<SpareKind>,
    /// Null if any of them has no known price.
    pub usd_per_hour: Option<f64>,
    /// Pods that no number of nodes would help, as when their volume is in the lost zone.
    pub still_homeless: usize,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct SpareKind {
    pub node: Sym,
    pub count: u32,
    pub instance_type: Option<Sym>,
    pub zone: Option<Sym>,
}

/// From the worst to the mildest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, JsonSchema, strum::Display)]
#[serde(rename_all = "camelCase")]
#[strum(serialize_all = "camelCase")]
pub enum Problem {
    /// With no failure at all, a manifest's pods cannot all start.
    NeverStarts,
    /// The target is a single point of failure for the workload.
    Outage,
    DrainHangs,
    /// Its replacement pods have nowhere to go.
    NoRoom,
    /// Its pods never come back, for another reason.
    NeverRecovers,
    BudgetBroken,
    /// It is short of pods for a while.
    Degraded,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Finding {
    /// The problem and its subject. It names no node, so it stays the same when pods move. `--baseline` compares these.
    pub id: Arc<str>,
    pub problem: Problem,
    pub verdict: Severity,
    pub workload: WorkloadKey,
    pub budget: Option<Key>,
    /// The cluster's own service that is down with it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub service: Option<ClusterService>,
    /// Traffic from outside the cluster reaches it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub faces_outward: bool,
    /// Where its workload is written.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<Source>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub team: Option<Sym>,
    /// Every target whose loss shows it, the worst of them first.
    pub targets: Vec<Sym>,
    /// In how many of the seeds it appears.
    pub seeds: u32,
    /// It does not appear where the pods are now.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub at_worst_placement: bool,
    /// In the worst case.
    #[serde(flatten)]
    pub figures: Figures,
    pub cause: Arc<str>,
    /// The time to recover, split by cause.
    pub recovery: Vec<Share>,
    #[serde(skip)]
    pub obstacle: Option<Obstacle>,
    pub remedy: Option<Remedy>,
    /// What its owner must decide, where no safe change cures it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub decision: Option<Arc<str>>,
    /// Remedies were looked for, whether or not one was found.
    pub remedies_tried: bool,
    /// Why it fails no gate, from the setting `accept`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub accepted: Option<String>,
    /// The baseline has it too, and no milder.
    pub known: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub change: Option<Change>,
    /// The doubts that it rests on.
    #[serde(skip_serializing_if = "Vec::is_empty", serialize_with = "as_sentences")]
    pub unsure: Vec<Doubt>,
    #[serde(skip)]
    pub(crate) rank: super::rank::Rank,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Figures {
    pub desired: u32,
    pub min_serving: u32,
    pub down_seconds: Seconds,
    pub recovered_after: Option<Seconds>,
    /// Its run was stopped, so not to have recovered means not yet.
    #[serde(skip)]
    pub is_cut_short: bool,
}

/// A change that was tried on a copy of the cluster.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Remedy {
    pub summary: Arc<str>,
    /// Whether the finding goes. If not, this is the change that eased it most.
    pub cures: bool,
    pub patches: Vec<Patch>,
    /// Each a list of words. They apply the patches, and do what is no patch.
    pub commands: Vec<Vec<String>>,
    /// The workload's worst case with the change.
    pub after: Figures,
    pub verdict_after: Severity,
    /// It changes the pod template, so every pod is made anew.
    pub restarts_pods: bool,
    /// How many nodes it adds.
    pub spare_nodes: usize,
    /// On how many targets: all of its finding's, and others that it could harm.
    pub tried_on: usize,
    /// It was also tried beside the other remedies that say so.
    pub tried_together: bool,
    /// For each target, the last of the commands as it is for the loss of that one.
    #[serde(skip)]
    pub(crate) responses: Vec<(Sym, Vec<String>)>,
}

impl Remedy {
    /// Its commands, for the case that loses `target`.
    pub fn commands_for(&self, target: Sym) -> Vec<Vec<String>> {
        let mut commands = self.commands.clone();
        if !self.responses.is_empty() {
            commands.pop();
        }
        commands.extend(self.responses.iter().filter(|(own, _)| *own == target).map(|(_, words)| words.clone()));
        commands
    }
}

impl Fault {
    /// As in `losing worker-1`.
    pub fn gerund(self) -> &'static str {
        match self {
            Fault::Fail => "losing",
            Fault::Terminate => "terminating",
            Fault::Drain => "draining",
            Fault::Interrupt => "interrupting",
            Fault::Shutdown => "shutting down",
        }
    }
}

impl Problem {
    /// At the least. One that never starts is an outage if none of its pods serves.
    pub fn severity(self) -> Severity {
        match self {
            Problem::Outage => Severity::Outage,
            Problem::NeverStarts | Problem::DrainHangs | Problem::NoRoom | Problem::NeverRecovers => Severity::Stuck,
            Problem::BudgetBroken | Problem::Degraded => Severity::Degraded,
        }
    }

    /// A heading for the findings of this problem.
    pub fn title(self) -> &'static str {
        match self {
            Problem::NeverStarts => "Manifests that never start",
            Problem::Outage => "Single points of failure",
            Problem::DrainHangs => "Drains that hang",
            Problem::NoRoom => "Pods with nowhere to go",
            Problem::NeverRecovers => "Pods that never come back",
            Problem::BudgetBroken => "Budgets that break",
            Problem::Degraded => "Short of pods for a while",
        }
    }
}

impl SpareNodes {
    /// `3 more nodes at $0.58 an hour (2 m5.xlarge in us-east-1b and 1 m5.xlarge in us-east-1c)`.
    pub fn summary(&self) -> String {
        let kinds = self.like.iter().map(|kind| {
            let what = kind.instance_type.map_or_else(|| format!("like {}", kind.node), |name| name.to_string());
            format!("{} {what}{}", kind.count, kind.zone.map(|zone| format!(" in {zone}")).unwrap_or_default())
        });
        let price = self.usd_per_hour.map(|usd| format!(" at ${usd:.2} an hour")).unwrap_or_default();
        format!("{}{price} ({})", count_of(self.count as usize, "more node"), name_a_few(kinds))
    }
}
