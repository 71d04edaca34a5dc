//! Objects that ask a controller to render and install something, such as Flux's HelmRelease.

use std::path::{Component, Path, PathBuf};

use remuda_document::{Object, Value};
use remuda_model::{Labels, Sym, WorkloadKey};

const HELM: &str = "`helm template`, with their values";
const SOURCE: &str = "-k DIR or `helm template`, as their source needs";

/// Each group and kind, with what renders it.
const KINDS: [(&str, &str, &str); 15] = [
    ("helm.toolkit.fluxcd.io", "HelmRelease", HELM),
    ("helm.fluxcd.io", "HelmRelease", HELM),
    ("helm.cattle.io", "HelmChart", HELM),
    ("helm.crossplane.io", "Release", HELM),
    ("addons.cluster.x-k8s.io", "HelmChartProxy", HELM),
    ("kustomize.toolkit.fluxcd.io", "Kustomization", "-k DIR or `flux build kustomization`"),
    ("fluxcd.controlplane.io", "ResourceSet", "`flux-operator build resourceset`"),
    ("argoproj.io", "Application", "`argocd app manifests`, -k DIR or `helm template`"),
    ("argoproj.io", "ApplicationSet", "`argocd app manifests`, -k DIR or `helm template`"),
    ("fleet.cattle.io", "GitRepo", SOURCE),
    ("configsync.gke.io", "RootSync", SOURCE),
    ("configsync.gke.io", "RepoSync", SOURCE),
    ("kappctrl.k14s.io", "App", "`ytt` or `helm template`, as their source needs"),
    ("packaging.carvel.dev", "PackageInstall", "`ytt` or `helm template`, as their source needs"),
    ("template.openshift.io", "Template", "`oc process --local`"),
];

/// The labels by which charts, Flux and Argo CD mark what belongs to a release.
const MARKS: [&str; 5] = [
    "app.kubernetes.io/instance",
    "release",
    "argocd.argoproj.io/instance",
    "helm.toolkit.fluxcd.io/name",
    "kustomize.toolkit.fluxcd.io/name",
];

/// Fields by which what is installed differs from the files of its folder.
const EDITS: [&str; 9] = [
    "patches",
    "patchesStrategicMerge",
    "patchesJson6902",
    "components",
    "postBuild",
    "helm",
    "kustomize",
    "plugin",
    "chart",
];

#[derive(Clone, Debug)]
pub(crate) struct Release {
    pub(super) key: WorkloadKey,
    pub(super) renderer: &'static str,
    pub(super) file: Option<PathBuf>,
    /// The folder of its repository that it installs as it stands.
    pub(super) folder: Option<PathBuf>,
    /// What its workloads may be marked with.
    names: Vec<Sym>,
    pub(super) target_namespace: Option<Sym>,
}

impl Release {
    /// `None` also for one that a controller has acted on, since its cluster has what it installed.
    pub(crate) fn of(Object { value, kind, api_version }: Object) -> Option<Release> {
        let group = api_version?.split_once('/')?.0;
        let (_, kind, renderer) = KINDS.into_iter().find(|row| (row.0, Some(row.1)) == (group, kind))?;
        let (metadata, spec, status) = (value.get("metadata"), value.get("spec"), value.get("status"));
        if ["conditions", "history", "reconciledAt"].iter().any(|field| !status.get(field).is_empty()) {
            return None;
        }
        let name = metadata.get("name").text().or(metadata.get("generateName").text())?;
        let namespace = metadata.get("namespace").text();
        let source = if spec.get("source").is_map() { spec.get("source") } else { spec };
        let target = spec.get("targetNamespace").text().or(spec.get("destination").get("namespace").text());
        let named = [spec, source.get("helm")].into_iter().filter_map(|holder| holder.get("releaseName").text());
        let prefixed = target.map(|target| Sym::from(format!("{target}-{name}")));
        Some(Release {
            key: WorkloadKey::new(namespace.unwrap_or("default"), kind, name),
            renderer,
            file: value.location().file().map(PathBuf::from),
            folder: unedited_folder(source),
            names: named.chain([name]).map(Sym::from).chain(prefixed).collect(),
            target_namespace: target.or((kind == "HelmRelease").then_some(namespace).flatten()).map(Sym::from),
        })
    }

    /// Whether a workload is marked as its own. Most charts leave the namespace to whoever applies them.
    pub(super) fn owns(&self, namespace: Sym, labels: &Labels) -> bool {
        (namespace == "default" || self.target_namespace.is_none_or(|target| target == namespace))
            && MARKS.iter().filter_map(|mark| labels.get(*mark)).any(|name| self.names.contains(&name))
    }
}

fn unedited_folder(source: Value) -> Option<PathBuf> {
    let is_set = |field: &&str| source.get(field).text().is_some() || !source.get(field).is_empty();
    let path = Path::new(source.get("path").text().filter(|_| !EDITS.iter().any(is_set))?);
    let folder: PathBuf = path.components().filter(|part| matches!(part, Component::Normal(_))).collect();
    // The top of a repository could be that of any.
    folder.file_name().is_some().then_some(folder)
}
