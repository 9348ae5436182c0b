//! What is known of SKUs apart from where they are, and finding one.

use anyhow::Result;
use clap::Subcommand;
use trueshelf_app::warehouse::{
    ExportAliases, ExportClasses, ExportProducts, ImportAliases, ImportClasses, ImportProducts, ListProducts,
    LookUp, SetClass,
};

use super::action::act;
use super::files::{Exporting, Importing};
use crate::commands::context::Context;
use crate::exit::Exit;
use crate::output::register;

#[derive(Subcommand)]
pub(crate) enum Products {
    Import(Importing<ImportProducts>),
    Export(Exporting<ExportProducts>),
    List(ListProducts),
}

impl Products {
    pub(crate) async fn run(self, context: Context) -> Result<Exit> {
        match self {
            Self::Import(importing) => importing.run(&context).await,
            Self::Export(exporting) => exporting.run(&context).await,
            Self::List(request) => {
                context.list(request, |items| register::products(items, context.app.now())).await
            }
        }
    }
}

#[derive(Subcommand)]
pub(crate) enum Classes {
    Import(Importing<ImportClasses>),
    Export(Exporting<ExportClasses>),
    Set(SetClass),
}

impl Classes {
    pub(crate) async fn run(self, context: Context) -> Result<Exit> {
        match self {
            Self::Import(importing) => importing.run(&context).await,
            Self::Export(exporting) => exporting.run(&context).await,
            Self::Set(request) => {
                let done = match &request.class.0 {
                    Some(class) => format!("{} is {class}.", request.sku),
                    None => format!("{} has no class.", request.sku),
                };
                act(&context, Some(done), request).await
            }
        }
    }
}

#[derive(Subcommand)]
pub(crate) enum Aliases {
    Import(Importing<ImportAliases>),
    Export(Exporting<ExportAliases>),
}

impl Aliases {
    pub(crate) async fn run(self, context: Context) -> Result<Exit> {
        match self {
            Self::Import(importing) => importing.run(&context).await,
            Self::Export(exporting) => exporting.run(&context).await,
        }
    }
}

pub(crate) async fn look_up(request: LookUp, context: Context) -> Result<Exit> {
    let found = context.call(request).await?;
    context.output.print(&found, || register::found(&found, context.app.now()))?;
    Ok(if found.skus.is_empty() && found.bins.is_empty() { Exit::PartlyFailed } else { Exit::Done })
}
