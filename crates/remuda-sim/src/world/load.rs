//! Takes a `load` step.

use remuda_document::Diagnostic;
use remuda_model::{Sym, WorkloadKey, name_a_few};

use super::World;
use super::steps::Misstep;
use crate::controllers::hpa::why_unheeded;
use crate::kubelet::lasting_containers;
use crate::scenario::{Named, WorkloadName};
use crate::{Load, Step};

impl World {
    /// The topmost owners that `load` steps have named.
    pub fn loaded(&self) -> impl Iterator<Item = WorkloadKey> {
        self.parts.hpa.loaded().filter_map(|id| self.view().top_key(id))
    }

    pub(super) fn set_load(
        &mut self,
        step: &Step,
        name: &Named<WorkloadName>,
        load: &Load,
        words: &Named<String>,
    ) -> Result<(), Misstep> {
        let id = name.find(&self.cluster, self.namespace)?;
        let Some(workload) = self.cluster.workload(id) else { return Ok(()) };
        let (key, containers) = (workload.key, Vec::from_iter(lasting_containers(&workload.template.spec)));
        if let Some(unknown) = load.container.filter(|name| !containers.contains(name)) {
            let fault = Diagnostic::error(format!("{key} has no container named {unknown:?}")).at(words.place.clone());
            return Err(Misstep::Refused(vec![fault.hint(format!("it has {}", name_a_few(&containers)))]));
        }
        let resources: Vec<Sym> = load.amounts.iter().map(|(resource, _)| *resource).collect();
        if let Some(why) = why_unheeded(&self.cluster, id, &resources) {
            let warning = Diagnostic::warning(format!("this load does not scale {key}: {why}"));
            // A day of load has many steps, of which the first speaks for all.
            if self.warnings.iter().all(|known| known.message() != warning.message()) {
                self.warn(warning.at(words.place.clone()));
            }
        }
        let part = load.container.map(|name| format!("the container {name} of ")).unwrap_or_default();
        let message = format!("the load on {part}{key} is now {}", words.name);
        self.enact(step, message, |parts, tick| parts.hpa.set_load(tick, id, load));
        Ok(())
    }
}
