import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

/** Opens a report in the system's Chromium, and fails on any error or request from the page. */
export async function withReport(file, use, viewport = { width: 1280, height: 720 }) {
  const executablePath = process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
  const browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
  try {
    const page = await browser.newPage({ viewport, offline: true, permissions: ["clipboard-read", "clipboard-write"] });
    const address = pathToFileURL(file).href;
    const complaints = [];
    page.on("pageerror", (error) => complaints.push(error));
    page.on("console", (message) => complaints.push(message.text()));
    page.on("request", (request) => request.url().startsWith(address) || complaints.push(request.url()));
    await page.goto(address);
    page.setDefaultTimeout(15_000);
    await use(page, address);
    assert.deepEqual(complaints, []);
  } finally {
    await browser.close();
  }
}
