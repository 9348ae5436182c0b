// Dates, a listing's past, a refused change, a service that hangs, and a phone's screen.

import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { after, before, test } from "node:test";
import { Rig, SELLER, until } from "./rig.js";

const rig = new Rig();
/** Five and a half hours ahead of UTC, all year. */
const COLOMBO = { timezoneId: "Asia/Colombo", locale: "en-GB" };
const PHONE = { viewport: { width: 375, height: 700 }, hasTouch: true };
const notice = (page) => page.locator("main > .notice").first().innerText();
const listingPage = (sku) => `${rig.url}/listings/show?seller=${SELLER}&marketplace=US&sku=${sku}`;
/** As a field for a date and time has it in that zone. */
const inColombo = (time) => new Date(Date.parse(time) + 5.5 * 3600_000).toISOString().slice(0, 19).replace(/:00$/, "");
const nextSecond = (time) => new Date(Date.parse(time) + 1000).toISOString();

const taken = [];
let refusedSku = "POISON";
const receiver = createServer(async (request, answer) => {
  const { data } = await json(request);
  if (data.sku === refusedSku) return answer.writeHead(422).end("<b>no such product</b>");
  taken.push(data.sku);
  answer.end();
});

/** Saves a listing with this title, and gives its latest change. */
async function retitle(sku, title) {
  await rig.list(sku, { title }, true);
  await rig.api("/v1/listings/refresh", { seller: SELLER, marketplace: "US", sku, wait: "true" });
  return (await rig.api(`/v1/changes?sku=${sku}&type=listing.*`)).items.at(-1);
}

before(async () => {
  await once(receiver.listen(0, "127.0.0.1"), "listening");
  await rig.start(
    () => `
    [[destinations]]
    name = "erp"
    kind = "webhook"
    url = "http://127.0.0.1:${receiver.address().port}/"
    types = ["listing.discovered"]`,
  );
  await until("all is read", async () => {
    const status = await rig.api("/v1/status");
    return status.listings >= 50 && status.dirty === 0;
  });
});

after(async () => {
  await rig.stop();
  receiver.close();
});

test("the overview says so when the service hangs, and recovers with it", async () => {
  const page = await rig.signIn();
  await page.clock.install();
  await page.reload();
  await page.getByRole("link", { name: "1 hour" }).focus();
  assert.ok(await page.getByText("All is well").isVisible());
  const passTimeUntil = (text) =>
    until(text, async () => {
      await page.clock.runFor(1000);
      return page.getByText(text).isVisible();
    });
  await rig.whileHung(async () => {
    await passTimeUntil("trueshelf isn't answering");
    assert.ok(await page.getByText("All is well").isHidden());
  });
  await passTimeUntil("All is well");
  await page.close();
});

test("dates are visible in the reader's time zone, and in UTC with no script", async () => {
  const { at } = await retitle("CLOCK", "Wall clock");
  const local = await rig.signIn(COLOMBO);
  assert.match(await local.locator(".zone-note").innerText(), /Asia\/Colombo/);
  for (const [page, time] of [
    [local, inColombo(at).slice(11, 16)],
    [await rig.signIn({ ...COLOMBO, javaScriptEnabled: false }), `${at.slice(11, 16)} UTC`],
  ]) {
    await page.goto(listingPage("CLOCK"));
    assert.match(await page.locator(".timeline li", { hasText: "First read" }).innerText(), new RegExp(`20\\d\\d, ${time}$`));
    await page.close();
  }
});

test("an edit is shown word by word, and the listing as it was at a local time", async () => {
  const between = nextSecond((await retitle("MUG", "Red stoneware mug")).at);
  await until("that second is over", () => Date.now() > Date.parse(between));
  await retitle("MUG", "Blue stoneware mug");
  const page = await rig.signIn(COLOMBO);
  await page.goto(listingPage("MUG"));
  assert.deepEqual(await page.locator(".timeline :is(del, ins)").allInnerTexts(), ["Red", "Blue"]);

  await page.getByLabel("Time to look back to").fill(inColombo(between));
  await page.getByRole("button", { name: "See it then" }).click();
  await page.getByRole("heading", { name: "Red stoneware mug" }).waitFor();
  await page.waitForLoadState();
  assert.equal(await page.getByLabel("Time to look back to").inputValue(), inColombo(between));
});

