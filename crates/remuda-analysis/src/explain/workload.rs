//! Where a workload's pods are, and what losing each of those places would do.

use std::sync::Arc;

use remuda_document::Diagnostic;
use remuda_model::{PodKey, Severity, Sym, WorkloadKey, WorkloadName};
use remuda_sim::scenario::Named;
use rustc_hash::FxHashSet;
use serde::Serialize;

use super::{Answer, Scene};
use crate::outcome::WorkloadOutcome;
use crate::sweep::{self, Each, Fault, Figures, Finding, Focus, Options, Problem, Progress};

const LOSSES: [(Each, Fault); 3] = [(Each::Node, Fault::Fail), (Each::Zone, Fault::Fail), (Each::Node, Fault::Drain)];
/// A remedy must be tried on other workloads' nodes too, which takes a whole sweep.
const MOST_NODES_FOR_REMEDIES: usize = 300;

#[derive(Clone, Debug, Serialize)]
pub struct WorkloadAnswer {
    pub workload: WorkloadKey,
    pub desired: u32,
    pub serving: u32,
    /// Why it is short of pods already.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trouble: Option<String>,
    pub pods: Vec<Place>,
    /// The worst first.
    pub losses: Vec<Loss>,
    /// What does not mend itself, with its advice.
    pub findings: Vec<Finding>,
    /// What could hold enough of its pods to take it down.
    pub exposed: Vec<Each>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Place {
    pub pod: PodKey,
    pub node: Option<Sym>,
    pub zone: Option<Sym>,
    pub ready: bool,
}

#[derive(Clone, Debug, Serialize)]
pub struct Loss {
    pub each: Each,
    pub event: Fault,
    pub target: Sym,
    pub verdict: Severity,
    #[serde(flatten)]
    pub figures: Figures,
    pub cause: Arc<str>,
    #[serde(rename = "drainHangs", skip_serializing_if = "std::ops::Not::not")]
    pub drain_hangs: bool,
}

impl Scene {
    /// The doubts of the cases that it plays become the scene's.
    pub fn workload(&mut self, name: &str, progress: &dyn Progress) -> Result<Answer, Diagnostic> {
        let (name, world) = (name.parse::<WorkloadName>().map_err(Diagnostic::error)?, sweep::started(self.world()));
        let cluster = world.cluster();
        let id = cluster.top_owner(Named::from(name).find(cluster, self.filter.default_namespace())?);
        let now = WorkloadOutcome::of(&world, id).ok_or_else(|| Diagnostic::error("that workload is being deleted"))?;
        let own = cluster
            .family(id)
            .into_iter()
            .flat_map(|member| cluster.pods_of(member))
            .filter(|(_, pod)| pod.is_active());
        let zone = |node: Option<Sym>| cluster.node_named(node?)?.zone();
        let mut pods = Vec::from_iter(own.map(|(_, pod)| Place {
            pod: pod.key(),
            node: pod.node,
            zone: zone(pod.node),
            ready: pod.ready,
        }));
        pods.sort_by(|one, other| one.pod.cmp(&other.pod));
        let (judged, nodes) =
            (FxHashSet::from_iter([now.workload]), FxHashSet::from_iter(pods.iter().flat_map(|it| it.node)));
        let remedies = cluster.node_count() <= MOST_NODES_FOR_REMEDIES;
        let focus = Focus { nodes: Some(&nodes).filter(|_| !remedies), judged: Some(&judged), crowded: None };
        let WorkloadOutcome { workload, desired, serving, shortfall, .. } = now;
        let (mut losses, mut findings, mut exposed) = (Vec::new(), Vec::<Finding>::new(), Vec::new());
        for (each, fault) in
            LOSSES.into_iter().filter(|(each, _)| cluster.nodes().any(|(_, node)| each.of(node).is_some()))
        {
            let found =
                sweep::run_on(&world, &Options { each, fault, remedies, ..Options::default() }, &focus, progress)?;
            let is_own = |finding: &&Finding| finding.workload == workload;
            let hangs: Vec<Sym> = found
                .findings
                .iter()
                .filter(is_own)
                .filter(|it| it.problem == Problem::DrainHangs)
                .flat_map(|it| it.targets.clone())
                .collect();
            losses.extend(found.cases.iter().filter_map(|case| {
                let own = case.workloads.iter().find(|casualty| casualty.workload == workload)?;
                let (target, drain_hangs) = (case.target, hangs.contains(&case.target));
                Some(Loss {
                    each,
                    event: fault,
                    target,
                    verdict: own.verdict,
                    figures: own.figures,
                    cause: own.cause.clone(),
                    drain_hangs,
                })
            }));
            let is_news = |finding: &&Finding| {
                finding.verdict > Severity::Degraded && findings.iter().all(|it| it.id != finding.id)
            };
            findings.extend(Vec::from_iter(found.findings.iter().filter(is_own).filter(is_news).cloned()));
            exposed.extend(found.exposed.first().filter(|_| fault == Fault::Fail).map(|it| it.each));
            let doubts =
                found.doubts.0.into_iter().filter(|doubt| self.doubts.0.iter().all(|held| held.text != doubt.text));
            self.doubts.0.extend(Vec::from_iter(doubts));
        }
        crate::advice::drop_overlaps(findings.iter_mut());
        losses.sort_by_key(|loss| std::cmp::Reverse(loss.verdict));
        let trouble = shortfall.map(|stuck| stuck.message);
        Ok(Answer::Workload(WorkloadAnswer { workload, desired, serving, trouble, pods, losses, findings, exposed }))
    }
}
