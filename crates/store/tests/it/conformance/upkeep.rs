use trueshelf_core::change::FeedCursor;
use trueshelf_core::database::Restored;
use trueshelf_core::listing::Freshness;
use trueshelf_core::warehouse::Mode;
use trueshelf_store::*;

use crate::lived_in::{LivedIn, kept_for, unsound};
use crate::support::*;

async fn is_gone(shelf: &Shelf, cursor: FeedCursor) -> bool {
    matches!(shelf.changes(ChangeFilter::default(), after(cursor, 1)).await, Err(Error::CursorGone))
}

#[tokio::test]
async fn guarantee_10_retention_tells_a_reader_behind_it_and_keeps_work_and_unresolved_messages() {
    let home = LivedIn::new().await;
    let (shelf, day) = (&home.shelf, 24 * 3600);
    let start = shelf.changes(ChangeFilter::default(), first(1)).await.unwrap().next;
    shelf.resolve(vec![2], Resolution::Discarded, "ops".into()).await.unwrap();
    let end = shelf.feed_head().await.unwrap();
    shelf.set_clock(60);
    assert!(!shelf.expire(kept_for(60), 1).await.unwrap() && !is_gone(shelf, start).await);

    shelf.run_clock_to(2 * day).await;
    shelf.send([event("young", "C"), rival("young", "C")]).await;
    assert!(shelf.expire(kept_for(60), 2).await.unwrap());
    assert_eq!(shelf.overview().await.unwrap().sellers.values().map(|it| it.events).sum::<u64>(), 3);
    while shelf.expire(kept_for(60), 2).await.unwrap() {}

    assert_eq!([is_gone(shelf, start).await, is_gone(shelf, end).await], [true, false]);
    assert_eq!((shelf.feed().await.len(), shelf.held().await.len()), (1, 2));
    let (status, register) = (shelf.status().await, shelf.overview().await.unwrap().register);
    assert_eq!(
        (status.events, status.backlog.due, register.events, register.assignments.total()),
        (1, 3, 0, 2)
    );
    let left = "SELECT 'some' FROM history UNION SELECT 'some' FROM unannounced UNION SELECT 'some' FROM seller_hours
                UNION SELECT 'some' FROM listing_history UNION SELECT 'some' FROM unread_periods UNION SELECT 'some' FROM held WHERE resolved_at IS NOT NULL";
    assert_eq!((home.sql(left), unsound(shelf).await), (vec![], vec![]));
    // Past the horizon, a repeat is new.
    assert_eq!(
        shelf.send([event("S1", "B"), event("young", "C")]).await,
        [Outcome::Accepted, Outcome::Duplicate]
    );
}

#[tokio::test]
async fn a_purge_erases_one_seller_from_every_table_once_no_live_node_lists_it() {
    let home = LivedIn::new().await;
    // A purge tidies every seller's tallies, as this does.
    home.shelf.sample().await.unwrap();
    let (shelf, before, other) = (&home.shelf, home.rows_of("S1"), home.rows_of("S2"));
    // A purge refuses a seller that is added or paused, and writes the other itself.
    let empty = Vec::from_iter(before.iter().filter_map(|count| count.strip_suffix(" 0")));
    assert_eq!(empty, ["erased_sellers", "paused_sellers", "stored_accounts"]);
    let purge = async || shelf.purge(seller("S1"), "ops".into()).await;
    assert!(matches!(purge().await, Err(Error::Declined(_))));
    assert_eq!(home.rows_of("S1"), before);

    shelf.set_clock(10);
    let many = (0..1001).map(|number| event(&number.to_string(), &format!("K{number}")));
    shelf.send(many).await;
    let rows = purge().await.unwrap().rows;
    assert_eq!([rows["inbox"], rows["listings"], rows["snapshots"]], [1003, 1003, 1]);
    assert!(matches!(purge().await, Err(Error::NotFound(_))));

    let left: Vec<_> = home.rows_of("S1").into_iter().filter(|count| !count.ends_with(" 0")).collect();
    assert_eq!(left, ["audit 1", "changes 1", "destination_sellers 1", "erased_sellers 1"]);
    assert_eq!(shelf.feed().await.last().unwrap()["type"], "seller.purged");
    assert_eq!((home.rows_of("S2"), unsound(shelf).await), (other, vec![]));
}

