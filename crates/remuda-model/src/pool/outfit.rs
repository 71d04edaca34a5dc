//! Works out a pool's templates, from what it declares or else from its nodes.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use remuda_document::Diagnostic;

use crate::{
    Cluster, InstanceTypes, Node, NodeId, NodeTemplate, Pool, PoolSpec, Rules, Slot, Sym, Taint, Time, is_startup_key,
    is_status_key, names,
};

const USUAL_MAX_PODS: u32 = 110;
/// The EBS driver puts this on every node, and ties its volumes to it.
const EBS_ZONE: &str = "topology.ebs.csi.aws.com/zone";
const TEMPLATE_NAME: &str = "remuda-template";

type Member<'a> = (NodeId, &'a Node);

impl Cluster {
    /// Visits every node. A pool that has no nodes left keeps the zones of its templates.
    pub fn templates_for(&self, pool: &Pool) -> Vec<NodeTemplate> {
        let members: Vec<Member> = self.nodes().filter(|(_, node)| node.pool == Some(pool.name)).collect();
        let Some(spec) = &pool.spec else { return self.copied_templates(&members) };
        let zones = self.zones_of(pool, spec, &members);
        zones.into_iter().filter_map(|zone| self.declared_template(pool.name, spec, zone, &members)).collect()
    }

    /// Refuses an instance type that neither the catalog nor a node of the pool can tell the size of.
    pub fn check_instance_type(&self, pool: &Pool) -> Result<(), Diagnostic> {
        let Some(spec) = pool.spec.as_ref().filter(|_| self.templates_for(pool).is_empty()) else { return Ok(()) };
        let hint = match self.instance_types().nearest(&spec.instance_type) {
            Some(likely) => format!("did you mean {likely:?}? If not, give its size and price with --instance-types"),
            None => "give its size and price with --instance-types".into(),
        };
        let message = format!("pool {:?} has the unknown instance type {:?}", pool.name, spec.instance_type);
        Err(Diagnostic::error(message).at(spec.instance_type_place.clone()).hint(hint))
    }

    /// In dollars an hour. A node without an instance type is taken to be of the one that its pool declares.
    pub fn price_of(&self, node: &Node, types: &InstanceTypes) -> Option<f64> {
        let declared = || Some(self.pool(node.pool?)?.spec.as_ref()?.instance_type);
        types.get(&node.instance_type().or_else(declared)?)?.usd_per_hour
    }

    fn zones_of(&self, pool: &Pool, spec: &PoolSpec, members: &[Member]) -> BTreeSet<Sym> {
        let lettered = |letter: char| Sym::from(format!("{}{letter}", spec.region));
        let template_zones = |pool: &Pool| pool.templates.iter().filter_map(|template| template.node.zone()).collect();
        let spanned = || match self.nodes().filter_map(|(_, node)| node.zone()).collect::<BTreeSet<_>>() {
            zones if zones.is_empty() => ['a', 'b', 'c'].map(lettered).into(),
            zones => zones,
        };
        let of_subnet = || {
            let others = || self.pools().filter(|other| other.name != pool.name && !other.templates.is_empty());
            let subnet = |pool: &Pool| pool.spec.as_ref().and_then(|spec| spec.subnet);
            if let Some(neighbour) = others().find(|other| spec.subnet.is_some() && subnet(other) == spec.subnet) {
                return template_zones(neighbour);
            }
            let taken: BTreeSet<Sym> =
                others().filter(|other| subnet(other).is_some()).flat_map(template_zones).collect();
            [('a'..='z').map(lettered).find(|zone| !taken.contains(zone)).unwrap_or_else(|| lettered('a'))].into()
        };
        let known: [BTreeSet<Sym>; 4] = [
            spec.zones.iter().copied().collect(),
            members.iter().filter_map(|(_, node)| node.zone()).collect(),
            spec.labels.get(names::ZONE).or_else(|| spec.labels.get(names::BETA_ZONE)).into_iter().collect(),
            template_zones(pool),
        ];
        let guessed = || if spec.spans_zones { spanned() } else { of_subnet() };
        known.into_iter().find(|zones| !zones.is_empty()).unwrap_or_else(guessed)
    }

