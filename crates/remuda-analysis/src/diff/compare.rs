//! Tells what a change brought about from what only fell out otherwise.

use std::cmp::Ordering;
use std::collections::BTreeSet;

use remuda_model::{Severity, WorkloadKey};
use remuda_sim::World;
use rustc_hash::{FxHashMap, FxHashSet};

use super::reach::hosts;
use super::{Difference, ExposureChange, rules};
use crate::outcome::Obstacle;
use crate::sweep::{Change, Each, Fault, Figures, Finding, Problem, Sweep};

pub(super) struct Sides<'a> {
    pub before: &'a World,
    pub after: &'a World,
    /// The workloads whose rules differ.
    pub changed: &'a FxHashSet<WorkloadKey>,
    /// Those whose rollout never ends, which says all there is to say of them.
    pub stuck: &'a FxHashSet<WorkloadKey>,
}

/// One side's findings, by id, and each workload's worst problem.
struct Side<'a> {
    by_id: FxHashMap<&'a str, &'a Finding>,
    worst: FxHashMap<WorkloadKey, Problem>,
}

impl<'a> Side<'a> {
    fn of(sweep: &'a Sweep) -> Side<'a> {
        let mut worst = FxHashMap::<_, Problem>::default();
        let of_cases = sweep.findings.iter().filter(|finding| finding.problem != Problem::NeverStarts);
        of_cases.for_each(|it| {
            _ = worst.entry(it.workload).and_modify(|old| *old = it.problem.min(*old)).or_insert(it.problem)
        });
        Side { by_id: sweep.findings.iter().map(|finding| (&*finding.id, finding)).collect(), worst }
    }

    fn is_down(&self, key: WorkloadKey) -> bool {
        self.worst.get(&key) == Some(&Problem::Outage)
    }

    /// No manifest can keep a StatefulSet's pod from waiting for its silent node.
    fn verdict(&self, finding: &Finding, world: &World) -> Severity {
        let cluster = world.cluster();
        let members = cluster.workload_id(&finding.workload).into_iter().flat_map(|id| cluster.family(id));
        let keeps_names = members.filter_map(|id| cluster.workload(id)).any(crate::advice::data::keeps_names);
        let waits =
            matches!(finding.obstacle, Some(Obstacle::StuckTerminating | Obstacle::VolumeHeld | Obstacle::TaintBraked));
        let is_mild =
            finding.problem == Problem::NeverRecovers && keeps_names && waits && !self.is_down(finding.workload);
        if is_mild { Severity::Degraded } else { finding.verdict }
    }
}

impl Sides<'_> {
    /// To lose the only one says nothing of a change.
    pub(super) fn can_lose(&self, each: Each) -> bool {
        let targets =
            |world: &World| BTreeSet::from_iter(world.cluster().nodes().filter_map(|(_, node)| each.of(node))).len();
        targets(self.before).min(targets(self.after)) > usize::from(each == Each::Zone)
    }

    pub(super) fn differences(&self, was: &Sweep, is: &Sweep) -> Vec<Difference> {
        let (old, new) = (Side::of(was), Side::of(is));
        // It would only repeat in each sweep.
        let is_first = (is.each, is.event) == super::LOSSES[0];
        let counts =
            |it: &&Finding| !self.stuck.contains(&it.workload) && (is_first || it.problem != Problem::NeverStarts);
        let come = is.findings.iter().filter(counts).filter_map(|finding| {
            let verdict = new.verdict(finding, self.after);
            let change = match old.by_id.get(&*finding.id) {
                None if self.is_brought_about(finding, &old, is.event, Ordering::Greater) => Change::New,
                Some(before) if self.changed.contains(&finding.workload) => shift(
                    (old.verdict(before, self.before), &before.figures),
                    (verdict, &finding.figures),
                    finding.problem,
                )?,
                _ => return None,
            };
            Some(Finding { change: Some(change), verdict, ..finding.clone() })
        });
        let gone = was.findings.iter().filter(counts).filter(|it| !new.by_id.contains_key(&*it.id));
        let gone = gone.filter(|finding| self.is_brought_about(finding, &new, is.event, Ordering::Less));
        let gone =
            gone.map(|it| Finding { change: Some(Change::Fixed), verdict: old.verdict(it, self.before), ..it.clone() });
        come.chain(gone).map(|finding| Difference { each: is.each, event: is.event, finding }).collect()
    }

    /// For a finding that the `other` side lacks. `innocent` is the way of changing replicas that cannot be its cause.
    fn is_brought_about(&self, finding: &Finding, other: &Side, event: Fault, innocent: Ordering) -> bool {
        let (key, before, after) = (finding.workload, self.before.cluster(), self.after.cluster());
        let is_changed = self.changed.contains(&key);
        let is_by_chance = || {
            let replicas = rules::replicas(after, key).cmp(&rules::replicas(before, key));
            let minds_budgets = finding.problem == Problem::BudgetBroken || event == Fault::Drain;
            hosts(before, key) != hosts(after, key)
                && (replicas == Ordering::Equal || replicas == innocent)
                && rules::placement(before, key) == rules::placement(after, key)
                && (!minds_budgets || rules::budgets(before, key) == rules::budgets(after, key))
        };
        match finding.problem {
            // It is what is left of a worse one, or what a worse one began as.
            Problem::Degraded => is_changed && !other.worst.contains_key(&key) && !is_by_chance(),
            Problem::BudgetBroken => is_changed && !is_by_chance(),
            Problem::Outage => !is_by_chance(),
            _ => true,
        }
    }

    pub(super) fn exposures(&self, was: &Sweep, is: &Sweep) -> Vec<ExposureChange> {
        let (before, after) = (self.before.cluster(), self.after.cluster());
        let rules_differ = |key| {
            rules::placement(before, key) != rules::placement(after, key)
                || rules::replicas(before, key) != rules::replicas(after, key)
        };
        let only_in = |one: &Sweep, other: &Sweep, change| {
            let is_weak = |key| {
                other.exposed.iter().any(|it| it.workload == key)
                    || other.findings.iter().any(|it| (it.workload, it.problem) == (key, Problem::Outage))
            };
            let keys = one.exposed.iter().map(|it| it.workload).filter(|key| !self.stuck.contains(key));
            let keys = keys.filter(|key| is.event == Fault::Fail && rules_differ(*key) && !is_weak(*key));
            Vec::from_iter(keys.map(|workload| ExposureChange { workload, each: is.each, change }))
        };
        [only_in(is, was, Change::New), only_in(was, is, Change::Fixed)].concat()
    }
}

/// By the verdict, by whether it recovers, and by twice the time down.
fn shift(before: (Severity, &Figures), after: (Severity, &Figures), problem: Problem) -> Option<Change> {
    let is_worse = |(verdict, figures): (Severity, &Figures), (other_verdict, other): (Severity, &Figures)| {
        let (down, other_down) = (figures.down_seconds.0.0, other.down_seconds.0.0);
        let is_longer = match (figures.recovered_after, other.recovered_after) {
            (None, Some(_)) => true,
            (Some(_), Some(_)) => down > other_down && down >= other_down.saturating_mul(2),
            _ => false,
        };
        verdict > other_verdict || verdict == other_verdict && problem == Problem::Outage && is_longer
    };
    is_worse(after, before).then_some(Change::Worse).or(is_worse(before, after).then_some(Change::Better))
}
