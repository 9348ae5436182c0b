//! Several stores in one call, and the self-checks of that and of search, on the untidy account in nine stores.

use std::collections::BTreeMap;

use serde_json::Value;
use tokio::time::{Instant, sleep_until};
use trueshelf_core::self_check::{RETRY_AFTER, ShortcutState};
use trueshelf_engine::ReadSettings;
use trueshelf_sim::{Catalog, DE, EUROPE, Effect, Fault, Flaw, Listing, Notification, Operation, UK};

use crate::rig::*;

use ShortcutState::{Confirmed, Disabled, Untested};

/// For each listing, its document and then its entries in the feed.
type Story = BTreeMap<String, Vec<Value>>;

struct Shop {
    rig: Rig,
    catalog: Catalog,
    opened: Instant,
}

impl Shop {
    async fn new(marketplaces: &'static [&'static str], reads: ReadSettings) -> Self {
        let opened = Instant::now();
        let rig = Rig::with(Setup { marketplaces, reads, ..Setup::default() }).await;
        Self { catalog: Catalog::new(rig.amazon.clone(), 7).with_content_up_to(1500), rig, opened }
    }

    async fn in_europe() -> Self {
        Self::new(&EUROPE, ReadSettings::default()).await
    }

    /// A first sweep, and then a burst of changes. Their time is fixed, since some dates in a listing follow from it.
    async fn live(&mut self, marketplaces: &[&str], skus: usize) -> Story {
        self.catalog.stock_stores(SELLER, marketplaces, skus);
        let _service = self.rig.serve().await;
        assert!(self.rig.sweep().await.is_complete());
        sleep_until(self.opened + secs(120.0)).await;
        let news: Vec<_> = (0..skus).flat_map(|_| self.catalog.change_one()).collect();
        self.read(&news).await;
        pass(3.0).await;
        self.rig.assert_equal_to_amazon().await;
        self.story().await
    }

    async fn read(&self, news: &[Notification]) -> f64 {
        self.rig.notify(news).await;
        self.rig.until_verified(300.0).await
    }

    /// Has every listing of these many SKUs read, with no change to any.
    async fn read_again(&self, skus: usize) {
        let mut keys = self.rig.amazon.keys();
        keys.sort_by(|one, other| one.2.cmp(&other.2));
        let keys = keys.chunk_by(|one, other| one.2 == other.2).take(skus).flatten();
        self.read(&Vec::from_iter(keys.map(|(_, store, sku)| self.rig.amazon.announce(SELLER, store, sku))))
            .await;
    }

    async fn story(&self) -> Story {
        let mut story = Story::new();
        for (seller, store, sku) in self.rig.amazon.keys() {
            let document = self.rig.document(&store, &sku).await;
            story.insert(format!("{seller:?} {store:?} {sku:?}"), document.into_iter().collect());
        }
        for mut change in self.rig.changes("listing.*").await {
            let name =
                ["seller_id", "marketplace_id", "sku"].map(|it| change["data"]["after"][it].to_string());
            forget_when(&mut change);
            story.entry(name.join(" ")).or_default().push(change);
        }
        story
    }

    /// Of search, and of several stores.
    async fn states(&self) -> [ShortcutState; 2] {
        let shortcuts = &self.rig.status().await.sellers[0].status.accounts[0].shortcuts;
        [0, 1].map(|place| shortcuts.get(place).map_or(Untested, |it| it.state))
    }

    fn calls(&self) -> u64 {
        self.rig.amazon.calls().gets + self.rig.amazon.calls().searches
    }

    fn shared_calls(&self, operation: Operation) -> usize {
        let stores =
            |target: &str| target.split_once("marketplaceIds=")?.1.split('&').next().map(str::to_owned);
        self.rig.requests(operation).iter().filter(|it| stores(&it.target).unwrap().contains(',')).count()
    }

    fn mishandle(&self, flaw: Flaw) {
        self.rig.amazon.fault(Fault::new(Effect::Mishandle(flaw)));
    }
}

fn forget_when(value: &mut Value) {
    if let Value::Object(fields) = value {
        fields.retain(|name, _| {
            !["id", "cursor", "at"].contains(&&**name) && !name.ends_with("_at") && !name.ends_with("_since")
        });
        fields.values_mut().for_each(forget_when);
    }
}

#[track_caller]
fn assert_same(story: &Story, expected: &Story, case: impl std::fmt::Debug) {
    assert_eq!(Vec::from_iter(story.keys()), Vec::from_iter(expected.keys()), "{case:?}");
    story.iter().for_each(|(name, entries)| assert_eq!(*entries, expected[name], "{case:?}: {name}"));
}

