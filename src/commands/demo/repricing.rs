//! A repricer's run. Amazon accepts every price, and a few never go live.

use std::time::Duration;

use anyhow::Result;
use serde::Serialize;
use serde_json::json;
use trueshelf_app::writes::{CheckWrites, ListWrites, WriteFilter};
use trueshelf_app::{Paging, Upload};
use trueshelf_core::write::{Verdict, WriteCheck};
use trueshelf_sim::{Amazon, CA, Fate, Issue, Listing, Write};

use super::staff::Staff;
use crate::commands::simulation::{SELLER, Simulation};
use crate::output::{shortened, table};

/// Amazon takes minutes, and the demo has seconds.
const DEADLINE: &str = "4s";
const SLOWEST_MILLIS: u64 = 1000;

/// SKUs that trade leaves alone, so that what becomes of each price is the write's doing. They are in Canada, which
/// the warehouse doesn't serve.
pub(super) struct Repricing {
    pub(super) skus: usize,
}

fn sku(number: usize) -> String {
    format!("TEE-{number:03}")
}

fn new_price(number: usize) -> String {
    format!("{}.95", 14 + number % 9)
}

impl Repricing {
    pub(super) fn stock(&self, world: &Simulation) {
        for number in 1..=self.skus {
            let listing = Listing::new(&format!("Cotton T-shirt, print {number}"));
            let notifications = world.amazon.put(SELLER, CA, &sku(number), listing);
            world.send(&notifications);
        }
    }

    /// Writes each price to Amazon, and asks for its check.
    pub(super) async fn run(&self, amazon: &Amazon, staff: &Staff) -> Result<()> {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut fates = misfortunes();
        fates.resize_with(self.skus, || Fate::live_after(Duration::from_millis(rng.u64(..SLOWEST_MILLIS))));
        rng.shuffle(&mut fates);
        let write = |(number, fate)| {
            let write = Write::price(&new_price(number));
            let accepted_at = amazon.now();
            let answer = amazon.submit(SELLER, CA, &sku(number), &write, fate);
            let check = json!({
                "batch": "night-run", "marketplace": "CA", "deadline": DEADLINE, "patch": write.body(), "answer": answer,
                "accepted_at": accepted_at,
            });
            format!("{check}\n")
        };
        let bytes = (1..).zip(fates).map(write).collect::<String>().into();
        staff.call(Upload { request: CheckWrites::default(), bytes, origin: "repricer".into() }).await?;
        Ok(())
    }

    pub(super) async fn is_settled(staff: &Staff) -> Result<bool> {
        let filter = WriteFilter { verdict: vec![Verdict::Pending], ..WriteFilter::default() };
        Ok(staff.call(ListWrites { filter, paging: Paging::first(1) }).await?.items.is_empty())
    }

    pub(super) async fn report(&self, amazon: &Amazon, staff: &Staff) -> Result<Report> {
        let mut checks =
            staff.call(ListWrites { paging: Paging::LARGEST, ..ListWrites::default() }).await?.items;
        checks.sort_by(|one, other| one.key.cmp(&other.key));
        let is_misjudged = |&number: &usize| {
            let sku = sku(number);
            let seen =
                amazon.shopper_saw(SELLER, CA, &sku).iter().any(|it| it.price == Some(new_price(number)));
            let check = checks.iter().find(|check| check.key.sku.as_str() == sku);
            check.is_none_or(|check| (check.verdict == Verdict::Live) != seen)
        };
        let misjudged = (1..=self.skus).filter(is_misjudged).map(sku).collect();
        checks.retain(|check| check.verdict != Verdict::Live);
        Ok(Report { accepted: self.skus, not_live: checks, misjudged })
    }
}

fn misfortunes() -> Vec<Fate> {
    let after = Duration::from_millis(SLOWEST_MILLIS / 2);
    let issue = Issue {
        attribute_names: vec!["purchasable_offer".to_owned()],
        ..Issue::error("18701", "The price is suspiciously high.")
    };
    vec![Fate::Dropped, Fate::Dropped, Fate::Recorded { after }, Fate::Rejected { after, issue: Some(issue) }]
}

#[derive(Serialize)]
pub(super) struct Report {
    accepted: usize,
    not_live: Vec<WriteCheck>,
    /// The SKUs whose verdict is not what the simulated shopper saw.
    pub(super) misjudged: Vec<String>,
}

impl Report {
    pub(super) fn in_words(&self) -> String {
        let row = |it: &WriteCheck| {
            [it.key.sku.to_string(), it.wanted(), it.verdict.to_string(), shortened(&it.detail, 70)]
        };
        let not_live = table(["SKU", "WANTED", "VERDICT", "WHY"], self.not_live.iter().map(row), "");
        let verdict = match self.misjudged.as_slice() {
            [] => "Each verdict agrees with what shoppers saw.".to_owned(),
            skus => format!("These verdicts DIFFER from what shoppers saw: {}", skus.join(", ")),
        };
        format!(
            "Amazon accepted {} new prices, and {} never went live:\n\n{not_live}\n\n{verdict}",
            self.accepted,
            self.not_live.len()
        )
    }
}
