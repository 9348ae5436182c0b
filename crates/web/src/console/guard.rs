//! What stands around every route of the console: who may come in, and what a handler's answer becomes.

use axum::extract::{Request, State};
use axum::http::header::{
    CACHE_CONTROL, CONTENT_SECURITY_POLICY, HOST, ORIGIN, REFERER, REFERRER_POLICY, SET_COOKIE,
    X_CONTENT_TYPE_OPTIONS,
};
use axum::http::{HeaderMap, HeaderValue, Method, StatusCode, Uri};
use axum::middleware::Next;
use axum::response::{AppendHeaders, IntoResponse, Redirect, Response};
use trueshelf_app::{Access, App, Caller, Error};

use super::switcher::{self, Switcher};
use super::visit::{Done, View, Visit};
use super::{frame, session};
use crate::headers;
use crate::params::Params;
use crate::problem::Problem;

/// Nothing inline runs or styles, so text that escaped escaping could still do nothing.
const POLICY: &str = "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; connect-src 'self'; \
    form-action 'self'; frame-ancestors 'none'; base-uri 'none'";

pub(super) async fn guard(
    State((app, access)): State<(App, Option<Access>)>,
    request: Request,
    next: Next,
) -> Response {
    let is_form = !request.method().is_safe();
    let mut response = match access {
        _ if is_form && is_from_elsewhere(request.headers()) => {
            let problem = Problem::new(
                StatusCode::FORBIDDEN,
                "this form was sent from another site, and nothing was done",
            );
            frame::problem(None, &problem)
        }
        Some(access) => admit(app, access, request, next).await,
        None => next.run(request).await,
    };
    let headers = response.headers_mut();
    headers.entry(CACHE_CONTROL).or_insert(HeaderValue::from_static("no-store"));
    for (name, value) in [
        (CONTENT_SECURITY_POLICY, POLICY),
        (REFERRER_POLICY, "same-origin"),
        (X_CONTENT_TYPE_OPTIONS, "nosniff"),
    ] {
        headers.insert(name, HeaderValue::from_static(value));
    }
    response
}

async fn admit(app: App, access: Access, mut request: Request, next: Next) -> Response {
    let headers = request.headers().clone();
    let is_form = request.method() == Method::POST;
    let back = if is_form { referring_page(&headers) } else { session::local(request.uri()) };
    let caller = match identify(&app, &headers, access).await {
        Ok(caller) => caller,
        Err(Error::Unauthenticated(_)) => return session::ask(&app, &back, None).await,
        Err(error) => return frame::problem(None, &error.into()),
    };
    let query = match Params::of_form(request.uri().query().unwrap_or_default().as_bytes()) {
        Ok(query) => query.without(switcher::PARAMETER),
        Err(problem) => return frame::problem(Some(&caller), &problem),
    };
    let (switcher, caller) = match for_chosen_client(&app, &caller, request.uri()).await {
        Ok(narrowed) => narrowed,
        Err(error) => return frame::problem(Some(&caller), &error.into()),
    };
    if let Some(address) = switcher.address_with_client(request.uri(), &headers).filter(|_| !is_form) {
        return Redirect::to(&address).into_response();
    }
    let path = request.uri().path().to_owned();
    request.extensions_mut().insert(Visit { now: app.now(), app, caller: caller.clone(), path, query });
    let mut response = next.run(request).await;
    if let Some(view) = response.extensions_mut().remove::<View>() {
        response.extensions_mut().insert(switcher.add_to(view));
    }
    present(response, &caller, &headers, is_form.then_some(&back))
}

async fn for_chosen_client(app: &App, caller: &Caller, uri: &Uri) -> Result<(Switcher, Caller), Error> {
    let switcher = Switcher::new(app, caller, uri).await?;
    let caller = app.for_clients(caller.clone(), switcher.chosen()).await?;
    Ok((switcher, caller))
}

async fn identify(app: &App, headers: &HeaderMap, access: Access) -> Result<Caller, Error> {
    match app.session_holder(&session::pass(headers).unwrap_or_default()).await? {
        Some(caller) => Ok(caller.require(access).map(|()| caller)?),
        None => app.authorise(&headers::tokens(headers), access).await,
    }
}

/// After a form the browser is sent `back`, so that reloading the page doesn't send the form again.
fn present(mut response: Response, caller: &Caller, headers: &HeaderMap, back: Option<&String>) -> Response {
    let answer = response.extensions_mut();
    if let Some(view) = answer.remove::<View>() {
        let notice = session::notice(headers);
        let forget = notice.is_some().then(|| (SET_COOKIE, session::forget_notice()));
        return (AppendHeaders(forget), frame::page(Some(caller), &view, notice.as_ref())).into_response();
    }
    let done = match (answer.remove::<Problem>(), back) {
        (Some(problem), None) => return frame::problem(Some(caller), &problem),
        (Some(problem), Some(_)) => Some(Done::badly(frame::sentence(&problem.detail))),
        (None, _) => answer.remove::<Done>(),
    };
    match done.zip(back) {
        Some((done, back)) => {
            ([(SET_COOKIE, session::keep_notice(&done))], Redirect::to(back)).into_response()
        }
        None => response,
    }
}

/// A browser sends at least one of these two headers with a form. Anything else has no cookie to be tricked out of.
fn is_from_elsewhere(headers: &HeaderMap) -> bool {
    if let Some(site) = headers.get("sec-fetch-site") {
        return site != "same-origin" && site != "none";
    }
    let Some(origin) = headers.get(ORIGIN) else { return false };
    let origin = origin.to_str().ok().and_then(|origin| Some(origin.split_once("://")?.1));
    let mut hosts = headers.get(HOST).into_iter().chain(headers.get("x-forwarded-host"));
    !hosts.any(|host| origin.is_some_and(|origin| host == origin))
}

fn referring_page(headers: &HeaderMap) -> String {
    let uri = headers.get(REFERER).and_then(|referer| Uri::try_from(referer.as_bytes()).ok());
    session::local(&uri.unwrap_or_default())
}
