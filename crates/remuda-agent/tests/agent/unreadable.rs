//! A log that cannot be read says nothing of the machine's health.

use remuda_agent::{Looking, Status};
use serde_json::json;

use crate::rig::{Rig, fans, stamped};

#[test]
fn one_look_at_it_gives_unknown() {
    let rig = Rig::new();
    let status = |plugin: &str, path| {
        let config = fans(json!({"plugin": plugin, "logPath": path, "pluginConfig": {"source": "fand"}}), json!({}));
        rig.look(&config).conditions[0].status
    };
    let cases = [
        ("kmsg", rig.path("missing"), Status::Unknown),
        ("kmsg", rig.path("proc"), Status::Unknown),
        ("kmsg", "/dev/null".into(), Status::Unknown),
        ("kmsg", rig.write("prose", "no record, and no line break"), Status::Unknown),
        ("journald", rig.write("system.journal", "no journal"), Status::Unknown),
        ("kmsg", rig.write("empty", ""), Status::False),
        ("kmsg", rig.write("torn", "half a record\n6,1,1,-;hello\n"), Status::False),
    ];
    for (plugin, path, expected) in cases {
        assert_eq!(status(plugin, path.clone()), expected, "{}", path.display());
    }
    std::fs::remove_file(rig.path("proc/uptime")).unwrap();
    assert_eq!(status("kmsg", rig.path("torn")), Status::Unknown, "its records cannot be dated");
}

#[test]
fn it_may_come_and_go_but_a_fault_stays() {
    let rig = Rig::new();
    let status = |looking: &mut Looking| {
        looking.catch_up();
        looking.sight().conditions[0].status
    };
    let looking = &mut rig.follow(&rig.filelog(json!({})));
    assert_eq!(status(looking), Status::Unknown);
    rig.write("log", stamped(&["all is well"]));
    assert_eq!(status(looking), Status::False);
    rig.rename("log", "lost");
    assert_eq!(status(looking), Status::Unknown);
    rig.write("log", stamped(&["fan1 stopped"]));
    assert_eq!(status(looking), Status::True);
    rig.rename("log", "lost-again");
    assert_eq!(status(looking), Status::True);
}
