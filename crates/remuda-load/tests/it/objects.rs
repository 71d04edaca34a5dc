//! Kinds, versions, times and repeats, and the doubts about what is not played.

use remuda_model::CountOrPercent::{Count, Percent};
use remuda_model::{DoubtKind, Rolling, Rules, Scope, Span, Time, When};

use crate::*;

#[test]
fn old_versions_keep_their_old_defaults() {
    let old = |version: &str, kind: &str| {
        let template = format!("{{metadata: {{labels: {{app: web}}}}, spec: {{{CONTAINERS}}}}}");
        let loaded = load(&[&format!(
            "{{apiVersion: {version}, kind: {kind}, metadata: {{name: web}}, spec: {{template: {template}}}}}"
        )]);
        let workload = workload_named(&loaded.cluster, "web").clone();
        assert_eq!(workload.selector.to_string(), "app=web");
        workload.rules
    };
    for (version, step) in [("extensions/v1beta1", Count(1)), ("apps/v1beta1", Percent(25))] {
        let Rules::Deployment { rolling, .. } = old(version, "Deployment") else { panic!("not a Deployment") };
        assert_eq!(rolling, Some(Rolling { max_surge: step, max_unavailable: step }), "{version}");
    }
    assert_eq!(old("extensions/v1beta1", "DaemonSet"), Rules::DaemonSet { rolling: None });
    assert!(matches!(old("apps/v1beta1", "StatefulSet"), Rules::StatefulSet(rules) if rules.partition.is_none()));
    for (version, selects_all) in [("v1", true), ("v1beta1", false)] {
        let budget = format!(
            "{{apiVersion: policy/{version}, kind: PodDisruptionBudget, metadata: {{name: a}}, spec: {{selector: {{}}}}}}"
        );
        assert_eq!(load(&[&budget]).cluster.budgets().next().unwrap().selector.is_some(), selects_all);
    }
}

#[test]
fn an_object_without_a_kind_is_known_by_its_shape() {
    let cases = [
        ("Deployment", "strategy: {}", ""),
        ("StatefulSet", "serviceName: web", ""),
        ("DaemonSet", "updateStrategy: {}", ""),
        ("Job", "", "restartPolicy: Never"),
    ];
    let bare = |object: String, kind: &str| object.replace(&format!("kind: {kind}, "), "");
    for (kind, spec, pod_spec) in cases {
        let loaded = load(&[&bare(workload(kind, "", spec, pod_spec), kind)]);
        assert_eq!(workload_named(&loaded.cluster, "web").key.kind, kind);
    }
    let loaded =
        load(&[&bare(node("a"), "Node"), &bare(pod("name: a", "", ""), "Pod"), "{metadata: {name: a}, data: {}}"]);
    assert_eq!((loaded.cluster.node_count(), loaded.cluster.pod_count(), loaded.skipped["(no kind)"]), (1, 1, 1));
}

#[test]
fn a_custom_resource_that_shares_a_kinds_name_is_skipped() {
    let loaded =
        load(&[&node("a"), "{apiVersion: longhorn.io/v1beta2, kind: Node, metadata: {name: b}, spec: {taint: 1}}"]);
    assert_eq!((loaded.cluster.node_count(), loaded.skipped["Node.longhorn.io"]), (1, 1));
}

#[test]
fn of_the_same_object_twice_the_last_counts() {
    let [two, three] = ["replicas: 2", "replicas: 3"].map(|spec| workload("Deployment", "", spec, ""));
    assert!(load(&[&two, &two]).warnings.is_empty());
    let loaded = load(&[&two, &three]);
    assert_eq!(workload_named(&loaded.cluster, "web").replicas, 3);
    assert!(loaded.warnings[0].message().contains("the one at input.yaml:2 counts"));
}

#[test]
fn time_0_is_the_newest_creation_or_transition() {
    let at = |seconds: i64| Time(0) + Span::seconds(seconds);
    let ready = "{type: Ready, status: 'True', lastTransitionTime: '1970-01-01T00:01:00Z', lastHeartbeatTime: '1970-01-02T00:00:00Z'}";
    let dated = format!("{{kind: Node, metadata: {{name: a}}, status: {{conditions: [{ready}]}}}}");
    let leaving = "name: b, deletionTimestamp: '1970-01-01T01:02:00+01:00', deletionGracePeriodSeconds: 30";
    assert_eq!(load(&[&dated]).start, at(60));
    let loaded = load(&[&dated, &pod("name: a", "nodeName: a", ""), &pod(leaving, "nodeName: a", "")]);
    assert_eq!(loaded.start, at(90));
    let running = pod_named(&loaded.cluster, "a");
    assert_eq!((running.created, running.ready, running.containers_running), (at(90), true, true));
    assert!(pod_named(&loaded.cluster, "b").is_terminating());
}

