//! Pools whose nodes are not what their spec predicts.

use remuda_engine::Settings;
use remuda_model::{Cluster, Effect, InstanceState, Node, NodeId, Span, Status, Sym, Taint, WorkloadKey, names};
use remuda_sim::World;

use super::*;
use crate::times;

const CILIUM: &str = "node.cilium.io/agent-not-ready";

type Difference = Box<dyn Fn(&mut Node)>;

/// A world in which the test plays the kubelets, since the simulated cloud makes just what is predicted.
struct Site {
    world: World,
    launched: Vec<Sym>,
}

impl Site {
    fn new(cluster: &[String]) -> Site {
        let loaded = remuda_load::load_text("cluster.yaml", &cluster.concat(), &Default::default()).unwrap();
        let mut settings = Settings::default();
        settings.timings.node_startup = Span::hours(1000);
        Site { world: World::new(loaded, settings, 1), launched: Vec::new() }
    }

    /// Each machine joins within a minute, as its pool declares it and then `differs`.
    fn run(&mut self, minutes: i64, differs: impl Fn(&mut Node)) {
        for _ in 0..minutes {
            self.world.advance_to(self.world.now() + Span::minutes(1));
            let new = self.world.cluster().instances().filter(|machine| machine.state == InstanceState::Pending);
            for mut machine in new.cloned().collect::<Vec<_>>() {
                self.launched.push(machine.pool.unwrap());
                let name = Sym::from(format!("machine-{}", self.launched.len()));
                self.world.edit(|cluster, now| {
                    let mut pool = cluster.pool(machine.pool.unwrap()).unwrap().clone();
                    pool.status = Default::default();
                    let mut node = Cluster::default().templates_for(&pool)[0].make(name, now);
                    node.provider_id = Some(machine.id);
                    differs(&mut node);
                    machine.state = InstanceState::Running;
                    cluster.set_instance(machine);
                    cluster.set_node(node);
                });
            }
        }
    }

    fn edit_nodes(&mut self, edit: impl Fn(&mut Node)) {
        let nodes: Vec<NodeId> = self.world.cluster().nodes().map(|(id, _)| id).collect();
        self.world.edit(|cluster, _| nodes.into_iter().for_each(|id| cluster.update_node(id, &edit)));
    }

    fn scale(&mut self, name: &str, replicas: u32) {
        let id = self.world.cluster().workload_id(&WorkloadKey::new("default", "Deployment", name)).unwrap();
        self.world.edit(|cluster, _| cluster.update_workload(id, |workload| workload.replicas = replicas));
    }

    fn apply(&mut self, manifest: &str) {
        let loaded = remuda_load::load_text("pool.yaml", manifest, &Default::default()).unwrap();
        let pool = loaded.cluster.pools().next().unwrap().clone();
        self.world.edit(|cluster, now| cluster.apply_pool(pool, now));
    }

    /// How many machines were ever launched, and how many nodes and bound pods there are.
    fn tally(&self) -> (usize, usize, usize) {
        let cluster = self.world.cluster();
        (self.launched.len(), cluster.node_count(), cluster.pods().filter(|(_, pod)| pod.node.is_some()).count())
    }
}

fn tainted(key: &'static str) -> impl Fn(&mut Node) {
    move |node| node.add_taint(Taint::new(key, Effect::NoSchedule), None)
}

fn without_gpu(node: &mut Node) {
    node.allocatable.other.clear();
}

fn with_gpu(node: &mut Node) {
    node.allocatable.other = vec![(names::GPU.into(), 1)];
}

fn training(replicas: u32) -> [String; 2] {
    let train = deployment("train", replicas, "1", "").replace("requests: {cpu: 1}", "limits: {nvidia.com/gpu: 1}");
    [pool("gpu", "g4dn.xlarge", 0, 6, ""), train]
}

fn annotated(pool: &str, annotation: &str) -> String {
    pool.replace("{name: general}", &format!("{{name: general, annotations: {{{annotation}}}}}"))
}

#[test]
fn one_node_is_enough_to_learn_that_a_pod_cannot_land() {
    let (role, linux) = (", nodeSelector: {role: web}", ", nodeSelector: {kubernetes.io/os: linux}");
    let cases: [(&str, &str, Difference); 6] = [
        ("a taint", "", Box::new(tainted("dedicated"))),
        ("a missing label", role, Box::new(|node| node.labels = node.labels.without("role"))),
        ("another value", role, Box::new(|node| node.labels = node.labels.with("role", "batch"))),
        ("another system", linux, Box::new(|node| node.labels = node.labels.with(names::OS, "windows"))),
        ("less room", "", Box::new(|node| node.allocatable.cpu = 2000)),
        // No template lacks a zone, so only the check on purchases can stop this one.
        (
            "no zone",
            ", nodeSelector: {topology.kubernetes.io/zone: us-east-1a}",
            Box::new(|node| node.labels = node.labels.without(names::ZONE)),
        ),
    ];
    for (case, selector, differs) in cases {
        let web = deployment("web", 1, "3", selector);
        let mut site = Site::new(&[pool("general", "m5.xlarge", 0, 6, ", labels: {role: web}"), web]);
        site.run(240, &differs);
        assert_eq!(site.tally(), (1, 0, 0), "{case}");
    }
}

