//! Which losses are checked again, and when many are a wave.

use std::time::Duration;

use serde_json::json;
use trueshelf_core::Generation;
use trueshelf_core::event::NotificationKind;
use trueshelf_core::listing::{
    Announced, Claim, Freshness, LossKind, Observation, Presence, Progress, Snapshot,
};
use trueshelf_core::wave::{LossCount, Losses, Wave};

use crate::support::*;

const CONFIRM_AFTER: [Duration; 2] = [Duration::from_secs(60), Duration::from_secs(300)];
const GONE: Observation = Observation::NotFound;

#[derive(Default)]
struct Followed {
    progress: Progress,
    snapshot: Snapshot,
}

impl Followed {
    fn from(first: &Observation) -> Self {
        let mut listing = Self::default();
        listing.progress.generation = Generation(1);
        listing.read(first, None, -1000);
        listing
    }

    /// Gives its freshness, and the second at which it is next read.
    fn read(&mut self, found: &Observation, claim: Option<Claim>, second: i64) -> (Freshness, Option<i64>) {
        self.progress.announced.0 |= Announced::by(NotificationKind::Issues, claim.as_ref()).0;
        self.progress.claim = claim.or(self.progress.claim.take());
        self.progress.accept(Presence::in_snapshot(&self.snapshot), found, at(second), &CONFIRM_AFTER);
        self.snapshot = self.snapshot.after(found, at(second));
        self.standing()
    }

    fn standing(&self) -> (Freshness, Option<i64>) {
        (self.progress.freshness(), self.progress.due.map(|due| due.at.duration_since(at(0)).as_secs()))
    }
}

fn no_status() -> Observation {
    found(item().with("summaries/0/status", json!([])))
}

#[test]
fn a_loss_is_unconfirmed_unless_a_notification_said_so() {
    use LossKind::*;
    let status = |buyable| Some(Claim::Status { buyable, discoverable: true });
    let stock = |quantity| Some(Claim::Quantity { channel: "DEFAULT".to_owned(), quantity });
    let suppression =
        Claim::Issues { error: true, warning: false, enforcements: vec!["LISTING_SUPPRESSED".into()] };
    let sold_out = found(unbuyable().with("fulfillmentAvailability/0/quantity", 0));
    let suppressed = found(unbuyable().with("issues", [enforced("LISTING_SUPPRESSED")]));
    let healthy = found(item());
    for (before, claim, after, kind, freshness) in [
        (&healthy, None, &GONE, Some(Vanished), Freshness::Unconfirmed),
        (&healthy, stock(7), &GONE, Some(Vanished), Freshness::Unconfirmed),
        (&healthy, None, &sold_out, Some(Unbuyable), Freshness::Unconfirmed),
        (&healthy, stock(7), &no_status(), Some(Unbuyable), Freshness::Unconfirmed),
        (&healthy, status(false), &no_status(), Some(Unbuyable), Freshness::Unconfirmed),
        (&sold_out, None, &no_status(), Some(Unbuyable), Freshness::Unconfirmed),
        (&sold_out, status(true), &sold_out, Some(Lagging), Freshness::Unconfirmed),
        (&healthy, Some(Claim::Deleted), &GONE, Some(Deleted), Freshness::Clean),
        (&healthy, status(false), &sold_out, None, Freshness::Clean),
        (&healthy, stock(0), &sold_out, None, Freshness::Clean),
        (&healthy, Some(suppression), &suppressed, None, Freshness::Clean),
        (&sold_out, None, &suppressed, None, Freshness::Clean),
        (&GONE, None, &sold_out, None, Freshness::Clean),
    ] {
        let mut listing = Followed::from(before);
        assert_eq!(listing.read(after, claim.clone(), 0).0, freshness, "{claim:?}");
        assert_eq!(listing.progress.loss.map(|loss| loss.kind), kind, "{claim:?}");
    }
}

