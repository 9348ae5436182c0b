//! Confirming that goods have reached the home bin that they were given.

use super::Register;
use super::actions::declined;
use crate::warehouse::error::Result;
use crate::warehouse::{Assignment, BinCode, Blocked, LookupRequest, RuleError, SkuMatch, WarehouseId};
use crate::words::{listed, or_blank};
use crate::{Sku, quoted};

impl Register<'_> {
    pub(super) fn put_away(
        &mut self,
        warehouse: &WarehouseId,
        sku: Option<Sku>,
        scan: Option<&str>,
        code: &BinCode,
    ) -> Result<()> {
        self.directory.named(warehouse)?;
        let sku = match (sku, scan) {
            (sku, Some(scan)) => self.scanned(warehouse, scan, sku, code)?,
            (Some(sku), None) => sku,
            (None, None) => return Err(RuleError::Declined("name or scan the product".to_owned())),
        };
        let (assignment, home) = self.find_with_home(warehouse, &sku)?;
        if home.folded() != code.folded() {
            return Err(declined(&sku, format!("belongs in {home}, and not in {}", quoted(code.as_str()))));
        }
        let bin = self.find_bin(warehouse, &home)?;
        if assignment.to_put_away && matches!(bin.blocked, Some(Blocked::In | Blocked::Both)) {
            let why = or_blank(bin.block_reason.map(|reason| format!(" ({reason})")));
            return Err(declined(
                &sku,
                format!("can't go into {home}: it is blocked{why}; move it to another bin"),
            ));
        }
        self.put_assignment(Assignment { to_put_away: false, ..assignment });
        Ok(())
    }

    /// The SKU that a scan means. Of several that share a barcode, that is the `expected` one, or the one whose bin it is.
    fn scanned(
        &self,
        warehouse: &WarehouseId,
        scan: &str,
        expected: Option<Sku>,
        code: &BinCode,
    ) -> Result<Sku> {
        let request =
            LookupRequest { warehouse: Some(warehouse.clone()), bin: None, ..LookupRequest::anything(scan) };
        let mut found = request.find(self.source)?.skus;
        found.retain(SkuMatch::is_named);
        if let Some(sku) = expected {
            let is_right = found.iter().any(|it| it.sku == sku);
            return if is_right {
                Ok(sku)
            } else {
                Err(declined(&sku, format!("is not what {} names", quoted(scan))))
            };
        }
        let lives_there = |found: &SkuMatch| {
            found
                .assignments
                .iter()
                .any(|it| it.bin.as_ref().is_some_and(|home| home.folded() == code.folded()))
        };
        if found.iter().any(lives_there) {
            found.retain(lives_there);
        }
        match found.as_slice() {
            [] => Err(RuleError::NotFound(format!("no product has the code {}", quoted(scan)))),
            [only] => Ok(only.sku.clone()),
            several => {
                let names = listed(several.iter().take(10).map(|it| quoted(it.sku.as_str())));
                Err(RuleError::Declined(format!("{} could be any of {names}: give the SKU", quoted(scan))))
            }
        }
    }
}
