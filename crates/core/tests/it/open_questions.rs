//! The tests of the whole program cover the rest of `doctor --report`.

use jiff::Timestamp;
use serde_json::json;
use trueshelf_core::open_questions::{Findings, Question};
use trueshelf_core::self_check::{Kind, Route, SelfChecks, Shortcut, Sighting};

#[test]
fn the_self_checks_of_all_accounts_are_summed_without_their_evidence() {
    let mut sound = SelfChecks::default();
    sound.agree(Route::SharedSearch, &[Kind::Any, Kind::Edited].into());
    sound.confirm(Route::SharedSearch, Timestamp::UNIX_EPOCH);
    sound.see(Sighting::SharedGetPartlyAnswered, 3);
    sound.see(Sighting::SearchedWithoutSummary, 2);
    let mut faulty = sound.clone();
    faulty.disable(Shortcut::SeveralStores, "it differed for \"MUG\"".into(), true, Timestamp::UNIX_EPOCH);

    let mut findings = Findings::default();
    [sound, faulty, SelfChecks::default()].iter().for_each(|checks| findings.see_self_checks(checks));
    assert_eq!(
        json!(findings.of(Question::SkuInSomeStores)),
        json!({"gets of several stores": {"answered for only some": 6}})
    );
    assert_eq!(
        json!(findings.of(Question::SearchAgainstGet)),
        json!({
            "accounts": {"confirmed by samples": 2},
            "searches, samples that agreed with a plain get, by kind": {"any": 2, "edited": 2},
            "SKUs searched for": {"shown with no summary": 4},
        })
    );
    assert_eq!(
        json!(findings.of(Question::SeveralStores)),
        json!({
            "accounts": {"confirmed by samples": 1, "switched off for wrong or short answers": 1},
            "searches of several stores, samples that agreed with a plain get, by kind": {"any": 1, "edited": 1},
        })
    );
}
