// Searches a page for lines of a listing: node search.js FILE WANTED, which holds each line and its opcode.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { withReport } from "./open.js";

const wanted = JSON.parse(readFileSync(process.argv[3], "utf8"));

await withReport(process.argv[2], async (page) => {
  const missed = (searches, among) => page.evaluate(([searches, among]) => searches.filter(([search, opcode]) => {
    view.search = search;
    return !findRows().slice(0, among).some(({ form }) => form.opcode === opcode);
  }), [searches, among]);
  assert.deepEqual(await missed(wanted.map(([line, opcode]) => [line.trim().split(/\s+/)[2], opcode]), 1000), []);
  const pasted = await missed(wanted, 5);
  console.log(`${wanted.length - pasted.length} of ${wanted.length} pasted lines have their form among the first five`);
  assert.ok(pasted.length <= 0.05 * wanted.length, pasted.join("\n"));
});
