//! What events don't say of a SKU: its storage class, and its other names.

use std::collections::BTreeSet;

use super::check::Check;
use super::file::NumberedRow;
use crate::warehouse::error::Result;
use crate::warehouse::files::{AliasRow, ClassRow, stamped_pair};
use crate::warehouse::register::packed::unpack;
use crate::warehouse::register::steps::Work;
use crate::warehouse::stamp::Stamp;
use crate::warehouse::{HistoryOf, Register};
use crate::{Sku, quoted};

impl Check<'_> {
    pub(super) fn classes(&mut self, parts: &[Vec<u8>]) -> Result<()> {
        let mut with_waiting = BTreeSet::new();
        for part in parts {
            let rows: Vec<NumberedRow<ClassRow>> = unpack(part)?;
            let records = self.source.skus(rows.iter().map(|(_, row, _)| &row.0).collect())?;
            let mut edits = Vec::new();
            for (number, row, stamp) in rows {
                let ClassRow(sku, class) = &row;
                let history = Some(HistoryOf::Subject(sku.clone(), "class"));
                if self.pair(
                    (number, stamp),
                    sku,
                    [&records[sku].class, class].map(Option::as_ref),
                    history,
                )? {
                    let waiting =
                        records[sku].assignments.iter().filter(|(_, it)| it.assignment.reason.is_some());
                    with_waiting.extend(waiting.map(|(warehouse, _)| warehouse.clone()));
                    edits.push(row);
                }
            }
            self.add_step(&Work::PutClasses(edits));
        }
        // Only now, so that whatever has waited longest is served first, wherever it is in the file.
        with_waiting.into_iter().for_each(|warehouse| self.add_step(&Work::Reconsider(warehouse)));
        Ok(())
    }

    pub(super) fn aliases(&mut self, parts: &[Vec<u8>]) -> Result<()> {
        for part in parts {
            let rows: Vec<NumberedRow<AliasRow>> = unpack(part)?;
            let stored = self.source.aliases(rows.iter().map(|(_, row, _)| &row.0).collect())?;
            let mut edits = Vec::new();
            for (number, row, stamp) in rows {
                let AliasRow(alias, sku) = &row;
                if self.pair((number, stamp), alias, [stored.get(alias), sku.as_ref()], None)? {
                    edits.push(row);
                }
            }
            self.add_step(&Work::PutAliases(edits));
        }
        Ok(())
    }

    /// Counts a row that gives `key` a value, and says whether that changes it.
    fn pair<T: ToString + PartialEq>(
        &mut self,
        row: (u64, Option<Stamp>),
        key: &Sku,
        [stored, wanted]: [Option<&T>; 2],
        history: Option<HistoryOf>,
    ) -> Result<bool> {
        let [from, to] = [stored, wanted].map(|value| value.map(T::to_string));
        let cells = || (Some(stamped_pair(key, from.as_ref())), stamped_pair(key, to.as_ref()));
        if !self.applies(row, cells, || (quoted(key.as_str()), history))? {
            return Ok(false);
        }
        self.review.count(row.0, key.to_string(), from, to);
        Ok(stored != wanted)
    }
}

impl Register<'_> {
    pub(in crate::warehouse::register) fn put_classes(&mut self, rows: Vec<ClassRow>) -> Result<()> {
        self.load_skus(rows.iter().map(|ClassRow(sku, _)| sku))?;
        rows.into_iter().for_each(|ClassRow(sku, class)| self.put_class(&sku, class));
        Ok(())
    }
}
