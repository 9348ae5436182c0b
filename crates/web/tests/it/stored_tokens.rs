//! Tokens that are made while running.

use std::time::Duration;

use serde_json::{Value, json};
use trueshelf_app::{Role, Token};

use crate::support::{Api, anonymous, as_admin, column, event};

async fn create(api: &Api, request: Value) -> String {
    api.post("/v1/tokens/create", request.to_string()).await.ok()["secret"].as_str().unwrap().to_owned()
}

async fn status_with(api: &Api, secret: &str, target: &str) -> u16 {
    api.text(anonymous("GET", target).header("x-api-key", secret), "").await.0
}

/// Gives the session's cookie.
async fn sign_in(api: &Api, secret: &str) -> String {
    let (answer, _) = api.raw(anonymous("POST", "/sign-in"), format!("token={secret}")).await;
    answer.headers["set-cookie"].to_str().unwrap().split(';').next().unwrap().to_owned()
}

async fn status_in(api: &Api, cookie: &str, target: &str) -> u16 {
    api.text(anonymous("GET", target).header("cookie", cookie), "").await.0
}

/// Every value that is stored about tokens, with bytes in hexadecimal.
fn stored_values(api: &Api) -> Vec<String> {
    let database = api.database();
    let mut values = Vec::new();
    for table in ["tokens", "sessions", "audit"] {
        let mut statement = database.prepare(&format!("SELECT * FROM {table}")).unwrap();
        let columns = statement.column_count();
        let mut rows = statement.query([]).unwrap();
        while let Some(row) = rows.next().unwrap() {
            values.extend((0..columns).filter_map(|column| match row.get(column).unwrap() {
                rusqlite::types::Value::Text(text) => Some(text),
                rusqlite::types::Value::Blob(bytes) => {
                    Some(bytes.iter().map(|it| format!("{it:02x}")).collect())
                }
                _ => None,
            }));
        }
    }
    values
}

#[tokio::test]
async fn a_token_has_its_role_until_it_is_revoked_and_its_sessions_end_with_it() {
    let api = Api::new().await;
    let secret = create(&api, json!({"name": "ana", "role": "read"})).await;
    let cookie = sign_in(&api, &secret).await;
    assert_eq!(
        [status_with(&api, &secret, "/v1/status").await, status_in(&api, &cookie, "/").await],
        [200; 2]
    );
    assert_eq!(status_with(&api, &secret, "/v1/tokens").await, 403);

    api.post("/v1/tokens/revoke?name=ana", "").await.ok();
    assert_eq!(
        [status_with(&api, &secret, "/v1/status").await, status_in(&api, &cookie, "/").await],
        [401; 2]
    );
    let trail = api.get("/v1/audit?subject=ana&by=admin").await.ok();
    assert_eq!(column(&trail, "action"), ["token_revoked", "token_created"]);
}

#[tokio::test]
async fn a_token_and_its_sessions_stop_at_its_expiry() {
    let api = Api::new().await;
    let secret = create(&api, json!({"name": "ana", "role": "read", "expires": "1h"})).await;
    let cookie = sign_in(&api, &secret).await;
    api.skip(Duration::from_mins(59));
    assert_eq!(status_in(&api, &cookie, "/").await, 200);
    api.skip(Duration::from_mins(1));
    assert_eq!(status_in(&api, &cookie, "/").await, 401);
    api.send(anonymous("GET", "/v1/status").header("x-api-key", secret), "")
        .await
        .assert_problem(401, "expired");
}

#[tokio::test]
async fn a_long_poll_gives_nothing_to_a_token_that_was_revoked_while_it_waited() {
    let api = Api::new().await;
    let secret = create(&api, json!({"name": "ana", "role": "read"})).await;
    let revoke_once_used = async {
        while api.get("/v1/tokens").await.ok()["items"][1]["last_used_at"].is_null() {}
        api.post("/v1/tokens/revoke?name=ana", "").await.ok();
    };
    let (status, ()) = tokio::join!(status_with(&api, &secret, "/v1/changes?wait=2"), revoke_once_used);
    assert_eq!(status, 401);
}

#[tokio::test]
async fn the_last_use_is_written_once_a_minute() {
    let api = Api::new().await;
    let secret = create(&api, json!({"name": "ana", "role": "push"})).await;
    let last_use = async || api.get("/v1/tokens").await.ok()["items"][1]["last_used_at"].clone();
    let push = async || {
        let request = anonymous("POST", "/v1/events").header("x-api-key", &secret);
        api.send(request, event("MUG").to_string()).await.ok();
    };
    assert!(last_use().await.is_null());
    push().await;
    let first = last_use().await;
    api.skip(Duration::from_secs(20));
    push().await;
    assert!(first.is_string() && last_use().await == first);
    api.skip(Duration::from_secs(40));
    push().await;
    assert_ne!(last_use().await, first);
}

