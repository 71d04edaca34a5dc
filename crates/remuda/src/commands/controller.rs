//! `remuda controller`.

use remuda_document::Diagnostic;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use clap::{Args, ValueEnum};
use remuda_engine::{Enabled, Settings};
use remuda_live::provider::ProviderChoice;
use remuda_live::{Connection, Options};
use remuda_model::{InstanceTypes, Span, Sym};

use super::Format;
use crate::failure::{Failure, Status};
use crate::input::read_instance_types;
use crate::live_input::KubeArgs;
use crate::settings::SettingsArgs;

/// Run Remuda's controllers on a real cluster
#[derive(Debug, Args)]
#[command(after_help = "\
Examples:
  remuda controller --controllers scheduler --dry-run --log-format text
  remuda controller --controllers autoscaler --provider simulated --set nodeStartup=10s
  remuda controller --controllers autoscaler --provider aws --cluster-name prod
  remuda controller --controllers remedy --settings rules.yaml --listen 0.0.0.0:8080")]
pub(super) struct Controller {
    /// Which to run, with commas between them
    #[arg(long, required = true, value_name = "LIST", value_delimiter = ',')]
    controllers: Vec<Name>,
    /// Write nothing at all, and log each action that would be taken
    #[arg(long)]
    dry_run: bool,
    /// Go ahead in place of kube-controller-manager's node controllers, or of Cluster Autoscaler or Karpenter
    #[arg(long)]
    take_over: bool,
    /// The scheduler binds the pods with this schedulerName
    #[arg(long, value_name = "NAME", default_value = "remuda")]
    scheduler_name: String,
    /// Breaks ties
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    kube: KubeArgs,
    #[command(flatten)]
    pools: Pools,
    #[command(flatten)]
    operation: Operation,
    #[command(flatten)]
    settings: SettingsArgs,
}

#[derive(Debug, Args)]
#[command(next_help_heading = "The autoscaler")]
struct Pools {
    /// What makes and ends machines
    #[arg(long, value_name = "NAME")]
    provider: Option<Provider>,
    /// The kubeconfig of a management cluster that holds the AWSNodePools
    #[arg(long, value_name = "FILE")]
    pool_kubeconfig: Option<PathBuf>,
    /// Act only on the pools with this spec.clusterName
    #[arg(long, value_name = "NAME")]
    cluster_name: Option<String>,
    /// A CSV file of instance sizes and prices, to take over the built-in ones
    #[arg(long, value_name = "FILE")]
    instance_types: Option<PathBuf>,
}

#[derive(Debug, Args)]
#[command(next_help_heading = "Operation")]
struct Operation {
    /// Serve /healthz, /readyz and /metrics here, such as 0.0.0.0:8080
    #[arg(long, value_name = "ADDR")]
    listen: Option<SocketAddr>,
    /// Where the Leases of the leader election are kept, besides in kube-system
    #[arg(long, value_name = "NS", default_value = "kube-system")]
    lease_namespace: String,
    /// How long a leader that has died keeps others waiting
    #[arg(long, value_name = "D", default_value = "15s")]
    lease_duration: Span,
    /// The form of the log, on standard error
    #[arg(long, value_name = "FORMAT", default_value = "json")]
    log_format: Format,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
enum Name {
    Scheduler,
    Autoscaler,
    Remedy,
    NodeLifecycle,
    TaintEviction,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
enum Provider {
    /// EC2 instances, in a build with the cargo feature `aws`
    Aws,
    /// Makes Node objects, and stands in for their kubelets
    Simulated,
}

impl Provider {
    fn choice(self) -> Result<ProviderChoice, Failure> {
        match self {
            #[cfg(feature = "aws")]
            Provider::Aws => Ok(remuda_aws::from_environment()),
            #[cfg(not(feature = "aws"))]
            Provider::Aws => Err(remuda_document::Diagnostic::error("this build of Remuda has no EC2 provider")
                .hint(
                    "build it with the cargo feature `aws`: cargo install --locked --path crates/remuda --features aws",
                )
                .into()),
            Provider::Simulated => Ok(ProviderChoice::Simulated),
        }
    }
}

impl Controller {
    pub(super) fn run(self) -> Result<Status, Failure> {
        let options = self.options()?;
        let provider = self.pools.provider.map(Provider::choice).transpose()?;
        remuda_live::start_logs(self.operation.log_format == Format::Json);
        remuda_live::run_controllers(&options, provider)?;
        Ok(Status::Fine)
    }

    fn options(&self) -> Result<Options, Failure> {
        let (pools, operation) = (&self.pools, &self.operation);
        let runs = |name| self.controllers.contains(&name);
        let instance_types = pools.instance_types.as_deref().map(read_instance_types).transpose()?;
        let settings = self.settings.over(Settings::default())?;
        if settings.autoscaler.is_upstream() {
            let fault = Diagnostic::error("autoscaler: upstream is for rehearsals, and turns off safeguards");
            return Err(fault.hint("leave it out of a controller's settings").into());
        }
        if let Some(doubt) = settings.schedulers.iter().find_map(|profile| profile.doubt()) {
            return Err(Diagnostic::error(doubt.text).hint("leave that out of a controller's settings").into());
        }
        Ok(Options {
            connection: self.kube.connection(),
            pools: pools.pool_kubeconfig.clone().map(|file| Connection { kubeconfig: Some(file), context: None }),
            cluster_name: pools.cluster_name.as_deref().map(Sym::from),
            enabled: Enabled {
                scheduler: runs(Name::Scheduler),
                node_lifecycle: runs(Name::NodeLifecycle),
                taint_eviction: runs(Name::TaintEviction),
                node_repair: runs(Name::Remedy),
                autoscaler: runs(Name::Autoscaler),
            },
            settings,
            instance_types: instance_types.map_or_else(InstanceTypes::built_in, Arc::new),
            scheduler_name: self.scheduler_name.as_str().into(),
            seed: self.seed,
            dry_run: self.dry_run,
            take_over: self.take_over,
            lease_namespace: operation.lease_namespace.as_str().into(),
            lease_duration: Duration::from_millis(operation.lease_duration.0.unsigned_abs()),
            listen: operation.listen,
        })
    }
}
