/** Each row provokes an error or a warning, does what its remedy says, and expects a run with neither. */
import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { expect, it } from 'vitest';
import { mergePatch } from '../../core/json/patch.ts';
import { describeProblem, ProblemError } from '../../core/problems.ts';
import { parseYaml } from '../../core/yaml/yaml.ts';
import { generate } from '../../generator/generate.ts';
import { init } from '../../generator/init/init.ts';
import { catalogPackage } from '../support/catalog.ts';
import { asHook, chartFiles, job } from '../support/charts.ts';
import { scratch, writeFiles } from '../support/cli.ts';
import { configMap, crd, csv, deployment, object, role, service, webhookDefinition } from '../support/manifests.ts';
import { webhooks, yaml } from '../support/manifests.ts';
import { scriptedRegistry } from '../support/scripted-registry.ts';
import { tarOf } from '../support/sources.ts';

/** A project with the operator `a`, and with `b` if that is given. A later one is merged into an earlier one. */
type Project = { top?: object; a?: any; b?: any; objects?: object[]; files?: object; options?: object };

/** What `remedy` captures is handed to `follow`. */
type Row = [given: Project, remedy: RegExp, follow: (...printed: string[]) => Project];

const read = (text: string): any => parseYaml(text, 'remedy')[0]!.value;
const onOperator = (setting: string): Project => ({ a: read(setting) });
const patching = (kind: string, patch: object): Project => ({ a: { patches: [{ target: { kind }, patch }] } });
const removing = (kind: string, path: string) => patching(kind, [{ op: 'remove', path }]);
const chart = (...templates: (object | string)[]): Project => ({
  files: { 'a/all.yaml': null, ...chartFiles(templates, 'a') },
});

async function problemsIn({ top, a, b, objects = [deployment('a')], files, options }: Project) {
  const operators = [{ name: 'a', source: { path: 'a' }, ...a }, ...(b ? [{ name: 'b', ...b }] : [])];
  const all = { 'bindata.yaml': yaml({ name: 'shop', operators, ...top }), 'a/all.yaml': yaml(...objects), ...files };
  const folder = scratch(Object.fromEntries(Object.entries(all).filter(([, content]) => content !== null)));
  const problems = await generate({ config: join(folder, 'bindata.yaml'), cacheDir: scratch(), ...options }).then(
    ({ warnings }) => warnings,
    (error) => (error instanceof ProblemError ? error.problems : Promise.reject(error)),
  );
  return problems.map(describeProblem);
}

const registry = await scriptedRegistry();
for (const name of ['db-1.0.0', 'db-2.0.0', 'shop-1.0.0']) {
  const layer = await tarOf({
    'manifests/csv.yaml': yaml(csv(name.replace(/-.*/, ''), { version: name.replace(/.*-/, '') })),
    'metadata/annotations.yaml': '',
  });
  registry.tag(name, { layers: [registry.put(gzipSync(layer))] });
}
const CATALOG = {
  'catalog.yaml': yaml(
    ...catalogPackage('db', { stable: { '1.0.0': {} }, fast: { '2.0.0': {} } }, registry.host),
    ...catalogPackage('shop', { stable: { '1.0.0': { needs: { db: '>=1.0.0' } } } }, registry.host),
  ),
};
const fromCatalog = (source: object): Project => ({
  files: CATALOG,
  a: { source: { catalog: 'catalog.yaml', ...source } },
});

const CONTAINER = '/spec/template/spec/containers/0';
const LIMITS = {
  spec: { template: { spec: { containers: [{ name: 'manager', resources: { limits: { cpu: 1 } } }] } } },
};
const RANDOM_SECRET = 'apiVersion: v1\nkind: Secret\nmetadata: {name: login}\nstringData: {p: x{{ randAlpha 16 }}}';
const foreign = object('other.example.com/v1', 'Gadget', 'g');
const widget = (spec: object) => object('example.com/v1', 'Widget', 'w', { spec });
const widgets = (schema: object) =>
  crd('Widget', { schema: { 'x-kubernetes-preserve-unknown-fields': undefined, ...schema } });
const SIZED = { properties: { spec: { type: 'object', properties: { size: { type: 'integer', maximum: 3 } } } } };
const leases = {
  permissions: [
    { serviceAccountName: 'a', rules: [{ apiGroups: ['coordination.k8s.io'], resources: ['leases'], verbs: ['*'] }] },
  ],
};
const twin = (one: object): Project => ({ b: { source: { path: 'b.yaml' } }, files: { 'b.yaml': yaml(one) } });
const secured = (level: string) =>
  object('v1', 'Namespace', 'shared', { metadata: { labels: { 'pod-security.kubernetes.io/enforce': level } } });
