//! How close reads come to what Amazon allows.

use std::thread::sleep;
use std::time::{Duration, Instant};

use serde_json::Value;
use trueshelf_sim::{self as sim, AmazonOptions, Catalog, US};

use crate::rig::{Rig, SELLER, TOKEN, client, lines, runtime, seller_section, until};
use crate::{Table, millis, percentile, timed};

pub(crate) const LATENCY: Duration = Duration::from_millis(50);
/// The application's calls a second, of each operation.
pub(crate) const QUOTA: f64 = 100.0;
const LISTINGS: usize = 2_000;
const EVENTS: usize = 10_000;
/// A hundred searches of twenty, at five a second after a burst of five.
const FLOOR: f64 = 19.0;

pub(crate) fn rig() -> Rig {
    Rig::on("shelf.db", AmazonOptions { latency: LATENCY, ..AmazonOptions::default() })
}

/// Five for each listing, in random order.
fn events(rig: &Rig) -> Vec<String> {
    let sku = |number| format!("SKU-{:04}", number % LISTINGS);
    let mut catalog = Catalog::new(rig.amazon.clone(), 1);
    (0..LISTINGS).map(sku).for_each(|sku| drop(rig.list(&sku, catalog.sample(&sku))));
    let mut events: Vec<_> =
        (0..EVENTS).map(|number| lines([rig.amazon.announce(SELLER, US, &sku(number))])).collect();
    fastrand::Rng::with_seed(1).shuffle(&mut events);
    events
}

fn against_the_floor(table: &mut Table, time: Duration, since: &str) {
    let ratio = time.as_secs_f64() / FLOOR;
    table.row(
        format!("{time:.2?} {since}"),
        format!("The quota's {FLOOR:.1} s"),
        format!("{ratio:.3}×"),
        "≤ 1.03×",
        ratio <= 1.03,
    );
}

pub(crate) fn backlog(table: &mut Table) {
    let rig = rig();
    rig.ingest(events(&rig).concat()).exits(0);
    against_the_floor(table, timed(|| rig.start().await_clean()), "from its start");
    rig.assert_copy_equals_amazon();

    let calls = rig.reads();
    let throttled = rig.amazon.calls().throttled;
    let fewer = EVENTS as u64 / calls;
    let share = 100.0 * throttled as f64 / calls as f64;
    table.row(
        format!("{calls} calls"),
        format!("One for each event: {EVENTS}"),
        format!("{fewer}× fewer"),
        "≥ 90×",
        fewer >= 90,
    );
    table.row(format!("{throttled} throttled"), String::new(), format!("{share:.1}%"), "≤ 2%", share <= 2.0);
}

pub(crate) fn live(table: &mut Table) {
    let rig = rig();
    let events = events(&rig);
    let node = rig.start();
    node.await_ownership();
    let started = Instant::now();
    for (tick, batch) in (1..).zip(events.chunks(EVENTS / 100)) {
        sleep((started + Duration::from_millis(100) * tick).duration_since(Instant::now()));
        node.push(batch.concat());
    }
    against_the_floor(table, timed(|| node.await_clean()), "after the last event");
    rig.assert_copy_equals_amazon();
}

