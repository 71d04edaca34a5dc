//! moto's EC2 on loopback, behind a relay that notes each request of Remuda's and can keep an answer from it.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use tempfile::NamedTempFile;

use crate::plane::ROOT;
use crate::process::{Controller, remuda};
use crate::wait_for;

/// Not the SDK's default, nor a pool's.
pub(crate) const REGION: &str = "eu-west-1";
const IAM_POLICY: &str = include_str!("../../../../docs/ec2-iam-policy.json");

pub(crate) struct Moto {
    server: Child,
    port: u16,
    relay: String,
    log: Arc<Log>,
}

#[derive(Default)]
struct Log {
    requests: Mutex<Vec<String>>,
    withholds_launches: AtomicBool,
    /// The actions that IAM would refuse.
    denied: Mutex<Vec<&'static str>>,
    /// The connections that wait for an answer that never comes.
    withheld: Mutex<Vec<TcpStream>>,
}

/// What moto says of an instance.
pub(crate) struct Described(pub(crate) String);

impl Moto {
    pub(crate) fn start() -> Moto {
        let said = NamedTempFile::new().unwrap();
        let mut command = Command::new(format!("{ROOT}/.tools/venv/bin/moto_server"));
        command.args(["--host", "127.0.0.1", "--port", "0"]).env_clear().env("AWS_EC2_METADATA_DISABLED", "true");
        let server = command.stdout(Stdio::null()).stderr(said.reopen().unwrap()).spawn();
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let relay = format!("http://{}", listener.local_addr().unwrap());
        let mut moto = Moto { server: server.expect("run scripts/install-tools"), port: 0, relay, log: Arc::default() };
        moto.port = wait_for("moto listens", || {
            let text = std::fs::read_to_string(said.path()).unwrap();
            text.split_once("Running on http://127.0.0.1:")?.1.split_once('\n')?.0.parse().ok()
        });
        let (port, log) = (moto.port, moto.log.clone());
        std::thread::spawn(move || listener.incoming().flatten().for_each(|client| _ = pass_on(client, port, &log)));
        moto
    }

    /// It gets no region, so it can only have that of a pool.
    pub(crate) fn controller(&self, kubeconfig: &str, flags: &str) -> Controller {
        let mut command = remuda(&format!("controller --kubeconfig {kubeconfig} {flags}"));
        command.envs([("AWS_ACCESS_KEY_ID", "dummy"), ("AWS_SECRET_ACCESS_KEY", "dummy")]);
        Controller::spawn(command.env("AWS_EC2_METADATA_DISABLED", "true").env("AWS_ENDPOINT_URL", &self.relay))
    }

    /// `query` is an action and its parameters, with spaces between.
    #[track_caller]
    pub(crate) fn call(&self, service: &str, query: &str) -> String {
        let version = if service == "iam" { "2010-05-08" } else { "2016-11-15" };
        let words = query.split_whitespace().collect::<Vec<_>>().join("&").replace('+', "%2B");
        let body = format!("Version={version}&Action={words}");
        let head = [
            format!(
                "authorization: AWS4-HMAC-SHA256 Credential=dummy/20260101/{REGION}/{service}/aws4_request, Signature=0"
            ),
            "content-type: application/x-www-form-urlencoded".into(),
            format!("content-length: {}", body.len()),
        ];
        let answer = exchange(self.port, &head, &body).unwrap();
        assert_eq!(&answer[9..12], "200", "{query}: {answer}");
        answer
    }

    #[track_caller]
    pub(crate) fn ec2(&self, query: &str) -> String {
        self.call("ec2", query)
    }

    /// Makes the launch template `nodes`, and returns its image. `more` is further parameters.
    pub(crate) fn make_template(&self, script: &str, more: &str) -> String {
        let image = text(&self.ec2("DescribeImages Owner.1=amazon"), "imageId").to_owned();
        let data =
            format!("LaunchTemplateData.ImageId={image} LaunchTemplateData.UserData={}", STANDARD.encode(script));
        self.ec2(&format!("CreateLaunchTemplate LaunchTemplateName=nodes {data} {more}"));
        image
    }

    /// Those of a pool of a cluster that have not ended, oldest first.
    pub(crate) fn running(&self, cluster: &str, pool: &str) -> Vec<Described> {
        let answer = self.ec2(&format!(
            "DescribeInstances Filter.1.Name=tag:remuda.dev/cluster Filter.1.Value.1={cluster} \
             Filter.2.Name=tag:remuda.dev/pool Filter.2.Value.1={pool} \
             Filter.3.Name=instance-state-name Filter.3.Value.1=running"
        ));
        answer.split("<instancesSet>").skip(1).map(|instance| Described(instance.into())).collect()
    }

