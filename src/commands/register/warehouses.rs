use anyhow::Result;
use clap::{ArgGroup, Args, Subcommand};
use trueshelf_app::warehouse::{
    CheckWarehouses, ListMismatches, ListUnknownWarehouses, ListWarehouses, RemoveWarehouse, SetWarehouse,
};
use trueshelf_core::warehouse::Mode;

use super::action::act;
use crate::commands::context::Context;
use crate::exit::Exit;
use crate::output::{self, register, with_next};

#[derive(Subcommand)]
pub(crate) enum Warehouses {
    List(ListWarehouses),
    Set(Set),
    Check(CheckWarehouses),
    Remove(RemoveWarehouse),
}

#[derive(Args)]
#[command(group = ArgGroup::new("setting").args(["auto", "manual", "default_class", "event_id", "countries"]).required(true).multiple(true))]
pub(crate) struct Set {
    /// Hand out free bins to whatever is wanted, starting with what waits
    #[arg(long, conflicts_with = "manual")]
    auto: bool,
    /// Leave the choice of bins to people
    #[arg(long)]
    manual: bool,
    #[command(flatten)]
    request: SetWarehouse,
}

impl Warehouses {
    pub(crate) async fn run(self, context: Context) -> Result<Exit> {
        match self {
            Self::List(request) => {
                let unknown = context.call(ListUnknownWarehouses).await?;
                context.list(request, |items| register::warehouses(items, &unknown)).await
            }
            Self::Remove(request) => {
                act(&context, Some(format!("{} is removed.", request.warehouse)), request).await
            }
            Self::Check(request) => context.list(request, register::findings).await,
            Self::Set(Set { auto, manual, request }) => {
                let mode = auto.then_some(Mode::Auto).or(manual.then_some(Mode::Manual));
                let done = match mode {
                    Some(mode) => format!("{} is in {mode} mode.", request.warehouse),
                    None => format!("{} is set.", request.warehouse),
                };
                act(&context, Some(done), SetWarehouse { mode, ..request }).await
            }
        }
    }
}

pub(crate) async fn mismatches(request: ListMismatches, context: Context) -> Result<Exit> {
    let now = context.app.now();
    context
        .show(request, |report| with_next(output::mismatches::report(report, now), report.next.as_deref()))
        .await
}