const calling = (name: string) => ({ service: { name, namespace: 'shop-system' } });
const retiring = (entry: object): Project => ({ top: { retire: [entry] } });
const CONVERSION = webhookDefinition('a', { type: 'ConversionWebhook', conversionCRDs: ['widgets.example.com'] });

const CONFIG: Record<string, Row> = {
  'a misspelt key': [
    { a: { webhook: false } },
    /Did you mean "(.*)"/,
    (key) => ({ a: { webhook: null, [key]: false } }),
  ],
  'a misspelt stage': [{ a: { stage: 'service' } }, /Did you mean "(.*)"/, (stage) => ({ a: { stage } })],
  'a boolean for a choice': [{ a: { hooks: true } }, /^[^\n]*\n {2}Did you mean "(.*)"/, (hooks) => ({ a: { hooks } })],
  'a number for text': [{ top: { version: 1.5 } }, /in quotes/, () => ({ top: { version: '1.5' } })],
  'a word for a selector': [
    { objects: [foreign], a: { optional: ['Gadget'] } },
    /Write it as \{(\w+): …\}/,
    (key) => ({ a: { optional: [{ [key]: 'Gadget' }] } }),
  ],
  "an operator's key at the top": [
    { top: { hooks: 'run' } },
    /Move it under "(\w+)"/,
    (key) => ({ top: { hooks: null, [key]: { hooks: 'run' } } }),
  ],
  "an operator's key in its source": [
    { a: { source: { path: 'a', hooks: 'run' } } },
    /Move it out of "source"/,
    () => ({ a: { hooks: 'run', source: { hooks: null } } }),
  ],
  "a source's key on the operator": [
    { a: { path: 'a' } },
    /Move it under "(\w+)"/,
    (key) => ({ a: { path: null, [key]: { path: 'a' } } }),
  ],
  'a key of the top on an operator': [
    { a: { patchType: 'strategic' } },
    /to the top level/,
    () => ({ a: { patchType: null }, top: { patchType: 'strategic' } }),
  ],
  'stages out of order': [
    { top: { stages: [{ name: 'b' }, { name: 'a', infrastructure: true }] } },
    /infrastructure stages first/,
    () => ({ top: { stages: [{ name: 'a', infrastructure: true }, { name: 'b' }] } }),
  ],
  'a short-lived CA': [
    { top: { certificates: { caDays: 10 } } },
    /at least (\d+)/,
    (days) => ({ top: { certificates: { caDays: Number(days) } } }),
  ],
  "a setting that is not the provider's": [
    { top: { certificates: { provider: 'openshift-service-ca', days: 9 } } },
    /use the provider (.*)\./,
    (provider) => ({ top: { certificates: { provider } } }),
  ],
  'no range': [{ top: { upgradeFrom: 'any' } }, /or "(.*)"/, (upgradeFrom) => ({ top: { upgradeFrom } })],
  'no version': [{ top: { env: { V: '${version}' } } }, /Set "(\w+)"/, (key) => ({ top: { [key]: '1' } })],
  '--set without a value': [
    { options: { set: ['version'] } },
    /--set (\S+=1\S+)\./,
    (one) => ({ options: { set: [one] } }),
  ],
  '--set without a setting': [
    { options: { set: ['operators.a=x'] } },
    /as in (.*)NAME/,
    (key) => ({ options: { set: [`${key}x`] } }),
  ],
  '--update of nobody': [
    { options: { update: ['aa'] } },
    /Did you mean "(.*)"/,
    (name) => ({ options: { update: [name] } }),
  ],
  'a line that sets nothing': [
    { a: { envFiles: ['a.env'] }, files: { 'a.env': 'images' } },
    /start it with (.)/,
    (sign) => ({ files: { 'a.env': `${sign}images` } }),
  ],
  'variables for nobody': [
    { objects: [configMap('a')], a: { env: { A: 'b' } } },
    /Remove its env/,
    () => ({ a: { env: null } }),
  ],
  'a retired kind that may hold data': [
    retiring({ apiVersion: foreign.apiVersion, kind: 'Gadget', name: 'old' }),
    /add (\S+) to (\w+)/,
    (kind, key) => ({ top: { [key]: [kind] } }),
  ],
};

