//! The nodes, pods, workloads and pools that a scenario names, and how they are found.

pub use remuda_model::WorkloadName;
use std::fmt;
use std::str::FromStr;

use remuda_document::{Diagnostic, Place, Value, nearest};
use remuda_model::{Cluster, Kind, NodeId, PodId, PodKey, Selector, Sym, WorkloadId, name_a_few};

use super::form::{did_you_mean, parsed, text};

/// A name, with the place where it was written.
#[derive(Clone, Debug, PartialEq)]
pub struct Named<T> {
    pub name: T,
    pub place: Option<Place>,
}

impl<T> From<T> for Named<T> {
    fn from(name: T) -> Named<T> {
        Named { name, place: None }
    }
}

impl<T> Named<T> {
    pub(super) fn at(value: Value, name: T) -> Named<T> {
        Named { name, place: value.place() }
    }

    fn missing(&self, message: String, hint: Option<String>) -> Diagnostic {
        let fault = Diagnostic::error(message).at(self.place.clone());
        hint.into_iter().fold(fault, Diagnostic::hint)
    }
}

impl<T: FromStr<Err = String>> Named<T> {
    pub(super) fn parse(value: Value) -> Result<Named<T>, Diagnostic> {
        Ok(Named::at(value, parsed(value)?))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Nodes {
    Node(Sym),
    Zone(Sym),
    Pool(Sym),
    /// With the text that it was read from.
    Selector(Selector, String),
    /// A sweep's, by name.
    Listed(Vec<Sym>),
}

impl Nodes {
    pub(super) fn read(field: &str, value: Value) -> Result<Named<Nodes>, Diagnostic> {
        let nodes = match field {
            "node" => Nodes::Node(text(value)?.trim_start_matches("node/").into()),
            "zone" => Nodes::Zone(text(value)?.into()),
            "pool" => Nodes::Pool(text(value)?.into()),
            _ => {
                let written = if value.is_map() { equalities(value)? } else { text(value)?.to_owned() };
                let selector = written.parse().map_err(|why: String| Diagnostic::error(why).at(value.place()))?;
                Nodes::Selector(selector, written)
            }
        };
        Ok(Named::at(value, nodes))
    }
}

/// A map of labels, as `-l` would take it.
fn equalities(map: Value) -> Result<String, Diagnostic> {
    let pair = |(key, value): (&str, Value)| match value.text() {
        Some(text) => Ok(format!("{key}={text}")),
        None => Err(Diagnostic::error(format!("the label {key:?} needs a value, not {}", value.type_name()))
            .at(value.key_place())
            .hint("write a selector as {key: value}, or as kubectl's -l takes it: \"key in (a, b)\"")),
    };
    Ok(map.entries().map(pair).collect::<Result<Vec<_>, _>>()?.join(","))
}

impl Named<Nodes> {
    /// At least one, by name.
    pub fn find(&self, cluster: &Cluster) -> Result<Vec<NodeId>, Diagnostic> {
        let nodes = cluster.nodes();
        let mut found: Vec<_> = match &self.name {
            Nodes::Node(name) => return cluster.node_id(*name).map(|id| vec![id]).ok_or_else(|| self.no_node(cluster)),
            Nodes::Zone(zone) => nodes.filter(|(_, node)| node.zone() == Some(*zone)).collect(),
            Nodes::Pool(pool) => nodes.filter(|(_, node)| node.pool == Some(*pool)).collect(),
            Nodes::Listed(names) => names
                .iter()
                .filter_map(|name| cluster.node_id(*name))
                .filter_map(|id| Some((id, cluster.node(id)?)))
                .collect(),
            Nodes::Selector(selector, _) => nodes.filter(|(_, node)| selector.matches(&node.labels)).collect(),
        };
        found.sort_by_key(|(_, node)| node.name);
        if found.is_empty() { Err(self.no_node(cluster)) } else { Ok(found.iter().map(|(id, _)| *id).collect()) }
    }

    fn no_node(&self, cluster: &Cluster) -> Diagnostic {
        let nodes = cluster.nodes().map(|(_, node)| node);
        let (message, hint) = match &self.name {
            Nodes::Node(name) => (format!("no node is named {name:?}"), hint(name, "nodes", nodes.map(|n| n.name))),
            Nodes::Zone(zone) => {
                (format!("no node is in the zone {zone:?}"), hint(zone, "zones", nodes.filter_map(|n| n.zone())))
            }
            Nodes::Pool(pool) if cluster.pool_names().any(|name| name == *pool) => {
                (format!("the pool {pool:?} has no nodes"), None)
            }
            Nodes::Pool(pool) => no_pool(cluster, *pool),
            Nodes::Listed(_) => ("none of the nodes is there".into(), None),
            Nodes::Selector(selector, written) => {
                let labels: Vec<_> = nodes.flat_map(|node| node.labels.iter()).collect();
                let unknown = selector.0.iter().find(|wanted| labels.iter().all(|(key, _)| *key != wanted.key));
                let likely = unknown.and_then(|wanted| nearest(&wanted.key, labels.iter().map(|(key, _)| &**key)));
                (format!("no node matches the selector {written:?}"), likely.map(did_you_mean))
            }
        };
        self.missing(message, hint)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PoolName(pub Sym);

impl FromStr for PoolName {
    type Err = String;

    fn from_str(text: &str) -> Result<PoolName, String> {
        Ok(PoolName(text.into()))
    }
}

impl Named<PoolName> {
    pub fn find(&self, cluster: &Cluster) -> Result<Sym, Diagnostic> {
        cluster.pool_names().find(|name| *name == self.name.0).ok_or_else(|| {
            let (message, hint) = no_pool(cluster, self.name.0);
            self.missing(message, hint)
        })
    }
}

fn no_pool(cluster: &Cluster, name: Sym) -> (String, Option<String>) {
    (format!("no pool is named {name:?}"), hint(&name, "pools", cluster.pool_names()))
}

/// `namespace/name`, `pod/name` or `name`.
#[derive(Clone, Debug, PartialEq)]
pub struct PodName {
    namespace: Option<Sym>,
    name: String,
}

impl FromStr for PodName {
    type Err = String;

    fn from_str(text: &str) -> Result<PodName, String> {
        let is_pod = |kind: &str| Kind::spelt(kind) == "Pod";
        let (namespace, name) = match parts(text)[..] {
            [name] => (None, name),
            [kind, name] if is_pod(kind) => (None, name),
            [namespace, name] => (Some(namespace), name),
            [namespace, kind, name] if is_pod(kind) => (Some(namespace), name),
            _ => return Err(format!("{text:?} is not a pod such as default/web-0")),
        };
        Ok(PodName { namespace: namespace.map(Sym::from), name: name.to_owned() })
    }
}

impl Named<PodName> {
    /// `namespace` serves where the name has none.
    pub fn find(&self, cluster: &Cluster, namespace: Sym) -> Result<PodId, Diagnostic> {
        let key = PodKey { namespace: self.name.namespace.unwrap_or(namespace), name: self.name.name.as_str().into() };
        cluster.pod_id(&key).ok_or_else(|| {
            let mut pods: Vec<_> = cluster.pods().map(|(_, pod)| pod.key()).collect();
            pods.sort();
            let names: Vec<_> = pods.iter().map(PodKey::to_string).collect();
            let likely = nearest(&key.name, pods.iter().map(|pod| &*pod.name))
                .or_else(|| pods.iter().map(|pod| &*pod.name).find(|name| name.starts_with(&*key.name)));
            let alike = pods.iter().zip(&names).filter(|(pod, _)| Some(&*pod.name) == likely);
            let best = alike.min_by_key(|(pod, _)| pod.namespace != key.namespace);
            self.missing(format!("no pod is named {:?}", key.to_string()), best.map(|(_, name)| did_you_mean(name)))
        })
    }
}

impl Named<WorkloadName> {
    pub fn find(&self, cluster: &Cluster, namespace: Sym) -> Result<WorkloadId, Diagnostic> {
        let wanted = self.name.key(namespace);
        cluster.workload_called(wanted).ok_or_else(|| {
            let tops = cluster.workloads().filter(|(id, _)| cluster.top_owner(*id) == *id);
            let mut keys: Vec<_> = tops.map(|(_, workload)| workload.key).collect();
            keys.sort_by_key(|key| (key.namespace != wanted.namespace, key.kind != wanted.kind, *key));
            let likely = nearest(&wanted.name, keys.iter().map(|key| key.name.as_str()));
            let hint = match keys.iter().find(|key| Some(key.name.as_str()) == likely) {
                Some(key) => did_you_mean(&key.to_string()),
                None => there_are("workloads", &keys),
            };
            self.missing(format!("no workload is named {:?}", wanted.to_string()), Some(hint))
        })
    }
}

/// Empty if any part is.
fn parts(text: &str) -> Vec<&str> {
    text.split('/').map(|part| (!part.is_empty()).then_some(part)).collect::<Option<_>>().unwrap_or_default()
}

fn hint(wanted: &str, plural: &str, known: impl Iterator<Item = Sym>) -> Option<String> {
    let mut known: Vec<_> = known.collect();
    known.sort();
    known.dedup();
    Some(nearest(wanted, known.iter().map(Sym::as_str)).map_or_else(|| there_are(plural, &known), did_you_mean))
}

fn there_are(plural: &str, known: &[impl fmt::Display]) -> String {
    match known {
        [] => format!("the cluster has no {plural}"),
        _ => format!("the {plural} are {}", name_a_few(known)),
    }
}
