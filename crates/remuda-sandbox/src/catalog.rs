//! The kinds that are served: those built in, and those that CustomResourceDefinitions add.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use remuda_model::group_of;
use serde_json::Value;

use crate::json::Json;
use crate::kinds::{self, View};
use crate::patch;
use crate::resource::Resource;
use crate::schema::facts::{self, Line};
use crate::schema::{Schema, custom};
use crate::store::{Key, Store};

const METRICS: [Line; 2] = [
    Line("metrics.k8s.io/v1beta1 nodes NodeMetrics - verbs=get,list"),
    Line("metrics.k8s.io/v1beta1 pods PodMetrics - namespaced verbs=get,list"),
];
const ALL_VERBS: [&str; 8] = ["delete", "deletecollection", "get", "list", "patch", "create", "update", "watch"];

static BUILT_IN: LazyLock<Vec<Arc<Api>>> =
    LazyLock::new(|| facts::resources().chain(METRICS).map(Api::built_in).map(Arc::new).collect());

/// One resource in one version.
pub(crate) struct Api {
    /// Where its documents are stored.
    pub(crate) resource: Resource,
    pub(crate) api_version: String,
    pub(crate) kind: String,
    pub(crate) singular: String,
    pub(crate) namespaced: bool,
    pub(crate) verbs: Vec<String>,
    pub(crate) short_names: Vec<String>,
    pub(crate) categories: Vec<String>,
    pub(crate) subresources: Vec<String>,
    pub(crate) schema: Schema,
    pub(crate) view: View,
    pub(crate) custom: Option<Custom>,
}

/// From one version in a CustomResourceDefinition.
pub(crate) struct Custom {
    pub(crate) schema: Value,
    pub(crate) columns: Vec<Value>,
    pub(crate) scale: Value,
    pub(crate) selectable_fields: Vec<String>,
    deprecation: Option<String>,
}

impl Api {
    fn built_in(line: Line) -> Api {
        let (api_version, plural, kind) = (line.word(0), line.word(1), line.word(2));
        let view = View::of(api_version, kind);
        Api {
            resource: if view == View::Events {
                Resource::EVENTS
            } else {
                Resource::named(plural, group_of(api_version))
            },
            api_version: api_version.to_owned(),
            kind: kind.to_owned(),
            singular: kind.to_lowercase(),
            namespaced: line.has("namespaced"),
            verbs: line.values("verbs"),
            short_names: line.values("short"),
            categories: line.values("categories"),
            subresources: line.values("sub"),
            schema: Schema::named(line.word(3)),
            view,
            custom: None,
        }
    }

    fn custom(spec: &Value, version: &Value) -> Api {
        let names = |path| spec.texts(path).into_iter().map(String::from).collect();
        let schema = version.at("schema.openAPIV3Schema");
        let api_version = format!("{}/{}", spec.text("group"), version.text("name"));
        let selectable = version.list("selectableFields").iter().map(|it| it.text("jsonPath").trim_start_matches('.'));
        Api {
            resource: Resource::named(spec.text("names.plural"), spec.text("group")),
            api_version: api_version.clone(),
            kind: spec.text("names.kind").to_owned(),
            singular: spec.text("names.singular").to_owned(),
            namespaced: spec.text("scope") == "Namespaced",
            verbs: ALL_VERBS.map(String::from).into(),
            short_names: names("names.shortNames"),
            categories: names("names.categories"),
            subresources: version.entries("subresources").map(|(name, _)| name.clone()).collect(),
            schema: custom::merge_rules(schema),
            view: View::Stored,
            custom: Some(Custom {
                schema: schema.clone(),
                columns: version.list("additionalPrinterColumns").to_vec(),
                scale: version.at("subresources.scale").clone(),
                deprecation: version.flag("deprecated").then(|| match version.text("deprecationWarning") {
                    "" => format!("{api_version} {} is deprecated", spec.text("names.kind")),
                    own => own.to_owned(),
                }),
                selectable_fields: selectable.map(String::from).collect(),
            }),
        }
    }

    pub(crate) fn group(&self) -> &str {
        group_of(&self.api_version)
    }

    pub(crate) fn version(&self) -> &str {
        self.api_version.rsplit('/').next().unwrap_or_default()
    }

    pub(crate) fn plural(&self) -> &'static str {
        self.resource.plural()
    }

    /// `api/v1` or `apis/GROUP/VERSION`.
    pub(crate) fn root(&self) -> String {
        format!("{}/{}", if self.group().is_empty() { "api" } else { "apis" }, self.api_version)
    }

    pub(crate) fn has_subresource(&self, name: &str) -> bool {
        self.subresources.iter().any(|each| each == name)
    }

    /// What every request is warned of.
    pub(crate) fn deprecation(&self) -> Option<&str> {
        self.custom.as_ref().map_or(kinds::deprecation(self.resource), |custom| custom.deprecation.as_deref())
    }

    pub(crate) fn patch_types(&self) -> &'static [&'static str] {
        &[patch::JSON, patch::MERGE, patch::APPLY, patch::STRATEGIC][..if self.custom.is_some() { 3 } else { 4 }]
    }
}

/// The built-in kind in the version that is stored.
pub(crate) fn built_in(resource: Resource) -> Option<&'static Api> {
    BUILT_IN.iter().map(Arc::as_ref).find(|api| api.resource == resource && api.view == View::Stored)
}

#[derive(Clone, Default)]
pub(crate) struct Catalog {
    /// By definition, with its resourceVersion.
    custom: BTreeMap<Key, (u64, Vec<Arc<Api>>)>,
    read_at: u64,
}

impl Catalog {
    /// Follows the definitions in the store.
    pub(crate) fn refresh(&mut self, store: &mut Store) {
        let latest = *store.history(Resource::DEFINITIONS).latest.borrow();
        if std::mem::replace(&mut self.read_at, latest) == latest {
            return;
        }
        let mut known = std::mem::take(&mut self.custom);
        for doc in store.list(Resource::DEFINITIONS, None) {
            let entry = known.remove(&doc.key).filter(|(version, _)| *version == doc.version);
            self.custom.insert(doc.key.clone(), entry.unwrap_or_else(|| (doc.version, served(doc.value().at("spec")))));
        }
    }

    pub(crate) fn all(&self) -> impl Iterator<Item = &Arc<Api>> {
        BUILT_IN.iter().chain(self.custom.values().flat_map(|(_, apis)| apis))
    }

    pub(crate) fn find(&self, api_version: &str, plural: &str) -> Option<&Arc<Api>> {
        self.all().find(|api| api.api_version == api_version && api.plural() == plural)
    }

    /// In any version of the group that `api_version` names.
    pub(crate) fn of_kind(&self, api_version: &str, kind: &str) -> Option<&Arc<Api>> {
        self.all().find(|api| api.kind == kind && api.group() == group_of(api_version))
    }
}

fn served(spec: &Value) -> Vec<Arc<Api>> {
    let versions = spec.list("versions").iter().filter(|version| version.flag("served"));
    versions.map(|version| Arc::new(Api::custom(spec, version))).collect()
}
