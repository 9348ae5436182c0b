use axum::Json;
use axum::extract::State;
use trueshelf_engine::{Engine, Seller, Status};
use trueshelf_store::Page;

use super::Answer;
use crate::query::Query;

pub(crate) async fn show(State(engine): State<Engine>, query: Query) -> Answer<Status> {
    query.finish()?;
    Ok(Json(engine.status().await?))
}

pub(crate) async fn sellers(State(engine): State<Engine>, mut query: Query) -> Answer<Page<Seller>> {
    let page = query.page()?;
    query.finish()?;
    Ok(Json(page.of_sorted(engine.status().await?.sellers, |seller| seller.seller_id.clone())?))
}
