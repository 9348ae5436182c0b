//! The HTTP API and the console.
//!
//! This crate is internal: only the `trueshelf` crate's API is public and kept stable.

mod api;
mod auth;
mod body;
mod console;
mod guessing;
mod metrics;
mod problem;
mod query;
mod server;

use std::sync::Arc;

use axum::Router;
use axum::extract::FromRef;
use axum::http::{Method, StatusCode};
use axum::middleware::from_fn;
use tokio_util::sync::CancellationToken;
use trueshelf_engine::queue::DeadLetters;
use trueshelf_engine::{DeliveryClients, Engine};

pub use auth::{Role, Token, Tokens};
pub use server::{serve, serve_at_most};

use problem::Problem;

/// What the routes work with.
#[derive(Clone)]
pub struct Site {
    /// The store and the settings.
    pub engine: Engine,
    /// Who may do what.
    pub tokens: Tokens,
    /// For testing a destination.
    pub delivery_clients: DeliveryClients,
    /// What a recovery drains.
    pub dead_letters: Arc<[DeadLetters]>,
    /// Ends long polls.
    pub stop: CancellationToken,
}

impl FromRef<Site> for Engine {
    fn from_ref(site: &Site) -> Self {
        site.engine.clone()
    }
}

/// Every route.
pub fn router(site: Site) -> Router {
    api::router(&site)
        .merge(console::router(&site))
        .fallback(async || Problem::not_found("there is no such route"))
        .method_not_allowed_fallback(async || {
            Problem::new(StatusCode::METHOD_NOT_ALLOWED, "this route takes another method")
        })
        .layer(from_fn(metrics::observe))
        .with_state(site)
}

/// The method and path of each route, from the tables that [`router`] is built from.
pub fn routes() -> Vec<(Method, String)> {
    let api = api::routes().into_iter().map(|route| (route.method, route.path));
    api.chain(console::routes().into_iter().map(|route| (route.method, route.path.to_owned()))).collect()
}
