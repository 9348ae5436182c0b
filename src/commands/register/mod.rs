//! The commands of the bin register.

mod assignments;
mod bins;
mod files;
mod mismatches;
mod skus;
mod warehouses;

use anyhow::Result;
use trueshelf_core::warehouse::Action;

pub(super) use assignments::Assignments;
pub(super) use bins::Bins;
pub(super) use mismatches::Mismatches;
pub(super) use skus::{Aliases, Classes, LookUp, Products};
pub(super) use warehouses::Warehouses;

use super::Context;
use crate::exit::Exit;
use crate::output::{plain, register};

/// Does `action`, and prints `done` and whatever assignments it changed.
async fn act(
    Context { engine, output, actor, .. }: &Context,
    action: Action,
    done: Option<String>,
) -> Result<Exit> {
    let changed = engine.store().act(actor.clone(), action).await?;
    output.print(&changed, || {
        let parts: Vec<_> =
            done.map(|done| plain(&done)).into_iter().chain(register::changed(&changed)).collect();
        if parts.is_empty() { "Nothing changed: it was so already.".to_owned() } else { parts.join("\n\n") }
    })?;
    Ok(Exit::Done)
}
