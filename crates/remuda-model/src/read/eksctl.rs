//! The node groups of an eksctl ClusterConfig, with eksctl's defaults.

use std::str::FromStr;
use std::sync::Arc;

use remuda_document::{Diagnostic, Value};

use super::pool::{Faults, MOST_GIB, MOST_PODS_ON_A_NODE, USUAL_REGION};
use crate::{
    AutoscalingOptions, CapacityType, CloudProvider, CountOrPercent, InstanceType, InstanceTypes, Labels,
    MOST_POOL_NODES, NodeGroup, NodeSetup, Pool, PoolSpec, Quantity, Reserved, Sym, Taint, Threshold,
    check_label_value, names,
};

const AUTOSCALER_TAG: &str = "k8s.io/cluster-autoscaler/";

pub(super) fn pools(config: Value) -> Result<Vec<Pool>, Vec<Diagnostic>> {
    let mut faults = Faults::default();
    let mut pools: Vec<Pool> = Vec::new();
    for (field, is_managed) in [("nodeGroups", false), ("managedNodeGroups", true)] {
        for value in faults.list(config.get(field)) {
            let pool = Group { config, value, is_managed }.pool(&mut faults);
            if !pool.name.is_empty() && pools.iter().any(|other| other.name == pool.name) {
                faults.add(value.get("name"), format!("two node groups are named {:?}", pool.name));
            }
            pools.push(pool);
        }
    }
    faults.or(pools)
}

#[derive(Clone, Copy)]
struct Group<'a> {
    config: Value<'a>,
    value: Value<'a>,
    is_managed: bool,
}

impl<'a> Group<'a> {
    fn pool(self, faults: &mut Faults) -> Pool {
        let (Group { config, value: group, .. }, metadata) = (self, self.config.get("metadata"));
        let name = faults.pool_name(group, check_label_value);
        let [min, desired, max] =
            ["minSize", "desiredCapacity", "maxSize"].map(|field| faults.number(group.get(field), 0, MOST_POOL_NODES));
        faults.ordered(group, ("minSize", min), ("maxSize", max));
        faults.ordered(group, ("minSize", min), ("desiredCapacity", desired));
        faults.ordered(group, ("desiredCapacity", desired), ("maxSize", max));
        let first_size = desired.or(min).unwrap_or(max.unwrap_or(2).min(2));
        let single = Some(group.get("instanceType")).filter(|given| given.exists() && given.text() != Some("mixed"));
        let instance_type = single.or_else(|| self.mixed_types().next());
        let named = instance_type.and_then(|given| faults.word(given));
        let zones =
            [group, config].map(|holder| holder.get("availabilityZones")).into_iter().find(|zones| zones.exists());
        let (own_labels, taints) = (faults.labels(group.get("labels")), faults.taints(group.get("taints")));
        let labels = self.all_labels(name, &own_labels);
        let declared = self.declared(if self.is_managed { &labels } else { &own_labels }, &taints, faults);
        let spec = PoolSpec {
            cluster_name: faults.word(metadata.get("name")),
            version: faults.word(metadata.get("version")),
            region: faults.word(metadata.get("region")).unwrap_or_else(|| USUAL_REGION.into()),
            zones: zones.map(|zones| faults.words(zones)).unwrap_or_default(),
            spans_zones: true,
            instance_type: named.or_else(|| selected_type(group.get("instanceSelector"))).unwrap_or("m5.large".into()),
            instance_type_place: instance_type.and_then(Value::place),
            max_pods: declared.setup.max_pods,
            group: Some(declared),
            first_size: Some(first_size),
            labels,
            taints,
            ..PoolSpec::default()
        };
        let (min, max) = (min.unwrap_or(first_size), max.unwrap_or(first_size));
        Pool { name, min, max, spec: Some(Arc::new(spec)), ..Pool::default() }
    }

