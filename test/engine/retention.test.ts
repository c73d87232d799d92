import { beforeAll, describe, expect, it } from 'vitest';
import { run, scratch } from '../support/cli.ts';
import { startCluster, type TestCluster } from '../support/cluster.ts';
import { binding, configMap, deployment, payloadOf, readsSecret, role, secret } from '../support/product.ts';
import { webhooks, widget, widgetCrd } from '../support/product.ts';
import { hasPreviousRelease, previousRelease } from '../support/release.ts';
import { sampled, SOAK_ONLY } from '../support/shared.ts';
import { isPayloadWrite, siteOf, WEBHOOKS, type Site } from '../support/site.ts';
import { bare } from '../support/snapshot.ts';

let cluster: TestCluster;
beforeAll(async () => {
  cluster = await startCluster();
});

const [HELM, FLUX, ARGO] = [
  'helm.sh/resource-policy',
  'kustomize.toolkit.fluxcd.io/prune',
  'argocd.argoproj.io/sync-options',
];
const BASE = { base: { objects: [configMap('base')] } };
const disabled = (operator: string, isOff = true) => ({ operators: { [operator]: { enabled: !isOff } } });

const annotated = (object: any, annotations: object) => ({ ...object, metadata: { ...object.metadata, annotations } });
const blank = (name: string, rest = {}) => bare('v1', 'Secret', name, rest);
const account = (name: string) => bare('v1', 'ServiceAccount', name);
const service = (name: string, app: string) =>
  bare('v1', 'Service', name, { spec: { selector: { app }, ports: [{ port: 80 }] } });
const grant = (name: string, to: string) => [
  role(name),
  { ...binding(name, name), subjects: [{ kind: 'ServiceAccount', name: to }] },
];
const certificate = (name: string, secretName: string, issuer: string) =>
  bare('cert-manager.io/v1', 'Certificate', name, {
    spec: { secretName, dnsNames: ['a.test'], issuerRef: { name: issuer } },
  });
const issuer = (name: string) => bare('cert-manager.io/v1', 'Issuer', name, { spec: { selfSigned: {} } });
const ours = (product: string, name: string, metadata = {}) => ({
  ...widget(product, name),
  metadata: { name, ...metadata },
});
const widgetPath = (product: string, name: string, namespace = product) =>
  `/apis/${product}.example.com/v1/namespaces/${namespace}/widgets/${name}`;

