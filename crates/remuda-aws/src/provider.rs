//! The provider's calls.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use aws_config::SdkConfig;
use aws_sdk_ec2::error::ProvideErrorMetadata;
use aws_sdk_ec2::types::{self, InstanceStateName, Tag};
use remuda_live::provider::{Answer, Launch, Listed, Provider, ProviderError, Site};
use remuda_model::{Instance, PoolSpec, Sym};

use crate::clients::Clients;
use crate::errors::judge;
use crate::instances::{self, CLUSTER_TAG, CLUSTER_UID_TAG, Owner, POOL_TAG, describe, id_of, owner, tagged, with_ids};
use crate::launch::Launcher;
use crate::zones;

/// EC2 takes no more values in a filter.
const MOST_FILTER_VALUES: usize = 200;
const ABSENCES_KEPT: Duration = Duration::from_secs(3600);

pub struct Ec2 {
    clients: Clients,
    launcher: Launcher,
    invisibility: Duration,
    /// Since when each machine that is to end has been missing.
    absences: Mutex<HashMap<Sym, Instant>>,
}

impl Ec2 {
    /// An instance that stays out of sight for `invisibility` is taken not to exist.
    pub fn new(config: SdkConfig, invisibility: Duration) -> Ec2 {
        Ec2 { clients: Clients::new(config), launcher: Launcher::default(), invisibility, absences: Mutex::default() }
    }

    /// Looks at its tags again, just before it is touched. `None` if EC2 does not show it.
    async fn find_own(&self, site: Site, machine: &str) -> Result<Option<types::Instance>, ProviderError> {
        let id = id_of(machine).ok_or_else(|| ProviderError::Refused(format!("{machine} is not an EC2 instance")))?;
        let found = describe(&self.clients.of(site.region), vec![with_ids([id])]).await?;
        let Some(instance) = found.into_iter().find(|instance| instance.instance_id() == Some(id)) else {
            return Ok(None);
        };
        match owner(&instance, site) {
            Owner::ThisCluster => Ok(Some(instance)),
            // Nothing is left to do to it.
            Owner::Unsaid if is_ending(&instance) => Ok(Some(instance)),
            _ => Err(ProviderError::Refused(format!(
                "{id} is left alone, since it lacks one of the tags {CLUSTER_TAG}={}, {CLUSTER_UID_TAG}={} and {POOL_TAG}",
                site.cluster, site.cluster_uid
            ))),
        }
    }

    fn note_absence(&self, machine: Sym, is_absent: bool) -> Duration {
        let mut absences = self.absences.lock().unwrap_or_else(PoisonError::into_inner);
        absences.retain(|other, since| since.elapsed() < ABSENCES_KEPT && (is_absent || *other != machine));
        if is_absent { absences.entry(machine).or_insert_with(Instant::now).elapsed() } else { Duration::ZERO }
    }
}

impl Provider for Ec2 {
    fn launch<'a>(&'a self, launch: &'a Launch) -> Answer<'a, Instance> {
        Box::pin(self.launcher.launch(&self.clients, launch))
    }

    fn list(&self, site: Site) -> Answer<'_, Vec<Listed>> {
        Box::pin(async move {
            let found = describe(&self.clients.of(site.region), vec![tagged(CLUSTER_TAG, &site.cluster)]).await?;
            Ok(found.iter().filter_map(|instance| instances::listed(instance, site)).collect())
        })
    }

    fn lag(&self) -> Duration {
        self.invisibility
    }

    fn adopt<'a>(&'a self, site: Site, unclaimed: &'a [Sym]) -> Answer<'a, ()> {
        Box::pin(async move {
            let tag = Tag::builder().key(CLUSTER_UID_TAG).value(site.cluster_uid.as_str()).build();
            for machines in unclaimed.chunks(MOST_FILTER_VALUES) {
                let ids = machines.iter().filter_map(|machine| id_of(machine)).map(String::from).collect();
                let request = self.clients.of(site.region).create_tags().set_resources(Some(ids)).tags(tag.clone());
                let doing = "adopt its instances with ec2:CreateTags";
                request.send().await.map_err(|error| judge(doing, &error))?;
            }
            Ok(())
        })
    }

    fn zones<'a>(&'a self, site: Site, spec: &'a PoolSpec) -> Answer<'a, Option<Vec<Sym>>> {
        Box::pin(async move { zones::possible(&self.clients.of(site.region), spec).await.map(Some) })
    }

    fn stop(&self, site: Site, machine: Sym) -> Answer<'_, ()> {
        Box::pin(async move {
            let instance = self.find_own(site, &machine).await?.ok_or_else(|| invisible(machine))?;
            if is_ending(&instance) || instances::state(&instance).is_off() {
                return Ok(());
            }
            let (client, ids) = (self.clients.of(site.region), Some(Vec::from_iter(instance.instance_id.clone())));
            // Only an unreachable node is stopped, and it may well ignore a request to shut down.
            let Err(error) = client.stop_instances().set_instance_ids(ids.clone()).force(true).send().await else {
                return Ok(());
            };
            // A spot or instance-store machine cannot be stopped. Its end switches it off as surely.
            if error.code() != Some("UnsupportedOperation") {
                return Err(judge("stop the instance", &error));
            }
            let ended = client.terminate_instances().set_instance_ids(ids).send().await;
            ended.map(drop).map_err(|error| judge("terminate the instance", &error))
        })
    }

    fn terminate(&self, site: Site, machine: Sym) -> Answer<'_, ()> {
        Box::pin(async move {
            let found = self.find_own(site, &machine).await?;
            let absence = self.note_absence(machine, found.is_none());
            match found {
                None if absence < self.invisibility => Err(invisible(machine)),
                Some(instance) if !is_ending(&instance) => {
                    let request = self.clients.of(site.region).terminate_instances();
                    let ended = request.set_instance_ids(Some(Vec::from_iter(instance.instance_id))).send().await;
                    ended.map(drop).map_err(|error| judge("terminate the instance", &error))
                }
                _ => Ok(()),
            }
        })
    }

    fn may_own(&self, machine: &str) -> bool {
        id_of(machine).is_some()
    }

    fn strangers<'a>(&'a self, site: Site, unlisted: &'a [Sym]) -> Answer<'a, Vec<Sym>> {
        Box::pin(async move {
            let machines: HashMap<&str, Sym> =
                unlisted.iter().filter_map(|machine| Some((id_of(machine)?, *machine))).collect();
            let (ids, mut strangers): (Vec<&str>, _) = (machines.keys().copied().collect(), Vec::new());
            for ids in ids.chunks(MOST_FILTER_VALUES) {
                let found = describe(&self.clients.of(site.region), vec![with_ids(ids.iter().copied())]).await?;
                let foreign = found.iter().filter(|instance| owner(instance, site) == Owner::Other);
                strangers.extend(foreign.filter_map(|instance| machines.get(instance.instance_id()?).copied()));
            }
            Ok(strangers)
        })
    }

    fn reads_proxy(&self) -> bool {
        true
    }
}

fn is_ending(instance: &types::Instance) -> bool {
    let state = instance.state().and_then(types::InstanceState::name);
    matches!(state, Some(InstanceStateName::ShuttingDown | InstanceStateName::Terminated))
}

fn invisible(machine: Sym) -> ProviderError {
    ProviderError::Unknown(format!("EC2 does not show {machine}, so its tags cannot be checked"))
}
