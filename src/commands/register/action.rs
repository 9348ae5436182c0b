use anyhow::Result;
use trueshelf_app::warehouse::WarehouseAction;

use crate::commands::context::Context;
use crate::exit::Exit;
use crate::output::{plain, register};

/// Does what is asked, and prints `done` and whatever assignments that changed.
pub(super) async fn act(
    context: &Context,
    done: Option<String>,
    request: impl WarehouseAction,
) -> Result<Exit> {
    let shown = context.show(request, |changed| {
        let parts: Vec<_> =
            done.map(|done| plain(&done)).into_iter().chain(register::changed(changed)).collect();
        if parts.is_empty() { "Nothing changed: it was so already.".to_owned() } else { parts.join("\n\n") }
    });
    shown.await
}
