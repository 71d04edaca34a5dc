//! The Helm chart on a control plane. Remuda runs only as its service accounts, so every test also tests its roles.

use std::path::Path;
use std::process::Command;

use serde_json::{Value as Json, json};

use crate::plane::{Plane, ROOT, succeeded};
use crate::process::{Controller, remuda};

/// Runs with no kubeconfig or settings of the user's.
pub(crate) fn helm(line: &str) -> Command {
    let mut command = Command::new(Path::new(ROOT).join(".tools/k8s/bin/helm"));
    command.args(line.split_whitespace()).current_dir(ROOT).env_clear().env("HOME", "/nonexistent");
    command
}

pub(crate) struct Release<'a> {
    plane: &'a Plane,
    name: &'a str,
    namespace: &'a str,
}

impl Plane {
    /// `name` must contain "remuda", so that it starts the names of the objects.
    pub(crate) fn release<'a>(&'a self, name: &'a str, namespace: &'a str) -> Release<'a> {
        Release { plane: self, name, namespace }
    }

    /// A kubeconfig with just what the chart grants a controller that has these flags. A pool's proxy Secret
    /// must be default/proxy.
    pub(crate) fn account(&self, flags: &str) -> String {
        let words = || flags.split_whitespace();
        let has = |flag: &str| words().any(|word| word == flag);
        let given = |flag: &str| words().skip_while(|word| *word != flag).nth(1);
        let controller = json!({
            "replicas": 0,
            "controllers": given("--controllers").unwrap().split(',').collect::<Vec<_>>(),
            "dryRun": has("--dry-run"),
            "takeOver": has("--take-over"),
            "schedulerName": given("--scheduler-name").unwrap_or("remuda"),
            "provider": given("--provider").unwrap_or(""),
            "clusterName": given("--cluster-name").unwrap_or(""),
            "proxySecrets": {"default": ["proxy"]},
            "poolKubeconfigSecret": if has("--pool-kubeconfig") { "pools" } else { "" },
        });
        self.account_of("controller", &json!({"controller": controller, "agent": {"enabled": false}}))
    }

    /// A kubeconfig with just what the chart grants the agent.
    pub(crate) fn agent_account(&self) -> String {
        let agent = json!({"nodeSelector": {"no-node": "has-this"}});
        self.account_of("agent", &json!({"agent": agent, "controller": {"enabled": false}}))
    }

    /// The values must make no pod, which would get in the test's way.
    fn account_of(&self, component: &str, values: &Json) -> String {
        let name = format!("remuda-{:x}", remuda_model::stable_hash(&values.to_string()));
        let release = self.release(&name, "kube-system");
        let kubeconfig = self.file(&release.object(component));
        if Path::new(&kubeconfig).exists() {
            return kubeconfig;
        }
        release.install(values, "--skip-crds --disable-openapi-validation");
        release.kubeconfig(component)
    }
}

impl Release<'_> {
    /// Or upgrades it. Returns its notes.
    pub(crate) fn install(&self, values: &Json, flags: &str) -> String {
        let file = self.plane.write(&format!("{}.json", self.name), &values.to_string());
        self.helm(&format!("upgrade --install {} charts/remuda --values {file} {flags}", self.name))
    }

    pub(crate) fn helm(&self, line: &str) -> String {
        let mut command = helm(&format!("{line} --namespace {}", self.namespace));
        command.env("KUBECONFIG", self.plane.kubeconfig()).env("HOME", self.plane.file("helm"));
        succeeded(command.output())
    }

    /// The name of the objects of `controller` or `agent`.
    fn object(&self, component: &str) -> String {
        format!("{}-{component}", self.name)
    }

    pub(crate) fn get(&self, kind: &str, component: &str) -> Json {
        let line = format!("get {kind} {} -n {} -o json", self.object(component), self.namespace);
        serde_json::from_str(&self.plane.kubectl(&line)).unwrap()
    }

    pub(crate) fn user(&self, component: &str) -> String {
        format!("system:serviceaccount:{}:{}", self.namespace, self.object(component))
    }

    /// One with a token of the component's service account.
    fn kubeconfig(&self, component: &str) -> String {
        let account = self.object(component);
        let token = self.plane.kubectl(&format!("create token {account} -n {}", self.namespace));
        let right = if component == "agent" { "patch nodes --subresource status" } else { "list nodes" };
        self.plane.wait_until_allowed(&format!("{right} --as {}", self.user(component)));
        let text = self.plane.read("kubeconfig").replace("token: admin", &format!("token: {}", token.trim()));
        self.plane.write(&account, &text)
    }

    /// Does a kubelet's part for a pod of the release on `node`. The container's root is a folder, so paths in its
    /// arguments are moved there. Of the machine it gets only the cgroups, and it listens on loopback.
    pub(crate) fn run(&self, kind: &str, component: &str, node: &str) -> Controller {
        let pod = &self.get(kind, component)["spec"]["template"]["spec"];
        assert_eq!(pod["serviceAccountName"], self.object(component));
        let (container, root) = (&pod["containers"][0], tempfile::tempdir_in(self.plane.file("")).unwrap().keep());
        for mount in container["volumeMounts"].as_array().unwrap() {
            let volume = pod["volumes"].as_array().unwrap().iter().find(|volume| volume["name"] == mount["name"]);
            self.mount(volume.unwrap(), &root.join(&mount["mountPath"].as_str().unwrap()[1..]));
        }
        let arguments = container["args"].as_array().unwrap().iter().map(|word| match word.as_str().unwrap() {
            word if word.starts_with("--listen=") => "--listen=127.0.0.1:0".into(),
            word => word.replace("=/", &format!("={}/", root.display())).replace("$(NODE_NAME)", node),
        });
        Controller::spawn(remuda("").args(arguments).env("KUBECONFIG", self.kubeconfig(component)))
    }

    fn mount(&self, volume: &Json, place: &Path) {
        if volume["hostPath"]["path"] == "/sys/fs/cgroup" {
            std::fs::create_dir_all(place.parent().unwrap()).unwrap();
            return std::os::unix::fs::symlink("/sys/fs/cgroup", place).unwrap();
        }
        std::fs::create_dir_all(place).unwrap();
        if let Some(name) = volume["configMap"]["name"].as_str() {
            let map = self.plane.get(&format!("namespaces/{}/configmaps/{name}", self.namespace));
            for (file, text) in map["data"].as_object().unwrap() {
                std::fs::write(place.join(file), text.as_str().unwrap()).unwrap();
            }
        }
    }
}
