import { appendFileSync, cpSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { withValue } from '../../core/json/json.ts';
import { treemapOf } from '../../report/formats/treemap.ts';
import { report } from '../../report/report.ts';
import { bindata, scratch, writeFiles } from '../support/cli.ts';
import { crd, deployment, heavy, text, yaml } from '../support/report.ts';
import { commit, repository } from './repository.ts';

const NO_FINDING = {
  verdict: 'pass',
  ...Object.fromEntries(
    ['failures', 'cautions', 'breaks', 'permissions', 'risks', 'recreated', 'images', 'operatorChanges', 'moves'].map(
      (key) => [key, []],
    ),
  ),
  objects: { added: [], changed: [], removed: [] },
};

async function generate(cwd, ...args) {
  const { code, stderr } = await bindata(['generate', ...args], { cwd });
  expect(code, stderr).toBe(0);
}

describe('a payload', () => {
  const config = (names, settings = {}) =>
    JSON.stringify({
      name: 'shop',
      report: settings,
      operators: names.map((name) => ({ name, source: { path: `${name}.yaml` } })),
    });
  const running = (tag) => deployment({ containers: [{ name: 'manager', image: `example.com/m:${tag}` }] });
  const rich = crd({ a: text({ description: 'a <b>\n> & ü\n', pattern: '&&' }) }, 'gadgets');
  const twins = crd({ a: heavy(2000) }, 'twins');
  const twoVersions = withValue(
    twins,
    ['spec', 'versions'],
    [twins.spec.versions[0], { ...twins.spec.versions[0], name: 'v2', storage: false }],
  );
  let project;
  const copy = () => {
    const folder = scratch();
    cpSync(project, folder, { recursive: true });
    return folder;
  };

  beforeAll(async () => {
    project = repository({
      'bindata.yaml': config(['a', 'b']),
      'a.yaml': yaml(crd({ size: text() }), running('v1')),
      'b.yaml': yaml(rich, twoVersions),
    });
    await generate(project);
    commit(project);
  });

  test('is found with no argument, and has no finding against itself', async () => {
    expect(await report({ cwd: project, base: 'HEAD' })).toMatchObject({ name: 'shop', ...NO_FINDING });
  });

  test('has the same sizes by its index as by its files', async () => {
    const sizes = async (path) =>
      (await report({ cwd: project, path })).crds.map(({ bytes, storedBytes }) => [bytes, storedBytes]);
    expect(await sizes('bindata')).toEqual(await sizes('bindata/crds'));
  });

  test('is drawn by operator, then CRD', async () => {
    expect(treemapOf(await report({ cwd: project })).children).toMatchObject([
      { name: 'b', children: [{ name: 'twins.example.com' }, { name: 'gadgets.example.com' }] },
      { name: 'a', children: [{ name: 'widgets.example.com' }] },
    ]);
  });

  test('shows operators, moves and images, and takes its settings from the config beside it', async () => {
    const cwd = copy();
    writeFiles(cwd, {
      'bindata.yaml': config(['a', 'c'], { allow: ['widgets.example.com/v1/spec.size'], sizes: { red: '4k' } }),
      'a.yaml': yaml(crd({}), running('v2'), rich),
      'c.yaml': yaml(twoVersions),
    });
    await generate(cwd);
    expect(await report({ path: join(cwd, 'bindata'), base: 'main' })).toMatchObject({
      failures: [expect.stringContaining('at or above the red size level: twins.example.com')],
      breaks: [{ path: 'spec.size', allowed: true }],
      operatorChanges: [
        { name: 'a', change: 'updated' },
        { name: 'b', change: 'removed' },
        { name: 'c', change: 'added' },
      ],
      moves: [
        { crd: 'gadgets.example.com', from: 'b', to: 'a' },
        { crd: 'twins.example.com', from: 'b', to: 'c' },
      ],
      images: [{ before: ['example.com/m:v1'], after: ['example.com/m:v2'], operators: ['a'] }],
    });
    expect((await bindata(['report', '--base', project, '--fail-at=never'], { cwd })).code).toBe(0);
  });

  test('keeps its accepted breaks through generate, even with its own folder as a source', async () => {
    const cwd = repository({
      'bindata.yaml': JSON.stringify({ name: 'shop', operators: [{ name: 'a', source: { path: '.' } }] }),
      'a.yaml': yaml(crd({ size: text() })),
    });
    await generate(cwd);
    commit(cwd, { 'a.yaml': yaml(crd({})) });
    await generate(cwd);
    expect((await bindata(['report', '--base=HEAD', '--accept'], { cwd })).code).toBe(0);
    expect(await bindata(['generate', '--check'], { cwd })).toMatchObject({ code: 0, stderr: '' });
    await generate(cwd);
    expect(await report({ cwd, base: 'HEAD' })).toMatchObject({ verdict: 'review', breaks: [{ allowed: true }] });
  });

  test('is refused when damaged, unless it is the base that a change repairs', async () => {
    const damaged = copy();
    appendFileSync(join(damaged, 'bindata/crds/widgets.example.com.yaml'), 'status: {}\n');
    appendFileSync(join(damaged, 'bindata/crds/twins.example.com.yaml'), '<<<<<<< HEAD\n');
    rmSync(join(damaged, 'bindata/crds/gadgets.example.com.yaml'));
    await expect(report({ cwd: damaged })).rejects.toThrow('Run "bindata generate"');
    expect((await report({ cwd: project, base: damaged })).objects).toEqual({
      added: ['CustomResourceDefinition gadgets.example.com', 'CustomResourceDefinition twins.example.com'],
      changed: ['CustomResourceDefinition widgets.example.com'],
      removed: [],
    });
  });

  test('of a newer format is refused on either side', async () => {
    const newer = copy();
    const index = JSON.parse(readFileSync(join(newer, 'bindata/index.json'), 'utf8'));
    writeFiles(newer, { 'bindata/index.json': JSON.stringify({ ...index, formatVersion: 99 }) });
    await expect(report({ cwd: newer })).rejects.toThrow('Upgrade bindata');
    await expect(report({ cwd: project, base: newer })).rejects.toThrow('Upgrade bindata');
  });
});
