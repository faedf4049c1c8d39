// Download, verify, unpack, run `--version`; only then publish PATH and outputs.

import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { appendFileSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { EOL, tmpdir } from "node:os";
import { join, resolve } from "node:path";

import { unpack } from "./archive.mjs";
import { openRelease } from "./download.mjs";
import { readInputs } from "./inputs.mjs";

const MAX_ARCHIVE_BYTES = 64 << 20;
const MAX_CHECKSUM_BYTES = 64 << 10;
const VERSION_CHECK_MS = 20_000;

/** @param {Buffer | undefined} bytes */
function sha256(bytes) {
  return createHash("sha256").update(bytes ?? "").digest("hex");
}

/**
 * @template T
 * @param {string} context Goes in front of the message of any error.
 * @param {() => T} work
 */
function explained(context, work) {
  try {
    return work();
  } catch (cause) {
    throw new Error(`${context}: ${/** @type {Error} */ (cause).message}`, { cause });
  }
}

/**
 * @param {import("./inputs.mjs").Inputs} inputs
 * @param {string} name
 */
async function verifiedArchive(inputs, name) {
  const fetchAsset = await openRelease(inputs);
  const checksums = await fetchAsset(`checksums-${inputs.version}.txt`, MAX_CHECKSUM_BYTES);
  const lines = checksums.toString().split("\n").map((line) => line.trim().split(/ [ *]/));
  const published = lines.filter(([, file]) => file === name).map(([digest]) => digest?.toLowerCase());
  if (published.length !== 1) {
    throw new Error(`the checksum file must have exactly one line for ${name}, and has ${published.length}`);
  }
  const archive = await fetchAsset(name, MAX_ARCHIVE_BYTES);
  const actual = sha256(archive);
  if (actual !== published[0]) throw new Error(`checksum mismatch for ${name}: expected ${published[0]}, got ${actual}`);
  if (inputs.pins.length > 0 && !inputs.pins.includes(actual)) {
    throw new Error(`${name} has the SHA-256 ${actual}, which the "sha256" input does not list`);
  }
  return archive;
}

/**
 * @param {string} binary
 * @param {string} version
 */
function checkVersion(binary, version) {
  // The inputs, and so the token, are in this process's environment.
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith("INPUT_")));
  const ask = () => execFileSync(binary, ["--version"], { env, stdio: "pipe", timeout: VERSION_CHECK_MS, killSignal: "SIGKILL" });
  const reported = explained("the downloaded binary does not run", ask).toString().trim();
  if (reported !== `playtestr ${version}`) {
    throw new Error(`the downloaded binary has the wrong version: ${JSON.stringify(reported.slice(0, 200))}`);
  }
}

async function install() {
  const inputs = readInputs();
  const { GITHUB_PATH, GITHUB_OUTPUT, RUNNER_TEMP } = process.env;
  if (!GITHUB_PATH || !GITHUB_OUTPUT) throw new Error("GITHUB_PATH and GITHUB_OUTPUT must be set; is this a runner?");
  const isWindows = inputs.platform.startsWith("windows");
  const folder = `playtestr_${inputs.version.slice(1)}_${inputs.platform}`;
  const [archiveName, binaryName] = isWindows ? [`${folder}.zip`, "playtestr.exe"] : [`${folder}.tar.gz`, "playtestr"];
  const archive = await verifiedArchive(inputs, archiveName);
  const files = explained(`cannot unpack ${archiveName}`, () => unpack(archive, folder, binaryName));

  const directory = mkdtempSync(resolve(RUNNER_TEMP || tmpdir(), "playtestr-"));
  try {
    for (const [name, contents] of files) {
      writeFileSync(join(directory, name), contents, { mode: name === binaryName ? 0o755 : 0o644 });
    }
    checkVersion(join(directory, binaryName), inputs.version);
    const outputs = {
      version: inputs.version,
      "binary-path": join(directory, binaryName),
      "install-dir": directory,
      "archive-sha256": sha256(archive),
      "binary-sha256": sha256(files.get(binaryName)),
    };
    appendFileSync(GITHUB_OUTPUT, Object.entries(outputs).map(([name, value]) => `${name}=${value}${EOL}`).join(""));
    appendFileSync(GITHUB_PATH, directory + EOL);
  } catch (error) {
    rmSync(directory, { recursive: true, force: true });
    throw error;
  }
  console.log(`Installed playtestr ${inputs.version} in ${directory}`);
}

try {
  await install();
} catch (error) {
  const message = /** @type {Error} */ (error).message.replaceAll("%", "%25").replace(/\p{Cc}+/gu, " ");
  console.log(`::error::playtestr was not installed: ${message}`);
  process.exitCode = 1;
}
