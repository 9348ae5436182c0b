use std::convert::Infallible;
use std::time::Duration;

use axum::body::Body;
use bytes::Bytes;
use serde_json::{Value, json};

use crate::support::{Answer, Api, US, anonymous, as_admin, column, event, event_of};

const LIMIT: usize = 16 << 20;

fn counts(accepted: u64, duplicate: u64, held: u64, ignored: u64) -> Value {
    json!({"accepted": accepted, "duplicate": duplicate, "held": held, "ignored": ignored})
}

#[tokio::test]
async fn events_come_alone_in_an_array_or_as_json_lines() {
    let api = Api::new().await;
    let bodies = [
        (format!("{:#}", event("A")), counts(1, 0, 0, 0)),
        (json!([event("A"), event("B"), event("C")]).to_string(), counts(2, 1, 0, 0)),
        (format!("{}\r\n\r\n{}\n{}", event("C"), event("D"), event("D")), counts(1, 2, 0, 0)),
        ("[]".to_owned(), counts(0, 0, 0, 0)),
    ];
    for (body, expected) in bodies {
        assert_eq!(api.post("/v1/events", body).await.ok(), expected);
    }
    assert_eq!(column(&api.get("/v1/listings").await.ok(), "sku"), ["A", "B", "C", "D"]);
}

#[tokio::test]
async fn held_and_ignored_events_get_200_so_that_no_one_retries_them() {
    let api = Api::new().await;
    let (mut conflict, mut unwanted) = (event("A"), event("B"));
    conflict["sku"] = "OTHER".into();
    unwanted["notification_type"] = "unwanted".into();

    let answer = api.push(&[event("A"), conflict, unwanted, event_of("EVE", US, "C"), json!(7)]).await;

    assert_eq!(answer, counts(1, 0, 3, 1));
    let held = api.get("/v1/held").await.ok();
    let mut reasons = column(&held, "reason");
    reasons.sort_unstable();
    assert_eq!(reasons, ["conflict", "malformed", "untrusted"]);
    assert_eq!(column(&held, "origin"), ["HTTP, token admin"; 3]);
}

#[tokio::test]
async fn an_empty_or_compressed_body_is_refused() {
    let api = Api::new().await;
    api.post("/v1/events", " \n").await.assert_problem(400, "empty");
    let request = as_admin("POST", "/v1/events").header("content-encoding", "gzip");
    api.send(request, event("A").to_string()).await.assert_problem(415, "uncompressed");
    assert_eq!(api.stored().await, (0, 0));
}

#[tokio::test]
async fn events_in_a_form_are_refused_and_none_of_its_lines_is_held() {
    let api = Api::new().await;
    let part = "Content-Disposition: form-data; name=\"file\"";
    let form = format!("--edge\r\n{part}\r\n\r\n{}\r\n--edge--\r\n", event("A"));
    let request = as_admin("POST", "/v1/events").header("content-type", "multipart/form-data; boundary=edge");
    api.send(request, form).await.assert_problem(415, "--data-binary");
    assert_eq!(api.stored().await, (0, 0));
}

/// Sends two events, with one too large between them that brings the body to `size`.
async fn push_sized(api: &Api, size: usize, declared: bool) -> Answer {
    let (head, tail) = (format!("{}\n{{\"padding\": \"", event("A")), format!("\"}}\n{}", event("B")));
    let padding = "x".repeat(size - head.len() - tail.len());
    let (body, request) = (Bytes::from(head + &padding + &tail), as_admin("POST", "/v1/events"));
    if declared {
        return api.send(request.header("content-length", size), body).await;
    }
    let chunks: Vec<_> =
        body.chunks(100_000).map(|chunk| Ok::<_, Infallible>(body.slice_ref(chunk))).collect();
    api.send(request, Body::from_stream(futures_util::stream::iter(chunks))).await
}

