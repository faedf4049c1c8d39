// What only the action does.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { it } from "node:test";

import { action, assets, repository, run, scratch, serve, sha256, unpackedBinary, version } from "./support.mjs";

const folder = `playtestr_${version}_linux_amd64`;
const [archiveName, checksumsName] = [`${folder}.tar.gz`, `checksums-v${version}.txt`];
const digest = sha256(assets[archiveName]);

it("publishes PATH and its outputs, after a redirect and a transient error", async (test) => {
  let tries = 0;
  const flaky = (response) => (tries++ === 0 ? response.writeHead(503) : response.writeHead(302, { location: "/moved" })).end();
  const { url } = await serve(test, { ...assets, [archiveName]: flaky, moved: assets[archiveName] });
  const result = await action(test, { version, "release-url": `${url}/`, sha256: `${"0".repeat(64)}\r\n${digest.toUpperCase()}  ${archiveName}` });
  assert.deepEqual(result.outputs, {
    version: `v${version}`,
    "binary-path": path.join(result.path.trim(), "playtestr"),
    "install-dir": result.path.trim(),
    "archive-sha256": digest,
    "binary-sha256": sha256(fs.readFileSync(await unpackedBinary(test))),
  });
});

it("reads the Windows archive", async (test) => {
  const result = await action(test, { version, "release-url": (await serve(test, assets)).url }, { RUNNER_OS: "Windows" });
  assert.match(result.binary, /playtestr\.exe$/, result.output);
});

it("refuses bad inputs and a pin that does not match", async (test) => {
  const { url } = await serve(test, assets);
  for (const [inputs, message] of [
    [{ version: "" }, /exact/],
    [{ version: "^1.0.0" }, /exact/],
    [{ version: "1.2" }, /exact/],
    [{ sha256: "abc" }, /64 hex digits/],
    [{ sha256: "0".repeat(64) }, /does not list/],
    [{ "release-url": url.replace("//", "//user:password@") }, /credentials/],
  ]) {
    const result = await action(test, { version, "release-url": url, ...inputs });
    assert.deepEqual([result.code, result.changed], [1, false]);
    assert.match(result.output, message);
  }
});

it("refuses unexpected, escaping, linked and repeated members", async (test) => {
  for (const members of [`${folder}/playtestr ${folder}/extra`, `${folder}/../outside`, `${folder}/LICENSE`, `${folder}/playtestr ${folder}/playtestr`]) {
    const cwd = scratch(test);
    const make = `mkdir ${folder}; touch outside ${folder}/playtestr ${folder}/extra; ln -s ../outside ${folder}/LICENSE`;
    await run("sh", ["-c", `${make}; tar --format=ustar --hard-dereference -Pczf archive ${members}`], { cwd });
    const archive = fs.readFileSync(path.join(cwd, "archive"));
    const { url } = await serve(test, { [archiveName]: archive, [checksumsName]: `${sha256(archive)}  ${archiveName}\n` });
    const result = await action(test, { version, "release-url": url });
    assert.deepEqual([result.code, result.changed], [1, false]);
    assert.match(result.output, /unexpected member/);
  }
});

it("uses the repository that it was pinned from, and sends a token only to the API", async (test) => {
  const storage = await serve(test, assets);
  const toStorage = (name) => (response) => response.writeHead(302, { location: `${storage.url}/${name}` }).end();
  const release = JSON.stringify({ assets: [{ name: archiveName, id: 1 }, { name: checksumsName, id: 2 }] });
  const api = await serve(test, { [`v${version}`]: release, 1: toStorage(archiveName), 2: toStorage(checksumsName) });
  const env = { GITHUB_API_URL: api.url, GITHUB_SERVER_URL: storage.url, GITHUB_ACTION_REPOSITORY: "acme/tool", GITHUB_REPOSITORY: "a/b" };
  for (const inputs of [{}, { token: "secret" }, { token: "secret", "release-url": storage.url }]) {
    assert.equal((await action(test, { version, ...inputs }, env)).code, 0);
  }
  assert.equal(storage.requests[0].url, `/acme/tool/releases/download/v${version}/${checksumsName}`);
  assert.deepEqual(api.requests.map((request) => request.headers.authorization), Array(3).fill("Bearer secret"));
  assert.ok(storage.requests.every((request) => !request.headers.authorization));
});

it("installs in a real workflow, where the binary passes the examples", async (test) => {
  const [cwd, HOME] = [scratch(test), scratch(test)];
  for (const directory of ["action", "examples"]) fs.cpSync(path.join(repository, directory), path.join(cwd, directory), { recursive: true });
  fs.cpSync(path.join(import.meta.dirname, "smoke.yml"), path.join(cwd, ".github/workflows/smoke.yml"));
  await run("sh", ["-c", "git init -q && git add . && git -c user.name=a -c user.email=a@example.com commit -qm a"], { cwd });
  // Without these, act listens beyond loopback and looks for Docker.
  const flags = "push -P ubuntu-latest=-self-hosted --no-cache-server --cache-server-addr 127.0.0.1 --artifact-server-addr 127.0.0.1 " +
    "--container-daemon-socket - --action-offline-mode -s GITHUB_TOKEN=dummy";
  const variables = ["--var", `VERSION=${version}`, "--var", `MIRROR=${(await serve(test, assets)).url}`, "--var", `PIN=${digest}`];
  const result = await run("act", [...flags.split(" "), ...variables], { cwd, env: { HOME, ACT_DISABLE_VERSION_CHECK: "1" } });
  assert.equal(result.code, 0, result.output);
  assert.match(result.output, /Suite: total=5 passed=3 /);
});
