//! The `sellers` commands that change who is read. A refresh token comes from a file or a pipe, since others can
//! see a command's arguments.

use std::io::{self, IsTerminal, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, bail, ensure};
use clap::{Args, Subcommand};
use trueshelf_app::seller_changes::*;
use trueshelf_app::sellers::Seller;
use trueshelf_app::values::{Marketplace, When};
use trueshelf_core::event::OtherMarketplaces;
use trueshelf_core::words::listed;
use trueshelf_core::{MarketplaceId, Region, SellerId};

use super::context::Context;
use super::input;
use super::sellers::Which;
use crate::exit::{Exit, Usage};
use crate::output::{counted, plain};

/// Far more than a token, so that the operation can say what is wrong with some other file.
const MOST_READ: u64 = 64 << 10;

#[derive(Subcommand)]
pub(super) enum SellerChange {
    /// List the retail stores that a refresh token can be added with
    Stores(TokenInput),
    /// Add a seller, once a real read has proved its refresh token
    Add(Add),
    /// Stop calling Amazon for a seller, and go on taking in its notifications
    Pause(Which),
    /// Read a paused seller again
    Resume(Which),
    /// Replace an added seller's refresh token, as after its yearly renewal
    ReplaceToken {
        #[command(flatten)]
        which: Which,
        #[command(flatten)]
        token: TokenInput,
        /// When the seller gave the authorisation, if not today
        #[arg(long, value_name = "DATE")]
        authorised_on: Option<When>,
    },
    /// Delete a seller's subscriptions that go to our destination
    Unsubscribe(Which),
    /// Stop reading an added seller and forget its refresh tokens, but keep its data
    Remove {
        #[command(flatten)]
        which: Which,
        /// First delete its subscriptions that go to our destination
        #[arg(long)]
        unsubscribe: bool,
        /// Don't ask first; needed where there is no terminal
        #[arg(long, short)]
        yes: bool,
    },
    /// Encrypt every stored refresh token anew with `secret_key`
    RotateKey,
}

#[derive(Args)]
pub(super) struct TokenInput {
    /// A file with the refresh token; by default, standard input
    #[arg(long, value_name = "FILE")]
    token_file: Option<PathBuf>,
    /// The token's selling region: NA, EU or FE
    #[arg(long)]
    region: Option<Region>,
}

#[derive(Args)]
pub(super) struct Add {
    #[command(flatten)]
    which: Which,
    #[command(flatten)]
    token: TokenInput,
    /// The stores to read, such as US,CA; leave it out to be told which there are
    #[arg(long, alias = "marketplace", value_delimiter = ',', value_name = "STORES")]
    marketplaces: Vec<Marketplace>,
    /// The only subscriptions to trust
    #[arg(long, value_delimiter = ',', value_name = "IDS")]
    subscriptions: Vec<String>,
    /// For a notification that names no store: hold, all, or one of the stores
    #[arg(long, value_name = "CHOICE")]
    missing_marketplace: Option<String>,
    /// For a notification about another store: hold or ignore
    #[arg(long, value_name = "CHOICE")]
    other_marketplaces: Option<OtherMarketplaces>,
    /// When the seller gave the authorisation, if not today
    #[arg(long, value_name = "DATE")]
    authorised_on: Option<When>,
}

impl TokenInput {
    /// No error names the file, in case the token was typed in its place.
    fn read(&self) -> Result<RefreshToken> {
        let path = self.token_file.as_deref().unwrap_or(Path::new("-"));
        ensure!(
            path != Path::new("-") || !io::stdin().is_terminal(),
            Usage(
                "pipe the refresh token in, or name a file with --token-file: typed here, it would show"
                    .to_owned()
            )
        );
        let mut text = String::new();
        let read = input::open(path).and_then(|file| file.take(MOST_READ).read_to_string(&mut text));
        read.context(Usage("can't read the refresh token from its file, as UTF-8 text".to_owned()))?;
        Ok(text.try_into().map_err(|problem: &str| Usage(problem.to_owned()))?)
    }
}

