import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { after, before, test } from "node:test";
import axe from "axe-core";
import { Rig, SELLER, until } from "./rig.js";

const HOSTILE = `=1+1"'><img src=x id=injected>`;
const rig = new Rig();
const query = (params) => new URLSearchParams(params).toString();
const cell = (text) => `"${text.replaceAll('"', '""')}"`;
const notice = (page) => page.locator("main > .notice").innerText();
const binOf = async (sku) => (await rig.api(`/v1/assignments?${query({ sku })}`)).items[0].bin;

function product(sku, active, barcode = "") {
  const statusInfo = { published: true, active, activeWarehouses: ["RENO"] };
  return { type: "PRODUCT_CHANGED", data: { sku, country: "US", barcode, statusInfo } };
}

function suppressed(title, message) {
  const issue = { code: "18027", message, severity: "ERROR", enforcement: "LISTING_SUPPRESSED" };
  return { title, buyable: false, issues: [issue] };
}

before(async () => {
  await rig.start(
    () => `
    [[destinations]]
    name = ${JSON.stringify(HOSTILE)}
    kind = "webhook"
    url = "http://127.0.0.1:0/"

    [mismatches]
    grace = "0s"
    marketplaces = [{ marketplace = "US", country = "US", warehouses = ["RENO"] }]`,
  );
  await rig.list("TEAPOT", suppressed("Blue teapot", "The main image is missing"));
  await rig.list(HOSTILE, suppressed(HOSTILE, HOSTILE));

  const bins = ["A-1,Front,", "A-2,Front,", "A-3,Front,", "A-4,Front,", "DOCK,,no", "SPARE,,no", `${cell(HOSTILE)},${cell(HOSTILE)},no`];
  await rig.api("/v1/bins/import?auto=true&warehouse=RENO", ["bin,zone,auto", ...bins].join("\n"));
  const products = [product("TEAPOT", true, "4006381333931"), ...[HOSTILE, "OLD", "GONE", "LATE", "LATER"].map((sku) => product(sku, true))];
  await rig.api("/v1/catalog-events", products);
  await rig.api("/v1/assignments/add-bin", { warehouse: "RENO", sku: HOSTILE, bin: HOSTILE });
  await rig.api("/v1/catalog-events", ["OLD", "GONE", HOSTILE].map((sku) => product(sku, false)));

  const writes = [{ id: HOSTILE, sku: HOSTILE, price: "1234.50", quantity: 7 }, { sku: "TEAPOT", delete: true }];
  await rig.api(`/v1/writes?${query({ batch: HOSTILE, marketplace: "US", deadline: "0s" })}`, writes);

  await rig.api("/v1/clients/add", { name: HOSTILE, sellers: SELLER, warehouses: "RENO" });
  await rig.api("/v1/clients/add", { name: "empty" });
  await rig.api("/v1/tokens/create", { name: HOSTILE, role: "read", clients: HOSTILE, expires: "30d" });

  const [nowhere] = await rig.list("KETTLE", { title: "Kettle" }, true);
  delete nowhere.detail.Payload.MarketplaceId;
  await rig.api("/v1/events", `${JSON.stringify(nowhere)}\n${HOSTILE}`);
  await until("all is read", async () => {
    const status = await rig.api("/v1/status");
    return status.listings >= 62 && status.dirty === 0 && status.destinations[0].failing;
  });
});

after(() => rig.stop());

