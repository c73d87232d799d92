import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { bindata, scratch } from '../support/cli.ts';
import { printed } from '../support/images.ts';
import { deployment } from '../support/product.ts';
import { scriptedRegistry } from '../support/scripted-registry.ts';
import { hasShared, SHARED, SOAK_ONLY } from '../support/shared.ts';
import { filesIn } from '../support/sources.ts';

it('pins an image in an argument, and neither fails nor wavers for one that is not there', async () => {
  const registry = await scriptedRegistry();
  const { image, digest } = await registry.push('1', {});
  const [helper, absent] = [`${registry.host}/helper:1`, `${registry.host}/helper:2`];
  const db = deployment('db', { container: { image, args: [`--helper=${helper}`, `--other=${absent}`] } });
  const config = 'name: shop\npinImages: true\noperators: [{name: db, source: {path: db.json}}]';
  const cwd = scratch({ 'bindata.yaml': config, 'db.json': JSON.stringify(db) });
  expect(await bindata(['generate'], { cwd })).toMatchObject({
    code: 0,
    stderr: expect.stringContaining(`mentions ${absent}`),
  });
  expect(readFileSync(join(cwd, 'bindata/operators/db/deployment-db.yaml'), 'utf8')).toContain(
    `--helper=${helper}@${digest}`,
  );
  expect((await printed(['images'], { cwd })).split('\n')).toEqual([
    `${helper}@${digest}`,
    absent,
    `${image}@${digest}`,
  ]);

  const late = await registry.push('2', { a: '' });
  await printed(['generate', '--check', '--cache-dir', scratch()], { cwd });
  await printed(['generate', '--update', 'db'], { cwd });
  expect(await printed(['images'], { cwd })).toContain(`${absent}@${late.digest}`);
});

it.skipIf(!hasShared)('lists every image that real charts and an install folder name', SOAK_ONLY, async () => {
  const charts = readFileSync(join(SHARED, 'configs/charts-new.yaml'), 'utf8').replaceAll(
    '../corpus',
    join(SHARED, 'corpus'),
  );
  const cwd = scratch({ 'bindata.yaml': `${charts}  - {name: strimzi, source: {path: ${SHARED}/corpus/strimzi}}\n` });
  await printed(['generate'], { cwd });
  const text = Object.values(filesIn(join(cwd, 'bindata/operators'))).join('\n');
  const named = text.match(/(?<![\w/.])(docker\.io|quay\.io|ghcr\.io|registry\.k8s\.io)\/[\w./-]+:[\w.@:-]+/g)!;
  const listed = (await printed(['images'], { cwd })).split('\n').filter((image) => !image.includes('charts-init'));
  expect(new Set(listed)).toEqual(new Set(named));
  expect(listed.filter((image) => image.includes('strimzi'))).toHaveLength(9);
});
