// What the page that ../e2e/html.rs writes has to show, as a reader finds it.

import assert from "node:assert/strict";
import { withReport } from "./open.js";

const [file, markup] = process.argv.slice(2);

await withReport(file, async (page) => {
  const texts = (selector) => page.locator(selector).allTextContents();
  const opcodes = () => texts("#rows th button");
  const search = (text) => page.getByLabel("Search").fill(text);
  const panel = async (title) => {
    await page.locator("#detail h2", { hasText: title }).waitFor();
    return page.textContent("#detail");
  };

  const cards = await texts(".card");
  [/cortex-a55.*model.*not a measurement/, /neoverse-v2/, /pmu; cycles measured/, /timer; time measured/].forEach((words, place) => assert.match(cards[place], words));
  assert.deepEqual(await texts("#head .badge"), ["modelled", "modelled", "measured", "timed"]);

  // Scrolling reaches every form, and the timed ones come first, led by those that every core has.
  const total = Number((await page.textContent("#count")).split(" ")[0]);
  assert.ok((await opcodes()).length < total);
  while ((await opcodes()).length < total) {
    await page.locator("#more").scrollIntoViewIfNeeded();
  }
  assert.deepEqual((await opcodes()).slice(3, 7), ["MADDXrrr", "UDIVXr", "ADD_ZZZ_B", "CPYE"]);

  const searches = {
    "u*xr": ["UDIVXr"],
    "mul x0": ["MADDXrrr"],
    "  4c:\t8b020c20 \tadd\tx0, x1, x2, lsl #3": ["ADDXrs"],
    "add.b": ["ADD_ZZZ_B"],
    "[(+": [],
    add: ["ADDXri", "ADDXrs", "ADD_ZZZ_B", "MADDXrrr"],
  };
  for (const [text, found] of Object.entries(searches)) {
    await search(text);
    assert.deepEqual(await opcodes(), found, text);
  }
  await page.getByLabel("Status").selectOption("unsupported");
  assert.deepEqual(await opcodes(), ["ADD_ZZZ_B"]);
  await page.getByLabel("Status").selectOption("any");
  await page.getByLabel("Family").selectOption("sve");
  assert.deepEqual(await opcodes(), ["ADD_ZZZ_B"]);
  await page.getByLabel("Family").selectOption("");

  await page.locator(".card").nth(2).click();
  await page.locator(".card").nth(3).click();
  assert.deepEqual(await texts("#head .core"), ["cortex-a55modelled", "neoverse-v2modelled"]);
  await page.getByLabel("GCC type").selectOption("mla");
  assert.deepEqual((await texts("#rows td")).slice(2), ["3", "1", "1", "Rn,Rm→Rd 3; Ra→Rd 2", "2", "1", "1", "Rn,Rm→Rd 2; Ra→Rd 1"]);
  await page.getByLabel("GCC type").selectOption("");
  await page.getByLabel("Only where cores differ").check();
  assert.deepEqual(await opcodes(), ["ADDXri", "ADDXrs", "MADDXrrr"]);
  await page.getByLabel("Only where cores differ").uncheck();

  // A variant counts as a difference, where the main cases are alike.
  const variant = await page.evaluate(() => {
    const main = { status: "ok", pairs: "Rn→Rd 1", throughput: "0.5" };
    return differingCase([main, { ...main, variants: { "lsl #5": ["Rn→Rd 1", "1"] } }]);
  });
  assert.equal(variant, "lsl #5");

  // A form without the figure comes last either way.
  const latency = page.getByRole("button", { name: "latency" }).first();
  await latency.click();
  assert.deepEqual(await opcodes(), ["ADDXri", "ADDXrs", "MADDXrrr", "ADD_ZZZ_B"]);
  await latency.click();
  assert.deepEqual(await opcodes(), ["MADDXrrr", "ADDXri", "ADDXrs", "ADD_ZZZ_B"]);

  // Each figure opens to its own sum.
  await search("LDRBBui");
  await page.locator("#rows td.figure").nth(3).click();
  assert.match(await panel("LDRBBui"), /neoverse-v2.*latency Rn to Rt: 4.*with its helper.*5 − 1 = 4.*ldrb /s);
  await page.locator("#rows td.figure").nth(5).click();
  await page.locator(".evidence", { hasText: /uops: 1.*OP_RETIRED/s }).waitFor();
  await search("udiv");
  await page.getByRole("button", { name: "UDIVXr" }).click();
  assert.match(await panel("UDIVXr"), /≤ is an upper bound: the chain is no slower/);

  // From a form to its group, a pair, and back to a form.
  await page.getByRole("button", { name: "See its group" }).click();
  assert.match(await panel("integer: udiv"), /Pipes: /);
  await page.locator("#detail .members").getByRole("button", { name: "UDIVXr", exact: true }).click();
  await panel("UDIVXr");

  await page.getByRole("button", { name: "Pipeline" }).click();
  await page.getByTitle(/^UDIVXr, then UDIVXr: \d+ later/).click();
  assert.match(await panel("later"), /do not issue together: the second waits for the first.*barebench: body/s);
  await page.locator(".pairing .together").first().click();
  assert.match(await panel("together"), /They issue together/);
  assert.match(await page.locator(".pipes tr", { hasText: "udiv" }).textContent(), /≤8/);

  await page.getByRole("button", { name: "Your code" }).click();
  assert.deepEqual(await texts("#snippets tbody th"), [markup, ...[1, 2, 4].map((size) => `${markup} (N=${size})`), "twice"]);
  assert.deepEqual(await texts(".plot circle"), ["N = 1: 2 cycles", "N = 2: 4 cycles", "N = 4: 8 cycles"]);
  await page.locator("#snippets .link").last().click();
  assert.match(await panel("twice"), /cycles for each call.*returned.*2a/s);
  await page.locator("#snippets .link").first().click();
  await panel(markup);
  assert.equal(await page.locator("img").count(), 0);

  // Two cores' curves lie in one plot, and each step is marked at its knee.
  await page.locator(".card").nth(2).click();
  await page.locator(".card").nth(3).click();
  await page.getByRole("button", { name: "Probes" }).click();
  await page.locator("#probes .plot").waitFor();
  assert.deepEqual(await texts("#probes .step title"), ["l1d: 32 KiB", "l1d: 64 KiB"]);
  for (const [place, bytes] of [32768, 65536].entries()) {
    const point = page.locator("#probes .curve").nth(place).locator("circle", { hasText: `bytes = ${bytes}: 4 ` });
    assert.equal(await page.locator("#probes .step line").nth(place).getAttribute("x1"), await point.getAttribute("cx"));
  }
  await page.getByRole("button", { name: "64 KiB" }).click();
  assert.match(await panel("l1d.bytes: 64 KiB"), /timed-core.*allows 63569 to 67503.*Random loads/s);
});
