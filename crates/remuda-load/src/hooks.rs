//! What is left of Helm's and Argo CD's hooks once a release is installed.

use remuda_document::Value;
use remuda_model::read::Object;
use remuda_model::{Cluster, JobEnd, Phase, Pod, RestartPolicy, Rules, WorkloadKey, admit};

/// More finished pods would tell no more than these do.
const MOST_PODS_LEFT: u32 = 100;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Hook {
    /// An install never makes it, or deletes it once it has succeeded.
    Gone,
    /// It runs to its end, and stays.
    Kept,
}

impl Hook {
    /// `None` for what is no hook, and for what a cluster has run, which is whatever it says.
    pub(crate) fn of(object: Value) -> Option<Hook> {
        let (metadata, status) = (object.get("metadata"), object.get("status"));
        if metadata.get("resourceVersion").exists() || status.get("phase").exists() || status.get("startTime").exists()
        {
            return None;
        }
        let words = |key: &str| Some(metadata.get("annotations").get(key).text()?.split(',').map(str::trim));
        let says =
            |key: &str, word: &str| words(key).is_some_and(|mut all| all.any(|it| it.eq_ignore_ascii_case(word)));
        // Argo CD minds Helm's hooks only where its own are not set.
        let (key, installing) = match words("argocd.argoproj.io/hook") {
            Some(_) => ("argocd.argoproj.io/hook", &["PreSync", "Sync", "PostSync"][..]),
            None if says("helm.sh/hook", "crd-install") => return None,
            None => ("helm.sh/hook", &["pre-install", "post-install", "pre-upgrade", "post-upgrade"][..]),
        };
        words(key)?.find(|word| !word.is_empty())?;
        let is_deleted = says("helm.sh/hook-delete-policy", "hook-succeeded")
            || says("argocd.argoproj.io/hook-delete-policy", "HookSucceeded")
            || object.get("spec").get("ttlSecondsAfterFinished").exists();
        Some(if installing.iter().any(|word| says(key, word)) && !is_deleted { Hook::Kept } else { Hook::Gone })
    }
}

/// Makes a kept hook one that has succeeded. Gives the key of a Job, whose pods are for [`leave_pods`].
pub(crate) fn end(hook: &mut Object) -> Option<WorkloadKey> {
    match hook {
        Object::Pod(given) if given.pod.shape.spec.restart_policy != RestartPolicy::Always => {
            (given.pod.phase, given.pod.ready, given.pod.containers_running) = (Phase::Succeeded, false, false);
            given.has_status = true;
            None
        }
        Object::Workload(given) => {
            let Rules::Job(job) = &mut given.workload.rules else { return None };
            (job.succeeded, job.end) = (job.completions.unwrap_or(given.workload.replicas), Some(JobEnd::Complete));
            Some(given.workload.key)
        }
        _ => None,
    }
}

/// A finished pod takes up no room, but a budget that selects it still has to count it.
pub(crate) fn leave_pods(cluster: &mut Cluster, job: WorkloadKey) -> Option<()> {
    let id = cluster.workload_id(&job).filter(|id| cluster.tally(*id).pods == 0)?;
    let workload = cluster.workload(id)?.clone();
    let Rules::Job(rules) = &workload.rules else { return None };
    let shape = admit(cluster, job.namespace, &workload.template).ok().filter(|_| rules.end.is_some())?;
    for index in 0..rules.succeeded.min(MOST_PODS_LEFT) {
        let pod = Pod::new(format!("{}-hook{index}", job.name), shape.clone(), id, workload.created);
        cluster.add_pod(Pod { phase: Phase::Succeeded, revision: workload.template.fingerprint, ..pod });
    }
    Some(())
}
