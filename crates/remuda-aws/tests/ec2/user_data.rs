//! User data is taken apart by Python's `email`, as cloud-init does, and its boothook is run in a folder.

use std::io::{Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::process::{Command, Stdio};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use remuda_live::provider::{Launch, Provider, ProviderError};
use serde_json::json;
use tempfile::TempDir;

use crate::server::{RUN, Server, TEMPLATES, template};
use crate::{assert_refused, launch};

const POOL: &str =
    "maxPodsPerNode: 58, taints: [{key: dedicated, value: batch, effect: NOSCHEDULE}, {key: gpu, effect: NoExecute}],
    labels: {role: batch, node-role.kubernetes.io/worker: '', node.kubernetes.io/lifecycle: spot, x.k8s.io/y: z}";
/// A kubelet would not start with the other two.
const LABELS: &str = "--node-labels=node.kubernetes.io/lifecycle=spot,remuda.dev/pool=batch,role=batch";
const TAINTS: &str = "--register-with-taints=dedicated=batch:NoSchedule,gpu:NoExecute";
const BOOTHOOK: &str = "text/cloud-boothook";
const NODE_CONFIG: &str = "application/node.eks.aws";
const SCRIPT: &str = "#!/bin/bash\n/etc/eks/bootstrap.sh prod --kubelet-extra-args \"--v=$LEVEL\"\n";
const PARTS_IN_JSON: &str = "
import email, json, sys
message = email.message_from_string(sys.stdin.buffer.read().decode())
assert message['MIME-Version'] and not message.defects, message.defects
parts = message.get_payload()
print(json.dumps([[part.get_content_type(), part.get_payload(decode=True).decode()] for part in parts]))";

async fn user_data(of_template: &[u8], launch: &Launch) -> Result<Vec<u8>, ProviderError> {
    let server = Server::start();
    server.on(TEMPLATES, [template(1, &format!("<userData>{}</userData>", STANDARD.encode(of_template)))]);
    server.provider().launch(launch).await?;
    Ok(STANDARD.decode(&server.requests(RUN)[0]["UserData"]).unwrap())
}

fn output(command: &mut Command, input: &[u8]) -> String {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(input).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success());
    String::from_utf8(output.stdout).unwrap()
}

/// The type and body of each.
fn parts(message: &[u8]) -> Vec<(String, String)> {
    serde_json::from_str(&output(Command::new("python3").args(["-I", "-S", "-c", PARTS_IN_JSON]), message)).unwrap()
}

fn gzip(text: &str) -> Vec<u8> {
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::best());
    packer.write_all(text.as_bytes()).unwrap();
    packer.finish().unwrap()
}

fn with_proxy(entries: &[(&str, &str)]) -> Launch {
    let secret = entries.iter().map(|(key, value)| (key.to_string(), STANDARD.encode(value)));
    Launch { proxy_secret: Some(secret.collect()), ..launch(POOL) }
}

/// A folder that stands for a machine's root.
struct Machine(TempDir);

impl Machine {
    fn booted(boothook: &str) -> Machine {
        let machine = Machine(tempfile::tempdir().unwrap());
        let root = machine.0.path().display();
        let moved = boothook.replace("/etc/", &format!("{root}/etc/")).replace("/run/", &format!("{root}/"));
        machine.shell(&format!("systemctl() {{ echo \"$*\" >>systemctl; }}\n{moved}"), &[]);
        machine
    }

    fn shell(&self, script: &str, variables: &[(&str, &str)]) -> String {
        output(Command::new("/bin/sh").current_dir(&self.0).envs(variables.iter().copied()), script.as_bytes())
    }

    /// Goes through the drop-in as systemd would, for a unit with these variables.
    fn kubelet_variable(&self, name: &str, variables: &[(&str, &str)]) -> String {
        let drop_in = self.shell("cat etc/systemd/system/kubelet.service.d/99-remuda.conf", &[]);
        let commands = drop_in.lines().filter_map(|line| line.strip_prefix("ExecStartPre="));
        let file = drop_in.lines().find_map(|line| line.strip_prefix("EnvironmentFile=-")).unwrap();
        let script = format!("{} && . {file} && printf %s \"${name}\"", commands.collect::<Vec<_>>().join(" && "));
        self.shell(&script, variables).trim().into()
    }
}

