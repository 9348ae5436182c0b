//! Four senders: of notifications and of catalogue events, by queue and by HTTP.
//!
//! What was acknowledged is never sent again, so that a loss can't be mended by a repeat.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, sleep};
use std::time::Duration;

use parking_lot::Mutex;
use serde_json::Value;
use trueshelf_sim::{Listing, Notification, SqsQueue, US};

use super::Site;
use crate::register::changed;
use crate::rig::{SELLER, TOKEN, client, lines, runtime};

const LISTINGS: u32 = 200;
const PRODUCTS_PER_SENDER: u32 = 40;
const DEEPEST_QUEUE: usize = 100;

/// What was sent, and how that went.
#[derive(Default)]
pub(super) struct Ledger {
    /// The ids of events that were answered 200, or put on a queue.
    pub(super) events: BTreeSet<String>,
    /// Whether each product was last said to be active.
    pub(super) products: BTreeMap<String, bool>,
    /// Requests that got no answer, or 503.
    pub(super) unanswered: u64,
    /// Pushed events that an unanswered request had stored.
    pub(super) repeats: u64,
}

pub(super) struct Load<'s> {
    site: &'s Site,
    client: reqwest::Client,
    /// Absent while no service listens, since its port may then be another's.
    url: Mutex<Option<String>>,
    ledger: Mutex<Ledger>,
    ending: AtomicBool,
    abandoned: AtomicBool,
}

impl<'s> Load<'s> {
    /// Sends while `during` runs, which must leave a service listening. Each sender rests between its batches.
    pub(super) fn run<T>(site: &'s Site, rest: Duration, during: impl FnOnce(&Self) -> T) -> (T, Ledger) {
        let (url, ledger, ending, abandoned) = Default::default();
        let load = Self { site, client: client(), url, ledger, ending, abandoned };
        let senders =
            [Self::push_notifications, Self::queue_notifications, Self::push_products, Self::queue_products];
        let result = thread::scope(|scope| {
            let (load, _end) = (&load, End(&load));
            for send in senders {
                scope.spawn(move || {
                    while !load.ending.load(Ordering::Relaxed) {
                        send(load);
                        sleep(rest);
                    }
                });
            }
            during(load)
        });
        (result, load.ledger.into_inner())
    }

    pub(super) fn send_to(&self, url: Option<String>) {
        *self.url.lock() = url;
    }

    fn push_notifications(&self) {
        self.push("/v1/events", lines(self.change_listings()));
    }

    fn queue_notifications(&self) {
        if has_room(&self.site.notifications) {
            self.change_listings()
                .iter()
                .for_each(|it| self.site.notifications.send(it.envelope().to_string()));
        }
    }

    fn push_products(&self) {
        let mut body = String::new();
        for mut event in self.change_products("PUSHED") {
            let id = format!("{:032x}", fastrand::u128(..));
            event["id"] = id.as_str().into();
            self.ledger.lock().events.insert(id);
            body += &format!("{event}\n");
        }
        self.push("/v1/catalog-events", body);
    }

    fn queue_products(&self) {
        if has_room(&self.site.catalog) {
            for event in self.change_products("QUEUED") {
                let id = self
                    .site
                    .catalog
                    .send_in_group(event["data"]["sku"].as_str().unwrap(), event.to_string());
                self.ledger.lock().events.insert(id);
            }
        }
    }

    /// Each change is announced, so the copy must converge with no sweep.
    fn change_listings(&self) -> Vec<Notification> {
        let amazon = &self.site.rig.amazon;
        let change = |_| {
            let (sku, quantity) =
                (format!("SKU-{}", fastrand::u32(..LISTINGS)), Some(fastrand::i64(1..1 << 30)));
            match fastrand::u8(..20) {
                0 => amazon.delete(SELLER, US, &sku),
                die => {
                    amazon.put(SELLER, US, &sku, Listing { quantity, buyable: die > 2, ..Listing::default() })
                }
            }
        };
        let notifications: Vec<_> = (0..fastrand::u8(1..=4)).flat_map(change).collect();
        let id = |it: &Notification| {
            it.bare()["NotificationMetadata"]["NotificationId"].as_str().unwrap().to_owned()
        };
        self.ledger.lock().events.extend(notifications.iter().map(id));
        notifications
    }

    /// Each sender has products of its own, so that their order is known.
    fn change_products(&self, sender: &str) -> Vec<Value> {
        let change = |_| {
            let (sku, active) =
                (format!("{sender}-{}", fastrand::u32(..PRODUCTS_PER_SENDER)), fastrand::bool());
            self.ledger.lock().products.insert(sku.clone(), active);
            changed(&sku, active)
        };
        (0..fastrand::u8(1..=4)).map(change).collect()
    }

    /// Tries until it is acknowledged.
    fn push(&self, route: &str, body: String) {
        while !body.is_empty() && !self.abandoned.load(Ordering::Relaxed) {
            let url = self.url.lock().clone();
            if let Some(url) = url {
                let request = self.client.post(url + route).bearer_auth(TOKEN).body(body.clone());
                let answer = runtime().block_on(async {
                    let response = request.send().await.ok()?;
                    Some((response.status().as_u16(), response.json::<Value>().await.ok()?))
                });
                match answer {
                    Some((200, counts)) => {
                        assert_eq!(counts["held"], 0, "{body}");
                        return self.ledger.lock().repeats += counts["duplicate"].as_u64().unwrap();
                    }
                    None | Some((503, _)) => self.ledger.lock().unanswered += 1,
                    other => panic!("{route}: {other:?}"),
                }
            }
            sleep(Duration::from_millis(20));
        }
    }
}

fn has_room(queue: &SqsQueue) -> bool {
    queue.depth().total() < DEEPEST_QUEUE
}

/// Stops the senders, and in a failing test doesn't let them wait for a service that is gone.
struct End<'l>(&'l Load<'l>);

impl Drop for End<'_> {
    fn drop(&mut self) {
        self.0.abandoned.store(thread::panicking(), Ordering::Relaxed);
        self.0.ending.store(true, Ordering::Relaxed);
    }
}
