//! Finds the pods that run the cluster's own services.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use remuda_engine::admission::webhook;
use remuda_model::{
    Cluster, ClusterService, Cohort, Key, Selector, Shape, Sym, Workload, WorkloadId, WorkloadKey, program,
};

/// Words in the name of a CSI driver that do not tell it from others.
const COMMON_WORDS: [&str; 9] = ["csi", "com", "io", "org", "cloud", "driver", "storage", "k8s", "net"];

/// What is not done while none of a provider's pods serves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Duty {
    Dns,
    /// With the webhook's Service.
    Admission(Key),
    /// Some drivers attach and provision from separate workloads.
    Storage {
        driver: Option<Sym>,
        attaches: bool,
    },
    Autoscaler,
    Karpenter,
}

#[derive(Clone, Debug)]
pub(super) struct Provider {
    pub duty: Duty,
    /// Those of a webhook are found by its Service instead.
    workloads: Vec<WorkloadId>,
}

impl Duty {
    pub(super) fn service(self) -> ClusterService {
        match self {
            Duty::Dns => ClusterService::Dns,
            Duty::Admission(_) => ClusterService::Admission,
            Duty::Storage { .. } => ClusterService::Storage,
            Duty::Autoscaler | Duty::Karpenter => ClusterService::Autoscaler,
        }
    }
}

impl Provider {
    /// Visits every workload.
    pub(super) fn all(cluster: &Cluster) -> Vec<Provider> {
        let mut found: BTreeMap<Duty, Vec<WorkloadId>> = BTreeMap::new();
        for (id, workload) in cluster.workloads() {
            let duty = match workload.profile().provides {
                Some(ClusterService::Dns) => Duty::Dns,
                Some(ClusterService::Storage) => storage_duty(cluster, workload),
                Some(_) if workload.profile().built_in.is_some_and(|name| name == "karpenter") => Duty::Karpenter,
                Some(_) => Duty::Autoscaler,
                None => continue,
            };
            found.entry(duty).or_default().push(id);
        }
        found.extend(webhook_duties(cluster).into_iter().map(|duty| (duty, Vec::new())));
        found.into_iter().map(|(duty, workloads)| Provider { duty, workloads }).collect()
    }

    pub(super) fn has(&self, id: WorkloadId) -> bool {
        self.workloads.contains(&id)
    }

    /// Whether pods of one of these shapes could be its own. Only a webhook can tell that they are not.
    pub(super) fn may_have(&self, cluster: &Cluster, shapes: &[Arc<Shape>]) -> bool {
        let Duty::Admission(key) = self.duty else { return true };
        let mut near = shapes.iter().filter(|shape| shape.namespace == key.namespace).peekable();
        let service = near.peek().and_then(|_| cluster.service(key));
        service.is_some_and(|service| near.any(|shape| shape.labels.includes(&service.selector)))
    }

    pub(super) fn cohorts<'a>(&self, cluster: &'a Cluster) -> Vec<&'a Cohort> {
        match self.duty {
            Duty::Admission(key) => {
                let selector = cluster.service(key).map(|service| Selector::of(&service.selector));
                selector.map(|selector| cluster.cohorts_matching(Some(key.namespace), &selector)).unwrap_or_default()
            }
            _ => {
                self.workloads.iter().flat_map(|id| cluster.family(*id)).flat_map(|id| cluster.cohorts_of(id)).collect()
            }
        }
    }

    /// The workload to name for its outage. `None` if that holds nothing up, as with a webhook that selects no pod.
    pub(super) fn blame(&self, cluster: &Cluster) -> Option<WorkloadKey> {
        let Duty::Admission(key) = self.duty else {
            let workloads = self.workloads.iter().filter_map(|id| cluster.workload(*id));
            return workloads.max_by_key(|workload| workload.replicas).map(|workload| workload.key);
        };
        let mut webhooks = cluster.policies().webhooks().filter(|webhook| webhook.service == key);
        webhooks.find(|webhook| cluster.cohorts().any(|cohort| webhook::minds(cluster, webhook, &cohort.shape)))?;
        let selector = &cluster.service(key)?.selector;
        let backs_it = |it: &Workload| it.key.namespace == key.namespace && it.template.labels.includes(selector);
        let backend = self.cohorts(cluster).first().map(|cohort| cohort.owner);
        let backend = backend.or_else(|| cluster.workloads().find(|(_, it)| backs_it(it)).map(|(id, _)| id));
        let top = backend.and_then(|id| cluster.workload(cluster.top_owner(id)));
        Some(top.map_or(WorkloadKey::new(&key.namespace, "Service", &key.name), |top| top.key))
    }
}

/// A Service that is not in the input, or has no selector, is taken to answer.
pub(super) fn webhook_duties(cluster: &Cluster) -> BTreeSet<Duty> {
    let has_pods = |key: &Key| cluster.service(*key).is_some_and(|service| !service.selector.is_empty());
    cluster.policies().webhooks().map(|webhook| webhook.service).filter(has_pods).map(Duty::Admission).collect()
}

/// Nothing in a controller's spec names its driver, so it is known by the words that their names share.
fn storage_duty(cluster: &Cluster, controller: &Workload) -> Duty {
    let images = || controller.template.spec.containers.iter().map(|container| container.image.as_str());
    let is_sidecar = |image: &&str| program(image).starts_with("csi-") && image.contains("/sig-storage/");
    let own =
        images().filter(|image| !is_sidecar(image)).map(|image| image.split_once('/').map_or(image, |(_, path)| path));
    let clues =
        own.chain([controller.key.namespace.as_str(), controller.key.name.as_str()]).collect::<Vec<_>>().join(" ");
    let storage = cluster.storage();
    let of_classes = storage.classes.values().filter_map(|class| class.provisioner);
    let drivers: BTreeSet<Sym> = storage.volumes().filter_map(|volume| volume.driver).chain(of_classes).collect();
    let likeness = |driver: &Sym| {
        let words = driver.split('.').filter(|word| !COMMON_WORDS.contains(word));
        // The first word says the most: ebs and efs are both of aws.
        words
            .enumerate()
            .filter(|(_, word)| clues.contains(word))
            .map(|(at, _)| if at == 0 { 2 } else { 1 })
            .sum::<u32>()
    };
    let attaches = images().any(|image| program(image).ends_with("attacher"));
    let likeliest = drivers.iter().filter(|driver| likeness(driver) > 1).max_by_key(|driver| likeness(driver));
    let mut attached = drivers.iter().filter(|driver| attaches && !storage.unattached_drivers.contains(*driver));
    let driver = likeliest.or_else(|| attached.next().filter(|_| attached.next().is_none()));
    Duty::Storage { driver: driver.copied(), attaches }
}
