#!/usr/bin/env python3
"""Keeps a table in another database in step with trueshelf's listings.

TRUESHELF_TOKEN=… examples/mirror.py http://127.0.0.1:8420 mirror.db
"""

import json
import os
import sqlite3
import sys
from typing import Any
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import Request, urlopen

if len(sys.argv) != 3:
    sys.exit(__doc__)
URL, DATABASE = sys.argv[1:]
db = sqlite3.connect(DATABASE)
db.executescript("""
    CREATE TABLE IF NOT EXISTS listings (
        seller, marketplace, sku, version, state, title, PRIMARY KEY (seller, marketplace, sku));
    CREATE TABLE IF NOT EXISTS place (cursor);
""")


def get(path: str, **params: str) -> Any:
    token = {"Authorization": f"Bearer {os.environ['TRUESHELF_TOKEN']}"}
    with urlopen(
        Request(f"{URL}{path}?{urlencode(params)}", headers=token), timeout=60
    ) as answer:
        return json.load(answer)


def keep(listing: dict[str, Any]) -> None:
    """The list and the feed overlap, so the higher version wins."""
    db.execute(
        """INSERT INTO listings VALUES (:seller_id, :marketplace_id, :sku, :version, :state, :title)
           ON CONFLICT DO UPDATE SET version = :version, state = :state, title = :title WHERE version < :version""",
        listing,
    )


def copy_all() -> None:
    page = get("/v1/listings")
    db.execute("DELETE FROM listings")
    db.execute("INSERT INTO place VALUES (?)", [page["feed_cursor"]])
    while True:
        for listing in page["items"]:
            keep(listing)
        if not page["next"]:
            return
        page = get("/v1/listings", after=page["next"])


def follow(cursor: str) -> None:
    page = get("/v1/changes", after=cursor, type="listing.*,seller.purged", wait="30s")
    for change in page["items"]:
        if change["type"] == "seller.purged":
            db.execute("DELETE FROM listings WHERE seller = :seller_id", change["data"])
        else:
            keep(change["data"]["after"])
    db.execute("UPDATE place SET cursor = ?", [page["next"]])


while True:
    # The rows and the cursor commit together, so it can be stopped at any moment and started again.
    with db:
        place = db.execute("SELECT cursor FROM place").fetchone()
        try:
            if place:
                follow(place[0])
            else:
                copy_all()
        except HTTPError as error:
            if error.code != 410:
                raise
            db.execute("DELETE FROM place")
