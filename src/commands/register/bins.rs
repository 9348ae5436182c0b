use anyhow::Result;
use clap::Subcommand;
use trueshelf_app::warehouse::{
    BlockBin, ExportBins, ImportBins, ListBinHistory, ListBins, ReinstateBin, RetireBin, UnblockBin, WhichBin,
};

use super::action::act;
use super::files::{Exporting, Importing};
use crate::commands::context::Context;
use crate::exit::Exit;
use crate::output::{history, register};

#[derive(Subcommand)]
pub(crate) enum Bins {
    Import(Importing<ImportBins>),
    Export(Exporting<ExportBins>),
    List(ListBins),
    Block(BlockBin),
    Unblock(UnblockBin),
    Retire(RetireBin),
    Reinstate(ReinstateBin),
    History(ListBinHistory),
}

impl Bins {
    pub(crate) async fn run(self, context: Context) -> Result<Exit> {
        let is = |which: &WhichBin, state| Some(format!("{} is {state}.", which.bin));
        match self {
            Self::Import(importing) => importing.run(&context).await,
            Self::Export(exporting) => exporting.run(&context).await,
            Self::List(request) => context.list(request, register::bins).await,
            Self::Block(request) => act(&context, is(&request.which, "blocked"), request).await,
            Self::Unblock(request) => act(&context, is(&request.which, "not blocked"), request).await,
            Self::Retire(request) => act(&context, is(&request.which, "retired"), request).await,
            Self::Reinstate(request) => act(&context, is(&request.which, "in use"), request).await,
            Self::History(request) => context.list(request, history::of_bin).await,
        }
    }
}
