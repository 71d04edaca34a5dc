//! The documents of the input, and their way into the store.

use std::collections::BTreeSet;
use std::mem::take;

use rayon::prelude::*;
use remuda_document::{Diagnostic, Document};
use remuda_engine::Report;
use remuda_engine::capacity::PoolReport;
use remuda_model::read::Object;
use remuda_model::{Kind, POOL_DEFINITION, Sym, WorkloadKey, group_of, name_a_few, stable_hash};
use remuda_sim::record::{Event, PodFact};
use serde_json::{Value, json};

use super::{Bridge, karpenter, read, render};
use crate::catalog::{Api, Catalog};
use crate::json::Json;
use crate::kinds::{self, View};
use crate::resource::Resource;
use crate::store::{Content, Store};

const CLUSTER_DEFINITION: &str = include_str!("aws_cluster.yaml");
const DEFINITION: &str = "CustomResourceDefinition";
/// So many pods are held twice over while they are encoded.
const PODS_AT_A_TIME: usize = 4096;

/// As text, which takes a tenth of the room of a tree.
pub(super) struct Given {
    kind: Sym,
    api_version: Sym,
    json: Box<[u8]>,
}

impl Given {
    pub(super) fn keep(found: remuda_document::Object, object: &Object) -> Option<Given> {
        let identity = object.identity();
        let kind =
            found.kind.or(identity.as_ref().map(|(kind, _)| *kind)).filter(|_| !matches!(object, Object::Unseen(_)))?;
        let mut document = found.value.to_json();
        if let Some((_, key)) = identity {
            document.fill("metadata.name", &*key.name);
        }
        let json = serde_json::to_vec(&document).ok().filter(|_| document.has("metadata.name"))?;
        Some(Given { kind: kind.into(), api_version: found.api_version.unwrap_or_default().into(), json: json.into() })
    }

    pub(super) fn quota(&self) -> Option<Object> {
        let document = (self.kind == "ResourceQuota").then(|| Document::from_json(&self.value()))?;
        let api_version = Some(self.api_version.as_str()).filter(|version| !version.is_empty());
        remuda_model::read::object(Some(&self.kind), api_version, document.root()).ok()
    }

    fn value(&self) -> Value {
        serde_json::from_slice(&self.json).unwrap_or_default()
    }
}

/// Where a kind is stored. Old versions of built-in kinds, as in `extensions`, are taken for today's.
pub(super) fn api_for<'a>(catalog: &'a Catalog, api_version: &str, kind: &str) -> Option<&'a Api> {
    let group = group_of(api_version);
    let stored = || catalog.all().map(|api| &**api).filter(|api| api.kind == kind && api.view == View::Stored);
    stored()
        .find(|api| api.group() == group)
        .or_else(|| stored().find(|api| api.custom.is_none() && !group.contains('.')))
}

fn built_in_definitions(given: &[Given]) -> impl Iterator<Item = Value> + use<> {
    let is_given = |kind: Kind| given.iter().any(|it| it.kind == kind.name() && it.api_version == kind.api_version());
    let documents =
        [POOL_DEFINITION, CLUSTER_DEFINITION].into_iter().flat_map(|text| remuda_document::parse("definition", text));
    documents.flatten().map(|document| document.root().to_json()).chain(karpenter::definitions(is_given))
}

/// Names the kinds that are left out, for want of a definition.
pub(super) fn unserved(given: &[Given]) -> Option<Diagnostic> {
    let definitions =
        given.iter().filter(|it| it.kind == DEFINITION).map(Given::value).chain(built_in_definitions(given));
    let defined: BTreeSet<String> = definitions.map(|it| it.text("spec.names.kind").to_owned()).collect();
    let kinds: BTreeSet<_> = given.iter().map(|it| (it.kind, it.api_version)).collect();
    let catalog = Catalog::default();
    let is_unknown =
        |(kind, version): &(Sym, Sym)| !defined.contains(kind.as_str()) && api_for(&catalog, version, kind).is_none();
    let unknown: Vec<Sym> = kinds.into_iter().filter(is_unknown).map(|(kind, _)| kind).collect();
    let message =
        format!("kinds that come without a CustomResourceDefinition are not served: {}", name_a_few(&unknown));
    (!unknown.is_empty()).then(|| Diagnostic::warning(message))
}

