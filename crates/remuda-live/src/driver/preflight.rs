//! What is checked before the controllers start.

use std::time::Duration;

use remuda_document::Diagnostic;

use remuda_model::check_name;

use super::{Clients, Options};
use crate::Failure;
use crate::api::{Kind, NODE_LEASES, PATIENCE};

const SHORTEST_LEASE: Duration = Duration::from_secs(3);
const LONGEST_LEASE: Duration = Duration::from_secs(3600);

pub(super) fn check_options(options: &Options, has_provider: bool) -> Result<(), Failure> {
    let usage = |fault: String, hint: &str| Err(Failure::Usage(Diagnostic::error(fault).hint(hint)));
    let upstream =
        [(options.enabled.node_lifecycle, "node-lifecycle"), (options.enabled.taint_eviction, "taint-eviction")];
    let doubled: Vec<&str> = upstream.into_iter().filter_map(|(is_on, name)| is_on.then_some(name)).collect();
    if !doubled.is_empty() && !options.take_over {
        let off: Vec<String> = doubled.iter().map(|name| format!("-{name}-controller")).collect();
        return usage(
            format!("{} would compete with kube-controller-manager", doubled.join(" and ")),
            &format!("start that with --controllers=*,{} and then give --take-over", off.join(",")),
        );
    }
    if options.enabled.autoscaler && !has_provider {
        return usage("the autoscaler needs a provider".into(), "name one with --provider; `simulated` needs no cloud");
    }
    if options.pools.is_some() && options.cluster_name.is_none() {
        let fault = "a management cluster may hold the pools of many clusters".into();
        return usage(fault, "say which are this cluster's with --cluster-name");
    }
    if !(SHORTEST_LEASE..=LONGEST_LEASE).contains(&options.lease_duration) {
        return usage("--lease-duration must be from 3s to 1h".into(), "the default is 15s");
    }
    for (flag, name) in [("--scheduler-name", options.scheduler_name), ("--lease-namespace", options.lease_namespace)] {
        check_name(&name).map_err(|fault| Failure::Usage(Diagnostic::error(format!("{flag}: {fault}"))))?;
    }
    Ok(())
}

/// A watch that can never start would leave the controllers holding still for ever.
pub(super) async fn check_access(options: &Options, clients: &Clients) -> Result<(), Failure> {
    for kind in options.kinds() {
        let (api, namespace) = (clients.api_for(kind), if kind == Kind::Lease { NODE_LEASES } else { "" });
        match api.read_patiently(format!("{}?limit=1", kind.path(namespace)), PATIENCE).await {
            Ok(_) => {}
            Err(error) if kind == Kind::AWSNodePool && error.code() == Some(404) => {
                let fault = Diagnostic::error(format!("{} does not know the kind AWSNodePool", api.server()));
                return Err(Failure::Unable(fault.hint("install it with: remuda crds | kubectl apply -f -")));
            }
            Err(error) => return Err(api.failure(&format!("list {}", kind.plural()), &error)),
        }
    }
    Ok(())
}
