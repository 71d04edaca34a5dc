//! A copy of the cluster into which pending pods are packed, first fit decreasing, under the scheduler's filters.

use std::sync::Arc;

use remuda_model::{Cluster, Node, NodeId, NodeTemplate, PodId, Resources, Shape, Sym, Taint, names};

use super::daemons::Daemons;
use crate::Action;
use crate::capacity::AutoscalerSettings;
use crate::capacity::removal::blockers::Judge;
use crate::schedule::{Fit, Placer};

/// Pending pods that are alike. The next to be placed is the last.
#[derive(Clone, Debug)]
pub(crate) struct Run {
    pub(crate) shape: Arc<Shape>,
    pub(crate) pods: Vec<PodId>,
}

impl Run {
    /// Whether placing one pod can make a node acceptable that was not.
    pub(crate) fn minds_others(&self) -> bool {
        let spec = &self.shape.spec;
        spec.spread.iter().any(|constraint| constraint.hard) || !spec.affinity.required.is_empty()
    }
}

/// Those of the runs at `order` that have pods, largest pods first by their shares of a node's CPU and memory.
pub(crate) fn by_size(runs: &[Run], mut order: Vec<usize>, node: &Resources) -> Vec<usize> {
    let size = |index: &usize| {
        let requests = &runs[*index].shape.demand.requests;
        requests.cpu as f64 / node.cpu.max(1) as f64 + requests.memory as f64 / node.memory.max(1) as f64
    };
    order.retain(|index| !runs[*index].pods.is_empty());
    order.sort_by(|one, other| size(other).total_cmp(&size(one)));
    order
}

#[derive(Clone)]
pub(crate) struct Trial<'a> {
    pub(crate) cluster: Cluster,
    /// Of the cluster as it really is.
    pub(crate) judge: Judge<'a>,
    pub(crate) daemons: Daemons,
    nodes_made: usize,
}

