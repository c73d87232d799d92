import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { describe, expect, it, vi } from 'vitest';
import { makeKeys, valuesIn } from '../../controller/apply/made-up-values.ts';
import { sha256 } from '../../core/hash.ts';
import { recipeOf } from '../../core/payload/recipe.ts';
import { parseYaml } from '../../core/yaml/yaml.ts';
import { generate } from '../../generator/generate.ts';
import { account, asHook, chartFiles, chartProject, job, MADE_UP } from '../support/charts.ts';
import { bindata, run, scratch, writeFiles } from '../support/cli.ts';
import { newRepository } from '../support/git.ts';
import { configMap, deployment, role, widgetCrd } from '../support/product.ts';
import { scriptedRegistry } from '../support/scripted-registry.ts';
import { filesIn, serve, tarOf } from '../support/sources.ts';

async function generated(folder: string, options: object = {}) {
  const { index, output, warnings, upToDate } = await generate({
    config: join(folder, 'bindata.yaml'),
    cacheDir: scratch(),
    ...options,
  });
  const read = (file: string): any => parseYaml(readFileSync(join(output, file), 'utf8'), file)[0]!.value;
  const entryOf = (name: string, kind?: string) =>
    index.objects.find((one) => one.name === name && (kind ?? one.kind) === one.kind)!;
  const objectOf = (name: string, kind?: string) => read(entryOf(name, kind).file);
  const names = index.objects.filter(({ kind }) => kind !== 'Namespace').map(({ name }) => name);
  const direct = names.filter((name) => read('kustomization.yaml').resources.includes(entryOf(name).file));
  return {
    index,
    output,
    upToDate,
    entryOf,
    objectOf,
    names,
    direct,
    warnings: warnings.map((one) => `${one.message}. ${one.remedy}`),
  };
}

const of = (templates: (object | string)[], settings: object, config = {}, files = {}) =>
  generated(chartProject('demo', templates, settings, config, files));

