import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test, vi } from 'vitest';
import { sha256 } from '../../core/hash.ts';
import { parseYaml } from '../../core/yaml/yaml.ts';
import { renderChart } from '../../generator/render/helm.ts';
import type { ChartRequest } from '../../generator/fetch/source.ts';
import { run } from '../../scripts/cluster/processes.ts';
import { scratch } from '../support/cli.ts';
import { startDockerRegistry } from '../support/docker-registry.ts';
import { basic, failureOf, fetched, serve } from '../support/sources.ts';

const object = (kind: string, name: string, rest = '') =>
  `apiVersion: v1\nkind: ${kind}\nmetadata:\n  name: ${name}\n${rest}`;
const hook = (kind: string, name: string, event: string) =>
  object(kind, name, `  annotations: {helm.sh/hook: "${event}"}\n`);

const chartWith = (files: Record<string, string> = {}) =>
  scratch({
    'Chart.yaml': 'apiVersion: v2\nname: db\nversion: 1.0.0\n',
    'values.yaml': 'a: chart\nb: chart\nc: chart\n',
    'crds/crd.yaml': object('CustomResourceDefinition', 'dbs.example.com'),
    'templates/settings.yaml': object(
      'ConfigMap',
      '{{ .Release.Name }}',
      `data:
  values: {{ .Values.a }} {{ .Values.b }} {{ .Values.c }}
  release: {{ .Release.Namespace }} {{ .Chart.Version }}
  cluster: {{ .Capabilities.KubeVersion.Minor }} {{ .Capabilities.APIVersions.Has "example.com/v1" }}
`,
    ),
    ...files,
  });

async function render(chart: ChartRequest['chart'], options: Partial<ChartRequest> = {}) {
  const { text, warnings } = await renderChart({
    operator: 'db',
    namespace: 'data',
    chart,
    valuesFiles: [],
    ...options,
  });
  const objects: any[] = parseYaml(text, 'chart').map(({ value }) => value);
  const data = objects.find(({ kind }) => kind === 'ConfigMap').data;
  return {
    names: objects.map(({ metadata }) => metadata.name),
    data,
    warnings: warnings.map(({ message }) => message),
  };
}

describe('rendering', () => {
  test('includes CRDs, and lets values win over files and files over the chart', async () => {
    const valuesFiles = [join(scratch({ 'my, "values".yaml': 'b: file\nc: file\n' }), 'my, "values".yaml')];
    expect(await render(await fetched({ chart: chartWith() }), { valuesFiles, values: { c: 'inline' } })).toEqual({
      names: ['dbs.example.com', 'db'],
      data: { values: 'chart file inline', release: 'data 1.0.0', cluster: '34 false' },
      warnings: [],
    });
  });

  test('can be told about the cluster', async () => {
    const cluster = { kubeVersion: '1.30.0', apiVersions: ['example.com/v1'] };
    expect((await render(await fetched({ chart: chartWith() }), cluster)).data.cluster).toBe('30 true');
  });

  test('leaves out hooks with a warning and tests without one, but keeps a CRD that is a hook', async () => {
    const chart = chartWith({
      'templates/hooks.yaml': [
        hook('Job', 'migrate', 'pre-install, pre-upgrade'),
        hook('Pod', 'smoke', 'test'),
        hook('CustomResourceDefinition', 'early.example.com', 'pre-install'),
      ].join('---\n'),
    });
    expect(await render(await fetched({ chart }))).toMatchObject({
      names: ['dbs.example.com', 'db', 'early.example.com'],
      warnings: ['db: Helm hooks are left out: Job migrate'],
    });
  });

  test('warns of a template that differs on every run', async () => {
    const chart = chartWith({ 'templates/secret.yaml': object('Secret', 's', 'data: {a: x{{ randAlphaNum 24 }}}\n') });
    expect((await render(await fetched({ chart }))).warnings).toEqual([
      expect.stringContaining('db/templates/secret.yaml'),
    ]);
  });

  test("passes on the chart's own error, and says when helm is missing", async () => {
    const chart = await fetched({
      chart: chartWith({ 'templates/x.yaml': '{{ required "set the licence" .Values.x }}' }),
    });
    expect(await failureOf(render(chart))).toMatchObject({
      exitCode: 2,
      message: expect.stringContaining('set the licence'),
    });
    vi.stubEnv('PATH', scratch());
    await expect(render(chart)).rejects.toThrow('helm is missing');
  });
});