fn one_store_a_call() -> ReadSettings {
    ReadSettings { several_stores: false, ..ReadSettings::default() }
}

#[tokio::test(start_paused = true)]
async fn the_copy_and_the_feed_are_the_same_with_several_stores_a_call_as_with_one() {
    let mut alone = Shop::new(&EUROPE, one_store_a_call()).await;
    let expected = alone.live(&EUROPE, 240).await;
    let mut shared = Shop::in_europe().await;
    assert_same(&shared.live(&EUROPE, 240).await, &expected, "no flaw");

    assert_eq!(alone.shared_calls(Operation::Get) + alone.shared_calls(Operation::Search), 0);
    assert!(shared.shared_calls(Operation::Get) > 0 && shared.shared_calls(Operation::Search) > 0);
    assert_eq!(
        (alone.states().await, shared.states().await),
        ([Confirmed, Untested], [Confirmed, Confirmed])
    );
}

#[tokio::test(start_paused = true)]
async fn a_backlog_in_nine_stores_takes_little_longer_than_in_one() {
    let mut shop = Shop::in_europe().await;
    let news = shop.catalog.stock_everywhere(SELLER, &EUROPE, 400);
    let _service = shop.rig.serve().await;
    let seconds = shop.read(&news).await;
    shop.rig.assert_equal_to_amazon().await;
    // Twenty searches take three seconds, and with one store each they would be 180.
    assert!(seconds < 5.0, "{seconds} s, {:?}", shop.rig.amazon.calls());
}

#[tokio::test(start_paused = true)]
async fn a_sweep_lists_one_store_for_all_that_have_the_same_skus_and_finds_what_only_one_has() {
    let mut shop = Shop::in_europe().await;
    shop.catalog.stock_everywhere(SELLER, &EUROPE, 300);
    shop.rig.amazon.put(SELLER, UK, "ONLY-IN-THE-UK", mug());
    shop.rig.amazon.put(SELLER, EUROPE[8], "ONLY-IN-BELGIUM", mug());
    assert!(shop.rig.sweep().await.is_complete());
    shop.rig.assert_equal_to_amazon().await;
    // Store by store it takes 270.
    assert!(shop.rig.amazon.calls().searches < 90, "{:?}", shop.rig.amazon.calls());
}

#[tokio::test(start_paused = true)]
async fn more_than_twelve_stores_take_two_calls() {
    const STORES: [&str; 14] = {
        let [a, b, c, d, e, f, g, h, i] = EUROPE;
        [
            a,
            b,
            c,
            d,
            e,
            f,
            g,
            h,
            i,
            "A28R8C7NBKEWEA",
            "A33AVAJ2PDY3EV",
            "ARBP9OOSHTCHU",
            "A17E79C6D8DWNP",
            "A2VIGQ35RCS4UG",
        ]
    };
    let mut shop = Shop::new(&STORES, ReadSettings::default()).await;
    let news = shop.catalog.stock_everywhere(SELLER, &STORES, 30);
    let _service = shop.rig.serve().await;
    shop.read(&news).await;
    shop.rig.assert_equal_to_amazon().await;
    assert!(shop.rig.amazon.requests().iter().all(|request| request.status != 400));
    assert_eq!(shop.states().await, [Confirmed, Confirmed]);
}

#[tokio::test(start_paused = true)]
async fn guarantee_06_only_a_plain_get_says_that_a_store_lacks_a_listing() {
    let mut shop = Shop::in_europe().await;
    let news = shop.catalog.stock_everywhere(SELLER, &EUROPE, 30);
    let _service = shop.rig.serve().await;
    shop.read(&news).await;
    shop.mishandle(Flaw::FirstStoreOnly);
    shop.read_again(30).await;
    assert_eq!(shop.rig.changes("listing.state_changed").await, [] as [Value; 0]);
    shop.rig.assert_equal_to_amazon().await;
}

#[tokio::test(start_paused = true)]
async fn an_amazon_that_mishandles_several_stores_from_the_start_gets_no_wrong_copy_saved() {
    let stores = &EUROPE[..3];
    let expected = Shop::new(stores, one_store_a_call()).await.live(stores, 200).await;
    for flaw in Flaw::OF_SEVERAL_STORES {
        let mut shop = Shop::new(stores, ReadSettings::default()).await;
        shop.mishandle(flaw);
        assert_same(&shop.live(stores, 200).await, &expected, flaw);
        assert_eq!(shop.states().await, [Confirmed, Disabled], "{flaw:?}");
    }
}

