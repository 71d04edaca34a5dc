//! Containers.

use remuda_document::Value;

use super::FaultKind;
use super::check::Check;
use super::fields::{Fields, OF_POD_SPEC};
use super::hook::pre_stop;
use crate::{Container, HostPort, ResourceList, Role, Sym};

static CONTAINER: Fields = Fields::open(
    "name image resources ports restartPolicy readinessProbe startupProbe lifecycle",
    "args command env envFrom imagePullPolicy livenessProbe resizePolicy restartPolicyRules securityContext stdin \
     stdinOnce terminationMessagePath terminationMessagePolicy tty volumeDevices volumeMounts workingDir",
)
.with_strays(&[(OF_POD_SPEC, "in the pod's spec, beside containers"), ("requests limits", "under resources")]);
static RESOURCES: Fields =
    Fields::closed("requests limits claims").with_strays(&[("cpu memory", "under requests or limits")]);
static PORT: Fields = Fields::open("hostPort hostIP protocol", "name containerPort");
static PROBE: Fields = Fields::open(
    "initialDelaySeconds",
    "exec httpGet tcpSocket grpc timeoutSeconds periodSeconds successThreshold failureThreshold \
     terminationGracePeriodSeconds",
);
static LIFECYCLE: Fields = Fields::open("preStop", "postStart stopSignal");

pub(super) fn container(check: &mut Check, value: Value, role: Role, host_network: bool) -> Option<Container> {
    check.fields(value, &CONTAINER)?;
    let is_sidecar = role == Role::Init && {
        let policies = [("Always", true), ("OnFailure", false), ("Never", false)];
        check.choice(value.get("restartPolicy"), &policies) == Some(true)
    };
    let (requests, limits) = requests_and_limits(check, value.get("resources"));
    // Both delays count from the container's start.
    let delays = ["startupProbe", "readinessProbe"].map(|probe| {
        let probe = check.section(value, probe, &PROBE);
        check.seconds(probe.get("initialDelaySeconds")).unwrap_or_default()
    });
    Some(Container {
        name: check.passing(value.get("name")).unwrap_or_default(),
        role: if is_sidecar { Role::Sidecar } else { role },
        image: tagged(value.get("image").text().unwrap_or_default()),
        requests,
        limits,
        held: None,
        host_ports: check.list(value.get("ports"), |check, port| host_port(check, port, host_network)),
        probe_delay: delays[0].max(delays[1]),
        startup_delay: delays[0],
        pre_stop: pre_stop(check.section(value, "lifecycle", &LIFECYCLE).get("preStop")),
    })
}

pub(super) fn requests_and_limits(check: &mut Check, value: Value) -> (ResourceList, ResourceList) {
    if check.fields(value, &RESOURCES).is_none() {
        return Default::default();
    }
    let (requests, limits) = (check.resources(value.get("requests")), check.resources(value.get("limits")));
    for (name, request) in requests.iter() {
        if let Some(fault) = FaultKind::of_request(&name, request, limits.get(&name)) {
            check.refuse(value.get("requests").get(&name), fault);
        }
    }
    (requests, limits)
}

fn tagged(image: &str) -> Sym {
    let has_tag = image.rsplit('/').next().is_some_and(|last| last.contains(':'));
    if has_tag || image.is_empty() { Sym::passing(image) } else { Sym::passing(&format!("{image}:latest")) }
}

fn host_port(check: &mut Check, value: Value, host_network: bool) -> Option<HostPort> {
    check.fields(value, &PORT)?;
    let mut port: Option<u16> = check.integer(value.get("hostPort")).filter(|port| *port > 0);
    if host_network {
        let inner = check.integer(value.get("containerPort"));
        if port.is_some() && inner.is_some() && port != inner {
            check.refuse(value.get("hostPort"), "must equal containerPort when hostNetwork is true");
        }
        port = port.or(inner);
    }
    let port = port?;
    let protocol = check.choice(value.get("protocol"), &["TCP", "UDP", "SCTP"].map(|word| (word, word)));
    let ip = check.sym(value.get("hostIP")).filter(|ip| *ip != "0.0.0.0");
    Some(HostPort { port, protocol: protocol.unwrap_or("TCP").into(), ip })
}
