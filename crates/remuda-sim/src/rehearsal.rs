//! Plays a whole scenario.

use std::path::Path;
use std::sync::Arc;

use remuda_document::{Diagnostic, Document};
use remuda_engine::Settings;
use remuda_model::{Cluster, Span, Sym, count_of};

use crate::outcome::{Ending, Filter, Outcome};
use crate::scenario::{Expectation, Nodes, Scenario, Step, User};
use crate::world::{Misstep, World};

impl World {
    /// Plays a scenario's steps, each at its time counted from now, runs to its end and judges the outcome.
    ///
    /// A name is looked up when its step is taken, so it may be of something that the run itself made.
    pub fn rehearse(&mut self, scenario: &Scenario, filter: &Filter) -> Result<Outcome, Vec<Diagnostic>> {
        let start = self.now;
        let mut faults = self.play_steps(&scenario.steps, scenario.duration);
        for expectation in &scenario.expect {
            if let Expectation::Workload(name, _) = expectation {
                faults.extend(self.find_expected(name).err().filter(|_| self.halted.is_none()));
            }
        }
        faults.dedup();
        if !faults.is_empty() {
            return Err(faults);
        }
        let ending = match scenario.duration {
            Some(duration) => {
                self.advance_to(start + duration);
                self.halted.unwrap_or(Ending::Duration)
            }
            None => self.run(),
        };
        self.check_filter(filter).map_err(|fault| vec![fault])?;
        Ok(self.outcome(ending, &scenario.expect, filter))
    }

    fn play_steps(&mut self, steps: &[(Span, Step)], duration: Option<Span>) -> Vec<Diagnostic> {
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
            Err(Misstep::Missing(fault)) => vec![fault],
            Err(Misstep::Refused(faults)) => faults,
        }
    }

    fn warn(&mut self, warning: Diagnostic) {
        Arc::make_mut(&mut self.warnings).push(warning);
    }
}

/// Whether a name that matches nothing now is no slip: the run has taken away what it named.
fn had_target(step: &Step, cluster: &Cluster, at_start: &Cluster, namespace: Sym) -> bool {
    match step {
        Step::OnNodes(nodes, _) | Step::Usage(User::Nodes(nodes), _) => {
            matches!(nodes.name, Nodes::Pool(pool) if cluster.pool(pool).or(at_start.pool(pool)).is_some())
                || nodes.find(at_start).is_ok()
        }
        Step::Roll { pool, .. } | Step::StockOut { pool, .. } | Step::DeletePool(pool) => pool.find(at_start).is_ok(),
        Step::Scale { workload, .. } | Step::DeleteWorkload(workload) | Step::Usage(User::Workload(workload), _) => {
            workload.find(at_start, namespace).is_ok()
        }
        Step::DeletePod { pod, .. } | Step::Usage(User::Pod(pod), _) => pod.find(at_start, namespace).is_ok(),
        Step::Apply { .. } => false,
    }
}

/// Plays a scenario's `spec` on manifests, both as YAML text, with seed 0.
pub fn rehearse_text(cluster: &str, spec: &str) -> Result<Outcome, Vec<Diagnostic>> {
    let documents = remuda_document::parse("scenario.yaml", spec).map_err(|fault| vec![fault])?;
    let read = |spec: &Document| Scenario::read_spec(spec.root(), Path::new(""));
    let scenario = documents.first().map(read).transpose()?.unwrap_or_default();
    let mut settings = Settings::default();
    let mut faults = scenario.apply_settings(&mut settings);
    faults.extend(settings.check().into_iter().filter(Diagnostic::is_error));
    if !faults.is_empty() {
        return Err(faults);
    }
    let loaded = remuda_load::load_text("cluster.yaml", cluster, &scenario.request())?;
    World::new(loaded, settings, 0).rehearse(&scenario, &Filter::default())
}
