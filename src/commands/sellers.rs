use std::io::{self, IsTerminal};

use anyhow::{Result, bail};
use clap::{Args, Subcommand};
use trueshelf_app::sellers::{ListSellers, PurgeSeller, ShowSeller};
use trueshelf_core::SellerId;

use super::context::Context;
use super::input;
use super::seller_changes::SellerChange;
use crate::exit::{Exit, Usage};
use crate::output::{self, plain, table};

#[derive(Subcommand)]
pub(super) enum Sellers {
    List(ListSellers),
    /// One seller's notifications, delays and sweeps
    Show(Which),
    #[command(flatten)]
    Change(SellerChange),
    /// Erase all that is stored about a seller that no live node lists
    Purge {
        #[command(flatten)]
        which: Which,
        /// Don't ask first; needed where there is no terminal
        #[arg(long, short)]
        yes: bool,
    },
}

#[derive(Args)]
#[group(required = true, multiple = false)]
pub(super) struct Which {
    /// The seller's id
    #[arg(value_name = "SELLER")]
    bare: Option<SellerId>,
    /// The same, as an option
    #[arg(long)]
    seller: Option<SellerId>,
}

impl Which {
    pub(super) fn id(self) -> SellerId {
        self.bare.or(self.seller).expect("clap requires one of them")
    }
}

impl Sellers {
    pub(super) async fn run(self, context: Context) -> Result<Exit> {
        let now = context.app.now();
        match self {
            Self::List(request) => {
                context.list(request, |sellers| output::status::sellers(sellers, now)).await
            }
            Self::Show(which) => {
                context
                    .show(ShowSeller { seller: which.id() }, |seller| output::seller::show(seller, now))
                    .await
            }
            Self::Change(change) => change.run(context).await,
            Self::Purge { which, yes } => purge(which.id(), yes, &context).await,
        }
    }
}

async fn purge(seller: SellerId, is_confirmed: bool, context: &Context) -> Result<Exit> {
    if !is_confirmed && !io::stdin().is_terminal() {
        bail!(Usage("there is no terminal to ask in, so nothing was erased: add --yes".to_owned()));
    }
    if !is_confirmed
        && input::ask("This can't be undone. Type the seller's id to erase it")? != seller.as_str()
    {
        bail!("nothing was erased");
    }
    let returns = context.config.settings().sellers().contains(&seller);
    let warning = if returns { " It is still in the configuration, so it will be read again." } else { "" };
    let shown = context.show(PurgeSeller { seller }, |purged| {
        let rows = purged.rows.iter().map(|(name, rows)| [(*name).to_owned(), rows.to_string()]);
        let erased = plain(&format!("{} is erased.", purged.seller_id));
        format!("{}\n\n{erased}{warning}", table(["TABLE", "ROWS"], rows, ""))
    });
    shown.await
}
