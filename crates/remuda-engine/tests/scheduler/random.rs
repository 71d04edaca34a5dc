//! Small crowded clusters in which every filter and score has a say.

use std::sync::Arc;

use remuda_model::*;
use remuda_model::{SchedulerProfile, ScoreWeights, ScoringStrategy};

const KEYS: [&str; 3] = [names::HOSTNAME, names::ZONE, "rack"];
const APPS: [&str; 4] = ["web", "api", "db", "cache"];

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Priorities {
    Equal,
    Mixed,
}

fn pick<T: Copy>(rng: &mut Rng, options: &[T]) -> T {
    options[rng.below(options.len())]
}

fn maybe<T>(rng: &mut Rng, probability: f64, make: impl FnOnce(&mut Rng) -> T) -> Option<T> {
    rng.chance(probability).then(|| make(rng))
}

/// Some pods are bound, legally or not, and runs of like pods are waiting.
pub(crate) fn cluster(seed: u64, priorities: Priorities) -> Cluster {
    let (mut cluster, rng) = (Cluster::default(), &mut Rng::new(seed, "cluster"));
    if seed % 4 == 3 {
        cluster.set_schedulers(&[Arc::new(profile(&mut Rng::new(seed, "profile")))]);
    }
    // Only where a class has many nodes does the ranking leave some out.
    let nodes = 2 + rng.below(if seed.is_multiple_of(10) { 150 } else { 22 });
    for index in 0..nodes {
        cluster.set_node(node(rng, format!("node-{index}")));
    }
    cluster.set_namespace("shop".into(), &Labels::from_iter([("team", "retail")]));
    for set in 0..10 {
        let (namespace, name) = (Sym::from(pick(rng, &["shop", "shop", "data"])), format!("set-{set}"));
        let labels = Labels::from_iter([("app", pick(rng, &APPS)), ("set", &name)]);
        let rules = if rng.chance(0.8) { Rules::ReplicaSet } else { Rules::Bare };
        let workload = Workload::new(WorkloadKey::new(&namespace, "ReplicaSet", &name), rules, Time(0));
        let owner = cluster.set_workload(Workload { selector: Selector::of(&labels), ..workload });
        let claims =
            maybe(rng, 0.1, |rng| zonal_claim(&mut cluster, rng, Key { namespace, name: name.as_str().into() }));
        let priority = (priorities == Priorities::Mixed).then(|| pick(rng, &[0, 10, 100]));
        let spec = Arc::new(PodSpec { priority, ..spec(rng, nodes) });
        let shape = Shape::new(namespace, labels, Labels::default(), spec, claims.into_iter().collect());
        for replica in 0..(1 + rng.below(12)) * if seed.is_multiple_of(50) { 5 } else { 1 } {
            // As in a StatefulSet, each may have a label of its own. Sometimes it is one that rules select.
            let own = match (seed + set) % 6 {
                0 | 1 => shape.labels.with("index", &*replica.to_string()),
                2 => shape.labels.with("app", APPS[replica / 2 % APPS.len()]),
                _ => shape.labels.clone(),
            };
            let shape = Shape::new(namespace, own, Labels::default(), shape.spec.clone(), shape.claims.clone());
            let mut pod = Pod::new(format!("{name}-{replica}"), shape, owner, Time(0));
            pod.node = maybe(rng, if set < 4 { 0.9 } else { 0.0 }, |rng| format!("node-{}", rng.below(nodes)).into());
            let is_leaving = pod.node.is_some() && rng.chance(0.1);
            let id = cluster.add_pod(pod);
            if is_leaving {
                cluster.delete_pod(id, Cause::Deleted, None, Time(0));
            }
        }
    }
    cluster
}

