use nix::sys::signal::Signal;
use serde_json::json;
use trueshelf_sim::{CA, CLIENT_SECRET, Listing, Operation, US, refresh_token};

use super::{ADDED, add, add_by_route, event, shown, with_key};
use crate::rig::{Rig, SELLER, TOKEN, client, lines, runtime, seller_section, until};
use crate::wiring::with_aws_account;

#[test]
fn commands_with_no_service_read_an_added_seller_unless_it_is_paused() {
    let rig = with_key(Rig::new());
    add(&rig).exits(0).prints("is added, in US");
    add(&rig).exits(1).complains("already added");
    rig.ingest(event(&rig, "CUP")).exits(0);
    rig.run("reconcile").exits(0);
    rig.assert_copy_equals_amazon();

    rig.run(&format!("sellers pause {ADDED}")).exits(0);
    rig.ingest(event(&rig, "PLATE")).exits(0);
    let reads = rig.reads();
    rig.run("reconcile");
    assert_eq!(
        (rig.reads(), &shown(&rig)["paused"], &shown(&rig)["dirty"]),
        (reads, &json!(true), &json!(1))
    );

    rig.run(&format!("sellers resume {ADDED}")).exits(0);
    rig.run("reconcile").exits(0);
    rig.assert_copy_equals_amazon();
    rig.run(&format!("sellers remove {ADDED}")).exits(2).complains("add --yes");
    rig.run(&format!("sellers remove {ADDED} --yes")).exits(0);
    assert_eq!((&shown(&rig)["marketplaces"], &shown(&rig)["listings"]), (&json!([]), &json!(2)));
    let trail = rig.json(&["audit"]);
    let actions: Vec<_> = trail["items"].as_array().unwrap().iter().map(|it| it["action"].clone()).collect();
    assert_eq!(actions, ["seller_removed", "seller_resumed", "seller_paused", "seller_added"]);
}

#[test]
fn a_paused_seller_is_called_paused_and_its_writes_are_not_taken_for_another_sellers() {
    let rig = with_key(Rig::new());
    add(&rig).exits(0);
    rig.run(&format!("sellers pause {ADDED}")).exits(0);
    let paused = format!("{ADDED} is paused");

    rig.run("status").prints("1 paused");
    rig.run(&format!("listings refresh CUP --seller {ADDED} --marketplace US")).exits(2).complains(&paused);
    rig.run(&format!("sweep --seller {ADDED}")).exits(2).complains(&paused);
    rig.write("prices.csv", "sku,price\nCUP,10.00\n");
    rig.run(&format!("writes check prices.csv --seller {ADDED}")).exits(1).complains(&paused);
    rig.run("writes check prices.csv").exits(1).complains("several are configured");
}

#[test]
fn a_seller_is_added_only_once_amazon_has_proved_its_token_and_stores() {
    let rig = with_key(Rig::new());
    let non_amazon_orders = "A2ZV50J4W1RKNI";
    rig.amazon.set_marketplaces(ADDED, &[US, CA, non_amazon_orders]);
    rig.write("revoked", refresh_token("NOBODY"));
    rig.write("toml", format!("refresh_token = \"{}\"", refresh_token(ADDED)));
    for (arguments, code, words) in [
        ("A2ADDED --token-file token", 2, "choose its `marketplaces` from CA, US"),
        ("A2ADDED --token-file token --marketplaces MX", 1, "doesn't sell in MX"),
        ("A2ADDED --token-file token --marketplaces US,DE", 2, "several selling regions"),
        ("A2ADDED --token-file revoked --marketplaces US", 1, "wrong or revoked"),
        ("A3OTHER --token-file token --marketplaces US", 1, "this seller's"),
        ("A1EXAMPLESELLER --token-file token --marketplaces US", 1, "in the configuration file"),
        ("A2ADDED --token-file toml --marketplaces US", 2, "only the refresh token"),
        ("A2ADDED --marketplaces US", 2, "is empty"),
        ("A2ADDED --token-file token --marketplaces US --authorised-on 2999-01-01", 2, "in the future"),
        ("A2/ADDED --token-file token --marketplaces US", 2, "merchant id"),
    ] {
        rig.run(&format!("sellers add {arguments}")).exits(code).complains(words).never_says("simulated-");
    }
    assert_eq!(rig.json(&["sellers", "stores", "--token-file", "token"])["marketplaces"], json!([CA, US]));
    assert_eq!(rig.json(&["sellers", "list"])["items"].as_array().unwrap().len(), 1);
}

#[test]
fn the_route_takes_a_token_only_as_text_in_its_body_and_takes_no_address() {
    let rig = with_key(Rig::new());
    let node = rig.start();
    let token = refresh_token(ADDED);
    let good = json!({"id": ADDED, "refresh_token": token, "marketplaces": ["US"]});
    let with = |name: &str, value| {
        let mut body = good.clone();
        body[name] = value;
        body.to_string()
    };
    for (target, body) in [
        ("/v1/sellers", with("endpoint", json!(rig.endpoint))),
        ("/v1/sellers", with("token_endpoint", json!(rig.endpoint))),
        ("/v1/sellers", with("refresh_token", json!({"file": "token"}))),
        ("/v1/sellers", json!(token).to_string()),
        ("/v1/sellers?id=A2ADDED&marketplaces=US&refresh_token=Atzr%7Csimulated-A2ADDED", String::new()),
    ] {
        let (status, answer) = node.request("POST", target, body);
        assert!(status == 400 && !answer.to_string().contains("simulated-"), "{status} {answer}");
    }
    assert_eq!(rig.amazon.calls_to(Operation::Token), 0);
}

