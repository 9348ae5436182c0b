use std::time::Duration;

use serde_json::json;
use trueshelf_core::listing::{FbaStock, InventoryRow};
use trueshelf_core::sweep::{Sweep, SweepKind};
use trueshelf_store::*;

use super::{all, fba, item, make_swept_due, open_now, sweep, told};
use crate::lived_in::{kept_for, unsound};
use crate::support::*;

async fn read_stock(shelf: &Shelf, fence: Fence, outcome: StockOutcome) {
    let due = shelf.stock_due(key("A").storefront(), fence, 50).await.unwrap();
    shelf.finish_stock_reads(fence, due.into_iter().map(|it| (it, outcome.clone())).collect()).await.unwrap();
}

fn none_at_amazon() -> StockOutcome {
    let stock = FbaStock { fulfillable: 0, inbound: 0, reserved: 0, unfulfillable: 0, read_at: at(0) };
    StockOutcome::Answered(vec![InventoryRow { fn_sku: None, stock }])
}

#[tokio::test]
async fn a_suppression_is_told_though_the_listing_is_already_sold_out() {
    let (shelf, fence) = Shelf::owned().await;
    let story: [&[&str]; 6] = [
        &[],
        &["sold out", "warned"],
        &["sold out", "suppressed"],
        &["sold out", "suppressed"],
        &["suppressed"],
        &[],
    ];
    for (minute, troubles) in (0..).zip(story) {
        shelf.set_clock(60 * minute);
        shelf.learn("A", fence, item(troubles)).await;
    }
    let expected =
        ["opened A out_of_stock", "opened A suppressed", "closed A out_of_stock", "closed A suppressed"];
    assert_eq!(told(&shelf).await, expected);
    let [sold_out, suppressed] = &all(&shelf).await[..] else { panic!("there were two") };
    assert_eq!((sold_out.opened_at, sold_out.closed_at), (at(60), Some(at(240))));
    assert_eq!((suppressed.opened_at, suppressed.closed_at), (at(120), Some(at(300))));
    assert_eq!(suppressed.detail, "Suppressed by Amazon: No origin (issue 90220)");
    assert_eq!(shelf.feed().await.last().unwrap()["data"], json!(suppressed));
    assert_eq!(unsound(&shelf).await, [""; 0]);
}

#[tokio::test]
async fn a_read_that_is_not_saved_opens_and_closes_nothing() {
    let (shelf, fence) = Shelf::owned().await;
    shelf.learn("A", fence, item(&["sold out"])).await;
    shelf.touch(&["A"]).await;
    let ticket = shelf.begin("A", fence).await;
    shelf.touch(&["A"]).await;
    assert_eq!(shelf.finish(&ticket, found("A", item(&["suppressed"]))).await, Saved::Overtaken);
    assert_eq!(shelf.read("A", fence, failed()).await, Saved::StillDue);
    assert_eq!(told(&shelf).await, ["opened A out_of_stock"]);
}

#[tokio::test]
async fn a_listing_that_is_gone_has_only_that_problem() {
    let (shelf, fence) = Shelf::owned().await;
    shelf.learn("A", fence, item(&["suppressed", "hidden"])).await;
    shelf.touch(&["A"]).await;
    shelf.read("A", fence, gone()).await;
    assert_eq!(open_now(&shelf).await, ["A not_found"]);
}

#[tokio::test]
async fn a_new_cause_of_the_same_kind_rewords_the_open_problem() {
    let (shelf, fence) = Shelf::owned().await;
    shelf.learn("A", fence, item(&["suppressed"])).await;
    let mut other = item(&["suppressed"]);
    other["issues"][0]["code"] = json!("18027");
    shelf.set_clock(60);
    shelf.learn("A", fence, other).await;
    let [problem] = &all(&shelf).await[..] else { panic!("it is one problem") };
    assert_eq!((problem.opened_at, &problem.issue_codes), (at(0), &vec!["18027".to_owned()]));
    assert_eq!(told(&shelf).await.len(), 1);
}

