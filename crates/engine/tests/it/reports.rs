//! Listing every SKU: what goes wrong with Amazon's search and with its all-listings report.

use serde_json::json;
use trueshelf_core::listing::State;
use trueshelf_core::sweep::Schedule;
use trueshelf_sim::{
    ByteOrderMark, CA, Charset, Effect, Fault, Operation, ReportLayout, ReportOutcome, ReportPlan, Role, US,
};

use crate::rig::*;

/// Five listings that only the report lists. Reads go by get, so that every search is a sweep's.
async fn needing_the_report() -> Rig {
    let rig = Rig::with(Setup::default().get_only()).await;
    rig.create(SELLER, &skus(5));
    rig.amazon.fault(blind_search(5));
    rig
}

fn plan(change: impl FnOnce(&mut ReportPlan)) -> ReportPlan {
    let mut plan = ReportPlan::default();
    change(&mut plan);
    plan
}

#[tokio::test(start_paused = true)]
async fn report_16_pages_are_asked_for_by_page_token_and_an_endless_first_page_is_given_up() {
    let rig = Rig::with(Setup::default().get_only()).await;
    rig.create(SELLER, &skus(5));
    let page =
        json!({"numberOfResults": 5, "items": [{"sku": "SKU-0000"}], "pagination": {"nextToken": "a=="}});
    rig.amazon.fault(reply(200, page).on(Operation::Search));
    assert!(rig.sweep().await.is_complete());

    let searches = rig.requests(Operation::Search);
    assert!(searches.len() <= 4 && searches[1].target.ends_with("&pageToken=a%3D%3D"), "{searches:?}");
    rig.assert_equal_to_amazon().await;
}

#[tokio::test(start_paused = true)]
async fn a_page_token_that_is_refused_for_a_moment_is_tried_again() {
    let rig = Rig::with(Setup::default().get_only()).await;
    rig.create(SELLER, &skus(21));
    rig.amazon.fault(error_reply(400, "InvalidInput", "", "").on(Operation::Search).skip(1).times(2));
    let swept = rig.sweep().await;
    assert!(swept.is_complete() && swept.storefronts[0].listed == 21, "{swept:?}");
    assert_eq!(rig.amazon.calls_to(Operation::CreateReport), 0);
}

#[tokio::test(start_paused = true)]
async fn report_17_and_24_past_the_ceiling_an_old_report_sets_no_state_and_hides_no_new_listing() {
    let rig = Rig::with(Setup::default().get_only()).await;
    rig.create(SELLER, &skus(5));
    rig.amazon.set_report_plan(plan(|it| it.cached_for = secs(3600.0)));
    rig.amazon.fault(blind_search(2500).times(1));
    rig.sweep().await;

    // The old report's count is still right.
    rig.amazon.delete(SELLER, US, "SKU-0000");
    rig.change_silently("SKU-0001", unbuyable());
    rig.change_silently(MUG, mug());
    rig.amazon.fault(blind_search(5).times(1));
    assert!(rig.sweep().await.is_complete());
    rig.assert_equal_to_amazon().await;
    assert_eq!(rig.listing("SKU-0000").await.state, State::NotFound);
    assert_eq!(rig.amazon.calls_to(Operation::Download), 2);
}

#[tokio::test(start_paused = true)]
async fn report_22_26_and_27_a_bad_report_fails_the_sweep_and_deletes_nothing() {
    let rig = needing_the_report().await;
    assert!(rig.sweep().await.is_complete());
    let fails_with = async |words: &str| {
        let swept = rig.sweep().await;
        let error = swept.storefronts[0].error.as_deref().unwrap_or_default();
        assert!(!swept.is_complete() && error.contains(words), "no {words:?} in {swept:?}");
        assert_eq!((rig.status().await.listings, rig.feed().await.len()), (5, 5));
    };
    for (plan, words) in [
        (plan(|it| it.outcome = ReportOutcome::Cancelled), "CANCELLED"),
        (plan(|it| it.outcome = ReportOutcome::Fatal), "FATAL"),
        (plan(|it| it.truncated = true), "cut short"),
        (plan(|it| it.most_rows = Some(0)), "listed 0"),
        (plan(|it| it.most_rows = Some(2)), "listed 2"),
        (plan(|it| it.layout = ReportLayout::WithoutSku), "item-name"),
    ] {
        rig.amazon.plan_next_report(plan);
        fails_with(words).await;
    }
    rig.amazon.fault(Fault::new(Effect::Forbidden).on(Operation::Download).times(1));
    fails_with("403").await;
    rig.amazon.fault(Fault::new(Effect::CutOff).on(Operation::Download).times(1));
    fails_with("downloaded").await;
    rig.amazon.fault(Fault::new(Effect::Forbidden).on(Operation::CreateReport));
    fails_with("Product Listing role").await;
}

