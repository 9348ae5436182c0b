//! The console: pages made on the server, and plain forms. Its one script only adds comfort.
//!
//! A handler answers with a [`View`], a [`Done`] or a `Problem`, and [`guard`] makes a page or a redirect of that.
//! All text goes through `maud`, which escapes it.

mod chart;
mod frame;
mod guard;
mod pages;
mod parts;
mod session;
mod visit;

use axum::extract::DefaultBodyLimit;
use axum::handler::Handler;
use axum::http::Method;
use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE};
use axum::middleware::from_fn_with_state;
use axum::routing::{self, MethodRouter};
use axum::{Extension, Router};

use crate::api::actions::{self, Reader};
use crate::auth::Access::{self, Administer, Operate, Read};
use crate::{Site, api};
use pages::warehouse::{self, import, lookup, map, mismatches, work};
use pages::{destinations, held, listing, listings, nodes, overview, sellers};
use visit::{Done, View, Visit};

pub(crate) struct Route {
    pub(crate) method: Method,
    pub(crate) path: &'static str,
    /// None lets anyone in.
    access: Option<Access>,
    handler: MethodRouter<Site>,
}

pub(crate) fn routes() -> Vec<Route> {
    vec![
        asset("/assets/console.css", "text/css", include_str!("assets/console.css")),
        asset("/assets/console.js", "text/javascript", include_str!("assets/console.js")),
        asset("/assets/icon.svg", "image/svg+xml", include_str!("assets/icon.svg")),
        get("/sign-in", None, session::show),
        post("/sign-in", None, session::sign_in),
        post("/sign-out", None, session::sign_out),
        get("/", Read, overview::show),
        post("/recover", Operate, overview::recover),
        get("/listings", Read, listings::all),
        get("/listings/unbuyable", Read, listings::unbuyable),
        get("/listings/export", Read, api::listings::export),
        get("/listings/show", Read, listing::show),
        post("/listings/refresh", Operate, listing::refresh),
        get("/held", Read, held::list),
        get("/held/{id}", Read, held::show),
        post("/held/retry", Operate, held::retry),
        post("/held/refresh", Operate, held::refresh),
        post("/held/discard", Administer, held::discard),
        get("/warehouse", Read, map::show),
        get("/warehouse/waiting", Read, work::waiting),
        get("/warehouse/draining", Read, work::draining),
        get("/warehouse/lookup", Read, lookup::show),
        get("/warehouse/mismatches", Read, mismatches::show),
        get("/warehouse/files", Read, import::show),
        post(
            "/warehouse/files",
            Operate,
            import::upload.layer(DefaultBodyLimit::max(import::MAX_FORM_BYTES)),
        ),
        get("/warehouse/export", Read, import::export),
        action("/warehouse/move", actions::relocate),
        action("/warehouse/release", actions::release),
        action("/warehouse/class", actions::set_class),
        action("/warehouse/block", actions::block),
        action("/warehouse/unblock", actions::unblock),
        action("/warehouse/set", actions::set_warehouse),
        get("/sellers", Read, sellers::list),
        get("/sweeps", Read, sellers::sweeps),
        post("/sweeps/start", Operate, sellers::sweep),
        get("/destinations", Read, destinations::list),
        post("/destinations/test", Operate, destinations::test),
        post("/destinations/replay", Operate, destinations::replay),
        post("/destinations/skip", Operate, destinations::skip),
        get("/nodes", Read, nodes::list),
    ]
}

pub(crate) fn router(site: &Site) -> Router<Site> {
    routes().into_iter().fold(Router::new(), |router, Route { path, access, handler, .. }| {
        router.route(path, handler.route_layer(from_fn_with_state((site.clone(), access), guard::attend)))
    })
}

fn get<T: 'static>(
    path: &'static str,
    access: impl Into<Option<Access>>,
    handler: impl Handler<T, Site>,
) -> Route {
    Route { method: Method::GET, path, access: access.into(), handler: routing::get(handler) }
}

fn post<T: 'static>(
    path: &'static str,
    access: impl Into<Option<Access>>,
    handler: impl Handler<T, Site>,
) -> Route {
    Route { method: Method::POST, path, access: access.into(), handler: routing::post(handler) }
}

fn action(path: &'static str, reader: Reader) -> Route {
    post(path, Operate, warehouse::act.layer(Extension(reader)))
}

fn asset(path: &'static str, media_type: &'static str, text: &'static str) -> Route {
    get(
        path,
        None,
        move || async move { ([(CONTENT_TYPE, media_type), (CACHE_CONTROL, "max-age=300")], text) },
    )
}