describe('hooks: run', () => {
  it('indexes the hooks, and maps them to waves and hooks of Argo CD', async () => {
    const { index, entryOf, objectOf, direct, warnings } = await of(
      [
        deployment('shop'),
        asHook(account('worker'), 'pre-install,post-install', { weight: -1, policy: 'hook-succeeded' }),
        asHook(configMap('lasting'), 'pre-install', { weight: -1 }),
        asHook(job('first'), 'Pre-Install, pre-upgrade, pre-delete'),
        asHook(job('second'), 'pre-upgrade', { weight: 1, policy: 'hook-failed' }),
        asHook(job('last'), 'post-upgrade'),
        asHook(job('undo'), 'post-rollback'),
        asHook(job('farewell'), 'pre-delete'),
        asHook(job('smoke'), 'test'),
      ],
      { hooks: 'run' },
    );
    expect([index.formatVersion, entryOf('first').hook]).toEqual([
      2,
      { events: ['pre-install', 'pre-upgrade'], weight: 0, deletePolicies: ['before-hook-creation'] },
    ]);
    const marks = (name: string) =>
      ['sync-wave', 'hook-delete-policy'].map(
        (key) => objectOf(name).metadata.annotations[`argocd.argoproj.io/${key}`],
      );
    const wave = Number(marks('shop')[0]);
    expect(Object.fromEntries(direct.map((name) => [name, [marks(name)[0] - wave, marks(name)[1]]]))).toEqual({
      worker: [-4, 'BeforeHookCreation,HookSucceeded'],
      lasting: [-4, undefined],
      first: [-4, 'BeforeHookCreation'],
      second: [-3, 'BeforeHookCreation,HookFailed'],
      shop: [0, undefined],
      last: [3, 'BeforeHookCreation'],
    });
    expect(objectOf('last').metadata.annotations['kustomize.toolkit.fluxcd.io/force']).toBe('enabled');
    expect(objectOf('last').spec).not.toHaveProperty('ttlSecondsAfterFinished');
    expect(warnings).toEqual([expect.stringContaining('Job demo/farewell is left out')]);
  });

  it('gives a hook one name, and takes hooks that share a name with each other or with an ordinary object', async () => {
    const { index, entryOf, output, warnings } = await of(
      [
        account('shop'),
        asHook(account('shop'), 'pre-install'),
        asHook(job('twice'), 'pre-install'),
        asHook(job('twice', { hostname: 'other' }), 'pre-upgrade'),
        asHook({ ...job('x'), metadata: { name: 'random-{{ randAlpha 8 | lower }}' } }, 'post-install'),
        asHook({ ...job('x'), metadata: { generateName: 'unnamed-' } }, 'post-install'),
      ],
      { hooks: 'run' },
    );
    expect(
      index.objects
        .filter(({ hook }) => hook)
        .map(({ name }) => name)
        .toSorted(),
    ).toEqual(['random-hook', 'twice', 'twice', 'unnamed-hook']);
    expect([entryOf('shop').beforeHooks, warnings]).toEqual([true, []]);
    expect(await run('kustomize', ['build', output])).toMatchObject({ code: 0 });
  });

  it('takes the hooks that a chart renders only for an upgrade, and no other object', async () => {
    const onUpgrade = (object: object) => `{{ if .Release.IsUpgrade }}${JSON.stringify(object, undefined, 1)}{{ end }}`;
    const templates = [
      asHook(job('always'), 'pre-upgrade'),
      onUpgrade(asHook(job('migrate'), 'pre-upgrade')),
      onUpgrade(configMap('late')),
    ];
    expect((await of(templates, { hooks: 'run' })).names.toSorted()).toEqual(['always', 'migrate']);
    const refusing = '{{ if .Release.IsUpgrade }}{{ fail "give the password" }}{{ end }}';
    expect((await of([...templates, refusing], { hooks: 'run' })).names).toEqual(['always']);
  });

  it('adds no certificate for a Secret that a hook is told to make', async () => {
    const volumes = [{ name: 'tls', secret: { secretName: 'webhook-server-cert' } }];
    const volumeMounts = [{ name: 'tls', mountPath: '/tmp/k8s-webhook-server/serving-certs' }];
    const maker = job('make', {
      containers: [{ name: 'make', image: 'certgen:1', args: ['--secret=webhook-server-cert'] }],
    });
    const service = {
      apiVersion: 'v1',
      kind: 'Service',
      metadata: { name: 'shop' },
      spec: { selector: { app: 'shop' }, ports: [{ port: 443 }] },
    };
    const templates = [
      deployment('shop', { pod: { volumes }, container: { volumeMounts } }),
      service,
      asHook(maker, 'pre-install'),
    ];
    const [skipping, running] = [await of(templates, {}), await of(templates, { hooks: 'run' })];
    expect([skipping, running].map(({ index }) => index.objects.some(({ kind }) => kind === 'Certificate'))).toEqual([
      true,
      false,
    ]);
    expect(running.objectOf('shop', 'Deployment').spec.template.spec.volumes).toEqual(volumes);
  });

  it("shows the hooks' permissions in the report", async () => {
    const base = await of([deployment('shop')], { hooks: 'run' });
    const subjects = [{ kind: 'ServiceAccount', name: 'worker', namespace: 'demo' }];
    const roleRef = { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name: 'worker' };
    const granting = { ...role('worker', '', 'ClusterRoleBinding'), rules: undefined, roleRef, subjects };
    const hooks = [account('worker'), role('worker', 'secrets', 'ClusterRole'), granting].map((one) =>
      asHook(one, 'pre-upgrade'),
    );
    const head = await of([deployment('shop'), ...hooks], { hooks: 'run' });
    const { stdout, stderr } = await bindata(['report', '--base', base.output], { cwd: join(head.output, '..') });
    expect(stdout, stderr).toMatch(/worker[^]*secrets/);
  });
});

