//! The operators that are played, as far as losing or draining a node goes.

use crate::{Labels, Workload};

pub(crate) const CNPG_CLUSTER: &str = "cnpg.io/cluster";
pub(crate) const CNPG_ROLE: &str = "cnpg.io/instanceRole";
/// Older releases set only the second.
const CNPG_ROLES: [&str; 2] = [CNPG_ROLE, "role"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PlayedOperator {
    ArgoRollouts,
    CloudNativePg,
    Strimzi,
}

impl Workload {
    pub fn operator(&self) -> Option<PlayedOperator> {
        match self.key.kind.as_str() {
            "Rollout" => Some(PlayedOperator::ArgoRollouts),
            "Cluster" if self.template.labels.get(CNPG_CLUSTER).is_some() => Some(PlayedOperator::CloudNativePg),
            "StrimziPodSet" => Some(PlayedOperator::Strimzi),
            _ => None,
        }
    }
}

impl Labels {
    /// Of a CloudNativePG instance.
    pub fn is_primary(&self) -> bool {
        CNPG_ROLES.iter().any(|key| self.get(*key).is_some_and(|role| role == "primary"))
    }

    pub fn with_role(&self, is_primary: bool) -> Labels {
        let keys = CNPG_ROLES.into_iter().filter(|key| self.get(*key).is_some());
        keys.fold(self.clone(), |labels, key| labels.with(key, if is_primary { "primary" } else { "replica" }))
    }
}
