//! The same decisions with late watches, lost replies and restarts.

use remuda_engine::Settings;
use remuda_engine::capacity::start_roll;
use remuda_model::{CountOrPercent, Span, WorkloadKey};
use remuda_sim::World;

use super::*;
use crate::fault_injector::inject_faults;

const SEEDS: u64 = 20;

fn faulty_world(cluster: &[String], seed: u64) -> World {
    let loaded = remuda_load::load_text("cluster.yaml", &cluster.concat(), &Default::default()).unwrap();
    let mut world = World::new(loaded, Settings::default(), seed);
    inject_faults(&mut world, seed, Span::hours(1));
    world
}

fn set_replicas(world: &mut World, replicas: u32) {
    let web = world.cluster().workload_id(&WorkloadKey::new("default", "Deployment", "web")).unwrap();
    world.edit(|cluster, _| cluster.update_workload(web, |web| web.replicas = replicas));
}

/// How many machines were ever launched, and how many nodes and Ready pods there are.
fn tally(world: &World) -> (usize, usize, usize) {
    let cluster = world.cluster();
    let launched = cluster.instances().filter(|instance| instance.token.is_some()).count();
    (launched, cluster.node_count(), cluster.pods().filter(|(_, pod)| pod.is_healthy()).count())
}

#[test]
fn machines_are_bought_once_and_given_back() {
    for seed in 0..SEEDS {
        let mut world = faulty_world(&[general(1, 9), deployment("web", 2, "1500m", "")], seed);
        set_replicas(&mut world, 10);
        world.advance_to(world.now() + Span::minutes(9));
        assert_eq!(tally(&world), (4, 5, 10), "seed {seed}");
        set_replicas(&mut world, 2);
        world.run();
        assert_eq!(tally(&world), (4, 1, 2), "seed {seed}");
        assert!(world.cluster().nodes().all(|(_, node)| node.taints.is_empty()), "seed {seed}");
        assert!(world.cluster().instances().filter(|instance| !instance.state.is_gone()).count() <= 1, "seed {seed}");
    }
}

#[test]
fn a_roll_replaces_each_node_once() {
    for seed in 0..SEEDS {
        let cluster = [general(3, 3), deployment("web", 4, "1500m", ""), budget("web", "maxUnavailable: 1")];
        let mut world = faulty_world(&cluster, seed);
        world.edit(|cluster, now| {
            start_roll(cluster, "general".into(), Some(CountOrPercent::Count(1)), Some(CountOrPercent::Count(0)), now)
        });
        while let Some(wake) = world.next_wake().filter(|wake| *wake < world.origin() + Span::hours(2)) {
            world.advance_to(wake);
            let (_, nodes, pods) = tally(&world);
            assert!((3..=4).contains(&nodes) && pods >= 3, "seed {seed}: {nodes} nodes and {pods} pods");
        }
        assert_eq!(tally(&world), (3, 3, 4), "seed {seed}");
        assert!(world.is_settled(), "seed {seed}");
    }
}
