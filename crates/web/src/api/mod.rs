//! The API: a file for each resource, which declares its routes and handles them.

pub(crate) mod actions;
mod changes;
mod database;
mod destinations;
mod events;
pub(crate) mod files;
mod health;
pub(crate) mod held;
pub(crate) mod listings;
mod openapi;
mod params;
pub(crate) mod register;
mod route;
mod sellers;
pub(crate) mod work;

use axum::Router;
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::middleware::from_fn_with_state;
use axum::response::{IntoResponse, Response};

use crate::problem::Problem;
use crate::{Site, auth};
use route::Route;

type Answer<T> = Result<axum::Json<T>, Problem>;

pub(crate) fn routes() -> Vec<Route> {
    let sections = [
        ("Events", events::routes()),
        ("Listings", listings::routes()),
        ("Changes", changes::routes()),
        ("Held messages", held::routes()),
        ("Warehouse", register::routes()),
        ("Warehouse actions", actions::routes()),
        ("Warehouse files", files::routes()),
        ("Sellers", sellers::routes()),
        ("Destinations", destinations::routes()),
        ("Work", work::routes()),
        ("Database", database::routes()),
        ("Health", health::routes()),
    ];
    sections
        .into_iter()
        .flat_map(|(tag, routes)| routes.into_iter().map(move |route| Route { tag, ..route }))
        .collect()
}

pub(crate) fn router(site: &Site) -> Router<Site> {
    routes().into_iter().fold(Router::new(), |router, Route { path, access, handler, .. }| match access {
        Some(access) => router.route(
            &path,
            handler.route_layer(from_fn_with_state((site.tokens.clone(), access), auth::require)),
        ),
        None => router.route(&path, handler),
    })
}

/// `name` is ours, and never a user's text.
fn download(name: &str, media_type: &str, body: impl IntoResponse) -> Response {
    let attachment = format!("attachment; filename=\"{name}\"");
    ([(CONTENT_TYPE, media_type), (CONTENT_DISPOSITION, &attachment)], body).into_response()
}
