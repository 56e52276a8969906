import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { after, before, test } from "node:test";
import { Carrier, eventually, launchBrowser, PATIENCE_MS, squad } from "./rig.js";

/** @import { Browser, Page } from "playwright-core" */
/** @import { TestContext } from "node:test" */

const carrier = new Carrier();
/** @type {Browser} */
let browser;

before(async () => {
  [browser] = await Promise.all([launchBrowser(), carrier.start()]);
});
after(() => Promise.all([browser?.close(), carrier.stop()]));

/**
 * A page in a profile of its own. The test fails if a script throws, or the page breaks its security policy.
 * @param {TestContext} t
 */
async function newPage(t) {
  const context = await browser.newContext({ viewport: { width: 1440, height: 900 }, colorScheme: "light" });
  context.setDefaultTimeout(PATIENCE_MS);
  const page = await context.newPage();
  /** @type {string[]} */
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => page.url().startsWith(carrier.origin) && /Content Security Policy/.test(message.text()) && faults.push(message.text()));
  t.after(async () => {
    await context.close();
    assert.deepEqual(faults, []);
  });
  return page;
}

/**
 * Signs in to one namespace, by the link of `carrier dashboard`.
 * @param {TestContext} t
 * @param {string} namespace
 */
async function signedIn(t, namespace) {
  const page = await newPage(t);
  await page.goto((await carrier.run(["dashboard", "-n", namespace])).trim());
  await shows(page, "#connection", /live/);
  return page;
}

/** @type {(page: Page, selector: string, text: RegExp) => Promise<void>} */
const shows = (page, selector, text) => eventually(async () => {
  assert.ok(await page.locator(selector).isVisible(), `${selector} is hidden`);
  assert.match(await page.locator(selector).innerText(), text);
});

/** Presses a button, answers its question, and confirms. @type {(page: Page, name: string, answer?: string) => Promise<void>} */
async function steer(page, name, answer) {
  await page.getByRole("button", { name, exact: true }).click();
  if (answer) await page.locator("#ask-input").fill(answer);
  await page.locator("#ask-confirm").click();
}

/** @type {(namespace: string) => Promise<string[]>} */
const images = async (namespace) => (await carrier.run(["get", "gs", "-n", namespace, "-o", "jsonpath={.items[*].spec.template.spec.containers[0].image}"])).split(" ").sort();

test("the link of carrier up signs in, and no address or output holds the token", async (t) => {
  const page = await newPage(t);
  /** @type {string[]} */
  const requested = [];
  page.on("request", (request) => requested.push(request.url()));
  await page.goto(carrier.link);
  await shows(page, "#empty", /No Squads yet/);
  assert.equal(page.url(), `${carrier.origin}/`);
  await page.reload();
  await shows(page, "#empty", /carrier apply/);
  assert.deepEqual(requested.filter((url) => !url.startsWith(`${carrier.origin}/`) || url.includes(carrier.token)), []);
  assert.ok(!carrier.output.includes(carrier.token));

  await page.getByRole("button", { name: "Sign out" }).click();
  await page.reload();
  await shows(page, "#sign-in", /carrier dashboard/);
});

test("a wrong link or token is turned away with the reason, and the right token gets in", async (t) => {
  const page = await newPage(t);
  await page.goto(`${carrier.link}x`);
  await shows(page, "#sign-in-error", /not for this Carrier/);
  await page.locator("#token").fill("wrong");
  await page.keyboard.press("Enter");
  await shows(page, "#sign-in-error", /not valid/);
  await page.locator("#token").fill(carrier.token);
  await page.keyboard.press("Enter");
  await shows(page, "#connection", /live/);
});

