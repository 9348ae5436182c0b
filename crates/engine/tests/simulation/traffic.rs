//! What Amazon, the catalogue and the operators do. Messages come late, twice, out of order or never.

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};
use tokio::time::{Instant, sleep, timeout};
use trueshelf_core::ListingKey;
use trueshelf_core::event::MessageKind;
use trueshelf_core::warehouse::{Action, Seen};
use trueshelf_engine::Source;
use trueshelf_sim::{DE, Effect, Fault, Listing, Notification};
use trueshelf_store::{ChangeFilter, Error, PageRequest};

use crate::account;
use crate::cluster::{Cluster, Nodes};
use crate::model::{BINS, Key, Meaning, Notice, Product, Role, Sight};
use crate::process::Process;
use crate::stage::{IGNORED_TYPE, Stage};

/// No search can carry the last.
const SKUS: [&str; 8] = ["MUG", "CUP", "JUG", "POT", "PAN", "LID", "TEA 1/2+", "SET,RED"];
/// A wave takes ten.
const LISTINGS_FOR_A_WAVE: usize = 12;
/// More than the bins have room for.
const PRODUCTS: [&str; 5] = ["MUG", "CUP", "JUG", "POT", "PAN"];
/// As the HTTP route allows.
pub(crate) const COMMIT_WITHIN: Duration = Duration::from_secs(4);

pub(crate) async fn flow(cluster: &Cluster, calm: Instant) {
    let stage = &cluster.stage;
    for number in (0..LISTINGS_FOR_A_WAVE).filter(|_| stage.plan.has_waves) {
        let key = (stage.plan.sellers[0].into(), stage.plan.marketplaces[0].into(), format!("BOX-{number}"));
        put(cluster, &key, Some(account::sample(stage, &key.2, true)));
    }
    tokio::join!(biased; go_about_business(cluster, calm), sell_fast(cluster, calm));
}

/// Events come faster than Amazon answers, so each read is overtaken.
async fn sell_fast(cluster: &Cluster, calm: Instant) {
    let stage = &cluster.stage;
    if !stage.plan.has_hot_listing {
        return;
    }
    let key @ (seller, marketplace, sku) = &any_key(stage);
    sleep(stage.plan.storm / 4).await;
    let slow_answers = Fault::new(Effect::Delay(Duration::from_millis(300)));
    stage.amazon.fault(slow_answers.seller(seller).sku(sku).times(12));
    let until = calm.min(Instant::now() + stage.millis(3000..=6000));
    while Instant::now() < until {
        let old = stage.amazon.listing(seller, marketplace, sku);
        let old = old.unwrap_or_else(|| account::sample(stage, sku, true));
        put(cluster, key, Some(account::restocked(old, stage.below(50))));
        sleep(Duration::from_millis(100)).await;
    }
}

async fn go_about_business(cluster: &Cluster, calm: Instant) {
    let stage = &cluster.stage;
    while Instant::now() < calm {
        match stage.below(20) {
            0 => {
                let (seller, marketplace, _) = any_key(stage);
                for sku in SKUS {
                    change_listing(cluster, &(seller.clone(), marketplace.clone(), sku.into()));
                }
            }
            1..=2 if stage.plan.marketplaces.len() > 1 => change_everywhere(cluster),
            1..=7 => change_listing(cluster, &any_key(stage)),
            8..=9 => send_oddity(cluster),
            10 => refresh(cluster),
            11..=16 => change_product(cluster),
            _ => work_in_warehouse(cluster),
        }
        sleep(stage.millis(stage.pick(&[0..=100, 100..=1500])).min(calm - Instant::now())).await;
    }
}

/// One SKU is busy, so that its reads are overtaken.
fn any_key(stage: &Stage) -> Key {
    let sku = if stage.one_in(2) { SKUS[0] } else { stage.pick(&SKUS) };
    (stage.pick(stage.plan.sellers).into(), stage.pick(stage.plan.marketplaces).into(), sku.into())
}

fn change_listing(cluster: &Cluster, key @ (seller, marketplace, sku): &Key) {
    let stage = &cluster.stage;
    let listing = match stage.amazon.listing(seller, marketplace, sku) {
        Some(old) => account::changed(stage, sku, old),
        None => Some(account::sample(stage, sku, !stage.one_in(3))),
    };
    put(cluster, key, listing);
}

/// Gives some SKUs the same listing in every store, so that the stores can share a read.
fn change_everywhere(cluster: &Cluster) {
    let stage = &cluster.stage;
    let (seller, marketplace, _) = any_key(stage);
    for sku in &SKUS[stage.pick(&[0, 7, 7])..] {
        let key = |marketplace: &str| (seller.clone(), marketplace.to_owned(), (*sku).to_owned());
        change_listing(cluster, &key(&marketplace));
        let listing = stage.amazon.listing(&seller, &marketplace, sku);
        stage.plan.marketplaces.iter().for_each(|other| put(cluster, &key(other), listing.clone()));
    }
}

