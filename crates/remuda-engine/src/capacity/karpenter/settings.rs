//! Karpenter's own settings.

use remuda_model::Span;

use crate::settings::settings;

settings! {
    /// How Karpenter provisions and consolidates.
    pub struct KarpenterSettings {
        /// Karpenter provisions once no new pod has become pending for this long. Default: 1s.
        "batchIdleDuration" => batch_idle: Span = Span::seconds(1),
        /// Karpenter provisions this long after the first pending pod, at the latest. Default: 10s.
        "batchMaxDuration" => batch_max: Span = Span::seconds(10),
        /// Karpenter may replace a spot node with a cheaper spot node. Default: false.
        "spotToSpotConsolidation" => spot_to_spot: bool = false,
        /// Karpenter pays no heed to preferred affinities or ScheduleAnyway spreads, as with its preference policy Ignore. Default: false.
        "ignorePreferences" => ignores_preferences: bool = false,
        /// Karpenter launches a node even where minValues cannot be met, as with its policy BestEffort. Default: false.
        "bestEffortMinValues" => relaxes_min_values: bool = false,
        /// The share of memory that Karpenter writes off, for a type of which the cluster has no node. Default: 0.075.
        "vmMemoryOverheadPercent" => memory_overhead: f64 = 0.075,
    }
}