test("a canary advances on the page, is promoted, and is rolled back", async (t) => {
  const page = await signedIn(t, "canary");
  await carrier.apply(squad("canary", { replicas: 3, strategy: { type: "CanaryUpdate" } }));
  await shows(page, "#stage", /complete/);
  await shows(page, "#counts .idle:not(.swatch)", /^3$/);
  assert.ok(await page.getByRole("button", { name: "Undo" }).isDisabled());

  await carrier.apply(squad("canary", { replicas: 3, version: "v2", strategy: { type: "CanaryUpdate", canaryUpdate: { threshold: 1 } } }));
  await shows(page, "#rollout", /holding.*Revision 2 · 1 server · arena:v2.*Revision 1 · 2 servers · arena:v1/s);
  await shows(page, "#legend", /earlier revision/);

  await steer(page, "Promote", "2");
  await shows(page, "#rollout", /holding.*Revision 2 · 2 servers.*Revision 1 · 1 server/s);
  await steer(page, "Promote", "1");
  await shows(page, "#ask-error", /below the present threshold/);
  await page.keyboard.press("Escape");

  await steer(page, "Pause");
  await shows(page, "#stage", /paused/);
  await steer(page, "Resume");
  await steer(page, "Promote");
  await shows(page, "#rollout", /complete.*Revision 2 · 3 servers/s);
  assert.deepEqual(await images("canary"), ["arena:v2", "arena:v2", "arena:v2"]);

  await steer(page, "Undo");
  await shows(page, "#rollout", /complete.*Revision 3 · 3 servers · arena:v1/s);
  assert.deepEqual(await images("canary"), ["arena:v1", "arena:v1", "arena:v1"]);
});

test("HTML in a label, a message, an allocation or a log line shows as text", async (t) => {
  const html = '<img src="icon.svg" class="planted"><b class="planted">bold</b>';
  const literally = new RegExp(html);
  const page = await signedIn(t, "text");
  await carrier.apply(squad("text", { replicas: 1, cause: html, command: ["sh", "-c", `echo '${html}'; exec carrier-demo`] }));
  await shows(page, "#revisions", literally);
  await carrier.run(["allocate", "arena", "-n", "text", "--key", html, "--wait", "60s"]);

  // The API server refuses such a label, so it is added to the answer on its way to the page.
  await page.route("**/gameservers/*", async (route) => {
    const detail = await (await route.fetch()).json();
    await route.fulfill({ json: { ...detail, labels: { note: html } } });
  });
  await page.locator("#map-canvas").click({ position: { x: 20, y: 40 } });
  await shows(page, "#server-log", literally);
  await shows(page, "#server-facts", new RegExp(`Allocations: 1 of 1 slot\\s+${html}.*Labels\\s+note=${html}`, "s"));
  assert.equal(await page.locator(".planted").count(), 0);
  await page.unrouteAll({ behavior: "wait" });

  // A command that does not exist is named in the server's condition, and in its Squad's.
  await carrier.apply(squad("text", { replicas: 2, version: "v2", command: [html] }));
  await shows(page, "#problem", /<b class=\\?"planted\\?">bold<\/b>/);
  await page.getByLabel("Filter servers").fill("failing");
  await eventually(async () => {
    await page.locator("#map").press("Home");
    await page.locator("#map").press("Enter");
    await page.locator("#server-facts dl").first().waitFor({ timeout: 5000 });
    assert.match(await page.locator("#server-facts").innerText(), /Conditions.*<b class=\\?"planted\\?">bold<\/b>/s);
  });
  assert.equal(await page.locator(".planted").count(), 0);
  await carrier.run(["delete", "squad", "arena", "-n", "text", "--force"]);
});

