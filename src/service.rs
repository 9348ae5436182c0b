//! Wiring: the real clock, randomness and network, handed to the engine and the API.

use std::sync::Arc;

use anyhow::{Context, Result, anyhow};
use jiff::Timestamp;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;
use trueshelf_amazon::HttpTransport;
use trueshelf_core::Clock;
use trueshelf_engine::queue::{QueueSource, Sqs};
use trueshelf_engine::{Engine, World};
use trueshelf_store::Store;
use trueshelf_web::Tokens;

use crate::config::Config;

/// What to do about a schema that is behind this program.
#[derive(Clone, Copy)]
pub(crate) enum Schema {
    Migrate,
    Check,
}

pub(crate) fn clock() -> Arc<dyn Clock> {
    Arc::new(Timestamp::now)
}

pub(crate) async fn open(config: &Config, schema: Schema) -> Result<Engine> {
    let store = Store::connect(&config.database()?, clock()).await?;
    match schema {
        Schema::Migrate => store.migrate(&mut fastrand::Rng::new()).await.map(drop)?,
        Schema::Check => store.check_schema().await?,
    }
    Ok(Engine::new(store, config.settings()))
}

/// What a command needs to get listings read. Beside a service it can do without Amazon's credentials,
/// which an operator's shell often lacks.
pub(crate) async fn command_world(config: &Config, engine: &Engine) -> Result<World> {
    if let Err(missing) = config.check_credentials()
        && !engine.status().await?.nodes.iter().any(|node| node.service)
    {
        return Err(missing);
    }
    world()
}

fn world() -> Result<World> {
    let amazon = HttpTransport::new().map_err(|error| anyhow!(error)).context("can't set up HTTPS")?;
    Ok(World { amazon: Arc::new(amazon), queues: Vec::new(), rng: fastrand::Rng::new() })
}

/// The service, with everything that can fail at the start behind it.
pub(crate) struct Service {
    pub(crate) engine: Engine,
    pub(crate) tokens: Tokens,
    world: World,
    listener: TcpListener,
}

impl Service {
    /// `sqs` is awaited only if there is a queue, so that nothing else ever looks for AWS credentials.
    pub(crate) async fn prepare(
        config: &Config,
        schema: Schema,
        sqs: impl Future<Output = Sqs>,
    ) -> Result<Self> {
        config.check_credentials()?;
        let (tokens, mut world) = (Tokens::default(), world()?);
        tokens.replace(config.tokens()?);
        let engine = open(config, schema).await?;
        let listener = TcpListener::bind(config.listen()).await;
        let listener = listener.with_context(|| format!("can't listen on {}", config.listen()))?;

        if !config.queues.is_empty() {
            let sqs = sqs.await;
            world.queues.extend(config.queues.iter().map(|queue| QueueSource {
                name: format!("queue {}", queue.queue.0.name),
                queue: sqs.queue(queue.queue.0.clone()),
                carries: queue.carries,
                pollers: queue.pollers,
            }));
        }
        tracing::info!("listening on http://{}", listener.local_addr()?);
        Ok(Self { engine, tokens, world, listener })
    }

    pub(crate) async fn run(self, stop: CancellationToken) {
        let router = trueshelf_web::router(self.engine.clone(), self.tokens);
        tokio::join!(
            self.engine.serve(self.world, stop.clone()),
            trueshelf_web::serve(self.listener, router, stop)
        );
    }
}