const SOURCES: Record<string, Row> = {
  'a tree inside the source': [{ files: { 'a/more/kustomization.yaml': 'resources: []' } }, /set "(.*)"/, onOperator],
  'a chart inside the source': [
    { files: chartFiles([configMap('a')], 'a/chart') },
    /inside it: .*(a\/chart)\n {2}Name the folder that you mean\.$/,
    (path) => ({ a: { source: { path } } }),
  ],
  'a bundle without its ClusterServiceVersion': [
    { files: { 'a/manifests/a.yaml': yaml(configMap('a')), 'a/metadata/annotations.yaml': 'annotations: {}' } },
    /a folder with only those, and set "(.*)"/,
    (setting) => ({ a: { ...read(setting), source: { path: 'a/manifests' } } }),
  ],
  'a version of a local chart': [
    { ...chart(configMap('a')), a: { source: { chart: 'a', version: '1.0.0' } } },
    /Remove it/,
    () => ({ a: { source: { version: null } } }),
  ],
  'a misspelt package': [
    fromCatalog({ package: 'dbs' }),
    /Did you mean "(.*)"/,
    (name) => ({ a: { source: { package: name } } }),
  ],
  'a version of another channel': [
    fromCatalog({ package: 'db', version: '2.x' }),
    /Set "(\w+)" to one that has: (\w+)/,
    (key, channel) => ({ a: { source: { [key]: channel } } }),
  ],
  'a version that no channel has': [
    fromCatalog({ package: 'db', version: '9' }),
    /It has: (.*)\./,
    (version) => ({ a: { source: { version } } }),
  ],
  'an unmet dependency': [
    fromCatalog({ package: 'shop' }),
    /with the source (.*)\./,
    (source) => ({ b: { source: read(source), stage: 'infrastructure' } }),
  ],
};

const OBJECTS: Record<string, Row> = {
  'a kind without its CRD': [{ objects: [foreign] }, /set "(optional.*?)"/, onOperator],
  'a field of a newer Kubernetes': [{ objects: [deployment('a', { 'new.field': 1 })] }, /set "(.*)"/, onOperator],
  'a resource beyond a limit': [{ objects: [widgets(SIZED), widget({ size: 4 })] }, /set "(.*)"/, onOperator],
  'a resource without a required field': [
    { objects: [widgets({ ...SIZED, required: ['spec'] }), object('example.com/v1', 'Widget', 'w')] },
    /set "(.*)"/,
    onOperator,
  ],
  'a resource that breaks a rule for the whole': [
    { objects: [widgets({ ...SIZED, 'x-kubernetes-validations': [{ rule: 'has(self.spec.size)' }] }), widget({})] },
    /set "(.*)"/,
    onOperator,
  ],
  'long descriptions': [
    { objects: [crd('Widget', { schema: { description: '<'.repeat(260_000) } })] },
    /Set "(.*)"/,
    onOperator,
  ],
  'a removed API': [
    { objects: [configMap('a'), object('policy/v1beta1', 'PodSecurityPolicy', 'old')] },
    /or exclude it/,
    () => ({ a: { exclude: [{ name: 'old' }] } }),
  ],
  'a merge patch of a container': [
    patching('Deployment', LIMITS),
    /give the patch "(.*)"/,
    (setting) => ({
      a: { patches: [{ target: { kind: 'Deployment' }, patch: LIMITS, ...read(setting) }] },
    }),
  ],
  'a patch for nothing': [patching('Deploymnet', {}), /Kinds: (\w+)/, (kind) => patching(kind, {})],
  'a variable twice': [
    {
      objects: [
        deployment('a', {
          env: [
            { name: 'A', value: '1' },
            { name: 'A', value: '2' },
          ],
        }),
      ],
    },
    /Remove it with a patch/,
    () => removing('Deployment', `${CONTAINER}/env/0`),
  ],
  'one object from two operators, by exclusion': [
    { objects: [configMap('c')], ...twin(configMap('c', { a: 'b' })) },
    /Drop one with "(.*?)"/,
    onOperator,
  ],
  'one object from two operators, by namespace': [
    { objects: [configMap('c')], ...twin(configMap('c', { a: 'b' })) },
    /its own "(\w+)"/,
    (key) => ({ b: { [key]: 'other' } }),
  ],
  'one object from two operators, by name': [
    { objects: [role('ClusterRole', 'c')], ...twin(role('ClusterRole', 'c', { rules: undefined })) },
    /rename one with a patch/,
    () => patching('ClusterRole', { metadata: { name: 'd' } }),
  ],
  'two levels of Pod security': [
    { objects: [secured('baseline')], ...twin(secured('restricted')) },
    /Give (\w) its own "(\w+)"/,
    (operator, key) => ({ [operator]: { [key]: 'other' } }),
  ],
  'a webhook without a certificate': [
    { objects: [deployment('a'), service('a', 'a'), webhooks('a', calling('a'))] },
    /set "(.*?)"/,
    onOperator,
  ],
  'what may be an image': [
    { objects: [deployment('a', { args: ['--helper=team/helper:1.2'] })] },
    /as one: (\S+)[^]*or under its (\w+)/,
    (image, key) => ({ a: { [key]: [image] } }),
  ],
  'an image that is none': [
    { objects: [deployment('a', { image: 'Not an image' })], top: { pinImages: true } },
    /or set (.*) for this/,
    onOperator,
  ],
};

