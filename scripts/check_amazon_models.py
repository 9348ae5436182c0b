#!/usr/bin/env python3
"""Check trueshelf against Amazon's published models, in both directions.

What the simulator says must fit the models, and the examples in the models must
be accepted by `trueshelf ingest` and `trueshelf writes check`. Needs the jsonschema
package.
"""

import argparse
import http.client
import json
import os
import subprocess
import sys
import tempfile
import threading
import time
import tomllib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode, urlsplit

from jsonschema import Draft7Validator, FormatChecker

Json = dict[str, Any]

US = "ATVPDKIKX0DER"
CA = "A2EUQ1WTGCTBG2"
ITEMS_PATH = "/listings/2021-08-01/items"
ITEM_PATH = f"{ITEMS_PATH}/{{sellerId}}/{{sku}}"
ITEMS_MODEL = "listingsItems_2021-08-01.json"
REPORTS_PATH = "/reports/2021-06-30"
NOTIFICATIONS_PATH = "/notifications/v1"
ALL_LISTINGS = "GET_MERCHANT_LISTINGS_ALL_DATA"
STATUS_CHANGE = "LISTINGS_ITEM_STATUS_CHANGE"
SENT_SCHEMAS = {
    STATUS_CHANGE: "ListingsItemStatusChangeNotification.json",
    "LISTINGS_ITEM_ISSUES_CHANGE": (
        "ListingsItemIssuesChangeNotification_2023-12-13.json"
    ),
    "LISTINGS_ITEM_MFN_QUANTITY_CHANGE": "ListingsItemMfnQuantityChange.json",
}
ACCEPTED_SCHEMAS = [*SENT_SCHEMAS.values(), "ListingsItemIssuesChangeNotification.json"]
DATASETS = (
    "summaries,attributes,issues,offers,fulfillmentAvailability,"
    "procurement,relationships,productTypes"
)
PAST = "2021-03-01T00:00:00Z"
FUTURE = "2099-03-01T00:00:00Z"
SHAPES: dict[str, Json] = {
    "HEALTHY": {},
    "SOLD OUT/+50%Ü": {"buyable": False, "quantity": 0},
    "NO-STATUS": {"buyable": False, "discoverable": False},
    "NO-OFFER": {"price": None, "quantity": None, "submitted_quantity": None},
    "FBA": {"fba": True},
    "NO-SUMMARY": {"has_summary": False, "issues": [{"code": "13013"}]},
    "ADVICE-ONLY": {"issues": [{"severity": "INFO"}]},
    "SUPPRESSED": {
        "issues": [
            {"attribute_names": ["brand"], "enforcement": "LISTING_SUPPRESSED"},
            {"severity": "WARNING", "enforcement": "SEARCH_SUPPRESSED"},
        ]
    },
    "FBA-STOCKED": {
        "fba": True,
        "fba_stock": {"inbound": 24, "reserved": 5, "unfulfillable": 1},
    },
    "LOCATIONS": {
        "quantity": 0,
        "locations": [
            {"code": "east", "quantity": 10, "submitted_quantity": 12},
            {"code": "west", "quantity": 4},
        ],
    },
    "CLOSED": {"buyable": False, "offer_ends": PAST},
    "CLOSED-BUT-SHOWN": {"offer_ends": PAST, "shows_closed_offer": True},
    "NOT-STARTED": {"buyable": False, "offer_starts": FUTURE},
    "BUSINESS-TOO": {"business_price": "11.90"},
    "BUSINESS-ONLY": {"price": None, "business_price": "11.90"},
    "HAUL": {"price": None, "haul_price": "4.99", "fba": True},
    "SALE": {"sale": {"price": "9.99", "starts": PAST, "ends": FUTURE}},
    "OUT-OF-BOUNDS": {"buyable": False, "minimum_price": "15", "maximum_price": "30"},
    "PARENT": {"price": None, "quantity": None, "variation": {"children": ["CHILD"]}},
    "CHILD": {"variation": {"parent": "PARENT"}},
    "LARGE": {"content_bytes": 28_000, "attributes": {"size": [{"value": "L"}]}},
    "RESPELLED": {"respelled": True, "business_price": "11"},
}

SECONDS_BETWEEN_READS = 0.21  # Just inside the quota of five a second.
SECONDS_BETWEEN_INVENTORY_READS = 0.51
SKUS_PER_SEARCH = 20
TIMEOUT_SECONDS = 30

