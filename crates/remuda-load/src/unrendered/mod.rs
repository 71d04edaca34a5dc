//! What the input stands for and does not hold, because a tool or a controller has yet to render it.

mod recipes;
mod releases;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use remuda_document::{Diagnostic, Location};
use remuda_model::read::{Object, WorkloadObject};
use remuda_model::{Doubt, Scope, WorkloadKey, count_of, name_a_few};

use self::recipes::{Recipe, Tool, resolved};
pub(crate) use self::recipes::{is_chart_template, is_helmfile};
pub(crate) use self::releases::Release;

#[derive(Default)]
pub(crate) struct Unrendered {
    releases: BTreeMap<WorkloadKey, Release>,
    recipes: BTreeSet<Recipe>,
    /// The folders that `-k` rendered.
    rendered: Vec<PathBuf>,
}

/// The workloads of manifests, by their files.
type Manifests = BTreeMap<PathBuf, Vec<WorkloadKey>>;

impl Unrendered {
    pub(crate) fn add_release(&mut self, release: Release) {
        self.releases.insert(release.key, release);
    }

    pub(crate) fn add_files(&mut self, files: &[String], rendered: &[PathBuf]) {
        self.rendered = rendered.iter().map(|folder| resolved(folder)).collect();
        let is_rendered = |recipe: &Recipe| self.rendered.contains(&resolved(recipe.folder()));
        self.recipes = files.iter().filter_map(|file| Recipe::of(file)).filter(|it| !is_rendered(it)).collect();
    }

    /// A kustomization's patches are no whole objects, so they are errors when read as they stand.
    pub(crate) fn explain_errors(&self) -> Option<Diagnostic> {
        let folders = self.outermost(Tool::Kustomize);
        let names = name_a_few(folders.iter().map(|recipe| recipe.folder().display()));
        let note = Diagnostic::warning(format!("-f reads a kustomization's files as they stand: {names}"));
        (!folders.is_empty()).then(|| note.hint("render such a folder with -k DIR"))
    }

