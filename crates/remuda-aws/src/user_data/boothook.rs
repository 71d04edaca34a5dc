//! A script that cloud-init runs before the template's, and that leaves systemd drop-ins behind.

use super::kubelet::Kubelet;

/// A boothook runs at every boot. The mark names the instance, since an image may be made from its disk.
const DONE: &str = "\"/etc/remuda/done-${INSTANCE_ID-}\"";
const KUBELET_ARGS: &str = include_str!("kubelet-args.sh");
/// systemd reads the environment files anew for each command, and the last of them wins. So `kubelet-args.sh` sees
/// the flags that the join script has set, and the kubelet sees what that made of them.
const KUBELET_DROP_IN: &str = "\
[Service]
ExecStartPre=/bin/rm -f /run/remuda-kubelet.env
ExecStartPre=/bin/sh /etc/remuda/kubelet-args.sh
EnvironmentFile=-/run/remuda-kubelet.env
";
const PROXY_DROP_IN: &str = "[Service]\nEnvironmentFile=/etc/remuda/proxy.env\n";
/// `cloud-final` runs the template's scripts.
const PROXIED_UNITS: [&str; 6] = ["kubelet", "containerd", "crio", "sandbox-image", "nodeadm-run", "cloud-final"];

pub(super) fn script(kubelet: Option<&Kubelet>, proxy: &[(&str, String)]) -> String {
    let mut script = format!("#!/bin/sh\nset -eu\n[ ! -e {DONE} ] || exit 0\nmkdir -p /etc/remuda\n");
    if let Some(kubelet) = kubelet {
        let settings = [
            assignment("REMUDA_KUBELET_ARGS", &kubelet.flags(Vec::new()).join(" ")),
            assignment("REMUDA_NODE_LABELS", &kubelet.labels),
            assignment("REMUDA_NODE_TAINTS", &kubelet.taints.join(",")),
            assignment("REMUDA_MAX_PODS", &kubelet.max_pods.map(|most| most.to_string()).unwrap_or_default()),
        ];
        script += &file("/etc/remuda/node.env", &settings.concat());
        script += &file("/etc/remuda/kubelet-args.sh", KUBELET_ARGS);
        script += "mkdir -p /etc/systemd/system/kubelet.service.d\n";
        script += &file("/etc/systemd/system/kubelet.service.d/99-remuda.conf", KUBELET_DROP_IN);
    }
    if !proxy.is_empty() {
        let in_both_cases =
            |(name, value): &(&str, String)| assignment(name, value) + &assignment(&name.to_lowercase(), value);
        script += "(umask 077 && : >/etc/remuda/proxy.env)\n";
        script += &file("/etc/remuda/proxy.env", &proxy.iter().map(in_both_cases).collect::<String>());
        script += &format!("for unit in {}; do\n", PROXIED_UNITS.join(" "));
        script += "mkdir -p \"/etc/systemd/system/$unit.service.d\"\n";
        script += &file("\"/etc/systemd/system/$unit.service.d/98-remuda-proxy.conf\"", PROXY_DROP_IN);
        script += "done\n";
    }
    script += "systemctl daemon-reload\n";
    if !proxy.is_empty() {
        script += "for unit in containerd crio; do systemctl try-restart --no-block \"$unit\" || true; done\n";
    }
    format!("{script}: >{DONE}\n")
}

/// The quoted delimiter keeps the shell out of the text, and no line of it is `END`.
fn file(path: &str, text: &str) -> String {
    format!("cat >{path} <<'END'\n{text}END\n")
}

/// One line, which a shell and systemd read alike.
fn assignment(name: &str, value: &str) -> String {
    let mut line = format!("{name}=\"");
    for character in value.chars().filter(|character| !character.is_control()) {
        line.extend(matches!(character, '"' | '\\' | '$' | '`').then_some('\\'));
        line.push(character);
    }
    line + "\"\n"
}
