//! The demo's other half: the same SKUs in a catalogue, and a warehouse with slightly too few bins.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use serde::Serialize;
use serde_json::json;
use trueshelf_app::status::ShowStatus;
use trueshelf_app::warehouse::{ImportBins, ImportOptions, ListAssignments, ListMismatches, Release};
use trueshelf_app::{Paging, Upload};
use trueshelf_core::warehouse::{Assignment, Mismatch, State, StateCounts};
use trueshelf_core::words::listed;
use trueshelf_sim::SqsQueue;

use super::staff::Staff;
use crate::output::{fields, register, shortened, table};

pub(super) const NAME: &str = "RENO";
const AISLES: [char; 5] = ['A', 'B', 'C', 'D', 'E'];
const BINS_PER_AISLE: usize = 56;

pub(super) struct Warehouse {
    pub(super) queue: SqsQueue,
    /// The catalogue's truth: whether each SKU is active.
    active: BTreeMap<String, bool>,
    rng: fastrand::Rng,
}

impl Warehouse {
    pub(super) const BINS: usize = AISLES.len() * BINS_PER_AISLE;

    pub(super) fn new(queue: SqsQueue) -> Self {
        Self { queue, active: BTreeMap::new(), rng: fastrand::Rng::with_seed(1) }
    }

    /// What this half adds to the configuration.
    pub(super) fn config(&self) -> String {
        format!(
            "[[queues]]\nqueue = {:?}\ncarries = \"catalog\"\n\n[mismatches]\ngrace = \"0s\"\n\
             marketplaces = [{{ marketplace = \"US\", country = \"US\", warehouses = [{NAME:?}] }}]\n",
            self.queue.arn()
        )
    }

    pub(super) async fn open(&mut self, staff: &Staff, skus: impl Iterator<Item = String>) -> Result<()> {
        let bins = AISLES.iter().flat_map(|aisle| {
            (1..=BINS_PER_AISLE).map(move |n| format!("{NAME},{aisle}-{n},Aisle {aisle}\n"))
        });
        import_bins(staff, format!("warehouse,bin,zone\n{}", bins.collect::<String>())).await?;
        skus.for_each(|sku| self.announce("PRODUCT_NEW", sku, true));
        Ok(())
    }

    pub(super) fn change_one(&mut self, withdrawn_share: f64) {
        if let Some(sku) = self.rng.choice(self.active.keys().cloned()) {
            let active = self.rng.f64() > withdrawn_share;
            self.announce("PRODUCT_CHANGED", sku, active);
        }
    }

    fn announce(&mut self, kind: &str, sku: String, active: bool) {
        let status = json!({"published": true, "active": active, "activeWarehouses": [NAME]});
        let data =
            json!({"sku": sku, "country": "US", "barcode": format!("INT-{sku}"), "statusInfo": status});
        // One group keeps the whole catalogue in order, and so gives the same bins on every run.
        self.queue.send_in_group("US", json!({"type": kind, "data": data}).to_string());
        self.active.insert(sku, active);
    }

    /// Staff confirm that the first draining bins on their walk are empty.
    pub(super) async fn empty_bins(&self, staff: &Staff, limit: usize) -> Result<()> {
        let draining = ListAssignments {
            state: vec![State::Draining],
            paging: Paging::first(limit),
            ..Default::default()
        };
        for it in staff.call(draining).await?.items {
            staff
                .call(Release {
                    warehouse: it.warehouse,
                    sku: Some(it.sku),
                    bin: None,
                    force: false,
                    version: Some(it.version),
                })
                .await?;
        }
        Ok(())
    }

