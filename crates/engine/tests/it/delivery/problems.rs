use std::collections::BTreeSet;
use std::time::Duration;

use trueshelf_core::problem::{MuteTarget, ProblemKind};
use trueshelf_sim::US;
use trueshelf_store::{MuteScope, NewMute};

use super::*;

async fn start(destinations: Vec<Destination>) -> (Rig, Arc<Receivers>, Service) {
    let rig = Rig::new().await;
    let receivers = Arc::<Receivers>::default();
    rig.configure(|settings| settings.destinations = destinations);
    let service = receivers.serve(&rig, rig.engine.clone()).await;
    (rig, receivers, service)
}

async fn change_all(rig: &Rig, skus: &[String], listing: Listing) {
    let events: Vec<_> =
        skus.iter().flat_map(|sku| rig.amazon.put(SELLER, US, sku, listing.clone())).collect();
    rig.notify(&events).await;
}

fn patient(mut destination: Destination) -> Destination {
    destination.interest.problems.min_duration = Duration::from_secs(30);
    destination
}

/// The type and SKU of each change that a webhook took.
fn heard(receivers: &Receivers, name: &str) -> Vec<String> {
    let words = |it: &Value| {
        format!("{} {}", it["type"].as_str().unwrap(), it["data"]["sku"].as_str().unwrap_or("-"))
    };
    receivers.taken_by(name).iter().map(words).collect()
}

#[tokio::test(start_paused = true)]
async fn among_500_sell_outs_one_suppression_is_sent_alone_to_who_asks_and_first_to_who_takes_everything() {
    let only_suppressions = |mut destination: Destination| {
        destination.interest.problems.kinds = vec![ProblemKind::Suppressed];
        destination
    };
    let (rig, receivers, _service) = start(vec![
        only_suppressions(slack("suppressions", "problem.*")),
        only_suppressions(webhook("erp", "problem.*")),
        slack("everything", ""),
        slack("listings", "listing.*"),
    ])
    .await;
    let skus = skus(501);
    change_all(&rig, &skus, mug()).await;
    pass(20.0).await;
    receivers.taken.lock().clear();

    change_all(&rig, &skus[..500], sold_out()).await;
    pass(3.0).await;
    change_all(&rig, &skus[500..], suppressed()).await;
    pass(20.0).await;

    assert_eq!(heard(&receivers, "erp"), ["problem.opened SKU-0500"]);
    let [alone] = &receivers.texts("suppressions")[..] else {
        panic!("{:?}", receivers.texts("suppressions"))
    };
    assert!(
        alone.starts_with("SKU-0500 (A1EXAMPLESELLER US): ") && alone.contains("The image is missing"),
        "{alone}"
    );
    for name in ["everything", "listings"] {
        let [text] = &receivers.texts(name)[..] else { panic!("{:?}", receivers.texts(name)) };
        let lines: Vec<_> = text.lines().collect();
        assert!(lines[0].contains(" changes: 1 suppressed, "), "{text}");
        assert!(lines[1].starts_with("• SKU-0500 ") && lines[1].contains("The image is missing"), "{text}");
    }
    assert!(receivers.texts("everything")[0].contains("1 suppressed, 500 out of stock"));
    let elements = &receivers.taken_by("everything")[0]["blocks"][0]["elements"][0]["elements"];
    assert_eq!(
        elements[2]["url"],
        "https://shelf.example/listings/show?seller=A1EXAMPLESELLER&marketplace=US&sku=SKU-0500"
    );
}

#[tokio::test(start_paused = true)]
async fn slack_names_every_suppression_once_however_many_there_are() {
    let (rig, receivers, _service) = start(vec![slack("team", "problem.*")]).await;
    change_all(&rig, &skus(30), suppressed()).await;
    pass(20.0).await;
    let texts = receivers.texts("team");
    let named: Vec<_> =
        texts.iter().flat_map(|text| text.lines()).filter(|line| line.starts_with("• SKU-")).collect();
    assert_eq!((texts.len(), named.len(), BTreeSet::from_iter(&named).len()), (3, 30, 30), "{texts:#?}");
}

#[tokio::test(start_paused = true)]
async fn a_flapping_listing_sends_nothing_and_a_problem_that_waits_holds_back_no_other_change() {
    let (rig, receivers, service) = start(vec![patient(webhook("erp", "problem.*,event.held"))]).await;
    rig.change("LASTING", sold_out()).await;
    for listing in [sold_out(), mug(), sold_out(), mug()] {
        rig.change("FLAPPING", listing).await;
        pass(3.0).await;
    }
    rig.engine.ingest_body(&source(), "junk".to_owned()).await.unwrap();
    pass(3.0).await;
    assert_eq!(heard(&receivers, "erp"), ["event.held -"]);

    service.stop().await;
    let _service = receivers.serve(&rig, rig.engine.clone()).await;
    pass(20.0).await;
    assert_eq!(heard(&receivers, "erp")[1..], ["problem.opened LASTING"]);
    rig.change("LASTING", mug()).await;
    pass(3.0).await;
    assert_eq!(heard(&receivers, "erp")[2..], ["problem.closed LASTING"]);
    assert_eq!(rig.status().await.destinations[0].cursor, rig.engine.store().feed_head().await.unwrap());
}

