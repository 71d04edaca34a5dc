use remuda_model::Rng;
use serde_json::{Value, json};

use super::apply::Apply;
use super::ownership::Manager;
use super::{field_set, json_patch, strategic_merge};
use crate::json::Json;
use crate::schema::{Schema, conform};
use crate::seeds::seeds;
use crate::status::Status;

static POD: Schema = Schema::named("api.core.v1.Pod");

fn yaml(text: &str) -> Value {
    remuda_document::parse("test", text).unwrap()[0].root().to_json()
}

fn apply(live: &Value, manager: &str, intent: &Value, force: bool) -> Result<Value, Status> {
    let manager =
        Manager { name: manager, api_version: "v1", subresource: "", time: "2025-01-01T00:00:00Z".to_owned() };
    Apply { schema: &POD, manager, force }.run(live, intent, |_| Ok(()))
}

/// Any JSON, but mostly with a pod's keys and the patches' directives.
fn noise(rng: &mut Rng, depth: usize) -> Value {
    const WORDS: [&str; 16] = [
        "spec",
        "metadata",
        "containers",
        "name",
        "ports",
        "containerPort",
        "finalizers",
        "labels",
        "managedFields",
        "fieldsV1",
        "$patch",
        "delete",
        "replace",
        "$retainKeys",
        "$setElementOrder/containers",
        "$deleteFromPrimitiveList/finalizers",
    ];
    let word = |rng: &mut Rng| WORDS[rng.below(WORDS.len())];
    match rng.below(if depth == 0 { 3 } else { 10 }) {
        0 => Value::Null,
        1 => rng.below(3).into(),
        2 => word(rng).into(),
        3 | 4 => (0..rng.below(4)).map(|_| noise(rng, depth - 1)).collect(),
        _ => (0..rng.below(6)).map(|_| (word(rng), noise(rng, depth - 1))).collect(),
    }
}

/// A well-formed pod, whose names all start with `prefix`.
fn pod(rng: &mut Rng, prefix: &str) -> Value {
    let mut names: Vec<String> = (0..5).map(|index| format!("{prefix}{index}")).collect();
    names.sort_by_cached_key(|_| rng.draw());
    names.truncate(1 + rng.below(4));
    let labels: Value = names.iter().map(|name| (name.as_str(), rng.below(2).to_string())).collect();
    let containers: Value = names.iter().map(|name| json!({"name": name, "image": rng.below(2).to_string()})).collect();
    json!({"metadata": {"labels": labels, "finalizers": names}, "spec": {"containers": containers}})
}

#[test]
fn a_strategic_patch_merges_lists_by_their_keys() {
    let live = "{containers: [{name: a, image: x}, {name: b}], tolerations: [{key: k}]}";
    let cases = [
        ("by key", "{containers: [{name: a, tty: true}]}", "containers", "[{name: a, image: x, tty: true}, {name: b}]"),
        ("null", "{containers: [{name: a, image: null}]}", "containers", "[{name: a}, {name: b}]"),
        ("delete", "{containers: [{name: a, $patch: delete}]}", "containers", "[{name: b}]"),
        ("replace", "{containers: [{name: c}, {$patch: replace}]}", "containers", "[{name: c}]"),
        (
            "order",
            "{$setElementOrder/containers: [{name: b}, {name: a}]}",
            "containers",
            "[{name: b}, {name: a, image: x}]",
        ),
        ("no key", "{tolerations: [{key: j}]}", "tolerations", "[{key: j}]"),
        ("retain", "{$retainKeys: [tolerations]}", "", "{tolerations: [{key: k}]}"),
    ];
    for (case, patch, path, expected) in cases {
        let mut spec = yaml(live);
        strategic_merge(&mut spec, &yaml(patch), POD.member("spec")).unwrap();
        assert_eq!(*spec.at(path), yaml(expected), "{case}");
    }
}

