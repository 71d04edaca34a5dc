//! What was assumed of the input as a whole, and what in it is not modelled.

use remuda_model::{Severity, When};
use std::collections::{BTreeMap, BTreeSet};

use remuda_document::Diagnostic;
use remuda_model::{
    Cluster, Doubt, Key, Scope, Selector, Shape, Sym, Workload, WorkloadId, WorkloadKey, count_of, name_a_few,
};

use crate::assemble::Input;

/// As [`assume`], for what could leave the workloads `about` with no pod once they need a new one.
pub(crate) fn doubt_replacement<T: ToString>(
    doubts: &mut Vec<Doubt>,
    (topic, about): (&'static str, BTreeSet<WorkloadKey>),
    things: impl IntoIterator<Item = T>,
    text: &str,
) {
    let names = name_a_few(things);
    if !names.is_empty() {
        let doubt = Doubt::unmodelled(topic, format!("{text}: {names}"), Scope::Workloads(Vec::from_iter(about)));
        doubts.push(doubt.once(When::Replaced, Severity::Stuck));
    }
}

/// Adds an assumption about some things, unless there are none. A few of their names follow `text`.
pub(crate) fn assume<T: ToString>(doubts: &mut Vec<Doubt>, things: impl IntoIterator<Item = T>, text: &str) {
    let names = name_a_few(things);
    if !names.is_empty() {
        doubts.push(Doubt::assumption(format!("{text}: {names}")));
    }
}

pub(crate) fn top_keys(cluster: &Cluster, ids: impl IntoIterator<Item = WorkloadId>) -> BTreeSet<WorkloadKey> {
    ids.into_iter().filter_map(|id| cluster.workload(cluster.top_owner(id))).map(|top| top.key).collect()
}

pub(crate) fn of_input(cluster: &Cluster, input: &Input, doubts: &mut Vec<Doubt>) {
    assume(doubts, &input.cron_jobs, "CronJobs start no new Job");
    if cluster.budgets().next().is_none() && input.pods().any(|given| given.exported) {
        let text = "no PodDisruptionBudgets were given; `kubectl get all` leaves them out, and `kubectl get pdb,namespaces -A -o yaml` exports them or shows that there are none";
        // It looks like what `kubectl get all` or `kubectl get pods` prints.
        let is_casual = cluster.has_services()
            || cluster
                .workloads()
                .any(|(_, it)| it.implied && matches!(&*it.key.kind, "ReplicaSet" | "DaemonSet" | "StatefulSet"));
        doubts.push(match is_casual && !input.has_namespaces {
            true => Doubt::unmodelled("budgets", text, Scope::Cluster).once(When::Evicted, Severity::Stuck),
            false => Doubt::assumption(text),
        });
    }
    let is_unseen = |key: &&WorkloadKey| {
        let kind = key.kind.split('.').next().unwrap_or_default().into();
        // An operator labels what it makes with the name of the resource.
        let is_its = |made: &Workload| {
            made.key.namespace == key.namespace
                && (made.implied || made.is_controlled || made.operator().is_some())
                && made.template.labels.iter().any(|(_, value)| value == key.name)
        };
        cluster.workload_id(&WorkloadKey { kind, ..**key }).is_none()
            && !cluster.workloads().any(|(_, made)| is_its(made))
    };
    let unseen: Vec<WorkloadKey> = input.operated.iter().filter(is_unseen).copied().collect();
    if !unseen.is_empty() {
        let text =
            format!("the pods that an operator would run for these are not in the input: {}", name_a_few(&unseen));
        doubts.push(Doubt::unmodelled("operator", text, Scope::Unseen(unseen)));
    }
}

pub(crate) fn of_unreadable(files: &[Diagnostic]) -> Option<Doubt> {
    let names = name_a_few(files.iter().map(|fault| fault.place().map_or(fault.message(), |place| place.file())));
    (!files.is_empty()).then(|| {
        Doubt::unmodelled(
            "unreadable",
            format!("{} could not be read: {names}", count_of(files.len(), "file")),
            Scope::Cluster,
        )
    })
}

/// Looks at the pods that there are, and at those that the templates would make.
pub(crate) fn of_cluster(cluster: &Cluster, has_real_nodes: bool, doubts: &mut Vec<Doubt>) {
    let is_live = |workload: &Workload| workload.wanted_pods(1) > 0 && !workload.key.is_lone_pod();
    let templates: Vec<_> = cluster
        .workloads()
        .filter(|(_, workload)| is_live(workload))
        .map(|(id, workload)| {
            let (labels, spec) = (workload.template.labels.clone(), workload.template.spec.clone());
            (id, Shape::new(workload.key.namespace, labels, Default::default(), spec, Vec::new()))
        })
        .collect();
    let running = cluster.cohorts().filter(|cohort| cohort.tally.active + cohort.tally.terminating > 0);
    let mut shapes: Vec<(WorkloadId, &Shape)> = running.map(|cohort| (cohort.owner, &*cohort.shape)).collect();
    shapes.extend(templates.iter().map(|(id, shape)| (*id, &**shape)));
    doubt_unmodelled(cluster, &shapes, doubts);
    doubt_unrendered_images(&shapes, doubts);
    doubt_missing_classes(cluster, &shapes, has_real_nodes, doubts);
    doubt_idle_budgets(cluster, &shapes, doubts);
    // Some were raised before pods had their owners.
    for doubt in doubts {
        if let Scope::Workloads(keys) = &mut doubt.scope {
            let top = |key: &WorkloadKey| Some(cluster.workload(cluster.top_owner(cluster.workload_id(key)?))?.key);
            *keys = Vec::from_iter(BTreeSet::from_iter(keys.iter().map(|key| top(key).unwrap_or(*key))));
        }
    }
}

fn doubt_unmodelled(cluster: &Cluster, shapes: &[(WorkloadId, &Shape)], doubts: &mut Vec<Doubt>) {
    let mut users: BTreeMap<String, Vec<WorkloadId>> = BTreeMap::new();
    for (id, Shape { spec, .. }) in shapes {
        let fields = spec.unmodelled.iter().map(|field| format!("the pod field {field} is not modelled"));
        let scheduler = spec
            .scheduler
            .filter(|name| !cluster.has_scheduler(*name))
            .map(|name| format!("the scheduler {name} is not modelled"));
        fields.chain(scheduler).for_each(|what| users.entry(what).or_default().push(*id));
    }
    for (what, ids) in users {
        let about = Vec::from_iter(top_keys(cluster, ids));
        doubts.push(Doubt::unmodelled("podField", format!("{what}: {}", name_a_few(&about)), Scope::Workloads(about)));
    }
}

/// The API server takes any text for an image.
fn doubt_unrendered_images(shapes: &[(WorkloadId, &Shape)], doubts: &mut Vec<Doubt>) {
    let images = shapes.iter().flat_map(|(_, shape)| shape.spec.containers.iter()).map(|container| container.image);
    let unrendered: BTreeSet<Sym> = images.filter(|image| image.contains(['$', '{'])).collect();
    assume(doubts, unrendered, "images that are unrendered templates are taken to pull");
}

fn doubt_missing_classes(
    cluster: &Cluster,
    shapes: &[(WorkloadId, &Shape)],
    has_real_nodes: bool,
    doubts: &mut Vec<Doubt>,
) {
    let missing = |class_of: &dyn Fn(&Shape) -> Option<Sym>| {
        let (users, names): (Vec<_>, BTreeSet<Sym>) =
            shapes.iter().filter_map(|(id, shape)| Some((*id, class_of(shape)?))).unzip();
        (top_keys(cluster, users), names)
    };
    let policies = cluster.policies();
    let (users, names) =
        missing(&|shape| shape.spec.priority_class.filter(|name| policies.priority_class(*name).is_none()));
    if !names.is_empty() {
        let text =
            format!("PriorityClasses that are not in the input are taken to give priority 0: {}", name_a_few(names));
        // A pod with no room might really preempt another.
        doubts.push(
            Doubt::unmodelled("priorityClass", text, Scope::Workloads(Vec::from_iter(users)))
                .once(When::Unplaced, Severity::Outage),
        );
    }
    let (users, names) =
        missing(&|shape| shape.spec.runtime_class.filter(|name| !policies.runtime_classes.contains_key(name)));
    let text = "RuntimeClasses that are not in the input are taken to add no overhead, selector or toleration";
    match has_real_nodes {
        true => doubt_replacement(doubts, ("runtimeClass", users), names, text),
        false => assume(doubts, names, text),
    }
}

fn doubt_idle_budgets(cluster: &Cluster, shapes: &[(WorkloadId, &Shape)], doubts: &mut Vec<Doubt>) {
    let busy: BTreeSet<Key> =
        shapes.iter().flat_map(|(_, shape)| cluster.budgets_over(shape)).map(|budget| budget.key).collect();
    // A StatefulSet, and CloudNativePG, give single pods labels that their template lacks.
    let names_one_pod = |selector: &Selector| {
        selector.0.iter().any(|wanted| {
            ["statefulset.kubernetes.io/pod-name", "apps.kubernetes.io/pod-index", "cnpg.io/instanceRole"]
                .contains(&&*wanted.key)
        })
    };
    let idle = cluster
        .budgets()
        .filter(|budget| !busy.contains(&budget.key) && !budget.selector.as_ref().is_some_and(names_one_pod));
    let text = "PodDisruptionBudgets that select no pod in the input protect nothing";
    assume(doubts, idle.map(|budget| budget.key), text);
}
