use anyhow::Result;

use super::Context;
use crate::exit::Exit;
use crate::output;

pub(super) async fn run(Context { engine, output, .. }: Context) -> Result<Exit> {
    let status = engine.status().await?;
    output.print(&status, || output::status::overview(&status))?;
    Ok(Exit::Done)
}
