//! Holds defaults, admission and validation to the answers of a real API server.

use remuda_document::{Value, parse, read_file};
use remuda_load::read_manifests;
use remuda_model::read::{self, Object};
use remuda_model::{Cluster, Template, Time, admit};

use crate::conformance;

/// What Remuda would hold of an object that was created, in a form that compares and prints.
fn created(cluster: &Cluster, value: Value) -> Result<String, String> {
    let object = read::object(value.get("kind").as_str(), value.get("apiVersion").as_str(), value);
    Ok(match object.map_err(|faults| faults[0].diagnostic.to_string())? {
        Object::Pod(given) if given.exported => format!("{:?}", given.pod.shape),
        Object::Pod(given) => {
            let namespace = given.pod.shape.namespace;
            let shape = admit(cluster, namespace, &given.template())?;
            let again = admit(cluster, namespace, &Template { spec: shape.spec.clone(), ..given.template() });
            assert_eq!(again.as_ref(), Ok(&shape), "admission is idempotent");
            format!("{shape:?}")
        }
        // A Job's selector and labels hold its UID.
        Object::Workload(given) if given.workload.key.kind == "Job" => {
            format!("{:?}", (given.workload.rules, given.workload.replicas))
        }
        Object::Workload(given) => {
            let workload = given.workload;
            format!("{:?}", (workload.rules, workload.replicas, workload.selector, workload.template))
        }
        // The server adds not-ready, until a kubelet reports.
        Object::Node(given) => {
            format!("{:?}", given.node.taints().filter(|taint| taint.key == "k").collect::<Vec<_>>())
        }
        Object::Budget(budget) => format!("{:?}", (budget.selector, budget.limit, budget.always_allows_unhealthy)),
        other => panic!("{other:?} is not compared"),
    })
}

#[test]
fn objects_are_completed_or_refused_as_the_api_server_does() {
    let mut cluster = Cluster::default();
    for object in read_manifests(&conformance("admission/setup.yaml")).unwrap() {
        cluster.apply(&object, Time(0)).unwrap();
    }
    let answers = read_file(&conformance("admission/answers.json")).unwrap();
    let cases = std::fs::read_to_string(conformance("admission/cases.yaml")).unwrap();
    let answers = answers[0].root();
    let recorded: Vec<&str> = answers.items().filter_map(|answer| answer.get("case").as_str()).collect();
    assert_eq!(recorded, cases.lines().filter_map(|line| line.strip_prefix("--- ")).collect::<Vec<_>>());

    let mut disagreements = Vec::new();
    for (answer, case) in answers.items().zip(recorded) {
        let ours = created(&cluster, parse("case.yaml", &format!("--- {case}")).unwrap()[0].root());
        let theirs = match answer.get("refused").as_str() {
            Some(refusal) => Err(refusal),
            None => Ok(created(&cluster, answer.get("stored")).unwrap()),
        };
        if ours.as_ref().ok() != theirs.as_ref().ok() {
            disagreements.push(format!("{case}\n  Remuda: {ours:?}\n  server: {theirs:?}"));
        }
    }
    assert!(disagreements.is_empty(), "{}", disagreements.join("\n"));
}
