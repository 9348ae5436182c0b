//! Every route of the router, with no token, a wrong one and each role.

use axum::http::Method;
use trueshelf_app::Role;

use crate::support::{Api, ROLES, anonymous, secret};

const OPEN: [&str; 7] = [
    "/healthz",
    "/readyz",
    "/sign-in",
    "/sign-out",
    "/assets/console.css",
    "/assets/console.js",
    "/assets/icon.svg",
];
const PUSHED_TO: [&str; 3] = ["/v1/events", "/v1/catalog-events", "/v1/writes"];
const ADMIN_ONLY: [&str; 4] = ["/v1/held/discard", "/v1/sellers/purge", "/v1/backup", "/held/discard"];
/// In the API and in the console.
const ADMIN_ONLY_UNDER: [&str; 5] =
    ["/tokens", "/audit", "/clients/add", "/clients/change", "/clients/remove"];

/// Each with the roles that may use it, as the manual states them.
fn guarded() -> Vec<(String, String, &'static [Role])> {
    let with_roles = |(method, path): (Method, String)| {
        let roles: &[Role] = match path.as_str() {
            path if PUSHED_TO.contains(&path) && method == Method::POST => {
                &[Role::Admin, Role::Operator, Role::Push]
            }
            path if path.contains("/sellers") && method == Method::POST => &[Role::Admin],
            path if ADMIN_ONLY.contains(&path) => &[Role::Admin],
            path if ADMIN_ONLY_UNDER.iter().any(|it| path.trim_start_matches("/v1").starts_with(it)) => {
                &[Role::Admin]
            }
            _ if method == Method::GET => &[Role::Admin, Role::Operator, Role::Read],
            _ => &[Role::Admin, Role::Operator],
        };
        (method.to_string(), path.replace("{id}", "1"), roles)
    };
    let routes = trueshelf_web::routes().into_iter().filter(|(_, path)| !OPEN.contains(&path.as_str()));
    let routes: Vec<_> = routes.map(with_roles).collect();
    assert!(routes.len() > 80, "{routes:?}");
    routes
}

fn is_api(path: &str) -> bool {
    path.starts_with("/v1/") || ["/metrics", "/openapi.json"].contains(&path)
}

#[tokio::test]
async fn no_token_or_a_wrong_one_gets_nothing() {
    let api = Api::new().await;
    let forged = format!("trueshelf_pass=99999999999.{}", "0".repeat(64));
    for (method, path, _) in guarded() {
        for (name, value) in [
            ("accept", "*/*"),
            ("authorization", "Bearer wrong"),
            ("x-api-key", "wrong"),
            ("cookie", &forged),
        ] {
            let (status, _) = api.text(anonymous(&method, &path).header(name, value), "").await;
            assert_eq!(status, 401, "{method} {path} with {name}");
        }
    }
}

#[tokio::test]
async fn each_role_gets_its_routes_and_no_others() {
    let api = Api::new().await;
    for (method, path, allowed) in guarded() {
        for role in ROLES {
            let by_header = api.text(anonymous(&method, &path).header("x-api-key", secret(role)), "").await.0;
            match (allowed.contains(&role), allowed.contains(&Role::Push)) {
                (true, _) => assert!(
                    ![401, 403, 405].contains(&by_header) && by_header < 500,
                    "{role} {method} {path}: {by_header}"
                ),
                (false, true) => assert_eq!(by_header, 401, "{role} {path}"),
                (false, false) => assert_eq!(by_header, 403, "{role} {method} {path}"),
            }
            let by_cookie = api.text(api.browse(role, &method, &path), "").await.0;
            assert_eq!(
                by_cookie,
                if is_api(&path) { 401 } else { by_header },
                "{role}'s cookie on {method} {path}"
            );
        }
    }
}

#[tokio::test]
async fn with_no_token_configured_every_route_says_how_to_set_one() {
    let api = Api::new().await;
    let signed_in = api.browse(Role::Admin, "GET", "/").headers_ref().unwrap()["cookie"].clone();
    api.tokens.replace(Vec::new());
    for (method, path, _) in guarded() {
        let request =
            anonymous(&method, &path).header("x-api-key", secret(Role::Admin)).header("cookie", &signed_in);
        let (status, text) = api.text(request, "").await;
        assert!(status == 401 && text.contains("[[http.tokens]]"), "{method} {path}: {status} {text}");
    }
}

#[tokio::test]
async fn no_form_of_the_console_is_taken_from_another_origin() {
    let api = Api::new().await;
    let foreign = [
        ("sec-fetch-site", "cross-site"),
        ("sec-fetch-site", "same-site"),
        ("origin", "https://evil.example"),
        ("origin", "http://shelf.example:8421"),
        ("origin", "null"),
    ];
    let forms =
        trueshelf_web::routes().into_iter().filter(|(method, path)| method == Method::POST && !is_api(path));
    for (_, path) in forms {
        let post = || api.browse(Role::Admin, "POST", &path).header("host", "shelf.example:8420");
        for (name, value) in foreign {
            let (status, text) = api.text(post().header(name, value), "").await;
            assert!(status == 403 && text.contains("another site"), "{path} with {value}: {status}");
        }
        for (name, value) in [("sec-fetch-site", "same-origin"), ("origin", "http://shelf.example:8420")] {
            assert_ne!(api.text(post().header(name, value), "").await.0, 403, "{path} with {value}");
        }
    }
}
