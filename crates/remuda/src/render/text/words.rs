//! Small pieces of wording that several renderings share.

use remuda_analysis::outcome::Seconds;
use remuda_model::WorkloadKey;

/// `shop/Deployment/web` as people write it: `shop/deploy/web`.
pub(crate) fn short_workload(WorkloadKey { namespace, kind, name }: WorkloadKey) -> String {
    let kind = match &*kind {
        "Deployment" => "deploy".into(),
        "StatefulSet" => "sts".into(),
        "DaemonSet" => "ds".into(),
        "ReplicaSet" => "rs".into(),
        "ReplicationController" => "rc".into(),
        other => other.to_lowercase(),
    };
    format!("{namespace}/{kind}/{name}")
}

/// `5:50`, or `1:05:50` past an hour.
pub(crate) fn clock(at: Seconds) -> String {
    let seconds = at.0.0 / 1000;
    match seconds / 3600 {
        0 => format!("{}:{:02}", seconds / 60, seconds % 60),
        hours => format!("{hours}:{:02}:{:02}", seconds / 60 % 60, seconds % 60),
    }
}

/// The first of two words for one thing, and the second for any other number.
pub(crate) fn agree<'a>(count: usize, one: &'a str, many: &'a str) -> &'a str {
    if count == 1 { one } else { many }
}

/// What comes before a headline, since a report travels without its command line.
pub(crate) fn opening(narrowed_to: Option<&str>) -> String {
    narrowed_to.map(|words| format!("Only workloads {words}: ")).unwrap_or_default()
}

/// For words in ASCII.
pub(crate) fn capital(words: &str) -> String {
    words[..1].to_uppercase() + &words[1..]
}
