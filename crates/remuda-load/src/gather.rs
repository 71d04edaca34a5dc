//! Reads every object, keeping the last of each name.

use std::collections::BTreeMap;
use std::collections::hash_map::Entry;
use std::path::PathBuf;

use remuda_document::{Diagnostic, LIST_GOES_ON, Location, Value};
use remuda_model::read::{Object, Sharing, UNDATED};
use remuda_model::{MOST_NODES, MOST_PODS, PodKey, Time, count_of};
use rustc_hash::FxHashMap;

const MOST_ERRORS: usize = 50;
const MOST_ERRORS_COUNTED: usize = 10_000;
const MOST_WARNINGS: usize = 20;

/// An object with its newest time, its location, and any warning about it.
type Converted = Result<(Object, Time, Location, Option<Diagnostic>), Vec<Diagnostic>>;

#[derive(Default)]
pub(crate) struct Gathered {
    pub(crate) objects: Vec<(Object, Location)>,
    /// The newest creation or transition time.
    pub(crate) newest: Option<Time>,
    pub(crate) skipped: BTreeMap<String, usize>,
    pub(crate) files_without_objects: usize,
    /// Some list is one page of a longer one.
    pub(crate) has_page: bool,
    pub(crate) unreadable: Vec<Diagnostic>,
    pub(crate) warnings: Vec<Diagnostic>,
}

#[derive(Default)]
struct Gathering {
    gathered: Gathered,
    seats: FxHashMap<(&'static str, PodKey), usize>,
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

fn convert(sharing: &Sharing, found: remuda_document::Object) -> Converted {
    let value = found.value;
    if !value.get("metadata").get("resourceVersion").exists() && is_idle_hook(value) {
        return Ok((Object::Skipped("Helm hook".into()), UNDATED, value.location(), None));
    }
    let cut_off =
        |end| Diagnostic::warning("the file ends in the middle of a line, so it may be cut off").at(Some(end));
    let (object, newest) = sharing.object(found.kind, found.api_version, value).map_err(|mut faults| {
        faults.extend(value.abrupt_end().map(cut_off));
        faults
    })?;
    let repeat = value.repeated_entry().map(|entry| {
        Diagnostic::warning(format!("{} is given twice; only this one counts, as in kubectl", entry.path()))
            .at(entry.key_place())
    });
    let warning = repeat.or_else(|| value.dangling_end().map(cut_off));
    Ok((object, newest, value.location(), warning))
}

/// Helm makes these only when it tests, rolls back or removes a release, but `helm template` prints them too.
fn is_idle_hook(object: Value) -> bool {
    let is_idle =
        |hook: &str| hook.trim().starts_with("test") || hook.contains("-delete") || hook.contains("-rollback");
    let hooks = object.get("metadata").get("annotations").get("helm.sh/hook").text();
    hooks.is_some_and(|hooks| hooks.split(',').all(is_idle))
}

impl Gathered {
    pub(crate) fn from_paths(paths: &[PathBuf]) -> Result<Gathered, Vec<Diagnostic>> {
        Gathered::keeping(paths, |_, _| (), drop)
    }

    /// Also hands `sink` what `keep` makes of each sound object, in order.
    pub(crate) fn keeping<T: Send>(
        paths: &[PathBuf],
        keep: impl Fn(remuda_document::Object, &Object) -> T + Sync,
        mut sink: impl FnMut(T) + Send,
    ) -> Result<Gathered, Vec<Diagnostic>> {
        let (sharing, mut gathering) = (Sharing::default(), Gathering::default());
        let read = |found: remuda_document::Object| {
            let converted = convert(&sharing, found);
            (converted.as_ref().ok().map(|(object, ..)| keep(found, object)), converted)
        };
        let report = remuda_document::read_objects_while(paths, read, |(kept, converted)| {
            kept.into_iter().for_each(&mut sink);
            gathering.take(converted);
            !gathering.is_hopeless()
        });
        report.errors.into_iter().for_each(|fault| gathering.errors.push(fault));
        gathering.gathered.unreadable = report.unreadable;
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
        if !self.unreadable.is_empty() {
            let as_error = |fault: &Diagnostic| Diagnostic::error(fault.message()).at(fault.place().cloned());
            return Err(self.unreadable.iter().map(as_error).collect());
        }
        if self.objects.is_empty() && self.skipped.is_empty() {
            return Err(vec![Diagnostic::error(format!("{name} holds no objects"))]);
        }
        let mut objects: Vec<Object> = self.objects.into_iter().map(|(object, _)| object).collect();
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
    fn take(&mut self, converted: Converted) {
        match converted {
            Err(faults) => faults.into_iter().for_each(|fault| self.errors.push(fault)),
            Ok((Object::Skipped(kind), ..)) if kind == LIST_GOES_ON => self.gathered.has_page = true,
            Ok((Object::Skipped(kind), ..)) => self.count_skipped(&kind),
            Ok((object, newest, location, warning)) => {
                warning.into_iter().for_each(|warning| self.repeats.push(warning));
                self.gathered.newest = self.gathered.newest.max(Some(newest).filter(|time| time.0 > 0));
                self.keep(object, location);
            }
        }
    }

    /// Reading on would only delay the refusal.
    fn is_hopeless(&self) -> bool {
        self.pods > MOST_PODS || self.nodes > MOST_NODES || self.errors.more >= MOST_ERRORS_COUNTED
    }

    fn count_skipped(&mut self, kind: &str) {
        *self.gathered.skipped.entry(kind.to_owned()).or_default() += 1;
    }

    fn keep(&mut self, object: Object, location: Location) {
        let objects = &mut self.gathered.objects;
        match object.identity().map(|identity| self.seats.entry(identity)) {
            Some(Entry::Occupied(seat)) => {
                let (old, old_location) = &objects[*seat.get()];
                if *old != object {
                    let (kind, key) = seat.key();
                    let name = key.to_string();
                    self.repeats.push(Diagnostic::warning(format!(
                        "{kind} {} is given twice and differs; the one at {location} counts, not the one at {old_location}",
                        name.trim_start_matches('/')
                    )));
                }
                objects[*seat.get()] = (object, location);
                return;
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
    }

    fn finish(mut self) -> Result<Gathered, Vec<Diagnostic>> {
        for (count, most, what) in [(self.pods, MOST_PODS, "pods"), (self.nodes, MOST_NODES, "nodes")] {
            if count > most {
                self.errors
                    .push(Diagnostic::error(format!("the input holds more than Remuda's limit of {most} {what}")));
            }
        }
        self.errors.into_result()?;
        let mut of_files = Capped::<MOST_WARNINGS>::default();
        self.gathered.unreadable.iter().for_each(|fault| of_files.push(fault.clone()));
        Ok(Gathered { warnings: [self.repeats.finish(), of_files.finish()].concat(), ..self.gathered })
    }
}
