//! A real control plane, with an audit log of what was written to it.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use serde_json::Value as Json;
use tempfile::TempDir;

use crate::process::{Controller, remuda, signal};
use crate::wait_until;

pub(crate) const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");
pub(crate) const WITHOUT_NODE_CONTROLLERS: &str =
    "--controllers=*,-node-lifecycle-controller,-taint-eviction-controller";
const AUDIT_POLICY: &str = "
apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules:
  - level: Metadata
    userGroups: ['system:masters', 'system:serviceaccounts']
    verbs: [create, update, patch, delete, deletecollection]";

pub(crate) struct Plane {
    folder: TempDir,
}

impl Plane {
    /// `parts` are `scheduler` and `controller-manager`.
    pub(crate) fn up(parts: &[&str], manager_flags: &str) -> Plane {
        Plane::with_server_flags(parts, manager_flags, "")
    }

    pub(crate) fn with_server_flags(parts: &[&str], manager_flags: &str, server_flags: &str) -> Plane {
        let plane = Plane { folder: tempfile::tempdir().unwrap() };
        let (policy, log) = (plane.write("audit.yaml", AUDIT_POLICY), plane.file("audit.log"));
        let mut up = plane.script("up");
        up.args(parts).env("CONTROLLER_MANAGER_FLAGS", manager_flags);
        succeeded(
            up.env("APISERVER_FLAGS", format!("--audit-policy-file={policy} --audit-log-path={log} {server_flags}"))
                .output(),
        );
        plane
    }

    pub(crate) fn wait_until_allowed(&self, what: &str) {
        wait_until("RBAC knows", || self.command(&format!("auth can-i {what}")).output().unwrap().status.success());
    }

    fn script(&self, verb: &str) -> Command {
        let mut command = Command::new(format!("{ROOT}/conformance/bin/control-plane"));
        command.arg(verb).arg(self.folder.path());
        command
    }

    pub(crate) fn file(&self, name: &str) -> String {
        self.folder.path().join(name).display().to_string()
    }

    pub(crate) fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.file(name)).unwrap()
    }

    /// Returns its path.
    pub(crate) fn write(&self, name: &str, text: &str) -> String {
        std::fs::write(self.file(name), text).unwrap();
        self.file(name)
    }

    pub(crate) fn kubeconfig(&self) -> String {
        self.file("kubeconfig")
    }

    pub(crate) fn port(&self) -> u16 {
        self.read("kube-apiserver.port").trim().parse().unwrap()
    }

    pub(crate) fn controller(&self, flags: &str) -> Controller {
        Controller::start(&self.account(flags), flags)
    }

    /// Runs a command that must succeed, and returns its standard output.
    #[track_caller]
    pub(crate) fn remuda(&self, line: &str) -> String {
        succeeded(remuda(line).output())
    }

    pub(crate) fn command(&self, line: &str) -> Command {
        let mut command = Command::new(Path::new(ROOT).join(".tools/k8s/bin/kubectl"));
        command.args(line.split(' ')).env("KUBECONFIG", self.kubeconfig()).env("KUBECACHEDIR", self.file("cache"));
        command
    }

    #[track_caller]
    pub(crate) fn kubectl(&self, line: &str) -> String {
        succeeded(self.command(line).output())
    }

    pub(crate) fn try_with_input(&self, line: &str, input: &str) -> Output {
        let mut command = self.command(line);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
        child.wait_with_output().unwrap()
    }

    #[track_caller]
    pub(crate) fn create<T: AsRef<str>>(&self, objects: impl IntoIterator<Item = T>) {
        let text: String = objects.into_iter().map(|object| format!("---\n{}\n", object.as_ref())).collect();
        succeeded(Ok(self.try_with_input("create --validate=false -f -", &text)));
    }

    pub(crate) fn install_crds(&self) {
        self.create([self.remuda("crds")]);
        wait_until("pools are served", || self.command("get awsnodepools").output().unwrap().status.success());
    }

    /// `path` is below `/api/v1`, unless it starts with a slash.
    pub(crate) fn get(&self, path: &str) -> Json {
        let root = if path.starts_with('/') { "" } else { "/api/v1/" };
        serde_json::from_str(&self.kubectl(&format!("get --raw {root}{path}"))).unwrap()
    }

    pub(crate) fn list(&self, path: &str) -> Vec<Json> {
        self.get(path)["items"].as_array().unwrap().clone()
    }

    pub(crate) fn pod(&self, name: &str) -> Option<Json> {
        self.list(&format!("pods?fieldSelector=metadata.name={name}")).pop()
    }

    pub(crate) fn pods_of(&self, app: &str) -> Vec<Json> {
        self.list(&format!("pods?labelSelector=app={app}"))
    }

    /// Every write that Remuda has asked for, in the order in which they were answered.
    pub(crate) fn writes(&self) -> Vec<Json> {
        let entries = self.read("audit.log");
        let entries = entries.lines().filter_map(|line| serde_json::from_str::<Json>(line).ok());
        entries.filter(|entry| entry["userAgent"].as_str().is_some_and(|agent| agent.starts_with("remuda/"))).collect()
    }

    /// Those that succeeded, of a verb such as `create` on a resource such as `pods/eviction`.
    pub(crate) fn done(&self, verb: &str, resource: &str) -> Vec<Json> {
        let (resource, below) = resource.split_once('/').map_or((resource, None), |(top, below)| (top, Some(below)));
        let is_wanted = |entry: &Json| {
            let object = &entry["objectRef"];
            entry["verb"] == verb
                && (object["resource"].as_str(), object["subresource"].as_str()) == (Some(resource), below)
                && entry["responseStatus"]["code"].as_u64().is_some_and(|code| code < 300)
        };
        self.writes().into_iter().filter(is_wanted).collect()
    }

    /// Kills it, and starts it again on the same etcd once `meanwhile` returns.
    pub(crate) fn restart_api_server(&self, meanwhile: impl FnOnce()) {
        let pid = self.read("kube-apiserver.pid").trim().to_owned();
        let line = std::fs::read_to_string(PathBuf::from("/proc").join(&pid).join("cmdline")).unwrap();
        let words: Vec<&str> = line.split_terminator('\0').collect();
        signal("KILL", &pid);
        wait_until("its port is free", || std::net::TcpStream::connect(("127.0.0.1", self.port())).is_err());
        meanwhile();
        let mut server =
            Command::new(words[0]).args(&words[1..]).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        self.write("kube-apiserver.pid", &server.id().to_string());
        std::thread::spawn(move || server.wait());
        wait_until("it is ready again", || self.command("get --raw /readyz").output().unwrap().status.success());
    }
}

impl Drop for Plane {
    fn drop(&mut self) {
        let _ = self.script("down").status();
        // Remuda lives with some refusals, as of an Event, so a gap in the chart's roles might not show otherwise.
        if !std::thread::panicking() {
            let (forbidden, allowed): (Vec<_>, Vec<_>) =
                self.writes().into_iter().partition(|write| write["responseStatus"]["code"] == 403);
            // An API server that has just started refuses everyone until it has read the roles.
            let asked =
                |write: &Json| [&write["user"]["username"], &write["verb"], &write["requestURI"]].map(Json::clone);
            let was_allowed = |write: &&Json| allowed.iter().any(|other| asked(other) == asked(write));
            assert_eq!(forbidden.iter().find(|write| !was_allowed(write)), None);
        }
    }
}

#[track_caller]
pub(crate) fn succeeded(output: std::io::Result<Output>) -> String {
    let output = output.unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}
