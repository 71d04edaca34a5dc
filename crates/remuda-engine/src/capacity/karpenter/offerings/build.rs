//! Works out each NodePool's menu from the catalog, its node class and the DaemonSets.

use std::cmp::Reverse;
use std::sync::Arc;

use remuda_model::karpenter::{
    CAPACITY_TYPE, Flavor, INITIALIZED, ImageFamily, NODE_POOL, NodeClass, NodePool, REGISTERED,
};
use remuda_model::{CapacityType, Cluster, InstanceType, Labels, NodeSetup, Operator, Shape, Sym, names, stable_hash};
use rustc_hash::{FxHashMap, FxHashSet};

use super::choice::{Bits, Choice};
use super::{Menu, Offering, TYPES};
use crate::capacity::karpenter::KarpenterSettings;
use crate::capacity::karpenter::scheduling::node_terms;
use crate::capacity::packing::daemons::Daemons;

/// The axis, of one member, that has what the provider gives to every node.
pub(super) const SYSTEM: usize = 3;

#[derive(Debug, Default)]
pub(crate) struct Menus {
    /// In the order in which they are tried: by weight, and then by name from the last.
    pub(in crate::capacity::karpenter) all: Vec<Menu>,
    pub(in crate::capacity::karpenter) daemons: Vec<Arc<Shape>>,
    basis: u64,
}

impl Menus {
    pub(crate) fn of(cluster: &Cluster, settings: &KarpenterSettings) -> Menus {
        let daemons: Vec<Arc<Shape>> = Daemons::of(cluster).shapes().cloned().collect();
        let seen: FxHashSet<Sym> = cluster.nodes().filter_map(|(_, node)| node.instance_type()).collect();
        let mut catalogs: FxHashMap<Flavor, Vec<(InstanceType, Labels)>> = FxHashMap::default();
        let menu = |pool: &Arc<NodePool>| {
            let catalog = catalogs.entry(pool.flavor).or_insert_with(|| catalog(cluster, pool.flavor));
            let class = cluster.node_class(pool);
            let is_windows = class.is_some_and(|class| matches!(class.family, ImageFamily::Windows(_)));
            let of_types: Vec<_> = pool.requirements.iter().filter(|it| pool.flavor.describes_type(&it.key)).collect();
            let (offerings, types) = (catalog.iter())
                .filter(|(machine, _)| !is_windows || machine.architecture == "amd64")
                .filter(|(_, labels)| of_types.iter().all(|wanted| wanted.matches(labels)))
                .map(|(machine, labels)| {
                    let overhead = (!seen.contains(&machine.name)).then_some(settings.memory_overhead);
                    (Offering::of(machine, pool, class, overhead), labels.clone())
                })
                .unzip();
            let mut menu = Menu::of(cluster, pool, offerings, types);
            daemons.iter().for_each(|daemon| menu.make_room_for(daemon));
            menu
        };
        let mut all: Vec<Menu> = cluster.node_pools().map(menu).collect();
        all.sort_by_key(|menu| Reverse((menu.pool.weight, menu.pool.name)));
        Menus { all, daemons, basis: basis(cluster) }
    }

    pub(crate) fn is_current(&self, cluster: &Cluster) -> bool {
        self.basis == basis(cluster)
    }

    pub(in crate::capacity::karpenter) fn index_of(&self, pool: Sym) -> Option<usize> {
        self.all.iter().position(|menu| menu.pool.name == pool)
    }
}

fn basis(cluster: &Cluster) -> u64 {
    let daemons = cluster.daemon_sets().map(|(_, set)| set.template.fingerprint);
    daemons.fold(stable_hash(&cluster.node_pool_edits()), |sum, hash| stable_hash(&(sum, hash)))
}

/// Karpenter launches nothing that it has no price for.
fn catalog(cluster: &Cluster, flavor: Flavor) -> Vec<(InstanceType, Labels)> {
    let types = cluster.instance_types();
    let is_sold =
        |it: &&InstanceType| it.provider.is_none_or(|own| own == flavor.provider()) && it.usd_per_hour.is_some();
    let mut catalog: Vec<_> =
        types.iter().filter(is_sold).map(|machine| (*machine, flavor.labels_of(machine))).collect();
    catalog
        .sort_by(|(one, _), (other, _)| one.usd_per_hour.unwrap_or(0.0).total_cmp(&other.usd_per_hour.unwrap_or(0.0)));
    catalog
}

impl Offering {
    /// `overhead` is the share of memory that Karpenter writes off, for a type of which it has seen no node.
    fn of(machine: &InstanceType, pool: &NodePool, class: Option<&NodeClass>, overhead: Option<f64>) -> Offering {
        let mut setup: NodeSetup = class.map(|class| class.setup.clone()).unwrap_or_default();
        if class.is_some_and(|class| class.uses_local_disks) {
            setup.disk_gib = machine.local_disk_gib.or(setup.disk_gib);
        }
        if pool.flavor == Flavor::EksAutoMode {
            setup.max_pods = Some(machine.pod_limit(&setup).min(110));
        }
        let size = machine.real_size(&setup);
        let mut room = size.allocatable.clone();
        if let Some(overhead) = overhead {
            room.memory = room.memory.min(machine.estimated_size(&setup, overhead).allocatable.memory);
        }
        Offering { machine: *machine, size, room, daemon_ports: Vec::new() }
    }
}

