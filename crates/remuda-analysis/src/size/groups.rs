//! Sorts today's nodes into the groups that can be resized, and those that must stay as they are.

use std::collections::{BTreeMap, BTreeSet};

use remuda_document::Diagnostic;
use remuda_load::{Loaded, MADE_NODES};
use remuda_model::{
    Cluster, Labels, Node, NodeSelector, NodeTemplate, Operator, PodSpec, Rules, Sym, Taint, is_agent_key,
    is_startup_key, is_status_key, names,
};

use super::{Kept, KeptFor, Options, Survive};

/// Stands for a node's own name in the labels of a template.
pub(super) const ANY_NAME: &str = "remuda-template";
const MOST_ZONES: u32 = 26;
/// A label that no pod reads, and that has more values than this, tells single nodes apart and not kinds of them.
const MOST_VALUES_OF_A_KIND: usize = 8;
const CONTROL_PLANE_ROLES: [&str; 3] =
    ["node-role.kubernetes.io/control-plane", "node-role.kubernetes.io/master", "node-role.kubernetes.io/etcd"];

pub(super) struct Survey {
    pub groups: Vec<Group>,
    pub kept: Vec<Kept>,
    pub wishes: Wishes,
    /// The labels that place a node in each zone.
    pub zones: BTreeMap<Option<Sym>, Labels>,
    /// The input has no nodes, and those of the cluster only show which labels the pods ask for.
    pub is_made: bool,
}

/// A pool, or the part of one that pods can tell from the rest, or like nodes that are in no pool.
pub(super) struct Group {
    pub name: Sym,
    pub members: Vec<Member>,
    pub zones: BTreeSet<Option<Sym>>,
}

pub(super) struct Member {
    /// `None` for what a pool without nodes would make.
    pub name: Option<Sym>,
    pub template: NodeTemplate,
}

/// What pods and volumes ask of a node's labels.
#[derive(Default)]
pub(super) struct Wishes {
    pub keys: BTreeSet<Sym>,
    /// The values and node names that some pod which could move insists on.
    pub values: BTreeSet<Sym>,
    pub wants_gpus: bool,
}

impl Wishes {
    fn of(cluster: &Cluster) -> Wishes {
        let mut wishes = Wishes::default();
        for (id, workload) in cluster.workloads() {
            let moves = !workload.rules.belongs_to_node();
            if workload.wanted_pods(1) > 0 {
                wishes.read(&workload.template.spec, moves);
                let is_written = moves && !workload.implied && !workload.key.is_lone_pod();
                wishes.values.extend(workload.template.node_name.filter(|_| is_written));
            }
            cluster.cohorts_of(id).filter(|it| it.tally.active > 0).for_each(|it| wishes.read(&it.shape.spec, moves));
        }
        let movers =
            cluster.pods().filter(|(_, pod)| pod.pinned_to.is_some() && !cluster.rules_of(pod).belongs_to_node());
        wishes.values.extend(movers.filter(|(_, pod)| pod.is_active()).filter_map(|(_, pod)| pod.pinned_to));
        for volume in cluster.storage().volumes().filter(|volume| !volume.is_on_one_node()) {
            wishes.read_terms(volume.affinity.as_ref(), volume.claim.is_some());
        }
        wishes
    }

    fn read(&mut self, spec: &PodSpec, moves: bool) {
        self.keys.extend(spec.node_selector.iter().map(|(key, _)| key));
        self.values.extend(spec.node_selector.iter().filter(|_| moves).map(|(_, value)| value));
        self.keys.extend(spec.spread.iter().filter(|it| it.hard).map(|it| it.topology_key));
        self.keys.extend(spec.affinity.required.iter().chain(&spec.anti_affinity.required).map(|it| it.topology_key));
        self.read_terms(spec.required_nodes.as_ref(), moves);
        self.wants_gpus |= spec.containers.iter().any(|it| it.requests.get(names::GPU).is_some());
    }

    fn read_terms(&mut self, selector: Option<&NodeSelector>, moves: bool) {
        for wanted in selector.iter().flat_map(|it| &it.0).flat_map(|term| term.labels.0.iter().chain(&term.names)) {
            self.keys.insert(wanted.key);
            self.values.extend(wanted.values.iter().filter(|_| moves && wanted.operator == Operator::In));
        }
    }
}

