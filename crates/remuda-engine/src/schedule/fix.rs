//! One small change that takes away one reason for a pod not to fit.

use std::fmt;

use remuda_model::{
    Cluster, CommandLine, Node, PodId, PodKey, PodSpec, Quantity, ResourceList, Sym, Taint, Toleration, Weighted,
    format_amount, names,
};

#[derive(Clone, Debug, PartialEq)]
pub enum Fix {
    Tolerate(Taint),
    Untaint {
        node: Sym,
        taint: Taint,
    },
    Uncordon {
        node: Sym,
    },
    Label {
        node: Sym,
        key: Sym,
        value: Sym,
    },
    DropSelector {
        key: Sym,
    },
    DropNodeAffinity,
    DropHostPort {
        port: u16,
    },
    /// For the pod as a whole, overhead included.
    LowerRequest {
        resource: &'static str,
        from: i64,
        to: i64,
    },
    /// `whenUnsatisfiable: ScheduleAnyway`.
    SoftenSpread {
        key: Sym,
    },
    RaiseMaxSkew {
        key: Sym,
        to: i32,
    },
    /// From required to preferred.
    SoftenAffinity,
    SoftenAntiAffinity {
        key: Sym,
    },
    RemoveGates,
    /// The pod that holds its claim, or whose anti-affinity keeps it away.
    DeletePod(PodKey),
    /// An empty, healthy one.
    AddNode {
        like: Sym,
    },
}

impl Fix {
    /// The kubectl command, for a fix that is not an edit of the pod. It is a list of words, for no shell to read.
    pub fn command(&self) -> Option<Vec<String>> {
        let on_node = |verb, node: &Sym| CommandLine::kubectl(verb).operand("node").operand(node);
        let command = match self {
            Fix::Untaint { node, taint } => {
                on_node("taint", node).operand(&format!("{}:{}-", taint.key, taint.effect.name()))
            }
            Fix::Uncordon { node } => CommandLine::kubectl("uncordon").operand(node),
            Fix::Label { node, key, value } => {
                on_node("label", node).operand(&format!("{key}={value}")).flag("--overwrite")
            }
            Fix::DeletePod(pod) => {
                CommandLine::kubectl("delete").operand("pod").operand(&pod.name).option("-n", &pod.namespace)
            }
            _ => return None,
        };
        Some(command.words())
    }

    /// Makes the change in a trial cluster.
    pub fn apply(&self, cluster: &mut Cluster, pod: PodId) {
        let mut edit_node = |name: Sym, edit: &dyn Fn(&mut Node)| {
            cluster.node_id(name).into_iter().for_each(|id| cluster.update_node(id, edit));
        };
        match self {
            Fix::Untaint { node, taint } => edit_node(*node, &|node| node.remove_taint(&taint.key, Some(taint.effect))),
            Fix::Uncordon { node } => edit_node(*node, &uncordon),
            Fix::Label { node, key, value } => edit_node(*node, &|node| node.labels = node.labels.with(*key, *value)),
            Fix::DeletePod(other) => cluster.pod_id(other).into_iter().for_each(|other| cluster.remove_pod(other)),
            Fix::AddNode { like } => {
                let twin = cluster.node_named(*like).map(|node| node.healthy_twin(twin_name(*like)));
                twin.into_iter().for_each(|twin| _ = cluster.set_node(twin));
            }
            Fix::RemoveGates => cluster.update_pod(pod, |pod| pod.gated = false),
            _ => cluster.update_pod(pod, |pod| {
                let mut spec = PodSpec::clone(&pod.shape.spec);
                self.edit_spec(&mut spec);
                pod.shape = pod.shape.with_spec(spec);
            }),
        }
    }

    fn edit_spec(&self, spec: &mut PodSpec) {
        let preferred = |term| Weighted { weight: 100, term };
        match *self {
            Fix::Tolerate(taint) => spec.tolerations.push(Toleration {
                key: Some(taint.key),
                value: Some(taint.value),
                effect: Some(taint.effect),
                seconds: None,
            }),
            Fix::DropSelector { key } => spec.node_selector = spec.node_selector.without(&key),
            Fix::DropNodeAffinity => spec.required_nodes = None,
            Fix::DropHostPort { port } => {
                spec.containers.iter_mut().for_each(|container| container.host_ports.retain(|held| held.port != port));
            }
            Fix::LowerRequest { resource, to, .. } => {
                let total = if resource == names::CPU { Quantity(to.into()) } else { Quantity::of_units(to) };
                spec.requests.set(resource.into(), total);
                spec.overhead = spec.overhead.iter().filter(|(name, _)| *name != resource).collect::<ResourceList>();
            }
            Fix::SoftenSpread { key } => spec.spread.iter_mut().for_each(|rule| rule.hard &= rule.topology_key != key),
            Fix::RaiseMaxSkew { key, to } => {
                let rules = spec.spread.iter_mut().filter(|rule| rule.hard && rule.topology_key == key);
                rules.for_each(|rule| rule.max_skew = to);
            }
            Fix::SoftenAffinity => spec.affinity.preferred.extend(spec.affinity.required.drain(..).map(preferred)),
            Fix::SoftenAntiAffinity { key } => {
                let rules = &mut spec.anti_affinity;
                rules.preferred.extend(rules.required.extract_if(.., |term| term.topology_key == key).map(preferred));
            }
            _ => {}
        }
    }
}

fn uncordon(node: &mut Node) {
    node.cordoned = false;
    node.remove_taint(names::UNSCHEDULABLE, None);
}

pub(super) fn twin_name(node: Sym) -> Sym {
    format!("{node}-twin").into()
}

impl fmt::Display for Fix {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Fix::Tolerate(Taint { key, value, effect }) => {
                let test = if value.is_empty() { "operator: Exists".into() } else { format!("value: {value:?}") };
                write!(f, "give the pod the toleration {{key: {key}, {test}, effect: {}}}", effect.name())
            }
            Fix::Untaint { node, taint } => write!(f, "take the taint {taint} off {node}"),
            Fix::Uncordon { node } => write!(f, "uncordon {node}"),
            Fix::Label { node, key, value } => write!(f, "label {node} {key}={value}"),
            Fix::DropSelector { key } => write!(f, "take {key} out of the pod's nodeSelector"),
            Fix::DropNodeAffinity => write!(f, "drop the pod's required node affinity"),
            Fix::DropHostPort { port } => write!(f, "give up host port {port}"),
            Fix::LowerRequest { resource, from, to } => {
                let [from, to] = [from, to].map(|amount| format_amount(resource, *amount));
                write!(f, "lower the pod's {resource} request from {from} to {to}")
            }
            Fix::SoftenSpread { key } => write!(f, "set whenUnsatisfiable: ScheduleAnyway on the spread over {key}"),
            Fix::RaiseMaxSkew { key, to } => write!(f, "raise maxSkew to {to} on the spread over {key}"),
            Fix::SoftenAffinity => write!(f, "make the pod's required pod affinity preferred"),
            Fix::SoftenAntiAffinity { key } => write!(f, "make the pod's required anti-affinity over {key} preferred"),
            Fix::RemoveGates => write!(f, "remove the pod's schedulingGates"),
            Fix::DeletePod(pod) => write!(f, "delete pod {pod}"),
            Fix::AddNode { like } => write!(f, "add a healthy node like {like}"),
        }
    }
}
