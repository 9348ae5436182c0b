"""Uses the client that openapi-python-client made, on a running demo: use_client.py URL OPENAPI_JSON API_TS"""

import importlib
import io
import json
import pkgutil
import re
import sys
import time
from pathlib import Path

from trueshelf_client import AuthenticatedClient, api, models
from trueshelf_client.api.changes import changes
from trueshelf_client.api.listings import listings
from trueshelf_client.api.warehouse_actions import bins_block
from trueshelf_client.api.warehouse_files import bins_import
from trueshelf_client.types import UNSET, File

LISTING_CHANGES = (
    models.ListingChange,
    models.ListingIssueChange,
    models.ListingContentChange,
)

url, document, typescript = sys.argv[1:]
client = AuthenticatedClient(url, token="simulated", raise_on_unexpected_status=True)
operations = {
    operation["operationId"]: (method, operation)
    for methods in json.loads(Path(document).read_text())["paths"].values()
    for method, operation in methods.items()
}
modules = {
    module.name.rpartition(".")[2]: importlib.import_module(module.name)
    for module in pkgutil.walk_packages(api.__path__, f"{api.__name__}.")
    if not module.ispkg
}


def both_clients_have_every_operation():
    assert len(operations) > 50
    assert set(modules) == set(operations), set(operations) ^ set(modules)
    types = Path(typescript).read_text()
    assert set(re.findall(r'operations\["(\w+)"\]', types)) == set(operations)


def every_answer_that_needs_no_parameter_is_understood():
    for name, (method, operation) in operations.items():
        parameters = operation.get("parameters", [])
        if method == "get" and not any(it.get("required") for it in parameters):
            answer = modules[name].sync_detailed(client=client)
            assert answer.status_code == (400 if name == "lookup" else 200), name
            assert answer.parsed is not None, name


def a_file_and_an_action_get_through():
    file = File(io.BytesIO(b"warehouse,bin\nLYON,A-1\n"))
    assert bins_import.sync(client=client, body=file).created == 1
    body = models.BinsBlockBody(
        warehouse="LYON", bin_="A-1", direction=models.Blocked.IN
    )
    assert bins_block.sync_detailed(client=client, body=body).status_code == 200
    refused = listings.sync(client=client, marketplace=["US", "USA"])
    assert isinstance(refused, models.Problem) and "USA" in refused.detail


def key(listing):
    return listing.seller_id, listing.marketplace_id, listing.sku


def all_listings():
    """Gives them by key, and the first page's place in the feed."""
    found, cursors, after = {}, [], UNSET
    while after is not None:
        page = listings.sync(client=client, limit=200, after=after)
        found |= {key(listing): listing for listing in page.items}
        cursors.append(page.feed_cursor)
        after = page.next_
    return found, cursors[0]


def follow(copy, cursor, until):
    """Keeps `copy` in step up to the cursor `until`, and gives the classes of `data` that it met."""
    met = set()
    while cursor < until:
        page = changes.sync(client=client, after=cursor, limit=1000, wait="5s")
        for change in page.items:
            met.add(type(change.data))
            if isinstance(change.data, LISTING_CHANGES):
                listing = change.data.after
                assert isinstance(listing.state, models.ListingState)
                known = copy.get(key(listing))
                if known is None or known.version < listing.version:
                    copy[key(listing)] = listing
        cursor = page.next_
    return met


def a_mirror_follows_the_feed():
    deadline = time.monotonic() + 120
    copy, start = all_listings()
    listed = {name: listing.version for name, listing in copy.items()}
    truth = copy
    # The demo keeps trading, so listings that were in the copy soon change.
    while (
        sum(truth[name].version > listed[name] for name in listed if name in truth) < 5
    ):
        assert time.monotonic() < deadline, "no listing changed"
        time.sleep(0.5)
        truth, _ = all_listings()
        if not listed:
            copy, start = all_listings()
            listed = {name: listing.version for name, listing in copy.items()}
    end = listings.sync(client=client, limit=1).feed_cursor
    follow(copy, start, end)
    for name, listing in truth.items():
        # A listing has no change in the feed until its first read.
        if listing.state != models.ListingState.UNKNOWN:
            assert copy[name].version >= listing.version, name
            if copy[name].version == listing.version:
                assert copy[name].state == listing.state, name

    oldest = changes.sync(client=client, limit=1).next_
    met = follow({}, oldest, end)
    assert {*LISTING_CHANGES, models.AssignmentChange, models.EventHeld} <= met, met


both_clients_have_every_operation()
every_answer_that_needs_no_parameter_is_understood()
a_file_and_an_action_get_through()
a_mirror_follows_the_feed()
print(f"Both clients have all {len(operations)} operations, and the Python one works.")
