//! The console: pages made on the server, and plain forms. Its one script only adds comfort.
//!
//! A handler answers with a [`View`](visit::View), a [`Done`] or a `Problem`, and [`guard`] makes a page or a redirect of that.
//! All text goes through `maud`, which escapes it.

mod chart;
mod edits;
mod frame;
mod guard;
mod links;
mod pages;
mod parts;
mod session;
mod switcher;
mod visit;

use axum::Router;
use axum::handler::Handler;
use axum::http::Method;
use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE};
use axum::middleware::from_fn_with_state;
use axum::routing::{self, MethodRouter};
use serde::de::DeserializeOwned;
use trueshelf_app::Access::{self, Administer, Operate, Read};
use trueshelf_app::clients::{AddClient, ChangeClient, RemoveClient};
use trueshelf_app::destinations::{ResumeDestination, SkipChange};
use trueshelf_app::held::RefreshHeld;
use trueshelf_app::problems::UnmuteProblems;
use trueshelf_app::seller_changes::{AddSeller, PauseSeller, RemoveSeller, ReplaceToken, ResumeSeller};
use trueshelf_app::sellers::PurgeSeller;
use trueshelf_app::stored_tokens::RevokeToken;
use trueshelf_app::work::{Recover, Sweep};
use trueshelf_app::{App, Operation};

use crate::problem::Problem;
use pages::{
    audit, clients, destinations, held, listing, listings, nodes, overview, problems, seller_forms, sellers,
    tokens, warehouse, writes,
};
use visit::{Done, Fields, Visit};

pub(crate) struct Route {
    pub(crate) method: Method,
    pub(crate) path: &'static str,
    /// Who is shown the page or the form at all; none lets anyone in. `app` checks each operation again.
    access: Option<Access>,
    handler: MethodRouter<App>,
}

pub(crate) fn routes() -> Vec<Route> {
    let mut routes = vec![
        asset("/assets/console.css", "text/css", include_str!("assets/console.css")),
        asset("/assets/console.js", "text/javascript", include_str!("assets/console.js")),
        asset("/assets/icon.svg", "image/svg+xml", include_str!("assets/icon.svg")),
        get("/sign-in", None, session::show),
        post("/sign-in", None, session::sign_in),
        post("/sign-out", None, session::sign_out),
        get("/", Read, overview::show),
        form::<Recover>("/recover", overview::recovered),
        get("/problems", Read, problems::list::show),
        get("/problems/export", Read, problems::list::export),
        post("/problems/mute", Operate, problems::mutes::mute),
        form::<UnmuteProblems>("/problems/unmute", problems::mutes::unmuted),
        get("/problems/mutes", Read, problems::mutes::list),
        get("/problems/report", Read, problems::report::show),
        get("/problems/report/export", Read, problems::report::export),
        get("/listings", Read, listings::all),
        get("/listings/unbuyable", Read, listings::unbuyable),
        get("/listings/export", Read, listings::export),
        get("/listings/show", Read, listing::show),
        post("/listings/refresh", Operate, listing::refresh),
        get("/writes", Read, writes::list),
        get("/writes/show", Read, writes::show),
        get("/held", Read, held::list),
        get("/held/{id}", Read, held::show),
        post("/held/retry", Operate, held::retry),
        form::<RefreshHeld>("/held/refresh", held::refreshed),
        post("/held/discard", Administer, held::discard),
        get("/sellers", Read, sellers::list),
        form::<AddSeller>("/sellers/add", seller_forms::added),
        form::<PauseSeller>("/sellers/pause", seller_forms::pause_set),
        form::<ResumeSeller>("/sellers/resume", seller_forms::pause_set),
        form::<ReplaceToken>("/sellers/token", seller_forms::token_replaced),
        form::<RemoveSeller>("/sellers/remove", seller_forms::removed),
        form::<PurgeSeller>("/sellers/purge", seller_forms::purged),
        get("/sweeps", Read, sellers::sweeps),
        form::<Sweep>("/sweeps/start", sellers::sweep_started),
        get("/destinations", Read, destinations::list),
        post("/destinations/test", Operate, destinations::test),
        post("/destinations/replay", Operate, destinations::replay),
        form::<SkipChange>("/destinations/skip", destinations::skipped),
        get("/destinations/skipped", Read, destinations::all_skipped),
        post("/destinations/resend", Operate, destinations::resend),
        form::<ResumeDestination>("/destinations/resume", destinations::resumed),
        get("/clients", Read, clients::list),
        form::<AddClient>("/clients/add", clients::saved),
        form::<ChangeClient>("/clients/change", clients::saved),
        form::<RemoveClient>("/clients/remove", clients::removed),
        get("/tokens", Administer, tokens::list),
        post("/tokens", Administer, tokens::create),
        form::<RevokeToken>("/tokens/revoke", tokens::revoked),
        get("/audit", Administer, audit::list),
        get("/nodes", Read, nodes::list),
    ];
    routes.extend(warehouse::routes());
    routes
}

pub(crate) fn router(app: &App) -> Router<App> {
    routes().into_iter().fold(Router::new(), |router, Route { path, access, handler, .. }| {
        router.route(path, handler.route_layer(from_fn_with_state((app.clone(), access), guard::guard)))
    })
}

/// What a browser is shown at an address that no route has.
pub(crate) fn unknown_page(app: &App) -> MethodRouter {
    let not_found = async || Problem::not_found("there is no page at this address");
    routing::get(not_found).layer(from_fn_with_state((app.clone(), Some(Read)), guard::guard))
}

fn get<T: 'static>(
    path: &'static str,
    access: impl Into<Option<Access>>,
    handler: impl Handler<T, App>,
) -> Route {
    Route { method: Method::GET, path, access: access.into(), handler: routing::get(handler) }
}

fn post<T: 'static>(
    path: &'static str,
    access: impl Into<Option<Access>>,
    handler: impl Handler<T, App>,
) -> Route {
    Route { method: Method::POST, path, access: access.into(), handler: routing::post(handler) }
}

/// A form whose fields are one request. `tell` puts what came of it in words.
fn form<O: Operation + DeserializeOwned>(path: &'static str, tell: fn(O::Output) -> Done) -> Route {
    post(path, O::ACCESS, move |visit: Visit, Fields(fields): Fields| async move {
        Ok::<_, Problem>(tell(visit.call(fields.parse::<O>()?).await?))
    })
}

fn asset(path: &'static str, media_type: &'static str, text: &'static str) -> Route {
    get(
        path,
        None,
        move || async move { ([(CONTENT_TYPE, media_type), (CACHE_CONTROL, "max-age=300")], text) },
    )
}
