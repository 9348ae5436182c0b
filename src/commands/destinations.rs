use anyhow::Result;
use clap::Subcommand;
use trueshelf_app::destinations::{ListDestinations, ReplayDestination, SkipChange, TestDestination};

use super::context::Context;
use crate::exit::Exit;
use crate::output::{self, counted, plain};

#[derive(Subcommand)]
pub(super) enum Destinations {
    List(ListDestinations),
    Test(TestDestination),
    Replay(ReplayDestination),
    Skip(SkipChange),
}

impl Destinations {
    pub(super) async fn run(self, context: Context) -> Result<Exit> {
        match self {
            Self::List(request) => {
                context.list(request, |items| output::destinations::list(items, context.app.now())).await
            }
            Self::Test(request) => {
                let name = request.name.clone();
                let tested = context.call(request).await?;
                context.output.print(&tested, || match &tested.error {
                    None => plain(&format!("{name} took the test in {} ms.", tested.elapsed_ms)),
                    Some(error) => plain(&format!("{name} did NOT take the test: {error}.")),
                })?;
                Ok(if tested.delivered { Exit::Done } else { Exit::PartlyFailed })
            }
            Self::Replay(request) => {
                let shown = context.show(request, |moved| {
                    let behind = counted(moved.behind, "change");
                    plain(&format!(
                        "{} goes on after {}, with {behind} to look at.",
                        moved.name, moved.cursor
                    ))
                });
                shown.await
            }
            Self::Skip(request) => {
                context
                    .show(request, |moved| plain(&format!("{} passes over {}.", moved.name, moved.cursor)))
                    .await
            }
        }
    }
}
