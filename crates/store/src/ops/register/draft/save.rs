//! Writing a draft to the tables.

use trueshelf_core::warehouse::{Assignment, Bin, WalkKey};

use super::{Draft, Record};
use crate::Result;
use crate::ops::feed::NewChange;
use crate::sql::{Json, params};

/// After this many new rows PostgreSQL's statistics may be so wrong that it stops using the indexes.
const ANALYZE_FROM: usize = 2000;

impl Draft<'_> {
    /// Writes everything, and gives the entries for the feed.
    pub(crate) fn save(self) -> Result<Vec<NewChange>> {
        self.save_warehouses()?;
        self.save_bins()?;
        self.save_skus()?;
        self.save_assignments()?;
        self.tx.batch(
            "INSERT INTO history (id, at, sku, subject, warehouse, actor, cause, message_id, before, after) {rows}",
            self.unsaved.history.iter().map(|Record { id, sku, subject, warehouse, author, before, after }| {
                let (actor, cause, message_id) = (author.actor.as_str(), author.cause, author.message_id.as_deref());
                let (before, after) = (&**before, &**after);
                params![*id, self.now, sku, *subject, warehouse.as_ref(), actor, cause, message_id, before, after]
            }),
        )?;
        self.tx.execute(
            "UPDATE register SET entries = ?1, latest = ?3, messages = ?2,
                 last_message_at = CASE WHEN messages = ?2 THEN last_message_at ELSE ?3 END",
            params![self.entries, self.messages, self.now],
        )?;
        if self.author.cause == "import"
            && self.unsaved.history.len() + self.bins.unsaved.len() >= ANALYZE_FROM
        {
            self.tx
                .script("", "ANALYZE (SKIP_LOCKED) bins, assignments, occupants, products, sku_classes")?;
        }
        Ok(self.unsaved.changes)
    }

    fn save_warehouses(&self) -> Result<()> {
        self.tx.batch(
            "INSERT INTO warehouses (name, mode, event_id, countries, default_class, classes) {rows}
             ON CONFLICT (name) DO UPDATE SET mode = excluded.mode, event_id = excluded.event_id,
                 countries = excluded.countries, default_class = excluded.default_class, classes = excluded.classes",
            self.unsaved.warehouses.iter().map(|name| &self.directory.0[name]).map(|it| {
                params![&it.name, it.mode, &it.event_id, Json(&it.countries), it.default_class.as_ref(), Json(&it.classes)]
            }),
        )?;
        Ok(())
    }

    fn save_bins(&self) -> Result<()> {
        let bins = self.bins.unsaved.iter().map(|key| (key.1.as_str(), &self.bins.loaded[key]));
        let bins: Vec<_> = bins.map(|(folded, bin)| (folded, bin, bin.walk())).collect();
        self.tx.batch(
            "INSERT INTO bins (warehouse, folded, code, zone, class, sequence, max_skus, occupants, auto, blocked,
                               block_reason, retired, open, walk)
             {rows} ON CONFLICT (warehouse, folded) DO UPDATE SET
                 zone = excluded.zone, class = excluded.class, sequence = excluded.sequence,
                 max_skus = excluded.max_skus, occupants = excluded.occupants, auto = excluded.auto,
                 blocked = excluded.blocked, block_reason = excluded.block_reason, retired = excluded.retired,
                 open = excluded.open, walk = excluded.walk",
            bins.iter().map(|(folded, bin, walk)| {
                params![
                    &bin.warehouse,
                    *folded,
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
                    bin.is_open(),
                    walk,
                ]
            }),
        )?;
        Ok(())
    }

    fn save_skus(&self) -> Result<()> {
        self.tx.batch(
            "INSERT INTO products (sku, country, snapshot, as_of, changed_at, fifo_group, announced) {rows}
             ON CONFLICT (sku, country) DO UPDATE SET snapshot = excluded.snapshot, as_of = excluded.as_of,
                 changed_at = excluded.changed_at, fifo_group = excluded.fifo_group, announced = excluded.announced",
            self.unsaved.products.iter().filter_map(|key| self.product(key)).map(|it| {
                let (key, group) = (&it.key, it.group.as_deref());
                params![&key.sku, &key.country, Json(&it.snapshot), it.as_of, it.changed_at, group, it.announced]
            }),
        )?;
        self.tx.batch(
            "INSERT INTO barcodes (code, sku, country) {rows} ON CONFLICT DO NOTHING",
            self.unsaved.barcodes.iter().map(|(code, key)| params![code.as_str(), &key.sku, &key.country]),
        )?;
        let classes = &self.unsaved.classes;
        self.tx
            .batch("DELETE FROM sku_classes WHERE sku IN ({rows})", classes.iter().map(|sku| params![sku]))?;
        self.tx.batch(
            "INSERT INTO sku_classes (sku, class) {rows}",
            classes.iter().filter_map(|sku| Some(params![sku, self.class(sku)?])),
        )?;
        Ok(())
    }

    fn save_assignments(&self) -> Result<()> {
        let (mut assignments, mut left, mut entered) = (Vec::new(), Vec::new(), Vec::new());
        for ((sku, warehouse), stored_in) in &self.unsaved.assignments {
            let (assignment, turn) = &self.dossiers[sku].assignments[warehouse];
            let home = assignment.bin.as_ref().and_then(|code| self.bin(warehouse, code));
            assignments.push((
                &**assignment,
                *turn,
                home.map_or_else(|| WalkKey::off_the_walk(*turn), Bin::walk),
            ));
            let place = |bin| params![warehouse, bin, sku];
            left.extend(stored_in.iter().filter(|bin| !assignment.occupies(bin)).map(place));
            entered.extend(assignment.bins().filter(|bin| !stored_in.contains(bin)).map(place));
        }
        self.tx.batch(
            "INSERT INTO assignments (sku, warehouse, state, bin, extra_bins, reason, last_bin, origin, since, version,
                                      turn, walk)
             {rows} ON CONFLICT (sku, warehouse) DO UPDATE SET
                 state = excluded.state, bin = excluded.bin, extra_bins = excluded.extra_bins, reason = excluded.reason,
                 last_bin = excluded.last_bin, origin = excluded.origin, since = excluded.since,
                 version = excluded.version, turn = excluded.turn, walk = excluded.walk",
            assignments.iter().map(|(assignment, turn, walk)| {
                let Assignment { warehouse, sku, state, bin, extra_bins, reason, last_bin, origin, since, version } =
                    assignment;
                let (bin, extra_bins, last_bin) = (bin.as_ref(), Json(extra_bins), last_bin.as_ref());
                params![sku, warehouse, *state, bin, extra_bins, *reason, last_bin, *origin, *since, *version, *turn, walk]
            }),
        )?;
        self.tx.batch("DELETE FROM occupants WHERE (warehouse, bin, sku) IN ({rows})", left)?;
        self.tx.batch("INSERT INTO occupants (warehouse, bin, sku) {rows}", entered).map(drop)
    }
}
