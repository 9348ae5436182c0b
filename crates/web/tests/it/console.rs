//! The console's sessions and forms. `tests/browser` has what needs a browser.

use std::time::Duration;

use axum::http::response::Parts;
use trueshelf_app::{Role, Token};

use crate::register::stocked;
use crate::support::{Api, anonymous, column, event};

fn cookie(answer: &Parts) -> &str {
    answer.headers["set-cookie"].to_str().unwrap()
}

fn multipart(fields: &[(&str, &str)]) -> String {
    let part = |(name, value): &(&str, &str)| {
        format!("--cut\r\ncontent-disposition: form-data; name=\"{name}\"\r\n\r\n{value}\r\n")
    };
    fields.iter().map(part).collect::<String>() + "--cut--\r\n"
}

async fn upload(api: &Api, fields: &[(&str, &str)]) -> (u16, String) {
    let request = api.browse(Role::Operator, "POST", "/warehouse/files");
    api.text(request.header("content-type", "multipart/form-data; boundary=cut"), multipart(fields)).await
}

#[tokio::test]
async fn signing_in_sets_a_cookie_that_scripts_cannot_read_and_that_is_not_the_token() {
    let api = Api::new().await;
    let (answer, _) =
        api.raw(anonymous("POST", "/sign-in"), "token=+secret-of-read+&next=%2Fheld%3Freason%3Dsecret").await;
    assert_eq!(
        (answer.status.as_u16(), answer.headers["location"].to_str().unwrap()),
        (303, "/held?reason=secret")
    );
    let set = cookie(&answer);
    assert!(
        set.contains("HttpOnly")
            && set.contains("SameSite=Lax")
            && !set.contains("Secure")
            && !set.contains("secret-of")
    );
    assert_eq!(
        api.text(anonymous("GET", "/").header("cookie", set.split(';').next().unwrap()), "").await.0,
        200
    );

    let behind_tls = anonymous("POST", "/sign-in").header("x-forwarded-proto", "https");
    assert!(cookie(&api.raw(behind_tls, "token=secret-of-read").await.0).contains("Secure"));
    for (token, words) in [("wrong", "not one of the configured"), ("secret-of-push", "only send events")] {
        let (status, page) = api.text(anonymous("POST", "/sign-in"), format!("token={token}")).await;
        assert!(status == 401 && page.contains(words) && !page.contains(token), "{page}");
    }
}

#[tokio::test]
async fn signing_in_leads_to_no_other_site() {
    let api = Api::new().await;
    for next in [
        "//evil.example",
        "/%5Cevil.example",
        "https://evil.example//evil.example",
        "evil.example",
        "/%09/evil.example",
    ] {
        let (answer, _) =
            api.raw(anonymous("POST", "/sign-in"), format!("token=secret-of-read&next={next}")).await;
        assert_eq!(answer.headers["location"], "/", "{next}");
    }
}

#[tokio::test]
async fn a_session_ends_after_twelve_hours_and_with_its_token() {
    let api = Api::new().await;
    let enter = async |pass: &str| api.text(anonymous("GET", &format!("/sign-in?pass={pass}")), "").await.0;
    let old = api.app.start_session("admin").unwrap();
    api.skip(Duration::from_hours(2));
    let recent = api.app.start_session("admin").unwrap();
    api.skip(Duration::from_hours(11));
    let extended = format!("9{old}");
    assert_eq!([enter(&old).await, enter(&extended).await, enter(&recent).await], [401, 401, 303]);

    api.tokens.replace(vec![Token::new("admin".to_owned(), Role::Admin, &"rotated".into())]);
    assert_eq!(enter(&recent).await, 401);
}

