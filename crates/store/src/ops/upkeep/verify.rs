//! Checking a database against what this program keeps true of it.

use trueshelf_core::database::Verified;

use crate::sql::{Access, Tx, params};
use crate::{Result, Store};

const SAME_LISTING: &str =
    "x.seller_id = l.seller_id AND x.marketplace_id = l.marketplace_id AND x.sku = l.sku";

/// Each invariant, and the rows that break it. `{same}` joins `x` to the listing `l`.
const INVARIANTS: [(&str, &str); 19] = [
    ("no read is ahead of its listing's generation", "listings WHERE applied_generation > generation"),
    (
        "every dirty or failing listing is due",
        "listings WHERE (due_at IS NULL OR cause IS NULL)
             AND (verified_at IS NULL OR generation > applied_generation OR error IS NOT NULL)",
    ),
    (
        "every listing that was read has its snapshot, and no other",
        "listings AS l LEFT JOIN snapshots AS x ON {same}
         WHERE (l.state = 'unknown') <> (x.sku IS NULL) OR (l.state = 'unknown') <> (l.verified_at IS NULL)",
    ),
    (
        "every listing that was read was found once, or named by a notification",
        "listings AS l JOIN snapshots AS x ON {same} WHERE l.state = 'not_found' AND l.named = 0 AND x.document IS NULL",
    ),
    ("every snapshot has its listing", "snapshots AS x WHERE NOT EXISTS (SELECT 1 FROM listings AS l WHERE {same})"),
    ("every issue has its listing", "listing_issues AS x WHERE NOT EXISTS (SELECT 1 FROM listings AS l WHERE {same})"),
    (
        "every problem has its listing, and none closed before it opened",
        "problems AS x WHERE closed_at < opened_at OR NOT EXISTS (SELECT 1 FROM listings AS l WHERE {same})",
    ),
    (
        "no listing that can be bought has a problem that stops sales",
        "problems AS x JOIN listings AS l ON {same}
         WHERE x.closed_at IS NULL AND l.state = 'buyable' AND x.kind NOT IN ('hidden_from_search', 'business_only')",
    ),
    (
        "every pending write check has a read ahead",
        "writes WHERE (verdict = 'pending') <> (settled_at IS NULL) OR (settled_at IS NULL AND (next_read_at IS NULL OR watched = 0))",
    ),
    (
        "every event has raised its listing's generation",
        "(SELECT seller_id, marketplace_id, sku, count(*) AS events FROM inbox WHERE marketplace_id IS NOT NULL
          GROUP BY seller_id, marketplace_id, sku) AS x
         LEFT JOIN listings AS l ON {same} WHERE coalesce(l.generation, 0) < x.events",
    ),
    (
        "each seller's count of events is the inbox's",
        "(SELECT seller_id FROM (SELECT seller_id, events FROM sellers UNION ALL SELECT seller_id, -1 FROM inbox) AS both_sides
          GROUP BY seller_id HAVING sum(events) <> 0) AS wrong",
    ),
    (
        "the counts of listings by state, reason and backlog are right",
        "(SELECT seller_id FROM (SELECT seller_id, kind, name, count FROM tallies
              UNION ALL SELECT seller_id, 'state', state, -1 FROM listings
              UNION ALL SELECT seller_id, 'backlog', l.backlog || ' ' || marketplace_id, -1 FROM listings AS l WHERE due_at IS NOT NULL
              UNION ALL SELECT seller_id, 'problem', kind, -1 FROM problems WHERE closed_at IS NULL
              UNION ALL SELECT seller_id, 'reason', reason_code, -1 FROM snapshots WHERE reason_code IS NOT NULL) AS both_sides
          GROUP BY seller_id, kind, name HAVING sum(count) <> 0) AS wrong",
    ),
    (
        "search knows each listing once, and nothing else",
        "(SELECT sku FROM (SELECT seller_id, marketplace_id, sku, -1 AS times FROM listings
              UNION ALL SELECT seller_id, marketplace_id, sku, 1 FROM search_queue
              UNION ALL SELECT seller_id, marketplace_id, sku, 1 FROM search_texts) AS both_sides
          GROUP BY seller_id, marketplace_id, sku HAVING sum(times) <> 0) AS wrong",
    ),
    (
        "every change lies between the feed's floor and head",
        "changes, feed WHERE sequence <= floor OR sequence > head",
    ),
    (
        "no bin is overbooked, and each knows its count",
        "bins AS b WHERE occupants > max_skus OR (retired = 1 AND occupants > 0)
             OR occupants <> (SELECT count(*) FROM occupants AS o WHERE o.warehouse = b.warehouse AND o.bin = b.code)",
    ),
    (
        "exactly the assigned and the draining have a home, and are in it",
        "assignments AS a WHERE (state IN ('assigned', 'draining')) <> EXISTS (
             SELECT 1 FROM occupants AS o WHERE o.warehouse = a.warehouse AND o.bin = a.bin AND o.sku = a.sku)",
    ),
    (
        "every occupant of a bin is assigned or draining",
        "occupants AS o WHERE NOT EXISTS (
             SELECT 1 FROM assignments AS a WHERE a.sku = o.sku AND a.warehouse = o.warehouse AND a.bin IS NOT NULL)",
    ),
    ("exactly those that wait have a reason", "assignments WHERE (state = 'waiting') <> (reason IS NOT NULL)"),
    (
        "no SKU waits for a bin while one of its class is open",
        "assignments AS a JOIN warehouses AS w ON w.name = a.warehouse LEFT JOIN sku_classes AS c ON c.sku = a.sku
         WHERE a.reason = 'no_free_bin' AND NOT EXISTS (SELECT 1 FROM register_steps) AND EXISTS (SELECT 1 FROM bins AS b WHERE b.warehouse = a.warehouse
             AND b.class = coalesce(c.class, w.default_class, 'standard') AND b.open = 1)",
    ),
];

impl Store {
    /// Checks the file's integrity and each invariant, on one consistent view.
    pub async fn verify(&self) -> Result<Vec<Verified>> {
        self.require_everything()?;
        self.backend.run(Access::Audit, |tx| verify(tx)).await
    }
}

fn verify(tx: &Tx<'_>) -> Result<Vec<Verified>> {
    let mut checks = Vec::new();
    if let Some(problem) = tx.integrity().transpose() {
        let problem = problem.unwrap_or_else(|error| trueshelf_core::chain(&error));
        checks.push(Verified {
            check: "the file is whole",
            problem: Some(problem).filter(|verdict| verdict != "ok"),
        });
    }
    if checks.iter().all(|it| it.problem.is_none()) {
        for (check, offenders) in INVARIANTS {
            let sql = format!("SELECT count(*) FROM {}", offenders.replace("{same}", SAME_LISTING));
            let count: u64 = tx.one(&sql, params![])?.scalar()?;
            checks.push(Verified {
                check,
                problem: (count > 0).then(|| format!("rows that break it: {count}")),
            });
        }
    }
    Ok(checks)
}
