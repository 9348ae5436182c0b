//! Write checks: none is lost, only a good read settles one, and `live` means that a shopper saw it.

use std::collections::BTreeMap;

use serde_json::Value;
use trueshelf_sim::{Amazon, ShopperView};

use super::calls::Finding;
use super::listings::Listings;
use super::{Key, ProcessId, Sight, Sights, Verdict, count, guarantee};
use crate::journal::{Row, WriteRow};

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Wanted {
    /// With two decimals, as the simulator shows it.
    Price(String),
    Quantity(u32),
}

impl Wanted {
    fn is_in(&self, view: &ShopperView) -> bool {
        match self {
            Self::Price(price) => view.price.as_ref() == Some(price),
            Self::Quantity(units) => view.stock.get("DEFAULT") == Some(&i64::from(*units)),
        }
    }
}

struct Check {
    key: Key,
    wanted: Wanted,
    is_acknowledged: bool,
    row: Option<WriteRow>,
}

#[derive(Default)]
pub(super) struct Writes {
    all: BTreeMap<String, Check>,
}

impl Writes {
    /// Gives its id.
    pub(super) fn add(&mut self, key: Key, wanted: Wanted) -> String {
        let id = format!("write-{}", self.all.len());
        self.all.insert(id.clone(), Check { key, wanted, is_acknowledged: false, row: None });
        id
    }

    pub(super) fn acknowledge(&mut self, id: &str) -> Verdict {
        let check = self.all.get_mut(id).unwrap();
        guarantee!(1, check.row.is_some(), "{id} was acknowledged, and is not stored");
        check.is_acknowledged = true;
        Ok(())
    }

    pub(super) fn unsettled(&self) -> Option<&str> {
        let is_settled =
            |it: &Check| it.is_acknowledged && it.row.as_ref().is_some_and(|row| row.verdict != "pending");
        self.all.iter().find(|(_, check)| !is_settled(check)).map(|(id, _)| id.as_str())
    }

    /// It needs the reads that the commit saves, so it comes before the listings are judged.
    pub(super) fn commit(
        &mut self,
        process: ProcessId,
        rows: &[Row],
        listings: &Listings,
        amazon: &Amazon,
        sights: &mut Sights,
    ) -> Verdict {
        let mut settled = Vec::new();
        let mut told = Vec::new();
        for row in rows {
            match row {
                Row::Write(new) if self.write(process, new, listings, amazon, sights)? => {
                    settled.push((new.id.clone(), new.verdict.clone()));
                }
                Row::Change { kind, data, .. } if kind == "write.settled" => {
                    let data: Value = serde_json::from_str(data).unwrap();
                    let text = |name: &str| data[name].as_str().unwrap_or_default().to_owned();
                    told.push((text("id"), text("verdict")));
                }
                _ => {}
            }
        }
        settled.sort();
        told.sort();
        guarantee!(10, settled == told, "the verdicts {settled:?} are told as {told:?}");
        Ok(())
    }

    /// Says whether the row has a new verdict.
    fn write(
        &mut self,
        process: ProcessId,
        new @ WriteRow { id, verdict, .. }: &WriteRow,
        listings: &Listings,
        amazon: &Amazon,
        sights: &mut Sights,
    ) -> Verdict<bool> {
        let Check { key, wanted, row, .. } = self.all.get_mut(id).unwrap();
        let Some(old) = row.replace(new.clone()) else {
            guarantee!(4, verdict == "pending", "{id} is {verdict} before any read");
            return Ok(false);
        };
        guarantee!(3, old.number == new.number, "{id} was stored twice");
        if old.verdict == *verdict {
            return Ok(false);
        }
        let is_read = listings.read_by(process, key).is_some_and(|read| {
            matches!(read.finding, Finding::Item(_) | Finding::Gone) && read.left_at >= new.accepted_at
        });
        guarantee!(6, is_read, "{id} became {verdict} with no good read since its write");
        if verdict == "live" && !amazon.shopper_saw(&key.0, &key.1, &key.2).iter().any(|it| wanted.is_in(it))
        {
            return Err(format!("{id} is live, and no shopper ever saw {wanted:?} for {key:?}"));
        }
        let sight = match (old.verdict.as_str(), verdict.as_str()) {
            ("never_showed", "live") => Sight::LateWrite,
            ("live", "superseded") => Sight::UndoneWrite,
            (_, "live") => Sight::LiveWrite,
            (_, "rejected") => Sight::RejectedWrite,
            (_, "superseded") => Sight::SupersededWrite,
            (_, "never_showed") => Sight::WriteNeverShowed,
            (_, "unclear") => Sight::UnclearWrite,
            _ => return Err(format!("{id} went from {} to {verdict}", old.verdict)),
        };
        count(sights, sight);
        Ok(true)
    }

    /// Once all has been read, no alarm stands against a field's latest write if Amazon has it and shoppers get it.
    pub(super) fn compare(&self, amazon: &Amazon) -> Verdict {
        for (id, Check { key: key @ (seller, marketplace, sku), wanted, row, .. }) in &self.all {
            let (Some(row), Some(listing)) = (row, amazon.listing(seller, marketplace, sku)) else {
                continue;
            };
            let is_of_the_field = |other: &&Check| {
                (&other.key.0, &other.key.2) == (seller, sku)
                    && match (wanted, &other.wanted) {
                        (Wanted::Price(_), Wanted::Price(_)) => other.key == *key,
                        (Wanted::Quantity(_), Wanted::Quantity(_)) => true,
                        _ => false,
                    }
            };
            let order = |it: &Check| it.row.as_ref().map(|row| (row.accepted_at, row.number));
            let latest = self.all.values().filter(is_of_the_field).filter_map(order).max();
            let is_as_submitted = match wanted {
                Wanted::Price(_) => {
                    listing.sale.is_none() && !listing.attributes.contains_key("purchasable_offer")
                }
                Wanted::Quantity(_) => listing.submitted_quantity == listing.quantity,
            };
            let is_so =
                amazon.shopper_saw(seller, marketplace, sku).last().is_some_and(|it| wanted.is_in(it));
            let is_watched_latest = row.watched == 1 && latest == Some((row.accepted_at, row.number));
            if is_so
                && is_as_submitted
                && is_watched_latest
                && matches!(&*row.verdict, "never_showed" | "rejected")
            {
                return Err(format!("{id} is {}, and shoppers get {wanted:?} for {key:?}", row.verdict));
            }
        }
        Ok(())
    }
}
