//! What an install leaves of Helm's and Argo CD's hooks, by their documentation.

use remuda_model::Phase;

use crate::{EXPORTED, RUNNING, load, node, pod, workload};

#[test]
fn a_hook_has_ended_and_stays_only_if_nothing_deletes_it() {
    let cases = [
        ("helm.sh/hook: 'pre-install, pre-upgrade'", true),
        ("helm.sh/hook: post-upgrade, helm.sh/hook-delete-policy: 'before-hook-creation,hook-failed'", true),
        ("helm.sh/hook: 'post-install,post-delete'", true),
        ("helm.sh/hook: post-install, helm.sh/hook-delete-policy: 'hook-failed, hook-succeeded'", false),
        ("helm.sh/hook: test", false),
        ("helm.sh/hook: 'pre-delete,post-rollback'", false),
        ("argocd.argoproj.io/hook: PreSync", true),
        ("argocd.argoproj.io/hook: PostSync, argocd.argoproj.io/hook-delete-policy: HookSucceeded", false),
        ("argocd.argoproj.io/hook: SyncFail", false),
        ("argocd.argoproj.io/hook: Skip, helm.sh/hook: pre-install", false),
    ];
    for (annotations, stays) in cases {
        let metadata = format!("annotations: {{{annotations}}}");
        let job = workload("Job", &metadata, "", "restartPolicy: Never");
        for hook in [job, pod(&format!("name: hook, {metadata}"), "restartPolicy: Never", "")] {
            let cluster = load(&[&node("n1"), &hook]).cluster;
            let phases: Vec<Phase> = cluster.pods().map(|(_, pod)| pod.phase).collect();
            assert_eq!(phases, Vec::from_iter(stays.then_some(Phase::Succeeded)), "{hook}");
            assert_eq!(cluster.workloads().count(), usize::from(stays), "{hook}");
        }
    }
}

#[test]
fn a_hook_with_a_time_to_live_goes_too() {
    let job = workload(
        "Job",
        "annotations: {helm.sh/hook: pre-install}",
        "ttlSecondsAfterFinished: 60",
        "restartPolicy: Never",
    );
    assert_eq!(load(&[&node("n1"), &job]).cluster.workloads().count(), 0);
}

#[test]
fn an_exported_hook_is_what_it_is() {
    let metadata = format!("name: hook, {EXPORTED}, annotations: {{helm.sh/hook: test}}");
    let cluster = load(&[&node("n1"), &pod(&metadata, "nodeName: n1, restartPolicy: Never", RUNNING)]).cluster;
    assert_eq!(cluster.pods().map(|(_, pod)| pod.phase).collect::<Vec<_>>(), [Phase::Running]);
}