FORMATS = FormatChecker(formats=[])


class CheckFailedError(Exception):
    """Something does not fit Amazon's models."""


def require(condition: bool, complaint: str) -> None:
    if not condition:
        raise CheckFailedError(complaint)


@FORMATS.checks("date-time", raises=ValueError)
def is_date_time(value: object) -> bool:
    """Without another package, jsonschema lets any date pass."""
    if not isinstance(value, str):
        return True
    return "T" in value and datetime.fromisoformat(value).tzinfo is not None


def load(path: Path) -> Json:
    document: Json = json.loads(path.read_text(encoding="utf-8"))
    return document


def closed(schema: Json) -> Json:
    """Forbid unknown keys, or a misspelt optional field would pass."""
    schema = dict(schema)
    for group in {"properties", "definitions"} & schema.keys():
        schema[group] = {name: closed(part) for name, part in schema[group].items()}
    if "properties" in schema:
        schema.setdefault("additionalProperties", False)
    return schema


def validate(what: str, document: Json, schema: Json) -> None:
    validator = Draft7Validator(closed(schema), format_checker=FORMATS)
    faults = [f"{e.json_path}: {e.message}" for e in validator.iter_errors(document)]
    require(not faults, f"{what} does not fit its model: {'; '.join(faults)}")


def without_nulls(value: Any) -> Any:
    """Amazon sends a destination's unused resource as null, against its own model."""
    if isinstance(value, list):
        return [without_nulls(member) for member in value]
    if isinstance(value, dict):
        return {
            name: without_nulls(part)
            for name, part in value.items()
            if part is not None or name not in {"sqs", "eventBridge"}
        }
    return value


def child_environment(aws_endpoint: str) -> dict[str, str]:
    """Keep a child away from real credentials and from anything but loopback."""
    kept = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("AWS_", "TRUESHELF_"))
    }
    return kept | {
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_ACCESS_KEY_ID": "test",
        "AWS_SECRET_ACCESS_KEY": "test",
        "AWS_REGION": "us-east-1",
        "AWS_ENDPOINT_URL": aws_endpoint,
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "NO_PROXY": "127.0.0.1",
    }


class Simulator:
    """A client of a running `trueshelf simulate`."""

    def __init__(self, config: Json) -> None:
        self.amazon: Json = config["amazon"]
        self.endpoint: str = self.amazon["endpoint"]
        self.seller: Json = self.amazon["sellers"][0]
        self.port = urlsplit(self.endpoint).port
        self.token = ""

    def call(self, method: str, target: str, body: str = "") -> tuple[int, Json]:
        headers = {"user-agent": "check_amazon_models/1 (Language=Python)"}
        if self.token:
            headers["x-amz-access-token"] = self.token
        with closing(
            http.client.HTTPConnection("127.0.0.1", self.port, TIMEOUT_SECONDS)
        ) as connection:
            connection.request(method, target, body, headers)
            response = connection.getresponse()
            return response.status, json.loads(response.read() or "{}")

    def sign_in(self) -> None:
        refresh_token = self.seller["refresh_token"]
        self.get_token(grant_type="refresh_token", refresh_token=refresh_token)

    def sign_in_grantless(self) -> None:
        scope = "sellingpartnerapi::notifications"
        self.get_token(grant_type="client_credentials", scope=scope)

    def get_token(self, **grant: str) -> None:
        form = grant | {
            "client_id": self.amazon["client_id"],
            "client_secret": self.amazon["client_secret"],
        }
        status, answer = self.call("POST", "/auth/o2/token", urlencode(form))
        require(status == 200, f"the token request got {status}: {answer}")
        self.token = answer["access_token"]

    def control(self, method: str, route: str, **fields: object) -> Json:
        status, answer = self.call(method, f"/_sim/{route}", json.dumps(fields))
        require(status < 300, f"{method} /_sim/{route} got {status}: {answer}")
        return answer

    def change(self, method: str, sku: str, **fields: object) -> list[Json]:
        """Put or delete a listing, and return the bare notifications."""
        key = {"seller": self.seller["id"], "marketplace": US, "sku": sku}
        answer = self.control(method, "listing", **(key | fields))
        return [envelope["detail"] for envelope in answer["notifications"]]

    def read(self, sku: str | None, **query: str) -> tuple[int, Json]:
        """Get a SKU, or search if there is none."""
        time.sleep(SECONDS_BETWEEN_READS)
        path = f"{ITEMS_PATH}/{self.seller['id']}"
        if sku is not None:
            path += f"/{quote(sku, safe='')}"
        parameters = urlencode({"marketplaceIds": US} | query, quote_via=quote)
        return self.call("GET", f"{path}?{parameters}")


