// Two people in one warehouse: Ana on a phone, and Ben at a desk.

import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { Rig } from "./rig.js";

const rig = new Rig();
const query = (params) => new URLSearchParams(params).toString();
const notice = (page) => page.locator("main > .notice[role]").innerText();
const row = (page, text) => page.getByRole("listitem").filter({ hasText: text });
let ana;
let ben;

/** Presses a button, and waits for the page that follows. */
async function press(page, name, within = page) {
  await Promise.all([page.waitForEvent("load"), within.getByRole("button", { name }).click()]);
}

async function type(page, label, text) {
  await page.getByLabel(label, { exact: true }).fill(text);
  await Promise.all([page.waitForEvent("load"), page.keyboard.press("Enter")]);
}

async function scan(page, code) {
  await page.waitForFunction(() => document.activeElement?.hasAttribute("data-scan"));
  await Promise.all([page.waitForEvent("load"), page.keyboard.type(`${code}\n`)]);
}

/** A warehouse of a test's own, whose SKUs come in the order given. A bin that starts with S is not handed out. */
async function warehouse(name, bins, skus, withdrawn = []) {
  const event = (sku, active) => {
    const statusInfo = { published: true, active, activeWarehouses: [name] };
    return { type: "PRODUCT_CHANGED", data: { sku, country: "US", barcode: `INT-${sku}`, statusInfo } };
  };
  await rig.api(`/v1/bins/import?auto=true&warehouse=${name}`, ["bin,auto", ...bins.map((bin) => `${bin},${!bin.startsWith("S")}`)].join("\n"));
  await rig.api("/v1/catalog-events", [...skus.map((sku) => event(sku, true)), ...withdrawn.map((sku) => event(sku, false))]);
  return {
    open: (page, path, params = {}) => page.goto(`${rig.url}/warehouse${path}?${query({ warehouse: name, ...params })}`),
    async places() {
      const { items } = await rig.api(`/v1/assignments?warehouse=${name}`);
      return Object.fromEntries(items.map((it) => [it.sku, it.bin ? [it.bin, ...it.extra_bins].join("+") : it.state]));
    },
  };
}

before(async () => {
  const token = (name) => `\n[[http.tokens]]\nname = "${name}"\nrole = "operator"\nsecret = "${name}-secret"\n`;
  await rig.start(() => token("ana") + token("ben"));
  ana = await rig.signIn({ viewport: { width: 375, height: 800 }, hasTouch: true }, "ana-secret");
  ben = await rig.signIn({}, "ben-secret");
});

after(() => rig.stop());

test("a double tap on Confirm empty frees one bin, and not the next row's too", async () => {
  const old = ["OLD-1", "OLD-2", "OLD-3", "OLD-4", "OLD-5", "OLD-6"];
  const site = await warehouse("TAPS", ["A1", "A2", "A3", "A4", "A5", "A6"], old, old);
  // Animations stand still on this phone, so the gap between two taps is the test's to choose.
  const phone = await ana.context().newPage();
  await phone.addInitScript(() => addEventListener("animationstart", () => document.getAnimations().forEach((it) => it.pause())));
  const afterLoading = async (time) => {
    await phone.waitForFunction(() => document.getAnimations()[0]?.playState === "paused");
    await phone.evaluate((time) => document.getAnimations().forEach((it) => (it.currentTime = time)), time);
  };
  const button = phone.getByRole("button", { name: "Confirm empty" }).first();
  await site.open(phone, "/draining");
  await press(phone, "Confirm empty: A1");
  await afterLoading(0);
  for (const [index, gap] of [0, 150, 300, 500].entries()) {
    await phone.evaluate(() => document.getAnimations().forEach((it) => it.finish()));
    const { x, y, width, height } = await button.boundingBox();
    const tap = () => phone.touchscreen.tap(x + width / 2, y + height / 2);
    await Promise.all([phone.waitForEvent("load"), tap()]);
    await afterLoading(gap);
    assert.equal((await button.boundingBox()).y, y, "the next row's button is under the finger");
    const tapped = phone.evaluateHandle(() => ({
      tag: new Promise((tell) => addEventListener("click", ({ target }) => tell(target instanceof Element && target.tagName))),
    }));
    await tapped.then(tap);
    assert.notEqual(await (await tapped).evaluate(({ tag }) => tag), "BUTTON");
    assert.equal(Object.values(await site.places()).filter((place) => place === "released").length, index + 2);
  }
  await phone.close();
});

