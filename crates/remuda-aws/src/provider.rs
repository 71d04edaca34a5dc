//! The provider's calls.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use aws_config::SdkConfig;
use aws_sdk_ec2::error::ProvideErrorMetadata;
use aws_sdk_ec2::types::{self, InstanceStateName};
use remuda_live::provider::{Answer, Launch, Provider, ProviderError, Site};
use remuda_model::{Instance, Sym};

use crate::clients::Clients;
use crate::errors::judge;
use crate::instances::{self, CLUSTER_TAG, POOL_TAG, describe, id_of, is_own, tagged, with_ids};
use crate::launch::Launcher;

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
        match found.into_iter().find(|instance| instance.instance_id() == Some(id)) {
            Some(instance) if !is_own(&instance, site.cluster) => Err(ProviderError::Refused(format!(
                "{id} is left alone, since it lacks the tag {CLUSTER_TAG}={} or the tag {POOL_TAG}",
                site.cluster
            ))),
            found => Ok(found),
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

    fn list(&self, site: Site) -> Answer<'_, Vec<Instance>> {
        Box::pin(async move {
            let found = describe(&self.clients.of(site.region), vec![tagged(CLUSTER_TAG, &site.cluster)]).await?;
            Ok(found.iter().filter(|instance| is_own(instance, site.cluster)).filter_map(instances::read).collect())
        })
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
                let foreign = found.iter().filter(|instance| !is_own(instance, site.cluster));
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
