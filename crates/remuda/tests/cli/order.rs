//! The order of files and objects leaves no trace in an answer.

use std::path::Path;

use crate::run::{Folder, repository};

/// Each as one line of JSON.
fn objects_under(folder: &Path) -> Vec<String> {
    let mut objects = Vec::new();
    let report = remuda_document::read_objects(
        &[folder.to_owned()],
        |object| {
            let mut json = object.value.to_json();
            json["kind"] = object.kind.into();
            (object.kind != Some("Scenario")).then(|| format!("{json}\n"))
        },
        |object| objects.extend(object),
    );
    assert_eq!(report.errors, []);
    objects
}

/// The file and line of an object do follow the order.
fn without_sources(answer: &str) -> String {
    answer
        .split("\"source\":{")
        .enumerate()
        .map(|(at, part)| if at > 0 { part.split_once('}').unwrap().1 } else { part })
        .collect()
}

#[test]
fn examples_and_exports_give_the_same_bytes_in_any_order() {
    for input in [
        "examples/shop",
        "examples/daily-load",
        "conformance/exports/get-all.yaml",
        "conformance/exports/cluster-info-dump",
    ] {
        let input = repository().join(input);
        let mut objects = objects_under(&input);
        let folder = Folder::with(&[]);
        let answers = |objects: &[String]| {
            let (first, second) = objects.split_at(objects.len() / 2);
            folder.write("1.json", first.concat());
            folder.write("2.json", second.concat());
            ["sweep --no-remedies", "sweep --event drain --each zone --no-remedies", "simulate"]
                .map(|job| without_sources(&folder.remuda(&format!("{job} -f 1.json -f 2.json -o json")).out))
        };
        let expected = answers(&objects);
        assert!(expected[0].contains("\"cases\""), "{}", input.display());
        objects.reverse();
        assert_eq!(answers(&objects), expected, "{} backwards", input.display());
        for seed in 0..3 {
            objects.sort_by_cached_key(|object| remuda_model::stable_hash(&(seed, object)));
            assert_eq!(answers(&objects), expected, "{} in shuffle {seed}", input.display());
        }
    }
}