class Api:
    """One of Amazon's APIs, whose every answer is checked against its model."""

    def __init__(self, model: Path, simulator: Simulator) -> None:
        self.model = load(model)
        self.simulator = simulator

    def expect(
        self,
        expected: int,
        path: str,
        body: Json | None = None,
        query: Json | None = None,
        **parameters: str,
    ) -> Json:
        """POST if there is a body, and else GET. `parameters` fill in the path."""
        method, sent = ("GET", "") if body is None else ("POST", json.dumps(body))
        target = f"{path.format(**parameters)}?{urlencode(query or {})}"
        what = f"the answer to {method} {target}"
        status, answer = self.simulator.call(method, target, sent)
        require(status == expected, f"{what} is {status}, not {expected}: {answer}")
        response = self.model["paths"][path][method.lower()]["responses"][str(status)]
        schema = response["schema"] | {"definitions": self.model["definitions"]}
        validate(what, without_nulls(answer), schema)
        return answer


@contextmanager
def simulate(binary: Path) -> Iterator[Simulator]:
    options = ["--listen", "127.0.0.1:0", "--changes-per-second", "0"]
    with subprocess.Popen(
        [binary, "simulate", *options],
        stdout=subprocess.PIPE,
        encoding="utf-8",
        # Its own port is not known yet, and it calls no AWS service.
        env=child_environment("http://127.0.0.1:0"),
    ) as process:
        # Killing a silent child ends the read below.
        watchdog = threading.Timer(TIMEOUT_SECONDS, process.kill)
        watchdog.start()
        try:
            config = ""
            for line in process.stdout or []:
                config += line
                if line.strip() == 'carries = "listings"':
                    break
            else:
                raise CheckFailedError("`simulate` printed no whole configuration")
            watchdog.cancel()
            yield Simulator(tomllib.loads(config))
        finally:
            watchdog.cancel()
            process.kill()


def check_reads(models: Path, simulator: Simulator) -> None:
    model = load(models / ITEMS_MODEL)

    def expect(expected: int, sku: str | None, **query: str) -> Json:
        what = f"the answer to {sku or 'a search'} {query}"
        status, answer = simulator.read(sku, **query)
        require(status == expected, f"{what} is {status}, not {expected}: {answer}")
        path = f"{ITEMS_PATH}/{{sellerId}}" + ("" if sku is None else "/{sku}")
        schema = model["paths"][path]["get"]["responses"][str(status)]["schema"]
        validate(what, answer, schema | {"definitions": model["definitions"]})
        return answer

    expect(403, "HEALTHY")
    simulator.sign_in()
    for sku, listing in SHAPES.items():
        simulator.change("PUT", sku, listing=listing)
        expect(200, sku, includedData=DATASETS)
    expect(200, "HEALTHY")

    by_sku = {"identifiersType": "SKU", "includedData": DATASETS, "pageSize": "20"}
    for first in range(0, len(SHAPES), SKUS_PER_SEARCH):
        skus = list(SHAPES)[first : first + SKUS_PER_SEARCH]
        found = expect(200, None, identifiers=",".join(skus), **by_sku)["items"]
        require(len(found) == len(skus), "a search by SKU missed some")
    expect(200, None, identifiers="ABSENT", **by_sku)

    both = {"marketplaceIds": f"{US},{CA}"}
    for sku, listing in SHAPES.items():
        simulator.change("PUT", sku, listing=listing, marketplace=CA)
        expect(200, sku, includedData=DATASETS, **both)
    expect(200, None, identifiers="HEALTHY", **by_sku, **both)

    # Every listing of the account that `simulate` starts with.
    paged = {"pageSize": "20", "includedData": DATASETS}
    page = expect(200, None, **paged)
    seen = len(page["items"])
    while next_token := page["pagination"].get("nextToken"):
        page = expect(200, None, pageToken=next_token, **paged)
        seen += len(page["items"])
    require(seen == page["numberOfResults"], "the pages of a search missed some")

    for incident, status_of_get in {"not_found": 404, "empty_status": 200}.items():
        simulator.control("POST", "faults", effect=incident, times=2)
        expect(status_of_get, "HEALTHY")
        expect(200, None)

    expect(404, "ABSENT")
    for target in ["HEALTHY", None]:
        expect(400, target, includedData="unknown")
        for effect, status in {"throttle": 429, "server_error": 500}.items():
            simulator.control("POST", "faults", effect=effect, times=1)
            expect(status, target)
    print(f"ok: gets, searches and errors for {len(SHAPES)} shapes and {seen} listings")


