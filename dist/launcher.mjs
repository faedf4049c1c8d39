#!/usr/bin/env node
// Runs the binary from the package for this platform.

import { spawn } from "node:child_process";
import { createRequire } from "node:module";

const require = createRequire(import.meta.url);

/**
 * @param {string} message
 * @returns {never}
 */
function fail(message) {
  console.error(`error: ${message}`);
  process.exit(1);
}

function findBinary() {
  /** @type {{ binaryPackages: Record<string, string> }} */
  const { binaryPackages } = require("./package.json");
  const platform = `${process.platform}-${process.arch}`;
  const name = binaryPackages[platform];
  if (!name) fail(`playtestr has no binary for ${platform}; build it with cargo install, as its README says`);
  try {
    return require.resolve(`${name}/playtestr${process.platform === "win32" ? ".exe" : ""}`);
  } catch {
    fail(`the optional package ${name} is not installed; install again without --omit=optional or --no-optional`);
  }
}

const binary = findBinary();
const words = process.argv.slice(2);
// Where this process can become the binary, nothing stands between it and signals or the terminal.
if (process.platform !== "win32") process.execve?.(binary, [binary, ...words], process.env);

const child = spawn(binary, words, { stdio: "inherit" });
for (const signal of /** @type {const} */ (["SIGINT", "SIGTERM", "SIGHUP"])) {
  // A Windows console tells the child itself, and `kill` there would end it without its cleanup.
  process.on(signal, () => process.platform === "win32" || child.kill(signal));
}
child.on("error", (error) => fail(`cannot run ${binary}: ${error.message}`));
child.on("exit", (code, signal) => {
  if (!signal) process.exit(code ?? 1);
  process.removeAllListeners(signal);
  process.kill(process.pid, signal);
});
