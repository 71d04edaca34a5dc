//! Saves a cluster as a v1 List, with what the simulator needs and nothing secret.
//!
//! A rehearsal on a live cluster reads it through a snapshot too, so the two give the same answers.

mod config_maps;
mod redact;

use std::io::{self, BufWriter, Write};
use std::path::Path;

use remuda_document::{Diagnostic, Draft, printable_json};
use remuda_model::InSnapshot::{IfAllowed, Never, Optional};
use remuda_model::read::UNSEEN;
use serde_json::{Value as Json, json};

pub use self::redact::Audience;
use self::redact::Redactor;
use crate::api::{Api, ApiError, Kind};
use crate::{Connection, Failure};

#[derive(Clone, Debug, Default)]
pub struct Snapshot {
    pub server: String,
    pub nodes: usize,
    pub pods: usize,
    pub objects: usize,
    /// One for each kind that this user may not list.
    pub warnings: Vec<Diagnostic>,
}

impl Snapshot {
    /// Writes the list as it is read, one object to a line.
    pub fn write(connection: &Connection, audience: Audience, out: &mut dyn Write) -> Result<Snapshot, Failure> {
        crate::block_on(async {
            let api = Api::connect(connection).await?;
            let snapshot = Snapshot { server: api.server().into(), ..Snapshot::default() };
            let mut writer = Writer { out: BufWriter::new(out), redactor: Redactor::new(audience), snapshot };
            writer.out.write_all(br#"{"apiVersion":"v1","kind":"List","items":["#).map_err(cannot_write)?;
            for &kind in Kind::ALL.iter().filter(|kind| kind.in_snapshot() != Never) {
                writer.add_kind(&api, kind).await?;
            }
            writer.add_autoscalers_maps(&api).await?;
            writer.out.write_all(b"\n]}\n").and_then(|()| writer.out.flush()).map_err(cannot_write)?;
            Ok(writer.snapshot)
        })
    }

    /// The file is replaced only by a whole snapshot. A device or pipe is written to instead.
    pub fn save(connection: &Connection, file: &Path) -> Result<Snapshot, Failure> {
        let unable = |error| Failure::Unable(Diagnostic::error(format!("cannot write {}: {error}", file.display())));
        let mut draft = Draft::of(file).map_err(unable)?.private();
        let snapshot = Snapshot::write(connection, Audience::Anyone, &mut draft)?;
        draft.finish().map_err(unable)?;
        Ok(snapshot)
    }
}

struct Writer<'a> {
    out: BufWriter<&'a mut dyn Write>,
    redactor: Redactor,
    snapshot: Snapshot,
}

impl Writer<'_> {
    async fn add_kind(&mut self, api: &Api, kind: Kind) -> Result<(), Failure> {
        let mut pages = api.pages(kind.path(""), None);
        loop {
            let page = match (pages.next().await, kind.in_snapshot()) {
                (Ok(Some(page)), _) => page,
                (Ok(None), _) | (Err(ApiError::Status { code: 404, .. }), Optional(_)) => return Ok(()),
                (Err(ApiError::Status { code: 403 | 404, .. }), IfAllowed) => return Ok(()),
                (Err(ApiError::Status { code: 403, .. }), Optional(loss)) => {
                    return self.add_unseen(api, kind, loss).await;
                }
                (Err(error), _) => return Err(api.failure(&format!("list {}", kind.plural()), &error)),
            };
            for object in page.root().get("items").items() {
                let kept = self.redactor.redacted(kind, object);
                self.add(&kept)?;
                self.snapshot.nodes += usize::from(kind == Kind::Node);
                self.snapshot.pods += usize::from(kind == Kind::Pod);
            }
        }
    }

    /// Without them pools keep their size, and a result says so.
    async fn add_autoscalers_maps(&mut self, api: &Api) -> Result<(), Failure> {
        for selector in config_maps::NAMES.map(|name| format!("metadata.name={name}")) {
            let pages = api.pages(Kind::ConfigMap.path(""), Some(("fieldSelector", &selector)));
            match pages.read_all(config_maps::redacted).await {
                Ok(maps) => maps.iter().try_for_each(|map| self.add(map))?,
                Err(ApiError::Status { code: 403 | 404, .. }) => {}
                Err(error) => return Err(api.failure("list Cluster Autoscaler's ConfigMaps", &error)),
            }
        }
        Ok(())
    }

    async fn add_unseen(&mut self, api: &Api, kind: Kind, loss: &str) -> Result<(), Failure> {
        // RBAC also forbids kinds that the cluster does not have. Anyone may ask which it has.
        let group = crate::api::Request::get(format!("/apis/{}", kind.api_version()));
        if kind.api_version().contains('/') && api.send(group).await.is_err_and(|error| error.code() == Some(404)) {
            return Ok(());
        }
        let note = format!("RBAC hides the cluster's {}, so {loss}", kind.plural());
        let hint = format!("allow this user to list {} in all namespaces", kind.plural());
        self.snapshot.warnings.push(Diagnostic::warning(&note).hint(hint));
        self.add(
            &json!({"apiVersion": "remuda.dev/v1", "kind": UNSEEN, "metadata": {"name": kind.plural()}, "note": note}),
        )
    }

    fn add(&mut self, object: &Json) -> Result<(), Failure> {
        let comma = if self.snapshot.objects == 0 { "" } else { "," };
        self.snapshot.objects += 1;
        write!(self.out, "{comma}\n{}", printable_json(&object.to_string())).map_err(cannot_write)
    }
}

fn cannot_write(error: io::Error) -> Failure {
    Failure::Unable(Diagnostic::error(format!("cannot write the snapshot: {error}")))
}