#[tokio::test(start_paused = true)]
async fn problems_that_wait_are_sent_once_the_destination_no_longer_asks_them_to() {
    let (rig, receivers, _service) =
        start(vec![patient(webhook("erp", "problem.*,listing.discovered"))]).await;
    rig.change(MUG, sold_out()).await;
    pass(3.0).await;
    rig.configure(|settings| settings.destinations = vec![webhook("erp", "problem.*,listing.discovered")]);
    pass(3.0).await;
    assert_eq!(heard(&receivers, "erp"), ["listing.discovered MUG-RED", "problem.opened MUG-RED"]);
}

#[tokio::test(start_paused = true)]
async fn a_refused_message_of_problems_that_waited_is_skipped_and_sent_again_without_the_changes_among_them()
{
    let (rig, receivers, _service) =
        start(vec![patient(slack("team", "problem.*,listing.discovered"))]).await;
    *receivers.refusing.lock() = Some(("New problem", StatusCode::BAD_REQUEST));
    change_all(&rig, &skus(2), sold_out()).await;
    pass(55.0).await;
    assert_eq!(rig.alerts().await, ["destination_failing"]);

    let skipped = rig.engine.store().skip("team".into(), None, "ops".into()).await.unwrap().change;
    *receivers.refusing.lock() = None;
    let mut clients = rig.world().delivery_clients;
    clients.http = receivers.clone();
    assert!(rig.engine.resend("team", skipped.cursor, &clients).await.unwrap().delivered);
    pass(5.0).await;
    let texts = receivers.texts("team");
    let headings: Vec<_> = texts.iter().map(|text| text.lines().next().unwrap()).collect();
    assert_eq!(headings, ["2 changes: 2 listing discovered", "2 changes: 2 out of stock"]);
}

#[tokio::test(start_paused = true)]
async fn a_muted_problem_is_sent_to_no_one() {
    let destinations =
        vec![webhook("erp", ""), slack("team", "problem.*"), patient(slack("later", "problem.*"))];
    let (rig, receivers, _service) = start(destinations).await;
    let target = |sku: &str| {
        let key = key(sku);
        MuteTarget {
            seller_id: key.seller_id,
            marketplace_id: None,
            sku: key.sku,
            kind: ProblemKind::Suppressed,
        }
    };
    let mute = async |scope| {
        rig.engine.store().mute(scope, NewMute { until: None, note: None, by: "ops".into() }).await
    };
    rig.change("KNOWN", mug()).await;
    pass(1.0).await;
    mute(MuteScope::Sku(target("KNOWN"))).await.unwrap();
    for sku in ["KNOWN", "NEW"] {
        rig.change(sku, suppressed()).await;
    }
    pass(10.0).await;
    mute(MuteScope::OpenOfSku(target("NEW"))).await.unwrap();
    pass(30.0).await;
    for sku in ["KNOWN", "NEW"] {
        rig.change(sku, mug()).await;
    }
    pass(10.0).await;

    assert_eq!(rig.changes("problem.*").await.len(), 4);
    let mut problems = heard(&receivers, "erp");
    problems.retain(|it| it.starts_with("problem."));
    assert_eq!(problems, ["problem.opened NEW"]);
    assert!(matches!(&receivers.texts("team")[..], [only] if only.starts_with("NEW ")));
    assert_eq!(receivers.texts("later"), [""; 0]);
}

#[tokio::test(start_paused = true)]
async fn a_problem_is_sent_after_its_listings_earlier_changes() {
    let (rig, receivers, _service) = start(vec![webhook("hook", "listing.state_changed,problem.*")]).await;
    let skus = ["MUG".to_owned()];
    change_all(&rig, &skus, Listing::default()).await;
    pass(5.0).await;
    *receivers.refusing.lock() = Some(("listing.state_changed", StatusCode::BAD_REQUEST));
    change_all(&rig, &skus, sold_out()).await;
    pass(5.0).await;
    *receivers.refusing.lock() = None;
    pass(30.0).await;
    assert_eq!(heard(&receivers, "hook"), ["listing.state_changed MUG", "problem.opened MUG"]);
}
