//! TokenRequests and TokenReviews.

use remuda_model::Span;
use serde_json::{Value, json};

use super::access::User;
use super::{Call, Reply, decode};
use crate::clock;
use crate::json::Json;
use crate::state::State;
use crate::status::{Cause, Status};
use crate::token::AUDIENCE;

const LIFETIME: &str = "spec.expirationSeconds";

/// Tokens expire by the real clock, which is their holders' too.
pub(super) fn issue(call: &Call<'_>, state: &State) -> Result<Reply, Status> {
    let (account, mut request) =
        (call.stored(&state.store)?, decode::typed(call.request, "api.authentication.v1.TokenRequest")?);
    request.set("apiVersion", "authentication.k8s.io/v1");
    request.set("kind", "TokenRequest");
    request.fill("spec.audiences", json!([AUDIENCE]));
    request.fill(LIFETIME, 3600);
    let why = match request.int(LIFETIME) {
        ..600 => "may not specify a duration less than 10 minutes",
        0x1_0000_0001.. => "may not specify a duration larger than 2^32 seconds",
        seconds => {
            let expires = clock::wall() + Span::seconds(seconds);
            let token = state.issuer.issue(&account, &request.texts("spec.audiences"), Some(expires));
            request.set("metadata", json!({"name": call.name, "namespace": call.namespace}));
            request.set("status", json!({"token": token, "expirationTimestamp": clock::stamp(expires)}));
            return Ok(Reply::json(201, &request));
        }
    };
    Err(Status::invalid(&request, &[Cause::invalid(LIFETIME, request.at(LIFETIME), why)]))
}

pub(super) fn review(spec: &Value, state: &State) -> Value {
    let audiences = if spec.has("audiences") { spec.texts("audiences") } else { vec![AUDIENCE] };
    let account = |audience| state.issuer.verify(spec.text("token"), audience, clock::wall());
    let found = audiences.into_iter().find_map(|audience| Some((audience, account(audience)?)));
    let found = found.filter(|(_, account)| account.exists(&state.store));
    found.map_or(json!({"user": {}, "error": "invalid bearer token"}), |(audience, account)| {
        json!({"authenticated": true, "audiences": [audience], "user": User::of_account(&account).to_json()})
    })
}
