//! How the plainest values are written in a result.

use remuda_model::{Span, Time, WorkloadKey};
use remuda_sim::View;
use schemars::JsonSchema;
use serde::{Serialize, Serializer};

/// A duration, or an instant counted from time 0. JSON has it in seconds, and text as `6m02s`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, JsonSchema, derive_more::Display)]
pub struct Seconds(#[schemars(with = "f64")] pub Span);

impl Seconds {
    pub(crate) fn at(view: &View, time: Time) -> Seconds {
        Seconds(time - view.origin)
    }
}

impl Serialize for Seconds {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_f64(self.0.as_seconds())
    }
}

/// A pod's `workload` is null if it is a bare or static pod.
pub(super) fn unless_lone<S: Serializer>(key: &Option<WorkloadKey>, serializer: S) -> Result<S::Ok, S::Error> {
    key.filter(|key| !key.is_lone_pod()).serialize(serializer)
}

/// In the order of their names as they print, in which `a-b/x` comes before `a/x`.
pub(crate) fn by_name<T, N: ToString>(items: impl IntoIterator<Item = T>, name: impl Fn(&T) -> N) -> Vec<T> {
    let mut items = Vec::from_iter(items);
    items.sort_by_cached_key(|item| name(item).to_string());
    items
}
