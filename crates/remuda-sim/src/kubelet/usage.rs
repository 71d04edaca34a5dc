//! What `usage` steps have said.

use remuda_document::{Diagnostic, Value};
use remuda_engine::pressure::{Consumption, PodStats, amount};
use remuda_engine::settings::refusal;
use remuda_model::{Cluster, CowMap, Medium, NodeId, PodId, PodSpec, Role, Sym, Time, WorkloadId, names};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum UsageTarget {
    /// This pod alone, and not a successor of its name.
    Pod(PodId),
    /// Each of its pods, later ones included.
    Workload(WorkloadId),
    /// What the node uses beside its pods.
    Node(NodeId),
}

/// One step. It changes only the amounts that it names.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Usage {
    part: Part,
    pub(super) memory: Option<i64>,
    bytes: Option<i64>,
    inodes: Option<i64>,
    pids: Option<i64>,
    pub(super) unused_images: Option<i64>,
    pub(super) dead_containers: Option<i64>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Part {
    #[default]
    Whole,
    Container(Sym),
    Volume(Sym),
}

const OF_PODS: [&str; 2] = ["container", "volume"];
const OF_NODES: [&str; 2] = ["unusedImages", "deadContainers"];

impl Usage {
    /// The fields of the step, less its target.
    pub(crate) const FIELDS: [&str; 8] =
        ["memory", "ephemeralStorage", "inodes", "pids", OF_PODS[0], OF_PODS[1], OF_NODES[0], OF_NODES[1]];

    /// Reads the map under `usage`, less its target. That is taken for nodes unless it is a `pod` or a `workload`.
    pub(crate) fn read(step: Value) -> Result<Usage, Diagnostic> {
        let is_of_pods = step.get("pod").exists() || step.get("workload").exists();
        if is_of_pods {
            forbid(step, &OF_NODES, "a node, not a pod")?;
        } else {
            forbid(step, &OF_PODS, "a pod or a workload, not a node")?;
        }
        let part = match (name(step.get("container"))?, name(step.get("volume"))?) {
            (None, None) => Part::Whole,
            (Some(container), None) => Part::Container(container),
            (_, Some(volume)) => {
                forbid(step, &["container", "memory", "pids"], "a pod, not a volume").map(|()| Part::Volume(volume))?
            }
        };
        let field = |field| {
            let value = step.get(field);
            let read = || value.text().and_then(amount).ok_or_else(|| refusal(value, "an amount such as 300 or 3Gi"));
            value.exists().then(read).transpose()
        };
        let usage = Usage {
            part,
            memory: field("memory")?,
            bytes: field("ephemeralStorage")?,
            inodes: field("inodes")?,
            pids: field("pids")?,
            unused_images: field("unusedImages")?,
            dead_containers: field("deadContainers")?,
        };
        if usage == (Usage { part, ..Usage::default() }) {
            let fault = Diagnostic::error("this usage step names no amount").at(step.place());
            return Err(fault.hint("give memory, ephemeralStorage, inodes or pids"));
        }
        Ok(usage)
    }

    /// Whether pods of this spec have the container or volume that it names.
    pub(super) fn check(&self, spec: &PodSpec) -> Result<(), String> {
        let (kind, name, known): (_, _, Vec<Sym>) = match self.part {
            Part::Whole => return Ok(()),
            Part::Container(name) => ("container", name, lasting_containers(spec).collect()),
            Part::Volume(name) => {
                let empty_dirs = spec.local_volumes.iter().filter(|volume| volume.medium != Medium::HostPath);
                ("emptyDir volume", name, empty_dirs.map(|volume| volume.name).collect())
            }
        };
        if known.contains(&name) {
            return Ok(());
        }
        let known =
            if known.is_empty() { "none".into() } else { known.iter().map(Sym::as_str).collect::<Vec<_>>().join(", ") };
        Err(format!("the pod has no {kind} named {name:?}; it has {known}"))
    }

    /// The emptyDir in memory that cannot hold what it is given, with its size.
    pub(super) fn overflow(&self, spec: &PodSpec) -> Option<(Sym, i64)> {
        let mut in_memory = spec.local_volumes.iter().filter(|volume| volume.medium == Medium::EmptyDirInMemory);
        let volume = in_memory.find(|volume| self.part == Part::Volume(volume.name))?;
        let size = volume.size_limit?.units();
        (size > 0 && self.bytes? > size).then_some((volume.name, size))
    }

    pub(super) fn write(&self, over: &mut Consumption) {
        *over = Consumption {
            memory: self.memory.unwrap_or(over.memory),
            bytes: self.bytes.unwrap_or(over.bytes),
            inodes: self.inodes.unwrap_or(over.inodes),
            pids: self.pids.unwrap_or(over.pids),
        };
    }

