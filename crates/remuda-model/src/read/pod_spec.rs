//! A pod's spec, in a Pod or in a template.

use remuda_document::Value;

use super::check::Check;
use super::container::{container, requests_and_limits};
use super::defaults::GRACE_SECONDS;
use super::fields::{Fields, OF_WORKLOAD_SPEC};
use super::placement::{read_affinity, spread};
use super::storage::claim_spec;
use super::taints::{compares_numbers, toleration};
use crate::{Claim, Key, LocalVolume, Medium, PodSpec, RestartPolicy, Role, Span, Sym, names};

/// With [`IRRELEVANT`], every field of a PodSpec. A test holds the two to the API server's list.
const MODELLED_OR_NOT: &str = "affinity containers hostNetwork initContainers nodeName nodeSelector os overhead \
    preemptionPolicy priority priorityClassName resources restartPolicy runtimeClassName schedulerName schedulingGates \
    terminationGracePeriodSeconds tolerations topologySpreadConstraints volumes activeDeadlineSeconds resourceClaims";
const UNMODELLED: [&str; 2] = ["activeDeadlineSeconds", "resourceClaims"];
/// Fields of releases after 1.34.
const NEWER: [&str; 4] = ["evictionInterceptors", "evictionResponders", "schedulingGroup", "workloadRef"];
const IRRELEVANT: &str = "automountServiceAccountToken dnsConfig dnsPolicy enableServiceLinks ephemeralContainers \
    hostAliases hostIPC hostPID hostUsers hostname hostnameOverride imagePullSecrets readinessGates securityContext \
    serviceAccount serviceAccountName setHostnameAsFQDN shareProcessNamespace subdomain";

static POD_SPEC: Fields = Fields::open(MODELLED_OR_NOT, IRRELEVANT).with_strays(&[
    ("nodeAffinity podAffinity podAntiAffinity", "under affinity"),
    ("ports readinessProbe startupProbe lifecycle requests limits", "in a container"),
    ("labels", "under metadata"),
    (OF_WORKLOAD_SPEC, "in the workload's spec, beside template"),
]);
static VOLUME: Fields = Fields::open("name persistentVolumeClaim emptyDir hostPath ephemeral", "");
static CLAIM_SOURCE: Fields = Fields::open("claimName", "readOnly");
static EMPTY_DIR: Fields = Fields::open("medium sizeLimit", "");

/// Disks that a pod names directly. They are attached and counted as claims are, but only claims are modelled.
const INLINE_DISKS: [&str; 8] =
    ["awsElasticBlockStore", "azureDisk", "cinder", "fc", "gcePersistentDisk", "iscsi", "rbd", "vsphereVolume"];
const RESTART_POLICIES: [(&str, RestartPolicy); 3] =
    [("Always", RestartPolicy::Always), ("OnFailure", RestartPolicy::OnFailure), ("Never", RestartPolicy::Never)];

/// A [`PodSpec`], and what is kept out of one because it differs from pod to pod.
#[derive(Default)]
pub(super) struct WholeSpec {
    pub(super) spec: PodSpec,
    pub(super) claims: Vec<Sym>,
    pub(super) ephemeral_claims: Vec<Claim>,
    pub(super) node_name: Option<Sym>,
    pub(super) gated: bool,
}

pub(super) fn pod_spec(check: &mut Check, value: Value, namespace: Sym) -> WholeSpec {
    let mut whole = WholeSpec::default();
    if check.fields(value, &POD_SPEC).is_none() {
        return whole;
    }
    whole.spec.host_network = check.flag(value.get("hostNetwork"));
    whole.spec.termination_grace = Span::seconds(GRACE_SECONDS);
    read_containers(check, value, &mut whole.spec);
    for (field, entry) in value.entries().filter(|(_, entry)| entry.exists()) {
        let spec = &mut whole.spec;
        match field {
            "affinity" => read_affinity(check, entry, spec),
            "nodeName" => whole.node_name = check.sym(entry),
            "nodeSelector" => spec.node_selector = check.labels(entry),
            "os" => spec.os = check.map(entry).and_then(|os| check.sym(os.get("name"))),
            "overhead" => spec.overhead = check.resources(entry),
            "preemptionPolicy" => spec.never_preempts = never_preempts(check, entry),
            "priority" => spec.priority = check.integer(entry),
            "priorityClassName" => spec.priority_class = check.sym(entry),
            "resources" => (spec.requests, spec.limits) = requests_and_limits(check, entry),
            "restartPolicy" => spec.restart_policy = check.choice(entry, &RESTART_POLICIES).unwrap_or_default(),
            "runtimeClassName" => spec.runtime_class = check.sym(entry),
            "schedulerName" => {
                spec.scheduler = check.text(entry).filter(|name| *name != names::DEFAULT_SCHEDULER).map(Sym::from);
            }
            "schedulingGates" => whole.gated = !check.list(entry, |_, _| Some(())).is_empty(),
            "terminationGracePeriodSeconds" => {
                // The API server makes any negative period one second.
                let seconds = check.integer(entry).unwrap_or(GRACE_SECONDS);
                spec.termination_grace = Span::seconds(if seconds < 0 { 1 } else { seconds });
            }
            "tolerations" => {
                spec.tolerations = check.list(entry, toleration);
                if entry.items().any(compares_numbers) {
                    spec.unmodelled.push("tolerations.operator");
                }
            }
            "topologySpreadConstraints" => spec.spread = spread(check, entry),
            "volumes" => drop(check.list(entry, |check, volume| read_volume(check, volume, namespace, &mut whole))),
            _ if entry.is_list() && entry.is_empty() => {}
            _ if is_newer(field, entry, check.exported) => spec.unmodelled.push(Sym::from(field).as_str()),
            _ => spec.unmodelled.extend(UNMODELLED.iter().find(|name| **name == field)),
        }
    }
    whole.spec.unmodelled.sort_unstable();
    whole.spec.unmodelled.dedup();
    if whole.gated && whole.node_name.is_some() {
        check.refuse(value.get("nodeName"), "cannot be set while the pod has schedulingGates");
    }
    whole
}

