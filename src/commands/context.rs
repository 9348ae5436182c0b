//! What a command that works on the data starts from.

use anyhow::Result;
use serde::Serialize;
use trueshelf_app::status::ShowStatus;
use trueshelf_app::{App, Caller, Operation, Page};

use crate::config::Config;
use crate::exit::Exit;
use crate::output::{Output, with_next};

pub(super) struct Context {
    pub(super) config: Config,
    pub(super) app: App,
    pub(super) caller: Caller,
    pub(super) output: Output,
}

impl Context {
    pub(super) async fn call<O: Operation>(&self, request: O) -> trueshelf_app::Result<O::Output> {
        self.app.call(&self.caller, request).await
    }

    /// The same, whatever `--client` says: for the work of a node, which no client's view can do.
    pub(super) async fn call_unscoped<O: Operation>(&self, request: O) -> trueshelf_app::Result<O::Output> {
        self.app.call(&Caller::local(self.caller.name.clone()), request).await
    }

    /// Prints the answer to a request, as JSON or in `words`.
    pub(super) async fn show<O>(&self, request: O, words: impl FnOnce(&O::Output) -> String) -> Result<Exit>
    where
        O: Operation<Output: Serialize>,
    {
        let answer = self.call(request).await?;
        self.output.print(&answer, || words(&answer))?;
        Ok(Exit::Done)
    }

    pub(super) async fn list<O, T>(&self, request: O, words: impl FnOnce(&[T]) -> String) -> Result<Exit>
    where
        O: Operation<Output = Page<T>>,
        T: Serialize,
    {
        self.show(request, |page| with_next(words(&page.items), page.next.as_deref())).await
    }

    /// Beside a service a command can do without Amazon's credentials, which an operator's shell often lacks.
    pub(super) async fn require_a_reader(&self) -> Result<()> {
        match self.config.check_credentials() {
            Err(missing) if !self.call_unscoped(ShowStatus).await?.nodes.iter().any(|node| node.service) => {
                Err(missing)
            }
            _ => Ok(()),
        }
    }
}
