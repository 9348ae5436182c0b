//! What is in the bins today: which rows are edits, and which of them depend on each other.

use std::collections::BTreeMap;

use super::check::Check;
use super::file::NumberedRow;
use super::groups::Groups;
use super::placings::Placing;
use crate::quoted;
use crate::warehouse::error::Result;
use crate::warehouse::files::AssignmentRow;
use crate::warehouse::register::packed::{pack, unpack};
use crate::warehouse::register::steps::Work;
use crate::warehouse::stamp::Stamp;
use crate::warehouse::{Assignment, HistoryOf, RuleError};

/// The most rows that can depend on each other. They are applied in one commit.
const MAX_GROUP: usize = 50_000;
/// So many steps' rows are unpacked at once.
const STEPS_AT_ONCE: usize = 16;

impl Check<'_> {
    pub(super) fn assignments(&mut self, parts: &[Vec<u8>], force: bool) -> Result<()> {
        let (placings, groups) = self.placings(parts)?;
        let (steps, sizes) = groups.into_steps(self.file.step_size);
        if let Some(size) = sizes.iter().find(|size| **size > MAX_GROUP) {
            let problem = format!(
                "{size} rows depend on each other, by sharing a bin or by taking one that another leaves, and one \
                 import takes {MAX_GROUP} such rows: import it in parts"
            );
            return Err(RuleError::BadFile(problem.into()));
        }
        let mut unheard = 0;
        for first in (0..sizes.len()).step_by(STEPS_AT_ONCE) {
            let mut dealt = vec![Vec::new(); STEPS_AT_ONCE.min(sizes.len() - first)];
            let mut steps = steps.iter();
            for part in &placings {
                for (placing, step) in unpack::<Vec<Placing>>(part)?.into_iter().zip(&mut steps) {
                    if let Some(rows) = step.checked_sub(first).and_then(|at| dealt.get_mut(at)) {
                        rows.push(placing);
                    }
                }
            }
            for rows in dealt {
                unheard += self.working_copy()?.check_placings(&rows, force, &mut self.review)?;
                self.add_step(&Work::Rearrange { rows, force });
            }
        }
        self.add_step(&Work::ServeAll);
        self.review.report.notes.extend((unheard > 0).then(|| {
            format!(
                "SKUs that the catalogue has not mentioned yet: {unheard}. They keep their bins, and the warehouse's \
                 check lists them."
            )
        }));
        Ok(())
    }

    /// The rows that are to be applied, in packed parts, and their groups.
    fn placings(&mut self, parts: &[Vec<u8>]) -> Result<(Vec<Vec<u8>>, Groups)> {
        let displaced = displaced_stamps(parts)?;
        let mut packed = Vec::new();
        let mut groups = Groups::default();
        let mut without_bin = 0;
        for part in parts {
            let rows: Vec<NumberedRow<AssignmentRow>> = unpack(part)?;
            let records = self.source.skus(rows.iter().map(|(_, row, _)| &row.sku).collect())?;
            let mut placings = Vec::new();
            for (number, row, stamp) in rows {
                let AssignmentRow { warehouse, sku, bin: Some(bin), .. } = row.clone() else {
                    without_bin += 1;
                    continue;
                };
                let stored = records[&sku].assignments.get(&warehouse).map(|record| &record.assignment);
                let mut placing =
                    Placing { row: number, warehouse, sku, bin, extra: row.is_extra(), left: None };
                let own_stamp = stamp.and_then(|stamp| match row.stamped().key() {
                    key if key == stamp.key => Some(stamp),
                    key => displaced.get(&(key, row.is_extra())).copied(),
                });
                if own_stamp.map_or(Ok(true), |stamp| self.trace_edit(&mut placing, stamp, stored))? {
                    placing.join(&mut groups, stored);
                    placings.push(placing);
                }
            }
            packed.push(pack(&placings));
        }
        if without_bin > 0 {
            self.review.report.unchanged += without_bin;
            self.review
                .report
                .notes
                .push(format!("Rows that name no bin, and so change nothing: {without_bin}."));
        }
        Ok((packed, groups))
    }

    /// Finds what an edited row said when it was exported, and notes the overstock bin that it moves. Says whether
    /// it is free of conflict.
    fn trace_edit(
        &mut self,
        placing: &mut Placing,
        stamp: Stamp,
        stored: Option<&Assignment>,
    ) -> Result<bool> {
        let exported = stored.and_then(|stored| {
            AssignmentRow::of(stored)
                .find(|row| stamp.was(&row.stamped()) && stamp.extra == row.stamp_extra(stored.state))
        });
        match exported {
            // A copy of a row adds a bin, beside the row that it was copied from.
            Some(row) if row.is_extra() && self.file.kept_extras.insert(stamp) => placing.left = row.bin,
            Some(_) => {}
            None if stored.is_some_and(|stored| placing.is_so_in(stored)) => {}
            None => {
                let Placing { row, warehouse, sku, .. } = placing.clone();
                let name = format!("{} in {warehouse}", quoted(sku.as_str()));
                return self
                    .conflict(row, &name, Some(HistoryOf::Assignment(warehouse, sku)))
                    .map(|()| false);
            }
        }
        Ok(true)
    }
}

/// The stamps of the rows whose SKU was edited, by key and role. Where two SKUs were exchanged, each finds its own here.
fn displaced_stamps(parts: &[Vec<u8>]) -> Result<BTreeMap<(u64, bool), Stamp>> {
    let mut displaced = BTreeMap::new();
    for part in parts {
        for (_, row, stamp) in unpack::<Vec<NumberedRow<AssignmentRow>>>(part)? {
            let stamp = stamp.filter(|stamp| stamp.key != row.stamped().key());
            displaced.extend(stamp.map(|stamp| ((stamp.key, row.is_extra()), stamp)));
        }
    }
    Ok(displaced)
}
