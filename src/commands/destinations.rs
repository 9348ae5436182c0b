use anyhow::Result;
use clap::Subcommand;
use trueshelf_app::destinations::{
    ListDestinations, ListSkipped, ReplayDestination, ResendChange, ResumeDestination, SkipChange,
    TestDestination, Tested,
};

use super::context::Context;
use crate::exit::Exit;
use crate::output::{self, counted, plain};

#[derive(Subcommand)]
pub(super) enum Destinations {
    List(ListDestinations),
    Test(TestDestination),
    Replay(ReplayDestination),
    Skip(SkipChange),
    Skipped(ListSkipped),
    Resend(ResendChange),
    Resume(ResumeDestination),
}

impl Destinations {
    /// Whether the command itself sends something, and so needs the destinations' secrets.
    pub(super) fn sends(&self) -> bool {
        matches!(self, Self::Test(_) | Self::Resend(_))
    }

    pub(super) async fn run(self, context: Context) -> Result<Exit> {
        let now = context.app.now();
        match self {
            Self::List(request) => {
                context.list(request, |items| output::destinations::list(items, now)).await
            }
            Self::Test(request) => {
                let name = request.name.clone();
                tell(&context, &name, "the test", &context.call(request).await?)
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
            Self::Skip(request) => context.show(request, output::destinations::passed_over).await,
            Self::Skipped(request) => {
                context.list(request, |items| output::destinations::skipped(items, now)).await
            }
            Self::Resend(request) => {
                let name = request.name.clone();
                tell(&context, &name, "the change", &context.call(request).await?)
            }
            Self::Resume(request) => {
                let shown = context.show(request, |resumed| {
                    plain(&format!(
                        "{} goes on, with {} to look at.",
                        resumed.name,
                        counted(resumed.behind, "change")
                    ))
                });
                shown.await
            }
        }
    }
}

fn tell(context: &Context, name: &str, what: &str, sent: &Tested) -> Result<Exit> {
    context.output.print(sent, || plain(&sent.in_words(name, what)))?;
    Ok(if sent.delivered { Exit::Done } else { Exit::PartlyFailed })
}
