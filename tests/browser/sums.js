// Redoes every sum that a page can show, and holds its end against the figure: node sums.js FILE

import assert from "node:assert/strict";
import { withReport } from "./open.js";

/** Each figure of a core, with the sums behind it. It runs in the page. */
async function figuresOf(core) {
  const all = [];
  for (const [, pack] of report.cores[core].details) {
    const cases = (await unpack(pack)).items.flatMap(([opcode, details]) => details.map((it) => [opcode, it]));
    all.push(...cases.flatMap(([opcode, { figures }]) => figures.map(({ label, value, evidence }) => [`${opcode} ${label}`, [value], evidence])));
  }
  const pipeline = await pipelineOf(core);
  for (const [name, columns] of Object.entries(pipeline ? { pairing: [3], forwarding: [4], deliveries: [3], fusion: [1, 2] } : {})) {
    const items = (await Promise.all(pipeline[name].evidence.map(unpack))).flatMap((part) => part.items);
    all.push(...pipeline[name].rows.map((row, place) => [`${name} ${row}`, columns.map((column) => row[column]), items[place]]));
  }
  for (const [{ name, cycles }, pack] of report.cores[core].snippets) {
    all.push([name, [cycles], (await unpack(pack)).items[0]]);
  }
  return JSON.stringify(all.map(([name, values, { lines }]) => [name, values, lines.map(([, sum]) => sum)]));
}

function calculate(sum) {
  assert.match(sum, /^([-+−÷(), .0-9]|min|max|round|ceil)+$/);
  return Function(`return ${sum.replaceAll("−", "-").replaceAll("÷", "/").replace(/[a-z]+/g, "Math.$&")}`)();
}

await withReport(process.argv[2], async (page) => {
  const isNear = (a, b) => Math.abs(a - b) < 0.004;
  let count = 0;
  for (let core = 0; core < await page.locator(".card").count(); core++) {
    for (const [name, values, equations] of JSON.parse(await page.evaluate(figuresOf, core))) {
      for (const value of values.filter((it) => it !== null)) {
        const sides = equations.map((equation) => equation.split(" = ").map(calculate));
        assert.ok(sides.every(([sum, shown = sum]) => isNear(sum, shown)) && sides.some(([sum]) => isNear(sum, value)), `${name}: ${value} from ${equations}`);
        count++;
      }
    }
  }
  assert.ok(count > 200);
  console.log(`${count} figures on the page follow from their sums`);
});
