//! Guarantee 13, on every route.
//!
//! Each request goes to two installations: one with our client alone, and one that has another client too. The answers
//! must be the same. So none has a string of theirs, no count includes them, and an answer about them is the answer
//! about what doesn't exist.

use std::collections::{BTreeMap, BTreeSet};

use trueshelf_app::Role;

use super::clients::{Installation, MARK, NOBODY, OURS, THEIRS};
use super::requests::{Request, every_request, links};
use crate::support::{anonymous, secret};

#[tokio::test]
async fn guarantee_13_a_token_sees_and_touches_only_its_own_on_sqlite() {
    walk(false).await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL: run scripts/test"]
async fn guarantee_13_a_token_sees_and_touches_only_its_own_on_postgres() {
    walk(true).await;
}

async fn walk(on_postgres: bool) {
    let alone = Installation::of(&[OURS], on_postgres).await;
    let beside = Installation::of(&[OURS, THEIRS], on_postgres).await;
    let requests = every_request(&beside.api).await;
    let plain = Vec::from_iter(requests.iter().filter(|it| it.method == "GET" && it.target == it.route));
    // What must not change: all that their token sees, and all that only a token for everything does.
    let admin = secret(Role::Admin);
    let mut watched = Vec::new();
    // These count our own requests and changes too.
    let moving = ["/metrics", "/destinations", "/v1/destinations"];
    for request in plain.into_iter().filter(|it| !moving.contains(&it.route.as_str())) {
        let is_whole = beside.answer(THEIRS.name, request).await.status == 403;
        let token = if is_whole { admin.as_str() } else { THEIRS.name };
        watched.push((token, request, beside.answer(token, request).await));
    }
    let marked =
        watched.iter().filter(|(token, _, answer)| *token == THEIRS.name && has_mark(&answer.text)).count();
    assert!(marked > 30, "their own token finds their strings on only {marked} routes");

    let mut faults = Vec::new();
    let mut statuses = BTreeMap::<_, BTreeSet<u16>>::new();
    let mut offered = BTreeSet::new();
    for request in &requests {
        let is_short = request.target.matches('=').count() <= 1;
        for token in is_short.then_some(NOBODY).into_iter().chain([OURS.name]) {
            let (expected, answer) =
                tokio::join!(alone.answer(token, request), beside.answer(token, request));
            let is_leak = request.method == "GET" && has_mark(&answer.text) && !has_mark(&request.target);
            if answer != expected || is_leak || answer.status >= 500 {
                faults.push(format!("{token}: {request:?}\n{}", difference(&expected, &answer)));
            }
            if token == OURS.name {
                statuses.entry((&request.method, &request.route)).or_default().insert(answer.status);
                offered.extend(links(&answer.text).filter(|_| request.target == request.route));
            }
        }
    }
    for (token, request, before) in watched {
        let after = beside.answer(token, request).await;
        faults.extend(
            (before != after).then(|| format!("changed: {request:?}\n{}", difference(&before, &after))),
        );
    }
    for link in offered {
        let (status, _) = beside.api.text(anonymous("GET", &link).header("x-api-key", OURS.name), "").await;
        faults.extend((status == 403).then(|| format!("a page offers {link}, which is forbidden")));
    }
    for (route, statuses) in statuses {
        let is_untried = statuses == [400].into();
        faults.extend(
            is_untried.then(|| format!("{route:?} took no request: add its parameters to `Client::values`")),
        );
    }
    assert!(
        faults.is_empty(),
        "{} of {}:\n\n{}",
        faults.len(),
        requests.len(),
        faults[..faults.len().min(20)].join("\n\n")
    );
}

#[derive(Debug, PartialEq)]
struct Answer {
    status: u16,
    /// The headers and the body.
    text: String,
}

impl Installation {
    async fn answer(&self, token: &str, request: &Request) -> Answer {
        let head = anonymous(&request.method, &request.target).header("x-api-key", token);
        let (parts, body) =
            self.api.raw(head.header("content-type", request.content_type()), request.body.clone()).await;
        // A workbook has the time at which it was written. Its rows are those of the CSV.
        let is_workbook = body.starts_with(b"PK");
        let headers = Vec::from_iter(parts.headers.iter().filter(|(name, _)| *name != "content-length"));
        let text = format!("{headers:?} {}", String::from_utf8_lossy(if is_workbook { &[] } else { &body }));
        Answer { status: parts.status.as_u16(), text: without_cursors(&text, &self.epoch) }
    }
}

/// There is one feed, so a place in it counts everyone's changes.
fn without_cursors(text: &str, epoch: &str) -> String {
    let mut parts = text.split(epoch);
    let start = parts.next().unwrap_or_default().to_owned();
    parts.fold(start, |text, part| text + "CURSOR" + part.trim_start_matches(|c: char| c.is_ascii_hexdigit()))
}

fn has_mark(text: &str) -> bool {
    text.to_uppercase().contains(MARK)
}

fn difference(expected: &Answer, found: &Answer) -> String {
    let same = expected.text.chars().zip(found.text.chars()).take_while(|(a, b)| a == b).count();
    let around = |it: &Answer| {
        format!(
            "{} …{}…",
            it.status,
            String::from_iter(it.text.chars().skip(same.saturating_sub(100)).take(300))
        )
    };
    format!("expected {}\n   found {}", around(expected), around(found))
}
