//! Cells that take more than a path.

use remuda_model::{Span, Time};
use serde_json::Value;

use crate::clock;
use crate::json::{Json, plain};

pub(super) fn or(text: String, otherwise: &str) -> String {
    if text.is_empty() { otherwise.to_owned() } else { text }
}

pub(super) fn each(items: &[Value], text: impl Fn(&Value) -> String) -> String {
    items.iter().map(text).collect::<Vec<_>>().join(",")
}

/// The first ones, and how many more.
pub(super) fn few(texts: Vec<String>, most: usize, separator: &str, otherwise: &str) -> String {
    match texts.split_at_checked(most) {
        Some((first, more @ [_, ..])) => format!("{} + {} more...", first.join(separator), more.len()),
        _ => or(texts.join(separator), otherwise),
    }
}

/// Whether a condition is true.
pub(super) fn holds(document: &Value, kind: &str) -> bool {
    document.list("status.conditions").iter().any(|it| it.text("type") == kind && it.text("status") == "True")
}

pub(super) fn age(stamp: &str, now: Time) -> String {
    clock::parse(stamp).map_or("<unknown>".to_owned(), |then| duration(now - then))
}

/// Two or three figures, as kubectl shows ages.
pub(super) fn duration(span: Span) -> String {
    let seconds = span.0 / 1000;
    let (minutes, hours, days) = (seconds / 60, seconds / 3600, seconds / 86_400);
    let both = |large, unit, small, small_unit| {
        if small == 0 { format!("{large}{unit}") } else { format!("{large}{unit}{small}{small_unit}") }
    };
    match seconds {
        ..-1 => "<invalid>".to_owned(),
        -1..120 => format!("{}s", seconds.max(0)),
        _ if minutes < 10 => both(minutes, 'm', seconds % 60, 's'),
        _ if hours < 3 => format!("{minutes}m"),
        _ if hours < 8 => both(hours, 'h', minutes % 60, 'm'),
        _ if days < 2 => format!("{hours}h"),
        _ if days < 8 => both(days, 'd', hours % 24, 'h'),
        _ if days < 2 * 365 => format!("{days}d"),
        _ if days < 8 * 365 => both(days / 365, 'y', days % 365, 'd'),
        _ => format!("{}y", days / 365),
    }
}

/// A LabelSelector, or a map of labels, as `-l` takes it.
pub(crate) fn selector_text(selector: &Value) -> String {
    let pairs = selector.entries("matchLabels").chain(selector.entries("").filter(|(_, value)| value.is_string()));
    let mut terms: Vec<(&str, String)> =
        pairs.map(|(key, value)| (key.as_str(), format!("{key}={}", value.text("")))).collect();
    for expression in selector.list("matchExpressions") {
        let (key, mut values) = (expression.text("key"), expression.texts("values"));
        values.sort_unstable();
        let term = match expression.text("operator") {
            "Exists" => key.to_owned(),
            "DoesNotExist" => format!("!{key}"),
            operator => format!("{key} {} ({})", operator.to_lowercase(), values.join(",")),
        };
        terms.push((key, term));
    }
    terms.sort_by_key(|(key, _)| *key);
    terms.into_iter().map(|(_, term)| term).collect::<Vec<_>>().join(",")
}

pub(super) fn ready_replicas(workload: &Value) -> String {
    format!("{}/{}", workload.int("status.readyReplicas"), workload.int("spec.replicas"))
}

pub(super) fn node_status(node: &Value) -> String {
    let ready = node.list("status.conditions").iter().find(|condition| condition.text("type") == "Ready");
    let state = ready.map_or("Unknown", |ready| if ready.text("status") == "True" { "Ready" } else { "NotReady" });
    format!("{state}{}", if node.flag("spec.unschedulable") { ",SchedulingDisabled" } else { "" })
}

pub(super) fn node_roles(node: &Value) -> String {
    let roles = node.entries("metadata.labels").filter_map(|(key, value)| match key.as_str() {
        "kubernetes.io/role" => value.as_str(),
        key => key.strip_prefix("node-role.kubernetes.io/"),
    });
    let roles: std::collections::BTreeSet<&str> = roles.filter(|role| !role.is_empty()).collect();
    or(Vec::from_iter(roles).join(","), "<none>")
}

pub(super) fn node_address(node: &Value, kind: &str) -> String {
    let found = node.list("status.addresses").iter().find(|address| address.text("type") == kind);
    found.map_or("<none>", |address| address.text("address")).to_owned()
}

