//! Signing in and out, and the two cookies: the pass, and the notice that outlives one redirect.

use axum::extract::State;
use axum::http::header::{COOKIE, ORIGIN, SET_COOKIE, WWW_AUTHENTICATE};
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::{IntoResponse, Redirect, Response};
use cookie::{Cookie, CookieBuilder, SameSite};
use maud::{Markup, html};
use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use trueshelf_app::{App, Error, SESSION_LASTS};
use trueshelf_core::words::shortened;

use super::frame;
use super::visit::{Done, Fields};
use crate::params::Params;
use crate::problem::Problem;

const PASS: &str = "trueshelf_pass";
const NOTICE: &str = "trueshelf_notice";
/// A cookie holds 4 KiB, and a character can take twelve bytes of that.
const NOTICE_CHARS: usize = 320;

/// With a `pass`, as in the link that the demo prints, this signs in.
pub(super) async fn show(State(app): State<App>, headers: HeaderMap, uri: Uri) -> Result<Response, Problem> {
    let query = Params::of_form(uri.query().unwrap_or_default().as_bytes())?;
    Ok(match query.text("pass") {
        "" => form(&app, "/", None).await.into_response(),
        pass if app.session_holder(pass).await?.is_some() => welcome(pass.to_owned(), &headers, "/"),
        _ => ask(&app, "/", Some("That link no longer signs in.")).await,
    })
}

pub(super) async fn sign_in(State(app): State<App>, headers: HeaderMap, Fields(fields): Fields) -> Response {
    let next = local(&fields.text("next").parse().unwrap_or_default());
    let refusal = match app.sign_in(fields.text("token").trim()).await {
        Ok(pass) => return welcome(pass, &headers, &next),
        Err(Error::Forbidden(_)) => "That token can only send events.",
        Err(Error::Unauthenticated(_)) => {
            "That is not one of the configured tokens. It may have expired, or been revoked."
        }
        Err(error) => return frame::problem(None, &error.into()),
    };
    ask(&app, &next, Some(refusal)).await
}

/// If the session's end can't be stored, the browser stays signed in, to try again.
pub(super) async fn sign_out(State(app): State<App>, headers: HeaderMap) -> Response {
    if let Err(error) = app.end_session(&pass(&headers).unwrap_or_default()).await {
        return frame::problem(None, &error.into());
    }
    ([(SET_COOKIE, cookie(PASS, String::new()).removal().to_string())], Redirect::to("/sign-in"))
        .into_response()
}

fn welcome(pass: String, headers: &HeaderMap, next: &str) -> Response {
    // TLS ends at a proxy, so only what the browser or the proxy says can tell.
    let says_https = |name| headers.get(name).is_some_and(|value| value.as_bytes().starts_with(b"https"));
    let cookie = cookie(PASS, pass)
        .secure(says_https(ORIGIN.as_str()) || says_https("x-forwarded-proto"))
        .max_age(cookie::time::Duration::seconds(SESSION_LASTS.as_secs().cast_signed()));
    ([(SET_COOKIE, cookie.to_string())], Redirect::to(next)).into_response()
}

pub(super) async fn ask(app: &App, next: &str, error: Option<&str>) -> Response {
    (StatusCode::UNAUTHORIZED, [(WWW_AUTHENTICATE, "Bearer")], form(app, next, error).await).into_response()
}

async fn form(app: &App, next: &str, error: Option<&str>) -> Markup {
    // If the database can't say, signing in will tell of its failure.
    let has_tokens = app.has_tokens().await.unwrap_or(true);
    frame::alone(
        "Sign in",
        html! {
            @if !has_tokens {
                h1 { "No one can sign in yet" }
                p { "No token is configured. Make one with a command:" }
                pre { "trueshelf tokens create ops --role admin" }
                p { "Or add one to " code { "trueshelf.toml" } ", then restart trueshelf or send it SIGHUP:" }
                pre { "[[http.tokens]]\nname = \"ops\"\nrole = \"admin\"\nsecret = { file = \"token.txt\" }" }
            } @else {
                h1 { "Sign in" }
                form.stack method="post" action="/sign-in" {
                    input type="hidden" name="next" value=(next);
                    label { "Token" input type="password" name="token" autocomplete="current-password" required autofocus; }
                    @if let Some(error) = error { p.notice.bad role="alert" { (error) } }
                    button.primary { "Sign in" }
                }
                p.quiet { "Whoever runs trueshelf can give you a token." }
            }
        },
    )
}

/// Only ever a page of ours: a browser takes `//host` and `/\host` for another site.
pub(super) fn local(uri: &Uri) -> String {
    let target = uri.path_and_query().map_or("/", |target| target.as_str());
    let is_ours =
        target.is_ascii() && target.strip_prefix('/').is_some_and(|rest| !rest.starts_with(['/', '\\']));
    if is_ours { target } else { "/" }.to_owned()
}

pub(super) fn pass(headers: &HeaderMap) -> Option<String> {
    value_of(PASS, headers)
}

pub(super) fn keep_notice(Done { went_well, message }: &Done) -> String {
    let value =
        format!("{went_well}.{}", utf8_percent_encode(&shortened(message, NOTICE_CHARS), NON_ALPHANUMERIC));
    cookie(NOTICE, value).max_age(cookie::time::Duration::MINUTE).to_string()
}

pub(super) fn notice(headers: &HeaderMap) -> Option<Done> {
    let value = value_of(NOTICE, headers)?;
    let (went_well, message) = value.split_once('.')?;
    Some(Done {
        went_well: went_well.parse().ok()?,
        message: percent_decode_str(message).decode_utf8_lossy().into(),
    })
}

pub(super) fn forget_notice() -> String {
    cookie(NOTICE, String::new()).removal().to_string()
}

fn cookie(name: &'static str, value: String) -> CookieBuilder<'static> {
    Cookie::build((name, value)).path("/").http_only(true).same_site(SameSite::Lax)
}

fn value_of(name: &str, headers: &HeaderMap) -> Option<String> {
    let lines = headers.get_all(COOKIE).iter().map(|line| String::from_utf8_lossy(line.as_bytes()));
    lines.flat_map(Cookie::split_parse).flatten().find(|it| it.name() == name).map(|it| it.value().to_owned())
}