impl Survey {
    pub(super) fn of(loaded: &Loaded, options: &Options) -> Result<Survey, Diagnostic> {
        let cluster = &loaded.cluster;
        let are_stand_ins = !loaded.has_real_nodes && cluster.nodes().any(|(_, node)| node.instance_type().is_none());
        let is_made = are_stand_ins || loaded.doubts.iter().any(|doubt| doubt.topic == MADE_NODES);
        if is_made && options.remove.is_some() {
            let hint = "give an export with -f or read the cluster with --live, or leave out --remove";
            return Err(Diagnostic::error("--remove picks from a cluster's nodes, and the input has none").hint(hint));
        }
        let (wishes, mut kept, mut members) = (Wishes::of(cluster), Vec::new(), Vec::new());
        for (id, node) in cluster.nodes() {
            if let Some(reason) = reason_to_keep(cluster, node, &wishes) {
                kept.push(Kept { node: node.name, reason });
                continue;
            }
            let template = NodeTemplate {
                node: Node { allocatable: cluster.room_for_pods((id, node)), ..anonymous(node) },
                attach_limits: cluster.storage().attach_limits.get(&node.name).cloned().unwrap_or_default(),
                usd_per_hour: None,
            };
            members.push(Member { name: Some(node.name), template });
        }
        let peopled: BTreeSet<Sym> = cluster.nodes().filter_map(|(_, node)| node.pool).collect();
        let empty = cluster.pools().filter(|pool| pool.max > 0 && !pool.deleting && !peopled.contains(&pool.name));
        members.extend(empty.flat_map(|pool| pool.templates.iter()).map(|template| Member {
            name: None,
            template: NodeTemplate { node: anonymous(&template.node), ..template.clone() },
        }));
        if members.is_empty() && kept.is_empty() {
            let fault = Diagnostic::error("the input's pools have no nodes to show what they would make");
            return Err(fault.hint("give their nodes too, or leave the pools out and choose types with --types"));
        }
        let nodes = members.iter().map(|member| &member.template.node);
        let zones = nodes.map(|node| (node.zone(), node.labels.iter().filter(|it| is_zonal(node, *it)).collect()));
        let zones = zones.collect();
        let mut survey = Survey { groups: group(members, &wishes, is_made), kept, wishes, zones, is_made };
        if let Some(count) = options.zones {
            survey.spread_over(count)?;
        }
        let of_kept = survey.kept.iter().filter_map(|kept| cluster.node_named(kept.node)?.zone());
        let zones = survey.groups.iter().flat_map(|group| group.zones.iter().flatten().copied()).chain(of_kept);
        if options.survive == Survive::Zone && zones.collect::<BTreeSet<_>>().len() < 2 {
            let hint = if options.remove.is_some() { "try --survive node" } else { "give --zones 2 or more" };
            return Err(Diagnostic::error("nodes in fewer than two zones cannot survive the loss of one").hint(hint));
        }
        Ok(survey)
    }

    /// Every group gets the same zones: first those that pods or volumes name, then others of today's, then new ones.
    fn spread_over(&mut self, count: u32) -> Result<(), Diagnostic> {
        if !(1..=MOST_ZONES).contains(&count) {
            return Err(Diagnostic::error(format!("--zones must be from 1 to {MOST_ZONES}, not {count}")));
        }
        let mut zones: Vec<Sym> = self.zones.keys().flatten().copied().collect();
        zones.sort_by_key(|zone| !self.wishes.values.contains(zone));
        let model = zones.first().copied();
        let stem = model.map_or("zone-", |zone| zone.as_str().strip_suffix(|_| true).unwrap_or_default());
        let endings =
            if model.is_some_and(|zone| zone.ends_with(|end: char| end.is_ascii_digit())) { '1' } else { 'a' };
        let new = (endings..='z').filter(char::is_ascii_alphanumeric).filter(|end| !end.is_ascii_uppercase());
        let new: Vec<Sym> = new.map(|end| format!("{stem}{end}").into()).filter(|it| !zones.contains(it)).collect();
        let zones: BTreeSet<Option<Sym>> = zones.into_iter().chain(new).take(count as usize).map(Some).collect();
        let like = self.zones.get(&model).cloned().unwrap_or_default();
        for zone in zones.iter().flatten() {
            let keys = like.iter().filter(|(_, value)| Some(*value) == model).map(|(key, _)| key);
            let labels = keys.chain([names::ZONE.into()]).map(|key| (key, *zone)).collect();
            self.zones.entry(Some(*zone)).or_insert(labels);
        }
        self.groups.iter_mut().for_each(|group| group.zones = zones.clone());
        Ok(())
    }
}