def check_writes(models: Path, simulator: Simulator) -> None:
    model = load(models / ITEMS_MODEL)
    operations = model["paths"][ITEM_PATH]
    definitions = {"definitions": model["definitions"]}
    path = f"{ITEMS_PATH}/{simulator.seller['id']}/WRITTEN?marketplaceIds={US}"

    def expect(expected: int | str, method: str, body: Json, mode: str = "") -> None:
        """`expected` is the HTTP status, or the `status` in an answer of 200."""
        time.sleep(SECONDS_BETWEEN_READS)
        what = f"the answer to {method} {body}"
        status, answer = simulator.call(method.upper(), path + mode, json.dumps(body))
        require(answer.get("status", status) == expected, f"{what} is {answer}")
        schema = operations[method]["responses"][str(status)]["schema"]
        validate(what, answer, schema | definitions)

        status, item = simulator.read("WRITTEN", includedData=DATASETS)
        schema = operations["get"]["responses"][str(status)]["schema"]
        validate(f"the listing after {method} {body}", item, schema | definitions)

    def patch_of(quantity: int) -> Json:
        value = [{"fulfillment_channel_code": "DEFAULT", "quantity": quantity}]
        patch = {"op": "merge", "path": "/attributes/fulfillment_availability"}
        return {"productType": "PRODUCT", "patches": [patch | {"value": value}]}

    offer = {"our_price": [{"schedule": [{"value_with_tax": 400}]}]}
    put = {"productType": "PRODUCT", "attributes": {"purchasable_offer": [offer]}}
    for name, body in {"Put": put, "Patch": patch_of(3)}.items():
        schema = {"$ref": f"#/definitions/ListingsItem{name}Request"}
        validate(f"our own {name}", body, schema | definitions)

    fates = ["dropped", "recorded", "rejected", "live"]
    for method, body in {"put": put, "patch": patch_of(3), "delete": {}}.items():
        for fate in fates:
            simulator.control("POST", "writes", fate=fate)
            expect("ACCEPTED", method, body)
        for effect, status in {"forbidden": 403, "throttle": 429}.items():
            simulator.control("POST", "faults", effect=effect, on=method, times=1)
            expect(status, method, body)
    expect("VALID", "put", put, "&mode=VALIDATION_PREVIEW")
    expect("INVALID", "patch", patch_of(-1))
    expect(400, "patch", put)
    print(f"ok: puts, patches and deletes with {len(fates)} fates, and their errors")


def check_inventory(models: Path, simulator: Simulator) -> None:
    api = Api(models / "fbaInventory.json", simulator)
    store = {
        "granularityType": "Marketplace",
        "granularityId": US,
        "marketplaceIds": US,
    }

    def expect(expected: int, **query: str) -> Json:
        time.sleep(SECONDS_BETWEEN_INVENTORY_READS)
        return api.expect(expected, "/fba/inventory/v1/summaries", query=store | query)

    named = expect(200, sellerSkus="FBA-STOCKED,FBA,ABSENT", details="true")
    require(len(named["payload"]["inventorySummaries"]) == 1, f"not one row: {named}")
    expect(200, sellerSku="FBA-STOCKED")
    next_token = expect(200, details="true")["pagination"]["nextToken"]
    expect(200, details="true", nextToken=next_token)
    expect(400, granularityType="Country")
    for effect, status in {"forbidden": 403, "throttle": 429}.items():
        fault = {"effect": effect, "on": "get_inventory_summaries", "times": 1}
        simulator.control("POST", "faults", **fault)
        expect(status)
    print("ok: inventory summaries, their pages and errors")


