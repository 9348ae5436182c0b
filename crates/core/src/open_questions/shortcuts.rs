//! What an account's self-checks have shown of search, and of calls for several stores.

use super::{Findings, Question};
use crate::self_check::{Route, SelfChecks, Shortcut, ShortcutState, Sighting};

impl Findings {
    pub fn see_self_checks(&mut self, checks: &SelfChecks) {
        for status in checks.statuses() {
            let question = match status.shortcut {
                Shortcut::Search => Question::SearchAgainstGet,
                Shortcut::SeveralStores => Question::SeveralStores,
            };
            let outcome = match status.state {
                ShortcutState::Untested => continue,
                ShortcutState::Confirmed => "confirmed by samples",
                ShortcutState::Disabled => "switched off for wrong or short answers",
            };
            self.count(question, &["accounts"], outcome);
        }
        for (route, kinds) in &checks.agreed {
            let (question, case) = match route {
                Route::Search => (Question::SearchAgainstGet, "searches"),
                Route::SharedSearch => (Question::SeveralStores, "searches of several stores"),
                Route::SharedGet => (Question::SeveralStores, "gets of several stores"),
            };
            for (kind, times) in kinds {
                self.add(
                    question,
                    &[case, "samples that agreed with a plain get, by kind"],
                    kind.into(),
                    *times,
                );
            }
        }
        for (sighting, times) in &checks.seen {
            let (question, case, outcome) = described(*sighting);
            self.add(question, &[case], outcome, *times);
        }
    }
}

fn described(sighting: Sighting) -> (Question, &'static str, &'static str) {
    use Question::{SearchAgainstGet, SeveralStores, SkuInSomeStores};
    match sighting {
        Sighting::SharedGetPartlyAnswered => {
            (SkuInSomeStores, "gets of several stores", "answered for only some")
        }
        Sighting::SharedGetNotFound => (SkuInSomeStores, "gets of several stores", "404, perhaps rightly"),
        Sighting::SharedCallRejected => (SeveralStores, "calls for several stores", "rejected"),
        Sighting::StoreNotPlaced => {
            (SeveralStores, "listings in such calls", "not told apart from the other stores'")
        }
        Sighting::SearchedWithoutSummary => (SearchAgainstGet, "SKUs searched for", "shown with no summary"),
        Sighting::LeftOutOfSearch => (SearchAgainstGet, "SKUs searched for", "left out, perhaps rightly"),
        Sighting::DifferedOnce => {
            (SearchAgainstGet, "samples of either shortcut", "differed from a get, and not for long")
        }
    }
}