#[tokio::test(start_paused = true)]
async fn the_product_listing_role_is_enough_for_the_report() {
    let rig = needing_the_report().await;
    rig.amazon.set_roles(SELLER, &[Role::ProductListing]);
    assert!(rig.sweep().await.is_complete());
    assert_eq!(rig.amazon.calls_to(Operation::Download), 1);
}

#[tokio::test(start_paused = true)]
async fn report_22_what_a_short_report_lacks_is_read_once_however_often_it_is_tried() {
    let rig = needing_the_report().await;
    rig.sweep().await;
    rig.amazon.set_report_plan(plan(|it| it.most_rows = Some(2)));
    rig.schedule(Schedule { discover_every: secs(3.0), ..Schedule::default() });
    let (gets, _service) = (rig.amazon.calls().gets, rig.serve().await);
    until(16.0, async || rig.amazon.calls_to(Operation::Download) == 4).await;
    pass(1.0).await;
    assert_eq!(rig.amazon.calls().gets - gets, 3);
}

#[tokio::test(start_paused = true)]
async fn report_23_each_marketplace_gets_a_report_of_its_own() {
    let rig = needing_the_report().await;
    rig.configure(|it| it.amazon.as_mut().unwrap().accounts[0].marketplaces.push(CA.parse().unwrap()));
    for number in 0..5 {
        rig.amazon.put(SELLER, CA, &format!("CA-{number}"), mug());
    }
    assert!(rig.sweep().await.is_complete());
    let status = rig.status().await;
    assert_eq!((status.listings, status.states[&State::Buyable]), (10, 10));
}

#[tokio::test(start_paused = true)]
async fn report_25_to_28_a_report_is_read_in_any_encoding_language_and_layout() {
    let rig = Rig::with(Setup::default().get_only()).await;
    let mislabelled = plan(|it| {
        (it.byte_order_mark, it.crlf) = (ByteOrderMark::OnEveryLine, true);
        it.content_type = Some("text/plain; charset=Cp1252".into());
    });
    let plans = [
        ("É-1", mislabelled),
        ("É-2", plan(|it| it.content_type = Some("text/plain".into()))),
        ("É-3", plan(|it| (it.layout, it.charset, it.gzip) = (ReportLayout::German, Charset::Cp1252, false))),
        ("茶-4", plan(|it| (it.layout, it.charset) = (ReportLayout::Japanese, Charset::Windows31j))),
        ("茶-5", plan(|it| it.layout = ReportLayout::Chinese)),
        ("É-6", plan(|it| it.layout = ReportLayout::Deprecated)),
    ];
    rig.amazon.fault(blind_search(1));
    for (sku, plan) in plans {
        rig.change_silently(sku, mug());
        rig.amazon.plan_next_report(plan);
        assert!(rig.sweep().await.is_complete(), "{sku}");
        assert_eq!(rig.listing(sku).await.state, State::Buyable);
        rig.amazon.delete(SELLER, US, sku);
    }
}

#[tokio::test(start_paused = true)]
async fn a_report_is_first_polled_within_two_seconds_and_then_ever_more_rarely() {
    let rig = needing_the_report().await;
    rig.amazon.set_report_plan(plan(|it| it.queued_for = secs(40.0)));
    assert!(rig.sweep().await.is_complete());

    let calls = [Operation::CreateReport, Operation::GetReport].map(|it| rig.requests(it)).concat();
    let pauses: Vec<_> = calls.windows(2).map(|pair| pair[1].at - pair[0].at).collect();
    assert!(pauses[0] <= secs(2.0) && pauses.is_sorted() && pauses.len() <= 11, "{pauses:?}");
}

#[tokio::test(start_paused = true)]
async fn a_report_is_taken_up_after_a_restart_or_an_outage_and_given_up_if_amazon_rejects_its_id() {
    let outage = Fault::new(Effect::ServerError).times(4);
    for (fault, reports) in [(None, 1), (Some(outage), 1), (Some(reply(400, "").times(1)), 2)] {
        let rig = needing_the_report().await;
        rig.amazon.plan_next_report(plan(|it| it.queued_for = secs(3.0)));
        rig.schedule(Schedule::default());
        let service = rig.serve().await;
        pass(1.5).await;
        service.kill().await;
        fault.into_iter().for_each(|fault| rig.amazon.fault(fault.on(Operation::GetReport)));

        pass(10.0).await;
        let _service = rig.serve().await;
        until(13.0, async || rig.status().await.freshness.clean == 5).await;
        assert_eq!(rig.amazon.calls_to(Operation::CreateReport), reports);
    }
}