    fn declared_template(&self, pool: Sym, spec: &PoolSpec, zone: Sym, members: &[Member]) -> Option<NodeTemplate> {
        let types = self.instance_types();
        let listed = types.get(&spec.instance_type);
        let like = members.iter().filter(|(_, node)| node.instance_type() == Some(spec.instance_type));
        // A node that is there tells what the kubelet really leaves for pods.
        let sample = like.max_by_key(|(_, node)| typicality(node)).map(|member| self.copied_template(*member));
        let max_pods = spec.max_pods.unwrap_or(USUAL_MAX_PODS);
        let mut node = match listed {
            Some(listed) => listed.node(TEMPLATE_NAME, zone, spec.region, max_pods, Time::default()),
            None => sample.as_ref()?.make(TEMPLATE_NAME.into(), Time::default()),
        };
        if let Some(sample) = &sample {
            (node.capacity, node.allocatable) = (sample.node.capacity.clone(), sample.node.allocatable.clone());
        } else if let Some(gib) = spec.root_volume.size_gib {
            node.capacity.ephemeral_storage = i64::from(gib) << 30;
            node.allocatable.ephemeral_storage = node.capacity.ephemeral_storage / 10 * 9;
        }
        if spec.max_pods.is_some() {
            (node.capacity.pods, node.allocatable.pods) = (max_pods.into(), max_pods.into());
        }
        let own = [(names::POOL, pool), (names::ZONE, zone), (names::BETA_ZONE, zone), (EBS_ZONE, zone)];
        let own = own.map(|(key, value)| (key.into(), value));
        node.labels = node.labels.iter().chain(spec.labels.iter()).chain(own).collect();
        node.taints = spec.taints.iter().map(|taint| (*taint, None)).collect();
        node.pool = Some(pool);
        node.kubelet_minor = spec.version.and_then(|version| version.split('.').nth(1)?.parse().ok());
        let attach_limits = sample.map(|sample| sample.attach_limits).unwrap_or_default();
        Some(NodeTemplate { node, attach_limits, usd_per_hour: listed.and_then(|listed| listed.usd_per_hour) })
    }

    /// One for each slot. A label or taint that some of the pool's nodes lack was put on later, and is left out.
    fn copied_templates(&self, members: &[Member]) -> Vec<NodeTemplate> {
        let mut by_slot: BTreeMap<Slot, Member> = BTreeMap::new();
        for member in members {
            let best = by_slot.entry(member.1.slot()).or_insert(*member);
            *best = std::cmp::max_by_key(*best, *member, |(_, node)| typicality(node));
        }
        let first = members.first().map(|(_, node)| *node);
        let all = |has: &dyn Fn(&Node) -> bool| members.iter().all(|(_, node)| has(node));
        let keys = first.iter().flat_map(|node| node.labels.iter()).map(|(key, _)| key);
        let shared_keys: Vec<Sym> = keys.filter(|key| all(&|node| node.labels.get(*key).is_some())).collect();
        let taints = first.iter().flat_map(|node| node.taints()).copied();
        let shared_taints: Vec<Taint> =
            taints.filter(|taint| all(&|node| node.taints().any(|held| held == taint))).collect();
        let names_slot = |key: Sym| {
            [names::ZONE, names::BETA_ZONE, names::INSTANCE_TYPE, names::BETA_INSTANCE_TYPE].contains(&key.as_str())
        };
        let mut templates: Vec<NodeTemplate> =
            by_slot.into_values().map(|member| self.copied_template(member)).collect();
        for NodeTemplate { node, .. } in &mut templates {
            node.labels = node.labels.iter().filter(|(key, _)| shared_keys.contains(key) || names_slot(*key)).collect();
            node.taints.retain(|(taint, _)| shared_taints.contains(taint));
        }
        templates
    }

    /// A new node is given no static pods, so the room that they take is held back instead.
    fn copied_template(&self, (id, sample): Member) -> NodeTemplate {
        let mut allocatable = sample.allocatable.clone();
        for (_, pod) in self.tenants(id).filter(|(_, pod)| *self.rules_of(pod) == Rules::Static && !pod.is_finished()) {
            allocatable.add(&pod.shape.demand.requests, -1);
        }
        let is_passing = |key: &str| is_startup_key(key) || is_status_key(key) || key.starts_with("remuda.dev/");
        let lasting = sample.taints().filter(|taint| !is_passing(&taint.key));
        let node = Node {
            name: sample.name,
            labels: sample.labels.clone(),
            taints: lasting.map(|taint| (*taint, None)).collect(),
            capacity: sample.capacity.clone(),
            allocatable,
            kubelet_minor: sample.kubelet_minor,
            pool: sample.pool,
            ..Node::default()
        };
        NodeTemplate {
            node,
            attach_limits: self.storage().attach_limits.get(&sample.name).cloned().unwrap_or_default(),
            usd_per_hour: self.price_of(sample, &self.instance_types()),
        }
    }
}

/// The greatest is the best node to copy.
fn typicality(node: &Node) -> (bool, bool, Reverse<Sym>) {
    (node.is_ready(), !node.cordoned, Reverse(node.name))
}