/** The objects of these kinds that have the Installation's label, apart from its own. */
async function present(site: Site, kinds: string) {
  const names = await site.kubectl('get', kinds, '--selector=bindata.dev/installation', '--output=name');
  return names
    .split('\n')
    .filter((name) => name && !/-bindata|\/base$/.test(name))
    .map((name) => name.replace(/\..*\//, '/'))
    .toSorted();
}

/** By kind and name, why each object is kept. */
function reasonsIn(notices: string) {
  const found = notices.matchAll(/(\w+) (?:\S+\/)?(\S+) is no longer wanted, and is kept because (.*?)\. To remove/g);
  return Object.fromEntries([...found].map(([, kind, name, because]) => [`${kind} ${name}`, because]));
}
const keptIn = async (site: Site) => reasonsIn(await site.notices());

/** As a program does, or with `manager` a person. */
const write = (site: Site, kind: string, name: string, values: object, manager = 'manager') =>
  site.kubectl(
    'patch',
    kind,
    name,
    `--field-manager=${manager}`,
    '--type=merge',
    '-p',
    JSON.stringify({ [kind === 'secret' ? 'stringData' : 'data']: values }),
  );

async function valuesIn(site: Site, name: string) {
  const { data = {} } = await site.get('secrets', name);
  return Object.fromEntries(Object.entries<string>(data).map(([key, value]) => [key, atob(value)]));
}

async function own(dependent: string, owner: any) {
  const { apiVersion, kind, metadata } = owner;
  await cluster.patch(dependent, {
    metadata: { ownerReferences: [{ apiVersion, kind, name: metadata.name, uid: metadata.uid }] },
  });
}

async function addCrd(product: string) {
  await cluster.apply(widgetCrd(product));
  await cluster.kubectl(['wait', '--for=condition=Established', `crd/widgets.${product}.example.com`]);
}

async function expectNothingToDo(site: Site, payload: string) {
  const { code, stdout } = await site.run('plan', '--payload', payload);
  expect(code, stdout).toBe(0);
}

describe('what is no longer wanted', () => {
  const KINDS = 'configmaps,secrets,persistentvolumeclaims,statefulsets,deployments';
  const claim = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };
  const claims = {
    replicas: 0,
    volumeClaimTemplates: [{ metadata: { name: 'data' }, spec: claim }],
    persistentVolumeClaimRetentionPolicy: { whenDeleted: 'Delete' },
  };
  const objectsOf = (product: string) => [
    ours(product, 'orders'),
    bare('v1', 'PersistentVolumeClaim', 'disk', { spec: claim }),
    { ...deployment('store', { spec: claims }), kind: 'StatefulSet' },
    annotated(secret('helm', 'a'), { [HELM]: 'keep' }),
    annotated(configMap('argo'), { [ARGO]: 'Prune=false' }),
    annotated(configMap('flux'), { [FLUX]: 'disabled' }),
    ...['live-helm', 'live-argo', 'live-flux', 'state', 'plain'].map((name) => configMap(name, { a: '1' })),
    blank('key'),
    secret('token', 'a'),
    deployment('app', readsSecret('token')),
  ];
  const KEPT = {
    'Widget orders': 'it holds data',
    'PersistentVolumeClaim disk': 'it holds data',
    'StatefulSet store': 'its volume claims would be deleted with it',
    'Secret helm': `it is marked ${HELM}: keep`,
    'ConfigMap argo': `it is marked ${HELM}: keep`,
    'ConfigMap flux': `it is marked ${HELM}: keep`,
    'ConfigMap live-helm': `it is marked ${HELM}: keep`,
    'ConfigMap live-argo': `it is marked ${ARGO}: Prune=false`,
    'ConfigMap live-flux': `it is marked ${FLUX}: disabled`,
    'ConfigMap state': 'it holds values that bindata did not write (leader)',
    'Secret key': 'it holds values that bindata did not write (key)',
  };
  const STAYING = Object.keys(KEPT)
    .map((name) => name.toLowerCase().replace(' ', '/'))
    .toSorted();

  async function inUse(name: string, install: (site: Site, payload: string) => Promise<unknown>) {
    const site = siteOf(cluster, name);
    await addCrd(name);
    const payload = await payloadOf(name, '1', { ...BASE, app: { objects: objectsOf(name) } });
    await install(site, payload);
    await site.kubectl('annotate', 'configmap/live-helm', `${HELM}=keep`);
    await site.kubectl('annotate', 'configmap/live-argo', '--overwrite', `${ARGO}=Prune=false`);
    await site.kubectl('label', 'configmap/live-flux', `${FLUX}=disabled`);
    await write(site, 'configmap', 'state', { leader: 'a' });
    await write(site, 'secret', 'key', { key: 'only-copy' });
    return { site, payload, left: () => present(site, `${KINDS},widgets.${name}.example.com`) };
  }

  it('is kept from pruning if it may hold data, with a command that removes it', async () => {
    const { site, payload, left } = await inUse('pruned', (at, first) => at.apply(first));
    // A repair leaves the marks, and the payload's mark holds without the live one.
    await site.apply(payload);
    await site.kubectl('annotate', 'secret/helm', `${HELM}-`, `${FLUX}-`, `${ARGO}-`);
    const next = await payloadOf('pruned', '2', BASE);
    expect(reasonsIn((await site.run('plan', '--payload', next)).stdout)).toEqual(KEPT);
    const { stdout, stderr } = await site.apply(next);
    expect(reasonsIn(stdout + stderr)).toEqual(KEPT);
    expect(await left()).toEqual(STAYING);
    expect(await valuesIn(site, 'key')).toEqual({ key: 'only-copy' });

    await site.kubectl('annotate', 'configmap/live-helm', `${HELM}-`);
    await site.kubectl('patch', 'configmap', 'state', '-p', '{"data":{"leader":null}}');
    await site.apply(next);
    expect(await left()).toEqual(STAYING.filter((name) => !/\/(live-helm|state)$/.test(name)));

    const commands = [...(await site.notices()).matchAll(/run: (.*)/g)].map(([, command]) => command);
    const env = { KUBECONFIG: cluster.kubeconfig, KUBECACHEDIR: scratch() };
    expect(await run('bash', ['-euc', commands.join('\n')], { env })).toMatchObject({ code: 0 });
    await site.apply(next);
    expect([await left(), await site.notices()]).toEqual([[], '']);
  });

  it("outlasts a disabled operator and the Installation, under the controller's account", SOAK_ONLY, async () => {
    const { site, left } = await inUse('disabled', (at, first) => at.deploy(first).then(() => at.untilReady()));
    await site.set(disabled('app'));
    await site.untilReady();
    expect([await keptIn(site), await left()]).toEqual([KEPT, STAYING]);

    await write(site, 'configmap', 'state', { note: 'by hand' }, 'kubectl-edit');
    await site.set(disabled('app', false));
    await site.untilReady();
    expect(await site.notices()).toBe('');
    expect((await site.get('configmaps', 'state')).data).toEqual({ a: '1', leader: 'a', note: 'by hand' });

    await cluster.request('DELETE', site.installationPath);
    await expect.poll(() => site.get('secrets', 'disabled-bindata-inventory')).toBeUndefined();
    expect(await left()).toEqual(STAYING);
    expect(await valuesIn(site, 'key')).toEqual({ key: 'only-copy' });
  });

  it('is pruned if the config lists its kind, unless it was marked before', SOAK_ONLY, async () => {
    const site = siteOf(cluster, 'listed');
    await addCrd('listed');
    const config = { replaceableKinds: ['Widget.listed.example.com'] };
    await site.apply(
      await payloadOf('listed', '1', { app: { objects: [ours('listed', 'early'), ours('listed', 'late')] } }),
    );
    await site.apply(await payloadOf('listed', '2', { app: { objects: [ours('listed', 'late')] } }, config));
    await site.deploy(await payloadOf('listed', '3', BASE, config));
    await site.untilReady('3');
    expect(await present(site, 'widgets.listed.example.com')).toEqual(['widget/early']);
    expect(Object.keys(await keptIn(site))).toEqual(['Widget early']);
  });

  it('does not go with the Installation if it is a marked webhook configuration', SOAK_ONLY, async () => {
    const site = siteOf(cluster, 'hooked');
    const objects = [annotated(webhooks('shipped', 'a'), { [HELM]: 'keep' }), webhooks('by-hand', 'a')];
    const payload = await payloadOf('hooked', '1', { app: { objects } });
    await site.apply(payload);
    await cluster.kubectl(['annotate', 'validatingwebhookconfiguration/by-hand', `${HELM}=keep`]);
    await site.apply(payload);
    expect((await site.run('uninstall', 'hooked')).code).toBe(0);
    for (const name of ['shipped', 'by-hand']) {
      expect((await cluster.get(`${WEBHOOKS}/${name}`)).metadata.ownerReferences).toBeUndefined();
    }
  });
});

describe('what is in use', () => {
  const KINDS = 'configmaps,secrets,serviceaccounts,services,roles,rolebindings,deployments,certificates,issuers';
  const mounts = (name: string) => ({ volumes: [{ name, secret: { secretName: name } }] });

  it('stays for a workload of the payload, which keeps no Service and no permission that a release drops', async () => {
    const site = siteOf(cluster, 'used');
    const app = deployment('app', { ...readsSecret('login'), pod: { serviceAccountName: 'app', ...mounts('tls') } });
    const staying = [app, account('app')];
    const dropped = [
      secret('login', 'a'),
      issuer('ca'),
      certificate('tls', 'tls', 'ca'),
      service('metrics', 'app'),
      ...grant('wide', 'app'),
    ];
    await site.apply(await payloadOf('used', '1', { app: { objects: [...staying, ...dropped] } }));
    await site.apply(await payloadOf('used', '2', { app: { objects: staying } }));
    const because = 'Deployment used/app uses it';
    expect(await keptIn(site)).toEqual({ 'Secret login': because, 'Certificate tls': because, 'Issuer ca': because });
    expect(await present(site, 'services,roles,rolebindings')).toEqual([]);

    const renamed = [deployment('app', { pod: mounts('tls') }), issuer('new'), certificate('new', 'tls', 'new')];
    await site.apply(await payloadOf('used', '3', { app: { objects: renamed } }));
    expect(await present(site, KINDS)).toEqual(['certificate/new', 'deployment/app', 'issuer/new']);
  });

  it("stays for a foreign Pod and a kept workload, under the controller's account", SOAK_ONLY, async () => {
    const site = siteOf(cluster, 'others');
    const needs = (name: string) => [account(name), ...grant(name, name), service(name, name), secret(name, 'a')];
    const pod = (name: string) => ({ ...readsSecret(name), pod: { serviceAccountName: name } });
    const nightly = bare('batch/v1', 'CronJob', 'nightly', {
      spec: {
        schedule: '@yearly',
        jobTemplate: {
          spec: {
            template: deployment('job', { ...readsSecret('kept'), pod: { restartPolicy: 'Never' } }).spec.template,
          },
        },
      },
    });
    const objects = [
      ...needs('agent'),
      ...needs('kept'),
      deployment('kept', pod('kept')),
      nightly,
      ...needs('gone'),
      deployment('gone', pod('gone')),
    ];
    await site.apply(await payloadOf('others', '1', { ...BASE, app: { objects } }));
    await cluster.apply({ ...deployment('agent', pod('agent')), metadata: { name: 'agent', namespace: 'others' } });
    await site.kubectl('rollout', 'status', 'deployment/agent');
    await site.kubectl('annotate', 'deployment/kept', `${HELM}=keep`);

    await site.deploy(await payloadOf('others', '2', BASE));
    await site.untilReady('2');
    const all = (name: string) =>
      ['role', 'rolebinding', 'secret', 'service', 'serviceaccount'].map((kind) => `${kind}/${name}`);
    expect(await present(site, `${KINDS},cronjobs`)).toEqual(
      [...all('agent'), ...all('kept'), 'deployment/kept'].toSorted(),
    );
    expect(await keptIn(site)).toMatchObject({
      'Role agent': expect.stringMatching(/^Pod others\/agent-\S+ uses it$/),
      'Service kept': 'Deployment others/kept uses it',
    });

    await site.kubectl('delete', 'deployment/agent');
    await site.kubectl('annotate', 'deployment/kept', `${HELM}-`);
    await expect.poll(site.notices).toBe('');
    await expect.poll(() => present(site, KINDS)).toEqual([]);
  });

  it('stays if the garbage collector would delete data with it', SOAK_ONLY, async () => {
    const site = siteOf(cluster, 'owners');
    const objects = [
      widgetCrd('owners'),
      ...['of-key', 'of-widget', 'idle'].map((name) => deployment(name)),
      blank('key'),
    ];
    await site.apply(await payloadOf('owners', '1', { ...BASE, app: { objects } }));
    await cluster.apply(ours('owners', 'mine', { namespace: 'owners' }));
    await write(site, 'secret', 'key', { key: 'only-copy' });
    await own(site.path('secrets', 'key'), await site.get('deployments', 'of-key'));
    await own(widgetPath('owners', 'mine'), await site.get('deployments', 'of-widget'));

    const owners = {
      'Deployment of-key': 'it owns Secret owners/key, which would be deleted with it',
      'Deployment of-widget': 'it owns Widget owners/mine, which would be deleted with it',
    };
    const reselected = deployment('of-key', { spec: { selector: { matchLabels: { release: 'stable' } } } });
    const changed = await payloadOf('owners', '2', { app: { objects: [reselected, blank('key')] } });
    const { code, stdout, stderr } = await site.run('apply', '--payload', changed);
    expect([code, stdout + stderr]).toEqual([1, expect.stringContaining('It owns Secret owners/key')]);

    await site.deploy(await payloadOf('owners', '3', BASE));
    await site.untilReady('3');
    // By this pass the controller has given up its permissions over version 1.
    await site.set({ abandonFinalizers: ['app'] });
    await site.untilReady('3');
    expect(await keptIn(site)).toMatchObject(owners);
    await site.stopController();
    expect((await site.run('uninstall', 'owners')).code).toBe(0);
    expect(await present(site, KINDS)).toEqual(['deployment/of-key', 'deployment/of-widget', 'secret/key']);
  });
});

describe('an operator whose resources have finalizers', () => {
  const finalizers = ['example.com/clean-up'];
  const note = (product: string, name: string) => ours(product, name, { namespace: 'default', finalizers });
  const operator = (product: string) => ({
    objects: [widgetCrd(product), deployment('notes'), ...grant('notes', 'default')],
  });

  it('is not pruned until it is abandoned', async () => {
    const site = siteOf(cluster, 'tidy');
    await site.apply(await payloadOf('tidy', '1', { ...BASE, notes: operator('tidy') }));
    await cluster.apply([...['a', 'b', 'c', 'd'].map((name) => note('tidy', name)), widget('tidy', 'free')]);
    const next = await payloadOf('tidy', '2', BASE);
    const message = 'notes: it is not pruned while finalizers (example.com/clean-up) are on 4 resources of its kinds';
    for (const command of ['plan', 'apply']) {
      const { code, stdout, stderr } = await site.run(command, '--payload', next);
      expect([code, stdout + stderr]).toEqual([1, expect.stringContaining(message)]);
    }
    expect(await site.condition('Stalled')).toMatchObject({
      reason: 'FinalizersRemain',
      message: expect.stringContaining(message),
    });
    expect(await present(site, 'deployments,roles')).toEqual(['deployment/notes', 'role/notes']);

    await site.apply(next, '--abandon-finalizers', 'notes');
    expect(await present(site, 'deployments,roles')).toEqual([]);
  });

  it("is repaired while it waits, and goes last, under the controller's account", SOAK_ONLY, async () => {
    const site = siteOf(cluster, 'waits');
    const notes = { ...operator('waits'), resources: [ours('waits', 'shipped')] };
    await site.deploy(await payloadOf('waits', '1', { ...BASE, notes }));
    await site.untilReady();
    const path = widgetPath('waits', 'shipped');
    await cluster.patch(path, { metadata: { finalizers } });
    await site.set(disabled('notes'));
    await site.until('Stalled', { reason: 'FinalizersRemain', message: expect.stringContaining('on 1 resource ') });
    await site.kubectl('delete', 'role/notes');
    await expect.poll(() => site.get('roles', 'notes')).toBeDefined();

    await cluster.request('DELETE', path);
    await site.until('Reconciling', {
      status: 'True',
      message: expect.stringContaining('Let their deletion finish'),
    });
    expect(await site.get('deployments', 'notes')).toBeDefined();
    await cluster.patch(path, { metadata: { finalizers: null } });
    await site.untilReady();
    expect([await present(site, 'deployments,roles'), await cluster.get(path)]).toEqual([[], undefined]);
  });
});

describe('values that others wrote', () => {
  async function installedBy(name: string, flags: string[], objects: object[]) {
    const list = JSON.stringify({ apiVersion: 'v1', kind: 'List', items: objects });
    await cluster.kubectl([...flags, '--namespace', name, '--filename=-'], list);
  }

  it.each(
    sampled(1, [
      ['helm3', ['create', '--field-manager=helm']],
      ['helm4', ['apply', '--server-side', '--field-manager=helm']],
      ['kubectl', ['apply']],
    ]),
  )('outlast an adoption from %s, and the updates after it', async (name, flags) => {
    const site = siteOf(cluster, name);
    await cluster.kubectl(['create', 'namespace', name]);
    const before = [
      blank('key'),
      blank('filled', { stringData: { user: 'app', password: 'made-up', extra: 'e' } }),
      configMap('settings', { level: 'old' }),
    ];
    await installedBy(name, flags, before);
    await write(site, 'secret', 'key', { key: 'only-copy' });
    await write(site, 'configmap', 'settings', { id: '7' });
    const version = (tag: string, stringData?: object) =>
      payloadOf(name, tag, {
        app: { objects: [blank('key'), blank('filled', { stringData }), configMap('settings', { level: 'new' })] },
      });

    const first = await version('1', { user: 'app', password: '' });
    expect((await site.run('plan', '--adopt', '--payload', first)).stdout).not.toMatch(/- data/);
    await site.apply(first, '--adopt');
    await expectNothingToDo(site, first);
    expect(await valuesIn(site, 'filled')).toEqual({ user: 'app', password: 'made-up', extra: 'e' });
    await site.apply(await version('2'));
    expect(await valuesIn(site, 'filled')).toEqual({ password: 'made-up', extra: 'e' });
    expect(await valuesIn(site, 'key')).toEqual({ key: 'only-copy' });
    expect((await site.get('configmaps', 'settings')).data).toEqual({ level: 'new', id: '7' });
  });

  it('stop an adoption that would overwrite them, until that is allowed by name', async () => {
    const site = siteOf(cluster, 'clash');
    await cluster.kubectl(['create', 'namespace', 'clash']);
    await installedBy(
      'clash',
      ['create', '--field-manager=helm'],
      [secret('login', 'made-up'), configMap('ids', { id: '0' })],
    );
    await write(site, 'configmap', 'ids', { id: '7' });
    const payload = await payloadOf('clash', '1', {
      app: { objects: [secret('login', 'default'), configMap('ids', { id: '0' })] },
    });
    const writes = await site.writesFromNow();
    const { code, stderr } = await site.run('apply', '--adopt', '--payload', payload);
    expect([code, (await writes()).filter(isPayloadWrite)]).toEqual([1, []]);
    expect(stderr).toContain('Secret clash/login: adopting it would overwrite the value of password');
    expect(stderr).toContain('add "ConfigMap/clash/ids" to spec.allowDataLoss');

    const allowed = ['Secret/clash/login', 'ConfigMap/clash/ids'].flatMap((name) => ['--allow-data-loss', name]);
    await site.apply(payload, '--adopt', ...allowed);
    expect(await valuesIn(site, 'login')).toEqual({ password: 'default' });
  });

  it('stay in a placeholder, whoever fills it and however', async () => {
    const site = siteOf(cluster, 'blanks');
    const names = ['program', 'person', 'applied'];
    const version = (tag: string) =>
      payloadOf('blanks', tag, {
        app: { objects: [...names.map((name) => blank(name, { stringData: { tag, key: '' } })), blank('bare')] },
      });
    const first = await version('1');
    await site.apply(first);
    await write(site, 'secret', 'program', { key: 'program' });
    await write(site, 'secret', 'person', { key: 'person', stray: 'x' }, 'kubectl-edit');
    await write(site, 'secret', 'bare', { key: 'bare' }, 'kubectl-edit');
    await installedBy(
      'blanks',
      ['apply', '--server-side', '--field-manager=manager'],
      [blank('applied', { stringData: { key: 'applied' } })],
    );
    const next = await version('2');
    await site.apply(next);
    await expectNothingToDo(site, next);
    for (const name of names) expect(await valuesIn(site, name)).toEqual({ tag: '2', key: name });
    expect(await valuesIn(site, 'bare')).toEqual({ key: 'bare' });
  });
});

it.skipIf(!hasPreviousRelease)(
  'keeps what the previous release kept or installed, and keeps that release from pruning it',
  SOAK_ONLY,
  async () => {
    const [old, site] = [await previousRelease(), siteOf(cluster, 'earlier')];
    await addCrd('earlier');
    const objects = [
      ours('earlier', 'orders'),
      blank('key'),
      annotated(configMap('marked'), { [HELM]: 'keep' }),
      configMap('plain'),
    ];
    const flags = (payload: string) => ['controller', '--payload', payload, '--listen', '127.0.0.1:0'];
    const first = await old.payloadOf('earlier', '1', { app: { objects, resources: [issuer('handed-over')] } });
    const second = await old.payloadOf('earlier', '2', { app: { objects } });

    for (const [version, payload] of [first, second].entries()) {
      await site.install(payload);
      const controller = old.start(flags(payload), { env: { KUBECONFIG: cluster.kubeconfig } });
      await site.untilReady(`${version + 1}`);
      controller.child.kill('SIGTERM');
      await controller.done;
    }
    await write(site, 'secret', 'key', { key: 'only-copy' });

    await site.apply(await payloadOf('earlier', '3', BASE));
    const staying = ['configmap/marked', 'issuer/handed-over', 'secret/key', 'widget/orders'];
    const left = () => present(site, 'configmaps,secrets,issuers,widgets.earlier.example.com');
    expect(await left()).toEqual(staying);

    const third = await old.payloadOf('earlier', '3', BASE);
    await site.install(third);
    old.start(flags(third), { env: { KUBECONFIG: cluster.kubeconfig } });
    await site.until('Stalled', {
      reason: 'UnreadableRecords',
      message: expect.stringContaining('format version 2 is newer'),
    });
    expect(await left()).toEqual(staying);
  },
);