#[test]
fn pods_that_a_taint_keeps_out_go_to_the_next_pool_and_others_still_come() {
    let batch = deployment("batch", 0, "3", ", tolerations: [{key: dedicated, operator: Exists}]");
    let mut site =
        Site::new(&[general(0, 6), pool("dear", "m5.2xlarge", 0, 1, ""), deployment("web", 1, "100m", ""), batch]);
    let differs = |node: &mut Node| {
        if node.pool == Some("general".into()) {
            tainted("dedicated")(node);
        }
    };
    site.run(60, differs);
    assert_eq!((site.tally(), &site.launched[..]), ((2, 1, 1), &["general", "dear"].map(Sym::from)[..]));
    // The node of 8 CPUs takes two.
    site.scale("batch", 4);
    site.run(5, differs);
    assert_eq!(site.tally(), (4, 3, 5));
}

#[test]
fn an_edit_makes_a_pool_try_again() {
    let edits = [
        (general(0, 7), 1),
        (pool("general", "m5.2xlarge", 0, 6, ""), 2),
        (annotated(&general(0, 6), "remuda.dev/launch-template: 'nodes:2'"), 2),
        (annotated(&general(0, 6), "remuda.dev/retry: '1'"), 2),
    ];
    // With the tainted node still there, and with it gone.
    for ((edit, launched), minutes) in edits.iter().flat_map(|edit| [(edit, 5), (edit, 60)]) {
        let mut site = Site::new(&[general(0, 6), deployment("web", 1, "100m", "")]);
        site.run(minutes, tainted("dedicated"));
        site.apply(edit);
        site.run(60, |_| {});
        assert_eq!(site.tally(), (*launched, launched - 1, launched - 1), "{edit} after {minutes}m");
    }
}

#[test]
fn a_label_counts_if_the_node_came_with_it_and_nothing_put_on_later_does() {
    let [born, late] = ["born", "late"].map(|key| deployment(key, 0, "3", &format!(", nodeSelector: {{{key}: x}}")));
    let differs = |node: &mut Node| node.labels = node.labels.with("born", "x");
    let mut site = Site::new(&[general(1, 6), born, late]);
    site.apply(&general(2, 6));
    site.run(3, differs);
    site.edit_nodes(|node| node.labels = node.labels.with("late", "x"));
    site.edit_nodes(tainted("repair"));
    site.scale("late", 1);
    site.run(3, differs);
    assert_eq!(site.tally(), (1, 2, 0));
    site.scale("born", 1);
    site.run(3, differs);
    assert_eq!(site.tally(), (2, 3, 1));
}

#[test]
fn a_taint_that_an_agent_lifts_costs_no_node_and_spoils_no_pool() {
    let declared = format!(", taints: [{{key: {CILIUM}, effect: NoSchedule}}]");
    // The minutes that the agent takes on the first node. On the second it takes ten.
    let cases =
        [(CILIUM, "", 10), (CILIUM, &*declared, 10), ("ebs.csi.aws.com/agent-not-ready", "", 10), ("own", "", 1)];
    for (key, declared, minutes) in cases {
        let dear = pool("dear", "m5.2xlarge", 0, 6, "");
        let mut site = Site::new(&[pool("general", "m5.xlarge", 0, 6, declared), dear, deployment("web", 0, "3", "")]);
        for (replicas, minutes) in [(1, minutes), (2, 10)] {
            site.scale("web", replicas);
            site.run(1 + minutes, tainted(key));
            site.edit_nodes(|node| node.remove_taint(key, None));
            site.run(1, tainted(key));
        }
        assert_eq!((site.tally(), &site.launched[..]), ((2, 2, 2), &[Sym::from("general"); 2][..]), "{key} {declared}");
    }
}

#[test]
fn a_taint_that_was_taken_to_be_for_good_is_unlearned_when_it_goes() {
    let mut site = Site::new(&[general(0, 6), deployment("web", 1, "3", "")]);
    site.run(8, tainted("own"));
    site.edit_nodes(|node| node.remove_taint("own", None));
    site.scale("web", 2);
    site.run(5, tainted("own"));
    assert_eq!(site.tally(), (2, 2, 1));
}

