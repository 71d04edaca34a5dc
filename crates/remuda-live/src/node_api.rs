//! The few requests that the node agent makes.

use std::sync::Arc;

use remuda_document::{Document, Value};
use serde_json::{Value as Json, json};

use crate::Failure;
use crate::api::{Api, ApiError, Connection, Kind, Request};

#[derive(Clone)]
pub struct NodeApi {
    api: Api,
    node: Arc<str>,
}

impl NodeApi {
    /// Sends nothing yet, so the server may be away. `node` must be a valid name, since it goes into paths.
    pub async fn connect(connection: &Connection, node: &str) -> Result<NodeApi, Failure> {
        Ok(NodeApi { api: Api::connect(connection).await?.writing(None), node: node.into() })
    }

    pub fn node(&self) -> &str {
        &self.node
    }

    pub async fn read_node(&self) -> Result<Document, ApiError> {
        self.api.send(Request::get(Kind::Node.named("", &self.node).path())).await?.document()
    }

    /// Conditions of other types stay as they are. It fails with 409 if the Node is no longer as it was `read`.
    pub async fn patch_conditions(&self, read: Value<'_>, conditions: &[Json]) -> Result<(), ApiError> {
        let path = Kind::Node.named("", &self.node).path() + "/status";
        let version = read.get("metadata").get("resourceVersion").text();
        let patch = json!({"metadata": {"resourceVersion": version}, "status": {"conditions": conditions}});
        self.api.send(Request::merge_by_key(path, &patch)).await.map(drop)
    }

    pub async fn create_event(&self, namespace: &str, event: &Json) -> Result<(), ApiError> {
        self.api.send(Request::post(Kind::Event.path(namespace), event)).await.map(drop)
    }

    pub async fn patch_event(&self, namespace: &str, name: &str, patch: &Json) -> Result<(), ApiError> {
        self.api.send(Request::merge(Kind::Event.named(namespace, name).path(), patch)).await.map(drop)
    }

    /// From the server's cache, which knows pods by node. Its store would be searched whole.
    pub async fn pods(&self) -> Result<Document, ApiError> {
        let path = format!("{}?resourceVersion=0&fieldSelector=spec.nodeName%3D{}", Kind::Pod.path(""), self.node);
        self.api.send(Request::get(path)).await?.document()
    }
}
