use trueshelf_app::{Role, Token};

use crate::support::{Api, ROLES, anonymous, event, secret};

const READERS: &[Role] = &[Role::Admin, Role::Operator, Role::Read];

/// Every guarded route: who may use it, what they get, and what the other roles get.
const ROUTES: [(&str, &str, &[Role], u16, u16); 9] = [
    ("POST", "/v1/events", &[Role::Admin, Role::Operator, Role::Push], 200, 401),
    (
        "POST",
        "/v1/listings/refresh?seller=ANN&marketplace=US&sku=MUG",
        &[Role::Admin, Role::Operator],
        202,
        403,
    ),
    ("GET", "/v1/status", READERS, 200, 403),
    ("GET", "/v1/sellers", READERS, 200, 403),
    ("GET", "/v1/listings", READERS, 200, 403),
    ("GET", "/v1/listings/show?seller=ANN&marketplace=US&sku=MUG", READERS, 200, 403),
    ("GET", "/v1/held", READERS, 200, 403),
    ("GET", "/v1/held/1", READERS, 200, 403),
    ("GET", "/v1/changes", READERS, 200, 403),
];

fn body_for(target: &str) -> String {
    if target == "/v1/events" { event("MUG").to_string() } else { String::new() }
}

#[tokio::test]
async fn each_role_gets_its_routes_and_no_others_by_either_header() {
    let api = Api::new().await;
    api.push(&[event("MUG"), "junk".into()]).await;
    for (method, target, allowed, success, refusal) in ROUTES {
        for role in ROLES {
            for (name, scheme) in
                [("authorization", "Bearer "), ("authorization", "bearer  "), ("x-api-key", "")]
            {
                let request = anonymous(method, target).header(name, format!("{scheme}{}", secret(role)));
                let answer = api.send(request, body_for(target)).await;
                if allowed.contains(&role) {
                    assert_eq!(answer.status, success, "{role} on {target}: {}", answer.body);
                } else {
                    answer.assert_problem(refusal, &format!("role `{role}`"));
                }
            }
        }
    }
}

#[tokio::test]
async fn a_missing_or_wrong_token_is_401_and_changes_nothing() {
    let api = Api::new().await;
    let attempts = [
        ("accept", "*/*", "send a token"),
        ("authorization", "secret-of-admin", "send a token"),
        ("authorization", "Basic secret-of-admin", "send a token"),
        ("authorization", "Bearer secret-of-admi", "not a configured one"),
        ("authorization", "Bearer ", "not a configured one"),
        ("x-api-key", "SECRET-OF-ADMIN", "not a configured one"),
        ("x-api-key", "", "not a configured one"),
    ];
    for (method, target, ..) in ROUTES {
        for (name, value, words) in attempts {
            let answer = api.send(anonymous(method, target).header(name, value), body_for(target)).await;
            answer.assert_problem(401, words);
            assert_eq!(answer.headers["www-authenticate"], "Bearer");
        }
    }
    assert_eq!(api.get("/v1/status").await.ok()["listings"], 0);
}

#[tokio::test]
async fn with_no_token_configured_only_the_health_checks_answer() {
    let api = Api::new().await;
    api.tokens.replace(Vec::new());
    for (method, target, ..) in ROUTES {
        let request = anonymous(method, target).header("x-api-key", secret(Role::Admin));
        api.send(request, body_for(target)).await.assert_problem(401, "[[http.tokens]]");
    }
    for target in ["/healthz", "/readyz"] {
        assert_eq!(api.send(anonymous("GET", target), "").await.ok()["status"], "ok");
    }
}

#[tokio::test]
async fn a_proxys_own_authorization_does_not_hide_the_api_key() {
    let api = Api::new().await;
    let request = anonymous("GET", "/v1/status").header("authorization", "Bearer of-the-proxy");
    assert_eq!(api.send(request.header("x-api-key", secret(Role::Read)), "").await.status, 200);
}

#[tokio::test]
async fn a_secret_need_not_be_ascii() {
    let api = Api::new().await;
    api.tokens.replace(vec![Token::new("ops".to_owned(), Role::Read, &"contraseña".into())]);
    for (name, value) in [("authorization", "Bearer contraseña"), ("x-api-key", "contraseña")] {
        assert_eq!(
            api.send(anonymous("GET", "/v1/status").header(name, value.as_bytes()), "").await.status,
            200
        );
    }
}

#[tokio::test]
async fn unknown_routes_and_methods_are_problems_too() {
    let api = Api::new().await;
    api.get("/v1/listing").await.assert_problem(404, "no such route");
    let answer = api.get("/v1/events").await;
    answer.assert_problem(405, "another method");
    assert_eq!(answer.headers["allow"], "POST");
}

#[tokio::test(start_paused = true)]
async fn guesses_are_slowed_after_ten_and_a_right_or_merely_stale_token_never_is() {
    let api = Api::new().await;
    let seconds = async |token: String| {
        let start = tokio::time::Instant::now();
        api.send(anonymous("GET", "/v1/status").header("x-api-key", token), "").await;
        start.elapsed().as_secs()
    };
    for guess in 0..12 {
        assert_eq!(seconds(format!("guess-{guess}")).await, if guess < 10 { 0 } else { 2 });
    }
    assert_eq!([seconds("guess-0".to_owned()).await, seconds(secret(Role::Read)).await], [0, 0]);
}
