//! Cluster IPs and node ports.

use std::net::Ipv4Addr;

use rustc_hash::FxHashSet;
use serde_json::{Value, json};

use crate::json::Json;
use crate::resource::Resource;
use crate::status::Cause;
use crate::store::{self, Doc, Store};

const FIRST_NODE_PORT: i64 = 30_000;
const LAST_NODE_PORT: i64 = 32_767;
/// The addresses below are left for those who ask for one by number.
const FIRST_GIVEN_ADDRESS: i64 = 257;
const HEALTH_PORT: &str = "healthCheckNodePort";
const IP_FIELDS: [&str; 4] = ["clusterIP", "clusterIPs", "ipFamilies", "ipFamilyPolicy"];

pub(super) fn allocate(old: Option<&Value>, service: &mut Value, store: &Store) -> Vec<Cause> {
    let key = service.key();
    let others: Vec<&Doc> = store.list(Resource::SERVICES, None).filter(|other| other.key != key).collect();
    let (old, spec) = (old.map_or(&Value::Null, |old| old.at("spec")), service.slot("spec"));
    let mut causes = Vec::new();
    if spec.text("type") == "ExternalName" {
        IP_FIELDS.iter().chain(&["internalTrafficPolicy"]).for_each(|field| drop(spec.unset(field)));
    } else {
        causes.extend(give_address(old, spec, &others));
    }
    if matches!(spec.text("type"), "NodePort" | "LoadBalancer") {
        causes.extend(give_node_ports(old, spec, &others));
    } else if matches!(old.text("type"), "NodePort" | "LoadBalancer") {
        spec.list_mut("ports").iter_mut().for_each(|port| drop(port.unset("nodePort")));
        spec.unset_all(&["externalTrafficPolicy", "allocateLoadBalancerNodePorts", HEALTH_PORT]);
    }
    causes
}

/// Goes round the range from a random place.
fn pick(first: i64, last: i64, is_free: impl Fn(i64) -> bool) -> Option<i64> {
    let start = first + store::random().below((last - first + 1) as usize) as i64;
    (start..=last).chain(first..start).find(|&number| is_free(number))
}

fn give_address(old: &Value, spec: &mut Value, others: &[&Doc]) -> Option<Cause> {
    spec.fill("clusterIP", spec.at("clusterIPs")[0].clone());
    IP_FIELDS.iter().for_each(|field| spec.fill(field, old[field].clone()));
    let taken: FxHashSet<&str> = others.iter().filter_map(|other| other.field("spec.clusterIP")).collect();
    let address = |number: i64| format!("10.96.{}.{}", number >> 8, number & 0xff);
    if !spec.has("clusterIP") {
        let free = pick(FIRST_GIVEN_ADDRESS, 0xfffe, |number| !taken.contains(address(number).as_str()));
        spec.set("clusterIP", free.map(address));
    }
    let ip = spec.text("clusterIP").to_owned();
    spec.set("clusterIPs", json!([ip]));
    spec.fill("ipFamilies", json!(["IPv4"]));
    spec.fill("ipFamilyPolicy", "SingleStack");
    let refusal = |why: &str| {
        Some(Cause::invalid("spec.clusterIPs", &json!([ip]), &format!("failed to allocate IP {ip}: {why}")))
    };
    match old.text("clusterIP") {
        held if held == ip => None,
        "" if ip == "None" => None,
        "" if ip.is_empty() => refusal("range is full"),
        "" if !ip.parse().is_ok_and(|ip: Ipv4Addr| ip.octets().starts_with(&[10, 96])) => {
            refusal("the provided network does not match the current range")
        }
        "" if taken.contains(ip.as_str()) => refusal("provided IP is already allocated"),
        "" => None,
        _ => Some(Cause::invalid("spec.clusterIPs[0]", &json!([ip]), "may not change once set")),
    }
}

fn give_node_ports(old: &Value, spec: &mut Value, others: &[&Doc]) -> Vec<Cause> {
    let node_ports = |spec: &Value| {
        spec.list("ports").iter().map(|port| port.int("nodePort")).chain([spec.int(HEALTH_PORT)]).collect::<Vec<_>>()
    };
    let exposed = others.iter().filter(|other| other.field("spec.type") != Some("ClusterIP"));
    let taken: FxHashSet<i64> = exposed.flat_map(|other| node_ports(other.value().at("spec"))).collect();
    let free_port =
        |own: &FxHashSet<i64>| pick(FIRST_NODE_PORT, LAST_NODE_PORT, |it| !taken.contains(&it) && !own.contains(&it));
    let mut own: FxHashSet<i64> = node_ports(spec).into_iter().chain(node_ports(old)).collect();
    if (spec.text("type"), spec.text("externalTrafficPolicy")) == ("LoadBalancer", "Local") {
        spec.fill(HEALTH_PORT, old.at(HEALTH_PORT).clone());
        spec.fill(HEALTH_PORT, free_port(&own));
        own.insert(spec.int(HEALTH_PORT));
    } else {
        spec.unset(HEALTH_PORT);
    }
    let (wants_ports, mut causes) = (spec.at("allocateLoadBalancerNodePorts") != false, Vec::new());
    for (index, port) in spec.list_mut("ports").iter_mut().enumerate() {
        let before = old.list("ports").iter().find(|before| before.at("name") == port.at("name"));
        port.fill("nodePort", before.map(|before| before.at("nodePort").clone()));
        if !port.has("nodePort") && wants_ports {
            port.set("nodePort", free_port(&own));
            own.insert(port.int("nodePort"));
        }
        let why = match port.int("nodePort") {
            0 if wants_ports => "range is full",
            0 => continue,
            number if !(FIRST_NODE_PORT..=LAST_NODE_PORT).contains(&number) => {
                "provided port is not in the valid range. The range of valid ports is 30000-32767"
            }
            number if taken.contains(&number) => "provided port is already allocated",
            _ => continue,
        };
        causes.push(Cause::invalid(format!("spec.ports[{index}].nodePort"), port.at("nodePort"), why));
        break;
    }
    causes
}
