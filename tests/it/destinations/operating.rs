use axum::http::StatusCode;
use axum::response::IntoResponse;
use serde_json::json;

use super::receiver::Receiver;
use super::{LISTINGS_ONLY, discover};
use crate::rig::{Rig, until};

#[test]
fn a_test_needs_no_service_and_says_whether_it_was_taken() {
    let (rig, willing) = (Rig::new(), Receiver::willing());
    let unwilling = Receiver::answering(|_, _| StatusCode::UNAUTHORIZED.into_response());
    rig.append(&(willing.section("erp") + &unwilling.section("crm")));
    rig.run("destinations test erp").exits(0).prints("erp took the test");
    rig.run("destinations test crm").exits(1).prints("it answered 401");
    rig.run("destinations test other").exits(2).complains("no destination named");
    let attempt = &willing.attempts()[0];
    assert!(attempt.is_signed && attempt.body["type"] == "destination.test");

    let (status, tested) = rig.start().request("POST", "/v1/destinations/test?name=crm", "");
    assert_eq!((status, &tested["delivered"]), (200, &json!(false)));
}

#[test]
fn a_refused_change_can_be_skipped_and_a_replay_sends_all_again_under_the_same_ids() {
    let receiver = Receiver::answering(|body, earlier| {
        let is_mended = earlier.iter().any(|it| it.body["data"]["sku"] == "LATER");
        if body["data"]["sku"] == "POISON" && !is_mended { StatusCode::BAD_REQUEST } else { StatusCode::OK }
            .into_response()
    });
    let rig = Rig::new();
    rig.append(&(receiver.section("erp") + LISTINGS_ONLY));
    let node = rig.start();
    rig.run("destinations skip erp").exits(1).complains("refusing no change");
    discover(&rig, &node, &["POISON"]);
    until("it is stuck", || node.get("/v1/destinations")["items"][0]["refused"].is_string());

    let (status, skipped) = node.request("POST", "/v1/destinations/skip?name=erp", "");
    assert_eq!((status, &skipped["skipped"]), (200, &json!(1)));
    discover(&rig, &node, &["LATER"]);
    assert_eq!(receiver.await_skus(1), ["LATER"]);

    rig.run("destinations replay erp --after oldest").exits(0);
    assert_eq!(receiver.await_skus(3), ["LATER", "LATER", "POISON"]);
    let ids: std::collections::BTreeSet<_> = receiver.attempts().into_iter().map(|it| it.id).collect();
    assert_eq!(ids.len(), 2);
}

#[test]
fn skip_names_the_change_and_the_reply_and_that_change_alone_can_be_sent_again() {
    let receiver = Receiver::answering(|body, earlier| {
        let is_mended = earlier.iter().any(|it| it.body["data"]["sku"] == "LATER");
        match body["data"]["sku"] == "POISON" && !is_mended {
            true => (StatusCode::BAD_REQUEST, "unknown SKU\nat /T0KEN").into_response(),
            false => StatusCode::OK.into_response(),
        }
    });
    let rig = Rig::new();
    rig.append(&(receiver.section("erp").replace("/hook", "/T0KEN") + LISTINGS_ONLY));
    let node = rig.start();
    discover(&rig, &node, &["POISON"]);
    until("it is stuck", || node.get("/v1/destinations")["items"][0]["refused"].is_string());
    for command in ["list", "skip erp", "skipped erp"] {
        let said = rig.run(&format!("destinations {command}"));
        said.exits(0)
            .prints("POISON")
            .prints("400 Bad Request, saying “unknown SKU at /…”")
            .never_says("T0KEN");
    }
    let cursor = node.get("/v1/destinations/skipped?name=erp")["items"][0]["cursor"].clone();
    let resend = format!("destinations resend erp --cursor {}", cursor.as_str().unwrap());
    rig.run(&resend).exits(1).prints("unknown SKU");

    discover(&rig, &node, &["LATER"]);
    receiver.await_skus(1);
    rig.run(&resend).exits(0).prints("erp took the change");
    assert_eq!(receiver.await_skus(2), ["LATER", "POISON"]);
    assert_eq!(receiver.attempts().last().unwrap().id, receiver.attempts()[0].id);
    rig.run(&resend).exits(1).complains("no skipped change");

    let later = receiver.taken()[0]["at"].clone();
    rig.run(&format!("destinations replay erp --from {}", later.as_str().unwrap())).exits(0);
    assert_eq!(receiver.await_skus(3), ["LATER", "LATER", "POISON"]);
}

#[test]
fn a_wrong_destination_is_refused_with_its_cause_and_without_its_url() {
    let cases = [
        ("kind = 'webhook'", "needs a `url`"),
        ("kind = 'sqs'", "either `queue` or `url`"),
        ("kind = 'email'\nurl = 'http://127.0.0.1:0/T0KEN'", "expected one of `webhook`, `slack`, `sqs`"),
        ("kind = 'slack'\nurl = 'hooks.example/T0KEN'", "starts with https://"),
        ("kind = 'webhook'\nurl = 'http://127.0.0.1:0'\nsecret = 'T0KEN!'", "expected whsec_"),
        (
            "kind = 'webhook'\nurl = 'http://127.0.0.1:0'\nsecret = 'whsec_T0KENT0KENT0KENT0KENT0KENT0KENA='",
            "at least 24 bytes",
        ),
        ("kind = 'webhook'\nurl = 'http://127.0.0.1:0'\nprevious_secret = 'T0KEN'", "goes with a `secret`"),
        ("kind = 'slack'\nurl = 'http://127.0.0.1:0/T0KEN'\ntypes = ['listings.*']", "listings.*"),
        (
            "kind = 'slack'\nurl = 'http://127.0.0.1:0'\n[[destinations]]\nname = 'a'\nkind = 'slack'\nurl = 'http://127.0.0.1:0'",
            "two of",
        ),
    ];
    let of_slack = [
        ("problems = ['supressed']", "suppressed"),
        ("problems = ['variation_parent']", "sent to no one"),
        ("types = ['listing.*']\nmin_duration = '5m'", "leave out every `problem.*`"),
        ("changes = false", "goes with a `report`"),
        ("report = { every = 'day' }", "time_zone"),
        ("report = { every = 'day', time_zone = 'Berlin' }", "is no time zone"),
        ("report = { every = 'month', time_zone = 'UTC' }", "`every` must be"),
        ("report = { every = 'day', at = '8am', time_zone = 'UTC' }", "`at` must be"),
    ];
    let of_slack =
        of_slack.map(|(keys, words)| (format!("kind = 'slack'\nurl = 'http://127.0.0.1:0'\n{keys}"), words));
    for (keys, words) in cases.map(|(keys, words)| (keys.to_owned(), words)).into_iter().chain(of_slack) {
        let rig = Rig::new();
        rig.append(&format!("\n[[destinations]]\nname = 'a'\n{keys}\n"));
        rig.run("run").exits(2).complains(words).never_says("T0KEN");
    }
}