#[tokio::test]
async fn the_templates_user_data_stays_as_it_is_behind_the_pools_settings() {
    let cases = [
        ("text/x-shellscript", SCRIPT),
        ("text/x-shellscript", "#!/bin/sh\r\necho 'Zürich → ☃'\nkubeadm join 10.0.0.1:6443"),
        ("text/x-shellscript", "#!/bin/sh\ncat <<END\n--remuda-0-part\nkind: NodeConfig\n[settings]\nEND\n"),
        ("text/cloud-config", "#cloud-config\nruncmd:\n  - kubeadm join --config /etc/join.yaml\n"),
        ("text/plain", "## template: jinja\n#cloud-config\nhostname: '{{ ds.meta_data.local_hostname }}'\n"),
    ];
    for (media_type, text) in cases {
        let message = user_data(text.as_bytes(), &launch(POOL)).await.unwrap();
        assert_eq!(user_data(&gzip(text), &launch(POOL)).await.unwrap(), message);
        let [first, second] = &parts(&message)[..] else { panic!("not two parts for {text}") };
        assert_eq!((&*first.0, &*second.0, &*second.1), (BOOTHOOK, media_type, text));
        let flags = Machine::booted(&first.1).kubelet_variable("KUBELET_EXTRA_ARGS", &[]);
        assert_eq!(flags, format!("{LABELS} {TAINTS} --max-pods=58"));
    }
    let [(_, boothook)] = &parts(&user_data(b"", &launch("")).await.unwrap())[..] else { panic!("not one part") };
    let flags = Machine::booted(boothook).kubelet_variable("KUBELET_EXTRA_ARGS", &[]);
    assert_eq!(flags, "--node-labels=remuda.dev/pool=batch");
}

#[tokio::test]
async fn the_join_scripts_own_flags_and_taints_are_kept() {
    let machine = Machine::booted(&parts(&user_data(SCRIPT.as_bytes(), &launch(POOL)).await.unwrap())[0].1);
    let own =
        r#"--eviction-hard="memory.available<5%" --register-with-taints=dedicated=old:NoSchedule,cni=$x:NoExecute"#;
    for name in ["KUBELET_EXTRA_ARGS", "NODEADM_KUBELET_ARGS"] {
        let flags = machine.kubelet_variable(name, &[(name, own)]);
        assert_eq!(flags, format!("{own} {LABELS} {TAINTS},cni=$x:NoExecute --max-pods=58"));
    }
    let of_kubeadm = [("KUBELET_KUBEADM_ARGS", "--register-with-taints gpu:NoSchedule")];
    let flags = machine.kubelet_variable("KUBELET_EXTRA_ARGS", &of_kubeadm);
    assert_eq!(flags, format!("{LABELS} {TAINTS},gpu:NoSchedule --max-pods=58"));
    assert_eq!(machine.shell("cat systemctl", &[]), "daemon-reload\n");
}

#[tokio::test]
async fn a_multipart_message_gains_a_part_and_is_not_nested() {
    let message = format!(
        "Content-Type: multipart/mixed;\n boundary=\"==B==\"\nMIME-Version: 1.0\n\n\
         --==B==\nContent-Type: text/cloud-config\n\npackages: [jq]\n\
         --==B==\nContent-Type: text/x-shellscript\nContent-Transfer-Encoding: base64\n\n{}\n--==B==--\n",
        STANDARD.encode(SCRIPT)
    );
    let forms = [
        message.clone(),
        message.replace('\n', "\r\n"),
        message.replace("\n--==B==--\n", ""),
        message.replace("MIME-Version: 1.0\n", "").replace("\"==B==\"", "==B=="),
    ];
    for form in forms {
        let parts = parts(&user_data(form.as_bytes(), &launch(POOL)).await.unwrap());
        let types: Vec<&str> = parts.iter().map(|part| &*part.0).collect();
        assert_eq!(types, [BOOTHOOK, "text/cloud-config", "text/x-shellscript"], "{form}");
        assert_eq!((&*parts[1].1, &*parts[2].1), ("packages: [jq]", SCRIPT));
    }
}

#[tokio::test]
async fn nodeadm_gets_a_node_config_after_the_templates() {
    let own = "---\napiVersion: node.eks.aws/v1alpha1\nkind: NodeConfig\nspec:\n  cluster: {name: prod}\n  kubelet:\n";
    let by_flag = format!("{own}    flags: ['--register-with-taints=gpu=old:NoExecute,cni:NoExecute']\n");
    let by_config = format!("{own}    config: {{registerWithTaints: [{{key: cni, effect: NoExecute}}]}}\n");
    let in_mime = format!(
        "MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary=\"//\"\n\n\
         --//\nContent-Type: {NODE_CONFIG}\n\n{by_flag}\n--//--\n"
    );
    let flags = [LABELS, &format!("{TAINTS},cni:NoExecute"), "--max-pods=58"];
    let expected = json!({
        "apiVersion": "node.eks.aws/v1alpha1", "kind": "NodeConfig",
        "spec": {"kubelet": {"config": {"maxPods": 58}, "flags": flags}},
    });
    for (data, config) in [(&by_flag, &by_flag), (&by_config, &by_config), (&in_mime, &by_flag)] {
        let [first, second] = &parts(&user_data(data.as_bytes(), &launch(POOL)).await.unwrap())[..] else {
            panic!("not two parts for {data}")
        };
        assert_eq!((&*first.0, &first.1, &*second.0), (NODE_CONFIG, config, NODE_CONFIG));
        assert_eq!(serde_json::from_str::<serde_json::Value>(&second.1).unwrap(), expected);
    }
    let proxied = parts(&user_data(in_mime.as_bytes(), &with_proxy(&[("httpProxy", "http://p")])).await.unwrap());
    assert_eq!(proxied.iter().map(|part| &*part.0).collect::<Vec<_>>(), [BOOTHOOK, NODE_CONFIG, NODE_CONFIG]);
    // nodeadm sets the variables under `default` for itself, before its first call to EC2.
    let (url, exempt) = ("http://p", "localhost,127.0.0.1,169.254.169.254");
    let variables = json!({"HTTP_PROXY": url, "http_proxy": url, "NO_PROXY": exempt, "no_proxy": exempt});
    let config: serde_json::Value = serde_json::from_str(&proxied[2].1).unwrap();
    assert_eq!(config["spec"]["instance"], json!({"environment": {"default": variables}}));
    assert_eq!(
        Machine::booted(&proxied[0].1).shell("ls etc/systemd/system/kubelet.service.d", &[]),
        "98-remuda-proxy.conf\n"
    );
}

