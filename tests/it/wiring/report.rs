//! `doctor --report`.

use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};
use trueshelf_sim::{
    self as sim, AmazonOptions, Charset, Effect, Fate, Fault, Issue, Listing, Operation, ReportPlan, Sale,
    US, Write,
};

use super::add_destination;
use crate::cluster::postgres::Schema;
use crate::rig::{Rig, SELLER, TOKEN, lines, seller_section};

/// Every text of this seller's has the mark in it, and every price has the same digits.
const MARKED: &str = "A1ZQXSELLER";
const MARK: &str = "zqx";
const DIGITS: &str = "8675";

fn marked() -> Listing {
    Listing { asin: "B0ZQX".into(), price: Some("8675.10".into()), ..Listing::new("A zqx mug") }
}

fn seen(report: &Value, id: &str) -> Value {
    report["questions"].as_array().unwrap().iter().find(|it| it["id"] == id).unwrap()["seen"].clone()
}

fn under_a_pricing_rule() -> Listing {
    let offer = json!([{
        "marketplace_id": US, "currency": "USD", "our_price": [{"schedule": [{"value_with_tax": 8675.9}]}],
        "automated_pricing_merchandising_rule_plan": [{"merchandising_rule": {"rule_id": "zqx"}}],
    }]);
    let attributes = [("purchasable_offer".to_owned(), offer), ("zqx".to_owned(), json!([{"value": "zqx"}]))];
    Listing { attributes: attributes.into_iter().collect(), ..marked() }
}

/// Eleven listings, each with one status notification, and one listing of another seller's.
fn list_and_read(rig: &Rig) {
    let (starts, ends) = (Timestamp::UNIX_EPOCH, rig.amazon.now() + SignedDuration::from_hours(1000));
    let for_businesses = Listing { business_price: Some("8675.05".into()), ..marked() };
    let listings = [
        ("zqx/1", marked()),
        ("zqx%2", marked()),
        ("zqx+3", marked()),
        ("..", marked()),
        ("zqx-sale", Listing { sale: Some(Sale { price: "8675.01".into(), starts, ends }), ..marked() }),
        ("zqx-rule", under_a_pricing_rule()),
        ("zqx-fba", Listing { fba: true, ..marked() }),
        ("zqx-kept", for_businesses.clone()),
        ("zqx-gone", for_businesses),
        ("zqx-rejected", marked()),
        ("zqx-issue", marked()),
    ];
    let events = listings.into_iter().flat_map(|(sku, listing)| rig.amazon.put(MARKED, US, sku, listing));
    rig.ingest(lines(events) + &rig.list_healthy("MUG")).exits(0);
    rig.run("reconcile").exits(0);
}

/// An issue appears, and three prices are written.
fn change_listings(rig: &Rig) {
    let issues = vec![Issue { severity: "WARNING".into(), ..Issue::error("zqx", "It is zqx") }];
    rig.ingest(lines(rig.amazon.put(MARKED, US, "zqx-issue", Listing { issues, ..marked() }))).exits(0);
    rig.run("reconcile").exits(0);
    let price = Write::price("8675.20");
    rig.amazon.submit(MARKED, US, "zqx-kept", &price, Fate::live_after(Duration::ZERO));
    rig.amazon.submit(MARKED, US, "zqx-rejected", &price, Fate::rejected_after(Duration::ZERO));
    rig.amazon.put(MARKED, US, "zqx-gone", Listing { price: Some("8675.20".into()), ..marked() });
    let checks = ["zqx-kept", "zqx-gone", "zqx-rejected"].map(|sku| format!("{sku},{sku},8675.20\n"));
    rig.write("zqx.csv", format!("id,sku,price\n{}", checks.concat()));
    rig.run(&format!("writes check zqx.csv --seller {MARKED} --batch zqx --deadline 2s --wait --actor zqx"))
        .exits(1)
        .prints("2 live");
}

