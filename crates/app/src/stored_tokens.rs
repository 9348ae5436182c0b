//! Making, listing and revoking tokens while running.

use clap::Args;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use trueshelf_core::client::ClientName;
use trueshelf_core::token::{Reach, TokenStatus};
use trueshelf_core::warehouse::WarehouseId;
use trueshelf_core::{SellerId, quoted};
use trueshelf_store::NewToken;

use crate::clients::check_name;
use crate::tokens::digest;
use crate::values::{When, one_of};
use crate::{Access, Call, Concerns, Error, Operation, Page, Paging, Result, Role};

/// Lets a scanner recognise a leaked secret, and spares the database a look-up of any other text.
pub(crate) const SECRET_PREFIX: &str = "trueshelf_";

/// List the stored tokens and those of the configuration file, without their secrets.
#[derive(Debug, Args, Deserialize, JsonSchema)]
pub struct ListTokens {
    #[command(flatten)]
    #[schemars(flatten)]
    pub paging: Paging,
}

impl Operation for ListTokens {
    type Output = Page<TokenStatus>;
    const ACCESS: Access = Access::Administer;
    const CONCERNS: Concerns = Concerns::Installation;

    async fn run(self, call: Call<'_>) -> Result<Self::Output> {
        let key = |token: &TokenStatus| (token.name.clone(), token.in_file);
        let mut tokens = call.store().tokens().await?;
        tokens.extend(call.file_tokens().statuses());
        tokens.sort_by_key(key);
        Ok(self.paging.checked()?.of_sorted(tokens, key)?.into())
    }
}

/// Make a token, and show its secret once. With no clients, sellers or warehouses, it has everything.
#[derive(Debug, Args, Deserialize, JsonSchema)]
pub struct CreateToken {
    /// What to call it. The name is recorded with all that it does.
    pub name: String,
    /// What it may do.
    #[arg(long, value_parser = one_of::<Role>())]
    pub role: Role,
    /// Limit it to whatever these clients have at the time of each request.
    #[arg(long, value_delimiter = ',')]
    pub clients: Vec<ClientName>,
    /// Limit it to these sellers, beside any clients and warehouses.
    #[arg(long, value_delimiter = ',')]
    pub sellers: Vec<SellerId>,
    /// Limit it to these warehouses, beside any clients and sellers.
    #[arg(long, value_delimiter = ',')]
    pub warehouses: Vec<WarehouseId>,
    /// When it stops working: a length of time such as 90d, a time with its offset, or a date, which includes that day
    /// in UTC. The default is never.
    #[arg(long, value_name = "WHEN")]
    pub expires: Option<When>,
}

/// A new token.
#[derive(Serialize, JsonSchema)]
pub struct CreatedToken {
    #[serde(flatten)]
    pub token: TokenStatus,
    /// It is not stored, and can't be shown again.
    pub secret: String,
}

impl Operation for CreateToken {
    type Output = CreatedToken;
    const ACCESS: Access = Access::Administer;
    const CONCERNS: Concerns = Concerns::Installation;

    async fn run(self, call: Call<'_>) -> Result<CreatedToken> {
        let name = self.name.trim().to_owned();
        check_name(&name)?;
        if call.file_tokens().named(&name).is_some() {
            return Err(Error::Declined(format!("the configuration file has a token {}", quoted(&name))));
        }
        let now = call.store().now();
        let expires_at = self.expires.map(|when| when.0.as_deadline(now, &jiff::tz::TimeZone::UTC));
        let expires_at =
            expires_at.transpose().map_err(|problem| Error::Invalid(format!("`expires`: {problem}")))?;
        if expires_at.is_some_and(|end| end <= now) {
            return Err(Error::invalid("`expires`: that time has passed"));
        }
        let members = call.known_members(self.sellers, self.warehouses).await?;
        let reach = Some(Reach { clients: self.clients.into_iter().collect(), members });
        let secret = random_secret(SECRET_PREFIX)?;
        let token = NewToken {
            name,
            digest: digest(&secret),
            role: self.role.to_string(),
            reach: reach.filter(|reach| !reach.is_empty()),
            expires_at,
        };
        Ok(CreatedToken { token: call.store().create_token(token, call.actor().to_owned()).await?, secret })
    }
}

/// Revoke a stored token, and end its sessions of the console, on every node.
#[derive(Debug, Args, Deserialize, JsonSchema)]
pub struct RevokeToken {
    /// The token's name.
    pub name: String,
}

impl Operation for RevokeToken {
    type Output = TokenStatus;
    const ACCESS: Access = Access::Administer;
    const CONCERNS: Concerns = Concerns::Installation;

    async fn run(self, call: Call<'_>) -> Result<TokenStatus> {
        let name = self.name.trim();
        match call.store().revoke_token(name.to_owned(), call.actor().to_owned()).await.map_err(Error::from) {
            Err(Error::NotFound(_)) if call.file_tokens().named(name).is_some() => {
                Err(Error::Declined(format!(
                    "the token {} is in the configuration file: take it out on every node, and send SIGHUP",
                    quoted(name)
                )))
            }
            revoked => revoked,
        }
    }
}

pub(crate) fn random_secret(prefix: &str) -> Result<String> {
    let mut random = [0; 32];
    getrandom::fill(&mut random).map_err(|error| Error::Failed(error.into()))?;
    Ok(format!("{prefix}{}", hex::encode(random)))
}