const MISSING = `/listings/show?${query({ seller: SELLER, marketplace: "US", sku: `no ${HOSTILE}` })}`;
const PAGES = [
  "/",
  "/problems",
  `/problems?${query({ show: "all", sku: HOSTILE, issue_code: HOSTILE })}`,
  "/problems/mutes",
  "/problems/report",
  `/problems/report?${query({ since: "2020-01-01" })}`,
  "/listings",
  `/listings?${query({ search: HOSTILE, issue_code: HOSTILE })}`,
  "/listings/unbuyable",
  `/listings/show?${query({ seller: SELLER, marketplace: "US", sku: HOSTILE })}`,
  `/listings/show?${query({ seller: SELLER, marketplace: "US", sku: HOSTILE, at: "2999-01-01" })}`,
  MISSING,
  "/writes",
  `/writes?${query({ batch: HOSTILE, sku: HOSTILE })}`,
  `/writes/show?${query({ id: HOSTILE })}`,
  "/held",
  "/held/1",
  "/held/2",
  "/warehouse",
  "/warehouse/waiting",
  "/warehouse/draining",
  `/warehouse/lookup?${query({ q: HOSTILE })}`,
  `/warehouse/put-away?${query({ q: "TEAPOT" })}`,
  `/warehouse/swap?${query({ warehouse: "RENO", sku: "TEAPOT", version: 1, with: HOSTILE })}`,
  `/warehouse/history?${query({ warehouse: "RENO", bin: HOSTILE })}`,
  "/warehouse/check",
  "/warehouse/settings",
  "/warehouse/mismatches",
  "/warehouse/files",
  "/clients",
  `/?${query({ client: HOSTILE })}`,
  "/tokens",
  "/audit",
  "/sellers",
  "/sweeps",
  "/destinations",
  `/destinations/skipped?${query({ name: HOSTILE })}`,
  "/nodes",
  "/sign-in",
];

async function assertSound(page, name) {
  assert.equal(await page.locator("#injected").count(), 0, `${name} took text for markup`);
  assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), `${name} scrolls sideways`);
  await page.evaluate(axe.source);
  const { violations } = await page.evaluate(() => axe.run({ resultTypes: ["violations"], preload: false }));
  const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
  assert.deepEqual(serious.map(({ id, nodes }) => `${name}: ${id} in ${nodes[0].html}`), []);
}

for (const [colorScheme, width] of [["light", 1280], ["dark", 375]]) {
  test(`every page is accessible and keeps text as text: ${colorScheme}, ${width} px`, async () => {
    const page = await rig.signIn({ colorScheme, viewport: { width, height: 800 } });
    const complaints = [];
    page.on("pageerror", (error) => complaints.push(error.message));
    page.on("console", (line) => line.text().includes("Content Security Policy") && complaints.push(line.text()));
    page.on("request", (request) => request.url().startsWith(rig.url) || complaints.push(request.url()));
    for (const path of PAGES) {
      const answer = await page.goto(rig.url + path);
      assert.equal(answer.status(), path === MISSING ? 404 : 200, path);
      await assertSound(page, path);
      if (path.startsWith("/warehouse")) assert.equal(await page.locator("main code").count(), 0, `${path} names a command`);
    }
    assert.deepEqual(complaints, []);
    await page.close();
  });
}

test("the switcher keeps to a client from page to page, until it is switched back", async () => {
  const page = await rig.signIn({ viewport: { width: 375, height: 700 } });
  await page.goto(`${rig.url}/listings`);
  await page.getByLabel("Show").selectOption("empty");
  await page.waitForURL(/client=empty/);
  assert.equal(await page.getByRole("link", { name: "TEAPOT" }).count(), 0);
  await page.getByRole("link", { name: "Overview" }).click();
  await page.waitForURL(`${rig.url}/?client=empty`);
  await page.getByLabel("Show").selectOption("");
  await page.getByRole("link", { name: "Tokens" }).click();
  await page.waitForURL(`${rig.url}/tokens`);
  await page.close();
});

test("a token is made on a phone, signs in, and is signed out when it is revoked", async () => {
  const page = await rig.signIn({ viewport: { width: 375, height: 700 } });
  await page.goto(`${rig.url}/tokens`);
  await page.getByText("Create a token").click();
  await page.getByLabel("Name", { exact: true }).fill("visitor");
  await page.getByRole("button", { name: "Create token" }).click();
  const visitor = await rig.signIn({}, await page.locator("#secret").innerText());
  await assertSound(page, "the secret");

  await page.locator("section", { hasText: "visitor stops working" }).getByRole("button", { name: "Revoke", exact: true }).click();
  await page.getByRole("button", { name: "Revoke for good" }).click();
  assert.equal(await notice(page), "visitor is revoked, and its sessions have ended.");
  // The overview asks again by itself.
  await visitor.getByRole("heading", { name: "Sign in" }).waitFor();
  await Promise.all([page.close(), visitor.close()]);
});

