import { readFileSync } from 'node:fs';
import { expect, it, onTestFinished } from 'vitest';
import { mapLimited } from '../../core/lists.ts';
import { startCluster } from '../support/cluster.ts';
import { payloadOf, SIZE_AND_COLOUR, widgetCrd } from '../support/product.ts';
import { siteOf } from '../support/site.ts';
import { widgetsOf } from '../support/widgets.ts';

const HOUR = { timeout: 3_600_000 };
const IS_SOAK = Boolean(process.env['BINDATA_SOAK']);

const peakMebibytes = (pid?: number) =>
  Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))![1]) / 1024;

async function installed(name: string, fields: object) {
  const cluster = await startCluster({ certManager: false });
  onTestFinished(cluster.stop);
  const site = siteOf(cluster, name);
  const release = (tag: string, kept: object) =>
    payloadOf(name, tag, { db: { objects: [widgetCrd(name, kept, [`v${tag}`])] } });
  await site.apply(await release('1', fields));
  const untilReady = () =>
    expect
      .poll(() => site.condition('Ready'), { ...HOUR, interval: 1000 })
      .toMatchObject({ message: 'Version 2 is ready' });
  return { site, widgets: widgetsOf(cluster, name), next: await release('2', SIZE_AND_COLOUR), untilReady };
}

it.runIf(IS_SOAK)('migrates 20,000 resources under edits and a kill, and loses nothing', HOUR, async () => {
  const { site, widgets, next, untilReady } = await installed('many', SIZE_AND_COLOUR);
  await widgets.create(20_000);
  const editing = widgets.editThroughV1(20_000);
  const first = await site.deploy(next, '--lease-duration', '10s');
  const done = async () =>
    Number(/([\d,]+) of 20,000 done/.exec((await site.condition('Ready'))?.message)?.[1]?.replace(',', ''));
  await expect.poll(done, HOUR).toBeGreaterThan(8000);
  first.child.kill('SIGKILL');
  const second = await site.startController(next, ['--lease-duration', '10s']);
  const accepted = await editing;
  await untilReady();

  const resumedAt = /([\d,]+) of 20,000 done/.exec(second.output.stdout)![1]!;
  expect(Number(resumedAt.replace(',', ''))).toBeGreaterThan(8000);
  const stored = await widgets.list('v2');
  expect(stored.map(({ spec }) => spec)).toEqual(
    Array.from({ length: 20_000 }, (_, size) => ({ size, colour: accepted.get(widgets.nameOf(size)) })),
  );
  const answers = await mapLimited(stored, 8, ({ metadata }) => widgets.serverSideApply(metadata.name, 'v2'));
  expect([new Set(answers), await widgets.storedVersions()]).toEqual([new Set([200]), ['v2']]);
  console.log(
    `${accepted.size} resources edited; resumed at ${resumedAt}; peak ${peakMebibytes(second.child.pid).toFixed(0)} MiB`,
  );
});

it.runIf(IS_SOAK)('checks and migrates 2,000 resources of 500 KB within 256 MiB', HOUR, async () => {
  const { site, widgets, next, untilReady } = await installed('heavy', {
    ...SIZE_AND_COLOUR,
    unused: { type: 'string' },
  });
  await widgets.create(2000, (size) => ({ size, colour: String(size).padEnd(500_000, 'x') }));
  const { child } = await site.deploy(next);
  await untilReady();
  console.log(`peak ${peakMebibytes(child.pid).toFixed(0)} MiB`);
  expect(peakMebibytes(child.pid)).toBeLessThan(256);
  expect((await widgets.crd()).status.storedVersions).toEqual(['v2']);
});
