//! A page of listings. Each brings its document, so a long page is read and sent in parts, and a request holds one
//! part at a time however slowly its client reads.
//!
//! The parts are read as a client would read shorter pages, and `feed_cursor` is the first one's.

use aide::OperationOutput;
use aide::generate::GenContext;
use aide::openapi::{self, Operation};
use axum::Json;
use axum::body::Body;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use futures_util::{StreamExt, stream};
use trueshelf_app::listings::{ListListings, ListingFilter};
use trueshelf_app::{App, Caller, FeedPage, Paging};
use trueshelf_core::change::FeedCursor;
use trueshelf_core::listing::ListedListing;

use super::query::Asked;
use crate::problem::{Problem, log_broken_off};

const PART: usize = 100;

type Page = FeedPage<ListedListing>;

pub(super) struct ListingPage(Response);

/// A failure after the first part breaks off the answer, so a short page is never taken for a whole one.
pub(super) async fn list(mut asked: Asked<ListListings>) -> Result<ListingPage, Problem> {
    let limit = asked.request.paging.limit.filter(|it| *it > PART && Some(*it) <= Paging::LARGEST.limit);
    let Some(left) = limit else { return Ok(ListingPage(Json(asked.answer().await?).into_response())) };
    asked.request.paging.limit = Some(PART);
    let app = asked.authorised.app.clone();
    let caller = asked.authorised.caller.clone();
    let filter = asked.request.filter.clone();
    let first = asked.answer().await?;

    let mut rest = Rest { app, caller, filter, feed_cursor: first.feed_cursor, left, after: None };
    let start = rest.write(b"{\"items\":[", first);
    let rest = stream::try_unfold(rest, |mut rest| async move {
        let part = rest.next_part().await.inspect_err(log_broken_off)?;
        Ok::<_, trueshelf_app::Error>(part.map(|part| (part, rest)))
    });
    let body = Body::from_stream(stream::iter([Ok(start)]).chain(rest));
    Ok(ListingPage(([(CONTENT_TYPE, "application/json")], body).into_response()))
}

/// What is still to be sent of a page.
struct Rest {
    app: App,
    caller: Caller,
    filter: ListingFilter,
    feed_cursor: FeedCursor,
    /// How many more listings the page has room for.
    left: usize,
    /// None once the page has ended.
    after: Option<String>,
}

impl Rest {
    async fn next_part(&mut self) -> trueshelf_app::Result<Option<Vec<u8>>> {
        let after @ Some(_) = self.after.take() else { return Ok(None) };
        let paging = Paging { limit: Some(self.left.min(PART)), after };
        let part = self.app.call(&self.caller, ListListings { filter: self.filter.clone(), paging }).await?;
        // The listings that were to follow may have stopped matching.
        let separator: &[u8] = if part.items.is_empty() { b"" } else { b"," };
        Ok(Some(self.write(separator, part)))
    }

    fn write(&mut self, start: &[u8], Page { items, next, .. }: Page) -> Vec<u8> {
        self.left -= items.len();
        let mut bytes = start.to_vec();
        for (index, item) in items.into_iter().enumerate() {
            bytes.extend((index > 0).then_some(b','));
            serde_json::to_writer(&mut bytes, &item).expect("a listing serialises");
        }
        if self.left > 0 && next.is_some() {
            self.after = next;
        } else {
            let [next, feed_cursor] = [serde_json::json!(next), serde_json::json!(self.feed_cursor)];
            bytes.extend(format!("],\"next\":{next},\"feed_cursor\":{feed_cursor}}}").into_bytes());
        }
        bytes
    }
}

impl IntoResponse for ListingPage {
    fn into_response(self) -> Response {
        self.0
    }
}

impl OperationOutput for ListingPage {
    type Inner = Page;

    fn inferred_responses(
        context: &mut GenContext,
        operation: &mut Operation,
    ) -> Vec<(Option<openapi::StatusCode>, openapi::Response)> {
        Json::<Page>::inferred_responses(context, operation)
    }
}