#[tokio::test]
async fn the_proxy_reaches_the_kubelet_and_the_runtime_as_mere_text() {
    let url = r#"http://ops:p$HOME'"`id`\$(id);@proxy:3128"#;
    let file =
        json!({"httpProxy": url, "httpsProxy": "http://secure:3128", "noProxy": "10.0.0.0/8, localhost"}).to_string();
    let secrets = [
        &[("httpProxy", url), ("httpsProxy", "http://secure:3128\n"), ("noProxy", "10.0.0.0/8,localhost")][..],
        &[("HTTP_PROXY", url), ("https_proxy", "http://secure:3128"), ("NO_PROXY", "10.0.0.0/8")],
        &[("proxy.json", &file)],
    ];
    for secret in secrets {
        let machine = Machine::booted(&parts(&user_data(SCRIPT.as_bytes(), &with_proxy(secret)).await.unwrap())[0].1);
        for unit in ["kubelet", "containerd", "cloud-final"] {
            let file =
                format!("$(sed -n s/^EnvironmentFile=//p etc/systemd/system/{unit}.service.d/98-remuda-proxy.conf)");
            let said =
                machine.shell(&format!(". {file}; printf '%s\\n' \"$HTTP_PROXY\" \"$https_proxy\" \"$NO_PROXY\""), &[]);
            assert_eq!(said, format!("{url}\nhttp://secure:3128\n10.0.0.0/8,localhost,127.0.0.1,169.254.169.254\n"));
        }
        let mode = machine.0.path().join("etc/remuda/proxy.env").metadata().unwrap().permissions().mode();
        assert_eq!(mode & 0o777, 0o600);
    }
    let two_lines = user_data(b"", &with_proxy(&[("httpProxy", "http://hunter2\nEND")])).await;
    assert!(!two_lines.clone().unwrap_err().to_string().contains("hunter2"));
    assert_refused(two_lines, "HTTP_PROXY has a space, a line break");
    assert_refused(user_data(b"", &with_proxy(&[("password", "x")])).await, "neither httpProxy nor httpsProxy");
}

#[tokio::test]
async fn user_data_over_the_limit_is_gzipped_or_refused() {
    let long = SCRIPT.to_owned() + &"# A line of padding\n".repeat(800);
    let (packed, mut message) = (user_data(long.as_bytes(), &launch(POOL)).await.unwrap(), Vec::new());
    assert!(long.len() <= 16384 && packed.len() <= 16384);
    flate2::read::GzDecoder::new(&packed[..]).read_to_end(&mut message).unwrap();
    assert_eq!(parts(&message)[1].1, long);

    let noise: String = (0..2100).map(|index| format!("{:016x}", remuda_model::stable_hash(&index))).collect();
    assert_refused(user_data(&gzip(&format!("{SCRIPT}# {noise}")), &launch(POOL)).await, "even with gzip");
}

#[tokio::test]
async fn user_data_that_would_not_boot_is_refused() {
    let cases: [(&[u8], &str); 7] = [
        (b"# Nodes\n[settings.kubernetes]\ncluster-name = \"prod\"\n", "Bottlerocket"),
        (b"settings.kubernetes.cluster-name = 'prod'\n", "Bottlerocket"),
        (b"<powershell>\nStart-EKSBootstrap.ps1\n</powershell>", "Windows"),
        (br#"{"ignition": {"version": "3.3.0"}}"#, "Ignition"),
        (b"Content-Type: multipart/mixed\n\n--x\n", "no boundary"),
        (&gzip(SCRIPT)[..20], "broken gzip"),
        (b"\xff\xfe#\0!\0", "not text"),
    ];
    for (data, words) in cases {
        assert_refused(user_data(data, &launch(POOL)).await, words);
    }
}
