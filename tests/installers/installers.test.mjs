// What every installer must do, and refuse.

import assert from "node:assert/strict";
import fs from "node:fs";
import { describe, it } from "node:test";
import { gunzipSync, gzipSync } from "node:zlib";

import { assets, installers, releaseDir, run, scratch, serve, sha256, unpackedBinary, version } from "./support.mjs";

/** Another version of the same length, so that the real release can be relabelled in place. */
const other = version.replace(/^\d/, "9");
const relabel = (bytes, from, to) => Buffer.from(bytes.toString("latin1").replaceAll(from, to), "latin1");

/** The real archive under the other version's names. Its binary still reports the real version. */
function renamed(archive, windows) {
  const rename = (bytes) => relabel(bytes, `playtestr_${version}_`, `playtestr_${other}_`);
  if (windows) return rename(archive);
  const tar = rename(gunzipSync(archive));
  for (let at = 0; tar[at] !== 0; at += 512 + Math.ceil(parseInt(tar.toString("latin1", at + 124, at + 135), 8) / 512) * 512) {
    const sum = tar.fill(" ", at + 148, at + 156).subarray(at, at + 512).reduce((total, byte) => total + byte);
    tar.write(`${sum.toString(8).padStart(7, "0")}\0`, at + 148);
  }
  return gzipSync(tar, { level: 1 });
}

function flood(response) {
  const chunk = Buffer.alloc(1 << 20);
  let left = 80;
  const write = () => (left-- > 0 ? response.write(chunk, (error) => error || write()) : response.end());
  write();
}

for (const [name, { install, elsewhere, windows }] of Object.entries(installers)) {
  const suffix = windows ? "windows_amd64.zip" : "linux_amd64.tar.gz";
  const archiveName = `playtestr_${other}_${suffix}`;
  const archive = renamed(assets[`playtestr_${version}_${suffix}`], windows);
  const line = (bytes) => `${sha256(bytes)}  ${archiveName}\n`;
  const release = (body, checksums = line(archive)) => ({ [archiveName]: body, [`checksums-v${other}.txt`]: checksums });
  const half = archive.subarray(0, archive.length / 2);

  describe(name, () => {
    it("installs the release", async (test) => {
      // A binary is never replaced by its own version, so self-update gets one that reports the other.
      const newer = () => gzipSync(relabel(gunzipSync(archive), `v${version}`, `v${other}`), { level: 1 });
      const [wanted, routes] = name === "self-update" ? [other, release(newer(), line(newer()))] : [version, assets];
      const result = await install(test, (await serve(test, routes)).url, `v${wanted}`);
      assert.equal(result.code, 0, result.output);
      assert.equal((await run(result.binary, ["--version"])).output, `playtestr v${wanted}\n`);
    });

    const refusals = {
      "a corrupt archive": [release(Buffer.from(archive).fill(0, 999, 1999)), /checksum mismatch/],
      "a truncated archive": [release(half), /checksum mismatch/],
      "a truncated archive with a matching checksum": [release(half, line(half)), /cannot unpack/],
      "a transfer that breaks off": [
        release((response) => response.writeHead(200, { "content-length": archive.length }).write(half, () => response.destroy())),
        /cannot download/,
      ],
      "an oversized archive": [release(flood), /67108864/],
      "a missing archive": [release(undefined), /cannot download.*404/],
      "an archive of the wrong version": [release(archive), /wrong version/],
      "a missing checksum file": [{ [archiveName]: archive }, /cannot download checksums.*404/],
      "a missing checksum line": [release(archive, line(archive).replace("playtestr", "another")), /exactly one line/],
      "a duplicate checksum line": [release(archive, line(archive).repeat(2)), /exactly one line/],
      "a stalled server": [release((response) => response.write("x")), /cannot download.*time/i, () => ({ PLAYTESTR_DOWNLOAD_TIMEOUT: "1" })],
      ...(elsewhere && { "an unsupported platform": [release(archive), /unsupported platform/, elsewhere] }),
    };
    for (const [fault, [routes, message, env]] of Object.entries(refusals)) {
      it(`refuses ${fault}`, async (test) => {
        const result = await install(test, (await serve(test, routes)).url, other, env?.(test));
        assert.deepEqual([result.code, result.changed], [1, false], result.output);
        assert.match(result.output, message);
      });
    }

    it("refuses a scheme other than HTTPS, and a version that is not exact", async (test) => {
      assert.match((await install(test, "ftp://127.0.0.1:1", other)).output, /must use HTTPS/);
      assert.match((await install(test, (await serve(test, assets)).url, "latest")).output, /exact/);
    });
  });
}

it("self-update --check finds the latest release and changes nothing", async (test) => {
  const binary = await unpackedBinary(test);
  const before = sha256(fs.readFileSync(binary));
  const check = async (routes) => (await run(binary, ["self-update", "--check"], { env: { PLAYTESTR_RELEASE_URL: (await serve(test, routes)).url } })).output;
  const toTag = (response) => response.writeHead(302, { location: `/tag/v${other}` }).end();
  assert.equal(await check({ latest: toTag, [`v${other}`]: "a page" }), `playtestr v${other} would replace v${version}\n`);
  assert.match(await check({ latest: "0.0.1\n" }), /up to date/);
  assert.equal(sha256(fs.readFileSync(binary)), before);
});

it("self-update loads none of the host's name service modules", async (test) => {
  const [binary, cwd] = [await unpackedBinary(test), scratch(test)];
  fs.writeFileSync(`${cwd}/nsswitch.conf`, "hosts: absent\n");
  const url = (await serve(test, { latest: "0.0.1\n" })).url.replace("127.0.0.1", "localhost");
  const script = 'mount --bind nsswitch.conf /etc/nsswitch.conf && "$0" self-update --check';
  const result = await run("unshare", ["-rm", "sh", "-c", script, binary], { cwd, env: { PLAYTESTR_RELEASE_URL: url } });
  assert.match(result.output, /up to date/);
});

it("install.ps1 piped to iex installs, and leaves the caller's settings alone", async (test) => {
  const cwd = scratch(test);
  const env = { OS: "Windows_NT", PROCESSOR_ARCHITECTURE: "AMD64", POWERSHELL_TELEMETRY_OPTOUT: "1", LOCALAPPDATA: cwd };
  const script = 'Get-Content -Raw $env:SCRIPT | iex; "after: $ErrorActionPreference$neverSet"';
  const mirror = { SCRIPT: `${releaseDir}/install.ps1`, PLAYTESTR_RELEASE_URL: (await serve(test, assets)).url };
  const result = await run("pwsh", ["-NoProfile", "-Command", script], { cwd, env: { ...env, ...mirror } });
  assert.match(result.output, /Installed playtestr[^]*after: Continue\n$/);
});
