//! What can still change a verdict.

use trueshelf_core::write::Verdict::*;

use super::*;

fn live_at_a_minute() -> Story {
    let mut story = Story::of(priced_at(20.0, "20"), price("21"));
    story.read(60, priced_at(21.0, "21")).is(Live, "");
    story
}

#[test]
fn a_write_that_goes_live_late_is_corrected() {
    let mut story = Story::of(priced_at(20.0, "20"), price("21"));
    story.stays(priced_at(20.0, "20")).is(NeverShowed, "");
    story
        .read(3 * HOUR, priced_at(21.0, "21"))
        .is(Live, "It showed late, after 3 h, and was never showed until then");
    assert_eq!(story.first().settled_at, Some(at(3 * HOUR)));
}

#[test]
fn a_verdict_stands_with_its_evidence_while_reads_find_nothing_new() {
    let mut story = live_at_a_minute();
    let settled = story.first().clone();
    assert_eq!(*story.read(HOUR, priced_at(21.0, "21")).first(), settled);
}

#[test]
fn a_write_that_no_known_write_undid_is_reported_and_can_come_back() {
    let mut story = live_at_a_minute();
    story
        .read(2 * HOUR, priced_at(20.0, "20"))
        .is(Superseded, "undone by no known write: shoppers get 20 USD");
    assert_eq!((story.first().live_at, story.first().undone_at), (Some(at(60)), Some(at(2 * HOUR))));
    story.read(3 * HOUR, priced_at(21.0, "21")).is(Live, "");
    assert_eq!(story.first().undone_at, None);
}

#[test]
fn the_old_value_just_after_may_be_a_read_that_lags_and_needs_a_second() {
    let mut story = live_at_a_minute();
    story.read(70, priced_at(20.0, "20")).is(Live, "");
    assert_eq!(story.checks[0].next_read_at, Some(at(130)));
    story.read(80, priced_at(21.0, "21")).read(200, priced_at(20.0, "20")).is(Live, "");
    story.read(260, priced_at(20.0, "20")).is(Superseded, "undone");

    live_at_a_minute().read(70, priced_at(25.0, "25")).is(Superseded, "undone");
}

#[test]
fn a_sale_a_missing_offer_a_404_and_sold_stock_undo_nothing() {
    let no_offer = priced_at(21.0, "").with("offers", json!([])).with("summaries/0/status", ["DISCOVERABLE"]);
    for item in [on_sale(priced_at(21.0, "15"), 15.0, 9 * HOUR), no_offer, GONE] {
        live_at_a_minute().read(HOUR, item.clone()).read(2 * HOUR, item).is(Live, "");
    }
    let mut story = Story::of(stocked_at(3, 3), json!({"quantity": 10}));
    story
        .read(60, stocked_at(10, 10))
        .read(HOUR, stocked_at(10, 0))
        .read(2 * HOUR, stocked_at(10, 11))
        .is(Live, "");
    story.read(3 * HOUR, stocked_at(3, 3)).is(Superseded, "attributes have 3");
}

#[test]
fn a_write_that_is_told_of_late_explains_what_looked_undone() {
    let mut story = live_at_a_minute();
    story.read(2 * HOUR, priced_at(25.0, "25")).is(Superseded, "undone");
    story.send(3 * HOUR, price("25").with("accepted_at", at(HOUR).to_string()));
    story.read(3 * HOUR + 1, priced_at(25.0, "25")).is(Live, "has since replaced it");
    assert_eq!(
        (story.first().undone_at, story.checks[1].check.verdict, story.checks[1].took),
        (None, Live, None)
    );
}

#[test]
fn the_watch_ends_with_a_read_a_day_after_the_verdict() {
    let mut story = live_at_a_minute();
    story.read(25 * HOUR, priced_at(21.0, "21"));
    assert!(!story.checks[0].is_watched && story.checks[0].next_read_at.is_none());
}
