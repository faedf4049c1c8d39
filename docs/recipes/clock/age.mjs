// Shows how long ago it was started.
const started = Date.now();
const format = new Intl.RelativeTimeFormat("en", { numeric: "auto" });
setInterval(() => {
  const minutes = Math.floor((Date.now() - started) / 60_000);
  process.stdout.write(`\r\x1b[KSaved ${format.format(-minutes, "minute")}`);
}, 100);
