//! One entry of the setting `workloads`, or of the built-in profiles: which workloads, and what is said of them.

use std::sync::LazyLock;

use remuda_document::{Diagnostic, Value, nearest};
use serde_json::json;
use smallvec::SmallVec;
use wildmatch::WildMatch;

use super::Profile;
use crate::{Cluster, Kind, Labels, Role, Rules, Selector, Sym, Workload, WorkloadName, name_a_few};

const TESTS: [(&str, &str); 10] = [
    ("program", "The last part of a container's image, without its tag, such as etcd."),
    ("namespace", "It may hold *."),
    ("kind", "Such as StatefulSet or sts."),
    ("name", "As shop/sts/ledger, sts/ledger or ledger. It may hold *."),
    ("selector", "As kubectl's -l takes it, for the labels of the workload or its pods."),
    ("image", "A container's image. It may hold *."),
    ("stateful", "Whether its pods keep their names, as a StatefulSet's do."),
    ("claims", "Whether its pods have PersistentVolumeClaims."),
    ("minReplicas", "It has at least this many."),
    ("maxPriority", "Its pods' priority is at most this."),
];

#[derive(Clone, Debug, PartialEq)]
pub struct ProfileRule {
    /// Only a built-in one has a name.
    pub(super) name: Option<Sym>,
    /// Of each list one must hold. The cheapest come first.
    tests: Vec<Vec<Test>>,
    pub(super) profile: Profile,
    /// Its `match`, as it was written.
    pub written: String,
}

#[derive(Clone, Debug, PartialEq)]
enum Test {
    Program(Sym),
    Namespace(WildMatch),
    Kind(Sym),
    Name { namespace: WildMatch, kind: Option<Sym>, name: WildMatch },
    Selector(Selector),
    Image(WildMatch),
    Stateful(bool),
    Claims(bool),
    MinReplicas(u32),
    MaxPriority(i32),
}

/// A topmost owner, with what every rule asks of it worked out once.
pub(super) struct Subject<'a> {
    cluster: &'a Cluster,
    workload: &'a Workload,
    programs: SmallVec<[&'a str; 2]>,
}

impl<'a> Subject<'a> {
    pub(super) fn of(cluster: &'a Cluster, workload: &'a Workload) -> Subject<'a> {
        Subject { cluster, workload, programs: images(workload).map(program).collect() }
    }

    /// Itself, or what it leaves its pods to.
    fn runners(&self) -> impl Iterator<Item = &'a Workload> {
        let id = self.cluster.workload_id(&self.workload.key).filter(|_| self.workload.rules == Rules::Passive);
        let children = id.into_iter().flat_map(|id| self.cluster.children(id));
        children.filter_map(|id| self.cluster.workload(*id)).chain(id.is_none().then_some(self.workload))
    }

    fn passes(&self, test: &Test) -> bool {
        let Workload { key, labels, template, .. } = self.workload;
        match test {
            Test::Program(name) => self.programs.contains(&name.as_str()),
            Test::Namespace(pattern) => pattern.matches(&key.namespace),
            Test::Kind(kind) => kind.eq_ignore_ascii_case(&key.kind),
            Test::Name { namespace, kind, name } => {
                name.matches(&key.name)
                    && namespace.matches(&key.namespace)
                    && kind.is_none_or(|kind| kind.eq_ignore_ascii_case(&key.kind))
            }
            Test::Selector(selector) => {
                selector.matches(&labels.iter().chain(template.labels.iter()).collect::<Labels>())
            }
            Test::Image(pattern) => images(self.workload).any(|image| is_like(image, pattern)),
            Test::Stateful(wanted) => *wanted == self.runners().any(keeps_names),
            Test::Claims(wanted) => {
                let has_claims =
                    |it: &Workload| !it.template.claims.is_empty() || it.claim_templates().next().is_some();
                *wanted == self.runners().any(has_claims)
            }
            Test::MinReplicas(least) => self.runners().map(|it| it.replicas).fold(0, u32::saturating_add) >= *least,
            Test::MaxPriority(most) => {
                let of_class = || Some(self.cluster.policies().priority_class(template.spec.priority_class?)?.value);
                template.spec.priority.or_else(of_class).unwrap_or(0) <= *most
            }
        }
    }
}

fn keeps_names(workload: &Workload) -> bool {
    matches!(workload.rules, Rules::StatefulSet(_) | Rules::LikeForLike { keeps_names: true })
}

fn images(workload: &Workload) -> impl Iterator<Item = &str> {
    let main = workload.template.spec.containers.iter().filter(|container| container.role == Role::Main);
    main.map(|container| container.image.as_str())
}

/// `etcd`, of `quay.io/coreos/etcd:v3.6.4`.
pub fn program(image: &str) -> &str {
    image.rsplit('/').next().and_then(|last| last.split([':', '@']).next()).unwrap_or(image)
}

/// As it is written, or in full, with its registry and a tag and without its digest.
fn is_like(image: &str, pattern: &WildMatch) -> bool {
    let name = image.split('@').next().unwrap_or(image);
    let registry = if name.contains('/') { "" } else { "docker.io/library/" };
    let tag = if name.ends_with(program(name)) { ":latest" } else { "" };
    pattern.matches(image) || pattern.matches(&format!("{registry}{name}{tag}"))
}

