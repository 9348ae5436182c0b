//! The one way in.

use std::sync::Arc;

use jiff::Timestamp;
use tokio_util::sync::CancellationToken;
use trueshelf_core::Scope;
use trueshelf_engine::{Engine, Settings, World};
use trueshelf_store::Store;

use crate::{Access, Caller, Concerns, Error, Result, Tokens};

/// A request, and what to do about it.
pub trait Operation: Send + Sized + 'static {
    type Output: Send;

    const ACCESS: Access;
    const CONCERNS: Concerns;

    /// Only [`App::call`] can make a [`Call`], so no front end can run this for a caller who isn't allowed to.
    fn run(self, call: Call<'_>) -> impl Future<Output = Result<Self::Output>> + Send;
}

/// Opens the ways to Amazon, to queues and to destinations. Most operations need none, so it is called on demand.
pub type Outside = Arc<dyn Fn() -> Result<World, Box<dyn std::error::Error + Send + Sync>> + Send + Sync>;

/// One installation, as its front ends see it. Clones share everything.
#[derive(Clone)]
pub struct App {
    pub(crate) engine: Engine,
    pub(crate) tokens: Tokens,
    outside: Outside,
    /// Ends long polls.
    stop: CancellationToken,
}

impl App {
    pub fn new(engine: Engine, tokens: Tokens, outside: Outside, stop: CancellationToken) -> Self {
        Self { engine, tokens, outside, stop }
    }

    /// Does what `caller` asks for, if its role allows that, as if nothing outside its scope existed.
    pub async fn call<O: Operation>(&self, caller: &Caller, request: O) -> Result<O::Output> {
        caller.require(O::ACCESS)?;
        caller.require_scope_for(O::CONCERNS)?;
        let engine = self.engine.within(&caller.scope);
        request.run(Call { app: self, engine: &engine, caller }).await
    }

    pub fn now(&self) -> Timestamp {
        self.engine.store().now()
    }
}

/// What an operation works with, once its caller has been let in.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    app: &'a App,
    /// Within the caller's scope, unlike the app's own.
    engine: &'a Engine,
    caller: &'a Caller,
}

impl<'a> Call<'a> {
    pub(crate) fn engine(self) -> &'a Engine {
        self.engine
    }

    pub(crate) fn store(self) -> &'a Store {
        self.engine.store()
    }

    pub(crate) fn settings(self) -> Arc<Settings> {
        self.engine.settings()
    }

    pub(crate) fn scope(self) -> &'a Scope {
        &self.caller.scope
    }

    pub(crate) fn file_tokens(self) -> &'a Tokens {
        &self.app.tokens
    }

    pub(crate) fn outside(self) -> Result<World> {
        (self.app.outside)().map_err(Error::Failed)
    }

    pub(crate) fn stop(self) -> &'a CancellationToken {
        &self.app.stop
    }

    /// For an operation of which one form needs more than its [`Operation::ACCESS`].
    pub(crate) fn require(self, access: Access) -> Result<()> {
        Ok(self.caller.require(access)?)
    }

    /// The name to record with whatever the operation changes.
    pub(crate) fn actor(self) -> &'a str {
        &self.caller.name
    }
}