    pub(crate) fn doubts<'a>(&self, objects: impl Iterator<Item = &'a (Object, Location)>) -> Vec<Doubt> {
        if self.releases.is_empty() && self.recipes.is_empty() {
            return Vec::new();
        }
        let (mut workloads, mut by_name) = (Vec::new(), BTreeMap::<&str, Vec<WorkloadKey>>::new());
        for (object, location) in objects {
            if let Object::Workload(given) = object {
                workloads.push(&**given);
                if let Some(file) = location.file().filter(|_| !given.exported) {
                    by_name.entry(file).or_default().push(given.workload.key);
                }
            }
        }
        let manifests: Manifests = by_name.into_iter().map(|(file, keys)| (resolved(file.as_ref()), keys)).collect();
        let kustomizations = self.outermost(Tool::Kustomize);
        let mut charts = self.outermost(Tool::Helm);
        charts.retain(|chart| chart.field("type").as_deref() != Some("library") && !has_made_any(chart, &workloads));
        let helmfiles = self.outermost(Tool::Helmfile);
        let named =
            |kind: &str, path: &Path| (path.display().to_string(), WorkloadKey::new("", kind, &path.to_string_lossy()));
        let mut unseen: Vec<(&str, Vec<_>, &str)> = vec![
            (
                "kustomization",
                kustomizations.iter().map(|it| named("Kustomization", it.folder())).collect(),
                "-k DIR in place of -f",
            ),
            ("Helm chart", charts.iter().map(|it| named("Chart", it.folder())).collect(), "`helm template DIR`"),
            ("helmfile", helmfiles.iter().map(|it| named("Helmfile", &it.file)).collect(), "`helmfile template`"),
        ];
        let mut by_renderer = BTreeMap::<&str, Vec<_>>::new();
        for release in self.releases.values().filter(|release| !self.is_in_input(release, &workloads, &manifests)) {
            let key = WorkloadKey { namespace: release.target_namespace.unwrap_or_default(), ..release.key };
            by_renderer.entry(release.renderer).or_default().push((release.key.to_string(), key));
        }
        unseen.extend(by_renderer.into_iter().map(|(renderer, named)| ("release", named, renderer)));
        let mut doubts = Vec::new();
        for (noun, named, renderer) in unseen.into_iter().filter(|(_, named, _)| !named.is_empty()) {
            let (names, keys): (Vec<_>, Vec<_>) = named.into_iter().unzip();
            let (count, names) = (count_of(names.len(), noun), name_a_few(names));
            let text = format!("the workloads of {count} were never rendered: {names} (render with {renderer})");
            doubts.push(Doubt::unmodelled("unrendered", text, Scope::Unseen(keys)));
        }
        doubts.extend(self.unedited(&manifests));
        doubts
    }

    /// Leaves out the bases of overlays, and the charts that others depend on.
    fn outermost(&self, tool: Tool) -> Vec<&Recipe> {
        let all: Vec<&Recipe> = self.recipes.iter().filter(|recipe| recipe.tool == tool).collect();
        let mut inner = BTreeSet::new();
        for recipe in &all {
            let own = resolved(recipe.folder());
            match tool {
                Tool::Kustomize => inner.extend(recipe.sources().into_iter().filter(|path| *path != own)),
                Tool::Helm => inner.extend(own.parent().is_some_and(is_dependency_folder).then_some(own.clone())),
                Tool::Helmfile => {}
            }
        }
        let outer: Vec<_> = all.iter().copied().filter(|it| !inner.contains(&resolved(it.folder()))).collect();
        // As when they take each other in.
        if outer.is_empty() { all } else { outer }
    }

    /// Its workloads are marked as its own, or its folder was read and has whatever doubts it needs.
    fn is_in_input(&self, release: &Release, workloads: &[&WorkloadObject], manifests: &Manifests) -> bool {
        let is_own = |given: &&WorkloadObject| {
            let workload = &given.workload;
            [&workload.labels, &workload.template.labels]
                .iter()
                .any(|labels| release.owns(workload.key.namespace, labels))
        };
        let was_read = |folder: &PathBuf| {
            let others = self.releases.values().filter(|other| other.key != release.key);
            let files = others.filter_map(|other| other.file.as_ref()).chain(self.recipes.iter().map(|it| &it.file));
            let is_inside = |file: &PathBuf| file.ancestors().any(|above| above.ends_with(folder));
            self.rendered.iter().any(|rendered| rendered.ends_with(folder))
                || manifests.keys().any(is_inside)
                || files.into_iter().any(is_inside)
        };
        workloads.iter().any(is_own) || release.folder.as_ref().is_some_and(was_read)
    }

    /// The workloads that were read without the changes that a kustomization makes to them.
    fn unedited(&self, manifests: &Manifests) -> Option<Doubt> {
        let editing = self.recipes.iter().filter(|recipe| recipe.tool == Tool::Kustomize && recipe.edits());
        let sources: BTreeSet<PathBuf> = editing.flat_map(Recipe::sources).collect();
        let edited = manifests.iter().filter(|(file, _)| file.ancestors().any(|above| sources.contains(above)));
        let keys: BTreeSet<WorkloadKey> = edited.flat_map(|(_, keys)| keys).copied().collect();
        let text =
            format!("read without the changes that a kustomization makes (-k renders it): {}", name_a_few(&keys));
        (!keys.is_empty()).then(|| Doubt::unmodelled("unedited", text, Scope::Workloads(keys.into_iter().collect())))
    }
}

fn is_dependency_folder(folder: &Path) -> bool {
    folder.ends_with("charts") && folder.with_file_name("Chart.yaml").is_file()
}

/// Charts label what they make with their name and version.
fn has_made_any(chart: &Recipe, workloads: &[&WorkloadObject]) -> bool {
    let Some((name, version)) = chart.field("name").zip(chart.field("version")) else { return false };
    let mark = format!("{name}-{}", version.replace('+', "_"));
    let is_marked = |given: &&WorkloadObject| {
        ["helm.sh/chart", "chart"].iter().any(|key| given.workload.labels.get(*key).is_some_and(|own| own == &*mark))
    };
    workloads.iter().any(is_marked)
}
