//! Changes that take several commits. That they end as one commit would is among the invariants.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use trueshelf_core::warehouse::Mode;

use super::*;
use crate::lived_in::unsound;

fn table(header: &str, rows: usize, row: impl Fn(usize) -> String) -> String {
    (0..rows).fold(header.to_owned(), |file, number| file + "\n" + &row(number))
}

/// A process that dies before one of its writes. It has a connection of its own, so this is always on SQLite.
struct Mortal {
    connection: parking_lot::Mutex<rusqlite::Connection>,
    writes_left: AtomicU32,
}

#[async_trait::async_trait]
impl Executor for Mortal {
    async fn run(&self, writes: bool, transaction: Transaction<'_>) -> std::io::Result<()> {
        if writes && self.writes_left.fetch_update(Relaxed, Relaxed, |left| left.checked_sub(1)).is_err() {
            return Err(std::io::Error::other("killed"));
        }
        transaction(&self.connection.lock());
        Ok(())
    }
}

impl Depot {
    /// Six SKUs in the first of twelve bins, on SQLite.
    async fn half_full() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let depot = Self(Shelf::on(Database::Sqlite(folder.path().join("shelf.db")), Box::new(folder)).await);
        depot.load(BINS, table("warehouse,bin", 12, |n| format!("W1,A{n}"))).await;
        depot.hear((0..6).map(|n| wanted(&format!("S{n}")))).await;
        depot
    }

    fn dying_after(&self, writes: u32) -> Store {
        let connection = rusqlite::Connection::open(self.file().unwrap()).unwrap().into();
        Store::inline(Arc::new(Mortal { connection, writes_left: writes.into() }), Arc::new(|| at(0)))
            .with_step_size(1)
    }
}

fn large_files() -> [ImportRequest; 3] {
    [
        file(
            products(0, true),
            table("country,sku,active,warehouses", 8, |n| format!("MX,S{},yes,W1", n + 3)),
        ),
        // Two swap, and four move.
        file(
            ASSIGNMENTS,
            table("warehouse,sku,bin", 6, |n| format!("W1,S{n},A{}", if n < 2 { 1 - n } else { n + 6 })),
        ),
        file(BINS, table("warehouse,bin,sequence", 6, |n| format!("W1,A{},{n}", 14 - n))),
    ]
}

#[tokio::test]
async fn an_import_that_dies_at_any_commit_is_applied_whole_or_not_at_all() {
    for request in large_files() {
        let whole = Depot::half_full().await;
        let nothing = json!([whole.all().await, whole.all_bins().await]);
        whole.import(request.clone()).await.unwrap();
        let whole = json!([whole.all().await, whole.all_bins().await]);
        for writes in 0.. {
            let depot = Depot::half_full().await;
            let answer = depot.dying_after(writes).import(request.clone()).await;
            assert_eq!(unsound(&depot).await, [""; 0]);
            // Far enough from when it was last touched, and with the same time for what it writes.
            open(&depot.database, || at(-60)).await.unwrap().finish_jobs().await.unwrap();
            let is_accepted = matches!(answer, Ok(_) | Err(Error::Unfinished(_)));
            let expected = if is_accepted { &whole } else { &nothing };
            assert_eq!(
                json!([depot.all().await, depot.all_bins().await]),
                *expected,
                "after {writes} writes"
            );
            if answer.is_ok() {
                assert!(writes > 6);
                break;
            }
        }
    }
}

#[tokio::test(start_paused = true)]
async fn other_changes_wait_for_a_file_of_bins_and_go_between_the_steps_of_a_catalogue() {
    let [catalogue, _, bins] = large_files();
    let depot = Depot::half_full().await;
    assert!(matches!(depot.dying_after(4).import(catalogue).await, Err(Error::Unfinished(_))));
    depot.work([relocate("S5", "A11")]).await;
    depot.hear([inactive("S10").sent(5)]).await;

    assert!(matches!(depot.dying_after(4).import(bins).await, Err(Error::Unfinished(_))));
    let refusal = depot.act("ben".into(), relocate("S4", "A10"), Vec::new()).await.unwrap_err();
    assert_eq!(refusal.to_string(), "the register is busy with a large import by ana: try again shortly");
    assert!(*depot.writable().borrow());
    assert_eq!(depot.ingest(arrival([event("1", "A")])).await.unwrap().len(), 1);

    depot.set_clock(60);
    depot.work([relocate("S4", "A10")]).await;
    depot.finish_jobs().await.unwrap();
    assert_eq!(depot.reasons().await, [HeldReason::PossiblyStale]);
    assert_eq!(depot.all().await.iter().filter(|it| it.bin.is_some()).count(), 10);
}

#[tokio::test]
async fn a_large_file_with_a_bad_last_row_changes_nothing_and_frees_the_register() {
    let depot = Depot::with("A0 A1 A2 A3 A4 A5", "").await;
    let in_steps = Store::clone(&depot).with_step_size(1);
    let rows = table("warehouse,sku,bin", 7, |n| format!("W1,S{n},A{}", n % 6));
    depot
        .assert_refuses(
            in_steps.import(file(ASSIGNMENTS, rows)),
            "row 8: \"S6\" can't go into A0: it is full after row 2",
        )
        .await;
    assert!(depot.jobs().await.unwrap().is_empty());
    depot.work([block("A0", Blocked::In)]).await;
}

#[tokio::test]
async fn in_steps_an_action_and_a_dry_run_still_serve_the_longest_waiting_first() {
    let depot = Depot(Shelf::new().await);
    let in_steps = Store::clone(&depot).with_step_size(1);
    depot.load(MANUAL_BINS, table("warehouse,bin", 20, |n| format!("W1,A{n}"))).await;
    depot.hear((0..40).rev().map(|n| wanted(&format!("S{n}")))).await;
    let changed =
        in_steps.act("ana".into(), set("W1", |it| it.mode = Some(Mode::Auto)), Vec::new()).await.unwrap();
    assert_eq!([changed.counts.assigned, changed.counts.waiting], [20, 20]);
    assert_eq!(describe(&changed.assignments[19]), "S20 assigned A19");

    let more = file(BINS, table("warehouse,bin", 15, |n| format!("W1,B{n}")));
    let preview = in_steps.import(ImportRequest { dry_run: true, ..more.clone() }).await.unwrap();
    assert_eq!(describe(preview.changed.assignments.last().unwrap()), "S5 assigned B14");
    assert_eq!(preview, ImportReport { dry_run: true, ..in_steps.import(more).await.unwrap() });
}

#[tokio::test]
async fn a_kept_file_comes_back_whole_until_it_expires() {
    let shelf = Shelf::new().await;
    let bytes: Vec<u8> = (0..2_500_000_u32).map(|n| (n % 251) as u8).collect();
    shelf.keep_upload("a", &bytes).await.unwrap();
    assert!(shelf.upload("a".into()).await.unwrap() == bytes);
    shelf.run_clock_to(3 * 3600).await;
    shelf.expire(Retention::default(), 100).await.unwrap();
    assert!(shelf.upload("a".into()).await.unwrap().is_empty());
}