describe('generatedSecrets', () => {
  const secretWith = (name: string, values: string) =>
    `apiVersion: v1\nkind: Secret\nmetadata: {name: ${name}}\nstringData: {${values}}\n`;
  const LOGIN = { generatedSecrets: ['login'] };

  it('are found by init, and give the same payload on every run', async () => {
    const cwd = scratch(chartFiles([MADE_UP]));
    expect(await bindata(['init', 'chart', '--name', 'demo'], { cwd })).toMatchObject({ code: 0 });
    expect(readFileSync(join(cwd, 'bindata.yaml'), 'utf8')).toMatch(
      /hooks: run\n.*capabilities: exact\n.*generatedSecrets: \[address, login, serving\]/,
    );
    const { objectOf, entryOf, direct, warnings } = await generated(cwd);
    expect([(await generated(cwd, { check: true })).upToDate, warnings]).toEqual([true, []]);
    expect([objectOf('login').data, objectOf('serving').data]).toEqual([{ user: btoa('admin') }, undefined]);
    expect(entryOf('demo-system', 'ValidatingWebhookConfiguration').caFrom).toMatchObject({ name: 'serving' });
    expect(direct).not.toContain('login');
  });

  it("make values of the chart's own forms", async () => {
    const forms = {
      'randNumeric 12': /^\d{12}$/,
      'randAlphaNum 20 | lower': /^[a-z]{20}$/,
      'randAscii 30': /^[A-Za-z]{30}$/,
      'randAlphaNum 9 | sha256sum': /^[0-9a-f]{64}$/,
      'randBytes 32': /^[\w+/]{43}=$/,
      uuidv4: /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/,
      'printf "é: %s\\nid=%s;" (randAlpha 16) uuidv4': /^é: [A-Za-z]{16}\nid=[-0-9a-f]{36};$/,
      'genPrivateKey "ecdsa"': /^-----BEGIN EC PRIVATE KEY/,
    };
    const values = Object.keys(forms).map((form, n) => `k${n}: {{ ${form} | toJson }}`);
    const { objectOf } = await of([secretWith('login', values.join(', '))], LOGIN);
    const made = makeKeys('login', recipeOf(objectOf('login')), new Map(), new Map());
    expect([...made.values()].map(String)).toEqual(Object.values(forms).map((form) => expect.stringMatching(form)));
  });

  it('keep the key of a CA that signs for two Secrets', async () => {
    const leaf = (name: string) =>
      `{{ with genSignedCert "${name}" nil (list "${name}") 1 $ca }}\n${secretWith(name, 'ca: {{ toJson $ca.Cert }}, crt: {{ toJson .Cert }}, key: {{ toJson .Key }}')}{{ end }}`;
    const { objectOf } = await of([`{{ $ca := genCA "ca" 1 }}${leaf('a')}\n---\n${leaf('b')}`], {
      generatedSecrets: ['a', 'b'],
    });
    const holder = recipeOf(objectOf('shop-generated-ca'));
    const copied = valuesIn(holder, makeKeys('shop-generated-ca', holder, new Map(), new Map()));
    const [a, b] = ['a', 'b'].map((name) => makeKeys(name, recipeOf(objectOf(name)), new Map(), copied));
    const cwd = scratch({ 'ca.pem': a!.get('ca')!, 'b.pem': b!.get('crt')! });
    const verified = await run(
      'openssl',
      ['verify', '-CAfile', 'ca.pem', '-purpose', 'sslserver', '-verify_hostname', 'b', 'b.pem'],
      { cwd },
    );
    expect(verified).toMatchObject({ code: 0 });
  });

  it.each([
    ['another Secret', secretWith('other', 'p: {{ randAlpha 9 }}'), 'generatedSecrets: [login, other]'],
    ['a ConfigMap', JSON.stringify(configMap('open', { p: '{{ $p }}' })), 'ConfigMap open holds a made-up value'],
    ['a namesake', secretWith('login, namespace: other', 'p: {{ randAlpha 9 }}'), 'values in each namespace'],
    ['a password hash', secretWith('other', 'p: {{ htpasswd "me" $p | toJson }}'), 'cannot make a value like p'],
    ['an encoding', secretWith('other', 'p: {{ printf "me:%s" $p | b64enc }}'), 'p of the Secret other is worked out'],
  ])('refuse a made-up value in %s', async (_what, other, message) => {
    const template = `{{ $p := randAlpha 16 }}\n${secretWith('login', 'p: {{ $p }}')}---\n${other}`;
    await expect(of([template], LOGIN)).rejects.toThrow(message);
  });

  const inEnv = (value: string) => deployment('shop', { container: { env: [{ name: 'TOKEN', value }] } });

  it.each([
    ['a variable', inEnv('{{ randAlpha 16 }}')],
    [
      'a List',
      `apiVersion: v1\nkind: List\nitems:\n- {apiVersion: v1, kind: Secret, metadata: {name: a}, stringData: {p: {{ randAlpha 16 }}}}`,
    ],
  ])('refuse one that no Secret of its own has, in %s', async (_what, template) => {
    await expect(of([template], { generatedSecrets: [] })).rejects.toThrow('0.yaml has a made-up value');
  });

  it('pass over a made-up value that a patch replaces, or that is in a hook which is left out', async () => {
    const patch = [{ op: 'replace', path: '/spec/template/spec/containers/0/env/0/value', value: 'fixed' }];
    const { names, warnings } = await of(
      [inEnv('{{ randAlpha 16 }}'), asHook(configMap('farewell', { p: '{{ randAlpha 16 }}' }), 'pre-delete')],
      { generatedSecrets: [], hooks: 'run', patches: [{ target: { kind: 'Deployment' }, patch }] },
    );
    expect([names, warnings]).toEqual([['shop'], [expect.stringContaining('farewell is left out')]]);
  });

  it('keep the time of day out of an annotation', async () => {
    const metadata = { name: 'a', annotations: { at: '{{ now | unixEpoch }}' } };
    const { objectOf } = await of([{ ...configMap('a'), metadata }], { generatedSecrets: [] });
    expect(objectOf('a').metadata.annotations.at).toMatch(/^[0-9a-f]{64}$/);
  });

  it('are the remedy without the setting, and pass over what is excluded', async () => {
    const template = secretWith('login', 'p: {{ randAlpha 16 }}');
    const before = await of([template], {});
    expect([before.index.formatVersion, before.warnings]).toEqual([
      1,
      [expect.stringContaining('generatedSecrets: [login]')],
    ]);
    expect(
      (await of([template, configMap('a')], { generatedSecrets: [], exclude: [{ name: 'login' }] })).names,
    ).toEqual(['a']);
  });
});

