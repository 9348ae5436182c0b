//! Counts of what is in the register, and look-ups.

use std::collections::BTreeMap;

use trueshelf_core::warehouse::{
    LookupRequest, LookupResult, RegisterStatus, State, StateCounts, WaitReason, Warehouse, WarehouseId,
    WarehouseStatus, Zone,
};

use super::{jobs, rows};
use crate::sql::{Tx, params};
use crate::{Page, PageRequest, Result, Store};

impl Store {
    pub async fn has_warehouse(&self, name: WarehouseId) -> Result<bool> {
        self.read_in_scope(move |tx| {
            tx.has_row("SELECT 1 FROM warehouses WHERE name = ?1 AND {own warehouse name}", params![&name])
        })
        .await
    }

    pub async fn look_up(&self, request: LookupRequest) -> Result<LookupResult> {
        self.read_in_scope(move |tx| Ok(request.find(tx)?)).await
    }

    /// A warehouse's zones, by name.
    pub async fn zones(&self, warehouse: WarehouseId) -> Result<Vec<Zone>> {
        let sql = "SELECT zone, count(*) AS bins, CAST(sum(max_skus) AS BIGINT) AS places,
                       CAST(sum(occupants) AS BIGINT) AS taken
                   FROM bins WHERE warehouse = ?1 AND retired = 0 AND {own warehouse warehouse}
                   GROUP BY zone ORDER BY zone NULLS LAST";
        let found = self.read_in_scope(move |tx| tx.query(sql, params![&warehouse])).await?;
        rows::all(found, |row| {
            Ok(Zone {
                name: row.get("zone")?,
                bins: row.get("bins")?,
                places: row.get("places")?,
                taken: row.get("taken")?,
            })
        })
    }

    /// Every warehouse, by name.
    pub async fn warehouses(&self, page: PageRequest) -> Result<Page<WarehouseStatus>> {
        let all = self.read_in_scope(|tx| {
            tx.visible_directory()?.0.into_values().map(|it| warehouse_status(tx, it)).collect()
        });
        page.of_sorted(all.await?, |status: &WarehouseStatus| status.warehouse.name.clone())
    }

    /// How many SKUs wait under each id that is no warehouse's name.
    pub async fn unknown_warehouses(&self) -> Result<BTreeMap<WarehouseId, u64>> {
        let sql = "SELECT warehouse, count(*) AS count FROM assignments
                   WHERE state = 'waiting' AND warehouse NOT IN (SELECT name FROM warehouses)
                       AND {own warehouse warehouse} GROUP BY warehouse";
        let found = self.read_in_scope(move |tx| tx.query(sql, params![])).await?;
        rows::all(found, |row| Ok((row.get("warehouse")?, row.get("count")?)))
    }
}

pub(crate) fn status(tx: &Tx<'_>) -> Result<RegisterStatus> {
    let mut assignments = StateCounts::default();
    let sql = format!(
        "SELECT state, count(*) AS count FROM assignments {} WHERE {{own warehouse warehouse}} GROUP BY state",
        tx.if_scoped_by("assignments_by_warehouse")
    );
    for row in tx.query(&sql, params![])? {
        assignments.add(row.get("state")?, row.get("count")?);
    }
    if !tx.scope.is_everything() {
        // The catalogue's messages are no one warehouse's.
        let warehouses = tx.visible_directory()?.0.len() as u64;
        return Ok(RegisterStatus { warehouses, assignments, ..RegisterStatus::default() });
    }
    let sql = "SELECT messages + 1 - coalesce((SELECT min(id) FROM catalog_inbox), messages + 1) AS events,
                   last_message_at, (SELECT count(*) FROM warehouses) AS warehouses
               FROM register";
    let row = tx.one(sql, params![])?;
    Ok(RegisterStatus {
        events: row.get("events")?,
        last_event_at: row.get("last_message_at")?,
        warehouses: row.get("warehouses")?,
        assignments,
        jobs: jobs::all(tx)?,
    })
}

fn warehouse_status(tx: &Tx<'_>, warehouse: Warehouse) -> Result<WarehouseStatus> {
    let mut assignments = StateCounts::default();
    let mut waiting_for = BTreeMap::new();
    // Each count but that of the reasons is of an index alone.
    let count = |sql, params: &[_]| tx.one(sql, params)?.scalar();
    for state in [State::Assigned, State::Draining, State::Released] {
        let sql = "SELECT count(*) FROM assignments WHERE state = ?1 AND warehouse = ?2";
        assignments.add(state, count(sql, &params![state, &warehouse.name])?);
    }
    let sql =
        "SELECT count(*) FROM assignments WHERE warehouse = ?1 AND to_put_away = 1 AND state = 'assigned'";
    let to_put_away = count(sql, &params![&warehouse.name])?;
    let sql = "SELECT reason, count(*) AS count FROM assignments WHERE state = 'waiting' AND warehouse = ?1 GROUP BY reason";
    for row in tx.query(sql, params![&warehouse.name])? {
        assignments.add(State::Waiting, row.get("count")?);
        waiting_for.insert(row.get::<WaitReason>("reason")?, row.get("count")?);
    }
    let sql = "SELECT count(*) AS bins, count(*) FILTER (WHERE open = 1) AS open_bins
               FROM bins WHERE warehouse = ?1 AND retired = 0";
    let row = tx.one(sql, params![&warehouse.name])?;
    Ok(WarehouseStatus {
        warehouse,
        bins: row.get("bins")?,
        open_bins: row.get("open_bins")?,
        assignments,
        to_put_away,
        waiting_for,
    })
}