fn reason_to_keep(cluster: &Cluster, node: &Node, wishes: &Wishes) -> Option<KeptFor> {
    let label = |key: &str| node.labels.get(key).map(|value| value.as_str());
    let runs_control_plane = || {
        let statics =
            cluster.tenants(cluster.node_id(node.name)?).filter(|(_, it)| *cluster.rules_of(it) == Rules::Static);
        statics.map(|(_, pod)| &pod.name).find(|name| name.starts_with("kube-apiserver") || name.starts_with("etcd"))
    };
    if CONTROL_PLANE_ROLES.iter().any(|role| label(role).is_some()) || runs_control_plane().is_some() {
        Some(KeptFor::ControlPlane)
    } else if label("eks.amazonaws.com/compute-type") == Some("fargate") || label("type") == Some("virtual-kubelet") {
        Some(KeptFor::Virtual)
    } else if !cluster.storage().local_volumes(node).is_empty() {
        Some(KeptFor::LocalVolume)
    } else {
        let mut own_names = node.labels.get(names::HOSTNAME).into_iter().chain([node.name]);
        own_names.any(|name| wishes.values.contains(&name)).then_some(KeptFor::NamedByPod)
    }
}

/// What another node like it would have.
fn anonymous(node: &Node) -> Node {
    let (name, hostname) = (Sym::from(ANY_NAME), node.labels.get(names::HOSTNAME));
    let is_own_name = |key: Sym, value: Sym| {
        (value == node.name || Some(value) == hostname) && !remuda_model::POOL_LABELS.contains(&key.as_str())
    };
    let is_passing =
        |key: &str| is_startup_key(key) || is_agent_key(key) || is_status_key(key) || key.starts_with("remuda.dev/");
    let taints: BTreeSet<Taint> = node.taints().filter(|taint| !is_passing(&taint.key)).copied().collect();
    Node {
        name,
        labels: node
            .labels
            .iter()
            .map(|(key, value)| (key, if is_own_name(key, value) { name } else { value }))
            .collect(),
        taints: taints.into_iter().map(|taint| (taint, None)).collect(),
        capacity: node.capacity.clone(),
        allocatable: node.allocatable.clone(),
        kubelet_minor: node.kubelet_minor,
        pool: node.pool,
        ..Node::default()
    }
}

pub(super) fn is_zonal(node: &Node, (key, value): (Sym, Sym)) -> bool {
    key.ends_with("/zone")
        || key.ends_with("/zone-id")
        || key.starts_with("topology.") && key.ends_with("zone")
        || Some(value) == node.zone() && key != names::REGION && key != names::BETA_REGION
}

/// Whether a label follows from the instance type.
pub(super) fn describes_type(key: Sym) -> bool {
    let prefixes = ["karpenter.k8s.aws/instance-", "eks.amazonaws.com/instance-", "karpenter.azure.com/sku-"];
    [names::ARCH, names::BETA_ARCH, names::INSTANCE_TYPE, names::BETA_INSTANCE_TYPE].contains(&key.as_str())
        || key == "cloud.google.com/machine-family"
        || prefixes.iter().any(|prefix| key.starts_with(prefix))
}

fn group(members: Vec<Member>, wishes: &Wishes, is_made: bool) -> Vec<Group> {
    let mut values: BTreeMap<Sym, BTreeSet<Sym>> = BTreeMap::new();
    for (key, value) in members.iter().flat_map(|member| member.template.node.labels.iter()) {
        values.entry(key).or_default().insert(value);
    }
    let mut alike: BTreeMap<_, Vec<Member>> = BTreeMap::new();
    for member in members {
        let node = &member.template.node;
        let tells_apart = |key: Sym| {
            let is_of_kind = node.pool.is_none() && values[&key].len() <= MOST_VALUES_OF_A_KIND;
            !describes_type(key) && (key == names::OS || wishes.keys.contains(&key) || is_of_kind)
        };
        let labels: Vec<_> = node.labels.iter().filter(|it| !is_zonal(node, *it) && tells_apart(it.0)).collect();
        let name = match node.pool {
            Some(pool) => pool,
            None => node.instance_type().filter(|_| !is_made).unwrap_or("worker".into()),
        };
        alike.entry((name, node.capacity_type().name(), node.taints.clone(), labels)).or_default().push(member);
    }
    let mut seen: BTreeMap<Sym, usize> = BTreeMap::new();
    let groups = alike.into_iter().map(|((name, ..), members)| {
        let nth = seen.entry(name).and_modify(|count| *count += 1).or_insert(1);
        let is_own_name = *nth == 1 || members[0].template.node.pool.is_some();
        let name = if is_own_name { name } else { format!("{name}-{nth}").into() };
        Group { name, zones: members.iter().map(|member| member.template.node.zone()).collect(), members }
    });
    groups.collect()
}