pub(crate) fn put(cluster: &Cluster, key @ (seller, marketplace, sku): &Key, listing: Option<Listing>) {
    let stage = &cluster.stage;
    stage.model().note(format!("Amazon changes {key:?}"));
    let notifications = match listing {
        Some(listing) => stage.amazon.put(seller, marketplace, sku, listing),
        None => stage.amazon.delete(seller, marketplace, sku),
    };
    notifications.iter().for_each(|notification| announce(cluster, key, notification));
}

pub(crate) fn announce(
    cluster: &Cluster,
    key @ (seller, marketplace, sku): &Key,
    notification: &Notification,
) {
    let stage = &cluster.stage;
    if stage.one_in(8) {
        return stage.model().see(Sight::LostEvent, format!("{key:?}"));
    }
    notify(cluster, notification, key, None);
    if stage.one_in(12) {
        // The same identity, about another SKU. Whichever is stored second is a conflict.
        let other = SKUS.into_iter().find(|other| other != sku).unwrap();
        notify(cluster, notification, &(seller.clone(), marketplace.clone(), other.into()), None);
    }
}

/// Sends a notification that is true to its form, but names `key`. `held_as` says if it can't be used.
fn notify(cluster: &Cluster, notification: &Notification, key: &Key, held_as: Option<&'static str>) {
    let (stage, (seller, marketplace, sku)) = (&cluster.stage, key);
    let mut envelope = notification.envelope();
    let payload = &mut envelope["detail"]["Payload"];
    (payload["SellerId"], payload["Sku"]) = (json!(seller), json!(sku));
    let names_marketplace = payload.get("MarketplaceId").is_some();
    let marketplaces = match payload.get_mut("MarketplaceId") {
        Some(named) => {
            *named = json!(marketplace);
            vec![marketplace.as_str()]
        }
        None => stage.plan.marketplaces.to_vec(),
    };
    let keys = marketplaces.into_iter().map(|id| (seller.clone(), id.into(), sku.clone())).collect();
    let meaning = held_as.map(Meaning::Unusable).unwrap_or_else(|| Meaning::Notification {
        id: envelope["detail"]["NotificationMetadata"]["NotificationId"].to_string(),
        notice: Notice { keys, names_marketplace },
    });
    deliver_in_any_form(cluster, meaning, envelope);
}

