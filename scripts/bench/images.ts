import { randomBytes } from 'node:crypto';
import { cpSync, createWriteStream, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { createGzip } from 'node:zlib';
import { run, temporaryFolder } from '../cluster/processes.ts';
import { startRegistry } from '../cluster/registry.ts';
import { PROGRAM } from '../program.ts';
import { bindata, costOf, inTurns, seconds, type Trial } from './measure.ts';
import type { Result } from './results.ts';
import type { Scenario } from './scenario.ts';

const IMAGES = 20;
const MEGABYTE = 1_000_000;

/** `source` is the host of a registry, and `folder` is empty. */
async function withSource(work: (source: string, folder: string) => Promise<Result[]>): Promise<Result[]> {
  const [registry, folder] = [await startRegistry(), temporaryFolder('bindata-images-')];
  try {
    return await work(registry.host, folder.path);
  } finally {
    await registry.stop();
    folder.remove();
  }
}

async function intoEmptyRegistry<T>(work: (host: string) => Promise<T>): Promise<T> {
  const registry = await startRegistry();
  return work(registry.host).finally(registry.stop);
}

const timedPush =
  (work: (host: string) => Promise<unknown>): Trial =>
  () =>
    intoEmptyRegistry((host) => seconds(() => work(host)));

export const publish: Scenario = ({ project, rounds }) =>
  withSource(async (source, folder) => {
    const at = (name: string): string => join(folder, name);
    cpSync(realpathSync(process.execPath), at('base/bin/node'));
    cpSync(PROGRAM, at('program/app/bindata.mjs'));
    cpSync(project.payload, at('payload/bindata'), { recursive: true });
    const pack = (name: string): Promise<string> => run('tar', ['-cf', at(`${name}.tar`), '-C', at(name), '.']);
    await pack('base');
    const base = `${source}/node:1`;
    await run('crane', ['append', '--new_layer', at('base.tar'), '--new_tag', base]);
    await run('crane', ['mutate', base, '--entrypoint=/bin/node']);
    const [ours = NaN, crane = NaN] = await inTurns(rounds(5), [
      timedPush((host) => bindata(['publish', '--payload', project.payload, '--base', base, '--to', `${host}/init`])),
      timedPush(async (host) => {
        await Promise.all(['program', 'payload'].map(pack));
        const layers = ['program', 'payload'].flatMap((name) => ['--new_layer', at(`${name}.tar`)]);
        await run('crane', ['append', '--base', base, ...layers, '--new_tag', `${host}/init:1`]);
      }),
    ]);
    return [{ work: 'publish', unit: 's', ours, peer: { name: 'tar, crane append', value: crane }, limit: 1 }];
  });

function* randomMegabytes(count: number): Iterable<Buffer> {
  for (let n = 0; n < count; n += 1) yield randomBytes(MEGABYTE);
}

/** Neither side looks into a layer, so random bytes do for one. */
async function pushRandom(image: string, megabytes: readonly number[], folder: string): Promise<void> {
  const layers = megabytes.map((_size, place) => join(folder, `layer-${place}.gz`));
  for (const [place, layer] of layers.entries()) {
    await pipeline(randomMegabytes(megabytes[place] ?? 0), createGzip({ level: 0 }), createWriteStream(layer));
  }
  await run('crane', ['append', ...layers.flatMap((layer) => ['--new_layer', layer]), '--new_tag', image]);
  for (const layer of layers) rmSync(layer);
}

async function payloadNaming(extraImages: readonly string[], folder: string): Promise<string> {
  const config = join(folder, 'bindata.yaml');
  writeFileSync(
    join(folder, 'a.json'),
    JSON.stringify({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'a' } }),
  );
  writeFileSync(
    config,
    JSON.stringify({ name: 'a', extraImages, operators: [{ name: 'a', source: { path: 'a.json' } }] }),
  );
  await bindata(['generate', '--config', config]);
  return join(folder, 'bindata');
}

export const mirror: Scenario = ({ rounds }) =>
  withSource(async (source, folder) => {
    const names = Array.from({ length: IMAGES }, (_item, n) => `team/operator-${n}:1`);
    for (const name of names) await pushRandom(`${source}/${name}`, [1, 10], folder);
    const payload = await payloadNaming(
      names.map((name) => `${source}/${name}`),
      folder,
    );
    const [ours = NaN, crane = NaN] = await inTurns(rounds(5), [
      timedPush((host) => bindata(['mirror', '--payload', payload, '--to', host])),
      timedPush(async (host) => {
        for (const name of names) await run('crane', ['copy', `${source}/${name}`, `${host}/${name}`]);
      }),
    ]);
    return [
      { work: `mirror, ${IMAGES} images`, unit: 's', ours, peer: { name: 'crane copy', value: crane }, limit: 1 },
    ];
  });

export const mirrorLarge: Scenario = () =>
  withSource(async (source, folder) => {
    await pushRandom(`${source}/large:1`, [2000], folder);
    const command = ['mirror', '--payload', await payloadNaming([`${source}/large:1`], folder)];
    const archive = join(folder, 'large.tar');
    const costs = {
      'to a registry': await intoEmptyRegistry((host) => costOf([...command, '--to', host])),
      'to an archive': await costOf([...command, '--to-archive', archive]),
      'from an archive': await intoEmptyRegistry((host) => costOf(['mirror', '--from-archive', archive, '--to', host])),
    };
    return Object.entries(costs).map(([way, cost]) => ({
      work: `mirror, 2 GB ${way}`,
      unit: 'MB',
      ours: cost.megabytes,
      limit: 200,
    }));
  });
