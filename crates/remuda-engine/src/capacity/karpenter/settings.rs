//! Karpenter's own settings.

use remuda_model::Span;

use crate::settings::settings;

settings! {
    /// How Karpenter provisions and consolidates.
    pub struct KarpenterSettings {
        /// Provision once no new pod has become Pending for this long. Default: 1s.
        "batchIdleDuration" => batch_idle: Span = Span::seconds(1),
        /// Provision at most this long after the first Pending pod. Default: 10s.
        "batchMaxDuration" => batch_max: Span = Span::seconds(10),
        /// Allow a spot node to be replaced by a cheaper spot node. Default: false.
        "spotToSpotConsolidation" => spot_to_spot: bool = false,
        /// Ignore preferred affinities and ScheduleAnyway spread constraints. Default: false.
        "ignorePreferences" => ignores_preferences: bool = false,
        /// Launch a node even if `minValues` cannot be met. Default: false.
        "bestEffortMinValues" => relaxes_min_values: bool = false,
        /// The share of memory assumed lost to the VM, for a type that the cluster does not run yet. Default: 0.075.
        "vmMemoryOverheadPercent" => memory_overhead: f64 = 0.075,
    }
}
