//! The HTTP API.
//!
//! This crate is internal: only the `trueshelf` crate's API is public and kept stable.

mod auth;
mod body;
mod problem;
mod query;
mod routes;

use std::time::Duration;

use axum::http::StatusCode;
use axum::middleware::from_fn_with_state;
use axum::routing::{get, post};
use axum::serve::ListenerExt;
use axum::{Extension, Router};
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;
use trueshelf_core::event::Carries;
use trueshelf_engine::Engine;

pub use auth::{Role, Token, Tokens};

use auth::Access;
use problem::Problem;
use routes::{actions, changes, events, files, health, held, listings, register, status};

/// How long requests in progress get to finish at shutdown.
const GRACE: Duration = Duration::from_secs(5);

/// Every route.
pub fn router(engine: Engine, tokens: Tokens) -> Router {
    let needs = |access| from_fn_with_state((tokens.clone(), access), auth::require);
    let push = Router::new()
        .route("/v1/events", post(events::push).layer(Extension(Carries::Listings)))
        .route("/v1/catalog-events", post(events::push).layer(Extension(Carries::Catalog)));
    let read = Router::new()
        .route("/v1/status", get(status::show))
        .route("/v1/sellers", get(status::sellers))
        .route("/v1/listings", get(listings::list))
        .route("/v1/listings/show", get(listings::show))
        .route("/v1/held", get(held::list))
        .route("/v1/held/{id}", get(held::show))
        .route("/v1/changes", get(changes::list))
        .merge(register::routes())
        .merge(files::exports());
    let operate = Router::new()
        .route("/v1/listings/refresh", post(listings::refresh))
        .route("/v1/held/retry", post(held::retry))
        .route("/v1/held/refresh", post(held::refresh))
        .merge(actions::routes())
        .merge(files::imports());
    let erase = Router::new().route("/v1/held/discard", post(held::discard));

    Router::new()
        .route("/healthz", get(health::alive))
        .route("/readyz", get(health::ready))
        .merge(push.route_layer(needs(Access::Push)))
        .merge(read.route_layer(needs(Access::Read)))
        .merge(operate.route_layer(needs(Access::Operate)))
        .merge(erase.route_layer(needs(Access::Erase)))
        .fallback(async || Problem::new(StatusCode::NOT_FOUND, "there is no such route"))
        .method_not_allowed_fallback(async || {
            Problem::new(StatusCode::METHOD_NOT_ALLOWED, "this route takes another method")
        })
        .with_state(engine)
}

/// Serves until `stop`.
pub async fn serve(listener: TcpListener, router: Router, stop: CancellationToken) {
    // Without this an answer can sit waiting for an acknowledgement; a failure costs only that.
    let listener = listener.tap_io(|connection| drop(connection.set_nodelay(true)));
    let serving = axum::serve(listener, router).with_graceful_shutdown(stop.clone().cancelled_owned());
    let out_of_patience = async {
        stop.cancelled().await;
        tokio::time::sleep(GRACE).await;
    };
    tokio::select! {
        biased;
        _ = serving.into_future() => {}
        () = out_of_patience => {}
    }
}
