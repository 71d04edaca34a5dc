//! What the input says of workloads beyond how they run: where each is written, which Services a route leads to, and what
//! ended their pods.

use std::collections::BTreeSet;
use std::path::Path;

use remuda_document::Value;
use remuda_model::read::Object;
use remuda_model::{Key, PodKey, Source, Sym, WorkloadKey};
use rustc_hash::FxHashMap;

use crate::Fate;

#[derive(Debug, Default)]
pub struct Context {
    /// Of all that a finding or a fix can name.
    sources: FxHashMap<WorkloadKey, Source>,
    /// The Services behind an Ingress or a route.
    routed: BTreeSet<Key>,
    fates: FxHashMap<PodKey, Fate>,
}

pub(crate) enum Remark {
    Source(WorkloadKey, Source),
    Routes(Vec<Key>),
    Fate { pod: PodKey, fate: Fate, is_event: bool },
}

impl Context {
    pub fn source(&self, kind: Sym, Key { namespace, name }: Key) -> Option<&Source> {
        self.sources.get(&WorkloadKey { namespace, kind, name })
    }

    pub fn fate(&self, pod: &PodKey) -> Option<&Fate> {
        self.fates.get(pod)
    }

    pub fn routed_services(&self) -> impl Iterator<Item = Key> {
        self.routed.iter().copied()
    }

    /// The lines of a rendering are in no file, so what it made is laid to the file that asked for it.
    pub(crate) fn trace(&mut self, rendering: &str, file: &Path) {
        let made = self.sources.values_mut().filter(|source| source.file == rendering);
        made.for_each(|source| (source.file, source.line) = (file.display().to_string().into(), 1));
    }

    pub(crate) fn add(&mut self, remark: Remark) {
        match remark {
            Remark::Routes(services) => self.routed.extend(services),
            Remark::Fate { pod, is_event: true, .. } if self.fates.get(&pod).is_some_and(|it| it.message.is_some()) => {
            }
            Remark::Fate { pod, fate, .. } => _ = self.fates.insert(pod, fate),
            // A manifest is laid over an export, whichever comes first.
            Remark::Source(key, new) if new.is_export && self.sources.get(&key).is_some_and(|old| !old.is_export) => {}
            Remark::Source(key, new) => _ = self.sources.insert(key, new),
        }
    }
}

impl Remark {
    pub(crate) fn of(found: remuda_document::Object, object: &Object, is_export: bool) -> Option<Remark> {
        match object {
            Object::Skipped(_) if found.kind == Some("Event") => {
                Fate::of_event(found.value).map(|(pod, fate)| Remark::Fate { pod, fate, is_event: true })
            }
            Object::Pod(given) if let Some(fate) = Fate::of_pod(found.value) => {
                Some(Remark::Fate { pod: given.pod.key(), fate, is_event: false })
            }
            Object::Skipped(_) => routes(found).map(Remark::Routes),
            Object::Pod(given) if given.owner.is_some() => None,
            Object::Workload(given) if given.owner.is_some() && given.workload.key.kind == "ReplicaSet" => None,
            Object::Pod(_)
            | Object::Workload(_)
            | Object::Plan(_)
            | Object::CronJob(_)
            | Object::Budget(_)
            | Object::Autoscaler(_) => {
                let (kind, key) = object.identity()?;
                Some(Remark::Source(WorkloadKey::new(&key.namespace, kind, &key.name), source(found.value, is_export)?))
            }
            _ => None,
        }
    }
}

fn source(value: Value, is_export: bool) -> Option<Source> {
    let (location, metadata) = (value.location(), value.get("metadata"));
    let label = |key| metadata.get("labels").get(key).text();
    let is_helms = [label("app.kubernetes.io/managed-by"), label("heritage")].contains(&Some("Helm"));
    let by_label = || label("app.kubernetes.io/instance").or(label("release")).filter(|_| is_helms);
    Some(Source {
        file: location.file()?.into(),
        line: location.line(),
        template: value.comments_above().find_map(|comment| comment.strip_prefix("Source: ")).map(Into::into),
        release: metadata.get("annotations").get("meta.helm.sh/release-name").text().or_else(by_label).map(Sym::from),
        is_export,
    })
}

/// Of an Ingress, a route of the Gateway API, or an OpenShift Route.
fn routes(found: remuda_document::Object) -> Option<Vec<Key>> {
    let (spec, rules) = (found.value.get("spec"), found.value.get("spec").get("rules").items());
    let backends: Vec<Value> = match found.kind? {
        "Ingress" => {
            let paths = rules.flat_map(|rule| rule.get("http").get("paths").items());
            paths
                .map(|path| path.get("backend"))
                .chain([spec.get("defaultBackend")])
                .map(|it| it.get("service"))
                .collect()
        }
        "HTTPRoute" | "GRPCRoute" | "TLSRoute" | "TCPRoute" | "UDPRoute" => {
            rules.flat_map(|rule| rule.get("backendRefs").items()).collect()
        }
        "Route" => vec![spec.get("to")],
        _ => return None,
    };
    let own = found.value.get("metadata").get("namespace").text().unwrap_or("default");
    let key = |backend: &Value| {
        let namespace = backend.get("namespace").text().unwrap_or(own).into();
        Some(Key { namespace, name: backend.get("name").text()?.into() })
    };
    Some(backends.iter().filter_map(key).collect())
}
