//! When a listing is read next.

use std::time::Duration;

use serde_json::json;
use trueshelf_core::Generation;
use trueshelf_core::listing::{Cause, Claim, Due, Failure, Freshness, Observation, Presence, Progress};

use crate::support::*;

const CONFIRM_AFTER: [Duration; 2] = [Duration::from_secs(60), Duration::from_secs(300)];

fn due(seconds: i64, cause: Cause) -> Option<Due> {
    Some(Due { at: at(seconds), cause })
}

fn notified(claim: Option<Claim>) -> Progress {
    Progress { generation: Generation(1), due: due(0, Cause::Event), claim, ..Progress::default() }
}

fn read(progress: &mut Progress, seconds: i64) -> (Freshness, Option<Due>) {
    progress.accept(Presence::Gone, &found(item()), at(seconds), &CONFIRM_AFTER);
    (progress.freshness(), progress.due)
}

fn failure() -> Failure {
    Failure { error: "HTTP 500".to_owned(), isolate: true }
}

fn wait(progress: &Progress) -> i64 {
    progress.due.unwrap().at.as_millisecond() - at(0).as_millisecond()
}

#[test]
fn an_accepted_read_clears_all_earlier_trouble() {
    let mut progress = notified(None);
    progress.overtake(at(0));
    assert_eq!(progress.freshness(), Freshness::Dirty);
    progress.fail(&failure(), at(0), 0.0);
    assert_eq!((progress.freshness(), progress.by_get), (Freshness::Failing, true));

    read(&mut progress, 5);
    let (generation, verified_at) = (Generation(1), Some(at(5)));
    assert_eq!(
        progress,
        Progress { generation, applied_generation: generation, verified_at, ..Progress::default() }
    );
}

#[test]
fn a_read_is_unconfirmed_only_if_it_contradicts_the_claim() {
    let status = |buyable| Claim::Status { buyable, discoverable: true };
    let error = |actions: &[&str]| Claim::Issues {
        error: true,
        warning: false,
        enforcements: actions.iter().map(|action| (*action).to_owned()).collect(),
    };
    let stock = |quantity| Claim::Quantity { channel: "DEFAULT".to_owned(), quantity };
    let healthy = found(item());
    let hidden = found(item().with("issues", [enforced("SEARCH_SUPPRESSED"), issue("2", "INFO")]));
    let gone = Observation::NotFound;
    let by_location = found(
        item().with("fulfillmentAvailability", stock_in(&[("DEFAULT", 0), ("north", 10), ("south", 4)])),
    );
    let fba = found(item().with("fulfillmentAvailability", json!([{"fulfillmentChannelCode": "AMAZON_NA"}])));
    for (claim, observation, agrees) in [
        (status(true), &healthy, true),
        (status(false), &healthy, false),
        (status(true), &gone, false),
        (Claim::Deleted, &gone, true),
        (Claim::Deleted, &healthy, false),
        (error(&[]), &healthy, false),
        (error(&[]), &hidden, true),
        (error(&["SEARCH_SUPPRESSED"]), &hidden, true),
        (error(&["LISTING_SUPPRESSED"]), &hidden, false),
        (stock(7), &healthy, true),
        (stock(6), &healthy, false),
        (stock(6), &gone, true),
        (stock(14), &by_location, true),
        (Claim::Quantity { channel: "north".to_owned(), quantity: 10 }, &by_location, true),
        (stock(13), &by_location, false),
        (stock(6), &fba, true),
    ] {
        let mut progress = notified(Some(claim.clone()));
        progress.accept(Presence::Gone, observation, at(0), &CONFIRM_AFTER);
        assert_eq!(
            progress.freshness(),
            if agrees { Freshness::Clean } else { Freshness::Unconfirmed },
            "{claim:?}"
        );
    }
}

#[test]
fn follow_ups_count_from_the_first_read_that_disagrees_and_then_stop() {
    let mut progress = notified(Some(Claim::Deleted));
    assert_eq!(read(&mut progress, 10), (Freshness::Unconfirmed, due(70, Cause::FollowUp)));
    assert_eq!(read(&mut progress, 20), (Freshness::Unconfirmed, due(70, Cause::FollowUp)));
    assert_eq!(read(&mut progress, 70), (Freshness::Unconfirmed, due(310, Cause::FollowUp)));
    assert_eq!(read(&mut progress, 310), (Freshness::Clean, None));
}

