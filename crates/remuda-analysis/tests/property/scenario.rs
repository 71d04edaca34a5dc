//! Random settings and steps.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::case::Case;
use crate::cluster::{self, Estate};
use crate::dice::Dice;
use crate::workloads::App;

pub(crate) const STEPS: [&str; 17] = [
    "fail",
    "notReady",
    "terminate",
    "recover",
    "condition",
    "taint",
    "label",
    "cordon",
    "uncordon",
    "drain",
    "signal",
    "roll",
    "scale",
    "apply",
    "delete",
    "usage",
    "stockOut",
];

impl Case {
    pub(crate) fn of(seed: u64) -> Case {
        let mut dice = Dice::new(seed);
        let estate = Estate::random(&mut dice);
        let mut author = Author { dice, estate: &estate, files: BTreeMap::new() };
        let (mut steps, mut at) = (Vec::new(), 0);
        for _ in 0..author.dice.within(1..=9) {
            let longest_gap = author.dice.pick(&[0, 10, 60, 60, 200, 700]);
            at += author.dice.within(0..=longest_gap);
            let name = if author.dice.one_in(5) { "scale" } else { author.dice.pick(&STEPS) };
            steps.extend(author.step(name).map(|body| json!({"at": format!("{at}s"), name: body})));
        }
        if seed.is_multiple_of(12) {
            steps.extend(author.race_for_a_budget(at).into_iter().flatten());
        }
        let Author { mut dice, files, .. } = author;
        let mut settings = settings(&mut dice);
        // A node that recovers while its replacement waits for a pod. Chance seldom brings that about.
        if seed % 12 == 7 {
            let rule = json!({"condition": "KernelDeadlock", "for": "0s", "replace": true});
            settings.insert("conditionRules".into(), json!([rule]));
            for (after, status) in [(0, "True"), (600, "False")] {
                let condition = json!({"node": estate.nodes[0], "type": "KernelDeadlock", "status": status});
                steps.push(json!({"at": format!("{}s", at + after), "condition": condition}));
            }
        }
        let fault_seconds = seed.is_multiple_of(3).then(|| (at + dice.pick(&[5, 300, 1500])) as i64);
        let Estate { objects, limits: pools, foreign, unreadable, .. } = estate;
        Case { why: String::new(), seed, fault_seconds, foreign, unreadable, objects, settings, pools, steps, files }
            .without_steps_on_lost_pods()
    }
}

fn settings(dice: &mut Dice) -> serde_json::Map<String, Value> {
    let mut deadlock = json!({"condition": "KernelDeadlock", "for": dice.pick(&["0s", "1m"]), "drain": dice.one_in(2),
        "taint": dice.pick(&["sick:NoSchedule", "sick:NoExecute"]), "replace": dice.one_in(3)});
    for field in ["force", "deleteEmptyDirData", "deleteLocalVolumes"] {
        deadlock[field] = json!(dice.one_in(4) && deadlock["drain"] == true);
    }
    let silence = json!({"condition": "Ready", "status": "Unknown", "for": "2m", "outOfService": true, "replace": dice.one_in(2)});
    let choices = [
        json!({"podStartup": dice.pick(&["0s", "20s"])}),
        json!({"podShutdown": dice.pick(&["0s", "45s"])}),
        json!({"nodeStartup": dice.pick(&["5s", "4m"])}),
        json!({"jobRunTime": "100s"}),
        json!({"expander": dice.pick(&["least-waste", "most-pods", "least-nodes", "random"])}),
        json!({"balanceSimilarNodeGroups": true}),
        json!({"scaleDownUnneededTime": "1m", "scaleDownDelayAfterAdd": "1m"}),
        json!({"scaleDownUtilizationThreshold": 0.8, "maxDrainParallelism": 3}),
        json!({"evictionSoft": {"memory.available": "2Gi"}, "evictionSoftGracePeriod": {"memory.available": "30s"}}),
        json!({"conditionRules": dice.pick(&[json!([deadlock]), json!([silence]), json!([deadlock, silence])])}),
    ];
    let chosen = choices.iter().filter(|_| dice.one_in(2));
    chosen.flat_map(|choice| choice.as_object().unwrap().clone()).collect()
}

struct Author<'a> {
    dice: Dice,
    estate: &'a Estate,
    files: BTreeMap<String, Vec<Value>>,
}

