//! What an operator does, each all or nothing. Whatever makes room serves the waiting before it commits.

use trueshelf_core::warehouse::{
    Assignment, Bin, BinCode, Blocked, Demand, Misfit, Origin, State, StorageClass, WarehouseId,
};
use trueshelf_core::{Sku, quoted};

use super::draft::{Author, Entry};
use super::{Changed, Draft, WarehouseSettings, warehouses};
use crate::{Error, Result, Store};

/// One piece of daily work.
#[derive(Debug, Clone, PartialEq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
#[expect(missing_docs, reason = "each variant explains its fields")]
pub enum Action {
    /// The goods went `to` another bin, from home or `from` an extra bin. A waiting SKU gets its home.
    Move { warehouse: WarehouseId, sku: Sku, to: BinCode, from: Option<BinCode> },
    /// A SKU has overstock in one more bin.
    AddBin { warehouse: WarehouseId, sku: Sku, bin: BinCode },
    /// Two SKUs have exchanged homes.
    Swap { warehouse: WarehouseId, sku: Sku, with: Sku },
    /// A draining SKU's bins are empty, or just `bin` is, which may also be any SKU's extra one. With no
    /// `sku`, that goes for all that drains in `bin`. `force` takes out a SKU that is still wanted.
    Release { warehouse: WarehouseId, sku: Option<Sku>, bin: Option<BinCode>, force: bool },
    /// A SKU has this class, or no known one. It stays where it is.
    SetClass { sku: Sku, class: Option<StorageClass> },
    /// A bin is closed. Its occupants stay.
    Block { warehouse: WarehouseId, bin: BinCode, direction: Blocked, reason: Option<String> },
    /// A bin is no longer closed.
    Unblock { warehouse: WarehouseId, bin: BinCode },
    /// An empty bin is out of use.
    Retire { warehouse: WarehouseId, bin: BinCode },
    /// A retired bin is in use again.
    Reinstate { warehouse: WarehouseId, bin: BinCode },
    /// A warehouse has other settings.
    SetWarehouse { warehouse: WarehouseId, settings: WarehouseSettings },
}

impl Store {
    /// Does `action` in the name of `actor`.
    pub async fn act(&self, actor: String, action: Action) -> Result<Changed> {
        self.write(move |tx| {
            let (changed, changes) = tx.with_long_idle_timeout(|| {
                let mut draft = Draft::lock(tx, Author::new(actor, (&action).into()))?;
                act(&mut draft, action)?;
                draft.serve_waiting()?;
                Ok((std::mem::take(&mut draft.changed), draft.save()?))
            })?;
            tx.changes.extend(changes);
            Ok(changed)
        })
        .await
    }
}

fn act(draft: &mut Draft<'_>, action: Action) -> Result<()> {
    match action {
        Action::Move { warehouse, sku, to, from } => relocate(draft, &warehouse, &sku, &to, from.as_ref()),
        Action::AddBin { warehouse, sku, bin } => add_bin(draft, &warehouse, &sku, &bin),
        Action::Swap { warehouse, sku, with } => swap(draft, &warehouse, [&sku, &with]),
        Action::Release { warehouse, sku: Some(sku), bin, force } => {
            release(draft, &warehouse, &sku, bin.as_ref(), force)
        }
        Action::Release { warehouse, sku: None, bin: Some(bin), force } => {
            release_bin(draft, &warehouse, &bin, force)
        }
        Action::Release { .. } => Err(Error::Declined("name the SKU or the bin to release".to_owned())),
        Action::SetClass { sku, class } => {
            draft.load_skus([&sku])?;
            draft.put_class(&sku, class);
            draft.reconsider_skus([&sku].into_iter())
        }
        Action::Block { warehouse, bin, direction, reason } => {
            let bin = find_bin(draft, &warehouse, &bin)?;
            draft.put_bin(Bin { blocked: Some(direction), block_reason: reason, ..bin });
            Ok(())
        }
        Action::Unblock { warehouse, bin } => {
            let bin = find_bin(draft, &warehouse, &bin)?;
            draft.put_bin(Bin { blocked: None, block_reason: None, ..bin });
            Ok(())
        }
        Action::Retire { warehouse, bin } => set_retired(draft, &warehouse, &bin, true),
        Action::Reinstate { warehouse, bin } => set_retired(draft, &warehouse, &bin, false),
        Action::SetWarehouse { warehouse, settings } => {
            let (before, changed) =
                (draft.directory.clone(), settings.applied_to(draft.warehouse(&warehouse)?));
            draft.put_warehouse(changed);
            warehouses::follow_up(draft, &before)
        }
    }
}

