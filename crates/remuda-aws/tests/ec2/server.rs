//! An EC2 endpoint that says what it is told to. The replies have the forms of EC2's API reference.

use std::collections::{BTreeMap, VecDeque};
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use aws_config::retry::RetryConfig;
use aws_config::{BehaviorVersion, SdkConfig};
use aws_sdk_ec2::config::{Credentials, SharedCredentialsProvider};
use remuda_aws::Ec2;

use crate::{TOKEN, UID};

pub(crate) const DESCRIBE: &str = "DescribeInstances";
pub(crate) const RUN: &str = "RunInstances";
pub(crate) const TEMPLATES: &str = "DescribeLaunchTemplateVersions";
pub(crate) const TERMINATE: &str = "TerminateInstances";
pub(crate) const STOP: &str = "StopInstances";
pub(crate) const OWN_TAGS: [(&str, &str); 4] = [
    ("remuda.dev/cluster", "prod"),
    ("remuda.dev/pool", "batch"),
    ("remuda.dev/token", TOKEN),
    ("remuda.dev/cluster-uid", UID),
];

/// A request's parameters, and under `Region` the one that it was signed for.
pub(crate) type Request = BTreeMap<String, String>;

#[derive(Clone)]
pub(crate) enum Reply {
    /// What the response element holds.
    Fine(String),
    Error(u16, &'static str),
    Raw(u16, &'static str),
    HangUp,
}

#[derive(Default)]
struct Script {
    /// By action. The last of each is repeated.
    replies: BTreeMap<String, VecDeque<Reply>>,
    requests: Vec<Request>,
}

pub(crate) struct Server {
    url: String,
    script: Arc<Mutex<Script>>,
}

impl Server {
    /// At first it has no instances, a bare template, and room for a launch.
    pub(crate) fn start() -> Server {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Server { url: format!("http://{}", listener.local_addr().unwrap()), script: Arc::default() };
        let script = server.script.clone();
        std::thread::spawn(move || listener.incoming().flatten().for_each(|stream| answer(stream, &script)));
        server.on(DESCRIBE, [page(&[], "")]);
        server.on(TEMPLATES, [template(1, "")]);
        server.on(RUN, [launched(&[instance("i-1", "pending", &[])])]);
        server.on(TERMINATE, [Reply::Fine(String::new())]);
        server.on(STOP, [Reply::Fine(String::new())]);
        server
    }

    pub(crate) fn on(&self, action: &str, replies: impl IntoIterator<Item = Reply>) {
        self.script.lock().unwrap().replies.insert(action.into(), replies.into_iter().collect());
    }

    pub(crate) fn requests(&self, action: &str) -> Vec<Request> {
        self.script.lock().unwrap().requests.iter().filter(|request| request["Action"] == action).cloned().collect()
    }

    /// A new one, as after a restart.
    pub(crate) fn provider(&self) -> Ec2 {
        self.provider_with(Duration::from_secs(3600))
    }

    /// It has no credential chain and no proxy, so it can reach nothing but this server.
    pub(crate) fn provider_with(&self, invisibility: Duration) -> Ec2 {
        let config = SdkConfig::builder()
            .behavior_version(BehaviorVersion::latest())
            .credentials_provider(SharedCredentialsProvider::new(Credentials::new(
                "dummy", "dummy", None, None, "test",
            )))
            .endpoint_url(&self.url)
            .http_client(aws_smithy_http_client::Builder::new().build_http())
            .retry_config(RetryConfig::standard().with_initial_backoff(Duration::from_millis(1)));
        Ec2::new(config.build(), invisibility)
    }
}

fn answer(mut stream: TcpStream, script: &Mutex<Script>) {
    let mut reader = BufReader::new(&stream);
    let head: Vec<String> = (&mut reader).lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
    let header = |name: &str| head.iter().find_map(|line| line.strip_prefix(name)).unwrap();
    let mut body = vec![0; header("content-length: ").parse().unwrap()];
    reader.read_exact(&mut body).unwrap();
    let mut request: Request = form_urlencoded::parse(&body).into_owned().collect();
    request.insert("Region".into(), header("authorization: ").split('/').nth(2).unwrap().into());
    let (action, mut script) = (request["Action"].clone(), script.lock().unwrap());
    script.requests.push(request);
    let replies = script.replies.entry(action.clone()).or_insert([Reply::Error(400, "InvalidAction")].into());
    let (status, text) = match if replies.len() > 1 { replies.pop_front().unwrap() } else { replies[0].clone() } {
        Reply::Fine(xml) => (200, format!("<{action}Response>{xml}</{action}Response>")),
        Reply::Error(status, code) => {
            let error = format!("<Error><Code>{code}</Code><Message>As scripted.</Message></Error>");
            (status, format!("<Response><Errors>{error}</Errors><RequestID>1</RequestID></Response>"))
        }
        Reply::Raw(status, text) => (status, text.into()),
        Reply::HangUp => return,
    };
    write!(stream, "HTTP/1.1 {status} X\r\ncontent-length: {}\r\nconnection: close\r\n\r\n{text}", text.len()).unwrap();
}

/// In eu-west-1b.
pub(crate) fn instance(id: &str, state: &str, tags: &[(&str, &str)]) -> String {
    let tag = |(key, value): &(&str, &str)| format!("<item><key>{key}</key><value>{value}</value></item>");
    format!(
        "<instanceId>{id}</instanceId><instanceState><name>{state}</name></instanceState>
         <launchTime>2026-01-01T00:00:00.000Z</launchTime>
         <placement><availabilityZone>eu-west-1b</availabilityZone></placement><tagSet>{}</tagSet>",
        tags.iter().map(tag).collect::<String>()
    )
}

pub(crate) fn machine(id: &str) -> remuda_model::Sym {
    format!("aws:///eu-west-1b/{id}").into()
}

fn instance_set(instances: &[String]) -> String {
    format!(
        "<instancesSet>{}</instancesSet>",
        instances.iter().map(|xml| ["<item>", xml, "</item>"].concat()).collect::<String>()
    )
}

pub(crate) fn launched(instances: &[String]) -> Reply {
    Reply::Fine(instance_set(instances))
}

pub(crate) fn page(instances: &[String], next: &str) -> Reply {
    let next = if next.is_empty() { String::new() } else { format!("<nextToken>{next}</nextToken>") };
    Reply::Fine(format!("<reservationSet><item>{}</item></reservationSet>{next}", instance_set(instances)))
}

pub(crate) fn template(version: u32, data: &str) -> Reply {
    Reply::Fine(format!(
        "<launchTemplateVersionSet><item><versionNumber>{version}</versionNumber>
         <launchTemplateData><imageId>ami-1</imageId>{data}</launchTemplateData></item></launchTemplateVersionSet>"
    ))
}

/// Those whose names start so, as `rest=value` with spaces between.
pub(crate) fn under(request: &Request, prefix: &str) -> String {
    let found = request.iter().filter_map(|(name, value)| Some(format!("{}={value}", name.strip_prefix(prefix)?)));
    found.collect::<Vec<_>>().join(" ")
}
