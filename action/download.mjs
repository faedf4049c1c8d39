// Bounded downloads of a release's assets.

import { setTimeout as sleep } from "node:timers/promises";

import { isSecure } from "./inputs.mjs";

const ATTEMPTS = 3;
const FIRST_RETRY_MS = 500;
const MAX_REDIRECTS = 10;
const MAX_RELEASE_JSON_BYTES = 4 << 20;
const TIMEOUT_SECONDS = Number(process.env.PLAYTESTR_DOWNLOAD_TIMEOUT) || 120;

/** An error that trying again would not cure. */
class Permanent extends Error {}

/**
 * @typedef {object} Credentials
 * @property {string} origin The only origin that gets the token.
 * @property {string} token
 * @property {string} accept
 */

/**
 * @param {string} address
 * @param {number} maxBytes
 * @param {Credentials} [credentials]
 */
async function attempt(address, maxBytes, credentials) {
  const signal = AbortSignal.timeout(TIMEOUT_SECONDS * 1000);
  let url = new URL(address);
  for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
    const headers = new Headers({ "user-agent": "playtestr-action", accept: credentials?.accept ?? "*/*" });
    if (url.origin === credentials?.origin) headers.set("authorization", `Bearer ${credentials.token}`);
    const response = await fetch(url, { headers, signal, redirect: "manual" });
    if (response.ok) return readBody(response, maxBytes);

    await response.body?.cancel();
    const location = response.status < 400 && response.headers.get("location");
    if (!location) {
      const isTransient = response.status >= 500 || [408, 429].includes(response.status);
      throw new (isTransient ? Error : Permanent)(`HTTP ${response.status}`);
    }
    const next = new URL(location, url);
    if (!isSecure(next) || (url.protocol === "https:" && next.protocol !== "https:")) {
      throw new Permanent("it was redirected to plain HTTP");
    }
    url = next;
  }
  throw new Permanent("too many redirects");
}

/**
 * @param {Response} response
 * @param {number} maxBytes
 */
async function readBody(response, maxBytes) {
  const chunks = [];
  let length = 0;
  for await (const chunk of response.body ?? []) {
    length += chunk.length;
    if (length > maxBytes) throw new Permanent(`it is larger than the limit of ${maxBytes} bytes`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

/**
 * @param {string} what
 * @param {string} address
 * @param {number} maxBytes
 * @param {Credentials} [credentials]
 */
async function download(what, address, maxBytes, credentials) {
  for (let tries = 1; ; tries++) {
    try {
      return await attempt(address, maxBytes, credentials);
    } catch (error) {
      if (error instanceof Permanent || tries === ATTEMPTS) {
        const { message, cause } = /** @type {Error} */ (error);
        const detail = cause instanceof Error ? ` (${cause.message})` : "";
        throw new Error(`cannot download ${what} from ${new URL(address).host}: ${message}${detail}`, { cause: error });
      }
      await sleep(FIRST_RETRY_MS * 4 ** (tries - 1));
    }
  }
}

/**
 * @param {import("./inputs.mjs").Inputs} inputs
 * @returns {Promise<(name: string, maxBytes: number) => Promise<Buffer>>} Fetches an asset of the release.
 */
export async function openRelease({ version, repository, token, mirror }) {
  if (mirror || !token) {
    const base = mirror || `${process.env.GITHUB_SERVER_URL || "https://github.com"}/${repository}/releases/download`;
    return (name, maxBytes) => download(name, `${base}/${version}/${name}`, maxBytes);
  }
  // Assets of a private repository are reachable only through the API, by their ids.
  const releases = `${process.env.GITHUB_API_URL || "https://api.github.com"}/repos/${repository}/releases`;
  const credentials = { origin: new URL(releases).origin, token, accept: "application/vnd.github+json" };
  const release = await download(`release ${version}`, `${releases}/tags/${version}`, MAX_RELEASE_JSON_BYTES, credentials);
  /** @type {{ assets?: { name: string, id: number }[] }} */
  const { assets } = JSON.parse(release.toString());
  return async (name, maxBytes) => {
    const asset = assets?.find((asset) => asset.name === name);
    if (!asset) throw new Error(`cannot download ${name}: release ${version} of ${repository} has no such asset`);
    const address = `${releases}/assets/${Number(asset.id)}`;
    return download(name, address, maxBytes, { ...credentials, accept: "application/octet-stream" });
  };
}
