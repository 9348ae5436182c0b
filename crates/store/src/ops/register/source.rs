//! The queries through which the warehouse's rules load what they need.

use std::collections::{BTreeMap, BTreeSet};

use trueshelf_core::warehouse::{
    AssignmentRecord, Bin, BinCode, BinKey, Directory, HistoryEntry, HistoryOf, Inbox, LoadResult, Occupants,
    Product, ProductKey, Rank, SkuRecord, Source, State, StorageClass, WalkKey, Warehouse, WarehouseId,
};
use trueshelf_core::{Scope, Sku};

use super::history;
use super::rows::{self, ASSIGNMENT, BIN, PRODUCT, WAREHOUSE};
use crate::Result;
use crate::sql::{Asked, Param, Row, Tx, params};

/// An alphabet or two.
const MAX_LETTERS_FOLDED: usize = 64;

impl Tx<'_> {
    /// The warehouses of the scope.
    pub(super) fn visible_directory(&self) -> LoadResult<Directory> {
        <dyn Source>::visible_directory(self)
    }

    /// The products whose barcode this is or was, less any that the scope doesn't show.
    fn visible_with_barcode(&self, key: &str, limit: u32) -> LoadResult<Vec<Sku>> {
        let sql = "SELECT sku, country FROM barcodes AS b WHERE code = ?1
                   AND EXISTS (SELECT 1 FROM assignments WHERE sku = b.sku AND {own warehouse warehouse}) LIMIT ?2";
        let found = self.query(sql, params![key, limit])?;
        let keys: Vec<_> =
            rows::all(found, |row| Ok(ProductKey { sku: row.get("sku")?, country: row.get("country")? }))?;
        let records = <dyn Source>::visible_skus(self, keys.iter().map(|key| &key.sku).collect())?;
        let is_visible = |key: &ProductKey| records[&key.sku].products.iter().any(|it| it.key == *key);
        Ok(keys.into_iter().filter(is_visible).map(|key| key.sku).collect())
    }
}