    pub(super) async fn report(&self, staff: &Staff) -> Result<Report> {
        let assignments =
            staff.call(ListAssignments { paging: Paging::LARGEST, ..Default::default() }).await?.items;
        let mismatches =
            staff.call(ListMismatches { paging: Paging::LARGEST, ..Default::default() }).await?.items;
        let status = staff.call(ShowStatus).await?.catalog;
        let mut seen = BTreeSet::new();
        Ok(Report {
            events: status.events,
            assignments: status.assignments,
            mismatches: mismatches.len(),
            examples: mismatches.into_iter().filter(|mismatch| seen.insert(mismatch.check)).collect(),
            differences: differences(&assignments, &self.active),
        })
    }
}

pub(super) async fn import_bins(staff: &Staff, file: String) -> Result<()> {
    let request = ImportBins { auto: true, options: ImportOptions::default() };
    staff.call(Upload { request, bytes: file.into(), origin: "demo".to_owned() }).await.map(drop)
}

fn differences(assignments: &[Assignment], catalogue: &BTreeMap<String, bool>) -> Vec<String> {
    let mut bins = BTreeSet::new();
    let sharing = assignments.iter().filter(|it| it.bin.as_ref().is_some_and(|bin| !bins.insert(bin)));
    let mut differences: BTreeSet<_> = sharing.map(|it| it.sku.as_str()).collect();

    let wanted = assignments.iter().filter(|it| matches!(it.state, State::Assigned | State::Waiting));
    let wanted: BTreeSet<_> = wanted.map(|it| it.sku.as_str()).collect();
    let active = catalogue.iter().filter(|(_, active)| **active).map(|(sku, _)| sku.as_str()).collect();
    differences.extend(wanted.symmetric_difference(&active));
    differences.into_iter().map(str::to_owned).collect()
}

#[derive(Serialize)]
pub(super) struct Report {
    pub(super) events: u64,
    assignments: StateCounts,
    mismatches: usize,
    examples: Vec<Mismatch>,
    /// SKUs that share a bin, or whose state isn't what the catalogue asks.
    pub(super) differences: Vec<String>,
}

impl Report {
    pub(super) fn in_words(&self) -> String {
        let states =
            listed(register::by_state(self.assignments).map(|(state, count)| format!("{count} {state}")));
        let counts =
            fields([("Catalogue events", self.events.to_string()), ("SKUs in the warehouse", states)]);
        let row = |it: &Mismatch| [it.listing.sku.to_string(), shortened(&it.detail, 90)];
        let examples = table(["SKU", "WHAT TO CHECK"], self.examples.iter().map(row), "");
        let verdict = match self.differences.as_slice() {
            [] => {
                "The bins follow the catalogue: each active product has one or waits, and none is overbooked."
                    .to_owned()
            }
            skus => format!("The bins DIFFER from the catalogue in: {}", skus.join(", ")),
        };
        format!(
            "{counts}\n\n{} listings disagree with the warehouse. One of each kind:\n\n{examples}\n\n{verdict}",
            self.mismatches
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_comparison_finds_a_shared_bin_and_a_state_that_the_catalogue_does_not_ask() {
        let assignments = [
            ("HOUSED", State::Assigned, Some("A-1")),
            ("WAITING", State::Waiting, None),
            ("DRAINING", State::Draining, Some("A-2")),
            ("SHARING", State::Assigned, Some("A-2")),
            ("WITHDRAWN", State::Assigned, Some("A-3")),
        ];
        let assignments = assignments.map(|(sku, state, bin)| Assignment {
            state,
            bin: bin.map(|bin| bin.parse().unwrap()),
            ..Assignment::none(NAME.parse().unwrap(), sku.parse().unwrap(), jiff::Timestamp::UNIX_EPOCH)
        });
        let active = ["HOUSED", "WAITING", "SHARING", "MISSING"].map(|sku| (sku.to_owned(), true));
        let inactive = ["DRAINING", "WITHDRAWN"].map(|sku| (sku.to_owned(), false));
        let catalogue = active.into_iter().chain(inactive).collect();

        assert_eq!(differences(&assignments, &catalogue), ["MISSING", "SHARING", "WITHDRAWN"]);
    }
}
