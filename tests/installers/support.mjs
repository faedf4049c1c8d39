// A loopback server for the release in PLAYTESTR_RELEASE_DIR, and each installer as a function.

import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import fs from "node:fs";
import http from "node:http";
import os from "node:os";
import path from "node:path";

export const repository = path.resolve(import.meta.dirname, "../..");
export const releaseDir = process.env.PLAYTESTR_RELEASE_DIR;
if (!releaseDir) throw new Error("set PLAYTESTR_RELEASE_DIR to a release made by playtestr-dist, as .ci/run does");

export const assets = Object.fromEntries(fs.readdirSync(releaseDir).map((name) => [name, fs.readFileSync(path.join(releaseDir, name))]));
export const version = Object.keys(assets).join().match(/checksums-v(.+?)\.txt/)[1];
export const sha256 = (bytes) => createHash("sha256").update(bytes).digest("hex");

export function scratch(test) {
  const directory = fs.mkdtempSync(path.join(os.tmpdir(), "installer-test-"));
  test.after(() => fs.rmSync(directory, { recursive: true }));
  return directory;
}

export function run(program, args, options = {}) {
  const env = { PATH: process.env.PATH, HOME: options.cwd ?? os.tmpdir(), ...options.env };
  return new Promise((resolve) => {
    execFile(program, args, { timeout: 120_000, ...options, env }, (error, stdout, stderr) =>
      resolve({ code: error ? error.code : 0, output: stdout + stderr }),
    );
  });
}

/** Each route, by the last part of its path, is a body or a handler. */
export async function serve(test, routes) {
  const requests = [];
  const server = http.createServer((request, response) => {
    requests.push(request);
    const route = routes[request.url.split("/").pop()];
    if (typeof route === "function") route(response, request);
    else response.writeHead(route === undefined ? 404 : 200).end(route);
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  test.after(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}`, requests };
}

export async function unpackedBinary(test) {
  const directory = scratch(test);
  await run("tar", ["-xzf", path.join(releaseDir, `playtestr_${version}_linux_amd64.tar.gz`), "--strip-components=1"], { cwd: directory });
  return path.join(directory, "playtestr");
}

export async function action(test, inputs, env = {}) {
  const [files, directory] = [scratch(test), scratch(test)];
  const [GITHUB_PATH, GITHUB_OUTPUT] = ["path", "output"].map((name) => path.join(files, name));
  const given = Object.entries(inputs).map(([name, value]) => [`INPUT_${name.toUpperCase()}`, value]);
  const runner = { RUNNER_OS: "Linux", RUNNER_ARCH: "X64", RUNNER_TEMP: directory, GITHUB_PATH, GITHUB_OUTPUT };
  const result = await run("node", [path.join(repository, "action/main.mjs")], { env: { ...runner, ...Object.fromEntries(given), ...env } });
  const read = (file) => (fs.existsSync(file) ? fs.readFileSync(file, "utf8") : "");
  const outputs = Object.fromEntries(read(GITHUB_OUTPUT).split("\n").filter(Boolean).map((line) => line.split("=")));
  const changed = fs.readdirSync(files).length + fs.readdirSync(directory).length > 0;
  return { ...result, outputs, path: read(GITHUB_PATH), changed, binary: outputs["binary-path"] };
}

async function script(test, binaryName, start) {
  const directory = scratch(test);
  const result = await start(directory);
  return { ...result, changed: fs.readdirSync(directory).length > 0, binary: path.join(directory, binaryName) };
}

/** Each takes the mirror, the version and extra variables. `elsewhere` gives those of a platform with no release. */
export const installers = {
  action: {
    install: (test, url, wanted, env) => action(test, { version: wanted, "release-url": url }, env),
    elsewhere: () => ({ RUNNER_ARCH: "ARM" }),
  },
  "install.sh": {
    install: (test, url, wanted, env) =>
      script(test, "playtestr", (directory) =>
        run("sh", [path.join(releaseDir, "install.sh"), "--version", wanted, "--release-url", url, "--dir", directory], { env }),
      ),
    elsewhere: (test) => {
      const directory = scratch(test);
      fs.writeFileSync(path.join(directory, "uname"), "#!/bin/sh\necho riscv64\n", { mode: 0o755 });
      return { PATH: `${directory}:${process.env.PATH}` };
    },
  },
  "install.ps1": {
    windows: true,
    install: (test, url, wanted, env) =>
      script(test, "playtestr.exe", (directory) =>
        run("pwsh", ["-NoProfile", "-File", path.join(releaseDir, "install.ps1"), "-Version", wanted, "-ReleaseUrl", url, "-Dir", directory], {
          cwd: scratch(test),
          env: { OS: "Windows_NT", PROCESSOR_ARCHITECTURE: "AMD64", POWERSHELL_TELEMETRY_OPTOUT: "1", POWERSHELL_UPDATECHECK: "Off", ...env },
        }),
      ),
    elsewhere: () => ({ PROCESSOR_ARCHITECTURE: "x86" }),
  },
  // Its platform is fixed when it is compiled, so a unit test covers an unsupported one.
  "self-update": {
    async install(test, url, wanted, env) {
      const binary = await unpackedBinary(test);
      const before = fs.statSync(binary).ino;
      const result = await run(binary, ["self-update", "--version", wanted], { env: { PLAYTESTR_RELEASE_URL: url, ...env } });
      return { ...result, binary, changed: fs.statSync(binary).ino !== before || fs.readdirSync(path.dirname(binary)).length !== 4 };
    },
  },
};
