use std::time::Duration;

use jiff::Timestamp;
use jiff::civil::{DateTime, date};
use jiff::tz::TimeZone;
use serde_json::{Value, json};
use trueshelf_core::problem::{Period, Report, ReportRequest, ReportTable, ReportedProblem, time_zone};
use trueshelf_core::{Credentials, Refusal};
use trueshelf_store::*;

use super::{all, by_ann, item, sweep};
use crate::lived_in::{kept_for, report as account_report};
use crate::support::*;

fn berlin() -> TimeZone {
    time_zone("Europe/Berlin").unwrap()
}

/// A time on Berlin's clocks in 2027, which went from 02:00 to 03:00 on 28 March.
fn local(time: &str) -> Timestamp {
    berlin().to_timestamp(format!("2027-{time}").parse::<DateTime>().unwrap()).unwrap()
}

fn go_to(shelf: &Shelf, time: &str) {
    shelf.set_clock(local(time).duration_since(at(0)).as_secs());
}

fn request(period: Period) -> ReportRequest {
    ReportRequest { seller_id: seller("S1"), marketplaces: Vec::new(), period, with_muted: true, limit: 100 }
}

fn march() -> ReportRequest {
    request(Period::days(date(2027, 3, 1), date(2027, 3, 31), berlin()).unwrap())
}

async fn first_day(shelf: &Shelf) -> Report {
    shelf.report(request(Period::new(at(0), at(24 * 3600), TimeZone::UTC).unwrap())).await.unwrap()
}

fn brief(problems: &[ReportedProblem]) -> Value {
    let brief = |it: &ReportedProblem| {
        json!([it.problem.key.sku, it.problem.kind, it.lasted_hours, it.hours_in_period])
    };
    problems.iter().map(brief).collect()
}

async fn scripted_month() -> Shelf {
    let (shelf, fence) = Shelf::owned().await;
    go_to(&shelf, "02-20 12:00");
    sweep(&shelf, "OLD", fence, item(&["sold out"])).await;
    sweep(&shelf, "PARENT", fence, item(&["parent"])).await;
    let story: [(&str, &str, &[&str]); 20] = [
        ("02-27 10:00", "RUG", &["sold out"]),
        ("02-28 09:00", "RUG", &[]),
        ("02-28 22:00", "MUG", &["sold out"]),
        ("03-01 03:30", "MUG", &[]),
        ("03-05 12:00", "S2/M1/ANOTHER-SELLERS", &["suppressed"]),
        ("03-10 23:00", "LAMP", &["sold out"]),
        ("03-11 05:00", "LAMP", &["sold out", "suppressed"]),
        ("03-11 12:00", "LAMP", &["read fails"]),
        ("03-11 18:00", "LAMP", &["sold out", "suppressed"]),
        ("03-12 01:00", "LAMP", &["suppressed"]),
        ("03-13 00:00", "LAMP", &[]),
        ("03-15 08:00", "VASE", &["hidden"]),
        ("03-16 08:00", "VASE", &[]),
        ("03-20 00:00", "OLD", &[]),
        ("03-27 22:00", "CUP", &["sold out"]),
        ("03-29 02:00", "CUP", &[]),
        ("03-31 20:00", "MUG", &["suppressed"]),
        ("03-31 21:00", "MUG", &["someone mutes it"]),
        ("04-01 00:00", "RUG", &["sold out"]),
        ("04-02 08:00", "MUG", &[]),
    ];
    for (time, name, what) in story {
        go_to(&shelf, time);
        match what {
            ["read fails"] => {
                shelf.touch(&[name]).await;
                shelf.read(name, fence, failed()).await;
            }
            ["someone mutes it"] => {
                let latest = all(&shelf).await.pop().unwrap();
                shelf.mute(MuteScope::Problem(latest.id), by_ann(None)).await.unwrap();
            }
            troubles => shelf.learn(name, fence, item(troubles)).await,
        }
    }
    go_to(&shelf, "04-05 09:00");
    shelf
}