    fn write_to_pod(&self, spec: &PodSpec, stats: &mut PodStats) {
        if let Some(volume) = sole_scratch_volume(spec).filter(|_| self.part == Part::Whole && self.bytes.is_some()) {
            Usage { bytes: self.bytes, ..Usage::default() }.write(entry(&mut stats.volumes, volume));
            return Usage { bytes: None, ..*self }.write_to_pod(spec, stats);
        }
        let containers: Vec<Sym> = lasting_containers(spec).collect();
        match (self.part, containers.as_slice()) {
            (Part::Container(name), _) | (Part::Whole, &[name]) => self.write(entry(&mut stats.containers, name)),
            (Part::Whole, _) => self.write(&mut stats.rest),
            (Part::Volume(name), _) => {
                let medium = spec.local_volumes.iter().find(|volume| volume.name == name).map(|volume| volume.medium);
                let held = self.overflow(spec).map(|(_, size)| size).or(self.bytes);
                let in_memory = Usage { memory: held, ..Usage::default() };
                let usage = if medium == Some(Medium::EmptyDirInMemory) { &in_memory } else { self };
                usage.write(entry(&mut stats.volumes, name));
            }
        }
    }
}

/// A pod whose only storage limit is one emptyDir's is taken to write there.
fn sole_scratch_volume(spec: &PodSpec) -> Option<Sym> {
    if spec.containers.iter().any(|container| container.limits.get(names::EPHEMERAL_STORAGE).is_some()) {
        return None;
    }
    let on_disk = spec.local_volumes.iter().filter(|volume| volume.medium == Medium::EmptyDirOnDisk);
    let mut sized = on_disk.filter(|volume| volume.size_limit.is_some());
    sized.next().filter(|_| sized.next().is_none()).map(|volume| volume.name)
}

fn forbid(step: Value, fields: &[&str], belongs_to: &str) -> Result<(), Diagnostic> {
    match fields.iter().find(|field| step.get(field).exists()) {
        Some(field) => Err(Diagnostic::error(format!("{field} is for {belongs_to}")).at(step.get(field).key_place())),
        None => Ok(()),
    }
}

fn name(value: Value) -> Result<Option<Sym>, Diagnostic> {
    value.exists().then(|| value.text().map(Sym::from).ok_or_else(|| refusal(value, "a name"))).transpose()
}

pub(crate) fn lasting_containers(spec: &PodSpec) -> impl Iterator<Item = Sym> {
    spec.containers.iter().filter(|container| container.role != Role::Init).map(|container| container.name)
}

pub(super) fn entry(parts: &mut Vec<(Sym, Consumption)>, name: Sym) -> &mut Consumption {
    let at = parts.iter().position(|(held, _)| *held == name).unwrap_or_else(|| {
        parts.push((name, Consumption::default()));
        parts.len() - 1
    });
    &mut parts[at].1
}

#[derive(Clone, Copy, Debug)]
struct Taken {
    /// The latest counts, whether it named the pod or its workload.
    number: u64,
    at: Time,
    usage: Usage,
}

/// The steps for pods and workloads.
#[derive(Clone, Debug, Default)]
pub(super) struct Usages {
    steps: CowMap<UsageTarget, Vec<Taken>>,
    count: u64,
}

impl Usages {
    pub(super) fn is_empty(&self) -> bool {
        self.count == 0
    }

    pub(super) fn add(&mut self, target: UsageTarget, usage: Usage, at: Time) {
        self.count += 1;
        self.steps.entry(target).or_default().push(Taken { number: self.count, at, usage });
    }

    pub(super) fn covers(&self, cluster: &Cluster, pod: PodId) -> bool {
        !self.is_empty() && !self.steps_for(cluster, pod).is_empty()
    }

    pub(super) fn of_pod(&self, cluster: &Cluster, id: PodId) -> PodStats {
        self.of_pod_at(cluster, id, Time(i64::MAX))
    }

    pub(super) fn of_pod_at(&self, cluster: &Cluster, id: PodId, time: Time) -> PodStats {
        let mut stats = PodStats::default();
        if let Some(pod) = cluster.pod(id) {
            let steps = self.steps_for(cluster, id).into_iter().filter(|step| step.at <= time);
            steps.for_each(|step| step.usage.write_to_pod(&pod.shape.spec, &mut stats));
        }
        stats
    }

    /// When each step that covers the pod was taken.
    pub(super) fn times(&self, cluster: &Cluster, id: PodId) -> impl Iterator<Item = Time> + use<> {
        self.steps_for(cluster, id).into_iter().map(|step| step.at)
    }

    fn steps_for(&self, cluster: &Cluster, id: PodId) -> Vec<Taken> {
        let Some(owner) = cluster.pod(id).map(|pod| pod.owner) else { return Vec::new() };
        let targets =
            [UsageTarget::Pod(id), UsageTarget::Workload(owner), UsageTarget::Workload(cluster.top_owner(owner))];
        let mut steps: Vec<_> = targets.iter().filter_map(|target| self.steps.get(target)).flatten().copied().collect();
        steps.sort_by_key(|step| step.number);
        steps
    }
}
