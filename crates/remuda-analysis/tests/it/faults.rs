//! A write that is lost is made again. Each case runs under many seeds, so that each of its writes is lost in some.

use remuda_engine::Settings;
use remuda_model::Span;
use remuda_sim::{Step, World};

use crate::fault_injector::{Fault, inject_faults, injected_faults};
use crate::manifests::{deployment, nodes, pod_spec};

pub(crate) const URGENT: &str =
    "---\n{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: urgent}, value: 9}\n";

#[test]
fn the_scheduler_repeats_a_write_that_was_lost() {
    // The one node has 4 CPUs, and `old` holds 3.
    let cases =
        [("the mark of a pod that fits nowhere", "", false), ("a preemption", "priorityClassName: urgent", true)];
    let documents = remuda_document::parse("step.yaml", "{scale: {workload: deploy/new, replicas: 1}}").unwrap();
    let (_, scale) = Step::read(documents[0].root(), ".".as_ref()).unwrap();
    for (case, priority, is_bound) in cases {
        let cluster =
            nodes(1) + URGENT + &deployment("old", 1, &pod_spec(3, "")) + &deployment("new", 0, &pod_spec(3, priority));
        let loaded = remuda_load::load_text("cluster.yaml", &cluster, &Default::default()).unwrap();
        let (start, mut losses) = (World::new(loaded, Settings::default(), 0), 0);
        for seed in 0..60 {
            let mut world = start.clone();
            inject_faults(&mut world, seed, Span::minutes(1));
            world.play(&scale).unwrap();
            world.run();
            let (_, pod) = world.cluster().pods().find(|(_, pod)| pod.name.starts_with("new")).unwrap();
            assert_eq!((pod.node.is_some(), pod.unschedulable), (is_bound, !is_bound), "{case}, seed {seed}");
            losses += u32::from(injected_faults(&world).contains(&Fault::DroppedRequest));
        }
        assert!(losses > 0, "{case}");
    }
}
