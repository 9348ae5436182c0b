//! A request's body, within limits of size and time.

use std::time::Duration;

use axum::body::Body;
use axum::http::header::{CONTENT_ENCODING, CONTENT_LENGTH, CONTENT_TYPE, EXPECT};
use axum::http::{HeaderMap, StatusCode};
use bytes::Bytes;
use http_body_util::{BodyExt, LengthLimitError, Limited};
use tokio::sync::{Semaphore, SemaphorePermit};
use tokio::time::timeout;

use crate::problem::Problem;

pub(crate) const MAX_REQUEST_BYTES: usize = 16 << 20;
const MAX_FORM_BYTES: usize = 64 << 10;
const SEND_FORM_WITHIN: Duration = Duration::from_secs(10);
pub(crate) const SEND_WITHIN: Duration = Duration::from_secs(60);
const DISCARD_FOR: Duration = Duration::from_secs(2);

/// Held by the one request at a time that may be larger than [`MAX_REQUEST_BYTES`].
pub(crate) type LargeBody = Option<SemaphorePermit<'static>>;

/// Waits for its turn, if the body may be large.
pub(crate) async fn turn_if_large(headers: &HeaderMap) -> LargeBody {
    static TURN: Semaphore = Semaphore::const_new(1);
    match declared_length(headers) {
        Some(..=MAX_REQUEST_BYTES) => None,
        _ => TURN.acquire().await.ok(),
    }
}

fn declared_length(headers: &HeaderMap) -> Option<usize> {
    headers.get(CONTENT_LENGTH)?.to_str().ok()?.parse().ok()
}

async fn receive_up_to(limit: usize, headers: &HeaderMap, mut body: Body) -> Result<Bytes, Problem> {
    if headers.get(CONTENT_ENCODING).is_some_and(|encoding| encoding != "identity") {
        return Err(Problem::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, "send the body uncompressed"));
    }
    let mut sending = !headers.contains_key(EXPECT);
    if declared_length(headers).is_none_or(|length| length <= limit) {
        match timeout(SEND_WITHIN, Limited::new(&mut body, limit).collect()).await {
            Ok(Ok(collected)) => return Ok(collected.to_bytes()),
            Ok(Err(error)) if error.is::<LengthLimitError>() => sending = true,
            Ok(Err(error)) => return Err(Problem::bad_request(format!("can't read the body: {error}"))),
            Err(_) => return Err(too_slow(SEND_WITHIN)),
        }
    }
    // Many clients read nothing until they have sent everything, and would see only a broken pipe.
    if sending {
        let _ = timeout(DISCARD_FOR, async { while let Some(Ok(_)) = body.frame().await {} }).await;
    }
    let detail = format!(
        "a request can be at most {} MiB, and nothing of this one was stored: send it in parts",
        limit >> 20
    );
    Err(Problem::new(StatusCode::PAYLOAD_TOO_LARGE, detail))
}

/// A body that is a file or events, and no form around them.
pub(crate) async fn receive_file(limit: usize, headers: &HeaderMap, body: Body) -> Result<Bytes, Problem> {
    let bytes = receive_up_to(limit, headers, body).await?;
    // A form's own lines would pass for a sheet's title and last row, or be held as broken events.
    let media_type = headers.get(CONTENT_TYPE).map(|value| value.as_bytes().to_ascii_lowercase());
    if media_type.is_some_and(|media_type| media_type.starts_with(b"multipart/")) {
        let detail =
            "send the file itself as the body, as `curl --data-binary @FILE` does, and not in a form";
        return Err(Problem::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, detail));
    }
    Ok(bytes)
}

/// A body that has only a few parameters.
pub(crate) async fn receive_form(body: Body) -> Result<Bytes, Problem> {
    let received = timeout(SEND_FORM_WITHIN, axum::body::to_bytes(body, MAX_FORM_BYTES)).await;
    received.map_err(|_| too_slow(SEND_FORM_WITHIN))?.map_err(|error| {
        Problem::bad_request(format!("can't read the body, which can be at most 64 KiB: {error}"))
    })
}

pub(crate) fn too_slow(limit: Duration) -> Problem {
    Problem::unavailable(format!("the body didn't arrive within {limit:?}"))
}