impl Menu {
    fn of(cluster: &Cluster, pool: &Arc<NodePool>, offerings: Vec<Offering>, types: Vec<Labels>) -> Menu {
        let bought =
            [CapacityType::Spot, CapacityType::OnDemand].map(|it| Labels::default().with(CAPACITY_TYPE, it.name()));
        let mut axes = vec![types, cluster.zones_for(pool), bought.into(), vec![system_labels(cluster, pool)]];
        let mut axis_of = FxHashMap::default();
        for (axis, members) in axes.iter().enumerate() {
            let sample = members.iter().take(if axis == TYPES { 1 } else { usize::MAX });
            axis_of.extend(sample.flat_map(Labels::iter).map(|(key, _)| (key, axis)));
        }
        let zone_id = Sym::from(remuda_model::karpenter::ZONE_ID);
        let keys = pool.requirements.iter().map(|wanted| wanted.key).chain([zone_id]);
        let unknown: Vec<Sym> = keys.filter(|key| cluster.is_unknown_label(pool, key)).collect();
        axis_of.retain(|key, _| !unknown.contains(key));
        // A label of the template is required of the provider where that sets it, and else it is simply given.
        let of_labels = remuda_model::Selector::of(&pool.labels).0;
        let wanted: Vec<_> = of_labels.iter().chain(&pool.requirements).collect();
        let mut free = Vec::new();
        for wanted in wanted.iter().filter(|it| !pool.flavor.describes_type(&it.key)) {
            if axis_of.contains_key(&wanted.key) {
                continue;
            }
            if wanted.operator == Operator::In
                && free.iter().all(|known: &remuda_model::Requirement| known.key != wanted.key)
            {
                axis_of.insert(wanted.key, axes.len());
                axes.push(wanted.values.iter().map(|value| Labels::default().with(wanted.key, *value)).collect());
            } else {
                free.push((*wanted).clone());
            }
        }
        let everything = Choice { axes: axes.iter().map(|members| Bits::below(members.len())).collect(), free };
        let allowed = (!offerings.is_empty()).then_some(everything);
        let (by_room, by_limit, by_price) = Default::default();
        let mut menu =
            Menu { pool: pool.clone(), offerings, axes, axis_of, allowed, unknown, by_room, by_limit, by_price };
        menu.allowed = menu.meeting(wanted).ok();
        menu
    }

    /// On every type where it could run, in any zone.
    fn make_room_for(&mut self, daemon: &Shape) {
        if !self.pool.taints.iter().all(|taint| !taint.is_hard() || daemon.spec.tolerates(taint)) {
            return;
        }
        let choices: Vec<Choice> = node_terms(&daemon.spec).iter().filter_map(|term| self.meeting(term).ok()).collect();
        for (member, offering) in self.offerings.iter_mut().enumerate() {
            if choices.iter().any(|choice| choice.axes[TYPES].contains(member)) {
                offering.room.add(&daemon.demand.requests, -1);
                offering.daemon_ports.extend(&daemon.demand.host_ports);
            }
        }
    }
}

fn system_labels(cluster: &Cluster, pool: &NodePool) -> Labels {
    let class = cluster.node_class(pool);
    let build = class.and_then(|class| if let ImageFamily::Windows(build) = class.family { Some(build) } else { None });
    let is_only_windows = pool.requirements.iter().any(|it| it.key == names::OS && !it.accepts(Some("linux".into())));
    let os = if build.is_some() || class.is_none() && is_only_windows { "windows" } else { "linux" };
    let of_flavor = match pool.flavor {
        Flavor::Aws => vec![("karpenter.k8s.aws/ec2nodeclass", pool.class.as_str())],
        Flavor::EksAutoMode => {
            vec![("eks.amazonaws.com/nodeclass", pool.class.as_str()), ("eks.amazonaws.com/compute-type", "auto")]
        }
        Flavor::Azure => {
            vec![("karpenter.azure.com/aksnodeclass", pool.class.as_str()), ("kubernetes.azure.com/mode", "user")]
        }
        Flavor::Gcp | Flavor::Other => Vec::new(),
    };
    let usual = [
        (names::OS, os),
        (names::BETA_OS, os),
        (NODE_POOL, pool.name.as_str()),
        (REGISTERED, "true"),
        (INITIALIZED, "true"),
    ];
    let own = of_flavor.into_iter().filter(|(key, _)| pool.labels.get(*key).is_none());
    usual.into_iter().chain(own).chain(build.map(|build| ("node.kubernetes.io/windows-build", build))).collect()
}
