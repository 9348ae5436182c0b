use std::time::Duration;

use axum::extract::State;
use axum::http::StatusCode;
use axum::{Extension, Json};
use trueshelf_core::listing::ListingWithDocument;
use trueshelf_core::{ListingKey, MarketplaceId, parse_duration};
use trueshelf_engine::{Engine, RefreshError, RefreshRequest, Refreshed};
use trueshelf_store::{ListingFilter, ListingPage};

use super::Answer;
use crate::auth::Actor;
use crate::problem::Problem;
use crate::query::{Form, Query};

const DEFAULT_WAIT: Duration = Duration::from_secs(30);
/// Delay and wait together: a request shouldn't stay open for longer.
const LONGEST_WAIT: Duration = Duration::from_secs(10 * 60);

pub(crate) async fn list(State(engine): State<Engine>, mut query: Query) -> Answer<ListingPage> {
    let filter = ListingFilter {
        seller: query.parsed("seller")?,
        marketplace: query.parsed_by("marketplace", MarketplaceId::from_code_or_id)?,
        sku: query.parsed("sku")?,
        asin: query.parsed("asin")?,
        state: query.one_of("state")?,
        freshness: query.one_of("freshness")?,
        issue_code: query.parsed("issue_code")?,
    };
    let page = query.page()?;
    query.finish()?;
    Ok(Json(engine.store().listings(filter, page).await?))
}

pub(crate) async fn show(State(engine): State<Engine>, mut query: Query) -> Answer<ListingWithDocument> {
    let key = key(&mut query)?;
    query.finish()?;
    let unknown = Problem::new(StatusCode::NOT_FOUND, format!("nothing is known of {key}"));
    engine.store().listing(key).await?.map(Json).ok_or(unknown)
}

/// 200 once the read is saved; 202 while it is still to come.
pub(crate) async fn refresh(
    State(engine): State<Engine>,
    Extension(Actor(actor)): Extension<Actor>,
    Form(mut query): Form,
) -> Result<(StatusCode, Json<Refreshed>), Problem> {
    let request = RefreshRequest {
        key: key(&mut query)?,
        delay: query.parsed_by("delay", parse_duration)?.unwrap_or_default(),
        wait: query.parsed_by("wait", parse_wait)?.flatten(),
    };
    query.finish()?;
    if request.wait.is_some_and(|wait| wait.saturating_add(request.delay) > LONGEST_WAIT) {
        return Err(Problem::bad_request("`delay` and `wait` together can be at most 10 minutes"));
    }

    tracing::info!(actor, "refresh of {}", request.key);
    match engine.refresh(request).await {
        Ok(refreshed) => {
            Ok((if refreshed.verified { StatusCode::OK } else { StatusCode::ACCEPTED }, Json(refreshed)))
        }
        Err(RefreshError::Store(error)) => Err(error.into()),
        Err(error) => Err(Problem::new(StatusCode::UNPROCESSABLE_ENTITY, error.to_string())),
    }
}

fn key(query: &mut Query) -> Result<ListingKey, Problem> {
    Ok(ListingKey {
        seller_id: query.required("seller")?,
        marketplace_id: query.required_by("marketplace", MarketplaceId::from_code_or_id)?,
        sku: query.required("sku")?,
    })
}

fn parse_wait(text: &str) -> Result<Option<Duration>, String> {
    match text.parse::<bool>() {
        Ok(wait) => Ok(wait.then_some(DEFAULT_WAIT)),
        Err(_) => parse_duration(text).map(Some),
    }
}