/// From sending an event to having its change from a long poll. The peer is a call of our own to Amazon.
pub(crate) fn idle(table: &mut Table) {
    let rig = rig();
    let client = client();
    let node = rig.start();
    node.await_ownership();
    let json = |request: reqwest::RequestBuilder| -> Value {
        runtime().block_on(async {
            request.send().await.unwrap().error_for_status().unwrap().json().await.unwrap()
        })
    };
    let other = "A2EXAMPLESELLER";
    let mut catalog = Catalog::new(rig.amazon.clone(), 1);
    rig.amazon.put(other, US, "MUG", catalog.sample("MUG"));
    let grant = url::form_urlencoded::Serializer::new(String::new())
        .extend_pairs([("grant_type", "refresh_token"), ("refresh_token", &sim::refresh_token(other))])
        .extend_pairs([("client_id", sim::CLIENT_ID), ("client_secret", sim::CLIENT_SECRET)])
        .finish();
    let login = client
        .post(format!("{}/auth/o2/token", rig.endpoint))
        .header("content-type", "application/x-www-form-urlencoded");
    let access = json(login.body(grant))["access_token"].take();
    let item = format!("{}/listings/2021-08-01/items/{other}/MUG?marketplaceIds={US}", rig.endpoint);

    let mut ours = Vec::new();
    let mut amazons = Vec::new();
    let mut cursor = node.get("/v1/changes")["next"].take();
    for number in 0..100 {
        sleep(Duration::from_millis(150));
        let sku = format!("SKU-{number}");
        rig.list(&sku, catalog.sample(&sku));
        let push = client
            .post(format!("{}/v1/events", node.url))
            .bearer_auth(TOKEN)
            .body(lines([rig.amazon.announce(SELLER, US, &sku)]));
        // The stock at Amazon of an earlier listing can be read meanwhile, and is a change too.
        let poll = client
            .get(format!(
                "{}/v1/changes?type=listing.discovered&wait=30&after={}",
                node.url,
                cursor.as_str().unwrap()
            ))
            .bearer_auth(TOKEN);
        ours.push(millis(timed(|| {
            json(push);
            let mut page = json(poll);
            assert_eq!(page["items"][0]["type"], "listing.discovered");
            cursor = page["next"].take();
        })));
        let get = client
            .get(&item)
            .header("x-amz-access-token", access.as_str().unwrap())
            .header("user-agent", "bench");
        amazons.push(millis(timed(|| drop(json(get)))));
    }
    let ours = percentile(ours, 95);
    let amazons = percentile(amazons, 95);
    let against = format!("Amazon's answer: {amazons:.1} ms");
    table.row(
        format!("{ours:.1} ms, 95th percentile"),
        against,
        format!("+{:.1} ms", ours - amazons),
        "≤ 10 ms",
        ours - amazons <= 10.0,
    );
}

pub(crate) fn sellers(table: &mut Table) {
    let rig = rig();
    let sellers = Vec::from_iter((0..200).map(|number| format!("A{number:013}")));
    sellers.iter().for_each(|seller| rig.append(&seller_section(seller)));
    let mut catalog = Catalog::new(rig.amazon.clone(), 1);
    let keys = sellers.iter().flat_map(|seller| (0..600).map(move |sku| (seller, format!("SKU-{sku}"))));
    rig.ingest(lines(keys.flat_map(|(seller, sku)| rig.amazon.put(seller, US, &sku, catalog.sample(&sku)))))
        .exits(0);

    let _node = rig.start();
    let searches = || {
        (
            Instant::now(),
            Vec::from_iter(sellers.iter().map(|seller| rig.amazon.calls_of(seller).searches)),
            rig.amazon.calls(),
        )
    };
    // Until then each seller's first samples take the application's quota of gets, and its searches wait for them.
    until("every seller's search is confirmed", || {
        sellers.iter().all(|it| rig.amazon.calls_of(it).searches >= 3)
    });
    let (from, before, calls_before) = searches();
    sleep(Duration::from_secs(20));
    let (to, after, calls) = searches();

    let each: Vec<_> = after.iter().zip(before).map(|(after, before)| after - before).collect();
    let fewest = *each.iter().min().unwrap();
    let most = *each.iter().max().unwrap();
    let all = each.iter().sum::<u64>();
    let rate = (all - (calls.throttled - calls_before.throttled)) as f64 / (to - from).as_secs_f64();
    table.row(
        format!("{rate:.1} searches/s"),
        format!("The application's {QUOTA}"),
        format!("{:.1}%", 100.0 * rate / QUOTA),
        "≥ 95%",
        rate >= 0.95 * QUOTA,
    );
    let mean = all as f64 / each.len() as f64;
    table.row(
        format!("{fewest} to {most} for each seller"),
        format!("An even share: {mean:.1}"),
        String::new(),
        "None under half",
        fewest as f64 >= mean / 2.0,
    );
}
