//! `run`: the service, under the control of signals.

use std::path::Path;

use anyhow::{Result, bail};
use tokio::signal::unix::{SignalKind, signal};
use trueshelf_app::App;
use trueshelf_engine::queue::Sqs;

use crate::config::Config;
use crate::exit::Exit;
use crate::service::{Reloader, Schema, Service};

pub(super) async fn run(path: &Path, schema: Schema) -> Result<Exit> {
    let mut hangup = signal(SignalKind::hangup())?;
    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;

    let config = Config::load(path)?;
    config.check_tokens_for(config.listen())?;
    // Starting can take as long as another node's migration does.
    let service = tokio::select! {
        service = Service::prepare(&config, schema, Sqs::from_environment()) => service?,
        _ = terminate.recv() => return Ok(Exit::Done),
        _ = interrupt.recv() => return Ok(Exit::Done),
    };
    let app = service.app.clone();
    point_out_gaps(&config, &app).await;
    let reloader = service.reloader();
    let stop = service.stop.clone();
    let mut running = tokio::spawn(service.run());
    loop {
        tokio::select! {
            ended = &mut running => return Ok(ended.map(|()| Exit::Done)?),
            _ = hangup.recv() => {
                match reload(path, &config, &reloader, &app).await {
                    Ok(()) => {
                        reloader.health.succeeded();
                        tracing::info!("configuration reloaded");
                    }
                    Err(error) => reloader.health.failed(format!("the running configuration stays in force: {error:#}")),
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

async fn reload(path: &Path, at_start: &Config, reloader: &Reloader, app: &App) -> Result<()> {
    let config = Config::load(path)?;
    config.check_credentials()?;
    if (config.database()?, config.listen(), &config.queues)
        != (at_start.database()?, at_start.listen(), &at_start.queues)
    {
        tracing::warn!("changes to `database`, `listen` and [[queues]] take a restart");
    }
    config.check_tokens_for(at_start.listen())?;
    reloader.put_in_force(&config).await?;
    for name in config.tokens_from_environment() {
        tracing::warn!(
            "the token {name:?} is as it was: only a restart reads the environment again. To revoke it now, take it out of the file"
        );
    }
    point_out_gaps(&config, app).await;
    Ok(())
}

async fn point_out_gaps(config: &Config, app: &App) {
    for (gap, fix) in config.gaps(app.has_tokens().await.unwrap_or(true)) {
        tracing::warn!("{gap}. {fix}, and send SIGHUP");
    }
}
