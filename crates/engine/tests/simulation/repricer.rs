//! A repricer that writes to Amazon and asks for checks, the shoppers who buy meanwhile, and a colleague whose
//! writes no one tells of.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::{Instant, sleep, timeout};
use trueshelf_core::write::{Sent, Want};
use trueshelf_sim::{Fate, Listing, Sale, Write};

use crate::cluster::{Cluster, Nodes};
use crate::model::{Key, Sight, Wanted};
use crate::stage::{START, Stage};
use crate::traffic::{self, COMMIT_WITHIN};

/// Nothing else changes these, so that many writes get as far as a verdict of their own.
const SKUS: [&str; 3] = ["HAT", "CAP", "BAG,XL"];
/// Amazon accepts writes for it all the same.
const MISTYPED: &str = "HTA";
const SALE_PRICE: &str = "9.99";
const PAUSE: Duration = Duration::from_millis(100);

pub(crate) async fn work(cluster: &Cluster, calm: Instant) {
    let stage = &cluster.stage;
    if !stage.plan.has_writes {
        return;
    }
    for (seller, sku) in stage.plan.sellers.iter().flat_map(|seller| SKUS.map(|sku| (*seller, sku))) {
        for &marketplace in stage.plan.marketplaces {
            let sale = Sale {
                price: SALE_PRICE.into(),
                starts: START,
                ends: START + Duration::from_hours(24 * 365),
            };
            let listing = Listing { sale: stage.one_in(4).then_some(sale), ..Listing::new(sku) };
            traffic::put(cluster, &(seller.into(), marketplace.into(), sku.into()), Some(listing));
        }
    }
    while Instant::now() < calm {
        match stage.below(12) {
            0 | 1 => write_and_check(cluster, calm),
            2 => sell(cluster),
            3 if stage.one_in(4) => write(stage, &any_key(stage), &any_value(stage), calm),
            _ => {}
        }
        sleep(PAUSE.min(calm - Instant::now())).await;
        pass_on_notifications(cluster);
    }
}

fn any_key(stage: &Stage) -> Key {
    let sku = if stage.one_in(20) { MISTYPED } else { stage.pick(&SKUS) };
    (stage.pick(stage.plan.sellers).into(), stage.pick(stage.plan.marketplaces).into(), sku.into())
}

/// Most prices are new. The rest come round again, and quantities are few enough for sales to reach them.
fn any_value(stage: &Stage) -> Wanted {
    match stage.below(5) {
        0 | 1 => Wanted::Price(format!("{}.{:02}", 20 + stage.below(80), stage.below(100))),
        2 => Wanted::Price(stage.pick(&["12.50", "15.00", SALE_PRICE]).into()),
        _ => Wanted::Quantity(stage.below(16) as u32),
    }
}

/// Whatever it does, it has done by `calm`.
fn write(stage: &Stage, key @ (seller, marketplace, sku): &Key, wanted: &Wanted, calm: Instant) {
    let after = stage.millis(stage.pick(&[0..=500, 500..=3000, 3000..=12_000])).min(calm - Instant::now());
    let fate = match stage.below(8) {
        0 => Fate::Dropped,
        1 => Fate::Recorded { after },
        2 => Fate::rejected_after(after),
        3 | 4 => Fate::Live { recorded_after: after / 4, after },
        _ => Fate::live_after(after),
    };
    let write = match wanted {
        Wanted::Price(price) => Write::price(price),
        Wanted::Quantity(units) => Write::quantity((*units).into()),
    };
    assert_eq!(stage.amazon.submit(seller, marketplace, sku, &write, fate.clone())["status"], "ACCEPTED");
    stage.model().note(format!("Amazon accepts {wanted:?} for {key:?}: {fate:?}"));
}

fn write_and_check(cluster: &Cluster, calm: Instant) {
    let stage = &cluster.stage;
    let key = any_key(stage);
    let wanted = any_value(stage);
    write(stage, &key, &wanted, calm);
    let want = match &wanted {
        Wanted::Price(price) => Want::price(price.parse().unwrap(), None),
        Wanted::Quantity(units) => Want::quantity(*units),
    };
    let id = stage.model().ask_for_check(key.clone(), wanted);
    let sent = Sent {
        id: Some(id.parse().unwrap()),
        seller: Some(key.0.parse().unwrap()),
        marketplace: Some(key.1.parse().unwrap()),
        accepted_at: (!stage.one_in(3)).then(|| stage.amazon.now()),
        deadline: Some(Duration::from_secs(stage.pick(&[2, 5, 10]))),
        ..Sent::new(key.2.parse().unwrap(), vec![want])
    };
    for _ in 0..stage.pick(&[1, 1, 1, 2]) {
        cluster.spawn(tell(stage.clone(), cluster.nodes.clone(), id.clone(), sent.clone()));
    }
}

/// Tries any node until one takes it.
async fn tell(stage: Arc<Stage>, nodes: Nodes, id: String, sent: Sent) {
    sleep(stage.millis(stage.pick(&[0..=0, 0..=0, 0..=3000]))).await;
    loop {
        if let Some(node) = nodes.any(&stage) {
            let request = timeout(COMMIT_WITHIN, node.engine.check_writes(vec![sent.clone()], "repricer"));
            if let Some(Ok(Ok(_))) = node.process.crashed.run_until_cancelled(request).await {
                return stage.model().acknowledge_check(&id);
            }
        }
        sleep(stage.millis(500..=2000)).await;
    }
}

/// One unit goes from every store, and never the last.
fn sell(cluster: &Cluster) {
    let stage = &cluster.stage;
    let (seller, _, sku) = any_key(stage);
    for &marketplace in stage.plan.marketplaces {
        let Some(old) = stage.amazon.listing(&seller, marketplace, &sku) else { continue };
        if let Some(units @ 2..) = old.quantity {
            let key = (seller.clone(), marketplace.into(), sku.clone());
            stage.model().see(Sight::Sale, format!("{key:?}"));
            traffic::put(cluster, &key, Some(Listing { quantity: Some(units - 1), ..old }));
        }
    }
}

fn pass_on_notifications(cluster: &Cluster) {
    for notification in cluster.stage.amazon.take_notifications() {
        let payload = notification.bare()["Payload"].take();
        let text =
            |name: &str| payload[name].as_str().unwrap_or(cluster.stage.plan.marketplaces[0]).to_owned();
        traffic::announce(cluster, &(text("SellerId"), text("MarketplaceId"), text("Sku")), &notification);
    }
}
