//! When a listing is read next.

use std::time::Duration;

use trueshelf_core::Generation;
use trueshelf_core::listing::{Cause, Claim, Due, Failure, Freshness, Observation, Progress};

use crate::support::*;

const CONFIRM_AFTER: [Duration; 2] = [Duration::from_secs(60), Duration::from_secs(300)];

fn due(seconds: i64, cause: Cause) -> Option<Due> {
    Some(Due { at: at(seconds), cause })
}

fn notified(claim: Option<Claim>) -> Progress {
    Progress { generation: Generation(1), due: due(0, Cause::Event), claim, ..Progress::default() }
}

fn read(progress: &mut Progress, seconds: i64) -> (Freshness, Option<Due>) {
    progress.accept(&found(item()), at(seconds), &CONFIRM_AFTER);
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
    ] {
        let mut progress = notified(Some(claim.clone()));
        progress.accept(observation, at(0), &CONFIRM_AFTER);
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
        progress.accept(&found(item()), at(0), confirm_after);
        assert_eq!((progress.freshness(), progress.due), (Freshness::Clean, None));
    }
}

#[test]
fn a_clean_listing_is_read_again_when_an_exemption_expires() {
    let mut progress = notified(None);
    let issues = [-5, 900, 500].map(|expiry| exempt_until(at(expiry)));
    progress.accept(&found(item().with("issues", issues)), at(0), &CONFIRM_AFTER);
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
