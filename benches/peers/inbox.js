// What both peers on PostgreSQL share: an inbox table, and a Graphile Worker job for each listing, keyed by it.

import { Logger, runMigrations } from "graphile-worker";
import pg from "pg";

/** @typedef {{ identity: string, key: string, body: string }} Event */

/** @param {string} body @returns {Event} */
function decode(body) {
  const { source, detail } = JSON.parse(body);
  const { SubscriptionId, NotificationId } = detail.NotificationMetadata;
  const { SellerId, MarketplaceId, Sku } = detail.Payload;
  return { identity: `${source} ${SubscriptionId} ${NotificationId}`, key: `${SellerId} ${MarketplaceId} ${Sku}`, body };
}

/**
 * Each way to store is one prepared statement, and so one round trip and one commit.
 * @param {string} connectionString an empty database
 * @param {number} connections
 */
export async function openInbox(connectionString, connections) {
  await runMigrations({ connectionString, logger: new Logger(() => () => {}) });
  const pool = new pg.Pool({ connectionString, max: connections });
  await pool.query(`CREATE TABLE inbox (identity text COLLATE "C" PRIMARY KEY, key text, body text, received_at timestamptz DEFAULT now())`);

  const one = `WITH new AS (INSERT INTO inbox VALUES ($1, $2, $3) ON CONFLICT DO NOTHING RETURNING key)
    SELECT 1 FROM new, graphile_worker.add_job('read', job_key => key, job_key_mode => 'preserve_run_at')`;
  const many = `WITH new AS (
      INSERT INTO inbox SELECT * FROM unnest($1::text[], $2::text[], $3::text[]) ON CONFLICT DO NOTHING RETURNING key)
    SELECT count(*) FROM graphile_worker.add_jobs(ARRAY(
      SELECT ('read', '{}', null, null, null, key, null, null)::graphile_worker.job_spec FROM new GROUP BY key ORDER BY key), true)`;
  return {
    /** @param {string[]} bodies */
    async store(bodies) {
      const events = bodies.map(decode);
      const columns = [events.map((it) => it.identity), events.map((it) => it.key), bodies];
      if (bodies.length === 1) await pool.query({ name: "one", text: one, values: columns.flat() });
      else await pool.query({ name: "many", text: many, values: columns });
    },
    /** Gives how many events are stored. */
    async close() {
      const { rows } = await pool.query("SELECT count(*) FROM inbox");
      await pool.end();
      return Number(rows[0].count);
    },
  };
}
