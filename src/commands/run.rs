//! `run`: the service, under the control of signals.

use std::path::Path;

use anyhow::{Result, bail};
use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;
use trueshelf_engine::Engine;
use trueshelf_engine::queue::Sqs;
use trueshelf_web::Tokens;

use crate::config::Config;
use crate::exit::Exit;
use crate::service::{Schema, Service};

pub(super) async fn run(path: &Path, schema: Schema) -> Result<Exit> {
    let mut hangup = signal(SignalKind::hangup())?;
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);

    let config = Config::load(path)?;
    // Starting can take as long as another node's migration does.
    let service = tokio::select! {
        service = Service::prepare(&config, schema, Sqs::from_environment()) => service?,
        _ = terminate.recv() => return Ok(Exit::Done),
        _ = interrupt.recv() => return Ok(Exit::Done),
    };
    point_out_gaps(&config)?;
    let (engine, tokens, stop) = (service.engine.clone(), service.tokens.clone(), CancellationToken::new());
    let mut running = std::pin::pin!(service.run(stop.clone()));
    loop {
        tokio::select! {
            () = &mut running => return Ok(Exit::Done),
            _ = hangup.recv() => {
                match reload(path, &config, &engine, &tokens) {
                    Ok(()) => tracing::info!("configuration reloaded"),
                    Err(error) => tracing::error!("the running configuration stays in force: {error:#}"),
                }
                continue;
            }
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
        if stop.is_cancelled() {
            bail!("stopped without waiting; whatever wasn't acknowledged will come again");
        }
        tracing::info!("stopping once the work in hand is done; signal again to stop at once");
        stop.cancel();
    }
}

fn reload(path: &Path, at_start: &Config, engine: &Engine, tokens: &Tokens) -> Result<()> {
    let config = Config::load(path)?;
    config.check_credentials()?;
    if (config.database()?, config.listen(), &config.queues)
        != (at_start.database()?, at_start.listen(), &at_start.queues)
    {
        tracing::warn!("changes to `database`, `listen` and [[queues]] take a restart");
    }
    tokens.replace(config.tokens()?);
    engine.reload(config.settings());
    point_out_gaps(&config)
}

fn point_out_gaps(config: &Config) -> Result<()> {
    if config.tokens()?.is_empty() {
        tracing::warn!(
            "no token is configured, so the API lets no one in: add [[http.tokens]] and send SIGHUP"
        );
    }
    for part in config.without_effect() {
        tracing::warn!("{part} has no effect in this version");
    }
    Ok(())
}
