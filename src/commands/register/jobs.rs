use anyhow::Result;
use trueshelf_app::warehouse::{FinishJobs, ListJobs};

use crate::commands::context::Context;
use crate::output::{note, plain};

/// Waits for any large change to the register, so that no command shows or acts on half of one.
pub(crate) async fn once_settled(context: Context) -> Result<Context> {
    if let Some(job) = context.call(ListJobs).await?.first() {
        note(&plain(&format!("Waiting for {job} to end. If it was interrupted, this finishes it.")));
        context.call_unscoped(FinishJobs).await?;
    }
    Ok(context)
}
