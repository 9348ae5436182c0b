//! Several writes of one field, known or not.

use trueshelf_core::write::Verdict::*;

use super::*;

fn at_price(amount: u32) -> Value {
    priced_at(amount.into(), &amount.to_string())
}

#[test]
fn a_later_write_supersedes_one_that_has_not_shown() {
    let mut story = Story::of(at_price(20), price("21"));
    story.send(10, price("22").with("id", "second")).read(60, at_price(20)).is(Superseded, "second");
    assert_eq!(story.checks[0].next_read_at, None);
    assert_eq!(story.read(120, at_price(22)).verdicts(), [Superseded, Live]);
}

#[test]
fn the_order_is_that_of_acceptance_and_not_of_telling() {
    let mut story = Story::of(at_price(20), price("22"));
    story.send(10, price("21").with("accepted_at", at(-10).to_string()));
    assert_eq!(story.read(60, at_price(20)).verdicts(), [Pending, Superseded]);
}

#[test]
fn an_earlier_write_that_lands_first_is_live_and_does_not_supersede_the_later() {
    let mut story = Story::of(at_price(20), price("21"));
    assert_eq!(story.send(10, price("22")).read(60, at_price(21)).verdicts(), [Live, Pending]);
    assert_eq!(story.read(120, at_price(22)).read(2 * HOUR, at_price(22)).verdicts(), [Live, Live]);
    assert_eq!(story.first().undone_at, None);
}

#[test]
fn a_write_that_is_sent_again_is_live_with_its_repeat() {
    let mut story = Story::of(at_price(20), price("21"));
    assert_eq!(story.send(10, price("21.0")).read(60, at_price(20)).verdicts(), [Pending, Pending]);
    assert_eq!(story.read(120, at_price(21)).verdicts(), [Live, Live]);
}

#[test]
fn a_retry_that_goes_live_does_not_correct_the_write_that_failed() {
    let mut story = Story::of(at_price(20), price("21"));
    story.stays(at_price(20)).send(HOUR + 10, price("21"));
    assert_eq!(story.read(HOUR + 70, at_price(21)).verdicts(), [NeverShowed, Live]);
}

#[test]
fn a_return_to_the_old_value_is_not_live_while_the_write_between_may_still_land() {
    let mut story = Story::of(at_price(20), price("21"));
    assert_eq!(story.send(10, price("20")).read(60, at_price(20)).verdicts(), [Superseded, Pending]);
    assert_eq!(story.read(120, at_price(21)).read(HOUR + 10, at_price(21)).verdicts()[1], NeverShowed);

    let mut story = Story::of(at_price(20), price("21"));
    story.send(10, price("20")).read(60, at_price(20)).read(120, at_price(21));
    assert_eq!(story.read(180, at_price(20)).verdicts()[1], Live);
}

#[test]
fn an_error_that_an_earlier_write_may_have_caused_is_blamed_on_the_later_only_at_its_deadline() {
    let faulted = with_error(at_price(20), "19037", "purchasable_offer");
    let mut story = Story::of(at_price(20), price("2"));
    assert_eq!(story.send(10, price("21")).read(60, faulted).verdicts(), [Superseded, Pending]);
    assert_eq!(story.read(120, at_price(21)).verdicts(), [Superseded, Live]);
}

#[test]
fn stock_is_superseded_from_any_store_of_its_region_and_a_price_only_from_its_own() {
    let cases = [
        (json!({"quantity": 5}), json!({"quantity": 6}), CA, Superseded),
        (json!({"quantity": 5}), json!({"quantity": 6}), DE, Pending),
        (json!({"quantity": 5}), json!({"quantity": 6, "channel": "depot"}), US, Pending),
        (json!({"quantity": 5}), price("22"), US, Pending),
        (price("21"), price("22"), CA, Pending),
        (price("21"), price("22").with("audience", "B2B"), US, Pending),
        (price("21"), json!({"delete": true}), US, Superseded),
        (json!({"delete": true}), price("21"), US, Superseded),
    ];
    for (first, second, store, verdict) in cases {
        let mut story = Story::of(stocked_at(3, 3), first);
        story.send(10, second.with("marketplace", store)).read(60, stocked_at(3, 3)).is(verdict, "");
        assert_eq!(story.checks[1].check.key, lamp_in(store));
    }
}

#[test]
fn attributes_with_neither_the_old_nor_the_wanted_value_mean_a_write_that_no_one_told_of() {
    Story::of(at_price(20), price("21")).stays(at_price(25)).is(Superseded, "wasn't told of");
    let mut story = Story::of(at_price(20), price("21"));
    story.read(60, priced_at(21.0, "20")).read(120, priced_at(25.0, "20")).is(Superseded, "25.00 USD");
}

#[test]
fn a_baseline_that_is_old_or_missing_excuses_nothing() {
    let mut story = Story::default();
    story.read(-9 * HOUR, at_price(20)).send(0, price("21")).stays(at_price(25)).is(NeverShowed, "");
    Story::with_no_baseline(price("21")).stays(at_price(25)).is(NeverShowed, "never recorded");
}

#[test]
fn two_messages_of_one_feed_may_be_applied_in_either_order() {
    let write = feed(&[price_patch(21.0), price_patch(22.0)]);
    assert_eq!(Story::of(at_price(20), write.clone()).read(60, at_price(22)).verdicts(), [Superseded, Live]);

    let mut story = Story::of(at_price(20), write);
    story.read(60, at_price(21));
    let due = |story: &Story| story.checks[1].next_read_at.unwrap().as_second() - at(0).as_second();
    while story.verdicts()[1] == Pending {
        story.read(due(&story), at_price(21));
    }
    assert_eq!(story.verdicts(), [Live, Unclear]);
}

#[test]
fn the_value_of_an_earlier_write_is_no_unknown_one_however_long_ago_that_settled() {
    let mut story = Story::of(at_price(20), price("21"));
    story.send(10, price("22")).read(60, at_price(21)).read(20 * MINUTE, at_price(21));
    assert!(!story.checks[0].is_watched);
    assert_eq!(story.read(2 * HOUR, at_price(21)).verdicts(), [Live, NeverShowed]);
}
