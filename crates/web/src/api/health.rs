//! Routes for load balancers and Prometheus.

use aide::axum::routing::{ApiMethodRouter, get_with};
use axum::Json;
use axum::extract::State;
use schemars::JsonSchema;
use serde::Serialize;
use trueshelf_app::App;
use trueshelf_app::status::ShowInstallation;

use super::answers::{Metrics, fails};
use super::extract::Authorised;
use crate::metrics;
use crate::problem::Problem;

pub(super) fn routes() -> Vec<(&'static str, ApiMethodRouter<App>)> {
    let not_ready = fails(&[(503, "The database is not taking writes, or the node has no lease in force")]);
    vec![
        ("/healthz", get_with(alive, |it| it.summary("Whether the process lives."))),
        (
            "/readyz",
            get_with(ready, |it| {
                not_ready(it).summary("Whether the node can store events and holds its leases.")
            }),
        ),
        ("/metrics", get_with(scrape, |it| it.summary("Metrics, for Prometheus."))),
    ]
}

/// All is well.
#[derive(Serialize, JsonSchema)]
struct Healthy {
    /// Always `ok`.
    status: &'static str,
}

async fn alive() -> Json<Healthy> {
    Json(Healthy { status: "ok" })
}

async fn ready(State(app): State<App>) -> Result<Json<Healthy>, Problem> {
    match (app.is_ready().await, app.is_settled()) {
        (true, true) => Ok(alive().await),
        (true, false) => {
            Err(Problem::unavailable("this node has yet to take its leases, or can't renew them"))
        }
        (false, _) => Err(Problem::unavailable("the database is not taking writes")),
    }
}

async fn scrape(Authorised { app, caller, .. }: Authorised<ShowInstallation>) -> Metrics {
    Metrics(metrics::text(&app, &caller).await)
}
