//! Reads every object, keeping the last of each name.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use remuda_document::{Diagnostic, LIST_GOES_ON, Location};
use remuda_model::read::{Object, Sharing};
use remuda_model::{MOST_NODES, MOST_PODS, PodKey, Sym, Time, WorkloadKey, count_of};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::convert::{Aside, Converted, Found, convert};
use crate::kustomize::{self, Rendering};
use crate::oddities::Oddity;
use crate::unrendered::{Unrendered, is_chart_template, is_helmfile};
use crate::{Context, Request, overlay};

const MOST_ERRORS: usize = 50;
const MOST_ERRORS_COUNTED: usize = 10_000;
const MOST_WARNINGS: usize = 20;

/// What stands for the file of a live cluster's objects.
const LIVE: &str = "<live>";

#[derive(Default)]
pub(crate) struct Gathered {
    pub(crate) objects: Vec<(Object, Location)>,
    /// The newest creation or transition time.
    pub(crate) newest: Option<Time>,
    pub(crate) skipped: BTreeMap<String, usize>,
    pub(crate) files_without_objects: usize,
    /// Some list is one page of a longer one.
    pub(crate) has_page: bool,
    pub(crate) has_old_snapshot: bool,
    pub(crate) unreadable: Vec<Diagnostic>,
    pub(crate) warnings: Vec<Diagnostic>,
    pub(crate) oddities: Vec<Oddity>,
    pub(crate) exported_pools: FxHashSet<Sym>,
    pub(crate) unrendered: Unrendered,
    pub(crate) context: Context,
    /// The manifests that are laid over exported workloads, by the seats of those.
    pub(crate) updates: BTreeMap<usize, (Object, Location)>,
    /// See [`overlay::before_restart`].
    pub(crate) before_restart: FxHashMap<WorkloadKey, u64>,
    /// The Jobs that are hooks, and stay once they have run.
    pub(crate) ended_hooks: BTreeSet<WorkloadKey>,
}

#[derive(Default)]
struct Gathering {
    gathered: Gathered,
    seats: FxHashMap<(&'static str, PodKey), usize>,
    /// By their objects' seats, since an object that comes again may be sound.
    oddities: BTreeMap<usize, Oddity>,
    errors: Capped<MOST_ERRORS>,
    repeats: Capped<MOST_WARNINGS>,
    pods: u32,
    nodes: u32,
}

/// The first `N` of some diagnostics, and a count of the rest.
#[derive(Default)]
pub(crate) struct Capped<const N: usize = MOST_ERRORS> {
    kept: Vec<Diagnostic>,
    more: usize,
}

impl<const N: usize> Capped<N> {
    pub(crate) fn push(&mut self, diagnostic: Diagnostic) {
        if self.kept.len() < N { self.kept.push(diagnostic) } else { self.more += 1 }
    }

    fn finish(mut self) -> Vec<Diagnostic> {
        if self.more > 0 {
            let at_least = if self.more >= MOST_ERRORS_COUNTED { "at least " } else { "" };
            let rest = Diagnostic::error(format!("{at_least}{} more like these are not shown", self.more));
            self.kept.push(if self.kept[0].is_error() { rest } else { rest.into_warning() });
        }
        self.kept
    }

    pub(crate) fn into_result(self) -> Result<(), Vec<Diagnostic>> {
        if self.kept.is_empty() { Ok(()) } else { Err(self.finish()) }
    }
}

impl Gathered {
    pub(crate) fn from_request(request: &Request) -> Result<Gathered, Vec<Diagnostic>> {
        Gathered::keeping(request, |_, _| (), drop)
    }

