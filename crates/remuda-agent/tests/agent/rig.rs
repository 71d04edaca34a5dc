//! A made-up machine in a folder.

use std::fs::OpenOptions;
use std::io::Write;
use std::path::PathBuf;

use remuda_agent::{Looking, Machine, Monitor, Options, Sight};
use remuda_document::Diagnostic;
use serde_json::{Value as Json, json};
use tempfile::TempDir;

pub(crate) struct Rig(TempDir);

impl Rig {
    /// It booted an hour ago.
    pub(crate) fn new() -> Rig {
        let rig = Rig(tempfile::tempdir().unwrap());
        rig.write("proc/uptime", "3600.00 7000.00\n");
        rig
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), bytes).unwrap();
        self.path(name)
    }

    pub(crate) fn append(&self, name: &str, bytes: impl AsRef<[u8]>) {
        let mut file = OpenOptions::new().create(true).append(true).open(self.path(name)).unwrap();
        file.write_all(bytes.as_ref()).unwrap();
    }

    pub(crate) fn rename(&self, from: &str, to: &str) {
        std::fs::rename(self.path(from), self.path(to)).unwrap();
    }

    pub(crate) fn load(&self, config: &Json) -> (Option<Monitor>, Vec<Diagnostic>) {
        let mut faults = Vec::new();
        (Monitor::load(&self.write("monitor.json", config.to_string()), &mut faults), faults)
    }

    pub(crate) fn machine(&self) -> Machine {
        let [proc, cgroup, nodefs] = ["proc", "cgroup", ""].map(|name| self.path(name));
        Machine { proc, cgroup, nodefs, imagefs: None, containerfs: None }
    }

    /// With no thresholds, so that the real disk cannot add an Event.
    pub(crate) fn options(&self, monitors: Vec<Monitor>) -> Options {
        let mut options = Options { monitors, machine: self.machine(), settings: Default::default() };
        options.settings.hard = Some(Default::default());
        options
    }

    #[track_caller]
    pub(crate) fn options_for(&self, config: &Json) -> Options {
        let (monitor, faults) = self.load(config);
        assert_eq!(faults, []);
        self.options(vec![monitor.unwrap()])
    }

    #[track_caller]
    pub(crate) fn look(&self, config: &Json) -> Sight {
        remuda_agent::look(&self.options_for(config)).unwrap()
    }

    #[track_caller]
    pub(crate) fn follow(&self, config: &Json) -> Looking {
        Looking::new(&self.options_for(config))
    }

    /// A monitor of the file `log`, with `more` over it.
    pub(crate) fn filelog(&self, more: Json) -> Json {
        let format =
            json!({"timestamp": r"^\S+", "message": r"^\S+ (.*)", "timestampFormat": "2006-01-02T15:04:05Z07:00"});
        fans(json!({"plugin": "filelog", "logPath": self.path("log"), "pluginConfig": format}), more)
    }
}

/// Rules about fans, with `kind` and `more` over them.
pub(crate) fn fans(kind: Json, more: Json) -> Json {
    let mut config = json!({
        "lookback": "5m", "source": "fan-monitor",
        "conditions": [{"type": "FanProblem", "reason": "FansTurn", "message": "all fans turn"}],
        "rules": [
            {"type": "temporary", "reason": "FanSlow", "pattern": r"fan\d+ is slow.*"},
            {"type": "permanent", "condition": "FanProblem", "reason": "FanStopped", "pattern": r"fan\d+ stopped"},
            {"type": "permanent", "condition": "FanProblem", "reason": "FanBurns", "pattern": r"fan\d+ burns.*"},
        ],
    });
    for layer in [kind, more] {
        config.as_object_mut().unwrap().extend(layer.as_object().unwrap().clone());
    }
    config
}

pub(crate) fn seconds_ago(seconds: i64) -> jiff::Timestamp {
    jiff::Timestamp::from_second(jiff::Timestamp::now().as_second() - seconds).unwrap()
}

/// Lines for [`Rig::filelog`], stamped with the present time.
pub(crate) fn stamped(messages: &[&str]) -> String {
    messages.iter().map(|message| format!("{} {message}\n", seconds_ago(0))).collect()
}

pub(crate) fn messages(sight: &Sight) -> Vec<String> {
    sight.events.iter().map(|event| event.message.clone()).collect()
}

pub(crate) fn reasons(sight: &Sight) -> Vec<&str> {
    sight.events.iter().map(|event| event.reason.as_str()).collect()
}

/// Each as `Type Status Reason: message`.
pub(crate) fn conditions(sight: &Sight) -> Vec<String> {
    let held = sight.conditions.iter();
    held.map(|held| format!("{} {} {}: {}", held.name, held.status.name(), held.reason, held.message)).collect()
}

/// The messages of the Events since the last call.
pub(crate) fn news(looking: &mut Looking) -> Vec<String> {
    looking.catch_up();
    messages(&looking.sight())
}
