// Writes options.d.ts into the built package:  node write_types.mjs PACKAGE_FOLDER
import { writeFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

const folder = process.argv[2];
const { load } = await import(pathToFileURL(`${folder}/melstream.js`));
const { presets, options } = await load();

function typeOf({ name, type, choices }) {
  const words = choices.map((word) => JSON.stringify(word));
  const plain = { switch: ["boolean"], integer: ["number", "bigint"], real: ["number"], choice: [] }[type];
  // `channel` is a choice that takes an index as well.
  return [...words, ...(name === "channel" ? ["number"] : plain)].join(" | ");
}

const lines = [
  "export type Preset =",
  presets.map(({ name }) => `  | "${name}"`).join("\n") + ";",
  "",
  "export interface Options {",
  ...options.map((option) => `  /** ${option.help} */\n  ${option.name}?: ${typeOf(option)};`),
  "}",
];
writeFileSync(`${folder}/options.d.ts`, lines.join("\n") + "\n");