pub(super) fn job_status(job: &Value) -> String {
    let first = |kinds: &[&'static str]| kinds.iter().copied().find(|kind| holds(job, kind));
    let terminating = job.has("metadata.deletionTimestamp").then_some("Terminating");
    let status =
        first(&["Complete", "Failed"]).or(terminating).or(first(&["Suspended", "FailureTarget", "SuccessCriteriaMet"]));
    status.unwrap_or("Running").to_owned()
}

pub(super) fn job_completions(job: &Value) -> String {
    match (job.int("status.succeeded"), job.at("spec.completions").as_i64(), job.int("spec.parallelism")) {
        (done, None, parallelism @ 2..) => format!("{done}/1 of {parallelism}"),
        (done, completions, _) => format!("{done}/{}", completions.unwrap_or(1)),
    }
}

pub(super) fn job_duration(job: &Value, now: Time) -> String {
    let end = clock::parse(job.text("status.completionTime")).unwrap_or(now);
    clock::parse(job.text("status.startTime")).map(|start| duration(end - start)).unwrap_or_default()
}

pub(super) fn last_schedule(job: &Value, now: Time) -> String {
    job.at("status.lastScheduleTime").as_str().map_or("<none>".into(), |stamp| age(stamp, now))
}

pub(super) fn load_balancers(document: &Value) -> String {
    each(document.list("status.loadBalancer.ingress"), |it| or(it.text("ip").to_owned(), it.text("hostname")))
}

pub(super) fn external_ips(service: &Value) -> String {
    let given = service.texts("spec.externalIPs").join(",");
    match service.text("spec.type") {
        "ExternalName" => service.text("spec.externalName").to_owned(),
        "LoadBalancer" => or(format!("{},{given}", load_balancers(service)).trim_matches(',').to_owned(), "<pending>"),
        _ => or(given, "<none>"),
    }
}

pub(super) fn service_ports(service: &Value) -> String {
    let port = |port: &Value| match port.int("nodePort") {
        0 => format!("{}/{}", port.int("port"), port.text("protocol")),
        node_port => format!("{}:{node_port}/{}", port.int("port"), port.text("protocol")),
    };
    or(each(service.list("spec.ports"), port), "<none>")
}

pub(super) fn endpoints(document: &Value) -> String {
    let mut all = Vec::new();
    for subset in document.list("subsets") {
        let ports: Vec<String> = subset.list("ports").iter().map(|port| format!(":{}", port.int("port"))).collect();
        let addresses = subset.list("addresses").iter().take(1000);
        for port in if ports.is_empty() { vec![String::new()] } else { ports } {
            all.extend(addresses.clone().map(|address| format!("{}{port}", address.text("ip"))));
        }
    }
    few(all, 3, ",", if document.has("subsets") { "" } else { "<none>" })
}

pub(super) fn access_modes(document: &Value, path: &str) -> String {
    let modes =
        [("ReadWriteOnce", "RWO"), ("ReadOnlyMany", "ROX"), ("ReadWriteMany", "RWX"), ("ReadWriteOncePod", "RWOP")];
    let held = modes.into_iter().filter(|(mode, _)| document.texts(path).contains(mode));
    held.map(|(_, short)| short).collect::<Vec<_>>().join(",")
}

pub(super) fn phase(document: &Value) -> String {
    if document.has("metadata.deletionTimestamp") { "Terminating" } else { document.text("status.phase") }.to_owned()
}

pub(super) fn marked_default(class: &Value, annotation: &str) -> String {
    let is_default = class.at("metadata.annotations")[annotation] == "true";
    format!("{}{}", class.text("metadata.name"), if is_default { " (default)" } else { "" })
}

pub(super) fn autoscaler_targets(autoscaler: &Value) -> String {
    let target = |(index, metric): (usize, &Value)| {
        let sources = ["resource", "containerResource", "pods", "object", "external"];
        let source = sources.into_iter().find(|source| metric.has(source)).unwrap_or_default();
        let (target, current) =
            (metric[source].at("target"), autoscaler.at("status.currentMetrics")[index][source].at("current"));
        let averages = [("averageUtilization", "%"), ("averageValue", "")];
        let (key, unit) = averages.into_iter().find(|(key, _)| target.has(key)).unwrap_or(("value", ""));
        let show = |value: &Value| if value.is_null() { "<unknown>".to_owned() } else { plain(value) + unit };
        let name = metric[source].at("name").as_str().map(|name| format!("{name}: ")).unwrap_or_default();
        format!("{name}{}/{}", show(&current[key]), show(&target[key]))
    };
    few(autoscaler.list("spec.metrics").iter().enumerate().map(target).collect(), 2, ", ", "<none>")
}

pub(super) fn quota(quota: &Value, limits: bool) -> String {
    let hard = quota.entries("status.hard").filter(|(name, _)| name.starts_with("limits.") == limits);
    let used = |name: &str| or(plain(&quota.at("status.used")[name]), "0");
    hard.map(|(name, most)| format!("{name}: {}/{}", used(name), plain(most))).collect::<Vec<_>>().join(", ")
}

pub(super) fn subjects(binding: &Value, kind: &str) -> String {
    let named =
        binding.list("subjects").iter().filter(|subject| subject.text("kind") == kind).map(|subject| match kind {
            "ServiceAccount" => format!("{}/{}", subject.text("namespace"), subject.text("name")),
            _ => subject.text("name").to_owned(),
        });
    named.collect::<Vec<_>>().join(", ")
}

/// The age of the first of these timestamps that the document has.
pub(super) fn seen(document: &Value, paths: &[&str], now: Time) -> String {
    age(paths.iter().find_map(|path| document.at(path).as_str()).unwrap_or_default(), now)
}

pub(super) fn event_object(event: &Value) -> String {
    let (kind, name) = (event.text("involvedObject.kind").to_lowercase(), event.text("involvedObject.name"));
    if name.is_empty() { kind } else { format!("{kind}/{name}") }
}

pub(super) fn event_source(event: &Value) -> String {
    let component = or(event.text("source.component").to_owned(), event.text("reportingComponent"));
    match or(event.text("source.host").to_owned(), event.text("reportingInstance")) {
        host if host.is_empty() => component,
        host => format!("{component}, {host}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ages_have_two_or_three_figures() {
        let cases = [(-2, "<invalid>"), (-1, "0s"), (119, "119s"), (120, "2m"), (599, "9m59s"), (10_799, "179m")];
        let long = [(10_860, "3h1m"), (172_799, "47h"), (176_400, "2d1h"), (691_200, "8d"), (63_158_400, "2y1d")];
        for (seconds, text) in cases.into_iter().chain(long) {
            assert_eq!(duration(Span::seconds(seconds)), text);
        }
    }
}
