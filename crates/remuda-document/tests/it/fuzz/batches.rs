//! Neither the spelling of a file nor where it is cut into batches changes what is read.

use fastrand::Rng;
use remuda_document::{Document, LIST_GOES_ON, Object, ReadReport, Reading};
use serde_json::{Value as Json, json};

use super::{random, seeds};

fn read<T: Send>(text: &str, reading: &Reading, convert: fn(Object<'_>) -> T) -> (Vec<T>, ReadReport) {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    let mut results = Vec::new();
    let report = reading.run(&[file.path().to_owned()], convert, |result| {
        results.push(result);
        true
    });
    (results, report)
}

fn in_batches_of(batch_bytes: usize) -> Reading {
    Reading::new(batch_bytes, usize::MAX)
}

fn spellings(pods: &[Json], have_kinds: bool) -> Vec<String> {
    let kind = if have_kinds { "List" } else { "PodList" };
    let list = json!({"apiVersion": "v1", "items": pods, "kind": kind, "metadata": {}});
    let items = json!(pods);
    let mut spellings = vec![
        list.to_string(),
        format!("{list:#}"),
        format!(r#"{{"kind": "{kind}", "apiVersion": "v1", "items": {items:#}}}"#),
        format!(r#"{{"kind": "List", "items": [{list:#}]}}"#),
        format!("Warning: old\n[{list}]\n"),
        format!("$ kubectl get pods\n# exported\n---\nnull\n{list:#}\n---\n$ "),
        random::yaml(&list, 0),
        format!("# exported\n---\n{}...\n", random::yaml(&list, 2)).replace('\n', "\r\n"),
        format!("a: 1\n---\nkind: {kind}\napiVersion: v1\n{}---\nb: 2", random::yaml(&json!({"items": pods}), 4)),
    ];
    if have_kinds {
        spellings.push(random::yaml(&items, 0));
        spellings.push(pods.iter().map(|pod| format!("{pod:#}")).collect());
        spellings.push(pods.iter().map(|pod| format!("---\n{}", random::yaml(pod, 0))).collect());
    }
    spellings
}

#[test]
fn every_spelling_and_batch_size_gives_the_same_objects_in_the_right_places() {
    for seed in seeds(60) {
        let mut rng = Rng::with_seed(seed);
        let have_kinds = rng.bool();
        let pods: Vec<_> = (0..rng.usize(1..9)).map(|number| random::pod(&mut rng, number, have_kinds)).collect();
        for text in spellings(&pods, have_kinds) {
            for batch_bytes in [1, rng.usize(2..60), rng.usize(60..900), 1 << 20] {
                let case = format!("seed {seed}, batches of {batch_bytes}:\n{text}");
                let (found, report) = read(&text, &in_batches_of(batch_bytes), |object| {
                    let type_name = format!("{:?} {:?}", object.api_version, object.kind);
                    (type_name, object.value.to_document(), object.value.get("metadata").get("name").place())
                });
                assert_eq!((report.errors, found.len()), (vec![], pods.len()), "{case}");
                for (number, (type_name, copy, place)) in found.into_iter().enumerate() {
                    assert_eq!(type_name, r#"Some("v1") Some("Pod")"#, "{case}");
                    assert_eq!(copy.root().to_json(), pods[number], "{case}");
                    let unwritten = Document::from_json(&pods[number]);
                    assert_eq!(copy.root().fingerprint(&[]), unwritten.root().fingerprint(&[]), "{case}");
                    for place in [place, copy.root().get("metadata").get("name").place()].map(Option::unwrap) {
                        assert_eq!((place.line(), place.column()), position(&text, &format!("pod-{number}")), "{case}");
                    }
                }
            }
        }
    }
}

fn position(text: &str, name: &str) -> (usize, usize) {
    let before = text[..text.find(name).unwrap()].trim_end_matches('"');
    (before.split('\n').count(), before.rsplit('\n').next().unwrap().chars().count() + 1)
}

#[test]
fn damaged_files_never_panic() {
    let mut refused = 0;
    for seed in seeds(200) {
        let mut rng = Rng::with_seed(seed);
        let pods: Vec<_> = (0..4).map(|number| random::pod(&mut rng, number, seed % 2 == 0)).collect();
        for text in spellings(&pods, seed % 2 == 0) {
            let text = random::damaged(&mut rng, &text);
            let (_, report) = read(&text, &in_batches_of(rng.usize(1..400)), |object| {
                (object.value.to_document().root().get("spec").place(), object.value.location())
            });
            refused += report.errors.iter().map(ToString::to_string).filter(|text| text.starts_with("error")).count();
        }
    }
    assert!(refused >= 2 * seeds(200).count(), "the damage is too mild to test anything: {refused}");
}

#[test]
fn anchors_keep_the_rest_of_a_list_together() {
    let item = |name: &str, spec: &str| format!("- metadata: {{name: {name}}}\n  spec: {spec}\n");
    let items = [item("a", "0"), item("b", "&shared 1"), item("c", "2"), item("d", "*shared")].concat();
    let cases = [
        (format!("items:\n{items}kind: List\n"), [0, 1, 2, 1]),
        (format!("x: &top 7\nitems:\n{}", items.replace("spec: 2", "spec: *top")), [0, 1, 7, 1]),
    ];
    for (text, specs) in cases {
        let (found, report) = read(&text, &in_batches_of(1), |object| object.value.get("spec").as_i64().unwrap());
        assert_eq!((found, report.errors), (specs.to_vec(), vec![]), "{text}");
    }
}

#[test]
fn faults_in_a_list_read_alike_whether_or_not_it_is_cut() {
    let yaml = "apiVersion: v1\nitems:\n- metadata: {name: a}\n- metadata: {name: b}\n- metadata: {name: c}\n";
    let cases = [
        (yaml.to_owned(), "cut off", 2),
        (format!("{yaml}kind: List\n").repeat(2), "a second object", 8),
        (format!("{yaml}- a: b: c\nkind: List\n"), "invalid YAML", 6),
        ("{\"items\": [\n{},\n{},\n{\"a\"".to_owned(), "cut off", 4),
    ];
    for (text, message, line) in cases {
        for batch_bytes in [1, 1 << 20] {
            let error = read(&text, &in_batches_of(batch_bytes), |_| ()).1.errors.remove(0);
            assert!(error.message().contains(message), "{error}");
            assert_eq!(error.place().unwrap().line(), line, "{error}");
        }
    }
}

#[test]
fn too_many_objects_stop_the_reading() {
    let reading = Reading::new(1, 10);
    let (found, report) = read(&"---\nmetadata: {name: a}\n".repeat(1000), &reading, |_| ());
    assert_eq!(found.len(), 10);
    assert_eq!(report.errors[0].message(), "the input holds more than the limit of 10 objects");
}

#[test]
fn a_page_of_a_list_says_that_the_list_goes_on() {
    for (token, expected) in [("more", &["Pod", "Pod", "Pod", LIST_GOES_ON][..]), ("", &["Pod"; 3])] {
        let (items, metadata) = (json!(vec![json!({"metadata": {"name": "a"}}); 3]), json!({"continue": token}));
        let list = json!({"apiVersion": "v1", "items": items, "kind": "PodList", "metadata": metadata});
        let as_served =
            format!(r#"{{"kind": "PodList", "apiVersion": "v1", "metadata": {metadata}, "items": {items}}}"#);
        for text in [list.to_string(), random::yaml(&list, 0), as_served] {
            for batch_bytes in [1, 1 << 20] {
                let (kinds, _) = read(&text, &in_batches_of(batch_bytes), |object| object.kind.unwrap().to_owned());
                assert_eq!(kinds, expected, "{text}");
            }
        }
    }
}