fn send_odd_messages(rig: &Rig) {
    let first = rig.amazon.announce(MARKED, US, "zqx-sale").bare();
    let like_first = |id: &str, edit: &dyn Fn(&mut Value)| {
        let mut message = first.clone();
        message["NotificationMetadata"]["NotificationId"] = json!(id);
        edit(&mut message);
        format!("{message}\n")
    };
    let publish_later =
        |it: &mut Value| it["NotificationMetadata"]["PublishTime"] = json!("2099-01-01T00:00:00Z");
    let messages = [
        like_first("zqx-1", &|_| {}),
        like_first("zqx-2", &publish_later),
        like_first("zqx-1", &|it| it["Payload"]["Status"] = json!(["ZQX"])),
        like_first("zqx-3", &|it| it["NotificationType"] = json!("LISTINGS_ITEM_STATUS_CHANGED")),
        like_first("zqx-4", &|it| it["Payload"]["MarketplaceId"] = Value::Null),
        like_first("zqx-5", &|it| it["Payload"]["MarketplaceId"] = json!("ZQXSTORE")),
        like_first("zqx-6", &|it| it["NotificationType"] = json!("ZQX")),
        like_first("zqx-7", &|it| {
            let stock = json!([{"FulfillmentInventory": {"FulfillableQuantity": 8675, "zqx": 1}}]);
            it["NotificationType"] = json!("FBA_INVENTORY_AVAILABILITY_CHANGES");
            it["Payload"] =
                json!({"SellerId": MARKED, "SKU": "zqx", "FulfillmentInventoryByMarketplace": stock});
        }),
        "zqx\n".to_owned(),
    ];
    rig.ingest(messages.concat()).exits(3);
}

fn a_marked_account_gives_true_counts_and_no_mark(database: &str) {
    let rig = Rig::on(database, AmazonOptions::default());
    rig.amazon.add_seller(MARKED);
    rig.append(&seller_section(MARKED));
    add_destination(&rig, sim::AWS_ACCOUNT_ID, "us-east-1");
    list_and_read(&rig);
    change_listings(&rig);
    send_odd_messages(&rig);
    let mistaken = json!({"errors": [{"code": "NOT_FOUND", "message": "SKU 'zqx 3' not found"}]}).to_string();
    rig.amazon
        .fault(Fault::new(Effect::Reply { status: 404, body: mistaken }).on(Operation::Get).sku("zqx+3"));
    rig.amazon.fault(Fault::new(Effect::NotFound).on(Operation::Get).sku("zqx/1"));
    let stored = || {
        ["changes", "held list", "listings list"].map(|it| rig.run(&format!("{it} --json")).exits(0).stdout)
    };
    let before = stored();

    let report = rig.json(&["doctor", "--report", "--seller", MARKED]);
    let sampled = json!({"notifications": 15, "held messages": 5, "listings": 11, "changes of listings": 4, "write checks": 3});
    assert_eq!(report["sampled"], sampled);
    let expected = json!({
        "repeat_publish_time": {
            "the same event, with another id": {"another PublishTime": 1},
            "the same id, with other content or another subscription": {"the same PublishTime": 1},
        },
        "notification_form": {
            "LISTINGS_ITEM_STATUS_CHANGE": {"names a marketplace": 15, "names none": 1},
            "LISTINGS_ITEM_STATUS_CHANGED": {"names a marketplace": 1},
            "LISTINGS_ITEM_ISSUES_CHANGE": {"names a marketplace": 1},
        },
        "last_updated_date": {
            "issues": {"stayed": 1},
            "issues, submitted offer": {"moved": 1},
            "live offer, submitted offer": {"moved": 2},
        },
        "sku_encoding": {
            "SKU with /, known": {"a get said 404, though a search found it": 1},
            "SKU with %, known": {"a get found it": 1},
            "SKU with +, known": {"a get was refused or about another SKU, though a search found it": 1},
            "SKU of dots, known": {"a search found it": 1},
            "SKU with /, made up": {"a get said 404, and named no other SKU": 1},
            "SKU with %, made up": {"a get said 404, and named no other SKU": 1},
            "SKU with +, made up": {"a get said 404, and named no other SKU": 1},
        },
        "report_encoding": {},
        "destinations_by_region": {"NA": {"an EventBridge destination": 1, "notifications that arrived": 16}},
        "live_price": {
            "no sale or pricing rule": {
                "the live price is the submitted regular price": 8,
                "the live price is not in the attributes": 1,
            },
            "during a sale": {"the live price is the sale's": 1},
            "under Automate Pricing": {"the live price is not in the attributes": 1},
            "changed between two reads": {"the live and the submitted price": 2, "only the submitted price": 1},
        },
        "other_audience": {"a further audience's offer, after another's price went live": {"kept": 1, "gone": 1}},
        "write_delay": {
            "a price in offers": {"showed within 90 s": 2},
            "a price in offers, rejected after it was accepted": {"the attributes have it": 1},
        },
        "authorisation": {},
    });
    for (id, counts) in expected.as_object().unwrap() {
        assert_eq!(&seen(&report, id), counts, "{id}");
    }
    assert_eq!(seen(&report, "search_against_get")["accounts"], json!({"confirmed by samples": 1}));
    let stores = seen(&report, "several_stores");
    assert_eq!(stores["channels of stored listings"], json!({"Amazon's": 1, "the seller's": 10}));
    assert_eq!(stores["attribute values of stored listings"]["names no store"], 1);
    let fba = seen(&report, "fba_inventory");
    let of_stock = "FBA notification, Payload.FulfillmentInventoryByMarketplace.FulfillmentInventory";
    assert_eq!(fba[format!("{of_stock}.FulfillableQuantity")], json!({"present": 1}));
    assert_eq!(fba[format!("{of_stock}.Fulfillable")], json!({"absent": 1}));
    assert_eq!(
        fba["the stock of a made-up SKU, in a store with FBA"],
        json!({"no row with a fulfillable quantity": 1})
    );

    if database == "shelf.db" {
        rig.run("doctor --report shelf.db").exits(2).complains("is the database itself");
    }
    rig.run("doctor --report all.json").exits(0).complains("Wrote all.json");
    let of_all: Value = serde_json::from_str(&rig.read("all.json")).unwrap();
    assert_eq!([&of_all["sampled"]["listings"], &of_all["sampled"]["notifications"]], [12, 16]);
    let printed = rig.run("doctor --report").exits(0).prints("during a sale 1 the live price is the sale's");
    let everything = format!("{report}{of_all}{}{}", printed.stdout, printed.stderr).to_lowercase();
    let ids = [SELLER, US, sim::APPLICATION_ID, sim::AWS_ACCOUNT_ID, sim::CLIENT_ID, "us-east-1"];
    let secrets = [sim::CLIENT_SECRET, TOKEN, "Atzr|", "Atza|", "127.0.0.1", "://", database];
    for private in [MARK, DIGITS].into_iter().chain(ids).chain(secrets) {
        assert!(!everything.contains(&private.to_lowercase()), "{private:?} is in:\n{everything}");
    }
    assert_eq!(stored(), before);
}

