// The real program on a still simulator, and a headless Chromium.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import { chromium } from "playwright-core";

export const SELLER = "A1EXAMPLESELLER";
const QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"];

export async function until(what, holds) {
  for (const deadline = Date.now() + 60_000; !(await holds()); await pause(50)) {
    if (Date.now() > deadline) throw new Error(`waited a minute until ${what}`);
  }
}

export class Rig {
  #folder = mkdtempSync(join(tmpdir(), "trueshelf-"));
  #children = [];

  /** `more` gives what to add to the configuration. */
  async start(more) {
    const simulator = this.#spawn(["simulate", "--listen", "127.0.0.1:0", "--listings", "60", "--changes-per-second", "0"], "http://127.0.0.1:0");
    await until("the simulator is up", () => simulator.stdout.includes("dead_letters"));
    this.amazon = simulator.stdout.match(/^endpoint = "(.+)"/m)[1];
    writeFileSync(join(this.#folder, "trueshelf.toml"), simulator.stdout.replace(":8420", ":0") + more(this.amazon));
    const service = this.#spawn(["run"], this.amazon);
    await until("the service is up", () => /listening on \S+\n/.test(service.stderr));
    this.url = service.stderr.match(/listening on (\S+)/)[1];

    const executablePath = process.env.CHROMIUM ?? execFileSync("sh", ["-c", "command -v chromium"]).toString().trim();
    this.browser = await chromium.launch({ executablePath, args: QUIET });
  }

  async stop() {
    await this.browser?.close();
    const running = this.#children.filter((child) => child.exitCode === null);
    await Promise.all(running.map((child) => child.kill("SIGKILL") && once(child, "exit")));
    rmSync(this.#folder, { recursive: true });
  }

  /** Runs `work` while the service hangs: it takes connections, and answers nothing. */
  async whileHung(work) {
    const service = this.#children.at(-1);
    service.kill("SIGSTOP");
    await work().finally(() => service.kill("SIGCONT"));
  }

  /** Gives the notifications, which are sent unless `silent`. */
  async list(sku, listing, silent = false) {
    const body = JSON.stringify({ seller: SELLER, marketplace: "US", sku, listing, silent });
    return (await (await fetch(`${this.amazon}/_sim/listing`, { method: "PUT", body })).json()).notifications;
  }

  async api(path, body) {
    const request = body === undefined ? {} : { method: "POST", body: typeof body === "string" ? body : JSON.stringify(body) };
    const answer = await fetch(this.url + path, { ...request, headers: { "x-api-key": "simulated" } });
    if (!answer.ok) throw new Error(`${path}: ${await answer.text()}`);
    return answer.json();
  }

  async signIn(options = {}, token = "simulated") {
    const page = await (await this.browser.newContext(options)).newPage();
    await page.goto(this.url);
    await page.getByLabel("Token").fill(token);
    await page.keyboard.press("Enter");
    await page.getByRole("heading", { name: "Overview" }).waitFor();
    return page;
  }

  #spawn(args, endpoint) {
    const aws = { AWS_ACCESS_KEY_ID: "test", AWS_SECRET_ACCESS_KEY: "test", AWS_REGION: "us-east-1" };
    const env = { ...aws, AWS_EC2_METADATA_DISABLED: "true", AWS_ENDPOINT_URL: endpoint };
    const child = spawn(process.env.TRUESHELF, args, { cwd: this.#folder, env });
    const said = { stdout: "", stderr: "" };
    for (const stream of ["stdout", "stderr"]) child[stream].on("data", (text) => (said[stream] += text));
    this.#children.push(child);
    return said;
  }
}
