//! Saves of reads that wait together, and so share a transaction.

use std::task::{Context, Waker};

use futures_util::future::join_all;
use trueshelf_core::listing::State;
use trueshelf_store::*;

use crate::support::*;

/// So many saves take every turn, and those that follow them wait together.
pub(crate) const AHEAD: [&str; 3] = ["AHEAD-1", "AHEAD-2", "AHEAD-3"];

/// For each caller, a read of each of the listings that it names. Those of [`AHEAD`] come first.
pub(crate) async fn ended_reads(shelf: &Shelf, fence: Fence, callers: &[&str]) -> Vec<Vec<Read>> {
    let mut all = Vec::new();
    for names in AHEAD.iter().chain(callers) {
        let names = Vec::from_iter(names.split(' '));
        shelf.touch(&names).await;
        let mut reads = Vec::new();
        for name in names {
            reads.push(Read { ticket: shelf.begin(name, fence).await, outcome: found(name, stocked(1)) });
        }
        all.push(reads);
    }
    all
}

/// What each caller is told, apart from those of [`AHEAD`].
pub(crate) async fn save_at_once(shelf: &Shelf, callers: Vec<Vec<Read>>) -> Vec<Option<Vec<Saved>>> {
    let saving = callers.into_iter().map(|reads| shelf.finish_reads(reads, by_reconciler()));
    join_all(saving).await.into_iter().skip(AHEAD.len()).map(Result::ok).collect()
}

async fn discovered(shelf: &Shelf) -> Vec<String> {
    let skus =
        shelf.listing_changes().await.into_iter().map(|it| it["data"]["sku"].as_str().unwrap().to_owned());
    skus.filter(|sku| !AHEAD.contains(&sku.as_str())).collect()
}

#[tokio::test]
async fn guarantee_05_reads_that_are_saved_together_are_each_judged_by_their_own_ticket() {
    let (shelf, former) = Shelf::owned().await;
    shelf.leave(service(0, &[]).node, Vec::new()).await.unwrap();
    let fence = shelf.heartbeat(service(1, &["S1", "S2"])).await.unwrap().leases[&seller("S1")].fence;
    let mut callers = ended_reads(&shelf, fence, &["A OVERTAKEN", "FENCED", "S2/M1/B"]).await;
    shelf.touch(&["OVERTAKEN"]).await;
    callers[AHEAD.len() + 1][0].ticket.fence = former;

    let expected = [vec![Saved::Applied, Saved::Overtaken], vec![Saved::Fenced], vec![Saved::Applied]];
    assert_eq!(save_at_once(&shelf, callers).await, expected.map(Some));
    assert_eq!(discovered(&shelf).await, ["A", "B"]);
}

#[tokio::test]
async fn guarantee_06_a_save_that_fails_leaves_nothing_of_its_own_and_takes_no_other_with_it() {
    let (database, scratch) = empty_database();
    let shelf = Shelf::on(database.clone(), Box::new(())).await;
    let fence = shelf.heartbeat(service(1, &["S1"])).await.unwrap().leases[&seller("S1")].fence;
    // The very last table that a save writes, whose failure PostgreSQL tells only with the commit.
    execute(
        &database,
        &*scratch,
        "CREATE UNIQUE INDEX fault ON changes (type) WHERE sku IN ('BAD', 'WORSE')",
    );
    let callers = ended_reads(&shelf, fence, &["A", "BESIDE BAD WORSE", "B"]).await;

    let applied = Some(vec![Saved::Applied]);
    assert_eq!(save_at_once(&shelf, callers).await, [applied.clone(), None, applied]);
    let mut told = discovered(&shelf).await;
    told.sort();
    assert_eq!(told, ["A", "B"]);
    assert_eq!(shelf.get("BESIDE").await.state, State::Unknown);
    assert_eq!(shelf.feed_head().await.unwrap().sequence, shelf.feed().await.len() as u64);
}

#[tokio::test]
async fn a_caller_that_gives_up_its_save_takes_no_other_with_it() {
    let (shelf, fence) = Shelf::owned().await;
    let callers = ended_reads(&shelf, fence, &["EARLY", "LEADER", "PATIENT"]).await;
    let mut context = Context::from_waker(Waker::noop());
    let mut saves =
        Vec::from_iter(callers.into_iter().map(|it| Box::pin(shelf.finish_reads(it, by_reconciler()))));
    saves.iter_mut().for_each(|save| assert!(save.as_mut().poll(&mut context).is_pending()));
    let [early, mut leader, patient] = <[_; 3]>::try_from(saves.split_off(AHEAD.len())).ok().unwrap();
    drop(early);
    join_all(saves).await;
    // It starts the transaction for both, unless one of those ahead of it has.
    let _ = leader.as_mut().poll(&mut context);
    drop(leader);

    assert_eq!(patient.await.unwrap(), [Saved::Applied]);
    assert_eq!(discovered(&shelf).await, ["LEADER", "PATIENT"]);
}
