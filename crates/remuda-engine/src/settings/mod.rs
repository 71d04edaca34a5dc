//! The one settings schema. Each controller declares its own group with [`settings!`], beside its code.

mod adopted;
mod value;

use std::collections::BTreeSet;
use std::sync::Arc;

use remuda_document::{Diagnostic, Value, nearest};
use remuda_model::{SchedulerProfile, Span};

pub(crate) use self::value::words;
pub use self::value::{SettingValue, refusal, repeated};
use crate::capacity::AutoscalerSettings;
use crate::capacity::karpenter::KarpenterSettings;
use crate::lifecycle::LifecycleSettings;
use crate::node_repair::RepairSettings;
use crate::pressure::PressureSettings;

/// Describes one setting, for hints and for the JSON Schema.
pub struct Setting {
    pub name: &'static str,
    pub about: &'static str,
    pub schema: fn() -> serde_json::Value,
}

/// Declares a group: its struct, its defaults, and the name under which each field is read.
macro_rules! settings {
    ($(#[doc = $about_group:literal])* pub struct $group:ident {
        $($(#[doc = $about:literal])+ $name:literal => $field:ident: $type:ty = $default:expr,)*
    }) => {
        $(#[doc = $about_group])*
        #[derive(Clone, Debug, PartialEq)]
        pub struct $group {
            $($(#[doc = $about])+ pub $field: $type,)*
        }

        impl Default for $group {
            fn default() -> Self {
                $group { $($field: $default,)* }
            }
        }

        impl $group {
            pub const ALL: &[$crate::settings::Setting] = &[$($crate::settings::Setting {
                name: $name,
                about: concat!($($about),+),
                schema: <$type as $crate::settings::SettingValue>::schema,
            },)*];

            /// `None` if the name is not one of this group's.
            pub fn set(
                &mut self,
                name: &str,
                value: remuda_document::Value,
            ) -> Option<Result<(), remuda_document::Diagnostic>> {
                match name {
                    $($name => Some($crate::settings::SettingValue::read(value).map(|read| self.$field = read)),)*
                    _ => None,
                }
            }
        }
    };
}
pub(crate) use settings;

settings! {
    /// How long the simulated world takes over things.
    pub struct Timings {
        /// Time from a pod's binding until it is Ready. Default: that of the workload's exported pods, or 5s plus probe
        /// delays.
        "podStartup" => pod_startup: Option<Span> = None,
        /// Time that a pod takes to stop, up to its grace period. Default: `containerExit` plus any preStop sleep.
        "podShutdown" => pod_shutdown: Option<Span> = None,
        /// Time that a container takes to exit once its preStop hook is over. Default: 2s.
        "containerExit" => container_exit: Span = Span::seconds(2),
        /// Time from a scale-up until the node is Ready. Default: 90s.
        "nodeStartup" => node_startup: Span = Span::seconds(90),
        /// Time that the cloud takes to attach a volume. Default: 10s.
        "volumeAttach" => volume_attach: Span = Span::seconds(10),
        /// Time that the cloud takes to detach a volume. Default: 10s.
        "volumeDetach" => volume_detach: Span = Span::seconds(10),
        /// Do not force-detach a volume from an unhealthy node after 6 minutes. Default: false.
        "disableForceDetachOnTimeout" => disable_force_detach: bool = false,
        /// How often quota usage is recalculated. Default: 5m.
        "resourceQuotaSyncPeriod" => quota_sync_period: Span = Span::minutes(5),
        /// How long a Job's pod runs before it succeeds. Default: for ever.
        "jobRunTime" => job_run_time: Option<Span> = None,
    }
}

settings! {
    /// How the simulated controllers of workloads act.
    pub struct ControllerSettings {
        /// Keep a pod's unknown finalizers for ever. Otherwise they are removed once the pod has stopped. Default:
        /// false.
        "finalizersHold" => finalizers_hold: bool = false,
        /// How often each HPA is evaluated. At least 1s. Default: 15s.
        "horizontalPodAutoscalerSyncPeriod" => hpa_sync_period: Span = Span::seconds(15),
        /// How far a metric may be from its target before an HPA scales. Default: 0.1.
        "horizontalPodAutoscalerTolerance" => hpa_tolerance: f64 = 0.1,
        /// An HPA scales down only to its highest recommendation in this window. Default: 5m.
        "horizontalPodAutoscalerDownscaleStabilization" => hpa_downscale_window: Span = Span::minutes(5),
    }
}

settings! {
    /// What objects cannot say of workloads.
    pub struct ProfileSettings {
        /// Workload profiles. Default: none.
        "workloads" => rules: Vec<remuda_model::ProfileRule> = Vec::new(),
        /// Findings that are listed but fail no gate. Default: none.
        "accept" => accepted: Vec<remuda_model::Acceptance> = Vec::new(),
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Settings {
    pub profiles: ProfileSettings,
    pub controllers: ControllerSettings,
    pub timings: Timings,
    pub lifecycle: LifecycleSettings,
    pub pressure: PressureSettings,
    pub node_repair: RepairSettings,
    pub autoscaler: AutoscalerSettings,
    pub karpenter: KarpenterSettings,
    /// From a KubeSchedulerConfiguration.
    pub schedulers: Vec<Arc<SchedulerProfile>>,
    pub given: Given,
}

/// The names of the settings that were set, which the input's own flags then leave alone. It is no part of their value.
#[derive(Clone, Debug, Default)]
pub struct Given(BTreeSet<String>);

impl PartialEq for Given {
    fn eq(&self, _: &Given) -> bool {
        true
    }
}

impl Settings {
    pub fn all() -> impl Iterator<Item = &'static Setting> {
        [
            Timings::ALL,
            ProfileSettings::ALL,
            ControllerSettings::ALL,
            LifecycleSettings::ALL,
            PressureSettings::ALL,
            RepairSettings::ALL,
            AutoscalerSettings::ALL,
            KarpenterSettings::ALL,
        ]
        .into_iter()
        .flatten()
    }

    /// Takes each entry of a map over what is set already, and returns every fault.
    pub fn read(&mut self, map: Value) -> Vec<Diagnostic> {
        if map.exists() && !map.is_map() {
            return vec![value::refusal(map, "a map of settings")];
        }
        let given = map.entries().filter(|(_, value)| value.exists());
        given.filter_map(|(name, value)| self.set(name, value).err()).collect()
    }

    /// The faults that only show once every setting is known.
    pub fn check(&self) -> Vec<Diagnostic> {
        self.pressure.check()
    }

    pub fn set(&mut self, name: &str, value: Value) -> Result<(), Diagnostic> {
        self.given.0.insert(name.into());
        (self.timings.set(name, value))
            .or_else(|| self.controllers.set(name, value))
            .or_else(|| self.profiles.set(name, value))
            .or_else(|| self.lifecycle.set(name, value))
            .or_else(|| self.pressure.set(name, value))
            .or_else(|| self.node_repair.set(name, value))
            .or_else(|| self.autoscaler.set(name, value))
            .or_else(|| self.karpenter.set(name, value))
            .unwrap_or_else(|| {
                let hint = match nearest(name, Settings::all().map(|setting| setting.name)) {
                    Some(likely) => format!("did you mean {likely:?}?"),
                    None => "`remuda schema settings` lists them all".into(),
                };
                Err(Diagnostic::error(format!("no setting is named {name:?}")).at(value.key_place()).hint(hint))
            })
    }
}