    pub(crate) fn state_of(&self, instance: &Described) -> String {
        let answer = self.ec2(&format!("DescribeInstances InstanceId.1={}", instance.id()));
        text(text(&answer, "instanceState"), "name").into()
    }

    pub(crate) fn user_data(&self, instance: &Described) -> String {
        let answer = self.ec2(&format!("DescribeInstanceAttribute Attribute=userData InstanceId={}", instance.id()));
        String::from_utf8(STANDARD.decode(text(&answer, "value")).unwrap()).unwrap()
    }

    /// The bodies of those that Remuda has sent.
    pub(crate) fn requests(&self, action: &str) -> Vec<String> {
        let start = format!("Action={action}&");
        self.log.requests.lock().unwrap().iter().filter(|body| body.starts_with(&start)).cloned().collect()
    }

    /// In place of those that were denied before.
    pub(crate) fn deny(&self, actions: &[&'static str]) {
        *self.log.denied.lock().unwrap() = actions.into();
    }

    /// One that Remuda did not launch.
    pub(crate) fn run(&self, image: &str, tags: &[(&str, &str)]) -> Described {
        let tag = |(number, (key, value))| {
            format!("TagSpecification.1.Tag.{number}.Key={key} TagSpecification.1.Tag.{number}.Value={value} ")
        };
        let tags: String = (1..).zip(tags.iter().copied()).map(tag).collect();
        let query =
            format!("RunInstances ImageId={image} MinCount=1 MaxCount=1 TagSpecification.1.ResourceType=instance");
        Described(self.ec2(&format!("{query} {tags}")))
    }

    pub(crate) fn tag_of(&self, instance: &Described, key: &str) -> Option<String> {
        let answer = self.ec2(&format!("DescribeInstances InstanceId.1={}", instance.id()));
        Some(text(answer.split_once(&format!("<key>{key}</key>"))?.1, "value").into())
    }

    /// Launches are then carried out, but not answered.
    pub(crate) fn withhold_launches(&self, is_on: bool) {
        self.log.withholds_launches.store(is_on, Ordering::SeqCst);
    }
}

impl Drop for Moto {
    fn drop(&mut self) {
        let _ = self.server.kill();
        let _ = self.server.wait();
        for body in self.log.requests.lock().unwrap().iter().filter(|_| !std::thread::panicking()) {
            let Some(action) = body.strip_prefix("Action=").and_then(|rest| rest.split('&').next()) else { continue };
            assert!(IAM_POLICY.contains(&format!("\"ec2:{action}\"")), "the IAM policy in the docs lacks {action}");
        }
    }
}

impl Described {
    pub(crate) fn id(&self) -> &str {
        text(&self.0, "instanceId")
    }

    pub(crate) fn provider_id(&self) -> String {
        format!("aws:///{}/{}", text(&self.0, "availabilityZone"), self.id())
    }
}

/// What the first such element holds.
#[track_caller]
pub(crate) fn text<'a>(xml: &'a str, element: &str) -> &'a str {
    let found = xml.split_once(&format!("<{element}>")).and_then(|(_, rest)| rest.split_once(&format!("</{element}>")));
    found.unwrap_or_else(|| panic!("no {element} in {xml}")).0
}

fn pass_on(mut client: TcpStream, port: u16, log: &Log) -> std::io::Result<()> {
    let mut reader = BufReader::new(&client);
    let lines = (&mut reader).lines().map_while(Result::ok).skip(1);
    let head: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
    let length = head.iter().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    let mut body = String::new();
    reader.take(length.unwrap_or(0)).read_to_string(&mut body)?;
    log.requests.lock().unwrap().push(body.clone());
    if log.denied.lock().unwrap().iter().any(|action| body.starts_with(&format!("Action={action}&"))) {
        let error = "<Error><Code>UnauthorizedOperation</Code><Message>Denied.</Message></Error>";
        return write!(client, "HTTP/1.0 403 Forbidden\r\n\r\n<Response><Errors>{error}</Errors></Response>");
    }
    let is_withheld = body.starts_with("Action=RunInstances&") && log.withholds_launches.load(Ordering::SeqCst);
    let answer = exchange(port, &head, &body)?;
    if is_withheld {
        log.withheld.lock().unwrap().push(client);
        return Ok(());
    }
    client.write_all(answer.as_bytes())
}

fn exchange(port: u16, head: &[String], body: &str) -> std::io::Result<String> {
    let (mut stream, mut answer) = (TcpStream::connect(("127.0.0.1", port))?, String::new());
    stream.write_all(format!("POST / HTTP/1.0\r\n{}\r\n\r\n{body}", head.join("\r\n")).as_bytes())?;
    stream.read_to_string(&mut answer).map(|_| answer)
}
