//! Wiring: the real clock, randomness and network, handed to the engine and to `app`.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use jiff::Timestamp;
use tokio::net::TcpListener;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;
use trueshelf_amazon::{Client, HttpTransport};
use trueshelf_app::{App, Outside, Tokens};
use trueshelf_core::Clock;
use trueshelf_core::roster::Roster;
use trueshelf_engine::queue::{DeadLetters, QueueAddress, QueueSource, Sqs};
use trueshelf_engine::{AmazonSettings, DeliveryClients, Engine, Settings, TaskHealth, World};
use trueshelf_store::{Database, Store, remove_abandoned_copies};

use crate::config::Config;

const RECORD_DESTINATIONS_WITHIN: Duration = Duration::from_secs(2);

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

async fn open(config: &Config, schema: Schema, settings: Settings) -> Result<Engine> {
    let store = Store::connect(&config.database()?, clock()).await?;
    match schema {
        Schema::Migrate => store.migrate(&mut fastrand::Rng::new()).await.map(drop)?,
        Schema::MigrateUnlessInUse => {
            store.migrate_unless_in_use(&mut fastrand::Rng::new()).await.map(drop)?
        }
        Schema::Check => store.check_schema().await?,
    }
    let engine = Engine::new(store, settings);
    engine.load_roster().await?;
    Ok(engine)
}

/// The settings with the database's sellers, for a command that must neither create nor migrate it.
pub(crate) async fn settings_with_roster(config: &Config) -> Result<Settings> {
    let roster = match config.database()? {
        Database::Sqlite(path) if !path.exists() => Roster::default(),
        database => Store::connect(&database, clock()).await?.roster_if_any().await?,
    };
    Ok(config.settings().with_roster(&roster))
}

/// The service runs on, and takes in those sellers' notifications.
fn point_out_key_fault(engine: &Engine) {
    if let Some(fault) = engine.settings().key_fault() {
        tracing::error!("sellers that were added can't be read until this is put right: {fault}");
    }
}

pub(crate) async fn app_for_command(config: &Config, settings: Settings) -> Result<App> {
    let engine = open(config, Schema::MigrateUnlessInUse, settings).await?;
    let tokens = Tokens::default();
    tokens.replace(config.tokens_without_secrets());
    Ok(App::new(engine, tokens, outside(config, Sqs::from_environment()), CancellationToken::new()))
}

fn transport() -> Result<Arc<HttpTransport>> {
    HttpTransport::new().map(Arc::new).map_err(|error| anyhow!(error)).context("can't set up HTTPS")
}

/// `sqs` looks for AWS credentials only once a queue is used.
fn outside(config: &Config, sqs: Sqs) -> Outside {
    let dead_letters = dead_letters(config, &sqs);
    Arc::new(move || {
        let http = transport()?;
        Ok(World {
            amazon: http.clone(),
            queues: Vec::new(),
            dead_letters: dead_letters.clone(),
            delivery_clients: DeliveryClients { http, sqs: sqs.clone() },
            rng: fastrand::Rng::new(),
        })
    })
}

/// For the few calls of `setup` and `doctor`, which own no seller.
pub(crate) fn amazon_client(settings: &AmazonSettings) -> Result<Arc<Client>> {
    Ok(Client::new(settings.application.clone(), transport()?, Arc::default()))
}

fn dead_letters(config: &Config, sqs: &Sqs) -> Vec<DeadLetters> {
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
    pub(crate) app: App,
    pub(crate) address: SocketAddr,
    /// Has it finish what is in hand, and end.
    pub(crate) stop: CancellationToken,
    engine: Engine,
    tokens: Tokens,
    world: World,
    listener: TcpListener,
}

impl Service {
    pub(crate) async fn prepare(config: &Config, schema: Schema, sqs: Sqs) -> Result<Self> {
        config.check_credentials()?;
        let settings = config.service_settings()?;
        let tokens = Tokens::default();
        tokens.replace(config.tokens()?);
        let engine = open(config, schema, settings).await?;
        point_out_key_fault(&engine);
        if let Some(Err(error)) = engine.store().file().map(remove_abandoned_copies) {
            tracing::warn!("can't remove what a killed backup may have left beside the database: {error}");
        }
        let listener = TcpListener::bind(config.listen()).await;
        let listener = listener.with_context(|| format!("can't listen on {}", config.listen()))?;
        // Before any event can be taken, or a new destination would miss it.
        engine.record_destinations(&engine.settings().destinations).await?;

        let queues = config.queues.iter().map(|queue| QueueSource {
            name: config.name_of(queue),
            queue: sqs.queue(queue.queue.0.clone()),
            carries: queue.carries,
            pollers: queue.pollers,
        });
        let outside = outside(config, sqs.clone());
        let world = World { queues: queues.collect(), ..outside().map_err(anyhow::Error::from_boxed)? };
        let stop = CancellationToken::new();
        let app = App::new(engine.clone(), tokens.clone(), outside, stop.clone());
        let address = listener.local_addr()?;
        tracing::info!("listening on http://{address}");
        Ok(Self { app, address, stop, engine, tokens, world, listener })
    }

    pub(crate) fn reloader(&self) -> Reloader {
        let health = self.engine.task_health("reloading the configuration");
        Reloader { engine: self.engine.clone(), tokens: self.tokens.clone(), health }
    }

    pub(crate) async fn run(self) {
        // In this order, so that no request finds the node ready before its tasks have started.
        tokio::join!(
            biased;
            self.engine.serve(self.world, self.stop.clone()),
            trueshelf_web::serve(self.listener, trueshelf_web::router(self.app), self.stop)
        );
    }
}

/// Changes the configuration of a service while it runs.
pub(crate) struct Reloader {
    engine: Engine,
    tokens: Tokens,
    pub(crate) health: TaskHealth,
}

impl Reloader {
    pub(crate) async fn put_in_force(&self, config: &Config) -> Result<()> {
        let settings = config.service_settings()?;
        self.tokens.replace(config.tokens()?);
        // So that a new destination gets all that happens once the reload is logged. Delivery tries again if need be.
        let _ = timeout(RECORD_DESTINATIONS_WITHIN, self.engine.record_destinations(&settings.destinations))
            .await;
        self.engine.reload(settings);
        point_out_key_fault(&self.engine);
        Ok(())
    }
}
