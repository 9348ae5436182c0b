//! What users are told of an account's shortcuts.

use std::fmt;

use jiff::Timestamp;
use serde::Serialize;

use super::{Kind, Route, SelfChecks, Shortcut};

/// How far one shortcut can be trusted on one account.
#[derive(Debug, Clone, PartialEq, Serialize, schemars::JsonSchema)]
pub struct ShortcutStatus {
    pub shortcut: Shortcut,
    pub state: ShortcutState,
    /// When it was confirmed or switched off.
    #[schemars(with = "Option<crate::schema::Time>")]
    pub since: Option<Timestamp>,
    /// How many samples of its answers have agreed with a plain get.
    pub samples: u64,
    /// What it got wrong, if it is switched off.
    pub evidence: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ShortcutState {
    /// Too few samples have been taken to tell.
    Untested,
    /// Its first samples agreed, and no later one has shown a fault.
    Confirmed,
    /// It proved wrong, and is switched off.
    Disabled,
}

impl SelfChecks {
    pub fn statuses(&self) -> Vec<ShortcutStatus> {
        let status = |(shortcut, routes): (_, &[Route])| {
            let confirmed_at = routes.iter().filter_map(|route| self.confirmed.get(route)).min().copied();
            let disabled = self.disabled.get(&shortcut);
            let samples = |route: &Route| {
                self.agreements(*route, Kind::Any) + self.agreements(*route, Kind::FirstStore)
            };
            ShortcutStatus {
                shortcut,
                state: match (disabled, confirmed_at) {
                    (Some(_), _) => ShortcutState::Disabled,
                    (None, Some(_)) => ShortcutState::Confirmed,
                    (None, None) => ShortcutState::Untested,
                },
                since: disabled.map(|it| it.at).or(confirmed_at),
                samples: routes.iter().map(samples).sum(),
                evidence: disabled.map(|it| it.evidence.clone()),
            }
        };
        let routes: [(_, &[_]); 2] = [
            (Shortcut::Search, &[Route::Search]),
            (Shortcut::SeveralStores, &[Route::SharedSearch, Route::SharedGet]),
        ];
        routes.map(status).into()
    }
}

impl Shortcut {
    /// As the subject of a sentence, without its capital.
    pub fn words(self) -> &'static str {
        match self {
            Self::Search => "reading by search",
            Self::SeveralStores => "reading several stores in one call",
        }
    }
}

impl fmt::Display for ShortcutStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { shortcut, state, since, samples, evidence } = self;
        let day = since.unwrap_or_default().strftime("%Y-%m-%d");
        write!(f, "{} ", shortcut.words())?;
        match state {
            ShortcutState::Untested => {
                write!(f, "is not tested yet, and will be before its first answer is saved")
            }
            ShortcutState::Confirmed => {
                write!(f, "was confirmed on {day}, and {samples} samples have agreed")
            }
            ShortcutState::Disabled => {
                write!(f, "was switched off on {day}: {}", evidence.as_deref().unwrap_or_default())
            }
        }
    }
}
