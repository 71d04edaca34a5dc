//! Files that tell a tool how to make manifests: kustomizations, charts and helmfiles.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use remuda_document::{Document, Value};

use crate::kustomize::FILE_NAMES;

const CHART: &str = "Chart.yaml";
/// The fields by which a kustomization takes in other files and folders.
const INCLUDES: [&str; 3] = ["resources", "bases", "components"];
/// Its fields that cannot change how the workloads which it takes in are placed, or how many pods they have.
const HARMLESS: &str = "apiVersion kind metadata resources bases configMapGenerator secretGenerator generatorOptions \
    buildMetadata sortOptions images helmCharts helmGlobals";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Tool {
    Kustomize,
    Helm,
    Helmfile,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Recipe {
    pub(super) tool: Tool,
    pub(super) file: PathBuf,
}

impl Recipe {
    /// Each tool knows its file by name.
    pub(super) fn of(file: &str) -> Option<Recipe> {
        let file = Path::new(file);
        let tool = match file.file_name()?.to_str()? {
            name if FILE_NAMES.contains(&name) => Tool::Kustomize,
            CHART => Tool::Helm,
            "helmfile.yaml" | "helmfile.yml" | "helmfile.yaml.gotmpl" => Tool::Helmfile,
            _ if file.parent()?.ends_with("helmfile.d") => Tool::Helmfile,
            _ => return None,
        };
        Some(Recipe { tool, file: file.into() })
    }

    pub(super) fn folder(&self) -> &Path {
        self.file.parent().filter(|folder| folder.iter().next().is_some()).unwrap_or(Path::new("."))
    }

    /// `None` for one that is in an archive, or is no YAML.
    fn document(&self) -> Option<Document> {
        self.file.is_file().then(|| remuda_document::read_file(&self.file).ok())??.into_iter().next()
    }

    pub(super) fn field(&self, name: &str) -> Option<String> {
        self.document()?.root().get(name).text().map(str::to_owned)
    }

    /// Whether a kustomization may change the workloads that it takes in.
    pub(super) fn edits(&self) -> bool {
        let is_harmless = |(field, _): (&str, Value)| HARMLESS.split_whitespace().any(|known| known == field);
        self.document().is_none_or(|document| !document.root().entries().all(is_harmless))
    }

    /// A kustomization's folder, and all that it takes in, directly or not.
    pub(super) fn sources(&self) -> BTreeSet<PathBuf> {
        let (mut found, mut open) = (BTreeSet::new(), vec![resolved(self.folder())]);
        while let Some(path) = open.pop() {
            if found.insert(path.clone()) {
                let recipes = FILE_NAMES.map(|name| Recipe { tool: Tool::Kustomize, file: path.join(name) });
                for document in recipes.iter().filter_map(Recipe::document) {
                    let listed = INCLUDES.iter().flat_map(|field| document.root().get(field).items());
                    open.extend(listed.filter_map(Value::text).map(|entry| resolved(&path.join(entry))));
                }
            }
        }
        found
    }
}

/// It is a template, and so need not be YAML.
pub(crate) fn is_helmfile(file: &str) -> bool {
    Recipe::of(file).is_some_and(|recipe| recipe.tool == Tool::Helmfile)
}

/// Whether a file is among the templates of a chart whose folder is one of `paths`, or lies below one.
pub(crate) fn is_chart_template(file: &str, paths: &[PathBuf]) -> bool {
    let mut charts =
        Path::new(file).ancestors().filter(|folder| folder.ends_with("templates")).filter_map(Path::parent);
    charts.any(|chart| paths.iter().any(|path| chart.starts_with(path)) && chart.join(CHART).is_file())
}

/// What is not on disk, such as a file in an archive, stays as it is.
pub(super) fn resolved(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}
