//! A request's body, within limits of size and time.

use std::time::Duration;

use axum::body::Body;
use axum::http::header::{CONTENT_ENCODING, CONTENT_LENGTH, EXPECT};
use axum::http::{HeaderMap, StatusCode};
use bytes::Bytes;
use http_body_util::{BodyExt, LengthLimitError, Limited};
use tokio::time::timeout;

use crate::problem::Problem;

const MAX_REQUEST_BYTES: usize = 16 << 20;
const SEND_WITHIN: Duration = Duration::from_secs(60);
const DISCARD_FOR: Duration = Duration::from_secs(2);

pub(crate) async fn receive(headers: &HeaderMap, mut body: Body) -> Result<Bytes, Problem> {
    if headers.get(CONTENT_ENCODING).is_some_and(|encoding| encoding != "identity") {
        return Err(Problem::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, "send the body uncompressed"));
    }
    let declared = headers.get(CONTENT_LENGTH).and_then(|length| length.to_str().ok()?.parse::<usize>().ok());
    let mut sending = !headers.contains_key(EXPECT);
    if declared.is_none_or(|length| length <= MAX_REQUEST_BYTES) {
        match timeout(SEND_WITHIN, Limited::new(&mut body, MAX_REQUEST_BYTES).collect()).await {
            Ok(Ok(collected)) => return Ok(collected.to_bytes()),
            Ok(Err(error)) if error.is::<LengthLimitError>() => sending = true,
            Ok(Err(error)) => return Err(Problem::bad_request(format!("can't read the body: {error}"))),
            Err(_) => {
                return Err(Problem::unavailable(format!("the body didn't arrive within {SEND_WITHIN:?}")));
            }
        }
    }
    // Many clients read nothing until they have sent everything, and would see only a broken pipe.
    if sending {
        let _ = timeout(DISCARD_FOR, async { while let Some(Ok(_)) = body.frame().await {} }).await;
    }
    let detail = "a request can be at most 16 MiB, and nothing of this one was stored: send it in parts";
    Err(Problem::new(StatusCode::PAYLOAD_TOO_LARGE, detail))
}
