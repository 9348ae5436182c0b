//! The rig starts on Monday 2 March 2026 at 09:00 UTC. New York's clocks go forward on the 8th.

use jiff::Timestamp;
use jiff::civil::time;
use trueshelf_core::destination::ReportSchedule;
use trueshelf_core::problem::time_zone;
use trueshelf_store::{MuteScope, NewMute};

use super::*;

fn daily(destination: Destination) -> Destination {
    let zone = time_zone("America/New_York").unwrap();
    Destination { reports: Some(ReportSchedule { weekday: None, at: time(8, 0, 0, 0), zone }), ..destination }
}

async fn rig_with(setup: Setup, destination: Destination) -> (Rig, Arc<Receivers>) {
    let mut rig = Rig::with(setup).await;
    rig.settings.destinations = vec![daily(destination)];
    rig.engine.reload(rig.settings.clone());
    (rig, Arc::default())
}

/// Sets the clock, and gives the services time to notice.
async fn go_to(rig: &Rig, time: &str) {
    *rig.clock_ahead.lock() =
        time.parse::<Timestamp>().unwrap().duration_since(rig.amazon.now()).unsigned_abs();
    pass(15.0).await;
}

/// The seller and period of each report that was taken.
fn reports(receivers: &Receivers) -> Vec<String> {
    let words =
        |it: &Value| ["seller_id", "since", "until"].map(|name| it["data"][name].as_str().unwrap()).join(" ");
    receivers.taken_by("erp").iter().map(words).collect()
}

#[tokio::test(start_paused = true)]
async fn each_days_report_is_sent_once_by_whichever_node_holds_it_across_restarts_and_a_change_of_the_clocks()
{
    let (rig, receivers) = rig_with(Setup::default(), webhook("erp", "feed.reset")).await;
    go_to(&rig, "2026-03-06T20:00Z").await;
    let first = receivers.serve(&rig, rig.engine.clone()).await;
    let second = receivers.serve(&rig, rig.another_engine()).await;
    go_to(&rig, "2026-03-07T12:59Z").await;
    assert_eq!(reports(&receivers).len(), 0);
    go_to(&rig, "2026-03-07T13:00Z").await;
    assert_eq!(reports(&receivers).len(), 1);

    first.kill().await;
    go_to(&rig, "2026-03-08T12:00Z").await;
    assert_eq!(reports(&receivers).len(), 2);
    second.stop().await;
    let _third = receivers.serve(&rig, rig.another_engine()).await;
    go_to(&rig, "2026-03-08T13:00Z").await;
    go_to(&rig, "2026-03-09T12:00Z").await;
    assert_eq!(
        reports(&receivers),
        [
            "A1EXAMPLESELLER 2026-03-06T05:00:00Z 2026-03-07T05:00:00Z",
            "A1EXAMPLESELLER 2026-03-07T05:00:00Z 2026-03-08T05:00:00Z",
            "A1EXAMPLESELLER 2026-03-08T05:00:00Z 2026-03-09T04:00:00Z",
        ]
    );
}

#[tokio::test(start_paused = true)]
async fn a_round_that_is_cut_off_repeats_no_seller_and_leaves_out_no_day() {
    let (rig, receivers) = rig_with(Setup::two_sellers(), webhook("erp", "feed.reset")).await;
    let service = receivers.serve(&rig, rig.engine.clone()).await;
    *receivers.refusing.lock() = Some((OTHER, StatusCode::SERVICE_UNAVAILABLE));
    go_to(&rig, "2026-03-02T13:00Z").await;
    assert_eq!(rig.status().await.nodes[0].failing_tasks[0].task, "sending reports to erp");
    service.kill().await;

    *receivers.refusing.lock() = None;
    go_to(&rig, "2026-03-05T13:00Z").await;
    let _service = receivers.serve(&rig, rig.another_engine()).await;
    pass(15.0).await;
    assert_eq!(
        reports(&receivers),
        [
            "A1EXAMPLESELLER 2026-03-01T05:00:00Z 2026-03-02T05:00:00Z",
            "A2OTHERSELLER 2026-03-01T05:00:00Z 2026-03-02T05:00:00Z",
            "A1EXAMPLESELLER 2026-03-02T05:00:00Z 2026-03-05T05:00:00Z",
            "A2OTHERSELLER 2026-03-02T05:00:00Z 2026-03-05T05:00:00Z",
        ]
    );
}

#[tokio::test(start_paused = true)]
async fn a_410_to_a_report_stops_the_destination() {
    let (rig, receivers) = rig_with(Setup::default(), webhook("erp", "feed.reset")).await;
    let _service = receivers.serve(&rig, rig.engine.clone()).await;
    *receivers.refusing.lock() = Some(("", StatusCode::GONE));
    go_to(&rig, "2026-03-02T13:00Z").await;
    assert_eq!(rig.alerts().await, ["destination_stopped"]);
}

#[tokio::test(start_paused = true)]
async fn slack_gets_the_report_in_words_with_the_worst_first_and_nothing_muted() {
    let (rig, receivers) = rig_with(Setup::default(), slack("team", "feed.reset")).await;
    let _service = receivers.serve(&rig, rig.engine.clone()).await;
    for (sku, listing) in [("CUP", sold_out()), ("MUG", suppressed()), ("MUTED", suppressed())] {
        rig.change(sku, listing).await;
    }
    pass(3.0).await;
    let id =
        rig.changes("problem.*").await.iter().find(|it| it["data"]["sku"] == "MUTED").unwrap()["data"]["id"]
            .as_u64();
    let mute = NewMute { until: None, note: None, by: "ops".into() };
    rig.engine.store().mute(MuteScope::Problem(id.unwrap()), mute).await.unwrap();
    go_to(&rig, "2026-03-02T13:00Z").await;
    go_to(&rig, "2026-03-03T13:00Z").await;

    let text = receivers.texts("team").pop().unwrap();
    let lines: Vec<_> = text.lines().collect();
    assert_eq!(
        lines[..5],
        [
            "Report for A1EXAMPLESELLER, 2026-03-02 (America/New_York)",
            "2 broke, 0 fixed, 2 still open. 2 listings couldn't be bought, for 40.0 hours in all.",
            "• Suppressed by Amazon: 1 broke, 0 fixed, 1 still open, 20.0 hours unbuyable",
            "• Out of stock: 1 broke, 0 fixed, 1 still open, 20.0 hours unbuyable",
            "Still open at the end, the worst first:",
        ]
    );
    assert!(
        lines[5].starts_with("• MUG ") && text.contains("Times are those of") && !text.contains("MUTED"),
        "{text}"
    );
}