def check_notifications(models: Path, simulator: Simulator) -> None:
    schemas = {kind: load(models / name) for kind, name in SENT_SCHEMAS.items()}
    # The schema's enum says _CHANGED; its example and the documentation say _CHANGE.
    status_type = schemas[STATUS_CHANGE]["properties"]["NotificationType"]
    status_type["enum"].append(STATUS_CHANGE)

    notifications = []
    for listing in SHAPES.values():
        notifications += simulator.change("PUT", "CHANGING", listing=listing)
        notifications += simulator.change("PUT", "CHANGING", listing={})
    notifications += simulator.change("DELETE", "CHANGING")

    kinds = {notification["NotificationType"] for notification in notifications}
    require(kinds == schemas.keys(), f"the simulator sent the types {sorted(kinds)}")
    for notification in notifications:
        kind = notification["NotificationType"]
        validate(kind, notification, schemas[kind])
    print(f"ok: {len(notifications)} notifications of {len(kinds)} types")


def check_reports(models: Path, simulator: Simulator) -> None:
    api = Api(models / "reports_2021-06-30.json", simulator)
    reports = f"{REPORTS_PATH}/reports"
    report = f"{reports}/{{reportId}}"
    document = f"{REPORTS_PATH}/documents/{{reportDocumentId}}"
    request = {"reportType": ALL_LISTINGS, "marketplaceIds": [US]}
    plans: list[tuple[str, Json]] = [
        ("IN_QUEUE", {"queued_ms": 3_600_000}),
        ("IN_PROGRESS", {"in_progress_ms": 3_600_000}),
        ("DONE", {}),
        ("DONE", {"gzip": False}),
        ("CANCELLED", {"outcome": "cancelled"}),
        ("FATAL", {"outcome": "fatal"}),
    ]
    simulator.sign_in()
    for status, plan in plans:
        at_once = {"queued_ms": 0, "in_progress_ms": 0}
        simulator.control("POST", "reports", **(at_once | plan))
        report_id = api.expect(202, reports, request)["reportId"]
        answer = api.expect(200, report, reportId=report_id)
        require(answer["processingStatus"] == status, f"not {status}: {answer}")
        if status in {"DONE", "FATAL"}:
            api.expect(200, document, reportDocumentId=answer["reportDocumentId"])

    page = api.expect(200, reports, query={"reportTypes": ALL_LISTINGS, "pageSize": 4})
    api.expect(200, reports, query={"nextToken": page["nextToken"]})
    api.expect(400, reports, request | {"marketplaceIds": []})
    api.expect(404, report, reportId="0")
    api.expect(404, document, reportDocumentId="0")
    print(f"ok: {len(plans)} reports, their documents and errors")


def check_set_up(models: Path, simulator: Simulator) -> None:
    api = Api(models / "notifications.json", simulator)
    destinations = f"{NOTIFICATIONS_PATH}/destinations"
    subscription = f"{NOTIFICATIONS_PATH}/subscriptions/{{notificationType}}"
    resources = {
        "sqs": {"arn": "arn:aws:sqs:us-east-1:444455556666:events"},
        "eventBridge": {"accountId": "444455556666", "region": "us-east-1"},
    }
    simulator.sign_in_grantless()
    ids = {}
    for kind, resource in resources.items():
        request: Json = {"name": kind, "resourceSpecification": {kind: resource}}
        ids[kind] = api.expect(200, destinations, request)["payload"]["destinationId"]
        api.expect(409, destinations, request)
        api.expect(200, destinations + "/{destinationId}", destinationId=ids[kind])
    api.expect(200, destinations)

    # A seller of its own, so that it is sure to have no subscription yet.
    seller = simulator.control(
        "PUT", "seller", seller="A2NEWSELLER", suspended={US: True}
    )
    simulator.get_token(grant_type="refresh_token", **seller)
    api.expect(403, destinations)
    api.expect(404, subscription, notificationType=STATUS_CHANGE)
    for status, kind in [(400, "sqs"), (200, "eventBridge"), (409, "eventBridge")]:
        request = {"payloadVersion": "1.0", "destinationId": ids[kind]}
        api.expect(status, subscription, request, notificationType=STATUS_CHANGE)
    api.expect(200, subscription, notificationType=STATUS_CHANGE)

    sellers = Api(models / "sellers.json", simulator)
    sellers.expect(200, "/sellers/v1/marketplaceParticipations")
    print("ok: destinations, subscriptions and marketplace participations")