    /// Also hands `sink` what `keep` makes of each sound object, in order.
    pub(crate) fn keeping<T: Send>(
        request: &Request,
        keep: impl Fn(remuda_document::Object, &Object) -> T + Sync,
        mut sink: impl FnMut(T) + Send,
    ) -> Result<Gathered, Vec<Diagnostic>> {
        let (sharing, mut gathering) = (Sharing::in_namespace(request.namespace), Gathering::default());
        let is_template = |file: &str| is_chart_template(file, &request.paths);
        let read = |found: remuda_document::Object| {
            let converted = convert(&sharing, found).or_else(|faults| match found.value.location() {
                at if at.file().is_some_and(is_template) => Ok(Found::skipped("template of a chart", at)),
                _ => Err(faults),
            });
            (converted.as_ref().ok().map(|sound| keep(found, &sound.object)), converted)
        };
        let mut aliases = Vec::from_iter(request.live.clone().map(|path| (path, LIVE.to_owned())));
        aliases.extend(request.piped.iter().map(|path| (path.clone(), "<stdin>".to_owned())));
        let (mut paths, mut renderings): (Vec<PathBuf>, _) = (request.paths.clone(), Vec::new());
        for path in paths.iter_mut().filter(|path| request.kustomized.contains(path)) {
            let rendering = Rendering::of(path).map_err(|fault| vec![fault])?;
            aliases.push((rendering.path(), kustomize::alias(path)));
            *path = rendering.path();
            renderings.push(rendering);
        }
        let report = remuda_document::read_objects_while(&paths, &aliases, read, |(kept, converted)| {
            kept.into_iter().for_each(&mut sink);
            gathering.take(converted);
            !gathering.is_hopeless()
        });
        report.errors.into_iter().for_each(|fault| gathering.errors.push(fault));
        let Gathered { unrendered, unreadable, context, .. } = &mut gathering.gathered;
        for (folder, file) in request.kustomized.iter().filter_map(|it| Some((it, kustomize::file_in(it)?))) {
            context.trace(&kustomize::alias(folder), &file);
        }
        unrendered.add_files(&report.names, &request.kustomized);
        let is_named = |file: &str| is_template(file) || is_helmfile(file);
        *unreadable = report.unreadable;
        unreadable.retain(|fault| !fault.place().is_some_and(|place| is_named(place.file())));
        unreadable.sort_by_cached_key(|fault| fault.place().map(|place| place.file().to_owned()));
        gathering.gathered.files_without_objects = report.files_without_objects;
        gathering.finish()
    }

    pub(crate) fn from_text(name: &str, text: &str) -> Result<Gathered, Vec<Diagnostic>> {
        let (sharing, mut gathering) = (Sharing::default(), Gathering::default());
        for document in remuda_document::parse(name, text).map_err(|fault| vec![fault])? {
            let read =
                remuda_document::objects_in(document.root(), &mut |found| gathering.take(convert(&sharing, found)));
            read.map_err(|fault| vec![fault])?;
        }
        gathering.finish()
    }

    /// What others depend on comes first, as if the file had been applied twice.
    pub(crate) fn into_manifests(self, name: &str) -> Result<Vec<Object>, Vec<Diagnostic>> {
        let is_empty = self.objects.is_empty() && self.skipped.is_empty();
        let objects = self.into_objects()?;
        if is_empty { Err(vec![Diagnostic::error(format!("{name} holds no objects"))]) } else { Ok(objects) }
    }

    pub(crate) fn into_objects(self) -> Result<Vec<Object>, Vec<Diagnostic>> {
        if !self.unreadable.is_empty() {
            let as_error = |fault: &Diagnostic| Diagnostic::error(fault.message()).at(fault.place().cloned());
            return Err(self.unreadable.iter().map(as_error).collect());
        }
        if !self.oddities.is_empty() {
            return Err(self.oddities.into_iter().map(|oddity| oddity.fault).collect());
        }
        let all = self.objects.into_iter().chain(self.updates.into_values()).map(|(object, _)| object);
        // Applying a pod starts it afresh.
        let is_ended_hook = |object: &Object| matches!(object, Object::Pod(it) if !it.exported && it.pod.is_finished());
        let mut objects: Vec<Object> = all.filter(|object| !is_ended_hook(object)).collect();
        objects.sort_by_key(|object| match object {
            Object::Pod(_) => 4,
            Object::Workload(given) => 2 + u8::from(given.owner.is_some()),
            Object::Claim(_) => 1,
            _ => 0,
        });
        Ok(objects)
    }

    /// For input with nothing to act on.
    pub(crate) fn emptiness(self) -> Vec<Diagnostic> {
        let fault = match self.skipped.values().sum() {
            0 => Diagnostic::error("the input holds no Kubernetes objects"),
            count => Diagnostic::error(format!(
                "the input holds no nodes, pods or workloads, only {}: {}",
                count_of(count, "other object"),
                remuda_model::name_a_few(self.skipped.keys())
            )),
        };
        let hint = match self.skipped.contains_key("Scenario") {
            true => "a scenario is given without -f: `remuda simulate FILE`",
            false => "give manifests, or the output of `helm template`, `kubectl kustomize` or `kubectl get -o yaml`",
        };
        self.unreadable.into_iter().take(MOST_WARNINGS).chain([fault.hint(hint)]).collect()
    }
}

impl Gathering {
    fn take(&mut self, mut converted: Converted) {
        if let Some(remark) = converted.as_mut().ok().and_then(|found| found.remark.take()) {
            self.gathered.context.add(*remark);
        }
        match converted.as_mut().ok().and_then(|found| found.aside.take()).map(|aside| *aside) {
            Some(Aside::Release(release)) => self.gathered.unrendered.add_release(release),
            Some(Aside::EndedHook(job)) => _ = self.gathered.ended_hooks.insert(job),
            Some(Aside::BeforeRestart(key, fingerprint)) => _ = self.gathered.before_restart.insert(key, fingerprint),
            None => {}
        }
        match converted {
            Err(faults) => faults.into_iter().for_each(|fault| self.errors.push(fault)),
            Ok(Found { object: Object::Skipped(kind), .. }) if kind == LIST_GOES_ON => self.gathered.has_page = true,
            Ok(Found { object: Object::Skipped(kind), oddity, .. }) => match oddity {
                Some(oddity) => self.gathered.oddities.push(*oddity),
                None => self.count_skipped(&kind),
            },
            Ok(found) if self.is_younger_namesake(&found) => {}
            Ok(Found { object, newest, exported, location, warning, oddity, is_of_old_snapshot, .. }) => {
                self.gathered.has_old_snapshot |= is_of_old_snapshot;
                warning.into_iter().for_each(|warning| self.repeats.push(warning));
                self.gathered.newest = self.gathered.newest.max(Some(newest).filter(|time| time.0 > 0));
                if let Object::Pools(pools) = &object {
                    for pool in pools {
                        match exported {
                            true => self.gathered.exported_pools.insert(pool.name),
                            false => self.gathered.exported_pools.remove(&pool.name),
                        };
                    }
                }
                let seat = self.keep(object, location);
                match oddity {
                    Some(oddity) => self.oddities.insert(seat, *oddity),
                    None if self.gathered.updates.contains_key(&seat) => None,
                    None => self.oddities.remove(&seat),
                };
            }
        }
    }

