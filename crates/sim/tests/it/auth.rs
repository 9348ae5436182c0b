use axum::body::Body;
use axum::http::Request;
use tokio::time::advance;
use trueshelf_sim::{CLIENT_SECRET, US};

use crate::support::{Client, ITEMS, SECOND, SELLER, call, exchange, unlimited};

#[tokio::test(start_paused = true)]
async fn the_token_endpoint_names_what_is_wrong() {
    let Client { amazon, .. } = Client::with_mug(unlimited()).await;
    for (grant_type, seller, secret, status, error) in [
        ("password", SELLER, CLIENT_SECRET, 400, "unsupported_grant_type"),
        ("refresh_token", SELLER, "wrong", 401, "invalid_client"),
        ("refresh_token", "A2STRANGER", CLIENT_SECRET, 400, "invalid_grant"),
    ] {
        let answer = exchange(&amazon, grant_type, seller, secret).await;
        assert_eq!((answer.status, answer.body["error"].as_str()), (status, Some(error)));
    }
}

#[tokio::test(start_paused = true)]
async fn a_token_expires_after_its_lifetime_or_on_demand() {
    let client = Client::with_mug(unlimited()).await;
    advance(3599 * SECOND).await;
    assert_eq!(client.get("MUG").await.status, 200);
    advance(SECOND).await;
    assert_eq!(client.get("MUG").await.refusal(), "The access token you provided has expired.");

    let client = Client::sign_in(&client.amazon, SELLER, CLIENT_SECRET).await;
    client.amazon.expire_tokens();
    assert_eq!(client.get("MUG").await.refusal(), "The access token you provided has expired.");
}

#[tokio::test(start_paused = true)]
async fn a_revoked_seller_is_refused_until_restored() {
    let client = Client::with_mug(unlimited()).await;
    client.amazon.revoke(SELLER);
    assert!(client.get("MUG").await.refusal().contains("revoked"));
    let answer = exchange(&client.amazon, "refresh_token", SELLER, CLIENT_SECRET).await;
    assert_eq!(answer.body["error"], "invalid_grant");
    client.amazon.restore(SELLER);
    assert_eq!(client.get("MUG").await.status, 200);
}

#[tokio::test(start_paused = true)]
async fn an_old_secret_buys_tokens_that_do_not_work() {
    let before = Client::with_mug(unlimited()).await;
    before.amazon.rotate_secret("new");
    let after = Client::sign_in(&before.amazon, SELLER, CLIENT_SECRET).await;
    for client in [&before, &after] {
        assert_eq!(client.get("MUG").await.refusal(), "The LWA secret token you provided has expired.");
    }
    assert_eq!(Client::sign_in(&before.amazon, SELLER, "new").await.get("MUG").await.status, 200);
}

#[tokio::test(start_paused = true)]
async fn a_read_needs_the_sellers_own_token_and_a_user_agent() {
    let client = Client::with_mug(unlimited()).await;
    let other = Client::sign_in(&client.amazon, "A2OTHER", CLIENT_SECRET).await;
    assert_eq!(Client { token: other.token, ..client.clone() }.get("MUG").await.refusal(), "");

    let get = || Request::get(format!("{ITEMS}/{SELLER}/MUG?marketplaceIds={US}"));
    let answer = call(client.amazon.router(), get().body(Body::empty()).unwrap()).await;
    assert_eq!(answer.refusal(), "Access token is missing in the request header.");
    let anonymous = get().header("x-amz-access-token", &client.token).body(Body::empty()).unwrap();
    assert_eq!(call(client.amazon.router(), anonymous).await.status, 400);
}
