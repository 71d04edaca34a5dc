//! Watches, pages and the backend's seam, where kubectl cannot show them.

use std::sync::{Arc, Mutex};

use remuda_model::{Span, Time};
use serde_json::{Value, json};

use super::{Content, Request, Watcher, answer};
use crate::backend::{Backend, Storing, Usage, Via, Write, Written};
use crate::json::Json;
use crate::resource::Resource;
use crate::state::Shared;
use crate::status::Status;
use crate::store::{Doc, Event, Key, Store};

const MAPS: &str = "/api/v1/namespaces/default/configmaps";
const PODS: &str = "/api/v1/namespaces/default/pods";

struct Cluster(Shared);

impl Cluster {
    fn new(backend: impl Backend + 'static) -> Cluster {
        Cluster(Shared::new(Box::new(backend), String::new()))
    }

    fn send(&self, method: &str, path: &str, body: &Value) -> Content {
        let media_type = if method == "PATCH" { crate::patch::MERGE } else { "application/json" };
        let head = hyper::Request::builder().method(method).uri(path).header("content-type", media_type);
        answer(&Request::new(head.body(()).unwrap().into_parts().0, body.to_string().into()), &self.0).content
    }

    fn call(&self, method: &str, path: &str, body: Value) -> Value {
        let bytes = match self.send(method, path, &body) {
            Content::Whole(bytes) => bytes,
            Content::Chunks(chunks) => chunks.flatten().collect(),
            Content::Watch(_) => panic!("{path} is a watch"),
        };
        serde_json::from_slice(&bytes).unwrap()
    }

    fn get(&self, path: &str) -> Value {
        self.call("GET", path, json!({}))
    }

    fn put(&self, name: &str, colour: &str) -> u64 {
        let metadata = json!({"namespace": "default", "name": name, "labels": {"colour": colour}});
        let map = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata});
        self.0.with(|state| state.store.put(Resource::CONFIG_MAPS, map).version)
    }

    fn watch(&self, query: &str) -> Box<Watcher> {
        let Content::Watch(watcher) = self.send("GET", &format!("{MAPS}?watch=true&{query}"), &json!({})) else {
            panic!()
        };
        watcher
    }

    /// As `ADDED a`.
    fn events(&self, watcher: &mut Watcher, bookmark: bool) -> Vec<String> {
        let lines = String::from_utf8(watcher.poll(&self.0, bookmark)).unwrap();
        let summary = |event: Value| {
            let about = ["metadata.name", "reason", "metadata.annotations", "metadata.resourceVersion"];
            let about = about.iter().map(|path| event["object"].at(path)).find(|value| !value.is_null()).unwrap();
            format!("{} {}", event.text("type"), crate::json::plain(about))
        };
        lines.lines().map(|line| summary(serde_json::from_str(line).unwrap())).collect()
    }
}

#[test]
fn a_watch_sees_documents_enter_and_leave_its_selector() {
    let cluster = Cluster::new(Storing);
    let listed_at = cluster.put("a", "red");
    cluster.put("b", "blue");
    cluster.put("b", "red");
    let mut watcher =
        cluster.watch(&format!("labelSelector=colour%3Dred&resourceVersion={listed_at}&allowWatchBookmarks=true"));
    cluster.put("a", "red");
    cluster.call("PATCH", &format!("{MAPS}/a"), json!({"data": {"k": "v"}}));
    cluster.put("b", "blue");
    cluster.call("DELETE", &format!("{MAPS}/a"), json!({}));
    assert_eq!(cluster.events(&mut watcher, false), ["ADDED b", "MODIFIED a", "DELETED b", "DELETED a"]);
    let newest = cluster.put("c", "blue");
    assert_eq!(cluster.events(&mut watcher, true), [format!("BOOKMARK {newest}")]);
}

