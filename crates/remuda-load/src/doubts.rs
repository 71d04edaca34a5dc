//! What was assumed of the input as a whole, and what in it is not modelled.

use remuda_model::{Severity, When};
use std::collections::{BTreeMap, BTreeSet};

use remuda_document::Diagnostic;
use remuda_model::{
    Cluster, Doubt, Key, Scope, Selector, Shape, Sym, Workload, WorkloadId, WorkloadKey, count_of, name_a_few,
};

use crate::assemble::Input;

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
    assume(doubts, &input.quotas, "ResourceQuotas hold no pod back");
    if cluster.budgets().next().is_none() && input.pods().any(|given| given.exported) {
        doubts.push(Doubt::assumption(
            "no PodDisruptionBudgets were given; `kubectl get all` leaves them out, and `kubectl get pdb -A -o yaml` exports them",
        ));
    }
    if !input.karpenter_pools.is_empty() {
        let text = format!(
            "Karpenter is not modelled, so its pools add and remove no nodes: {}",
            name_a_few(&input.karpenter_pools)
        );
        doubts.push(Doubt::unmodelled("karpenter", text, Scope::Cluster).once(When::Unplaced, Severity::Outage));
    }
    let is_unseen = |key: &&WorkloadKey| {
        let kind = key.kind.split('.').next().unwrap_or_default().into();
        cluster.workload_id(&WorkloadKey { kind, ..**key }).is_none()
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
pub(crate) fn of_cluster(cluster: &Cluster, doubts: &mut Vec<Doubt>) {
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
    doubt_missing_classes(cluster, &shapes, doubts);
    doubt_idle_budgets(cluster, &shapes, doubts);
}

fn doubt_unmodelled(cluster: &Cluster, shapes: &[(WorkloadId, &Shape)], doubts: &mut Vec<Doubt>) {
    let mut users: BTreeMap<String, Vec<WorkloadId>> = BTreeMap::new();
    for (id, Shape { spec, .. }) in shapes {
        let fields = spec.unmodelled.iter().map(|field| format!("the pod field {field} is not modelled"));
        let scheduler = spec.scheduler.map(|name| format!("the scheduler {name} is not modelled"));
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

fn doubt_missing_classes(cluster: &Cluster, shapes: &[(WorkloadId, &Shape)], doubts: &mut Vec<Doubt>) {
    let specs = shapes.iter().map(|(_, shape)| &shape.spec);
    let policies = cluster.policies();
    let priority =
        specs.clone().filter_map(|spec| spec.priority_class).filter(|name| policies.priority_class(*name).is_none());
    let text = "PriorityClasses that are not in the input are taken to give priority 0";
    assume(doubts, BTreeSet::<Sym>::from_iter(priority), text);
    let runtime =
        specs.filter_map(|spec| spec.runtime_class).filter(|name| !policies.runtime_classes.contains_key(name));
    let text = "RuntimeClasses that are not in the input are taken to add no overhead, selector or toleration";
    assume(doubts, BTreeSet::<Sym>::from_iter(runtime), text);
}

fn doubt_idle_budgets(cluster: &Cluster, shapes: &[(WorkloadId, &Shape)], doubts: &mut Vec<Doubt>) {
    let busy: BTreeSet<Key> =
        shapes.iter().flat_map(|(_, shape)| cluster.budgets_over(shape)).map(|budget| budget.key).collect();
    // A StatefulSet gives each pod labels that its template lacks.
    let names_one_pod = |selector: &Selector| {
        selector.0.iter().any(|wanted| {
            ["statefulset.kubernetes.io/pod-name", "apps.kubernetes.io/pod-index"].contains(&&*wanted.key)
        })
    };
    let idle = cluster
        .budgets()
        .filter(|budget| !busy.contains(&budget.key) && !budget.selector.as_ref().is_some_and(names_one_pod));
    let text = "PodDisruptionBudgets that select no pod in the input protect nothing";
    assume(doubts, idle.map(|budget| budget.key), text);
}