describe('packaged charts', () => {
  const packages = scratch();
  const VERSIONS = ['1.0.0', '1.1.0+build', '2.0.0', '3.0.0-rc.1'];
  const archive = (version: string) => join(packages, `db-${version}.tgz`);
  const versionOf = async (source: object, options = {}) =>
    (await render(await fetched(source, options))).data.release.split(' ')[1];

  beforeAll(async () => {
    for (const version of VERSIONS) await run('helm', ['package', chartWith(), '--version', version, '-d', packages]);
    await run('helm', ['repo', 'index', packages]);
  });

  async function repository(answer: (request: any, response: any) => unknown = () => false) {
    const { url } = await serve(
      (request, response) =>
        answer(request, response) || response.end(readFileSync(join(packages, request.url!.replace('/stable', '')))),
    );
    return { chart: 'db', repository: `${url}/stable` };
  }

  test('from a local archive', async () => {
    expect(await versionOf({ chart: archive('2.0.0') })).toBe('2.0.0');
    const broken = join(scratch(), 'broken.tgz');
    writeFileSync(broken, readFileSync(archive('2.0.0')).subarray(0, 100));
    expect(await failureOf(fetched({ chart: broken }))).toMatchObject({
      exitCode: 2,
      message: expect.stringContaining('damaged'),
    });
  });

  test('from a repository, by version, range or latest release', async () => {
    const source = await repository();
    expect(await versionOf({ ...source, version: '1.0.0' })).toBe('1.0.0');
    expect((await fetched(source)).lock).toEqual({
      spec: source,
      resolved: '2.0.0',
      sha256: sha256(readFileSync(archive('2.0.0'))),
    });
    expect((await fetched({ ...source, version: '>=1.0.0, <2' })).lock.resolved).toBe('1.1.0+build');
    await expect(fetched({ ...source, version: '9.0.0' })).rejects.toThrow(
      /no version 9.0.0[^]*It has 3.0.0-rc.1, 2.0.0/,
    );
    await expect(fetched({ ...source, chart: 'dbs' })).rejects.toThrow('Did you mean "db"?');
  });

  test('a pin holds when a newer version appears or the values change', async () => {
    const source = await repository();
    const { lock } = await fetched({ ...source, version: '1.0.0' });
    const after = { lock: { spec: source, resolved: '1.0.0', sha256: lock.sha256 } };
    expect(await versionOf({ ...source, values: { a: 'new' } }, { after })).toBe('1.0.0');
  });

  test("only the chart's own part of an index is read, and an index in another layout is read whole", async () => {
    const index = readFileSync(join(packages, 'index.yaml'), 'utf8');
    const crowded = index
      .replace('  db:', '  before:\n  - {broken\n$&')
      .replace(/^generated/m, '  later:\n  - {broken\n$&');
    for (const text of [crowded, JSON.stringify(parseYaml(index, 'index.yaml')[0]!.value)]) {
      const source = await repository((request, response) => request.url.endsWith('.yaml') && response.end(text));
      expect((await fetched(source)).lock.resolved).toBe('2.0.0');
    }
  });

  test("an archive that differs from the repository's index is refused", async () => {
    const source = await repository((request, response) => request.url.endsWith('.tgz') && response.end('other'));
    await expect(fetched(source)).rejects.toThrow('expected digest');
  });

  test('with the login from "helm repo add"', async () => {
    const source = await repository(
      (request, response) =>
        request.headers.authorization !== basic('robot', 'sesame') && response.writeHead(401).end(),
    );
    await expect(fetched(source)).rejects.toThrow('401');
    await run('helm', ['repo', 'add', 'private', source.repository, '--username', 'robot', '--password', 'sesame']);
    expect(await versionOf(source)).toBe('2.0.0');
  });

  test('from the real registry, as helm pushed them', async () => {
    const { host, caFile, dockerConfig } = await startDockerRegistry();
    vi.stubEnv('HELM_REGISTRY_CONFIG', join(dockerConfig, 'config.json'));
    for (const version of VERSIONS)
      await run('helm', ['push', archive(version), `oci://${host}/charts`, '--ca-file', caFile]);
    const options = { registries: { [host]: { caFile } } };
    const chart = `oci://${host}/charts/db`;

    expect(await versionOf({ chart, version: '1.1.0+build' }, options)).toBe('1.1.0+build');
    expect(await versionOf({ chart: `${chart}:1.0.0` }, options)).toBe('1.0.0');
    expect((await fetched({ chart }, options)).lock).toMatchObject({ resolved: '2.0.0', digest: expect.any(String) });
    expect(
      (await fetched({ chart: 'db', repository: `oci://${host}/charts`, version: '^1' }, options)).lock.resolved,
    ).toBe('1.1.0+build');
  });
});
