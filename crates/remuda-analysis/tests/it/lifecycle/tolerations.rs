//! Eviction by NoExecute taints.

use remuda_engine::Action;
use remuda_model::{Span, Taint};

use super::bench::Bench;
use super::fixtures::*;

fn timed(key: &str, seconds: i64) -> String {
    format!("{{key: {key}, operator: Exists, effect: NoExecute, tolerationSeconds: {seconds}}}")
}

fn one_pod(tolerations: &[String]) -> [String; 2] {
    [home_and_spares(1), pod("web", "", &format!("tolerations: [{}]", tolerations.join(", ")))]
}

fn deletions(bench: &Bench) -> Vec<f64> {
    bench.times(|action| matches!(action, Action::Delete { .. }))
}

#[test]
fn the_first_matching_toleration_decides_when_a_pod_is_evicted() {
    let lasting = || "{key: disk, operator: Exists}".to_owned();
    let cases: [(&str, &[String], &[f64]); 10] = [
        ("none", &[], &[10.0]),
        ("another value", &["{key: disk, value: good}".into()], &[10.0]),
        ("no time limit", &[lasting()], &[]),
        ("any taint", &["{operator: Exists}".into()], &[]),
        ("a minute", &[timed("disk", 60)], &[70.0]),
        ("negative", &[timed("disk", i64::MIN)], &[10.0]),
        ("too long to count", &[timed("disk", i64::MAX)], &[]),
        ("the longer comes first", &[timed("disk", 60), timed("disk", 5)], &[70.0]),
        ("timed, then lasting", &[timed("disk", 60), lasting()], &[70.0]),
        ("lasting, then timed", &[lasting(), timed("disk", 60)], &[]),
    ];
    for (case, tolerations, evicted) in cases {
        let outcome = play(&one_pod(tolerations), "", &["{at: 10s, taint: {node: home, taint: 'disk=bad:NoExecute'}}"]);
        assert_eq!(evictions(&outcome, "taint"), evicted, "{case}");
        assert_eq!(outcome["settled"], true, "{case}");
    }
}

#[test]
fn a_running_countdown_never_moves() {
    type Edits<'a> = &'a [(u32, &'a str)];
    let cases: [(&str, Edits, &[f64]); 7] = [
        ("a shorter one comes", &[(10, "long:NoExecute"), (20, "short:NoExecute")], &[110.0]),
        ("one of no time comes", &[(10, "long:NoExecute"), (20, "zero:NoExecute")], &[110.0]),
        ("a shorter one comes at once", &[(10, "long:NoExecute"), (10, "short:NoExecute")], &[110.0]),
        ("its own goes", &[(10, "short:NoExecute"), (20, "long:NoExecute"), (30, "short-")], &[40.0]),
        ("an untolerated one comes", &[(10, "long:NoExecute"), (20, "other:NoExecute")], &[20.0]),
        ("the last goes", &[(10, "long:NoExecute"), (20, "long-")], &[]),
        ("it comes back", &[(10, "long:NoExecute"), (20, "long-"), (30, "long:NoExecute")], &[130.0]),
    ];
    let cluster = one_pod(&[timed("long", 100), timed("short", 30), timed("zero", 0)]);
    for (case, edits, evicted) in cases {
        let step = |(at, edit): &(u32, &str)| format!("{{at: {at}s, taint: {{node: home, taint: '{edit}'}}}}");
        let steps = edits.iter().map(step).collect::<Vec<_>>().join(", ");
        assert_eq!(evictions(&play(&cluster, "", &[&steps]), "taint"), evicted, "{case}");
    }
}

#[test]
fn a_budget_does_not_hold_back_a_taint() {
    let cluster = [home_and_spares(1), owner("Deployment", "web", 2, ""), budget("web", "web", "maxUnavailable: 0")];
    let outcome = play(&cluster, "", &["{at: 10s, taint: {node: home, taint: 'disk:NoExecute'}}"]);
    assert_eq!(evictions(&outcome, "taint"), [10.0, 10.0]);
}

#[test]
fn a_static_pod_outlasts_any_taint() {
    let cluster = [home_and_spares(1), pod("etcd-home", "annotations: {kubernetes.io/config.mirror: abc}", "")];
    let outcome = play(&cluster, "", &["{at: 10s, taint: {node: home, taint: 'disk:NoExecute'}}"]);
    assert_eq!(evictions(&outcome, "taint"), [0.0; 0]);
    assert_eq!(outcome["pods"][0]["ready"], true);
}

#[test]
fn a_restart_recalls_a_countdown_where_the_cluster_dates_it() {
    // The taint comes at 10 s and is tolerated for 100 s. The controller restarts at 60 s.
    let cases = [
        ("bound before the taint", true, Some(0), 110.0),
        ("bound after it", true, Some(25), 125.0),
        ("no timeAdded", false, Some(0), 160.0),
        ("no time of binding", true, None, 160.0),
        ("a clock that runs ahead", true, Some(500), 160.0),
    ];
    for (case, dated, bound, evicted) in cases {
        let mut bench = Bench::new(&one_pod(&[timed("disk", 100)]), "");
        let taint: Taint = "disk:NoExecute".parse().unwrap();
        bench.edit_pod(|pod, start| pod.bound = bound.map(|seconds| start + Span::seconds(seconds)));
        bench.run_to(10).edit_home(|node, now| node.add_taint(taint, dated.then_some(now)));
        bench.run_to(60).restart().run_to(1000);
        assert_eq!(deletions(&bench), [evicted], "{case}");
    }
}

#[test]
fn a_stale_view_keeps_a_countdown_unless_its_taint_is_a_new_one() {
    for (case, added_again, evicted) in [("the same taint", false, 110.0), ("a new one", true, 140.0)] {
        let mut bench = Bench::new(&one_pod(&[timed("disk", 100)]), "");
        bench.edit_pod(|pod, start| pod.bound = Some(start));
        bench.run_to(10).edit_home(|node, _| node.add_taint("disk:NoExecute".parse().unwrap(), None));
        bench.run_to(40).edit_home(|node, now| node.taints[0].1 = added_again.then_some(now));
        bench.stall_to(60).run_to(1000);
        assert_eq!(deletions(&bench), [evicted], "{case}");
    }
}

#[test]
fn a_deletion_that_failed_is_tried_again_without_a_new_wait() {
    let mut bench = Bench::new(&one_pod(&[timed("disk", 100)]), "");
    bench.edit_home(|node, _| node.add_taint("disk:NoExecute".parse().unwrap(), None));
    bench.run_to(103).edit_pod(|pod, _| pod.leaving = None).run_to(1000);
    assert_eq!(deletions(&bench), [100.0, 103.0]);
}
