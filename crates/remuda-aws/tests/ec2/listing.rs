//! Which instances count, and as what.

use remuda_live::provider::Provider;
use remuda_model::InstanceState::{self, Pending, Running, Stopped, Terminated};

use crate::server::Reply::Error;
use crate::server::{DESCRIBE, OWN_TAGS, Server, instance, machine, page, under};
use crate::{assert_unknown, site};

#[tokio::test]
async fn a_list_is_all_of_its_pages_or_nothing() {
    let (server, own) = (Server::start(), |id| instance(id, "running", &OWN_TAGS));
    let pages = [
        page(&[own("i-2"), own("i-1")], "second"),
        Error(503, "RequestLimitExceeded"),
        page(&[], "third"),
        page(&[own("i-3")], ""),
    ];
    server.on(DESCRIBE, pages);
    let listed = server.provider().list(site()).await.unwrap();
    assert_eq!(listed.iter().map(|own| own.instance.id).collect::<Vec<_>>(), ["i-2", "i-1", "i-3"].map(machine));
    let requests = server.requests(DESCRIBE);
    let tokens: Vec<String> = requests.iter().map(|request| under(request, "NextToken")).collect();
    assert_eq!(tokens, ["", "=second", "=second", "=third"]);
    assert_eq!(under(&requests[3], "Filter.1."), "Name=tag:remuda.dev/cluster Value.1=prod");

    server.on(DESCRIBE, [page(&[own("i-1")], "second"), Error(500, "InternalError")]);
    assert_unknown(server.provider().list(site()).await, "InternalError");
    server.on(DESCRIBE, [page(&[own("i-1")], "again")]);
    assert_unknown(server.provider().list(site()).await, "never end");
}

#[tokio::test]
async fn an_instance_is_off_only_once_it_is_all_the_way_down() {
    let died = "Client.InternalError: Client error on launch";
    let cases = [
        ("pending", "", Pending),
        ("running", "", Running),
        ("stopping", "Client.UserInitiatedShutdown", Running),
        ("shutting-down", "Client.UserInitiatedShutdown", Running),
        ("stopped", "Client.UserInitiatedShutdown", Stopped),
        ("terminated", "Client.UserInitiatedShutdown", Terminated),
        ("terminated", "Server.SpotInstanceTermination", Terminated),
        ("terminated", "", Terminated),
        ("terminated", died, InstanceState::Failed(format!("EC2 ended its instance: {died}").into())),
    ];
    let server = Server::start();
    for (name, message, state) in cases {
        let code = message.split(':').next().unwrap();
        let reason = format!("<stateReason><code>{code}</code><message>{message}</message></stateReason>");
        server.on(DESCRIBE, [page(&[instance("i-1", name, &OWN_TAGS) + &reason], "")]);
        assert_eq!(server.provider().list(site()).await.unwrap()[0].instance.state, state, "{name} {message}");
    }
}

#[tokio::test]
async fn only_an_instance_with_its_uid_is_this_clusters() {
    let server = Server::start();
    let instances = [
        instance("i-1", "running", &OWN_TAGS[..2]),
        instance("i-2", "running", &OWN_TAGS[..1]),
        instance("i-3", "running", &OWN_TAGS[1..]),
        instance("i-4", "running", &[("remuda.dev/cluster", "prod-2"), OWN_TAGS[1]]),
        instance("i-5", "running", &[OWN_TAGS[0], OWN_TAGS[1], ("remuda.dev/cluster-uid", "another")]),
        instance("i-6", "running", &OWN_TAGS),
    ];
    server.on(DESCRIBE, [page(&instances, "")]);
    let listed = server.provider().list(site()).await.unwrap();
    let listed: Vec<_> = listed.iter().map(|own| (own.instance.id, own.is_unclaimed)).collect();
    assert_eq!(listed, [(machine("i-1"), true), (machine("i-6"), false)]);

    // One that does not show yet may still be Remuda's.
    let claimed = ["i-1", "i-2", "i-3", "i-4", "i-5", "i-6", "i-7"].map(machine);
    assert_eq!(server.provider().strangers(site(), &claimed).await.unwrap(), claimed[1..5]);
    let ids =
        ["aws:///eu-west-1b/i-1", "ip-10-0-0-1", "aws:///eu-west-1b/fargate-ip-10-0-0-1", "aws:///eu-west-1b/i-*"];
    assert_eq!(ids.map(|id| server.provider().may_own(id)), [true, false, false, false]);
}
