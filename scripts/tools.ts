import { join } from 'node:path';
import { ROOT, runScript } from './program.ts';
import { provide, type Tool } from './tools/provide.ts';
import { hasCommit, PREVIOUS_RELEASE, provideRelease } from './tools/release.ts';
import { provideRenovate } from './tools/renovate.ts';

// `versionArgs` and `accepts` tell a program from an older one, or from another with the same name.
const kubernetes = { versionArgs: ['--version'], accepts: /v1\.3[3-9]\./, conda: 'kubernetes-server=1.34' };
const kubectl = {
  program: 'kubectl',
  ...kubernetes,
  versionArgs: ['version', '--client'],
  conda: 'kubernetes-client=1.34',
};

const cluster: Tool[] = [
  { program: 'etcd', versionArgs: ['--version'], accepts: /etcd Version: 3\.[4-9]/, conda: 'etcd' },
  { program: 'kube-apiserver', ...kubernetes },
  { program: 'kube-controller-manager', ...kubernetes },
  kubectl,
  { program: 'openssl', versionArgs: ['version'], accepts: /^OpenSSL [3-9]/, conda: 'openssl' },
];

const generate: Tool[] = [{ program: 'kustomize', versionArgs: ['version'], accepts: /^v?5\./, conda: 'kustomize=5' }];

const registry: Tool[] = [
  { program: 'crane', versionArgs: ['version'], conda: 'crane' },
  { program: 'docker-registry', versionArgs: ['--version'], debian: 'docker-registry', isSelfContained: true },
];

const test: Tool[] = [
  ...generate,
  ...cluster,
  { program: 'etcdctl', versionArgs: ['version'], conda: 'etcd' },
  { program: 'helm', versionArgs: ['version', '--short'], accepts: /^v?[34]\./, conda: 'kubernetes-helm' },
  ...registry,
  { program: 'cosign', versionArgs: ['version'], accepts: /v3\./, conda: 'cosign=3' },
  { program: 'bwrap', versionArgs: ['--version'], conda: 'bubblewrap', optional: true },
  { program: 'promtool', versionArgs: ['--version'], debian: 'prometheus', isSelfContained: true },
  { program: 'zstd', versionArgs: ['--version'], conda: 'zstd' },
  { program: 'actionlint', versionArgs: ['--version'], conda: 'actionlint' },
  { program: 'argocd', versionArgs: ['version', '--client'], accepts: /v3\./, conda: 'argocd-cli=3' },
  { program: 'redis-server', versionArgs: ['--version'], conda: 'redis-server' },
  { program: 'flux', versionArgs: ['--version'], accepts: /flux version/, conda: 'flux=2' },
  { program: 'ip', versionArgs: ['-Version'], debian: 'iproute2', optional: true },
  { program: 'chromium-headless-shell', versionArgs: ['--version'], debian: 'chromium-headless-shell', optional: true },
];

const bench: Tool[] = [
  ...generate,
  ...cluster,
  ...registry,
  { program: 'yq', versionArgs: ['--version'], accepts: /mikefarah/, conda: 'go-yq' },
];

const kind: Tool[] = [kubectl, { program: 'kind', versionArgs: ['version'], conda: 'kubernetes-kind' }];

const SETS = new Map(Object.entries({ generate, cluster, test, bench, kind }));

await runScript(async () => {
  const tools = SETS.get(process.argv[2] ?? '');
  if (!tools) throw new Error(`Usage: tsx scripts/tools.ts ${[...SETS.keys()].join('|')}`);
  provide(tools, join(ROOT, '.tools'));
  if (tools !== test) return;
  provideRenovate(join(ROOT, '.tools/renovate'));
  if (hasCommit(PREVIOUS_RELEASE)) await provideRelease(PREVIOUS_RELEASE);
});