impl Source for Tx<'_> {
    fn scope(&self) -> &Scope {
        &self.scope
    }

    fn directory(&self) -> LoadResult<Directory> {
        Ok(directory(self, ask_directory(self)?)?)
    }

    fn skus(&self, skus: BTreeSet<&Sku>) -> LoadResult<BTreeMap<Sku, SkuRecord>> {
        let select = |from: &str| {
            self.ask_batch(
                &format!("SELECT {from} WHERE sku IN ({{rows}})"),
                skus.iter().map(|sku| params![*sku]),
            )
        };
        let products = select(&format!("{PRODUCT} FROM products"))?;
        let classes = select("sku, class FROM sku_classes")?;
        let assignments = select(&format!("{ASSIGNMENT}, turn FROM assignments"))?;
        let mut records: BTreeMap<_, _> =
            skus.iter().map(|&sku| (sku.clone(), SkuRecord::default())).collect();
        for row in self.answer(products)? {
            records.entry(row.get("sku")?).or_default().products.push(rows::product(&row)?);
        }
        for row in self.answer(classes)? {
            records.entry(row.get("sku")?).or_default().class = row.get("class")?;
        }
        for row in self.answer(assignments)? {
            let record = AssignmentRecord { assignment: rows::assignment(&row)?, turn: row.get("turn")? };
            records
                .entry(row.get("sku")?)
                .or_default()
                .assignments
                .insert(row.get("warehouse")?, record.into());
        }
        records.values_mut().for_each(|record| record.products.sort_by(|a, b| a.key.cmp(&b.key)));
        Ok(records)
    }

    fn skus_in(&self, warehouse: &WarehouseId, states: &[State]) -> LoadResult<Vec<Sku>> {
        let found = self.batch(
            "SELECT turn, sku FROM assignments WHERE (state, warehouse) IN ({rows})",
            states.iter().map(|state| params![*state, warehouse]),
        )?;
        let in_turn: BTreeSet<(u64, Sku)> = rows::all(found, |row| Ok((row.get("turn")?, row.get("sku")?)))?;
        Ok(in_turn.into_iter().map(|(_, sku)| sku).collect())
    }

    fn waiting_for_bin(
        &self,
        warehouse: &Warehouse,
        class: &StorageClass,
        after_turn: u64,
        limit: u32,
    ) -> LoadResult<Vec<(Sku, u64)>> {
        // The `walk` of a waiting SKU is made from its turn, and is in an index.
        let after = WalkKey::off_the_walk(after_turn);
        let found = self.query(
            "SELECT a.sku, a.turn FROM assignments AS a LEFT JOIN sku_classes AS c ON c.sku = a.sku
             WHERE a.state = 'waiting' AND a.warehouse = ?1 AND a.walk > ?2 AND a.reason = 'no_free_bin'
                 AND coalesce(c.class, ?3) = ?4
             ORDER BY a.walk LIMIT ?5",
            params![&warehouse.name, &after, warehouse.assumed_class().as_ref(), class, limit],
        )?;
        Ok(rows::all(found, |row| Ok((row.get("sku")?, row.get("turn")?)))?)
    }

    fn skus_with_barcode(&self, key: &str, limit: u32) -> LoadResult<Vec<Sku>> {
        if !self.scope.is_everything() {
            return self.visible_with_barcode(key, limit);
        }
        let found = self.query("SELECT sku FROM barcodes WHERE code = ?1 LIMIT ?2", params![key, limit])?;
        Ok(rows::all(found, Row::scalar::<Sku>)?)
    }

    fn skus_containing(&self, lower_case: &str, limit: u32) -> LoadResult<Vec<Sku>> {
        let literal = lower_case.replace('!', "!!").replace('%', "!%").replace('_', "!_");
        let mut params = vec![Param::from(format!("%{literal}%")), limit.into()];
        // `lower` knows only ASCII, so each other capital that could matter is replaced by name.
        let mut folded = "lower(sku)".to_owned();
        let letters: BTreeSet<_> = lower_case.chars().filter(|c| !c.is_ascii() && c.is_lowercase()).collect();
        for letter in letters.into_iter().take(MAX_LETTERS_FOLDED) {
            params.extend([letter.to_uppercase().to_string(), letter.to_string()].map(Param::from));
            folded = format!("replace({folded}, ?{}, ?{})", params.len() - 1, params.len());
        }
        let is_alike = format!("{folded} LIKE ?1 ESCAPE '!'");
        let alike = match self.scope.is_everything() {
            true => format!(
                "SELECT sku FROM products WHERE {is_alike}
                 UNION SELECT sku FROM assignments WHERE origin <> 'auto' AND {is_alike}"
            ),
            false => format!(
                "SELECT DISTINCT sku FROM assignments WHERE {{own warehouse warehouse}} AND {is_alike}"
            ),
        };
        let sql = format!("SELECT sku FROM ({alike}) AS alike ORDER BY length(sku), sku LIMIT ?2");
        Ok(rows::all(self.query(&sql, params)?, Row::scalar::<Sku>)?)
    }

    fn aliases(&self, aliases: BTreeSet<&Sku>) -> LoadResult<BTreeMap<Sku, Sku>> {
        let aliases = aliases.into_iter().map(|alias| params![alias]);
        let found = self.batch("SELECT alias, sku FROM sku_aliases WHERE alias IN ({rows})", aliases)?;
        Ok(rows::all(found, |row| Ok((row.get("alias")?, row.get("sku")?)))?)
    }

    fn each_product(&self, visit: &mut dyn FnMut(Product)) -> LoadResult<()> {
        let sql = format!("SELECT {PRODUCT} FROM products ORDER BY sku, country");
        Ok(self.each(&sql, params![], |row| rows::product(&row).map(&mut *visit))?)
    }

    fn bins(&self, keys: BTreeSet<BinKey>) -> LoadResult<Vec<Bin>> {
        let sql = format!("SELECT {BIN} FROM bins WHERE (warehouse, folded) IN ({{rows}})");
        let keys = keys.iter().map(|key| params![&key.warehouse, key.folded.as_str()]);
        Ok(rows::all(self.batch(&sql, keys)?, rows::bin)?)
    }

    fn bin_labels(&self, warehouse: &WarehouseId) -> LoadResult<Vec<BinCode>> {
        let mut labels = Vec::new();
        let sql = "SELECT code FROM bins WHERE warehouse = ?1 AND retired = 0";
        self.each(sql, params![warehouse], |row| row.scalar().map(|label| labels.push(label)))?;
        Ok(labels)
    }

    fn bin_classes(&self, warehouse: &WarehouseId) -> LoadResult<BTreeMap<StorageClass, i64>> {
        let sql =
            "SELECT class, count(*) AS count FROM bins WHERE warehouse = ?1 AND retired = 0 GROUP BY class";
        Ok(rows::all(self.query(sql, params![warehouse])?, |row| Ok((row.get("class")?, row.get("count")?)))?)
    }

    fn open_bins(
        &self,
        warehouse: &WarehouseId,
        class: &StorageClass,
        after: &Rank,
        limit: u32,
    ) -> LoadResult<Vec<Bin>> {
        let sql = format!(
            "SELECT {BIN} FROM bins WHERE warehouse = ?1 AND class = ?2 AND open = 1
             AND (occupants, walk) > (?3, ?4) ORDER BY occupants, walk LIMIT ?5"
        );
        let found = self.query(&sql, params![warehouse, class, after.occupants, &after.walk, limit])?;
        Ok(rows::all(found, rows::bin)?)
    }

    fn occupants(&self, bins: &[Bin]) -> LoadResult<Occupants> {
        let sql = "SELECT warehouse, bin, sku FROM occupants WHERE (warehouse, bin) IN ({rows})";
        let keys = bins.iter().filter(|bin| bin.occupants > 0).map(|bin| params![&bin.warehouse, &bin.code]);
        let mut occupants = Occupants::new();
        for row in self.batch(sql, keys)? {
            let key = BinKey::new(&row.get("warehouse")?, &row.get("bin")?);
            occupants.entry(key).or_default().insert(row.get("sku")?);
        }
        Ok(occupants)
    }

    fn latest_history(&self, of: &HistoryOf, limit: u32) -> LoadResult<Vec<HistoryEntry>> {
        Ok(history::entries(self, of, None, true, limit as usize)?)
    }
}

pub(super) fn ask_directory(tx: &Tx<'_>) -> Result<Asked> {
    tx.ask(&format!("SELECT {WAREHOUSE} FROM warehouses"), params![])
}

pub(super) fn directory(tx: &Tx<'_>, asked: Asked) -> Result<Directory> {
    rows::all(tx.answer(asked)?, |row| Ok((row.get("name")?, rows::warehouse(row)?))).map(Directory)
}

pub(super) fn ask_inbox<'a>(tx: &Tx<'_>, message_ids: impl Iterator<Item = &'a str>) -> Result<Asked> {
    let sql = "SELECT message_id, fingerprint, outcome FROM catalog_inbox WHERE message_id IN ({rows})";
    tx.ask_batch(sql, message_ids.map(|id| params![id]))
}

pub(super) fn inbox(tx: &Tx<'_>, asked: Asked) -> Result<Inbox> {
    let mut inbox = Inbox::new();
    for row in tx.answer(asked)? {
        let earlier = inbox.entry(row.get("message_id")?).or_default();
        earlier.push((row.get("fingerprint")?, row.get("outcome")?));
    }
    Ok(inbox)
}