test("a title, an issue and an export show hostile text as it is", async () => {
  const page = await rig.signIn();
  await page.goto(`${rig.url}/listings?${query({ search: "injected" })}`);
  const [download] = await Promise.all([page.waitForEvent("download"), page.getByRole("link", { name: "Export CSV" }).click()]);
  assert.ok(readFileSync(await download.path(), "utf8").includes(`,${cell(`'${HOSTILE}`)},`));

  await page.getByRole("link", { name: HOSTILE }).click();
  await page.getByRole("heading", { name: HOSTILE, level: 1 }).waitFor();
  assert.ok((await page.locator(".card", { has: page.getByRole("heading", { name: "Issues" }) }).innerText()).includes(HOSTILE));
});

test("the filters of problems survive each other and Back, and a mute takes one off the list", async () => {
  const page = await rig.signIn();
  const choose = (name, value) => Promise.all([page.waitForURL(new RegExp(`=${value}`)), page.getByLabel(name, { exact: true }).selectOption(value)]);
  const total = async () => parseInt(await page.locator("[data-total]").innerText());
  await page.goto(`${rig.url}/problems?issue_code=18027`);
  await choose("Kind", "suppressed");
  await choose("Since", "24h");
  await choose("Channel", "amazon");
  await page.goBack();
  const chosen = await Promise.all(["Issue code", "Kind", "Since", "Channel"].map((name) => page.getByLabel(name, { exact: true }).inputValue()));
  assert.deepEqual(chosen, ["18027", "suppressed", "24h", ""]);

  const before = await total();
  const row = page.getByRole("row").filter({ hasText: HOSTILE });
  await row.getByRole("button", { name: "Mute" }).click();
  await row.getByLabel("What to mute").selectOption("sku");
  await row.getByLabel("Note").fill(HOSTILE);
  await assertSound(page, "the form that mutes");
  await page.keyboard.press("Enter");
  assert.match(await notice(page), /Muted 1 open problem/);
  assert.equal(await total(), before - 1);

  await page.getByRole("link", { name: "Muted SKUs" }).click();
  await page.getByText(`Muted by ops: ${HOSTILE}`).waitFor();
  await assertSound(page, "a muted SKU");
  await page.getByRole("button", { name: "Unmute" }).click();
  assert.match(await notice(page), /Unmuted 1 open problem/);
});

test("a report is in the reader's time zone, and so are its files", async () => {
  const page = await rig.signIn({ timezoneId: "Asia/Tokyo" });
  await page.goto(`${rig.url}/problems/report`, { waitUntil: "commit" });
  await page.getByText("Days are those of Asia/Tokyo").waitFor();
  const [download] = await Promise.all([page.waitForEvent("download"), page.getByRole("link", { name: "Problems CSV" }).click()]);
  assert.match(readFileSync(await download.path(), "utf8"), /TEAPOT,.*\+09:00/);
});

test("a broken listing is found, and refreshed once it is fixed", async () => {
  const page = await rig.signIn();
  await page.getByRole("link", { name: "Need attention" }).click();
  await page.getByRole("link", { name: "TEAPOT", exact: true }).click();
  assert.match(await page.locator(".verdict").innerText(), /The main image is missing/);

  await rig.list("TEAPOT", { title: "Blue teapot" }, true);
  await page.getByRole("button", { name: "Refresh from Amazon" }).click();
  assert.equal(await notice(page), "Read from Amazon just now: buyable.");
  assert.match(await page.locator(".timeline").innerText(), /Went from not buyable to buyable/);
});

test("a held message is retried, and another discarded", async () => {
  const page = await rig.signIn();
  await page.getByRole("link", { name: "Held messages" }).first().click();
  await page.getByRole("cell").getByRole("link", { name: "Names no marketplace" }).click();
  await page.getByLabel("Marketplace").selectOption("US");
  await page.getByRole("button", { name: "Retry" }).click();
  assert.equal(await notice(page), "1 message taken in.");

  await page.getByRole("link", { name: "Held messages" }).first().click();
  await page.getByRole("cell").getByRole("link", { name: "Can't be read" }).click();
  await page.getByRole("button", { name: "Discard", exact: true }).click();
  await assertSound(page, "the question");
  await page.getByRole("button", { name: "Discard for good" }).click();
  assert.equal(await notice(page), "1 message discarded.");
  assert.equal((await rig.api("/v1/status")).held, 0);
});

test("a SKU is scanned on a phone and moved, and the next scan replaces the last", async () => {
  const page = await rig.signIn({ viewport: { width: 375, height: 700 }, hasTouch: true });
  await page.goto(`${rig.url}/warehouse/lookup`);
  for (const [code, heading] of [["DOCK", "Bin DOCK"], ["4006381333931", "TEAPOT"]]) {
    await page.keyboard.type(`${code}\n`);
    await page.getByRole("heading", { name: heading }).waitFor();
    await page.waitForLoadState();
  }
  await page.getByLabel("New bin for TEAPOT").fill("dock");
  await page.keyboard.press("Enter");
  assert.match(await notice(page), /TEAPOT is in DOCK\./);
  assert.deepEqual([await binOf("TEAPOT"), await binOf("LATE")], ["DOCK", "A-1"]);
});

test("with no script, a bin is confirmed empty and goes to what waits", async () => {
  const page = await rig.signIn({ javaScriptEnabled: false });
  await page.goto(`${rig.url}/warehouse/draining`);
  await page.getByRole("listitem").filter({ hasText: "OLD" }).getByRole("button", { name: "Confirm empty" }).click();
  assert.match(await notice(page), /OLD is out of the warehouse/);
  assert.equal(await binOf("LATER"), "A-3");
});

test("a spreadsheet is previewed, then imported", async () => {
  const page = await rig.signIn();
  const preview = async (text) => {
    await page.locator("[type=file]").setInputFiles({ name: "bins.csv", mimeType: "text/csv", buffer: Buffer.from(text) });
    await Promise.all([page.waitForEvent("load"), page.getByRole("button", { name: "Preview" }).click()]);
    await assertSound(page, "the preview");
  };
  await page.goto(`${rig.url}/warehouse/files`);
  await preview(`Warehouse;Bin;Max SKUs\r\nRENO;B-1;${cell(HOSTILE)}\r\n`);
  assert.match(await page.getByRole("alert").innerText(), /1 problem/);
  await preview("Warehouse;Bin;Max SKUs\r\nRENO;B-1;2\r\n");
  assert.deepEqual((await rig.api("/v1/bins?bin=B-1")).items, []);
  await page.getByRole("button", { name: "Import 1 row" }).click();
  assert.equal(await notice(page), "Imported 1 row: 1 new, 0 changed.");
});

test("a form that another origin posts is refused, though the cookie goes with it", async () => {
  const form = `<form method="post" action="${rig.url}/warehouse/block">
    <input name="warehouse" value="RENO"><input name="bin" value="SPARE"><button>Win</button></form>`;
  const other = createServer((_, answer) => answer.setHeader("content-type", "text/html").end(form)).listen(0, "127.0.0.1");
  await once(other, "listening");
  after(() => other.close());

  const page = await rig.signIn();
  await page.goto(`http://127.0.0.1:${other.address().port}`);
  await page.getByRole("button").click();
  await page.getByText("sent from another site").waitFor();
  assert.equal((await rig.api("/v1/bins?bin=SPARE")).items[0].blocked, null);
});
