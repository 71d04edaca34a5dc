mod diagnostics;
mod faults;
mod files;
mod fuzz;
mod objects;
mod values;

use std::io::Write;
use std::path::PathBuf;

use remuda_document::{Document, ReadReport, parse, read_objects};

const POD: &str = "apiVersion: v1\nkind: Pod\nmetadata:\n  name: web\n";
const POD_JSON: &str = r#"{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "web"}}"#;

fn document(text: &str) -> Document {
    parse("test.yaml", text).unwrap_or_else(|error| panic!("{error}")).remove(0)
}

/// Each object as `apiVersion kind name`.
fn read(inputs: &[PathBuf]) -> (Vec<String>, ReadReport) {
    let mut found = Vec::new();
    let report = read_objects(
        inputs,
        |object| {
            let name = object.value.get("metadata").get("name").text();
            [object.api_version, object.kind, name].map(|part| part.unwrap_or("?")).join(" ")
        },
        |object| found.push(object),
    );
    (found, report)
}

fn read_named(name: &str, content: impl AsRef<[u8]>) -> (Vec<String>, ReadReport) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    std::fs::write(&path, content).unwrap();
    read(&[path])
}

fn gzip(content: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    encoder.write_all(content.as_ref()).unwrap();
    encoder.finish().unwrap()
}
