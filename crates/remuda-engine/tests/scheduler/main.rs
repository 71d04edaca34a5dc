//! The fast scheduler against a naive one, on random clusters. `REMUDA_SEEDS` sets how many.

mod naive;
mod random;

use std::collections::BTreeSet;

use remuda_analysis::advice::suggest;
use remuda_engine::schedule::{Fit, Scheduler, explain};
use remuda_engine::{Action, Settings, Turn};
use remuda_model::{Cluster, Fix, FixTarget, Labels, Node, Pod, Rng, Rules, Shape, Time, Workload, WorkloadKey};

fn seeds(usual: u64) -> std::ops::Range<u64> {
    0..std::env::var("REMUDA_SEEDS").map_or(usual, |count| count.parse().expect("REMUDA_SEEDS is a number"))
}

/// Steps the scheduler until it is done, and gives what it did.
fn settle(scheduler: &mut Scheduler, cluster: &mut Cluster) -> Vec<Action> {
    let (settings, mut actions) = (Settings::default(), Vec::new());
    for _ in 0..1000 {
        let changes = cluster.take_changes();
        if changes.is_empty() {
            return actions;
        }
        scheduler.step(&mut Turn::new(cluster, &changes, Time(0), &settings, &mut actions));
    }
    panic!("the scheduler never settles");
}

/// Settles the cluster, and holds each decision to the naive scheduler. Gives how many pods had a worse node to choose.
fn settle_as_the_naive_one_would(scheduler: &mut Scheduler, cluster: &mut Cluster, seed: u64) -> usize {
    let (mut replay, mut contested) = (cluster.clone(), 0);
    for action in settle(scheduler, cluster) {
        match &action {
            Action::Bind { pod, node } => {
                let scores = naive::scores(&replay, replay.pod(*pod).unwrap());
                let chosen = scores.get(&replay.node(*node).unwrap().name);
                assert!(chosen.is_some() && chosen == scores.values().max(), "seed {seed}: {action:?} of {scores:?}");
                contested += usize::from(scores.values().min() < chosen);
            }
            Action::MarkUnschedulable { pod, .. } => {
                assert_eq!(naive::scores(&replay, replay.pod(*pod).unwrap()), Default::default(), "seed {seed}");
            }
            _ => panic!("seed {seed}: {action:?}"),
        }
        action.apply(&mut replay, Time(0));
    }
    contested
}

#[test]
fn every_pod_goes_to_a_node_with_the_naive_schedulers_best_score() {
    let settle = |seed| {
        let mut cluster = random::cluster(seed, random::Priorities::Equal);
        settle_as_the_naive_one_would(&mut Scheduler::new(seed), &mut cluster, seed)
    };
    let contested: usize = seeds(300).map(settle).sum();
    assert!(contested > 1000, "only {contested} pods had a worse node to choose");
}

/// As the cases of a sweep do, each starts from the same cluster, and finds what the last one left in the thread.
#[test]
fn what_is_remembered_of_one_clone_changes_nothing_in_the_next() {
    let (mut contested, mut refused) = (0, 0);
    for seed in seeds(60) {
        let (mut start, mut rng) = (random::cluster(seed, random::Priorities::Equal), Rng::new(seed, "cases"));
        let mut scheduler = Scheduler::new(seed);
        settle(&mut scheduler, &mut start);
        for _ in 0..8 {
            let mut case = start.clone();
            (0..3).for_each(|_| random::change(&mut case, &mut rng));
            let bound = Vec::from_iter(case.pods().filter(|(_, pod)| pod.node.is_some()).map(|(_, pod)| pod.clone()));
            for nth in 0..4 {
                let Pod { shape, owner, .. } = &bound[rng.below(bound.len())];
                case.add_pod(Pod::new(format!("more-{nth}"), shape.clone(), *owner, Time(0)));
            }
            contested += settle_as_the_naive_one_would(&mut scheduler.clone(), &mut case, seed);
            let messages =
                || Vec::from_iter(case.unbound_pods().step_by(5).map(|(id, _)| explain(&case, id).unwrap().message));
            let afresh = std::thread::scope(|scope| scope.spawn(messages).join().unwrap());
            assert_eq!(messages(), afresh, "seed {seed}");
            refused += afresh.len();
        }
    }
    assert!(contested > 300 && refused > 300, "only {contested} had a choice, and {refused} had none");
}

#[test]
fn explain_gives_the_naive_schedulers_nodes_and_scores() {
    for seed in seeds(100) {
        let cluster = random::cluster(seed, random::Priorities::Equal);
        for (id, pod) in cluster.unbound_pods().step_by(3) {
            let feasible = explain(&cluster, id).unwrap().feasible;
            let totals: std::collections::BTreeMap<_, _> =
                feasible.iter().map(|(node, score)| (*node, score.total())).collect();
            assert_eq!(totals, naive::scores(&cluster, pod), "seed {seed}: {}", pod.key());
        }
    }
}

#[test]
fn no_pod_is_left_waiting_once_a_change_lets_it_fit() {
    let mut rescued = 0;
    for seed in seeds(150) {
        let mut cluster = random::cluster(seed, random::Priorities::Equal);
        let (mut scheduler, mut rng) = (Scheduler::new(seed), Rng::new(seed, "changes"));
        settle(&mut scheduler, &mut cluster);
        for _ in 0..12 {
            random::change(&mut cluster, &mut rng);
            rescued += settle(&mut scheduler, &mut cluster).len();
            for (_, pod) in cluster.unbound_pods() {
                assert_eq!(naive::scores(&cluster, pod), Default::default(), "seed {seed}: {} waits", pod.key());
            }
        }
    }
    assert!(rescued > 100, "only {rescued} pods were let in by a change");
}

