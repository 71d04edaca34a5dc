//! The nodes that a layout can be made of: one offer for each group, instance type and zone.

use std::collections::BTreeMap;

use remuda_document::Diagnostic;
use remuda_engine::daemon;
use remuda_model::{
    Cluster, InstanceType, InstanceTypes, Labels, Node, NodeSetup, NodeTemplate, Resources, Sym, Template, admit, names,
};
use wildmatch::WildMatch;

use super::groups::{Group, Member, Survey, describes_type, is_zonal};
use super::{Layout, Options};

/// For an input without nodes. The others are added only for pods that ask for what they have.
pub(super) const USUAL_FAMILIES: [&str; 3] = ["c6i", "m6i", "r6i"];
const ARM_FAMILIES: [&str; 3] = ["c7g", "m7g", "r7g"];
const GPU_FAMILIES: [&str; 2] = ["g4dn", "g5"];
const MADE_DISK_GIB: u32 = 100;
/// Dollars an hour, near those of general types. They rank nodes that have no price, and are never shown.
const WEIGHT_OF_A_CPU: f64 = 0.034;
const WEIGHT_OF_A_GIB: f64 = 0.0036;
const LEAST_WEIGHT: f64 = 1e-4;

pub(super) struct Market {
    pub offers: Vec<Offer>,
    /// The offers that differ only in their zone.
    pub kinds: Vec<Vec<usize>>,
    /// Today's nodes that are like no offer.
    pub dropped: Vec<Sym>,
    pub kept: Vec<Node>,
    /// What the pods of each kept node leave of it.
    pub kept_free: Vec<Resources>,
}

pub(super) struct Offer {
    pub pool: Sym,
    pub kind: usize,
    pub template: NodeTemplate,
    /// What is left beside its DaemonSet pods.
    pub free: Resources,
    /// Its price, or a stand-in for one.
    pub weight: f64,
    /// Today's nodes that are like it.
    pub today: Vec<Sym>,
}

impl Offer {
    pub(super) fn zone(&self) -> Option<Sym> {
        self.template.node.zone()
    }

    /// A node of it as pods find it, for a trial without DaemonSets.
    pub(super) fn probe(&self, nth: usize) -> Node {
        let name = format!("new node {nth}").into();
        Node { allocatable: self.free.clone(), ..self.template.make(name, Default::default()) }
    }
}

impl Market {
    pub(super) fn of(cluster: &Cluster, survey: &Survey, options: &Options) -> Result<Market, Diagnostic> {
        let catalog = cluster.instance_types();
        let (chosen, daemons) = (chosen_types(&catalog, survey, options)?, daemons(cluster));
        let kept: Vec<Node> = survey.kept.iter().filter_map(|kept| cluster.node_named(kept.node)).cloned().collect();
        let kept_free = kept.iter().map(|node| free_on(cluster, node)).collect();
        let mut market = Market { offers: Vec::new(), kinds: Vec::new(), dropped: Vec::new(), kept, kept_free };
        for group in &survey.groups {
            let first = market.offers.len();
            for (model, members) in models(group, survey, &chosen, &catalog) {
                let price = price(&model.node, &catalog);
                let weight = price.unwrap_or_else(|| weight_by_size(&model.node.capacity)).max(LEAST_WEIGHT);
                let mut kind = Vec::new();
                for zone in &group.zones {
                    let mut template = NodeTemplate { usd_per_hour: price, ..model.clone() };
                    template.node.labels = model.node.labels.iter().chain(survey.zones[zone].iter()).collect();
                    let (mut free, node) = (template.node.allocatable.clone(), &template.node);
                    daemons.iter().filter(|it| daemon::should_start(&it.0, node)).for_each(|it| free.add(&it.1, -1));
                    let here = members.iter().filter(|member| member.template.node.zone() == *zone);
                    let today: Vec<Sym> = here.filter_map(|member| member.name).collect();
                    if free.cpu.min(free.memory).min(free.pods - 1) >= 0 || options.remove.is_some() {
                        kind.push(market.offers.len());
                        let (pool, kind) = (group.name, market.kinds.len());
                        market.offers.push(Offer { pool, kind, template, free, weight, today });
                    }
                }
                market.kinds.extend((!kind.is_empty()).then_some(kind));
            }
            let mut offered: Vec<Sym> = market.offers[first..].iter().flat_map(|it| &it.today).copied().collect();
            offered.sort_unstable();
            let all = group.members.iter().filter_map(|member| member.name);
            market.dropped.extend(all.filter(|name| offered.binary_search(name).is_err()));
        }
        if market.offers.is_empty() && !survey.groups.is_empty() {
            let fault = Diagnostic::error("no allowed instance type has room for a pod beside the DaemonSets");
            return Err(fault.hint("give larger ones with --types"));
        }
        Ok(market)
    }