describe('capabilities: exact', () => {
  const APIS = [
    'policy/v1beta1',
    'apps/v1/Deployment',
    'autoscaling/v2',
    'own.example.com/v1/Widget',
    'peer.example.com/v1',
    'given/v1',
  ];
  const asking = (name: string) =>
    `apiVersion: v1\nkind: ConfigMap\nmetadata: {name: ${name}}\ndata: {has: "${APIS.map((api) => `{{ if .Capabilities.APIVersions.Has "${api}" }}${api} {{ end }}`).join('')}{{ .Capabilities.KubeVersion.Minor }}"}`;
  const seenWith = async (settings: object, kubeVersion?: string, own: object | string = widgetCrd('own')) => {
    const { objectOf } = await of(
      [asking('top'), own],
      { ...settings, source: { chart: 'chart', kubeVersion, apiVersions: ['given/v1'] } },
      { operators: [{ name: 'peer', source: { path: 'peer.json' } }] },
      {
        'peer.json': JSON.stringify(widgetCrd('peer')),
        ...chartFiles([asking('sub')], 'chart/charts/sub', { name: 'sub' }),
      },
    );
    expect([objectOf('sub').data, objectOf('widgets.own.example.com').kind]).toEqual([
      objectOf('top').data,
      'CustomResourceDefinition',
    ]);
    return objectOf('top').data.has;
  };
  const EXACT = { capabilities: 'exact' };

  it("gives a chart and its subcharts the kinds of kubeVersion and of the payload's CRDs", async () => {
    expect(await seenWith({})).toBe('policy/v1beta1 autoscaling/v2 given/v1 34');
    expect(await seenWith(EXACT)).toBe(`${APIS.slice(1).join(' ')} 34`);
    expect(await seenWith(EXACT, 'v1.22.3')).toBe(`${APIS.filter((api) => api !== 'autoscaling/v2').join(' ')} 22`);
  });

  it('tells the version of Kubernetes in every way that Helm does', async () => {
    const ways = ['', '.GitVersion', '.Version', '.String', '.Major', '.Minor'];
    const data = Object.fromEntries(ways.map((way) => [`k${way}`, `{{ .Capabilities.KubeVersion${way} }}`]));
    const [helms, ours] = [await of([configMap('a', data)], {}), await of([configMap('a', data)], EXACT)];
    expect([ours.objectOf('a').data, helms.objectOf('a').data['k']]).toEqual([helms.objectOf('a').data, 'v1.34.0']);
  });

  it('renders a chart that insists on a kind, and keeps a CRD that it ships only where that is missing', async () => {
    const own = `{{ if not (.Capabilities.APIVersions.Has "own.example.com/v1") }}${JSON.stringify(widgetCrd('own'), undefined, 1)}{{ end }}`;
    expect(await seenWith(EXACT, undefined, own)).not.toContain('own.example.com');
    const insisting = `{{ if not (.Capabilities.APIVersions.Has "peer.example.com/v1") }}{{ fail "no peer" }}{{ end }}${JSON.stringify(widgetCrd('own'), undefined, 1)}`;
    expect(await seenWith(EXACT, undefined, insisting)).toContain('peer.example.com');
  });
});

