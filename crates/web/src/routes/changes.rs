use axum::Json;
use axum::extract::State;
use trueshelf_core::change::ChangeType;
use trueshelf_engine::Engine;
use trueshelf_store::{ChangeFilter, ChangePage};

use super::Answer;
use crate::query::Query;

pub(crate) async fn list(State(engine): State<Engine>, mut query: Query) -> Answer<ChangePage> {
    let filter = ChangeFilter {
        types: query.parsed_by("type", ChangeType::matching)?.unwrap_or_default(),
        seller: query.parsed("seller")?,
        warehouse: query.parsed("warehouse")?,
    };
    let page = query.page()?;
    query.finish()?;
    Ok(Json(engine.store().changes(filter, page).await?))
}