impl SellerChange {
    pub(super) async fn run(self, context: Context) -> Result<Exit> {
        match self {
            Self::Stores(token) => {
                let request = OfferStores { refresh_token: token.read()?, region: token.region };
                context
                    .show(request, |offered| format!("Its retail stores: {}", stores(&offered.marketplaces)))
                    .await
            }
            Self::Add(add) => add.run(&context).await,
            Self::Pause(which) => {
                let told =
                    |it: &SellerPause| plain(&format!("{} is paused, until `sellers resume`.", it.seller_id));
                context.show(PauseSeller { seller: which.id() }, told).await
            }
            Self::Resume(which) => {
                let told = |it: &SellerPause| plain(&format!("{} is no longer paused.", it.seller_id));
                context.show(ResumeSeller { seller: which.id() }, told).await
            }
            Self::ReplaceToken { which, token, authorised_on } => {
                let refresh_token = token.read()?;
                let request =
                    ReplaceToken { seller: which.id(), refresh_token, region: token.region, authorised_on };
                context
                    .show(request, |it| plain(&format!("{} has its new refresh token.", it.seller_id)))
                    .await
            }
            Self::Unsubscribe(which) => context.show(UnsubscribeSeller { seller: which.id() }, deleted).await,
            Self::Remove { which, unsubscribe, yes } => remove(which.id(), unsubscribe, yes, &context).await,
            Self::RotateKey => {
                let told = |it: &KeyRotated| {
                    format!(
                        "`secret_key` now encrypts {}. `old_secret_keys` can go.",
                        counted(it.tokens, "refresh token")
                    )
                };
                context.show(RotateKey, told).await
            }
        }
    }
}

impl Add {
    async fn run(self, context: &Context) -> Result<Exit> {
        let request = AddSeller {
            id: self.which.id(),
            refresh_token: self.token.read()?,
            marketplaces: self.marketplaces,
            region: self.token.region,
            subscriptions: self.subscriptions,
            missing_marketplace: self.missing_marketplace,
            other_marketplaces: self.other_marketplaces,
            authorised_on: self.authorised_on,
        };
        let shown = context.show(request, |Seller { seller_id, marketplaces, .. }| {
            let next = format!(" Subscribe it with `trueshelf setup --seller {seller_id}`.");
            let next = if context.config.expects_notifications() { next.as_str() } else { "" };
            format!("{seller_id} is added, in {}.{next}", stores(marketplaces))
        });
        shown.await
    }
}

async fn remove(
    seller: SellerId,
    mut unsubscribe: bool,
    is_confirmed: bool,
    context: &Context,
) -> Result<Exit> {
    if !is_confirmed {
        ensure!(
            io::stdin().is_terminal(),
            Usage("there is no terminal to ask in, so nothing was removed: add --yes".to_owned())
        );
        let agrees = |question| input::ask(question).map(|answer| answer.to_lowercase().starts_with('y'));
        if !agrees("Its refresh token will be forgotten. Remove it? [y/N]")? {
            bail!("nothing was removed");
        }
        unsubscribe = unsubscribe || agrees("Delete its subscriptions that go to our destination? [y/N]")?;
    }
    let shown = context.show(RemoveSeller { seller, unsubscribe }, |removed| {
        let subscriptions = if unsubscribe { deleted(removed) } else { "Its subscriptions stay.".to_owned() };
        format!("{} is removed. {subscriptions} `sellers purge` erases its data.", removed.seller_id)
    });
    shown.await
}

fn deleted(done: &Unsubscribed) -> String {
    format!("Deleted {}.", counted(done.unsubscribed.len() as u64, "subscription"))
}

fn stores(ids: &[MarketplaceId]) -> String {
    if ids.is_empty() { "none".to_owned() } else { plain(&listed(ids.iter().map(MarketplaceId::label))) }
}
