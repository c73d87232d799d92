import { symlinkSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { configMap, deployment, generated, generateIn, object, project, yaml } from '../../test/support/manifests.ts';
import { serve } from '../../test/support/sources.ts';
import { MAX_FILE_BYTES } from '../../io/files.ts';
import { remoteBasesOf } from './remote-bases.ts';

const [one, two] = [configMap('one', { text: 'é\nb\n' }), configMap('two', { text: 'é\nb\n' })];
const CLEAN = yaml(one, two);
const fromFiles = (files, settings = {}) => generated({ a: settings }, { files });
const KUSTOMIZATION = yaml({ namePrefix: 'x-', resources: ['all.yaml'] });

describe('files as people save them', () => {
  const anchored = `apiVersion: v1\nkind: List\nitems:\n- &o {apiVersion: v1, kind: ConfigMap, metadata: {name: one}, data: {text: "é\\nb\\n"}}\n- {<<: *o, metadata: {name: two}}`;
  const untyped = [one, two].map(({ metadata, data }) => ({ metadata, data }));

  it.each(
    Object.entries({
      CRLF: { 'a/m.yaml': CLEAN.replaceAll('\n', '\r\n') },
      'a BOM': { 'a/m.yaml': `\ufeff${CLEAN}` },
      'files with a BOM, joined by cat': { 'a/m.yaml': `\ufeff${yaml(one)}---\n\ufeff${yaml(two)}` },
      'UTF-16': { 'a/m.yaml': Buffer.from(`\ufeff${CLEAN.replaceAll('\n', '\r\n')}`, 'utf16le') },
      'other extensions, spaces and subfolders': { 'a/z z.YML': yaml(one), 'a/sub dir/m.Yaml': yaml(two) },
      'empty documents and markers': {
        'a/m.yaml': `---\n# note\n---\n${yaml(one)}...\n---\n${yaml(two)}---\n`,
        'a/empty.yaml': '',
      },
      'other files beside them': {
        'a/m.yaml': CLEAN,
        'a/README.md': '# a: b: c',
        'a/._m.yaml': '\0',
        'a/.github/ci.yml': 'on: push',
      },
      'anchors in a List': { 'a/m.yaml': anchored },
      'a typed list': {
        'a/m.json': JSON.stringify({ apiVersion: 'v1', kind: 'ConfigMapList', items: untyped }, null, '\t'),
      },
      'a JSON array': { 'a/m.json': JSON.stringify([one, two]) },
      'JSON objects in a row, as jq prints them': {
        'a/m.json': `${JSON.stringify(one, null, 2)}\n${JSON.stringify(two)}\n`,
      },
    }),
  )('give the same payload with %s', async (_case, files) => {
    expect((await fromFiles(files)).index).toEqual((await fromFiles({ 'a/m.yaml': CLEAN })).index);
  });

  it('take the last value of a duplicate key, with a warning, though the config may have none', async () => {
    const { get, warnings } = await fromFiles({ 'a/m.yaml': `${yaml(configMap('c'))}data: {a: b}\n` });
    expect([get('ConfigMap').data, warnings]).toMatchObject([
      { a: 'b' },
      [{ line: 6, message: 'duplicate key "data"' }],
    ]);
    await expect(fromFiles({ 'bindata.yaml': 'name: a\nname: b\n' })).rejects.toThrow('yaml:2: duplicate key "name"');
  });

  it('are read once through a link that loops', async () => {
    const folder = project({ a: [one] });
    symlinkSync('.', join(folder, 'a/again'));
    expect((await generateIn(folder)).names('ConfigMap')).toEqual(['one']);
  });

  it('never include the config or the payload', async () => {
    const folder = project({ a: { objects: [one], source: { path: '.' } } });
    await generateIn(folder);
    expect((await generateIn(folder)).upToDate).toBe(true);
  });

  it('may hold a custom kind that ends in List', async () => {
    expect(
      (await generated({ a: [object('example.com/v1', 'AllowList', 'l', { items: ['x'] })] })).get('AllowList').items,
    ).toEqual(['x']);
  });
});

describe('bad input', () => {
  it.each([
    [`${yaml(one)}---\na: [1\nb: 2\n`, /m.yaml:\d+: not valid YAML/],
    ['# note\napiVersion: v1\nmetadata: {name: a}\n', /m.yaml:2: the object lacks kind\n {2}Add/],
    ['apiVersion: v1\nkind: List\nitems:\n- apiVersion: v1\n  kind: Secret\n', /m.yaml:4: Secret lacks metadata.name/],
    ['apiVersion: v1\nkind: Pod\nmetadata: {generateName: a-}\n', /Replace generateName/],
    ['apiVersion: v1\nkind: Pod\nmetadata: {name: 1}\n', /metadata.name is not text\n.*quotes/],
    ['404: Not Found', /move it out of the source/],
    ['<html></html>', /m.yaml:1: this is not a Kubernetes object/],
    ['# nothing\n', /bindata.yaml:\d+: the source of a has no objects/],
    [`a: [${'1,'.repeat(1_000_001)}]`, /more than 1000000 lines and list items/],
  ])('names the place and the remedy: case %#', async (text, message) => {
    await expect(fromFiles({ 'a/m.yaml': text })).rejects.toThrow(message);
  });

  it('is reported all at once, across files and operators', async () => {
    const files = { 'a/1.yaml': 'a: [', 'a/2.yaml': 'kind: A\n---\nkind: B\n' };
    const error = await generated(
      { a: {}, missing: {}, c: { objects: [one], resources: ['absent.yaml'] } },
      { files },
    ).catch((e) => e);
    expect(error.problems.map(({ message }) => message)).toEqual(
      [
        /not valid YAML/,
        /^A lacks/,
        /^B lacks/,
        /no file or folder ".*missing"/,
        /no file or folder ".*absent.yaml"/,
      ].map((m) => expect.stringMatching(m)),
    );
  });

  it('includes a file past the size limit, which is not even read', async () => {
    const folder = project({ a: [one] });
    truncateSync(join(folder, 'a/all.yaml'), MAX_FILE_BYTES + 1);
    await expect(generateIn(folder)).rejects.toThrow('all.yaml: larger than 64 MiB');
  });
});

describe('formats', () => {
  it.each(['a', 'a/config/default'])('finds the kustomization in %s', async (folder) => {
    const payload = await fromFiles({
      [`${folder}/kustomization.yaml`]: KUSTOMIZATION,
      [`${folder}/all.yaml`]: yaml(deployment('d')),
    });
    expect([payload.index.operators[0].format, payload.names('Deployment')]).toEqual(['kustomize', ['x-d']]);
  });

  it("passes on kustomize's complaint", async () => {
    await expect(fromFiles({ 'a/kustomization.yaml': KUSTOMIZATION })).rejects.toThrow(/kustomize failed: .*all.yaml/);
  });

  it('reads a tree inside a folder as plain files only when told to', async () => {
    const files = { 'a/sub/kustomization.yaml': KUSTOMIZATION, 'a/sub/all.yaml': CLEAN };
    await expect(fromFiles(files)).rejects.toThrow(/kustomize trees or charts inside it: .*a\/sub/);
    expect((await fromFiles(files, { format: 'manifests' })).names('ConfigMap')).toEqual(['one', 'two']);
  });

  it("renders a chart for the operator's namespace", async () => {
    const files = {
      'a/Chart.yaml': yaml({ apiVersion: 'v2', name: 'a', version: '0.3.0' }),
      'a/templates/c.yaml': yaml(configMap('c', { home: '{{ .Release.Namespace }}' })),
    };
    const payload = await fromFiles(files, { namespace: 'charted' });
    expect(payload.index.operators[0]).toMatchObject({ format: 'helm', version: '0.3.0' });
    expect(payload.get('ConfigMap')).toMatchObject({ metadata: { namespace: 'charted' }, data: { home: 'charted' } });
  });
});

describe('a remote base of a kustomize tree', () => {
  const tree = (url) =>
    project(
      { a: {} },
      {
        files: {
          'a/kustomization.yaml': 'resources:\n- sub\n',
          'a/sub/kustomization.yaml': `resources:\n- one.yaml\n- ${url}\n`,
          'a/sub/one.yaml': yaml(one),
        },
      },
    );

  it('gets a warning, and is never requested offline', async () => {
    let requests = 0;
    const server = await serve((_request, response) => {
      requests += 1;
      response.end(yaml(two));
    });
    const folder = tree(`${server.url}/two.yaml?token=hunter2`);
    const problem = (why) => ({
      file: join(folder, 'a/sub/kustomization.yaml'),
      line: 3,
      message: `kustomize downloads ${server.url}/two.yaml?token=*** on every run, ${why}`,
    });
    await expect(generateIn(folder, { offline: true })).rejects.toMatchObject({
      exitCode: 3,
      problems: [problem('which --offline forbids')],
    });
    expect(requests).toBe(0);

    const payload = await generateIn(folder);
    expect(payload.names('ConfigMap')).toEqual(['one', 'two']);
    expect(payload.warnings).toMatchObject([problem('outside the lock')]);
  });

  it('gets no warning at a full commit', async () => {
    const server = await serve((_request, response) => response.end(yaml(two)));
    expect((await generateIn(tree(`${server.url}/two.yaml?ref=${'a'.repeat(40)}`))).warnings).toEqual([]);
  });

  it("keeps its credentials out of kustomize's complaint", async () => {
    const server = await serve((_request, response) => response.writeHead(404).end());
    const error = await generateIn(tree(`${server.url}/two.yaml?token=hunter2`)).catch((e) => e);
    expect(error.message).toMatch(/kustomize failed: .*token=\*\*\*/);
    expect(error.message).not.toContain('hunter2');
  });

  it.each([
    'github.com/example/db/config?ref=v1',
    'git@git.example.com:team/db.git//config',
    'ssh://git.example.com/db',
  ])('is recognised in %s', (url) => {
    expect(remoteBasesOf({ path: join(tree(url), 'a'), label: 'a' })).toEqual([
      { file: 'a/sub/kustomization.yaml', line: 3, url },
    ]);
  });
});
