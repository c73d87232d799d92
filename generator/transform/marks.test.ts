import { expect, it } from 'vitest';
import { annotationsOf } from '../../core/kube/object.ts';
import { marked } from './marks.ts';

const [ARGO, FLUX, HELM] = [
  'argocd.argoproj.io/sync-options',
  'kustomize.toolkit.fluxcd.io',
  'helm.sh/resource-policy',
];

it.each<[string, string, object, boolean]>([
  ['v1', 'PersistentVolumeClaim', {}, true],
  ['v1', 'Namespace', {}, true],
  ['example.com/v1', 'Store', {}, true],
  ['v1', 'Secret', { [HELM]: 'keep' }, true],
  ['v1', 'Secret', {}, false],
  ['cert-manager.io/v1', 'Certificate', {}, false],
  ['example.com/v1', 'Dashboard', {}, false],
])('tells every tool the same about %s %s with %j', (apiVersion, kind, own, isKept) => {
  const annotations = { [ARGO]: 'Replace=true,Force=true', [`${FLUX}/force`]: 'enabled', ...own };
  const retention = { replaceableKinds: ['Dashboard.example.com'] };
  const found: any = annotationsOf(
    marked({ apiVersion, kind, metadata: { name: 'a', annotations } }, 'shop', 10, retention),
  );
  expect([
    found[ARGO].includes('Prune=false,Delete=false'),
    !/Replace|Force/.test(found[ARGO]),
    found[`${FLUX}/prune`] === 'disabled',
    found[`${FLUX}/force`] === undefined,
    found[HELM] === 'keep',
  ]).toEqual(Array(5).fill(isKept));
});
