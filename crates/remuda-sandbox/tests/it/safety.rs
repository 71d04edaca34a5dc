//! The token, the kubeconfig, limits, and what cannot work.

use std::fs;
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;

use crate::clients::Shell;

#[test]
fn bad_requests_are_refused_and_harm_nobody() {
    let shell = Shell::storing();
    shell.given(r#"kubectl run solo --image=x --overrides='{"spec":{"nodeName":"one"}}'"#);
    shell.given(r#"kubectl patch pod solo --subresource=status -p '{"status":{"phase":"Running"}}'"#);
    let post = "kubectl create --raw /api/v1/namespaces/default/configmaps -f -";
    let cases = [
        ("kubectl get --raw /api/v1/pods --token=wrong".to_owned(), "Unauthorized"),
        ("kubectl get --raw /remuda/v1/anything --token=wrong".to_owned(), "Unauthorized"),
        (format!("head -c 3145729 /dev/zero | {post}"), "Request entity too large: limit is 3145728"),
        (format!("echo '{{\"metadata\":' | {post}"), "(BadRequest)"),
        (format!("echo '[]' | {post}"), "not an object"),
        (format!("yes '{{\"a\":' | head -n 5000 | {post}"), "(BadRequest)"),
        ("kubectl get pods -l 'a in ('".to_owned(), "unable to parse requirement"),
        ("kubectl get --raw '/api/v1/pods?continue=x'".to_owned(), "invalid continue token"),
        ("kubectl get --raw '/api/v1/pods?watch=1&resourceVersion=99999'".to_owned(), "Too large resource version"),
        ("kubectl logs solo".to_owned(), "so they have no logs"),
        ("kubectl exec solo -- true".to_owned(), "there is nothing to enter"),
        ("kubectl port-forward solo :80".to_owned(), "nothing listens on any port"),
    ];
    for (command, complaint) in cases {
        let output = shell.run(&command);
        assert!(output.contains(complaint), "{command}\n{output}");
    }
    assert_eq!(shell.run("kubectl get pods -o name"), "pod/solo");
}

#[test]
fn the_kubeconfig_is_private_and_replaces_only_its_like() {
    let (shell, other) = (Shell::storing(), Shell::storing());
    assert_eq!(fs::metadata(shell.kubeconfig()).unwrap().permissions().mode() & 0o777, 0o600);
    let server = other.server.as_ref().unwrap();
    shell.given("kubectl config set-context --current --namespace=shop");
    server.write_kubeconfig(&shell.kubeconfig()).unwrap();
    assert_eq!(fs::read_to_string(shell.kubeconfig()).unwrap(), server.kubeconfig());

    shell.given("kubectl config set-credentials mine --token=precious");
    assert!(server.write_kubeconfig(&shell.kubeconfig()).is_err());
    assert!(fs::read_to_string(shell.kubeconfig()).unwrap().contains("precious"));
}

#[test]
fn stopping_frees_the_port() {
    let mut shell = Shell::storing();
    shell.given("kubectl get namespaces");
    let address = shell.server.take().unwrap().address();
    TcpListener::bind(address).unwrap();
}

#[test]
fn stalled_and_vanished_watchers_hold_nobody_up() {
    // The writes come to far more than the buffers of a socket and a pipe that nobody reads.
    let script = r#"
        watch='/api/v1/namespaces/default/configmaps?watch=true'
        cd ~; mkfifo stalled; exec 3<>stalled
        kubectl get --raw "$watch" >stalled 2>&1 & stalled=$!
        kubectl get --raw "$watch" >vanished 2>&1 & vanished=$!
        kubectl get configmaps --watch --output-watch-events >attentive 2>&1 & attentive=$!
        trap 'kill $stalled $attentive' EXIT
        await() { for _ in $(seq 600); do grep -q "$1" "$2" && return; sleep 0.1; done; return 1; }
        timeout 60 head -c 1 <&3 >/dev/null && await ADDED vanished && await ADDED attentive || exit
        kill $vanished
        head -c 900000 /dev/zero | tr '\0' x >large
        kubectl create configmap large --from-file=large >/dev/null
        for round in $(seq 12); do kubectl label configmap large --overwrite round=$round >/dev/null; done
        kubectl delete configmap large >/dev/null
        await DELETED attentive && awk '$2 == "large" { print $1 }' attentive | uniq -c | xargs
    "#;
    assert_eq!(Shell::storing().run(script), "1 ADDED 12 MODIFIED 1 DELETED");
}
