//! Wiring: the real clock, randomness and network, handed to the engine and the API.

use std::net::SocketAddr;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow};
use jiff::Timestamp;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;
use trueshelf_amazon::{Client, HttpTransport};
use trueshelf_core::Clock;
use trueshelf_engine::queue::{DeadLetters, QueueAddress, QueueSource, Sqs};
use trueshelf_engine::{AmazonSettings, DeliveryClients, Engine, World};
use trueshelf_store::{Store, remove_abandoned_copies};
use trueshelf_web::{Site, Tokens};

use crate::config::Config;

/// What to do about a schema that is behind this program.
#[derive(Clone, Copy)]
pub(crate) enum Schema {
    Migrate,
    /// A command that only looks must not stop the older service that it was run beside.
    MigrateUnlessInUse,
    Check,
}

pub(crate) fn clock() -> Arc<dyn Clock> {
    Arc::new(Timestamp::now)
}

pub(crate) async fn open(config: &Config, schema: Schema) -> Result<Engine> {
    let store = Store::connect(&config.database()?, clock()).await?;
    match schema {
        Schema::Migrate => store.migrate(&mut fastrand::Rng::new()).await.map(drop)?,
        Schema::MigrateUnlessInUse => {
            store.migrate_unless_in_use(&mut fastrand::Rng::new()).await.map(drop)?
        }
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
    world(Sqs::from_environment())
}

fn transport() -> Result<Arc<HttpTransport>> {
    HttpTransport::new().map(Arc::new).map_err(|error| anyhow!(error)).context("can't set up HTTPS")
}

/// `sqs` looks for AWS credentials only once a queue is used.
pub(crate) fn delivery_clients(sqs: Sqs) -> Result<DeliveryClients> {
    Ok(DeliveryClients { http: transport()?, sqs })
}

fn world(sqs: Sqs) -> Result<World> {
    let delivery_clients = delivery_clients(sqs)?;
    Ok(World {
        amazon: delivery_clients.http.clone(),
        queues: Vec::new(),
        dead_letters: Vec::new(),
        delivery_clients,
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
    pub(crate) address: SocketAddr,
    world: World,
    listener: TcpListener,
}

impl Service {
    pub(crate) async fn prepare(config: &Config, schema: Schema, sqs: Sqs) -> Result<Self> {
        config.check_credentials()?;
        let (tokens, settings) = (Tokens::default(), config.service_settings()?);
        tokens.replace(config.tokens()?);
        let engine = open(config, schema).await?;
        if let Some(Err(error)) = engine.store().file().map(remove_abandoned_copies) {
            tracing::warn!("can't remove what a killed backup may have left beside the database: {error}");
        }
        let listener = TcpListener::bind(config.listen()).await;
        let listener = listener.with_context(|| format!("can't listen on {}", config.listen()))?;
        // Before any event can be taken, or a new destination would miss it.
        engine.record_destinations(&settings.destinations).await?;
        engine.reload(settings);

        let queues = config.queues.iter().map(|queue| QueueSource {
            name: config.name_of(queue),
            queue: sqs.queue(queue.queue.0.clone()),
            carries: queue.carries,
            pollers: queue.pollers,
        });
        let world =
            World { queues: queues.collect(), dead_letters: dead_letters(config, &sqs), ..world(sqs)? };
        let address = listener.local_addr()?;
        tracing::info!("listening on http://{address}");
        Ok(Self { engine, tokens, address, world, listener })
    }

    pub(crate) async fn run(self, stop: CancellationToken) {
        let router = trueshelf_web::router(Site {
            engine: self.engine.clone(),
            tokens: self.tokens,
            delivery_clients: self.world.delivery_clients.clone(),
            dead_letters: self.world.dead_letters.clone().into(),
            stop: stop.clone(),
        });
        tokio::join!(
            self.engine.serve(self.world, stop.clone()),
            trueshelf_web::serve(self.listener, router, stop)
        );
    }
}