const BUNDLES: Record<string, Row> = {
  'an install mode that it lacks': [
    { objects: [csv('a', { modes: ['OwnNamespace'] })], a: { watchNamespaces: [] } },
    /Set (\w+) to (\[.*\])/,
    (key, value) => onOperator(`${key}: ${value}`),
  ],
  'a Lease outside the watched namespaces': [
    { objects: [csv('a', { install: leases })], a: { watchNamespaces: ['shops'] } },
    /add (\S+) to (\w+)/,
    (namespace, key) => ({ a: { [key]: ['shops', namespace] } }),
  ],
  'an unknown field, removed': [
    { objects: [csv('a', { deployments: [deployment('a', { colour: 'red' })] })] },
    /Remove it with a patch/,
    () => removing('Deployment', `${CONTAINER}/colour`),
  ],
  'an unknown field, kept': [
    { objects: [csv('a', { deployments: [deployment('a', { colour: 'red' })] })] },
    /set "(.*)"/,
    onOperator,
  ],
  'a conversion without webhooks': [
    {
      objects: [csv('a', { webhookdefinitions: [CONVERSION] }), crd('Widget', { versions: ['v1', 'v2'] })],
      a: { webhooks: false },
    },
    /Set "(.*)" for it/,
    onOperator,
  ],
};

const CHARTS: Record<string, Row> = {
  'hooks, run': [chart(configMap('a'), asHook(job('first'), 'pre-install')), /Set "(.*?)"/, onOperator],
  'hooks, skipped': [chart(configMap('a'), asHook(job('first'), 'pre-install')), /or "(.*?)"/, onOperator],
  'a delete hook, installed': [
    { objects: [configMap('a'), asHook(job('last'), 'pre-delete')] },
    /remove the annotation with a patch/,
    () => removing('Job', '/metadata/annotations/helm.sh~1hook'),
  ],
  'a delete hook, silenced': [
    { ...chart(configMap('a'), asHook(job('last'), 'pre-delete')), a: { hooks: 'run' } },
    /exclude it/,
    () => ({ a: { exclude: [{ name: 'last' }] } }),
  ],
  'a made-up password': [chart(RANDOM_SECRET), /Set "(.*?)"/, onOperator],
  'a made-up password that is not named': [
    { ...chart(RANDOM_SECRET), a: { generatedSecrets: [] } },
    /Set "(.*?)"/,
    onOperator,
  ],
  'a made-up value outside a Secret': [
    { ...chart(configMap('a', { id: '{{ uuidv4 }}' })), a: { generatedSecrets: [] } },
    /replace it with a patch/,
    () => patching('ConfigMap', { data: { id: 'shop' } }),
  ],
};

const ROWS = Object.entries({ ...CONFIG, ...SOURCES, ...OBJECTS, ...BUNDLES, ...CHARTS });

it.each(ROWS)('has a remedy that works for %s', async (_title, [given, remedy, follow]) => {
  const problems = await problemsIn(given);
  expect(problems).toEqual([expect.stringMatching(remedy)]);
  const { files, ...change } = follow(...remedy.exec(problems[0]!)!.slice(1));
  const followed: any = mergePatch(given as any, change as any);
  expect(await problemsIn({ ...followed, files: { ...given.files, ...files } })).toEqual([]);
});

it.each([
  ['no package', { catalog: 'catalog.yaml' }, /Add its name/, () => ({ sources: ['db@2.x'] })],
  [
    'a misspelt package',
    { catalog: 'catalog.yaml', sources: ['shops'] },
    /mean "(.*)"/,
    (name) => ({ sources: [name] }),
  ],
  ['a bad name', { name: 'My Shop' }, /lower-case letters, digits and single dashes/, () => ({ name: 'my-shop' })],
  ['a bad image', { image: 'Not one' }, /Write it as (.*)\./, (image) => ({ image })],
  ['a file in the way', {}, /run "bindata init" again/, (_all, folder) => rmSync(join(folder, '.github'))],
])('has a remedy of init that works for %s', async (title, given, remedy, follow: any) => {
  const folder = scratch({ ...CATALOG, 'program.js': '', '.git/HEAD': '' });
  if (title === 'a file in the way') writeFiles(folder, { '.github': '' });
  const options = { folder, program: join(folder, 'program.js'), sources: [], onProgress: () => {}, ...given };
  const { message } = await init(options).catch((error) => error);
  expect(message).toMatch(remedy);
  const { warnings } = await init({ ...options, ...follow(remedy.exec(message)![1], folder) });
  const generated = await generate({ config: join(folder, 'bindata.yaml'), cacheDir: scratch() });
  expect([...warnings, ...generated.warnings], readFileSync(join(folder, 'bindata.yaml'), 'utf8')).toEqual([]);
});
