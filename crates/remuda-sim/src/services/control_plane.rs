//! A control plane that runs on the cluster's own nodes.

use std::collections::BTreeSet;

use remuda_model::{Cluster, Node, Rules, Sym, WorkloadKey};

const ROLES: [&str; 2] = ["node-role.kubernetes.io/control-plane", "node-role.kubernetes.io/master"];
const ETCD_ROLE: &str = "node-role.kubernetes.io/etcd";
const ETCD: &str = "etcd";
const MANAGER: &str = "kube-controller-manager";
const COMPONENTS: [&str; 4] = ["kube-apiserver", ETCD, MANAGER, "kube-scheduler"];

#[derive(Clone, Debug, Default)]
pub(super) struct ControlPlane(Vec<Component>);

#[derive(Clone, Debug)]
struct Component {
    name: &'static str,
    /// By name, since a machine runs its static pods whatever becomes of its Node.
    members: BTreeSet<Sym>,
    needed: usize,
}

impl ControlPlane {
    /// By its static pods, or else by the roles of the nodes, if `trusts_roles`. A managed one shows neither.
    pub(super) fn of(cluster: &Cluster, trusts_roles: bool) -> ControlPlane {
        let statics = cluster.workloads().filter(|(_, workload)| workload.rules == Rules::Static);
        let statics: Vec<_> = statics.filter_map(|(_, it)| Some((it.key.name, it.template.node_name?))).collect();
        let hosts_of =
            |name: &str| statics.iter().filter(|(pod, _)| pod.starts_with(name)).map(|(_, node)| *node).collect();
        let nodes_that = |test: &dyn Fn(&Node) -> bool| {
            cluster.nodes().filter(|(_, node)| trusts_roles && test(node)).map(|(_, node)| node.name).collect()
        };
        let shows_pods = COMPONENTS.iter().any(|name| statics.iter().any(|(pod, _)| pod.starts_with(name)));
        let has_etcd_role = |node: &Node| node.labels.get(ETCD_ROLE).is_some();
        let component = |name: &'static str| {
            let mut members: BTreeSet<Sym> = hosts_of(name);
            if members.is_empty() {
                members = if name == ETCD { nodes_that(&has_etcd_role) } else { nodes_that(&has_role) };
            }
            // Where its other pods show and etcd's do not, etcd is outside the cluster. k3s gives its members the role.
            if members.is_empty() && !shows_pods {
                members = nodes_that(&|node| has_role(node) && node.instance_type().is_none_or(|kind| kind != "k3s"));
            }
            let needed = if name == ETCD { members.len() / 2 + 1 } else { 1 };
            (!members.is_empty()).then_some(Component { name, members, needed })
        };
        ControlPlane(COMPONENTS.into_iter().filter_map(component).collect())
    }

    pub(super) fn is_absent(&self) -> bool {
        self.0.is_empty()
    }

    /// A new node with the role joins every component, in the place of one that goes.
    pub(super) fn welcome(&mut self, node: &Node) {
        self.0.iter_mut().filter(|_| has_role(node)).for_each(|component| _ = component.members.insert(node.name));
    }

    /// The first component that is down, named as a workload.
    pub(super) fn failure(&self, runs: impl Fn(Sym) -> bool) -> Option<WorkloadKey> {
        let down = self.0.iter().find(|component| component.running(&runs) < component.needed)?;
        Some(WorkloadKey::new("kube-system", "ControlPlane", down.name))
    }

    pub(super) fn managers_running(&self, runs: impl Fn(Sym) -> bool) -> usize {
        self.0.iter().find(|component| component.name == MANAGER).map_or(0, |manager| manager.running(&runs))
    }
}

impl Component {
    fn running(&self, runs: &impl Fn(Sym) -> bool) -> usize {
        self.members.iter().filter(|name| runs(**name)).count()
    }
}

fn has_role(node: &Node) -> bool {
    ROLES.iter().any(|role| node.labels.get(*role).is_some())
}
