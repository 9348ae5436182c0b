//! Warehouses: changing their settings, counting what is in them, and looking them over.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::Serialize;
use trueshelf_core::Sku;
use trueshelf_core::warehouse::{
    Country, Directory, Finding, Mode, State, StorageClass, Survey, WaitReason, Warehouse, WarehouseId,
};

use super::{Draft, Tally, rows};
use crate::sql::{Row, Tx, params};
use crate::{Error, Page, PageRequest, Result, Store};

/// Settings to change. Each that is none stays as it is.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct WarehouseSettings {
    /// Who chooses bins.
    pub mode: Option<Mode>,
    /// What events call it.
    pub event_id: Option<WarehouseId>,
    /// Whose events mean it by that id; every country's, if empty.
    pub countries: Option<BTreeSet<Country>>,
    /// The class of a SKU that has none.
    pub default_class: Option<Option<StorageClass>>,
}

impl WarehouseSettings {
    pub(super) fn applied_to(self, warehouse: &Warehouse) -> Warehouse {
        let warehouse = warehouse.clone();
        Warehouse {
            mode: self.mode.unwrap_or(warehouse.mode),
            event_id: self.event_id.unwrap_or(warehouse.event_id),
            countries: self.countries.unwrap_or(warehouse.countries),
            default_class: self.default_class.unwrap_or(warehouse.default_class),
            ..warehouse
        }
    }
}

pub(super) fn recount_classes(draft: &mut Draft<'_>, name: &WarehouseId) -> Result<()> {
    draft.load_all_bins(name)?;
    let classes = draft.loaded_bins(name).filter(|bin| !bin.retired).map(|bin| bin.class.clone()).collect();
    draft.put_warehouse(Warehouse { classes, ..draft.warehouse(name)?.clone() });
    Ok(())
}

/// Does whatever follows from how the draft's warehouses differ from those `before`.
pub(super) fn follow_up(draft: &mut Draft<'_>, before: &Directory) -> Result<()> {
    draft.directory.check().map_err(Error::Declined)?;
    let after = draft.directory.clone();
    let (mut ids, mut changed) = (BTreeSet::new(), Vec::new());
    for (name, new) in &after.0 {
        match before.0.get(name) {
            Some(old) if old == new => {}
            Some(old) if (&old.event_id, &old.countries) == (&new.event_id, &new.countries) => {
                changed.push(name)
            }
            old => ids.extend(old.into_iter().chain([new]).map(|warehouse| warehouse.event_id.clone())),
        }
    }
    changed.into_iter().try_for_each(|name| draft.reconsider(name))?;
    // An id's SKUs stand under the warehouses that answer to it, or else under the id itself.
    let answering = after.0.values().filter(|warehouse| ids.contains(&warehouse.event_id));
    let names = answering.map(|warehouse| warehouse.name.clone()).chain(ids.iter().cloned()).collect();
    draft.remap(&names)
}

/// How the register stands.
#[derive(Debug, Clone, Default, Serialize, schemars::JsonSchema)]
pub struct RegisterStatus {
    /// Catalogue messages stored.
    pub events: u64,
    /// When the last one came.
    #[schemars(with = "Option<trueshelf_core::schema::Time>")]
    pub last_event_at: Option<Timestamp>,
    /// Warehouses.
    pub warehouses: u64,
    /// Assignments in each state.
    pub assignments: Tally,
}

pub(crate) fn status(tx: &Tx<'_>) -> Result<RegisterStatus> {
    let mut assignments = Tally::default();
    for mut row in tx.query("SELECT state, count(*) FROM assignments GROUP BY state", params![])? {
        assignments.add(row.take()?, row.take()?);
    }
    let mut row = tx.one(
        "SELECT messages + 1 - coalesce((SELECT min(id) FROM catalog_inbox), messages + 1), last_message_at, (SELECT count(*) FROM warehouses) FROM register",
        params![],
    )?;
    Ok(RegisterStatus {
        events: row.take()?,
        last_event_at: row.take()?,
        warehouses: row.take()?,
        assignments,
    })
}

/// A warehouse, and what is in it.
#[derive(Debug, Clone, Serialize, schemars::JsonSchema)]
pub struct WarehouseStatus {
    /// The warehouse.
    #[serde(flatten)]
    pub warehouse: Warehouse,
    /// Its bins, less the retired.
    pub bins: u64,
    /// Those that could be handed out now.
    pub open_bins: u64,
    /// Its assignments in each state.
    pub assignments: Tally,
    /// Those that wait, for each reason that has any.
    pub waiting_for: BTreeMap<WaitReason, u64>,
}

