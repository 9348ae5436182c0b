//! Tokens, and each way in which Amazon refuses them.

use serde_json::json;
use trueshelf_core::{Credentials, Refusal};
use trueshelf_sim::{CLIENT_SECRET, Effect, Fault, Operation, refresh_token};

use crate::rig::*;

async fn refusal(rig: &Rig) -> Refusal {
    match rig.credentials().await {
        Credentials::Refused(refusal) => refusal,
        other => panic!("the credentials are {other:?}"),
    }
}

fn denied(details: &str) -> Fault {
    error_reply(403, "Unauthorized", "Access to requested resource is denied.", details)
}

/// Its description echoes both secrets.
fn login_error(status: u16, error: &str) -> Fault {
    let description = format!("Refused {} with {CLIENT_SECRET}", refresh_token(SELLER));
    reply(status, json!({ "error": error, "error_description": description })).on(Operation::Token)
}

#[tokio::test(start_paused = true)]
async fn each_refusal_is_named_with_its_fix_shows_no_secret_and_clears_unaided() {
    let unreadable = json!({ "access_token": "Atza|x", "expires_in": refresh_token(SELLER) });
    let cases = [
        (denied("The LWA secret token you provided has expired."), "client_secret_expired", "Rotate"),
        (denied("The access token you provided has expired."), "access_token_rejected", "authorise"),
        (
            denied("The access token you provided is revoked, malformed or invalid."),
            "access_token_rejected",
            "authorise",
        ),
        (denied("Access token is missing in the request header."), "access_token_missing", "proxy"),
        (denied(""), "forbidden", "Product Listing role"),
        (login_error(401, "invalid_client"), "client_invalid", "`client_id`"),
        (login_error(400, "invalid_grant"), "refresh_token_invalid", "`refresh_token`"),
        (login_error(400, "unauthorized_client"), "refresh_token_foreign", "`client_id`"),
        (login_error(400, "invalid_request"), "login_malformed", "empty"),
        (login_error(500, "server_error"), "login_failed", "`token_endpoint`"),
        (login_error(429, "slow_down"), "login_failed", "`token_endpoint`"),
        (reply(200, unreadable).on(Operation::Token), "login_failed", "`token_endpoint`"),
    ];
    for (fault, code, fix) in cases {
        let rig = Rig::new().await;
        rig.amazon.fault(fault);
        rig.backlog(SELLER, 3).await;
        let _service = rig.serve().await;
        pass(2.5).await;

        let refusal = refusal(&rig).await;
        assert!(refusal.code == code && refusal.fix.contains(fix), "{refusal:?} is not {code}");
        let shown = json!([rig.status().await, rig.listing("SKU-0000").await]).to_string();
        assert!(["Atza|", "Atzr|", CLIENT_SECRET].iter().all(|secret| !shown.contains(secret)), "{shown}");

        rig.amazon.clear_faults();
        rig.until_verified(10.0).await;
        pass(1.0).await;
        assert_eq!(rig.credentials().await, Credentials::Ok);
    }
}

