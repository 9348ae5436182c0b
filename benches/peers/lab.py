"""The design that trueshelf started from: Python, SQLite, and one transaction for each event.

lab.py DATABASE EVENTS prints the events a second. It syncs as trueshelf does.
"""

import json
import sqlite3
import sys
import time


def open_database(path: str) -> sqlite3.Connection:
    database = sqlite3.connect(path, isolation_level=None)
    database.executescript("""
        PRAGMA journal_mode = WAL;
        PRAGMA synchronous = FULL;
        CREATE TABLE inbox (source, subscription, id, content, PRIMARY KEY (source, subscription, id));
        CREATE TABLE work (seller, sku, marketplace, generation, PRIMARY KEY (seller, sku, marketplace)) WITHOUT ROWID;
    """)
    return database


def ingest(database: sqlite3.Connection, line: str | bytes) -> None:
    envelope = json.loads(line)
    source, detail = envelope["source"], envelope["detail"]
    metadata, payload = detail["NotificationMetadata"], detail["Payload"]
    identity = (source, metadata["SubscriptionId"], metadata["NotificationId"])
    row = (*identity, json.dumps(detail, sort_keys=True))
    database.execute("BEGIN IMMEDIATE")
    if database.execute("INSERT OR IGNORE INTO inbox VALUES (?,?,?,?)", row).rowcount:
        database.execute(
            "INSERT INTO work VALUES (?, ?, ?, 1) ON CONFLICT DO UPDATE SET generation = generation + 1",
            (payload["SellerId"], payload["Sku"], payload["MarketplaceId"]),
        )
    database.execute("COMMIT")


def main() -> None:
    database = open_database(sys.argv[1])
    with open(sys.argv[2]) as lines:
        started = time.perf_counter()
        for line in lines:
            ingest(database, line)
        seconds = time.perf_counter() - started
    print(database.execute("SELECT sum(generation) FROM work").fetchone()[0] / seconds)


if __name__ == "__main__":
    main()
