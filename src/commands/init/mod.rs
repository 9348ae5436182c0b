//! `init`: a first configuration, from flags or a few questions. No secret is asked for, or written into it.

use std::fs::{File, OpenOptions};
use std::io::{self, IsTerminal, Read, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use anyhow::{Context as _, Result, anyhow, bail};
use clap::Args;
use serde_json::json;

use super::input;
use crate::config::Config;
use crate::exit::{Exit, Usage};
use crate::output::{Output, or_blank, shell_word};

const TOKEN_FILE: &str = "trueshelf.token";

#[derive(Args)]
pub(super) struct Init {
    /// The seller's merchant token, such as A1EXAMPLESELLER
    #[arg(long, value_name = "ID")]
    seller: Option<String>,
    /// Its marketplaces, such as US,CA or DE,FR
    #[arg(long, alias = "marketplace", value_delimiter = ',', value_name = "CODES")]
    marketplaces: Vec<String>,
    /// The application's LWA client id
    #[arg(long, value_name = "ID")]
    client_id: Option<String>,
    /// The AWS account to get notifications in; without one, sweeps alone keep the copy fresh
    #[arg(long, value_name = "ID")]
    aws_account_id: Option<String>,
    /// The application's own id, amzn1.sp.solution.… or amzn1.sellerapps.app.…, which notifications need
    #[arg(long, value_name = "ID")]
    application_id: Option<String>,
    /// Leave Amazon out, and keep only warehouse bins
    #[arg(long, conflicts_with_all = ["seller", "marketplaces", "client_id", "aws_account_id", "application_id", "endpoint"])]
    no_amazon: bool,
    /// The ARN or URL of the FIFO queue of catalogue events
    #[arg(long, value_name = "QUEUE")]
    catalog_queue: Option<String>,
    /// Use PostgreSQL, with its URL in DATABASE_URL, instead of a SQLite file
    #[arg(long)]
    postgres: bool,
    /// Talk to `trueshelf simulate` at this URL instead of Amazon
    #[arg(long, value_name = "URL")]
    endpoint: Option<String>,
}

/// As TOML writes it.
fn string(text: &str) -> String {
    toml::Value::from(text.trim()).to_string()
}

impl Init {
    pub(super) fn run(mut self, path: &Path, output: Output) -> Result<Exit> {
        if path.exists() {
            bail!(Usage(format!(
                "{} exists already: edit it, or name another with --config",
                path.display()
            )));
        }
        // As from a shell variable that isn't set.
        for id in [&mut self.seller, &mut self.client_id, &mut self.aws_account_id, &mut self.application_id]
        {
            id.take_if(|text| text.trim().is_empty());
        }
        if !self.no_amazon && io::stdin().is_terminal() {
            self.ask()?;
        }
        let mut variables = Vec::from_iter(self.postgres.then(|| "DATABASE_URL".to_owned()));
        let database = if self.postgres { r#"{ env = "DATABASE_URL" }"# } else { r#""trueshelf.db""# };
        let mut text = format!(include_str!("base.toml.in"), database = database, token_file = TOKEN_FILE);
        if !self.no_amazon {
            text += &self.amazon(&mut variables)?;
        }
        if let Some(queue) = &self.catalog_queue {
            text += &format!(
                "\n[[queues]]\nqueue = {}\ncarries = \"catalog\"\ndead_letters = []\n",
                string(queue)
            );
        }
        let folder = std::path::absolute(path)?.parent().unwrap_or(Path::new("/")).to_owned();
        Config::parse(&text, &folder).context(Usage("nothing was written".to_owned()))?;

        let token_file = path.with_file_name(TOKEN_FILE).display().to_string();
        let written = std::fs::create_dir_all(&folder).and_then(|()| write_token(&folder.join(TOKEN_FILE)));
        written.with_context(|| format!("can't write {token_file}"))?;
        let written = File::create_new(path).and_then(|mut file| file.write_all(text.as_bytes()));
        written.with_context(|| format!("can't write {}", path.display()))?;
        let file = path.display().to_string();
        output.print(&json!({"config": file, "token_file": token_file, "environment": variables}), || {
            let exports = variables.iter().map(|name| format!("  export {name}='…'\n")).collect::<String>();
            let option = (file != Config::DEFAULT_FILE).then(|| format!(" --config {}", shell_word(&file)));
            let program = format!("trueshelf{}", or_blank(option));
            let setup = self
                .aws_account_id
                .as_ref()
                .map(|_| format!("  {program} setup     # wires up notifications\n"));
            format!(
                "Wrote {file}; the API's token is in {token_file}. Next:\n\n\
                 {exports}{}  {program} doctor    # checks every link\n  {program} run",
                or_blank(setup)
            )
        })?;
        Ok(Exit::Done)
    }

    fn ask(&mut self) -> Result<()> {
        let complete = self.seller.is_some() && !self.marketplaces.is_empty() && self.client_id.is_some();
        let fill = |answer: &mut Option<String>, question: &str| -> io::Result<()> {
            if answer.is_none() {
                *answer = Some(input::ask(question)?).filter(|text| !text.is_empty());
            }
            Ok(())
        };
        fill(&mut self.seller, "The seller's merchant token (Seller Central: Settings, Account Info)")?;
        if self.marketplaces.is_empty() {
            self.marketplaces.push(input::ask("Its marketplaces, such as US,CA")?);
        }
        fill(&mut self.client_id, "The application's LWA client id (amzn1.application-oa2-client.…)")?;
        if !complete {
            fill(
                &mut self.aws_account_id,
                "An AWS account id, for notifications; or nothing, to start on sweeps alone",
            )?;
        }
        if self.aws_account_id.is_some() {
            fill(
                &mut self.application_id,
                "The application's id (amzn1.sp.solution.… or amzn1.sellerapps.app.…)",
            )?;
        }
        Ok(())
    }

    fn amazon(&self, variables: &mut Vec<String>) -> Result<String> {
        let missing =
            |flag: &str| anyhow!(Usage(format!("give {flag}, or --no-amazon for warehouse bins alone")));
        let seller = self.seller.as_deref().ok_or_else(|| missing("--seller"))?;
        let client_id = self.client_id.as_deref().ok_or_else(|| missing("--client-id"))?;
        if [Some(seller), Some(client_id), self.application_id.as_deref()]
            .into_iter()
            .flatten()
            .chain(self.marketplaces.iter().map(String::as_str))
            .any(|id| ["oa2-cs.", "Atzr|", "Atza|"].iter().any(|mark| id.contains(mark)))
        {
            bail!(Usage(
                "one of those ids is a secret, which doesn't belong in the configuration".to_owned()
            ));
        }
        let mut by_region = std::collections::BTreeMap::<_, Vec<_>>::new();
        for code in self
            .marketplaces
            .iter()
            .flat_map(|codes| codes.split([',', ';', ' ']))
            .filter(|code| !code.is_empty())
        {
            let id = trueshelf_core::MarketplaceId::from_code_or_id(code)?;
            let region = id.region().ok_or_else(|| {
                Usage(format!("{code:?} is no marketplace: use codes such as US, UK or DE"))
            })?;
            by_region.entry(region).or_default().push(string(id.label()));
        }
        if by_region.is_empty() {
            return Err(missing("--marketplaces"));
        }
        if self.aws_account_id.is_some() && self.application_id.is_none() {
            bail!(Usage("notifications also need --application-id".to_owned()));
        }

        // The two are side by side in Amazon's console, and with the wrong one every event is held.
        if self.application_id.as_deref().is_some_and(|id| id.contains("application-oa2-client")) {
            bail!(Usage(
                "--application-id is the client id: give the one that starts amzn1.sp.solution or \
                 amzn1.sellerapps.app"
                    .to_owned()
            ));
        }

        let optional = |key: &str, value: Option<&str>, example: &str| match value {
            Some(value) => format!("{key} = {}", string(value)),
            None => format!("# {key} = {example:?}"),
        };
        let endpoints = self.endpoint.as_deref().map(|url| url.trim_end_matches('/')).map(|url| {
            format!(
                "endpoint = {}\ntoken_endpoint = {}\n",
                string(url),
                string(&format!("{url}/auth/o2/token"))
            )
        });
        let mut text = format!(
            include_str!("amazon.toml.in"),
            client_id = string(client_id),
            endpoints = endpoints.unwrap_or_default(),
            notifications = self.aws_account_id.is_some(),
            application_id =
                optional("application_id", self.application_id.as_deref(), "amzn1.sp.solution.…"),
            aws_account_id = optional("aws_account_id", self.aws_account_id.as_deref(), "111122223333"),
        );
        variables.push("LWA_CLIENT_SECRET".to_owned());
        for (region, codes) in &by_region {
            let variable = if by_region.len() == 1 {
                "LWA_REFRESH_TOKEN".to_owned()
            } else {
                format!("LWA_REFRESH_TOKEN_{region}")
            };
            text += &format!(
                "[[amazon.sellers]]\nid = {}\nrefresh_token = {{ env = {variable:?} }}\nmarketplaces = [{}]\n\n",
                string(seller),
                codes.join(", ")
            );
            variables.push(variable);
        }
        Ok(format!("{}\n", text.trim_end()))
    }
}

/// One that exists is kept: something may be using it.
fn write_token(path: &Path) -> io::Result<()> {
    let mut random = [0; 32];
    File::open("/dev/urandom")?.read_exact(&mut random)?;
    match OpenOptions::new().write(true).create_new(true).mode(0o600).open(path) {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Ok(()),
        file => writeln!(file?, "{}", hex::encode(random)),
    }
}
