//! One case: all that a seed stands for, in a form that outlives the generator.

use std::collections::BTreeMap;
use std::fmt;

use remuda_engine::Settings;
use remuda_model::{Reach, Span};
use remuda_sim::{Scenario, World};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct Case {
    /// For one that is kept in `faults/`: what it once showed.
    pub(crate) why: String,
    /// Breaks the scheduler's ties, and picks the faults.
    pub(crate) seed: u64,
    pub(crate) fault_seconds: Option<i64>,
    /// Nodes that have a pool's label, though the provider does not own their machines.
    pub(crate) foreign: Vec<String>,
    /// Nodes that hold an object which cannot be read. It is mended once the scenario has run out.
    pub(crate) unreadable: Vec<String>,
    pub(crate) objects: Vec<Value>,
    pub(crate) settings: serde_json::Map<String, Value>,
    pub(crate) pools: Vec<Value>,
    pub(crate) steps: Vec<Value>,
    /// Those that the steps apply, by name.
    pub(crate) files: BTreeMap<String, Vec<Value>>,
}

impl Case {
    pub(crate) fn set_up(&self) -> (World, Scenario) {
        let yaml = |objects: &[Value]| objects.iter().map(|object| format!("--- {object}\n")).collect::<String>();
        let folder = tempfile::tempdir().unwrap();
        self.files.iter().for_each(|(name, objects)| std::fs::write(folder.path().join(name), yaml(objects)).unwrap());
        let spec = json!({"settings": self.settings, "pools": self.pools, "steps": self.steps});
        let documents = remuda_document::parse("scenario.yaml", &spec.to_string()).unwrap();
        let scenario = Scenario::read_spec(documents[0].root(), folder.path()).unwrap();
        let mut settings = Settings::default();
        assert_eq!(scenario.apply_settings(&mut settings), []);
        let mut loaded = remuda_load::load_text("cluster.yaml", &yaml(&self.objects), &scenario.request()).unwrap();
        // As the live driver shows such things.
        for name in &self.foreign {
            let id = loaded.cluster.node_id(name.as_str().into()).unwrap();
            loaded.cluster.update_node(id, |node| node.pool = None);
        }
        for name in &self.unreadable {
            loaded.cluster.set_unreadable(name.as_str().into(), Some(Reach::Node(name.as_str().into())));
        }
        let mut world = World::new(loaded, settings, self.seed);
        if let Some(seconds) = self.fault_seconds {
            crate::fault_injector::inject_faults(&mut world, self.seed, Span::seconds(seconds));
        }
        (world, scenario)
    }

    /// A bare pod may be preempted before the first step, which then may not name it.
    pub(crate) fn without_steps_on_lost_pods(mut self) -> Case {
        let deleted_pod = |step: &Value| step["delete"]["pod"].as_str().map(str::to_owned);
        if self.steps.iter().any(|step| deleted_pod(step).is_some()) {
            let mut world = self.set_up().0;
            remuda_analysis::play(&mut world, &Scenario::default(), &Default::default()).unwrap();
            let exists = |name: String| world.cluster().pods().any(|(_, pod)| pod.key().to_string() == name);
            self.steps.retain(|step| deleted_pod(step).is_none_or(exists));
        }
        self
    }

    pub(crate) fn has_step(&self, name: &str) -> bool {
        self.steps.iter().any(|step| step.get(name).is_some())
    }

    /// Leaves out one part after another, for as long as `still_fails` says so.
    pub(crate) fn shrunk(mut self, still_fails: impl Fn(&Case) -> bool) -> Case {
        while let Some(smaller) = self.smaller().into_iter().find(&still_fails) {
            self = smaller;
        }
        self
    }

    fn smaller(&self) -> Vec<Case> {
        let without = |edit: &dyn Fn(&mut Case)| {
            let mut case = self.clone();
            edit(&mut case);
            case
        };
        let mut cases = Vec::from_iter(self.fault_seconds.map(|_| without(&|case| case.fault_seconds = None)));
        cases.extend((0..self.steps.len()).rev().map(|at| without(&|case| drop(case.steps.remove(at)))));
        cases.extend(self.files.keys().map(|name| without(&|case| drop(case.files.remove(name)))));
        cases.extend(self.settings.keys().map(|name| without(&|case| drop(case.settings.remove(name)))));
        cases.extend((0..self.foreign.len()).map(|at| without(&|case| drop(case.foreign.remove(at)))));
        cases.extend((0..self.unreadable.len()).map(|at| without(&|case| drop(case.unreadable.remove(at)))));
        cases.extend((0..self.objects.len()).rev().map(|at| without(&|case| drop(case.objects.remove(at)))));
        cases
    }
}

/// JSON, with a line for each object and step.
impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let in_lines = |(name, value): (&String, &Value)| match value.as_array() {
            Some(list) if list.first().is_some_and(Value::is_object) => {
                format!("{name:?}: [\n  {}\n]", list.iter().map(Value::to_string).collect::<Vec<_>>().join(",\n  "))
            }
            _ => format!("{name:?}: {value}"),
        };
        writeln!(f, "{{{}}}", json!(self).as_object().unwrap().iter().map(in_lines).collect::<Vec<_>>().join(",\n"))
    }
}