fn send_oddity(cluster: &Cluster) {
    let (stage, (seller, marketplace, sku)) = (&cluster.stage, any_key(&cluster.stage));
    let notification = stage.amazon.announce(&seller, &marketplace, &sku);
    let mut envelope = notification.envelope();
    let mut retype = |name: &str| {
        (envelope["detail-type"], envelope["detail"]["NotificationType"]) = (json!(name), json!(name));
    };
    let meaning = match stage.below(7) {
        0 => {
            return notify(
                cluster,
                &notification,
                &("A9STRANGER".into(), marketplace, sku),
                Some("untrusted"),
            );
        }
        1 => return notify(cluster, &notification, &(seller, DE.into(), sku), Some("out_of_scope")),
        2 => {
            let forms = |serial| vec![format!(r#"no JSON, but "serial":{serial}"#)];
            let forms = stage.model().invent(Meaning::Unusable("malformed"), forms);
            return deliver(cluster, forms);
        }
        3 => {
            retype(IGNORED_TYPE);
            Meaning::Ignored
        }
        4 => {
            retype("NEWS_FROM_THE_FUTURE");
            Meaning::Unusable("unsupported_type")
        }
        5 if !stage.model().has_secret() => {
            envelope["detail"]["Payload"]["newClientSecret"] = json!("amzn1.oa2-cs.v1.dummy");
            Meaning::Secret
        }
        _ => {
            envelope["detail"]["Payload"].as_object_mut().unwrap().remove("MarketplaceId");
            Meaning::Unusable("missing_marketplace")
        }
    };
    deliver_in_any_form(cluster, meaning, envelope);
}

fn deliver_in_any_form(cluster: &Cluster, meaning: Meaning, mut envelope: Value) {
    // With no body to tell them by, the model knows only one secret, in one form.
    let forms = if matches!(meaning, Meaning::Secret) { 1 } else { 2 };
    let forms = cluster.stage.model().invent(meaning, |serial| {
        envelope["detail"]["serial"] = json!(serial);
        [&envelope, &envelope["detail"]].iter().take(forms).map(|form| form.to_string()).collect()
    });
    deliver(cluster, forms);
}

fn deliver(cluster: &Cluster, forms: Vec<String>) {
    for _ in 0..cluster.stage.pick(&[1, 1, 1, 2]) {
        let (stage, nodes, body) = (cluster.stage.clone(), cluster.nodes.clone(), cluster.stage.pick(&forms));
        cluster.spawn(async move {
            sleep(stage.millis(stage.pick(&[0..=0, 0..=300, 0..=3000]))).await;
            match stage.one_in(3) {
                true => push(&stage, &nodes, MessageKind::Listings, body).await,
                false => stage.notifications.send(body),
            }
        });
    }
}

/// Tries any node until one takes it, as EventBridge does.
async fn push(stage: &Stage, nodes: &Nodes, carries: MessageKind, body: String) {
    let source = Source { carries, origin: "push".into(), actor: "push".into() };
    loop {
        if let Some(node) = nodes.any(stage) {
            let request = timeout(COMMIT_WITHIN, node.engine.ingest_body(&source, body.clone()));
            if let Some(Ok(Ok(_))) = node.process.crashed.run_until_cancelled(request).await {
                return stage.model().acknowledge(&body, false);
            }
        }
        sleep(stage.millis(500..=2000)).await;
    }
}

fn refresh(cluster: &Cluster) {
    let (stage, key) = (&cluster.stage, any_key(&cluster.stage));
    let (seller_id, marketplace_id) = (key.0.parse().unwrap(), key.1.parse().unwrap());
    let listing = ListingKey { seller_id, marketplace_id, sku: key.2.parse().unwrap() };
    let delay = stage.millis(0..=1) * 1500;
    let (_, engine) = Process::start(stage, Role::Refresh(key, delay));
    cluster.spawn(async move { drop(engine.store().refresh(listing, delay).await) });
}

fn change_product(cluster: &Cluster) {
    let (stage, nodes) = (cluster.stage.clone(), cluster.nodes.clone());
    let product = Product {
        sku: stage.pick(&PRODUCTS),
        country: stage.pick(&["MX", "MX", "CO"]),
        active: !stage.one_in(4),
        warehouses: stage.pick(&[&["W1"][..], &["W2"], &["W1", "W2"], &[]]),
        sent_at: stage.amazon.now(),
    };
    let Product { sku, country, active, warehouses, sent_at } = product;
    let body = |serial| {
        let status = json!({"published": true, "active": active, "activeWarehouses": warehouses});
        let data = json!({"sku": sku, "country": country, "statusInfo": status});
        let id = format!("event-{serial}");
        vec![
            json!({"type": "PRODUCT_CHANGED", "id": id, "sent_at": sent_at, "serial": serial, "data": data})
                .to_string(),
        ]
    };
    let body = stage.model().invent(Meaning::Product(product), body).remove(0);
    if stage.one_in(2) {
        stage.catalog.send_in_group(sku, body);
        return;
    }
    cluster.spawn(async move {
        for _ in 0..stage.pick(&[1, 1, 2]) {
            sleep(stage.millis(0..=3000)).await;
            push(&stage, &nodes, MessageKind::Catalog, body.clone()).await;
        }
    });
}

/// Operators try anything, and much of it must be refused.
fn work_in_warehouse(cluster: &Cluster) {
    let stage = &cluster.stage;
    let ((warehouse, bin, _), [sku, with]) = (stage.pick(&BINS), [(); 2].map(|()| stage.pick(&PRODUCTS)));
    let seen = stage.model().someone_in(warehouse, stage.below(PRODUCTS.len()));
    let sku = seen.as_ref().map_or(sku, |it| &it.sku);
    let (warehouse, bin, sku) = (warehouse.parse().unwrap(), bin.parse().unwrap(), sku.parse().unwrap());
    let action = match stage.below(7) {
        0 => Action::Move { warehouse, sku, to: bin, from: None },
        1 => Action::AddBin { warehouse, sku, bin },
        2 => Action::Swap { warehouse, sku, with: with.parse().unwrap() },
        3 => Action::PutAway { warehouse, sku: Some(sku), scan: None, bin },
        4 => Action::UndoRelease { warehouse, sku },
        _ => Action::Release { warehouse, sku: Some(sku), bin: None, force: false },
    };
    let seen = seen.filter(|_| !stage.one_in(3));
    let named = Vec::from_iter(seen.iter().map(|it| Seen::Assignment {
        warehouse: it.warehouse.parse().unwrap(),
        sku: it.sku.parse().unwrap(),
        version: it.version,
    }));
    let (_, engine) = Process::start(stage, Role::Warehouse(seen));
    let stage = stage.clone();
    cluster.spawn(async move {
        sleep(stage.millis(0..=3000)).await;
        let answer = engine.store().act("operator".into(), action, named).await;
        if let Some(error) = answer.err().filter(|error| error.to_string().contains("since you saw it")) {
            stage.model().see(Sight::StaleAction, error.to_string());
        }
    });
}

/// A reader of the feed, that sometimes dozes for longer than the feed is kept.
pub(crate) async fn follow_feed(stage: Arc<Stage>) {
    let (_, engine) = Process::start(&stage, Role::Observer);
    loop {
        let mut cursor = engine.store().feed_head().await.unwrap();
        let mut position = stage.model().feed_length();
        loop {
            let request = PageRequest { after: Some(cursor.to_string()), limit: stage.pick(&[3, 100]) };
            let page = match engine.store().changes(ChangeFilter::default(), request).await {
                Err(Error::CursorGone) => break stage.model().cursor_gone(position),
                page => page.unwrap(),
            };
            stage.model().feed_page(position, &page);
            (cursor, position) = (page.next, position + page.items.len());
            if !page.more {
                sleep(stage.millis(0..=8000)).await;
            }
        }
    }
}
