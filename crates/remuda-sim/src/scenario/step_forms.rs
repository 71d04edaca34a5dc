//! The fields of each step.

use remuda_engine::pressure::Signal;
use remuda_engine::settings::SettingValue;
use remuda_model::Span;
use serde_json::{Value as Json, json};

use super::form::{Field, Form, optional, required, string, string_or_number};

const NODE: Field = optional("node", string, "One node, by name.");
const ZONE: Field = optional("zone", string, "Every node in this zone.");
const SELECTOR: Field = optional("selector", selector, "Every node that matches: a map, or as kubectl's -l takes it.");
const IN_POOL: Field = optional("pool", string, "Every node of this pool.");
const NODES: &[Field] = &[NODE, ZONE, IN_POOL, SELECTOR];
const POD: Field = optional("pod", string, "A pod, as default/web-0.");
const WORKLOAD: &str = "A workload, as shop/Deployment/web or deploy/web.";
const POOL: Field = required("pool", string, "The pool's name.");

const fn on_nodes(name: &'static str, about: &'static str, fields: &'static [Field]) -> Form {
    Form { name, about, one_of: NODES, fields }
}

const FORMS: [Form; 23] = [
    on_nodes(
        "fail",
        "The node falls silent. Its Node stays, and turns unreachable.",
        &[optional("podsKeepRunning", bool::schema, "Only the kubelet stops. Default: false.")],
    ),
    on_nodes("notReady", "The node's kubelet reports Ready=False.", &[]),
    on_nodes("terminate", "As fail, and the cloud then deletes the Node.", &[]),
    on_nodes(
        "interrupt",
        "A spot notice, and then terminate. Karpenter, a managed group or a handler drains the node meanwhile.",
        &[optional("notice", Span::schema, "How long the machine has. Default: 2m.")],
    ),
    on_nodes(
        "shutdown",
        "The machine powers off in good order. With shutdownGracePeriod its kubelet ends its pods first.",
        &[],
    ),
    on_nodes(
        "reboot",
        "As shutdown, and the machine comes back.",
        &[required("for", Span::schema, "From this step until its kubelet is Ready again, such as 2m.")],
    ),
    on_nodes("recover", "The node's kubelet reports Ready=True again.", &[]),
    on_nodes(
        "condition",
        "Sets a condition of the node, and does nothing else.",
        &[
            required("type", string, "The condition's type, such as MemoryPressure."),
            optional("status", status, "Default: True."),
        ],
    ),
    on_nodes(
        "log",
        "A line appears in the node's log, and the agent's rules are run on it: those built in, or those of --monitor.",
        &[
            required("line", string, "The message, or the whole line as the log holds it. It may be several lines."),
            optional("source", string, "Only the monitors with this source read it. Default: every log monitor."),
        ],
    ),
    on_nodes(
        "taint",
        "Adds or removes a taint.",
        &[required("taint", string, "In kubectl's syntax: key=value:NoExecute adds it, and key- removes it.")],
    ),
    on_nodes(
        "label",
        "Sets or removes a label.",
        &[required("label", string, "In kubectl's syntax: key=value sets it, and key- removes it.")],
    ),
    on_nodes("cordon", "Marks the node unschedulable.", &[]),
    on_nodes("uncordon", "Marks the node schedulable.", &[]),
    on_nodes(
        "drain",
        "As kubectl drain --ignore-daemonsets.",
        &[
            optional("timeout", Span::schema, "When to give up. Default: never."),
            optional("force", bool::schema, "Evict pods that nothing will replace. Default: true."),
            optional("deleteEmptyDirData", bool::schema, "Evict pods with emptyDir volumes. Default: true."),
        ],
    ),
    on_nodes(
        "signal",
        "Pins one of the kubelet's eviction signals.",
        &[
            required("name", signal, "The signal, such as nodefs.available."),
            optional("value", level, "A quantity or a percentage. null unpins it."),
        ],
    ),
    Form {
        name: "roll",
        about: "Replaces every node of a pool, as an upgrade does.",
        one_of: &[],
        fields: &[
            POOL,
            optional("maxSurge", string_or_number, "How many extra nodes, or a percentage. Default: 1."),
            optional("maxUnavailable", string_or_number, "How many nodes may be missing, or a percentage. Default: 0."),
        ],
    },
    Form {
        name: "scale",
        about: "Sets a workload's replicas, or a Job's parallelism.",
        one_of: &[],
        fields: &[required("workload", string, WORKLOAD), required("replicas", u32::schema, "How many pods.")],
    },
    Form {
        name: "apply",
        about: "As kubectl apply -f.",
        one_of: &[],
        fields: &[required("file", string, "A file or a folder, relative to the scenario.")],
    },
    Form {
        name: "delete",
        about: "Deletes Nodes, a pod, a workload or a pool.",
        one_of: &[
            NODE,
            ZONE,
            SELECTOR,
            POD,
            optional("workload", string, WORKLOAD),
            optional("pool", string, "A pool. Its nodes are drained and ended."),
        ],
        fields: &[optional("force", bool::schema, "Remove the pod without waiting for its kubelet. Default: false.")],
    },
    Form {
        name: "usage",
        about: "Sets what a pod uses, or each pod of a workload, or a node beside its pods.",
        one_of: &[POD, optional("workload", string, WORKLOAD), NODE, ZONE, IN_POOL, SELECTOR],
        fields: &[
            optional("memory", string_or_number, "Its working set, such as 3Gi."),
            optional("ephemeralStorage", string_or_number, "What it has written to the node's disk."),
            optional("inodes", string_or_number, "How many files it has there."),
            optional("pids", string_or_number, "How many processes it runs."),
            optional("container", string, "The amounts are those of this container alone."),
            optional("volume", string, "The amounts are those of this emptyDir volume alone."),
            optional("unusedImages", string_or_number, "On a node, the size of the images that no pod uses."),
            optional("deadContainers", string_or_number, "On a node, the size of its dead containers."),
        ],
    },
    Form {
        name: "load",
        about: "Sets what all the serving pods of a workload use together, which its autoscaler acts on.",
        one_of: &[],
        fields: &[
            required("workload", string, WORKLOAD),
            optional("cpu", string_or_number, "Such as 1500m."),
            optional("memory", string_or_number, "Such as 3Gi."),
            optional("container", string, "The amounts are those of this container alone."),
        ],
    },
    Form {
        name: "restartControllers",
        about: "The controller manager restarts, and loses what it held in memory.",
        one_of: &[],
        fields: &[],
    },
    Form {
        name: "stockOut",
        about: "The cloud has no machines for a pool.",
        one_of: &[],
        fields: &[POOL, required("for", Span::schema, "How long that lasts, such as 30m.")],
    },
];

/// The name of each step, as a field of an entry.
const NAMES: [Field; FORMS.len()] = {
    let mut names = [NODE; FORMS.len()];
    let mut index = 0;
    while index < names.len() {
        names[index] = optional(FORMS[index].name, string, FORMS[index].about);
        index += 1;
    }
    names
};

pub(super) const STEPS: Form = Form {
    name: "a step",
    about: "One thing that is done to the cluster.",
    one_of: &NAMES,
    fields: &[optional("at", Span::schema, "When, counted from time 0. Default: 0s.")],
};

pub(super) fn form_of(name: &str) -> Option<Form> {
    FORMS.into_iter().find(|form| form.name == name)
}

pub(super) fn schema() -> Json {
    let mut schema = STEPS.schema();
    FORMS.iter().for_each(|form| schema["properties"][form.name] = form.schema());
    schema
}

fn selector() -> Json {
    json!({"type": ["string", "object"], "additionalProperties": {"type": "string"}})
}

fn status() -> Json {
    json!({"enum": ["True", "False", "Unknown", true, false]})
}

fn signal() -> Json {
    json!({"enum": Signal::ALL.map(Signal::name)})
}

fn level() -> Json {
    json!({"type": ["string", "number", "null"]})
}
