//! What `load` steps have said that a workload's serving pods use together.

use std::collections::BTreeMap;

use remuda_model::{Quantity, Sym};

/// One step. It changes only the amounts that it names.
#[derive(Clone, Debug)]
pub struct Load {
    pub(crate) container: Option<Sym>,
    pub(crate) amounts: Vec<(Sym, Quantity)>,
}

/// By resource, and then by container. `None` stands for whole pods.
#[derive(Clone, Debug, Default)]
pub(super) struct Loads(BTreeMap<Sym, BTreeMap<Option<Sym>, Quantity>>);

impl Loads {
    pub(super) fn set(&mut self, load: &Load) {
        for (resource, amount) in &load.amounts {
            let parts = self.0.entry(*resource).or_default();
            parts.retain(|part, _| part.is_some() && load.container.is_some());
            parts.insert(load.container, *amount);
        }
    }

    /// In thousandths. What was said of whole pods is taken for any one container.
    pub(super) fn of(&self, resource: Sym, container: Option<Sym>) -> Option<i128> {
        let parts = self.0.get(&resource)?;
        let amount = match container {
            Some(_) => *parts.get(&container).or(parts.get(&None))?,
            None => parts.values().fold(Quantity(0), |sum, part| sum + *part),
        };
        Some(amount.millis().into())
    }

    pub(super) fn is_of_whole_pods(&self, resource: Sym) -> bool {
        self.0.get(&resource).is_some_and(|parts| parts.contains_key(&None))
    }
}
