//! A Job's rules, and what its status has counted.

use std::sync::Arc;

use remuda_document::Value;

use super::check::{Check, timestamp};
use super::defaults;
use crate::{FailureAction, FailureRule, FailureTest, IndexSet, Indexing, JobEnd, JobRules, Span, Status, SuccessRule};

/// The last two say how it will end once its pods have stopped.
const ENDS: [(&str, JobEnd); 4] = [
    ("Complete", JobEnd::Complete),
    ("Failed", JobEnd::Failed),
    ("SuccessCriteriaMet", JobEnd::Complete),
    ("FailureTarget", JobEnd::Failed),
];
const ACTIONS: [(&str, FailureAction); 4] = [
    ("Count", FailureAction::Count),
    ("FailIndex", FailureAction::FailIndex),
    ("FailJob", FailureAction::FailJob),
    ("Ignore", FailureAction::Ignore),
];

pub(super) fn rules(check: &mut Check, spec: Value, status: Value) -> JobRules {
    let policy = spec.get("podFailurePolicy");
    let replacement =
        check.choice(spec.get("podReplacementPolicy"), &[("TerminatingOrFailed", false), ("Failed", true)]);
    let usual_limit = defaults::backoff_limit(spec.get("backoffLimitPerIndex").exists());
    let end = ENDS.into_iter().find_map(|(kind, end)| {
        let holds = |item: &Value| item.get("type").as_str() == Some(kind) && item.get("status").text() == Some("True");
        Some((end, status.get("conditions").items().find(holds)?))
    });
    let (completions, succeeded) = (count(check, spec.get("completions")), count(check, status.get("succeeded")));
    let indexing = indexing(check, spec, status);
    JobRules {
        completions: completions.or((!spec.get("parallelism").exists()).then_some(1)),
        backoff_limit: count(check, spec.get("backoffLimit")).unwrap_or(usual_limit),
        succeeded: succeeded.unwrap_or(0).max(indexing.as_ref().map_or(0, |it| it.completed.len())),
        failed: count(check, status.get("failed")).unwrap_or(0),
        active_deadline: check.seconds(spec.get("activeDeadlineSeconds")),
        suspended: check.flag(spec.get("suspend")),
        replaces_only_failed: replacement.unwrap_or(policy.exists()),
        failure_rules: check.list(policy.get("rules"), failure_rule).into(),
        indexing: indexing.map(Arc::new),
        end: end.map(|(end, _)| end),
        ended: end.and_then(|(_, condition)| timestamp(condition.get("lastTransitionTime"))),
        ttl: spec.get("ttlSecondsAfterFinished").as_i64().map(Span::seconds),
    }
}

fn count(check: &mut Check, value: Value) -> Option<u32> {
    check.integer::<u32>(value).map(|count| count.min(i32::MAX as u32))
}

fn indexing(check: &mut Check, spec: Value, status: Value) -> Option<Indexing> {
    if !check.is_second(spec.get("completionMode"), ["NonIndexed", "Indexed"]) {
        let given = ["backoffLimitPerIndex", "maxFailedIndexes", "successPolicy"].map(|field| spec.get(field));
        given
            .into_iter()
            .filter(|value| value.exists())
            .for_each(|value| check.refuse(value, "needs completionMode: Indexed"));
        return None;
    }
    if spec.get("parallelism").exists() && !spec.get("completions").exists() {
        check.refuse(spec.get("completionMode"), "an Indexed Job needs completions");
    }
    Some(Indexing {
        backoff_limit: count(check, spec.get("backoffLimitPerIndex")),
        max_failed: count(check, spec.get("maxFailedIndexes")),
        success_rules: check.list(spec.get("successPolicy").get("rules"), |check, rule| {
            let among: Option<IndexSet> = check.parsed(rule.get("succeededIndexes"));
            let count = count(check, rule.get("succeededCount")).or(among.as_ref().map(IndexSet::len))?;
            Some(SuccessRule { among, count: count.max(1) })
        }),
        completed: check.parsed(status.get("completedIndexes")).unwrap_or_default(),
        failed: check.parsed(status.get("failedIndexes")).unwrap_or_default(),
    })
}

fn failure_rule(check: &mut Check, rule: Value) -> Option<FailureRule> {
    let (action, on_codes) = (check.required(rule, "action"), rule.get("onExitCodes"));
    let test = match check.map(on_codes) {
        Some(_) => FailureTest::ExitCodes {
            container: check.sym(on_codes.get("containerName")),
            is_in: !check.is_second(on_codes.get("operator"), ["In", "NotIn"]),
            codes: check.list(on_codes.get("values"), Check::integer),
        },
        None => FailureTest::Conditions(check.list(rule.get("onPodConditions"), |check, pattern| {
            let status = match pattern.get("status").text().map(str::to_lowercase).as_deref() {
                None | Some("true") => Status::True,
                Some("false") => Status::False,
                Some(_) => Status::Unknown,
            };
            Some((check.sym(pattern.get("type"))?, status))
        })),
    };
    Some(FailureRule { action: check.choice(action, &ACTIONS)?, test })
}
