/** Which folder may import which. `make generated` turns this into .oxlintrc.layers.json, and `make lint` enforces it. */

type Layer = {
  /** A folder, or with `/*` only the files that lie loose in it. */
  readonly path: string;
  /** Besides core/. A name is a top-level folder, or a sibling of this one. */
  readonly imports?: readonly string[];
  /** No files, network, programs or clock. From a folder that it may not import, it may still take types. */
  readonly isPure?: boolean;
};

const CORE = ['generated', 'json', 'yaml', 'kube', 'crd', 'payload', 'install'];
const GENERATOR = ['model', 'catalog', 'fetch', 'render', 'transform', 'bundle', 'assemble', 'write', 'init'];
const ENGINE = ['model', 'kube', 'state', 'compare', 'observe', 'check', 'plan', 'apply', 'status'];

const LAYERS: readonly Layer[] = [
  { path: 'core/*', isPure: true },
  ...CORE.map((name, place) => ({ path: `core/${name}`, imports: CORE.slice(0, place), isPure: true })),
  { path: 'io' },
  { path: 'config', imports: ['io'] },
  { path: 'oci', imports: ['io'] },
  { path: 'publish', imports: ['io', 'oci', 'config'] },
  { path: 'report', imports: ['io', 'config'] },

  { path: 'generator/*', imports: ['io', 'config', ...GENERATOR] },
  { path: 'generator/model', isPure: true },
  { path: 'generator/catalog', isPure: true },
  { path: 'generator/fetch', imports: ['io', 'oci', 'config', 'model', 'catalog'] },
  { path: 'generator/render', imports: ['io', 'config', 'model', 'fetch'] },
  { path: 'generator/transform', imports: ['model'], isPure: true },
  { path: 'generator/bundle', imports: ['model', 'transform'], isPure: true },
  { path: 'generator/assemble', imports: ['model', 'catalog', 'transform', 'bundle'], isPure: true },
  { path: 'generator/write', imports: ['io', 'config', ...GENERATOR.slice(0, -2)] },
  { path: 'generator/init', imports: ['io', 'config', ...GENERATOR.slice(0, -1)] },

  { path: 'controller/*', imports: ['io', ...ENGINE] },
  { path: 'controller/model', isPure: true },
  { path: 'controller/kube', imports: ['io', 'model'] },
  { path: 'controller/state', imports: ['model', 'kube'] },
  { path: 'controller/compare', imports: ['model'], isPure: true },
  { path: 'controller/observe', imports: ['model', 'kube', 'state', 'compare'] },
  { path: 'controller/check', imports: ['io', 'model', 'kube', 'state', 'compare'] },
  { path: 'controller/plan', imports: ['model', 'compare'], isPure: true },
  { path: 'controller/apply', imports: ['io', 'model', 'kube', 'state', 'check'] },
  { path: 'controller/status', imports: ['model', 'compare'], isPure: true },
  { path: 'controller/commands', imports: ['io', ...ENGINE] },
  { path: 'controller/daemon', imports: ['io', ...ENGINE, 'commands'] },
];

const parentOf = (path: string): string => path.slice(0, Math.max(0, path.lastIndexOf('/')));
const nameOf = (path: string): string => path.slice(path.lastIndexOf('/') + 1);
const topOf = (path: string): string => path.replace(/\/.*/, '');
const anyOf = (names: readonly string[]): string => `^(\\.\\.?/)+(${names.join('|')})/`;

function importPatterns({ path, imports = [], isPure }: Layer): object[] {
  const tops = new Set([...LAYERS.map((layer) => topOf(layer.path)), 'cli', 'scripts', 'test']);
  const siblings = LAYERS.map((layer) => layer.path).filter(
    (other) => other.includes('/') && parentOf(other) === parentOf(path) && !other.endsWith('*'),
  );
  const allowed = ['core', topOf(path), nameOf(path), ...imports];
  const [otherTops = [], otherSiblings = []] = [[...tops], siblings.map(nameOf)].map((names) =>
    names.filter((name) => !allowed.includes(name)),
  );
  const message = `${path} may import only ${['core', ...imports].join(', ')}. See docs/architecture.md.`;
  const isNested = path.includes('/') && !path.endsWith('*') && topOf(path) !== 'core';
  const isOnTop = ['commands', 'daemon'].includes(nameOf(path));
  const allowTypeImports = isPure === true && topOf(path) !== 'core';
  return [
    { regex: anyOf([...otherTops, ...otherSiblings]), allowTypeImports, message },
    ...(isNested && !isOnTop ? [{ regex: '^\\.\\./[^/]+\\.ts$', allowTypeImports, message }] : []),
    { regex: '^yaml$', message: 'Use core/yaml/, which reads as kubectl does.' },
    ...(isPure ? [{ group: ['node:*', 'node:*/*', '!node:crypto', '!node:path'], message: `${path} is pure.` }] : []),
  ];
}

function purityRules({ path }: Layer): object {
  const message = `${path} is pure. Take the value as an argument.`;
  const globals = ['process', 'fetch', 'performance', 'setTimeout', 'setInterval', 'console'];
  return {
    'bindata/no-clock': 'error',
    // Without its prefix, a module of Node would pass the patterns for imports.
    'unicorn/prefer-node-protocol': 'error',
    'no-restricted-globals': ['error', ...globals.map((name) => ({ name, message }))],
    'no-restricted-properties': [
      'error',
      { object: 'Date', property: 'now', message },
      { object: 'Math', property: 'random', message },
    ],
  };
}

export function layerRules(): string {
  const overrides = LAYERS.map((layer) => ({
    files: [layer.path.endsWith('*') ? `${layer.path}.ts` : `${layer.path}/**`],
    rules: {
      'no-restricted-imports': ['error', { patterns: importPatterns(layer) }],
      ...(layer.isPure && purityRules(layer)),
    },
  }));
  const lines = overrides.map((override) => `    ${JSON.stringify(override)}`).join(',\n');
  return `// Generated from scripts/layers.ts by \`make generated\`.\n{\n  "jsPlugins": ["./scripts/lint-plugin.js"],\n  "overrides": [\n${lines}\n  ]\n}\n`;
}
