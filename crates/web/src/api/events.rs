//! The routes that take events. The statuses are chosen for EventBridge, which retries 401, 409, 429 and 5xx,
//! drops on any other 4xx, and waits five seconds.

use std::time::Duration;

use aide::axum::routing::{ApiMethodRouter, post_with};
use aide::generate::in_context;
use axum::Json;
use axum::extract::Request;
use schemars::json_schema;
use tokio::time::timeout;
use trueshelf_app::events::{Counts, PushEvents};
use trueshelf_app::{App, Upload};
use trueshelf_core::event::MessageKind;

use super::answers::{fails, media};
use super::extract::{Authorised, describe_upload};
use crate::body;
use crate::problem::Problem;

const COMMIT_WITHIN: Duration = Duration::from_secs(4);
/// A repeat takes nearly as long as the first try, so a large body that ran out of time would never get through.
/// EventBridge's events are under a mebibyte.
const MORE_FOR_EACH_MIB: Duration = Duration::from_secs(1);

pub(super) fn routes() -> Vec<(&'static str, ApiMethodRouter<App>)> {
    vec![
        ("/v1/events", route(MessageKind::Listings, "Take in notifications.")),
        ("/v1/catalog-events", route(MessageKind::Catalog, "Take in catalogue events.")),
    ]
}

fn route(kind: MessageKind, summary: &str) -> ApiMethodRouter<App> {
    let events =
        json_schema!({"anyOf": [{"type": "object"}, {"type": "array", "items": {"type": "object"}}]});
    let content = media("application/json", events);
    post_with(
        move |caller: Authorised<Upload<PushEvents>>, request: Request| push(kind, caller, request),
        |mut operation| {
            in_context(|context| {
                describe_upload(
                    context,
                    operation.inner_mut(),
                    content,
                    "One event, an array of them, or JSON Lines.",
                )
            });
            let refusal = match kind {
                MessageKind::Listings => {
                    &[(409, "The token has a scope, and an event is not of one of its sellers")]
                }
                MessageKind::Catalog => {
                    &[(403, "The token has a scope, and the catalogue is the whole installation's")]
                }
            };
            fails(refusal)(operation).summary(summary)
        },
    )
}

async fn push(
    kind: MessageKind,
    caller: Authorised<Upload<PushEvents>>,
    request: Request,
) -> Result<Json<Counts>, Problem> {
    let (parts, body) = request.into_parts();
    let bytes = body::receive_file(body::MAX_REQUEST_BYTES, &parts.headers, body).await?;
    let allowed = COMMIT_WITHIN + MORE_FOR_EACH_MIB * (bytes.len() >> 20) as u32;
    let storing = caller.call(Upload::over_http(PushEvents(kind), bytes, &caller.caller));
    let too_slow = |_| Problem::unavailable("the events couldn't all be stored in time: send them all again");
    timeout(allowed, storing).await.map_err(too_slow)?.map(Json)
}
