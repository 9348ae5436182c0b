//! Reading the audit trail.

use clap::Args;
use schemars::JsonSchema;
use serde::Deserialize;
use trueshelf_core::SellerId;
use trueshelf_core::audit::{AuditAction, AuditEntry};
use trueshelf_store::AuditFilter;

use crate::values::{When, one_of};
use crate::{Access, Call, Concerns, Operation, Page, Paging, Result};

/// List who did what to sellers, clients, tokens, destinations and held messages, the latest first.
#[derive(Debug, Args, Deserialize, JsonSchema)]
pub struct ListAudit {
    /// Only about these sellers and their held messages. An erased seller can be named too.
    #[arg(long, value_delimiter = ',')]
    pub seller: Vec<SellerId>,
    /// Only these actions.
    #[arg(long, value_delimiter = ',', value_parser = one_of::<AuditAction>())]
    pub action: Vec<AuditAction>,
    /// Only what this token or user did.
    #[arg(long, value_name = "NAME")]
    pub by: Option<String>,
    /// Only about the seller, client, token or destination of exactly this name.
    #[arg(long, value_name = "NAME")]
    pub subject: Option<String>,
    /// Only from then on: a date, a time with its offset, or a length of time ago such as 24h.
    #[arg(long, value_name = "WHEN")]
    pub since: Option<When>,
    #[command(flatten)]
    #[schemars(flatten)]
    pub paging: Paging,
}

impl Operation for ListAudit {
    type Output = Page<AuditEntry>;
    const ACCESS: Access = Access::Administer;
    const CONCERNS: Concerns = Concerns::Scope;

    async fn run(self, call: Call<'_>) -> Result<Self::Output> {
        let Self { seller, action, by, subject, since, paging } = self;
        let since = since.map(|when| when.instant("since", call.store().now())).transpose()?;
        let filter = AuditFilter { sellers: seller, actions: action, actor: by, subject, since };
        Ok(call.store().audit_trail(filter, paging.checked()?).await?.into())
    }
}
