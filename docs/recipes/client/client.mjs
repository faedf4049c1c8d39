// The program under test: a client that logs in, remembers its token, and logs out.
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline/promises";

const tokenFile = join(homedir(), ".client-token");
const server = process.env.CLIENT_SERVER;

async function logIn() {
  const prompt = createInterface({ input: process.stdin, output: process.stdout });
  const password = await prompt.question("Password: ");
  prompt.close();
  const answer = await fetch(`${server}/login`, { method: "POST", body: password });
  if (!answer.ok) throw new Error("Wrong password");
  writeFileSync(tokenFile, await answer.text());
}

if (process.argv[2] === "logout") {
  rmSync(tokenFile);
  console.log("Logged out");
} else {
  if (!existsSync(tokenFile)) await logIn();
  const answer = await fetch(`${server}/me`, { headers: { authorization: readFileSync(tokenFile, "utf8") } });
  console.log(`Logged in as ${await answer.text()}`);
}
