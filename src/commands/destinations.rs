use anyhow::Result;
use clap::Subcommand;
use trueshelf_engine::queue::Sqs;
use trueshelf_store::{FeedCursor, PageRequest, ReplayFrom};

use super::{Context, Paging, not_found_is_usage};
use crate::exit::Exit;
use crate::output::{self, counted, plain, with_next};
use crate::service;

#[derive(Subcommand)]
pub(super) enum Destinations {
    /// How far each has got, and why any is stuck
    List(Paging),
    /// Send a `destination.test`, as a change would be sent
    Test {
        /// Its name in the configuration
        name: String,
    },
    /// Have a destination go on from another place in the feed
    Replay {
        /// Its name in the configuration
        name: String,
        /// Go on after this cursor; `oldest` is all that is kept, and `now` passes over all that waits
        #[arg(long, visible_alias = "from", value_name = "CURSOR")]
        after: ReplayFrom,
    },
    /// Pass over the change that a receiver refuses
    Skip {
        /// Its name in the configuration
        name: String,
        /// Only if it is stuck at this change
        #[arg(long)]
        cursor: Option<FeedCursor>,
    },
}

impl Destinations {
    pub(super) async fn run(self, Context { config, engine, output, actor }: Context) -> Result<Exit> {
        let store = engine.store();
        match self {
            Self::List(paging) => {
                let page =
                    PageRequest::from(paging).of_sorted(store.destinations().await?, |it| it.name.clone())?;
                output.print(&page, || {
                    with_next(output::destinations::list(&page.items, store.now()), page.next.as_deref())
                })?;
            }
            Self::Test { name } => {
                engine.reload(config.service_settings()?);
                let delivery_clients = service::delivery_clients(Sqs::from_environment())?;
                let tested = engine
                    .test_destination(&name, &actor, &delivery_clients)
                    .await
                    .map_err(not_found_is_usage)?;
                output.print(&tested, || match &tested.error {
                    None => plain(&format!("{name} took the test in {} ms.", tested.elapsed_ms)),
                    Some(error) => plain(&format!("{name} did NOT take the test: {error}.")),
                })?;
                return Ok(if tested.delivered { Exit::Done } else { Exit::PartlyFailed });
            }
            Self::Replay { name, after } => {
                let moved =
                    engine.replay_destination(name, after, &actor).await.map_err(not_found_is_usage)?;
                let behind = counted(moved.behind, "change");
                output.print(&moved, || {
                    plain(&format!(
                        "{} goes on after {}, with {behind} to look at.",
                        moved.name, moved.cursor
                    ))
                })?;
            }
            Self::Skip { name, cursor } => {
                let moved = engine.skip_refused(name, cursor, &actor).await.map_err(not_found_is_usage)?;
                output.print(&moved, || plain(&format!("{} passes over {}.", moved.name, moved.cursor)))?;
            }
        }
        Ok(Exit::Done)
    }
}
