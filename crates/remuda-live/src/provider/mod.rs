//! What the autoscaler needs of a cloud. A provider decides nothing, and keeps nothing that a restart would lose.

mod simulated;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;
use remuda_model::{Cluster, Instance, NodeTemplate, PoolSpec, Sym, names};

pub(crate) use self::simulated::Simulated;
use crate::Failure;
use crate::api::ApiError;

pub enum ProviderChoice {
    Simulated,
    /// It is awaited once, on the driver's runtime.
    Other(BoxFuture<'static, Result<Arc<dyn Provider>, Failure>>),
}

pub type Answer<'a, T> = BoxFuture<'a, Result<T, ProviderError>>;

/// An instance's id is the `providerID` that its Node will have. Every call must be safe to repeat.
///
/// The driver gives up on a call that takes a minute, and makes none but `list`, `strangers` and `zones` in a dry run.
pub trait Provider: Send + Sync {
    /// Makes at most one machine for a token, however often it is asked, and returns that machine.
    fn launch<'a>(&'a self, launch: &'a Launch) -> Answer<'a, Instance>;

    /// The machines that it made for a site's cluster, each with its pool and token. This alone puts a node in a pool.
    /// It may miss new ones, and keep those that have ended.
    fn list(&self, site: Site) -> Answer<'_, Vec<Listed>>;

    /// For how long `list` may miss a machine that exists.
    fn lag(&self) -> Duration {
        Duration::ZERO
    }

    /// Marks machines that were listed as unclaimed, so that they are this cluster's and no other's.
    fn adopt<'a>(&'a self, _site: Site, _unclaimed: &'a [Sym]) -> Answer<'a, ()> {
        Box::pin(async { Ok(()) })
    }

    /// The zones that a pool's machines can be launched in. `None` if a machine will be wherever its template says.
    fn zones<'a>(&'a self, _site: Site, _spec: &'a PoolSpec) -> Answer<'a, Option<Vec<Sym>>> {
        Box::pin(async { Ok(None) })
    }

    /// Edits a pool's template where its nodes will not be as the pool declares.
    fn amend(&self, _cluster: &Cluster, _spec: &PoolSpec, _template: &mut NodeTemplate) {}

    /// Switches a machine off. It counts as off only once `list` says so.
    fn stop(&self, site: Site, instance: Sym) -> Answer<'_, ()>;

    /// Succeeds only if the machine is ending, has ended, or is known not to exist: its Node is deleted next.
    fn terminate(&self, site: Site, instance: Sym) -> Answer<'_, ()>;

    /// Whether a machine of its own could have this id. It only saves looking for one that could not.
    fn may_own(&self, machine: &str) -> bool;

    /// Of machines that `list` left out, those that exist and are someone else's.
    fn strangers<'a>(&'a self, _site: Site, _unlisted: &'a [Sym]) -> Answer<'a, Vec<Sym>> {
        Box::pin(async { Ok(Vec::new()) })
    }

    /// Whether a launch should bring the pool's proxy Secret.
    fn reads_proxy(&self) -> bool {
        false
    }

    /// Work of its own, which runs while this replica leads, and never in a dry run.
    fn tend(&self) -> BoxFuture<'_, ()> {
        Box::pin(async {})
    }
}

/// Whose machines, and where.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Site {
    /// The name that its pools give the cluster, which another cluster may have too.
    pub cluster: Sym,
    /// The UID of the namespace `kube-system`.
    pub cluster_uid: Sym,
    pub region: Sym,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Listed {
    pub instance: Instance,
    pub node: NodeName,
    /// It was made for a cluster of this name, and does not say for which.
    pub is_unclaimed: bool,
}

/// What a machine's Node is called. Any Node can have its `providerID`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum NodeName {
    Exactly(Sym),
    /// Its kubelet may have been given another.
    Likely(Vec<Sym>),
}

#[derive(Clone)]
pub struct Launch {
    pub site: Site,
    pub pool: Sym,
    /// Stored in the pool's status before the first call.
    pub token: Sym,
    pub spec: PoolSpec,
    /// The node that the autoscaler expects, with its zone, instance type, labels and taints.
    pub template: NodeTemplate,
    /// The `data` of the Secret that `proxySecretName` names, still in base64.
    pub proxy_secret: Option<BTreeMap<String, String>>,
}

/// `us-west-2`, of `us-west-2a` and of the local zone `us-west-2-lax-1a`.
pub(crate) fn region_of_zone(zone: &str) -> Option<Sym> {
    let (number, _) =
        zone.match_indices('-').find(|(at, _)| zone[at + 1..].starts_with(|c: char| c.is_ascii_digit()))?;
    let end = number + 1 + zone[number + 1..].bytes().take_while(u8::is_ascii_digit).count();
    let is_plain = zone[..number].bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'-');
    (is_plain && zone[..number].contains('-')).then(|| zone[..end].into())
}

/// Of an id that ends in `ZONE/NAME`.
pub(crate) fn region_of_machine(id: &str) -> Option<Sym> {
    region_of_zone(id.rsplit('/').nth(1)?)
}

/// A kubelet refuses to start with any other label in `--node-labels`. The driver puts those on its Node.
pub fn kubelet_may_set(label: &str) -> bool {
    let prefix = label.split_once('/').map_or("", |(prefix, _)| prefix);
    let is_under =
        |domain: &str| prefix.strip_suffix(domain).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'));
    !(is_under("kubernetes.io") || is_under("k8s.io"))
        || is_under("node.kubernetes.io")
        || is_under("kubelet.kubernetes.io")
        || label == names::HOSTNAME
        || names::TWINS.as_flattened().contains(&label)
}

#[derive(Clone, Debug, PartialEq, Eq, derive_more::Display)]
pub enum ProviderError {
    /// Nothing was done, and asking again will not help. After a launch, the pool backs off.
    Refused(String),
    /// It may or may not have been done. The same call is made again.
    Unknown(String),
}

impl From<ApiError> for ProviderError {
    fn from(error: ApiError) -> ProviderError {
        match error.code() {
            Some(_) if !error.is_passing() => ProviderError::Refused(error.to_string()),
            _ => ProviderError::Unknown(error.to_string()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_machine_id_names_its_region() {
        let cases = [
            ("aws:///us-east-1a/i-1", Some("us-east-1")),
            ("aws:///us-gov-west-1b/i-1", Some("us-gov-west-1")),
            ("aws:///us-west-2-lax-1a/i-1", Some("us-west-2")),
            ("aws:///us-east-1-wl1-bos-wlz-1/i-1", Some("us-east-1")),
            ("aws:////i-1", None),
            ("gce://project/us-central1-a/node-1", None),
            ("kind://docker/zone-1/worker", None),
            ("node-1", None),
        ];
        for (id, region) in cases {
            assert_eq!(region_of_machine(id).as_deref(), region, "{id}");
        }
    }
}
