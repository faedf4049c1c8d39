// The action's inputs and the runner's platform, checked before anything is downloaded.

/**
 * @typedef {object} Inputs
 * @property {string} version With its `v`.
 * @property {string[]} pins
 * @property {string} repository
 * @property {string} token
 * @property {string} mirror Empty for GitHub's releases.
 * @property {string} platform Such as `linux_amd64`.
 */

/** @type {Record<string, string>} */
const PLATFORMS = {
  "Linux/X64": "linux_amd64",
  "Linux/ARM64": "linux_arm64",
  "macOS/X64": "darwin_amd64",
  "macOS/ARM64": "darwin_arm64",
  "Windows/X64": "windows_amd64",
  // It runs there under emulation.
  "Windows/ARM64": "windows_amd64",
};

/** @param {string} name */
function input(name) {
  return (process.env[`INPUT_${name.toUpperCase()}`] ?? "").trim();
}

/** @param {URL | null} url */
export function isSecure(url) {
  const isLoopback = ["127.0.0.1", "localhost", "[::1]"].includes(url?.hostname ?? "");
  return url?.protocol === "https:" || (url?.protocol === "http:" && isLoopback);
}

/** @returns {Inputs} */
export function readInputs() {
  const version = /^v?(\d+\.\d+\.\d+(-[0-9A-Za-z.-]+)?)$/.exec(input("version"))?.[1];
  if (!version) throw new Error('"version" must be an exact release, such as 1.2.3; "latest" and ranges are refused');

  // A line may go on with the file's name, as it does in the checksum file.
  const lines = input("sha256").split("\n").filter((line) => line.trim());
  const pins = lines.map((line) => line.trim().split(/\s/)[0]?.toLowerCase() ?? "");
  if (!pins.every((pin) => /^[0-9a-f]{64}$/.test(pin))) throw new Error('each line of "sha256" must be 64 hex digits');

  const mirror = input("release-url").replace(/\/+$/, "");
  const mirrorUrl = URL.parse(mirror);
  if (mirror && !isSecure(mirrorUrl)) throw new Error('"release-url" must use HTTPS, or HTTP on loopback');
  if (mirrorUrl?.username || mirrorUrl?.password || /[?#]/.test(mirror)) {
    throw new Error('"release-url" must not hold credentials, a query or a fragment');
  }

  // An action that is used by a local path comes from the workflow's own repository.
  const repository = input("repository") || process.env.GITHUB_ACTION_REPOSITORY || process.env.GITHUB_REPOSITORY || "";
  if (!mirror && !/^[\w-]+\/(?!\.+$)[\w.-]+$/.test(repository)) throw new Error('"repository" must be OWNER/NAME');
  if (/[^!-~]/.test(input("token"))) throw new Error('"token" must be one word of plain characters');

  const runner = `${process.env.RUNNER_OS}/${process.env.RUNNER_ARCH}`;
  const platform = PLATFORMS[runner];
  if (!platform) throw new Error(`unsupported platform ${runner}; releases exist for ${Object.keys(PLATFORMS).join(", ")}`);
  return { version: `v${version}`, pins, repository, token: input("token"), mirror, platform };
}
