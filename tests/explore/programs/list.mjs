// An Ink list in a frame. Its argument is the folder whose Ink it uses, and a second one may ask for whole frames.
import { createRequire } from "node:module";

const find = createRequire(`${process.argv[2]}/`).resolve;
const { Box, Text, render, useInput } = await import(`${process.argv[2]}/node_modules/ink/build/index.js`);
const { createElement, useState } = (await import(find("react"))).default;
const FRUITS = ["Apple", "Banana", "Cherry", "Damson", "Elderberry"];

function List() {
  const [selected, select] = useState(0);
  useInput((_, key) => {
    select((row) => Math.min(FRUITS.length - 1, Math.max(0, row + Number(key.downArrow) - Number(key.upArrow))));
  });
  const rows = FRUITS.map((fruit, row) => createElement(Text, { key: fruit }, `${row === selected ? ">" : " "} ${fruit}`));
  return createElement(Box, { borderStyle: "round", flexDirection: "column" }, rows);
}

render(createElement(List), { incrementalRendering: process.argv[3] !== "whole" });
