//! The API. `aide` makes both the router and `/openapi.json` from one table, by reading each handler's types.

mod answers;
mod events;
mod extract;
mod handlers;
mod health;
mod listing_page;
mod openapi;
mod query;
mod table;

use std::sync::LazyLock;

use aide::axum::routing::get_with;
use axum::http::Method;
use axum::{Json, Router};
use serde_json::{Map, Value};
use trueshelf_app::App;
use trueshelf_app::status::ShowStatus;

use extract::Authorised;

static API: LazyLock<(Router<App>, Value)> = LazyLock::new(|| {
    openapi::describe(|| {
        let itself = get_with(document, |operation| {
            let described = operation
                .response_with::<200, Json<Map<String, Value>>, _>(|it| it.description("The document"));
            described.summary("This document.").tag("Health")
        });
        table::routes().api_route("/openapi.json", itself)
    })
});

pub(crate) fn router() -> Router<App> {
    API.0.clone()
}

pub(crate) fn routes() -> impl Iterator<Item = (Method, String)> {
    API.1["paths"].as_object().into_iter().flatten().map(|(path, methods)| {
        (if methods["get"].is_null() { Method::POST } else { Method::GET }, path.clone())
    })
}

async fn document(_: Authorised<ShowStatus>) -> Json<&'static Map<String, Value>> {
    Json(API.1.as_object().expect("the document is an object"))
}