    pub(super) fn weight(&self, layout: &[u32]) -> f64 {
        self.offers.iter().zip(layout).map(|(offer, count)| offer.weight * f64::from(*count)).sum()
    }

    pub(super) fn today(&self) -> Layout {
        self.offers.iter().map(|offer| offer.today.len() as u32).collect()
    }
}

/// A spot node whose own price is not known counts at the price on demand.
pub(super) fn price(node: &Node, catalog: &InstanceTypes) -> Option<f64> {
    let listed = catalog.get(&node.instance_type()?)?;
    listed.price(node.capacity_type()).or(listed.usd_per_hour)
}

fn free_on(cluster: &Cluster, node: &Node) -> Resources {
    let mut free = node.allocatable.clone();
    cluster.node_id(node.name).and_then(|id| cluster.requested(id)).into_iter().for_each(|taken| free.add(taken, -1));
    free
}

fn weight_by_size(size: &Resources) -> f64 {
    size.cpu as f64 / 1000.0 * WEIGHT_OF_A_CPU + size.memory as f64 / f64::from(1 << 30) * WEIGHT_OF_A_GIB
}

fn daemons(cluster: &Cluster) -> Vec<(Template, Resources)> {
    let each = cluster.daemon_sets().filter_map(|(_, set)| {
        let template = daemon::with_daemon_tolerations(&set.template);
        let requests = admit(cluster, set.key.namespace, &template).ok()?.demand.requests.clone();
        Some((template, requests))
    });
    each.collect()
}

/// None, if each pool keeps its own.
fn chosen_types(catalog: &InstanceTypes, survey: &Survey, options: &Options) -> Result<Vec<InstanceType>, Diagnostic> {
    let mut chosen = BTreeMap::new();
    for glob in &options.types {
        let pattern = WildMatch::new_case_insensitive(glob);
        let matching: Vec<_> = catalog.iter().filter(|it| pattern.matches(&it.name)).collect();
        if matching.is_empty() {
            let likely = catalog.nearest(glob).map(|likely| format!("did you mean {likely:?}?"));
            let hint = likely.unwrap_or("try m6i.xlarge or 'm6i.*', or add it with --instance-types".into());
            return Err(Diagnostic::error(format!("no instance type matches {glob:?}")).hint(hint));
        }
        if matching.iter().all(|it| it.usd_per_hour.is_none()) {
            let fault = Diagnostic::error(format!("no instance type that matches {glob:?} has a known price"));
            return Err(fault.hint("give its usd_per_hour with --instance-types"));
        }
        chosen.extend(matching.into_iter().filter(|it| it.usd_per_hour.is_some()).map(|it| (it.name, *it)));
    }
    if options.types.is_empty() && survey.is_made {
        let wishes = &survey.wishes;
        let arm = ARM_FAMILIES.iter().filter(|_| wishes.values.contains(&"arm64".into()));
        let families: Vec<_> =
            USUAL_FAMILIES.iter().chain(arm).chain(GPU_FAMILIES.iter().filter(|_| wishes.wants_gpus)).collect();
        let is_usual = |name: &str| name.split_once('.').is_some_and(|it| families.contains(&&it.0) && it.1 != "metal");
        let usual = catalog.iter().filter(|it| is_usual(&it.name) || wishes.values.contains(&it.name));
        chosen.extend(usual.filter(|it| it.usd_per_hour.is_some()).map(|it| (it.name, *it)));
    }
    Ok(chosen.into_values().collect())
}