/// An API server stores only the fields that it knows. In a manifest, any other word is more likely a chart's slip.
fn is_newer(field: &str, value: Value, exported: bool) -> bool {
    (NEWER.contains(&field) || exported && !POD_SPEC.has(field)) && (value.text().is_some() || !value.is_empty())
}

pub(super) fn never_preempts(check: &mut Check, policy: Value) -> bool {
    check.is_second(policy, ["PreemptLowerPriority", "Never"])
}

fn read_containers(check: &mut Check, value: Value, spec: &mut PodSpec) {
    let main = check.required(value, "containers");
    if main.is_list() && main.is_empty() {
        check.refuse(main, "a pod needs at least one container");
    }
    for (list, role) in [(value.get("initContainers"), Role::Init), (main, Role::Main)] {
        spec.containers.extend(check.list(list, |check, item| container(check, item, role, spec.host_network)));
    }
}

fn read_volume(check: &mut Check, value: Value, namespace: Sym, whole: &mut WholeSpec) -> Option<()> {
    // Most volumes are Secrets and tokens, whose names are not worth keeping.
    let name = |check: &mut Check| check.passing(value.get("name")).unwrap_or_default();
    check.fields(value, &VOLUME)?;
    // A volume with no source is an emptyDir.
    let (kind, source) = value
        .entries()
        .find(|(key, source)| *key != "name" && source.exists())
        .unwrap_or(("emptyDir", value.get("emptyDir")));
    match kind {
        "persistentVolumeClaim" => {
            check.fields(source, &CLAIM_SOURCE)?;
            let claim = check.required(source, "claimName");
            whole.claims.push(check.passing(claim).filter(|claim| !whole.claims.contains(claim))?);
        }
        "ephemeral" => {
            let key = Key { namespace, name: name(check) };
            whole.ephemeral_claims.push(claim_spec(check, source.get("volumeClaimTemplate"), key));
        }
        "hostPath" => {
            whole.spec.local_volumes.push(LocalVolume {
                name: name(check),
                medium: Medium::HostPath,
                size_limit: None,
            });
        }
        "emptyDir" => {
            check.fields(source, &EMPTY_DIR);
            let medium = if check.text(source.get("medium")).is_some() {
                Medium::EmptyDirInMemory
            } else {
                Medium::EmptyDirOnDisk
            };
            let size_limit = check.quantity(source.get("sizeLimit")).filter(|limit| limit.0 > 0);
            whole.spec.local_volumes.push(LocalVolume { name: name(check), medium, size_limit });
        }
        _ => whole.spec.unmodelled.extend(INLINE_DISKS.iter().find(|disk| **disk == kind)),
    }
    Some(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_field_of_a_pod_spec_is_classed_once() {
        let mut classed: Vec<&str> =
            [MODELLED_OR_NOT, IRRELEVANT].iter().flat_map(|list| list.split_whitespace()).collect();
        classed.sort_unstable();
        let recorded = include_str!("pod_spec_fields.txt").lines().filter(|line| !line.starts_with('#'));
        assert_eq!(classed, recorded.collect::<Vec<_>>());
    }

    #[test]
    fn every_field_that_matters_is_read() {
        let read = |field: &str| {
            let text =
                format!("{{containers: [{{}}], {field}: [[1]]}}").replace("containers: [{}], containers", "containers");
            let documents = remuda_document::parse("spec.yaml", &text).unwrap();
            let mut check = Check::new(false);
            let whole = pod_spec(&mut check, documents[0].root(), Sym::default());
            (!check.faults.is_empty() || whole.gated, !whole.spec.unmodelled.is_empty())
        };
        for field in MODELLED_OR_NOT.split_whitespace() {
            let is_unmodelled = UNMODELLED.contains(&field);
            assert_eq!(read(field), (!is_unmodelled, is_unmodelled), "{field}");
        }
        for field in IRRELEVANT.split_whitespace() {
            assert_eq!(read(field), (false, false), "{field}");
        }
    }
}
