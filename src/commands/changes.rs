use anyhow::Result;
use clap::Args;
use trueshelf_app::changes::{FindEndOfFeed, ListChanges};
use trueshelf_app::values::Wait;

use super::context::Context;
use crate::exit::Exit;
use crate::output::{change, with_next};

#[derive(Args)]
pub(super) struct Changes {
    #[command(flatten)]
    request: ListChanges,
    /// Go on printing changes as they happen; with --json, one to a line
    #[arg(long, short)]
    follow: bool,
    /// Skip all that is in the feed already
    #[arg(long, conflicts_with = "after")]
    from_now: bool,
}

impl Changes {
    pub(super) async fn run(self, context: Context) -> Result<Exit> {
        let Self { mut request, follow, from_now } = self;
        if from_now {
            request.paging.after = Some(context.call(FindEndOfFeed).await?.to_string());
        }
        if follow {
            request.wait = Some(Wait::LONGEST);
        }
        loop {
            let page = context.call(request.clone()).await?;
            request.paging.after = Some(page.next.to_string());
            if follow {
                page.items
                    .iter()
                    .try_for_each(|item| context.output.print_line(item, || change::line(item)))?;
            } else if !page.items.is_empty() || !page.more {
                let lines: Vec<_> = page.items.iter().map(change::line).collect();
                let text = if lines.is_empty() { "No changes.".to_owned() } else { lines.join("\n") };
                context.output.print(&page, || {
                    with_next(text, request.paging.after.as_deref().filter(|_| page.more))
                })?;
                return Ok(Exit::Done);
            }
        }
    }
}
