//! Which bins were found empty.

use super::check::Check;
use super::file::NumberedRow;
use crate::warehouse::error::Result;
use crate::warehouse::files::ReleaseRow;
use crate::warehouse::register::packed::unpack;
use crate::warehouse::register::steps::Work;
use crate::warehouse::{Register, RuleError};

impl Check<'_> {
    pub(super) fn releases(&mut self, parts: &[Vec<u8>]) -> Result<()> {
        for part in parts {
            let rows: Vec<NumberedRow<ReleaseRow>> = unpack(part)?;
            let mut register = self.working_copy()?;
            register.load_skus(rows.iter().map(|(_, row, _)| &row.sku))?;
            for (number, ReleaseRow { warehouse, sku, bin }, _) in &rows {
                let from = register.assignment(warehouse, sku).standing();
                match register.release(warehouse, sku, bin.as_ref(), false) {
                    Err(RuleError::NotFound(why) | RuleError::Declined(why)) => {
                        self.review.problems.add(*number, why)
                    }
                    released => released?,
                }
                let to = register.assignment(warehouse, sku).standing();
                self.review.count(*number, format!("{sku} in {warehouse}"), Some(from), Some(to));
            }
            self.add_step(&Work::Release(rows.into_iter().map(|(_, row, _)| row).collect()));
        }
        self.add_step(&Work::ServeAll);
        Ok(())
    }
}

impl Register<'_> {
    pub(in crate::warehouse::register) fn put_releases(&mut self, rows: &[ReleaseRow]) -> Result<()> {
        self.load_skus(rows.iter().map(|row| &row.sku))?;
        rows.iter().try_for_each(|row| self.release(&row.warehouse, &row.sku, row.bin.as_ref(), false))
    }
}