test("confirming a bin that the goods have left doesn't free their new one", async () => {
  const site = await warehouse("MOVED", ["A1", "S1"], ["TEA"], ["TEA"]);
  await site.open(ana, "/draining");
  await site.open(ben, "/lookup", { sku: "TEA" });
  await type(ben, "New bin for TEA", "S1");
  await press(ana, "Confirm empty: A1");
  assert.match(await notice(ana), /has changed since you saw it: draining in A1 -> draining in S1, by ben/);
  assert.deepEqual(await site.places(), { TEA: "S1" });
});

test("a stale Waiting page doesn't move a SKU that has since been given a bin", async () => {
  const site = await warehouse("WAITS", ["S1", "S2"], ["RICE"]);
  await Promise.all([ana, ben].map((page) => site.open(page, "/waiting")));
  await type(ben, "Bin for RICE", "S1");
  await type(ana, "Bin for RICE", "S2");
  assert.match(await notice(ana), /waiting \(no_free_bin\) -> assigned in S1, by ben/);
  assert.deepEqual(await site.places(), { RICE: "S1" });
});

test("a stale Unblock doesn't lift a newer block, and a scan shows the block", async () => {
  const site = await warehouse("BLOCKS", ["A1"], ["SALT"]);
  await rig.api("/v1/put-away/confirm", { warehouse: "BLOCKS", sku: "SALT", bin: "A1" });
  await site.open(ben, "/lookup", { bin: "A1" });
  await type(ben, "Why to block it", "wet");
  await site.open(ana, "/lookup", { bin: "A1" });
  await press(ben, "Unblock");
  await type(ben, "Why to block it", "broken");
  await press(ana, "Unblock");
  assert.match(await notice(ana), /not blocked -> blocked both \(broken\), by ben/);
  assert.match(await ana.locator(".card .notice").innerText(), /Blocked by ben, .*: broken/s);

  await site.open(ana, "/lookup", { q: "salt " });
  assert.deepEqual(await ana.locator(".where .badge").allInnerTexts(), ["Blocked"]);
});

test("on an overstock bin's page, Move and Confirm empty are about that bin alone", async () => {
  const site = await warehouse("EXTRA", ["A1", "S1", "S2"], ["OIL"], ["OIL"]);
  await site.open(ben, "/lookup", { sku: "OIL" });
  await ben.getByText("Add overstock, or swap").click();
  await type(ben, "Overstock bin for OIL", "S1");
  await site.open(ana, "/lookup", { q: "S1" });
  await type(ana, "New bin for the overstock of OIL in S1", "S2");
  assert.deepEqual(await site.places(), { OIL: "A1+S2" });
  await site.open(ana, "/lookup", { q: "S2" });
  await press(ana, "Confirm empty");
  assert.deepEqual(await site.places(), { OIL: "A1" });
});

test("a release is undone until the next product is put away, which takes a scan of it and of its bin", async () => {
  const site = await warehouse("UNDO", ["A1", "S1"], ["JAM", "FIG"], ["JAM"]);
  const undo = async () => {
    await row(ben, "JAM").getByRole("button", { name: "Undo", exact: true }).click();
    await press(ben, "Yes, undo");
  };
  await site.open(ben, "/draining");
  await press(ben, "Confirm empty");
  await undo();
  assert.deepEqual(await site.places(), { JAM: "A1", FIG: "waiting" });

  await press(ben, "Confirm empty");
  await site.open(ana, "/put-away");
  await scan(ana, "INT-FIG");
  await scan(ana, "S1");
  assert.match(await notice(ana), /"FIG" belongs in A1, and not in "S1"/);
  await scan(ana, "a1");
  assert.equal(await notice(ana), "Put away: FIG is in A1.");
  await undo();
  assert.match(await notice(ben), /put away in A1, by ana/);
  assert.deepEqual(await site.places(), { JAM: "released", FIG: "A1" });
});