#[test]
fn a_waiting_pods_message_follows_the_cluster() {
    let mut cluster = Cluster::default();
    let owner = cluster.set_workload(Workload::new(WorkloadKey::new("shop", "Pod", "web"), Rules::Bare, Time(0)));
    let shape = Shape::new("shop".into(), Labels::default(), Labels::default(), Default::default(), Default::default());
    cluster.add_pod(Pod::new("web".to_owned(), shape, owner, Time(0)));
    let mut scheduler = Scheduler::new(0);
    scheduler.keep_messages_current();
    let mut marks_at = |cluster: &mut Cluster, seconds: i64| {
        let (changes, settings, mut actions) = (cluster.take_changes(), Settings::default(), Vec::new());
        scheduler.step(&mut Turn::new(cluster, &changes, Time(seconds * 1000), &settings, &mut actions));
        let message = |action| match action {
            Action::MarkUnschedulable { message, .. } => message.reasons.split('.').next().unwrap().to_owned(),
            other => panic!("{other:?}"),
        };
        (actions.into_iter().map(message).collect::<Vec<_>>().join("|"), scheduler.next_wake().map(|due| due.0 / 1000))
    };
    assert_eq!(marks_at(&mut cluster, 0), ("no nodes available to schedule pods".into(), Some(60)));
    assert_eq!(marks_at(&mut cluster, 60), (String::new(), None));
    cluster.set_node(Node { name: "worker-1".into(), cordoned: true, ..Node::default() });
    assert_eq!(marks_at(&mut cluster, 100), (String::new(), Some(160)));
    assert_eq!(marks_at(&mut cluster, 160), ("0/1 nodes are available: 1 node(s) were unschedulable".into(), None));
}

#[test]
fn preemption_takes_only_lesser_pods_and_makes_room() {
    let mut preemptions = 0;
    for seed in seeds(200) {
        let cluster = random::cluster(seed, random::Priorities::Mixed);
        for (id, pod) in cluster.unbound_pods().step_by(3) {
            let Some((node, victims)) = explain(&cluster, id).unwrap().preemption else { continue };
            let mut cleared = cluster.clone();
            for victim in victims.iter().map(|key| cluster.pod_id(key).unwrap()) {
                assert!(cluster.pod(victim).unwrap().shape.priority() < pod.shape.priority(), "seed {seed}");
                cleared.remove_pod(victim);
            }
            // Upstream's trial also takes terminating pods off a spread's count, though they were never on it.
            let miscounts = pod.shape.spec.spread.iter().any(|constraint| constraint.hard);
            assert!(miscounts || naive::scores(&cleared, pod).contains_key(&node), "seed {seed}: {}", pod.key());
            preemptions += 1;
        }
    }
    assert!(preemptions > 20, "only {preemptions} preemptions");
}

#[test]
fn each_kind_of_suggestion_lets_its_pod_in() {
    let mut kinds = BTreeSet::new();
    for seed in seeds(150) {
        let mut cluster = random::cluster(seed, random::Priorities::Equal);
        settle(&mut Scheduler::new(seed), &mut cluster);
        let waiting: Vec<_> = cluster.unbound_pods().map(|(id, _)| id).step_by(4).collect();
        for id in waiting {
            cluster.update_pod(id, |pod| pod.gated = seed % 10 == 0);
            for suggestion in suggest(&cluster, id) {
                let mut mended = cluster.clone();
                suggestion.fixes.iter().for_each(|fix| fix.apply(&mut mended, FixTarget::Pod(id)));
                let pod = mended.pod(id).unwrap();
                let feasible = naive::scores(&mended, pod);
                assert!(!pod.gated && !feasible.is_empty(), "seed {seed}: {suggestion:?}");
                assert!(suggestion.node.is_none_or(|node| feasible.contains_key(&node)), "seed {seed}: {suggestion:?}");
                kinds.extend(suggestion.fixes.iter().map(kind));
            }
        }
    }
    let all = "AddBiggerNode AddNode DeletePod DropHostPort DropNodeAffinity DropSelector Label LowerRequest \
               RaiseMaxSkew RemoveGates SkipDeadDomains SoftenAffinity SoftenAntiAffinity SoftenSpread Tolerate \
               Uncordon Untaint";
    assert_eq!(kinds, all.split(' ').map(String::from).collect());
}

fn kind(fix: &Fix) -> String {
    format!("{fix:?}").chars().take_while(char::is_ascii_alphabetic).collect()
}

#[test]
fn a_fit_that_counts_binds_agrees_with_a_new_one() {
    for seed in seeds(100) {
        let mut cluster = random::cluster(seed, random::Priorities::Equal);
        let waiting: Vec<_> = cluster.unbound_pods().map(|(id, _)| id).collect();
        let (last, others) = waiting.split_last().unwrap();
        let mut fit = Fit::new(&cluster, cluster.pod(*last).unwrap());
        let nodes: Vec<_> = cluster.nodes().map(|(id, _)| id).collect();
        for (pod, node) in others.iter().zip(nodes.iter().cycle()) {
            Action::Bind { pod: *pod, node: *node }.apply(&mut cluster, Time(0));
            fit.count_bound(&cluster, *pod);
        }
        let feasible = naive::scores(&cluster, cluster.pod(*last).unwrap());
        for (id, node) in cluster.nodes() {
            assert_eq!(
                fit.check(&cluster, id).is_ok(),
                feasible.contains_key(&node.name),
                "seed {seed}: {}",
                node.name
            );
        }
    }
}
