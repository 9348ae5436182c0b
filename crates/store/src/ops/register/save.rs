//! Writing a change to the register's tables.

use trueshelf_core::Sku;
use trueshelf_core::change::ChangeType;
use trueshelf_core::warehouse::{AssignmentRecord, AssignmentWrite, Bin, Writes};

use super::rows::{ASSIGNMENT, BIN, PRODUCT, WAREHOUSE};
use crate::Result;
use crate::new_change::NewChange;
use crate::ops::{clients, held};
use crate::sql::{Json, Tx, params};

/// Writes everything but the steps that are left. `origin` is recorded with whatever is held.
pub(super) fn save(tx: &mut Tx<'_>, writes: Writes, origin: &str) -> Result<()> {
    save_tables(tx, &writes)?;
    let change =
        |(warehouse, data)| NewChange::new(ChangeType::AssignmentChanged, None, &data).about(warehouse);
    tx.changes.extend(writes.feed.into_iter().map(change));
    held::keep(tx, origin, writes.held.iter().map(|(held, metadata)| (held, Some(metadata))))
}

pub(super) fn save_tables(tx: &Tx<'_>, writes: &Writes) -> Result<()> {
    save_warehouses(tx, writes)?;
    save_bins(tx, &writes.bins)?;
    save_skus(tx, writes)?;
    save_assignments(tx, &writes.assignments)?;
    save_history(tx, writes)?;
    for (name, actor) in &writes.removed_warehouses {
        clients::take_warehouse_from_all(tx, name, actor)?;
        tx.execute("DELETE FROM bin_history WHERE warehouse = ?1", params![name])?;
        tx.execute("DELETE FROM bins WHERE warehouse = ?1", params![name])?;
        tx.execute("DELETE FROM warehouses WHERE name = ?1", params![name])?;
    }
    Ok(())
}

fn save_warehouses(tx: &Tx<'_>, writes: &Writes) -> Result<()> {
    let sql = format!(
        "INSERT INTO warehouses ({WAREHOUSE}) {{rows}}
         ON CONFLICT (name) DO UPDATE SET mode = excluded.mode, event_id = excluded.event_id,
             countries = excluded.countries, default_class = excluded.default_class, classes = excluded.classes"
    );
    let rows = writes.warehouses.iter().map(|it| {
        let default_class = it.default_class.as_ref();
        params![&it.name, it.mode, &it.event_id, Json(&it.countries), default_class, Json(&it.classes)]
    });
    tx.batch(&sql, rows).map(drop)
}

fn save_bins(tx: &Tx<'_>, bins: &[Bin]) -> Result<()> {
    let sql = format!(
        "INSERT INTO bins ({BIN}, folded, open, walk) {{rows}} ON CONFLICT (warehouse, folded) DO UPDATE SET
             zone = excluded.zone, class = excluded.class, sequence = excluded.sequence,
             max_skus = excluded.max_skus, occupants = excluded.occupants, auto = excluded.auto,
             blocked = excluded.blocked, block_reason = excluded.block_reason, retired = excluded.retired,
             version = excluded.version, open = excluded.open, walk = excluded.walk"
    );
    let walks: Vec<_> = bins.iter().map(Bin::walk).collect();
    let rows = bins.iter().zip(&walks).map(|(bin, walk)| {
        params![
            &bin.warehouse,
            &bin.code,
            bin.zone.as_deref(),
            &bin.class,
            bin.sequence,
            bin.max_skus,
            bin.occupants,
            bin.auto,
            bin.blocked,
            bin.block_reason.as_deref(),
            bin.retired,
            bin.version,
            bin.code.folded(),
            bin.is_open(),
            walk,
        ]
    });
    tx.batch(&sql, rows).map(drop)
}

