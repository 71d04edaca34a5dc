//! What ended a pod or one of its containers before the export was made.

use remuda_document::Value;
use remuda_model::PodKey;

#[derive(Clone, Debug, PartialEq)]
pub struct Fate {
    pub kind: FateKind,
    /// In Kubernetes' own words, if the export has them.
    pub message: Option<String>,
    /// The container that was killed.
    pub container: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FateKind {
    Evicted,
    Preempted,
    OomKilled,
}

impl Fate {
    fn told_by(teller: Value) -> Option<Fate> {
        let kind = match teller.get("reason").as_str()? {
            "Evicted" | "EvictionByEvictionAPI" | "DeletionByTaintManager" | "TaintManagerEviction" => {
                FateKind::Evicted
            }
            "Preempted" | "Preempting" | "PreemptionByScheduler" => FateKind::Preempted,
            _ => return None,
        };
        let message = teller.get("message").text().or(teller.get("note").text()).map(|text| text.trim().to_owned());
        Some(Fate { kind, message, container: None })
    }

    pub(crate) fn of_pod(pod: Value) -> Option<Fate> {
        let status = pod.get("status");
        let is_disrupted =
            |it: &Value| it.get("type").as_str() == Some("DisruptionTarget") && it.get("status").text() == Some("True");
        let was_killed = |container: &Value| {
            ["state", "lastState"]
                .iter()
                .any(|state| container.get(state).get("terminated").get("reason").as_str() == Some("OOMKilled"))
        };
        let killed = || {
            let mut containers =
                status.get("containerStatuses").items().chain(status.get("initContainerStatuses").items());
            let container = containers.find(was_killed)?.get("name").text().map(str::to_owned);
            Some(Fate { kind: FateKind::OomKilled, message: None, container })
        };
        Fate::told_by(status)
            .or_else(|| status.get("conditions").items().find(is_disrupted).and_then(Fate::told_by))
            .or_else(killed)
    }

    pub(crate) fn of_event(event: Value) -> Option<(PodKey, Fate)> {
        let pod = [event.get("involvedObject"), event.get("regarding")]
            .into_iter()
            .find(|it| it.get("kind").as_str() == Some("Pod"))?;
        let namespace = pod.get("namespace").text().or(event.get("metadata").get("namespace").text());
        // The taint controller uses one reason both to begin an eviction and to call it off.
        let fate =
            Fate::told_by(event).filter(|it| !it.message.as_ref().is_some_and(|it| it.starts_with("Cancelling")))?;
        Some((PodKey::new(namespace.unwrap_or("default"), pod.get("name").text()?), fate))
    }
}
