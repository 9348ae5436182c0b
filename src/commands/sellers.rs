use std::io::{self, IsTerminal};

use anyhow::{Context as _, Result, bail};
use clap::{Args, Subcommand};
use trueshelf_core::SellerId;
use trueshelf_store::PageRequest;

use super::{Context, Paging, input};
use crate::exit::{Exit, Usage};
use crate::output::{self, plain, table, with_next};

#[derive(Subcommand)]
pub(super) enum Sellers {
    /// Credentials, backlog, calls and missed changes by seller
    List(Paging),
    /// One seller's notifications, delays and sweeps
    Show(Which),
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
    fn id(self) -> SellerId {
        self.bare.or(self.seller).expect("clap requires one of them")
    }
}

impl Sellers {
    pub(super) async fn run(self, Context { config, engine, output, actor }: Context) -> Result<Exit> {
        match self {
            Self::List(paging) => {
                let status = engine.status().await?;
                let page =
                    PageRequest::from(paging).of_sorted(status.sellers, |seller| seller.seller_id.clone())?;
                output.print(&page, || {
                    with_next(output::status::sellers(&page.items, status.at), page.next.as_deref())
                })?;
            }
            Self::Show(which) => {
                let (id, status) = (which.id(), engine.status().await?);
                let seller = status.sellers.iter().find(|seller| seller.seller_id == id);
                let seller = seller.with_context(|| format!("nothing is known of the seller {id}"))?;
                output.print(seller, || output::seller::show(seller, status.at))?;
            }
            Self::Purge { which, yes } => {
                let id = which.id();
                if !yes && !io::stdin().is_terminal() {
                    bail!(Usage(
                        "there is no terminal to ask in, so nothing was erased: add --yes".to_owned()
                    ));
                }
                if !yes
                    && input::ask("This can't be undone. Type the seller's id to erase it")? != id.as_str()
                {
                    bail!("nothing was erased");
                }
                let purged = engine.store().purge(id.clone(), actor).await?;
                let rows = purged.rows.iter().map(|(name, rows)| [(*name).to_owned(), rows.to_string()]);
                let returns = config.settings().accounts().iter().any(|account| account.seller_id == id);
                let warning =
                    if returns { " It is still in the configuration, so it will be read again." } else { "" };
                output.print(&purged, || {
                    format!(
                        "{}\n\n{}{warning}",
                        table(["TABLE", "ROWS"], rows, ""),
                        plain(&format!("{id} is erased."))
                    )
                })?;
            }
        }
        Ok(Exit::Done)
    }
}
