import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { chromium } from 'playwright-core';
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, test } from 'vitest';
import { bindata, scratch } from '../support/cli.ts';
import { crd, heavy, object, text, yaml } from '../support/report.ts';

const executablePath = ['chromium-headless-shell', 'chromium', 'google-chrome']
  .flatMap((program) => process.env.PATH.split(delimiter).map((folder) => join(folder, program)))
  .find((file) => existsSync(file));
if (!executablePath) console.warn('Skipping the browser tests: no Chromium is on PATH.');

const LONG = 'long'.repeat(40);
const MARKUP = '</script><img src=x>{{a}}<!--';

// CI must not pass by skipping.
describe.skipIf(!executablePath && !process.env.CI)('the HTML page', () => {
  let browser, page, url, trouble;

  beforeAll(async () => {
    const pod = object({ volumes: heavy(6000), containers: heavy(3000) });
    const others = [crd({ a: heavy(600) }, 'bolts'), crd({ a: heavy(4000) }, 'nuts')];
    const cwd = scratch({
      'old.yaml': yaml(crd({ [`old ${MARKUP}`]: text(), [LONG]: object({ a: text() }) }), ...others),
      'new.yaml': yaml(crd({ pod, [LONG]: object({}), [MARKUP]: heavy(3000) }), ...others),
    });
    await bindata(['report', 'new.yaml', '--base=old.yaml', '--yellow=10k', '--output=out'], { cwd });
    url = pathToFileURL(join(cwd, 'out/report.html')).href;
    browser = await chromium.launch({ executablePath });
  });
  afterAll(() => browser?.close());

  beforeEach(async () => {
    trouble = [];
    page = await browser.newPage({ offline: true });
    page.on('pageerror', (error) => trouble.push(error.message));
    page.on('console', (message) => trouble.push(message.text()));
    page.on('request', (request) => request.url() === url || trouble.push(request.url()));
    await page.goto(url);
  });
  afterEach(() => page.close());

  const tiles = () => page.locator('#map > .tile > .label > b').allTextContents();
  const tile = (name) => page.locator(`#map > [title^="${name}:"]`);

  test('zooms from the whole to a schema path and back, by mouse or keyboard', async () => {
    expect(await tiles()).toEqual(['example.com']);
    await tile('example.com').click();
    expect(await tiles()).toEqual(['widgets.example.com', 'nuts.example.com', 'bolts.example.com']);
    await tile('widgets.example.com').click();
    await tile('spec').press('Enter');
    await tile('pod').click();
    expect(await tiles()).toEqual(['volumes', 'containers', '(the rest)']);

    const [volumes, containers] = [await tile('volumes').boundingBox(), await tile('containers').boundingBox()];
    expect((volumes.width * volumes.height) / (containers.width * containers.height)).toBeCloseTo(2, 1);

    await page.locator('#trail').getByText('example.com', { exact: true }).click();
    expect(await tile('widgets.example.com').getAttribute('data-tone')).toBe('yellow');
    expect(trouble).toEqual([]);
  });

  test('shows what fills a CRD without a click', async () => {
    expect(await page.locator('#map [title^="pod:"] > [title^="volumes:"] .label').isVisible()).toBe(true);
  });

  test.each([1280, 390])('has wide reasons and nothing off the edge at %i pixels', async (width) => {
    await page.setViewportSize({ width, height: 800 });
    await page.locator('details').evaluateAll((all) => all.forEach((one) => (one.open = true)));
    const overflowing = () =>
      page.locator('html, .scroll').evaluateAll((all) => all.filter((one) => one.scrollWidth > one.clientWidth).length);
    await expect.poll(overflowing).toBe(0);
    expect((await page.locator('td[data-column="Reason"]').first().boundingBox()).width).toBeGreaterThan(300);
  });

  test('sorts figures as numbers and names as text', async () => {
    await page.getByRole('heading', { name: 'CRD sizes', exact: true }).click();
    const table = page.getByRole('table', { name: 'CRD sizes' });
    const sortedBy = async (name) => {
      await table.getByRole('button', { name: new RegExp(`^${name}`) }).click();
      return (await table.locator('td:first-child').allTextContents()).map((cell) => cell.split('.')[0]);
    };
    expect(await sortedBy('CRD')).toEqual(['bolts', 'nuts', 'widgets']);
    expect(await sortedBy('Bytes')).toEqual(['widgets', 'nuts', 'bolts']);
    expect(await sortedBy('Bytes')).toEqual(['bolts', 'nuts', 'widgets']);
    expect(await sortedBy('Level')).toEqual(['widgets', 'bolts', 'nuts']);
  });

  test('shows text from manifests as text, and loads nothing', async () => {
    for (const name of ['example.com', 'widgets.example.com', 'spec']) await tile(name).click();
    expect(await tiles()).toContain(MARKUP);
    expect(await page.locator('header').textContent()).toContain(`spec.old ${MARKUP}`);
    expect(await page.locator('td code').allTextContents()).toContain(`old ${MARKUP}`);
    expect(await page.locator('img').count()).toBe(0);
    expect(trouble).toEqual([]);
  });
});
