//! Control routes for the fates of writes.

use std::time::Duration;

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use serde::Deserialize;
use serde_json::{Value, json};

use super::listings::check_issue;
use super::request::{Control, Input, Refusal, bad_request};
use crate::{Fate, Issue};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct FateInput {
    fate: FateName,
    #[serde(default)]
    after_ms: u32,
    recorded_after_ms: Option<u32>,
    issue: Option<Issue>,
    seller: Option<String>,
    sku: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum FateName {
    Live,
    Rejected,
    Recorded,
    Dropped,
}

impl FateInput {
    fn checked(&self) -> Result<Fate, Refusal> {
        if self.recorded_after_ms.is_some_and(|millis| self.fate != FateName::Live || millis > self.after_ms)
        {
            return Err(bad_request(
                "`recorded_after_ms` goes with the fate `live`, and is at most `after_ms`",
            ));
        }
        if self.issue.is_some() && self.fate != FateName::Rejected {
            return Err(bad_request("`issue` goes with the fate `rejected`"));
        }
        self.issue.iter().try_for_each(check_issue)?;
        let after = Duration::from_millis(self.after_ms.into());
        let recorded_after =
            self.recorded_after_ms.map_or(after, |millis| Duration::from_millis(millis.into()));
        Ok(match self.fate {
            FateName::Live => Fate::Live { recorded_after, after },
            FateName::Rejected => Fate::Rejected { after, issue: self.issue.clone() },
            FateName::Recorded => Fate::Recorded { after },
            FateName::Dropped => Fate::Dropped,
        })
    }
}

pub(super) async fn set_usual_fate(
    State(control): State<Control>,
    Input(input): Input<FateInput>,
) -> Result<StatusCode, Refusal> {
    if input.seller.is_some() || input.sku.is_some() {
        return Err(bad_request("PUT decides every write's fate; use POST for one `seller` or `sku`"));
    }
    control.amazon.set_usual_fate(input.checked()?);
    Ok(StatusCode::NO_CONTENT)
}

pub(super) async fn plan(
    State(control): State<Control>,
    Input(input): Input<FateInput>,
) -> Result<StatusCode, Refusal> {
    control.amazon.plan_write(input.seller.as_deref(), input.sku.as_deref(), input.checked()?);
    Ok(StatusCode::NO_CONTENT)
}

pub(super) async fn list(State(control): State<Control>) -> Json<Value> {
    Json(json!({ "items": control.amazon.submissions() }))
}
