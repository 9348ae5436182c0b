//! `run`: the service, under the control of signals.

use std::path::Path;
use std::time::Duration;

use anyhow::{Result, bail};
use tokio::signal::unix::{SignalKind, signal};
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;
use trueshelf_engine::Engine;
use trueshelf_engine::queue::Sqs;
use trueshelf_web::Tokens;

use crate::config::Config;
use crate::exit::Exit;
use crate::service::{Schema, Service};

const ENROL_WITHIN: Duration = Duration::from_secs(2);

pub(super) async fn run(path: &Path, schema: Schema) -> Result<Exit> {
    let mut hangup = signal(SignalKind::hangup())?;
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);

    let config = Config::load(path)?;
    config.check_tokens_for(config.listen())?;
    // Starting can take as long as another node's migration does.
    let service = tokio::select! {
        service = Service::prepare(&config, schema, Sqs::from_environment()) => service?,
        _ = terminate.recv() => return Ok(Exit::Done),
        _ = interrupt.recv() => return Ok(Exit::Done),
    };
    point_out_gaps(&config);
    let (engine, tokens, stop) = (service.engine.clone(), service.tokens.clone(), CancellationToken::new());
    let reloading = engine.task_health("reloading the configuration");
    let mut running = tokio::spawn(service.run(stop.clone()));
    loop {
        tokio::select! {
            ended = &mut running => return Ok(ended.map(|()| Exit::Done)?),
            _ = hangup.recv() => {
                match reload(path, &config, &engine, &tokens).await {
                    Ok(()) => {
                        reloading.succeeded();
                        tracing::info!("configuration reloaded");
                    }
                    Err(error) => reloading.failed(format!("the running configuration stays in force: {error:#}")),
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

async fn reload(path: &Path, at_start: &Config, engine: &Engine, tokens: &Tokens) -> Result<()> {
    let config = Config::load(path)?;
    config.check_credentials()?;
    if (config.database()?, config.listen(), &config.queues)
        != (at_start.database()?, at_start.listen(), &at_start.queues)
    {
        tracing::warn!("changes to `database`, `listen` and [[queues]] take a restart");
    }
    config.check_tokens_for(at_start.listen())?;
    let settings = config.service_settings()?;
    tokens.replace(config.tokens()?);
    // So that a new destination gets all that happens once the reload is logged. Delivery tries again if need be.
    let _ = timeout(ENROL_WITHIN, engine.record_destinations(&settings.destinations)).await;
    engine.reload(settings);
    for name in config.tokens_from_environment() {
        tracing::warn!(
            "the token {name:?} is as it was: only a restart reads the environment again. To revoke it now, take it out of the file"
        );
    }
    point_out_gaps(&config);
    Ok(())
}

fn point_out_gaps(config: &Config) {
    for (gap, fix) in config.gaps() {
        tracing::warn!("{gap}. {fix}, and send SIGHUP");
    }
}
