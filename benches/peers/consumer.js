// consumer.js DATABASE QUEUE_URL POLLERS stores what comes, and deletes it after the commit, until it is ended.

import { SQSClient } from "@aws-sdk/client-sqs";
import { Consumer } from "sqs-consumer";
import { openInbox } from "./inbox.js";

const [database = "", queueUrl = "", pollers] = process.argv.slice(2);
const inbox = await openInbox(database, 10);
const sqs = new SQSClient({ requestHandler: { httpAgent: { maxSockets: 256 } } });

/** @param {import("@aws-sdk/client-sqs").Message[]} messages */
async function handleMessageBatch(messages) {
  await inbox.store(messages.map((message) => message.Body ?? ""));
  return messages;
}

for (let poller = 0; poller < Number(pollers); poller++) {
  const consumer = Consumer.create({ queueUrl, sqs, batchSize: 10, waitTimeSeconds: 20, handleMessageBatch });
  for (const event of /** @type {const} */ (["error", "processing_error"])) consumer.on(event, console.error);
  consumer.start();
}
