//! What a Job's `podFailurePolicy` makes of a pod that has failed.

use remuda_model::{Cause, FailureAction, FailureTest, JobRules, Pod, Role, Severity, Span, Status, Sym};

use super::back_off::is_reported;
use crate::Guess;
use crate::controllers::workloads::visit::Visit;

/// The exit codes of a container that is ended by SIGTERM, and by SIGKILL.
const TERMINATED: i32 = 143;
const KILLED: i32 = 137;
/// What the runtime reports for one that went with a reboot.
const VANISHED: i32 = 255;

/// `has_retries` says whether one more failure can be counted without harm.
pub(super) fn judge(visit: &mut Visit, rules: &JobRules, pod: &Pod, has_retries: bool) -> FailureAction {
    let action = |code| {
        let first = rules.failure_rules.iter().find(|rule| matches(&rule.test, pod, code));
        first.map(|rule| (rule.action, matches!(rule.test, FailureTest::ExitCodes { .. }))).unwrap_or_default()
    };
    // Only a kubelet reports a code. The pod collector leaves the containers as they were last seen.
    let has_exited = pod.is_finished() && pod.started.is_some() && is_reported(visit, pod);
    let (likely, other) = match &pod.leaving {
        _ if !has_exited => return action(None).0,
        // The OOM killer ended it.
        None => return action(Some(KILLED)).0,
        Some(leaving) if leaving.cause == Cause::Reboot => return action(Some(VANISHED)).0,
        Some(leaving) if is_killed(visit, pod, leaving.grace) => (KILLED, TERMINATED),
        Some(_) => (TERMINATED, KILLED),
    };
    let [(played, by_code), (otherwise, _)] = [likely, other].map(|code| action(Some(code)));
    let is_fatal = |action| action != FailureAction::Ignore && (action != FailureAction::Count || !has_retries);
    if by_code || played != otherwise {
        let worst = if is_fatal(played) == is_fatal(otherwise) { Severity::Safe } else { Severity::Stuck };
        let text = format!("a stopped container is taken to exit with {likely}, which a podFailurePolicy acts on");
        visit.tick.guess(visit.id, Guess::of_replacement("exitCode", worst, text));
    }
    played
}

/// Whether its grace period is over before it has stopped.
fn is_killed(visit: &Visit, pod: &Pod, grace: Span) -> bool {
    let sleep = pod.shape.spec.containers.iter().map(|container| container.pre_stop.sleep).max();
    visit.tick.settings.timings.pod_shutdown.or(sleep).unwrap_or_default() >= grace
}

fn matches(test: &FailureTest, pod: &Pod, code: Option<i32>) -> bool {
    match test {
        FailureTest::Conditions(wanted) => wanted.iter().any(|(kind, status)| condition(pod, *kind) == Some(*status)),
        FailureTest::ExitCodes { container, is_in, codes } => {
            // An init container has long since ended with 0, which no rule matches.
            let mut running = pod.shape.spec.containers.iter().filter(|it| it.role != Role::Init);
            running.any(|it| container.is_none_or(|name| name == it.name))
                && code.is_some_and(|code| codes.contains(&code) == *is_in)
        }
    }
}

fn condition(pod: &Pod, kind: Sym) -> Option<Status> {
    let holds = match kind.as_str() {
        "DisruptionTarget" => pod.leaving.as_ref()?.cause.is_disruption().then_some(true)?,
        "Ready" => pod.ready,
        "ContainersReady" => pod.containers_running,
        "PodScheduled" => pod.node.is_some(),
        _ => return None,
    };
    Some(if holds { Status::True } else { Status::False })
}