#[tokio::test]
async fn a_purge_that_is_cut_off_leaves_a_sound_database_and_can_be_run_again() {
    let home = LivedIn::new().await;
    home.shelf.set_clock(10);
    for table in ["held", "listing_issues", "snapshots", "sweeps"] {
        home.sql(&format!("ALTER TABLE {table} RENAME TO away"));
        assert!(home.shelf.purge(seller("S1"), "ops".into()).await.is_err());
        home.sql(&format!("ALTER TABLE away RENAME TO {table}"));
        assert_eq!(unsound(&home.shelf).await, [""; 0], "cut off at {table}");
    }
    assert!(home.shelf.purge(seller("S1"), "ops".into()).await.unwrap().rows.contains_key("sweeps"));
}

#[tokio::test]
async fn guarantee_10_after_a_restore_nothing_is_trusted_and_an_old_cursor_is_gone_for_good() {
    let LivedIn { shelf, fence, .. } = &LivedIn::new().await;
    let mark = async || shelf.mark_restored("ops".into(), &mut fastrand::Rng::new()).await;
    let (cursor, ticket) = (shelf.feed_head().await.unwrap(), shelf.begin("B", *fence).await);
    assert!(matches!(mark().await, Err(Error::Declined(_))));
    shelf.set_clock(10);
    let Restored { listings, warehouses, .. } = mark().await.unwrap();

    assert_eq!((listings, warehouses, shelf.get("A").await.freshness), (4, 1, Freshness::Dirty));
    assert_eq!(shelf.warehouses(first(1)).await.unwrap().items[0].warehouse.mode, Mode::Manual);
    assert!(shelf.feed().await.iter().any(|change| change["type"] == "feed.reset"));
    shelf.send([junk("the feed grows")]).await;
    assert!(is_gone(shelf, cursor).await && unsound(shelf).await.is_empty());

    let lease = shelf.heartbeat(service(1, &["S1"])).await.unwrap().leases[&seller("S1")];
    assert_eq!(shelf.finish(&ticket, found("B", stocked(1))).await, Saved::Fenced);
    assert_eq!(shelf.line(lease.fence).await, ["B", "A"]);
}

#[tokio::test]
async fn verify_passes_a_lived_in_database_and_names_each_broken_invariant() {
    let home = LivedIn::new().await;
    assert_eq!(unsound(&home.shelf).await, [""; 0]);
    let damage = [
        ("UPDATE listings SET applied_generation = 9 WHERE sku = 'A'", "no read is ahead"),
        ("UPDATE listings SET due_at = NULL", "is due"),
        ("UPDATE listings SET state = 'buyable' WHERE sku = 'B'", "has its snapshot"),
        ("UPDATE listings SET state = 'buyable'", "a problem that stops sales"),
        ("UPDATE problems SET sku = 'X' WHERE kind = 'hidden_from_search'", "every problem"),
        ("UPDATE snapshots SET sku = 'X'", "every snapshot"),
        ("UPDATE listing_issues SET sku = 'X'", "every issue"),
        ("UPDATE listings SET generation = 0", "every event"),
        ("UPDATE sellers SET events = 9", "count of events"),
        ("DELETE FROM search_queue", "search knows"),
        ("UPDATE feed SET head = 1", "floor and head"),
        ("UPDATE assignments SET bin = 'X' WHERE sku = 'P1'", "have a home"),
        ("UPDATE bins SET occupants = 0", "overbooked"),
        ("UPDATE occupants SET sku = 'X'", "every occupant"),
        ("UPDATE assignments SET reason = 'manual' WHERE sku = 'P1'", "have a reason"),
        ("UPDATE bins SET open = 1", "while one of its class is open"),
    ];
    for (count, (sql, words)) in (1..).zip(damage) {
        home.sql(sql);
        let failed = unsound(&home.shelf).await;
        assert!(
            failed.len() == count && failed.iter().any(|check| check.contains(words)),
            "{sql}: {failed:?}"
        );
    }
}
