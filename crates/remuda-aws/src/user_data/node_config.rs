//! For Amazon Linux 2023, whose nodeadm merges each NodeConfig in the user data over those before it.

use remuda_document::{Document, Value};
use serde_json::json;

use super::kubelet::Kubelet;

pub(super) const MEDIA_TYPE: &str = "application/node.eks.aws";
const TAINTS_FLAG: &str = "--register-with-taints";

pub(super) fn is_one(text: &str) -> bool {
    documents(text).iter().any(|document| document.root().get("kind").text() == Some("NodeConfig"))
}

/// In JSON, which is YAML too.
pub(super) fn after(earlier: &[String], kubelet: &Kubelet, proxy: &[(&str, String)]) -> String {
    let mut settings = json!({"flags": kubelet.flags(taints_of(earlier))});
    // nodeadm works out the memory to reserve from this one, and not from the flag.
    if let Some(most) = kubelet.max_pods {
        settings["config"] = json!({"maxPods": most});
    }
    let mut spec = json!({"kubelet": settings});
    // nodeadm calls EC2 before cloud-init runs a boothook. It takes only `default` for itself, and gives that to
    // every service too.
    for (name, value) in proxy {
        for name in [name.to_string(), name.to_lowercase()] {
            spec["instance"]["environment"]["default"][name] = value.as_str().into();
        }
    }
    format!("{:#}\n", json!({"apiVersion": "node.eks.aws/v1alpha1", "kind": "NodeConfig", "spec": spec}))
}

fn documents(text: &str) -> Vec<Document> {
    remuda_document::parse("user data", text).unwrap_or_default()
}

/// Those that the kubelet would have had: of the last such flag, or else of its configuration.
fn taints_of(configs: &[String]) -> Vec<String> {
    let documents: Vec<Document> = configs.iter().flat_map(|text| documents(text)).collect();
    let kubelets = documents.iter().map(|document| document.root().get("spec").get("kubelet"));
    let flags = kubelets.clone().flat_map(|kubelet| kubelet.get("flags").items()).filter_map(Value::text);
    let words: Vec<&str> = flags.flat_map(str::split_whitespace).collect();
    let of_flag = words.iter().enumerate().rev().find_map(|(index, word)| match word.strip_prefix(TAINTS_FLAG)? {
        "" => words.get(index + 1).copied(),
        rest => rest.strip_prefix('='),
    });
    if let Some(list) = of_flag {
        return list.trim_matches(['"', '\'']).split(',').filter(|taint| !taint.is_empty()).map(String::from).collect();
    }
    let configured =
        kubelets.map(|kubelet| kubelet.get("config").get("registerWithTaints")).rfind(|list| list.exists());
    let spell = |taint: Value| {
        let [key, value, effect] = ["key", "value", "effect"].map(|field| taint.get(field).text().unwrap_or_default());
        format!("{key}{}{value}:{effect}", if value.is_empty() { "" } else { "=" })
    };
    configured.into_iter().flat_map(Value::items).map(spell).collect()
}
