//! Wiring: the real clock, randomness and network, handed to the engine and the API.

use std::sync::Arc;

use anyhow::{Context, Result, anyhow};
use jiff::Timestamp;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;
use trueshelf_amazon::{Client, HttpTransport};
use trueshelf_core::Clock;
use trueshelf_engine::queue::{DeadLetters, QueueAddress, QueueSource, Sqs};
use trueshelf_engine::{AmazonSettings, Engine, World};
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

fn transport() -> Result<Arc<HttpTransport>> {
    HttpTransport::new().map(Arc::new).map_err(|error| anyhow!(error)).context("can't set up HTTPS")
}

fn world() -> Result<World> {
    Ok(World {
        amazon: transport()?,
        queues: Vec::new(),
        dead_letters: Vec::new(),
        rng: fastrand::Rng::new(),
    })
}

/// For the few calls of `setup` and `doctor`, which own no seller.
pub(crate) fn amazon_client(settings: &AmazonSettings) -> Result<Arc<Client>> {
    Ok(Client::new(settings.application.clone(), transport()?, Arc::default()))
}

pub(crate) fn dead_letters(config: &Config, sqs: &Sqs) -> Vec<DeadLetters> {
    let all = config
        .queues
        .iter()
        .flat_map(|queue| queue.dead_letters.iter().map(|address| (&address.0, queue.carries)));
    let open = |(address, carries): (&QueueAddress, _)| DeadLetters {
        name: format!("queue {address}"),
        queue: sqs.queue(address.clone()),
        carries,
    };
    all.map(open).collect()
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
            world.dead_letters = dead_letters(config, &sqs);
            world.queues.extend(config.queues.iter().map(|queue| QueueSource {
                name: config.name_of(queue),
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