    fn mixed_types(self) -> impl Iterator<Item = Value<'a>> {
        let holders = [self.value, self.value.get("instancesDistribution")];
        holders.into_iter().flat_map(|holder| holder.get("instanceTypes").items())
    }

    fn all_labels(self, name: Sym, own: &Labels) -> Labels {
        let mut labels = own.with("alpha.eksctl.io/nodegroup-name", name);
        if let Some(cluster_name) = self.config.get("metadata").get("name").text() {
            labels = labels.with("alpha.eksctl.io/cluster-name", cluster_name);
        }
        let on_demand = self.value.get("instancesDistribution").get("onDemandPercentageAboveBaseCapacity").as_i64();
        if self.is_managed {
            let capacity = if is_on(self.value.get("spot")) { "SPOT" } else { "ON_DEMAND" };
            labels = labels.with("eks.amazonaws.com/nodegroup", name).with("eks.amazonaws.com/capacityType", capacity);
        } else if on_demand.is_some_and(|percent| percent < 100) {
            // Any node of a mixed group may be a spot one.
            labels = labels.with(CapacityType::EKSCTL_LABEL, "spot");
        }
        if self.value.get("amiFamily").text().is_some_and(|family| family.starts_with("Windows")) {
            labels = labels.with(names::OS, "windows").with(names::BETA_OS, "windows");
        }
        labels
    }

    /// Cluster Autoscaler asks EKS about a managed group. Of any other it has only the tags.
    fn declared(self, labels: &Labels, taints: &[Taint], faults: &mut Faults) -> NodeGroup {
        let (update, are_told) =
            (self.value.get("updateConfig"), self.is_managed || is_on(self.value.get("propagateASGTags")));
        let count = faults.number(update.get("maxUnavailable"), 1, 100).map(CountOrPercent::Count);
        let share = faults.number(update.get("maxUnavailablePercentage"), 1, 100).map(CountOrPercent::Percent);
        let tagged_taint = |(key, text): (&str, &str)| {
            let (value, effect) = text.rsplit_once(':')?;
            Some(Taint { key: key.into(), value: value.into(), effect: effect.parse().ok()? })
        };
        let tagged_labels = self.tags("node-template/label/").map(|(key, value)| (key.into(), value.into()));
        let amount = |(name, amount): (&str, &str)| Some((Sym::from(name), amount.parse::<Quantity>().ok()?));
        let is_tagged = has_policy(self.value) || self.tags("").next().is_some();
        NodeGroup {
            setup: self.setup(faults),
            rolled_at_once: count.or(share),
            rolls_in_place: update.get("updateStrategy").text().is_some_and(|it| it.eq_ignore_ascii_case("minimal")),
            shows_autoscaler: is_tagged || self.file_has_policy(),
            is_discoverable: is_tagged || self.is_managed,
            tagged_labels: labels.iter().filter(|_| are_told).chain(tagged_labels).collect(),
            tagged_taints: (taints.iter().copied().filter(|_| are_told))
                .chain(self.tags("node-template/taint/").filter_map(tagged_taint))
                .collect(),
            tagged_resources: self.tags("node-template/resources/").filter_map(amount).collect(),
            options: AutoscalingOptions {
                utilization_threshold: self.option("scaledownutilizationthreshold"),
                gpu_utilization_threshold: self.option("scaledowngpuutilizationthreshold"),
                unneeded_time: self.option("scaledownunneededtime"),
                unready_time: self.option("scaledownunreadytime"),
                ignore_daemon_utilization: self.option("ignoredaemonsetsutilization"),
            },
            instance_types: self.mixed_types().filter_map(Value::text).map(Sym::from).collect(),
        }
    }

    /// Cluster Autoscaler passes over a value that it cannot read.
    fn option<T: FromStr>(self, name: &str) -> Option<T> {
        let (_, value) = self.tags("node-template/autoscaling-options/").filter(|(key, _)| *key == name).last()?;
        value.to_lowercase().parse().ok()
    }

    /// Cluster Autoscaler's, of the file and of the group, less this prefix.
    fn tags(self, prefix: &'static str) -> impl Iterator<Item = (&'a str, &'a str)> {
        let all = self.config.get("metadata").get("tags").entries().chain(self.value.get("tags").entries());
        all.filter_map(move |(key, value)| {
            Some((key.strip_prefix(AUTOSCALER_TAG)?.strip_prefix(prefix)?, value.text()?))
        })
    }

    fn file_has_policy(self) -> bool {
        let (config, iam) = (self.config, self.config.get("iam"));
        let mut roles = iam.get("serviceAccounts").items().chain(iam.get("podIdentityAssociations").items());
        config.get("nodeGroups").items().chain(config.get("managedNodeGroups").items()).any(has_policy)
            || roles.any(|role| {
                let names = [role.get("metadata").get("name"), role.get("serviceAccountName")];
                is_on(role.get("wellKnownPolicies").get("autoScaler"))
                    || names.iter().any(|name| name.text() == Some("cluster-autoscaler"))
            })
    }

    fn setup(self, faults: &mut Faults) -> NodeSetup {
        let (group, kubelet) = (self.value, self.value.get("kubeletExtraConfig"));
        let limits = [group.get("maxPodsPerNode"), kubelet.get("maxPods")];
        let limits = limits.map(|limit| faults.number(limit, 0, MOST_PODS_ON_A_NODE).filter(|most| *most > 0));
        let threshold = |signal| {
            let text = kubelet.get("evictionHard").get(signal).text()?;
            match text.strip_suffix('%') {
                Some(percent) => percent.parse().ok().map(Threshold::Percent),
                None => text.parse().ok().map(|amount: Quantity| Threshold::Bytes(amount.units())),
            }
        };
        NodeSetup {
            max_pods: limits[0].or(limits[1]),
            pods_per_core: faults.number(kubelet.get("podsPerCore"), 0, MOST_PODS_ON_A_NODE),
            is_managed: self.is_managed,
            // Only a managed group works its limit out afresh.
            has_prefixes: self.is_managed && delegates_prefixes(self.config),
            disk_gib: faults.number(group.get("volumeSize"), 1, MOST_GIB).or(Some(80)),
            kube_reserved: reserved(kubelet.get("kubeReserved")),
            system_reserved: reserved(kubelet.get("systemReserved")),
            memory_threshold: threshold("memory.available"),
            disk_threshold: threshold("nodefs.available"),
        }
    }
}

