//! What objects cannot say of a workload: when it is down, what it needs, and how long it takes to start.

mod acceptance;
mod rule;

use std::str::FromStr;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Serialize;

pub use self::acceptance::Acceptance;
pub use self::rule::{ProfileRule, program};
use crate::{Cluster, CountOrPercent, Labels, Span, Sym, Workload, WorkloadName};

/// Gives each field its name in a setting and in an annotation, and a JSON Schema type.
macro_rules! profile {
    ($($(#[doc = $about:literal])+ $setting:literal $annotation:literal $json:tt $field:ident: $type:ty,)*) => {
        /// What is not said is `None`.
        #[derive(Clone, Debug, PartialEq)]
        pub struct Profile {
            $($(#[doc = $about])+ pub $field: Option<$type>,)*
            /// The built-in profile that it started from.
            pub built_in: Option<Sym>,
        }

        impl Profile {
            pub const NONE: Profile = Profile { $($field: None,)* built_in: None };
            const FIELDS: &[&str] = &[$($setting,)*];
            pub(crate) const ANNOTATIONS: &[&str] = &[$(concat!("remuda.dev/", $annotation),)*];

            /// By either of its names. Any other name is passed over.
            pub(crate) fn set(&mut self, name: &str, text: &str) -> Result<(), String> {
                match name {
                    $($setting | concat!("remuda.dev/", $annotation) => self.$field = Some(Field::read(text.trim())?),)*
                    _ => {}
                }
                Ok(())
            }

            fn overlay(&mut self, other: &Profile) {
                $(self.$field = other.$field.clone().or(self.$field.take());)*
            }

            fn schemas() -> serde_json::Value {
                serde_json::json!({$($setting: {"type": $json, "description": concat!($($about),+).trim()},)*})
            }
        }
    };
}

profile! {
    /// With fewer pods serving, it is down: a number, a percentage, or majority.
    "minServing" "min-serving" ["string", "integer"] min_serving: MinServing,
    /// It is down while any of these workloads is.
    "needs" "needs" ["array", "string"] needs: Vec<WorkloadName>,
    /// From bound to Ready.
    "startup" "startup" "string" startup: Span,
    /// From told to stop to gone, capped by the grace period.
    "shutdown" "shutdown" "string" shutdown: Span,
    /// Only one of it may run, so it is never advised a second replica.
    "singleton" "singleton" "boolean" singleton: bool,
    /// It keeps data.
    "store" "store" "boolean" store: bool,
    /// It keeps data, and may still be advised more replicas.
    "replicates" "replicates" "boolean" replicates: bool,
    /// To be down for less than this is only degraded.
    "maxDown" "max-down" "string" max_down: Span,
    /// Who owns it.
    "team" "team" "string" team: Sym,
        /// Traffic from outside the cluster comes in by it, so its findings come early.
    "facesOutward" "faces-outward" "boolean" faces_outward: bool,
    /// It is played, but not judged.
    "ignore" "ignore" "boolean" ignore: bool,
    /// The cluster's own service that it runs: dns, storage or autoscaler.
    "provides" "provides" "string" provides: ClusterService,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MinServing {
    Majority,
    Pods(CountOrPercent),
}

/// What a cluster does for all its workloads. The most vital is first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum ClusterService {
    ControlPlane,
    Dns,
    Admission,
    Storage,
    Autoscaler,
}

impl Profile {
    /// That of a topmost owner: the built-in one that matches, under each of `rules` in turn, under its annotations.
    pub fn of(cluster: &Cluster, rules: &[ProfileRule], workload: &Workload) -> Option<Arc<Profile>> {
        let (mut profile, subject) = (Profile::NONE, rule::Subject::of(cluster, workload));
        if let Some(rule) = ProfileRule::built_in().iter().find(|rule| rule.matches(&subject)) {
            profile = Profile { built_in: rule.name, ..rule.profile.clone() };
        }
        rules.iter().filter(|rule| rule.matches(&subject)).for_each(|rule| profile.overlay(&rule.profile));
        for (key, text) in [&workload.template.annotations, &workload.annotations].into_iter().flat_map(Labels::iter) {
            // The reader has spoken of those that are at fault.
            let _ = profile.set(&key, &text);
        }
        (profile != Profile::NONE).then(|| Arc::new(profile))
    }

    pub fn quorum(&self, desired: u32) -> Option<u32> {
        self.min_serving.map(|least| match least {
            MinServing::Majority => desired / 2 + 1,
            MinServing::Pods(pods) => pods.rounded_up(desired),
        })
    }

    pub fn is_ignored(&self) -> bool {
        self.ignore == Some(true)
    }
}

static NO_PROFILE: Profile = Profile::NONE;

impl Workload {
    pub fn profile(&self) -> &Profile {
        self.profile.as_deref().unwrap_or(&NO_PROFILE)
    }
}

impl Cluster {
    /// That of a workload's topmost owner.
    pub fn profile_of(&self, id: crate::WorkloadId) -> &Profile {
        self.workload(self.top_owner(id)).map_or(&NO_PROFILE, Workload::profile)
    }
}

trait Field: Sized {
    fn read(text: &str) -> Result<Self, String>;
}

fn expected(wanted: &str, text: &str) -> String {
    format!("expected {wanted}, but found {text:?}")
}

impl Field for MinServing {
    fn read(text: &str) -> Result<MinServing, String> {
        match CountOrPercent::from_str(text) {
            _ if text.eq_ignore_ascii_case("majority") => Ok(MinServing::Majority),
            Ok(pods @ (CountOrPercent::Count(_) | CountOrPercent::Percent(..=100))) => Ok(MinServing::Pods(pods)),
            _ => Err(expected("a whole number, a percentage or \"majority\"", text)),
        }
    }
}

impl Field for Vec<WorkloadName> {
    fn read(text: &str) -> Result<Self, String> {
        text.split([',', ' ', '\n']).filter(|name| !name.is_empty()).map(str::parse).collect()
    }
}

impl Field for Span {
    fn read(text: &str) -> Result<Span, String> {
        text.parse()
    }
}

impl Field for bool {
    fn read(text: &str) -> Result<bool, String> {
        text.to_lowercase().parse().map_err(|_| expected("true or false", text))
    }
}

impl Field for Sym {
    fn read(text: &str) -> Result<Sym, String> {
        Ok(text.into())
    }
}

impl Field for ClusterService {
    fn read(text: &str) -> Result<ClusterService, String> {
        match text {
            "dns" => Ok(ClusterService::Dns),
            "storage" => Ok(ClusterService::Storage),
            "autoscaler" => Ok(ClusterService::Autoscaler),
            _ => Err(expected("dns, storage or autoscaler", text)),
        }
    }
}