impl ProfileRule {
    pub(super) fn built_in() -> &'static [ProfileRule] {
        static ALL: LazyLock<Vec<ProfileRule>> = LazyLock::new(|| {
            let file =
                remuda_document::parse("built_in.yaml", include_str!("built_in.yaml")).expect("it is valid YAML");
            let read = |(name, rule): (&str, Value)| ProfileRule {
                name: Some(name.into()),
                ..ProfileRule::read(rule).expect("the built-in profiles are valid")
            };
            file[0].root().entries().map(read).collect()
        });
        &ALL
    }

    pub(super) fn matches(&self, subject: &Subject) -> bool {
        self.tests.iter().all(|any| any.iter().any(|test| subject.passes(test)))
    }

    pub fn applies_to(&self, cluster: &Cluster, workload: &Workload) -> bool {
        self.matches(&Subject::of(cluster, workload))
    }

    pub fn read(entry: Value) -> Result<ProfileRule, Diagnostic> {
        let wanted = entry.get("match");
        if !wanted.is_map() || wanted.is_empty() {
            let fault = Diagnostic::error("a profile needs a match, which says what workloads it is for");
            return Err(fault
                .at(entry.place())
                .hint("for example, {match: {name: shop/sts/ledger}, minServing: majority}"));
        }
        check_fields(entry, "a profile", Profile::FIELDS.iter().copied().chain(["match"]))?;
        check_fields(wanted, "a match", TESTS.iter().map(|(name, _)| *name))?;
        let mut profile = Profile::NONE;
        for (name, value) in entry.entries().filter(|(name, value)| *name != "match" && value.exists()) {
            profile.set(name, &texts(value)?.join(",")).map_err(|why| fault(name, value, why))?;
        }
        let given = TESTS.iter().map(|(name, _)| (*name, wanted.get(name))).filter(|(_, value)| value.exists());
        let any_of = |(name, value): (&str, Value)| {
            texts(value)?.into_iter().map(|text| test(name, text).map_err(|why| fault(name, value, why))).collect()
        };
        let tests: Vec<Vec<Test>> = given.map(any_of).collect::<Result<_, Diagnostic>>()?;
        if tests.is_empty() {
            return Err(
                Diagnostic::error("this match has no values, so it would take every workload").at(wanted.place())
            );
        }
        Ok(ProfileRule { name: None, tests, profile, written: wanted.to_json().to_string() })
    }

    /// As JSON Schema.
    pub fn schema() -> serde_json::Value {
        let tests: serde_json::Map<_, _> =
            TESTS.iter().map(|(name, about)| ((*name).into(), json!({"description": about}))).collect();
        let mut properties = Profile::schemas();
        properties["match"] =
            json!({"type": "object", "properties": tests, "additionalProperties": false, "minProperties": 1});
        json!({"type": "object", "properties": properties, "required": ["match"], "additionalProperties": false})
    }
}

fn test(name: &str, text: &str) -> Result<Test, String> {
    let number = |_| format!("expected a whole number, but found {text:?}");
    Ok(match name {
        "program" => Test::Program(text.into()),
        "namespace" => Test::Namespace(WildMatch::new(text)),
        "kind" => Test::Kind(Kind::spelt(text).into()),
        "name" if text.contains('/') => {
            let WorkloadName { namespace, kind, name } = text.parse()?;
            let namespace = WildMatch::new(namespace.as_deref().unwrap_or("*"));
            Test::Name { namespace, kind: Some(kind).filter(|kind| *kind != "*"), name: WildMatch::new(&name) }
        }
        "name" => Test::Name { namespace: WildMatch::new("*"), kind: None, name: WildMatch::new(text) },
        "selector" => Test::Selector(text.parse()?),
        "image" => Test::Image(WildMatch::new(text)),
        "stateful" => Test::Stateful(super::Field::read(text)?),
        "claims" => Test::Claims(super::Field::read(text)?),
        "minReplicas" => Test::MinReplicas(text.parse().map_err(number)?),
        _ => Test::MaxPriority(text.parse().map_err(number)?),
    })
}

/// One value, or a list of them.
fn texts(value: Value<'_>) -> Result<Vec<&str>, Diagnostic> {
    let all: Option<Vec<&str>> =
        if value.is_list() { value.items().map(Value::text).collect() } else { value.text().map(|text| vec![text]) };
    all.ok_or_else(|| {
        Diagnostic::error(format!("{} must be a value or a list of values", value.path())).at(value.place())
    })
}

fn fault(name: &str, value: Value, why: String) -> Diagnostic {
    Diagnostic::error(format!("{name}: {why}")).at(value.place())
}

pub(super) fn check_fields<'a>(
    map: Value,
    what: &str,
    known: impl Iterator<Item = &'a str> + Clone,
) -> Result<(), Diagnostic> {
    let Some((name, value)) = map.entries().find(|(name, _)| known.clone().all(|known| known != *name)) else {
        return Ok(());
    };
    let hint = match nearest(name, known.clone()) {
        Some(likely) => format!("did you mean {likely:?}?"),
        None => format!("it takes {}; `remuda schema settings` lists them", name_a_few(known)),
    };
    Err(Diagnostic::error(format!("{what} has no field {name:?}")).at(value.key_place()).hint(hint))
}
