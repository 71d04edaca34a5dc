//! Lists, a page at a time.

use std::time::Duration;

use remuda_document::{Document, Value};

use super::{Api, ApiError, Reply, Request};

const PAGE_SIZE: &str = "500";
const PAGE_PATIENCE: Duration = Duration::from_secs(60);
/// How often a page is asked for while the server is busy.
const MOST_TRIES: u32 = 5;

pub(crate) struct Pages<'a> {
    api: &'a Api,
    path: String,
    selector: Option<(&'a str, &'a str)>,
    /// `None` after the last page.
    next: Option<String>,
}

impl Api {
    /// `selector` is a parameter of the query, with its value.
    pub(crate) fn pages<'a>(&'a self, path: String, selector: Option<(&'a str, &'a str)>) -> Pages<'a> {
        Pages { api: self, path, selector, next: Some(String::new()) }
    }

    /// Asks again while the server says that it is busy.
    pub(crate) async fn read_patiently(&self, path: String, limit: Duration) -> Result<Reply, ApiError> {
        let mut tries = 1;
        loop {
            match self.send_within(Request::get(path.clone()), limit).await {
                Err(error) if error.is_passing() && error.code().is_some() && tries < MOST_TRIES => {
                    tokio::time::sleep(error.wait(tries)).await;
                }
                reply => return reply,
            }
            tries += 1;
        }
    }
}

impl Pages<'_> {
    pub(crate) async fn read_all<T>(mut self, read: impl Fn(Value) -> Option<T>) -> Result<Vec<T>, ApiError> {
        let mut all = Vec::new();
        while let Some(page) = self.next().await? {
            all.extend(page.root().get("items").items().filter_map(&read));
        }
        Ok(all)
    }

    /// All pages show the same instant.
    pub(crate) async fn next(&mut self) -> Result<Option<Document>, ApiError> {
        let Some(token) = self.next.take() else { return Ok(None) };
        let query = [("limit", PAGE_SIZE), ("continue", &token), self.selector.unwrap_or_default()];
        let page = self.api.read_patiently(with_query(&self.path, &query), PAGE_PATIENCE).await?.document()?;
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