fn save_skus(tx: &Tx<'_>, Writes { products, barcodes, classes, aliases, .. }: &Writes) -> Result<()> {
    let sql = format!(
        "INSERT INTO products ({PRODUCT}) {{rows}}
         ON CONFLICT (sku, country) DO UPDATE SET snapshot = excluded.snapshot, as_of = excluded.as_of,
             changed_at = excluded.changed_at, fifo_group = excluded.fifo_group, announced = excluded.announced"
    );
    let rows = products.iter().map(|it| {
        let group = it.group.as_deref();
        params![
            &it.key.sku,
            &it.key.country,
            Json(&it.snapshot),
            it.as_of,
            it.changed_at,
            group,
            it.announced
        ]
    });
    tx.batch(&sql, rows)?;
    let rows = barcodes.iter().map(|(code, key)| params![code.as_str(), &key.sku, &key.country]);
    tx.batch("INSERT INTO barcodes (code, sku, country) {rows} ON CONFLICT DO NOTHING", rows)?;

    tx.batch("DELETE FROM sku_classes WHERE sku IN ({rows})", classes.keys().map(|sku| params![sku]))?;
    let rows = classes.iter().filter_map(|(sku, class)| Some(params![sku, class.as_ref()?]));
    tx.batch("INSERT INTO sku_classes (sku, class) {rows}", rows)?;

    tx.batch("DELETE FROM sku_aliases WHERE alias IN ({rows})", aliases.keys().map(|alias| params![alias]))?;
    let rows = aliases.iter().filter_map(|(alias, sku)| Some(params![alias, sku.as_ref()?]));
    tx.batch("INSERT INTO sku_aliases (alias, sku) {rows}", rows).map(drop)
}

fn save_assignments(tx: &Tx<'_>, assignments: &[AssignmentWrite]) -> Result<()> {
    let sql = format!(
        "INSERT INTO assignments ({ASSIGNMENT}, turn, walk) {{rows}} ON CONFLICT (sku, warehouse) DO UPDATE SET
             state = excluded.state, bin = excluded.bin, extra_bins = excluded.extra_bins, reason = excluded.reason,
             last_bin = excluded.last_bin, origin = excluded.origin, since = excluded.since,
             to_put_away = excluded.to_put_away, version = excluded.version, turn = excluded.turn, walk = excluded.walk"
    );
    let rows = assignments.iter().map(|write| {
        let AssignmentRecord { assignment, turn } = &*write.record;
        params![
            &assignment.warehouse,
            &assignment.sku,
            assignment.state,
            assignment.bin.as_ref(),
            Json(&assignment.extra_bins),
            assignment.reason,
            assignment.last_bin.as_ref(),
            assignment.origin,
            assignment.to_put_away,
            assignment.since,
            assignment.version,
            *turn,
            &write.walk,
        ]
    });
    tx.batch(&sql, rows)?;

    let mut left = Vec::new();
    let mut entered = Vec::new();
    for AssignmentWrite { record, stored_bins, .. } in assignments {
        let assignment = &record.assignment;
        let occupant = |bin| params![&assignment.warehouse, bin, &assignment.sku];
        left.extend(stored_bins.iter().filter(|bin| !assignment.occupies(bin)).map(occupant));
        entered.extend(assignment.bins().filter(|bin| !stored_bins.contains(bin)).map(occupant));
    }
    tx.batch("DELETE FROM occupants WHERE (warehouse, bin, sku) IN ({rows})", left)?;
    tx.batch("INSERT INTO occupants (warehouse, bin, sku) {rows}", entered).map(drop)
}

fn save_history(tx: &Tx<'_>, Writes { history, counters, .. }: &Writes) -> Result<()> {
    tx.batch(
        "INSERT INTO history (id, at, sku, subject, warehouse, actor, cause, message_id, before, after) {rows}",
        history.iter().map(|entry| {
            params![
                entry.id,
                counters.time,
                entry.sku.as_ref().map_or("", Sku::as_str),
                entry.subject,
                entry.warehouse.as_ref(),
                entry.author.actor.as_str(),
                entry.author.cause.as_str(),
                entry.author.message_id.as_deref(),
                &*entry.before,
                &*entry.after,
            ]
        }),
    )?;
    let in_bins = history
        .iter()
        .flat_map(|entry| entry.bins.iter().map(|bin| params![entry.id, bin, entry.warehouse.as_ref()]));
    tx.batch("INSERT INTO bin_history (entry, bin, warehouse) {rows}", in_bins)?;
    tx.execute(
        "UPDATE register SET entries = ?1, latest = ?3, messages = ?2,
             last_message_at = CASE WHEN messages = ?2 THEN last_message_at ELSE ?3 END",
        params![counters.last_history_id, counters.last_inbox_id, counters.time],
    )
}
