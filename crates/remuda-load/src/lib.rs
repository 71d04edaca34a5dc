//! Internal to Remuda: turns manifests and exports into one [`Cluster`], and says what it had to assume.

mod assemble;
mod autoscaled;
mod cluster_autoscaler;
mod context;
mod convert;
mod doubts;
mod fate;
mod gather;
mod history;
mod hooks;
mod karpenter;
mod kustomize;
mod nodes;
mod oddities;
mod operators;
mod overlay;
mod owners;
mod partial;
mod pools;
mod proportional;
mod storage;
mod unrendered;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use remuda_document::Diagnostic;
use remuda_model::read::Object;
use remuda_model::{Cluster, Doubt, InstanceTypes, PodId, SchedulerProfile, Sym, Time, WorkloadId};

pub use crate::context::Context;
pub use crate::fate::{Fate, FateKind};
use crate::gather::Gathered;

/// The topic of the assumption that says which nodes were made to fit the workloads.
pub const MADE_NODES: &str = "madeNodes";
/// That of the assumption that pools found by label keep their size.
pub const FIXED_POOLS: &str = "fixedPools";

#[derive(Clone, Debug, Default)]
pub struct Request {
    /// Files, folders and `-`.
    pub paths: Vec<PathBuf>,
    /// Those of them that are kustomize folders, to be rendered.
    pub kustomized: Vec<PathBuf>,
    /// The one of them that holds a snapshot which was just taken of a live cluster.
    pub live: Option<PathBuf>,
    /// Those of them that are copies of what came through a pipe.
    pub piped: Vec<PathBuf>,
    /// That of the objects that name none, if it is not `default`.
    pub namespace: Option<Sym>,
    pub nodes: Option<u32>,
    pub zones: Option<u32>,
    pub instance_type: Option<String>,
    pub instance_types: Arc<InstanceTypes>,
    /// Each pool's name, minimum and maximum.
    pub pool_limits: Vec<(Sym, u32, u32)>,
    pub allow_empty: bool,
    /// From a KubeSchedulerConfiguration.
    pub schedulers: Vec<Arc<SchedulerProfile>>,
}

#[derive(Clone, Debug, Default)]
pub struct Loaded {
    pub cluster: Cluster,
    /// Time 0.
    pub start: Time,
    pub doubts: Vec<Doubt>,
    pub warnings: Vec<Diagnostic>,
    /// How many objects of each kind Remuda does not act on.
    pub skipped: BTreeMap<String, usize>,
    /// Helm values, kustomizations and the like.
    pub files_without_objects: usize,
    /// The topmost workloads to bring to rest before time 0: those with no pods below them, those that a manifest
    /// changes, and lone unbound pods that have no status.
    pub manifests: Vec<WorkloadId>,
    /// Bound pods that were exported as crashing, unable to pull or long unready, and stay so.
    pub stuck_pods: Vec<PodId>,
    /// The input has nodes, so their labels are facts and not what pods wish for.
    pub has_real_nodes: bool,
    pub context: Arc<Context>,
}

pub fn load(request: &Request) -> Result<Loaded, Vec<Diagnostic>> {
    assemble::assemble(Gathered::from_request(request)?, request)
}

/// As [`load`], with what `keep` makes of each object's document, since standard input cannot be read twice.
pub fn load_keeping<T: Send>(
    request: &Request,
    keep: impl Fn(remuda_document::Object, &Object) -> T + Sync,
) -> Result<(Loaded, Vec<T>), Vec<Diagnostic>> {
    let mut kept = Vec::new();
    let gathered = Gathered::keeping(request, keep, |one| kept.push(one))?;
    Ok((assemble::assemble(gathered, request)?, kept))
}

/// As [`load`], with `text` in place of the request's paths.
pub fn load_text(name: &str, text: &str, request: &Request) -> Result<Loaded, Vec<Diagnostic>> {
    assemble::assemble(Gathered::from_text(name, text)?, request)
}

/// The objects in a file or folder, in an order in which each can be applied. What a tool has yet to render there
/// comes as [`Object::Unseen`].
pub fn read_manifests(path: &Path) -> Result<Vec<Object>, Vec<Diagnostic>> {
    let gathered = Gathered::from_request(&Request { paths: vec![path.into()], ..Request::default() })?;
    let unrendered = gathered.unrendered.doubts(gathered.objects.iter());
    let mut objects = gathered.into_manifests(&path.display().to_string())?;
    objects.extend(unrendered.into_iter().map(|doubt| Object::Unseen(doubt.text)));
    Ok(objects)
}

/// As [`read_manifests`], for all of a request's paths, which may hold no object. Gives the warnings too.
pub fn read_objects(request: &Request) -> Result<(Vec<Object>, Vec<Diagnostic>), Vec<Diagnostic>> {
    let mut gathered = Gathered::from_request(request)?;
    let warnings = std::mem::take(&mut gathered.warnings);
    Ok((gathered.into_objects()?, warnings))
}

/// Whether a folder is one that kustomize renders.
pub fn is_kustomization(path: &Path) -> bool {
    kustomize::file_in(path).is_some()
}

/// As [`read_manifests`], from text.
pub fn read_manifests_text(name: &str, text: &str) -> Result<Vec<Object>, Vec<Diagnostic>> {
    Gathered::from_text(name, text)?.into_manifests(name)
}
