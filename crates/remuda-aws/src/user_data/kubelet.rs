//! What a pool asks of its kubelets.

use remuda_live::provider::{Launch, kubelet_may_set};
use remuda_model::names;

pub(super) struct Kubelet {
    /// As `key=value`, with commas between.
    pub(super) labels: String,
    /// Each as `key=value:Effect`.
    pub(super) taints: Vec<String>,
    pub(super) max_pods: Option<u32>,
}

impl Kubelet {
    /// Only declared labels count. The rest of the launch's node template is what a node gives itself.
    pub(super) fn of(launch: &Launch) -> Kubelet {
        let labels = launch.spec.labels.with(names::POOL, launch.pool);
        let labels = labels.iter().filter(|(key, _)| kubelet_may_set(key)).map(|(key, value)| format!("{key}={value}"));
        Kubelet {
            labels: labels.collect::<Vec<_>>().join(","),
            taints: distinct(launch.spec.taints.iter().map(ToString::to_string)),
            max_pods: launch.spec.max_pods,
        }
    }

    /// Repeated, `--node-labels` adds up, but `--register-with-taints` replaces. So it must repeat the template's.
    pub(super) fn flags(&self, inherited_taints: Vec<String>) -> Vec<String> {
        let mut flags = vec![format!("--node-labels={}", self.labels)];
        if !self.taints.is_empty() {
            let taints = distinct(self.taints.iter().cloned().chain(inherited_taints));
            flags.push(format!("--register-with-taints={}", taints.join(",")));
        }
        flags.extend(self.max_pods.map(|most| format!("--max-pods={most}")));
        flags
    }
}

/// A kubelet refuses two taints with one key and effect, so the first stays.
fn distinct(taints: impl Iterator<Item = String>) -> Vec<String> {
    let identity =
        |taint: &str| (taint.split(['=', ':']).next().map(String::from), taint.rsplit(':').next().map(String::from));
    let mut kept: Vec<String> = Vec::new();
    for taint in taints {
        if kept.iter().all(|other| identity(other) != identity(&taint)) {
            kept.push(taint);
        }
    }
    kept
}