class Program:
    """trueshelf on a scratch database, for one seller in the US."""

    def __init__(self, binary: Path, endpoint: str, folder: Path) -> None:
        self.binary = binary
        self.endpoint = endpoint
        self.scratch = self.folder = folder

    def configure(self, seller: str, application_id: str = "unused") -> None:
        """This also starts a new database."""
        self.folder = Path(tempfile.mkdtemp(dir=self.scratch))
        config = f"""\
database = "trueshelf.db"

[amazon]
application_id = "{application_id}"
client_id = "amzn1.application-oa2-client.unused"
client_secret = "amzn1.oa2-cs.v1.unused"
endpoint = "{self.endpoint}"
token_endpoint = "{self.endpoint}/auth/o2/token"

[[amazon.sellers]]
id = "{seller}"
refresh_token = "Atzr|unused"
marketplaces = ["US"]
"""
        (self.folder / "trueshelf.toml").write_text(config, encoding="utf-8")

    def run(self, command: str, document: Json | None = None) -> Json:
        """What it prints with --json. A `document` is given as a file."""
        arguments = [*command.split(), "--json"]
        if document is not None:
            arguments.append("example.json")
            text = json.dumps(document, indent=2)
            (self.folder / "example.json").write_text(text, encoding="utf-8")
        done = subprocess.run(
            [self.binary, "--config", "trueshelf.toml", *arguments],
            capture_output=True,
            cwd=self.folder,
            encoding="utf-8",
            env=child_environment(self.endpoint),
            timeout=TIMEOUT_SECONDS,
            check=False,
        )
        require(done.returncode == 0, f"`{command}` failed: {done.stdout}{done.stderr}")
        answer: Json = json.loads(done.stdout)
        return answer


def check_example(schema: Path, program: Program) -> None:
    example = load(schema)["examples"][0]
    application_id = example["NotificationMetadata"]["ApplicationId"]
    program.configure(example["Payload"]["SellerId"], application_id)
    counts = program.run("ingest", example)
    require(counts["accepted"] == 1, f"the example of {schema.name} gave {counts}")
    print(f"ok: the example of {schema.name}")


def check_write_examples(models: Path, program: Program) -> None:
    feed = load(models / "listings-feed-schema-v2.example.json")
    report = load(models / "listings-feed-processing-report-schema-v2.example.json")

    def expect(write: Json, *expected: str) -> None:
        program.configure(feed["header"]["sellerId"])
        program.run("writes check", write)
        checks = program.run("writes list")["items"]
        found = sorted(f"{check['kind']} {check['verdict']}" for check in checks)
        require(found == sorted(expected), f"{write} gave {found}")

    first = ["deletion pending", "quantity pending", "creation pending"]
    expect(feed, *first, "quantity pending", "quantity pending")
    # Amazon's two examples number their SKUs differently.
    for issue in report["issues"]:
        feed["messages"][issue["messageId"] - 1]["sku"] = issue["sku"]
    refused = ["quantity rejected"] * 2
    expect({"feed": feed, "report": report}, *first, *refused)

    operations = load(models / ITEMS_MODEL)["paths"][ITEM_PATH]
    put, patch = feed["messages"][2:4]
    writes = {
        "put": ("creation", {"attributes": put["attributes"]}),
        "patch": ("quantity", {"patches": patch["patches"]}),
        "delete": ("deletion", True),
    }
    verdicts = {"ACCEPTED": "pending", "INVALID": "rejected"}
    for method, (kind, body) in writes.items():
        sandbox = operations[method]["responses"]["200"]["x-amzn-api-sandbox"]
        for answer in (case["response"] for case in sandbox["static"]):
            if verdict := verdicts.get(answer["status"]):
                expect({method: body, "answer": answer}, f"{kind} {verdict}")
    print("ok: the examples of a feed, its report and the answers to writes")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", type=Path, help="a folder with Amazon's model files")
    parser.add_argument("binary", type=Path, help="the trueshelf program")
    arguments = parser.parse_args()
    models, binary = arguments.models, arguments.binary.resolve()
    try:
        with simulate(binary) as simulator, tempfile.TemporaryDirectory() as scratch:
            check_reads(models, simulator)
            check_writes(models, simulator)
            check_inventory(models, simulator)
            check_notifications(models, simulator)
            check_reports(models, simulator)
            check_set_up(models, simulator)
            program = Program(binary, simulator.endpoint, Path(scratch))
            for name in ACCEPTED_SCHEMAS:
                check_example(models / name, program)
            check_write_examples(models, program)
    except (CheckFailedError, OSError, subprocess.TimeoutExpired) as error:
        print(f"failed: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
