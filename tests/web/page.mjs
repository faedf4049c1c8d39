// Checks, in Chromium, the HTML report of a menu that failed at its fifth step.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { pathToFileURL } from "node:url";

import { chromium } from "playwright-core";

const address = pathToFileURL(process.argv[2]).href;
const executablePath = execFileSync("sh", ["-c", "command -v chromium"]).toString().trim();
const browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });

async function open(options) {
  const page = await browser.newPage(options);
  page.on("request", (request) => assert.equal(request.url(), address));
  page.on("pageerror", assert.ifError);
  await page.goto(address);
  return { page, screen: () => page.locator(".frame:visible").innerText() };
}

try {
  const { page, screen } = await open({});
  assert.match(await screen(), /selected 1/);
  await page.getByLabel("Show the screen after step 1").click();
  assert.match(await screen(), /selected 0/);
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("ArrowDown");
  assert.match(await screen(), /selected 1/);
  await page.getByLabel("Previous step").click();
  assert.equal(await page.locator(".caption").innerText(), "Screen after step 2");

  const grid = await page.locator(".frame:visible .grid").boundingBox();
  const bar = page.locator(".frame:visible .inverse");
  assert.ok(Math.abs((await bar.boundingBox()).width - (grid.width / 80) * "> item 0".length) < 0.5);
  assert.equal(await bar.evaluate((element) => getComputedStyle(element).backgroundColor), "rgb(208, 213, 222)");

  const background = async (colorScheme) => (await open({ colorScheme })).page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  assert.notEqual(await background("light"), await background("dark"));
  const phone = await open({ viewport: { width: 360, height: 740 } });
  assert.ok(await phone.page.evaluate(() => document.documentElement.scrollWidth <= 360));
  const plain = await open({ javaScriptEnabled: false });
  assert.match(await plain.screen(), /selected 1/);
  assert.match(await plain.page.locator(".why").innerText(), /assertion_timeout/);
  console.log("page checked");
} finally {
  await browser.close();
}