/// How full one zone of a warehouse is. Retired bins don't count.
#[derive(Debug, Clone, PartialEq)]
pub struct Zone {
    /// None for the bins that have no zone.
    pub name: Option<String>,
    /// Its bins.
    pub bins: u64,
    /// How many SKUs they have room for.
    pub places: u64,
    /// How many they hold.
    pub taken: u64,
}

impl Store {
    /// A warehouse's zones, by name.
    pub async fn zones(&self, warehouse: WarehouseId) -> Result<Vec<Zone>> {
        self.read(move |tx| {
            let rows = tx.query(
                "SELECT zone, count(*), CAST(sum(max_skus) AS BIGINT), CAST(sum(occupants) AS BIGINT) FROM bins
                 WHERE warehouse = ?1 AND retired = 0 GROUP BY zone ORDER BY zone NULLS LAST",
                params![&warehouse],
            )?;
            let zone = |mut row: Row| Ok(Zone { name: row.take()?, bins: row.take()?, places: row.take()?, taken: row.take()? });
            rows.into_iter().map(zone).collect()
        })
        .await
    }

    /// Every warehouse, by name.
    pub async fn warehouses(&self, page: PageRequest) -> Result<Page<WarehouseStatus>> {
        let all =
            self.read(|tx| rows::directory(tx)?.0.into_values().map(|it| count(tx, it)).collect()).await?;
        page.of_sorted(all, |status: &WarehouseStatus| status.warehouse.name.clone())
    }

    /// What is odd in one warehouse, or in all.
    pub async fn findings(&self, only: Option<WarehouseId>, page: PageRequest) -> Result<Page<Finding>> {
        let directory = self.read(|tx| rows::directory(tx)).await?;
        let warehouses = match only {
            Some(name) => vec![directory.named(&name).map_err(Error::NotFound)?.clone()],
            None => directory.0.into_values().collect(),
        };
        let mut findings = Vec::new();
        for warehouse in warehouses {
            findings.extend(
                self.read(|tx| tx.with_long_idle_timeout(|| Ok(survey(tx, warehouse)?.findings()))).await?,
            );
        }
        page.of_sorted(findings, Finding::clone)
    }
}

fn count(tx: &Tx<'_>, warehouse: Warehouse) -> Result<WarehouseStatus> {
    let (mut assignments, mut waiting_for) = (Tally::default(), BTreeMap::new());
    let sql = "SELECT state, reason, count(*) FROM assignments WHERE warehouse = ?1 GROUP BY state, reason";
    for mut row in tx.query(sql, params![&warehouse.name])? {
        let (state, reason, count): (State, Option<WaitReason>, u64) =
            (row.take()?, row.take()?, row.take()?);
        assignments.add(state, count);
        waiting_for.extend(reason.map(|reason| (reason, count)));
    }
    let sql =
        "SELECT count(*), count(*) FILTER (WHERE open = 1) FROM bins WHERE warehouse = ?1 AND retired = 0";
    let mut row = tx.one(sql, params![&warehouse.name])?;
    Ok(WarehouseStatus { bins: row.take()?, open_bins: row.take()?, warehouse, assignments, waiting_for })
}

fn survey(tx: &Tx<'_>, warehouse: Warehouse) -> Result<Survey> {
    let live = "SELECT sku FROM assignments WHERE warehouse = ?1 AND state <> 'released'";
    let skus: Vec<Sku> = tx
        .query(live, params![&warehouse.name])?
        .into_iter()
        .map(|mut row| row.take())
        .collect::<Result<_>>()?;
    let bins = rows::bins_of(tx, &warehouse.name)?.into_iter().map(|bin| (bin.code.clone(), bin)).collect();
    let mut survey = Survey {
        warehouse,
        bins,
        assignments: Vec::new(),
        products: BTreeMap::new(),
        classes: BTreeMap::new(),
    };
    for (sku, mut dossier) in rows::dossiers(tx, &skus)? {
        survey.assignments.extend(dossier.assignments.remove(&survey.warehouse.name).map(|(it, _)| *it));
        survey.classes.extend(dossier.class.map(|class| (sku.clone(), class)));
        survey.products.insert(sku, dossier.products);
    }
    Ok(survey)
}