#[tokio::test(start_paused = true)]
async fn an_answer_that_echoes_the_access_token_is_not_repeated() {
    let echoes = [
        error_reply(400, "InvalidInput", "Bad header x-amz-access-token:Atza|abc", ""),
        reply(200, json!({ "sku": MUG, "summaries": "Atza|abc" })),
    ];
    for fault in echoes {
        let rig = Rig::new().await;
        rig.amazon.fault(fault);
        rig.change(MUG, mug()).await;
        let _service = rig.serve().await;
        let error = rig.listing(MUG).await.error.unwrap();
        assert!(!error.contains("Atza|"), "{error}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_404_from_something_else_does_not_vouch_for_the_credentials() {
    let rig = Rig::new().await;
    rig.amazon.fault(reply(404, "<html>Not Found</html>"));
    rig.change(MUG, mug()).await;
    let _service = rig.serve().await;
    pass(1.5).await;
    assert_eq!(rig.credentials().await, Credentials::Untried);
}

#[tokio::test(start_paused = true)]
async fn a_token_that_expires_early_is_replaced_once_and_fails_no_key() {
    let rig = Rig::new().await;
    rig.amazon.set_latency(secs(0.05));
    rig.change(MUG, mug()).await;
    let _service = rig.serve().await;
    pass(2.0).await;
    rig.amazon.expire_tokens();
    rig.backlog(SELLER, 43).await;
    rig.until_verified(0.9).await;
    assert_eq!(rig.amazon.calls().tokens, 2);
}

#[tokio::test(start_paused = true)]
async fn a_token_is_renewed_before_it_expires() {
    let rig = Rig::new().await;
    let client = trueshelf_amazon::Client::new(
        rig.settings.amazon.clone().unwrap().application,
        rig.wire.clone(),
        std::sync::Arc::default(),
    );
    let account =
        client.account(key(MUG).seller_id, trueshelf_core::Region::Na, secret(&refresh_token(SELLER)), None);
    for _ in 0..120 {
        account.try_permit(trueshelf_amazon::Operation::Get).await.unwrap().get(&key(MUG)).await.unwrap();
        pass(60.0).await;
    }
    assert_eq!(rig.amazon.calls().tokens, 3);
}

#[tokio::test(start_paused = true)]
async fn a_secret_that_cannot_be_read_is_named_and_read_again() {
    let rig = Rig::new().await;
    *rig.client_secret.lock() = Err("secret.txt is missing".into());
    rig.change(MUG, mug()).await;
    let _service = rig.serve().await;
    pass(1.5).await;
    let refusal = refusal(&rig).await;
    assert!(refusal.code == "secret_unreadable" && refusal.problem.contains("secret.txt"), "{refusal:?}");

    *rig.client_secret.lock() = Ok(CLIENT_SECRET.into());
    rig.until_verified(2.0).await;
}

#[tokio::test(start_paused = true)]
async fn report_20_an_expired_secret_pauses_reads_but_not_intake_until_its_source_changes() {
    let rig = Rig::with(Setup::two_sellers()).await;
    rig.change(MUG, mug()).await;
    let _service = rig.serve().await;
    rig.amazon.rotate_secret("rotated");
    rig.enqueue(30);
    rig.backlog(OTHER, 30).await;
    pass(60.0).await;

    assert_eq!(refusal(&rig).await.code, "client_secret_expired");
    assert_eq!((rig.status().await.dirty, rig.queue.depth().total()), (60, 0));
    assert!(rig.amazon.requests().len() <= 30, "{:?}", rig.amazon.calls());

    *rig.client_secret.lock() = Ok("rotated".into());
    rig.until_verified(31.0).await;
    rig.assert_equal_to_amazon().await;
}

#[tokio::test(start_paused = true)]
async fn report_20_a_broken_seller_does_not_take_every_probe() {
    for broken in [SELLER, OTHER] {
        let rig = Rig::with(Setup::two_sellers()).await;
        rig.amazon.rotate_secret("rotated");
        rig.amazon.fault(Fault::new(Effect::Throttle).seller(broken));
        rig.backlog(SELLER, 1).await;
        rig.backlog(OTHER, 1).await;
        let _service = rig.serve().await;
        pass(0.5).await;
        *rig.client_secret.lock() = Ok("rotated".into());
        until(3.2, async || rig.status().await.dirty == 1).await;
    }
}

#[tokio::test(start_paused = true)]
async fn report_21_a_wave_of_403s_is_probed_gently_and_outlived_with_all_work_intact() {
    let rig = Rig::with(Setup { pollers: 0, ..Setup::default() }).await;
    rig.amazon.fault(Fault::new(Effect::Forbidden));
    rig.backlog(SELLER, 400).await;
    let _service = rig.serve().await;
    pass(300.0).await;
    assert_eq!((refusal(&rig).await.code.as_str(), rig.status().await.dirty), ("forbidden", 400));
    // The calls that showed the wave, and then a probe every five seconds.
    assert!(rig.amazon.requests().len() <= 15 + 300 / 5, "{:?}", rig.amazon.calls());

    rig.amazon.clear_faults();
    let gets = rig.amazon.calls().gets;
    rig.until_verified(55.0).await;
    assert!(rig.amazon.calls().gets - gets <= 110, "the backlog should still go by search");
    rig.assert_equal_to_amazon().await;
}
