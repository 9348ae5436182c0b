//! One line of the plan that `setup` prints.

use serde::Serialize;

#[derive(Clone, Copy, PartialEq, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub(super) enum StepState {
    /// It was there already.
    Exists,
    /// It will be made.
    Create,
    /// It was made.
    Created,
    /// It needs something done first.
    Waiting,
    /// It can't be made.
    Failed,
}

#[derive(Serialize)]
pub(super) struct Step {
    pub(super) what: String,
    pub(super) standing: StepState,
    pub(super) detail: String,
}

impl Step {
    pub(super) fn new(what: String, standing: StepState, detail: impl ToString) -> Self {
        Self { what, standing, detail: detail.to_string() }
    }
}