impl<'a> Trial<'a> {
    pub(crate) fn new(cluster: Cluster, judge: Judge<'a>) -> Trial<'a> {
        Trial { daemons: Daemons::of(&cluster), cluster, judge, nodes_made: 0 }
    }

    /// A started node, with its DaemonSet pods. Its name is one that no real node can have.
    pub(crate) fn add_node(&mut self, template: &NodeTemplate) -> NodeId {
        self.nodes_made += 1;
        let node = template.make(Sym::from(format!("new node {}", self.nodes_made)), self.judge.now);
        let id = self.cluster.add_made_node(template, node);
        self.start(id);
        self.drop_uncopied_daemons(id, template);
        id
    }

    /// Without `forceDs`, Cluster Autoscaler counts only the DaemonSet pods of the node that it copied.
    fn drop_uncopied_daemons(&mut self, id: NodeId, template: &NodeTemplate) {
        let Judge { cluster, settings, .. } = self.judge;
        if settings.is_upstream()
            && !settings.force_daemons
            && let Some(sample) = cluster.node_id(template.node.name)
        {
            let is_copied = |owner| cluster.tenants(sample).any(|(_, pod)| pod.owner == owner);
            let uncopied = self.cluster.tenants(id).filter(|(_, pod)| !is_copied(pod.owner)).map(|(pod, _)| pod);
            Vec::from_iter(uncopied).into_iter().for_each(|pod| self.cluster.remove_pod(pod));
        }
    }

    fn discard_node(&mut self, node: NodeId) {
        self.cluster.pods_on(node).to_vec().into_iter().for_each(|pod| self.cluster.remove_pod(pod));
        self.cluster.remove_node(node);
    }

    /// Shows a node that is still starting as its pool predicts it, since it is too early to believe otherwise.
    pub(crate) fn start_as(&mut self, id: NodeId, NodeTemplate { node: predicted, .. }: &NodeTemplate) {
        self.cluster.update_node(id, |node| {
            let labels = predicted.labels.iter().filter(|(_, value)| *value != predicted.name);
            node.labels = node.labels.iter().chain(labels).collect();
            node.taints = predicted.taints.clone();
            let shown = std::mem::replace(&mut node.allocatable, predicted.allocatable.clone());
            node.allocatable.fill_in(&shown);
        });
        self.start(id);
    }

    /// Shows a node with the extended resources that it has yet to show.
    pub(crate) fn equip(&mut self, id: NodeId, template: &NodeTemplate) {
        self.cluster.update_node(id, |node| node.allocatable.fill_in(&template.node.allocatable));
    }

    /// Shows a node that has joined as it will be once it has started.
    pub(crate) fn start(&mut self, id: NodeId) {
        let settings = self.judge.settings;
        self.cluster.update_node(id, |node| node.taints.retain(|(taint, _)| !settings.is_passing_taint(taint.key)));
        self.daemons.start_on(&mut self.cluster, id, self.judge.now);
    }

    /// Places what the scheduler could on the nodes that are there. Returns whether it placed any.
    pub(crate) fn schedule(&mut self, run: &mut Run) -> bool {
        let is_on_a_node = |(key, value)| self.cluster.label_column(key).is_some_and(|column| column.has(&value));
        if !run.shape.spec.node_selector.iter().all(is_on_a_node) {
            return false;
        }
        let (before, mut placer) = (run.pods.len(), Placer::new(0));
        while run.pods.pop_if(|pod| placer.place(&mut self.cluster, *pod, self.judge.now).is_some()).is_some() {}
        self.cluster.take_changes();
        run.pods.len() < before
    }

    /// Puts each pod on the first of `nodes` that takes it. Returns whether it placed any.
    pub(crate) fn fill(&mut self, run: &mut Run, nodes: &[NodeId]) -> bool {
        let (before, mut fit, mut first) = (run.pods.len(), None, 0);
        while let Some(&pod) = run.pods.last() {
            let Some(found) = nodes[first..].iter().position(|node| self.takes(*node, pod, &run.shape, &mut fit))
            else {
                break;
            };
            Action::Bind { pod, node: nodes[first + found] }.apply(&mut self.cluster, self.judge.now);
            if let Some(fit) = &mut fit {
                fit.count_bound(&self.cluster, pod);
            }
            first = if run.minds_others() { 0 } else { first + found };
            run.pods.pop();
        }
        self.cluster.take_changes();
        run.pods.len() < before
    }

    fn takes(&self, node: NodeId, pod: PodId, shape: &Shape, fit: &mut Option<Fit>) -> bool {
        let (room, requests) = (&self.cluster.rooms()[node.index()], &shape.demand.requests);
        let is_short = |wanted: i64, free: i64| wanted > 0 && wanted > free;
        if is_short(requests.cpu, room.cpu - room.requested_cpu)
            || is_short(requests.memory, room.memory - room.requested_memory)
        {
            return false;
        }
        let Some(pod) = self.cluster.pod(pod) else { return false };
        fit.get_or_insert_with(|| Fit::new(&self.cluster, pod)).check(&self.cluster, node).is_ok()
    }

    /// Adds a node and fills it from the run, unless it would take none of it.
    pub(crate) fn open(&mut self, run: &mut Run, template: &NodeTemplate, opened: &mut Vec<NodeId>) -> bool {
        if !might_suit(&run.shape, &template.node, self.judge.settings) {
            return false;
        }
        let node = self.add_node(template);
        if !self.fill(run, &[node]) {
            self.discard_node(node);
            return false;
        }
        opened.push(node);
        // A pod in a new domain may let its like into the old ones, where there is room that is already paid for.
        while run.minds_others() && (self.fill(run, opened) | self.schedule(run)) {}
        true
    }
}

/// What can be told from a template alone, without adding a node.
pub(crate) fn might_suit(shape: &Shape, node: &Node, settings: &AutoscalerSettings) -> bool {
    let (requests, offered) = (&shape.demand.requests, &node.allocatable);
    let is_barrier = |taint: &&Taint| taint.is_hard() && !settings.is_passing_taint(taint.key);
    let mut selector = shape.spec.node_selector.iter().filter(|(key, _)| *key != names::HOSTNAME);
    requests.cpu <= offered.cpu
        && requests.memory <= offered.memory
        && requests.other.iter().all(|(resource, amount)| *amount <= offered.get(resource))
        && node.taints().filter(is_barrier).all(|taint| shape.spec.tolerates(taint))
        && selector.all(|(key, value)| node.labels.get(key) == Some(value))
}