#[test]
fn with_no_follow_up_within_reach_a_read_is_final() {
    for confirm_after in [&[][..], &[Duration::ZERO], &[Duration::MAX]] {
        let mut progress = notified(Some(Claim::Deleted));
        progress.accept(Presence::Gone, &found(item()), at(0), confirm_after);
        assert_eq!((progress.freshness(), progress.due), (Freshness::Clean, None));
    }
}

#[test]
fn a_clean_listing_is_read_again_when_an_exemption_expires() {
    let mut progress = notified(None);
    let issues = [-5, 900, 500].map(|expiry| exempt_until(at(expiry)));
    progress.accept(Presence::Gone, &found(item().with("issues", issues)), at(0), &CONFIRM_AFTER);
    assert_eq!((progress.freshness(), progress.due), (Freshness::Clean, due(500, Cause::FollowUp)));
}

#[test]
fn failures_back_off_by_doubling_up_to_five_minutes_and_jitter() {
    let mut progress = notified(None);
    let mut fail = |jitter| {
        progress.fail(&failure(), at(0), jitter);
        wait(&progress) / 1000
    };
    assert_eq!([0.0; 11].map(&mut fail), [1, 2, 4, 8, 16, 32, 64, 128, 256, 300, 300]);
    assert_eq!([1.0; 100].map(fail), [450; 100]);
    assert_eq!(progress.not_before, Some(at(5)));
}

#[test]
fn a_key_that_keeps_being_overtaken_backs_off_a_little() {
    let mut progress = notified(None);
    let waits = [(); 8].map(|()| {
        progress.overtake(at(0));
        wait(&progress)
    });
    assert_eq!(waits, [0, 0, 500, 1000, 2000, 4000, 5000, 5000]);
}

#[test]
fn a_refresh_cuts_a_backoff_short() {
    let mut progress = Progress { failures: 20, ..notified(None) };
    progress.refresh(at(0), at(30));
    progress.fail(&failure(), at(0), 0.0);
    assert_eq!(progress.due, due(30, Cause::Refresh));
    progress.refresh(at(1), at(1));
    assert_eq!((progress.due, progress.generation), (due(1, Cause::Refresh), Generation(3)));
}

#[test]
fn a_delayed_refresh_is_served_only_by_a_read_that_starts_after_it() {
    let mut progress = notified(None);
    [90, 30, 40].into_iter().for_each(|seconds| progress.refresh(at(0), at(seconds)));
    assert_eq!(progress.due, due(0, Cause::Event));
    assert_eq!(read(&mut progress, 29).1, due(30, Cause::Refresh));
    assert_eq!(read(&mut progress, 40).1, due(90, Cause::Refresh));
    assert_eq!(read(&mut progress, 90).1, None);
}

#[test]
fn delayed_refreshes_are_bounded_and_the_last_is_still_served() {
    let mut progress = Progress::default();
    (1..=500).for_each(|seconds| progress.refresh(at(0), at(seconds)));
    assert_eq!((progress.refreshes.len(), progress.due), (64, due(1, Cause::Refresh)));
    assert_eq!(read(&mut progress, 499).1, due(500, Cause::Refresh));
}

#[test]
fn a_listing_is_read_again_as_a_sale_or_an_offer_starts_or_ends() {
    let sale = json!([{"schedule": [{"value_with_tax": 9.5, "start_at": at(100), "end_at": at(1000)}]}]);
    let terms = submitted("ALL", 12.5).with("discounted_price", sale).with("end_at/value", "2099-01-01");
    let observation = found(item().with("attributes/purchasable_offer", [terms]));
    let mut progress = notified(None);
    let next = [0, 100, 400, 1000, 1300].map(|seconds| {
        progress.accept(Presence::Buyable, &observation, at(seconds), &CONFIRM_AFTER);
        progress.due
    });
    let follow_up = |seconds| due(seconds, Cause::FollowUp);
    assert_eq!(next, [follow_up(100), follow_up(400), follow_up(1000), follow_up(1300), None]);
}

#[test]
fn a_listing_waits_from_when_it_was_first_due_however_its_reads_end() {
    let mut progress = notified(None);
    progress.overtake(at(10));
    progress.fail(&failure(), at(20), 0.0);
    progress.refresh(at(30), at(30));
    assert_eq!(progress.waiting_since, Some(at(0)));

    // No one waited for a sweep's read until it failed.
    let mut swept = Progress { due: due(0, Cause::Sweep), ..Progress::default() };
    swept.fail(&failure(), at(5000), 0.0);
    assert_eq!(swept.waiting_since, Some(at(5000)));
}
