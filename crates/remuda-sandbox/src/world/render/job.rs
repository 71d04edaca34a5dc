//! A Job's status.

use remuda_model::{JobEnd, JobRules, WorkloadId};
use serde_json::{Value, json};

use super::workload::Counts;
use super::{condition_of, set_condition, set_count};

use crate::json::Json;
use crate::store::{Doc, Store};
use crate::world::Bridge;
use crate::world::events::say;

impl Bridge {
    pub(super) fn write_job(
        &self,
        (id, doc): (WorkloadId, &Doc),
        rules: &JobRules,
        counts: Counts,
        document: &mut Value,
        store: &mut Store,
    ) {
        let now = self.stamp(self.world.now());
        let mut report = |reason, message: &str| say(store, Some(doc.reference()), "job-controller", reason, message);
        set_count(document, "status.active", counts.active);
        set_count(document, "status.succeeded", rules.succeeded);
        set_count(document, "status.failed", rules.failed);
        if let Some(indexing) = &rules.indexing {
            document.set(
                "status.completedIndexes",
                (!indexing.completed.is_empty()).then(|| indexing.completed.to_string()),
            );
            document.set("status.failedIndexes", indexing.backoff_limit.map(|_| indexing.failed.to_string()));
        }
        document.set("status.ready", counts.ready);
        document.set("status.terminating", self.world.cluster().tally(id).terminating);
        document.fill("status.uncountedTerminatedPods", json!({}));
        if rules.suspended != condition_of(document, "Suspended").is_some_and(|it| it.text("status") == "True") {
            let (status, event, words) = match rules.suspended {
                true => ("True", "Suspended", ("JobSuspended", "Job suspended")),
                false => ("False", "Resumed", ("JobResumed", "Job resumed")),
            };
            set_condition(document, ("Suspended", status), words, &now).set("lastProbeTime", now.as_str());
            report(event, words.1);
        }
        if !rules.suspended {
            document.fill("status.startTime", now.as_str());
        }
        let Some(end) = rules.end else { return };
        let kinds =
            if end == JobEnd::Complete { ["SuccessCriteriaMet", "Complete"] } else { ["FailureTarget", "Failed"] };
        if condition_of(document, kinds[1]).is_none() {
            let (reason, message) = if end == JobEnd::Complete {
                document.fill("status.completionTime", now.as_str());
                report("Completed", "Job completed");
                match rules.indexing.as_ref().is_some_and(|indexing| indexing.meets_success_policy()) {
                    true => ("SuccessPolicy", "Matched rules of the success policy".to_owned()),
                    false => ("CompletionsReached", "Reached expected number of succeeded pods".to_owned()),
                }
            } else {
                let trouble = self.world.view().trouble(id).map(|trouble| trouble.as_condition());
                trouble.inspect(|(reason, message)| report(reason, message)).unwrap_or_default()
            };
            for kind in kinds {
                set_condition(document, (kind, "True"), (reason, &message), &now).set("lastProbeTime", now.as_str());
            }
        }
    }
}
