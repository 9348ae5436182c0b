//! The backlog's counts, which are kept and not counted, against the listings themselves.

use std::time::Duration;

use trueshelf_store::ReadOutcome;

use crate::lived_in::{LivedIn, unsound};
use crate::support::*;

/// Each count as a query of every listing would give it.
fn counted(home: &LivedIn, seconds: i64) -> String {
    let now = at(seconds).as_millisecond();
    let dirty = "(verified_at IS NULL OR generation > applied_generation)";
    let counts = [
        dirty.to_owned(),
        format!("{dirty} AND error IS NULL"),
        format!("due_at <= {now}"),
        format!("due_at <= {now} AND by_get = 1"),
        "error IS NOT NULL".to_owned(),
        format!("NOT {dirty} AND error IS NULL AND disagreed_at IS NOT NULL"),
        "overtaken >= 3".to_owned(),
    ];
    let counts = counts.map(|test| format!("count(*) FILTER (WHERE {test})")).join(" || ', ' || ");
    let oldest = format!("min(coalesce(waiting_since, CASE WHEN due_at <= {now} THEN due_at END))");
    let sql = format!(
        "SELECT '[' || {counts} || '] ' || coalesce({oldest}, 0) FROM listings WHERE due_at IS NOT NULL AND seller_id = 'S1'"
    );
    home.sql(&sql).remove(0)
}

async fn assert_right_at(home: &LivedIn, seconds: i64) {
    home.shelf.set_clock(seconds);
    let it = home.shelf.status().await.backlog;
    let counts = [it.dirty, it.only_dirty, it.due, it.due_by_get, it.failing, it.unconfirmed, it.contended];
    let oldest = it.oldest_due_at.map_or(0, |at| at.as_millisecond());
    assert_eq!(format!("{counts:?} {oldest}"), counted(home, seconds), "at second {seconds}");
}

#[tokio::test]
async fn the_counts_follow_every_kind_of_step() {
    let home = LivedIn::new().await;
    let (shelf, fence) = (&home.shelf, home.fence);
    let mut rng = fastrand::Rng::with_seed(1);
    for step in 0..90 {
        let name = ["A", "B", "C", "S1/M2/A"][rng.usize(..4)];
        let ticket = shelf.ticket(key(name), fence).await.unwrap();
        match (rng.u8(..8), ticket) {
            (0, _) => drop(shelf.refresh(key(name), Duration::from_secs(rng.u64(..3))).await.unwrap()),
            (1, _) => drop(shelf.send([claiming(false, step)]).await),
            (2, Some(ticket)) => drop(shelf.finish(&ticket, failed()).await),
            (3, Some(ticket)) => drop(shelf.finish(&ticket, ReadOutcome::NeedsGet).await),
            (4, Some(ticket)) => drop(shelf.finish(&ticket, gone()).await),
            (5, Some(ticket)) => drop(shelf.finish(&ticket, found(name, stocked(1))).await),
            (_, Some(ticket)) => {
                shelf.touch(&[name]).await;
                shelf.finish(&ticket, found(name, stocked(2))).await;
            }
            (_, None) => shelf.touch(&[name]).await,
        }
        assert_right_at(&home, step / 10).await;
    }
    assert_eq!(unsound(shelf).await, [""; 0]);
}

#[tokio::test]
async fn listings_fall_due_with_no_write() {
    let home = LivedIn::new().await;
    home.sql(&format!(
        "WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 3000)
         INSERT INTO listings (seller_id, marketplace_id, sku, generation, by_get, cause, overtaken, due_at)
         SELECT 'S1', 'M1', 'X' || i, 1, i % 2, 2, i / 2990 * 3, {} + 1000 * i FROM n",
        at(0).as_millisecond()
    ));
    for seconds in [0, 1, 127, 128, 129, 700, 1500, 2600, 2872, 2999, 3000] {
        assert_right_at(&home, seconds).await;
    }
}