fn find_bin(draft: &mut Draft<'_>, warehouse: &WarehouseId, code: &BinCode) -> Result<Bin> {
    draft.load_bins([(warehouse, code)])?;
    draft.named_bin(warehouse, code).cloned().map_err(Error::NotFound)
}

/// A SKU that a warehouse has, or waits for.
fn find_live(draft: &mut Draft<'_>, warehouse: &WarehouseId, sku: &Sku) -> Result<Assignment> {
    draft.warehouse(warehouse)?;
    draft.load_skus([sku])?;
    Some(draft.assignment(warehouse, sku)).filter(|it| it.state != State::Released).ok_or_else(|| {
        Error::NotFound(format!(
            "{} has no bin in {warehouse} and waits for none; `assignments import` records goods that the catalogue \
             doesn't list there",
            quoted(sku.as_str())
        ))
    })
}

fn find_housed(draft: &mut Draft<'_>, warehouse: &WarehouseId, sku: &Sku) -> Result<(Assignment, BinCode)> {
    let assignment = find_live(draft, warehouse, sku)?;
    let home = assignment.bin.clone().ok_or_else(|| declined(sku, "has no home bin yet"))?;
    Ok((assignment, home))
}

fn declined(sku: &Sku, why: impl std::fmt::Display) -> Error {
    Error::Declined(format!("{} {why}", quoted(sku.as_str())))
}

fn enter(draft: &mut Draft<'_>, warehouse: &WarehouseId, code: &BinCode, sku: &Sku) -> Result<()> {
    let Err(misfit) = draft.enter(warehouse, code, sku, Entry::Checked) else { return Ok(()) };
    let bin = find_bin(draft, warehouse, code)?;
    let more = match (&misfit, &bin.block_reason) {
        (Misfit::Full, _) => format!(", with {}", draft.name_occupants(&bin)?),
        (Misfit::Blocked, Some(reason)) => format!(" ({reason})"),
        _ => String::new(),
    };
    Err(declined(sku, format!("can't go into {code}: {misfit}{more}")))
}

fn relocate(
    draft: &mut Draft<'_>,
    warehouse: &WarehouseId,
    sku: &Sku,
    to: &BinCode,
    from: Option<&BinCode>,
) -> Result<()> {
    let (mut assignment, to) = (find_live(draft, warehouse, sku)?, find_bin(draft, warehouse, to)?.code);
    if let (None, Demand::Unserved(reason)) = (&assignment.bin, draft.demand(&assignment)) {
        return Err(declined(sku, format!("waits as {reason}, which no bin settles: {}", reason.advice())));
    }
    let from = match from {
        Some(code) => Some(occupied_bin(draft, &assignment, code)?),
        None => assignment.bin.clone(),
    };
    if from.as_ref() == Some(&to) {
        return Ok(());
    }
    let already_there = assignment.occupies(&to);
    if !already_there {
        enter(draft, warehouse, &to, sku)?;
    }
    from.iter().for_each(|from| draft.leave(warehouse, from));
    if from == assignment.bin {
        assignment.move_home(to, Origin::Manual);
    } else {
        assignment.extra_bins.retain(|bin| Some(bin) != from.as_ref());
        assignment.extra_bins.extend((!already_there).then_some(to));
    }
    draft.settle(assignment)
}