test("a page of another origin changes nothing, even with the token, and cannot frame the dashboard", async (t) => {
  await carrier.apply(squad("origin", { replicas: 0 }));
  const other = createServer((_, response) => response.setHeader("Content-Type", "text/html").end("<p>Another site</p>")).listen(0, "127.0.0.1");
  t.after(() => other.close());
  await once(other, "listening");
  // The tab has signed in, so it has whatever the dashboard keeps.
  const page = await signedIn(t, "origin");
  await page.goto(`http://127.0.0.1:${/** @type {import("node:net").AddressInfo} */ (other.address()).port}/`);

  const call = { url: `${carrier.origin}/v1/namespaces/origin/squads/arena/scale`, token: carrier.token };
  const withToken = (/** @type {typeof call} */ { url, token }) =>
    fetch(url, { method: "POST", headers: { Authorization: `Bearer ${token}` }, body: '{"replicas": 1}' }).then((response) => response.status, () => "blocked");
  assert.equal(await page.evaluate(withToken, call), "blocked");
  await page.evaluate(({ url }) => fetch(url, { method: "POST", mode: "no-cors", credentials: "include", body: '{"replicas": 1}' }).then(() => {}, () => {}), call);
  await page.evaluate((src) => new Promise((onload) => document.body.append(Object.assign(document.createElement("iframe"), { src, onload }))), carrier.origin);
  assert.equal(await page.frames()[1].locator("#sign-in").count(), 0);

  const [answer] = await Promise.all([page.waitForResponse(call.url), page.evaluate(({ url }) => {
    document.body.appendChild(Object.assign(document.createElement("form"), { method: "POST", action: url })).submit();
  }, call)]);
  assert.equal(answer.status(), 403);
  assert.equal((await carrier.get("squad", "arena", "-n", "origin")).spec.replicas, 0);

  await page.waitForURL(call.url);
  await page.goto(carrier.origin);
  assert.equal(await page.evaluate(withToken, call), 200, "the same call works from the dashboard's own origin");
});

test("the keyboard alone scales a Squad, walks the map and drains a server", async (t) => {
  await carrier.apply(squad("keys", { replicas: 0 }));
  const page = await signedIn(t, "keys");
  await shows(page, "#map-caption", /no servers/);
  /** @param {string} id */
  const tabTo = async (id) => {
    for (let presses = 0; await page.evaluate(() => document.activeElement?.id) !== id; presses++) {
      assert.ok(presses < 30, `Tab does not reach #${id}`);
      await page.keyboard.press("Tab");
    }
  };
  await tabTo("scale");
  await page.keyboard.press("Enter");
  await page.keyboard.type("2\n");
  await shows(page, "#counts .idle:not(.swatch)", /^2$/);
  const second = (await carrier.get("gs", "-n", "keys")).items[1].metadata.name;

  await tabTo("map");
  await page.keyboard.press("ArrowRight");
  await shows(page, "#map-caption", new RegExp(`${second} · idle`));
  await page.keyboard.press("Enter");
  await shows(page, "#server", new RegExp(`${second}.*idle`, "s"));
  await tabTo("drain");
  await page.keyboard.press("Enter");
  await tabTo("ask-confirm");
  await page.keyboard.press("Enter");
  await shows(page, "#server-error", /has gone/);
  await page.keyboard.press("Escape");
  await page.locator("#server").waitFor({ state: "hidden" });
});

test("the map and the charts follow an allocation, in either theme", async (t) => {
  await carrier.apply(squad("charts", { replicas: 1 }));
  const page = await signedIn(t, "charts");
  /** @param {string} tone */
  const paintedAs = (tone) => eventually(async () => {
    const [pixel, swatch] = await page.evaluate((selector) => {
      const [r, g, b] = document.querySelector("canvas")?.getContext("2d")?.getImageData(14, 32, 1, 1).data ?? [];
      return [`rgb(${r}, ${g}, ${b})`, getComputedStyle(/** @type {Element} */ (document.querySelector(selector))).color];
    }, `#legend .${tone}`);
    assert.equal(pixel, swatch);
    return pixel;
  });
  await paintedAs("idle");
  await carrier.run(["allocate", "arena", "-n", "charts", "--wait", "60s"]);
  const light = await paintedAs("allocated");
  await shows(page, "#charts", /\d ms median.*0 idle\s+1 allocated/s);
  await page.getByRole("button", { name: "Dark theme" }).click();
  assert.notEqual(await paintedAs("allocated"), light);
});

test("the page says when Carrier is away, and catches up by itself", async (t) => {
  await carrier.apply(squad("outage", { replicas: 0 }));
  const page = await signedIn(t, "outage");
  await carrier.crash();
  await shows(page, "#outage", /does not answer.*out of date/);
  await carrier.start();
  await carrier.run(["delete", "squad", "arena", "-n", "outage"]);
  await shows(page, "#empty", /No Squads yet/);
  assert.ok(await page.locator("#outage").isHidden());
});
