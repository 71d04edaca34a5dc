//! What is refused before any cluster is touched.

use crate::process::{refusal, remuda};

pub(crate) fn kubeconfig_for(server: &str) -> tempfile::NamedTempFile {
    let file = tempfile::NamedTempFile::new().unwrap();
    let text = format!(
        "apiVersion: v1
kind: Config
current-context: test
clusters: [{{name: test, cluster: {{server: '{server}'}}}}]
users: [{{name: test, user: {{}}}}]
contexts: [{{name: test, context: {{cluster: test, user: test}}}}]"
    );
    std::fs::write(file.path(), text).unwrap();
    file
}

#[test]
fn each_refusal_says_what_to_try() {
    // A server of this test's own, which hangs up on everyone.
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let config = kubeconfig_for(&format!("http://{}", listener.local_addr().unwrap()));
    std::thread::spawn(move || listener.incoming().for_each(drop));
    let cases = [
        (
            "controller --controllers node-lifecycle",
            2,
            "--controllers=*,-node-lifecycle-controller and then give --take-over",
        ),
        ("controller --controllers scheduler,taint-eviction", 2, "-taint-eviction-controller"),
        ("controller --controllers autoscaler", 2, "--provider"),
        ("controller --controllers autoscaler --provider simulated --pool-kubeconfig x", 2, "--cluster-name"),
        ("controller --controllers scheduler --lease-duration 1s", 2, "from 3s to 1h"),
        ("controller --controllers scheduler --scheduler-name a/b", 2, "--scheduler-name"),
        ("controller --controllers scheduler", 3, "cannot list nodes"),
        ("snapshot --context tset", 2, "did you mean \"test\"?"),
        ("snapshot", 3, "cannot list nodes"),
        ("sweep", 3, "kubectl get nodes"),
    ];
    for (line, status, advice) in cases {
        let (actual, said) = refusal(&format!("{line} --kubeconfig {}", config.path().display()));
        assert!(actual == status && said.contains(advice), "{line}: {actual}, {said}");
    }
    assert!(matches!(refusal("snapshot"), (2, said) if said.contains("no kubeconfig was found")));
    assert!(
        matches!(refusal("simulate --kubeconfig /nonexistent/config"), (2, said) if said.contains("/nonexistent/config"))
    );

    let old = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(old.path(), "the last snapshot").unwrap();
    assert_eq!(refusal(&format!("snapshot {} --kubeconfig {}", old.path().display(), config.path().display())).0, 3);
    assert_eq!(std::fs::read_to_string(old.path()).unwrap(), "the last snapshot");
}

#[test]
fn a_password_in_a_url_is_never_printed() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    std::thread::spawn(move || listener.incoming().for_each(drop));
    // Each names this test's server however it is read, even where its password is taken for a port and a path.
    let urls = [
        format!("http://ann:hunter2@{address}"),
        format!("http://ann:hunter2@hunter2@{address}/prefix?token=hunter2"),
        format!("http://{address}/hunter2@{address}"),
        format!("http://{address}?hunter2@{address}"),
        format!("http://ann:hunter2 hunter2@{address}"),
        format!("ftp://ann:hunter2@{address}"),
        format!("ann:hunter2@{address}"),
    ];
    for url in urls {
        let clusters = [
            format!("{{server: '{url}'}}"),
            format!("{{server: 'http://{address}', proxy-url: '{url}'}}"),
            format!("{{server: 'http://{address}', insecure-skip-tls-verify: '{url}'}}"),
            format!("'{url}'"),
        ];
        for cluster in clusters {
            let config = kubeconfig_for("here");
            let text = std::fs::read_to_string(&config).unwrap().replace("{server: 'here'}", &cluster);
            std::fs::write(&config, text).unwrap();
            for line in ["snapshot", "controller --controllers scheduler"] {
                let output = remuda(line).env("KUBECONFIG", config.path()).env("HTTPS_PROXY", &url).output().unwrap();
                let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
                assert!(matches!(output.status.code(), Some(2 | 3)) && !said.contains("hunter2"), "{cluster}: {said}");
            }
        }
    }
}

#[cfg(not(feature = "aws"))]
#[test]
fn a_build_without_the_ec2_provider_says_how_to_get_it() {
    let (status, said) = refusal("controller --controllers autoscaler --provider aws");
    assert!(status == 2 && said.contains("--features aws"), "{status}, {said}");
}