#[test]
fn a_strategic_patch_has_no_more_to_do_the_second_time() {
    for seed in seeds(300) {
        let rng = &mut Rng::new(seed, "strategic");
        let (mut once, patch) = (pod(rng, "a"), pod(rng, "a"));
        strategic_merge(&mut once, &patch, &POD).unwrap();
        let mut twice = once.clone();
        strategic_merge(&mut twice, &patch, &POD).unwrap();
        assert_eq!(once, twice, "seed {seed}");
        assert!(
            patch.list("spec.containers").iter().all(|it| once.list("spec.containers").contains(it)),
            "seed {seed}"
        );
    }
}

#[test]
fn a_lone_applier_gets_just_what_it_last_applied() {
    for seed in seeds(300) {
        let rng = &mut Rng::new(seed, "alone");
        let (first, second) = (pod(rng, "a"), pod(rng, "a"));
        let mut live = apply(&apply(&json!({}), "ann", &first, false).unwrap(), "ann", &second, false).unwrap();
        live.unset("metadata.managedFields");
        assert_eq!(live, second, "seed {seed}");
    }
}

#[test]
fn an_applier_that_withdraws_leaves_the_other_as_it_was() {
    for seed in seeds(300) {
        let rng = &mut Rng::new(seed, "together");
        let anns = apply(&json!({}), "ann", &pod(rng, "a"), false).unwrap();
        let both = apply(&anns, "bob", &pod(rng, "b"), false).unwrap();
        assert_ne!(both, anns);
        assert_eq!(apply(&both, "bob", &json!({}), false).unwrap(), anns, "seed {seed}");
    }
}

#[test]
fn appliers_conflict_just_where_they_disagree() {
    for seed in seeds(300) {
        let rng = &mut Rng::new(seed, "conflict");
        let (anns, bobs) = (pod(rng, "a"), pod(rng, "a"));
        let values = |pod: &Value| {
            let images =
                pod.list("spec.containers").iter().map(|it| (format!("image of {}", it["name"]), it["image"].clone()));
            images
                .chain(pod.entries("metadata.labels").map(|(key, value)| (key.clone(), value.clone())))
                .collect::<Value>()
        };
        let (mine, theirs) = (values(&anns), values(&bobs));
        let disputes = mine.entries("").filter(|(key, value)| theirs.get(key).is_some_and(|it| it != *value)).count();
        let live = apply(&json!({}), "ann", &anns, false).unwrap();
        let refusal = apply(&live, "bob", &bobs, false).err().map(|status| status.to_json()).unwrap_or_default();
        assert_eq!(refusal.list("details.causes").len(), disputes, "seed {seed}");
        let forced = values(&apply(&live, "bob", &bobs, true).unwrap());
        assert!(theirs.entries("").all(|(key, value)| forced[key] == *value), "seed {seed}");
    }
}

#[test]
fn noise_is_merged_or_refused_and_its_fields_can_be_written_down() {
    let mut conforming = 0;
    for seed in seeds(3000) {
        let rng = &mut Rng::new(seed, "noise");
        let (mut live, patch) = (if rng.chance(0.5) { pod(rng, "a") } else { noise(rng, 5) }, noise(rng, 5));
        let _ = apply(&live, "ann", &patch, rng.chance(0.5));
        let _ = strategic_merge(&mut live, &patch, &POD);
        let fields = field_set::parts(&live, &POD).into_keys().collect();
        assert_eq!(field_set::read(&field_set::write(&fields)), fields, "seed {seed}");
        if conform(&POD, &mut live).is_ok() {
            let mut again = live.clone();
            assert_eq!((conform(&POD, &mut again), again), (Ok(Vec::new()), live), "seed {seed}");
            conforming += 1;
        }
    }
    assert!(conforming >= seeds(3000).count() / 10);
}

#[test]
fn a_json_patch_cannot_blow_a_document_up() {
    let doubling = (0..64).map(|index| json!({"op": "copy", "from": "/a", "path": format!("/a/{index}")}));
    let deepening = (1..200).map(|depth| json!({"op": "add", "path": "/a".repeat(depth), "value": {}}));
    let endless = (0..10_001).map(|_| json!({"op": "test", "path": "/a", "value": {}}));
    for (patch, code) in
        [(doubling.collect(), 422), (deepening.collect(), 422), (endless.collect(), 413), (json!({}), 400)]
    {
        assert_eq!(json_patch(&mut json!({"a": {}}), patch).unwrap_err().code, code);
    }
}
