use serde_json::json;
use trueshelf_core::problem::ProblemKind::*;
use trueshelf_store::*;

use super::{all, by_ann, fba, item, matching, names};
use crate::lived_in::LivedIn;
use crate::support::*;

#[tokio::test]
async fn each_filter_gives_its_problems_and_their_total() {
    let (shelf, fence) = Shelf::owned().await;
    let mut at_amazon = fba();
    at_amazon["issues"] = item(&["suppressed"])["issues"].take();
    let reads = [
        ("A", item(&["sold out"])),
        ("S1/M2/B", at_amazon),
        ("S2/M1/C", item(&["hidden"])),
        ("D", item(&["parent"])),
        ("A", item(&[])),
    ];
    for (second, (name, item)) in (0..).zip(reads) {
        shelf.set_clock(second);
        shelf.learn(name, fence, item).await;
    }
    shelf.mute(MuteScope::Problem(all(&shelf).await[2].id), by_ann(None)).await.unwrap();

    type Set = fn(&mut ProblemFilter);
    let cases: [(Set, &str); 19] = [
        (|_| (), "ABCD"),
        (|it| it.sellers = vec![seller("S1")], "ABD"),
        (|it| it.sellers = vec![seller("S1"), seller("S2")], "ABCD"),
        (|it| (it.sellers, it.open) = (vec![seller("S1")], Some(true)), "BD"),
        (|it| it.marketplaces = vec!["M2".parse().unwrap()], "B"),
        (|it| it.sku = "C".parse().ok(), "C"),
        (|it| it.kinds = vec![OutOfStock], "A"),
        (|it| it.kinds = vec![OutOfStock, Suppressed], "AB"),
        (|it| it.issue_codes = vec!["1".into(), "90220".into()], "B"),
        (|it| it.issue_codes = vec!["9022".into(), "%".into()], ""),
        (|it| it.channel = Some("AMAZON_".into()), "B"),
        (|it| it.channel = Some("DEFAULT".into()), "ACD"),
        (|it| it.open = Some(true), "BCD"),
        (|it| it.open = Some(false), "A"),
        (|it| it.muted = Some(true), "C"),
        (|it| it.muted = Some(false), "ABD"),
        (|it| it.needs_attention = true, "B"),
        (|it| it.since = Some(at(2)), "CD"),
        (|it| it.until = Some(at(2)), "AB"),
    ];
    for (set, skus) in cases {
        let mut filter = ProblemFilter::default();
        set(&mut filter);
        let found: String =
            matching(&shelf, filter.clone()).await.iter().map(|it| it.key.sku.as_str()).collect();
        let total = shelf.problems(filter.clone(), first(1)).await.unwrap().total;
        assert_eq!((found.as_str(), total), (skus, skus.len() as u64), "{filter:?}");
    }
    let sellers = shelf.overview().await.unwrap().sellers;
    let expected = json!([
        {"need_attention": 1, "kinds": {"suppressed": 1}, "muted": 0},
        {"need_attention": 0, "kinds": {}, "muted": 1},
    ]);
    assert_eq!(json!(sellers.values().map(|it| &it.problems).collect::<Vec<_>>()), expected);
}

#[tokio::test]
async fn pages_give_each_problem_once_though_many_opened_together() {
    let (shelf, fence) = Shelf::owned().await;
    for name in ["A", "B", "C"] {
        shelf.learn(name, fence, item(&["sold out", "hidden"])).await;
    }
    let mut seen = Vec::new();
    let mut request = Some(first(4));
    while let Some(page) = request {
        let found = shelf.problems(ProblemFilter::default(), page).await.unwrap();
        assert_eq!(found.total, 6);
        seen.extend(names(&found.page.items));
        request = found.page.next.map(|next| after(next, 4));
    }
    seen.reverse();
    assert_eq!(seen, names(&all(&shelf).await));
    assert_eq!(shelf.all_problems(ProblemFilter::default(), 5).await.unwrap(), None);
    assert_eq!(shelf.all_problems(ProblemFilter::default(), 6).await.unwrap().unwrap().len(), 6);
}

#[tokio::test]
async fn a_total_that_includes_closed_problems_stops_at_ten_thousand() {
    let home = LivedIn::new().await;
    home.sql(
        "WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 10000)
         INSERT INTO problems (seller_id, marketplace_id, sku, kind, detail, opened_at, closed_at, preexisting)
         SELECT 'S1', 'M1', 'A', 'out_of_stock', '', i, i, 0 FROM n",
    );
    for (open, is_exact) in [(Some(false), true), (None, false)] {
        let found =
            home.shelf.problems(ProblemFilter { open, ..ProblemFilter::default() }, first(1)).await.unwrap();
        assert_eq!((found.total, found.is_total_exact), (10_000, is_exact));
    }
}