test("two products are swapped once", async () => {
  const site = await warehouse("SWAPS", ["A1", "A2"], ["PEN", "INK"]);
  await site.open(ana, "/lookup", { sku: "PEN" });
  await ana.getByText("Add overstock, or swap").click();
  await type(ana, "Product or bin to swap PEN with", "a2");
  await press(ana, "They are swapped");
  assert.deepEqual(await site.places(), { PEN: "A2", INK: "A1" });
  assert.equal(await ana.getByRole("button", { name: "They are swapped" }).count(), 0);
});

test("a file's columns are chosen from its own headers, and what is imported is what was previewed", async () => {
  const site = await warehouse("FILES", ["A1", "S1", "S2"], ["CUP"]);
  await site.open(ben, "/files");
  await ben.getByLabel("What the file holds").selectOption("assignments");
  const buffer = Buffer.from("Site;Item;Shelf, new=1\nFILES;CUP;S1\n");
  await ben.locator("[type=file]").setInputFiles({ name: "moves.csv", mimeType: "text/csv", buffer });
  await press(ben, "Preview");
  assert.doesNotMatch(await ben.locator("main").innerText(), /--\w/);
  for (const [column, header] of [["Warehouse", "Site"], ["SKU", "Item"], ["Bin", "Shelf, new=1"]]) {
    await ben.getByLabel(`${column} column`).selectOption(header);
  }
  await press(ben, "Preview");
  assert.match(await ben.getByRole("row", { name: "CUP" }).innerText(), /A1\s+S1/);

  await site.open(ana, "/lookup", { sku: "CUP" });
  await type(ana, "New bin for CUP", "S2");
  await press(ben, "Import 1 row");
  assert.match(await notice(ben), /nothing was imported/);
  assert.match(await ben.getByRole("row", { name: "CUP" }).innerText(), /S2\s+S1/);
  await press(ben, "Import 1 row");
  assert.deepEqual(await site.places(), { CUP: "S1" });
});

test("on a phone a list names the warehouse beside each button, and keeps a bin's code on one line", async () => {
  const code = "AISLE-12-BAY-04-LEVEL-3";
  await warehouse("NARROW", [code], ["A-LONG-SKU-OF-SOME-KIND-0001"], ["A-LONG-SKU-OF-SOME-KIND-0001"]);
  await ana.goto(`${rig.url}/warehouse/draining`);
  assert.ok(await row(ana, code).getByText("NARROW").isVisible());
  assert.ok((await ana.getByRole("link", { name: code }).boundingBox()).height < 30);
});

test("a removed warehouse's products still count as waiting, and the map says which bins are on other pages", async () => {
  const site = await warehouse("OOPS", ["S1"], ["NUT"]);
  await site.open(ben, "/settings");
  await ben.getByRole("button", { name: "Remove", exact: true }).click();
  await press(ben, "Remove for good");
  await ben.getByRole("link", { name: "Waiting 1" }).waitFor();

  const bins = Array.from({ length: 1001 }, (_, n) => `B-${n},${n < 1000 ? "Front" : "Back"}`);
  await rig.api("/v1/bins/import?warehouse=OOPS", ["bin,zone", ...bins].join("\n"));
  await site.open(ben, "");
  assert.equal(await ben.locator(".cells a").last().innerText(), "B-999");
  assert.match(await ben.locator(".zone", { hasText: "Back" }).innerText(), /1 of its bins is not on this page/);
});