describe("a chart's dependencies", () => {
  async function repository() {
    const folder = scratch();
    async function publish(version: string) {
      const chart = scratch(
        chartFiles([configMap('{{ .Chart.Name }}-{{ .Chart.Version }}')], '.', { name: 'db', version }),
      );
      await run('helm', ['package', chart, '-d', folder]);
      await run('helm', ['repo', 'index', folder]);
    }
    await publish('1.0.0');
    return { publish, ...(await serve((request, response) => response.end(readFileSync(join(folder, request.url!))))) };
  }
  const UNREACHABLE = { version: '^2.1', repository: 'http://127.0.0.1:1' };

  it('are fetched, locked and cached, and disabled ones are not needed', async () => {
    const { url, publish, requests } = await repository();
    const db = { name: 'db', version: '^1', repository: url };
    const dependencies = [
      { ...db, alias: 'main' },
      { name: 'lib', version: '1.0.0', repository: 'file://../lib' },
      { name: 'cache', condition: 'nothing.here,cache.enabled', ...UNREACHABLE },
      { name: 'queue', tags: ['extra'], ...UNREACHABLE },
    ];
    const files = {
      ...chartFiles([], 'chart', { dependencies }),
      ...chartFiles([configMap('lib')], 'lib', { name: 'lib', dependencies: [{ ...db, version: '1.0.0' }] }),
      'chart/values.yaml': 'cache: {enabled: true}\ntags: {extra: false}',
    };
    const source = { chart: 'chart', values: { cache: { enabled: false } } };
    const [folder, cacheDir] = [chartProject('demo', [], { source }, {}, files), scratch()];
    const before = filesIn(join(folder, 'chart'));
    const first = await generated(folder, { cacheDir });
    expect([first.names, filesIn(join(folder, 'chart'))]).toEqual([['db-1.0.0', 'lib', 'main-1.0.0'], before]);
    expect(first.index.operators[0]!.source.dependencies![0]).toMatchObject({
      resolved: '1.0.0',
      sha256: expect.any(String),
    });

    await publish('1.1.0');
    const asked = requests.length;
    expect([(await generated(folder, { cacheDir, offline: true })).upToDate, requests.length]).toEqual([true, asked]);
    expect((await generated(folder)).upToDate).toBe(true);
    expect((await generated(folder, { update: true })).names).toContain('main-1.1.0');
    writeFiles(folder, { 'chart/Chart.lock': JSON.stringify({ dependencies: [{ ...db, version: '1.0.0' }] }) });
    expect((await generated(folder, { update: true })).names).toContain('main-1.0.0');
  });

  it("may be in a registry, under a name from helm repo add, or where a repository's index points", async () => {
    const registry = await scriptedRegistry();
    const archive = gzipSync(await tarOf(chartFiles([configMap('{{ .Chart.Name }}')], 'db', { name: 'db' })));
    registry.tag('1.0.0', {
      layers: [registry.put(archive, { mediaType: 'application/vnd.cncf.helm.chart.content.v1.tar+gzip' })],
    });
    const entries = { db: [{ version: '1.0.0', urls: [`oci://${registry.host}/charts/db:1.0.0`] }] };
    const moved = await serve((_request, response) => response.end(JSON.stringify({ entries })));
    const stored = scratch({
      'repositories.yaml': JSON.stringify({ repositories: [{ name: 'moved', url: moved.url }] }),
    });
    vi.stubEnv('HELM_REPOSITORY_CONFIG', join(stored, 'repositories.yaml'));
    const dependencies = [
      { name: 'db', alias: 'pulled', version: '^1', repository: `oci://${registry.host}/charts` },
      { name: 'db', alias: 'named', version: '1.0.0', repository: '@moved' },
    ];
    const [folder, cacheDir] = [chartProject('demo', [], {}, {}, chartFiles([], 'chart', { dependencies })), scratch()];
    const { names, index } = await generated(folder, { cacheDir });
    expect([names, index.operators[0]!.source.dependencies]).toMatchObject([
      ['named', 'pulled'],
      [{ digest: expect.any(String) }, { spec: { repository: moved.url }, sha256: sha256(archive) }],
    ]);
    expect((await generated(folder, { cacheDir, offline: true })).upToDate).toBe(true);
  });

  it('may lie beside a chart in git, and not outside the repository', async () => {
    const outside = scratch(chartFiles([configMap('private')], '.', { name: 'lib' }));
    const inGit = async (place: string) => {
      const { url } = await newRepository({
        ...chartFiles([], 'charts/shop', {
          dependencies: [{ name: 'lib', version: '1.0.0', repository: `file://${place}` }],
        }),
        ...chartFiles([configMap('lib')], 'lib', { name: 'lib' }),
      });
      return of([], { source: { git: url, path: 'charts/shop' } });
    };
    expect((await inGit('../../lib')).names).toEqual(['lib']);
    await expect(inGit(outside)).rejects.toThrow('is outside the source');
  });

  it('fail with the place and a remedy', async () => {
    const needing = (dependency: object) =>
      of([], {}, {}, chartFiles([], 'chart', { dependencies: [{ name: 'db', ...dependency }] }));
    await expect(needing({ repository: '@stable' })).rejects.toThrow(/Chart\.yaml[^]*helm repo add stable/);
    await expect(needing({ repository: 'file://.' })).rejects.toThrow('depends on this chart in turn');
  });
});
