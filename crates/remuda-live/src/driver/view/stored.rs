//! What version 0.2.0 stored in a cluster is read back whole.

use std::path::Path;

use remuda_document::Document;
use remuda_model::read::{Object, Sharing};
use serde_json::Value as Json;

use super::pool_status;
use super::seen::{Reader, Row, Seen};
use super::versions::Versions;
use crate::api::Kind;
use crate::driver::machines::ownership::receipt;

fn fixture(kind: Kind, file: &str) -> (Document, Seen) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../remuda/tests/fixtures/v2").join(file);
    let document = remuda_document::read_file(&path).unwrap().remove(0);
    let seen = Reader { cluster_name: None }.read(kind, &Sharing::default(), document.root(), false);
    (document, seen)
}

#[test]
fn a_pool() {
    let (document, seen) = fixture(Kind::AWSNodePool, "pool.yaml");
    let Row::Pool(pool, _) = seen.row else { panic!("it is not read as a pool") };
    assert!(pool.fault.is_none() && !pool.has_outdated_lessons());
    let mut written = pool_status::write(&pool.status);
    written["intent"]["createdWith"] = pool_status::created_with(&pool).unwrap();
    // In a merge patch, null removes a field.
    written["intent"].as_object_mut().unwrap().retain(|_, field| *field != Json::Null);
    assert_eq!(written, document.root().get("status").to_json());
}

#[test]
fn a_node_whose_machine_was_listed() {
    let ((_, seen), mut versions) = (fixture(Kind::Node, "pool-node.yaml"), Versions::default());
    versions.admit(seen.clone());
    let Row::Object(Object::Node(given)) = seen.row else { panic!("it is not read as a node") };
    assert_eq!(receipt(&given.node, &versions), Some("general".into()));
}
