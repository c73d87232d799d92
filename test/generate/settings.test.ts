import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { generate } from '../../generator/generate.ts';
import { bindata, scratch, writeFiles } from '../support/cli.ts';
import { readObjects } from '../support/manifests.ts';
import { configMap, deployment } from '../support/product.ts';

const yaml = (...objects: object[]) => objects.map((object) => JSON.stringify(object)).join('\n---\n');

async function generated(config: string, files: Record<string, string>) {
  const folder = scratch({ ...files, 'bindata.yaml': `name: shop\n${config}` });
  const { index, warnings, output } = await generate({ config: join(folder, 'bindata.yaml'), cacheDir: scratch() });
  const objects = Object.fromEntries(index.objects.map(({ name, file }) => [name, readObjects(join(output, file))[0]]));
  return { objects, warnings: warnings.map(({ message }) => message) };
}

describe('settings for all operators', () => {
  const files = {
    'db.yaml': yaml(deployment('dashboard'), deployment('db')),
    'web.yaml': yaml(deployment('web'), configMap('page')),
  };
  const operators = (own: string) =>
    `operators:\n- {name: db, source: {path: db.yaml}, ${own}}\n- {name: web, source: {path: web.yaml}}`;

  it("apply before an operator's own, and need to match only once", async () => {
    const { objects } = await generated(
      `env: {LEASE: 30}
patches:
- {target: {kind: Deployment}, patch: {spec: {replicas: 2, minReadySeconds: 5}}}
- {target: {kind: ConfigMap}, patch: {immutable: true}}
${operators('patches: [{target: {name: db}, patch: {spec: {replicas: 3}}}]')}`,
      files,
    );
    const summary = ({ spec }) => [spec.replicas, spec.minReadySeconds, spec.template.spec.containers[0].env?.at(-1)];
    const lease = { name: 'LEASE', value: '30' };
    expect(summary(objects['web'])).toEqual([2, 5, lease]);
    expect(
      [objects['db'], objects['dashboard']].map(summary).filter(([, , env]) => env?.name === 'LEASE'),
    ).toHaveLength(1);
    expect([objects['db'].spec.replicas, objects['page'].immutable]).toEqual([3, true]);
  });

  it('rename nothing with a strategic patch that is written for kustomize', async () => {
    const patch = '{apiVersion: apps/v1, kind: Deployment, metadata: {name: any}, spec: {replicas: 2}}';
    const config = `patches: [{target: {kind: Deployment}, type: strategic, patch: ${patch}}]\n${operators('')}`;
    const { objects } = await generated(config, files);
    expect(['db', 'web', 'any'].map((name) => objects[name]?.spec.replicas)).toEqual([2, 2, undefined]);
  });

  it('name a patch that matches nothing once, at its own line', async () => {
    const config = `patches: [{target: {kind: Job}, patch: {}}]\n${operators('patches: [{target: {name: web}, patch: {}}]')}`;
    const { problems } = await generated(config, files).catch((error) => error);
    expect(problems.map(({ line }) => line)).toEqual([2, 4]);
  });
});

describe("a binding's subject", () => {
  const account = (namespace?: string) => ({
    apiVersion: 'v1',
    kind: 'ServiceAccount',
    metadata: { name: 'db', namespace },
  });
  const binding = (subjects: string[]) => ({
    apiVersion: 'rbac.authorization.k8s.io/v1',
    kind: 'ClusterRoleBinding',
    metadata: { name: 'rights' },
    roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name: 'view' },
    subjects: subjects.map((one) => ({
      kind: 'ServiceAccount',
      namespace: one.split('/')[0],
      name: one.split('/')[1],
    })),
  });

  it.each([
    [undefined, ['sample/db', 'monitoring/prometheus'], ['data', 'monitoring'], false],
    [undefined, ['default/db'], ['data'], false],
    [undefined, ['system/db', 'other/db'], ['data', 'other'], false],
    ['home', ['home/db'], ['data'], false],
    ['home', ['other/db'], ['other'], true],
  ])('with the account in %s moves from %j to %j', async (home, subjects, expected, warns) => {
    const { objects, warnings } = await generated('operators: [{name: db, namespace: data, source: {path: db.yaml}}]', {
      'db.yaml': yaml(account(home), binding(subjects)),
    });
    expect(objects['rights'].subjects.map(({ namespace }) => namespace)).toEqual(expected);
    expect(warnings.map((message) => message.includes('the account db in other'))).toEqual(warns ? [true] : []);
  });
});

it('names a manifest that is not part of the payload, fails the check for it, and leaves it', async () => {
  const config = 'name: shop\noperators: [{name: db, source: {path: db}}]';
  const cwd = scratch({
    'bindata.yaml': config,
    'db/old.yaml': yaml(configMap('old')),
    'db/new.yaml': yaml(configMap('new')),
  });
  const options = { config: join(cwd, 'bindata.yaml'), cacheDir: scratch() };
  await generate(options);
  for (const file of ['db/old.yaml', 'bindata/index.json']) rmSync(join(cwd, file));
  writeFiles(cwd, { 'bindata/crds/mine.yml': 'a: b', 'bindata/crds/README.md': 'Mine.' });
  writeFiles(cwd, { 'bindata/extra.yaml': yaml(configMap('extra')), 'bindata/notes.yaml': 'a: b' });
  const strays = ['extra.yaml', 'crds/mine.yml', 'operators/db/configmap-old.yaml'];
  expect((await generate(options)).strays).toEqual(strays);
  expect(await bindata(['generate', '--check'], { cwd })).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/mine.yml: is not part[^]*configmap-old.yaml: is not part/),
  });
  for (const file of strays) rmSync(join(cwd, 'bindata', file));
  expect((await generate({ ...options, check: true })).upToDate).toBe(true);
});

it('takes --version for the version of the payload, and no other command takes it at all', async () => {
  const config = 'name: shop\nenv: {VERSION: "${version}"}\noperators: [{name: db, source: {path: db.yaml}}]';
  const cwd = scratch({ 'bindata.yaml': config, 'db.yaml': yaml(deployment('db')) });
  for (const version of ['1.10', '1.20']) {
    expect((await bindata(['generate', '--version', version], { cwd })).stdout).toContain(`shop ${version}: `);
    expect(readFileSync(join(cwd, 'bindata/operators/db/deployment-db.yaml'), 'utf8')).toContain(`value: "${version}"`);
  }
  expect((await bindata(['apply', '--version', '1.10'], { cwd })).code).toBe(2);
});
