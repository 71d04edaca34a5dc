//! The flags of Cluster Autoscaler, Karpenter and cluster-proportional-autoscaler, from their containers.

use remuda_document::Value;

use crate::{ControllerFlags, ProportionalAutoscaler, Sym, program};

/// Those that can change an answer. No other is read, or kept in a snapshot.
const OF_CLUSTER_AUTOSCALER: &str = "balance-similar-node-groups balancing-ignore-label balancing-label \
    blocking-system-pod-distruption-timeout cordon-node-before-terminating cores-total \
    daemonset-eviction-for-empty-nodes daemonset-eviction-for-occupied-nodes drain-priority-config \
    enforce-node-group-min-size expander expendable-pods-priority-cutoff force-ds gpu-total \
    ignore-daemonsets-utilization ignore-mirror-pods-utilization ignore-taint initial-node-group-backoff-duration \
    max-bulk-soft-taint-count max-drain-parallelism max-graceful-termination-sec max-node-group-backoff-duration \
    max-node-provision-time max-nodes-per-scaleup max-nodes-total max-pod-eviction-time max-scale-down-parallelism \
    max-total-unready-percentage memory-total min-replica-count new-pod-scale-up-delay node-delete-delay-after-taint \
    node-group-auto-discovery node-group-backoff-reset-timeout nodes ok-total-unready-count \
    scale-down-delay-after-add scale-down-delay-after-delete scale-down-delay-after-failure \
    scale-down-delay-type-local scale-down-enabled scale-down-gpu-utilization-threshold scale-down-unneeded-time \
    scale-down-unready-enabled scale-down-unready-time scale-down-utilization-threshold scale-up-from-zero \
    scan-interval skip-nodes-with-custom-controller-pods skip-nodes-with-local-storage skip-nodes-with-system-pods \
    startup-taint status-taint unremovable-node-recheck-timeout";

const OF_KARPENTER: &str = "batch-idle-duration batch-max-duration feature-gates min-values-policy preference-policy vm-memory-overhead-percent";

/// `None` for any other program, and for a Karpenter whose container says nothing of how it is run.
pub fn controller_flags(container: Value) -> Option<ControllerFlags> {
    let image = container.get("image").text()?;
    let name = program(image);
    if ["cluster-autoscaler", "cluster-autoscaler-amd64", "cluster-autoscaler-arm64"].contains(&name) {
        let is_read = |(name, _): &(&str, &str)| OF_CLUSTER_AUTOSCALER.split(' ').any(|read| read == *name);
        let flags = flags(container).into_iter().filter(is_read).map(|(name, value)| (name.into(), kept(name, value)));
        return Some(ControllerFlags::ClusterAutoscaler(flags.collect()));
    }
    if name.starts_with("cluster-proportional-autoscaler") {
        return proportional(container).map(|autoscaler| ControllerFlags::Proportional(autoscaler.into()));
    }
    let is_told = ["env", "args", "command"].iter().any(|field| container.get(field).exists());
    if name != "controller" || !image.contains("/karpenter/") || !is_told {
        return None;
    }
    let names_queue = |variable: Value| {
        variable.get("name").text() == Some("INTERRUPTION_QUEUE")
            && (variable.get("valueFrom").exists() || variable.get("value").text().is_some_and(|name| !name.is_empty()))
    };
    let has_queue = container.get("env").items().any(names_queue)
        || flags(container).iter().any(|(name, value)| *name == "interruption-queue" && !value.is_empty());
    let variables = container.get("env").items().filter_map(|variable| {
        Some((variable.get("name").text()?.to_lowercase().replace('_', "-"), variable.get("value").text()?))
    });
    let given = variables.chain(flags(container).into_iter().map(|(name, value)| (name.to_owned(), value)));
    let read = given.filter(|(name, _)| OF_KARPENTER.split(' ').any(|read| read == name));
    let flags = read.map(|(name, value)| (Sym::from(name), Sym::from(value))).collect();
    (has_queue || !container.get("envFrom").exists()).then_some(ControllerFlags::Karpenter { has_queue, flags })
}

fn proportional(container: Value) -> Option<ProportionalAutoscaler> {
    let flags = flags(container);
    let flag =
        |wanted| flags.iter().rfind(|(name, value)| *name == wanted && !value.is_empty()).map(|(_, value)| *value);
    // This value may have spaces in it, so it ends where its JSON does.
    let line = Vec::from_iter(arguments(container)).join(" ");
    let params = line.rsplit_once("--default-params").map(|(_, rest)| rest.trim_start_matches(['=', ' ', '\'']));
    Some(ProportionalAutoscaler {
        target: flag("target")?.to_lowercase().into(),
        // Charts write `$(MY_POD_NAMESPACE)` for the pod's own.
        namespace: flag("namespace").filter(|name| !name.starts_with('$')).map(Sym::from),
        node_labels: flag("nodelabels").map(Sym::from),
        default_params: params.and_then(|text| serde_json::Deserializer::from_str(text).into_iter().next()?.ok()),
    })
}

fn arguments(container: Value<'_>) -> impl Iterator<Item = &str> {
    container.get("command").items().chain(container.get("args").items()).filter_map(Value::text)
}

/// As `--name=value`, `--name value` or `--name`, also within a shell's `-c`.
fn flags(container: Value<'_>) -> Vec<(&str, &str)> {
    let mut words = arguments(container).flat_map(str::split_whitespace).filter(|word| *word != "\\").peekable();
    let mut flags = Vec::new();
    while let Some(word) = words.next() {
        let Some(flag) = word.strip_prefix("--") else { continue };
        let mut apart = || (flag, words.next_if(|next| !next.starts_with("--")).unwrap_or("true"));
        let (name, value) = flag.split_once('=').unwrap_or_else(&mut apart);
        flags.push((name, value.trim_matches(['"', '\''])));
    }
    flags
}

/// Less what names an account or a project.
fn kept(name: &str, value: &str) -> Sym {
    match (name, value.splitn(3, ':').collect::<Vec<_>>().as_slice()) {
        ("node-group-auto-discovery", _) => "true".into(),
        ("nodes", [min, max, group]) => format!("{min}:{max}:{}", group.rsplit('/').next().unwrap_or(group)).into(),
        _ => value.into(),
    }
}