/// A node of each type that the group may have, in no zone, with today's nodes of that type.
fn models<'a>(
    group: &'a Group,
    survey: &Survey,
    chosen: &[InstanceType],
    catalog: &InstanceTypes,
) -> Vec<(NodeTemplate, Vec<&'a Member>)> {
    let mut own: BTreeMap<_, Vec<&Member>> = BTreeMap::new();
    for member in group.members.iter().filter(|_| !survey.is_made) {
        let node = &member.template.node;
        let size = (node.capacity.cpu, node.capacity.memory >> 30);
        own.entry(node.instance_type().ok_or(size)).or_default().push(member);
    }
    let sample = &group.members[0].template;
    // The labels and taints of a pool with GPUs are there for the GPUs.
    let has_gpus =
        !survey.is_made && sample.node.instance_type().and_then(|it| catalog.get(&it)).is_some_and(|it| it.gpus > 0);
    let chosen: Vec<_> = chosen.iter().filter(|it| it.gpus > 0 || !has_gpus).collect();
    own.retain(|name, _| chosen.is_empty() || chosen.iter().any(|it| Ok(it.name) == *name));

    let shared = shared_labels(&group.members.iter().collect::<Vec<_>>());
    let shared: Labels = shared.iter().filter(|(key, _)| survey.is_made || !describes_type(*key)).collect();
    let new = chosen.iter().filter(|it| !own.contains_key(&Ok(it.name)));
    let new: Vec<NodeTemplate> = new.map(|listed| of_new_type(listed, sample, &shared, survey, catalog)).collect();
    let reads_type = survey.wishes.keys.iter().any(|key| describes_type(*key) && !key.ends_with("/arch"));
    let is_outdone =
        |model: &NodeTemplate| !reads_type && new.iter().any(|other| outdoes(&other.node, &model.node, catalog));
    let new = new.iter().filter(|model| !is_outdone(model)).map(|model| (model.clone(), Vec::new()));
    own.into_values().map(|members| (of_own_type(&members), members)).chain(new).collect()
}

fn shared_labels(members: &[&Member]) -> Labels {
    let first = &members[0].template.node;
    let is_shared = |(key, value): (Sym, Sym)| members.iter().all(|it| it.template.node.labels.get(key) == Some(value));
    first.labels.iter().filter(|label| !is_zonal(first, *label) && is_shared(*label)).collect()
}

/// Today's nodes tell what the kubelet really leaves. One that has yet to show its size or its GPUs is not believed.
fn of_own_type(members: &[&Member]) -> NodeTemplate {
    let mut by_size = members.to_vec();
    by_size.sort_by_key(|it| (it.template.node.allocatable.memory, it.template.node.allocatable.cpu));
    let mut template = by_size[by_size.len() / 2].template.clone();
    for member in members {
        template.node.capacity.fill_in(&member.template.node.capacity);
        template.node.allocatable.fill_in(&member.template.node.allocatable);
    }
    template.node.labels = shared_labels(members);
    template
}

fn of_new_type(
    listed: &InstanceType,
    sample: &NodeTemplate,
    shared: &Labels,
    survey: &Survey,
    catalog: &InstanceTypes,
) -> NodeTemplate {
    let mut setup = NodeSetup { is_managed: true, disk_gib: Some(MADE_DISK_GIB), ..NodeSetup::default() };
    let (today, pods) = (&sample.node, sample.node.capacity.pods as u32);
    let by_addresses = today.instance_type().and_then(|name| catalog.get(&name)?.max_pods);
    // A limit that does not follow from the type was chosen for the pool.
    setup.max_pods = (!survey.is_made && pods > 0 && by_addresses != Some(pods)).then_some(pods);
    let size = listed.real_size(&setup);
    let mut node = Node { capacity: size.capacity, allocatable: size.allocatable, ..today.clone() };
    if !survey.is_made && today.allocatable.ephemeral_storage > 0 {
        node.capacity.ephemeral_storage = today.capacity.ephemeral_storage;
        node.allocatable.ephemeral_storage = today.allocatable.ephemeral_storage;
    }
    let of_type = [
        (names::INSTANCE_TYPE, listed.name),
        (names::BETA_INSTANCE_TYPE, listed.name),
        (names::ARCH, listed.architecture),
        (names::BETA_ARCH, listed.architecture),
    ];
    node.labels = shared.iter().chain(of_type.map(|(key, value)| (key.into(), value))).collect();
    NodeTemplate { node, ..sample.clone() }
}

/// Whether it offers as much for less, or is its equal and comes first by name.
fn outdoes(one: &Node, other: &Node, catalog: &InstanceTypes) -> bool {
    let (more, less) = (&one.allocatable, &other.allocatable);
    let usual = [names::CPU, names::MEMORY, names::PODS].into_iter();
    one.labels.get(names::ARCH) == other.labels.get(names::ARCH)
        && usual.chain(less.other.iter().map(|(name, _)| name.as_str())).all(|name| more.get(name) >= less.get(name))
        && (price(one, catalog), one.instance_type()) < (price(other, catalog), other.instance_type())
}
