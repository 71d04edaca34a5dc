//! Finds instances, and tells Remuda's from all others.

use std::collections::HashSet;

use aws_sdk_ec2::Client;
use aws_sdk_ec2::types::{self, Filter, InstanceStateName};
use remuda_live::provider::{Listed, NodeName, ProviderError, Site};
use remuda_model::{Instance, InstanceState, Sym, Time, names};

use crate::errors::judge;

pub(crate) const CLUSTER_TAG: &str = "remuda.dev/cluster";
/// The UID of `kube-system`, since two clusters may have one name.
pub(crate) const CLUSTER_UID_TAG: &str = "remuda.dev/cluster-uid";
pub(crate) const POOL_TAG: &str = names::POOL;
/// The client token again, since not all that speaks EC2's API can filter by that.
pub(crate) const TOKEN_TAG: &str = "remuda.dev/token";

const PAGE: i32 = 1000;
/// Reasons for an end that came after the instance ran.
const ORDINARY_ENDS: [&str; 4] = [
    "Client.UserInitiatedShutdown",
    "Client.InstanceInitiatedShutdown",
    "Server.SpotInstanceTermination",
    "Server.ScheduledStop",
];

/// The instance's id, of a providerID such as `aws:///us-east-1a/i-0123456789abcdef0`.
pub(crate) fn id_of(machine: &str) -> Option<&str> {
    let (zone, id) = machine.strip_prefix("aws:///")?.split_once('/')?;
    let digits = id.strip_prefix("i-")?;
    (!zone.is_empty() && !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_alphanumeric())).then_some(id)
}

pub(crate) fn tagged(key: &str, value: &str) -> Filter {
    Filter::builder().name(format!("tag:{key}")).values(value).build()
}

/// Unlike `InstanceIds`, a filter does not fail the whole request for one id that is unknown.
pub(crate) fn with_ids<'a>(ids: impl IntoIterator<Item = &'a str>) -> Filter {
    ids.into_iter().fold(Filter::builder().name("instance-id"), |filter, id| filter.values(id)).build()
}

/// All pages or none. A page may be empty and still have a next.
pub(crate) async fn describe(client: &Client, filters: Vec<Filter>) -> Result<Vec<types::Instance>, ProviderError> {
    let (mut found, mut tokens, mut next) = (Vec::new(), HashSet::new(), None);
    loop {
        let request = client.describe_instances().set_filters(Some(filters.clone())).max_results(PAGE);
        let page = match request.set_next_token(next).send().await {
            Ok(page) => page,
            Err(error) => return Err(judge("describe instances", &error)),
        };
        let reservations = page.reservations.into_iter().flatten();
        found.extend(reservations.flat_map(|reservation| reservation.instances.unwrap_or_default()));
        next = page.next_token.filter(|token| !token.is_empty());
        match &next {
            None => return Ok(found),
            Some(token) if tokens.insert(token.clone()) => {}
            Some(_) => return Err(ProviderError::Unknown("could not describe instances: the pages never end".into())),
        }
    }
}

fn tag<'a>(instance: &'a types::Instance, key: &str) -> Option<&'a str> {
    instance.tags().iter().find(|tag| tag.key() == Some(key))?.value().filter(|value| !value.is_empty())
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Owner {
    ThisCluster,
    /// Remuda made it for a cluster of this name, and did not note which.
    Unsaid,
    Other,
}

/// A filter's value may hold wildcards, so what it let through proves nothing.
pub(crate) fn owner(instance: &types::Instance, site: Site) -> Owner {
    if tag(instance, CLUSTER_TAG) != Some(&site.cluster) || tag(instance, POOL_TAG).is_none() {
        return Owner::Other;
    }
    match tag(instance, CLUSTER_UID_TAG) {
        Some(uid) if site.cluster_uid == uid => Owner::ThisCluster,
        Some(_) => Owner::Other,
        // A cluster that has no name has always gone by its UID.
        None if site.cluster == site.cluster_uid => Owner::ThisCluster,
        None => Owner::Unsaid,
    }
}

/// `None` if it is another's. A kubelet names its Node after the host or the instance, unless it is told otherwise.
pub(crate) fn listed(instance: &types::Instance, site: Site) -> Option<Listed> {
    let owner = Some(owner(instance, site)).filter(|owner| *owner != Owner::Other)?;
    let host = instance.private_dns_name().filter(|name| !name.is_empty());
    let names = [instance.instance_id(), host, host.and_then(|name| name.split('.').next())];
    let node = NodeName::Likely(names.into_iter().flatten().map(Sym::from).collect());
    Some(Listed { instance: read(instance)?, node, is_unclaimed: owner == Owner::Unsaid })
}

/// `None` until it has a zone, without which its providerID is not known.
pub(crate) fn read(instance: &types::Instance) -> Option<Instance> {
    let zone = instance.placement()?.availability_zone().filter(|zone| !zone.is_empty())?;
    let token = tag(instance, TOKEN_TAG).or(instance.client_token().filter(|token| !token.is_empty()));
    Some(Instance {
        id: format!("aws:///{zone}/{}", instance.instance_id()?).into(),
        pool: tag(instance, POOL_TAG).map(Sym::from),
        token: token.map(Sym::from),
        launched: Time(instance.launch_time().and_then(|time| time.to_millis().ok()).unwrap_or_default()),
        state: state(instance),
    })
}

/// One that is on its way down may still write to its volumes, so it is not off yet.
pub(crate) fn state(instance: &types::Instance) -> InstanceState {
    match instance.state().and_then(types::InstanceState::name) {
        None | Some(InstanceStateName::Pending) => InstanceState::Pending,
        Some(InstanceStateName::Stopped) => InstanceState::Stopped,
        Some(InstanceStateName::Terminated) => {
            let reason = instance.state_reason().and_then(|reason| Some((reason.code()?, reason.message())));
            match reason.filter(|(code, _)| !code.is_empty() && !ORDINARY_ENDS.contains(code)) {
                Some((code, message)) => {
                    InstanceState::Failed(format!("EC2 ended its instance: {}", message.unwrap_or(code)).into())
                }
                None => InstanceState::Terminated,
            }
        }
        Some(_) => InstanceState::Running,
    }
}
