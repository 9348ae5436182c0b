use serde_json::json;
use trueshelf_sim::{Amazon, AmazonOptions, Issue, Listing, Notification, US};

use crate::support::{SECOND, SELLER, start, unlimited};

#[tokio::test(start_paused = true)]
async fn each_kind_of_change_causes_its_own_notification() {
    const STATUS: &str = "LISTINGS_ITEM_STATUS_CHANGE";
    const ISSUES: &str = "LISTINGS_ITEM_ISSUES_CHANGE";
    const QUANTITY: &str = "LISTINGS_ITEM_MFN_QUANTITY_CHANGE";
    let mug = || Listing::new("Mug");
    for (changed, expected) in [
        (Listing { price: None, ..Listing::new("Cup") }, &[][..]),
        (Listing { discoverable: false, ..mug() }, &[STATUS]),
        (Listing { issues: vec![Issue::error("1", "Wrong")], ..mug() }, &[ISSUES]),
        (Listing { quantity: Some(9), ..mug() }, &[QUANTITY]),
        (Listing { quantity: Some(0), buyable: false, ..mug() }, &[STATUS, QUANTITY]),
    ] {
        let amazon = Amazon::new(unlimited());
        let put = |listing| -> Vec<_> {
            amazon.put(SELLER, US, "MUG", listing).iter().map(Notification::notification_type).collect()
        };
        assert_eq!(put(mug()), [STATUS]);
        assert_eq!(put(changed), expected);
    }
}

#[tokio::test(start_paused = true)]
async fn payloads_tell_the_present_truth() {
    let amazon = Amazon::new(unlimited());
    let issue = Issue { enforcement: Some("SEARCH_SUPPRESSED".into()), ..Issue::error("1", "Wrong") };
    let opened = amazon.put(SELLER, US, "MUG", Listing { issues: vec![issue], ..Listing::new("Mug") });
    assert_eq!(opened[1].bare()["Payload"]["EnforcementActions"], json!(["SEARCH_SUPPRESSED"]));
    let fixed = amazon.put(SELLER, US, "MUG", Listing::new("Mug"));
    assert_eq!(fixed[0].bare()["Payload"]["Severities"], json!(["NONE"]));

    let status = || amazon.announce(SELLER, US, "MUG").bare()["Payload"]["Status"].take();
    assert_eq!(status(), json!(["BUYABLE", "DISCOVERABLE"]));
    assert_eq!(amazon.delete(SELLER, US, "MUG")[0].bare()["Payload"]["Status"], json!(["DELETED"]));
    assert_eq!(status(), json!(["DELETED"]));
    assert!(amazon.delete(SELLER, US, "MUG").is_empty());
}

#[tokio::test(start_paused = true)]
async fn event_times_rise_while_the_clock_stands_still() {
    let amazon = Amazon::new(unlimited());
    let [first, second] = [(); 2].map(|()| amazon.announce(SELLER, US, "MUG"));
    assert_eq!(first.bare()["EventTime"], "2026-03-02T09:00:00.000Z");
    assert_eq!(second.bare()["EventTime"], "2026-03-02T09:00:00.001Z");
    assert_eq!(second.envelope()["time"], "2026-03-02T09:00:00Z");
    assert_eq!(second.envelope()["detail"], second.bare());
}

#[tokio::test(start_paused = true)]
async fn ids_replay_from_the_seed_but_differ_after_a_restart() {
    let first_id = |start| {
        let notification = Amazon::new(AmazonOptions { start, ..unlimited() }).announce(SELLER, US, "MUG");
        notification.bare()["NotificationMetadata"]["NotificationId"].take()
    };
    assert_eq!(first_id(start()), first_id(start()));
    assert_ne!(first_id(start()), first_id(start() + SECOND));
}
