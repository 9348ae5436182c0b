//! Taking a warehouse's rows past an [`Inspection`].

use serde::Deserialize;
use trueshelf_core::warehouse::FindingKind::{
    self, BlockedBin, SharedBarcode, SimilarBins, SimilarSkus, WrongClass,
};
use trueshelf_core::warehouse::{Finding, Inspection, LiveSku, Source, WarehouseId};

use super::rows::{self, BIN};
use crate::sql::{Tx, params};
use crate::{Page, PageRequest, Result, Store};

/// All of a snapshot that is looked at.
#[derive(Deserialize)]
struct Barcode {
    barcode: String,
}

impl Store {
    /// What is odd in one warehouse, or in all.
    pub async fn findings(
        &self,
        only: Option<WarehouseId>,
        kind: Option<FindingKind>,
        page: PageRequest,
    ) -> Result<Page<Finding>> {
        let after: Option<Finding> = page.after()?;
        let directory = self.read_in_scope(|tx| Ok(tx.visible_directory()?)).await?;
        let mut findings = Vec::new();
        for warehouse in directory.one_or_all(only.as_ref())? {
            let after = after.clone();
            let limit @ 1.. = page.size() + 1 - findings.len() else { break };
            let inspecting = self.read_in_scope(move |tx| {
                let mut inspection = Inspection::new(&warehouse, kind, after.as_ref(), limit);
                tx.with_long_idle_timeout(|| inspect(tx, &warehouse.name, &mut inspection))?;
                Ok(inspection.finish())
            });
            findings.extend(inspecting.await?);
        }
        Ok(Page::cut(findings, page.size(), Finding::clone))
    }
}

fn inspect(tx: &Tx<'_>, warehouse: &WarehouseId, inspection: &mut Inspection<'_>) -> Result<()> {
    if inspection.wants(WrongClass..=BlockedBin) {
        let sql = format!(
            "SELECT b.*, o.sku, c.class AS sku_class
             FROM (SELECT {BIN} FROM bins WHERE warehouse = ?1 AND occupants > 0) AS b CROSS JOIN occupants AS o
                 LEFT JOIN sku_classes AS c ON c.sku = o.sku
             WHERE o.warehouse = b.warehouse AND o.bin = b.code AND (b.blocked IS NOT NULL OR c.class <> b.class)"
        );
        tx.each(&sql, params![warehouse], |row| {
            inspection.occupant(&row.get("sku")?, row.get("sku_class")?, &rows::bin(&row)?);
            Ok(())
        })?;
    }
    if inspection.wants(SharedBarcode..=SimilarSkus) {
        let directory = tx.directory()?;
        let rest =
            if tx.scope.is_everything() { "" } else { ", p.as_of, p.changed_at, p.fifo_group, p.announced" };
        let sql = format!(
            "SELECT a.sku, a.state, a.bin, p.country, p.snapshot {rest}
             FROM assignments AS a LEFT JOIN products AS p ON p.sku = a.sku
             WHERE a.warehouse = ?1 AND a.state <> 'released' ORDER BY a.sku"
        );
        tx.each(&sql, params![warehouse], |row| {
            let barcode = row.json::<Option<Barcode>>("snapshot")?.map(|it| it.barcode);
            let mut product = row.get::<Option<_>>("country")?.zip(barcode);
            if product.is_some() && !tx.scope.is_everything() {
                product = directory.visible_product(rows::product(&row)?, &tx.scope).and(product);
            }
            inspection.sku(LiveSku {
                sku: row.get("sku")?,
                state: row.get("state")?,
                home: row.get("bin")?,
                product,
            });
            Ok(())
        })?;
        inspection.end_of_skus();
    }
    if inspection.wants(SimilarBins..=SimilarBins) {
        inspection.labels(&tx.bin_labels(warehouse)?);
    }
    Ok(())
}
