//! Lists, look-ups, findings and mismatches.

use std::time::Duration;

use trueshelf_core::warehouse::{
    Check, MismatchReport, MismatchRequest, Order, State, StateCounts, Supply, WaitReason,
};

use super::*;

/// Checks that a list is the same when read an item at a time, and gives it.
async fn paged<T: serde::Serialize>(read: impl AsyncFn(PageRequest) -> Result<Page<T>>) -> Vec<T> {
    let (mut items, mut request) = (Vec::new(), Some(first(1)));
    while let Some(page) = request {
        let page = read(page).await.unwrap();
        items.extend(page.items);
        request = page.next.map(|cursor| after(cursor, 1));
    }
    assert_eq!(json!(items), json!(read(first(MAX_PAGE)).await.unwrap().items));
    assert!(matches!(read(after("junk", 1)).await, Err(Error::InvalidCursor)));
    items
}

async fn busy() -> Depot {
    let depot = Depot::from("warehouse,bin,zone\nW1,A10,north\nW1,A2,\nW1,A1,\nW2,A1,north").await;
    depot.hear([changed("C", "W1 W2"), wanted("B"), wanted("A"), wanted("Z"), changed("Y", "W1 W9")]).await;
    depot.hear(["A", "B", "C"].map(inactive)).await;
    depot
}

#[tokio::test]
async fn work_is_listed_in_walk_order_and_the_line_oldest_first() {
    let depot = busy().await;
    let skus = async |filter: AssignmentFilter| {
        let all = paged(async |page| Ok(depot.assignments(filter.clone(), page).await?.page)).await;
        all.iter().map(|it| it.sku.as_str()).collect::<String>()
    };
    let any = AssignmentFilter::default;
    assert_eq!(skus(any()).await, "ABCYZCY");
    assert_eq!(skus(AssignmentFilter { states: vec![State::Draining], ..any() }).await, "CBAC");
    assert_eq!(skus(AssignmentFilter { reasons: vec![WaitReason::NoFreeBin], ..any() }).await, "ZY");
    assert_eq!(skus(AssignmentFilter { sku: Some(id("Y")), ..any() }).await, "YY");
    depot.load(BINS, "warehouse,bin,sequence\nW1,A10,1").await;
    assert_eq!(
        skus(AssignmentFilter { warehouses: vec![id("W1")], order: Some(Order::Walk), ..any() }).await,
        "ACBZY"
    );
    assert_eq!(
        depot.assignments(any(), first(1)).await.unwrap().feed_cursor,
        depot.feed_head().await.unwrap()
    );
}

#[tokio::test]
async fn a_filter_with_several_values_pages_through_them_all() {
    use {State::*, WaitReason::*};

    let depot = busy().await;
    depot.load(BINS, "warehouse,bin\nW3,A1\nW3,A2").await;
    depot.hear([changed("M", "W3")]).await;
    let names = |text: &str| text.split_whitespace().map(id).collect();
    for (warehouses, states, reasons, expected) in [
        ("W9 W1", vec![], vec![], "W1/A, W1/B, W1/C, W1/Y, W1/Z, W9/Y"),
        ("W2 W3 W2", vec![], vec![], "W2/C, W3/M"),
        // What waits or drains is in walk order, and any wider list is by SKU.
        ("W1 W2", vec![Waiting, Draining], vec![], "W1/C, W1/B, W1/A, W1/Z, W1/Y, W2/C"),
        ("", vec![Assigned, Draining], vec![], "W1/A, W1/B, W1/C, W2/C, W3/M"),
        ("", vec![], vec![UnknownWarehouse, NoFreeBin], "W1/Z, W1/Y, W9/Y"),
        ("W1", vec![Waiting, Assigned], vec![NoFreeBin, ManualMode], "W1/Y, W1/Z"),
    ] {
        let filter =
            AssignmentFilter { warehouses: names(warehouses), states, reasons, ..Default::default() };
        let all = paged(async |page| Ok(depot.assignments(filter.clone(), page).await?.page)).await;
        assert_eq!(listed(all.iter().map(|it| format!("{}/{}", it.warehouse, it.sku))), expected);
    }
    for (label, expected) in [(None, "W1/A1, W1/A2, W1/A10, W3/A1, W3/A2"), (Some(id("a1")), "W1/A1, W3/A1")]
    {
        let filter = BinFilter { warehouses: names("W3 W1"), bin: label, ..BinFilter::default() };
        let all = paged(async |page| depot.bins(filter.clone(), page).await).await;
        assert_eq!(listed(all.iter().map(|it| format!("{}/{}", it.bin.warehouse, it.bin.code))), expected);
    }
}

