//! Stopping and terminating.

use std::time::Duration;

use remuda_live::provider::Provider;

use crate::server::Reply::{Error, Fine};
use crate::server::{DESCRIBE, OWN_TAGS, STOP, Server, TERMINATE, instance, machine, page, under};
use crate::{assert_refused, assert_unknown, site};

#[tokio::test]
async fn an_instance_without_this_clusters_tags_is_never_touched() {
    let server = Server::start();
    let provider = server.provider();
    let staging = [("remuda.dev/cluster", "staging"), OWN_TAGS[1]];
    let namesake = [OWN_TAGS[0], OWN_TAGS[1], ("remuda.dev/cluster-uid", "another")];
    for tags in [&[], &OWN_TAGS[..1], &OWN_TAGS[1..], &OWN_TAGS[..3], &staging, &namesake] {
        server.on(DESCRIBE, [page(&[instance("i-1", "running", tags)], "")]);
        assert_refused(provider.terminate(site(), machine("i-1")).await, "left alone");
        assert_refused(provider.stop(site(), machine("i-1")).await, "left alone");
    }
    assert_refused(provider.terminate(site(), "worker-1".into()).await, "not an EC2 instance");
    assert!(server.requests(TERMINATE).is_empty() && server.requests(STOP).is_empty());
}

#[tokio::test]
async fn terminating_is_safe_to_repeat() {
    let server = Server::start();
    let provider = server.provider();
    let states = ["running", "running", "shutting-down", "terminated"];
    server.on(DESCRIBE, states.map(|state| page(&[instance("i-1", state, &OWN_TAGS)], "")));
    server.on(TERMINATE, [Error(400, "OperationNotPermitted"), Fine(String::new())]);
    assert_refused(provider.terminate(site(), machine("i-1")).await, "OperationNotPermitted");
    for _ in 1..states.len() {
        provider.terminate(site(), machine("i-1")).await.unwrap();
    }
    let ended: Vec<String> = server.requests(TERMINATE).iter().map(|request| under(request, "InstanceId.")).collect();
    assert_eq!(ended, ["1=i-1", "1=i-1"]);
}

#[tokio::test]
async fn absence_is_not_death_until_it_has_lasted() {
    let server = Server::start();
    assert_unknown(server.provider().terminate(site(), machine("i-1")).await, "does not show");
    assert_unknown(server.provider().stop(site(), machine("i-1")).await, "does not show");
    assert_eq!(server.provider_with(Duration::ZERO).terminate(site(), machine("i-1")).await, Ok(()));
    server.on(DESCRIBE, [Error(400, "InvalidInstanceID.NotFound")]);
    assert!(server.provider().terminate(site(), machine("i-1")).await.is_err());
    assert!(server.requests(TERMINATE).is_empty() && server.requests(STOP).is_empty());
}

#[tokio::test]
async fn an_instance_that_cannot_be_stopped_is_ended() {
    let server = Server::start();
    server.on(DESCRIBE, [page(&[instance("i-1", "running", &OWN_TAGS)], "")]);
    server.provider().stop(site(), machine("i-1")).await.unwrap();
    assert_eq!((&*server.requests(STOP)[0]["Force"], server.requests(TERMINATE).len()), ("true", 0));
    server.on(STOP, [Error(400, "UnsupportedOperation")]);
    server.provider().stop(site(), machine("i-1")).await.unwrap();
    assert_eq!(server.requests(TERMINATE).len(), 1);
}
