// The HTML page in real browsers. tests/blackbox/pages.rs writes the pages, and names their directory in PAGES.
// With SCREENSHOTS set to a directory, it also saves pictures there.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { after, before, describe, test } from "node:test";
import { pathToFileURL } from "node:url";

import puppeteer from "puppeteer-core";

const WIDE = { width: 1920, height: 1080 };
const PHONE = { width: 390, height: 844 };

function contrast(...colors) {
  const channel = (value) => (value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4);
  const luminance = (color) => color.match(/\d+/g).reduce((sum, value, at) => sum + channel(value / 255) * [0.2126, 0.7152, 0.0722][at], 0);
  const [darker, lighter] = colors.map(luminance).sort();
  return (lighter + 0.05) / (darker + 0.05);
}

for (const [kind, program] of [["chrome", "chromium"], ["firefox", "firefox-esr"]]) {
  describe(program, () => {
    let browser, page;
    before(async () => {
      const executablePath = execFileSync("sh", ["-c", `command -v ${program}`]).toString().trim();
      const args = kind === "chrome" ? ["--no-sandbox", "--disable-gpu", "--disable-quic"] : [];
      browser = await puppeteer.launch({ browser: kind, executablePath, args, timeout: 120_000 });
      page = await browser.newPage();
      page.on("pageerror", assert.ifError);
      page.on("dialog", () => assert.fail("a target's text ran as a script"));
      page.on("request", (request) => assert.match(request.url(), /^(file|data|about):/));
    });
    after(() => browser?.close());

    async function open(file, spec = "", viewport = WIDE) {
      await page.setViewport(viewport);
      await page.goto("about:blank");
      await page.goto(`${pathToFileURL(`${process.env.PAGES}/${file}`)}${spec && `#spec-${spec}`}`);
    }
    const texts = (selector) => page.$$eval(selector, (all) => all.filter((one) => one.checkVisibility()).map((one) => one.textContent));
    const text = async (selector) => (await texts(`:target ${selector}`)).join("\n");
    const boxes = (selector) => page.$$eval(`:target ${selector}`, (all) => all.map((one) => one.getBoundingClientRect().toJSON()));
    const screen = () => text(".frame");
    const choose = (step) => page.click(`:target .steps li:nth-child(${step}) button`);

    async function assertInView(selector, { width, height }) {
      const [box] = await boxes(selector);
      assert.ok(box.top >= 0 && box.left >= 0 && box.bottom <= height && box.right <= width, `${selector} is at ${JSON.stringify(box)}`);
    }

    test("each kind of input shows the screen that it brought about", async () => {
      await open("page.html", "t/inputs.json");
      for (const [step, ending] of [[1, "ready"], [2, "in1"], [3, "in3"], [5, "in4"], [7, "in5"], [9, "signal"], [11, "resized"]]) {
        await choose(step);
        assert.ok((await screen()).trimEnd().endsWith(ending), `step ${step}: ${await screen()}`);
      }
      assert.match(await text(".caption"), /After step 11: resize.* · 110x12/);
      await page.keyboard.press("Home");
      assert.match(await text(".caption"), /After step 1: .* · 80x24/);
    });

    test("an error on a screen that was left, or after the last step, is in view", async () => {
      await open("page.html", "t/alternate.json");
      assert.match(await screen(), /fatal: no disk/);
      await open("page.html", "t/late.json");
      assert.match(await screen(), /fine panic/);
    });

    test("a page merged from shards has the texts, keys, lines, hints, warnings and screens", async () => {
      await open("merged.html", "s/a.json");
      assert.match(await text(".why"), /expect "selectd 1".*near match/s);
      assert.match(await text("*"), /s\/a\.json:5/);
      assert.match(await text(".steps"), /key \(1 character\).*key Tab/);
      assert.match(await text(".log"), /seeded/);
      await choose(2);
      assert.match(await screen(), /selected \d/);
      const merged = await text("*");
      await open("out/1.html", "s/a.json");
      await choose(2);
      assert.equal(await text("*"), merged);
      await open("merged.html", "s/b.json");
      assert.match(await text("*"), /already true/);
    });

    test("a late step with a long text is in view, and whole", async () => {
      await open("page.html", "t/long.json");
      assert.match(await text(".why .step"), /step 41: .*THE END/);
      const [[list], [step]] = [await boxes(".steps"), await boxes(".steps .failed")];
      assert.ok(step.top >= list.top && step.bottom <= list.bottom + 1);
      await assertInView(".steps .failed", WIDE);
    });

    test("two mismatches each have a diff, marked cells and a proposed baseline", async () => {
      await open("page.html", "t/it~27s~20two.json");
      assert.deepEqual(await texts(":target .diff mark"), ["3", "2", "g", "f"]);
      assert.match(await text(".written"), /proposed\/t\/snapshots\/one\n.*proposed\/t\/snapshots\/two/);
      for (const [step, place] of [[2, "--row:0;--col:6"], [3, "--row:2;--col:6"]]) {
        await choose(step);
        assert.equal(await page.$eval(":target .frame:not([hidden]) .changed", (cell) => cell.getAttribute("style")), `${place};width:1ch`);
      }
    });

    test("wide characters keep their columns in a diff and on the screen", async () => {
      await open("page.html", "t/it~27s~20two.json");
      for (const rows of [".diff .same, :target .diff .added", ".frame:not([hidden]) .grid > div"]) {
        const ends = await page.$$eval(`:target ${rows}`, (all) =>
          all.filter((row) => row.textContent.endsWith("|")).map((row) => {
            const range = document.createRange();
            range.selectNodeContents(row);
            return range.getBoundingClientRect().right;
          }),
        );
        assert.ok(ends.length >= 3 && Math.max(...ends) - Math.min(...ends) < 1, `${rows}: ${ends}`);
      }
    });

    test("commands can be copied exactly", async () => {
      await open("page.html", "t/it~27s~20two.json");
      await page.evaluate(() => (navigator.clipboard.writeText = async (copied) => (window.copied = copied)));
      await page.click(":target .command:last-child button");
      assert.equal(await page.evaluate(() => window.copied), `playtestr review "t/it's two.json"`);
      await page.waitForFunction(() => document.querySelector(":target .command:last-child button").textContent === "Copy");
      await page.evaluate(() => (navigator.clipboard.writeText = () => Promise.reject(new Error("refused"))));
      await page.click(":target .command:last-child button");
      assert.equal(await text(".command:last-child button"), "Selected");
    });

    test("dialog's colours can be read, and rows have numbers", async () => {
      await open("page.html", "t/colours.json");
      const colors = await page.$$eval(":target .frame:not([hidden]) span", (all) => all.map((one) => [getComputedStyle(one).color, getComputedStyle(one).backgroundColor]));
      assert.ok(contrast(...colors[0]) >= 4.5 && contrast(...colors[1]) >= 1.7, String(colors));
      assert.match(await page.$eval(":target .grid > div", (row) => getComputedStyle(row, "::before").content), /counter\(row\)/);
    });

    test("the whole screen is beside its step, at 1920 px and on a phone", async () => {
      for (const [spec, viewport] of [["t/inputs.json", WIDE], ["t/colours.json", PHONE]]) {
        await open("page.html", spec, viewport);
        assert.ok(await page.$eval(":target .grid", (grid) => parseFloat(getComputedStyle(grid).fontSize) >= 11));
        if (viewport === PHONE) await page.click(":target .player button[aria-pressed]");
        await assertInView(".frame:not([hidden]) .grid", viewport);
        await assertInView(".steps [aria-current]", viewport);
        assert.ok(await page.$eval(":target .player .terminal", (screen) => screen.scrollWidth <= screen.clientWidth));
        assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
      }
    });

    test("set-up output shows, a passing spec opens, and a missing player is explained", async () => {
      await open("page.html", "t/setup.json");
      assert.match(await text(".log"), /no such table/);
      assert.match(await text(".no-player"), /never launched/);
      await open("page.html", "t/secret.json");
      assert.match(await text(".no-player"), /has a secret/);
      await open("page.html", "t/passing.json");
      assert.match(await screen(), /selected 1/);
      await open("repeat.html", "flaky.json");
      assert.match(await text("summary"), /1 of 5 runs failed/);
      assert.match(await text(".no-player"), /--trace/);
    });

    test("the overview names failures, searches, filters and sorts", async () => {
      await open("page.html");
      assert.equal((await texts("nav a")).length, 8);
      const [, took] = (await texts(".host"))[0].match(/^\d{4}-\d\d-\d\d \d\d:\d\d UTC · took ([\d.]+) s/);
      await page.select("#order", "time");
      const times = await page.$$eval(".case", (all) => all.map((spec) => Number(spec.dataset.ms)));
      assert.deepEqual(times, times.toSorted((one, other) => other - one));
      assert.ok(took * 1000 < times.reduce((sum, time) => sum + time), "it is the time on the clock, and not the sum");
      await page.select("#status", "passed");
      assert.deepEqual(await texts(".case > summary b"), ["passing.json"]);
      await open("many.html");
      await page.type("#search", "0987");
      assert.deepEqual(await texts(".case > summary b"), ["0987.json"]);
    });

    test("a step gets the first drawing that follows its input", async () => {
      await open("more.html", "u/late.json");
      for (const count of [1, 2, 3]) {
        await choose(count + 1);
        assert.match(await screen(), new RegExp(`count ${count}`));
      }
    });

    test("marks are on the cells that differ, and in view", async () => {
      await open("more.html", "u/marks.json", PHONE);
      const marks = () => page.$$eval(":target .frame:not([hidden]) .changed", (all) => all.map((cell) => cell.getAttribute("style")));
      for (const mark of [".frame:not([hidden]) .changed", ".diff .added mark"]) {
        const [{ left, right }] = await boxes(mark);
        assert.ok(left >= 0 && right <= PHONE.width, `${mark} is at ${left}`);
      }
      assert.deepEqual(await marks(), ["--row:0;--col:194;width:2ch"]);
      await choose(3);
      assert.deepEqual(await marks(), ["--row:2;--col:1;width:1ch"]);
      await choose(4);
      assert.deepEqual(await marks(), ["--row:3;--col:0;width:3ch"]);
      assert.notEqual(await page.$eval(":target .cursor.bar", (cursor) => getComputedStyle(cursor).boxShadow), "none");
      await open("more.html", "u/file.json");
      assert.deepEqual(await marks(), []);
    });

    test("a log opens at its end and reads as in a terminal, a pass on its last text, and a skip says why", async () => {
      await open("more.html", "u/log.json");
      assert.match(await text(".log pre"), /300\n99%\na {7}b\n$/);
      assert.ok(await page.$eval(":target .log pre", (log) => log.scrollTop > 0 && log.scrollTop + log.clientHeight >= log.scrollHeight - 1));
      await open("more.html", "u/cleared.json");
      assert.match(await screen(), /goodbye/);
      await open("more.html", "u/skipped.json");
      assert.match(await text(".skipped-because"), /"os"/);
    });

    test("the arrow keys step from the screen, a failure's name and the focused step", async () => {
      const stepAfter = async (key) => (await page.keyboard.press(key), Number((await text(".caption")).match(/step (\d+)/)[1]));
      await open("page.html");
      const name = "nav a[href$='inputs.json']";
      await page.click(name);
      await page.waitForSelector(":target summary:focus");
      assert.equal(await stepAfter("ArrowLeft"), 12);
      await page.click(":target .player .terminal");
      assert.equal(await stepAfter("ArrowLeft"), 11);
      await page.focus(":target .steps li:nth-child(3) button");
      assert.equal(await stepAfter("ArrowDown"), 4);
      await page.click(":target > summary .status");
      await page.click(name);
      await page.waitForSelector(".case[open]:target");
    });

    test("a search puts the very name first, and holds after coming back", async () => {
      await open("suite.html");
      await page.type("#search", "order number 3");
      const found = await texts(".case > summary b");
      assert.deepEqual([found[0], found.length], ["order number 3", 11]);
      if (kind !== "chrome") return;
      await page.goto("about:blank");
      await page.goBack();
      await page.waitForFunction(() => document.querySelector("#shown").value === "11 of 200");
    });

    test("a terminal keeps the effect of its last input, and each caption names it", async () => {
      await open("later.html", "v/two.json");
      await choose(3);
      assert.match(await screen(), /upz/);
      assert.match(await text(".caption"), /on main, /);
    });

    test("a wide screen of any step can be fitted, and a wide diff keeps its signs in view", async () => {
      await open("later.html", "v/wide.json");
      assert.equal(await text(".player button[aria-pressed]"), "Fit");
      await open("more.html", "u/marks.json", PHONE);
      const [{ left }] = await boxes(".diff .added .gutter");
      assert.ok(left >= 0, String(left));
    });

    test("a long crash report, a silent service, a killed one and missing details explain themselves", async () => {
      await open("later.html", "v/report.json");
      assert.match(await text(".log pre"), /panicked at src\/a\.rs.*the reason/s);
      await open("later.html", "v/silent.json");
      assert.match(await text(".why"), /"listening now"/);
      await open("later.html", "v/killed.json");
      assert.match(await text(".why"), /SIGKILL/);
      await open("bare.html", "v/two.json");
      assert.match(await text(".why"), /--artifacts-dir/);
    });

    test("a finding has its title, its inputs and the screen after each", { skip: process.platform !== "linux" }, async () => {
      await open("search.html");
      assert.deepEqual(await texts("main summary b"), ["crash: killed by SIGSEGV"]);
      assert.deepEqual(await texts("main .why .step"), ["after o<Enter>0<Enter>"]);
      assert.deepEqual((await texts("main .steps .label")).map((label) => label.split(" · ")[0]).slice(0, 5), ["At the start", "After o", "After <Enter>", "After 0", "After <Enter>"]);
      await page.click("main .steps li:nth-child(3) button");
      assert.match((await texts("main .frame"))[0], /Quantity/);
      assert.match((await texts("h1"))[0], /1 finding, 1 ignored/);
      assert.match((await texts(".asides"))[0], /SIGABRT.*x<Enter>.*Shop/s);
    });

    test("reached screens are grouped, searched, readable on a phone, and have a command", { skip: process.platform !== "linux" }, async () => {
      await open("search.html", "", PHONE);
      assert.ok(await page.$eval(".group .grid", (grid) => parseFloat(getComputedStyle(grid).fontSize) >= 11));
      await page.type("#search", "help");
      const groups = await texts(".group summary b");
      assert.equal(groups[0], "Help for shoppers");
      assert.deepEqual(groups.filter((name) => !/help/i.test(name)), []);
      await page.click(".group:not([hidden]) summary");
      assert.match((await texts(".group .command code"))[0], /^playtestr try --confine --extends=shop\.json --keys='h<Enter>'$/);
    });

    if (kind !== "chrome") return;

    test("the page reads without its script", async () => {
      await page.setJavaScriptEnabled(false);
      await open("page.html", "t/alternate.json");
      assert.match(await screen(), /fatal: no disk/);
      await page.setJavaScriptEnabled(true);
    });

    test("light and dark differ", async () => {
      const backgrounds = new Set();
      for (const value of ["light", "dark"]) {
        await page.emulateMediaFeatures([{ name: "prefers-color-scheme", value }]);
        await open("page.html");
        backgrounds.add(await page.evaluate(() => getComputedStyle(document.body).backgroundColor));
        const views = [["page.html", "t/long.json"], ["page.html", "t/it~27s~20two.json"], ["suite.html", ""], ["demo.svg", ""]];
        for (const [number, [file, spec]] of process.env.SCREENSHOTS ? views.entries() : []) {
          for (const viewport of [WIDE, PHONE]) {
            await open(file, spec, viewport);
            await page.screenshot({ path: `${process.env.SCREENSHOTS}/${viewport.width}-${number}-${value}.png` });
          }
        }
      }
      assert.equal(backgrounds.size, 2);
    });
  });
}