#[tokio::test]
async fn bins_products_history_and_warehouses_are_filtered_and_paged() {
    let depot = busy().await;
    depot.load(BINS, "warehouse,bin,class,blocked\nW2,F,frozen,\nW2,G,frozen,out").await;
    let any = BinFilter::default;
    for (filter, expected) in [
        (any(), "A1, A2, A10, A1, F, G"),
        (BinFilter { warehouses: vec![id("W2")], ..any() }, "A1, F, G"),
        (BinFilter { bin: Some(id("a1")), ..any() }, "A1, A1"),
        (BinFilter { zone: Some("north".into()), ..any() }, "A10, A1"),
        (BinFilter { class: Some(id("frozen")), blocked: Some(false), ..any() }, "F"),
        (BinFilter { open: Some(true), ..any() }, "F"),
    ] {
        let bins = paged(async |page| depot.bins(filter.clone(), page).await).await;
        assert_eq!(listed(bins.iter().map(|it| &it.bin.code)), expected);
    }
    assert_eq!(paged(async |page| depot.products(ProductFilter::default(), page).await).await.len(), 5);
    assert_eq!(
        paged(async |page| depot.history(HistoryOf::Sku(id("C"), None), false, page).await).await.len(),
        6
    );
    let all = paged(async |page| depot.warehouses(page).await).await;
    assert_eq!((all[1].bins, all[1].open_bins, all[0].waiting_for[&WaitReason::NoFreeBin]), (3, 1, 2));
    assert_eq!(
        depot.overview().await.unwrap().register.assignments,
        StateCounts { waiting: 3, draining: 4, ..StateCounts::default() }
    );
}

#[tokio::test]
async fn a_scan_finds_all_that_it_can_mean_the_surest_first() {
    let depot = Depot::with("7", "D 7").await;
    depot.hear([wanted("C").with("barcode", "7"), changed("007", "W1 W9")]).await;
    depot.load(Import::Aliases, "alias,sku\n7,B").await;
    assert_eq!(depot.scan("7").await, "7 by sku, B by alias, C by barcode, D by bin");
    let within = LookupRequest { warehouse: Some(id("W9")), ..LookupRequest::anything("007") };
    assert_eq!(depot.look_up(within).await.unwrap().skus[0].assignments.len(), 1);
    assert!(
        depot
            .look_up(LookupRequest::anything("36000291452"))
            .await
            .unwrap()
            .hint
            .unwrap()
            .contains("lost a zero")
    );
    assert_eq!([depot.scan("").await, depot.scan("\0").await], ["", ""]);
}

#[tokio::test]
async fn look_alikes_are_reported_and_never_merged() {
    let depot = Depot::with("A-1 A-01", "ab AB").await;
    let findings = paged(async |page| depot.findings(Some(id("W1")), None, page).await).await;
    assert_eq!(
        findings.iter().map(|it| it.kind).collect::<Vec<_>>(),
        [FindingKind::SimilarSkus, FindingKind::SimilarBins]
    );
    assert_eq!(depot.view().await, "AB assigned A-1, ab assigned A-01");
}

#[tokio::test]
async fn mismatches_join_through_aliases_and_count_what_they_cannot_judge() {
    let (shelf, fence) = Shelf::owned().await;
    let depot = Depot(shelf);
    depot.load(BINS, "warehouse,bin\nW1,A1\nW1,A2\nW1,A3\nW1,A4").await;
    depot.hear([wanted("OK"), wanted("OFF"), wanted("SHUT"), wanted("DEAD"), inactive("OFF")]).await;
    depot.hear([wanted("ABROAD").with("country", "CO")]).await;
    depot.work([block("A3", Blocked::Out)]).await;
    depot.load(Import::Aliases, "alias,sku\nOK.1,OK").await;
    for sku in ["OK", "OK.1", "OFF", "SHUT", "ABROAD"] {
        depot.learn(sku, fence, stocked(1)).await;
    }
    let (mut dead, mut at_amazon) = (stocked(1), stocked(1));
    dead["summaries"][0]["status"] = json!([]);
    at_amazon["fulfillmentAvailability"][0]["fulfillmentChannelCode"] = json!("AMAZON_NA");
    depot.learn("DEAD", fence, dead).await;
    depot.learn("FBA", fence, at_amazon).await;
    depot.touch(&["UNREAD", "S1/M2/OK"]).await;

    let request = |warehouse| MismatchRequest {
        supplies: vec![Supply {
            seller: None,
            marketplace: id("M1"),
            country: id("MX"),
            warehouses: vec![id(warehouse)],
        }],
        grace: Duration::from_secs(60),
        ..MismatchRequest::default()
    };
    let (before, early) =
        (depot.everything().await, depot.mismatches(request("W1"), first(9)).await.unwrap());
    assert_eq!([early.agreeing, early.too_recent, early.fulfilled_by_amazon, early.unknown], [2, 4, 1, 1]);
    assert_eq!(early.not_compared, [key("S1/M2/OK").storefront()]);

    depot.set_clock(60);
    let found = paged(async |page| {
        let MismatchReport { items, next, .. } = depot.mismatches(request("W1"), page).await?;
        Ok(Page { items, next })
    })
    .await;
    assert_eq!(
        listed(found.iter().map(|it| format!("{} {}", it.listing.sku, it.check))),
        "OFF selling_withdrawn, SHUT nowhere_to_pick, DEAD cannot_be_bought, ABROAD no_product"
    );
    let one_kind = depot
        .mismatches(MismatchRequest { checks: vec![Check::NoProduct], ..request("W1") }, first(9))
        .await
        .unwrap();
    assert_eq!((one_kind.items.len(), one_kind.counts.len(), depot.everything().await), (1, 4, before));
    depot.assert_refuses(depot.mismatches(request("W9"), first(9)), "no warehouse W9").await;
}