// The clock stands still during blocking work, so a slow machine can't turn this into a 503.
#[tokio::test(start_paused = true)]
async fn a_request_can_be_16_mib_and_nothing_of_a_larger_one_is_stored() {
    for declared in [true, false] {
        let api = Api::new().await;
        push_sized(&api, LIMIT + 1, declared).await.assert_problem(413, "16 MiB");
        assert_eq!(api.stored().await, (0, 0));
        assert_eq!(push_sized(&api, LIMIT, declared).await.ok(), counts(2, 0, 1, 0));
    }
}

#[tokio::test(start_paused = true)]
async fn nothing_is_stored_of_a_body_that_breaks_off_or_stalls() {
    use futures_util::{StreamExt, stream};
    let api = Api::new().await;
    let start = || stream::iter([Ok(format!("{}\n", event("A")))]);

    let broken = start().chain(stream::iter([Err(std::io::Error::other("connection reset"))]));
    api.post("/v1/events", Body::from_stream(broken)).await.assert_problem(400, "connection reset");
    let stalled = start().chain(stream::pending());
    api.post("/v1/events", Body::from_stream(stalled)).await.assert_problem(503, "didn't arrive");
    assert_eq!(api.stored().await, (0, 0));
}

#[tokio::test]
async fn a_failed_commit_is_503_and_the_service_is_unready_until_one_succeeds() {
    let api = Api::new().await;
    let fail = "CREATE TRIGGER fail BEFORE INSERT ON listings BEGIN SELECT RAISE(ABORT, 'disk full'); END";
    api.database().execute_batch(fail).unwrap();

    let answer = api.post("/v1/events", event("A").to_string()).await;
    answer.assert_problem(503, "database");
    assert_eq!(answer.headers["retry-after"], "5");
    assert_eq!(api.stored().await, (0, 0));
    api.send(anonymous("GET", "/readyz"), "").await.assert_problem(503, "not taking writes");
    assert_eq!(api.get("/healthz").await.status, 200);

    api.database().execute_batch("DROP TRIGGER fail").unwrap();
    assert_eq!(api.push(&[event("A")]).await, counts(1, 0, 0, 0));
    assert_eq!(api.get("/readyz").await.status, 200);
}

/// Moves the paused clock, which blocking work would hold still, until `work` ends.
async fn with_time_passing<T>(work: impl Future<Output = T>) -> (T, Duration) {
    let (started, mut work) = (tokio::time::Instant::now(), std::pin::pin!(work));
    loop {
        tokio::select! {
            biased;
            done = &mut work => return (done, started.elapsed()),
            () = tokio::time::advance(Duration::from_millis(100)) => {}
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_slow_commit_is_503_before_eventbridge_gives_up_and_is_safe_to_retry() {
    let api = Api::new().await;
    let lock = api.database();
    lock.execute_batch("BEGIN IMMEDIATE").unwrap();

    let (answer, waited) = with_time_passing(api.post("/v1/events", event("A").to_string())).await;
    answer.assert_problem(503, "in time");
    assert_eq!((waited.as_secs(), answer.headers["retry-after"].as_bytes()), (4, &b"5"[..]));
    let large = event("A").to_string() + &"\n".repeat(2 << 20);
    assert_eq!(with_time_passing(api.post("/v1/events", large)).await.1.as_secs(), 6);
    with_time_passing(api.get("/readyz")).await.0.assert_problem(503, "not taking writes");

    drop(lock);
    api.push(&[event("A")]).await;
    assert_eq!(api.stored().await, (1, 0));
}

#[tokio::test]
async fn guarantee_01_a_broken_array_of_any_size_is_refused_and_nothing_of_it_is_stored() {
    let api = Api::new().await;
    for count in [2, 2000] {
        let events = Vec::from_iter((0..count).map(|number| event(&format!("MUG-{number}")).to_string()));
        let body = format!("[{},\n{{\"sku\": \"12\" ruler\"}}]", events.join(","));
        api.post("/v1/events", body).await.assert_problem(400, "broken or cut short at line 2");
    }
    assert_eq!(api.stored().await, (0, 0));
}
