// Back, links, the keyboard, a phone's width and accessibility: node behaviour.js FILE COPIED
// It writes what a Copy button gave to COPIED.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import axe from "axe-core";
import { withReport } from "./open.js";

const [file, copied] = process.argv.slice(2);
const VIEWS = {
  "": "#rows tr",
  "form=LDRBBui&core=1": ".evidence",
  "tab=pipeline&show=group&core=0&item=1": "#detail .members",
  "tab=pipeline&show=pairing&core=0&item=1": "#detail .sums",
  "tab=pipeline": ".pairing",
  "tab=probes": "#probes .plot",
  "tab=probes&show=finding&core=2&item=l1d.bytes": "#detail .plot",
  "tab=snippets&show=snippet&core=1&item=twice": "#detail .sums",
  "hide=1": "#rows tr",
};

async function checkAccessibility(page, address) {
  for (const colorScheme of ["light", "dark"]) {
    await page.emulateMedia({ colorScheme });
    for (const [view, ready] of Object.entries(VIEWS)) {
      await page.goto(`${address}#${view}`);
      await page.locator(ready).first().waitFor();
      const { violations } = await page.evaluate(`${axe.source}; axe.run()`);
      const serious = violations.filter(({ impact }) => ["serious", "critical"].includes(impact));
      assert.deepEqual(serious.map(({ id, nodes }) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`), [], `${colorScheme} ${view}`);
    }
  }
}

/** Whether the element's middle is in the window, with nothing over it. */
function isInSight(locator) {
  return locator.evaluate((element) => {
    const { x, y, width, height } = element.getBoundingClientRect();
    return element.contains(document.elementFromPoint(x + width / 2, y + height / 2));
  });
}

await withReport(file, async (page, address) => {
  const hasFocus = (locator) => locator.and(page.locator(":focus")).waitFor();
  const title = (hasText) => page.locator("#detail h2", { hasText });
  const button = (name) => page.getByRole("button", { name, exact: true }).first();

  // By keyboard alone: search, down the list, into the panel, and back out.
  await page.getByLabel("Search").pressSequentially("add");
  await page.keyboard.press("Enter");
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("Enter");
  await hasFocus(title("ADDXrs"));
  const shifted = page.locator("#detail section", { hasText: "lsl #5" }).locator("tbody tr").nth(1).getByRole("button").nth(2);
  await shifted.press("Enter");
  await page.locator(".evidence", { hasText: /neoverse-v2.*inverse throughput.*lsl #5/s }).waitFor();
  await hasFocus(shifted);
  const [link, evidence] = [page.url(), await page.textContent(".evidence")];
  await page.keyboard.press("Escape");
  await hasFocus(button("ADDXrs"));
  for (const name of ["issue", "Pipeline"]) {
    await button(name).press("Enter");
    await hasFocus(button(name));
  }
  await page.locator(".pairing [tabindex='0']").press("ArrowRight");
  await page.keyboard.press("Enter");
  await hasFocus(title("Pairing"));
  await page.keyboard.press("Escape");
  await hasFocus(page.locator(".pairing tbody td").nth(1));

  // Back undoes each of those steps, and the typing as one.
  for (const ready of ["#detail .sums", ".pairing", "[aria-sort]", "#rows tr", ".evidence"]) {
    await page.goBack();
    await page.locator(ready).first().waitFor();
  }
  assert.deepEqual([page.url(), await page.textContent(".evidence")], [link, evidence]);
  for (let step = 0; step < 3; step++) {
    await page.goBack();
  }
  assert.deepEqual([page.url(), await page.getByLabel("Search").inputValue()], [address, ""]);

  // A link holds the figure, and its code opens at the body and copies whole.
  await page.goto(link);
  await page.reload();
  assert.equal(await page.textContent(".evidence"), evidence);
  assert.match(await page.locator(".code pre:visible").first().textContent(), /^\/\/ barebench: body/);
  await button("Copy").click();
  await button("Copied").waitFor();
  writeFileSync(copied, await page.evaluate(() => navigator.clipboard.readText()));

  // A link that leads nowhere opens the report all the same.
  await page.goto(`${address}#tab=none&show=pairing&core=9&item=x&sort=latency.9`);
  await page.locator("#detail").waitFor({ state: "hidden" });
  await page.locator("#rows tr").first().waitFor();
  await checkAccessibility(page, address);
});

await withReport(file, async (page, address) => {
  const first = (selector) => page.locator(selector).first();
  for (const selector of ["#head .core .badge", "#rows td.figure", "#rows small"]) {
    assert.ok(await isInSight(first(selector)), selector);
  }
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 390);
  await first("#scroller").evaluate((it) => it.scrollTo(30, 400));
  assert.ok(await isInSight(first("#head .core .badge")));

  // Turned on its side, the page no longer lies under the panel.
  await first("#rows tr:nth-child(14) button").click();
  await page.locator("header[inert]").waitFor();
  await page.setViewportSize({ width: 844, height: 390 });
  await page.locator("header:not([inert])").waitFor();
  await page.keyboard.press("Escape");

  await page.setViewportSize({ width: 390, height: 260 });
  await page.getByRole("button", { name: "Pipeline" }).click();
  for (const table of [".pipes", ".pairing"]) {
    await first(table).locator("..").evaluate((frame) => {
      frame.scrollIntoView();
      frame.scrollTo(1000, 1000);
    });
    assert.ok(await isInSight(page.locator(`${table} thead th`).last()), table);
    assert.ok(await page.locator(`${table} tbody th`).last().evaluate((it) => it.getBoundingClientRect().x >= 0), table);
  }
  await page.setViewportSize({ width: 390, height: 664 });
  await checkAccessibility(page, address);
}, { width: 390, height: 664 });
