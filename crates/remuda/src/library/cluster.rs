//! Loading a cluster, and the jobs that can be done with it.

use std::fmt;
use std::path::PathBuf;

use remuda_document::Diagnostic;
use remuda_sim::Scenario;

use super::{Error, Explanation, Faults, Simulation, Subject, Sweep, SweepOptions};
use crate::input::{Input, Scope, read_scenario};
use remuda_analysis::Setup;

/// Where a [`Cluster`] comes from. Each method stands for a flag, and its value is checked by [`Source::load`].
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Source {
    input: Input,
    scenario: Option<PathBuf>,
    namespace: Option<String>,
    selector: Option<String>,
}

impl Source {
    /// A source with nothing in it yet.
    pub fn new() -> Source {
        Source::default()
    }

    /// Adds manifests or an export: a file or a folder. As `-f`.
    pub fn path(mut self, path: impl Into<PathBuf>) -> Source {
        self.input.files.paths.push(path.into());
        self
    }

    /// Adds a kustomize folder, which [`Source::load`] renders with the `kubectl` or `kustomize` on PATH. As `-k`.
    pub fn kustomize(mut self, folder: impl Into<PathBuf>) -> Source {
        let folder = folder.into();
        self.input.files.kustomized.push(folder.clone());
        self.path(folder)
    }

    /// A Scenario file. Its cluster, pools and settings are loaded, and the other methods add to them.
    /// Its steps and expectations are for [`Cluster::simulate`] alone.
    pub fn scenario(mut self, path: impl Into<PathBuf>) -> Source {
        self.scenario = Some(path.into());
        self
    }

    /// Makes this many nodes, for manifests that come with none. As `--nodes`.
    pub fn nodes(mut self, count: u32) -> Source {
        self.input.nodes = Some(count);
        self
    }

    /// Spreads the made nodes over this many zones. As `--zones`.
    pub fn zones(mut self, count: u32) -> Source {
        self.input.zones = Some(count);
        self
    }

    /// The instance type of the made nodes, such as `m5.xlarge`. As `--instance-type`.
    pub fn instance_type(mut self, name: &str) -> Source {
        self.input.instance_type = Some(name.into());
        self
    }

    /// Adds a map of settings, a KubeletConfiguration or a KubeSchedulerConfiguration. As `--settings`.
    pub fn settings(mut self, path: impl Into<PathBuf>) -> Source {
        self.input.settings.files.push(path.into());
        self
    }

    /// One setting, such as `nodeMonitorGracePeriod` and `40s`. As `--set`.
    pub fn set(mut self, name: &str, value: &str) -> Source {
        self.input.settings.assignments.push(format!("{name}={value}"));
        self
    }

    /// Breaks ties. The same input and seed give the same results. As `--seed`.
    pub fn seed(mut self, seed: u64) -> Source {
        self.input.seed = seed;
        self
    }

    /// Reports and judges only this namespace. The whole cluster is still simulated. As `-n`.
    pub fn namespace(mut self, name: &str) -> Source {
        self.namespace = Some(name.into());
        self
    }

    /// Reports and judges only the workloads with these labels, such as `tier=web`. As `-l`.
    pub fn selector(mut self, labels: &str) -> Source {
        self.selector = Some(labels.into());
        self
    }

    /// Reads the files. No live cluster is ever contacted.
    ///
    /// # Errors
    /// If a file cannot be read, there are no objects, or Kubernetes or Remuda would refuse what is given.
    pub fn load(&self) -> Result<Cluster, Error> {
        let selector = self.selector.as_deref().map(str::parse).transpose();
        let selector = selector.map_err(|why: String| Error::new(Diagnostic::error(why)))?;
        let scope = Scope { namespace: self.namespace.clone(), selector, verbose: false };
        let scenario = read_scenario(self.scenario.as_deref()).map_err(Error::new)?;
        Ok(Cluster { setup: self.input.load(&scenario, &scope).map_err(Error::new)?, scenario })
    }
}

/// A cluster as it was loaded. Each job works on a cheap copy, so one load serves any number of jobs, on any threads.
#[derive(Clone)]
pub struct Cluster {
    setup: Setup,
    scenario: Scenario,
}

impl Cluster {
    /// What the command line would warn of, such as a file in a folder that could not be parsed.
    pub fn warnings(&self) -> Vec<String> {
        self.setup.loaded.warnings.iter().map(ToString::to_string).collect()
    }

    /// Plays the source's scenario, if it has one, and these faults, in virtual time. As `remuda simulate`.
    ///
    /// # Errors
    /// If a fault, a step, an expectation, the namespace or the selector names what is not there.
    /// An expectation that is not met is no error: see [`Simulation::meets_expectations`].
    pub fn simulate(&self, faults: &Faults) -> Result<Simulation, Error> {
        let scenario = faults.0.add_to(self.scenario.clone());
        Simulation::of(self.setup.clone(), &scenario)
    }

    /// Explains the cluster as it was loaded. As `remuda explain`.
    ///
    /// # Errors
    /// If there is no such pod or node.
    pub fn explain(&self, subject: Subject<'_>) -> Result<Explanation, Error> {
        Explanation::of(remuda_analysis::explain::Scene::as_loaded(self.setup.clone()), subject)
    }

    /// Loses each node, zone or pool in turn, on all cores. As `remuda sweep`.
    ///
    /// # Errors
    /// If there is no such thing to lose, the namespace or the selector matches nothing, or an option is out of range.
    pub fn sweep(&self, options: &SweepOptions) -> Result<Sweep, Error> {
        Sweep::of(&self.setup, options)
    }
}

impl fmt::Debug for Cluster {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Cluster").field("nodes", &self.setup.loaded.cluster.node_count()).finish_non_exhaustive()
    }
}
