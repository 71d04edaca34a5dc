//! Plays a scenario's steps, each at its time.

use std::sync::Arc;

use remuda_document::Diagnostic;
use remuda_model::{Cluster, Span, Sym, count_of};

use super::World;
use super::steps::Misstep;
use crate::scenario::{Nodes, Step, User};

impl World {
    /// Times count from now. A name is looked up when its step is taken, so it may be of something that the run made.
    pub fn play_steps(&mut self, steps: &[(Span, Step)], duration: Option<Span>) -> Vec<Diagnostic> {
        let (start, at_start) = (self.now, self.cluster.clone());
        let (mut steps, late): (Vec<_>, Vec<_>) =
            steps.iter().partition(|(at, _)| duration.is_none_or(|end| *at <= end));
        if let Some(duration) = duration.filter(|_| !late.is_empty()) {
            self.warn(Diagnostic::warning(format!(
                "the run ends at {duration}, before {}",
                count_of(late.len(), "step")
            )));
        }
        steps.sort_by_key(|(at, _)| *at);
        let mut faults = Vec::new();
        for together in steps.chunk_by(|one, other| one.0 == other.0) {
            self.advance_to(start + together[0].0);
            if self.halted.is_some() {
                break;
            }
            together.iter().for_each(|(at, step)| faults.extend(self.take_in_turn(*at, step, &at_start)));
            self.settle();
        }
        faults
    }

    fn take_in_turn(&mut self, at: Span, step: &Step, at_start: &Cluster) -> Vec<Diagnostic> {
        let taken = self.take(step).or_else(|misstep| match misstep {
            // A step of the same instant may be about to make it.
            Misstep::Missing(_) if !self.cluster.changes().is_empty() => {
                self.settle();
                self.take(step)
            }
            _ => Err(misstep),
        });
        match taken {
            Ok(()) => Vec::new(),
            Err(Misstep::Missing(fault)) if had_target(step, &self.cluster, at_start, self.namespace) => {
                let message = format!("the step at {at} does nothing: by then {}", fault.message());
                self.warn(Diagnostic::warning(message).at(fault.place().cloned()));
                Vec::new()
            }
            Err(Misstep::TurnedAway(refusal)) => {
                self.warn(Diagnostic::warning(format!("the step at {at} does nothing: {refusal}")));
                Vec::new()
            }
            Err(Misstep::Missing(fault)) => vec![fault],
            Err(Misstep::Refused(faults)) => faults,
        }
    }

    pub(super) fn warn(&mut self, warning: Diagnostic) {
        Arc::make_mut(&mut self.warnings).push(warning);
    }
}

/// Whether a name that matches nothing now is no slip: the run has taken away what it named.
fn had_target(step: &Step, cluster: &Cluster, at_start: &Cluster, namespace: Sym) -> bool {
    match step {
        Step::OnNodes(nodes, _) | Step::Usage(User::Nodes(nodes), _) => {
            matches!(nodes.name, Nodes::Pool(pool) if cluster.pool_names().chain(at_start.pool_names()).any(|name| name == pool))
                || nodes.find(at_start).is_ok()
        }
        Step::Roll { pool, .. } | Step::StockOut { pool, .. } | Step::DeletePool(pool) => pool.find(at_start).is_ok(),
        Step::Scale { workload, .. }
        | Step::Load { workload, .. }
        | Step::DeleteWorkload(workload)
        | Step::Usage(User::Workload(workload), _) => workload.find(at_start, namespace).is_ok(),
        Step::DeletePod { pod, .. } | Step::Usage(User::Pod(pod), _) => pod.find(at_start, namespace).is_ok(),
        Step::Apply { .. } | Step::RestartControllers => false,
    }
}
