//! Reads every object, keeping the last of each name.

use std::collections::BTreeMap;
use std::collections::hash_map::Entry;

use remuda_document::{Diagnostic, LIST_GOES_ON, Location, Value};
use remuda_model::read::{Object, Reading, Sharing, UNDATED};
use remuda_model::{DoubtKind, MOST_NODES, MOST_PODS, PodKey, Sym, Time, count_of};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Request;
use crate::oddities::Oddity;

const MOST_ERRORS: usize = 50;
const MOST_ERRORS_COUNTED: usize = 10_000;
const MOST_WARNINGS: usize = 20;

/// What stands for the file of a live cluster's objects.
const LIVE: &str = "<live>";

type Converted = Result<Found, Vec<Diagnostic>>;

struct Found {
    object: Object,
    newest: Time,
    exported: bool,
    location: Location,
    warning: Option<Diagnostic>,
    oddity: Option<Box<Oddity>>,
}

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
    pub(crate) oddities: Vec<Oddity>,
    pub(crate) exported_pools: FxHashSet<Sym>,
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

fn convert(sharing: &Sharing, found: remuda_document::Object) -> Converted {
    let (value, location) = (found.value, found.value.location());
    if !value.get("metadata").get("resourceVersion").exists() && is_idle_hook(value) {
        let object = Object::Skipped("Helm hook".into());
        return Ok(Found { object, newest: UNDATED, exported: false, location, warning: None, oddity: None });
    }
    let cut_off =
        |end| Diagnostic::warning("the file ends in the middle of a line, so it may be cut off").at(Some(end));
    let Reading { object, newest, exported, faults, slips, doubts } =
        sharing.read(found.kind, found.api_version, value);
    let faults: Vec<Diagnostic> = faults.into_iter().map(|fault| fault.diagnostic).collect();
    // A file that is cut off has lost more than the end of one object.
    let may_stand = exported && slips.is_empty() && (faults.is_empty() || value.abrupt_end().is_none());
    let odd = faults.first().map(|fault| (fault, DoubtKind::Unmodelled));
    let odd = odd.or(doubts.first().map(|fault| (fault, DoubtKind::UnclearGoal))).filter(|_| may_stand);
    let oddity = odd.and_then(|(fault, kind)| Oddity::of(found, &object, fault, kind)).map(Box::new);
    if oddity.is_none() && !(faults.is_empty() && slips.is_empty()) {
        return Err(slips.into_iter().chain(faults).chain(value.abrupt_end().map(cut_off)).collect());
    }
    let repeat = value.repeated_entry().map(|entry| {
        Diagnostic::warning(format!("{} is given twice; only this one counts, as in kubectl", entry.path()))
            .at(entry.key_place())
    });
    let warning = repeat.or_else(|| value.dangling_end().map(cut_off));
    Ok(Found { object, newest, exported, location, warning, oddity })
}

/// Helm makes these only when it tests, rolls back or removes a release, but `helm template` prints them too.
fn is_idle_hook(object: Value) -> bool {
    let is_idle =
        |hook: &str| hook.trim().starts_with("test") || hook.contains("-delete") || hook.contains("-rollback");
    let hooks = object.get("metadata").get("annotations").get("helm.sh/hook").text();
    hooks.is_some_and(|hooks| hooks.split(',').all(is_idle))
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
        let (sharing, mut gathering) = (Sharing::default(), Gathering::default());
        let read = |found: remuda_document::Object| {
            let converted = convert(&sharing, found);
            (converted.as_ref().ok().map(|sound| keep(found, &sound.object)), converted)
        };
        let alias = request.live.as_deref().map(|path| (path, LIVE));
        let report = remuda_document::read_objects_while(&request.paths, alias, read, |(kept, converted)| {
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
        if !self.oddities.is_empty() {
            return Err(self.oddities.into_iter().map(|oddity| oddity.fault).collect());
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
            Ok(Found { object: Object::Skipped(kind), .. }) if kind == LIST_GOES_ON => self.gathered.has_page = true,
            Ok(Found { object: Object::Skipped(kind), oddity, .. }) => match oddity {
                Some(oddity) => self.gathered.oddities.push(*oddity),
                None => self.count_skipped(&kind),
            },
            Ok(found) if self.is_younger_namesake(&found) => {}
            Ok(Found { object, newest, exported, location, warning, oddity }) => {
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
        self.errors.into_result()?;
        self.gathered.oddities.extend(self.oddities.into_values());
        let mut of_files = Capped::<MOST_WARNINGS>::default();
        self.gathered.unreadable.iter().for_each(|fault| of_files.push(fault.clone()));
        Ok(Gathered { warnings: [self.repeats.finish(), of_files.finish()].concat(), ..self.gathered })
    }
}