#[tokio::test(start_paused = true)]
async fn an_amazon_that_mishandles_search_from_the_start_gets_no_wrong_copy_saved() {
    for stores in [&EUROPE[..1], &EUROPE[..2]] {
        let expected = Shop::new(stores, one_store_a_call()).await.live(stores, 80).await;
        for flaw in Flaw::OF_SEARCH {
            let mut shop = Shop::new(stores, ReadSettings::default()).await;
            shop.mishandle(flaw);
            assert_same(&shop.live(stores, 80).await, &expected, (flaw, stores));
            assert!(matches!(shop.states().await, [Disabled, Untested | Confirmed]), "{flaw:?}");
        }
    }
}

/// Each round gives one call listings that differ from store to store, and from the round before.
async fn trade(shop: &Shop, round: usize) {
    let news = skus(6).into_iter().enumerate().flat_map(|(number, sku)| {
        [(0, DE), (1, UK)].map(|(place, store)| {
            let is_broken = (round + number + place).is_multiple_of(2);
            let issues = is_broken.then(|| trueshelf_sim::Issue::error("90220", "Something is missing."));
            let listing = Listing {
                price: Some(format!("{}.00", 10 + place + round % 7)),
                buyable: !is_broken,
                issues: issues.into_iter().collect(),
                content_bytes: 2500,
                ..mug()
            };
            shop.rig.amazon.put(SELLER, store, &sku, listing)
        })
    });
    shop.read(&news.flatten().collect::<Vec<_>>()).await;
    pass(0.3).await;
}

#[tokio::test(start_paused = true)]
async fn a_shortcut_that_goes_wrong_later_is_switched_off_and_the_copy_is_repaired() {
    for flaw in Flaw::OF_SEARCH.into_iter().chain(Flaw::OF_SEVERAL_STORES) {
        let mut shop = Shop::new(&EUROPE[..2], ReadSettings::default()).await;
        let quiet = shop.catalog.stock_everywhere(SELLER, &EUROPE[..2], 20);
        let _service = shop.rig.serve().await;
        shop.read(&quiet).await;
        for round in 0..3 {
            trade(&shop, round).await;
        }
        assert_eq!(shop.states().await, [Confirmed, Confirmed], "{flaw:?}");

        shop.mishandle(flaw);
        // These are saved as the shortcut has them, and nothing has them read again but the repair.
        shop.read_again(20).await;
        for round in 3.. {
            assert!(round < 400, "{flaw:?} went unnoticed");
            trade(&shop, round).await;
            if shop.states().await.contains(&Disabled) {
                break;
            }
        }
        pass(20.0).await;
        shop.rig.assert_equal_to_amazon().await;
        let is_searchs = Flaw::OF_SEARCH.contains(&flaw);
        assert_eq!(shop.states().await.map(|it| it == Disabled), [is_searchs, !is_searchs], "{flaw:?}");
        let alerts = shop.rig.status().await.alerts;
        let alert = &alerts.iter().find(|it| it.alert.kind == "shortcut_disabled").unwrap().alert;
        assert!(alert.problem.contains("plain get") && alert.problem.contains("\" in "), "{}", alert.problem);
    }
}

#[tokio::test(start_paused = true)]
async fn a_listing_that_merely_changes_between_reads_switches_nothing_off() {
    // Once in the time of a sample, and with every read of it, back and forth.
    for every in [0.35, 0.1] {
        let shop = Shop::new(&EUROPE[..2], ReadSettings::default()).await;
        shop.rig.amazon.set_latency(secs(0.1));
        let put_all = |round: usize| -> Vec<_> {
            let listing = Listing { price: Some(format!("1{}.00", round % 2)), ..mug() };
            let keys = skus(20).into_iter().flat_map(|sku| [(DE, sku.clone()), (UK, sku)]);
            keys.flat_map(|(store, sku)| shop.rig.amazon.put(SELLER, store, &sku, listing.clone())).collect()
        };
        let _service = shop.rig.serve().await;
        shop.rig.notify(&put_all(0)).await;
        for round in 1..60 {
            pass(every).await;
            put_all(round);
        }
        shop.rig.until_verified(30.0).await;
        assert!(!shop.states().await.contains(&Disabled), "every {every} s");
        let checks = &shop.rig.status().await.sellers[0].status.accounts[0].self_checks;
        assert!(
            checks.seen.contains_key(&trueshelf_core::self_check::Sighting::DifferedOnce),
            "every {every} s"
        );
    }
}