test("a timeline goes on to older pages", async () => {
  for (let edit = 0; edit < 21; edit++) await retitle("LAMP", `Lamp ${edit}`);
  const page = await rig.signIn();
  await page.goto(listingPage("LAMP"));
  assert.equal(await page.getByText("First read").count(), 0);
  await page.getByRole("link", { name: "Older" }).click();
  await page.getByText("First read").waitFor();
});

test("Skip names the change and the reply, which is then sent again and replayed from a time", async () => {
  const earlier = await retitle("EARLIER", "Earlier");
  await until("that second is over", () => Date.now() > Date.parse(nextSecond(earlier.at)));
  const { at } = await retitle("POISON", "Poison");
  await until("it is stuck", async () => (await rig.api("/v1/destinations")).items[0].refused);
  const page = await rig.signIn(COLOMBO);
  await page.goto(`${rig.url}/destinations`);
  await page.getByRole("button", { name: "Skip", exact: true }).click();
  assert.match(await page.getByRole("dialog", { name: "Skip" }).innerText(), /POISON[^]*422.*<b>no such product<\/b>/);
  await page.getByRole("button", { name: "Skip it" }).click();
  await page.getByText("passes over this: POISON").waitFor();

  refusedSku = null;
  await page.getByRole("button", { name: "Send again" }).click();
  await page.getByText("erp took the change").waitFor();
  assert.equal(await page.getByRole("button", { name: "Send again" }).count(), 0);
  assert.equal(taken.splice(0).at(-1), "POISON");

  await page.getByRole("button", { name: "Replay" }).click();
  await page.getByLabel("Replay from").fill(inColombo(at));
  await page.getByRole("dialog").getByRole("button", { name: "Replay" }).click();
  await until("it is sent again", () => taken.length > 0);
  assert.deepEqual(taken, ["POISON"]);
});

test("a held message's row has its seller and SKU, and a choice of that seller's marketplaces", async () => {
  const [nowhere] = await rig.list("KETTLE", { title: "Kettle" }, true);
  delete nowhere.detail.Payload.MarketplaceId;
  await rig.api("/v1/events", nowhere);
  const page = await rig.signIn(PHONE);
  await page.goto(`${rig.url}/held`);
  const row = page.getByRole("row", { name: "KETTLE" });
  assert.match(await row.innerText(), new RegExp(SELLER));
  assert.deepEqual(await row.locator("option").allTextContents(), ["Marketplace", "US"]);
  await row.getByLabel("Marketplace").selectOption("US");
  await row.getByRole("button", { name: "Retry" }).click();
  assert.equal(await notice(page), "1 message taken in.");
});

test("on a phone, rows keep their store and seller, filters can be read, and the menu shows that it has more", async () => {
  const page = await rig.signIn(PHONE);
  await page.goto(`${rig.url}/listings?search=CLOCK`);
  assert.match(await page.getByRole("row", { name: "CLOCK" }).first().innerText(), new RegExp(`US · ${SELLER}`));
  const cutOff = await page.evaluate(() => {
    const isTooNarrow = (select) => {
      const natural = select.cloneNode(true);
      document.body.append(natural);
      return select.offsetWidth < natural.offsetWidth;
    };
    return [...document.querySelectorAll(".filters select")].filter(isTooNarrow).map((select) => select.name);
  });
  assert.deepEqual(cutOff, []);

  const menu = page.getByRole("navigation", { name: "Sections" });
  const hasArrow = (end) => menu.evaluate((nav, pseudo) => getComputedStyle(nav, pseudo).content !== "none", end);
  assert.ok(await hasArrow("::after"));
  await menu.evaluate((nav) => nav.scrollTo({ left: nav.scrollWidth }));
  await until("the arrow moves to the start", async () => (await hasArrow("::before")) && !(await hasArrow("::after")));
});

test("an unknown address gets a page with the menu", async () => {
  const page = await rig.signIn();
  assert.equal((await page.goto(`${rig.url}/listing`)).status(), 404);
  await page.getByRole("navigation", { name: "Sections" }).getByRole("link", { name: "Listings" }).click();
  await page.getByRole("heading", { name: "Listings" }).waitFor();
});