/// Gives a document its place. Owners are found by name in the input, so a missing uid is made from the name.
pub(super) fn situate(api: &Api, document: &mut Value) {
    if api.custom.is_none() || !document.has("apiVersion") {
        document.set("apiVersion", api.api_version.as_str());
    }
    document.set("kind", api.kind.as_str());
    if api.namespaced {
        document.fill("metadata.namespace", "default");
    } else {
        document.unset("metadata.namespace");
    }
    let namespace = document.text("metadata.namespace").to_owned();
    let uid = |kind: &str, name: &str| {
        let hash = stable_hash(&(kind, name, if kind == "Node" { "" } else { namespace.as_str() }));
        format!("{:08x}-0000-4000-8000-{:012x}", hash >> 32, hash & 0xffff_ffff_ffff)
    };
    document.fill("metadata.uid", uid(&api.kind, document.text("metadata.name")));
    for owner in document.list_mut("metadata.ownerReferences") {
        owner.fill("uid", uid(owner.text("kind"), owner.text("name")));
    }
    if read::is_workload(api.resource) && api.group() == "apps" && !document.has("spec.selector") {
        document.set("spec.selector.matchLabels", document.at("spec.template.metadata.labels").clone());
    }
}

pub(super) fn ensure_namespace(store: &mut Store, name: &str) {
    if !name.is_empty() {
        store.provide(Resource::NAMESPACES, "", name, json!({}));
    }
}

impl Bridge {
    pub(super) fn store_given(&mut self, store: &mut Store) {
        let (mut pods, mut others): (Vec<_>, Vec<_>) =
            take(&mut self.given).into_iter().partition(|it| it.kind == "Pod" && !it.api_version.contains('.'));
        let mut catalog = Catalog::default();
        built_in_definitions(&others)
            .for_each(|definition| drop(store.put_complete(Resource::DEFINITIONS, definition)));
        others.sort_by_key(|it| it.kind != DEFINITION);
        for given in others {
            catalog.refresh(store);
            if let Some(api) = api_for(&catalog, &given.api_version, &given.kind) {
                self.store_one(api, given.value(), store);
            }
        }
        let cluster = self.world.cluster();
        self.dirty.nodes.extend(cluster.nodes().map(|(_, node)| node.name));
        self.dirty.workloads.extend(cluster.workloads().map(|(id, _)| id));
        self.render_dirty(store);
        while !pods.is_empty() {
            // From the front, since the last of two with one name counts.
            let batch: Vec<Given> = pods.drain(..pods.len().min(PODS_AT_A_TIME)).collect();
            self.store_pods(&catalog, &batch, store);
        }
        self.make_implied_owners(store);
        self.render_the_rest(store);
    }

    fn store_one(&mut self, api: &Api, mut document: Value, store: &mut Store) {
        situate(api, &mut document);
        ensure_namespace(store, document.text("metadata.namespace"));
        if api.custom.is_some() {
            document.fill("metadata.generation", 1);
        }
        let doc = store.put_complete(api.resource, document);
        let key = WorkloadKey::new(&doc.key.namespace, &doc.kind, &doc.key.name);
        let id = self.world.cluster().workload_id(&key).filter(|_| read::is_workload(api.resource));
        self.workloads.extend(id.map(|id| (id, key)));
        self.dirty.note_document(&doc);
    }

    fn store_pods(&mut self, catalog: &Catalog, batch: &[Given], store: &mut Store) {
        let Some(api) = api_for(catalog, "v1", "Pod") else { return };
        let encode = |given: &Given| {
            let mut document = given.value();
            situate(api, &mut document);
            let id = self.world.cluster().pod_id(&document.key())?;
            let pod = self.world.cluster().pod(id)?;
            if !document.has("spec.priority") {
                render::write_admitted(document.slot("spec"), &pod.shape.spec);
            }
            if !document.has("status") {
                kinds::complete(Resource::PODS, &mut document, store);
            }
            self.dress_pod(id, pod, &mut document, store);
            Some((id, Content::new(Resource::PODS, document, store.now)))
        };
        for (id, content) in batch.par_iter().filter_map(encode).collect::<Vec<_>>() {
            ensure_namespace(store, &content.key.namespace);
            store.put_content(content);
            self.shown.insert(id, ());
        }
    }

    /// What the world made while it came to rest.
    fn render_the_rest(&mut self, store: &mut Store) {
        let (_, events) = self.world.take_news();
        let cluster = self.world.cluster();
        self.dirty.pods.extend(cluster.pods().map(|(id, _)| id).filter(|id| self.shown.get(*id).is_none()));
        self.dirty.claims.extend(cluster.storage().claims.keys().copied());
        store.snapshot(Resource::SERVICES).keys().for_each(|key| self.follow_service(key, store));
        self.render_dirty(store);
        let is_news = |event: &&Event| {
            matches!(event, Event::Pod(_, PodFact::Unschedulable(_)))
                || matches!(event.report(), Some(Report::Pool(PoolReport::NoScaleUp { .. })))
        };
        events.iter().filter(is_news).for_each(|event| self.report(event, store));
    }
}
