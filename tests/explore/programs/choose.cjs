require("prompts")({
  type: "autocompleteMultiselect",
  name: "fruit",
  message: "Pick some fruit",
  choices: ["apple", "banana", "cherry"].map((title) => ({ title })),
});
