//! Services, Ingresses and NetworkPolicies.

use std::net::IpAddr;

use serde_json::json;

use super::field::Field;
use super::names::Form;
use crate::json::Json;
use crate::status::Cause;

pub(super) fn check(type_name: &str, it: &Field<'_>) {
    match type_name {
        "core.v1.ServiceSpec" => check_service(it),
        "networking.v1.IngressSpec" => it.refuse_if(
            !it.value.has("rules") && !it.value.has("defaultBackend"),
            "either `defaultBackend` or `rules` must be specified",
        ),
        "networking.v1.IngressRule" if it.value.has("host") => {
            let host = it.at("host");
            host.refuse_if(host.text().parse::<IpAddr>().is_ok(), "must be a DNS name, not an IP address");
            host.check(Form::Subdomain, host.text().strip_prefix("*.").unwrap_or(host.text()));
        }
        "networking.v1.HTTPIngressPath" => {
            let is_literal =
                matches!(it.at("pathType").require("pathType must be specified").text(), "Exact" | "Prefix");
            let path = it.at("path");
            if !path.text().starts_with('/') && (is_literal || path.is_set()) {
                path.report(Cause::invalid(&path.path, &path.text().into(), "must be an absolute path"));
            }
        }
        "networking.v1.IngressBackend" if it.value.has("service") => {
            it.at("service.name").require("").spelt_as(Form::Service);
            it.at("service.port.name").spelt_as(Form::Port);
            it.at("service.port.number").port();
            it.require_if(it.value.entries("service.port").next().is_none(), "port name or number is required");
        }
        "networking.v1.NetworkPolicySpec" => {
            it.at("policyTypes").items().iter().for_each(|kind| kind.one_of(&["Ingress", "Egress"]));
        }
        "networking.v1.IPBlock" => {
            let block = it.at("cidr");
            let parts = block.require("").text().split_once('/');
            let is_block = parts.is_some_and(|(ip, bits)| ip.parse::<IpAddr>().is_ok() && bits.parse::<u8>().is_ok());
            block.refuse_if(!is_block, "must be a valid CIDR value, (e.g. 10.9.8.0/24 or 2001:db8::/64)");
        }
        _ => {}
    }
}

fn check_service(spec: &Field<'_>) {
    let (kind, is_headless) = (spec.value.text("type"), spec.value.text("clusterIP") == "None");
    let (ports, is_exposed) = (spec.at("ports"), matches!(kind, "NodePort" | "LoadBalancer"));
    ports.require_if(!ports.is_set() && !is_headless && kind != "ExternalName", "");
    if kind == "ExternalName" {
        spec.at("externalName").require("");
    }
    if is_headless && is_exposed {
        let why = format!("may not be set to 'None' for {kind} services");
        spec.at("clusterIP").called("spec.clusterIPs[0]").refuse(&why);
    }
    ports.unique("name");
    let (items, mut seen) = (ports.items(), rustc_hash::FxHashSet::default());
    for port in &items {
        port.at("name").require_if(items.len() > 1 && !port.value.has("name"), "");
        port.at("name").spelt_as(Form::Label);
        port.at("port").port();
        port.at("targetPort").port();
        port.at("nodePort").forbid_if(kind == "ClusterIP", "may not be used when `type` is 'ClusterIP'");
        let (number, protocol) = (port.value.int("port"), port.value.text("protocol"));
        if !seen.insert((number, protocol)) {
            port.report(Cause::duplicate(&port.path, &json!({"port": number, "protocol": protocol})));
        }
    }
    spec.at("selector").labels();
    spec.at("externalTrafficPolicy")
        .refuse_if(!is_exposed && !spec.value.has("externalIPs"), "may only be set for externally-accessible services");
}
