#!/usr/bin/env python3
"""Test code that writes to Amazon with python-amazon-sp-api, on trueshelf's simulator.

    pip install python-amazon-sp-api
    python examples/sp_api_double.py

It starts `trueshelf simulate`. Set TRUESHELF to the program if that is not on PATH.
"""

import json
import os
import subprocess
import time
import tomllib
import unittest
from itertools import takewhile
from typing import Any
from urllib.request import Request, urlopen

from sp_api.api import ListingsItems  # type: ignore[import-not-found]
from sp_api.auth import access_token_client  # type: ignore[import-not-found]

US = "ATVPDKIKX0DER"
SKU = "MUG/RED"
Json = dict[str, Any]


def simulated_listings(amazon: Json) -> Any:
    """A client for the `[amazon]` section that `trueshelf simulate` prints."""

    class Login(access_token_client.AccessTokenClient):  # type: ignore[misc]
        scheme = "http://"
        host = amazon["endpoint"].removeprefix("http://")

    # The library would otherwise keep using the token of the last simulator.
    access_token_client.cache.clear()
    credentials = {
        "lwa_app_id": amazon["client_id"],
        "lwa_client_secret": amazon["client_secret"],
        "refresh_token": amazon["sellers"][0]["refresh_token"],
    }
    listings = ListingsItems(credentials=credentials, auth_token_client_class=Login)
    listings.endpoint = amazon["endpoint"]
    return listings


def offer_at(price: float) -> list[Json]:
    return [{"our_price": [{"schedule": [{"value_with_tax": price}]}]}]


def reprice(listings: Any, seller: str, sku: str, price: float) -> str:
    """This stands for your own code."""
    path = "/attributes/purchasable_offer"
    patch = {"op": "replace", "path": path, "value": offer_at(price)}
    body = {"productType": "PRODUCT", "patches": [patch]}
    answer = listings.patch_listings_item(seller, sku, marketplaceIds=[US], body=body)
    return str(answer.payload["status"])


class Repricing(unittest.TestCase):
    def setUp(self) -> None:
        os.environ["no_proxy"] = "127.0.0.1"
        program = os.environ.get("TRUESHELF", "trueshelf")
        quiet = ["--listings", "0", "--changes-per-second", "0"]
        command = [program, "simulate", "--listen", "127.0.0.1:0", *quiet]
        pipe = subprocess.PIPE
        simulator = subprocess.Popen(command, stdout=pipe, stderr=pipe, text=True)
        self.addCleanup(simulator.communicate)
        self.addCleanup(simulator.kill)
        config = takewhile(lambda line: line != "[[queues]]\n", simulator.stdout or [])
        amazon = tomllib.loads("".join(config))["amazon"]

        self.endpoint = amazon["endpoint"]
        self.seller = amazon["sellers"][0]["id"]
        self.listings = self.enterContext(simulated_listings(amazon))
        stock = [{"fulfillment_channel_code": "DEFAULT", "quantity": 5}]
        terms = {"purchasable_offer": offer_at(20), "fulfillment_availability": stock}
        body = {"productType": "PRODUCT", "attributes": terms}
        self.listings.put_listings_item(
            self.seller, SKU, marketplaceIds=[US], body=body
        )

    def control(self, method: str, route: str, **fields: object) -> Any:
        url, body = f"{self.endpoint}/_sim/{route}", json.dumps(fields).encode()
        with urlopen(Request(url, body, method=method), timeout=10) as answer:
            return json.loads(answer.read() or "null")

    def shoppers_saw(self) -> list[Json]:
        key = {"seller": self.seller, "marketplace": US, "sku": SKU}
        views = self.control("GET", "shopper", **key)["items"]
        return [view for view in views if view["listed"]]

    def read(self) -> Any:
        return self.listings.get_listings_item(
            self.seller, SKU, includedData=["attributes", "offers", "issues"]
        ).payload

    def test_a_price_goes_live_after_a_while(self) -> None:
        self.control("POST", "writes", sku=SKU, fate="live", after_ms=500)
        self.assertEqual(reprice(self.listings, self.seller, SKU, 21.5), "ACCEPTED")
        time.sleep(0.5)
        self.assertEqual(self.read()["offers"][0]["price"]["amount"], "21.50")
        prices = [view["price"] for view in self.shoppers_saw()]
        self.assertEqual(prices, ["20.00", "21.50"])

    def test_an_accepted_price_may_never_reach_shoppers(self) -> None:
        for fate, issues in {"dropped": 0, "recorded": 0, "rejected": 1}.items():
            self.control("POST", "writes", sku=SKU, fate=fate)
            self.assertEqual(reprice(self.listings, self.seller, SKU, 25), "ACCEPTED")
            self.assertEqual(len(self.read()["issues"]), issues)
        self.assertEqual([view["price"] for view in self.shoppers_saw()], ["20.00"])

    def test_a_deleted_listing_is_not_found(self) -> None:
        self.listings.delete_listings_item(self.seller, SKU)
        self.assertRaisesRegex(Exception, "NOT_FOUND", self.read)


if __name__ == "__main__":
    # The library never closes its connection to the token endpoint.
    unittest.main(warnings="ignore")
