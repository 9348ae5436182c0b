//! The HTTP API and the console. Both only turn requests into calls of `trueshelf_app`.
//!
//! This crate is internal: only the `trueshelf` crate's API is public and kept stable.

mod api;
mod body;
mod console;
mod download;
mod headers;
mod metrics;
mod params;
mod problem;
mod server;

use axum::Router;
use axum::http::{Method, StatusCode};
use axum::middleware::from_fn;
use trueshelf_app::App;

pub use server::{serve, serve_at_most};

use problem::Problem;

/// Every route.
pub fn router(app: App) -> Router {
    api::router()
        .merge(console::router(&app))
        .fallback(async || Problem::not_found("there is no such route"))
        .method_not_allowed_fallback(async || {
            Problem::new(StatusCode::METHOD_NOT_ALLOWED, "this route takes another method")
        })
        .layer(from_fn(metrics::observe))
        .with_state(app)
}

/// The method and path of each route of [`router`].
pub fn routes() -> Vec<(Method, String)> {
    let console = console::routes().into_iter().map(|route| (route.method, route.path.to_owned()));
    api::routes().chain(console).collect()
}
