//! Lists, a page at a time.

use std::time::Duration;

use remuda_document::Document;

use super::{Api, ApiError, Request};

const PAGE_SIZE: &str = "500";
const PAGE_PATIENCE: Duration = Duration::from_secs(60);
/// How often a page is asked for while the server is busy.
const MOST_TRIES: u32 = 5;

pub(crate) struct Pages<'a> {
    api: &'a Api,
    path: &'a str,
    labels: &'a str,
    fields: &'a str,
    /// `None` after the last page.
    next: Option<String>,
}

impl Api {
    /// `labels` is a selector, which may be empty.
    pub(crate) fn pages<'a>(&'a self, path: &'a str, labels: &'a str) -> Pages<'a> {
        Pages { api: self, path, labels, fields: "", next: Some(String::new()) }
    }
}

impl<'a> Pages<'a> {
    /// `fields` is a selector, which may be empty.
    pub(crate) fn with_fields(self, fields: &'a str) -> Pages<'a> {
        Pages { fields, ..self }
    }

    /// All pages show the same instant.
    pub(crate) async fn next(&mut self) -> Result<Option<Document>, ApiError> {
        let Some(token) = self.next.take() else { return Ok(None) };
        let query = [
            ("limit", PAGE_SIZE),
            ("continue", &token),
            ("labelSelector", self.labels),
            ("fieldSelector", self.fields),
        ];
        let request = Request::get(with_query(self.path, &query));
        let mut tries = 1;
        let page = loop {
            match self.api.send_within(request.clone(), PAGE_PATIENCE).await {
                Err(error) if error.is_passing() && error.code().is_some() && tries < MOST_TRIES => {
                    tokio::time::sleep(error.wait(tries)).await;
                    tries += 1;
                }
                reply => break reply?.document()?,
            }
        };
        // Anything else would pass for an empty list, and so for the deletion of every object.
        if !page.root().get("kind").text().is_some_and(|kind| kind.ends_with("List")) {
            return Err(ApiError::NoAnswer("the answer is not a Kubernetes list".into()));
        }
        let next = page.root().get("metadata").get("continue").text();
        self.next = next.filter(|next| !next.is_empty() && *next != token).map(String::from);
        Ok(Some(page))
    }
}

/// Empty values are left out.
pub(super) fn with_query(path: &str, query: &[(&str, &str)]) -> String {
    let given = query.iter().filter(|(_, value)| !value.is_empty());
    format!("{path}?{}", form_urlencoded::Serializer::new(String::new()).extend_pairs(given).finish())
}
