//! What is wrong with a file, row by row.

use std::fmt;

use serde::Serialize;

/// The most errors that are reported of one file.
const MAX_PROBLEMS: usize = 100;

/// One thing wrong with a file.
#[derive(Debug, Clone, PartialEq, Serialize, schemars::JsonSchema)]
#[schemars(rename = "RowProblem")]
pub struct Problem {
    /// The row, as a spreadsheet or an editor numbers it; null if it is about the whole file.
    pub row: Option<u64>,
    /// What is wrong.
    pub message: String,
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.row {
            Some(row) => write!(f, "row {row}: {}", self.message),
            None => f.write_str(&self.message),
        }
    }
}

/// All that is wrong with a file.
#[derive(Debug, Clone, Default, PartialEq, Serialize, thiserror::Error, schemars::JsonSchema)]
#[error("{}", .errors.iter().map(Problem::to_string).collect::<Vec<_>>().join("; "))]
pub struct Problems {
    /// The first 100 problems.
    pub errors: Vec<Problem>,
    /// How many problems there are in all.
    pub error_count: usize,
    /// Each front end says in its own words how that is given.
    #[serde(skip)]
    pub remedy: Option<Remedy>,
}

/// The one of the [`Options`](super::Options) with which a file could be read.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Remedy {
    MapColumn(&'static str),
    ChooseSheet,
    NameEncoding,
}

impl Remedy {
    pub(super) fn of(self, message: String) -> Problems {
        Problems { remedy: Some(self), ..message.into() }
    }
}

impl Problems {
    /// Adds what is wrong with a row.
    pub fn add(&mut self, row: u64, message: impl Into<String>) {
        self.error_count += 1;
        if !self.is_full() {
            self.errors.push(Problem { row: Some(row), message: message.into() });
        }
    }

    /// Whether any more would only be counted.
    pub fn is_full(&self) -> bool {
        self.errors.len() >= MAX_PROBLEMS
    }

    /// Fails if there are any.
    pub fn into_result(mut self) -> Result<(), Self> {
        self.errors.sort_by_key(|problem| problem.row);
        if self.error_count == 0 { Ok(()) } else { Err(self) }
    }
}

impl From<String> for Problems {
    fn from(message: String) -> Self {
        Self { errors: vec![Problem { row: None, message }], error_count: 1, remedy: None }
    }
}