/// One of the things that happen to a cluster.
pub(crate) fn change(cluster: &mut Cluster, rng: &mut Rng) {
    let nodes: Vec<NodeId> = cluster.nodes().map(|(id, _)| id).collect();
    let pods: Vec<PodId> = cluster.pods().filter(|(_, pod)| pod.node.is_some()).map(|(id, _)| id).collect();
    let (target, pod) = (pick(rng, &nodes), pick(rng, &pods));
    match rng.below(9) {
        0 => cluster.remove_pod(pod),
        1 => cluster.delete_pod(pod, Cause::Deleted, None, Time(0)),
        2 => cluster.update_pod(pod, |pod| pod.phase = Phase::Succeeded),
        3 => cluster.update_node(target, |node| node.taints.clear()),
        4 => cluster.update_node(target, |node| node.add_taint(taint(rng), None)),
        5 => cluster.update_node(target, |node| node.cordoned = !node.cordoned),
        6 => cluster.update_node(target, |node| node.labels = node.labels.with("rack", pick(rng, &["1", "2", "3"]))),
        7 if nodes.len() > 1 => cluster.remove_node(target),
        _ => {
            let name = format!("node-{}", rng.below(30));
            cluster.set_node(node(rng, name));
        }
    }
}

fn taint(rng: &mut Rng) -> Taint {
    Taint::new(pick(rng, &["spot", "legacy"]), pick(rng, &Effect::ALL))
}

fn node(rng: &mut Rng, name: String) -> Node {
    let labels = [
        Some((names::HOSTNAME, name.as_str())),
        maybe(rng, 0.95, |rng| (names::ZONE, pick(rng, &["a", "b", "c"]))),
        maybe(rng, 0.8, |rng| ("rack", pick(rng, &["1", "2", "3", "4", "5"]))),
        maybe(rng, 0.6, |rng| ("disk", pick(rng, &["ssd", "hdd"]))),
    ];
    let mut node = Node {
        name: name.as_str().into(),
        labels: labels.into_iter().flatten().collect(),
        cordoned: rng.chance(0.08),
        allocatable: Resources {
            cpu: pick(rng, &[1930, 3920, 8000]),
            memory: pick(rng, &[3_500_000_000, 8 << 30, 31 << 30]),
            pods: pick(rng, &[4, 20, 110]),
            other: maybe(rng, 0.2, |_| (names::GPU.into(), 2)).into_iter().collect(),
            ..Resources::default()
        },
        images: maybe(rng, 0.4, |_| ("large:1".into(), 900 << 20)).into_iter().collect(),
        ..Node::default()
    };
    (0..pick(rng, &[0, 0, 0, 1, 2])).for_each(|_| node.add_taint(taint(rng), None));
    node
}

fn zonal_claim(cluster: &mut Cluster, rng: &mut Rng, key: Key) -> Sym {
    let affinity = Some(NodeSelector::of(vec![Requirement::equals(names::ZONE, pick(rng, &["a", "b"]))]));
    cluster.update_storage(None, |storage| {
        storage.claims.insert(key, Claim { key, ..Claim::default() });
        storage.set_volume(Volume { name: key.name, affinity, ..Volume::default() });
        storage.bind(key, key.name);
    });
    key.name
}

fn spec(rng: &mut Rng, nodes: usize) -> PodSpec {
    let requests = [
        maybe(rng, 0.85, |rng| (names::CPU.into(), Quantity(pick(rng, &[50, 250, 700, 1500, 3000])))),
        maybe(rng, 0.85, |rng| {
            (names::MEMORY.into(), Quantity::of_units(pick(rng, &[64 << 20, 500_000_000, 2 << 30])))
        }),
        maybe(rng, 0.07, |_| (names::GPU.into(), Quantity::of_units(1))),
    ];
    let container = Container {
        image: pick(rng, &["large:1", "small:1"]).into(),
        requests: requests.into_iter().flatten().collect(),
        host_ports: maybe(rng, 0.1, |_| HostPort { port: 80, protocol: "TCP".into(), ip: None }).into_iter().collect(),
        ..Container::default()
    };
    let preferred = |rng: &mut Rng| Weighted { weight: 1 + rng.below(100) as i32, term: node_term(rng, nodes) };
    PodSpec {
        containers: vec![container],
        node_selector: maybe(rng, 0.15, |_| ("disk", "ssd")).into_iter().collect(),
        required_nodes: maybe(rng, 0.15, |rng| NodeSelector(vec![node_term(rng, nodes)])),
        preferred_nodes: (0..pick(rng, &[0, 0, 1, 2])).map(|_| preferred(rng)).collect(),
        affinity: pod_affinity(rng, 0.12),
        anti_affinity: pod_affinity(rng, 0.2),
        spread: KEYS.iter().filter_map(|key| maybe(rng, 0.2, |rng| constraint(rng, key))).collect(),
        tolerations: maybe(rng, 0.4, |rng| Toleration::exists("spot", pick(rng, &Effect::ALL))).into_iter().collect(),
        termination_grace: Span::seconds(30),
        ..PodSpec::default()
    }
}

