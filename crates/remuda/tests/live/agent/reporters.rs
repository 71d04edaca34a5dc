//! The agent beside another reporter of the same conditions, and after its own restarts.

use serde_json::{Value as Json, json};

use super::relay::Relay;
use crate::objects::{condition, node};
use crate::plane::Plane;
use crate::process::{Controller, remuda};
use crate::{now, seconds, wait_until};

/// Dated so that it is in the lookback, whatever the uptime.
const HUNG: &str = "3,1,999999999999,-;task containerd:7 blocked for more than 120 seconds.\n";

/// A Node of its own, with a made-up kernel log and uptime.
struct Machine<'a> {
    plane: &'a Plane,
    name: &'a str,
}

impl<'a> Machine<'a> {
    fn new(plane: &'a Plane, name: &'a str) -> Machine<'a> {
        plane.create([node(name, 2)]);
        std::fs::create_dir(plane.file(name)).unwrap();
        let machine = Machine { plane, name };
        machine.write("uptime", "9000.00 0.00");
        machine
    }

    fn write(&self, file: &str, text: &str) -> String {
        self.plane.write(&format!("{}/{file}", self.name), text)
    }

    fn start(&self, kubeconfig: &str, flags: &str) -> Controller {
        let (name, folder) = (self.name, self.plane.file(self.name));
        let places = format!("--proc {folder} --kmsg {folder}/kmsg --listen 127.0.0.1:0");
        Controller::spawn(&mut remuda(&format!("agent --kubeconfig {kubeconfig} --node {name} {places} {flags}")))
    }

    fn agent(&self, flags: &str) -> Controller {
        let agent = self.start(&self.plane.agent_account(), flags);
        agent.wait_to_say("reported the conditions");
        agent
    }

    fn condition(&self, kind: &str) -> Json {
        condition(&self.plane.get(&format!("nodes/{}", self.name)), kind).clone()
    }

    #[track_caller]
    fn wait_for(&self, kind: &str, status: &str) {
        wait_until(&format!("{kind} is {status}"), || self.condition(kind)["status"] == status);
    }

    fn another_reports(&self, kind: &str, status: &str) {
        let said =
            json!({"type": kind, "status": status, "reason": "Theirs", "lastHeartbeatTime": "2020-01-01T00:00:00Z"});
        let patch = json!({"status": {"conditions": [said]}});
        self.plane.kubectl(&format!("patch node {} --subresource status --field-manager other -p {patch}", self.name));
    }
}

#[test]
fn the_agent_takes_back_only_what_it_knows_to_be_over() {
    let plane = &Plane::up(&[], "");
    it_leaves_what_another_raised(&Machine::new(plane, "shared"));
    it_loses_no_race(&Machine::new(plane, "raced"));
    a_fault_in_a_log_stands_until_a_reboot(&Machine::new(plane, "restarted"));
    a_check_clears_only_its_own_fault(&Machine::new(plane, "checked"));
}

fn it_leaves_what_another_raised(machine: &Machine) {
    machine.another_reports("KernelDeadlock", "True");
    let theirs = machine.condition("KernelDeadlock");
    let agent = machine.agent("");
    assert_eq!(machine.condition("KernelDeadlock"), theirs, "with no log");
    assert_eq!(machine.condition("XfsShutdown")["status"], "Unknown");
    machine.write("kmsg", "");
    machine.wait_for("XfsShutdown", "False");
    assert_eq!(machine.condition("KernelDeadlock"), theirs, "with a quiet log");

    drop(agent);
    machine.write("kmsg", HUNG);
    let _agent = machine.agent("");
    assert_eq!(machine.condition("KernelDeadlock"), theirs, "with the same fault in its log");
    machine.another_reports("KernelDeadlock", "False");
    machine.wait_for("KernelDeadlock", "True");
}

fn it_loses_no_race(machine: &Machine) {
    machine.write("kmsg", "");
    let relay = Relay::to(machine.plane, "PATCH /api/v1/nodes/");
    let agent = machine.start(&relay.kubeconfig(), "");
    relay.before_the_request(|| machine.another_reports("KernelDeadlock", "True"));
    agent.wait_to_say("reported the conditions");
    assert_eq!(
        ["KernelDeadlock", "XfsShutdown"].map(|kind| machine.condition(kind)["status"].take()),
        ["True", "False"]
    );
}

fn a_fault_in_a_log_stands_until_a_reboot(machine: &Machine) {
    machine.write("kmsg", HUNG);
    drop(machine.agent(""));
    let raised = machine.condition("KernelDeadlock");
    assert_eq!(raised["status"], "True");

    machine.write("kmsg", "");
    let agent = machine.agent("");
    assert_eq!(machine.condition("KernelDeadlock"), raised);
    assert!(agent.get("/metrics").1.contains("problem_gauge{reason=\"ContainerdHung\",type=\"KernelDeadlock\"} 1\n"));

    drop(agent);
    wait_until("a boot would be later than the report", || now() > seconds(&raised["lastHeartbeatTime"]) + 1.0);
    machine.write("uptime", "0.00 0.00");
    let _agent = machine.agent("");
    assert_eq!(machine.condition("KernelDeadlock")["status"], "False");
}

fn a_check_clears_only_its_own_fault(machine: &Machine) {
    let flags = |program: &str| {
        let kinds = ["Ours", "Taken"];
        let rules =
            kinds.map(|kind| json!({"type": "permanent", "condition": kind, "reason": "Theirs", "path": program}));
        let conditions = kinds.map(|kind| json!({"type": kind, "reason": "Fine"}));
        let monitor = json!({"plugin": "custom", "conditions": conditions, "rules": rules});
        format!("--monitor {}", machine.write("monitor.json", &monitor.to_string()))
    };
    let agent = machine.agent(&flags("/bin/false"));
    machine.wait_for("Ours", "True");
    machine.wait_for("Taken", "True");
    drop(agent);
    // It agrees with the status and the reason, so those stay the agent's in `managedFields`.
    machine.another_reports("Taken", "True");
    let agent = machine.agent(&flags("/bin/true"));
    machine.wait_for("Ours", "False");
    assert_eq!(agent.wait_to_say("another reporter")["condition"], "Taken");
    assert_eq!(machine.condition("Taken")["status"], "True");
}