impl Author<'_> {
    /// `None` if the cluster has nothing that such a step could name.
    fn step(&mut self, name: &str) -> Option<Value> {
        Some(match name {
            "roll" => {
                let (surge, unavailable) = self.dice.pick(&[(1, 0), (0, 1), (2, 1)]);
                json!({"pool": self.pool()?, "maxSurge": surge, "maxUnavailable": unavailable})
            }
            "stockOut" => json!({"pool": self.pool()?, "for": self.dice.pick(&["1m", "20m"])}),
            "scale" => {
                json!({"workload": self.app(App::is_scalable)?.key(), "replicas": self.dice.pick(&[0, 1, 2, 6, 12])})
            }
            "apply" => json!({"file": self.file()?}),
            "delete" => match self.dice.within(0..=3) {
                0 if self.dice.one_in(2) => json!({"zone": self.dice.pick(&self.estate.zones)}),
                0 => json!({"node": self.dice.pick(&self.estate.nodes)}),
                1 => json!({"pod": self.app(|app| app.pod().is_some())?.pod(), "force": self.dice.one_in(2)}),
                2 => json!({"workload": self.app(App::is_scalable)?.key()}),
                _ => json!({"pool": self.pool()?}),
            },
            "usage" => {
                let (what, amount) =
                    self.dice.pick(&[("memory", "1Gi"), ("memory", "7Gi"), ("ephemeralStorage", "5Gi")]);
                json!({"workload": self.app(|app| app.is_scalable() || app.has_template())?.key(), what: amount})
            }
            _ => self.on_nodes(name),
        })
    }

    /// A budget that comes just after a roll, so that a late view shows the roll alone. Chance seldom brings that about.
    /// A `drain` step would not do, since it sees the true cluster.
    fn race_for_a_budget(&mut self, at: usize) -> Option<[Value; 2]> {
        let roll = json!({"pool": self.pool()?, "maxSurge": 0, "maxUnavailable": 1});
        let spec = json!({"spec": {"minAvailable": "100%", "selector": {}}});
        let budget = cluster::object("policy/v1", "PodDisruptionBudget", "freeze", spec);
        self.files.insert("freeze.yaml".into(), vec![budget]);
        Some([
            json!({"at": format!("{at}s"), "roll": roll}),
            json!({"at": format!("{}s", at + 1), "apply": {"file": "freeze.yaml"}}),
        ])
    }

    fn on_nodes(&mut self, name: &str) -> Value {
        let dice = &mut self.dice;
        let mut step = match name {
            "fail" => json!({"podsKeepRunning": dice.one_in(4)}),
            "condition" => json!({"type": dice.pick(&["KernelDeadlock", "KernelDeadlock", "MemoryPressure"]),
                "status": dice.pick(&["True", "True", "False"])}),
            "taint" => {
                json!({"taint": dice.pick(&["team=a:NoExecute", "team=a:NoExecute", "team=a:NoSchedule", "team-",
                "node.kubernetes.io/out-of-service:NoExecute"])})
            }
            "label" => json!({"label": dice.pick(&["disk=ssd", "disk=hdd", "disk-"])}),
            "drain" if dice.one_in(3) => json!({"timeout": "2m", "force": dice.one_in(2)}),
            "signal" => json!({"name": dice.pick(&["memory.available", "nodefs.available"]),
                "value": dice.pick(&[json!("50Mi"), json!("50Mi"), json!("50%"), Value::Null])}),
            _ => json!({}),
        };
        match (self.dice.within(0..=5), self.pool()) {
            (0, _) => step["zone"] = json!(self.dice.pick(&self.estate.zones)),
            (1, Some(pool)) => step["pool"] = json!(pool),
            _ => step["node"] = json!(self.dice.pick(&self.estate.nodes)),
        }
        step
    }

    /// A new workload, pool or node; a rollout; or new limits for a pool.
    fn file(&mut self) -> Option<String> {
        let (estate, number) = (self.estate, 10 + self.files.len());
        let objects = match self.dice.within(0..=5) {
            0 | 1 => App::random(&mut self.dice, number, estate).objects,
            2 => vec![cluster::pool(&mut self.dice, &format!("pool{number}"))],
            3 => vec![cluster::node(&mut self.dice, &format!("node-{number}"), estate.zones[0])],
            4 if !estate.declared.is_empty() => {
                let (mut pool, min) = (self.dice.pick(&estate.declared), self.dice.within(0..=3));
                pool["spec"]["minNodeCount"] = json!(min);
                pool["spec"]["maxNodeCount"] = json!(min.max(1) + self.dice.within(0..=2));
                vec![pool]
            }
            _ => {
                let mut workload = self.app(App::has_template)?.objects.swap_remove(0);
                workload["spec"]["template"]["spec"]["containers"][0]["image"] = json!(format!("app:{number}"));
                vec![workload]
            }
        };
        let name = format!("more-{number}.yaml");
        self.files.insert(name.clone(), objects);
        Some(name)
    }

    fn pool(&mut self) -> Option<String> {
        (!self.estate.pools.is_empty()).then(|| self.dice.pick(&self.estate.pools))
    }

    fn app(&mut self, suits: impl Fn(&App) -> bool) -> Option<App> {
        let apps: Vec<&App> = self.estate.apps.iter().filter(|app| suits(app)).collect();
        (!apps.is_empty()).then(|| self.dice.pick(&apps).clone())
    }
}
