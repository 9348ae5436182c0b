//! The live nodes.

use trueshelf_core::node::NodeStatus;

use crate::Result;
use crate::sql::{Row, Tx, params};

pub(super) fn live(tx: &Tx<'_>) -> Result<Vec<NodeStatus>> {
    let rows = tx.query(
        "SELECT id, host, pid, lasting, program, started_at, queues, failing_tasks FROM nodes WHERE expires_at > ?1
         ORDER BY started_at, id",
        params![tx.now],
    )?;
    let node = |row: Row| {
        Ok(NodeStatus {
            id: row.get("id")?,
            host: row.get("host")?,
            pid: row.get("pid")?,
            service: row.get("lasting")?,
            version: row.get("program")?,
            started_at: row.get("started_at")?,
            queues: row.json::<Option<_>>("queues")?.unwrap_or_default(),
            failing_tasks: row.json::<Option<_>>("failing_tasks")?.unwrap_or_default(),
        })
    };
    rows.into_iter().map(node).collect()
}

/// Some live node, described for a message.
pub(crate) fn any_live_node(tx: &Tx<'_>) -> Result<Option<String>> {
    let node = tx.query("SELECT pid, host FROM nodes WHERE expires_at > ?1", params![tx.now])?.pop();
    node.map(|row| Ok(format!("process {} on {}", row.get::<u32>("pid")?, row.get::<String>("host")?)))
        .transpose()
}
