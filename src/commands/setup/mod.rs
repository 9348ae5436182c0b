//! `setup`: wires up notifications, in the one order that loses none: destination, queue, subscriptions.
//!
//! It keeps no record of its own. Each run looks at what Amazon and AWS have, and adds what is missing, so
//! it can be cut off anywhere and run again. It deletes nothing.

mod plan;
mod stack;
mod step;

use std::path::PathBuf;

use anyhow::{Context as _, Result, anyhow, ensure};
use clap::Args;
use serde_json::json;

use super::seller_choice::SellerChoice;
use crate::config::Config;
use crate::exit::{Exit, Usage};
use crate::output::{self, Output, table};
use crate::service;
use plan::Wiring;
use stack::Stack;
use step::{Step, StepState};

#[derive(Args)]
pub(super) struct Setup {
    /// Print the plan, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Where to write the CloudFormation template
    #[arg(long, value_name = "FILE", default_value = "trueshelf-stack.yaml")]
    template: PathBuf,
    /// The AWS region for new destinations; by default, the one that Amazon serves each selling region from
    #[arg(long, value_name = "REGION")]
    aws_region: Option<String>,
    /// The bus, rule and target exist: subscribe without checking a queue
    #[arg(long)]
    assume_ready: bool,
    #[command(flatten)]
    sellers: SellerChoice,
}

impl Setup {
    pub(super) async fn run(self, config: &Config, output: Output) -> Result<Exit> {
        let all = service::settings_with_roster(config).await.unwrap_or_else(|error| {
            output::note(&format!(
                "Sellers that were added are left out, since the database can't be read: {error:#}"
            ));
            config.settings()
        });
        let settings = self.sellers.narrow(&all)?;
        let needs =
            |what: &str| anyhow!(Usage(format!("setup needs {what} under [amazon] in the configuration")));
        let amazon =
            settings.amazon.as_ref().filter(|it| !it.accounts.is_empty()).ok_or_else(|| needs("a seller"))?;
        let application = settings.scope.application_id.as_ref().ok_or_else(|| needs("`application_id`"))?;
        let aws_account = settings.scope.aws_account_id.as_ref().ok_or_else(|| needs("`aws_account_id`"))?;
        config.expects_notifications().then_some(()).ok_or_else(|| needs("`notifications = true`"))?;
        config.missing_credentials(&self.sellers.scope()).next().map_or(Ok(()), Err)?;

        let is_region = |name: &String| {
            name.split('-').count() >= 3
                && name.ends_with(|c: char| c.is_ascii_digit())
                && name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'))
        };
        ensure!(
            self.aws_region.iter().all(is_region),
            Usage("--aws-region takes a name such as us-east-1".to_owned())
        );

        let stack = Stack::new(self.template, aws_account, application);
        let client = service::amazon_client(amazon)?;
        let wiring = Wiring {
            config,
            all: &all,
            chosen: &settings,
            client,
            stack,
            aws_region: self.aws_region,
            assume_ready: self.assume_ready,
        };
        let mut outcome = wiring.go_through(false).await.context("nothing was changed")?;
        let has_work = outcome.steps.iter().any(|step| step.standing == StepState::Create);
        if has_work && !self.dry_run {
            output::note(&format!("The plan:\n\n{}\n", steps(&outcome.steps)));
            outcome =
                wiring.go_through(true).await.context("setup was cut short; it is safe to run again")?;
        }

        let failed = outcome.steps.iter().any(|step| step.standing == StepState::Failed);
        let done =
            outcome.steps.iter().all(|step| matches!(step.standing, StepState::Exists | StepState::Created));
        output.print(&json!({"done": done, "steps": outcome.steps, "next": outcome.next}), || {
            let ending = match (done, self.dry_run) {
                (true, _) => "All is in place. Check it with `trueshelf doctor`.".to_owned(),
                (false, true) => "That was a dry run: nothing was changed.".to_owned(),
                (false, false) => {
                    let remedy = if failed { "put right what failed" } else { "do the above" };
                    format!("{}Setup is NOT finished: {remedy}, and run it again.", outcome.next.concat())
                }
            };
            format!("{}\n\n{ending}", steps(&outcome.steps))
        })?;
        Ok(if done || (self.dry_run && !failed) { Exit::Done } else { Exit::PartlyFailed })
    }
}

fn steps(steps: &[Step]) -> String {
    table(
        ["WHAT", "STANDING", ""],
        steps.iter().map(|it| [it.what.clone(), it.standing.to_string(), it.detail.clone()]),
        "",
    )
}
