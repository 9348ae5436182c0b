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
use axum::extract::{Request, State};
use axum::handler::Handler;
use axum::http::header::ACCEPT;
use axum::http::{Method, StatusCode};
use axum::middleware::from_fn;
use axum::response::{IntoResponse, Response};
use trueshelf_app::App;

pub use server::{serve, serve_at_most};

use problem::Problem;

/// Every route.
pub fn router(app: App) -> Router {
    api::router()
        .merge(console::router(&app))
        .fallback(unknown_address)
        .method_not_allowed_fallback(async || {
            Problem::new(StatusCode::METHOD_NOT_ALLOWED, "this route takes another method")
        })
        .layer(from_fn(metrics::observe))
        .with_state(app)
}

/// A person who has mistyped gets a page, and a program its JSON.
async fn unknown_address(State(app): State<App>, request: Request) -> Response {
    let accepted = request.headers().get(ACCEPT).and_then(|types| types.to_str().ok());
    let is_browser =
        request.method() == Method::GET && accepted.is_some_and(|types| types.contains("text/html"));
    if is_browser && !request.uri().path().starts_with("/v1/") {
        return console::unknown_page(&app).call(request, ()).await;
    }
    Problem::not_found("there is no such route").into_response()
}

/// The method and path of each route of [`router`].
pub fn routes() -> Vec<(Method, String)> {
    let console = console::routes().into_iter().map(|route| (route.method, route.path.to_owned()));
    api::routes().chain(console).collect()
}