    /// Of two exported pools of one name, in different namespaces, the autoscaler obeys the older.
    fn is_younger_namesake(&mut self, found: &Found) -> bool {
        let Object::Pools(new) = &found.object else { return false };
        let held = found.object.identity().and_then(|identity| self.seats.get(&identity));
        let Some((Object::Pools(old), _)) = held.map(|seat| &self.gathered.objects[*seat]) else { return false };
        let name = new[0].name;
        let is_younger = self.gathered.exported_pools.contains(&name) && old[0].created < new[0].created;
        if is_younger {
            self.repeats.push(Diagnostic::warning(format!("two pools are named {name}; the older counts")));
        }
        is_younger
    }

    /// Reading on would only delay the refusal.
    fn is_hopeless(&self) -> bool {
        self.pods > MOST_PODS || self.nodes > MOST_NODES || self.errors.more >= MOST_ERRORS_COUNTED
    }

    fn count_skipped(&mut self, kind: &str) {
        *self.gathered.skipped.entry(kind.to_owned()).or_default() += 1;
    }

    /// Returns its seat.
    fn keep(&mut self, object: Object, location: Location) -> usize {
        let objects = &mut self.gathered.objects;
        match object.identity().map(|identity| self.seats.entry(identity)) {
            Some(Entry::Occupied(seat)) => {
                let is_update = overlay::updates(&objects[*seat.get()].0, &object);
                let earlier_update = self.gathered.updates.remove(seat.get());
                let earlier = earlier_update.as_ref().or((!is_update).then(|| &objects[*seat.get()]));
                if let Some((_, old_location)) = earlier.filter(|(old, _)| *old != object) {
                    let (kind, key) = seat.key();
                    let name = key.to_string();
                    self.repeats.push(Diagnostic::warning(format!(
                        "{kind} {} is given twice and differs; the one at {location} counts, not the one at {old_location}",
                        name.trim_start_matches('/')
                    )));
                }
                match is_update {
                    true => _ = self.gathered.updates.insert(*seat.get(), (object, location)),
                    false => objects[*seat.get()] = (object, location),
                }
                return *seat.get();
            }
            Some(Entry::Vacant(seat)) => drop(seat.insert(objects.len())),
            None => {}
        }
        match &object {
            Object::Pod(_) => self.pods += 1,
            Object::Node(_) => self.nodes += 1,
            Object::Operated(key) => self.count_skipped(&key.kind),
            _ => {}
        }
        self.gathered.objects.push((object, location));
        self.gathered.objects.len() - 1
    }

    fn finish(mut self) -> Result<Gathered, Vec<Diagnostic>> {
        for (count, most, what) in [(self.pods, MOST_PODS, "pods"), (self.nodes, MOST_NODES, "nodes")] {
            if count > most {
                self.errors
                    .push(Diagnostic::error(format!("the input holds more than Remuda's limit of {most} {what}")));
            }
        }
        let unrendered = &self.gathered.unrendered;
        self.errors
            .into_result()
            .map_err(|errors| Vec::from_iter(errors.into_iter().chain(unrendered.explain_errors())))?;
        self.gathered.oddities.extend(self.oddities.into_values());
        let mut of_files = Capped::<MOST_WARNINGS>::default();
        self.gathered.unreadable.iter().for_each(|fault| of_files.push(fault.clone()));
        Ok(Gathered { warnings: [self.repeats.finish(), of_files.finish()].concat(), ..self.gathered })
    }
}
