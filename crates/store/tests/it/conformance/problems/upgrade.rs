use trueshelf_core::listing::{FbaStock, InventoryRow};
use trueshelf_core::problem::{Problem, ProblemKind};
use trueshelf_store::*;

use super::{all, names, told};
use crate::fixture::{SCHEMA_5, SELLER, listing_key};
use crate::support::*;

fn of<'a>(problems: &'a [Problem], sku: &str) -> &'a Problem {
    problems.iter().find(|problem| problem.key.sku.as_str() == sku).unwrap()
}

#[tokio::test]
async fn an_upgrade_records_what_is_already_wrong_with_its_first_known_read_and_tells_no_one() {
    let shelf = SCHEMA_5.open().await;
    let problems = all(&shelf).await;
    let mut found = names(&problems);
    found.sort();
    let expected = [
        "BUSINESS-ONLY business_only",
        "CONFLICT hidden_from_search",
        "HIDDEN-FROM-SEARCH hidden_from_search",
        "INCOMPLETE incomplete",
        "NAMED-NEVER-FOUND not_found",
        "NO-PRICE no_price",
        "OFFER-CLOSED offer_closed",
        "OFFER-NOT-STARTED offer_not_started",
        "REASON-CHANGED suppressed",
        "SHOWN-THEN-DELETED not_found",
        "SOLD-OUT-BY-LOCATION out_of_stock",
    ];
    assert_eq!(found, expected);
    assert!(problems.iter().all(|it| it.preexisting && it.opened_at < shelf.now()));
    assert_eq!(told(&shelf).await, [""; 0]);

    // It sold out first, which is no date for its suppression.
    let since = shelf.in_us("REASON-CHANGED").await.since;
    assert!(since.unbuyable < since.reason);
    assert_eq!(Some(of(&problems, "REASON-CHANGED").opened_at), since.reason);
    assert_eq!(
        Some(of(&problems, "HIDDEN-FROM-SEARCH").opened_at),
        shelf.in_us("HIDDEN-FROM-SEARCH").await.since.hidden
    );
}

#[tokio::test]
async fn stock_that_is_first_read_after_an_upgrade_is_no_news_either() {
    let shelf = SCHEMA_5.open().await;
    let unbuyable_since = shelf.in_us("FBA-UNBUYABLE").await.since.unbuyable;
    let fence = shelf.heartbeat(service(0, &[SELLER])).await.unwrap().leases[&seller(SELLER)].fence;
    let due = shelf.stock_due(listing_key(SELLER, "US", "A").storefront(), fence, 50).await.unwrap();
    let stock = FbaStock { fulfillable: 0, inbound: 0, reserved: 0, unfulfillable: 0, read_at: shelf.now() };
    let answer = StockOutcome::Answered(vec![InventoryRow { fn_sku: None, stock }]);
    shelf.finish_stock_reads(fence, due.into_iter().map(|it| (it, answer.clone())).collect()).await.unwrap();

    let problems = all(&shelf).await;
    let problem = of(&problems, "FBA-UNBUYABLE");
    assert_eq!(
        (problem.kind, problem.preexisting, Some(problem.opened_at)),
        (ProblemKind::OutOfStock, true, unbuyable_since)
    );
    assert_eq!(told(&shelf).await, [""; 0]);
}
