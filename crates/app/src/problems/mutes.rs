//! Saying that a problem needs no attention, and taking that back.

use clap::Args;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use trueshelf_core::problem::{MuteEnd, MuteTarget, Problem, ProblemKind, SkuMute};
use trueshelf_core::{SellerId, Sku};
use trueshelf_store::{MuteScope, NewMute};

use super::zone_or_utc;
use crate::values::{Marketplace, MuteUntil, Remark, Zone, one_of};
use crate::{Access, Call, Concerns, Error, Operation, Page, Paging, Result};

#[derive(Debug, Clone, Default, Args, Deserialize, JsonSchema)]
pub struct WhichProblems {
    /// One problem, by its id. Give either this, or `sku` and `kind`.
    pub id: Option<u64>,
    /// The SKU, with `kind`.
    #[arg(long, allow_hyphen_values = true)]
    pub sku: Option<Sku>,
    /// The kind of problem, with `sku`.
    #[arg(long, value_parser = one_of::<ProblemKind>())]
    pub kind: Option<ProblemKind>,
    /// The SKU's seller. It is needed only if several are configured.
    #[arg(long)]
    pub seller: Option<SellerId>,
    /// Only in this marketplace: a code such as US, or Amazon's id. The default is all of the seller's.
    #[arg(long)]
    pub marketplace: Option<Marketplace>,
}

impl WhichProblems {
    fn checked(self, call: Call<'_>) -> Result<MuteScope> {
        match self {
            Self { id: Some(id), sku: None, kind: None, seller: None, marketplace: None } => {
                Ok(MuteScope::Problem(id))
            }
            Self { id: None, sku: Some(sku), kind: Some(kind), seller, marketplace } => {
                let seller_id = call.named_or_only(seller)?;
                Ok(MuteScope::Sku(MuteTarget {
                    seller_id,
                    marketplace_id: marketplace.map(|it| it.0),
                    sku,
                    kind,
                }))
            }
            _ => Err(Error::invalid("give either `id` alone, or `sku` and `kind`")),
        }
    }
}

/// The open problems that were muted or unmuted.
#[derive(Debug, Serialize, JsonSchema)]
pub struct ProblemsConcerned {
    pub problems: Vec<Problem>,
    /// Whether it also concerns the SKU's later problems of that kind.
    pub includes_later: bool,
}

/// Mute a problem, or one kind for a SKU, so that it is sent to no one and needs no attention.
#[derive(Debug, Default, Args, Deserialize, JsonSchema)]
pub struct MuteProblems {
    #[command(flatten)]
    #[schemars(flatten)]
    pub which: WhichProblems,
    /// `closed`, the default; a date, a time or a length of time such as 7d; or `unmuted`. With `sku`, any but `closed`
    /// also mutes the problems that open meanwhile.
    #[arg(long, value_name = "WHEN")]
    pub until: Option<MuteUntil>,
    /// The time zone in which a date ends, such as Europe/Berlin. The default is UTC.
    #[arg(long, value_name = "ZONE")]
    pub time_zone: Option<Zone>,
    /// Why, for other people.
    #[arg(long, allow_hyphen_values = true)]
    pub note: Option<Remark>,
}

impl Operation for MuteProblems {
    type Output = ProblemsConcerned;
    const ACCESS: Access = Access::Operate;
    const CONCERNS: Concerns = Concerns::Scope;

    async fn run(self, call: Call<'_>) -> Result<ProblemsConcerned> {
        let now = call.store().now();
        let end = self.until.map_or(MuteEnd::Closed, |until| until.0);
        let until = end.time(now, &zone_or_utc(self.time_zone));
        let until = until.map_err(|problem| Error::Invalid(format!("`until`: {problem}")))?;
        let scope = match self.which.checked(call)? {
            MuteScope::Sku(target) if end == MuteEnd::Closed => MuteScope::OpenOfSku(target),
            scope => scope,
        };
        let includes_later = matches!(scope, MuteScope::Sku(_));
        let note = self.note.map(|note| note.0).filter(|note| !note.is_empty());
        let problems = call.store().mute(scope, NewMute { until, note, by: call.actor().to_owned() }).await?;
        Ok(ProblemsConcerned { problems, includes_later })
    }
}

/// End the mute of a problem, or of one kind for a SKU.
#[derive(Debug, Args, Deserialize, JsonSchema)]
pub struct UnmuteProblems {
    #[command(flatten)]
    #[schemars(flatten)]
    pub which: WhichProblems,
}

impl Operation for UnmuteProblems {
    type Output = ProblemsConcerned;
    const ACCESS: Access = Access::Operate;
    const CONCERNS: Concerns = Concerns::Scope;

    async fn run(self, call: Call<'_>) -> Result<ProblemsConcerned> {
        let scope = self.which.checked(call)?;
        let includes_later = matches!(scope, MuteScope::Sku(_));
        let problems = call.store().unmute(scope.clone()).await?;
        tracing::info!(actor = call.actor(), ?scope, "unmuted");
        Ok(ProblemsConcerned { problems, includes_later })
    }
}

/// List the kinds of problem that are muted for a SKU, whether or not one is open.
#[derive(Debug, Default, Args, Deserialize, JsonSchema)]
pub struct ListMutes {
    /// Only these sellers' mutes.
    #[arg(long, value_delimiter = ',')]
    pub seller: Vec<SellerId>,
    /// Only with exactly this SKU.
    #[arg(long, allow_hyphen_values = true)]
    pub sku: Option<Sku>,
    #[command(flatten)]
    #[schemars(flatten)]
    pub paging: Paging,
}

impl Operation for ListMutes {
    type Output = Page<SkuMute>;
    const ACCESS: Access = Access::Read;
    const CONCERNS: Concerns = Concerns::Scope;

    async fn run(self, call: Call<'_>) -> Result<Self::Output> {
        call.check_sellers(&self.seller).await?;
        Ok(call.store().sku_mutes(self.seller, self.sku, self.paging.checked()?).await?.into())
    }
}
