//! How a machine was bought.

use crate::{Labels, Node};

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    strum::Display,
    strum::EnumString,
    strum::IntoStaticStr,
)]
#[strum(serialize_all = "kebab-case")]
pub enum CapacityType {
    /// Reserved capacity too: the cloud does not take it back.
    #[default]
    OnDemand,
    Spot,
}

/// Each key, with the values that mean spot, in any case. Of two keys, the first counts.
const SPOT_LABELS: [(&str, &[&str]); 14] = [
    ("karpenter.sh/capacity-type", &["spot"]),
    ("eks.amazonaws.com/capacityType", &["spot"]),
    ("cloud.google.com/gke-provisioning", &["spot", "preemptible"]),
    ("cloud.google.com/gke-spot", &["true"]),
    ("cloud.google.com/gke-preemptible", &["true"]),
    ("kubernetes.azure.com/priority", &["spot"]),
    ("kubernetes.azure.com/scalesetpriority", &["spot", "low"]),
    ("node.kubernetes.io/lifecycle", &["spot", "preemptible"]),
    ("node.kubernetes.io/instance-lifecycle", &["spot"]),
    (CapacityType::EKSCTL_LABEL, &["spot"]),
    ("lifecycle", &["spot", "ec2spot"]),
    ("spotinst.io/node-lifecycle", &["spot"]),
    ("scheduling.cast.ai/spot", &["true"]),
    ("node-role.kubernetes.io/spot-worker", &["true", ""]),
];

impl CapacityType {
    /// What eksctl's bootstrap script puts on the nodes of a self-managed group.
    pub(crate) const EKSCTL_LABEL: &str = "node-lifecycle";

    /// As Karpenter spells it.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// The key of the label that says.
    pub fn key_in(labels: &Labels) -> Option<&'static str> {
        SPOT_LABELS.iter().map(|(key, _)| *key).find(|key| labels.get(*key).is_some())
    }

    /// `None` if no label says.
    pub fn of(labels: &Labels) -> Option<CapacityType> {
        let (value, spot) = SPOT_LABELS.iter().find_map(|(key, spot)| Some((labels.get(*key)?, spot)))?;
        let is_spot = spot.iter().any(|word| word.eq_ignore_ascii_case(&value));
        Some(if is_spot { CapacityType::Spot } else { CapacityType::OnDemand })
    }
}

impl Node {
    /// On demand, unless a label says otherwise.
    pub fn capacity_type(&self) -> CapacityType {
        CapacityType::of(&self.labels).unwrap_or_default()
    }
}