/// A bin that the SKU is in, as the bin spells its label.
fn occupied_bin(draft: &mut Draft<'_>, assignment: &Assignment, code: &BinCode) -> Result<BinCode> {
    let code = find_bin(draft, &assignment.warehouse, code)?.code;
    if assignment.occupies(&code) {
        Ok(code)
    } else {
        Err(declined(&assignment.sku, format!("is not in {code}")))
    }
}

fn add_bin(draft: &mut Draft<'_>, warehouse: &WarehouseId, sku: &Sku, code: &BinCode) -> Result<()> {
    let ((mut assignment, _), code) =
        (find_housed(draft, warehouse, sku)?, find_bin(draft, warehouse, code)?.code);
    if !assignment.occupies(&code) {
        enter(draft, warehouse, &code, sku)?;
        assignment.extra_bins.push(code);
    }
    draft.settle(assignment)
}

fn swap(draft: &mut Draft<'_>, warehouse: &WarehouseId, [one, other]: [&Sku; 2]) -> Result<()> {
    let (one, one_home) = find_housed(draft, warehouse, one)?;
    let (other, other_home) = find_housed(draft, warehouse, other)?;
    if one_home == other_home {
        return Ok(());
    }
    draft.leave(warehouse, &one_home);
    draft.leave(warehouse, &other_home);
    for (mut assignment, home) in [(one, other_home), (other, one_home)] {
        if !assignment.occupies(&home) {
            enter(draft, warehouse, &home, &assignment.sku)?;
        }
        assignment.move_home(home, Origin::Manual);
        draft.settle(assignment)?;
    }
    Ok(())
}

pub(super) fn release(
    draft: &mut Draft<'_>,
    warehouse: &WarehouseId,
    sku: &Sku,
    only: Option<&BinCode>,
    force: bool,
) -> Result<()> {
    draft.load_skus([sku])?;
    let known = draft.assignment(warehouse, sku);
    // A scanner, or a client that retries, can say it twice.
    if known.state == State::Released && known.version > 0 {
        return Ok(());
    }
    let (mut assignment, home) = find_housed(draft, warehouse, sku)?;
    let emptied = match only {
        Some(code) => vec![occupied_bin(draft, &assignment, code)?],
        None => assignment.extra_bins.iter().chain([&home]).cloned().collect(),
    };
    if assignment.state == State::Assigned && emptied.contains(&home) && !force {
        return Err(declined(
            sku,
            format!("is not draining; to take it out of {home} all the same, move it or force this"),
        ));
    }
    for code in &emptied {
        draft.leave(warehouse, code);
        assignment.vacate(code);
    }
    draft.settle_last(assignment)
}

fn release_bin(draft: &mut Draft<'_>, warehouse: &WarehouseId, code: &BinCode, force: bool) -> Result<()> {
    let bin = find_bin(draft, warehouse, code)?;
    let mut skus = draft.stored_occupants(&bin)?;
    draft.load_skus(&skus)?;
    skus.retain(|sku| {
        let assignment = draft.assignment(warehouse, sku);
        force || assignment.state == State::Draining
    });
    if skus.is_empty() && bin.occupants > 0 {
        let occupants = draft.name_occupants(&bin)?;
        return Err(Error::Declined(format!("nothing is draining in {}, which has {occupants}", bin.code)));
    }
    skus.iter().try_for_each(|sku| release(draft, warehouse, sku, Some(code), force))
}

fn set_retired(draft: &mut Draft<'_>, warehouse: &WarehouseId, code: &BinCode, retired: bool) -> Result<()> {
    let (bin, before) = (find_bin(draft, warehouse, code)?, draft.directory.clone());
    if retired && bin.occupants > 0 {
        let occupants = draft.name_occupants(&bin)?;
        return Err(Error::Declined(format!(
            "{} still has {occupants}: move or release that first",
            bin.code
        )));
    }
    draft.put_bin(Bin { retired, ..bin });
    warehouses::recount_classes(draft, warehouse)?;
    warehouses::follow_up(draft, &before)
}