#[test]
fn a_pool_whose_nodes_never_start_tries_three_times() {
    let never_ready = |node: &mut Node| node.set_condition(names::READY.into(), Status::False, node.created);
    let cases: [(&str, Difference); 3] = [
        ("an agent's taint", Box::new(tainted(CILIUM))),
        ("a startup taint", Box::new(tainted("startup-taint.cluster-autoscaler.kubernetes.io/network"))),
        ("not Ready", Box::new(never_ready)),
    ];
    for (case, differs) in cases {
        let mut site = Site::new(&[general(0, 6), deployment("web", 1, "100m", "")]);
        site.run(600, differs);
        assert_eq!(site.tally(), (3, 0, 0), "{case}");
        site.apply(&annotated(&general(0, 6), "remuda.dev/retry: again"));
        site.run(3, |_| {});
        assert_eq!(site.tally(), (4, 1, 1), "{case}");
    }
}

#[test]
fn a_node_whose_room_another_pod_took_is_no_reason_to_give_up() {
    let urgent = deployment("urgent", 0, "3", ", priorityClassName: system-cluster-critical");
    let mut site = Site::new(&[general(0, 2), deployment("web", 1, "3", ""), urgent]);
    site.run(1, tainted(CILIUM));
    site.edit_nodes(|node| node.remove_taint(CILIUM, None));
    site.scale("urgent", 1);
    site.run(5, |_| {});
    assert_eq!(site.tally(), (2, 2, 2));
}

#[test]
fn a_node_is_still_starting_until_its_gpu_shows() {
    let mut site = Site::new(&training(1));
    // Longer than an idle node is kept.
    site.run(14, without_gpu);
    assert_eq!(site.tally(), (1, 1, 0));
    site.scale("train", 3);
    site.run(1, without_gpu);
    assert_eq!(site.tally(), (3, 3, 0));
    site.edit_nodes(with_gpu);
    site.run(30, without_gpu);
    assert_eq!(site.tally(), (3, 3, 3));
}

#[test]
fn a_gpu_that_never_shows_is_given_up_on_until_it_does() {
    let mut site = Site::new(&training(1));
    site.run(17, without_gpu);
    let state = site.world.cluster().pool("gpu".into()).unwrap().status.state.clone();
    assert!(matches!(&state, Some(remuda_model::PoolState::Error(why)) if why.contains(names::GPU)), "{state:?}");
    let mut mended = Site { world: site.world.clone(), launched: site.launched.clone() };
    site.run(240, without_gpu);
    assert_eq!(site.tally(), (1, 0, 0));

    mended.edit_nodes(with_gpu);
    mended.scale("train", 2);
    mended.run(10, |_| {});
    assert_eq!(mended.tally(), (2, 2, 2));
}

#[test]
fn one_machine_without_its_gpu_does_not_stop_the_pool() {
    let mut site = Site::new(&training(1));
    site.run(2, |_| {});
    site.scale("train", 2);
    site.run(2, without_gpu);
    site.run(60, |_| {});
    assert_eq!(site.tally(), (3, 2, 2));
}

#[test]
fn a_rehearsal_believes_a_taint_that_all_of_a_pools_nodes_have() {
    let with = |name: &str, taint: &str| {
        let spec = format!("spec: {{taints: [{{{taint}, effect: NoSchedule}}]}}, status:");
        node(name, "remuda.dev/pool: general").replace("status: {allocatable", &format!("{spec} {{allocatable"))
    };
    let full = node("n2", "remuda.dev/pool: general") + &running("big", "n2", "3", "", "");
    let cases = [
        (with("n1", "key: dedicated") + &with("n2", "key: dedicated"), 0),
        (with("n1", "key: dedicated") + &full, 1),
        (with("n1", &format!("key: {CILIUM}")), 1),
    ];
    for (nodes, grows) in cases {
        let outcome = play(&[general(0, 6), nodes.clone(), deployment("web", 1, "3", "")], "1h", "", &[]);
        assert_eq!((resizes(&outcome, "ScaleUp").len() as u64, ready(&outcome, "web")), (grows, grows), "{nodes}");
        let answers = messages(&outcome, json!({"event": "NoScaleUp"}));
        assert!(
            grows == 1 || answers[0].contains("dedicated") && answers[0].contains("remuda.dev/retry"),
            "{answers:?}"
        );
    }
}

#[test]
fn in_a_rehearsal_a_young_node_without_its_gpu_is_on_its_way() {
    let young = node("n1", "remuda.dev/pool: gpu").replace("m5.xlarge", "g4dn.xlarge");
    let outcome = play(&[training(2).concat(), young], "14m", "", &[]);
    assert_eq!((resizes(&outcome, "ScaleUp"), ready(&outcome, "train")), (vec!["gpu 1>2".to_owned()], 1));
    assert_eq!(times(&outcome, json!({"event": "ScaleDown"})), [0.0; 0]);
}
