// A Clack note that shows what was typed. Its argument is the folder whose Clack it uses.
const { note, text } = await import(`${process.argv[2]}/node_modules/@clack/prompts/dist/index.mjs`);

const name = await text({ message: "Your name:" });
note(`Hello, ${String(name)}\nThe second line of this note is longer.`, "Greeting");
