//! The flags that say which cluster to work on.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::Args;
use remuda_analysis::Filter;
use remuda_document::Diagnostic;
use remuda_document::limits::MAX_OBJECT_BYTES;
use remuda_engine::Settings;
use remuda_load::Request;
use remuda_model::{InstanceTypes, Selector, Sym};
use remuda_sim::Scenario;

use crate::failure::{Failure, complain};
use crate::settings::SettingsArgs;
use remuda_analysis::Setup;

#[derive(Clone, Debug, Default, Args)]
#[command(next_help_heading = "The cluster")]
pub(crate) struct Input {
    #[command(flatten)]
    pub(crate) files: crate::files::Files,
    #[command(flatten)]
    pub(crate) live: crate::live_input::LiveInput,
    /// Make this many nodes, for manifests that come with none
    #[arg(long, value_name = "N")]
    pub(crate) nodes: Option<u32>,
    /// Spread the made nodes over this many zones. Default: 3
    #[arg(long, value_name = "Z")]
    pub(crate) zones: Option<u32>,
    /// The instance type of the made nodes. Default: m5.xlarge
    #[arg(long, value_name = "TYPE")]
    pub(crate) instance_type: Option<String>,
    /// A CSV file of instance sizes and prices, to take over the built-in ones
    #[arg(long, value_name = "FILE")]
    instance_types: Option<PathBuf>,
    /// Let a pool that is found from node labels scale between these limits. Repeat it for more
    #[arg(long = "pool", value_name = "NAME=MIN:MAX", value_parser = pool_limits)]
    pools: Vec<(Sym, u32, u32)>,
    /// Breaks ties. The same input and seed give the same bytes out
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub(crate) seed: u64,
    #[command(flatten)]
    pub(crate) settings: SettingsArgs,
}

#[derive(Clone, Debug, Default, Args)]
#[command(next_help_heading = "What to report")]
pub(crate) struct Scope {
    /// Report and judge only this namespace. The whole cluster is still simulated
    #[arg(short, long, value_name = "NS")]
    pub(crate) namespace: Option<String>,
    /// Report and judge only the workloads with these labels
    #[arg(short = 'l', long)]
    pub(crate) selector: Option<Selector>,
    /// Show long lists whole
    #[arg(short, long)]
    pub(crate) verbose: bool,
}

impl Scope {
    pub(crate) fn filter(&self) -> Filter {
        Filter { namespace: self.namespace.as_deref().map(Sym::from), selector: self.selector.clone() }
    }
}

/// The empty scenario, if there is no path.
pub(crate) fn read_scenario(path: Option<&Path>) -> Result<Scenario, Failure> {
    if let Some(folder) = path.filter(|path| path.is_dir()) {
        let fault = Diagnostic::error(format!("{} is a folder, and not a scenario", folder.display()));
        return Err(fault.hint("manifests and exports are given with -f").into());
    }
    if let Some(word) = path.filter(|path| path.extension().is_none() && !path.exists()) {
        let fault = Diagnostic::error(format!("cannot read the scenario {}: there is no such file", word.display()));
        return Err(fault.hint("a node to lose is given with --fail, and manifests with -f").into());
    }
    Ok(path.map(Scenario::read_file).transpose()?.unwrap_or_default())
}

impl Input {
    /// Flags add to what the scenario says, and win where both say something. Warnings are left in what is loaded.
    pub(crate) fn load(&self, scenario: &Scenario, scope: &Scope) -> Result<Setup, Failure> {
        let (settings, warnings) = self.settings(scenario, Settings::default())?;
        let mut loaded = remuda_load::load(&self.request(scenario, &settings, false)?)?;

        loaded.warnings.extend(warnings);
        Ok(Setup::new(loaded, settings, self.seed, scope.filter()))
    }

    /// A sandbox has defaults of its own, and may start empty.
    pub(crate) fn for_sandbox(&self, scenario: &Scenario, defaults: Settings) -> Result<(Request, Settings), Failure> {
        let (settings, warnings) = self.settings(scenario, defaults)?;
        complain(&warnings);
        Ok((self.request(scenario, &settings, true)?, settings))
    }

    pub(crate) fn settings(
        &self,
        scenario: &Scenario,
        mut settings: Settings,
    ) -> Result<(Settings, Vec<Diagnostic>), Failure> {
        let from_scenario = scenario.apply_settings(&mut settings);
        let (settings, warnings) = self.settings.with_warnings(settings)?;
        Ok((settings, [from_scenario, warnings].concat()))
    }

    pub(crate) fn request(
        &self,
        scenario: &Scenario,
        settings: &Settings,
        allow_empty: bool,
    ) -> Result<Request, Failure> {
        let mut request = Request { allow_empty, schedulers: settings.schedulers.clone(), ..scenario.request() };
        self.files.add_to(&mut request);
        self.live.add_to(&mut request)?;
        if request.paths.is_empty() && !allow_empty {
            let hint = "give manifests or an export with -f, or read the cluster that kubectl uses with --live";
            return Err(Diagnostic::error("there is no cluster to work on").hint(hint).into());
        }
        request.nodes = self.nodes.or(request.nodes);
        request.zones = self.zones.or(request.zones);
        request.instance_type = self.instance_type.clone().or(request.instance_type);
        request.pool_limits.retain(|(name, ..)| self.pools.iter().all(|(flagged, ..)| flagged != name));
        request.pool_limits.extend_from_slice(&self.pools);
        if let Some(path) = &self.instance_types {
            request.instance_types = Arc::new(read_instance_types(path)?);
        }
        Ok(request)
    }
}

pub(crate) fn read_instance_types(path: &Path) -> Result<InstanceTypes, Diagnostic> {
    let about = |why: String| Diagnostic::error(format!("{}: {why}", path.display()));
    let mut text = Vec::new();
    let read = remuda_document::open_text(path)?.take(MAX_OBJECT_BYTES as u64 + 1).read_to_end(&mut text);
    if read.map_err(|error| about(error.to_string()))? > MAX_OBJECT_BYTES {
        return Err(about(format!("it is larger than the limit of {} MiB", MAX_OBJECT_BYTES >> 20)));
    }
    InstanceTypes::built_in().with_overrides(&String::from_utf8_lossy(&text)).map_err(about)
}

fn pool_limits(text: &str) -> Result<(Sym, u32, u32), String> {
    let parts = || {
        let (name, limits) = text.split_once('=').filter(|(name, _)| !name.is_empty())?;
        let (min, max) = limits.split_once(':')?;
        Some((Sym::from(name), min.parse().ok()?, max.parse().ok()?))
    };
    match parts().ok_or("expected NAME=MIN:MAX, such as general=3:10")? {
        (_, min, max) if min > max => Err(format!("the minimum of {min} is above the maximum of {max}")),
        limits => Ok(limits),
    }
}
