//! Clients that stay connected: watches, k9s and a real scheduler.

use std::io::Write;

use crate::shell::{Sandbox, Shell};

#[test]
fn the_kubectl_acceptance_checks_pass() {
    let output = Shell::new().given("remuda sandbox -- conformance/bin/check-kubectl");
    assert!(output.ends_with(" passed, 0 failed"), "{output}");
}

#[test]
fn a_watch_sees_each_stage_of_a_failure_within_one_jump() {
    let Sandbox { shell, .. } = &Sandbox::paused("--nodes 3 -f examples/silent-node/web.yaml");
    let nodes = shell.spawn("kubectl get nodes -w");
    let pods = shell.spawn("kubectl get pods -w --output-watch-events --field-selector spec.nodeName=worker-1");
    nodes.wait_to_say("worker-3 Ready");
    pods.wait_to_say("1/1 Running");
    shell.given("remuda sandbox fail worker-1; remuda sandbox advance 10m; remuda sandbox recover worker-1");
    nodes.wait_to_say("worker-1 NotReady");
    pods.wait_to_say("1/1 Terminating");
    pods.wait_to_say("DELETED web-");
}

#[test]
fn a_fast_clock_needs_no_jump_and_shows_no_time_in_the_future() {
    let Sandbox { shell, .. } = &Sandbox::start("--nodes 3 --speed 300 -f examples/silent-node/web.yaml");
    shell.given("remuda sandbox fail worker-1");
    shell.given(
        "kubectl wait pod --field-selector spec.nodeName=worker-1 --for condition=DisruptionTarget --timeout 80s",
    );
    let described = shell.given("kubectl describe node worker-1");
    assert!(described.contains("NodeNotReady") && !described.contains("<invalid>"), "{described}");
}

#[test]
fn k9s_shows_nodes_and_pods() {
    let Sandbox { shell, .. } = &Sandbox::start("--nodes 3 -f examples/silent-node/web.yaml");
    let pod = shell.given("kubectl get pods -o jsonpath='{.items[0].metadata.name}'");
    for (view, shown) in [("nodes", ["worker-3", "v1.34.3"]), ("pods", [pod.as_str(), "Running"])] {
        // The setting keeps it from asking the internet for its latest release.
        shell.given("mkdir -p ~/k9s; printf 'k9s:\\n  skipLatestRevCheck: true\\n' > ~/k9s/config.yaml");
        let program = format!("stty cols 200 rows 40; exec k9s --splashless --command {view}");
        let mut k9s =
            shell.spawn(&format!("env TERM=xterm K9S_CONFIG_DIR=\"$HOME/k9s\" script -qfec '{program}' /dev/null"));
        shown.iter().for_each(|text| k9s.wait_to_say(text));
        k9s.child.stdin.as_mut().unwrap().write_all(b"\x03").unwrap();
        k9s.wait_to_end();
    }
}

#[test]
fn a_real_scheduler_binds_the_pods_that_name_it() {
    let Sandbox { shell, .. } = &Sandbox::start("--nodes 2 -f crates/remuda/tests/sandbox/files/other-scheduler.yaml");
    let nodes = "kubectl get pods -l app=guest -o jsonpath='{..nodeName}' | tr ' ' '\\n' | sort | xargs";
    assert_eq!(shell.given(nodes), "");
    shell.given(
        "cat > ~/scheduler.yaml <<END
apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
clientConnection: {kubeconfig: $KUBECONFIG}
profiles: [{schedulerName: real}]
END",
    );
    let _scheduler = shell.spawn("kube-scheduler --config ~/scheduler.yaml --secure-port 0");
    // One pod may run on each node, so the third has to wait.
    shell.given("kubectl wait deployment guest --for 'jsonpath={.status.readyReplicas}=2' --timeout 80s");
    assert_eq!(shell.given(nodes), "worker-1 worker-2");
    shell
        .spawn("kubectl get events -w -o wide")
        .wait_to_say("0/2 nodes are available: 2 node(s) didn't match pod anti-affinity rules");
    shell.given(
        "kubectl apply -f examples/broken-disk/nodes.yaml; kubectl rollout status deployment guest --timeout 80s",
    );
    assert_eq!(shell.given(nodes), "worker-1 worker-2 worker-3");
}
