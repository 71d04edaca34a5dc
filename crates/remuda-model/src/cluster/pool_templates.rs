//! Works out a pool's templates, from what it declares and has learned, or else from its nodes.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use remuda_document::Diagnostic;

use crate::read::DEFAULT_MAX_PODS;
use crate::{
    Cluster, InstanceTypes, Node, NodeId, NodeSize, NodeTemplate, Pool, PoolSpec, Registration, Resources, Rules, Slot,
    Span, Sym, Taint, Time, is_agent_key, is_startup_key, is_status_key, names,
};

/// The EBS driver puts this on every node, and ties its volumes to it.
const EBS_ZONE: &str = "topology.ebs.csi.aws.com/zone";
const TEMPLATE_NAME: &str = "remuda-template";
/// A taint that is dated later than this after its node's creation did not come with the node.
const REGISTERING: Span = Span::minutes(1);

type Member<'a> = (NodeId, &'a Node);

impl Cluster {
    /// Visits every node. A pool that has no nodes left keeps the zones of its templates.
    pub fn templates_for(&self, pool: &Pool) -> Vec<NodeTemplate> {
        let members = self.members_of(pool);
        let Some(spec) = &pool.spec else { return self.copied_templates(&members) };
        let zones = self.zones_of(pool, spec, &members);
        let presumed = pool.status.learned.is_none().then(|| self.presumed_registration(pool)).flatten();
        let known = pool.registration().map(|held| &**held).or(presumed.as_ref().map(|(_, presumed)| presumed));
        zones.into_iter().filter_map(|zone| self.declared_template(pool.name, spec, zone, &members, known)).collect()
    }

    /// For a pool that has seen no node register: what its present nodes suggest, and the name of one of them. A taint
    /// that all of them have is taken to have come with them. No label is, since labels are so often put on later.
    pub fn presumed_registration(&self, pool: &Pool) -> Option<(Sym, Registration)> {
        let (spec, members) = (pool.learning_spec()?, self.members_of(pool));
        let is_ordered = |node: &Node| {
            let token = self.instance(node.machine()).and_then(|instance| instance.token);
            token.is_some_and(|token| pool.status.orders.contains_key(&token))
        };
        let is_like = |node: &&Node| node.instance_type().is_none_or(|kind| kind == spec.instance_type);
        let nodes = || members.iter().map(|(_, node)| *node).filter(is_like).filter(|node| !is_ordered(node));
        let sample = nodes().filter(|node| node.is_schedulable()).max_by_key(|node| typicality(node))?;
        let zone = self.zones_of(pool, spec, &members).pop_first()?;
        let predicted = self.declared_template(pool.name, spec, sample.zone().unwrap_or(zone), &members, None)?.node;
        let came_with = |node: &Node, taint: &Taint| {
            let is_early = |added: Time| added <= node.created + REGISTERING;
            node.taints.iter().any(|(held, added)| held == taint && added.is_none_or(is_early))
        };
        let is_shared = |taint: &&Taint| !is_passing(&taint.key) && nodes().all(|node| came_with(node, taint));
        let shared: Vec<Taint> = sample.taints().filter(is_shared).copied().collect();
        let is_replaced = |own: &Taint| shared.iter().any(|taint| (taint.key, taint.effect) == (own.key, own.effect));
        let registration = Registration {
            labels: predicted.labels.iter().filter(|(_, value)| *value != predicted.name).collect(),
            taints: spec.taints.iter().filter(|own| !is_replaced(own)).chain(&shared).copied().collect(),
            startup_taints: Vec::new(),
            capacity: predicted.capacity,
            allocatable: predicted.allocatable,
        };
        Some((sample.name, registration))
    }

    /// A new node is given no static pods, so the room that they take is held back from its allocatable resources.
    pub fn room_for_pods(&self, (id, node): Member) -> Resources {
        let mut room = node.allocatable.clone();
        for (_, pod) in self.tenants(id).filter(|(_, pod)| *self.rules_of(pod) == Rules::Static && !pod.is_finished()) {
            room.add(&pod.shape.demand.requests, -1);
        }
        room
    }