/// Every figure here was worked out from the story, before the program was asked.
#[tokio::test]
async fn a_month_of_history_gives_its_report_across_midnights_and_a_change_of_the_clocks() {
    let report = scripted_month().await.report(march()).await.unwrap();
    assert_eq!(json!([report.since, report.until]), json!(["2027-02-28T23:00:00Z", "2027-03-31T22:00:00Z"]));
    let totals = json!({
        "broke": 5, "fixed": 6, "still_open": 1, "muted": 1,
        "listings_unbuyable": 4, "unbuyable_hours": 539.5, "unread_periods": 1,
    });
    assert_eq!(json!(report.totals), totals);
    let kinds = json!([
        {"kind": "suppressed", "broke": 2, "fixed": 1, "still_open": 1, "unbuyable_hours": 47.0},
        {"kind": "hidden_from_search", "broke": 1, "fixed": 1, "still_open": 0, "unbuyable_hours": 0.0},
        {"kind": "out_of_stock", "broke": 2, "fixed": 4, "still_open": 0, "unbuyable_hours": 512.5},
    ]);
    assert_eq!(json!(report.kinds), kinds);

    let lamp_suppressed = json!(["LAMP", "suppressed", 43.0, 43.0]);
    let lamp_sold_out = json!(["LAMP", "out_of_stock", 26.0, 26.0]);
    let mug_suppressed = json!(["MUG", "suppressed", 4.0, 4.0]);
    let vase = json!(["VASE", "hidden_from_search", 24.0, 24.0]);
    // From 22:00 to 02:00 two nights later is 28 hours on the wall, and 27 in fact.
    let cup = json!(["CUP", "out_of_stock", 27.0, 27.0]);
    let old = json!(["OLD", "out_of_stock", 660.0, 456.0]);
    let mug_sold_out = json!(["MUG", "out_of_stock", 5.5, 3.5]);
    assert_eq!(brief(&report.broke), json!([lamp_suppressed, mug_suppressed, vase, cup, lamp_sold_out]));
    assert_eq!(brief(&report.fixed), json!([lamp_suppressed, vase, old, cup, lamp_sold_out, mug_sold_out]));
    assert_eq!(brief(&report.still_open), json!([mug_suppressed]));

    let hours = "marketplace,sku,kind,hours,listing_unbuyable_hours,listing_unread_hours
                 M1,OLD,out_of_stock,456,456,0
                 M1,LAMP,suppressed,43,49,6
                 M1,LAMP,out_of_stock,26,49,6
                 M1,CUP,out_of_stock,27,27,0
                 M1,MUG,suppressed,4,7.5,0
                 M1,MUG,out_of_stock,3.5,7.5,0\n";
    assert_eq!(String::from_utf8(report.csv(ReportTable::Hours).unwrap()).unwrap(), hours.replace(' ', ""));
    let unread = String::from_utf8(report.csv(ReportTable::Unread).unwrap()).unwrap();
    let period = ",M1,LAMP,2027-03-11T12:00:00+01:00,2027-03-11T18:00:00+01:00,Its reads failed: HTTP 500";
    assert_eq!(unread.lines().skip(1).collect::<Vec<_>>(), [period]);

    assert_eq!(report.days.len(), 31);
    for (number, day) in (1..).zip(&report.days) {
        let (broke, fixed, unbuyable) = match number {
            1 => (0, 1, 27.5),
            10 => (1, 0, 25.0),
            11 => (1, 0, 48.0),
            12 => (0, 1, 48.0),
            13 | 16 => (0, 1, 24.0),
            15 => (1, 0, 24.0),
            ..20 => (0, 0, 24.0),
            20 => (0, 1, 0.0),
            27 => (1, 0, 2.0),
            28 => (0, 0, 23.0),
            29 => (0, 1, 2.0),
            31 => (1, 0, 4.0),
            _ => (0, 0, 0.0),
        };
        let expected = json!({
            "date": date(2027, 3, number), "hours": if number == 28 { 23.0 } else { 24.0 },
            "broke": broke, "fixed": fixed, "unbuyable_hours": unbuyable,
            "unread_hours": if number == 11 { 6.0 } else { 0.0 },
        });
        assert_eq!(json!(day), expected);
    }
}

#[tokio::test]
async fn a_report_can_be_cut_short_or_leave_out_the_muted_and_other_marketplaces() {
    let shelf = scripted_month().await;
    let short = shelf.report(ReportRequest { limit: 1, ..march() }).await.unwrap();
    assert_eq!((short.fixed.len(), short.listings.len(), short.totals.fixed), (1, 1, 6));

    let totals = shelf.report(ReportRequest { with_muted: false, ..march() }).await.unwrap().totals;
    assert_eq!((totals.broke, totals.still_open, totals.muted, totals.unbuyable_hours), (4, 0, 1, 535.5));

    let elsewhere = ReportRequest { marketplaces: vec!["M2".parse().unwrap()], ..march() };
    assert_eq!(shelf.report(elsewhere).await.unwrap().totals, Default::default());
}

#[tokio::test]
async fn a_day_on_which_the_clocks_go_back_has_25_hours_and_none_is_counted_ahead_of_time() {
    let (shelf, fence) = Shelf::owned().await;
    go_to(&shelf, "10-30 12:00");
    shelf.learn("A", fence, item(&["sold out"])).await;
    go_to(&shelf, "11-01 06:00");
    let period = Period::days(date(2027, 10, 30), date(2027, 11, 2), berlin()).unwrap();
    let report = shelf.report(request(period)).await.unwrap();
    let days: Vec<_> = report.days.iter().map(|day| (day.hours, day.unbuyable_hours)).collect();
    assert_eq!(days, [(24.0, 12.0), (25.0, 25.0), (24.0, 6.0), (24.0, 0.0)]);
    assert_eq!(brief(&report.still_open), json!([["A", "out_of_stock", 43.0, 43.0]]));
}

