//! Condition rules.

use remuda_engine::Action;
use remuda_model::{InstanceState, Status, names};
use serde_json::{Value, json};

use crate::lifecycle::bench::Bench;
use crate::lifecycle::fixtures::*;
use crate::{matching, times};

const TAINT: &str = "conditionRules: [{condition: KernelDeadlock, for: 1m, taint: 'sick:NoSchedule'}]";
const TAINT_AND_DRAIN: &str =
    "conditionRules: [{condition: KernelDeadlock, for: 1m, taint: 'sick:NoSchedule', drain: true}]";

fn deadlock(at: u32, target: &str, status: &str) -> String {
    format!("{{at: {at}s, condition: {{{target}, type: KernelDeadlock, status: '{status}'}}}}")
}

fn pooled(name: &str) -> String {
    node(name, "remuda.dev/pool: general, node.kubernetes.io/instance-type: m5.xlarge", "", "")
}

fn sick_taints(outcome: &Value, event: &str) -> Vec<f64> {
    times(outcome, json!({"event": event, "taint": "sick:NoSchedule"}))
}

#[test]
fn a_rule_acts_after_its_wait_and_undoes_it_when_the_condition_clears() {
    type Statuses<'a> = &'a [(u32, &'a str)];
    let cases: [(&str, Statuses, &[f64], &[f64]); 5] = [
        ("it lasts", &[(10, "True")], &[70.0], &[]),
        ("it clears", &[(10, "True"), (200, "False")], &[70.0], &[200.0]),
        ("it clears in time", &[(10, "True"), (69, "False")], &[], &[]),
        ("it comes back", &[(10, "True"), (40, "False"), (50, "True")], &[110.0], &[]),
        ("the detector loses sight", &[(10, "True"), (100, "Unknown"), (200, "False")], &[70.0], &[200.0]),
    ];
    for (case, statuses, acted, undid) in cases {
        let steps: Vec<String> = statuses.iter().map(|(at, status)| deadlock(*at, "node: home", status)).collect();
        let cluster = [home_and_spares(1), owner("Deployment", "web", 1, "")];
        let outcome = play(&cluster, TAINT_AND_DRAIN, &[OPEN_SPARES, &steps.join(", ")]);
        assert_eq!(sick_taints(&outcome, "TaintAdded"), acted, "{case}");
        assert_eq!(evictions(&outcome, "api"), acted, "{case}");
        assert_eq!(sick_taints(&outcome, "TaintRemoved"), undid, "{case}");
        assert_eq!(final_taints(&outcome, "home").len(), 2 * (acted.len() - undid.len()), "{case}");
    }
}

#[test]
fn it_undoes_only_what_it_did_itself() {
    let cases = [
        ("{at: 5s, cordon: {node: home}}", "unschedulable:NoSchedule"),
        ("{at: 5s, taint: {node: home, taint: 'sick:NoSchedule'}}", "sick:NoSchedule"),
        ("{at: 5s, taint: {node: home, taint: 'sick=mine:NoSchedule'}}", "sick=mine:NoSchedule"),
        ("{at: 100s, taint: {node: home, taint: 'sick=mine:NoSchedule'}}", "sick=mine:NoSchedule"),
    ];
    for (step, left) in cases {
        let steps = [step, &deadlock(10, "node: home", "True"), &deadlock(200, "node: home", "False")];
        let outcome = play(&[home_and_spares(1)], TAINT_AND_DRAIN, &steps);
        assert_eq!(said(&outcome, "has KernelDeadlock=True, so"), [70.0], "{step}");
        assert_eq!(final_taints(&outcome, "home"), [left], "{step}");
    }
}

#[test]
fn a_taint_that_two_rules_want_stays_until_both_conditions_clear() {
    let rules = "conditionRules: [{condition: KernelDeadlock, taint: 'sick:NoSchedule'}, \
                 {condition: NTPProblem, taint: 'sick:NoSchedule'}]";
    let clock = |at, status| deadlock(at, "node: home", status).replace("KernelDeadlock", "NTPProblem");
    let steps = [
        deadlock(10, "node: home", "True"),
        clock(20, "True"),
        deadlock(30, "node: home", "False"),
        clock(40, "False"),
    ];
    let outcome = play(&[home_and_spares(1)], rules, &[&steps.join(", ")]);
    assert_eq!((sick_taints(&outcome, "TaintAdded"), sick_taints(&outcome, "TaintRemoved")), (vec![10.0], vec![40.0]));
}

#[test]
fn a_restart_neither_waits_again_nor_forgets_what_to_undo() {
    let mut bench = Bench::new(&[home_and_spares(1)], TAINT_AND_DRAIN);
    let before = bench.home().clone();
    bench.run_to(10).edit_home(|node, now| node.set_condition("KernelDeadlock".into(), Status::True, now));
    bench.run_to(40).restart().run_to(100).restart().run_to(200);
    // It clears while no controller runs.
    bench.edit_home(|node, now| node.set_condition("KernelDeadlock".into(), Status::False, now)).restart();
    assert_eq!(bench.times(|action| matches!(action, Action::Cordon { .. })), [70.0, 200.0]);
    assert_eq!((&bench.home().taints, &bench.home().annotations), (&before.taints, &before.annotations));
}

#[test]
fn only_so_many_nodes_are_treated_at_once() {
    let cases: [(&str, &[f64]); 3] = [
        ("", &[70.0, 70.0, 200.0]),
        ("remedyMaxNodes: 1", &[70.0, 200.0]),
        ("remedyMaxNodes: 21%", &[70.0, 70.0, 70.0]),
    ];
    for (limit, tainted) in cases {
        let steps = [deadlock(10, "selector: marked=y", "True"), deadlock(200, "node: a-1", "False")];
        let outcome = play(&[zone("a", 10, 3)], &format!("{TAINT}, {limit}"), &[&steps.join(", ")]);
        assert_eq!(sick_taints(&outcome, "TaintAdded"), tainted, "{limit}");
        let held = 3 - tainted.iter().filter(|at| **at == 70.0).count();
        assert_eq!(said(&outcome, "and waits"), vec![70.0; held], "{limit}");
    }
}

#[test]
fn the_rules_stop_while_too_many_nodes_are_sick() {
    let cases = [
        ("half", 6, 3, "", true),
        ("less", 7, 3, "", false),
        ("one of two", 2, 1, "", false),
        ("a count", 20, 2, "remedyStopThreshold: 2", true),
        ("a higher share", 6, 3, "remedyStopThreshold: 60%", false),
    ];
    for (case, nodes, sick, threshold, stops) in cases {
        let steps = [deadlock(10, "selector: marked=y", "True"), deadlock(200, "node: a-1", "False")];
        let outcome = play(&[zone("a", nodes, sick)], &format!("{TAINT}, {threshold}"), &[&steps.join(", ")]);
        assert_eq!(sick_taints(&outcome, "TaintAdded")[0], if stops { 200.0 } else { 70.0 }, "{case}");
        assert_eq!(said(&outcome, "condition rules stop"), Vec::from_iter(stops.then_some(10.0)), "{case}");
        assert_eq!(said(&outcome, "condition rules resume"), Vec::from_iter(stops.then_some(200.0)), "{case}");
    }
}

#[test]
fn stopping_halts_a_drain_that_is_under_way() {
    let cluster = [home_and_spares(3), owner("Deployment", "web", 3, ""), budget("web", "web", "maxUnavailable: 1")];
    let steps = [
        deadlock(10, "node: home", "True"),
        deadlock(75, "node: spare-1", "True"),
        deadlock(100, "node: spare-1", "False"),
    ];
    let outcome = play(&cluster, TAINT_AND_DRAIN, &[OPEN_SPARES, &steps.join(", ")]);
    assert_eq!(evictions(&outcome, "api"), [70.0, 100.0, 115.0]);
}

#[test]
fn a_drain_leaves_daemon_pods_and_no_execute_takes_them_with_a_warning() {
    let cases = [
        ("MemoryPressure", "drain: true", "", true),
        ("OutOfDisk", "taint: 'full:NoSchedule', drain: true", "", true),
        ("OutOfDisk", "taint: 'full:NoExecute'", "tolerations: [{key: full, operator: Exists}]", true),
        ("OutOfDisk", "taint: 'full:NoExecute'", "", false),
        ("MemoryPressure", "taint: 'node.kubernetes.io/memory-pressure:NoExecute'", "", false),
    ];
    for (condition, action, daemon, stays) in cases {
        let cluster = [home_and_spares(1), owner("Deployment", "web", 1, ""), owner("DaemonSet", "logs", 0, daemon)];
        let step = format!("{{at: 10s, condition: {{node: home, type: {condition}, status: 'True'}}}}");
        let outcome = play(&cluster, &format!("conditionRules: [{{condition: {condition}, {action}}}]"), &[&step]);
        let left: Vec<&Value> =
            matching(&outcome, "pods", json!({"node": "home"})).iter().map(|pod| &pod["workload"]).collect();
        assert_eq!(left, Vec::from_iter(stays.then_some("default/DaemonSet/logs")), "{action}");
        assert_eq!(warns(&outcome, "default/DaemonSet/logs"), !stays, "{action}");
    }
}

#[test]
fn a_node_is_put_out_of_service_only_once_its_machine_is_off() {
    let rule = "conditionRules: [{condition: Ready, status: Unknown, outOfService: true}]";
    let fence = json!({"event": "TaintAdded", "taint": "node.kubernetes.io/out-of-service*"});
    for (step, fenced) in [("terminate: {node: home}", &[50.0][..]), ("fail: {node: home, podsKeepRunning: true}", &[])]
    {
        let outcome = play(&[home_and_spares(1)], rule, &[&format!("{{at: 0s, {step}}}")]);
        assert_eq!(times(&outcome, fence.clone()), fenced, "{step}");
    }
}

#[test]
fn the_out_of_service_taint_waits_for_the_provider_and_stays_until_the_node_is_back() {
    let rule = "conditionRules: [{condition: Ready, status: Unknown, for: 30s, outOfService: true}]";
    let mut bench = Bench::new(&[home_and_spares(1), pod("db", "", "")], rule);
    bench.edit_home(|node, now| node.set_condition("Ready".into(), Status::Unknown, now));
    bench.run_to(100).set_machine(InstanceState::Stopped).run_to(150).set_machine(InstanceState::Running).run_to(200);
    assert_eq!(bench.times(|action| matches!(action, Action::Delete { .. })), [100.0]);
    assert!(bench.home().has_taint(names::OUT_OF_SERVICE, None));
    bench.edit_home(|node, now| node.set_condition("Ready".into(), Status::True, now)).run_to(300);
    assert_eq!(bench.home().taints, []);
}

#[test]
fn a_rule_replaces_a_node_of_a_pool() {
    let cluster = [pooled("home"), pooled("other"), owner("Deployment", "web", 2, "")];
    let rule = "conditionRules: [{condition: KernelDeadlock, drain: true, replace: true}]";
    let outcome = play(&cluster, rule, &[&deadlock(10, "node: home", "True")]);
    assert_eq!(times(&outcome, json!({"event": "NodeRemoved", "node": "home"})).len(), 1);
    assert_eq!(matching(&outcome, "nodes", json!({"pool": "general", "ready": "True", "taints": []})).len(), 2);
}

#[test]
fn replacing_a_silent_node_turns_it_off_and_so_frees_its_stateful_pod() {
    let cluster = [
        pooled("home"),
        zone("spare", 1, 0),
        owner("StatefulSet", "db", 1, "nodeSelector: {remuda.dev/pool: general}"),
    ];
    for replace in [true, false] {
        let rule =
            format!("conditionRules: [{{condition: Ready, status: Unknown, outOfService: true, replace: {replace}}}]");
        let outcome = play(&cluster, &rule, &["{at: 0s, fail: {node: home}}"]);
        let fenced = times(&outcome, json!({"event": "TaintAdded", "taint": "node.kubernetes.io/out-of-service*"}));
        assert_eq!(fenced.len(), usize::from(replace));
        assert_eq!(matching(&outcome, "pods", json!({"pod": "default/db-0", "ready": true})).len(), fenced.len());
    }
}

#[test]
fn doubtful_rules_get_a_warning() {
    let cases = [
        ("{condition: KernelDeadlok, drain: true}", "did you mean KernelDeadlock?"),
        ("{condition: KernelDeadlock, replace: true}", "cannot replace home"),
    ];
    for (rule, words) in cases {
        let outcome = play(&[home_and_spares(0)], &format!("conditionRules: [{rule}]"), &[]);
        assert!(warns(&outcome, words), "{rule}: {}", outcome["warnings"]);
    }
}

#[test]
fn a_bad_rule_is_refused_with_a_hint() {
    let rules = [
        ("KernelDeadlock", "expected a rule such as"),
        ("{drain: true}", "needs a condition"),
        ("{condition: 'a,b', drain: true}", "not a valid key"),
        ("{condition: X}", "does nothing"),
        ("{condition: X, drian: true}", "did you mean \"drain\"?"),
        ("{condition: X, drain: maybe}", "expected true or false"),
        ("{condition: X, drain: true, for: 60}", "not a duration"),
        ("{condition: X, drain: true, status: Bad}", "use True, False or Unknown"),
        ("{condition: X, taint: sick}", "has no effect"),
        ("{condition: X, taint: 'node.kubernetes.io/not-ready:NoSchedule'}", "use a key of your own"),
        ("{condition: X, taint: 'node.kubernetes.io/out-of-service:NoExecute'}", "outOfService: true"),
        ("{condition: X, outOfService: true}", "only for unreachable nodes"),
        ("{condition: Ready, drain: true}", "every healthy node"),
    ];
    let limits = [("remedyMaxNodes: 0", "from 1 up"), ("remedyStopThreshold: 101%", "from 1% to 100%")];
    let rules = rules.map(|(rule, words)| (format!("conditionRules: [{rule}]"), words));
    for (setting, words) in rules.into_iter().chain(limits.map(|(setting, words)| (setting.to_owned(), words))) {
        let faults = crate::try_rehearse(&home_and_spares(0), &format!("settings: {{{setting}}}")).unwrap_err();
        assert!(faults[0].to_string().contains(words) && faults[0].place().is_some(), "{setting}: {}", faults[0]);
    }
}
