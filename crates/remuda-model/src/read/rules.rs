//! What sets each kind of workload apart: how it rolls out, names and replaces its pods.

use std::sync::Arc;

use remuda_document::Value;

use super::check::Check;
use super::defaults;
use super::fields::{Fields, OF_POD_SPEC};
use super::storage::claim_spec;
use crate::CountOrPercent::{Count, Percent};
use crate::{Key, Rolling, Rules, Span, StatefulRules, WorkloadKey};

const STRAYS: &[(&str, &str)] = &[
    (OF_POD_SPEC, "in spec.template.spec"),
    ("resources", "in a container"),
    ("matchLabels", "under selector"),
    ("rollingUpdate", "under the strategy"),
    ("spec metadata", "under template"),
];
const NO_DEADLINE: Span = Span::seconds(i32::MAX as i64);

static DEPLOYMENT: Fields = Fields::open(
    "replicas selector template strategy minReadySeconds paused progressDeadlineSeconds",
    "revisionHistoryLimit rollbackTo",
)
.with_strays(STRAYS);
static REPLICA_SET: Fields = Fields::open("replicas selector template minReadySeconds", "").with_strays(STRAYS);
static STATEFUL_SET: Fields = Fields::open(
    "replicas selector template updateStrategy minReadySeconds podManagementPolicy ordinals volumeClaimTemplates",
    "serviceName revisionHistoryLimit persistentVolumeClaimRetentionPolicy",
)
.with_strays(STRAYS);
static DAEMON_SET: Fields =
    Fields::open("selector template updateStrategy minReadySeconds", "revisionHistoryLimit templateGeneration")
        .with_strays(STRAYS);
static JOB: Fields = Fields::open(
    "selector template parallelism completions backoffLimit activeDeadlineSeconds suspend podFailurePolicy \
     podReplacementPolicy backoffLimitPerIndex completionMode maxFailedIndexes successPolicy",
    "managedBy manualSelector ttlSecondsAfterFinished",
)
.with_strays(STRAYS);
static ROLLOUT: Fields = Fields::open(
    "replicas selector template workloadRef strategy minReadySeconds",
    "analysis paused progressDeadlineAbort progressDeadlineSeconds restartAt revisionHistoryLimit rollbackWindow",
)
.with_strays(STRAYS);
static STRATEGY: Fields = Fields::closed("type rollingUpdate");
static ROLLING: Fields = Fields::closed("maxSurge maxUnavailable");
static ROLLING_IN_ORDER: Fields = Fields::closed("partition maxUnavailable");

pub(super) fn fields_of(kind: &str) -> &'static Fields {
    match kind {
        "Deployment" => &DEPLOYMENT,
        "StatefulSet" => &STATEFUL_SET,
        "DaemonSet" => &DAEMON_SET,
        "Job" => &JOB,
        "Rollout" => &ROLLOUT,
        _ => &REPLICA_SET,
    }
}

pub(super) fn read(check: &mut Check, object: Value, key: WorkloadKey, api_version: Option<&str>) -> Rules {
    let spec = object.get("spec");
    let is_first_beta = api_version.is_some_and(|version| version.ends_with("/v1beta1"));
    match key.kind.as_str() {
        "Deployment" => deployment(check, spec, api_version == Some("extensions/v1beta1")),
        "Rollout" => rollout(check, spec.get("strategy")),
        "StatefulSet" => Rules::StatefulSet(Arc::new(stateful_set(check, spec, key, is_first_beta))),
        "DaemonSet" => {
            let update = rolling_update(check, spec.get("updateStrategy"), "OnDelete", !is_first_beta);
            Rules::DaemonSet { rolling: update.map(|update| rolling(check, update, defaults::DAEMON_SET_ROLLING)) }
        }
        "Job" => Rules::Job(super::job::rules(check, spec, object.get("status"))),
        _ => Rules::ReplicaSet,
    }
}

fn deployment(check: &mut Check, spec: Value, is_extension: bool) -> Rules {
    let (usual, deadline) = match is_extension {
        true => (Rolling { max_surge: Count(1), max_unavailable: Count(1) }, NO_DEADLINE),
        false => (defaults::DEPLOYMENT_ROLLING, Span::seconds(defaults::PROGRESS_DEADLINE_SECONDS)),
    };
    let update = rolling_update(check, spec.get("strategy"), "Recreate", true);
    Rules::Deployment {
        rolling: update.map(|update| rolling(check, update, usual)),
        paused: check.flag(spec.get("paused")),
        progress_deadline: check.seconds(spec.get("progressDeadlineSeconds")).unwrap_or(deadline),
    }
}

/// Its steps, pauses and analyses are taken to pass at once.
fn rollout(check: &mut Check, strategy: Value) -> Rules {
    let (canary, usual) = (strategy.get("canary"), defaults::DEPLOYMENT_ROLLING);
    let rolling = match strategy.get("blueGreen").exists() {
        true => Rolling { max_surge: Percent(100), max_unavailable: Count(0) },
        false => Rolling {
            max_surge: check.parsed(canary.get("maxSurge")).unwrap_or(usual.max_surge),
            max_unavailable: check.share(canary.get("maxUnavailable")).unwrap_or(usual.max_unavailable),
        },
    };
    Rules::Deployment { rolling: Some(rolling), paused: false, progress_deadline: NO_DEADLINE }
}

/// The `rollingUpdate` of a strategy of that type, even if it is absent.
fn rolling_update<'a>(
    check: &mut Check,
    strategy: Value<'a>,
    other_type: &str,
    rolls_by_default: bool,
) -> Option<Value<'a>> {
    check.fields(strategy, &STRATEGY);
    let rolls = check.choice(strategy.get("type"), &[("RollingUpdate", true), (other_type, false)]);
    rolls.unwrap_or(rolls_by_default).then(|| strategy.get("rollingUpdate"))
}

fn rolling(check: &mut Check, update: Value, usual: Rolling) -> Rolling {
    check.fields(update, &ROLLING);
    let max_surge = check.parsed(update.get("maxSurge")).unwrap_or(usual.max_surge);
    let max_unavailable = check.share(update.get("maxUnavailable")).unwrap_or(usual.max_unavailable);
    if [max_surge, max_unavailable].iter().all(|limit| matches!(limit, Count(0) | Percent(0))) {
        check.refuse(update, "maxSurge and maxUnavailable must not both be 0");
    }
    Rolling { max_surge, max_unavailable }
}

fn stateful_set(check: &mut Check, spec: Value, owner: WorkloadKey, is_first_beta: bool) -> StatefulRules {
    let update = rolling_update(check, spec.get("updateStrategy"), "OnDelete", !is_first_beta);
    let ordinal = |check: &mut Check, value| check.integer(value).unwrap_or(0).min(i32::MAX as u32);
    StatefulRules {
        parallel: check.is_second(spec.get("podManagementPolicy"), ["OrderedReady", "Parallel"]),
        partition: update.map(|update| {
            check.fields(update, &ROLLING_IN_ORDER);
            ordinal(check, update.get("partition"))
        }),
        first_ordinal: ordinal(check, spec.get("ordinals").get("start")),
        claim_templates: check.list(spec.get("volumeClaimTemplates"), |check, template| {
            let name = check.required(template.get("metadata"), "name");
            let key = Key { namespace: owner.namespace, name: check.sym(name)? };
            Some(claim_spec(check, template, key))
        }),
    }
}