fn unread(report: &Report) -> Vec<(String, Timestamp, Option<Timestamp>)> {
    report.unread.iter().map(|it| (it.subject(), it.since, it.until)).collect()
}

#[tokio::test]
async fn failing_reads_are_marked_once_they_have_lasted_five_minutes() {
    let (shelf, fence) = Shelf::owned().await;
    shelf.touch(&["BRIEF", "LONG"]).await;
    shelf.read("BRIEF", fence, failed()).await;
    shelf.read("LONG", fence, failed()).await;
    shelf.set_clock(299);
    shelf.read("BRIEF", fence, found("BRIEF", item(&[]))).await;
    shelf.read("LONG", fence, failed()).await;
    assert_eq!(unread(&first_day(&shelf).await), []);
    shelf.set_clock(300);
    assert_eq!(unread(&first_day(&shelf).await), [("LONG in M1".to_owned(), at(0), None)]);
}

#[tokio::test]
async fn a_time_with_no_service_is_marked_whether_it_stopped_or_died() {
    let shelf = Shelf::new().await;
    let everything = || "All listings".to_owned();
    shelf.heartbeat(service(0, &["S1"])).await.unwrap();
    shelf.leave(service(0, &[]).node, Vec::new()).await.unwrap();
    shelf.set_clock(600);
    shelf.heartbeat(service(1, &["S1"])).await.unwrap();
    shelf.set_clock(10_000);
    // A node with other work tidies up, long after that one's lease ran out.
    shelf.heartbeat(service(2, &["S2"])).await.unwrap();
    let stopped = (everything(), at(0), Some(at(600)));
    assert_eq!(unread(&first_day(&shelf).await), [stopped.clone(), (everything(), at(610), None)]);
    shelf.heartbeat(service(3, &["S1"])).await.unwrap();
    assert_eq!(unread(&first_day(&shelf).await), [stopped, (everything(), at(610), Some(at(10_000)))]);
}

#[tokio::test]
async fn refused_credentials_are_marked_for_their_region_alone_and_outlast_a_restart() {
    let (shelf, fence) = Shelf::owned().await;
    let [us, germany] = ["S1/ATVPDKIKX0DER/A", "S1/A1PA6795UKMFR9/A"];
    shelf.learn(us, fence, item(&["sold out"])).await;
    shelf.learn(germany, fence, item(&["sold out"])).await;
    let refusal = Refusal { code: "forbidden".into(), problem: "No".into(), fix: "Ask".into() };
    let refused = Credentials::Refused(refusal);
    for (hour, credentials) in (1..).zip([refused.clone(), Credentials::Untried, refused, Credentials::Ok]) {
        shelf.set_clock(3600 * hour);
        let accounts = vec![account_report("S1", fence, credentials)];
        let beat = Heartbeat { accounts, lease: Duration::from_secs(1 << 30), ..service(0, &["S1", "S2"]) };
        shelf.heartbeat(beat).await.unwrap();
    }
    let report = first_day(&shelf).await;
    assert_eq!(unread(&report), [("All listings in NA".to_owned(), at(3600), Some(at(4 * 3600)))]);
    let hours: Vec<_> =
        report.listings.iter().map(|it| (it.marketplace_id.label(), it.unread_hours)).collect();
    assert_eq!(hours, [("DE", 0.0), ("US", 3.0)]);
}

#[tokio::test]
async fn a_report_says_when_retention_has_removed_some_of_its_period() {
    let (shelf, fence) = Shelf::owned().await;
    shelf.learn("A", fence, item(&["sold out"])).await;
    shelf.learn("A", fence, item(&[])).await;
    assert_eq!(first_day(&shelf).await.recorded_since, None);
    shelf.run_clock_to(7200).await;
    shelf.expire(kept_for(3600), 10).await.unwrap();
    assert_eq!(first_day(&shelf).await.recorded_since, Some(at(3600)));
}

#[tokio::test]
async fn a_clock_that_was_ahead_leaves_no_hours_to_come() {
    let shelf = Shelf::new().await;
    let own = async |node| shelf.heartbeat(service(node, &["S1"])).await.unwrap().leases[&seller("S1")].fence;
    shelf.learn("A", own(0).await, item(&["sold out"])).await;
    shelf.set_clock(30 * 24 * 3600);
    shelf.learn("A", own(1).await, item(&[])).await;
    shelf.set_clock(3600);
    shelf.correct_future_times([key("A").storefront()].into()).await.unwrap();

    shelf.set_clock(7200);
    let totals = first_day(&shelf).await.totals;
    assert_eq!((totals.fixed, totals.unbuyable_hours, totals.unread_periods), (1, 1.0, 0));
}
