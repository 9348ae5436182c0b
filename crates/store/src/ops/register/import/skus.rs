//! What events don't say of a SKU: its storage class, and its other names.

use trueshelf_core::warehouse::files::{AliasRow, ClassRow};

use super::Importer;
use crate::Result;
use crate::ops::register::rows;
use crate::sql::params;

impl Importer<'_> {
    pub(super) fn classes(&mut self, rows: &[(u64, ClassRow)]) -> Result<()> {
        let rows = self.distinct(rows, "SKU", |ClassRow(sku, _)| sku);
        let skus = || rows.iter().map(|(_, ClassRow(sku, _))| sku);
        self.draft.load_skus(skus())?;
        for (_, ClassRow(sku, class)) in &rows {
            self.count(self.draft.class(sku).cloned().as_ref(), class.as_ref());
            self.draft.put_class(sku, class.clone());
        }
        self.draft.reconsider_skus(skus())
    }

    /// No rule reads an alias, so they need no place in the draft.
    pub(super) fn aliases(&mut self, rows: &[(u64, AliasRow)]) -> Result<()> {
        let (tx, rows) = (self.draft.tx, self.distinct(rows, "alias", |AliasRow(alias, _)| alias));
        self.check()?;
        let rows = || rows.iter().map(|(_, AliasRow(alias, sku))| (alias, sku.as_ref()));
        let stored = rows::aliases(tx, rows().map(|(alias, _)| alias))?;
        rows().for_each(|(alias, sku)| self.count(stored.get(alias), sku));
        if !self.report.dry_run {
            tx.batch(
                "DELETE FROM sku_aliases WHERE alias IN ({rows})",
                stored.keys().map(|alias| params![alias]),
            )?;
            let named = rows().filter_map(|(alias, sku)| Some(params![alias, sku?]));
            tx.batch("INSERT INTO sku_aliases (alias, sku) {rows}", named)?;
        }
        Ok(())
    }
}