#[tokio::test(start_paused = true)]
async fn gets_that_all_say_404_are_not_held_against_search() {
    let shop = Shop::new(&EUROPE[..1], ReadSettings::default()).await;
    let news: Vec<_> = skus(40).iter().flat_map(|sku| shop.rig.amazon.put(SELLER, DE, sku, mug())).collect();
    let _service = shop.rig.serve().await;
    shop.read(&news).await;
    shop.read_again(40).await;
    shop.rig.amazon.fault(Fault::new(Effect::NotFound).on(Operation::Get));
    for _ in 0..70 {
        shop.read_again(40).await;
        pass(1.0).await;
    }
    assert!(shop.rig.requests(Operation::Get).iter().any(|request| request.status == 404));
    assert_eq!(shop.states().await[0], Confirmed);
    shop.rig.assert_equal_to_amazon().await;
}

#[tokio::test(start_paused = true)]
async fn guarantee_06_a_first_search_that_no_get_can_check_is_not_saved() {
    let shop = Shop::new(&EUROPE[..1], ReadSettings::default()).await;
    let news: Vec<_> = skus(20).iter().flat_map(|sku| shop.rig.amazon.put(SELLER, DE, sku, mug())).collect();
    shop.rig.amazon.fault(Fault::new(Effect::ServerError).on(Operation::Get));
    let _service = shop.rig.serve().await;
    shop.rig.notify(&news).await;
    pass(10.0).await;
    assert_eq!(
        (shop.rig.feed().await.len(), shop.rig.status().await.sellers[0].status.backlog.failing),
        (0, 20)
    );
    shop.rig.amazon.clear_faults();
    shop.rig.until_verified(30.0).await;
    shop.rig.assert_equal_to_amazon().await;
}

#[tokio::test(start_paused = true)]
async fn once_the_first_samples_agree_checks_cost_under_two_calls_in_a_hundred_however_often_the_owner_changes()
 {
    let shop = Shop::new(&EUROPE[..1], ReadSettings::default()).await;
    let news: Vec<_> = skus(6).iter().flat_map(|sku| shop.rig.amazon.put(SELLER, DE, sku, mug())).collect();
    let service = shop.rig.serve().await;
    shop.read(&news).await;
    for _ in 0..3 {
        pass(2.0).await;
        shop.read_again(6).await;
    }
    service.stop().await;

    let before = shop.calls();
    for _ in 0..10 {
        let service = shop.rig.serve().await;
        for _ in 0..25 {
            pass(1.5).await;
            shop.read_again(6).await;
        }
        service.stop().await;
    }
    assert_eq!(shop.calls() - before, 250 + 3);
}

#[tokio::test(start_paused = true)]
async fn a_shortcut_stays_off_through_a_restart_and_is_tested_anew_after_a_week() {
    let shop = Shop::new(&EUROPE[..1], ReadSettings::default()).await;
    let news: Vec<_> = skus(20).iter().flat_map(|sku| shop.rig.amazon.put(SELLER, DE, sku, mug())).collect();
    shop.mishandle(Flaw::SearchLacksOffers);
    let service = shop.rig.serve().await;
    shop.read(&news).await;
    service.stop().await;
    shop.rig.amazon.clear_faults();

    let searches = shop.rig.amazon.calls().searches;
    let service = shop.rig.serve().await;
    shop.read_again(20).await;
    assert_eq!(shop.rig.amazon.calls().searches, searches);
    assert_eq!(shop.rig.alerts().await, ["shortcut_disabled"]);
    service.stop().await;

    *shop.rig.clock_ahead.lock() = RETRY_AFTER;
    let _service = shop.rig.serve().await;
    shop.read_again(20).await;
    pass(3.0).await;
    assert_eq!(shop.states().await[0], Confirmed);
    assert!(!shop.rig.alerts().await.contains(&"shortcut_disabled".to_owned()));
}

#[tokio::test(start_paused = true)]
async fn a_repair_that_is_interrupted_is_finished_by_the_next_owner() {
    let shop = Shop::new(&EUROPE[..1], ReadSettings::default()).await;
    let news: Vec<_> = skus(20).iter().flat_map(|sku| shop.rig.amazon.put(SELLER, DE, sku, mug())).collect();
    let service = shop.rig.serve().await;
    shop.read(&news).await;
    shop.rig.amazon.put(SELLER, DE, "SKU-0019", unbuyable());
    shop.rig.break_database("UPDATE ON listings WHEN new.cause = 4");
    shop.mishandle(Flaw::SearchLacksOffers);
    shop.rig
        .notify(&Vec::from_iter(skus(10).iter().map(|sku| shop.rig.amazon.announce(SELLER, DE, sku))))
        .await;
    until(10.0, async || shop.states().await[0] == Disabled).await;
    service.kill().await;
    shop.rig.mend_database();

    let _service = shop.rig.serve().await;
    pass(20.0).await;
    shop.rig.assert_equal_to_amazon().await;
}
