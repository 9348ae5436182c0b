//! The command line.

mod changes;
mod clients;
mod context;
mod database;
mod demo;
mod destinations;
mod doctor;
mod held;
mod ingest;
mod init;
mod input;
mod listing_files;
mod listings;
mod problems;
mod reconcile;
mod recover;
mod register;
mod run;
mod seller_changes;
mod seller_choice;
mod sellers;
mod setup;
mod sheet_file;
mod simulate;
mod simulation;
mod sweep;
mod tokens;
mod writes;

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::{CommandFactory, Parser, Subcommand};
use trueshelf_app::Caller;
use trueshelf_app::audit::ListAudit;
use trueshelf_app::status::ShowStatus;
use trueshelf_app::warehouse::{ListMismatches, LookUp};
use trueshelf_app::work::Sweep;
use trueshelf_core::client::ClientName;

use self::context::Context;
use crate::config::Config;
use crate::exit::{Exit, Usage};
use crate::logging;
use crate::output::{self, Output};
use crate::service::{self, Schema};

/// Turns Amazon's listing notifications into a verified copy of your listings, and catalogue events into warehouse bins.
#[derive(Parser)]
#[command(
    version,
    after_help = "Exit codes: 0 done; 1 failed, wholly or partly; 2 wrong usage or configuration; \
    3 all stored, but some of it held."
)]
pub(crate) struct Cli {
    /// The configuration file
    #[arg(
        long,
        global = true,
        value_name = "FILE",
        default_value = Config::DEFAULT_FILE,
        help_heading = "Global options"
    )]
    config: PathBuf,
    /// Print JSON, in the same shapes as the API
    #[arg(long, global = true, help_heading = "Global options")]
    json: bool,
    /// Who is recorded as having done it; by default, your login name
    #[arg(
        long,
        global = true,
        value_name = "NAME",
        env = "TRUESHELF_ACTOR",
        help_heading = "Global options"
    )]
    actor: Option<String>,
    /// See and touch only what these clients have
    #[arg(long, global = true, value_name = "NAME", value_delimiter = ',', help_heading = "Global options")]
    client: Vec<ClientName>,
    /// How to write the log on standard error; TRUESHELF_LOG says how much
    #[arg(
        long,
        global = true,
        value_name = "FORMAT",
        env = "TRUESHELF_LOG_FORMAT",
        default_value = "text",
        help_heading = "Global options"
    )]
    pub(crate) log_format: logging::Format,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Show the whole product on a simulated Amazon, with no account or configuration
    Demo(demo::Options),
    /// Write a first configuration
    Init(init::Init),
    /// Wire up Amazon's notifications: destination, CloudFormation template, subscriptions
    Setup(setup::Setup),
    /// Check every link, and say how to fix what is wrong
    Doctor(doctor::Doctor),
    /// Run the service: consume the queues, serve the API, read what is due
    Run {
        /// Leave the schema alone, and refuse to start if it is behind
        #[arg(long)]
        no_migrate: bool,
    },
    /// Take in events from JSON, a JSON array or JSON Lines
    Ingest(ingest::Ingest),
    /// Read what is due from Amazon, then exit; beside `run`, wait for the service to do it
    Reconcile,
    /// List every SKU and read every listing again, then exit; beside `run`, wait for the service to do it
    Sweep(Sweep),
    /// Drain the dead-letter queues through the ordinary intake
    Recover,
    /// Alerts, backlog, freshness, held events, credentials and time to catch up
    Status,
    /// Look at listings, have them read again, or export them
    #[command(subcommand)]
    Listings(listings::Listings),
    /// See what is wrong with listings, and since when; mute what needs no attention
    #[command(subcommand)]
    Problems(problems::Problems),
    /// Report what broke, what was fixed, what is still open, and the hours that listings couldn't be bought
    Report(problems::Report),
    /// Check that writes to Amazon took effect, and see which didn't
    #[command(subcommand)]
    Writes(writes::Writes),
    /// Deal with messages that couldn't be understood or attributed
    #[command(subcommand)]
    Held(held::Held),
    /// Look at sellers; add, pause, remove or erase one
    #[command(subcommand)]
    Sellers(sellers::Sellers),
    /// Group sellers and warehouses as clients, and see which need attention
    #[command(subcommand)]
    Clients(clients::Clients),
    /// Create, list and revoke tokens
    #[command(subcommand)]
    Tokens(tokens::Tokens),
    Audit(ListAudit),
    /// Look at warehouses, change their settings, or remove one
    #[command(subcommand)]
    Warehouses(register::Warehouses),
    /// Import, list, block and retire bins
    #[command(subcommand)]
    Bins(register::Bins),
    /// Which SKU lives in which bin: import, list, move, release
    #[command(subcommand)]
    Assignments(register::Assignments),
    /// See what was given a bin and is not yet in it, or confirm that it is
    #[command(subcommand)]
    PutAway(register::PutAways),
    /// Look at the catalogue, or seed or repair it from a file
    #[command(subcommand)]
    Products(register::Products),
    /// Say how SKUs must be stored
    #[command(subcommand)]
    Classes(register::Classes),
    /// Say which SKU each of Amazon's stands for
    #[command(subcommand)]
    Aliases(register::Aliases),
    Lookup(LookUp),
    Mismatches(ListMismatches),
    /// Print the change feed
    Changes(changes::Changes),
    /// See how webhooks, Slack and SQS keep up with the feed; test, replay or skip
    #[command(subcommand)]
    Destinations(destinations::Destinations),
    #[command(flatten)]
    Database(database::WholeDatabase),
    /// Serve a simulated Amazon and SQS, and print a configuration that uses them
    Simulate(simulate::Simulate),
    /// Print a script that completes commands and flags in a shell
    Completions {
        /// Which shell
        shell: clap_complete::Shell,
    },
}

