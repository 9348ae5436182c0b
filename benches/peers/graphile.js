// graphile.js DATABASE EVENTS BATCH CONNECTIONS prints the events a second.

import { readFileSync } from "node:fs";
import { openInbox } from "./inbox.js";

const [database = "", file = "", batch, connections] = process.argv.slice(2);
const inbox = await openInbox(database, Number(connections));

const started = performance.now();
const lines = readFileSync(file, "utf8").trimEnd().split("\n");
let next = 0;
async function work() {
  while (next < lines.length) await inbox.store(lines.slice(next, (next += Number(batch))));
}
await Promise.all(Array.from({ length: Number(connections) }, work));
const seconds = (performance.now() - started) / 1000;
console.log((await inbox.close()) / seconds);
