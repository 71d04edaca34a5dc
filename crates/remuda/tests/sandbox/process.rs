//! Starting, stopping, and what is refused.

use std::io::ErrorKind;
use std::net::TcpListener;

use crate::shell::{Sandbox, Shell};

#[test]
fn a_command_gets_a_private_kubeconfig_and_gives_its_status() {
    let shell = Shell::new();
    let inside = r#"stat -c %a "$KUBECONFIG"; kubectl get nodes -o name; exit 7"#;
    assert_eq!(shell.run(&format!("remuda sandbox --nodes 1 -- bash -c '{inside}'")), (7, "600\nnode/worker-1".into()));
    assert_eq!(shell.given("find ~ -name kubeconfig"), "");
}

#[test]
fn a_signal_stops_it_and_leaves_nothing() {
    for (signal, command, ready, status) in [
        ("TERM", "", "export KUBECONFIG=", 0),
        ("INT", "", "export KUBECONFIG=", 0),
        ("TERM", "-- bash -c 'echo begun; exec sleep 600'", "begun", 143),
    ] {
        let shell = Shell::new();
        let mut sandbox = shell.spawn(&format!("remuda sandbox {command}"));
        sandbox.wait_to_say(ready);
        shell.given(&format!("kill -s {signal} {}", sandbox.child.id()));
        assert_eq!(sandbox.wait_to_end(), Some(status), "{signal} {command}");
        assert_eq!(shell.given("ls -A ~"), "");
    }
}

#[test]
fn what_cannot_start_says_why() {
    let (shell, taken) = (Shell::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    shell.given("echo 'kind: Config' > ~/mine");
    for (flags, status, words) in [
        (format!("--listen {}", taken.local_addr().unwrap()), 3, "cannot listen on 127.0.0.1:"),
        ("--write-kubeconfig ~/mine".into(), 3, "it is not the kubeconfig of a sandbox"),
        ("--speed 0".into(), 2, "expected a number from 0.001 to 10000"),
        ("-f no-such.yaml".into(), 2, "no-such.yaml"),
        ("-- no-such-program".into(), 3, "cannot run no-such-program"),
    ] {
        let (code, output) = shell.run(&format!("remuda sandbox {flags}"));
        assert!(code == status && output.contains(words), "{flags}: {code} {output}");
    }
    assert_eq!(shell.given("cat ~/mine"), "kind: Config");
}

#[test]
fn faults_go_only_to_a_sandbox_that_is_named() {
    let Sandbox { shell, .. } = &Sandbox::paused("--nodes 1");
    let other = TcpListener::bind("127.0.0.1:0").unwrap();
    other.set_nonblocking(true).unwrap();
    shell.given(&format!(
        "mkdir ~/.kube; cp $KUBECONFIG ~/.kube/config
         sed 's/remuda-sandbox/production/; s|https://[0-9.:]*|https://{}|' $KUBECONFIG > ~/production
         sed 's/token: .*/token: another/' $KUBECONFIG > ~/stranger",
        other.local_addr().unwrap()
    ));
    for (line, words) in [
        ("env -u KUBECONFIG remuda sandbox fail worker-1", "no sandbox is named"),
        ("remuda sandbox fail worker-1 --kubeconfig ~/production", "is not a sandbox"),
        ("KUBECONFIG=~/production remuda sandbox advance 1m", "is not a sandbox"),
        ("KUBECONFIG=~/stranger remuda sandbox terminate worker-1", "is not a sandbox"),
    ] {
        let (code, output) = shell.run(line);
        assert!(code == 2 && output.contains(words), "{line}: {code} {output}");
    }
    assert_eq!(other.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
    assert!(shell.given("remuda sandbox advance 5m; kubectl get nodes").contains("worker-1   Ready"));
}
