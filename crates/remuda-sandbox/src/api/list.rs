//! Gets and lists. All pages of a list come from one snapshot.

use std::collections::BTreeMap;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use serde_json::json;

use super::filter::Filter;
use super::render::{CHUNK, Renderer};
use super::{Call, Content, Reply};
use crate::json::Json;
use crate::resource::Resource;
use crate::state::State;
use crate::status::{Cause, Status};
use crate::store::{Doc, Docs, Key};

const MOST_SNAPSHOTS: usize = 64;

/// The snapshots that lists were last paged from, by the version of the store.
#[derive(Default)]
pub(crate) struct Pages(BTreeMap<(u64, Resource), Docs>);

pub(super) fn get(call: &Call<'_>, state: &State) -> Result<Reply, Status> {
    let mut out = Vec::new();
    Renderer::of(call, state.store.now)?.single(&call.stored(&state.store)?, &mut out);
    out.push(b'\n');
    Ok(Reply::of(Content::Whole(out)))
}

/// Refuses a resourceVersion from the future, such as one from an earlier run.
pub(super) fn asked_version(call: &Call<'_>, state: &State) -> Result<u64, Status> {
    let (asked, current) = (call.request.number("resourceVersion")?.unwrap_or(0), state.store.version());
    if asked > current {
        let message = "Too large resource version".to_owned();
        let cause = Cause { reason: "ResourceVersionTooLarge", field: String::new(), message };
        let message = format!("Timeout: Too large resource version: {asked}, current: {current}");
        return Err(Status::new(504, "Timeout", message).because(&[cause]));
    }
    Ok(asked)
}

pub(super) fn list(call: &Call<'_>, state: &mut State) -> Result<Reply, Status> {
    let (resource, filter) = (call.api.resource, Filter::of(call)?);
    let mut renderer = Renderer::of(call, state.store.now)?;
    let (version, docs, from) = match call.request.parameter("continue") {
        "" => first_page(call, state)?,
        token => {
            let (version, from) = read_token(token).ok_or_else(|| Status::bad_request("invalid continue token"))?;
            let why = "The provided continue parameter is too old to display a consistent list result. You can start a new \
                       list without the continue parameter.";
            let docs = state.pages.0.get(&(version, resource)).ok_or_else(|| Status::new(410, "Expired", why))?;
            (version, docs.clone(), Some(from))
        }
    };
    let limit = call.request.number("limit")?.filter(|limit| *limit > 0).map_or(usize::MAX, |limit| limit as usize);
    let mut selected = filter.select(&docs, from);
    let page: Vec<Doc> = selected.by_ref().take(limit).cloned().collect();
    let mut metadata = json!({"resourceVersion": version.to_string()});
    if let Some(next) = selected.next() {
        let token = format!("{version}/{}/{}", next.key.namespace, next.key.name);
        metadata.set("continue", BASE64_URL_SAFE_NO_PAD.encode(token));
        state.pages.0.insert((version, resource), docs.clone());
        if state.pages.0.len() > MOST_SNAPSHOTS {
            state.pages.0.pop_first();
        }
    }
    let mut opening = Vec::new();
    renderer.open_list(&metadata, &mut opening);
    let chunks = [opening].into_iter().chain(items(page, renderer)).chain([b"]}\n".to_vec()]);
    Ok(Reply::of(Content::Chunks(Box::new(chunks))))
}

fn first_page(call: &Call<'_>, state: &mut State) -> Result<(u64, Docs, Option<Key>), Status> {
    let (asked, mut docs) = (asked_version(call, state)?, state.store.snapshot(call.api.resource));
    if call.request.choice("resourceVersionMatch", &["Exact", "NotOlderThan"])? != "Exact" {
        return Ok((state.store.version(), docs, None));
    }
    let too_old = |_| Status::new(410, "Expired", "The resourceVersion for the provided list is too old.");
    for change in state.store.history(call.api.resource).since(asked).map_err(too_old)?.rev() {
        match (&change.old, &change.new) {
            (Some(old), _) => docs.insert(old.key.clone(), old.clone()),
            (None, new) => new.as_ref().and_then(|new| docs.remove(&new.key)),
        };
    }
    Ok((asked, docs, None))
}

fn read_token(token: &str) -> Option<(u64, Key)> {
    let text = String::from_utf8(BASE64_URL_SAFE_NO_PAD.decode(token).ok()?).ok()?;
    let (version, key) = text.split_once('/')?;
    let (namespace, name) = key.split_once('/')?;
    Some((version.parse().ok()?, Key::new(namespace, name)))
}

fn items(docs: Vec<Doc>, renderer: Renderer) -> impl Iterator<Item = Vec<u8>> {
    let mut docs = docs.into_iter().enumerate();
    std::iter::from_fn(move || {
        let mut out = Vec::new();
        while out.len() < CHUNK
            && let Some((index, doc)) = docs.next()
        {
            if index > 0 {
                out.push(b',');
            }
            renderer.item(&doc, &mut out);
        }
        Some(out).filter(|out| !out.is_empty())
    })
}
