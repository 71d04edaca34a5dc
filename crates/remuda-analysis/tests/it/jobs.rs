//! What the recordings of Jobs do not hold: exports in mid-run, guessed exit codes, and how harm is counted.

use serde_json::{Value, json};

use crate::{matching, rehearse, workload};

const WORK: &str = "default/Job/work";
const POD_SPEC: &str = "restartPolicy: Never, containers: [{name: main}]";

fn job(spec: &str, status: &str) -> String {
    format!(
        "--- {{kind: Node, metadata: {{name: a}}, status: {{capacity: {{cpu: 4, memory: 8Gi}}}}}}
--- {{kind: Node, metadata: {{name: b}}, status: {{capacity: {{cpu: 4, memory: 8Gi}}}}}}
--- {{kind: Job, metadata: {{name: work}}, spec: {{{spec}, template: {{spec: {{{POD_SPEC}}}}}}}, status: {{{status}}}}}\n"
    )
}

fn pod(name: &str, annotations: &str, phase: &str) -> String {
    format!(
        "--- {{kind: Pod, metadata: {{name: {name}, annotations: {{{annotations}}}, ownerReferences: \
         [{{kind: Job, name: work}}]}}, spec: {{nodeName: a, {POD_SPEC}}}, status: {{phase: {phase}}}}}\n"
    )
}

fn drained(cluster: &str) -> Value {
    rehearse(cluster, "{steps: [{drain: {node: a}}], expect: [{workload: job/work, recoversWithin: 5m}]}")
}

/// The index and the time of each pod that was made.
fn made(outcome: &Value) -> Vec<(&str, f64)> {
    let events = matching(outcome, "timeline", json!({"event": "PodCreated"})).into_iter();
    events.map(|it| (it["pod"].as_str().unwrap().split('-').nth(1).unwrap(), it["at"].as_f64().unwrap())).collect()
}

#[test]
fn an_export_goes_on_from_its_status_and_from_the_counts_on_its_pods() {
    let cluster = |failures: u32| {
        let spec = "completionMode: Indexed, completions: 9, parallelism: 1, backoffLimitPerIndex: 2";
        job(spec, "completedIndexes: '0-2,5', failedIndexes: '4'")
            + &pod("work-3-x", &format!("batch.kubernetes.io/job-index-failure-count: '{failures}'"), "Running")
    };
    // Its second failure: the pod stops after 2 s, and the back-off is 20 s.
    let retried = drained(&cluster(1));
    assert_eq!((made(&retried), &retried["expectations"][0]["result"]), (vec![("3", 22.0)], &json!("pass")));

    let lost = drained(&cluster(2));
    let work = workload(&lost, WORK);
    assert_eq!(made(&lost), [("6", 1.0)]);
    assert_eq!((&work["serving"], &work["recoveredAfter"]), (&json!(1), &Value::Null));
    assert_eq!(work["harm"]["stuck"]["reason"], "jobFailed");
}

#[test]
fn an_index_is_lost_even_with_a_pod_that_had_yet_to_start() {
    let spec = "completionMode: Indexed, completions: 2, parallelism: 1, backoffLimitPerIndex: 0";
    let outcome = drained(&(job(spec, "") + &pod("work-0-x", "", "Pending")));
    assert_eq!(outcome["expectations"][0]["result"], "fail");
}

#[test]
fn an_exit_code_is_a_doubt_only_where_143_and_137_end_differently() {
    let cases = [
        ("FailJob", "In, values: [42]", 3, "pass"),
        ("FailJob", "NotIn, values: [0]", 3, "fail"),
        ("FailJob", "In, values: [137]", 3, "inconclusive"),
        ("FailJob", "NotIn, values: [143]", 3, "inconclusive"),
        ("Ignore", "In, values: [143]", 3, "pass"),
        ("Ignore", "In, values: [143]", 0, "inconclusive"),
        ("Ignore", "In, values: [137, 143]", 0, "pass"),
    ];
    for (action, codes, limit, wanted) in cases {
        let rule = format!("{{action: {action}, onExitCodes: {{operator: {codes}}}}}");
        let spec = format!("backoffLimit: {limit}, podFailurePolicy: {{rules: [{rule}]}}");
        let outcome = drained(&(job(&spec, "") + &pod("work-x", "", "Running")));
        assert_eq!(outcome["expectations"][0]["result"], wanted, "{rule} with a limit of {limit}");
    }
}
