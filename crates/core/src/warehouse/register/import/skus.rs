//! What events don't say of a SKU: its storage class, and its other names.

use super::importer::Importer;
use crate::warehouse::error::Result;
use crate::warehouse::files::{AliasRow, ClassRow};

impl Importer<'_, '_> {
    pub(super) fn classes(&mut self, rows: &[(u64, ClassRow)]) -> Result<()> {
        let rows = self.distinct(rows, "SKU", |ClassRow(sku, _)| sku);
        let skus = || rows.iter().map(|(_, ClassRow(sku, _))| sku);
        self.register.load_skus(skus())?;
        for (_, ClassRow(sku, class)) in &rows {
            self.count(self.register.class(sku).cloned().as_ref(), class.as_ref());
            self.register.put_class(sku, class.clone());
        }
        self.register.reconsider_skus(skus())
    }

    pub(super) fn aliases(&mut self, rows: &[(u64, AliasRow)]) -> Result<()> {
        let rows = self.distinct(rows, "alias", |AliasRow(alias, _)| alias);
        self.check()?;
        let stored =
            self.register.source.aliases(rows.iter().map(|(_, AliasRow(alias, _))| alias).collect())?;
        for (_, AliasRow(alias, sku)) in rows {
            self.count(stored.get(alias), sku.as_ref());
            if stored.get(alias) != sku.as_ref() {
                self.register.writes.aliases.insert(alias.clone(), sku.clone());
            }
        }
        Ok(())
    }
}