#[tokio::test]
async fn each_role_is_shown_only_the_forms_that_it_may_post() {
    let api = stocked().await;
    api.push(&[event("MUG"), "junk".into()]).await;
    let pages = [
        "/",
        "/listings/show?seller=ANN&marketplace=US&sku=MUG",
        "/held?reason=malformed",
        "/held/1",
        "/warehouse",
        "/warehouse/waiting",
        "/warehouse/lookup?q=A1",
        "/warehouse/put-away?q=MUG",
        "/warehouse/settings",
        "/warehouse/files",
        "/sweeps",
    ];
    for (role, expected) in [(Role::Read, 0), (Role::Operator, 10), (Role::Admin, 12)] {
        let mut shown = 0;
        for page in pages {
            let (status, html) = api.text(api.browse(role, "GET", page), "").await;
            assert_eq!(status, 200, "{page}: {html}");
            let actions =
                html.split(r#"method="post" action=""#).skip(1).map(|rest| rest.split('"').next().unwrap());
            for action in
                std::collections::BTreeSet::from_iter(actions.filter(|action| *action != "/sign-out"))
            {
                let mistyped = api.browse(role, "POST", action);
                assert_eq!(
                    api.text(mistyped, "id=none&seller=NOBODY").await.0,
                    303,
                    "{role} is shown {action} on {page}"
                );
                shown += 1;
            }
        }
        assert!(shown >= expected && (shown == 0) == (expected == 0), "{role}: {shown}");
    }
}

#[tokio::test]
async fn a_refused_form_goes_back_and_says_why_once() {
    let api = stocked().await;
    let request = api
        .browse(Role::Operator, "POST", "/warehouse/move")
        .header("referer", "http://x/warehouse/waiting?warehouse=W1");
    let (answer, _) = api.raw(request, "warehouse=W1&sku=POT&to=A1").await;
    assert_eq!(answer.headers["location"], "/warehouse/waiting?warehouse=W1");

    let request = api
        .browse(Role::Operator, "GET", "/warehouse/waiting")
        .header("cookie", cookie(&answer).split(';').next().unwrap());
    let (answer, page) = api.raw(request, "").await;
    assert!(String::from_utf8_lossy(&page).contains("full"), "{page:?}");
    assert!(cookie(&answer).contains("Max-Age=0"));
}

#[tokio::test]
async fn an_import_stores_nothing_until_its_preview_is_confirmed() {
    let api = Api::new().await;
    let (_, refusal) =
        upload(&api, &[("kind", "bins"), ("file", "warehouse,bin,max_skus\nW1,A1,1\nW1,A2,many")]).await;
    assert!(refusal.contains("Nothing was imported") && refusal.contains(">3<"), "{refusal}");

    let (_, preview) = upload(&api, &[("kind", "bins"), ("warehouse", "W1"), ("file", "Bin\nA1\nA2")]).await;
    assert!(
        preview.contains("Import 2 rows") && preview.contains(r#"name="warehouse" value="W1""#),
        "{preview}"
    );
    assert!(column(&api.get("/v1/bins").await.ok(), "bin").is_empty());

    let carried = |name| {
        let (_, rest) = preview.split_once(&format!(r#"name="{name}" value=""#)).unwrap();
        (name, rest.split('"').next().unwrap())
    };
    assert_eq!(upload(&api, &["kind", "warehouse", "kept", "previewed"].map(carried)).await.0, 303);
    assert_eq!(column(&api.get("/v1/bins").await.ok(), "bin"), ["A1", "A2"]);
}

#[tokio::test]
async fn a_catalogue_that_is_true_now_keeps_the_time_of_its_preview() {
    let api = Api::new().await;
    let file = "country,sku,active,warehouses\nUS,MUG,yes,W1";
    let (_, preview) = upload(&api, &[("kind", "products"), ("as_of", "now"), ("file", file)]).await;
    let carried = preview.split(r#"name="as_of" value=""#).nth(1).unwrap().split('"').next().unwrap();
    assert!(carried.parse::<jiff::Timestamp>().is_ok(), "{carried}");
}

#[tokio::test]
async fn every_page_has_an_empty_state_and_forbids_inline_script() {
    let api = Api::new().await;
    let pages = [
        "/listings",
        "/listings/unbuyable",
        "/held",
        "/warehouse",
        "/warehouse/waiting",
        "/warehouse/draining",
    ];
    for page in pages.into_iter().chain([
        "/warehouse/lookup",
        "/warehouse/put-away",
        "/warehouse/check",
        "/warehouse/settings",
        "/warehouse/mismatches",
        "/sweeps",
        "/destinations",
        "/nodes",
    ]) {
        let (answer, html) = api.raw(api.browse(Role::Read, "GET", page), "").await;
        assert!(
            answer.status == 200 && String::from_utf8_lossy(&html).contains(r#"class="empty""#),
            "{page}"
        );
        assert!(answer.headers["content-security-policy"].to_str().unwrap().contains("script-src 'self';"));
    }
}

#[tokio::test]
async fn signing_out_ends_that_session_for_every_copy_of_its_cookie_and_no_other() {
    let api = Api::new().await;
    let sign_in = async || {
        let (answer, _) = api.raw(anonymous("POST", "/sign-in"), "token=secret-of-read").await;
        cookie(&answer).split(';').next().unwrap().to_owned()
    };
    let status = async |method, target, session: &str| {
        api.text(anonymous(method, target).header("cookie", session), "").await.0
    };
    let (ended, other) = (sign_in().await, sign_in().await);
    assert_eq!(status("POST", "/sign-out", &ended).await, 303);
    assert_eq!([status("GET", "/", &ended).await, status("GET", "/", &other).await], [401, 200]);
    assert_eq!(api.text(anonymous("GET", &ended.replace("trueshelf_", "/sign-in?")), "").await.0, 401);
}

#[tokio::test]
async fn guarantee_12_discarding_all_of_these_spares_what_came_after_the_page_was_drawn() {
    let api = Api::new().await;
    api.push(&["junk".into()]).await;
    let (_, page) = api.text(api.browse(Role::Admin, "GET", "/held?reason=malformed"), "").await;
    let form = page.split(r#"action="/held/discard""#).nth(1).unwrap().split("</form>").next().unwrap();
    let fields = form.split(r#"name=""#).skip(1).map(|input| {
        let parts: Vec<_> = input.split('"').collect();
        format!("{}={}", parts[0], parts[2])
    });
    api.push(&["later junk".into()]).await;

    api.raw(api.browse(Role::Admin, "POST", "/held/discard"), Vec::from_iter(fields).join("&")).await;
    assert_eq!(column(&api.get("/v1/held").await.ok(), "body"), ["\"later junk\""]);
}

#[tokio::test]
async fn an_unknown_address_gets_a_page_in_a_browser_and_json_elsewhere() {
    let api = Api::new().await;
    for (target, accept, words) in [
        ("/listing", "text/html,*/*", "Go to the overview"),
        ("/listing", "*/*", r#""status":404"#),
        ("/v1/listing", "text/html,*/*", r#""status":404"#),
    ] {
        let (status, text) =
            api.text(api.browse(Role::Read, "GET", target).header("accept", accept), "").await;
        assert!(status == 404 && text.contains(words), "{target}: {status} {text}");
    }
}
