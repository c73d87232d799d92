import { cpSync, existsSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { bindata, run, scratch, writeFiles } from '../support/cli.ts';
import { contentsOf } from '../support/folder.ts';
import { configMap, crd, deployment, project, yaml } from '../support/manifests.ts';
import { ROOT } from '../support/shared.ts';

const generate = (cwd, ...args) => bindata(['generate', '--cache-dir', 'cache', ...args], { cwd });
const payloadIn = (folder) => contentsOf(join(folder, 'bindata'));
const small = () =>
  project({
    a: [crd('Thing'), deployment('a', {}, { terminationGracePeriodSeconds: 2n ** 63n - 1n })],
    b: [configMap('c')],
  });

function examples() {
  const folder = scratch();
  for (const name of ['examples', 'bindata.yaml']) cpSync(join(ROOT, name), join(folder, name), { recursive: true });
  return folder;
}

describe('bindata generate', () => {
  it('gives the checked-in payload from the examples, wherever they are', async () => {
    const folder = examples();
    const { code, stdout, stderr } = await generate(folder);
    expect([code, stderr]).toEqual([0, '']);
    expect(stdout).toMatch(
      /^example 1.0.0: 4 operators, \d+ objects, 3 CRDs, \d+ KiB\nLargest CRD: .*\nWrote bindata: \d+ files added.\n$/,
    );
    expect(payloadIn(folder)).toEqual(payloadIn(ROOT));
  });

  it("changes, for a bump, only that operator's files and what carries the version", async () => {
    const folder = examples();
    await generate(folder);
    const csv = 'examples/shop-operator/manifests/shop-operator.clusterserviceversion.yaml';
    writeFiles(folder, { [csv]: readFileSync(join(folder, csv), 'utf8').replaceAll('2.0.1', '2.1.0') });
    const { changes } = JSON.parse((await generate(folder, '--format', 'json')).stdout);
    const carriesVersion = /^index.json$|^install\/.*(installation|controller)/;
    expect({ ...changes, changed: changes.changed.filter((file) => !carriesVersion.test(file)) }).toEqual({
      added: [],
      changed: ['operators/shop-operator/deployment-shop-operator.yaml'],
      removed: [],
    });
  });

  it('with --check writes nothing, and exits 1 for a missing, edited or outdated payload', async () => {
    const folder = small();
    expect((await generate(folder, '--check')).code).toBe(1);
    expect(existsSync(join(folder, 'bindata'))).toBe(false);
    await generate(folder);
    expect(await generate(folder, '--check')).toMatchObject({ code: 0, stdout: expect.stringContaining('up to date') });

    writeFiles(folder, { 'bindata/crds/things.example.com.yaml': 'edited' });
    const edited = payloadIn(folder);
    expect(await generate(folder, '--check')).toMatchObject({
      code: 1,
      stdout: expect.stringContaining('changed crds/things'),
    });
    expect(payloadIn(folder)).toEqual(edited);

    await generate(folder);
    writeFiles(folder, { 'b/all.yaml': yaml(configMap('d')) });
    const { code, stdout } = await generate(folder, '--check', '--format', 'json');
    expect([code, JSON.parse(stdout)]).toMatchObject([
      1,
      { upToDate: false, changes: { removed: ['operators/b/configmap-c.yaml'] } },
    ]);
  });

  it('exits 2 on bad input, without a stack trace, and leaves the payload as it was', async () => {
    const folder = small();
    await generate(folder);
    const before = payloadIn(folder);
    writeFiles(folder, { 'a/all.yaml': yaml(deployment('other')), 'b/all.yaml': 'spec:\n\ta: 1\n' });
    const stderr = 'error: b/all.yaml:2: not valid YAML: a tab as indentation\n  Indent with spaces.\n';
    expect(await generate(folder)).toEqual({ code: 2, stdout: '', stderr });
    expect(payloadIn(folder)).toEqual(before);
  });

  it('refuses to update an operator that is not there', async () => {
    expect(await generate(small(), '--update', 'a', 'bb')).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('Did you mean "b"?'),
    });
  });

  it('builds a kustomize tree with kubectl where there is no kustomize, and says so where there is neither', async () => {
    const [folder, PATH] = [examples(), scratch()];
    const withPath = () => bindata(['generate'], { cwd: folder, env: { PATH } });
    expect(await withPath()).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('neither kustomize nor kubectl'),
    });
    symlinkSync((await run('sh', ['-c', 'command -v kubectl'])).stdout.trim(), join(PATH, 'kubectl'));
    expect((await withPath()).code).toBe(0);
    expect(payloadIn(folder)).toEqual(payloadIn(ROOT));
  });
});

describe('the cache', () => {
  const entriesIn = (folder) =>
    Object.keys(contentsOf(join(folder, 'cache'))).map((file) => join(folder, 'cache', file));

  it.each(
    Object.entries({
      intact: (bytes) => bytes,
      'cut short': (bytes) => bytes.subarray(0, bytes.length / 2),
      altered: (bytes) => bytes.toString().replaceAll('example.com', 'example.org'),
      'mixed up': (_bytes, other) => other,
    }),
  )('gives the same payload when its entries are %s', async (_case, damage: any) => {
    const folder = small();
    await generate(folder);
    const expected = payloadIn(folder);
    const contents = entriesIn(folder).map((file) => readFileSync(file));
    expect(contents).toHaveLength(3);
    entriesIn(folder).forEach((file, i) => writeFileSync(file, damage(contents[i], contents.at(i - 1))));
    rmSync(join(folder, 'bindata'), { recursive: true });
    expect((await generate(folder)).code).toBe(0);
    expect(payloadIn(folder)).toEqual(expected);
  });

  it('builds again only the operator that changed, and repeats the warnings of the others', async () => {
    const folder = project({ a: { objects: [configMap('a')], exclude: [{ kind: 'Pod' }] }, b: [configMap('b')] });
    const { stderr } = await generate(folder);
    expect(stderr).toContain('matches no object');
    expect((await generate(folder)).stderr).toBe(stderr);
    writeFiles(folder, { 'b/all.yaml': yaml(configMap('c')) });
    expect((await generate(folder)).stderr).toBe(stderr);
    expect(readdirSync(join(folder, 'cache/operators'))).toHaveLength(3);
  });

  it('notices a change of settings', async () => {
    const folder = small();
    await generate(folder);
    writeFiles(folder, { 'bindata.yaml': `${readFileSync(join(folder, 'bindata.yaml'), 'utf8')}namespace: moved\n` });
    await generate(folder);
    expect(readFileSync(join(folder, 'bindata/operators/a/deployment-a.yaml'), 'utf8')).toContain('namespace: moved');
  });

  it('is done without when it cannot be written', async () => {
    const folder = small();
    writeFiles(folder, { cache: 'a file' });
    expect(await generate(folder)).toMatchObject({ code: 0, stderr: '' });
  });
});
