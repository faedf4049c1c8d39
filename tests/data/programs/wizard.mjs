// A Clack wizard with a name, a password and a list.
import { intro, outro, password, select, text } from "@clack/prompts";

intro("New project");
const name = await text({ message: "Project name:", placeholder: "my-app" });
const secret = await password({ message: "Deploy key:" });
const options = ["Vanilla", "Vue", "React", "Svelte"].map((value) => ({ value }));
const framework = await select({ message: "Select a framework:", options });
outro(`Scaffolded ${String(name)} with ${String(framework)} and a key of ${String(secret).length} letters`);
