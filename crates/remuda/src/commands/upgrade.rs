//! `remuda upgrade`.

use clap::{Args, ValueEnum};
use remuda_analysis::Gate;
use remuda_analysis::upgrade::{self, Options, Provider, State};
use remuda_document::Diagnostic;
use remuda_model::{CountOrPercent, Severity, Span, Sym};
use remuda_sim::Scenario;

use super::report::{Bar, Question, Report};
use crate::failure::{Failure, Status, complain};
use crate::input::{Input, Scope};
use crate::origin::Origin;
use crate::render;

/// Replace every node by its provider's rules, and say whether that ends
#[derive(Debug, Args)]
#[command(after_help = "\
Examples:
  remuda upgrade --live
  remuda upgrade -f export.yaml --surge 1,3,33%
  remuda upgrade -f export.yaml --only general --drain-timeout 1h
  remuda upgrade -f manifests/ --nodes 9 --provider gke

It exits with 1 unless a plan completes.")]
pub(super) struct Upgrade {
    /// Whose rules to follow. Default: as each node's labels say
    #[arg(long)]
    provider: Option<ProviderArg>,
    /// How many nodes of a pool to replace at once, with a plan for each. 0 adds no node. Default: the provider's
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    surge: Vec<CountOrPercent>,
    /// Replace only this pool. Repeat it for more
    #[arg(long, value_name = "POOL")]
    only: Vec<String>,
    /// How long a node's drain may take. Default: the provider's
    #[arg(long, value_name = "D", value_parser = drain_timeout)]
    drain_timeout: Option<Span>,
    /// Delete the pods that are left when a drain times out, as a forced update of EKS does
    #[arg(long)]
    force: bool,
    /// Let a plan pass that is only unsure
    #[arg(long)]
    allow_unmodelled: bool,
    #[command(flatten)]
    report: Report,
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    scope: Scope,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum ProviderArg {
    /// A managed node group, which fails when a drain takes 15 minutes
    Eks,
    /// A surge upgrade, which forces a drain after an hour
    Gke,
    /// A rolling upgrade, which fails when a drain takes 30 minutes
    Aks,
    /// Drift, within each NodePool's budgets
    Karpenter,
    /// Add a node, drain the old one with no time limit, and delete it
    Kubectl,
}

impl Upgrade {
    pub(super) fn run(self) -> Result<Status, Failure> {
        let setup = self.input.load(&Scenario::default(), &self.scope)?;
        complain(&setup.loaded.warnings);
        let found = upgrade::run(&setup, &self.options(), &Bar::new())?;
        if found.workloads_judged == 0 {
            let hint = "give what runs: the output of `helm template`, a kustomize folder with -k, or an export";
            return Err(Diagnostic::error("there is no workload to judge the upgrade by").hint(hint).into());
        }
        let verbose = self.scope.verbose;
        let origin = Origin::of::<Upgrade>(&self.input, &Scenario::default());
        let question = Question { command: "upgrade", origin, nodes: setup.loaded.cluster.node_count() };
        self.report.write(&question, &found, &render::upgrade::brief(&found, verbose), verbose)?;
        let gate = Gate { threshold: Severity::Stuck, allows_doubt: self.allow_unmodelled };
        if found.plans.iter().any(|plan| !gate.fails(plan)) {
            return Ok(Status::Fine);
        }
        if found.plans.iter().any(|plan| plan.state == State::Completes) {
            complain(&[
                Diagnostic::error("it is unsure that the upgrade completes").hint("--allow-unmodelled lets it pass")
            ]);
        }
        Ok(Status::Unmet)
    }

    fn options(&self) -> Options {
        Options {
            provider: self.provider.map(|provider| match provider {
                ProviderArg::Eks => Provider::Eks,
                ProviderArg::Gke => Provider::Gke,
                ProviderArg::Aks => Provider::Aks,
                ProviderArg::Karpenter => Provider::Karpenter,
                ProviderArg::Kubectl => Provider::Kubectl,
            }),
            surges: self.surge.clone(),
            only: self.only.iter().map(|pool| Sym::from(pool.as_str())).collect(),
            drain_timeout: self.drain_timeout,
            force: self.force,
        }
    }
}

fn drain_timeout(text: &str) -> Result<Span, String> {
    let timeout: Span = text.parse()?;
    (timeout > Span::ZERO).then_some(timeout).ok_or_else(|| "a drain needs more time than that".into())
}