#[test]
fn changing_one_seller_or_reloading_leaves_the_others_reader_alone() {
    let rig = with_key(Rig::new());
    let mut node = rig.start();
    node.push(rig.list_healthy("MUG"));
    node.await_clean();
    let credentials = || node.status()["sellers"][0]["accounts"][0]["credentials"]["state"].clone();
    until("its credentials are known", || credentials() == "ok");

    assert_eq!(add_by_route(&node, ADDED).0, 200);
    node.push(event(&rig, "CUP"));
    node.await_clean();
    for change in ["pause", "resume", "remove"] {
        assert_eq!(node.request("POST", &format!("/v1/sellers/{change}?seller={ADDED}"), "").0, 200);
    }
    // The same secret, from another place.
    rig.write("secret", CLIENT_SECRET);
    rig.edit(&format!("\"{CLIENT_SECRET}\""), "{ file = \"secret\" }");
    rig.append(&seller_section(ADDED));
    node.process.signal(Signal::SIGHUP);
    node.process.await_log("configuration reloaded");
    node.push(event(&rig, "PLATE"));
    node.await_clean();
    assert_eq!(node.status()["sellers"][0]["accounts"][0]["credentials"]["state"], "ok");

    node.push(rig.list_healthy("JUG"));
    node.await_clean();
    let requests = rig.amazon.requests();
    let logins = requests.iter().filter(|it| it.operation == Operation::Token && it.seller == SELLER);
    assert_eq!(logins.count(), 1, "a reader that starts afresh logs in again");
}

#[test]
fn a_renewal_is_announced_a_month_ahead_until_the_token_is_replaced() {
    let rig = with_key(Rig::new());
    let node = rig.start();
    rig.run(&format!("sellers add {ADDED} --marketplaces US --token-file token --authorised-on 340d"))
        .exits(0);
    node.await_alert();
    let alert = &node.status()["alerts"][0];
    assert_eq!((&alert["kind"], &alert["seller_id"]), (&json!("authorisation_expiring"), &json!(ADDED)));

    rig.write("another", refresh_token(SELLER));
    rig.run(&format!("sellers replace-token {ADDED} --token-file another"))
        .exits(1)
        .complains("can't be read");
    rig.run(&format!("sellers replace-token {ADDED} --token-file token")).exits(0);
    until("the alert clears", || node.status()["alerts"] == json!([]));
}

#[test]
fn the_console_takes_a_seller_from_adding_to_erasing() {
    let rig = with_key(Rig::new());
    let node = rig.start();
    // Each form leads back to the page that it came from.
    let submit = |action: &str, fields: &str| {
        let page = format!("{}/sellers", node.url);
        let request = client().post(format!("{page}/{action}")).header("referer", page);
        runtime().block_on(async {
            request
                .header("x-api-key", TOKEN)
                .body(fields.to_owned())
                .send()
                .await
                .unwrap()
                .text()
                .await
                .unwrap()
        })
    };
    let token = "refresh_token=Atzr%7Csimulated-A2ADDED";
    let page = submit("add", &format!("id={ADDED}+&{token}&marketplaces=US&authorised_on=2026-01-01"));
    assert!(page.contains("/sellers/remove") && !page.contains("simulated-"), "{page}");
    submit("token", &format!("seller={ADDED}&{token}&region="));
    assert!(shown(&rig)["renew_by"].as_str().unwrap() > "2027-01-02");
    node.push(lines(rig.amazon.put(ADDED, US, "CUP", Listing::default())));

    let named = format!("seller={ADDED}");
    assert!(submit("pause", &named).contains("/sellers/resume"));
    assert!(!submit("resume", &named).contains("/sellers/resume"));
    assert!(submit("remove", &named).contains("/sellers/purge"));
    assert!(!submit("purge", &named).contains(ADDED));
}

#[test]
fn setup_and_doctor_can_keep_to_one_added_seller() {
    let rig = with_key(with_aws_account());
    add(&rig).exits(0);
    rig.run(&format!("setup --assume-ready --seller {ADDED}")).exits(0).never_says(SELLER);
    rig.run(&format!("doctor --seller {ADDED}")).exits(0).prints("is subscribed to").never_says(SELLER);
    assert!(rig.amazon.requests().iter().all(|request| request.seller != SELLER));
    rig.run("doctor").exits(1).prints(&format!("Seller {SELLER} (NA): it isn't subscribed"));
    rig.run("doctor --seller A9TYPO").exits(2).complains("no seller A9TYPO");
}

#[test]
fn doctor_says_a_shared_fault_once_and_asks_amazon_once() {
    let rig = Rig::new();
    rig.append(&(2..=60).map(|number| seller_section(&format!("A{number}"))).collect::<String>());
    let revoked = rig.run("doctor").exits(1).prints("Sellers A2 (NA), A3 (NA)");
    assert_eq!(revoked.stdout.matches("wrong or revoked").count(), 1);

    let logins = rig.amazon.calls_to(Operation::Token);
    rig.edit(CLIENT_SECRET, "wrong");
    rig.run("doctor").exits(1).prints("All 60 sellers: the credentials don't work").prints("1 check FAILED");
    assert_eq!(rig.amazon.calls_to(Operation::Token), logins + 1);
}
