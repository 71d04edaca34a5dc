//! The flags that give settings.

use std::path::PathBuf;

use clap::Args;
use remuda_document::{Diagnostic, Value};
use remuda_engine::Settings;
use remuda_engine::pressure::PressureSettings;
use remuda_engine::settings::{refusal, repeated};
use remuda_model::read::scheduler_configuration;

use crate::failure::{Failure, complain};

#[derive(Clone, Debug, Default, Args)]
#[command(next_help_heading = "Settings")]
pub(crate) struct SettingsArgs {
    /// A map of settings, a KubeletConfiguration or a KubeSchedulerConfiguration. Repeat it for more
    #[arg(long = "settings", value_name = "FILE")]
    pub(crate) files: Vec<PathBuf>,
    /// One setting, such as nodeMonitorGracePeriod=40s. `remuda schema settings` lists them
    #[arg(long = "set", value_name = "NAME=VALUE")]
    pub(crate) assignments: Vec<String>,
}

impl SettingsArgs {
    /// Takes the files over `settings`, and then each `--set`. Warnings are printed.
    pub(crate) fn over(&self, settings: Settings) -> Result<Settings, Failure> {
        let (settings, warnings) = self.with_warnings(settings)?;
        complain(&warnings);
        Ok(settings)
    }

    pub(crate) fn with_warnings(&self, mut settings: Settings) -> Result<(Settings, Vec<Diagnostic>), Failure> {
        let mut faults = Vec::new();
        for path in &self.files {
            match remuda_document::read_file(path) {
                Ok(documents) if documents.iter().all(|document| !document.root().exists()) => {
                    let empty = Diagnostic::error(format!("{} is empty, and holds no settings", path.display()));
                    faults.push(empty.hint("write {} in it to mean the defaults"));
                }
                Ok(documents) => {
                    faults.extend(documents.iter().flat_map(|document| read(&mut settings, document.root())))
                }
                Err(fault) => faults.push(fault),
            }
        }
        faults.extend(self.assignments.iter().filter_map(|assignment| assign(&mut settings, assignment).err()));
        faults.extend(settings.check());
        if faults.iter().any(Diagnostic::is_error) {
            return Err(faults.into());
        }
        Ok((settings, faults))
    }
}

fn read(settings: &mut Settings, document: Value) -> Vec<Diagnostic> {
    if PressureSettings::is_kubelet_configuration(document) {
        return settings.pressure.read_kubelet_configuration(document);
    }
    if let Some(profiles) = scheduler_configuration(document) {
        return profiles.map(|profiles| settings.schedulers = profiles).err().unwrap_or_default();
    }
    let kind = document.get("kind");
    if kind.exists() {
        let fault = refusal(kind, "a map of settings, a KubeletConfiguration or a KubeSchedulerConfiguration");
        return vec![fault.hint("a scenario is given without a flag, and manifests with -f")];
    }
    repeated(document).into_iter().chain(settings.read(document)).collect()
}

fn assign(settings: &mut Settings, assignment: &str) -> Result<(), Diagnostic> {
    let about = |fault: Diagnostic| {
        let message = format!("--set {assignment}: {}", fault.message());
        fault.with_message(message).at(None)
    };
    let malformed =
        || about(Diagnostic::error("expected NAME=VALUE").hint("for example, --set nodeMonitorGracePeriod=40s"));
    let (name, text) = assignment.split_once('=').filter(|(_, text)| !text.is_empty()).ok_or_else(malformed)?;
    // Maps and lists are written as in YAML. All else is text, which each setting reads in its own way.
    let document = match text.starts_with(['{', '[']) {
        true => remuda_document::parse("--set", text).map_err(about)?.pop().ok_or_else(malformed)?,
        false => remuda_document::Document::from_json(&text.into()),
    };
    settings.set(name, document.root()).map_err(about)
}