#[test]
fn a_hook_is_open_ended_unless_all_that_it_does_is_known() {
    let shell = |script: &str| format!("exec: {{command: [/bin/sh, -ec, '{script}']}}");
    let cases = [
        ("sleep: {seconds: 7}".to_owned(), 7, false),
        (shell("touch /quit >/dev/null 2>&1 && sleep 5; kill -QUIT 1; sleep 10"), 15, false),
        (shell("sleep 5; nodetool drain"), 5, true),
        (shell("while pidof app; do sleep 1; done"), 1, true),
        (shell("sleep $DRAIN_SECONDS"), 0, true),
        ("exec: {command: [bash, /stop.sh]}".to_owned(), 0, true),
        ("httpGet: {path: /drain, port: 80}".to_owned(), 0, true),
    ];
    for (hook, sleep, is_open_ended) in cases {
        let loaded = load(&[&pod("name: a", &format!("containers: [{{lifecycle: {{preStop: {{{hook}}}}}}}]"), "")]);
        let found = pod_named(&loaded.cluster, "a").shape.spec.containers[0].pre_stop;
        assert_eq!((found.sleep, found.is_open_ended), (Span::seconds(sleep), is_open_ended), "{hook}");
    }
}

#[test]
fn probes_and_hooks_give_their_delays() {
    let cases = [
        ("readinessProbe: {initialDelaySeconds: 10}, startupProbe: {initialDelaySeconds: 4}", 10, 0),
        ("livenessProbe: {initialDelaySeconds: 60}, lifecycle: {preStop: {sleep: {seconds: 7}}}", 0, 7),
        ("lifecycle: {preStop: {exec: {command: [/bin/sleep, 15]}}}", 0, 15),
        ("lifecycle: {preStop: {exec: {command: [sh, -c, 'touch /quit && sleep 1m; nginx -s quit']}}}", 0, 60),
    ];
    for (fields, delay, sleep) in cases {
        let loaded = load(&[&pod("name: a", &format!("containers: [{{{fields}}}]"), "")]);
        let container = &pod_named(&loaded.cluster, "a").shape.spec.containers[0];
        assert_eq!(
            (container.probe_delay, container.pre_stop.sleep),
            (Span::seconds(delay), Span::seconds(sleep)),
            "{fields}"
        );
    }
}

#[test]
fn what_is_not_played_is_assumed_aloud() {
    let autoscaler = "{kind: HorizontalPodAutoscaler, metadata: {name: a}, spec: {minReplicas: 4, scaleTargetRef: {kind: Deployment, name: web}}}";
    let loaded = load(&[
        &workload("Deployment", "", "", "priorityClassName: gold, runtimeClassName: gvisor"),
        autoscaler,
        "{kind: CronJob, metadata: {name: nightly}}",
        "{kind: PodDisruptionBudget, metadata: {name: idle}, spec: {selector: {matchLabels: {app: db}}}}",
        "{kind: PodDisruptionBudget, metadata: {name: busy}, spec: {selector: {matchLabels: {app: web}}}}",
    ]);
    assert_eq!(workload_named(&loaded.cluster, "web").replicas, 4);
    assert_noted(&loaded, &["CronJobs", "default/nightly"]);
    assert_noted(&loaded, &["priority 0: gold"]);
    assert_noted(&loaded, &["RuntimeClasses", "gvisor"]);
    assert_noted(&loaded, &["protect nothing: default/idle"]);
    assert!(loaded.doubts.iter().all(|doubt| doubt.kind == DoubtKind::Assumption || doubt.when == When::Unplaced));
    assert_eq!(
        workload_named(&load(&[&workload("Deployment", "", "replicas: 2", ""), autoscaler]).cluster, "web").replicas,
        4
    );
}

#[test]
fn what_cannot_be_played_is_unmodelled_and_says_for_whom() {
    let web = |pod_spec| workload("Deployment", EXPORTED, "", pod_spec);
    let cases = [
        (web("resourceClaims: [{name: gpu}]"), "resourceClaims", Some("default/Deployment/web")),
        (web("schedulerName: volcano"), "scheduler volcano", Some("default/Deployment/web")),
        (
            web("volumes: [{name: a, gcePersistentDisk: {pdName: a}}]"),
            "gcePersistentDisk",
            Some("default/Deployment/web"),
        ),
        (
            web("tolerations: [{key: sla, operator: Gt, value: '9'}]"),
            "tolerations.operator",
            Some("default/Deployment/web"),
        ),
        (
            "{apiVersion: monitoring.coreos.com/v1, kind: Prometheus, metadata: {name: a}}".into(),
            "operator",
            Some("default/Prometheus/a"),
        ),
        ("{apiVersion: karpenter.sh/v1beta1, kind: NodePool, metadata: {name: a}}".into(), "Karpenter", None),
    ];
    for (object, wanted, about) in cases {
        let mut doubts = load(&[&node("a"), &object]).doubts;
        doubts.retain(|doubt| !doubt.text.starts_with("the export is partial"));
        let [doubt] = &doubts[..] else { panic!("{doubts:?}") };
        assert!(doubt.kind == DoubtKind::Unmodelled && doubt.text.contains(wanted), "{doubt:?}");
        let first = if let Scope::Workloads(keys) | Scope::Unseen(keys) = &doubt.scope {
            Some(keys[0].to_string())
        } else {
            None
        };
        assert_eq!(first.as_deref(), about);
    }
}

#[test]
fn only_the_helm_hooks_that_an_install_runs_count() {
    for (hook, pods) in [("test", 0), ("test-success", 0), ("pre-delete,post-rollback", 0), ("pre-install,test", 1)] {
        let hooked = pod(&format!("name: a, annotations: {{helm.sh/hook: '{hook}'}}"), "", "");
        assert_eq!(load(&[&node("worker"), &hooked]).cluster.pod_count(), pods, "{hook}");
    }
}