#[tokio::test]
async fn nothing_that_is_stored_has_a_secret_or_lets_anyone_in() {
    let api = Api::new().await;
    let secret = create(&api, json!({"name": "ana", "role": "admin"})).await;
    let cookie = sign_in(&api, &secret).await;
    let values = stored_values(&api);
    for hidden in [&secret, &cookie] {
        assert!(!values.concat().contains(hidden.rsplit('_').next().unwrap()));
    }
    let digests: Vec<_> = values.iter().filter(|value| value.len() == 64).collect();
    assert_eq!(digests.len(), 3);
    for digest in digests {
        assert_eq!(status_with(&api, &format!("trueshelf_{digest}"), "/v1/status").await, 401);
        assert_eq!(status_in(&api, &format!("trueshelf_pass=session_{digest}"), "/").await, 401);
    }
    // The signed passes of the file's tokens don't exist for a stored one, so its digest is no key.
    assert_eq!(api.app.start_session("ana"), None);
}

#[tokio::test]
async fn stored_tokens_alone_are_enough_and_signing_out_ends_one_session() {
    let api = Api::new().await;
    let secret = create(&api, json!({"name": "ana", "role": "admin"})).await;
    api.tokens.replace(Vec::new());
    assert!(api.text(anonymous("GET", "/sign-in"), "").await.1.contains("type=\"password\""));
    let cookies = [sign_in(&api, &secret).await, sign_in(&api, &secret).await];
    api.text(anonymous("POST", "/sign-out").header("cookie", &cookies[0]), "").await;
    assert_eq!(
        [status_in(&api, &cookies[0], "/").await, status_in(&api, &cookies[1], "/tokens").await],
        [401, 200]
    );
}

#[tokio::test]
async fn a_stored_token_gains_nothing_from_a_namesake_in_the_file() {
    let api = Api::new().await;
    let secret = create(&api, json!({"name": "ana", "role": "read"})).await;
    api.tokens.replace(vec![Token::new("ana".to_owned(), Role::Admin, &"another".into())]);
    assert_eq!(status_in(&api, &sign_in(&api, &secret).await, "/tokens").await, 403);
}

#[tokio::test]
async fn the_console_shows_a_secret_once_and_in_no_header() {
    let api = Api::new().await;
    let form = "name=ana&role=read&clients=&sellers=ANN,+BOB&warehouses=&expires=";
    let (answer, page) = api.raw(api.browse(Role::Admin, "POST", "/tokens"), form).await;
    let page = String::from_utf8_lossy(&page);
    let secret = page.split_once("id=\"secret\">").unwrap().1.split_once('<').unwrap().0;
    assert_eq!(
        (answer.status.as_u16(), &answer.headers["cache-control"]),
        (200, &"no-store".parse().unwrap())
    );
    assert!(!format!("{:?}", answer.headers).contains(secret) && page.contains("seller ANN, seller BOB"));
    assert_eq!(status_with(&api, secret, "/v1/clients").await, 200);
    for target in ["/tokens", "/audit", "/v1/tokens", "/v1/audit"] {
        let (_, text) = api.text(as_admin("GET", target), "").await;
        assert!(text.contains("ana") && !text.contains(secret), "{target}");
    }
}

#[tokio::test]
async fn a_wrong_request_makes_no_token() {
    let api = Api::new().await;
    for (query, status, words) in [
        ("name=admin&role=read", 409, "configuration file"),
        ("name=a,b&role=read", 400, "no comma"),
        ("name=ana&role=root", 400, "expected one of"),
        ("name=ana&role=read&expires=2020-01-01", 400, "has passed"),
        ("name=ana&role=read&clients=", 400, "`clients` is empty"),
        ("name=ana&role=read&clients=acme", 404, "no client"),
        ("name=ana&role=read&sellers=NOBODY", 400, "NOBODY"),
        ("name=ana&role=read&warehouses=NOWHERE", 400, "NOWHERE"),
    ] {
        api.post(&format!("/v1/tokens/create?{query}"), "").await.assert_problem(status, words);
    }
    api.post("/v1/tokens/revoke?name=read", "").await.assert_problem(409, "SIGHUP");
    assert_eq!(column(&api.get("/v1/tokens").await.ok(), "name"), ["admin", "operator", "push", "read"]);
}
