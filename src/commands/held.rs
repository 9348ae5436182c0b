use anyhow::{Context as _, Result};
use clap::Subcommand;
use jiff::Timestamp;
use trueshelf_core::SellerId;
use trueshelf_core::event::HeldReason;
use trueshelf_store::{HeldFilter, HeldMessage};

use super::{Context, Paging, one_of};
use crate::exit::Exit;
use crate::output::{ago, fields, moment, plain, shortened, table, with_next};

#[derive(Subcommand)]
pub(super) enum Held {
    /// List held messages, oldest first
    List {
        /// Only those held for this reason
        #[arg(long, value_parser = one_of::<HeldReason>())]
        reason: Option<HeldReason>,
        /// Only those that name this seller
        #[arg(long)]
        seller: Option<SellerId>,
        #[command(flatten)]
        paging: Paging,
    },
    /// Show one, with its body and what to do about it
    Show {
        /// Its id, from `held list`
        id: u64,
    },
}

impl Held {
    pub(super) async fn run(self, Context { engine, output, .. }: Context) -> Result<Exit> {
        let (store, now) = (engine.store(), engine.store().now());
        match self {
            Self::List { reason, seller, paging } => {
                let page = store.held_list(HeldFilter { reason, seller }, paging.into()).await?;
                output.print(&page, || with_next(list(&page.items, now), page.next.as_deref()))?;
            }
            Self::Show { id } => {
                let held =
                    store.held_get(id).await?.with_context(|| format!("no held message has the id {id}"))?;
                output.print(&held, || show(&held, now))?;
            }
        }
        Ok(Exit::Done)
    }
}

fn list(messages: &[HeldMessage], now: Timestamp) -> String {
    let row = |held: &HeldMessage| {
        let (id, reason, count) = (held.id.to_string(), held.reason.to_string(), held.count.to_string());
        [id, reason, count, ago(held.last_at, now), shortened(&held.detail, 100)]
    };
    table(["ID", "REASON", "COUNT", "LAST CAME", "DETAIL"], messages.iter().map(row), "No held messages.")
}

fn show(held: &HeldMessage, now: Timestamp) -> String {
    let mut rows = vec![
        ("Held as", format!("{}: {}", held.reason, held.detail)),
        ("What to do", held.reason.advice().to_owned()),
        ("Came by", held.origin.clone()),
        ("First came", moment(held.first_at, now)),
    ];
    if held.count > 1 {
        rows.push(("Last came", format!("{}; {} times in all", moment(held.last_at, now), held.count)));
    }
    let body = held.body.iter().flat_map(|body| body.lines()).map(|line| format!("\n{}", plain(line)));
    format!("{}\n{}", fields(rows), body.collect::<String>()).trim_end().to_owned()
}
