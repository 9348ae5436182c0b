//! The `[retention]` and `[alerts]` sections.

use serde::Deserialize;
use trueshelf_core::alert::Thresholds;

use super::values::Period;

#[derive(Deserialize, Default)]
#[serde(deny_unknown_fields)]
pub(super) struct Retention {
    identities: Option<Period>,
    feed: Option<Period>,
    held: Option<Period>,
    history: Option<Period>,
    problems: Option<Period>,
    writes: Option<Period>,
    audit: Option<Period>,
}

impl Retention {
    pub(super) fn settings(&self) -> trueshelf_store::Retention {
        let default = trueshelf_store::Retention::default();
        trueshelf_store::Retention {
            identities: Period::or(self.identities, default.identities),
            feed: Period::or(self.feed, default.feed),
            held: Period::or(self.held, default.held),
            history: Period::or(self.history, default.history),
            problems: Period::or(self.problems, default.problems),
            writes: Period::or(self.writes, default.writes),
            audit: Period::or(self.audit, default.audit),
        }
    }
}

#[derive(Deserialize, Default)]
#[serde(deny_unknown_fields)]
pub(super) struct Alerts {
    silent_after: Option<Period>,
    backlog_older_than: Option<Period>,
    secret_warning: Option<Period>,
}

impl Alerts {
    /// `base` has what the `[amazon]` section decides.
    pub(super) fn thresholds(&self, base: Thresholds) -> Thresholds {
        Thresholds {
            silent_after: base.silent_after.map(|default| Period::or(self.silent_after, default)),
            backlog_older_than: Period::or(self.backlog_older_than, base.backlog_older_than),
            secret_warning: Period::or(self.secret_warning, base.secret_warning),
            ..base
        }
    }
}
