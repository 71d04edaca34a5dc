//! One instance for a token, whatever happens on the way.

use remuda_live::provider::{Launch, Provider, Site};
use remuda_model::InstanceState;

use crate::server::Reply::{Error, HangUp, Raw};
use crate::server::{DESCRIBE, OWN_TAGS, RUN, Server, TEMPLATES, instance, launched, machine, page, template};
use crate::{TOKEN, assert_refused, assert_unknown, launch, site};

#[tokio::test]
async fn a_launch_is_named_by_the_provider_id_that_its_node_will_have() {
    let server = Server::start();
    let made = server.provider().launch(&launch("")).await.unwrap();
    assert_eq!((&*made.id, made.state), ("aws:///eu-west-1b/i-1", InstanceState::Pending));
    assert_eq!((made.pool.as_deref(), made.token.as_deref()), (Some("batch"), Some(TOKEN)));
    let [request] = &server.requests(RUN)[..] else { panic!("not one launch") };
    assert_eq!(["MinCount", "MaxCount"].map(|name| &*request[name]), ["1", "1"]);
}

#[tokio::test]
async fn two_clusters_with_one_order_get_an_instance_each() {
    let server = Server::start();
    server.provider().launch(&launch("")).await.unwrap();
    server.provider().launch(&launch("")).await.unwrap();
    server.on(DESCRIBE, [page(&[instance("i-7", "running", &OWN_TAGS)], "")]);
    let restored = Launch { site: Site { cluster_uid: "another".into(), ..site() }, ..launch("") };
    assert_eq!(server.provider().launch(&restored).await.unwrap().id, machine("i-1"));
    let tokens: Vec<String> = server.requests(RUN).iter().map(|request| request["ClientToken"].clone()).collect();
    // EC2 takes 64 characters.
    assert!(tokens[0] == tokens[1] && tokens[0] != tokens[2] && tokens[0].len() <= 64, "{tokens:?}");

    server.on(DESCRIBE, [page(&[instance("i-7", "running", &OWN_TAGS[..3])], "")]);
    assert_unknown(server.provider().launch(&launch("")).await, "yet to be adopted");
    assert_eq!(server.requests(RUN).len(), 3);
}

#[tokio::test]
async fn only_a_final_error_backs_the_pool_off() {
    let refusals = [
        (500, "InsufficientInstanceCapacity"),
        (400, "InsufficientFreeAddressesInSubnet"),
        (400, "VcpuLimitExceeded"),
        (400, "InstanceLimitExceeded"),
        (400, "MaxSpotInstanceCountExceeded"),
        (400, "Unsupported"),
        (400, "InvalidSubnetID.NotFound"),
        (403, "UnauthorizedOperation"),
    ];
    let server = Server::start();
    for (status, code) in refusals {
        server.on(RUN, [Error(status, code)]);
        assert_refused(server.provider().launch(&launch("")).await, code);
    }
    let doubts = [
        (Error(500, "InternalError"), "InternalError"),
        (Error(503, "Unavailable"), "Unavailable"),
        (Raw(502, "<html>Bad Gateway</html>"), "502"),
        (Raw(403, "blocked by a proxy"), "403"),
        (HangUp, "could not run"),
        (launched(&[]), "named no instance"),
    ];
    for (reply, words) in doubts.clone() {
        server.on(RUN, [reply]);
        assert_unknown(server.provider().launch(&launch("")).await, words);
    }
    assert_eq!(server.requests(RUN).len(), refusals.len() + doubts.len(), "a launch was repeated without a look");
}

#[tokio::test]
async fn of_several_launches_those_that_fit_are_kept() {
    let server = Server::start();
    let fits = |id| launched(&[instance(id, "pending", &[])]);
    server.on(RUN, [fits("i-1"), Error(500, "InsufficientInstanceCapacity"), fits("i-3")]);
    let (provider, mut made) = (server.provider(), Vec::new());
    for token in ["a", "b", "c"] {
        made.push(provider.launch(&Launch { token: token.into(), ..launch("") }).await.ok().map(|made| made.id));
    }
    assert_eq!(made, [Some(machine("i-1")), None, Some(machine("i-3"))]);
}

#[tokio::test]
async fn a_throttled_launch_is_repeated_as_it_was() {
    let (server, throttled) = (Server::start(), Error(503, "RequestLimitExceeded"));
    server.on(DESCRIBE, [throttled.clone(), page(&[], "")]);
    server.on(RUN, [throttled.clone(), throttled, launched(&[instance("i-1", "pending", &[])])]);
    assert_eq!(server.provider().launch(&launch("")).await.unwrap().id, machine("i-1"));
    let requests = server.requests(RUN);
    assert!(requests.len() == 3 && requests.iter().all(|request| *request == requests[0]));
}

#[tokio::test]
async fn a_launch_whose_answer_was_lost_is_repeated_as_it_was_despite_edits() {
    let server = Server::start();
    let provider = server.provider();
    server.on(RUN, [HangUp, launched(&[instance("i-1", "pending", &[])])]);
    assert_unknown(provider.launch(&launch("subnetID: subnet-a")).await, "could not run");

    server.on(TEMPLATES, [template(2, "<userData>IyEvYmluL3NoCg==</userData>")]);
    let moved = Launch { site: Site { region: "us-west-2".into(), ..site() }, ..launch("subnetID: subnet-b") };
    assert_eq!(provider.launch(&moved).await.unwrap().id, machine("i-1"));
    let requests = server.requests(RUN);
    assert_eq!(requests[1], requests[0]);
    assert_eq!(requests[1]["Region"], "eu-west-1");
}

#[tokio::test]
async fn after_a_restart_a_mismatch_means_waiting_for_the_instance_to_show() {
    let server = Server::start();
    let provider = server.provider();
    server.on(RUN, [Error(400, "IdempotentParameterMismatch")]);
    assert_unknown(provider.launch(&launch("")).await, "IdempotentParameterMismatch");

    server.on(DESCRIBE, [page(&[instance("i-7", "running", &OWN_TAGS)], "")]);
    assert_eq!(provider.launch(&launch("")).await.unwrap().id, machine("i-7"));
    assert_eq!(server.requests(RUN).len(), 1);
}

#[tokio::test]
async fn nothing_is_launched_without_a_look_or_for_a_token_that_has_had_its_instance() {
    let server = Server::start();
    server.on(DESCRIBE, [Error(503, "Unavailable")]);
    assert_unknown(server.provider().launch(&launch("")).await, "Unavailable");
    server.on(DESCRIBE, [page(&[], "more"), page(&[instance("i-7", "terminated", &OWN_TAGS)], "")]);
    assert_eq!(server.provider().launch(&launch("")).await.unwrap().state, InstanceState::Terminated);
    assert!(server.requests(RUN).is_empty());
}

#[tokio::test]
async fn a_pool_without_its_template_is_told_so() {
    let (server, mut bare) = (Server::start(), launch(""));
    bare.spec.launch_template = None;
    assert_refused(server.provider().launch(&bare).await, "no annotation remuda.dev/launch-template");
    server.on(TEMPLATES, [Error(400, "InvalidLaunchTemplateName.NotFoundException")]);
    assert_refused(server.provider().launch(&launch("")).await, "could not read the launch template \"nodes\"");
    assert!(server.requests(RUN).is_empty());
}
