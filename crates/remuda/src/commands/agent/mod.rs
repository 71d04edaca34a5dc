//! `remuda agent`.

mod detector;

use std::net::SocketAddr;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use clap::Args;
use remuda_agent::{Condition, KERNEL_LOG, Machine, Monitor, Options, Reporting, Sight};
use remuda_document::Diagnostic;
use remuda_engine::Settings;
use remuda_engine::pressure::{PressureSettings, Signal};
use remuda_live::clock::duration;
use serde_json::{Map, Value as Json, json};

use self::detector::DetectorArgs;
use super::Format;
use crate::failure::{Failure, Status, complain, warn};
use crate::live_input::KubeArgs;
use crate::output;
use crate::render::text;
use crate::settings::SettingsArgs;

const KUBELET_FOLDER: &str = "/var/lib/kubelet";

/// Watch this machine for problems and pressure, as node-problem-detector does
#[derive(Debug, Args)]
#[command(after_help = "\
Examples:
  remuda agent --once
  remuda agent --once --monitor fan-monitor.json -o json
  remuda agent --node worker-1 --settings /var/lib/kubelet/config.yaml --listen 0.0.0.0:20257
  remuda agent --config.system-log-monitor=/config/kernel-monitor.json,/config/readonly-monitor.json")]
pub(super) struct Agent {
    /// The Node that this machine is [default: $NODE_NAME]
    #[arg(long, visible_alias = "hostname-override", value_name = "NAME")]
    node: Option<String>,
    /// A log or plugin monitor's file, as node-problem-detector reads it. Repeat it for more
    #[arg(long = "monitor", value_name = "FILE")]
    monitors: Vec<PathBuf>,
    /// Apply the built-in kernel rules even though monitors are given
    #[arg(long)]
    kernel_rules: bool,
    /// Print what it sees, and exit. This needs no cluster or node name
    #[arg(long)]
    once: bool,
    /// The form of what --once prints
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: Format,
    /// Serve /metrics, /healthz and /conditions here [default: 127.0.0.1:20257]
    #[arg(long, value_name = "ADDR")]
    listen: Option<SocketAddr>,
    /// The form of the log, on standard error
    #[arg(long, value_name = "FORMAT", default_value = "json")]
    log_format: Format,
    #[command(flatten)]
    kube: KubeArgs,
    #[command(flatten)]
    paths: Paths,
    #[command(flatten)]
    settings: SettingsArgs,
    #[command(flatten)]
    detector: DetectorArgs,
}

#[derive(Debug, Args)]
#[command(next_help_heading = "Where to look")]
struct Paths {
    /// A folder on the kubelet's disk [default: /var/lib/kubelet, or else /]
    #[arg(long, value_name = "PATH")]
    nodefs: Option<PathBuf>,
    /// A folder on the disk of the images [default: as --nodefs]
    #[arg(long, value_name = "PATH")]
    imagefs: Option<PathBuf>,
    /// A folder on the disk of the writable layers [default: as --imagefs]
    #[arg(long, value_name = "PATH")]
    containerfs: Option<PathBuf>,
    /// The root of the machine's control groups
    #[arg(long, value_name = "PATH", default_value = "/sys/fs/cgroup")]
    cgroup: PathBuf,
    /// Where the proc filesystem is
    #[arg(long, value_name = "PATH", default_value = "/proc")]
    proc: PathBuf,
    /// The kernel's log, for the built-in rules
    #[arg(long, value_name = "PATH", default_value = KERNEL_LOG)]
    kmsg: PathBuf,
}

impl Agent {
    pub(super) fn run(self) -> Result<Status, Failure> {
        if !cfg!(target_os = "linux") {
            return Err(Failure::Unable(Diagnostic::error("the agent runs only on Linux")));
        }
        if !self.once {
            start_again_with_a_small_heap();
        }
        let machine = self.paths.machine()?;
        let settings = self.settings.over(kubelets_settings(&machine))?.pressure;
        let options = Options { monitors: self.monitors()?, machine, settings };
        if self.once {
            let sight = remuda_agent::look(&options)?;
            warn(&sight.warnings);
            match self.output {
                Format::Text => output::print_page(&text::agent::page(&sight))?,
                Format::Json => output::print_json(&sight_json(&sight))?,
            }
        } else {
            let reporting = (self.detector.enable_k8s_exporter != Some(false)).then(|| self.reporting()).transpose()?;
            remuda_live::start_logs(self.log_format == Format::Json);
            remuda_agent::watch(&options, reporting.as_ref(), &self.detector.listeners(self.listen))?;
        }
        Ok(Status::Fine)
    }

