//! What a real API server cannot be made to do on cue: say 429, 500 and 410, lose an answer, and lag.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use serde_json::{Value as Json, json};

use crate::guards::kubeconfig_for;
use crate::process::Controller;
use crate::wait_until;

/// One node, with room for one of its two pods.
#[derive(Default)]
struct Script {
    /// With its pod.
    binds: Vec<(String, Instant)>,
    lists_of_pods: usize,
    watches_of_pods: usize,
    /// The watch says that its version is too old, and the next list lacks the first pod.
    is_expired: bool,
}

fn pod(name: &str, version: usize, priority: u32) -> Json {
    let containers = json!([{"name": "main", "resources": {"requests": {"cpu": "1"}}}]);
    json!({
        "metadata": {"name": name, "namespace": "default", "uid": name, "resourceVersion": version.to_string()},
        "spec": {"schedulerName": "remuda", "priority": priority, "containers": containers},
        "status": {"phase": "Pending"},
    })
}

impl Script {
    /// The status and body, or `None` to hang up.
    fn answer(&mut self, method: &str, target: &str) -> Option<(u16, Json)> {
        let (path, query) = target.split_once('?').unwrap_or((target, ""));
        let list =
            |items: Json| Some((200, json!({"kind": "List", "metadata": {"resourceVersion": "1"}, "items": items})));
        let name = path.split('/').nth(6).unwrap_or_default();
        match (method, path) {
            (_, "/api/v1/pods") if query.contains("watch") && self.is_expired && self.lists_of_pods == 1 => {
                Some((200, json!({"type": "ERROR", "object": {"kind": "Status", "code": 410}})))
            }
            // It never shows the bind, however often the pod changes.
            (_, "/api/v1/pods") if query.contains("watch") && !self.is_expired => {
                self.watches_of_pods += 1;
                Some((200, json!({"type": "MODIFIED", "object": pod("first", 1 + self.watches_of_pods, 1)})))
            }
            _ if query.contains("watch") => {
                Some((200, json!({"type": "BOOKMARK", "object": {"metadata": {"resourceVersion": "1"}}})))
            }
            (_, "/api/v1/pods") if query.contains("limit=500") => {
                self.lists_of_pods += 1;
                list(
                    [pod("second", 1, 0), pod("first", 1, 1)]
                        .into_iter()
                        .take(if self.is_expired { 1 } else { 2 })
                        .collect(),
                )
            }
            (_, "/api/v1/nodes") => {
                let status = json!({"allocatable": {"cpu": "1", "pods": "9"}});
                list(json!([{"metadata": {"name": "only", "uid": "only", "resourceVersion": "1"}, "status": status}]))
            }
            ("POST", _) if path.ends_with("/binding") => {
                self.binds.push((name.into(), Instant::now()));
                match self.binds.len() {
                    1 => None,
                    2 => Some((429, json!({}))),
                    3 => Some((500, json!({}))),
                    _ => Some((201, json!({}))),
                }
            }
            ("GET", _) if path.contains("/leases/") => Some((404, json!({}))),
            (_, _) if path.contains("/pods/") => Some((200, pod(name, 1, 0))),
            ("GET", _) => list(json!([])),
            _ => Some((201, json!({}))),
        }
    }
}

fn serve(mut stream: TcpStream, script: &Mutex<Script>) -> Option<()> {
    let mut reader = BufReader::new(&stream);
    let head: Vec<String> = reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let length = head.iter().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok()).unwrap_or(0);
    reader.read_exact(&mut vec![0; length]).ok()?;
    let mut words = head.first()?.split(' ');
    let (status, body) = script.lock().unwrap().answer(words.next()?, words.next()?)?;
    let asked_wait = if status == 429 { "retry-after: 2\r\n" } else { "" };
    let length = body.to_string().len() + 1;
    let answer =
        format!("HTTP/1.1 {status} \r\nconnection: close\r\n{asked_wait}content-length: {length}\r\n\r\n{body}\n");
    stream.write_all(answer.as_bytes()).ok()
}

#[test]
fn a_bind_keeps_its_room_through_errors_and_a_lagging_watch() {
    let (listener, shared) = (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::<Mutex<Script>>::default());
    let (config, served) = (kubeconfig_for(&format!("http://{}", listener.local_addr().unwrap())), shared.clone());
    std::thread::spawn(move || listener.incoming().flatten().for_each(|stream| _ = serve(stream, &served)));
    let _scheduler = Controller::start(&config.path().display().to_string(), "--controllers scheduler");
    let script = || shared.lock().unwrap();

    wait_until("the bind succeeds", || script().binds.len() >= 4);
    let watches = script().watches_of_pods;
    wait_until("older news of the pod has come", || script().watches_of_pods >= watches + 2);
    let (pods, times): (Vec<String>, Vec<Instant>) = script().binds.iter().cloned().unzip();
    assert_eq!(pods, ["first"; 4]);
    assert!(times[2] - times[1] >= Duration::from_secs(2), "Retry-After was not honoured");
    assert!(times[3] - times[2] >= Duration::from_millis(800), "the wait did not grow");

    script().is_expired = true;
    wait_until("the relist frees the room", || script().binds.last().unwrap().0 == "second");
    assert_eq!(script().lists_of_pods, 2);
}
