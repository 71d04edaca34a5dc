//! Headless Chromium, driven through a pipe by its DevTools protocol.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use serde_json::{Value, json};
use tempfile::TempDir;

const FLAGS: &str = "--headless --remote-debugging-pipe --window-size=1280,900 --disable-gpu --disable-quic \
    --no-first-run --disable-background-networking --disable-component-update --disable-sync --disable-dev-shm-usage";
/// Only so that a browser that hangs fails its test.
const PATIENCE: Duration = Duration::from_secs(180);

pub(crate) struct Browser {
    process: Child,
    messages: Receiver<Value>,
    events: Vec<Value>,
    session: Option<Value>,
    calls: u64,
    profile: TempDir,
}

fn program() -> PathBuf {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let places = |name| std::env::split_paths(&path).map(move |folder| folder.join(name));
    let on_path =
        ["chromium", "chromium-browser", "google-chrome"].into_iter().flat_map(places).find(|it| it.is_file());
    let chosen = std::env::var_os("REMUDA_CHROMIUM").filter(|name| !name.is_empty()).map(PathBuf::from);
    chosen.or(on_path).expect("no Chromium: run scripts/install-tools, or name one in REMUDA_CHROMIUM")
}

impl Browser {
    pub(crate) fn start() -> Browser {
        let profile = TempDir::new().unwrap();
        let is_root = profile.path().metadata().unwrap().uid() == 0;
        let mut process = Command::new("sh")
            // Chromium listens on descriptor 3 and answers on 4.
            .args(["-c", r#"exec "$@" 3<&0 4>&1 </dev/null >&2"#, "sh"])
            .arg(program())
            .args(FLAGS.split_whitespace())
            .arg("--host-resolver-rules=MAP * ~NOTFOUND")
            .arg(format!("--user-data-dir={}", profile.path().display()))
            .args(is_root.then_some("--no-sandbox"))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(std::fs::File::create(profile.path().join("log")).unwrap())
            .spawn()
            .unwrap();
        let (answers, (sender, messages)) = (BufReader::new(process.stdout.take().unwrap()), channel());
        std::thread::spawn(move || {
            answers.split(0).map_while(Result::ok).try_for_each(|it| sender.send(serde_json::from_slice(&it).unwrap()))
        });
        let mut browser = Browser { process, messages, events: Vec::new(), session: None, calls: 0, profile };
        let tab = browser.call("Target.createTarget", json!({"url": "about:blank"}));
        let attached = browser.call("Target.attachToTarget", json!({"targetId": tab["targetId"], "flatten": true}));
        browser.session = Some(attached["sessionId"].clone());
        for domain in ["Page", "Runtime", "Log", "Network"] {
            browser.call(&format!("{domain}.enable"), json!({}));
        }
        browser
    }

    pub(crate) fn call(&mut self, method: &str, params: Value) -> Value {
        self.calls += 1;
        let mut request = json!({"id": self.calls, "method": method, "params": params});
        if let Some(session) = &self.session {
            request["sessionId"] = session.clone();
        }
        // If Chromium has gone, `next` says why.
        let _ = self.process.stdin.as_ref().unwrap().write_all(format!("{request}\0").as_bytes());
        loop {
            let message = self.next();
            if message["id"] == self.calls {
                assert!(message["error"].is_null(), "{method}: {message}");
                return message["result"].clone();
            }
            self.events.push(message);
        }
    }

    fn next(&self) -> Value {
        self.messages.recv_timeout(PATIENCE).unwrap_or_else(|why| {
            panic!("Chromium: {why}\n{}", std::fs::read_to_string(self.profile.path().join("log")).unwrap())
        })
    }

    /// Fails if the page throws, breaks its own policy, or asks for anything but itself.
    pub(crate) fn open(&mut self, page: &Path) {
        let url = format!("file://{}", page.display());
        self.load("Page.navigate", json!({"url": url}));
        let requests = self.seen("Network.requestWillBeSent");
        assert_eq!(requests.iter().map(|it| it["request"]["url"].as_str().unwrap()).collect::<Vec<_>>(), [url]);
    }

    pub(crate) fn reload(&mut self) {
        self.load("Page.reload", json!({}));
    }

    fn load(&mut self, method: &str, params: Value) {
        self.events.clear();
        self.call(method, params);
        while self.seen("Page.loadEventFired").is_empty() {
            self.events.push(self.next());
        }
        assert_eq!(self.complaints(), [""; 0]);
    }

    /// Once the button that has the focus says that it has copied.
    pub(crate) fn clipboard(&mut self) -> String {
        self.call("Browser.grantPermissions", json!({"permissions": ["clipboardReadWrite"]}));
        let read = "(async () => {
            for (let tries = 0; document.activeElement.textContent !== 'Copied' && tries < 500; tries++)
                await new Promise(done => setTimeout(done, 10));
            return navigator.clipboard.readText();
        })()";
        self.eval(read).as_str().unwrap().into()
    }

    fn seen(&self, method: &str) -> Vec<&Value> {
        self.events.iter().filter(|event| event["method"] == method).map(|event| &event["params"]).collect()
    }

    /// Exceptions, and whatever the browser has logged about the page.
    pub(crate) fn complaints(&mut self) -> Vec<String> {
        self.eval("0");
        let mut logged = self.seen("Log.entryAdded");
        logged.retain(|it| it["entry"]["level"] != "verbose");
        logged.into_iter().chain(self.seen("Runtime.exceptionThrown")).map(Value::to_string).collect()
    }

    pub(crate) fn eval(&mut self, script: &str) -> Value {
        let asked = json!({"expression": script, "returnByValue": true, "awaitPromise": true});
        let answer = self.call("Runtime.evaluate", asked);
        assert!(answer["exceptionDetails"].is_null(), "{script}: {answer}");
        answer["result"]["value"].clone()
    }

    /// An expression in `it`, for each element that matches.
    pub(crate) fn each(&mut self, selector: &str, expression: &str) -> Vec<String> {
        let script = format!("[...document.querySelectorAll({})].map(it => String({expression}))", json!(selector));
        serde_json::from_value(self.eval(&script)).unwrap()
    }

    pub(crate) fn texts(&mut self, selector: &str) -> Vec<String> {
        self.each(selector, "it.textContent")
    }

    pub(crate) fn click(&mut self, selector: &str) {
        self.eval(&format!("document.querySelector({}).click()", json!(selector)));
    }

    pub(crate) fn type_into(&mut self, selector: &str, text: &str) {
        self.eval(&format!("{{ const box = document.querySelector({}); box.focus(); box.select() }}", json!(selector)));
        self.call("Input.insertText", json!({"text": text}));
    }

    pub(crate) fn press(&mut self, key: &str, code: u32) {
        for kind in ["keyDown", "keyUp"] {
            let text = if key == "Enter" { "\r" } else { "" };
            self.call(
                "Input.dispatchKeyEvent",
                json!({"type": kind, "key": key, "text": text, "windowsVirtualKeyCode": code}),
            );
        }
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        // Chromium ends in good order when its pipe closes. One that has hung needs more.
        drop(self.process.stdin.take());
        while !std::thread::panicking() && self.messages.recv_timeout(PATIENCE).is_ok() {}
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