fn is_on(value: Value) -> bool {
    value.as_bool() == Some(true) || value.text() == Some("true")
}

fn has_policy(group: Value) -> bool {
    is_on(group.get("iam").get("withAddonPolicies").get("autoScaler"))
}

fn reserved(amounts: Value) -> Reserved {
    let amount = |name| amounts.get(name).text()?.parse::<Quantity>().ok().filter(|amount| amount.0 >= 0);
    Reserved {
        cpu: amount(names::CPU).map(Quantity::millis),
        memory: amount(names::MEMORY).map(Quantity::units),
        ephemeral_storage: amount(names::EPHEMERAL_STORAGE).map(Quantity::units),
    }
}

fn delegates_prefixes(config: Value) -> bool {
    let is_asked = |addon: Value| {
        let values = remuda_document::parse("addon", addon.get("configurationValues").text().unwrap_or_default());
        values.is_ok_and(|values| values.iter().any(|it| is_on(it.root().get("env").get("ENABLE_PREFIX_DELEGATION"))))
    };
    let family = config.get("kubernetesNetworkConfig").get("ipFamily").text();
    family.is_some_and(|family| family.eq_ignore_ascii_case("ipv6")) || config.get("addons").items().any(is_asked)
}

/// The cheapest that an `instanceSelector` matches. If none does, a name that no catalog has.
fn selected_type(selector: Value) -> Option<Sym> {
    let count = |field| selector.get(field).as_i64();
    let memory = selector.get("memory").text();
    let gib =
        memory.and_then(|text| text.trim_end_matches(|letter: char| !letter.is_ascii_digit()).parse::<f64>().ok());
    let architecture = if selector.get("cpuArchitecture").text() == Some("arm64") { "arm64" } else { "amd64" };
    let matches = |it: &&InstanceType| {
        (it.provider, it.architecture.as_str()) == (Some(CloudProvider::Aws), architecture)
            && count("vCPUs").is_none_or(|vcpu| vcpu == i64::from(it.vcpu))
            && count("gpus").unwrap_or(0) == i64::from(it.gpus)
            && gib.is_none_or(|gib| gib * 1024.0 == f64::from(it.memory_mib))
    };
    let (catalog, price) = (InstanceTypes::built_in(), |it: &InstanceType| it.usd_per_hour.unwrap_or(f64::MAX));
    let cheapest = || catalog.iter().filter(matches).min_by(|one, other| price(one).total_cmp(&price(other)));
    (!selector.is_empty()).then(|| cheapest().map_or("instanceSelector".into(), |it| it.name))
}