#[test]
fn initial_events_end_with_a_bookmark() {
    let cluster = Cluster::new(Storing);
    cluster.put("a", "red");
    let mut watcher = cluster.watch(
        "labelSelector=colour&sendInitialEvents=true&resourceVersionMatch=NotOlderThan&allowWatchBookmarks=true",
    );
    cluster.put("b", "red");
    assert_eq!(cluster.events(&mut watcher, false), ["ADDED a", r#"BOOKMARK {"k8s.io/initial-events-end":"true"}"#]);
    assert_eq!(cluster.events(&mut watcher, false), ["ADDED b"]);
}

#[test]
fn a_watcher_that_falls_behind_expires_alone() {
    let cluster = Cluster::new(Storing);
    let from = format!("resourceVersion={}", cluster.put("a", "red"));
    let (mut slow, mut brisk) =
        (cluster.watch(&from), cluster.watch(&format!("{from}&fieldSelector=metadata.name%3Db")));
    for index in 0..51_000 {
        cluster.put("a", ["blue", "red"][index % 2]);
        if index % 5000 == 0 {
            assert!(cluster.events(&mut brisk, false).is_empty());
        }
    }
    cluster.put("b", "red");
    assert_eq!(cluster.events(&mut brisk, false), ["ADDED b"]);
    assert_eq!(cluster.events(&mut slow, false), ["ERROR Expired"]);
    assert_eq!((slow.is_over(), brisk.is_over()), (true, false));
}

#[test]
fn pages_and_exact_lists_show_one_moment() {
    let cluster = Cluster::new(Storing);
    let then = ["a", "b", "c"].map(|name| cluster.put(name, "red"))[2];
    let list = |query: &str| cluster.get(&format!("{MAPS}?labelSelector=colour%3Dred&{query}"));
    let names = |list: &Value| list.list("items").iter().map(|it| it.text("metadata.name")).collect::<String>();
    let first = list("limit=2");
    cluster.put("c", "blue");
    cluster.put("d", "red");
    let second = list(&format!("limit=2&continue={}", first.text("metadata.continue")));
    assert_eq!([names(&first), names(&second), names(&list(""))], ["ab", "c", "abd"]);
    assert!(!second.has("metadata.continue"));
    assert_eq!(names(&list(&format!("resourceVersion={then}&resourceVersionMatch=Exact"))), "abc");
}

/// Refuses what is named `bad`, guards pods named `kept`, and notes what it hears.
#[derive(Clone, Default)]
struct Witness(Arc<Mutex<Vec<(Via, bool, bool)>>>);

impl Backend for Witness {
    fn now(&self) -> Time {
        Time(86_400_000)
    }

    fn admit(&self, write: &Write<'_>, document: &mut Value, _: &Store) -> Result<(), Status> {
        document.set("spec.priority", 7);
        match document.text("metadata.name") {
            "bad" => Err(Status::forbidden(write.resource, "bad", "it is")),
            _ => Ok(()),
        }
    }

    fn written(&mut self, change: &Written<'_>, _: &mut Store) {
        self.0.lock().unwrap().push((change.via, change.old.is_some(), change.new.is_some()));
    }

    fn judge(&self, via: Via, pod: &Doc) -> Result<(), Status> {
        if via == Via::Eviction && &*pod.key.name == "kept" {
            Err(Status::budget_violated("it is needed"))
        } else {
            Ok(())
        }
    }

    fn pod_usage(&self, _: &Doc) -> Vec<(String, Usage)> {
        vec![("app".to_owned(), Usage { cpu_millis: 250, memory_bytes: 2048 })]
    }
}

fn pod(name: &str) -> Value {
    json!({"metadata": {"name": name}, "spec": {"containers": [{"name": "app", "image": "app"}]}})
}

#[test]
fn the_backend_judges_and_hears_of_a_pods_life() {
    let witness = Witness::default();
    let cluster = Cluster::new(witness.clone());
    let post = |name: &str, subresource: &str| {
        cluster.call(
            "POST",
            &format!("{PODS}/{name}/{subresource}"),
            json!({"metadata": {"name": name}, "target": {"name": "one"}}),
        )
    };
    assert_eq!(cluster.call("POST", PODS, pod("bad"))["code"], 403);
    assert_eq!(cluster.call("POST", &format!("{PODS}?dryRun=All"), pod("a"))["spec"]["priority"], 7);
    assert_eq!(cluster.call("POST", PODS, pod("a")).text("metadata.creationTimestamp"), "1970-01-02T00:00:00Z");
    let metrics = cluster.get("/apis/metrics.k8s.io/v1beta1/pods");
    assert_eq!(metrics["items"][0]["containers"], json!([{"name": "app", "usage": {"cpu": "250m", "memory": "2Ki"}}]));
    assert_eq!([&post("a", "binding")["code"], &post("a", "eviction")["code"]], [201, 201]);
    assert_eq!(cluster.get(&format!("{PODS}/a")).text("metadata.deletionTimestamp"), "1970-01-02T00:00:30Z");
    cluster.0.with(|state| state.store.release(Resource::PODS, &Key::new("default", "a")));
    assert_eq!(cluster.get(&format!("{PODS}/a"))["code"], 404);
    let heard = [(Via::Object, false, true), (Via::Binding, true, true), (Via::Eviction, true, true)];
    assert_eq!(*witness.0.lock().unwrap(), heard);
    cluster.call("POST", PODS, pod("kept"));
    assert_eq!(post("kept", "eviction")["code"], 429);
}

#[test]
fn a_shift_moves_the_servers_times_and_not_the_users() {
    const THEN: &str = "1970-01-02T00:00:00Z";
    let cluster = Cluster::new(Witness::default());
    let mut given = pod("a");
    given.set("metadata.annotations", json!({"a": "\"}", "at": THEN}));
    given["spec"]["containers"][0].set("args", json!([THEN]));
    cluster.call("POST", PODS, given.clone());
    cluster.call("PATCH", &format!("{PODS}/a/status"), json!({"status": {"startTime": THEN}}));
    cluster.0.with(|state| state.store.shift_times(Span::hours(-1)));
    let shifted = cluster.get(&format!("{PODS}/a"));
    assert_eq!(
        [shifted.text("metadata.creationTimestamp"), shifted.text("status.startTime")],
        ["1970-01-01T23:00:00Z"; 2]
    );
    assert_eq!(shifted.at("metadata.annotations"), given.at("metadata.annotations"));
    assert_eq!(shifted["spec"]["containers"][0]["args"][0], THEN);
}

#[test]
fn a_repeated_event_is_counted_and_served_in_both_groups() {
    let cluster = Cluster::new(Storing);
    for _ in 0..3 {
        let about = json!({"kind": "Node", "name": "one"});
        cluster.0.with(|state| {
            state.store.record(Event { about, warning: true, reason: "Hot", message: "90 C", source: "fan" })
        });
    }
    let (core, grouped) = (cluster.get("/api/v1/events"), cluster.get("/apis/events.k8s.io/v1/events"));
    assert_eq!((core.list("items").len(), core["items"][0].int("count")), (1, 3));
    assert_eq!((grouped["items"][0].text("note"), grouped["items"][0].text("regarding.name")), ("90 C", "one"));
}
