// The npm packages, wheels and formula of the release, installed from local files into fresh projects.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";

import { assets, releaseDir, repository, run, scratch, sha256, version } from "./support.mjs";

const launcher = path.join(releaseDir, `playtestr-${version}.tgz`);
const platformName = `playtestr-${process.platform}-${process.arch}`;
const platformPackage = path.join(releaseDir, `${platformName}-${version}.tgz`);
const pnpm = path.join(repository, "tests/node_modules/.bin/pnpm");
const wheels = Object.keys(assets).filter((name) => name.endsWith(".whl"));

async function succeed(cwd, program, ...args) {
  const { code, output } = await run(program, args, { cwd });
  assert.equal(code, 0, output);
  return output;
}

/** The launcher is its only dependency. The files stand in for a registry that has the others. */
function project(context) {
  const cwd = scratch(context);
  const packages = Object.keys(assets).filter((name) => /^playtestr-[a-z].*\.tgz$/.test(name));
  const overrides = Object.fromEntries(packages.map((name) => [name.replace(`-${version}.tgz`, ""), `file:${path.join(releaseDir, name)}`]));
  fs.writeFileSync(path.join(cwd, "package.json"), JSON.stringify({ private: true, devDependencies: { playtestr: `file:${launcher}` }, overrides }));
  fs.writeFileSync(path.join(cwd, "pnpm-workspace.yaml"), JSON.stringify({ overrides }));
  return cwd;
}

async function runsASpecAndIsLeftAlone(cwd, binary, updateCommand) {
  await succeed(cwd, binary, "init");
  assert.match(await succeed(cwd, binary, "test"), /passed=1/);
  const crashing = "while echo '[b] beans'; read -r line; do [ \"$line\" = b ] && kill -SEGV $$; done";
  const explored = await run(binary, ["explore", "--max-findings", "1", "--", "sh", "-c", crashing], { cwd });
  assert.ok(explored.code === 1 && explored.output.includes("FOUND crash"), explored.output);
  const greeting = "while echo \"Hello, $SIDE\"; read -r line; do :; done";
  const compared = await run(binary, ["compare", "--max-findings", "1", "--old-env", "SIDE=old", "--", "sh", "-c", greeting], { cwd });
  assert.ok(compared.code === 1 && compared.output.includes("CHANGED"), compared.output);
  assert.equal((await run(binary, ["test", "no-such.json"], { cwd })).code, 2);
  const { code, output } = await run(binary, ["self-update"], { cwd, env: { PLAYTESTR_RELEASE_URL: "not an address" } });
  assert.ok(code === 1 && output.includes(updateCommand), output);
}

test("npm installs it", async (context) => {
  const cwd = project(context);
  await succeed(cwd, "npm", "install", "--offline", "--ignore-scripts", "--no-audit");
  await runsASpecAndIsLeftAlone(cwd, "node_modules/.bin/playtestr", "npm install --save-dev playtestr@latest");
});

test("pnpm installs it", async (context) => {
  const cwd = project(context);
  await succeed(cwd, pnpm, "install", "--offline", "--ignore-scripts", "--config.update-notifier=false");
  await runsASpecAndIsLeftAlone(cwd, "node_modules/.bin/playtestr", "pnpm add");
});

test("pip and uv install it", async (context) => {
  for (const [create, install] of [
    [["python3", "-m", "venv", ".venv"], [".venv/bin/pip", "install", "--disable-pip-version-check"]],
    [["uv", "venv", "--offline"], ["uv", "pip", "install", "--offline"]],
  ]) {
    const cwd = scratch(context);
    await succeed(cwd, ...create);
    await succeed(cwd, ...install, "--no-index", "--find-links", releaseDir, "playtestr");
    assert.equal(fs.readFileSync(path.join(cwd, ".venv/bin/playtestr")).toString("latin1", 1, 4), "ELF");
    await runsASpecAndIsLeftAlone(cwd, ".venv/bin/playtestr", "pip install --upgrade playtestr");
  }
});

test("pip and uv accept the Linux wheel for musl too", async (context) => {
  const cwd = scratch(context);
  const local = ["--no-index", "--find-links", releaseDir, "playtestr"];
  await succeed(cwd, "pip", "install", "--disable-pip-version-check", "--target", "a", "--platform", "musllinux_1_1_x86_64", "--only-binary", ":all:", ...local);
  await succeed(cwd, "uv", "pip", "install", "--offline", "--target", "b", "--python-platform", "x86_64-unknown-linux-musl", ...local);
});

test("Ctrl+C through the launcher gives 130 and a report, also where Node.js has no execve", async (context) => {
  const cwd = project(context);
  await succeed(cwd, "npm", "install", "--offline", "--no-audit");
  const write = (name, fields) => fs.writeFileSync(path.join(cwd, name), JSON.stringify({ version: 4, cwd: ".", timeout_ms: 20_000, ...fields }));
  write("stuck.json", { command: ["sh", "-c", "touch up; sleep 99"], steps: [{ exit: 0 }] });
  for (const options of [[], ["--import", "data:text/javascript,delete process.execve"]]) {
    const command = ["node", ...options, "node_modules/.bin/playtestr", "test", "--report", "report.json", "stuck.json"];
    const isUp = { run: ["sh", "-c", "until [ -e up ]; do sleep .01; done; rm up"] };
    write("user.json", { command, steps: [{ expect: "running stuck.json" }, isUp, { key: "Ctrl+C" }, { exit: 130 }] });
    await succeed(cwd, "node_modules/.bin/playtestr", "test", "user.json");
    assert.equal(JSON.parse(fs.readFileSync(path.join(cwd, "report.json"))).summary.cancelled, 1);
    fs.rmSync(path.join(cwd, "report.json"));
  }
});

test("a missing optional package and an unsupported platform each name the fix", async (context) => {
  const cwd = project(context);
  await succeed(cwd, "npm", "install", "--offline", "--omit=optional", "--no-audit");
  const missing = await run("node_modules/.bin/playtestr", [], { cwd });
  assert.ok(missing.code === 1 && missing.output.includes(`${platformName} is not installed; install again without`), missing.output);
  const elsewhere = "data:text/javascript,Object.defineProperty(process, 'arch', { value: 'riscv64' })";
  const unsupported = await run("node", ["--import", elsewhere, "node_modules/.bin/playtestr"], { cwd });
  assert.ok(unsupported.code === 1 && /no binary for linux-riscv64; .*cargo install/.test(unsupported.output), unsupported.output);
});

test("no package has a script, twine accepts the wheels, and the formula parses and has the checksum", async () => {
  for (const tarball of [launcher, platformPackage]) {
    assert.equal(JSON.parse(await succeed(releaseDir, "tar", "-xzOf", tarball, "package/package.json")).scripts, undefined);
  }
  assert.equal(wheels.length, 2);
  await succeed(releaseDir, "twine", "check", "--strict", ...wheels);
  await succeed(releaseDir, "ruby", "-c", "playtestr.rb");
  assert.ok(assets["playtestr.rb"].includes(sha256(assets[`playtestr_${version}_linux_amd64.tar.gz`])));
});
