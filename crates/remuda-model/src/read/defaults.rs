//! The API server's defaults for what Remuda reads. The reader assumes them, and the sandbox writes them.

use crate::{CountOrPercent, Rolling, names};

pub const GRACE_SECONDS: i64 = 30;
pub const PROGRESS_DEADLINE_SECONDS: i64 = 600;
pub const DEPLOYMENT_ROLLING: Rolling =
    Rolling { max_surge: CountOrPercent::Percent(25), max_unavailable: CountOrPercent::Percent(25) };
pub const DAEMON_SET_ROLLING: Rolling =
    Rolling { max_surge: CountOrPercent::Count(0), max_unavailable: CountOrPercent::Count(1) };

/// A field of a pod template, its default, and the types of `core.v1` in which the server fills it in. One with no
/// type is a zero that the server leaves out.
pub const OF_TEMPLATE: [(&str, &str, &[&str]); 25] = [
    ("apiVersion", "v1", &["ObjectFieldSelector"]),
    (
        "defaultMode",
        "420",
        &["SecretVolumeSource", "ConfigMapVolumeSource", "DownwardAPIVolumeSource", "ProjectedVolumeSource"],
    ),
    ("divisor", "0", &[]),
    ("dnsPolicy", "ClusterFirst", &["PodSpec"]),
    ("expirationSeconds", "3600", &["ServiceAccountTokenProjection"]),
    ("failureThreshold", "3", &["Probe"]),
    ("hostIPC", "false", &[]),
    ("hostNetwork", "false", &[]),
    ("hostPID", "false", &[]),
    ("hostPort", "0", &[]),
    ("initialDelaySeconds", "0", &[]),
    ("periodSeconds", "10", &["Probe"]),
    ("protocol", "TCP", &["ContainerPort"]),
    ("readOnly", "false", &[]),
    ("restartPolicy", "Always", &["PodSpec"]),
    ("schedulerName", names::DEFAULT_SCHEDULER, &["PodSpec"]),
    ("scheme", "HTTP", &["HTTPGetAction"]),
    ("stdin", "false", &[]),
    ("stdinOnce", "false", &[]),
    ("successThreshold", "1", &["Probe"]),
    ("terminationGracePeriodSeconds", "30", &["PodSpec"]),
    ("terminationMessagePath", "/dev/termination-log", &["Container", "EphemeralContainer"]),
    ("terminationMessagePolicy", "File", &["Container", "EphemeralContainer"]),
    ("timeoutSeconds", "1", &["Probe"]),
    ("tty", "false", &[]),
];

pub fn backoff_limit(has_limit_per_index: bool) -> u32 {
    if has_limit_per_index { i32::MAX as u32 } else { 6 }
}

pub fn image_pull_policy(image: &str) -> &'static str {
    let name = image.rsplit('/').next().unwrap_or_default();
    let is_latest = !name.contains(':') || name.split('@').any(|part| part.ends_with(":latest"));
    if is_latest && !name.is_empty() { "Always" } else { "IfNotPresent" }
}