    fn members_of(&self, pool: &Pool) -> Vec<Member<'_>> {
        self.nodes().filter(|(_, node)| node.pool == Some(pool.name)).collect()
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
        types.get(&node.instance_type().or_else(declared)?)?.price(node.capacity_type())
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
        let known: [BTreeSet<Sym>; 5] = [
            spec.zones.iter().copied().collect(),
            members.iter().filter_map(|(_, node)| node.zone()).collect(),
            pool.registration().and_then(|known| known.labels.get(names::ZONE)).into_iter().collect(),
            spec.labels.get(names::ZONE).or_else(|| spec.labels.get(names::BETA_ZONE)).into_iter().collect(),
            template_zones(pool),
        ];
        let guessed = || if spec.spans_zones { spanned() } else { of_subnet() };
        known.into_iter().find(|zones| !zones.is_empty()).unwrap_or_else(guessed)
    }

    fn declared_template(
        &self,
        pool: Sym,
        spec: &PoolSpec,
        zone: Sym,
        members: &[Member],
        known: Option<&Registration>,
    ) -> Option<NodeTemplate> {
        let types = self.instance_types();
        let listed = types.get(&spec.instance_type);
        let like = members.iter().filter(|(_, node)| node.instance_type() == Some(spec.instance_type));
        // A node that is there tells what the kubelet really leaves for pods.
        let sample = like.max_by_key(|(_, node)| typicality(node)).map(|member| self.copied_template(*member));
        let max_pods = spec.max_pods.unwrap_or(DEFAULT_MAX_PODS);
        let mut node = match (listed, &sample) {
            (Some(listed), _) => listed.node(TEMPLATE_NAME, zone, spec.region, max_pods, Time::default()),
            (None, Some(sample)) => sample.make(TEMPLATE_NAME.into(), Time::default()),
            (None, None) => known.map(|_| NodeTemplate::default().make(TEMPLATE_NAME.into(), Time::default()))?,
        };
        if let Some((listed, group)) = listed.zip(spec.group.as_ref()) {
            NodeSize { capacity: node.capacity, allocatable: node.allocatable } = listed.real_size(&group.setup);
        }
        if let Some(sample) = &sample {
            // It may be Ready, and have yet to show its GPUs.
            let listed = std::mem::replace(&mut node.capacity, sample.node.capacity.clone());
            node.allocatable = sample.node.allocatable.clone();
            node.capacity.fill_in(&listed);
            node.allocatable.fill_in(&listed);
        } else if let Some(gib) = spec.root_volume.size_gib.filter(|_| spec.group.is_none()) {
            node.capacity.ephemeral_storage = i64::from(gib) << 30;
            node.allocatable.ephemeral_storage = node.capacity.ephemeral_storage / 10 * 9;
        }
        if spec.max_pods.is_some() {
            (node.capacity.pods, node.allocatable.pods) = (max_pods.into(), max_pods.into());
        }
        node.labels = node.labels.iter().chain(spec.labels.iter()).collect();
        node.taints = spec.taints.iter().map(|taint| (*taint, None)).collect();
        if let Some(known) = known {
            known.impose_on(&mut node, spec, zone);
        }
        let own = [(names::POOL, pool), (names::ZONE, zone), (names::BETA_ZONE, zone), (EBS_ZONE, zone)];
        let own = own.map(|(key, value)| (key.into(), value));
        node.labels = node.labels.iter().chain(own).collect();
        node.pool = Some(pool);
        node.kubelet_minor = spec.version.and_then(|version| version.split('.').nth(1)?.parse().ok());
        let attach_limits = sample.map(|sample| sample.attach_limits).unwrap_or_default();
        let usd_per_hour = listed.and_then(|listed| listed.price(node.capacity_type()));
        Some(NodeTemplate { node, attach_limits, usd_per_hour })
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

    /// Its node has the sample's name.
    pub fn copied_template(&self, member @ (_, sample): Member) -> NodeTemplate {
        let lasting = sample.taints().filter(|taint| !is_passing(&taint.key));
        let node = Node {
            name: sample.name,
            labels: sample.labels.clone(),
            taints: lasting.map(|taint| (*taint, None)).collect(),
            capacity: sample.capacity.clone(),
            allocatable: self.room_for_pods(member),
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

impl Registration {
    /// Makes a predicted node like this one, but for its name, type and place.
    fn impose_on(&self, node: &mut Node, spec: &PoolSpec, zone: Sym) {
        let is_elsewhere = self.labels.get(names::ZONE).is_some_and(|own| own != zone);
        let holds_here = |key: Sym| !is_elsewhere || !key.starts_with("topology.") || key == names::REGION;
        let own = [(names::HOSTNAME.into(), node.name), (names::INSTANCE_TYPE.into(), spec.instance_type)];
        node.labels = self.labels.iter().filter(|(key, _)| holds_here(*key)).chain(own).collect();
        node.taints = self.taints.iter().map(|taint| (*taint, None)).collect();
        (node.capacity, node.allocatable) = (self.capacity.clone(), self.allocatable.clone());
    }
}

/// Whether one node's having such a taint says nothing of the next.
fn is_passing(key: &str) -> bool {
    is_startup_key(key) || is_agent_key(key) || is_status_key(key) || key.starts_with("remuda.dev/")
}

/// The greatest is the best node to copy.
fn typicality(node: &Node) -> (bool, bool, bool, Reverse<Sym>) {
    (node.is_ready(), node.allocatable.get(names::GPU) > 0, !node.cordoned, Reverse(node.name))
}