#[test]
fn an_unannounced_loss_is_read_at_each_follow_up_until_it_recovers_or_is_announced() {
    let lost = || {
        let mut listing = Followed::from(&found(item()));
        assert_eq!(listing.read(&found(unbuyable()), None, 0), (Freshness::Unconfirmed, Some(60)));
        listing
    };
    let mut lasting = lost();
    assert_eq!(lasting.read(&found(unbuyable()), None, 60), (Freshness::Unconfirmed, Some(300)));
    assert_eq!(lasting.read(&found(unbuyable()), None, 300), (Freshness::Clean, None));
    assert_eq!(lost().read(&found(item()), None, 60), (Freshness::Clean, None));
    let late = Claim::Status { buyable: false, discoverable: true };
    assert_eq!(lost().read(&found(unbuyable()), Some(late), 30), (Freshness::Clean, None));
}

#[test]
fn a_listing_in_a_wave_is_read_at_each_last_follow_up_for_a_day() {
    let mut listing = Followed::from(&found(item()));
    for second in [0, 60, 300] {
        listing.read(&GONE, None, second);
    }
    listing.progress.join_wave(&CONFIRM_AFTER);
    assert_eq!(listing.standing(), (Freshness::Unconfirmed, Some(600)));
    // The incident changes its form.
    assert_eq!(listing.read(&no_status(), None, 600), (Freshness::Unconfirmed, Some(900)));
    assert_eq!(listing.read(&no_status(), None, 86_399), (Freshness::Unconfirmed, Some(86_699)));
    assert_eq!(listing.read(&no_status(), None, 86_699), (Freshness::Clean, None));
}

#[test]
fn an_announced_deletion_in_a_wave_is_read_again_and_stays_clean() {
    let mut listing = Followed::from(&found(item()));
    listing.read(&GONE, Some(Claim::Deleted), 0);
    listing.progress.join_wave(&CONFIRM_AFTER);
    assert_eq!(listing.standing(), (Freshness::Clean, Some(300)));
    assert_eq!(listing.read(&GONE, None, 300), (Freshness::Clean, Some(600)));
}

#[test]
fn a_listing_that_is_first_read_with_no_status_can_join_a_wave() {
    let mut listing = Followed::from(&no_status());
    assert_eq!(listing.standing(), (Freshness::Clean, None));
    listing.progress.join_wave(&CONFIRM_AFTER);
    assert_eq!(listing.read(&no_status(), None, 0), (Freshness::Unconfirmed, Some(300)));
    assert_eq!(listing.read(&found(item()), None, 300), (Freshness::Clean, None));
}

#[test]
fn a_listing_has_recovered_once_it_is_as_it_was() {
    let mut listing = Followed::from(&no_status());
    listing.read(&GONE, None, 0);
    listing.progress.join_wave(&CONFIRM_AFTER);
    assert_eq!(listing.read(&no_status(), None, 60), (Freshness::Clean, None));
}

#[test]
fn a_wave_is_a_tenth_of_the_listings_or_half_of_the_reads_and_lasts_while_enough_are_lost() {
    use LossKind::*;
    for (listings, kind, found, read, in_wave, stands) in [
        (50, Vanished, 9, 9, 0, false),
        (50, Deleted, 10, 50, 0, true),
        (5000, Vanished, 499, 999, 0, false),
        (5000, Vanished, 500, 5000, 0, true),
        (1_000_000, Deleted, 1000, 50_000, 0, true),
        (5000, Vanished, 20, 40, 0, true),
        (5000, Deleted, 20, 20, 0, false),
        (5000, Lagging, 900, 900, 0, false),
        (5000, Vanished, 1, 900, 10, true),
        (5000, Vanished, 1, 900, 9, false),
    ] {
        let marketplace_id = key().marketplace_id;
        let count =
            LossCount { marketplace_id, kind, in_wave, outside: found, found: [found; 2], read: [read; 2] };
        let losses = Losses { listings, counts: vec![count] };
        assert_eq!(losses.to_join_waves().contains(&kind), stands, "{losses:?}");
        assert_eq!(losses.wave(Wave::NotFound, &[].into()).is_some(), in_wave >= 10);
        assert_eq!(losses.wave(Wave::Unbuyable, &[].into()), None);
    }
}
