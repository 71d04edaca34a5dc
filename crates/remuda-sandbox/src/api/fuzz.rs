//! Random selectors and damaged writes, through the whole path of a request.

use remuda_model::Rng;
use serde_json::{Value, json};

use super::{Content, Request, answer};
use crate::backend::Storing;
use crate::json::Json;
use crate::patch::{APPLY, JSON, MERGE, STRATEGIC};
use crate::seeds::seeds;
use crate::state::Shared;

const MAPS: &str = "/api/v1/namespaces/default/configmaps";
const DEPLOYMENTS: &str = "/apis/apps/v1/namespaces/default/deployments";
const PLAIN: &str = "application/json";

fn call(shared: &Shared, method: &str, path: &str, media_type: &str, body: &Value) -> Value {
    let head = hyper::Request::builder().method(method).uri(path).header("content-type", media_type);
    let request = Request::new(head.body(()).unwrap().into_parts().0, body.to_string().into());
    let bytes = match answer(&request, shared).content {
        Content::Whole(bytes) => bytes,
        Content::Chunks(chunks) => chunks.flatten().collect(),
        Content::Watch(_) => panic!("{path} is a watch"),
    };
    serde_json::from_slice(&bytes).unwrap()
}

fn pick<T: Clone>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.below(choices.len())].clone()
}

#[test]
fn selectors_list_just_the_documents_that_meet_every_term() {
    let shared = Shared::new(Box::new(Storing), String::new());
    let names = ["a", "b", "c"];
    for name in names {
        call(&shared, "POST", MAPS, PLAIN, &json!({"metadata": {"name": name, "labels": {"own": name}}}));
    }
    let list = |labels: &str, fields: &str| {
        let pairs = [("labelSelector", labels), ("fieldSelector", fields)];
        let query = form_urlencoded::Serializer::new(String::new()).extend_pairs(pairs).finish();
        call(&shared, "GET", &format!("{MAPS}?{query}"), PLAIN, &json!({}))
    };
    for seed in seeds(500) {
        let rng = &mut Rng::new(seed, "selectors");
        let (mut expected, mut terms) = (names.to_vec(), [vec!["own".to_owned()], Vec::new()]);
        for _ in 0..rng.below(4) {
            let (side, sign, name) =
                (rng.below(2), pick(rng, &["=", "==", "!=", "!="]), pick(rng, &["a", "b", "z", ""]));
            terms[side].push(format!("{}{sign}{name}", ["own", "metadata.name"][side]));
            expected.retain(|held| (*held == name) != (sign == "!="));
        }
        let mut texts = terms.map(|terms| terms.join(","));
        let listed = list(&texts[0], &texts[1]);
        let found: Vec<&str> = listed.list("items").iter().map(|item| item.text("metadata.name")).collect();
        assert_eq!(found, expected, "seed {seed}: {texts:?}");

        let text = &mut texts[rng.below(2)];
        text.insert_str(rng.below(text.len() + 1), pick(rng, &["\\", ",", "=", "!", "(", " ", "é", "\0", "."]));
        let reply = list(&texts[0], &texts[1]);
        assert!(reply["kind"] == "ConfigMapList" || reply["code"] == 400, "seed {seed}: {texts:?}: {reply}");
    }
}

fn deployment() -> Value {
    let container = json!({
        "name": "main",
        "image": "app",
        "ports": [{"containerPort": 80}],
        "resources": {"limits": {"cpu": "1", "memory": "1Gi"}},
        "readinessProbe": {"tcpSocket": {"port": 80}, "initialDelaySeconds": 5},
    });
    let toleration = json!({"key": "a", "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 5});
    json!({
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": {"name": "web", "labels": {"app": "web"}, "annotations": {"a": "b"}},
        "spec": {
            "replicas": 2,
            "strategy": {"rollingUpdate": {"maxSurge": "25%"}},
            "selector": {"matchLabels": {"app": "web"}},
            "template": {
                "metadata": {"labels": {"app": "web"}},
                "spec": {"containers": [container], "tolerations": [toleration]},
            },
        },
    })
}

/// The JSON pointer of a random value.
fn somewhere(rng: &mut Rng, value: &Value) -> String {
    let step = match value {
        _ if rng.chance(0.1) => None,
        Value::Object(map) => map.iter().nth(rng.below(map.len())).map(|(key, inner)| (key.clone(), inner)),
        Value::Array(items) => items.first().map(|inner| ("0".to_owned(), inner)),
        _ => None,
    };
    step.map(|(key, inner)| format!("/{key}{}", somewhere(rng, inner))).unwrap_or_default()
}

#[test]
fn a_damaged_write_is_stored_as_it_is_answered_or_changes_nothing() {
    let shared = Shared::new(Box::new(Storing), String::new());
    let oddities = json!([
        null, true, -1, 0, 7, 0.5, i32::MAX, i64::MAX, u64::MAX, "", "x", "8Ei", "-1%", "é\0", [], [null], [[]], {},
        {"$patch": "delete"}, {"$patch": 1}, [{"$patch": "replace"}], {"$retainKeys": 1}, {"name": null},
    ]);
    let path = format!("{DEPLOYMENTS}/web");
    let get = || call(&shared, "GET", &path, PLAIN, &json!({}));
    let mut refused = 0;
    for seed in seeds(300) {
        let rng = &mut Rng::new(seed, "writes");
        call(&shared, "DELETE", &path, PLAIN, &json!({}));
        let before = call(&shared, "POST", DEPLOYMENTS, PLAIN, &deployment());
        assert_eq!(before["kind"], "Deployment", "seed {seed}: {before}");
        let (mut body, oddity) = (deployment(), pick(rng, oddities.list("")));
        let (at, from) = (somewhere(rng, &body), somewhere(rng, &body));
        *body.pointer_mut(&at).unwrap() = oddity.clone();
        let operation = pick(rng, &["add", "replace", "remove", "move", "copy", "test"]);
        let (method, media_type, body) = match pick(rng, &[PLAIN, MERGE, STRATEGIC, APPLY, JSON]) {
            PLAIN => ("PUT", PLAIN, body),
            JSON => ("PATCH", JSON, json!([{"op": operation, "path": at, "from": from, "value": oddity}])),
            patch => ("PATCH", patch, body),
        };
        let reply = call(&shared, method, &format!("{path}?fieldManager=fuzz"), media_type, &body);
        let is_refused = reply["kind"] == "Status";
        refused += usize::from(is_refused);
        assert_eq!(&get(), if is_refused { &before } else { &reply }, "seed {seed}: {media_type} {body}");
    }
    let all = seeds(300).count();
    assert!((all / 10..=all - all / 10).contains(&refused), "{refused} of {all}");
}