impl Cli {
    /// Other commands say what matters in their own words.
    pub(crate) fn default_log(&self) -> &'static str {
        match self.command {
            Command::Run { .. } => "warn,trueshelf=info",
            _ => "off",
        }
    }

    /// A command that ignored `--client` would seem to have kept to it.
    fn check_client(&mut self) -> Result<()> {
        match &mut self.command {
            Command::Tokens(tokens::Tokens::Create(request)) => request.clients.append(&mut self.client),
            Command::Demo(_)
            | Command::Init(_)
            | Command::Setup(_)
            | Command::Doctor(_)
            | Command::Run { .. }
            | Command::Database(_)
            | Command::Simulate(_)
                if !self.client.is_empty() =>
            {
                bail!(Usage("this command concerns the whole installation: leave out --client".to_owned()))
            }
            _ => {}
        }
        Ok(())
    }

    pub(crate) async fn run(mut self) -> Result<Exit> {
        self.check_client()?;
        let output = Output { json: self.json };
        let actor = self.actor.or_else(|| std::env::var("USER").ok()).filter(|name| !name.is_empty());
        let caller = Caller::local(actor.unwrap_or_else(|| "command line".to_owned()));
        let sends_to_destination = matches!(&self.command, Command::Destinations(command) if command.sends());
        let context = async || -> Result<Context> {
            let config = Config::load(&self.config)?;
            // Destinations have secrets, which an operator's shell may lack and no other command needs.
            let settings = if sends_to_destination { config.service_settings()? } else { config.settings() };
            let app = service::app_for_command(&config, settings).await?;
            let caller = app.for_clients(caller.clone(), &self.client).await?;
            Ok(Context { config, app, caller, output })
        };
        let in_register = async || register::once_settled(context().await?).await;
        match self.command {
            Command::Demo(command) => command.run(output).await,
            Command::Init(command) => command.run(&self.config, output),
            Command::Setup(command) => command.run(&Config::load(&self.config)?, output).await,
            Command::Doctor(command) => command.run(&self.config, output).await,
            Command::Run { no_migrate } => {
                run::run(&self.config, if no_migrate { Schema::Check } else { Schema::Migrate }).await
            }
            Command::Ingest(command) => command.run(context().await?).await,
            Command::Reconcile => reconcile::run(context().await?).await,
            Command::Sweep(request) => sweep::run(request, context().await?).await,
            Command::Recover => recover::run(context().await?).await,
            Command::Status => {
                let context = context().await?;
                context
                    .show(ShowStatus, |it| output::status::overview(it, context.caller.scope.is_everything()))
                    .await
            }
            Command::Listings(command) => command.run(context().await?).await,
            Command::Problems(command) => command.run(context().await?).await,
            Command::Report(command) => command.run(context().await?).await,
            Command::Writes(command) => command.run(context().await?).await,
            Command::Held(command) => command.run(context().await?).await,
            Command::Sellers(command) => command.run(context().await?).await,
            Command::Clients(command) => command.run(context().await?).await,
            Command::Tokens(command) => command.run(context().await?).await,
            Command::Audit(request) => context().await?.list(request, output::access::audit_trail).await,
            Command::Warehouses(command) => command.run(in_register().await?).await,
            Command::Bins(command) => command.run(in_register().await?).await,
            Command::Assignments(command) => command.run(in_register().await?).await,
            Command::PutAway(command) => command.run(in_register().await?).await,
            Command::Products(command) => command.run(in_register().await?).await,
            Command::Classes(command) => command.run(in_register().await?).await,
            Command::Aliases(command) => command.run(in_register().await?).await,
            Command::Lookup(request) => register::look_up(request, in_register().await?).await,
            Command::Mismatches(request) => register::mismatches(request, in_register().await?).await,
            Command::Changes(command) => command.run(context().await?).await,
            Command::Destinations(command) => command.run(context().await?).await,
            Command::Database(command) => command.run(&Config::load(&self.config)?, &caller, output).await,
            Command::Simulate(command) => command.run().await,
            Command::Completions { shell } => {
                // Straight to a closed pipe, it would panic.
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Self::command(), "trueshelf", &mut script);
                std::io::stdout().write_all(&script)?;
                Ok(Exit::Done)
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_two_flags_clash_and_every_command_and_flag_has_help() {
        Cli::command().debug_assert();
        let mut commands = vec![Cli::command()];
        while let Some(command) = commands.pop() {
            assert!(command.get_about().is_some(), "{}", command.get_name());
            for flag in command.get_arguments() {
                assert!(flag.get_help().is_some(), "{} of {}", flag.get_id(), command.get_name());
            }
            commands.extend(command.get_subcommands().cloned());
        }
    }
}
