// An Ink program in which Enter sends and Shift+Enter does not.
import { Box, Text, render, useApp, useInput } from "ink";
import { createElement, useState } from "react";

function Chat() {
  const [{ seen, name }, setState] = useState({ seen: 0, name: "none" });
  const { exit } = useApp();
  useInput((input, key) => {
    if (input === "q") exit();
    setState({ seen: seen + 1, name: `${key.shift ? "shift+" : ""}${key.return ? "enter" : input}` });
  });
  const lines = ["👩‍💻", "❤️", "👍🏽", "🇯🇵"].map((emoji) => `${emoji} seen=${seen} times`);
  const rows = [...lines, "👩‍💻 never redrawn", `key=${name}`].map((line) => createElement(Text, null, line));
  return createElement(Box, { flexDirection: "column" }, ...rows);
}

render(createElement(Chat), { incrementalRendering: true, kittyKeyboard: { mode: "enabled" } });