    fn monitors(&self) -> Result<Vec<Monitor>, Failure> {
        let files: Vec<PathBuf> = self.monitors.iter().cloned().chain(self.detector.files()).collect();
        let kernel_log = (self.kernel_rules || files.is_empty()).then_some(&*self.paths.kmsg);
        let mut faults = Vec::new();
        let monitors = Monitor::load_all(&files, kernel_log, |file| Monitor::load(file, &mut faults));
        if faults.iter().any(Diagnostic::is_error) {
            return Err(faults.into());
        }
        complain(&faults);
        Ok(monitors)
    }

    fn reporting(&self) -> Result<Reporting, Diagnostic> {
        let detector = &self.detector;
        if detector.apiserver_override.as_ref().is_some_and(|address| !address.is_empty()) {
            let fault = Diagnostic::error("--apiserver-override is not supported");
            return Err(fault.hint("name the server and its credentials in a file, and give that to --kubeconfig"));
        }
        let names = [self.node.clone(), std::env::var("NODE_NAME").ok()];
        let node = names.into_iter().flatten().find(|name| !name.is_empty()).ok_or_else(|| {
            let fault = Diagnostic::error("the agent does not know which Node this machine is");
            fault.hint("give --node NAME or set NODE_NAME; --once prints what it sees without a cluster")
        })?;
        let namespace = Some(&*detector.event_namespace).filter(|name| !name.is_empty()).unwrap_or("default");
        for (flag, name) in [("--node", &*node), ("--event-namespace", namespace)] {
            remuda_model::check_name(name).map_err(|why| Diagnostic::error(format!("{flag}: {why}")))?;
        }
        let heartbeat = duration(detector.k8s_exporter_heartbeat_period);
        Ok(Reporting {
            connection: self.kube.connection(),
            node,
            heartbeat: (detector.k8s_exporter_update_node_conditions != Some(false)).then_some(heartbeat),
            event_namespace: (detector.k8s_exporter_write_events != Some(false)).then(|| namespace.into()),
        })
    }
}

impl Paths {
    fn machine(&self) -> Result<Machine, Diagnostic> {
        let disks = [("--nodefs", &self.nodefs), ("--imagefs", &self.imagefs), ("--containerfs", &self.containerfs)];
        for (flag, path) in disks.into_iter().filter_map(|(flag, path)| Some((flag, path.as_ref()?))) {
            path.metadata().map_err(|error| Diagnostic::error(format!("{flag} {}: {error}", path.display())))?;
        }
        let usual = || if Path::new(KUBELET_FOLDER).exists() { KUBELET_FOLDER.into() } else { "/".into() };
        Ok(Machine {
            proc: self.proc.clone(),
            cgroup: self.cgroup.clone(),
            nodefs: self.nodefs.clone().unwrap_or_else(usual),
            imagefs: self.imagefs.clone(),
            containerfs: self.containerfs.clone(),
        })
    }
}

/// Those of the KubeletConfiguration in the kubelet's folder, where kubeadm puts it, or else the defaults.
fn kubelets_settings(machine: &Machine) -> Settings {
    let documents = remuda_document::read_file(&machine.nodefs.join("config.yaml")).unwrap_or_default();
    let mut settings = Settings::default();
    if let Some(document) = documents.iter().find(|it| PressureSettings::is_kubelet_configuration(it.root())) {
        let faults = settings.pressure.read_kubelet_configuration(document.root());
        // Nobody named this file, so it must not keep the agent from starting.
        if faults.iter().chain(&Vec::from_iter(settings.check())).any(Diagnostic::is_error) {
            return Settings::default();
        }
    }
    settings
}

/// Huge pages, and keeping freed ones at hand, speed up a simulation. They would make the agent's heap several times as
/// large, on every node. The allocator reads its options before `main`, so the process replaces itself. If that fails,
/// it carries on.
fn start_again_with_a_small_heap() {
    const OPTIONS: [(&str, &str); 2] = [("MIMALLOC_ALLOW_THP", "0"), ("MIMALLOC_PURGE_DELAY", "0")];
    let unset: Vec<_> = OPTIONS.into_iter().filter(|(option, _)| std::env::var_os(option).is_none()).collect();
    let mut words = std::env::args_os();
    if let (false, Ok(program), Some(name)) = (unset.is_empty(), std::env::current_exe(), words.next()) {
        let _ = Command::new(program).arg0(name).args(words).envs(unset).exec();
    }
}

fn sight_json(sight: &Sight) -> Json {
    let readings = sight.pass.readings.iter().filter(|(signal, _)| Signal::ALL.contains(signal));
    let signals: Map<String, Json> = readings
        .map(|(signal, reading)| {
            (signal.name().into(), json!({"value": reading.available, "capacity": reading.capacity}))
        })
        .collect();
    let conditions = sight.conditions.iter().map(|Condition { name, status, reason, message, .. }| {
        json!({"type": name, "status": status.name(), "reason": reason, "message": message})
    });
    let events = sight.events.iter().map(|event| json!({"reason": event.reason, "message": event.message}));
    json!({"signals": signals, "conditions": conditions.collect::<Json>(), "events": events.collect::<Json>()})
}