#[tokio::test]
async fn a_first_sweep_tells_no_one_what_it_finds_but_a_later_one_does() {
    let (shelf, fence) = Shelf::owned().await;
    for name in ["OLD", "SLOW", "ANNOUNCED", "AT-AMAZON"] {
        make_swept_due(&shelf, name).await;
    }
    shelf.read("OLD", fence, found("OLD", item(&["suppressed"]))).await;
    // The list of SKUs is complete long before their reads are.
    let done = Sweep { succeeded_at: Some(at(0)), ..Sweep::default() };
    shelf.save_sweep(key("OLD").storefront(), SweepKind::Discovery, done).await.unwrap();
    shelf.read("SLOW", fence, failed()).await;
    shelf.set_clock(60);
    shelf.read("SLOW", fence, found("SLOW", item(&["sold out"]))).await;
    shelf.read("AT-AMAZON", fence, found("AT-AMAZON", fba())).await;
    read_stock(&shelf, fence, none_at_amazon()).await;
    assert_eq!(told(&shelf).await, [""; 0]);
    assert_eq!(all(&shelf).await.iter().map(|it| it.preexisting).collect::<Vec<_>>(), [true; 3]);

    shelf.learn("ANNOUNCED", fence, item(&["suppressed"])).await;
    sweep(&shelf, "NEW", fence, item(&["hidden"])).await;
    sweep(&shelf, "OLD", fence, item(&["sold out"])).await;
    let expected = [
        "opened ANNOUNCED suppressed",
        "opened NEW hidden_from_search",
        "opened OLD out_of_stock",
        "closed OLD suppressed",
    ];
    assert_eq!(told(&shelf).await, expected);
}

#[tokio::test]
async fn a_sell_out_at_amazon_is_never_first_told_as_unexplained() {
    let (shelf, fence) = Shelf::owned().await;
    shelf.learn("A", fence, fba()).await;
    shelf.set_clock(1);
    read_stock(&shelf, fence, none_at_amazon()).await;
    assert_eq!(told(&shelf).await, ["opened A out_of_stock"]);
    assert_eq!(all(&shelf).await[0].opened_at, at(0));
}

#[tokio::test]
async fn stock_that_cannot_be_read_leaves_no_unbuyable_listing_without_a_problem() {
    for outcome in [StockOutcome::Answered(Vec::new()), StockOutcome::RetryIn(Duration::from_secs(60))] {
        let (shelf, fence) = Shelf::owned().await;
        for _ in 0..2 {
            shelf.learn("A", fence, fba()).await;
            read_stock(&shelf, fence, outcome.clone()).await;
        }
        assert_eq!(told(&shelf).await, ["opened A unexplained"]);
    }
}

#[tokio::test]
async fn no_problem_closes_before_it_opened_when_the_clock_is_put_back() {
    let (shelf, fence) = Shelf::owned().await;
    shelf.set_clock(1000);
    shelf.learn("A", fence, item(&["sold out", "suppressed"])).await;
    shelf.set_clock(10);
    shelf.learn("A", fence, item(&["suppressed"])).await;
    let times: Vec<_> = all(&shelf).await.iter().map(|it| (it.opened_at, it.closed_at)).collect();
    assert_eq!(times, [(at(10), None), (at(10), Some(at(10)))]);
}

#[tokio::test]
async fn retention_counts_from_a_problems_closing_and_never_removes_an_open_one() {
    let (shelf, fence) = Shelf::owned().await;
    let day = 24 * 3600;
    shelf.learn("A", fence, item(&["sold out", "suppressed"])).await;
    shelf.run_clock_to(day).await;
    shelf.learn("A", fence, item(&["suppressed"])).await;
    assert_eq!(Retention::default().problems, Duration::from_hours(400 * 24));
    let retention = Retention { problems: Duration::from_hours(48), ..kept_for(1 << 30) };
    for (second, left) in [(3 * day, 2), (3 * day + 1, 1)] {
        shelf.run_clock_to(second).await;
        while shelf.expire(retention, 1).await.unwrap() {}
        assert_eq!(all(&shelf).await.len(), left);
    }
    assert_eq!((open_now(&shelf).await, unsound(&shelf).await), (vec!["A suppressed".to_owned()], vec![]));
}