fn node_term(rng: &mut Rng, nodes: usize) -> NodeTerm {
    let operator = pick(rng, &[Operator::In, Operator::NotIn]);
    let name = format!("node-{}", rng.below(nodes));
    let (key, value) =
        pick(rng, &[(names::ZONE, "a"), ("rack", "2"), (names::HOSTNAME, &name), ("metadata.name", &name)]);
    let requirement = vec![Requirement { key: key.into(), operator, values: vec![value.into()] }];
    match key {
        "metadata.name" => NodeTerm { names: requirement, ..NodeTerm::default() },
        _ => NodeTerm { labels: Selector(requirement), ..NodeTerm::default() },
    }
}

fn selector(rng: &mut Rng) -> Option<Selector> {
    let operator = pick(rng, &[Operator::In, Operator::In, Operator::NotIn]);
    let values = vec![pick(rng, &APPS).into(), pick(rng, &APPS).into()];
    let requirement = maybe(rng, 0.95, |_| Requirement { key: "app".into(), operator, values });
    maybe(rng, 0.95, |_| Selector(requirement.into_iter().collect()))
}

fn pod_affinity(rng: &mut Rng, probability: f64) -> PodAffinity {
    let term = |rng: &mut Rng| PodTerm {
        selector: selector(rng),
        namespaces: maybe(rng, 0.15, |_| "data".into()).into_iter().collect(),
        namespace_selector: maybe(rng, 0.15, |_| Selector(vec![Requirement::equals("team", "retail")])),
        topology_key: pick(rng, &KEYS).into(),
        ..PodTerm::default()
    };
    let weighted = |rng: &mut Rng| Weighted { weight: 1 + rng.below(100) as i32, term: term(rng) };
    PodAffinity {
        required: [probability, probability / 4.0].iter().filter_map(|odds| maybe(rng, *odds, term)).collect(),
        preferred: (0..2).filter_map(|_| maybe(rng, probability, weighted)).collect(),
    }
}

fn constraint(rng: &mut Rng, key: &str) -> SpreadConstraint {
    SpreadConstraint {
        topology_key: key.into(),
        max_skew: pick(rng, &[1, 1, 2]),
        hard: rng.chance(0.5),
        selector: selector(rng),
        min_domains: maybe(rng, 0.15, |_| 4),
        ignores_affinity: rng.chance(0.3),
        honors_taints: rng.chance(0.3),
        match_label_keys: Vec::new(),
    }
}

fn profile(rng: &mut Rng) -> SchedulerProfile {
    let [taints, node_affinity, pod_affinity, spread, resources, balance, images] =
        [(); 7].map(|()| pick(rng, &[0, 1, 2, 5, 1000]));
    let rule = |rng: &mut Rng| SpreadConstraint {
        topology_key: pick(rng, &KEYS).into(),
        max_skew: pick(rng, &[1, 2]),
        hard: rng.chance(0.5),
        ..Default::default()
    };
    SchedulerProfile {
        weights: ScoreWeights { taints, node_affinity, pod_affinity, spread, resources, balance, images },
        strategy: if rng.chance(0.7) { ScoringStrategy::MostAllocated } else { ScoringStrategy::LeastAllocated },
        scored_resources: [names::CPU, names::MEMORY, names::GPU].map(|name| (name.into(), pick(rng, &[1, 3]))).into(),
        default_spread: maybe(rng, 0.6, |rng| Vec::from_iter(maybe(rng, 0.8, rule))),
        hard_pod_affinity_weight: pick(rng, &[0, 1, 50]),
        ..SchedulerProfile::default()
    }
}
