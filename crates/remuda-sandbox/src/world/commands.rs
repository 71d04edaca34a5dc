//! The routes under `/remuda/v1`: faults and time.

use std::time::Duration;

use remuda_model::Span;
use remuda_sim::Step;
use remuda_sim::limits::{LONGEST_RUN, MOST_STEPS};
use remuda_sim::scenario::NodeStep;
use serde_json::{Value, json};

use super::script::{self, Cue};
use super::{Bridge, admit, events, given};
use crate::backend::{Via, Write, Written};
use crate::catalog::Catalog;
use crate::json::Json;
use crate::kinds;
use crate::resource::Resource;
use crate::status::Status;
use crate::store::{Doc, Store};

/// The `kind` of every answer, by which a client knows a sandbox.
pub(super) const SANDBOX: &str = "RemudaSandbox";
/// A world that loops never runs out of things to do, and no client is served during a jump.
const LONGEST_JUMP: Duration = Duration::from_secs(30);

impl Bridge {
    pub(super) fn obey(&mut self, method: &str, route: &str, body: &[u8], store: &mut Store) -> Result<Value, Status> {
        let body = || serde_json::from_slice::<Value>(body).map_err(|fault| Status::bad_request(fault.to_string()));
        match (method, route) {
            ("GET", "clock") => {}
            ("POST", "pause" | "resume") => {
                self.clock.paused = route == "pause";
                self.clock.set(self.world.now());
                self.align_clock(store, Span::ZERO);
            }
            ("POST", "advance") => self.jump(Span(body()?.int("milliseconds")), store)?,
            ("POST", "play") => self.schedule(body()?.list("steps"), store).map_err(Status::bad_request)?,
            _ => return Err(Status::no_such_path()),
        }
        let elapsed = self.world.now() - self.world.origin();
        let (paused, to_come) = (self.clock.paused, self.cues.len());
        Ok(json!({"kind": SANDBOX, "elapsedMilliseconds": elapsed.0, "paused": paused, "stepsToCome": to_come}))
    }

    fn jump(&mut self, by: Span, store: &mut Store) -> Result<(), Status> {
        if !(Span::ZERO..=LONGEST_RUN).contains(&by) {
            return Err(Status::bad_request(format!(
                "the clock moves only forward, and by at most {LONGEST_RUN} at a time"
            )));
        }
        let from = self.world.now();
        let arrived = self.run_to(from + by, LONGEST_JUMP, store);
        self.renew_all_leases(store);
        self.align_clock(store, Span::ZERO);
        self.clock.set(self.world.now());
        let far = self.world.now() - from;
        arrived.then_some(()).ok_or_else(|| {
            Status::new(504, "Timeout", format!("the cluster is so busy that the clock moved only {far} of {by}"))
        })
    }

    /// Takes the steps that have no delay, and keeps the others for their time. After a refusal it does neither.
    fn schedule(&mut self, steps: &[Value], store: &mut Store) -> Result<(), String> {
        let mut cues = steps.iter().map(script::unpack).collect::<Result<Vec<_>, _>>()?;
        if self.cues.len() + cues.len() > MOST_STEPS {
            return Err(format!("at most {MOST_STEPS} steps can wait for their time"));
        }
        cues.sort_by_key(|(after, _)| *after);
        for (after, cue) in cues {
            if after == Span::ZERO {
                self.play(&cue, store)?;
            } else {
                let at = self.world.now() + after;
                self.cues.insert(self.cues.partition_point(|(held, _)| *held <= at), (at, cue));
            }
        }
        Ok(())
    }

    /// Whoever asked for a step has gone by its time, so a refusal becomes an Event.
    pub(super) fn play_due_cues(&mut self, store: &mut Store) {
        while let Some((_, cue)) = self.cues.pop_front_if(|(at, _)| *at <= self.world.now()) {
            if let Err(why) = self.play(&cue, store) {
                let about = store.find(Resource::NAMESPACES, "", "default").map(Doc::reference);
                events::say(store, about, "remuda", "FailedStep", &why);
            }
        }
    }

    fn play(&mut self, cue: &Cue, store: &mut Store) -> Result<(), String> {
        let played = match cue {
            Cue::Step(step) => self.world.play(step).map_err(script::words),
            Cue::Apply(documents) => self.apply_all(documents, store),
        };
        if let Cue::Step(step) = cue
            && let Step::OnNodes(nodes, NodeStep::Recover) = &**step
        {
            nodes.find(self.world.cluster()).into_iter().flatten().for_each(|id| self.clear_patched_conditions(id));
        }
        self.publish(store);
        played
    }

    fn apply_all(&mut self, documents: &[Value], store: &mut Store) -> Result<(), String> {
        let mut catalog = Catalog::default();
        // What others depend on comes first, as if the file had been applied twice.
        let (needy, others): (Vec<_>, Vec<_>) =
            documents.iter().partition(|it| it.has("spec.containers") || it.has("spec.template"));
        others.into_iter().chain(needy).try_for_each(|document| {
            catalog.refresh(store);
            self.apply_one(&catalog, document.clone(), store).map_err(|refusal| refusal.message)
        })
    }

    /// Merges a manifest into what is there.
    fn apply_one(&mut self, catalog: &Catalog, mut manifest: Value, store: &mut Store) -> Result<(), Status> {
        let Some(api) = given::api_for(catalog, manifest.text("apiVersion"), manifest.text("kind")) else {
            return Ok(());
        };
        let (resource, via) = (api.resource, Via::Object);
        given::situate(api, &mut manifest);
        let old = store.get(resource, &manifest.key()).cloned();
        let before = old.as_ref().map(Doc::value);
        let mut document = before.clone().unwrap_or_else(|| json!({}));
        manifest = kinds::confine(api, via, &document, manifest);
        manifest.set("metadata.uid", old.as_ref().map_or_else(crate::store::new_uid, |old| old.uid.to_string()));
        manifest.unset("metadata.creationTimestamp");
        json_patch::merge(&mut document, &manifest);
        kinds::complete(resource, &mut document, store);
        admit::judge(self.world.cluster(), &Write { resource, via, old: before.as_ref() }, &mut document, store)?;
        kinds::finish(api, before.as_ref(), &mut document);
        let causes = kinds::validate(resource, via, before.as_ref(), &document);
        if !causes.is_empty() {
            return Err(Status::invalid(&document, &causes));
        }
        given::ensure_namespace(store, document.text("metadata.namespace"));
        let new = store.put(resource, document);
        self.take_in(&Written { resource, via, old: old.as_ref(), new: Some(&new) }, store);
        Ok(())
    }
}