#[test]
fn a_marked_account_gives_true_counts_and_no_mark_on_sqlite() {
    a_marked_account_gives_true_counts_and_no_mark("shelf.db");
}

#[test]
#[ignore = "needs PostgreSQL: run scripts/test"]
fn a_marked_account_gives_true_counts_and_no_mark_on_postgres() {
    a_marked_account_gives_true_counts_and_no_mark(&Schema::new().url);
}

#[test]
fn a_sweep_notes_how_its_report_was_encoded() {
    let rig = Rig::new();
    rig.amazon.set_rate(1000.0);
    for number in 0..=1000 {
        rig.list(&format!("MUG-{number}"), Listing::new("Tasse grün"));
    }
    let content_type = Some("text/plain; charset=zqx".to_owned());
    rig.amazon.set_report_plan(ReportPlan {
        charset: Charset::Cp1252,
        content_type,
        ..ReportPlan::default()
    });
    rig.run("sweep").exits(0);
    assert_eq!(
        seen(&rig.json(&["doctor", "--report"]), "report_encoding"),
        json!({"US, declared as another charset, with no byte-order mark": {"not UTF-8": 1}})
    );
}

#[test]
fn with_no_database_or_credentials_each_question_of_the_manual_is_listed_as_unseen() {
    let rig = Rig::new();
    rig.edit(&format!("{:?}", sim::CLIENT_SECRET), "{ env = 'UNSET' }");
    rig.run("doctor --report seen.txt").exits(0).complains("UNSET is not set");
    let text = rig.read("seen.txt");
    assert!(text.contains("Database: not sampled") && text.contains("Amazon: not asked"), "{text}");
    assert_eq!(text.matches("Nothing has been seen.").count(), 14);
    assert!(!rig.path("shelf.db").exists() && rig.amazon.calls_by_operation().is_empty());

    let manual = include_str!("../../../docs/open-questions.md");
    let documented = manual.lines().filter_map(|line| line.strip_prefix("| `")?.split('`').next());
    let listed = text.lines().filter_map(|line| line.strip_prefix('[')?.split(']').next());
    assert_eq!(Vec::from_iter(listed), Vec::from_iter(documented));
}
