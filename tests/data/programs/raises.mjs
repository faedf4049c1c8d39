// An Ink program that throws on a key if its argument starts with "bad", 50 ms later if it ends in "late".
import { render, Text, useInput } from "ink";
import { createElement, useEffect, useState } from "react";

const mode = process.argv[2];

function answer() {
  if (mode.startsWith("bad")) throw new Error("no answer");
}

function App() {
  const [isReady, setReady] = useState(false);
  useInput(() => (mode.endsWith("late") ? setTimeout(answer, 50) : answer()));
  useEffect(() => setReady(true), []);
  return createElement(Text, null, isReady ? "ready" : "starting");
}

render(createElement(App));
