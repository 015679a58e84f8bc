import { afterAll, onTestFinished } from "vitest";
import { launchChromium } from "../../scripts/chromium.js";
import { wordsOf } from "./pages.ts";

/** Starts a browser for one test file. What it gives opens a tab on a server, signed in by its link if it has one. */
export async function browser() {
  const chromium = await launchChromium();
  afterAll(() => chromium.close());
  return async function tabOn({ url, link }, options = {}) {
    const page = await chromium.newPage({ baseURL: url, ...options });
    page.setDefaultTimeout(60_000);
    onTestFinished(() => page.close());
    if (link) await page.goto(link);
    return page;
  };
}

/** The words of the page that a tab shows, once it has loaded. */
export async function wordsOn(page) {
  await page.waitForLoadState();
  return wordsOf(await page.content());
}

/** Whether all of something is on the screen. */
export const isInView = (locator) =>
  locator.evaluate((element) => {
    const { top, bottom, height } = element.getBoundingClientRect();
    return element.checkVisibility() && height > 0 && top >= 0 && bottom <= innerHeight;
  });

/** Presses Tab until something has the focus, and then Enter. */
export async function byKeyboard(locator) {
  const { keyboard } = locator.page();
  const isFocused = () => locator.evaluate((element) => element.matches(":focus-visible"));
  for (let presses = 0; !(await isFocused()); presses++) {
    if (presses === 100) throw new Error(`Tab does not reach ${locator}`);
    await keyboard.press("Tab");
  }
  await keyboard.press("Enter");
}
